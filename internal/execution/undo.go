package execution

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/text"
)

// LastPhase returns the commit that Undo would take back, and the name of its plan.
func (p *Project) LastPhase(ctx context.Context) (commit git.Logged, planName string, err error) {
	if p.Repo == nil {
		return commit, "", exit.Refused.Wrap(git.ErrNoRepository)
	}
	repo := *p.Repo
	states, err := p.States()
	if err != nil {
		return commit, "", err
	}
	if home := homeOf(states.Of(states.Last)); home != "" {
		if repo, err = git.Locate(home); err != nil {
			return commit, "", err
		}
	}
	log, _ := repo.Log(ctx, "HEAD", 1)
	if len(log) == 0 || log[0].Trailers[trailerPhase] == "" || log[0].Parent == "" {
		return commit, "", cmp.Or(ctx.Err(), exit.Refused.Errorf("the last commit here is not a phase's, so there is nothing for belay to take back"))
	}
	return log[0], log[0].Trailers[trailerPlan], nil
}

// Undo takes a phase's commit, which must be the last, off the branch, and opens
// the phase again. It says what it did.
func (x *Execution) Undo(ctx context.Context, commit git.Logged) (string, error) {
	id, final := commit.Trailers[trailerPhase], commit.Trailers[trailerStep] != ""
	switch head, _, err := x.home.Head(ctx); {
	case err != nil:
		return "", err
	case head != commit.ID:
		return "", exit.Refused.Errorf("the branch has moved on. Nothing was changed")
	case x.state.Uncommitted != nil && x.state.Uncommitted.Head == head:
		return "", exit.Refused.Errorf("phase %s is done on top of that commit, and not committed.\nCommit it or discard it first", x.state.Uncommitted.Phase)
	case slices.ContainsFunc(x.state.Open, func(p *engine.Progress) bool { return p.Dir != "" }):
		return "", exit.Refused.Errorf("other phases are under way in worktrees, and build on that commit.\nFinish them or skip them first")
	}
	if err := cmp.Or(x.noOperation(), x.pause(ctx)); err != nil {
		return "", err
	}

	changes, collisions, err := x.home.Collisions(ctx, commit.ID, commit.Parent)
	if err != nil {
		return "", err
	}
	if p := underWay(x.state); p != nil {
		work, err := x.workOf(ctx, p)
		if err != nil {
			return "", err
		}
		collisions = slices.DeleteFunc(collisions, func(name string) bool { return slices.Contains(work, name) })
	}
	if len(collisions) > 0 {
		return "", exit.Refused.Errorf("taking back phase %s would overwrite your changes to %s.\nCommit them or stash them first", id, text.List(collisions))
	}

	var told string
	if p := underWay(x.state); p != nil {
		ref, err := x.shelve(ctx, p, "the phase before it was undone")
		if err == nil && !p.Final && x.file.Phase(p.ID) != nil {
			err = x.mark(plan.Mark{Phase: p.ID, State: plan.Open})
		}
		if err != nil {
			return "", err
		}
		if ref != "" {
			told = fmt.Sprintf("\nThe unfinished work of phase %s is shelved as %s.", p.ID, ref)
		}
	}
	ref, err := x.home.ShelveCommit(ctx, commit.ID)
	if err != nil {
		return "", err
	}
	if _, err := x.home.Move(ctx, commit.ID, commit.Parent); err != nil {
		return "", err
	}
	if err := x.home.GiveBack(changes); err != nil {
		return "", err
	}
	if !final && x.file.Phase(id) != nil {
		if err := x.reopen(ctx, id, commit.Parent); err != nil {
			return "", err
		}
	}
	if err := x.home.MoveHead(ctx, commit.ID, commit.Parent, "undo"); err != nil {
		return "", err
	}
	if err := x.home.Moved(ctx, commit.ID, commit.Parent); err != nil {
		return "", err
	}
	undone := &engine.Commit{ID: commit.ID, Parent: commit.Parent, Subject: commit.Subject}
	return fmt.Sprintf("Took back %q. The commit is kept as %s.%s", commit.Subject, ref, told),
		x.record(engine.Event{Kind: engine.Undone, Phase: id, Commit: undone})
}

// reopen takes back a phase's marks. Where nothing else has changed in the plan
// since the commit before, it gets the very bytes that it had there.
func (x *Execution) reopen(ctx context.Context, id, before string) error {
	open, err := x.file.Mark(plan.Mark{Phase: id, State: plan.Open, At: time.Now()})
	if err != nil {
		return err
	}
	was, err := x.planAt(ctx, before)
	if err != nil {
		return err
	}
	sameState := func(a, b plan.Phase) bool { return a.ID == id || a.State == b.State }
	if was != nil && was.Format != plan.Blocks && was.Fingerprint() == open.Fingerprint() &&
		slices.EqualFunc(was.Phases, open.Phases, sameState) && was.Phase(id).State != plan.Blocked && !was.Phase(id).State.Finished() {
		open = was
	}
	x.file = open
	return open.Save()
}
