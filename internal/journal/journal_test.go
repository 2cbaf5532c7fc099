package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/plan"
)

// sample is the journal of a run with two jobs, which landed two phases and was
// blocked in the third. It must never be edited: users have journals like it.
const sample = "testdata/v1"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// folder returns a state folder whose journal holds data.
func folder(t *testing.T, data []byte) string {
	t.Helper()
	dir := t.TempDir()
	write(t, Path(dir), data)
	return dir
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func events(dir string) (all []engine.Event) {
	must(Read(dir, 0, func(e engine.Event) { all = append(all, e) }))
	return all
}

func note(text string) engine.Event {
	return engine.Event{Kind: engine.Noted, Plan: "plan.md", Text: text}
}

// add opens a journal, appends the events and closes it.
func add(t *testing.T, dir string, all ...engine.Event) {
	t.Helper()
	j := must(Open(dir))
	for _, e := range all {
		if err := j.Append(e); err != nil {
			t.Fatal(err)
		}
	}
	if err := j.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestVersion1Opens(t *testing.T) {
	data := must(os.ReadFile(Path(sample)))
	if got, want := len(events(sample)), bytes.Count(data, []byte("\n"))-1; got != want {
		t.Errorf("read %d events of %d", got, want)
	}
	j := must(Open(folder(t, data)))
	defer j.Close()
	s := j.States.Of(j.States.Last)
	p := s.Progress("3")
	if len(s.Open) != 1 || p == nil || p.Blocked == nil {
		t.Fatalf("got %+v, want phase 3 blocked", s)
	}
	got := fmt.Sprintln(s.Name, s.Run.Branch, s.Run.Jobs, s.Tip[:7], s.Steps, s.Notes, p.Dir, p.OwnChecks, p.Attempts, p.Audit.Files, p.Blocked.Message)
	want := "plan.md belay/plan 2 f23c5e7 6 [Parts are plain text] /home/user/demo.belay-plan_job1 [grep -q made part3.txt] 1 [part3.txt] needs a key\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestTornAtEveryByte(t *testing.T) {
	dir, texts := t.TempDir(), []string{"one", "two\nlines", "ünï"}
	add(t, dir, note(texts[0]), note(texts[1]), note(texts[2]))
	whole := must(os.ReadFile(Path(dir)))
	for size := range len(whole) + 1 {
		// A power cut can leave zeros in the place of what was not written.
		for _, tail := range []string{"", strings.Repeat("\x00", 300)} {
			write(t, Path(dir), append(slices.Clone(whole[:size]), tail...))
			add(t, dir, note("next"))

			kept := max(0, bytes.Count(whole[:size], []byte("\n"))-1)
			if got, want := must(States(dir)).Of("plan.md").Notes, slices.Concat(texts[:kept], []string{"next"}); !slices.Equal(got, want) {
				t.Fatalf("torn at %d: got %q, want %q", size, got, want)
			}
			data := must(os.ReadFile(Path(dir)))
			if !bytes.HasPrefix(data, []byte(`{"journal":"belay","version":1}`+"\n")) || bytes.Count(data, []byte("\n")) != kept+2 || data[len(data)-1] != '\n' {
				t.Fatalf("torn at %d, the journal becomes %q", size, data)
			}
		}
	}
}

func TestNewerVersionIsRefused(t *testing.T) {
	data := []byte(`{"journal":"belay","version":2}` + "\nwhatever version 2 holds")
	dir := folder(t, data)
	_, readErr := States(dir)
	_, openErr := Open(dir)
	_, againErr := Open(dir)
	for _, err := range []error{readErr, openErr, againErr} {
		if exit.CodeOf(err) != exit.Refused || !strings.Contains(err.Error(), Path(dir)+" has format version 2") {
			t.Errorf("got %v, want a refusal that names the file and its version", err)
		}
	}
	if got := must(os.ReadFile(Path(dir))); !bytes.Equal(got, data) {
		t.Errorf("the journal became %q", got)
	}
}

func TestCheckpointEqualsReplay(t *testing.T) {
	dir, all := t.TempDir(), slices.Repeat(events(sample), 6)
	// agree compares what a command would see with a fold of the whole file.
	agree := func(when string) (replayed int) {
		t.Helper()
		want := &engine.States{}
		for _, e := range events(dir) {
			want.Apply(e)
		}
		got, _, replayed, err := replay(dir)
		if err != nil || !bytes.Equal(must(json.Marshal(got)), must(json.Marshal(want))) {
			t.Fatalf("%s: got %s (%v), want %s", when, must(json.Marshal(got)), err, must(json.Marshal(want)))
		}
		return replayed
	}
	for some := range slices.Chunk(all, 7) {
		add(t, dir, some...)
		if replayed := agree("as it grows"); replayed >= checkpointEvery {
			t.Fatalf("%d events were replayed", replayed)
		}
	}

	whole, saved := must(os.ReadFile(Path(dir))), must(os.ReadFile(checkpointPath(dir)))
	write(t, checkpointPath(dir), saved[:len(saved)/2])
	agree("with a torn checkpoint")
	write(t, checkpointPath(dir), saved)
	write(t, Path(dir), whole[:len(whole)/3])
	agree("with the journal cut short")
	write(t, Path(dir), bytes.ReplaceAll(whole, []byte("plan.md"), []byte("else.md")))
	agree("with another journal of the same size")
	must(0, os.Remove(Path(dir)))
	agree("with the journal gone")
}

func TestOnlyTheUserCanRead(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there are no modes")
	}
	dir := filepath.Join(t.TempDir(), "belay")
	add(t, dir, slices.Repeat(events(sample), 3)...)
	defer must(Open(dir)).Close()
	for name, want := range map[string]fs.FileMode{".": 0o700, "journal.jsonl": 0o600, "checkpoint.json": 0o600, "holder.json": 0o600} {
		if got := must(os.Stat(filepath.Join(dir, name))).Mode().Perm(); got != want {
			t.Errorf("%s has mode %o, want %o", name, got, want)
		}
	}
}

func TestLock(t *testing.T) {
	dir := t.TempDir()
	first := must(Open(dir))
	if _, err := Open(dir); exit.CodeOf(err) != exit.Busy || !strings.Contains(err.Error(), fmt.Sprint("process ", os.Getpid())) {
		t.Errorf("got %v, want a refusal that names the holder", err)
	}
	if _, err := States(dir); err != nil {
		t.Errorf("a reader is kept out: %v", err)
	}
	if h, held := HeldBy(dir); !held || h.Process.PID != os.Getpid() {
		t.Errorf("held by %v (%t), want this process", h, held)
	}
	must(0, first.Close())
	if _, held := HeldBy(dir); held {
		t.Error("held after Close")
	}

	second := must(Open(dir))
	// This is what the system does for a process that is killed.
	must(0, second.lock.file.Unlock())
	third := must(Open(dir))
	defer third.Close()
	if second.Abandoned() || !third.Abandoned() {
		t.Errorf("abandoned is %t after a Close and %t after a kill", second.Abandoned(), third.Abandoned())
	}
}

// No journal may panic belay: not in the reader, the fold, or what is decided from it.
func FuzzJournal(f *testing.F) {
	lines := slices.Collect(bytes.Lines(must(os.ReadFile(Path(sample)))))
	f.Add(slices.Concat(lines...), uint64(0))
	f.Add(slices.Concat(lines...), uint64(0b110))
	f.Add([]byte(`{"event":"began","phase":"1","begin":{}}
{"event":"step_opened","phase":"1","step":{"kind":"review"}}
{"event":"step_ended","phase":"1","answer":{"outcome":"rate_limited"}}
{"event":"audited","phase":"1","audit":{"changed":9}}
{"event":"committed","phase":"1","commit":{}}
{"event":"rejected","phase":"1","commit":{}}
{"event":"committed","phase":"1","commit":{}}
{"event":"combined","phase":"1","merge":{}}
{"event":"committed","phase":"1","commit":{}}
{"event":"step_opened","phase":"1","step":{}}
{"event":"step_ended","phase":"1","answer":{}}
`), uint64(0))
	pl := &plan.Plan{Format: plan.Table}
	for _, id := range []string{"1", "2", "3"} {
		pl.Phases = append(pl.Phases, plan.Phase{ID: id, State: plan.Open, DependenciesNamed: true, Tasks: []plan.Task{{ID: id + ".1"}, {ID: id + ".2"}}})
	}

	// Each bit of lost drops an event, which changes of bytes would seldom do.
	f.Fuzz(func(t *testing.T, data []byte, lost uint64) {
		states := &engine.States{}
		n, err := decode(bytes.NewReader(data), func(e engine.Event) {
			if lost >>= 1; lost&1 == 1 {
				return
			}
			states.Apply(e)
			s := states.Of(e.Plan)
			s.Decide(pl, time.Time{})
			s.Outcome(pl)
			s.Idle(pl, engine.Run{Driver: engine.Runner, Jobs: 2, Attempts: 3})
		})
		if want := bytes.LastIndexByte(data, '\n') + 1; err != nil || n != int64(want) {
			t.Errorf("read %d bytes (%v), want %d", n, err, want)
		}
	})
}
