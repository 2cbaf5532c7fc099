// Package view is the one fold from journal events to what is shown.
//
// The terminal, the log, the live page and the report all draw a [View], so
// they tell the same story in the same words. A view holds no rule: it repeats
// what the engine decided. Every sentence that it forms is plain text.
package view

import (
	"slices"
	"time"

	"belay/internal/engine"
	"belay/internal/text"
)

// A View is the history of one plan.
type View struct {
	// State is what the engine makes of the same events.
	State engine.State

	// Since is when the last run started, and Latest the time of the last event.
	Since, Latest time.Time
	// Stop is the end of the last run, or nil if it has not ended.
	Stop *engine.Stop
	// Finished holds the phases that the last run finished, in order.
	Finished []*Phase
	// Cost is that of every step of the plan, and RunCost that of the last run.
	Cost, RunCost Cost

	// Final is the final review, or nil if there has been none.
	Final *Phase
	// Entries holds what belongs to no phase.
	Entries []Entry

	phases map[string]*Phase
}

// A Phase is the history of one phase, or of the final review.
type Phase struct {
	ID string
	engine.Begin
	Entries []Entry
	// Steps and Ran hold every step and every check that it took.
	Steps []*Step
	Ran   []Check
	Cost  Cost
	// Busy is the time that its steps and checks took.
	Busy time.Duration

	// Audit is the work as it was last seen, and Checks what has run on it.
	Audit  engine.Audit
	Checks []Check
	// Verdicts holds the last verdict of each kind of review.
	Verdicts []Verdict
	// Summary is the agent's own account of its changes.
	Summary string
	// Commit is set once the phase is finished. Its ID is empty if none was made.
	Commit *engine.Commit

	// Doing is what the phase is busy with, since DoingSince. It may be empty.
	Doing      string
	DoingSince time.Time
	// Activity is the last thing that the open step's agent did.
	Activity string
}

// A Step is a step, and its answer once it has one.
type Step struct {
	engine.Step
	Opened, Ended time.Time
	Outcome       engine.Outcome
	// Cost is the cost so far while the step is open.
	Cost Cost
}

// A Check is the result of a check, and why it ran.
type Check struct {
	engine.Result
	Purpose engine.Purpose
	Start   time.Time
}

// A Verdict is a reviewer's answer, set against what it was asked.
type Verdict struct {
	Kind     engine.StepKind
	Passed   bool
	Evidence []Evidence
	// Self is set if the agent in a conversation reviewed its own work.
	Self bool
}

// Evidence is one piece of a verdict. Criterion is empty if it answers none in
// particular.
type Evidence struct{ Criterion, Text string }

// New returns the view of the named plan after the given events.
func New(name string, history ...engine.Event) *View {
	v := &View{State: engine.State{Name: name}, phases: map[string]*Phase{}}
	for _, e := range history {
		v.Apply(e)
	}
	return v
}

// Phase returns the history of the phase with the given id, or nil.
func (v *View) Phase(id string) *Phase { return v.phases[id] }

// Of returns the history of a phase that is under way.
func (v *View) Of(p *engine.Progress) *Phase { return v.record(p.ID, p.Final) }

// Spent returns the cost of the plan, counting the steps that are still open.
func (v *View) Spent() Cost {
	cost := v.Cost
	for _, p := range v.State.Open {
		if step := v.Of(p).OpenStep(); step != nil {
			cost = cost.Plus(step.Cost)
		}
	}
	return cost
}

// OpenStep returns the step that awaits its answer, or nil.
func (p *Phase) OpenStep() *Step {
	if n := len(p.Steps); n > 0 && p.Steps[n-1].Outcome == "" {
		return p.Steps[n-1]
	}
	return nil
}

// Label is the phase's id, or "final" for the final review.
func (p *Phase) Label() string {
	if p.Final {
		return "final"
	}
	return text.Line(p.ID)
}

// Apply folds in an event of the plan, and returns what there is to say of it.
func (v *View) Apply(e engine.Event) []Entry {
	if !e.Whole() {
		return nil
	}
	p := v.subject(e)
	entries := v.describe(p, e)
	v.fold(p, e)
	v.State.Apply(e)
	v.Latest = e.Time

	for i := range entries {
		entries[i].Time, entries[i].Kind = e.Time, e.Kind
		if e.Phase != "" {
			entries[i].Phase = p.Label()
		}
	}
	switch {
	case e.Kind == engine.Activity, e.Kind == engine.Running:
	case e.Phase == "":
		v.Entries = append(v.Entries, entries...)
	default:
		p.Entries = append(p.Entries, entries...)
	}
	return entries
}

// subject returns the phase that the event is about. The final review shares
// its id with the last phase, but not its history.
func (v *View) subject(e engine.Event) *Phase {
	switch open := v.State.Progress(e.Phase); {
	case e.Kind == engine.Began:
		return v.record(e.Phase, e.Begin.Final)
	case e.Kind == engine.Undone && v.Final != nil && v.Final.Commit != nil && v.Final.Commit.ID == e.Commit.ID:
		return v.Final
	default:
		return v.record(e.Phase, open != nil && open.Final)
	}
}

func (v *View) record(id string, final bool) *Phase {
	if final {
		if v.Final == nil {
			v.Final = &Phase{ID: id, Begin: engine.Begin{Final: true}}
		}
		return v.Final
	}
	if v.phases[id] == nil {
		v.phases[id] = &Phase{ID: id}
	}
	return v.phases[id]
}

func (v *View) fold(p *Phase, e engine.Event) {
	doing := func(what string) { p.Doing, p.DoingSince, p.Activity = what, e.Time, "" }
	switch e.Kind {
	case engine.Started:
		v.Since, v.Stop, v.Finished, v.RunCost = e.Time, nil, nil, Cost{}
		v.rest()
	case engine.Stopped:
		v.Stop = e.Stop
		v.rest()
	case engine.Began:
		if v.State.Progress(e.Phase) == nil {
			p.forget()
		}
		p.Begin = *e.Begin
	case engine.StepOpened:
		p.Steps = append(p.Steps, &Step{Step: *e.Step, Opened: e.Time})
		doing(StepName(e.Step))
	case engine.Activity:
		if step := p.OpenStep(); step != nil && e.Cost != (engine.Cost{}) {
			step.Cost = CostOf(e.Cost)
		}
		if e.Text != "" {
			p.Activity = text.Line(e.Text)
		}
	case engine.StepEnded:
		v.answered(p, e.Answer, e.Time)
		doing("")
	case engine.Audited:
		if e.Audit.Tree != p.Audit.Tree {
			p.Checks = nil
		}
		p.Audit = *e.Audit
	case engine.Checking:
		doing("checking")
		p.Activity = text.List(e.Checks.Commands)
	case engine.Running:
		doing("checking")
		p.Activity = text.Line(e.Text)
	case engine.Checked:
		p.checked(e.Checks, e.Time)
		doing("")
	case engine.Committing:
		doing("committing")
	case engine.Finished:
		commit := *e.Commit
		p.Commit, v.Finished = &commit, append(v.Finished, p)
		doing("")
	case engine.Rejected, engine.Committed, engine.Dropped:
		doing("")
	case engine.Undone:
		p.forget()
		v.Stop, v.Finished = nil, slices.DeleteFunc(v.Finished, func(q *Phase) bool { return q == p })
	case engine.Retried, engine.Skipped, engine.Approved:
		v.Stop = nil
	}
}

// rest notes that whatever the open phases were busy with is over, but for a
// step, which stays open until it is answered.
func (v *View) rest() {
	for _, open := range v.State.Open {
		if p := v.Of(open); open.Step == nil {
			p.Doing, p.Activity = "", ""
		}
	}
}

// forget drops what was known of work that is no longer the phase's.
func (p *Phase) forget() {
	p.Audit, p.Checks, p.Verdicts, p.Summary, p.Commit = engine.Audit{}, nil, nil, "", nil
}

func (v *View) answered(p *Phase, a *engine.Answer, now time.Time) {
	cost := CostOf(a.Cost)
	p.Cost, v.Cost, v.RunCost = p.Cost.Plus(cost), v.Cost.Plus(cost), v.RunCost.Plus(cost)
	step := p.OpenStep()
	if step == nil {
		return
	}
	step.Ended, step.Outcome, step.Cost = now, a.Outcome, cost
	// When a lost step ended is not known, only when belay came back.
	if a.Outcome == engine.Lost {
		step.Ended = step.Opened
	}
	p.Busy += step.Ended.Sub(step.Opened)
	if a.Summary != "" && !step.Kind.Judges() {
		p.Summary = a.Summary
	}
	if a.Verdict != nil && step.Kind.Judges() {
		p.Verdicts = slices.DeleteFunc(p.Verdicts, func(old Verdict) bool { return old.Kind == step.Kind })
		p.Verdicts = append(p.Verdicts, v.verdict(step, a.Verdict))
	}
}

func (v *View) verdict(step *Step, given *engine.Verdict) Verdict {
	verdict := Verdict{Kind: step.Kind, Passed: given.Passed, Self: !v.State.Run.Driver.Unattended()}
	for i, piece := range given.Evidence {
		evidence := Evidence{Text: text.Plain(piece)}
		if len(given.Evidence) == len(step.Criteria) {
			evidence.Criterion = text.Line(step.Criteria[i])
		}
		verdict.Evidence = append(verdict.Evidence, evidence)
	}
	return verdict
}

func (p *Phase) checked(c *engine.Checks, now time.Time) {
	// The checks ran one after another, and the last has just ended.
	start := now
	for _, r := range c.Results {
		if !r.Cached {
			start = start.Add(-r.Duration)
		}
	}
	for _, r := range c.Results {
		check := Check{r, c.Purpose, start}
		p.Checks = slices.DeleteFunc(p.Checks, func(old Check) bool { return old.Command == r.Command && old.Purpose == c.Purpose })
		p.Checks = append(p.Checks, check)
		if !r.Cached {
			p.Ran, p.Busy, start = append(p.Ran, check), p.Busy+r.Duration, start.Add(r.Duration)
		}
	}
}
