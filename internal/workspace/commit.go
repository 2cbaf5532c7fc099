package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/git"
)

// Commit commits the tree, together with the given left-out files as they are
// in the work tree. Nothing that the user or an agent has staged goes in.
func (w *Workspace) Commit(ctx context.Context, tree string, with []string, req git.CommitRequest) error {
	index, err := w.hold(ctx, tree)
	if err != nil {
		return err
	}
	w.holds = ""
	if err := index.Add(ctx, with); err != nil {
		return err
	}
	for name, o := range w.outsiders().Files {
		if req.Hooks != "" && o.Owner != ignored && !o.Taken {
			req.Ignore = append(req.Ignore, name)
		}
	}
	return index.Commit(ctx, req)
}

// Rewritten returns the files in which a commit differs from the tree that it
// was made of, other than the left-out ones: those that a hook changed.
func (w *Workspace) Rewritten(ctx context.Context, tree, commit string) ([]string, error) {
	changes, err := w.Diff(ctx, tree, commit)
	return slices.DeleteFunc(git.Paths(changes), w.leftOut), err
}

// Committed brings the user's index up to the commit that HEAD is at. Set own
// if belay's index made it and no hook has had a hand in that.
func (w *Workspace) Committed(ctx context.Context, commit string, own bool) error {
	if own {
		w.holds = commit
	}
	w.AwaitLocks(ctx)
	var err error
	if w.holds == commit && w.NothingHidden {
		err = w.index.Publish()
	} else {
		err = w.Index().Reset(ctx, commit)
	}
	if err != nil {
		return err
	}
	w.unstaged = w.indexStamp()
	return nil
}

// Unstage takes whatever has been staged since the last call out of the user's
// index, which is to hold the commit head.
func (w *Workspace) Unstage(ctx context.Context, head string) error {
	if w.indexStamp() == w.unstaged {
		return nil
	}
	return w.Committed(ctx, head, false)
}

func (w *Workspace) indexStamp() stamp {
	info, err := os.Stat(filepath.Join(w.GitDir, "index"))
	if err != nil {
		return stamp{Size: -1}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// Moved brings the user's index along with a [Workspace.Move]. What they have
// staged meanwhile stays staged, unless the move has changed that very file.
func (w *Workspace) Moved(ctx context.Context, from, to string) error {
	w.AwaitLocks(ctx)
	if w.Index().Advance(ctx, from, to) == nil {
		return nil
	}
	return w.Committed(ctx, to, false)
}
