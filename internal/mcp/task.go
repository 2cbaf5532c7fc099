package mcp

import (
	"cmp"
	"fmt"
	"strings"

	"belay/internal/brief"
	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/plan"
	"belay/internal/plan/planfile"
	"belay/internal/text"
)

// A task is a step in CVM's terms: its brief under a header that clients know.
type task struct {
	*execution.Step
	file  *planfile.File
	phase *plan.Phase
	// work is what the engine knows of the phase, and own what the execution does.
	work engine.Progress
	own  *own
}

func (t *turn) task(step *execution.Step) task {
	file := t.x.File()
	return task{Step: step, file: file, phase: &file.Phases[step.Index], work: *t.x.State().Progress(step.Phase), own: &t.r.Own}
}

// taskID is no bare number, which a model would submit as one.
func taskID(step *execution.Step) string { return fmt.Sprintf("%s-%d", step.Kind, step.ID) }

func (t task) progress() string { return fmt.Sprintf("%d/%d", t.Index+1, len(t.file.Phases)) }

// fixes counts the fixes so far, this step included.
func (t task) fixes() int {
	if t.Kind == engine.Fix {
		return max(1, t.Attempt-1)
	}
	return t.Attempt - 1
}

// mendsCrossCheck reports whether a fix is for a verdict that came after the review's.
func (t task) mendsCrossCheck() bool {
	return t.Fault != nil && t.Fault.Kind == engine.ReviewFailed && t.work.Reviewed && t.phase.TestDriven && !t.work.Final
}

// name is CVM's word for the kind of task.
func (t task) name() string {
	switch {
	case t.Kind == engine.Work:
		return "EXECUTE"
	case t.Kind == engine.Review && t.fixes() > 0:
		return "RE-VERIFY"
	case t.Kind == engine.Review:
		return "VERIFY"
	case t.Kind == engine.Memory:
		return "UPDATE MEMORY BANK"
	default:
		return strings.ToUpper(string(t.Kind))
	}
}

func (t task) header() string {
	name, unit, suffix := t.name(), "step", ": "+text.Line(t.phase.Title)
	if t.phase.TestDriven {
		unit = "block"
	}
	switch k := t.fixes(); {
	case t.Kind == engine.Final:
		return fmt.Sprintf("FINAL REVIEW: %s of %s.", text.Count(len(t.file.Phases), "block"), t.PlanPath)
	case t.Kind == engine.CrossCheck && t.work.Silent > 0:
		name, suffix = name+" RETRY", ""
	case t.Kind == engine.CrossCheck:
		suffix = ""
	case t.Kind == engine.Fix && t.mendsCrossCheck():
		suffix = fmt.Sprintf(" (cross-check fix %d)", k)
	case t.Kind == engine.Fix:
		suffix = fmt.Sprintf(" (attempt %d)", k)
	case t.Kind == engine.Review && k > 0 && t.own.AfterCrossCheck:
		suffix = " (after cross-check fix)"
	case t.Kind == engine.Review && k > 0:
		suffix = fmt.Sprintf(" (after fix %d)", k)
	}
	if t.phase.TestDriven && (name == "RED" || name == "GREEN" || name == "VERIFY" || name == "FIX") {
		name += " PHASE"
	}
	return fmt.Sprintf("%s [%s] %s %s%s", name, t.progress(), unit, t.Phase, suffix)
}

// text is the whole task, but for its footer.
func (t task) text() string {
	var parts []string
	if brief.Introduces(t.Kind) {
		parts = append(parts, "PROJECT CONTEXT: "+cmp.Or(brief.Preamble(t.file.Plan, t.PlanPath), t.file.Title, t.PlanPath))
	}
	header := t.header()
	if t.Kind != engine.Final {
		header += "\nplanRef: " + planRef(cmp.Or(t.phase.File, t.PlanPath), t.phase)
	}
	parts = append(parts, header)
	if t.work.Silent > 0 && t.own.Unread != "" {
		parts = append(parts, "Your last answer did not count: "+t.own.Unread+".")
	}
	parts = append(append(parts, t.own.Warnings...), strings.TrimSpace(t.Brief))
	if t.Kind == engine.CrossCheck {
		parts = append(parts, "## How to answer\n\nSubmit this JSON, with true in place of null for each test that is there, and false for each that is not. "+
			"The keys are in the order of the list.\n\n"+template(t.keys()))
	}
	return strings.Join(parts, "\n\n")
}

// keys name the tests of a cross-check.
func (t task) keys() []string { return t.file.Blocks.Blocks[t.Index].RedKeys }

// template returns the JSON that a cross-check fills in. Keys need no escaping.
func template(keys []string) string {
	return `{"` + strings.Join(keys, `": null, "`) + `": null}`
}

func (t task) logAnswer(r *record, result string, a engine.Answer) {
	const enough = 120
	result = text.Head(text.Line(result), enough)
	switch {
	case a.Outcome == engine.GaveUp:
		r.log("%s blocked for %s: %s", t.name(), t.Phase, a.Reason)
	case t.Kind == engine.CrossCheck && a.Verdict == nil:
		r.log("CROSS-CHECK invalid for %s", t.Phase)
	case t.Kind == engine.CrossCheck:
		r.log("CROSS-CHECK result for %s: %s passed=%t", t.Phase, result, a.Verdict.Passed)
	case t.Kind.Judges():
		r.log("%s result for %s: %s", t.name(), t.Phase, result)
	default:
		r.log("%s done for %s", t.name(), t.Phase)
	}
}

func (t task) logFix(r *record) {
	if t.mendsCrossCheck() {
		r.log("CROSS-CHECK failed for %s", t.Phase)
	} else {
		r.log("Fix attempt %d for %s", t.fixes(), t.Phase)
	}
}
