package execution

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/inbox"
)

// Next carries out actions until a step is due, and opens it. It returns nil
// when the run is over; [Execution.Stop] then says why. In a conversation it
// repeats a step that is open already.
func (x *Execution) Next(ctx context.Context) (*Step, error) {
	if step, err := x.Current(ctx); step != nil || err != nil {
		return step, err
	}
	action, err := x.advance(ctx, true)
	if action == nil || err != nil {
		return nil, err
	}
	step, err := x.post(ctx, action.Phase)
	return step, x.fail(err)
}

// Current returns the step that a conversation has open, or nil.
func (x *Execution) Current(ctx context.Context) (*Step, error) {
	x.mu.Lock()
	open, unattended := x.state.OpenStep(), x.state.Run.Driver.Unattended()
	x.mu.Unlock()
	if open == nil || unattended {
		return nil, nil
	}
	return x.post(ctx, open.Phase)
}

// Settle carries out what follows from the last answer: the checks, the marks
// and the commit. It opens no step, but returns the action that would lead to
// the next, or nil if there is none.
func (x *Execution) Settle(ctx context.Context) (*engine.Action, error) {
	return x.advance(ctx, false)
}

// advance carries out actions until it has opened a step or, without mayOpen,
// until it would have to lead up to one. It returns that action.
func (x *Execution) advance(ctx context.Context, mayOpen bool) (*engine.Action, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.distrust(); err != nil {
		return nil, err
	}
	for {
		if err := errors.Join(ctx.Err(), x.failure); err != nil {
			return nil, err
		}
		actions := x.state.Decide(x.file.Plan, time.Now())
		i := slices.IndexFunc(actions, func(a engine.Action) bool { return !x.busy[a.Phase] })
		if i < 0 && len(x.busy) == 0 {
			return nil, nil
		}
		if i < 0 {
			x.changed.Wait()
			continue
		}
		action := actions[i]
		if action.Opens() && !mayOpen {
			return &action, nil
		}
		if err := x.carryOut(ctx, action); err != nil {
			x.failLocked(err)
			return nil, err
		}
		if _, opened := action.Do.(engine.OpenStep); opened {
			return &action, nil
		}
	}
}

// distrust has the work audited again if an earlier call of a conversation
// stopped on its way to the commit: the agent has had the tree since.
func (x *Execution) distrust() error {
	if x.trusted || x.state.Run.Driver.Unattended() {
		return nil
	}
	x.trusted = true
	for _, a := range x.state.Decide(x.file.Plan, time.Now()) {
		// Checks that are still running are joined; they notice a change themselves.
		if p := x.state.Progress(a.Phase); p != nil && !p.Dirty && !a.Opens() && p.CheckingSince.IsZero() {
			return x.recordLocked(engine.Event{Kind: engine.Resumed, Phase: p.ID})
		}
	}
	return nil
}

// carryOut is called with the lock held. What rests on the state as a whole is
// done under it; what takes time is not.
func (x *Execution) carryOut(ctx context.Context, a engine.Action) error {
	switch do := a.Do.(type) {
	case engine.OpenStep:
		return x.open(a, do.Step)
	case engine.SetMark:
		return x.markLocked(do.Mark)
	case engine.Record:
		do.Event.Phase = a.Phase
		if kind := do.Event.Kind; kind != engine.Dropped && kind != engine.Finished {
			return x.recordLocked(do.Event)
		}
	}

	p := engine.Progress{ID: a.Phase}
	if open := x.state.Progress(a.Phase); open != nil {
		p = *open
	}
	x.busy[a.Phase] = true
	x.mu.Unlock()
	defer func() {
		x.mu.Lock()
		delete(x.busy, a.Phase)
		x.changed.Broadcast()
	}()

	switch do := a.Do.(type) {
	case engine.BeginPhase:
		return x.begin(ctx, &p, do)
	case engine.AuditWork:
		return x.audit(ctx, &p, do)
	case engine.RunChecks:
		return x.check(ctx, &p, do)
	case engine.Combine:
		return x.combine(ctx, &p, do)
	case engine.MakeCommit:
		return x.commit(ctx, &p, do)
	case engine.Land:
		return x.land(ctx, &p, do)
	case engine.Record:
		return x.close(&p, do.Event)
	case engine.Wait:
		return x.wait(ctx, a.Phase, do.Until)
	default:
		return fmt.Errorf("no way to carry out %T", do)
	}
}

// fail makes an error end every caller of Next.
func (x *Execution) fail(err error) error {
	if err != nil {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.failLocked(err)
	}
	return err
}

func (x *Execution) failLocked(err error) {
	if x.failure == nil {
		x.failure = err
	}
	x.changed.Broadcast()
}

func (x *Execution) wait(ctx context.Context, phase string, until time.Time) error {
	if err := x.record(engine.Event{Kind: engine.Waiting, Phase: phase, Until: until}); err != nil {
		return err
	}
	// A timer stands still while the machine sleeps, so the clock is read anew.
	for until = until.Round(0); time.Now().Before(until); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(time.Until(until), time.Minute)):
		}
	}
	return nil
}

// close ends a phase with the event that says how.
func (x *Execution) close(p *engine.Progress, e engine.Event) error {
	e.Phase = p.ID
	if p.Dir == "" || exists(p.Dir) {
		ws, err := x.workspace(p)
		if err != nil {
			return err
		}
		if err := errors.Join(ws.Close(), inbox.Withdraw(ws.Repo)); err != nil {
			return err
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.recordLocked(e); err != nil {
		return err
	}
	if p.Dir != "" && e.Commit != nil {
		x.worktrees.release(p.Dir, e.Commit.ID)
	} else if p.Dir != "" {
		x.worktrees.release(p.Dir, "")
	}
	if len(x.state.Open) == 0 {
		return x.frozen.thaw()
	}
	return nil
}

// Stop ends the run, and says why it is over. cause is the error that ended it,
// if any.
func (x *Execution) Stop(ctx context.Context, cause error) (engine.Stop, error) {
	ctx = context.WithoutCancel(ctx)
	stop := x.state.Outcome(x.file.Plan)
	var err error
	if cause != nil {
		stop = engine.Stop{Reason: engine.Broke, Message: cause.Error(), Safe: "No work is lost.", Next: "To go on: " + x.state.Again()}
		if errors.Is(cause, context.Canceled) {
			stop.Reason, stop.Message = engine.Interrupted, "Interrupted."
		}
		// The tree is the user's from here on, so no step stays unaudited.
		err = x.recover(ctx)
	}
	if err == nil {
		err = x.tidy(ctx, &stop)
	}
	if x.state.Live || x.state.Run.Driver.Unattended() {
		stopped := engine.Event{Kind: engine.Stopped, Stop: &stop}
		if recordErr := x.record(stopped); recordErr != nil {
			x.Show(stopped)
			err = errors.Join(err, recordErr)
		}
	}
	if cause != nil {
		// What could not be recovered now will be at the next start.
		return stop, nil
	}
	return stop, err
}

// Code returns the exit status of a run that ended in the stop.
func Code(stop engine.Stop) exit.Code {
	switch stop.Reason {
	case engine.PlanDone, engine.PhaseDone:
		return exit.OK
	case engine.IsBlocked, engine.Held, engine.HandedOff:
		return exit.Blocked
	case engine.OutOfBudget, engine.Backstop:
		return exit.Spent
	case engine.NoAgent:
		return exit.NoAgent
	case engine.Interrupted:
		return exit.Interrupted
	default:
		return exit.Failed
	}
}
