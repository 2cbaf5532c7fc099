//go:build unix

package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"belay/internal/proc"
)

func newJob(t testing.TB, contents files, commands ...string) Job {
	t.Setenv("PATH", "/usr/bin:/bin")
	t.Setenv("HOME", t.TempDir())
	return Job{Dir: tree(t, contents), StateDir: t.TempDir(), Tree: "one", Commands: commands, Timeout: time.Minute}
}

// outcome spells results in a word each.
func outcome(results []Result, err error) string {
	var words []string
	for _, r := range results {
		switch {
		case r.Cached:
			words = append(words, "cached")
		case r.Flaky:
			words = append(words, "flaky")
		case r.Passed:
			words = append(words, "passed")
		case r.TimedOut:
			words = append(words, "timeout")
		default:
			words = append(words, fmt.Sprint("exit", r.Code))
		}
	}
	if err != nil {
		words = append(words, err.Error())
	}
	return strings.Join(words, " ")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestBothWaysToRun(t *testing.T) {
	for name, run := range map[string]func(context.Context, Job) ([]Result, error){"Run": Run, "Delegate": Delegate} {
		t.Run(name, func(t *testing.T) {
			job := newJob(t, nil, `[ "$CI" = 1 ] && ! read line`, "[ -e once ] || ! touch once", "echo x >> tries; exit 7", "touch never")
			expect(t, outcome(run(t.Context(), job)), "passed flaky exit7")
			job.ExpectFailure = true
			expect(t, outcome(run(t.Context(), job)), "cached cached exit7")
			expect(t, contents(t, job.Dir, "tries"), "x\nx\nx\n")

			job.Commands = job.Commands[:1]
			expect(t, outcome(run(t.Context(), job)), "cached")
			must(t, Forget(job.StateDir, job.Tree))
			expect(t, outcome(run(t.Context(), job)), "passed")
			job.Tree = ""
			for range 2 {
				expect(t, outcome(run(t.Context(), job)), "passed")
			}
			job.Commands, job.Timeout = []string{"sleep 60"}, 20*time.Millisecond
			expect(t, outcome(run(t.Context(), job)), "timeout")
		})
	}
}

func TestLongOutputKeepsTheFailure(t *testing.T) {
	job := newJob(t, nil, `seq 400000; printf '\033[31m--- FAIL: TestX\033[0m\n    x_test.go:9: wrong\n'; seq 400000; exit 1`)
	job.ExpectFailure = true
	results, err := Run(t.Context(), job)
	must(t, err)
	out := results[0].Output
	if !strings.HasPrefix(out, "--- FAIL: TestX\n    x_test.go:9: wrong\n") || !strings.HasSuffix(out, "\n400000") || len(out) > maxExcerpt+16 {
		t.Errorf("%d bytes: %q", len(out), out)
	}
	info, err := os.Stat(results[0].Log)
	must(t, err)
	if info.Mode() != 0o600 || info.Size() > maxLog+200 {
		t.Errorf("the log has mode %v and %d bytes", info.Mode(), info.Size())
	}
}

func TestPassingLinesGoFirst(t *testing.T) {
	const failure = "    a_test.go:9: wrong\n--- FAIL: TestA (0.00s)\n"
	for _, passes := range []int{5, 5000} {
		e := newExcerpt()
		fmt.Fprint(e, "=== RUN   TestA\n"+failure)
		for i := range passes {
			fmt.Fprintf(e, "=== RUN   TestFAIL%d\n=== RUN   TestFAIL%[1]d/a\n    a_test.go:1: log\n--- PASS: TestFAIL%[1]d (0.00s)\n    --- PASS: TestFAIL%[1]d/a (0.00s)\n", i)
		}
		fmt.Fprint(e, "FAIL\nPASS\nok  \tm/b\t0.1s\n")
		if got := e.text(false); got != failure+"FAIL" {
			t.Errorf("after %d passes: %q", passes, got)
		}
	}
}

func TestPassesAreBounded(t *testing.T) {
	state := t.TempDir()
	for i := range 3 * keptTrees {
		must(t, Remember(state, fmt.Sprint(i), []string{"a"}))
	}
	entries, _ := os.ReadDir(storeIn(state).path("passed"))
	if last := fmt.Sprint(3*keptTrees - 1); len(entries) > 2*keptTrees || !Passed(state, last, "a") || Passed(state, last, "b") {
		t.Errorf("%d trees are kept, or the last is wrong", len(entries))
	}
}

func TestOverlay(t *testing.T) {
	job := newJob(t, files{"t.py": "new", "added": "a", "folder/x": ""},
		`[ "$(cat t.py)" = old ] && [ ! -e added ] && gone/deep/t.sh && cp -p t.py seen && echo rewritten > added`)
	must(t, os.Symlink("t.py", filepath.Join(job.Dir, "link")))
	job.Overlay = []Original{
		{Path: "t.py", Data: []byte("old")},
		{Path: "added", Absent: true},
		{Path: "gone/deep/t.sh", Data: []byte("#!/bin/sh\n")},
		{Path: "link", Data: []byte("a file\n")},
		{Path: "folder", Data: []byte("was a file")},
	}
	second := func(name string) int64 {
		info, err := os.Stat(filepath.Join(job.Dir, name))
		must(t, err)
		return info.ModTime().Unix()
	}
	before := second("t.py")
	expect(t, outcome(Run(t.Context(), job)), "passed")
	expect(t, contents(t, job.Dir, "t.py")+contents(t, job.Dir, "added")+contents(t, job.Dir, "link"), "newanew")
	if exists(filepath.Join(job.Dir, "gone")) || Passed(job.StateDir, job.Tree, job.Commands[0]) {
		t.Error("the overlay left a folder, or its pass counts without it")
	}
	if during, after := second("seen"), second("t.py"); before >= during || during >= after {
		t.Errorf("files of one size share a second: %d, %d, %d", before, during, after)
	}
	expect(t, outcome(Run(t.Context(), job)), "cached")
}

func TestOverlayStaysInside(t *testing.T) {
	job := newJob(t, nil, "true")
	job.Overlay = []Original{{Path: "../escaped", Data: []byte("x")}}
	if _, err := Run(t.Context(), job); err == nil || exists(filepath.Join(job.Dir, "../escaped")) {
		t.Errorf("an overlay left the work tree: %v", err)
	}
}

// held returns a job whose worker is live, has lost its caller, and fails once
// something is written to the pipe "go".
func held(t *testing.T) Job {
	t.Helper()
	job := newJob(t, files{"t": "new"}, "echo x >> runs; echo > started; read line < go; exit 3")
	job.ExpectFailure, job.Overlay = true, []Original{{Path: "t", Data: []byte("old")}}
	for _, name := range []string{"started", "go"} {
		must(t, syscall.Mkfifo(filepath.Join(job.Dir, name), 0o600))
	}
	t.Cleanup(func() { must(t, Stop(context.Background(), job.StateDir, job.Dir)) })
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(filepath.Join(job.Dir, "started"))
		cancel()
	}()
	if _, err := Delegate(ctx, job); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if live, ok := Running(job.StateDir); !ok || !sameJob(live, job) {
		t.Fatal("the worker did not outlive its caller")
	}
	return job
}

func release(job Job) error { return os.WriteFile(filepath.Join(job.Dir, "go"), []byte("\n"), 0) }

func TestWorkerIsJoined(t *testing.T) {
	job := held(t)
	must(t, Recover(job.StateDir, job.Dir))
	expect(t, contents(t, job.Dir, "t"), "old")
	go func() { _ = release(job) }()
	expect(t, outcome(Delegate(t.Context(), job)), "exit3")
	expect(t, contents(t, job.Dir, "runs")+contents(t, job.Dir, "t"), "x\nnew")
}

func TestUnreadResultsAreCollected(t *testing.T) {
	job := held(t)
	must(t, release(job))
	must(t, Wait(t.Context(), job.StateDir))
	must(t, Recover(job.StateDir, job.Dir))
	if _, live := Running(job.StateDir); live {
		t.Error("the worker is live after Wait")
	}
	expect(t, outcome(Delegate(t.Context(), job)), "exit3")
	expect(t, contents(t, job.Dir, "runs"), "x\n")
}

func TestAnotherJobEndsTheWorker(t *testing.T) {
	job := held(t)
	job.Commands, job.Overlay = []string{"grep -q new t"}, nil
	expect(t, outcome(Delegate(t.Context(), job)), "passed")
}

func TestKilledWorkerLosesNothing(t *testing.T) {
	for _, edit := range []string{"", "mine"} {
		job := held(t)
		s := storeIn(job.StateDir)
		worker, err := load[proc.ID](s.path("worker.json"))
		must(t, err)
		must(t, syscall.Kill(worker.PID, syscall.SIGKILL))
		must(t, Wait(t.Context(), job.StateDir))
		if edit == "" {
			must(t, Recover(job.StateDir, job.Dir))
		} else {
			must(t, os.WriteFile(filepath.Join(job.Dir, "t"), []byte(edit), 0o600))
			if err := Recover(job.StateDir, job.Dir); err == nil {
				t.Error("an edit was set aside without a word")
			}
			kept, _ := filepath.Glob(s.path("displaced", "*", "t"))
			expect(t, contents(t, kept...), edit)
		}
		expect(t, contents(t, job.Dir, "t"), "new")
	}
}

func BenchmarkRun(b *testing.B) {
	job := newJob(b, nil, "true")
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			_, err := proc.Run(b.Context(), proc.Spec{Argv: proc.Shell("true")})
			must(b, err)
		}
	})
	for name, command := range map[string]string{"check": "true", "100MB": "yes 0123456789012345678901234567890123456789 | head -c 100000000"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for job.Commands = []string{command}; b.Loop(); {
				job.Tree = hash(job.Tree)
				_, err := Run(b.Context(), job)
				must(b, err)
			}
		})
	}
}
