// Package workspace tells a phase's work from everything else in a work tree.
//
// The work is read through an index of belay's own, as a git tree that leaves
// out the plan, the user's untracked files, what checks left behind, and
// anything that must not be committed. Whatever is discarded is first kept
// under refs/belay/.
package workspace

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"belay/internal/atomicfile"
	"belay/internal/git"
)

// A Workspace is one work tree. It is not safe for concurrent use.
type Workspace struct {
	git.Repo
	// LeftOut are the paths that never count as work, such as the plan's.
	LeftOut []string
	// NothingHidden is set if the user's index is known to hide no file from git,
	// so that it has nothing to lose by being replaced.
	NothingHidden bool

	// name sets this work tree's refs apart from others'.
	name  string
	index *git.Index
	// holds is the commit or tree that the index holds, if that is known.
	holds string
	aside *aside
	// unstaged is the stamp of the user's index when it last held just HEAD.
	unstaged stamp

	// saving is the save that is under way, saveErr its failure, and saved the
	// last tree and commit that were saved.
	saving  sync.WaitGroup
	saveErr error
	saved   struct{ tree, commit string }
}

// New returns the workspace of a work tree. Its refs carry the name.
func New(repo git.Repo, name string) *Workspace { return &Workspace{Repo: repo, name: name} }

// Name returns the name that the work tree's refs carry.
func (w *Workspace) Name() string { return w.name }

// hold makes belay's index hold a commit or a tree, and returns it.
func (w *Workspace) hold(ctx context.Context, tree string) (git.Index, error) {
	if w.index == nil {
		index, _, err := w.OwnIndex(ctx, false)
		if err != nil {
			return index, err
		}
		w.index = &index
	}
	if w.holds != tree {
		w.holds = ""
		if err := w.index.Reset(ctx, tree); err != nil {
			return *w.index, err
		}
		w.holds = tree
	}
	return *w.index, nil
}

// Restore turns the files from the tree that they hold into another.
func (w *Workspace) Restore(ctx context.Context, from, to string) error {
	changes, err := w.Diff(ctx, from, to)
	if err != nil {
		return err
	}
	index, err := w.hold(ctx, to)
	if err != nil {
		return err
	}
	if err := index.Checkout(ctx, slices.DeleteFunc(changes, func(c git.Change) bool { return w.leftOut(c.Path) })); err != nil {
		return err
	}
	_, err = w.putBack(false)
	return err
}

// Reset writes the paths as a commit has them, or removes those it lacks.
func (w *Workspace) Reset(ctx context.Context, commit string, paths []string) error {
	index, err := w.hold(ctx, commit)
	if err != nil {
		return err
	}
	held, err := index.Holds(ctx)
	if err != nil {
		return err
	}
	changes := make([]git.Change, len(paths))
	for i, path := range paths {
		changes[i].Path = path
		if _, ok := slices.BinarySearch(held, path); ok {
			changes[i].New = commit
		}
	}
	if err := index.Checkout(ctx, changes); err != nil {
		return err
	}
	_, err = w.putBack(false)
	return err
}

// Move turns the files from one commit to another, the plan aside, as a
// fast-forward does. If the user has changed any that it would write, it
// returns those and changes nothing. It can be repeated after a crash.
func (w *Workspace) Move(ctx context.Context, from, to string) (collisions []string, err error) {
	changes, collisions, err := w.Collisions(ctx, from, to)
	if len(collisions) > 0 || err != nil {
		return collisions, err
	}
	index, err := w.hold(ctx, to)
	if err != nil {
		return nil, err
	}
	return nil, index.Checkout(ctx, changes)
}

// Collisions returns the changes between two commits, the plan aside, and the
// files among them that hold what neither commit does.
func (w *Workspace) Collisions(ctx context.Context, from, to string) (changes []git.Change, collisions []string, err error) {
	if changes, err = w.Diff(ctx, from, to); err != nil {
		return nil, nil, err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return w.leftOut(c.Path) })
	occupied := slices.DeleteFunc(git.Paths(changes), w.vacant)
	if len(occupied) == 0 {
		return changes, nil, nil
	}
	if _, err := w.hold(ctx, from); err != nil {
		return nil, nil, err
	}
	present, err := w.update(ctx, nil, occupied)
	if err != nil {
		return nil, nil, err
	}
	edits, err := w.Diff(ctx, from, present)
	wanted := make(map[string]string, len(changes))
	for _, c := range changes {
		wanted[c.Path] = c.New
	}
	return changes, git.Paths(slices.DeleteFunc(edits, func(c git.Change) bool { return c.New == wanted[c.Path] })), err
}

// update takes paths out of belay's index, reads others into it from the work
// tree, and returns the tree that it then holds.
func (w *Workspace) update(ctx context.Context, drop, add []string) (tree string, err error) {
	was := w.holds
	w.holds = ""
	if err := w.index.Drop(ctx, drop); err != nil {
		return "", err
	}
	if err := w.index.Add(ctx, add); err != nil {
		return "", err
	}
	if tree, err = w.index.Tree(ctx); err != nil {
		return "", err
	}
	if w.holds = tree; len(drop)+len(add) == 0 {
		w.holds = was
	}
	return tree, nil
}

func (w *Workspace) leftOut(path string) bool {
	return slices.Contains(w.LeftOut, path) || Bookkeeping(path)
}

// Bookkeeping reports whether a path is one that belay writes for itself, and
// never commits.
func Bookkeeping(path string) bool {
	return strings.HasSuffix(path, atomicfile.Suffix) || strings.HasPrefix(path, ".belay/") || strings.HasPrefix(path, ".cvm/")
}

// WorkRef is the ref whose history holds the work as it was after each step.
func (w *Workspace) WorkRef() string { return git.OwnRef("work", w.name) }

// Save adds the tree to the history of [Workspace.WorkRef]. It returns at once;
// [Workspace.Flush] waits for it.
func (w *Workspace) Save(ctx context.Context, head, tree, message string) {
	if w.Flush() != nil || w.saved.tree == tree {
		return
	}
	w.saving.Go(func() { w.saveErr = w.save(context.WithoutCancel(ctx), head, tree, message) })
}

func (w *Workspace) save(ctx context.Context, head, tree, message string) (err error) {
	parent := w.saved.commit
	if parent == "" {
		if parent, err = w.Resolve(ctx, w.WorkRef()); err != nil {
			return err
		}
	}
	if parent == "" {
		parent = head
	}
	commit, err := w.Keep(ctx, tree, message, parent)
	if err != nil {
		return err
	}
	w.saved.tree, w.saved.commit = tree, commit
	return w.SetOwnRef(ctx, w.WorkRef(), commit)
}

// Flush waits until the last [Workspace.Save] is complete.
func (w *Workspace) Flush() error {
	w.saving.Wait()
	if w.saveErr != nil {
		return fmt.Errorf("save the work: %w", w.saveErr)
	}
	return nil
}

// Shelve keeps a tree that is about to be discarded, and returns its ref.
func (w *Workspace) Shelve(ctx context.Context, head, tree, message string) (string, error) {
	commit, err := w.Keep(ctx, tree, message, head)
	if err != nil {
		return "", err
	}
	return w.ShelveCommit(ctx, commit)
}

// ShelveCommit keeps a commit that is about to leave its branch, and returns
// its ref.
func (w *Workspace) ShelveCommit(ctx context.Context, commit string) (string, error) {
	ref := git.OwnRef("kept", w.name, strconv.FormatInt(time.Now().Unix(), 10)+"-"+commit[:8])
	return ref, w.SetOwnRef(ctx, ref, commit)
}
