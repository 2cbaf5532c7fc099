package workspace

import (
	"cmp"
	"context"
	"slices"

	"belay/internal/git"
)

// A Repair tells how an agent's use of git was undone.
type Repair struct {
	// Moved is set if HEAD had to be put back.
	Moved bool
	// Kept is the ref that holds the agent's commits, if it made any.
	Kept string
	// Replayed is set if the files had been turned to another commit, and
	// Conflicts names those in which the step's work did not fit back.
	Replayed  bool
	Conflicts []string
}

// RepairHead puts HEAD back on branch, at the commit head, after a step that
// used git. The step's work stays. If anything had to be done, the snapshot is
// out of date. It can be repeated after a crash.
func (w *Workspace) RepairHead(ctx context.Context, s *Snapshot, branch, head string) (Repair, error) {
	r := Repair{Moved: s.Head != head || s.Branch != branch}
	if err := w.QuitOperation(ctx); err != nil {
		return r, err
	}
	base, err := w.footing(ctx, s, branch, head)
	if err != nil {
		return r, err
	}
	if s.Head != head && s.Head != "" && s.Head != base {
		if r.Kept, err = w.displace(ctx, s, base); err != nil {
			return r, err
		}
	}
	if r.Replayed = base != head; r.Replayed {
		if _, err := w.Shelve(ctx, head, s.Tree, "The files as a step left them, on another commit"); err != nil {
			return r, err
		}
		var tree string
		if tree, r.Conflicts, err = w.Replay(ctx, base, s.Tree, head); err != nil {
			return r, err
		}
		if err := w.Restore(ctx, s.Tree, tree); err != nil {
			return r, err
		}
	}
	if r.Moved {
		if err := w.PutHead(ctx, branch, head); err != nil {
			return r, err
		}
	}
	w.ForgetRewound()
	return r, nil
}

// footing returns the commit on which the files stand: the one whose difference
// from them is the step's work.
func (w *Workspace) footing(ctx context.Context, s *Snapshot, branch, head string) (string, error) {
	at := cmp.Or(w.Rewound(), s.Head, head)
	if at == head {
		return head, nil
	}
	fork, err := w.MergeBase(ctx, at, head)
	switch {
	case err != nil:
		return "", err
	case fork == head:
		// The agent committed, or tried to.
		return head, nil
	case at != s.Head:
		// A commit that no ref leads to is an amendment that was refused.
		if known, err := w.Reachable(ctx, at); err != nil || !known {
			return head, err
		}
		return at, nil
	case s.Branch != branch:
		// It checked out something else, whose commits are not its work.
		return at, nil
	default:
		return cmp.Or(fork, head), nil
	}
}

// displace keeps the commits that an agent made on top of base. Refs can be
// pushed, so if those hold a secret or a file of the user's, it keeps just the work.
func (w *Workspace) displace(ctx context.Context, s *Snapshot, base string) (string, error) {
	changes, err := w.Diff(ctx, base, s.Head)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(changes, func(c git.Change) bool {
		o := w.outsiders().Files[c.Path]
		return o != nil && !o.Taken || slices.Contains(s.Secrets, c.Path)
	}) {
		return w.Shelve(ctx, base, s.Tree, "The work of an agent's own commit")
	}
	return w.ShelveCommit(ctx, s.Head)
}
