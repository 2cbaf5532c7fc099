package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"belay/internal/plan"
)

// Decide returns what can be done now, at most one action for each phase, the
// most pressing first. If there is nothing, and no step awaits its answer, the
// run is over and [State.Outcome] says why.
func (s *State) Decide(pl *plan.Plan, now time.Time) []Action {
	d := decision{State: s, plan: pl, now: now}
	var actions []Action
	for _, p := range s.Open {
		if do := d.phase(p); do != nil {
			actions = append(actions, Action{Phase: p.ID, Dir: p.Dir, Do: do})
		}
	}
	if d.halt() != nil {
		return actions
	}
	for _, ph := range d.startable() {
		actions = append(actions, Action{Phase: ph.ID, Do: BeginPhase{Begin: d.freeze(ph, nil), Apart: d.apart()}})
	}
	if d.finalIsNext() {
		last := &pl.Phases[len(pl.Phases)-1]
		actions = append(actions, Action{Phase: last.ID, Do: BeginPhase{Begin: d.freezeFinal(last, nil)}})
	}
	return actions
}

// A decision is a state, seen together with its plan at one moment.
type decision struct {
	*State
	plan *plan.Plan
	now  time.Time
}

// phase returns the next deed of a phase that is under way, or nil.
func (d decision) phase(p *Progress) Deed {
	ph := d.plan.Phase(p.ID)
	switch {
	case p.Step != nil:
		return nil
	case p.ToLand && ph != nil:
		return d.land(p, ph)
	case p.Dirty:
		return AuditWork{Restore: p.Restore, Checks: union(p.PlanChecks, p.OwnChecks, p.Audit.Found, p.rowChecks(ph, nil))}
	case ph == nil:
		return Record{Event{Kind: Dropped, Text: "it is no longer in the plan"}}
	case p.Stale && p.Final:
		return BeginPhase{Begin: d.freezeFinal(ph, p), Again: true}
	case p.Stale:
		return BeginPhase{Begin: d.freeze(ph, p), Again: true}
	case p.Final && p.Audit.Changed == 0 && (d.plan.Next() != nil || !d.Run.takesFinal()):
		return Record{Event{Kind: Dropped, Text: "the final review is not due"}}
	case !p.Final && ph.State.Finished() && p.Audit.Changed == 0:
		return Record{Event{Kind: Dropped, Text: "the plan has it as " + string(ph.State)}}
	case p.Blocked != nil && !p.Shown:
		return d.block(p, p.Blocked.Message)
	case d.blocked(p, ph):
		return nil
	case p.Fault != nil:
		return d.fix(p, ph, p.Fault)
	case !p.Claimed && d.hasWork(p, ph):
		return d.work(p, ph)
	default:
		return d.gates(p, ph)
	}
}

// blocked reports whether the phase waits for a person to retry it.
func (d decision) blocked(p *Progress, ph *plan.Phase) bool {
	return p != nil && p.Blocked != nil || ph != nil && ph.State == plan.Blocked
}

// freeze returns what the phase is held to. was is its progress, if it has any.
func (d decision) freeze(ph *plan.Phase, was *Progress) Begin {
	b := Begin{
		Title:            ph.Title,
		PlanChecks:       d.Run.Checks,
		OwnChecks:        ph.Checks,
		Criteria:         ph.Criteria,
		Message:          cmp.Or(ph.Message, Subject(ph)),
		TestDriven:       ph.TestDriven,
		ExpectFailing:    ph.ExpectFailing,
		AllowTestChanges: ph.AllowTestChanges,
	}
	for _, t := range ph.Tasks {
		if len(t.Checks) > 0 {
			if b.RowChecks == nil {
				b.RowChecks = map[string][]string{}
			}
			b.RowChecks[t.ID] = t.Checks
		}
	}
	if was != nil {
		b.Dir, b.Head, b.From, b.Adopted = was.Dir, was.Head, was.From, was.Adopted
		// Work that removes what a check was found from does not remove the check.
		if d.Run.Discover && was.Discovered {
			b.PlanChecks = union(was.PlanChecks, b.PlanChecks)
		}
	}
	b.Discovered = d.Run.Discover
	return b
}

func (d decision) freezeFinal(last *plan.Phase, was *Progress) Begin {
	b := d.freeze(last, was)
	b.Final, b.Title, b.Message = true, "Final review", "Address the final review"
	b.Criteria, b.TestDriven, b.ExpectFailing, b.AllowTestChanges = nil, false, false, false
	if last.State == plan.Skipped {
		b.OwnChecks, b.RowChecks = nil, nil
	}
	if d.plan.Format == plan.Blocks {
		b.Message = "fix: address the final review"
	}
	return b
}

// Subject is what a phase is called where the plan gives no commit message.
func Subject(ph *plan.Phase) string {
	if ph.Title == "" {
		return "Phase " + ph.ID
	}
	return fmt.Sprintf("Phase %s: %s", ph.ID, ph.Title)
}

// byRow reports whether a step covers one row rather than the whole phase.
func (d decision) byRow(p *Progress) bool {
	return d.plan.Format == plan.Table && !d.Run.Driver.Unattended() && !p.Final
}

// hasWork reports whether anything is left to ask of an agent.
func (d decision) hasWork(p *Progress, ph *plan.Phase) bool {
	if d.byRow(p) {
		return d.nextRow(p, ph) != nil
	}
	return !ph.State.Finished()
}

// work marks what is about to be worked on, then opens its step.
func (d decision) work(p *Progress, ph *plan.Phase) Deed {
	if p.Attempts >= d.Run.Attempts {
		return d.block(p, fmt.Sprintf("belay was stopped during the last of %s", count(p.Attempts, "attempt")))
	}
	step := d.step(p, ph, p.goal())
	start := plan.Mark{Phase: p.ID, State: plan.Started, At: d.now}
	switch {
	case d.byRow(p):
		if ph.Task(step.Task).State == plan.Open {
			start.Tasks = []string{step.Task}
			return SetMark{start}
		}
	case d.plan.Format == plan.Table && slices.ContainsFunc(ph.Tasks, func(t plan.Task) bool { return t.Pending() && t.State == plan.Open }):
		return SetMark{start}
	case !p.Together:
		return SetMark{start}
	}
	return d.open(p, step)
}

// fix answers a fault with a fix step, while one can still help.
func (d decision) fix(p *Progress, ph *plan.Phase, f *Fault) Deed {
	switch {
	case p.Stalled:
		return d.blockOn(f, "the last fix changed nothing, and "+f.Message)
	case p.Attempts >= d.Run.Attempts:
		return d.blockOn(f, fmt.Sprintf("after %s, %s", count(p.Attempts, "attempt"), f.Message))
	}
	step := d.step(p, ph, Fix)
	step.Fault = f
	return d.open(p, step)
}

func (d decision) block(p *Progress, reason string) Deed {
	m := plan.Mark{Phase: p.ID, State: plan.Blocked, Reason: reason, At: d.now}
	if ph := d.plan.Phase(p.ID); ph.State.Finished() {
		// The plan has nothing to mark: its phases are done, and rightly so.
		return Record{Event{Kind: Marked, Mark: &m}}
	} else if t := ph.Task(p.Row); t != nil && t.Pending() {
		m.Tasks = []string{p.Row}
	}
	return SetMark{m}
}

// blockOn is block for a fault, whose output the user will want to see.
func (d decision) blockOn(f *Fault, reason string) Deed {
	return Record{Event{Kind: GaveOut, Fault: &Fault{Kind: f.Kind, Message: reason, Output: f.Output}}}
}

// step returns the step of the given kind, for the phase as it stands.
func (d decision) step(p *Progress, ph *plan.Phase, kind StepKind) Step {
	step := Step{
		ID:       d.Steps + 1,
		Kind:     kind,
		Phase:    p.ID,
		Goal:     p.goal(),
		Attempt:  max(p.Attempts, 1),
		Attempts: d.Run.Attempts,
		Criteria: p.Criteria,
	}
	// Checks stay frozen, but criteria that the user edits in a conversation count.
	if !p.Final && len(ph.Criteria) > 0 {
		step.Criteria = ph.Criteria
	}
	if kind.attempts() {
		step.Attempt = p.Attempts + 1
	}
	if d.byRow(p) {
		if t := d.nextRow(p, ph); t != nil {
			step.Task = t.ID
		}
	}
	step.Checks, step.MustFail = d.checks(p, ph)
	if limit := d.Run.phaseCap(); limit > 0 {
		step.Allowance = Cost{USD: limit - p.Cost.USD, Tokens: int64(limit*TokensPerUSD) - p.Cost.Tokens}
		if p.Cost.USD > 0 {
			step.Allowance.Tokens = 0
		}
	}
	if left := d.Run.Budget - d.RunCost.USD - d.reserved(); d.Run.Budget > 0 {
		// Steps that run side by side share what is left.
		share := left / float64(max(1, min(d.Run.Jobs, len(ready(d.Left(d.plan))))-d.running()))
		if share < cent {
			share = left
		}
		if step.Allowance.USD == 0 || share < step.Allowance.USD {
			step.Allowance.USD = share
		}
	}
	return step
}

// running counts the steps that await their answer.
func (d decision) running() (n int) {
	for _, p := range d.Open {
		if p.Step != nil {
			n++
		}
	}
	return n
}

// reserved is the part of the budget that running steps may still spend.
func (d decision) reserved() (usd float64) {
	for _, p := range d.Open {
		if p.Step != nil {
			usd += p.Step.Allowance.USD
		}
	}
	return usd
}

// open opens the step, unless money, the agent or a rate limit forbids it.
func (d decision) open(p *Progress, step Step) Deed {
	switch {
	case d.halt() != nil, d.overCap(p), d.running() >= d.Run.Jobs:
		return nil
	case d.Run.Budget > 0 && step.Allowance.USD < cent:
		return nil
	case d.now.Before(d.WaitUntil):
		return Wait{d.WaitUntil}
	default:
		return OpenStep{step}
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
