package view

import (
	"fmt"

	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/text"
)

// StateOf returns where a phase stands. The plan alone cannot say, since a box
// has no started mark and blocks have no marks at all.
func StateOf(ph *plan.Phase, s *engine.State) plan.State {
	switch p := s.Progress(ph.ID); {
	case p == nil, p.Final, ph.State == plan.Blocked:
		return ph.State
	case p.Blocked != nil:
		return plan.Blocked
	default:
		// Whatever its marks say, it has yet to pass and be committed.
		return plan.Started
	}
}

// A Tally counts the phases of a plan.
type Tally struct{ Done, Skipped, All int }

// Count tallies the plan's phases.
func Count(pl *plan.Plan) Tally {
	t := Tally{All: len(pl.Phases)}
	for i := range pl.Phases {
		switch pl.Phases[i].State {
		case plan.Done:
			t.Done++
		case plan.Skipped:
			t.Skipped++
		}
	}
	return t
}

// String returns "2 of 5 phases done, 1 skipped".
func (t Tally) String() string {
	words := fmt.Sprintf("%d of %s done", t.Done, text.Count(t.All, "phase"))
	if t.Skipped > 0 {
		words += fmt.Sprintf(", %d skipped", t.Skipped)
	}
	return words
}
