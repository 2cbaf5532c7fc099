package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/plan"
)

// A record is what the world has seen for itself. The promises are judged by it,
// and not by what the engine believes.
type record struct {
	// results holds how each check last ended on each tree.
	results map[result]bool
	// attempts counts the steps of a stage or a row, and idle the events of a
	// phase since its last step.
	attempts map[stage]int
	idle     map[string]int
	open     map[string]*Step

	approved, reviewed, finished map[string]bool
	// halfDone is set for a phase whose last attempt did not come to its end.
	halfDone map[string]bool

	crashed      bool
	spent        float64
	limitedUntil time.Time
}

type result struct{ phase, tree, check string }

type stage struct {
	phase, row string
	goal       StepKind
}

func newRecord() record {
	return record{
		results: map[result]bool{}, attempts: map[stage]int{}, idle: map[string]int{}, open: map[string]*Step{},
		approved: map[string]bool{}, reviewed: map[string]bool{}, finished: map[string]bool{}, halfDone: map[string]bool{},
	}
}

func (w *world) require(ok bool, format string, args ...any) {
	if ok {
		return
	}
	w.t.Helper()
	var story strings.Builder
	for _, e := range w.journal[max(0, len(w.journal)-40):] {
		e.Time = time.Time{}
		fmt.Fprintln(&story, w.encode(e))
	}
	w.t.Fatalf("%s\n%s\nafter:\n%s", fmt.Sprintf(format, args...), w.encode(w.plan), &story)
}

// judge holds an event to the promises, before the engine hears of it.
func (w *world) judge(e Event) {
	if e.Phase != "" {
		w.idle[e.Phase]++
		w.require(w.idle[e.Phase] < 120, "phase %s goes round in circles", e.Phase)
	}
	switch e.Kind {
	case Started:
		if !w.crashed {
			w.spent = 0
		}
		w.crashed, w.limitedUntil = true, time.Time{}
	case Stopped:
		w.crashed = false
		w.judgeStop(e.Stop)
	case Began:
		w.judgeBegin(w.plan.Phase(e.Phase), e.Begin)
	case StepOpened:
		w.judgeStep(e.Step)
	case StepEnded:
		step := w.open[e.Phase]
		delete(w.open, e.Phase)
		if step.Kind.attempts() {
			w.halfDone[e.Phase] = e.Answer.Outcome != Done
		}
		w.spent += e.Answer.Cost.USD
		if slices.Contains([]Outcome{Cut, Limited, Unusable, Overrun}, e.Answer.Outcome) && step.Kind.attempts() {
			w.attempts[stage{step.Phase, step.Task, step.Goal}]--
		}
		if e.Answer.Reset.After(w.limitedUntil) {
			w.limitedUntil = e.Answer.Reset
		}
		w.reviewed[e.Phase] = w.reviewed[e.Phase] || e.Answer.Verdict != nil && e.Answer.Verdict.Passed
	case Marked:
		if e.Mark.State == plan.Done {
			w.judgeChecks(w.plan.Phase(e.Phase), w.trees[""], e.Mark.Tasks, false)
		}
	case Combined:
		if len(e.Merge.Conflicts) > 0 {
			delete(w.attempts, stage{e.Phase, "", w.state.Progress(e.Phase).goal()})
		}
	case Approved:
		w.approved[e.Phase] = true
	case Retried:
		clear(w.attempts)
		clear(w.idle)
		clear(w.halfDone)
	}
}

func (w *world) judgeBegin(ph *plan.Phase, b *Begin) {
	if w.state.Progress(ph.ID) != nil {
		return
	}
	if b.Final {
		w.require(w.plan.Next() == nil, "the final review begins before the plan is done")
		return
	}
	w.require(!ph.State.Finished() && ph.State != plan.Blocked, "phase %s begins though it is %s", ph.ID, ph.State)
	w.require(!ph.NeedsApproval || w.approved[ph.ID], "phase %s begins without approval", ph.ID)
	for _, earlier := range w.plan.Phases[:w.plan.Index(ph.ID)] {
		if !ph.DependenciesNamed || slices.Contains(ph.DependsOn, earlier.ID) {
			w.require(earlier.State.Finished() || w.finished[earlier.ID], "phase %s begins before phase %s is done", ph.ID, earlier.ID)
		}
	}
	for _, p := range w.state.Open {
		w.require(p.Dir != b.Dir, "phases %s and %s share a work tree", p.ID, ph.ID)
	}
}

func (w *world) judgeStep(step *Step) {
	run := w.state.Run
	w.open[step.Phase], w.idle[step.Phase] = step, 0
	w.require(len(w.open) <= run.Jobs, "%d steps are open, with %d jobs", len(w.open), run.Jobs)
	w.require(!w.now.Before(w.limitedUntil), "a step opens during a rate limit")
	if key := (stage{step.Phase, step.Task, step.Goal}); step.Kind.attempts() {
		w.attempts[key]++
		w.require(w.attempts[key] <= run.Attempts && step.Attempt <= run.Attempts, "phase %s is over its attempts", step.Phase)
	}
	if !run.Driver.Unattended() {
		return
	}
	w.require(step.Allowance.USD > 0, "a step's cost is unbounded")
	most := w.spent
	for _, open := range w.open {
		most += open.Allowance.USD
	}
	w.require(run.Budget == 0 || most < run.Budget+cent, "the open steps may bring the cost to $%.2f, past the budget", most)
}

// judgeFinish is called as a phase is about to be marked and committed.
func (w *world) judgeFinish(p *Progress, made *Commit, marks []plan.Mark) {
	ph, tree, key := w.plan.Phase(p.ID), w.trees[p.Dir], p.ID
	if p.Final {
		key = "final"
	}
	w.require(!w.finished[key], "phase %s is finished twice", key)
	w.finished[key] = true
	w.require(!w.halfDone[p.ID], "phase %s is finished with half an attempt", p.ID)
	if made.ID != "" {
		c := w.commits[made.ID]
		w.require(c.parent == w.head, "phase %s lands on %s, and the branch is at %s", p.ID, c.parent, w.head)
		w.require(c.tree == tree, "phase %s commits %s, and its work is %s", p.ID, c.tree, tree)
	}
	w.require(tree == p.Audit.Tree && len(p.Audit.Secrets)+len(p.Audit.Submodules)+len(p.Audit.Conflicts) == 0, "phase %s has no clean audit", p.ID)
	w.require(w.reviewed[p.ID] || w.terms.Review != ReviewAlways || w.terms.Driver == Conversation, "phase %s was not reviewed", p.ID)

	var rows []string
	for _, t := range ph.Tasks {
		if slices.ContainsFunc(marks, func(m plan.Mark) bool { return m.State == plan.Done && m.Covers(t) }) {
			rows = append(rows, t.ID)
		}
	}
	w.judgeChecks(ph, tree, rows, !p.Final)
}

// judgeChecks requires that every check which is due has passed on the very
// tree: the plan's, those of the rows and, at its end, the phase's.
func (w *world) judgeChecks(ph *plan.Phase, tree string, rows []string, end bool) {
	var due []string
	if !ph.ExpectFailing {
		due = append(due, w.terms.Checks...)
	} else if end && len(w.terms.Checks) > 0 {
		w.require(slices.ContainsFunc(w.terms.Checks, func(check string) bool {
			passed, ran := w.results[result{ph.ID, tree, check}]
			return ran && !passed
		}), "phase %s is done though nothing failed on %s", ph.ID, tree)
	}
	for _, row := range rows {
		due = append(due, ph.Task(row).Checks...)
	}
	if end {
		due = append(due, ph.Checks...)
	}
	for _, check := range due {
		w.require(w.results[result{ph.ID, tree, check}], "phase %s is marked done though `%s` has not passed on %s", ph.ID, check, tree)
	}
}

// judgeStop requires that a run stops only for a reason that is true.
func (w *world) judgeStop(stop *Stop) {
	w.require(len(w.open) == 0, "the run stops with a step open")
	anyPhase := func(is func(plan.Phase) bool) bool { return slices.ContainsFunc(w.plan.Phases, is) }
	holds := false
	switch stop.Reason {
	case PlanDone:
		holds = w.plan.Next() == nil && len(w.state.Open) == 0
	case PhaseDone:
		holds = w.terms.Driver == Implement
	case IsBlocked:
		holds = anyPhase(func(ph plan.Phase) bool { return ph.State == plan.Blocked }) ||
			w.plan.Next() == nil && len(w.state.Open) == 1
	case Held:
		holds = anyPhase(func(ph plan.Phase) bool { return ph.NeedsApproval && !w.approved[ph.ID] })
	case HandedOff:
		holds = len(stop.Left) > 0 && !anyPhase(func(ph plan.Phase) bool { return !ph.State.Finished() && !w.finished[ph.ID] })
	case OutOfBudget, NoAgent:
		holds = w.terms.Driver.Unattended()
	}
	w.require(holds, "the run stops for no good reason: %s", stop)
}
