package interview

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/git"
)

// A fence is the work tree as it was before a turn. It lets belay put back all
// that the agent changed, but for the plan. It stores nothing in git, so the
// user's untracked files and secrets stay out of the repository.
type fence struct {
	repo git.Repo
	// exempt are the plan and, if that is a link, its target, from the root.
	exempt []string
	// index is a copy of the user's, which the agent cannot touch.
	index  git.Index
	before git.Status
	// held has the files that git could not give back, and gitIndex the user's index.
	held, gitIndex *stash
}

// breach is what a turn changed beyond the plan.
type breach struct {
	// undone names what was put back, and stuck what could not be.
	undone, stuck []string
}

func raiseFence(ctx context.Context, repo git.Repo, planPath, dir string) (_ *fence, err error) {
	f := &fence{repo: repo, held: newStash(repo.Root, filepath.Join(dir, "files")), gitIndex: newStash(repo.GitDir, filepath.Join(dir, "git"))}
	target, _ := filepath.EvalSymlinks(planPath)
	for _, path := range []string{planPath, target} {
		if rel, err := filepath.Rel(repo.Root, path); err == nil {
			f.exempt = append(f.exempt, filepath.ToSlash(rel))
		}
	}
	if f.index, _, err = repo.OwnIndex(ctx, true); errors.Is(err, fs.ErrNotExist) {
		f.index, err = repo.Index(), nil // nothing has ever been added
	}
	if err != nil {
		return nil, err
	}
	if f.before, err = f.index.Status(ctx, true); err != nil {
		return nil, err
	}
	slices.Sort(f.before.Ignored)
	// The plan is held too, for a belay that is killed before it can check it.
	for _, path := range slices.Concat(f.exempt[:1], edited(f.before), f.before.Untracked, f.before.Ignored) {
		if err := f.held.hold(path); err != nil {
			return nil, err
		}
	}
	return f, f.gitIndex.hold("index")
}

// edited returns the tracked files that differ from the index.
func edited(s git.Status) (paths []string) {
	for _, entry := range s.Tracked {
		if entry.Edited && !entry.Submodule {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

// mend puts everything back, and moves what it displaces into the folder aside.
func (f *fence) mend(ctx context.Context, aside string) (b breach, err error) {
	if err := f.mendGit(ctx, aside, &b); err != nil {
		return b, err
	}
	// What is ignored must be as it was before new files can be told from old.
	for _, mend := range []func(context.Context, string, *breach) error{f.mendHeld, f.mendTracked, f.mendUntracked} {
		if err := mend(ctx, filepath.Join(aside, "files"), &b); err != nil {
			return b, err
		}
	}
	return b, nil
}

func (f *fence) mendGit(ctx context.Context, aside string, b *breach) error {
	if f.repo.Operation() != "" {
		if err := f.repo.QuitOperation(ctx); err != nil {
			return err
		}
	}
	if f.gitIndex.changed("index") {
		// Git rewrites the index even to look, so only a change of what is staged is news.
		now, err := f.repo.Index().Status(ctx, false)
		if err != nil || !slices.Equal(staged(now), staged(f.before)) {
			b.undone = append(b.undone, "git's index")
		}
		if err := f.gitIndex.restore("index", filepath.Join(aside, "git")); err != nil {
			return err
		}
	}
	head, _, err := f.repo.Head(ctx)
	if err != nil || head == f.before.Head && f.repo.Branch() == f.before.Branch {
		return err
	}
	if f.before.Head == "" {
		b.stuck = append(b.stuck, "HEAD")
		return nil
	}
	what := "HEAD"
	if head != "" && head != f.before.Head {
		ref := git.OwnRef("interview", head[:12])
		what += " (its commit is kept as " + ref + ")"
		if err := f.repo.SetOwnRef(ctx, ref, head); err != nil {
			return err
		}
	}
	b.undone = append(b.undone, what)
	return f.repo.PutHead(ctx, f.before.Branch, f.before.Head)
}

// staged returns the files that are in the index just as they are in the work
// tree, and differ from HEAD.
func staged(s git.Status) (paths []string) {
	for _, entry := range s.Tracked {
		if !entry.Edited {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

func (f *fence) mendHeld(_ context.Context, aside string, b *breach) error {
	for _, path := range slices.Sorted(maps.Keys(f.held.files)) {
		if slices.Contains(f.exempt, path) || !f.held.changed(path) {
			continue
		}
		// An ignored file that changes is most often a log or a database in use.
		if _, ignored := slices.BinarySearch(f.before.Ignored, path); ignored && lookAt(filepath.Join(f.repo.Root, path)) != nil {
			continue
		}
		switch err := f.held.restore(path, aside); {
		case errors.Is(err, errNoCopy):
			b.stuck = append(b.stuck, path)
		case err != nil:
			return err
		default:
			b.undone = append(b.undone, path)
		}
	}
	return nil
}

// foreign reports whether a path that differs from the index is the agent's doing.
func (f *fence) foreign(path string) bool {
	if _, held := f.held.files[path]; held || slices.Contains(f.exempt, path) || strings.HasPrefix(path, ".belay/") {
		return false
	}
	for i, c := range path {
		if _, held := f.held.files[path[:i+1]]; c == '/' && held {
			return false
		}
	}
	return true
}

func (f *fence) mendTracked(ctx context.Context, aside string, b *breach) error {
	now, err := f.index.Status(ctx, false)
	if err != nil {
		return err
	}
	for _, entry := range now.Tracked {
		if entry.Submodule && !slices.Contains(f.before.Tracked, entry) {
			b.stuck = append(b.stuck, entry.Path+" (a submodule)")
		}
	}
	var changes []git.Change
	for _, path := range edited(now) {
		if !f.foreign(path) {
			continue
		}
		if err := displace(f.repo.Root, path, aside); err != nil {
			return err
		}
		changes, b.undone = append(changes, git.Change{Path: path, New: "as in the index"}), append(b.undone, path)
	}
	return f.index.Checkout(ctx, changes)
}

func (f *fence) mendUntracked(ctx context.Context, aside string, b *breach) error {
	now, err := f.index.Status(ctx, false)
	if err != nil {
		return err
	}
	for _, path := range now.Untracked {
		if !f.foreign(path) {
			continue
		}
		if err := errors.Join(displace(f.repo.Root, path, aside), f.repo.Remove(path)); err != nil {
			return fmt.Errorf("move %s aside: %w", path, err)
		}
		b.undone = append(b.undone, path)
	}
	return nil
}

// lookAt returns nil if nothing is at path.
func lookAt(path string) fs.FileInfo {
	info, err := os.Lstat(path)
	if err != nil {
		return nil
	}
	return info
}
