package engine

import "time"

// StepKind names what a step asks of an agent.
type StepKind string

// The kinds of step.
const (
	Work       StepKind = "work"
	Red        StepKind = "red"
	Green      StepKind = "green"
	Fix        StepKind = "fix"
	Review     StepKind = "review"
	CrossCheck StepKind = "cross-check"
	Memory     StepKind = "memory"
	Final      StepKind = "final"
)

// Judges reports whether the step is answered with a verdict.
func (k StepKind) Judges() bool { return k == Review || k == CrossCheck || k == Final }

// attempts reports whether the step spends an attempt.
func (k StepKind) attempts() bool { return !k.Judges() && k != Memory }

// A Step is one request to an agent.
type Step struct {
	// ID counts the steps of a plan, from 1.
	ID    int      `json:"id"`
	Kind  StepKind `json:"kind"`
	Phase string   `json:"phase"`
	// Task is set if the step covers one row.
	Task string `json:"task,omitempty"`
	// Goal is what a fix must reach: Work, Red, Green or Final.
	Goal StepKind `json:"goal"`
	// Attempt counts from 1 up to Attempts.
	Attempt  int `json:"attempt"`
	Attempts int `json:"attempts"`

	// Checks must pass afterwards, and one of MustFail must fail.
	Checks   []string `json:"checks,omitempty"`
	MustFail []string `json:"must_fail,omitempty"`
	Criteria []string `json:"criteria,omitempty"`
	// Evidence is how many pieces a passing verdict needs.
	Evidence int `json:"evidence,omitempty"`
	// Fault is what a fix must mend, or what a reviewer must rule on.
	Fault *Fault `json:"fault,omitempty"`
	// Allowance is what the step may cost; a zero part is unbounded.
	Allowance Cost `json:"allowance,omitzero"`
}

// Outcome says how a step ended.
type Outcome string

// The outcomes that an agent chooses.
const (
	Done     Outcome = "done"
	GaveUp   Outcome = "blocked"
	Deferred Outcome = "deferred"
)

// The outcomes that befall it.
const (
	Failed   Outcome = "failed"      // it ended in an error, or ran out of time
	Lost     Outcome = "lost"        // belay was killed
	Cut      Outcome = "interrupted" // a person ended it
	Limited  Outcome = "rate_limited"
	Unusable Outcome = "unusable"
	Overrun  Outcome = "over_budget"
)

// An Answer is the end of a step.
type Answer struct {
	Outcome Outcome `json:"outcome"`
	// Reason says why the outcome is not Done, and Output shows it.
	Reason string `json:"reason,omitempty"`
	Output string `json:"output,omitempty"`
	// Summary is the agent's own account of its changes.
	Summary string    `json:"summary,omitempty"`
	Verdict *Verdict  `json:"verdict,omitempty"`
	Handed  []Handoff `json:"handed,omitempty"`
	// Reset is when a rate limit ends, if that is known.
	Reset time.Time `json:"reset,omitzero"`
	Cost  Cost      `json:"cost,omitzero"`
	// Log is the file that holds the agent's output.
	Log string `json:"log,omitempty"`
}

// A Verdict answers a review.
type Verdict struct {
	Passed   bool     `json:"passed"`
	Evidence []string `json:"evidence,omitempty"`
}

// A Handoff is a task that an agent left to a person.
type Handoff struct {
	Task string `json:"task"`
	Why  string `json:"why"`
}

// FaultKind names the gate that a phase's work failed.
type FaultKind string

// The kinds of fault.
const (
	CheckFailed  FaultKind = "check"
	NothingFails FaultKind = "nothing_fails"
	TestsChanged FaultKind = "tests_changed"
	RedChanged   FaultKind = "red_changed"
	LeftOut      FaultKind = "left_out"
	NoChange     FaultKind = "no_change"
	Unwanted     FaultKind = "unwanted_files"
	Conflict     FaultKind = "conflict"
	ReviewFailed FaultKind = "review"
	HookFailed   FaultKind = "hook"
	AgentFailed  FaultKind = "agent"
)

// A Fault is why a phase's work is not done yet.
type Fault struct {
	Kind FaultKind `json:"kind"`
	// Message is one clause: "`go test ./...` fails".
	Message string `json:"message"`
	// Output is the real output, or the reviewer's findings.
	Output string `json:"output,omitempty"`
}
