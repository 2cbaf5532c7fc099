package proc

import (
	"fmt"
	"os"
	"sync"
)

// An ID names one process for all time, which a pid does not: pids are reused.
// The zero ID names none.
type ID struct {
	PID int `json:"pid"`
	// Start says when the process started, in a form that is good only for
	// comparing.
	Start string `json:"start"`
}

var self = sync.OnceValue(func() ID { return identify(os.Getpid()) })

// Self returns the ID of this process.
func Self() ID { return self() }

// Alive reports whether the process is still running.
func (id ID) Alive() bool {
	return id.PID > 0 && id.Start != "" && identify(id.PID) == id
}

// Interrupt asks the process to stop, as Ctrl+C would, and does not wait. The
// error wraps [os.ErrProcessDone] if it has ended already.
func (id ID) Interrupt() error {
	// Where there are process handles, taking one before the check leaves no
	// instant in which the pid could pass to another process.
	p, err := os.FindProcess(id.PID)
	if err == nil {
		defer func() { _ = p.Release() }()
	}
	if !id.Alive() {
		err = os.ErrProcessDone
	}
	if err == nil {
		err = p.Signal(interrupt)
	}
	if err != nil {
		return fmt.Errorf("interrupt process %d: %w", id.PID, err)
	}
	return nil
}
