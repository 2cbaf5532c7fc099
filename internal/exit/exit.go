// Package exit holds belay's exit codes, and the errors that carry them.
package exit

import (
	"context"
	"errors"
	"fmt"
)

// A Code is an exit status. The numbers are a contract with users' scripts.
type Code int

// The codes.
const (
	OK          Code = 0   // done
	Failed      Code = 1   // a check failed, or an error of belay's own
	Refused     Code = 2   // refused before any change
	Blocked     Code = 3   // blocked, or waiting for a person
	Spent       Code = 4   // out of budget, or past the backstop on steps
	NoAgent     Code = 5   // the agent cannot be used
	Busy        Code = 6   // another belay holds the work tree
	Interrupted Code = 130 // interrupted
)

// An Error is an error that ends belay with a code of its own.
type Error struct {
	Code Code
	// Err is nil if the user has been told already.
	Err error
}

func (e *Error) Error() string {
	if e.Err == nil {
		return ""
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an error with the code. The message should say what happened,
// what is safe, and what to type next.
func (c Code) Errorf(format string, args ...any) error {
	return &Error{Code: c, Err: fmt.Errorf(format, args...)}
}

// Wrap gives err the code. It returns nil for nil.
func (c Code) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return &Error{Code: c, Err: err}
}

// Silent returns an error that has the code and no message, or nil for [OK].
func (c Code) Silent() error {
	if c == OK {
		return nil
	}
	return &Error{Code: c}
}

// CodeOf returns the code with which err ends belay.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	switch {
	case err == nil:
		return OK
	case errors.Is(err, context.Canceled):
		return Interrupted
	default:
		return Failed
	}
}
