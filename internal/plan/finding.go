package plan

import "fmt"

// Severity says whether a finding keeps a plan from being run.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Finding is something wrong with a plan, or likely to go wrong.
type Finding struct {
	// File is the file at fault, if that is not the plan itself.
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	// Message gives the cause and the way on.
	Message string `json:"message"`
}

// Errorf returns a finding that keeps the plan from being run.
func Errorf(line int, format string, args ...any) Finding {
	return Finding{Line: line, Severity: Error, Message: fmt.Sprintf(format, args...)}
}

// Warnf returns a finding that is only advice.
func Warnf(line int, format string, args ...any) Finding {
	return Finding{Line: line, Severity: Warning, Message: fmt.Sprintf(format, args...)}
}
