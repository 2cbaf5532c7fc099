package plan

import "time"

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
