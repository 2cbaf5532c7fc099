package execution

import (
	"context"

	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/text"
)

// begin freezes a phase, on the commit and in the work tree where it will be done.
func (x *Execution) begin(ctx context.Context, p *engine.Progress, do engine.BeginPhase) error {
	b := do.Begin
	ws, err := x.workspace(p)
	if do.Apart {
		ws, err = x.acquire(ctx, p.ID, x.tip())
	}
	if err != nil {
		return err
	}
	if do.Apart {
		b.Dir = ws.Root
	}
	if b.Dir == "" && x.committed.id != "" {
		b.Head, b.From = x.committed.id, x.committed.tree
		x.committed.id = ""
	} else if b.Head, b.From, err = ws.Head(ctx); err != nil {
		return err
	}

	x.mu.Lock()
	uncommitted, adopted := x.state.Uncommitted, x.adopted
	if b.Dir == "" {
		x.adopted = nil
	}
	x.mu.Unlock()
	if b.Dir == "" && len(adopted) > 0 {
		b.Adopted = named(adopted)
	}
	switch {
	case do.Again && (uncommitted != nil || b.Dir != ""):
		b.Head, b.From = do.Begin.Head, do.Begin.From
	case uncommitted != nil:
		// The phases before this one wait for the user's commit, and are not its work.
		snap, err := ws.Snapshot(ctx, b.Head)
		if err != nil {
			return err
		}
		b.From = snap.Tree
	}
	return x.record(engine.Event{Kind: engine.Began, Phase: p.ID, Begin: &b})
}

// combine replays a phase's work on what has landed since it began. The audit
// that follows puts the result into its worktree.
func (x *Execution) combine(ctx context.Context, p *engine.Progress, do engine.Combine) error {
	m := &engine.Merge{Head: do.Onto}
	var err error
	if m.From, err = x.home.Resolve(ctx, do.Onto+"^{tree}"); err != nil {
		return err
	}
	if m.Tree, m.Conflicts, err = x.home.Replay(ctx, p.Head, p.Audit.Tree, do.Onto); err != nil {
		return err
	}
	return x.record(engine.Event{Kind: engine.Combined, Phase: p.ID, Merge: m})
}

// land moves the plan's branch, and its files, to a commit made in a worktree.
func (x *Execution) land(ctx context.Context, p *engine.Progress, do engine.Land) error {
	head, _, err := x.home.Head(ctx)
	if err != nil {
		return err
	}
	if branch := x.branch(); x.home.Branch() != branch {
		return exit.Refused.Errorf("phase %s is ready to land on %s, and another branch is checked out.\nGo back to it: git switch %[2]s", p.ID, branch)
	}
	if head != p.Head {
		// It may have landed before a crash, and the user have committed since.
		switch landed, err := x.home.IsAncestor(ctx, do.Commit.ID, head); {
		case err != nil:
			return err
		case !landed:
			return x.record(engine.Event{Kind: engine.Moved, Phase: p.ID, Commit: &engine.Commit{ID: head}})
		}
	}
	x.committed.id = ""
	if head == p.Head {
		collisions, err := x.home.Move(ctx, head, do.Commit.ID)
		if err != nil {
			return err
		}
		if len(collisions) > 0 {
			return exit.Refused.Errorf("phase %s is ready to land, but it would overwrite your changes to %s.\n"+
				"Commit them or move them away", p.ID, text.List(collisions))
		}
		if err := x.home.MoveHead(ctx, head, do.Commit.ID, "land"); err != nil {
			return err
		}
		head = do.Commit.ID
	}
	if err := x.home.Moved(ctx, p.Head, head); err != nil {
		return err
	}
	x.mu.Lock()
	err = x.apply(do.Marks...)
	x.mu.Unlock()
	if err != nil {
		return err
	}
	return x.close(p, engine.Event{Kind: engine.Finished, Commit: &do.Commit})
}
