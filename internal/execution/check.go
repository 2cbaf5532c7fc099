package execution

import (
	"context"
	"slices"
	"time"

	"belay/internal/engine"
	"belay/internal/text"
	"belay/internal/verify"
	"belay/internal/workspace"
)

// check runs checks on a phase's work, and deals with what they leave behind.
func (x *Execution) check(ctx context.Context, p *engine.Progress, do engine.RunChecks) error {
	ws, err := x.workspace(p)
	if err != nil {
		return err
	}
	job := x.job(ws, p.ID, p.Audit.Tree, do.Commands)
	job.ExpectFailure = do.Purpose == engine.MustFail
	if do.Purpose == engine.Originals {
		changes, err := ws.Diff(ctx, p.From, p.Audit.Tree)
		if err != nil {
			return err
		}
		tests, err := auditTests(ctx, ws, p, p.Audit.Tree, changes, do.Commands)
		if err != nil {
			return err
		}
		job.Overlay = tests.Originals
	}
	if do.Purpose == engine.AsCommitted {
		for _, name := range slices.Concat(p.Audit.Hidden, p.Audit.Late) {
			job.Overlay = append(job.Overlay, verify.Original{Path: name, Absent: true})
		}
	}
	checks := &engine.Checks{Purpose: do.Purpose, Commands: do.Commands}
	wake, err := x.run(ctx, ws, p, job, checks)
	if err != nil {
		return err
	}

	switch {
	case wake.Head != p.Head:
		checks.Rewrote = []string{"HEAD"}
	case wake.Tree == p.Audit.Tree:
	case len(wake.Rewrote) == 0:
		// Only by-products have left the work, and the checks make those anyway.
		checks.Rewrote = named(wake.ByProducts)
		err = verify.Remember(ws.StateDir(), wake.Tree, passed(checks))
	case do.Revert && p.CheckingSince.IsZero():
		err = x.revert(ctx, ws, p, wake)
	default:
		checks.Rewrote = named(wake.Rewrote)
		err = verify.Forget(ws.StateDir(), p.Audit.Tree)
	}
	if err != nil {
		return err
	}
	return x.record(engine.Event{Kind: engine.Checked, Phase: p.ID, Checks: checks})
}

func (x *Execution) job(ws *workspace.Workspace, phase, tree string, commands []string) verify.Job {
	return verify.Job{
		Dir: ws.Root, StateDir: ws.StateDir(), Tree: tree, Commands: commands, Timeout: x.Settings.CheckTimeout,
		Started: func(command string) { x.Show(engine.Event{Kind: engine.Running, Phase: phase, Text: command}) },
	}
}

// run runs a job, fills in the results, and returns what the checks left behind.
func (x *Execution) run(ctx context.Context, ws *workspace.Workspace, p *engine.Progress, job verify.Job, checks *engine.Checks) (*workspace.Wake, error) {
	if err := x.record(engine.Event{Kind: engine.Checking, Phase: p.ID, Checks: &engine.Checks{Purpose: checks.Purpose, Commands: checks.Commands}}); err != nil {
		return nil, err
	}
	// A conversation's call may be cut off at any time, and its checks must not be.
	run, joins := verify.Run, false
	if p.Attended {
		_, joins = verify.Running(job.StateDir)
		run = verify.Delegate
	}
	start := time.Now()
	results, err := run(ctx, job)
	if err != nil {
		return nil, err
	}
	var took time.Duration
	ran := false
	for _, r := range results {
		took, ran = took+r.Duration, ran || !r.Cached
		checks.Results = append(checks.Results, engine.Result{
			Command: r.Command, Passed: r.Passed, Flaky: r.Flaky, Cached: r.Cached, TimedOut: r.TimedOut, Code: r.Code,
			Output: r.Output, Log: r.Log, Duration: r.Duration,
		})
	}
	resumed := !p.CheckingSince.IsZero()
	if !ran && !resumed {
		return &workspace.Wake{Head: p.Head, Tree: job.Tree}, nil
	}

	// If the checks had ended before this call, what is newer is the agent's.
	var until time.Time
	if resumed && !joins && (!ran || time.Since(start) < took) {
		const workerStart = 250 * time.Millisecond
		until = p.CheckingSince.Add(took + workerStart)
	}
	wake, err := ws.Wake(ctx, job.Tree, until)
	if err == nil && len(wake.Made) > 0 {
		err = x.warn(p.ID, "The checks made files that git does not ignore. They stay out of the commits: %s.", text.List(wake.Made))
	}
	return wake, err
}

// revert takes back what checks or hooks have rewritten.
func (x *Execution) revert(ctx context.Context, ws *workspace.Workspace, p *engine.Progress, wake *workspace.Wake) error {
	if _, err := ws.Shelve(ctx, p.Head, wake.Tree, "What checks or hooks rewrote"); err != nil {
		return err
	}
	return ws.Restore(ctx, wake.Tree, p.Audit.Tree)
}

func passed(checks *engine.Checks) []string {
	var commands []string
	for _, r := range checks.Results {
		if r.Passed && checks.Purpose == engine.MustPass {
			commands = append(commands, r.Command)
		}
	}
	return commands
}

// baseline runs the plan-wide checks on a work tree in which no work has been
// done, and returns the one that fails, if any.
func (x *Execution) baseline(ctx context.Context, ws *workspace.Workspace, commands []string) (*engine.Result, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	head, _, err := ws.Head(ctx)
	if err != nil {
		return nil, err
	}
	snap, err := ws.Snapshot(ctx, head)
	if err != nil {
		return nil, err
	}
	p := &engine.Progress{Begin: engine.Begin{Head: head}, Audit: engine.Audit{Tree: snap.Tree}}
	checks := &engine.Checks{Purpose: engine.Baseline, Commands: commands}
	wake, err := x.run(ctx, ws, p, x.job(ws, "", snap.Tree, commands), checks)
	if err != nil {
		// A check that was cut short must not leave the tree dirty either.
		ctx = context.WithoutCancel(ctx)
		if wake, wakeErr := ws.Wake(ctx, snap.Tree, time.Time{}); wakeErr == nil && wake.Tree != snap.Tree {
			_ = x.revert(ctx, ws, p, wake)
		}
		return nil, err
	}
	if wake.Tree != snap.Tree {
		if err := x.revert(ctx, ws, p, wake); err != nil {
			return nil, err
		}
	}
	return checks.Failure(), x.record(engine.Event{Kind: engine.Checked, Checks: checks})
}
