package engine

import (
	"strings"
	"time"
)

// Driver names who takes steps to an agent.
type Driver string

// The drivers.
const (
	Runner       Driver = "run"
	Implement    Driver = "implement"
	Conversation Driver = "conversation"
	MCP          Driver = "mcp"
)

// Unattended reports whether belay starts the agent itself.
func (d Driver) Unattended() bool { return d == Runner || d == Implement }

// ReviewMode says when a phase is reviewed.
type ReviewMode string

// The review modes.
const (
	ReviewAuto   ReviewMode = "auto"
	ReviewAlways ReviewMode = "always"
	ReviewNever  ReviewMode = "never"
)

// The bounds that hold unless the user sets others.
const (
	// DefaultPhaseUSD caps what one phase may cost.
	DefaultPhaseUSD = 20
	// TokensPerUSD turns a phase's cap into one for an agent that reports only
	// tokens. It is a bound, not a price, and is never shown as a cost.
	TokensPerUSD = 200_000
	// LongestWait bounds the wait for a rate limit.
	LongestWait = 6 * time.Hour
)

// A Run is the terms on which a driver takes up a plan.
type Run struct {
	Driver Driver `json:"driver"`
	Agent  string `json:"agent,omitempty"`

	Branch string `json:"branch,omitempty"`
	Head   string `json:"head"`
	// Home is the worktree in which the whole run takes place, if it has one.
	Home     string `json:"home,omitempty"`
	NoCommit bool   `json:"no_commit,omitempty"`

	// Checks are the plan-wide checks. Discover is set if the user named none,
	// so that belay looks for them in the project.
	Checks   []string `json:"checks,omitempty"`
	Discover bool     `json:"discover,omitempty"`
	Waived   []string `json:"waived,omitempty"`

	Review   ReviewMode `json:"review"`
	Attempts int        `json:"attempts"`
	Jobs     int        `json:"jobs"`
	// Budget bounds the run in dollars and PhaseBudget each phase; zero is unset.
	Budget      float64 `json:"budget,omitempty"`
	PhaseBudget float64 `json:"phase_budget,omitempty"`
	// PhasesLeft is counted at the start. The backstop on steps follows from it.
	PhasesLeft int `json:"phases_left"`

	// Adopt is set if the work tree holds changes that the first phase takes as its work.
	Adopt    bool `json:"adopt,omitempty"`
	FixFirst bool `json:"fix_first,omitempty"`
	Handoff  bool `json:"handoff,omitempty"`
	// Memory is set if the project keeps a memory bank.
	Memory bool `json:"memory,omitempty"`
	// Task is the row that the user chose among several started by hand.
	Task string `json:"task,omitempty"`
}

// phaseCap returns the dollars that one phase may cost, or zero for no cap. A
// budget for the whole run takes the place of the default.
func (r *Run) phaseCap() float64 {
	if r.PhaseBudget > 0 || r.Budget > 0 {
		return r.PhaseBudget
	}
	return DefaultPhaseUSD
}

// backstop is more steps than the rules can ask for: every attempt of every
// stage, each followed by every kind of review, for each phase and the final one.
func (r *Run) backstop() int {
	const stages, stepsPerAttempt = 3, 4
	return (r.PhasesLeft + 1) * r.Attempts * stages * stepsPerAttempt
}

// Reason says why a run stopped.
type Reason string

// The reasons.
const (
	PlanDone    Reason = "done"
	PhaseDone   Reason = "phase_done" // implement's one phase
	IsBlocked   Reason = "blocked"
	Held        Reason = "approval"
	HandedOff   Reason = "handoff"
	OutOfBudget Reason = "budget"
	Backstop    Reason = "backstop"
	NoAgent     Reason = "agent"
	Interrupted Reason = "interrupted"
	Broke       Reason = "error"
)

// A Stop is the end of a run.
type Stop struct {
	Reason Reason `json:"reason"`
	// Message says what happened, Output shows it, Safe says what has become of
	// the work, and Next what to type. Only Message is always set.
	Message string `json:"message"`
	Output  string `json:"output,omitempty"`
	Safe    string `json:"safe,omitempty"`
	Next    string `json:"next,omitempty"`
	// Left lists what is left for a person.
	Left []string `json:"left,omitempty"`
}

// String gives the stop as a message to the user.
func (s Stop) String() string {
	lines := []string{s.Message}
	if output := strings.TrimSpace(s.Output); output != "" {
		lines = append(lines, "  "+strings.ReplaceAll(output, "\n", "\n  "))
	}
	for _, left := range s.Left {
		lines = append(lines, "- "+left)
	}
	return strings.Join(without(append(lines, s.Safe, s.Next), []string{""}), "\n")
}
