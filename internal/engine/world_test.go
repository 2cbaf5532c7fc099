package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"belay/internal/plan"
)

// A world plays the execution's part: it carries out actions on make-believe
// trees and commits, with outcomes that are drawn at random.
type world struct {
	t     *rapid.T
	plan  *plan.Plan
	terms Run
	// kind is set once nothing goes wrong any more.
	kind bool

	state   *State
	journal []Event
	now     time.Time
	busy    []job

	// trees holds what each work tree holds, and head is where the branch is.
	trees   map[string]string
	commits map[string]commit
	head    string
	ids     int

	record
}

// A job is an action that has begun. Others may end before it does.
type job struct {
	phase  string
	finish func()
}

type commit struct{ tree, parent string }

func newWorld(t *rapid.T, pl *plan.Plan, terms Run) *world {
	w := &world{
		t: t, plan: pl, terms: terms, state: &State{}, now: time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC),
		trees: map[string]string{"": "t0"}, commits: map[string]commit{}, record: newRecord(),
	}
	w.head = w.commit("t0", "")
	return w
}

// chance reports whether something goes wrong.
func (w *world) chance(n int, what string) bool { return !w.kind && oneIn(w.t, n, what) }

func (w *world) id(prefix string) string {
	w.ids++
	return fmt.Sprint(prefix, w.ids)
}

func (w *world) edit(dir string) { w.trees[dir] = w.id("t") }

func (w *world) commit(tree, parent string) string {
	id := w.id("c")
	w.commits[id] = commit{tree, parent}
	return id
}

func (w *world) emit(e Event) {
	w.now = w.now.Add(time.Second)
	e.Time = w.now
	w.judge(e)
	w.journal = append(w.journal, e)
	w.state.Apply(e)
}

// begin starts an action, and returns the rest of it if that takes time.
func (w *world) begin(a Action) (finish func()) {
	var p Progress
	if open := w.state.Progress(a.Phase); open != nil {
		p = *open
	}
	switch do := a.Do.(type) {
	case Record:
		do.Event.Phase = a.Phase
		w.emit(do.Event)
	case SetMark:
		w.mark(do.Mark)
	case OpenStep:
		w.emit(Event{Kind: StepOpened, Phase: a.Phase, Step: &do.Step})
		return func() { w.answer(a.Dir, do.Step) }
	case Wait:
		w.emit(Event{Kind: Waiting, Phase: a.Phase, Until: do.Until})
		return func() { w.now = w.now.Add(max(0, do.Until.Sub(w.now))) }
	case BeginPhase:
		b := do.Begin
		if !do.Again || b.Dir == "" {
			b.Head, b.From = w.head, w.commits[w.head].tree
		}
		if do.Apart {
			b.Dir = w.id("job")
			w.trees[b.Dir] = b.From
		}
		return func() { w.emit(Event{Kind: Began, Phase: a.Phase, Begin: &b}) }
	case AuditWork:
		return func() { w.audit(&p, do) }
	case RunChecks:
		w.emit(Event{Kind: Checking, Phase: a.Phase, Checks: &Checks{Purpose: do.Purpose, Commands: do.Commands}})
		return func() { w.check(&p, do) }
	case Combine:
		return func() { w.combine(&p, do) }
	case MakeCommit:
		w.emit(Event{Kind: Committing, Phase: a.Phase})
		return func() { w.makeCommit(&p, do) }
	case Land:
		return func() { w.finish(&p, &do.Commit, do.Marks) }
	}
	return nil
}

func (w *world) answer(dir string, step Step) {
	a := &Answer{Outcome: Done}
	if w.chance(5, "trouble") {
		troubles := []Outcome{GaveUp, Cut, Failed, Failed, Limited, Limited, Unusable, Overrun}
		if !w.terms.Driver.Unattended() {
			troubles = troubles[:2]
		}
		a.Outcome = rapid.SampledFrom(troubles).Draw(w.t, "outcome")
	}
	switch {
	case a.Outcome == Limited && w.chance(2, "known reset"):
		a.Reset = w.now.Add(time.Duration(rapid.IntRange(1, 400).Draw(w.t, "minutes")) * time.Minute)
	case a.Outcome != Done:
	case step.Kind.Judges() && !w.chance(8, "no verdict"):
		a.Verdict = &Verdict{Passed: !w.chance(4, "failed verdict")}
	case step.Kind == Work && w.state.CanDefer(w.plan, &step) == nil && w.chance(4, "defer"):
		a.Outcome = Deferred
	case w.plan.Format != plan.Blocks && step.Goal != Final && w.chance(6, "hand off"):
		a.Handed = []Handoff{{Task: step.Phase + ".1"}}
	}
	if w.terms.Driver.Unattended() && w.chance(2, "costs") {
		a.Cost.USD = min(step.Allowance.USD, float64(rapid.IntRange(1, 8).Draw(w.t, "dollars")))
	}
	if step.Kind.Judges() == w.chance(8, "idle worker, or busy reviewer") {
		w.edit(dir)
	}
	w.emit(Event{Kind: StepEnded, Phase: step.Phase, Answer: a})
}

func (w *world) audit(p *Progress, do AuditWork) {
	tree := cmp.Or(do.Restore, w.trees[p.Dir])
	w.trees[p.Dir] = tree
	// The same tree reads the same.
	a := p.Audit
	if tree != a.Tree {
		a = Audit{Tree: tree}
		some := func(n int, name string) []string {
			if tree != p.From && w.chance(n, name) {
				return []string{name}
			}
			return nil
		}
		a.Secrets, a.Submodules, a.Tests = some(15, "secret"), some(60, "submodule"), some(6, "test")
		if a.Tests != nil {
			a.TestsID, a.Suspect = tree, some(2, "suspect")
		}
		if len(p.Conflicts) > 0 && (!p.Unguarded || w.chance(4, "markers left")) {
			a.Conflicts = p.Conflicts
		}
	}
	if a.Changed = 0; tree != p.From {
		a.Changed, a.Files = 1, []string{"file"}
	}
	w.emit(Event{Kind: Audited, Phase: p.ID, Audit: &a})
}

func (w *world) check(p *Progress, do RunChecks) {
	c := &Checks{Purpose: do.Purpose, Commands: do.Commands}
	for _, command := range do.Commands {
		passed := w.chance(6, "check surprises") == (do.Purpose == MustFail)
		c.Results = append(c.Results, Result{Command: command, Passed: passed})
		if do.Purpose != Originals {
			w.results[result{p.ID, w.trees[p.Dir], command}] = passed
		}
		if !passed {
			break
		}
	}
	if !do.Revert && w.chance(8, "check rewrites") {
		w.edit(p.Dir)
		c.Rewrote = []string{"file"}
	}
	w.emit(Event{Kind: Checked, Phase: p.ID, Checks: c})
}

func (w *world) combine(p *Progress, do Combine) {
	m := &Merge{Head: do.Onto, From: w.commits[do.Onto].tree, Tree: w.id("t")}
	if p.Audit.Tree == p.From {
		m.Tree = m.From
	} else if w.chance(4, "conflict") {
		m.Conflicts = []string{"file"}
	}
	w.emit(Event{Kind: Combined, Phase: p.ID, Merge: m})
}

func (w *world) makeCommit(p *Progress, do MakeCommit) {
	if w.terms.NoCommit {
		w.finish(p, &Commit{}, do.Marks)
		return
	}
	made := &Commit{ID: do.Reuse, Parent: p.Head, At: do.At}
	if w.commits[do.Reuse].tree != p.Audit.Tree {
		rewrites, fails := w.chance(6, "hook rewrites"), w.chance(10, "hook fails")
		if rewrites {
			w.edit(p.Dir)
			made.Rewrote = []string{"file"}
		}
		if made.ID = ""; !fails {
			made.ID = w.commit(w.trees[p.Dir], p.Head)
		}
		if rewrites || fails {
			w.emit(Event{Kind: Rejected, Phase: p.ID, Commit: made})
			return
		}
	}
	if p.Dir != "" {
		w.emit(Event{Kind: Committed, Phase: p.ID, Commit: made})
		return
	}
	w.finish(p, made, do.Marks)
}

func (w *world) finish(p *Progress, made *Commit, marks []plan.Mark) {
	w.judgeFinish(p, made, marks)
	if made.ID != "" {
		w.head, w.trees[""] = made.ID, w.commits[made.ID].tree
	}
	for _, m := range marks {
		w.write(m)
	}
	w.emit(Event{Kind: Finished, Phase: p.ID, Commit: made})
}

func (w *world) mark(m plan.Mark) {
	w.emit(Event{Kind: Marked, Phase: m.Phase, Mark: &m})
	w.write(m)
}

// write sets a mark as the plan's format would show it.
func (w *world) write(m plan.Mark) {
	ph := w.plan.Phase(m.Phase)
	w.require(m.Check(ph) == nil, "%v", m.Check(ph))
	var states []plan.State
	for i, t := range ph.Tasks {
		if m.Covers(t) && (w.plan.Format == plan.Table || m.State.Finished()) {
			ph.Tasks[i].State = m.State
		}
		states = append(states, ph.Tasks[i].State)
	}
	if m.State == plan.Blocked || m.State == plan.Started && w.plan.Format == plan.Blocks {
		states = append(slices.Clip(states), m.State)
	}
	ph.State = plan.Combine(states)
}
