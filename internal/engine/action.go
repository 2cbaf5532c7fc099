package engine

import (
	"time"

	"belay/internal/plan"
)

// An Action is something for the execution to carry out on a phase. Carrying
// one out a second time, after a crash, does no harm.
type Action struct {
	Phase string
	// Dir is the phase's own worktree, or empty for the plan's work tree.
	Dir string
	Do  Deed
}

// A Deed is what an action asks for: one of the types below.
type Deed interface{ deed() }

// BeginPhase fills in Dir, Head, From and Adopted, and reports [Began].
type BeginPhase struct {
	Begin Begin
	// Apart asks for a worktree of the phase's own.
	Apart bool
	// Again is set for a phase that is under way already.
	Again bool
}

// SetMark marks the plan and reports [Marked].
type SetMark struct{ Mark plan.Mark }

// OpenStep reports [StepOpened] and hands the step to the driver, whose answer
// is [StepEnded].
type OpenStep struct{ Step Step }

// AuditWork saves the work, reads its diff and reports [Audited].
type AuditWork struct {
	// Restore, if set, is the tree to put in the work's place first.
	Restore string
	// Checks are the commands whose scripts count as defining a check.
	Checks []string
}

// RunChecks reports [Checking], then [Checked].
type RunChecks struct {
	Purpose  Purpose
	Commands []string
	// Revert takes back whatever the checks rewrite.
	Revert bool
}

// Combine replays the work on the commit Onto and reports [Combined].
type Combine struct{ Onto string }

// MakeCommit marks the plan and commits. It reports [Committing], then
// [Rejected], [Committed] or [Finished].
type MakeCommit struct {
	Marks    []plan.Mark
	Message  string
	Verified string
	// Passed are the checks that the tree has passed.
	Passed []string
	At     time.Time
	// Reuse is a commit that a hook rewrote. It serves if it holds this very work.
	Reuse string
	// Revert takes back what a hook rewrites and does not stage.
	Revert bool
}

// Land moves the branch to a worktree's commit and marks the plan. It reports
// [Finished], or [Moved] if the branch is no longer where it was.
type Land struct {
	Commit Commit
	Marks  []plan.Mark
}

// Record reports the event, and does nothing else.
type Record struct{ Event Event }

// Wait reports [Waiting] and lets the time pass.
type Wait struct{ Until time.Time }

func (BeginPhase) deed() {}
func (SetMark) deed()    {}
func (OpenStep) deed()   {}
func (AuditWork) deed()  {}
func (RunChecks) deed()  {}
func (Combine) deed()    {}
func (MakeCommit) deed() {}
func (Land) deed()       {}
func (Record) deed()     {}
func (Wait) deed()       {}

// Opens reports whether the action leads to a new step, rather than settling
// the answer to the last one.
func (a Action) Opens() bool {
	switch do := a.Do.(type) {
	case BeginPhase:
		return !do.Again
	case SetMark:
		return do.Mark.State == plan.Started
	case OpenStep, Wait:
		return true
	default:
		return false
	}
}
