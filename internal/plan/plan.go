// Package plan is the model of a plan: ordered phases that hold tasks, and the
// marks that belay sets on them.
//
// It knows no file format and does no I/O. The packages below it read and edit
// each format, and [belay/internal/plan/planfile] finds, loads and saves plans.
package plan

import "slices"

// Format names a way of writing a plan.
type Format string

// The formats.
const (
	Table     Format = "table"
	Checklist Format = "checklist"
	Blocks    Format = "blocks"
)

// State is where a task, a phase or a plan stands.
type State string

// The states.
const (
	Open    State = "open"
	Started State = "started"
	Blocked State = "blocked"
	Done    State = "done"
	Skipped State = "skipped"
)

// Finished reports whether nothing is left to do.
func (s State) Finished() bool { return s == Done || s == Skipped }

// A Plan is a plan file as it was read. It is never changed afterwards, so it
// can be shared freely.
type Plan struct {
	Format Format
	Title  string

	// Preamble is the Markdown that applies to every phase. It leaves out
	// whatever grows with the plan or is written by belay: the Overview, the
	// log, the status line, the callout and the list of checks.
	Preamble string
	// Summary is the plan's own short account of itself, or empty.
	Summary string

	// Checks are the plan-wide checks that the plan names.
	Checks []string
	// Phases is never empty in a plan without errors.
	Phases []Phase
	// Strays are the open boxes that lie outside every phase.
	Strays []Task
	// Findings are the faults met while reading.
	Findings []Finding
}

// A Phase is the unit of fresh context and of commit.
type Phase struct {
	// ID is unique in a plan without errors. It is opaque text.
	ID    string
	Title string
	State State
	// Reason says why the phase is blocked or skipped.
	Reason string

	// File is the file that holds the phase, if that is not the plan itself.
	File          string
	Line, EndLine int
	// Text is the whole phase as Markdown, with LF line ends.
	Text string

	Tasks []Task
	// Checks are the phase's own, not counting those of its tasks.
	Checks   []string
	Criteria []string
	// Message is the commit message that the plan gives, or empty.
	Message string

	// DependsOn lists the phases that must be finished first. It counts only
	// if DependenciesNamed is set; otherwise every earlier phase must be.
	DependsOn         []string
	DependenciesNamed bool

	// TestDriven marks a block whose tasks are tests to be written first.
	TestDriven       bool
	ExpectFailing    bool
	AllowTestChanges bool
	NeedsApproval    bool
}

// A Task is a table row, a checkbox or an item of a block.
type Task struct {
	// ID is unique in its phase. A task that the file gives none is numbered
	// by position: "2.3" is the third task of phase 2.
	ID       string
	Text     string
	State    State
	Optional bool
	Line     int
	// Reason says why the task is blocked or skipped.
	Reason string
	// Checks are the commands at the end of a row's description.
	Checks []string
}

// Pending reports whether the task still holds its phase up.
func (t Task) Pending() bool { return !t.Optional && !t.State.Finished() }

// Index returns the position of the phase with the given id, or -1.
func (p *Plan) Index(id string) int {
	for i := range p.Phases {
		if p.Phases[i].ID == id {
			return i
		}
	}
	return -1
}

// Phase returns the phase with the given id, or nil.
func (p *Plan) Phase(id string) *Phase {
	if i := p.Index(id); i >= 0 {
		return &p.Phases[i]
	}
	return nil
}

// Next returns the first unfinished phase, or nil if the plan is done.
func (p *Plan) Next() *Phase {
	for i := range p.Phases {
		if !p.Phases[i].State.Finished() {
			return &p.Phases[i]
		}
	}
	return nil
}

// Errors returns the findings that keep the plan from being run.
func (p *Plan) Errors() []Finding {
	return slices.DeleteFunc(slices.Clone(p.Findings), func(f Finding) bool { return f.Severity != Error })
}

// State sums up the phases. A plan with errors was not read whole, so it is
// never done.
func (p *Plan) State() State {
	states := make([]State, len(p.Phases))
	for i := range p.Phases {
		states[i] = p.Phases[i].State
	}
	s := Combine(states)
	switch {
	case !s.Finished():
		return s
	case len(p.Errors()) > 0:
		return Started
	default:
		return Done
	}
}

// Combine returns the state of a whole, given those of its parts.
func Combine(parts []State) State {
	has := func(s State) bool { return slices.Contains(parts, s) }
	switch {
	case has(Blocked):
		return Blocked
	case has(Started), has(Open) && has(Done):
		return Started
	case has(Open), len(parts) == 0:
		return Open
	case has(Done):
		return Done
	default:
		return Skipped
	}
}

// Task returns the task with the given id, or nil.
func (p *Phase) Task(id string) *Task {
	if i := slices.IndexFunc(p.Tasks, func(t Task) bool { return t.ID == id }); i >= 0 {
		return &p.Tasks[i]
	}
	return nil
}

// NextTask returns the first started task, else the first pending one, else nil.
func (p *Phase) NextTask() *Task {
	i := slices.IndexFunc(p.Tasks, func(t Task) bool { return t.Pending() && t.State == Started })
	if i < 0 {
		i = slices.IndexFunc(p.Tasks, Task.Pending)
	}
	if i < 0 {
		return nil
	}
	return &p.Tasks[i]
}
