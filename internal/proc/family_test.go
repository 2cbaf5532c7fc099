//go:build unix

package proc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain lets the test binary play two other parts.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "as-daemon": // leaves its session, says so, and stays
		_, _ = syscall.Setsid()
		fmt.Println(os.Getpid())
		time.Sleep(time.Minute)
	case "as-belay":
		spec := Spec{Argv: Shell(os.Getenv("LINE")), Ledger: os.Getenv("LEDGER"), Stdout: os.Stdout}
		spec.Terminal = spec.Ledger == ""
		_, _ = Run(context.Background(), spec)
	default:
		m.Run()
	}
}

// daemon starts a process in a session of its own, and prints its pid.
var daemon = `'` + os.Args[0] + `' as-daemon`

// orphan is daemon with a parent that has gone.
var orphan = `(` + daemon + ` &) | head -n 1`

// pids returns a writer that takes lines of pids, and the channel of their IDs.
func pids(t *testing.T) (io.Writer, <-chan ID) {
	ids := make(chan ID, 16)
	return NewLines(100, func(line []byte, _ bool) {
		pid, err := strconv.Atoi(string(line))
		if err != nil {
			t.Errorf("got the line %q", line)
		}
		id := identify(pid)
		t.Cleanup(func() {
			if id.Alive() {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		})
		ids <- id
	}), ids
}

func awaitEnd(t *testing.T, id ID) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); id.Alive(); runtime.Gosched() {
		if time.Now().After(deadline) {
			t.Fatalf("%v lives on", id)
		}
	}
}

func TestNothingOutlivesARun(t *testing.T) {
	for name, line := range map[string]string{
		"background job":      `sleep 60 & echo $!`,
		"deaf to SIGTERM":     `trap "" TERM; sleep 60 & echo $!`,
		"stopped":             `sleep 60 & kill -STOP $!; echo $!`,
		"no environment":      `env -i sleep 60 & echo $!`,
		"orphan in a session": orphan,
		"after a long run":    orphan + "; sleep 0.6",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ledger := t.TempDir()
			out, ids := pids(t)
			if got := run(t, Spec{Argv: Shell(line), Stdout: out, Ledger: ledger}); !got.OK() {
				t.Errorf("got %+v", got)
			}
			if id := <-ids; id.Alive() {
				t.Errorf("%v lives on", id)
			}
			if left, _ := os.ReadDir(ledger); len(left) > 0 {
				t.Errorf("the ledger holds %v", left)
			}
		})
	}
}

func TestInterruptionEndsDescendantsThatHaveNoMarker(t *testing.T) {
	for _, spec := range []Spec{{}, {Terminal: true}} {
		out, ids := pids(t)
		ctx, interrupt := context.WithCancel(t.Context())
		var child ID
		go func() { child = <-ids; interrupt() }()
		spec.Argv, spec.Stdout = Shell(daemon+" & wait"), out
		if _, err := Run(ctx, spec); !errors.Is(err, context.Canceled) || child.Start == "" || child.Alive() {
			t.Errorf("got %v, and the child %v is alive: %v", err, child, child.Alive())
		}
	}
}

func TestTerminalProcessKeepsItsGroupAndItsDaemons(t *testing.T) {
	out, ids := pids(t)
	// The daemon also holds the pipe open, which must not hold Run up.
	run(t, Spec{Argv: Shell(orphan), Stdout: out, Stderr: out, Terminal: true})
	id := <-ids
	if !id.Alive() {
		t.Error("the daemon was ended")
	}
	out, ids = pids(t)
	run(t, Spec{Argv: Shell("sleep 60 & echo $!"), Stdout: out, Terminal: true})
	if group, err := syscall.Getpgid((<-ids).PID); group != syscall.Getpgrp() {
		t.Errorf("the group is %d, %v", group, err)
	}
}

func TestRunsDoNotEndEachOther(t *testing.T) {
	ledger := t.TempDir()
	out, ids := pids(t)
	ctx, interrupt := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = Run(ctx, Spec{Argv: Shell(orphan + "; sleep 60"), Stdout: out, Ledger: ledger})
	}()
	first := <-ids
	run(t, Spec{Argv: Shell(orphan), Ledger: ledger})
	if n, err := Reap(ledger); n != 0 || err != nil || !first.Alive() {
		t.Errorf("reaped %d, %v; alive: %v", n, err, first.Alive())
	}
	interrupt()
	if <-done; first.Alive() {
		t.Error("it outlived its own run")
	}
}

// killedBelay runs a line under a second belay, and kills that belay once the
// line has printed a pid.
func killedBelay(t *testing.T, ledger, line string) ID {
	out, ids := pids(t)
	belay := exec.Command(os.Args[0], "as-belay")
	belay.Env = append(os.Environ(), "LEDGER="+ledger, "LINE="+line)
	belay.Stdout, belay.WaitDelay = out, time.Millisecond
	if err := belay.Start(); err != nil {
		t.Fatal(err)
	}
	id := <-ids
	_ = belay.Process.Kill()
	_ = belay.Wait()
	return id
}

func TestReap(t *testing.T) {
	for name, damage := range map[string]func(entry string) error{
		"whole entry":              func(string) error { return nil },
		"killed before it was put": func(entry string) error { return os.Truncate(entry, 0) },
		"torn":                     func(entry string) error { return os.Truncate(entry, 5) },
	} {
		t.Run(name, func(t *testing.T) {
			ledger := t.TempDir()
			left := killedBelay(t, ledger, orphan+"; sleep 60")
			entries, _ := filepath.Glob(filepath.Join(ledger, "*"))
			if len(entries) != 1 || damage(entries[0]) != nil || !left.Alive() {
				t.Fatalf("the ledger holds %v; alive: %v", entries, left.Alive())
			}
			if n, err := Reap(ledger); n == 0 || err != nil || left.Alive() {
				t.Errorf("reaped %d, %v; alive: %v", n, err, left.Alive())
			}
			if entries, _ := os.ReadDir(ledger); len(entries) > 0 {
				t.Errorf("the ledger holds %v", entries)
			}
		})
	}
}

func TestReapSparesAReusedPID(t *testing.T) {
	out, ids := pids(t)
	run(t, Spec{Argv: Shell(orphan), Stdout: out, Terminal: true})
	stranger, ledger := <-ids, t.TempDir()
	earlier, _ := json.Marshal(ID{PID: stranger.PID, Start: "earlier"})
	if err := os.WriteFile(filepath.Join(ledger, "ab"+entrySuffix), append(earlier, earlier...), 0o600); err != nil {
		t.Fatal(err)
	}
	if n, err := Reap(ledger); n != 0 || err != nil || !stranger.Alive() {
		t.Errorf("reaped %d, %v; alive: %v", n, err, stranger.Alive())
	}
	if n, err := Reap(filepath.Join(ledger, "none")); n != 0 || err != nil {
		t.Errorf("reaped %d, %v", n, err)
	}
}

func TestKilledBelayTakesGitAlong(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux signals a child when its parent ends")
	}
	awaitEnd(t, killedBelay(t, "", "echo $$; exec sleep 60"))
}

func TestDetach(t *testing.T) {
	log := filepath.Join(t.TempDir(), "new", "log")
	for _, word := range []string{"one", "two"} {
		pid, err := Detach(Spec{Argv: Shell("echo $WORD >&2"), Env: []string{"WORD=" + word}}, log)
		if err != nil {
			t.Fatal(err)
		}
		awaitEnd(t, identify(pid))
	}
	got, _ := os.ReadFile(log)
	if info, err := os.Stat(log); err != nil || info.Mode().Perm() != 0o600 || string(got) != "one\ntwo\n" {
		t.Errorf("got %q, %v, %v", got, info, err)
	}
}

func TestID(t *testing.T) {
	pid, err := Detach(Spec{Argv: []string{"sleep", "60"}}, filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	id, reused := identify(pid), ID{PID: pid, Start: "earlier"}
	for _, gone := range []ID{{}, {PID: -1}, reused} {
		if err := gone.Interrupt(); gone.Alive() || !errors.Is(err, os.ErrProcessDone) {
			t.Errorf("%v: got %v", gone, err)
		}
	}
	if group, _ := syscall.Getpgid(pid); group != pid || !Self().Alive() || !id.Alive() {
		t.Errorf("%v in the group %d is alive: %v", id, group, id.Alive())
	}
	if err := id.Interrupt(); err != nil {
		t.Error(err)
	}
	awaitEnd(t, id)
}

func TestLastWords(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var said strings.Builder
	ready := NewLines(10, func([]byte, bool) { interrupt() })
	_, _ = Run(ctx, Spec{
		Argv:   Shell(`trap "echo bye; exit" INT; sleep 60 & echo >&2; wait`),
		Stdout: &said, Stderr: ready, LastWords: true,
	})
	if said.String() != "bye\n" {
		t.Errorf("got %q", &said)
	}
}
