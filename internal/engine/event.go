// Package engine holds belay's rules: state and event in, actions out.
//
// [State.Apply] folds an event into the state of a plan, and [State.Decide]
// says what to do next. The outcome of each action is the next event. Neither
// does any I/O, so replaying the journal after a crash leads to the very action
// that was cut short.
package engine

import (
	"time"

	"belay/internal/plan"
)

// Kind names what an [Event] reports, and so which of its fields is set.
type Kind string

// What a run does.
const (
	Started    Kind = "started"     // a driver took up the plan: Run
	Resumed    Kind = "resumed"     // the work may have changed while belay was away
	Amended    Kind = "amended"     // the user added tasks to the open phase
	Began      Kind = "began"       // a phase was frozen: Begin
	Marked     Kind = "marked"      // the plan was marked: Mark
	StepOpened Kind = "step_opened" // Step
	StepEnded  Kind = "step_ended"  // Answer
	Audited    Kind = "audited"     // Audit
	Checking   Kind = "checking"    // checks are about to run: Checks, without results
	Checked    Kind = "checked"     // Checks
	GaveOut    Kind = "gave_out"    // no further fix can help: Fault
	Queued     Kind = "queued"      // it is the phase's turn to land
	Combined   Kind = "combined"    // Merge
	Committing Kind = "committing"  // git is about to commit
	Rejected   Kind = "rejected"    // a commit hook failed or rewrote files: Commit
	Committed  Kind = "committed"   // in a worktree, still to land: Commit
	Moved      Kind = "moved"       // someone else moved the branch: Commit
	Finished   Kind = "finished"    // the phase is done: Commit, with no ID if none was made
	Dropped    Kind = "dropped"     // the phase is no longer under way: Text
	Waiting    Kind = "waiting"     // for a rate limit: Until
	Warned     Kind = "warned"      // Text
	Noted      Kind = "noted"       // Text
	Stopped    Kind = "stopped"     // Stop
)

// What people do.
const (
	Retried  Kind = "retried"
	Skipped  Kind = "skipped" // Mark
	Approved Kind = "approved"
	Undone   Kind = "undone" // Commit
)

// What is shown as it happens, and not kept in the journal.
const (
	Activity Kind = "activity" // what an agent is doing: Text, and Cost for the step so far
	Running  Kind = "running"  // the check that is running: Text
)

// An Event is one thing that happened to a plan.
type Event struct {
	Time  time.Time `json:"time"`
	Kind  Kind      `json:"event"`
	Plan  string    `json:"plan"`
	Phase string    `json:"phase,omitempty"`

	Text   string     `json:"text,omitempty"`
	Until  time.Time  `json:"until,omitzero"`
	Cost   Cost       `json:"cost,omitzero"`
	Run    *Run       `json:"run,omitempty"`
	Begin  *Begin     `json:"begin,omitempty"`
	Mark   *plan.Mark `json:"mark,omitempty"`
	Step   *Step      `json:"step,omitempty"`
	Answer *Answer    `json:"answer,omitempty"`
	Audit  *Audit     `json:"audit,omitempty"`
	Checks *Checks    `json:"checks,omitempty"`
	Fault  *Fault     `json:"fault,omitempty"`
	Merge  *Merge     `json:"merge,omitempty"`
	Commit *Commit    `json:"commit,omitempty"`
	Stop   *Stop      `json:"stop,omitempty"`
}

// Whole reports whether the event carries what its kind calls for.
func (e *Event) Whole() bool {
	switch e.Kind {
	case Started:
		return e.Run != nil
	case Began:
		return e.Begin != nil
	case Marked, Skipped:
		return e.Mark != nil
	case StepOpened:
		return e.Step != nil
	case StepEnded:
		return e.Answer != nil
	case Audited:
		return e.Audit != nil
	case Checking, Checked:
		return e.Checks != nil
	case GaveOut:
		return e.Fault != nil
	case Combined:
		return e.Merge != nil
	case Rejected, Committed, Moved, Finished, Undone:
		return e.Commit != nil
	case Stopped:
		return e.Stop != nil
	default:
		return e.Kind != ""
	}
}

// A Begin freezes a phase: whatever happens to the plan or the settings from
// here on, this is what the phase is held to.
type Begin struct {
	Title string `json:"title"`
	// Final marks the final review, which runs under the last phase's id.
	Final bool `json:"final,omitempty"`

	// Dir is the phase's own worktree, or empty for the plan's work tree.
	Dir string `json:"dir,omitempty"`
	// Head is the commit that the phase builds on.
	Head string `json:"head"`
	// From is the tree that its work is measured from.
	From string `json:"from"`
	// Adopted lists the changes that were there already and count as its work.
	Adopted []string `json:"adopted,omitempty"`

	PlanChecks []string            `json:"plan_checks,omitempty"`
	OwnChecks  []string            `json:"own_checks,omitempty"`
	RowChecks  map[string][]string `json:"row_checks,omitempty"`
	Criteria   []string            `json:"criteria,omitempty"`
	// Discovered is set if PlanChecks were found in the project.
	Discovered bool `json:"discovered,omitempty"`
	// Message is the commit message, without trailers.
	Message string `json:"message"`

	TestDriven       bool `json:"test_driven,omitempty"`
	ExpectFailing    bool `json:"expect_failing,omitempty"`
	AllowTestChanges bool `json:"allow_test_changes,omitempty"`
}

// An Audit is what belay found in a phase's work.
type Audit struct {
	// Tree is the work, with the plan left as it was at the phase's start.
	Tree string `json:"tree"`
	// Files names the first of the Changed files.
	Files   []string `json:"files,omitempty"`
	Changed int      `json:"changed"`

	// Tests names the existing tests and check-defining files that changed, and
	// TestsID stands for their present contents. Suspect are those that may
	// now prove less.
	Tests   []string `json:"tests,omitempty"`
	TestsID string   `json:"tests_id,omitempty"`
	Suspect []string `json:"suspect,omitempty"`
	// Red names those of Tests that the phase's own red step wrote.
	Red []string `json:"red,omitempty"`
	// Hidden are files that the work has had git ignore, and Late those that the
	// user has added since the phase began. Checks see them; the commit will not.
	Hidden []string `json:"hidden,omitempty"`
	Late   []string `json:"late,omitempty"`
	// Found are the checks of the projects nearest to the changed files.
	Found []string `json:"found,omitempty"`

	Secrets      []string `json:"secrets,omitempty"`
	Dependencies []string `json:"dependencies,omitempty"`
	Submodules   []string `json:"submodules,omitempty"`
	// Conflicts names the files that still hold conflict markers.
	Conflicts []string `json:"conflicts,omitempty"`
}

// Purpose says why checks are run.
type Purpose string

// The purposes.
const (
	Baseline    Purpose = "baseline"  // before any work
	MustPass    Purpose = "pass"      // the gate
	MustFail    Purpose = "fail"      // after tests were written first
	Originals   Purpose = "originals" // with the tests as they were
	AsCommitted Purpose = "committed" // without files that the commit will lack
)

// Checks is one run of checks. It stops at the first that fails.
type Checks struct {
	Purpose  Purpose  `json:"purpose"`
	Commands []string `json:"commands"`
	Results  []Result `json:"results,omitempty"`
	// Rewrote names the files of the work that changed while the checks ran.
	Rewrote []string `json:"rewrote,omitempty"`
}

// Failure returns the result of the check that failed, or nil.
func (c *Checks) Failure() *Result {
	for i := range c.Results {
		if !c.Results[i].Passed {
			return &c.Results[i]
		}
	}
	return nil
}

// A Result is the outcome of one check.
type Result struct {
	Command  string `json:"command"`
	Passed   bool   `json:"passed"`
	Flaky    bool   `json:"flaky,omitempty"`
	Cached   bool   `json:"cached,omitempty"`
	TimedOut bool   `json:"timed_out,omitempty"`
	Code     int    `json:"code,omitempty"`
	// Output is the end of what the check printed; the file Log holds more.
	Output   string        `json:"output,omitempty"`
	Log      string        `json:"log,omitempty"`
	Duration time.Duration `json:"nanoseconds"`
}

// A Merge is a phase's work replayed on what has landed since it began.
type Merge struct {
	Head      string   `json:"head"`
	From      string   `json:"from"`
	Tree      string   `json:"tree"`
	Conflicts []string `json:"conflicts,omitempty"`
}

// A Commit is a phase's commit, or an attempt at one.
type Commit struct {
	ID       string `json:"id,omitempty"`
	Parent   string `json:"parent,omitempty"`
	Subject  string `json:"subject,omitempty"`
	Verified string `json:"verified,omitempty"`
	// At is the time that its marks carry.
	At time.Time `json:"at,omitzero"`

	// Output is what a commit hook printed as it failed.
	Output string `json:"output,omitempty"`
	// Rewrote names the files that a commit hook changed.
	Rewrote []string `json:"rewrote,omitempty"`
}

// Cost is what an agent reported of its own use. Nothing in it is a guess.
type Cost struct {
	USD    float64 `json:"usd,omitempty"`
	Tokens int64   `json:"tokens,omitempty"`
}

// Plus returns the sum of two costs.
func (c Cost) Plus(d Cost) Cost { return Cost{c.USD + d.USD, c.Tokens + d.Tokens} }
