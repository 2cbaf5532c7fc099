//go:build unix

package proc

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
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
