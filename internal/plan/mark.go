package plan

import (
	"fmt"
	"slices"
	"time"
)

// A Mark is a change of state to be written into a plan. Writing the same mark
// twice changes nothing the second time.
//
// [Started] stamps a row's start unless it has one, and ends a block. [Done]
// stamps both times where they are missing. [Open] takes back everything that
// the other states wrote. [Blocked] and [Skipped] write the reason. A format
// that has no way to show a state, such as a started box, leaves it out.
type Mark struct {
	Phase string `json:"phase"`
	// Tasks names the tasks to mark. If it is empty the mark is for the whole
	// phase: every pending task, or for [Open] every task that is not skipped.
	Tasks  []string  `json:"tasks,omitempty"`
	State  State     `json:"state"`
	Reason string    `json:"reason,omitempty"`
	At     time.Time `json:"at,omitzero"`
	// Summary is set on the mark that ends a phase's work.
	Summary *Summary `json:"summary,omitempty"`
}

// A Summary is what a plan records of a finished phase, in its phase summary
// or its log.
type Summary struct {
	// Changes says what was made or changed.
	Changes string `json:"changes"`
	// Commit is the subject of the phase's commit, or empty if there is none.
	Commit string `json:"commit,omitempty"`
	// Verified says what really ran.
	Verified string `json:"verified"`
}

// Check reports whether the mark can be set on the phase, which is nil if the
// plan has none of that id.
func (m Mark) Check(p *Phase) error {
	if p == nil {
		return fmt.Errorf("the plan has no phase %q", m.Phase)
	}
	if !slices.Contains([]State{Open, Started, Blocked, Done, Skipped}, m.State) {
		return fmt.Errorf("%q is not a state", m.State)
	}
	for _, id := range m.Tasks {
		if p.Task(id) == nil {
			return fmt.Errorf("phase %s has no task %q", p.ID, id)
		}
	}
	return nil
}

// Covers reports whether the mark is for a task of its phase.
func (m Mark) Covers(t Task) bool {
	switch {
	case len(m.Tasks) > 0:
		return slices.Contains(m.Tasks, t.ID)
	case m.State == Open:
		return t.State != Skipped
	default:
		return t.Pending()
	}
}
