package execution

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/brief"
	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/inbox"
	"belay/internal/plan"
	"belay/internal/text"
	"belay/internal/verify"
)

// LongestNote is the size in bytes past which a note is cut.
const LongestNote = 300

// What is kept of a step.
const (
	longestReason = 500
	mostRedPatch  = 6 << 10
	logsKept      = 500
)

// A Step is an open step, ready to be taken to an agent.
type Step struct {
	engine.Step
	Brief string
	// Repo is the work tree in which the agent works.
	Repo git.Repo
	// PlanPath is where the agent finds the plan.
	PlanPath string
	// Index is the position of the step's phase in the plan.
	Index int
	// Log is the file for the agent's output.
	Log string
}

// open journals a step before anyone hears of it. The lock is held.
func (x *Execution) open(a engine.Action, step engine.Step) error {
	if err := x.freeze(); err != nil {
		return err
	}
	root := x.home.Root
	if a.Dir != "" {
		root = a.Dir
	}
	if err := inbox.Clear(root); err != nil {
		return err
	}
	if x.state.Run.Driver.Unattended() {
		x.busy[a.Phase] = true
	}
	return x.recordLocked(engine.Event{Kind: engine.StepOpened, Phase: a.Phase, Step: &step})
}

// post writes the brief of a phase's open step, and announces the step to the
// hook and to the verbs that an agent answers with.
func (x *Execution) post(ctx context.Context, phase string) (*Step, error) {
	x.mu.Lock()
	p, file, state := *x.state.Progress(phase), x.file, *x.state
	x.mu.Unlock()
	ws, err := x.workspace(&p)
	if err != nil {
		return nil, err
	}
	step := &Step{Step: *p.Step, Repo: ws.Repo, PlanPath: file.Path, Index: file.Index(phase), Log: x.logPath(p.Step.ID)}
	if step.Index < 0 {
		return nil, exit.Refused.Errorf("phase %s has a step open, but is no longer in %s.\nPut it back, or end the step: belay abort", phase, file.Name)
	}
	if rel, ok := within(ws.Root, file.Path); ok {
		step.PlanPath = rel
	}
	in := brief.Input{
		Step: step.Step, Driver: state.Run.Driver,
		PlanPath: step.PlanPath, Plan: file.Plan, Index: step.Index, Notes: state.Notes,
		Files: p.Audit.Files, Changed: p.Audit.Changed, From: p.From, To: p.Audit.Tree, Suspect: p.Audit.Suspect,
		Handed: p.Handed, Deferred: p.Deferred,
		NoCommit: state.Run.NoCommit, Handoff: state.Run.Handoff && !p.Final,
		Approved: slices.Contains(state.Approved, phase), AllowTestChanges: p.AllowTestChanges,
	}
	if step.Kind == engine.Final {
		in.From = state.Base
	}
	if step.Kind == engine.CrossCheck {
		if in.RedPatch, err = ws.Patch(ctx, p.RedFrom, p.RedTree, mostRedPatch); err != nil {
			return nil, err
		}
	}
	if step.Brief, err = brief.Write(in); err != nil {
		return nil, err
	}

	notice := inbox.Notice{
		Step: string(step.Kind), Phase: phase, Task: step.Task, Brief: step.Brief,
		Checks: slices.Concat(step.Checks, step.MustFail), Criteria: step.Criteria, Evidence: step.Evidence,
		Unattended: state.Run.Driver.Unattended(), Approved: in.Approved,
	}
	for _, source := range file.Sources {
		notice.PlanFiles = append(notice.PlanFiles, source.Path)
	}
	for _, t := range file.Phases[step.Index].Tasks {
		if in.Handoff && t.Pending() {
			notice.Handoff = append(notice.Handoff, t.ID)
		}
	}
	_ = os.Remove(x.logPath(step.ID - logsKept))
	return step, errors.Join(ws.SetUnderWay(), inbox.Post(ws.Repo, notice))
}

func (x *Execution) logPath(step int) string {
	return filepath.Join(x.project.Repo.StateDir(), "logs", fmt.Sprintf("%s-%d.log", x.home.Name(), step))
}

// Answer ends an open step. What an unattended agent left with belay's verbs is
// added to the answer. A verdict that is malformed is refused, and the step
// stays open.
func (x *Execution) Answer(step *Step, a engine.Answer) error {
	if a.Verdict != nil {
		if _, err := references(step.Repo.Root, a.Verdict); err != nil {
			return err
		}
	}
	if a.Outcome == engine.Deferred {
		if err := x.state.CanDefer(x.file.Plan, &step.Step); err != nil {
			return exit.Refused.Wrap(err)
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.busy, step.Phase)
	x.trusted = true
	err := x.endStep(step.Repo, &step.Step, a)
	if err != nil {
		x.failLocked(err)
	}
	return err
}

// endStep is called with the lock held.
func (x *Execution) endStep(repo git.Repo, step *engine.Step, a engine.Answer) error {
	for _, word := range inbox.Collect(repo.Root) {
		switch {
		case word.Note != "":
			if err := x.recordLocked(note(step.Phase, word.Note)); err != nil {
				return err
			}
		case word.Block != "":
			a.Outcome, a.Reason = engine.GaveUp, word.Block
		case word.Handoff != nil:
			a.Handed = append(a.Handed, engine.Handoff{Task: word.Handoff.Task, Why: short(word.Handoff.Why, longestReason)})
		case word.Verdict != nil && CheckVerdict(repo.Root, word.Verdict, step.Evidence) == nil:
			a.Verdict = word.Verdict
		}
	}
	a.Reason, a.Summary = short(a.Reason, longestReason), short(a.Summary, longestReason)
	if err := x.recordLocked(engine.Event{Kind: engine.StepEnded, Phase: step.Phase, Answer: &a}); err != nil {
		return err
	}
	return errors.Join(inbox.Clear(repo.Root), inbox.Withdraw(repo))
}

// Note leaves a discovery for later steps.
func (x *Execution) Note(words string) error {
	phase := ""
	if step := x.state.OpenStep(); step != nil {
		phase = step.Phase
	}
	return x.record(note(phase, words))
}

func note(phase, words string) engine.Event {
	return engine.Event{Kind: engine.Noted, Phase: phase, Text: short(words, LongestNote)}
}

func short(s string, n int) string { return text.Head(text.Line(s), n) }

// Block gives up on the open step or, with none, on the phase that is next.
func (x *Execution) Block(ctx context.Context, why string) error {
	step, err := x.Current(ctx)
	if err != nil {
		return err
	}
	switch ph := x.state.First(x.file.Plan); {
	case step != nil:
		err = x.Answer(step, engine.Answer{Outcome: engine.GaveUp, Reason: why})
	case ph == nil:
		return exit.Refused.Errorf("%s has no phase left to block", x.file.Name)
	case x.state.Progress(ph.ID) != nil:
		err = errors.Join(
			verify.Stop(ctx, x.home.StateDir(), x.home.Root),
			x.record(engine.Event{Kind: engine.GaveOut, Phase: ph.ID, Fault: &engine.Fault{Message: short(why, longestReason)}}),
		)
	default:
		return x.mark(plan.Mark{Phase: ph.ID, State: plan.Blocked, Reason: short(why, longestReason)})
	}
	if err == nil {
		_, err = x.Settle(ctx)
	}
	return err
}

// CheckVerdict says what is wrong with a verdict given by `belay verdict` in a
// review that needs so many pieces of evidence, or returns nil.
func CheckVerdict(root string, v *engine.Verdict, pieces int) error {
	refs, err := references(root, v)
	switch given := len(v.Evidence); {
	case pieces == 0:
		return exit.Refused.Errorf("this step is no review, so it takes no verdict")
	case err != nil:
		return err
	case given == 0 || slices.ContainsFunc(v.Evidence, func(e string) bool { return strings.TrimSpace(e) == "" }):
		return exit.Refused.Errorf("a verdict needs evidence: belay verdict passed \"path/file.ext:12 what that line shows\"")
	case v.Passed && given < pieces:
		return exit.Refused.Errorf("the review has %d criteria, and the verdict gives evidence for %d.\n"+
			"Give one argument for each, in order; belay next lists them", pieces, given)
	case v.Passed && refs == 0:
		return exit.Refused.Errorf("a pass must point at the code, and no evidence holds a path:line.\n" +
			"Say where to look: belay verdict passed \"path/file.ext:12 what that line shows\"")
	default:
		return nil
	}
}

// references counts the path:line references of a verdict, each of which must exist.
func references(root string, v *engine.Verdict) (refs int, err error) {
	for _, evidence := range v.Evidence {
		n, err := verify.Evidence(root, evidence)
		if err != nil {
			return 0, exit.Refused.Errorf("%w.\nThe verdict was not taken. Correct it and give it again", err)
		}
		refs += n
	}
	return refs, nil
}

// Settling reports whether an earlier call of a conversation was cut off between
// an answer and what follows from it.
func (x *Execution) Settling() bool {
	p := underWay(x.state)
	return p != nil && p.Attended && p.Step == nil && (p.Claimed || p.Dirty) && (p.Blocked == nil || !p.Shown)
}
