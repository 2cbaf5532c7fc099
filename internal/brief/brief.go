// Package brief writes the text of a step.
//
// A brief gives the goal first, then the context, what will be checked, and how
// to stop honestly. It does not grow with the plan.
package brief

import (
	"embed"
	"strings"
	"sync"
	"text/template"

	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/text"
)

// The most that a brief holds of text that could be any length.
const (
	mostPreamble = 8 << 10
	mostOutput   = 4 << 10
)

//go:embed templates
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"code":  code,
		"fence": fence,
		"inc":   func(i int) int { return i + 1 },
		"line":  text.Line,
		"list":  text.List,
		"trim":  strings.TrimSpace,
	}).ParseFS(files, "templates/*.tmpl"))
})

// An Input is all that a brief is written from.
type Input struct {
	engine.Step
	Driver engine.Driver

	// PlanPath is where the agent can read the plan.
	PlanPath string
	Plan     *plan.Plan
	// Index is the position of the step's phase in the plan.
	Index int
	Notes []string

	// Files names the first of the Changed files of the work so far.
	Files   []string
	Changed int
	// From and To are the trees between which a reviewer finds the work.
	From, To string
	// Suspect names changed tests that may prove less than they did.
	Suspect []string
	// RedPatch is what the red step changed.
	RedPatch string
	// Handed are the tasks that were left to a person.
	Handed []engine.Handoff
	// Deferred are the rows that are checked together with this one.
	Deferred []string

	NoCommit, Handoff, Approved, AllowTestChanges bool
}

// Write returns the brief of a step.
func Write(in Input) (string, error) { return render(string(in.Kind)+".tmpl", view{in}) }

func render[T any](name string, data T) (string, error) {
	var b strings.Builder
	if err := templates().ExecuteTemplate(&b, name, data); err != nil {
		return "", err
	}
	return strings.TrimSpace(b.String()) + "\n", nil
}

// view adds to an input what the templates derive from it.
type view struct{ Input }

func (v view) This() *plan.Phase  { return &v.Plan.Phases[v.Index] }
func (v view) Row() *plan.Task    { return v.This().Task(v.Task) }
func (v view) Unattended() bool   { return v.Driver.Unattended() }
func (v view) Conversation() bool { return v.Driver == engine.Conversation }
func (v view) MCP() bool          { return v.Driver == engine.MCP }

// Name is what the step covers.
func (v view) Name() string {
	if v.Row() != nil {
		return "row " + v.Task + " of phase " + v.Phase
	}
	if v.Plan.Format == plan.Blocks {
		return "block " + v.Phase
	}
	return "phase " + v.Phase
}

func (v view) Before() string { return v.neighbour(v.Index - 1) }
func (v view) After() string  { return v.neighbour(v.Index + 1) }

func (v view) neighbour(i int) string {
	if i < 0 || i >= len(v.Plan.Phases) {
		return ""
	}
	return text.Line(engine.Subject(&v.Plan.Phases[i]))
}

// Introduces reports whether a step is the first of its phase or row. Over MCP
// the protocol puts the preamble ahead of such a step, so its brief has none.
func Introduces(kind engine.StepKind) bool { return kind == engine.Work || kind == engine.Red }

func (v view) Preamble() string {
	if v.MCP() && Introduces(v.Kind) {
		return ""
	}
	return Preamble(v.Plan, v.PlanPath)
}

// Preamble returns as much of the preamble of the plan at path as a brief holds.
func Preamble(pl *plan.Plan, path string) string {
	preamble := strings.TrimSpace(pl.Preamble)
	if len(preamble) <= mostPreamble {
		return preamble
	}
	return text.Head(preamble, mostPreamble) + "\n\n(The rest of this is in " + path + ".)"
}

func (v view) Output() string {
	return text.Tail(strings.TrimSpace(text.Plain(v.Fault.Output)), mostOutput)
}

// Diff is the command that shows the work, new files included.
func (v view) Diff() string {
	const enough = 12
	return "git diff " + v.From[:min(enough, len(v.From))] + " " + v.To[:min(enough, len(v.To))]
}

// code returns s as a code span, whatever backticks it holds.
func code(s string) string {
	switch {
	case strings.Contains(s, "\n"):
		return "\n" + fence(s)
	case strings.Contains(s, "`"):
		return ticks(s, 1) + " " + s + " " + ticks(s, 1)
	default:
		return "`" + s + "`"
	}
}

// fence returns s as a code block that nothing in s can close.
func fence(s string) string {
	return ticks(s, 3) + "\n" + strings.TrimRight(s, "\n") + "\n" + ticks(s, 3)
}

// ticks returns a run of at least n backticks that s does not hold.
func ticks(s string, n int) string {
	run := strings.Repeat("`", n)
	for strings.Contains(s, run) {
		run += run
	}
	return run
}
