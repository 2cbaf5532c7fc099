package agent

import "time"

// Access is what an agent may do in a step. Every kind may read and run
// commands, and a command can write, so the caller must still look at what
// changed.
type Access int

// The kinds of access.
const (
	Write     Access = iota // edits any file in the work tree
	Review                  // has no tools that edit
	Interview               // edits [Request.File] alone, and searches the web
)

// A Request is one step for an agent.
type Request struct {
	// Brief goes in on standard input, and Dir is where the agent works. It
	// must not lie within a .git folder, where Claude Code refuses every write.
	Brief, Dir string
	// Env is laid over belay's environment, as in a proc.Spec.
	Env []string
	// Model is empty for the agent's own default.
	Model  string
	Access Access
	// File is what an interview may edit: an absolute path, or one from Dir.
	File string
	// Network opens a sandbox's network, and allows the tools that use the web.
	Network bool

	// Timeout bounds the step, and Idle the time without output. Here and below,
	// zero means no limit.
	Timeout, Idle time.Duration
	// MaxUSD stops an agent that has spent so much, and MaxTokens one that has
	// reported no dollars. An agent that has finished is not stopped.
	MaxUSD    float64
	MaxTokens int64

	// Log is a file to which the agent's output is appended, Ledger the folder of
	// a proc.Spec, and Scratch a private folder for what the step needs while it
	// runs. Each may be empty.
	Log, Ledger, Scratch string

	// Activity is told what the agent is doing, in one short line of plain text,
	// a few times a second at most. Spent is told the step's running total. Either
	// may be nil. They are called from other goroutines, one call at a time, and
	// never after the step has ended.
	Activity func(line string)
	Spent    func(Usage)
}

// Usage is what a step cost, as far as the agent reported it.
type Usage struct {
	USD float64
	// Tokens leaves out those read from a cache, which cost little.
	Tokens int64
}

// An Ending says how a step ended.
type Ending string

// The endings.
const (
	Finished    Ending = "finished"
	Failed      Ending = "failed"
	TimedOut    Ending = "timeout"
	WentIdle    Ending = "idle"
	RateLimited Ending = "rate-limited" // waiting will help
	Unusable    Ending = "unusable"     // bad credentials, no credit, a bad model, or a program that cannot start
	OverBudget  Ending = "over-budget"
)

// A Result is the outcome of a step. Its text is plain, and a few thousand bytes
// at most.
type Result struct {
	Ending Ending
	// Detail gives the cause of any ending but [Finished].
	Detail string
	// Reset is when a rate limit ends, or zero if the agent did not say.
	Reset time.Time
	Usage Usage
	// Said is the agent's last message, or the end of a shell line's output.
	Said string
}
