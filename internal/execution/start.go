package execution

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"belay/internal/config"
	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/inbox"
	"belay/internal/text"
	"belay/internal/workspace"
)

// Start begins the run that a preflight describes.
func (x *Execution) Start(ctx context.Context, pre *Preflight) error {
	if pre.Stop != nil {
		// The command that the stop advises must find this plan.
		if x.journal.States.Last != x.file.Name && pre.Stop.Reason != engine.PlanDone {
			return x.record(engine.Event{Kind: engine.Stopped, Stop: pre.Stop})
		}
		return nil
	}
	if err := x.Prepare(ctx, pre); err != nil {
		return err
	}
	// A conversation starts anew at every call, which the journal can do without.
	run, last := pre.Run, x.state.Run
	last.Head, last.PhasesLeft = x.state.Tip, run.PhasesLeft
	if x.state.Live && !run.Driver.Unattended() && sameTerms(last, run) {
		return nil
	}
	return x.record(engine.Event{Kind: engine.Started, Run: &run})
}

// Prepare is all of Start that can still refuse, such as for a check that fails
// before any work. It leaves the work tree on the run's branch.
func (x *Execution) Prepare(ctx context.Context, pre *Preflight) (err error) {
	req, b := pre.request, pre.branch
	if x.journal.Abandoned() {
		// The last belay may have been killed on its way to this branch.
		if err := x.breakLocks(ctx, x.home, b.name); err != nil {
			return err
		}
	}
	// Elsewhere there are other files, so all must be looked at anew.
	if apart := x.goingApart(req); apart || b.at != "" && !b.behind && b.name != x.home.Branch() {
		if apart {
			err = x.moveApart(ctx, pre)
		} else if err = x.enter(ctx, pre); err == nil {
			x.file, err = x.file.Reload()
		}
		if err != nil {
			return err
		}
		req.Branch = b.name
		there, err := x.Preflight(ctx, req)
		if err != nil {
			return err
		}
		*pre = *there
	}
	if err := x.takeOver(ctx, pre); err != nil {
		return err
	}
	if pre.Run.Head, _, err = x.home.Head(ctx); err != nil {
		return err
	}
	if err := x.checkBaseline(ctx, &pre.Run); err != nil {
		return cmp.Or(x.tidy(context.WithoutCancel(ctx), nil), err)
	}
	return x.enter(ctx, pre)
}

// Converse is Preflight and Start for a conversation. If nothing can be done, it
// returns the reason.
func (x *Execution) Converse(ctx context.Context, req Request) (*engine.Stop, error) {
	if step := x.state.OpenStep(); step != nil && x.state.Run.Driver == req.Driver && !req.Adopt && req.Branch == "" && !req.NoCommit {
		return nil, nil
	}
	pre, err := x.Preflight(ctx, req)
	if err != nil {
		return nil, err
	}
	return pre.Stop, x.Start(ctx, pre)
}

func sameTerms(a, b engine.Run) bool {
	if !slices.Equal(a.Checks, b.Checks) {
		return false
	}
	a.Checks, b.Checks = nil, nil
	return reflect.DeepEqual(a, b)
}

// takeOver makes the work tree ready for the run's first action.
func (x *Execution) takeOver(ctx context.Context, pre *Preflight) error {
	for _, e := range pre.drop {
		e.Kind, e.Time = engine.Dropped, time.Now()
		if err := cmp.Or(x.journal.Append(e), inbox.Withdraw(x.home.Repo), x.home.Close()); err != nil {
			return err
		}
	}
	for _, m := range pre.reopen {
		if err := x.mark(m); err != nil {
			return err
		}
	}
	if step := x.state.OpenStep(); step != nil && x.state.Run.Driver != pre.Run.Driver {
		if err := x.cut(ctx, "another driver took over"); err != nil {
			return err
		}
	}
	if pre.survey == nil {
		return nil
	}
	if underWay(x.state) == nil {
		x.adopted = pre.Adopted
	}
	if len(pre.Adopted) > 0 {
		if err := x.warn("", "Taken as the phase's work: %s.", text.List(pre.Adopted)); err != nil {
			return err
		}
	}
	return x.home.SetAside(ctx, pre.survey, underWay(x.state) != nil)
}

// cut ends a conversation's open step at no cost to the phase, and keeps its work.
func (x *Execution) cut(ctx context.Context, why string) error {
	step := x.state.OpenStep()
	if step == nil {
		return nil
	}
	x.mu.Lock()
	err := x.endStep(x.home.Repo, step, engine.Answer{Outcome: engine.Cut, Reason: why})
	x.mu.Unlock()
	if err != nil {
		return err
	}
	p := x.state.Progress(step.Phase)
	return x.pursue(ctx, p, func(engine.Deed) bool { return p.Dirty })
}

// checkBaseline runs the plan-wide checks before any work, so that no money is
// spent on a suite that fails already, or cannot pass in a new worktree.
func (x *Execution) checkBaseline(ctx context.Context, run *engine.Run) error {
	if !run.Driver.Unattended() || len(x.state.Open) > 0 || run.Adopt || run.FixFirst || x.state.ExpectedFailing(x.file.Plan) {
		return nil
	}
	commands := slices.DeleteFunc(slices.Clone(run.Checks), func(check string) bool { return slices.Contains(run.Waived, check) })
	ws := x.home
	if run.Jobs > 1 {
		var err error
		if ws, err = x.acquire(ctx, "", run.Head); err != nil {
			return err
		}
		x.worktrees.release(ws.Root, run.Head)
	}
	failure, err := x.baseline(ctx, ws, commands)
	if failure == nil || err != nil || run.Driver == engine.Implement {
		return err
	}
	what := fmt.Sprintf("`%s` fails before any work", failure.Command)
	advice := fmt.Sprintf("Mend it; or have the first phase make it pass, with --fix-first; or do without it, with --waive %s", engine.Quote(failure.Command))
	if x.lacksSetup(ctx, ws, failure.Command) {
		what = fmt.Sprintf("`%s` fails in a new worktree, which lacks ignored files such as node_modules and .venv", failure.Command)
		advice = fmt.Sprintf("Say how to prepare one in %s, for example `setup: npm ci`", config.FileName)
	}
	return exit.Refused.Errorf("%s:\n%s\nNo agent was started. %s", what, indent(failure.Output), advice)
}

// lacksSetup reports whether a check that fails in a worktree may do so for want
// of what the user's checkout has.
func (x *Execution) lacksSetup(ctx context.Context, ws *workspace.Workspace, command string) bool {
	switch {
	case ws.Root == x.project.Root:
		return false
	case x.home.Root != x.project.Root:
		// Under --worktree the user's checkout is not belay's to run checks in.
		return true
	default:
		failure, err := x.baseline(ctx, x.home, []string{command})
		return failure == nil && err == nil
	}
}
