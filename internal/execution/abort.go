package execution

import (
	"context"
	"errors"
	"os"
	"time"

	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/inbox"
	"belay/internal/journal"
	"belay/internal/workspace"
)

// Abort ends the belay that holds the work tree and the step that is open in it,
// and keeps their work. It names what it ended.
func (p *Project) Abort(ctx context.Context) (ended []string, err error) {
	if holder, held := journal.HeldBy(p.Repo.StateDir()); held {
		if err := interrupt(ctx, holder); err != nil {
			return nil, err
		}
		ended = append(ended, "`"+holder.Command+"`")
	}
	states, err := p.States()
	if err != nil {
		return ended, err
	}
	if states.Last != "" {
		open, err := p.abortStep(ctx, states.Last)
		if open {
			ended = append(ended, "the open step")
		}
		// With its plan gone a step cannot be ended properly, but it must not go on
		// standing in the user's way.
		if exit.CodeOf(err) != exit.Refused {
			return ended, err
		}
	}
	return ended, errors.Join(inbox.Withdraw(*p.Repo), workspace.New(*p.Repo, "").Close())
}

func interrupt(ctx context.Context, holder journal.Holder) error {
	if err := holder.Process.Interrupt(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	tick := time.NewTicker(10 * time.Millisecond)
	defer tick.Stop()
	for holder.Process.Alive() {
		select {
		case <-ctx.Done():
			return exit.Busy.Errorf("%s was asked to stop, and has not.\nEnding it by force loses no work", holder)
		case <-tick.C:
		}
	}
	return nil
}

func (p *Project) abortStep(ctx context.Context, name string) (open bool, err error) {
	x, err := p.Open(ctx, p.PathOf(name))
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, x.Close()) }()
	open = x.state.OpenStep() != nil
	if err := x.pause(ctx); err != nil {
		return open, err
	}
	if underWay(x.state) == nil {
		if err := errors.Join(inbox.Withdraw(x.home.Repo), x.home.Close()); err != nil {
			return open, err
		}
	}
	if !x.state.Live {
		return open, nil
	}
	return open, x.record(engine.Event{Kind: engine.Stopped, Stop: &engine.Stop{
		Reason: engine.Interrupted, Message: "Aborted.", Safe: "The work is kept.", Next: "To go on: " + x.state.Again(),
	}})
}
