package engine

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"belay/internal/plan"
)

// cent is the least that is worth starting an agent for.
const cent = 0.01

// halt returns why no further step may open, or nil.
func (d decision) halt() *Stop {
	const safe = "Finished phases are committed, and unfinished work is kept."
	switch {
	case !d.Run.Driver.Unattended():
		return nil
	case d.Unusable != "":
		return &Stop{
			Reason: NoAgent, Safe: safe,
			Message: fmt.Sprintf("The agent %s cannot be used: %s", d.Run.Agent, d.Unusable),
			Next:    "Put that right, or choose another with --agent, then: " + d.Again(),
		}
	case d.Run.Budget > 0 && d.Run.Budget-d.RunCost.USD < cent:
		return &Stop{
			Reason: OutOfBudget, Safe: safe,
			Message: fmt.Sprintf("The budget of $%.2f is spent.", d.Run.Budget),
			Next:    "To spend more: " + d.Again() + " --budget USD",
		}
	case d.RunSteps >= d.Run.backstop():
		return &Stop{
			Reason: Backstop, Safe: safe,
			Message: fmt.Sprintf("The run took %d steps, more than its phases can need.", d.RunSteps),
			Next:    "See what went round in circles with belay log, then: " + d.Again(),
		}
	default:
		return nil
	}
}

// overCap reports whether the phase has cost all that it may.
func (d decision) overCap(p *Progress) bool {
	limit := d.Run.phaseCap()
	if limit == 0 || !d.Run.Driver.Unattended() {
		return false
	}
	if p.Cost.USD > 0 {
		return limit-p.Cost.USD < cent
	}
	return p.Cost.Tokens >= int64(limit*TokensPerUSD)
}

// Outcome says why the run is over, once [State.Decide] has nothing to do.
func (s *State) Outcome(pl *plan.Plan) Stop {
	d := decision{State: s, plan: pl}
	stop := d.outcome()
	for i := range pl.Phases {
		ph := &pl.Phases[i]
		for _, h := range s.Handed[ph.ID] {
			if t := ph.Task(h.Task); t != nil && t.Pending() {
				stop.Left = append(stop.Left, fmt.Sprintf("Task %s (%s): %s", t.ID, t.Text, h.Why))
			}
		}
	}
	if stop.Reason == PlanDone {
		for _, t := range pl.Strays {
			stop.Left = append(stop.Left, fmt.Sprintf("%s:%d is outside every phase, so it was not worked on: %s", s.Name, t.Line, t.Text))
		}
	}
	return stop
}

func (d decision) outcome() Stop {
	left := d.Left(d.plan)
	if d.Run.Driver == Implement && d.RunPhases > 0 && d.Uncommitted != nil {
		stop := Stop{
			Reason: PhaseDone, Safe: "Nothing was committed. The work is in your tree.",
			Message: fmt.Sprintf("Phase %s is done.", d.Uncommitted.Phase), Next: "Review it and commit it.",
		}
		if len(left) > 0 {
			stop.Next = "Review it and commit it, then: " + d.Again()
		}
		if len(d.Handed[d.Uncommitted.Phase]) == 0 {
			return stop
		}
		left = nil
	}
	unfinished := len(left) > 0 || len(d.Open) > 0 || d.finalIsNext()
	if stop := d.halt(); stop != nil && unfinished {
		return *stop
	}
	if stop := d.Obstacle(d.plan); stop != nil && unfinished {
		return *stop
	}
	if d.plan.Next() != nil {
		return Stop{
			Reason: HandedOff, Message: "What is left of the plan needs a person.",
			Next: "Do each task and mark it done, or pass over it with belay skip, then: " + d.Again(),
		}
	}
	if ph := EndsFailing(d.plan); ph != nil {
		return Stop{
			Reason: IsBlocked, Message: fmt.Sprintf("Phase %s left the checks failing, and every phase after it is skipped.", ph.ID),
			Next: "Open a phase that makes them pass, or take it back: belay undo",
		}
	}
	return Stop{Reason: PlanDone, Message: fmt.Sprintf("%s is done.", d.Name)}
}

// Obstacle returns what a person must see to before the next phases can go on,
// or nil.
func (s *State) Obstacle(pl *plan.Plan) *Stop {
	d := decision{State: s, plan: pl}
	var stops []Stop
	free := ready(d.Left(pl))
	if first := d.First(pl); first != nil && (d.alone() || len(free) == 0) {
		free = []*plan.Phase{first}
	}
	for _, ph := range free {
		switch p := d.Progress(ph.ID); {
		case d.blocked(p, ph):
			stops = append(stops, d.blockedStop(p, ph))
		case p != nil && d.overCap(p):
			stops = append(stops, Stop{
				Reason: OutOfBudget, Safe: p.safe(),
				Message: fmt.Sprintf("Phase %s has reached the cap on one phase: $%.2f, or %d tokens where only those are reported.",
					p.ID, d.Run.phaseCap(), int64(d.Run.phaseCap()*TokensPerUSD)),
				Next: fmt.Sprintf("Raise phase_budget in belay.yaml, or allow as much again: belay retry %s && %s", d.quoted(), d.Again()),
			})
		case d.held(ph):
			stops = append(stops, Stop{
				Reason:  Held,
				Message: fmt.Sprintf("%s waits for your approval.", Subject(ph)),
				Next:    fmt.Sprintf("To let it go: belay approve %s --plan %s && %s", Quote(ph.ID), d.quoted(), d.Again()),
			})
		}
	}
	if len(stops) == 0 {
		return nil
	}
	for _, other := range stops[1:] {
		stops[0].Left = append(stops[0].Left, other.Message)
	}
	return &stops[0]
}

func (d decision) blockedStop(p *Progress, ph *plan.Phase) Stop {
	f := Fault{Message: cmp.Or(ph.Reason, "the plan marks it so")}
	stop := Stop{Reason: IsBlocked, Next: fmt.Sprintf("Mend it or edit the plan, then: belay retry %s && %s", d.quoted(), d.Again())}
	what := "Phase " + ph.ID
	if p != nil {
		f, stop.Safe = *cmp.Or(p.Blocked, &f), p.safe()
		if p.Final {
			what = "The final review"
		}
	}
	stop.Message = fmt.Sprintf("%s is blocked: %s.", what, strings.TrimSuffix(f.Message, "."))
	stop.Output = f.Output
	switch f.Kind {
	case TestsChanged, RedChanged:
		stop.Next = "If the tests were meant to change, add `Allow: test changes` to the phase.\n" + stop.Next
	case LeftOut:
		stop.Next = "To make a file of yours part of the phase, git add it.\n" + stop.Next
	}
	return stop
}

func (p *Progress) safe() string {
	return "Nothing of it was committed. The work is in " + cmp.Or(p.Dir, "your tree") + "."
}

// Again returns the command that goes on with the plan.
func (s *State) Again() string {
	verb := "run"
	switch s.Run.Driver {
	case Implement:
		verb = "implement"
	case Conversation, MCP:
		verb = "next"
	}
	return "belay " + verb + " " + s.quoted()
}

func (s *State) quoted() string { return Quote(s.Name) }

// Quote makes a word safe to paste into a shell.
func Quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-"
	if strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Idle returns how a run on the given terms would stop without having done
// anything, or nil if it has something to do.
func (s *State) Idle(pl *plan.Plan, run Run) *Stop {
	trial := *s
	trial.Open = nil
	for _, p := range s.Open {
		if p.Blocked == nil || !p.Shown || pl.Phase(p.ID) == nil || !p.Final && pl.Phase(p.ID).State.Finished() {
			return nil
		}
		blocked := *p
		blocked.Dirty, blocked.Stale = false, false
		trial.Open = append(trial.Open, &blocked)
	}
	trial.Run, trial.RunSteps, trial.RunPhases, trial.RunCost, trial.Unusable = run, 0, 0, Cost{}, ""
	if len(trial.Decide(pl, time.Time{})) > 0 {
		return nil
	}
	stop := trial.Outcome(pl)
	return &stop
}
