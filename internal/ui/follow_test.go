package ui

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/engine"
	"belay/internal/view"
	"belay/internal/view/viewtest"
)

// follow returns what a follower writes to a file.
func follow(t *testing.T, history, events []engine.Event) string {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	f := Follow(out, viewtest.Name, viewtest.Plan(2, 0), history)
	for _, e := range events {
		f.Event(e, nil)
	}
	f.Close()
	data, err := os.ReadFile(out.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestPlainLinesTellTheRun(t *testing.T) {
	earlier := viewtest.Start().Phase("0")
	s := viewtest.Start().Begin("1").Open("1", engine.Work).
		Add(engine.Event{Kind: engine.Activity, Phase: "1", Text: "Edit \x1b[2Jstore.go"}).
		Answer("1", engine.Answer{Outcome: engine.Done, Cost: engine.Cost{USD: 0.5}}).
		Check("1", "--- FAIL: TestExpiry\n").Work("1", engine.Fix, engine.Cost{}).Check("1", "").
		Review("1", true, "It expires", "store.go:41").Finish("1", "abcdef123456").
		Add(engine.Event{Kind: engine.Warned, Text: "The plan was edited."}).
		Begin("2").Block("2", "no key").
		Stop(engine.Stop{Reason: engine.IsBlocked, Message: "Phase 2 is blocked.", Output: "401", Safe: "The work is kept.", Left: []string{"Task 1.2"}, Next: "belay retry"})

	const want = ` 0:01 [1] ▸ Phase 1: Feature 1
 0:02 [1] · work, attempt 1 of 3
 0:03 [1]   Edit store.go
 0:04 [1] · the agent says it is done (2.0s, $0.50)
 0:06 [1] ✗ go test ./... failed (exit 1, 1.0s)
            │ --- FAIL: TestExpiry
 0:07 [1] · fix, attempt 2 of 3
 0:08 [1] · the agent says it is done (1.0s)
 0:11 [1] ✓ go test ./... passed (1.0s)
 0:12 [1] · review
 0:13 [1] ✓ review passed (1.0s)
            │ store.go:41
 0:14 [1] ✓ committed abcdef1 Phase 1: Feature 1 ($0.50 in all)
 0:15 ! The plan was edited.
 0:16 [2] ▸ Phase 2: Feature 2
 0:17 [2] ✗ blocked: no key

✓ abcdef1 Phase 1: Feature 1
  verified: go test ./...

Phase 2 is blocked.
  │ 401
The work is kept.
Left for a person:
  - Task 1.2
This run: 1 commit in 18s. Cost: $0.50, and $0.75 for the plan so far.
belay retry
`
	if got := follow(t, earlier.Events, s.Events); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLongOutputIsCutToItsEnd(t *testing.T) {
	s := viewtest.Start().Begin("1").Check("1", strings.Repeat("noise\n", 10_000)+strings.Repeat("x", 1<<20)+"\nthe cause\n")
	if got := follow(t, nil, s.Events); len(got) > 2000 || !strings.Contains(got, "the cause") {
		t.Errorf("got %d bytes, ending in %q", len(got), got[max(0, len(got)-80):])
	}
}

func TestStalledReaderHoldsNothingUpAndMissesNoResult(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	f := Follow(w, viewtest.Name, viewtest.Plan(2, 0), nil)
	const jobs, phases = 4, 500 // far more than a pipe holds
	var wg sync.WaitGroup
	for job := range jobs {
		wg.Go(func() {
			s := new(viewtest.Story)
			for i := range phases {
				s.Phase(strconv.Itoa(job*phases + i))
			}
			for _, e := range s.Events {
				f.Event(e, nil)
			}
		})
	}
	wg.Wait()

	go func() { f.Close(); w.Close() }()
	data, _ := io.ReadAll(r)
	if got := strings.Count(string(data), "committed"); got != jobs*phases {
		t.Errorf("%d commits were shown, want %d", got, jobs*phases)
	}
}

func TestStatusShortensALongPlan(t *testing.T) {
	pl := viewtest.Plan(200, 100)
	pl.Phases[150].NeedsApproval = true
	status := view.New(viewtest.Name).Status(pl, nil, time.Time{})
	for all, wantLines := range map[bool]int{false: 29, true: 406} {
		var b strings.Builder
		if err := Status(&b, status, all, time.Time{}); err != nil {
			t.Fatal(err)
		}
		got := b.String()
		if strings.Count(got, "\n") != wantLines || !strings.Contains(got, "101.1 Build it") || !strings.Contains(got, "Feature 151 (needs approval)") {
			t.Errorf("with all=%v, %d lines:\n%s", all, strings.Count(got, "\n"), got)
		}
	}
}

// BenchmarkPlainLines measures what following one phase costs a run.
func BenchmarkPlainLines(b *testing.B) {
	out, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		b.Fatal(err)
	}
	defer out.Close()
	f, events := Follow(out, viewtest.Name, viewtest.Plan(200, 0), nil), viewtest.Start().Phase("1").Events
	defer f.Close()
	for b.Loop() {
		for _, e := range events {
			f.Event(e, nil)
		}
	}
}
