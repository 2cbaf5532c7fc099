package execution

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/plan"
	"belay/internal/text"
	"belay/internal/verify"
)

// Retry clears every block, and the attempts and cost of the phases under way.
// It returns the phases that were blocked or under way.
func (x *Execution) Retry(ctx context.Context) (phases []string, err error) {
	if err := x.pause(ctx); err != nil {
		return nil, err
	}
	for _, ph := range x.file.Phases {
		if ph.State != plan.Blocked {
			continue
		}
		if err := x.unblock(&ph); err != nil {
			return nil, err
		}
		phases = append(phases, ph.ID)
	}
	for _, p := range x.state.Open {
		if !slices.Contains(phases, p.ID) {
			phases = append(phases, p.ID)
		}
	}
	if len(phases) == 0 {
		for id := range x.state.Handed {
			phases = append(phases, id)
		}
		slices.Sort(phases)
	}
	return phases, x.record(engine.Event{Kind: engine.Retried})
}

func (x *Execution) unblock(ph *plan.Phase) error {
	m := plan.Mark{Phase: ph.ID, State: plan.Started}
	for _, t := range ph.Tasks {
		if t.State == plan.Blocked && x.file.Format == plan.Table {
			m.Tasks = append(m.Tasks, t.ID)
		}
	}
	// A row that shows as started has work behind it.
	if len(m.Tasks) > 0 && x.state.Progress(ph.ID) == nil {
		m.State = plan.Open
	}
	return x.mark(m)
}

// pause ends what a conversation has going, so that a person can step in.
func (x *Execution) pause(ctx context.Context) error {
	if err := verify.Stop(ctx, x.home.StateDir(), x.home.Root); err != nil {
		return err
	}
	return x.cut(ctx, "a person stepped in")
}

// Approve lets a phase that waits for approval go.
func (x *Execution) Approve(id string) error {
	switch ph := x.file.Phase(id); {
	case ph == nil:
		return exit.Refused.Errorf("%s has no phase %q. See: belay status", x.file.Name, id)
	case !ph.NeedsApproval:
		return exit.Refused.Errorf("phase %s needs no approval: it has no line `Approval: required`", id)
	case ph.State.Finished():
		return exit.Refused.Errorf("phase %s is %s already", id, ph.State)
	}
	return x.record(engine.Event{Kind: engine.Approved, Phase: id})
}

// Skip passes over the phase or the task with the given id. It says what it did.
func (x *Execution) Skip(ctx context.Context, id, why string) (string, error) {
	if _, _, err := x.lookUp(id); err != nil {
		return "", err
	}
	if err := x.pause(ctx); err != nil {
		return "", err
	}
	ph, task, err := x.lookUp(id)
	if err != nil {
		return "", err
	}
	m := plan.Mark{Phase: ph.ID, State: plan.Skipped, Reason: short(why, longestReason), At: time.Now()}
	told := fmt.Sprintf("Phase %s is skipped.", ph.ID)
	if task != nil {
		m.Tasks, told = []string{task.ID}, fmt.Sprintf("Task %s is skipped.", task.ID)
	}
	skipped, err := x.file.Mark(m)
	if err != nil {
		return "", err
	}
	if tests := engine.EndsFailing(skipped.Plan); tests != nil {
		return "", exit.Refused.Errorf("that would end the plan with phase %s, which leaves the checks failing.\nSkip or undo that one first", tests.ID)
	}
	// With nothing of the phase done, its work is not for any commit.
	if p := x.state.Progress(ph.ID); p != nil && (task == nil || skipped.Phase(ph.ID).State == plan.Skipped) {
		ref, err := x.shelve(ctx, p, "it was skipped")
		if err != nil {
			return "", err
		}
		if ref != "" {
			told += " Its work is shelved as " + ref + "."
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.apply(m); err != nil {
		return "", err
	}
	return told, x.recordLocked(engine.Event{Kind: engine.Skipped, Phase: ph.ID, Mark: &m})
}

// lookUp returns the unfinished phase with the id, or else the task and its
// phase. Where rows are numbered as phases are, a bare id is a row of the phase
// at hand, and "phase ID" the phase.
func (x *Execution) lookUp(id string) (*plan.Phase, *plan.Task, error) {
	id, wholePhase := strings.CutPrefix(id, "phase ")
	if ph := x.state.First(x.file.Plan); !wholePhase && ph != nil && x.file.Format == plan.Table {
		if t := ph.Task(id); t != nil && t.Pending() {
			return ph, t, nil
		}
	}
	if ph := x.file.Phase(id); ph != nil {
		if ph.State.Finished() && x.state.Progress(id) == nil {
			return nil, nil, exit.Refused.Errorf("phase %s is %s already", id, ph.State)
		}
		return ph, nil, nil
	}
	var finished *plan.Task
	for i := range x.file.Phases {
		ph := &x.file.Phases[i]
		switch t := ph.Task(id); {
		case t == nil:
		case x.file.Format == plan.Blocks:
			return nil, nil, exit.Refused.Errorf("a block is skipped whole: belay skip %s WHY", ph.ID)
		case t.State.Finished():
			finished = t
		default:
			return ph, t, nil
		}
	}
	if finished != nil {
		return nil, nil, exit.Refused.Errorf("task %s is %s already", id, finished.State)
	}
	return nil, nil, exit.Refused.Errorf("%s has no phase or task %q. See: belay status", x.file.Name, id)
}

// shelve takes a phase's work out of its work tree and ends the phase. It
// returns the ref that keeps the work, or "" if there was none.
func (x *Execution) shelve(ctx context.Context, p *engine.Progress, why string) (ref string, err error) {
	ws, err := x.workspace(p)
	if err != nil {
		return "", err
	}
	head, _, err := ws.Head(ctx)
	if err != nil {
		return "", err
	}
	from := p.From
	if head != p.Head {
		from = head
	}
	snap, err := ws.Snapshot(ctx, head)
	if err != nil {
		return "", err
	}
	// Only the files that the phase itself changed are taken away: the others are
	// what the user has done since it stopped.
	work, err := ws.Rewritten(ctx, p.From, p.Audit.Tree)
	if err != nil {
		return "", err
	}
	if len(work) > 0 {
		if ref, err = ws.Shelve(ctx, head, snap.Tree, "The work of phase "+text.Line(p.ID)+", when "+why); err != nil {
			return "", err
		}
		if err := ws.Reset(ctx, from, work); err != nil {
			return "", err
		}
	}
	if err := x.close(p, engine.Event{Kind: engine.Dropped, Text: why}); err != nil {
		return "", err
	}
	return ref, x.tidy(ctx, nil)
}
