//go:build unix

package proc

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func run(t testing.TB, spec Spec) Result {
	t.Helper()
	result, err := Run(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestRunCarriesInputOutputAndStatus(t *testing.T) {
	t.Setenv("GONE", "here")
	t.Setenv("CHANGED", "old")
	for _, spec := range []Spec{{}, {Terminal: true}, {Ledger: t.TempDir()}} {
		var out bytes.Buffer
		spec.Argv = Shell(`cat; echo "${GONE-unset}" >&2; echo $CHANGED; exit 7`)
		spec.Env = []string{"GONE", "CHANGED=new"}
		spec.Stdin, spec.Stdout, spec.Stderr = strings.NewReader("in\n"), &out, &out
		if got := run(t, spec); got.Code != 7 || got.Limit != "" || out.String() != "in\nunset\nnew\n" {
			t.Errorf("got %+v and %q", got, &out)
		}
	}
}

func TestRunReportsASignal(t *testing.T) {
	if got := run(t, Spec{Argv: Shell("kill -9 $$")}); got.Code != 137 || got.OK() {
		t.Errorf("got %+v", got)
	}
}

func TestRunCannotStart(t *testing.T) {
	ledger := t.TempDir()
	if _, err := Run(t.Context(), Spec{Argv: []string{"no-such-program"}}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	if _, err := Run(t.Context(), Spec{Argv: []string{"./no-such-program"}, Ledger: ledger}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(ledger); len(left) > 0 {
		t.Errorf("the ledger holds %v", left)
	}
}

func TestRunNeedsNoReaderOfInput(t *testing.T) {
	if got := run(t, Spec{Argv: Shell("true"), Stdin: bytes.NewReader(make([]byte, 4<<20))}); !got.OK() {
		t.Errorf("got %+v", got)
	}
}

func TestLimits(t *testing.T) {
	for want, spec := range map[Limit]Spec{
		TimedOut: {Argv: []string{"yes"}, Timeout: 50 * time.Millisecond, Idle: time.Minute},
		WentIdle: {Argv: Shell("echo; sleep 60"), Timeout: time.Minute, Idle: 50 * time.Millisecond},
	} {
		if got := run(t, spec); got.Limit != want || got.OK() {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestOutputPutsOffTheIdleLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pipes{began: time.Now()}
		p.heard.Store(int64(40 * time.Second))
		limit, _ := watch(t.Context(), Spec{Idle: time.Minute}, p, nil)
		if took := time.Since(p.began); limit != WentIdle || took != 100*time.Second {
			t.Errorf("got %q after %v", limit, took)
		}
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestSlowWriterLosesNothing(t *testing.T) {
	// The process writes the rest, and ends, while the first line is being taken.
	stdin, release := io.Pipe()
	var got []byte
	slow := writerFunc(func(data []byte) (int, error) {
		if got == nil {
			pid, _ := strconv.Atoi(strings.TrimSpace(string(data)))
			id := identify(pid)
			_ = release.Close()
			awaitEnd(t, id)
		}
		got = append(got, data...)
		return len(data), nil
	})
	run(t, Spec{Argv: Shell("echo $$; cat; echo rest"), Stdin: stdin, Stdout: slow})
	if !bytes.HasSuffix(got, []byte("\nrest\n")) {
		t.Errorf("got %q", got)
	}
}

func TestFailedWriterIsReportedAndHoldsNothingUp(t *testing.T) {
	full := writerFunc(func([]byte) (int, error) { return 0, io.ErrShortWrite })
	got, err := Run(t.Context(), Spec{Argv: Shell("head -c 1000000 /dev/zero"), Stdout: full, Stderr: full})
	if !got.OK() || !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// BenchmarkRun reports the cost of a run as a multiple of package exec's.
func BenchmarkRun(b *testing.B) {
	for name, spec := range map[string]Spec{"terminal": {Terminal: true}, "session": {}, "ledger": {Ledger: b.TempDir()}} {
		b.Run(name, func(b *testing.B) {
			spec.Argv, spec.Stdout = Shell("echo"), io.Discard
			var bare time.Duration
			for b.Loop() {
				began := time.Now()
				_, _ = exec.Command("sh", "-c", "echo").Output()
				bare += time.Since(began)
				run(b, spec)
			}
			b.ReportMetric(float64(b.Elapsed()-bare)/float64(bare), "x-exec")
		})
	}
}
