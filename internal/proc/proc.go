// Package proc is belay's only starter of processes. Each runs in a group of
// its own, within time limits, and leaves nothing behind.
package proc

import (
	"io"
	"time"
)

// A Spec describes a process to run.
type Spec struct {
	// Argv is the program and its arguments. See [Shell] for a shell line.
	// The program is looked for on belay's own PATH.
	Argv []string
	Dir  string
	// Env is laid over this process's environment. An entry without "="
	// removes that variable.
	Env []string

	// Stdin is nil for no input. A process need not read it.
	Stdin io.Reader
	// Stdout and Stderr are nil to discard. If they are equal, the two streams
	// keep their order.
	Stdout, Stderr io.Writer

	// Timeout bounds the whole run, and Idle the time without output. Zero
	// means no limit.
	Timeout, Idle time.Duration
	// LastWords gives a process that must be ended early a Ctrl+C first, and a
	// moment in which to act on it.
	LastWords bool

	// Ledger, if set, is a folder in which the process is noted while it runs,
	// so that [Reap] can end it should belay be killed first. Such a process
	// is also swept for descendants that left its group.
	Ledger string

	// Terminal leaves the process in belay's own group, where it can prompt on
	// the terminal, as git does for a passphrase. What it leaves running when
	// it ends by itself, such as a key agent, is left alone, and Ledger is not
	// used. Any other process has no terminal, and so cannot hang on one.
	Terminal bool
}

// A Limit is a time limit that ended a process.
type Limit string

// The limits.
const (
	TimedOut Limit = "timeout"
	WentIdle Limit = "idle"
)

// A Result says how a process ended.
type Result struct {
	// Code is the exit status, or 128 plus the signal that ended the process.
	Code int
	// Limit is empty unless a time limit ended the process.
	Limit    Limit
	Duration time.Duration
}

// OK reports whether the process ended by itself, with status 0.
func (r Result) OK() bool { return r.Code == 0 && r.Limit == "" }

// Shell returns the arguments that run a shell line.
func Shell(line string) []string { return []string{"sh", "-c", line} }
