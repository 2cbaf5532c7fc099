package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/atomicfile"
)

// An Index is an index of a work tree: the user's, or one of belay's own.
type Index struct {
	repo Repo
	// file is empty for the user's index.
	file string
}

// Index returns the user's index.
func (r Repo) Index() Index { return Index{repo: r} }

// OwnIndex returns an index that only belay uses, so that nothing an agent
// stages or hides has any bearing on it. It starts as a copy of the user's, to
// spare git from reading every file; hidden lists the files whose changes the
// user's index overlooks. With fresh unset, an earlier copy is reused.
func (r Repo) OwnIndex(ctx context.Context, fresh bool) (x Index, hidden []string, err error) {
	x = Index{repo: r, file: filepath.Join(r.StateDir(), "index")}
	_ = os.Remove(x.file + ".lock")
	if _, err := os.Stat(x.file); err == nil && !fresh {
		return x, nil, nil
	}
	draft := Index{repo: r, file: x.file + ".new"}
	_ = os.Remove(draft.file + ".lock")
	if err := draft.copyFrom(filepath.Join(r.GitDir, "index")); err != nil {
		return x, nil, err
	}
	if hidden, err = draft.unhide(ctx); err != nil {
		return x, nil, err
	}
	return x, hidden, os.Rename(draft.file, x.file)
}

func (x Index) copyFrom(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(x.file, data, 0o600); err != nil {
		return err
	}
	// Git trusts a file's times only if they are older than the index.
	return os.Chtimes(x.file, info.ModTime(), info.ModTime())
}

// Publish makes the user's index a copy of this one, which is much quicker than
// having git reset it. It takes git's own lock to do so.
func (x Index) Publish() error {
	info, err := os.Stat(x.file)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(x.file)
	if err != nil {
		return err
	}
	path := filepath.Join(x.repo.GitDir, "index")
	old, err := os.Stat(path)
	if err != nil {
		return err
	}
	lock, err := os.OpenFile(path+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = lock.Write(data)
	err = errors.Join(err, lock.Chmod(old.Mode()), lock.Close(), os.Chtimes(lock.Name(), info.ModTime(), info.ModTime()))
	if err == nil {
		err = os.Rename(lock.Name(), path)
	}
	if err != nil {
		_ = os.Remove(lock.Name())
	}
	return err
}

// unhide clears the flags that make git overlook a change. Files that a sparse
// checkout leaves out keep theirs.
func (x Index) unhide(ctx context.Context) ([]string, error) {
	out, err := x.do(ctx, "", "ls-files", "-v", "-z")
	if err != nil {
		return nil, err
	}
	var assumed, skipped []string
	for _, entry := range fields(out) {
		tag, path := entry[0], entry[2:]
		if tag >= 'a' && tag <= 'z' {
			assumed = append(assumed, path)
		}
		if tag == 'S' || tag == 's' {
			if _, err := os.Lstat(filepath.Join(x.repo.Root, path)); err == nil {
				skipped = append(skipped, path)
			}
		}
	}
	return slices.Concat(assumed, skipped),
		errors.Join(x.update(ctx, assumed, "--no-assume-unchanged"), x.update(ctx, skipped, "--no-skip-worktree"))
}

func (x Index) call(stdin string, args ...string) call {
	c := call{args: args, stdin: stdin}
	if x.file != "" {
		c.args = append([]string{"-c", "core.fsmonitor=false", "-c", "core.ignoreStat=false", "-c", "core.splitIndex=false"}, args...)
		c.env = []string{"GIT_INDEX_FILE=" + x.file}
	}
	return c
}

func (x Index) do(ctx context.Context, stdin string, args ...string) (string, error) {
	return x.repo.do(ctx, x.call(stdin, args...))
}

func (x Index) update(ctx context.Context, paths []string, flags ...string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := x.do(ctx, nul(paths), slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
	return err
}

// Add makes the index hold the paths as they are in the work tree, absent ones too.
func (x Index) Add(ctx context.Context, paths []string) error {
	return x.update(ctx, paths, "--add", "--remove", "--replace")
}

// Drop takes the paths out of the index, and leaves the files.
func (x Index) Drop(ctx context.Context, paths []string) error {
	return x.update(ctx, paths, "--force-remove")
}

// Holds returns the paths in the index, sorted.
func (x Index) Holds(ctx context.Context) ([]string, error) {
	out, err := x.do(ctx, "", "ls-files", "-z")
	return fields(out), err
}

// Tree stores what the index holds and returns its id.
func (x Index) Tree(ctx context.Context) (string, error) {
	out, err := x.do(ctx, "", "write-tree")
	return strings.TrimSpace(out), err
}

// Reset makes the index hold a tree or a commit. It changes no file.
func (x Index) Reset(ctx context.Context, tree string) error {
	_, err := x.do(ctx, "", "read-tree", "--reset", tree)
	return err
}

// Advance moves the index from one commit to another, and keeps what is staged.
// It fails if the two differ in a file that is staged.
func (x Index) Advance(ctx context.Context, from, to string) error {
	_, err := x.do(ctx, "", "read-tree", "-m", "-i", from, to)
	return err
}

// Checkout carries out changes that lead to what the index holds, over whatever
// is in their way. It touches no other file.
func (x Index) Checkout(ctx context.Context, changes []Change) error {
	var write []string
	for _, c := range changes {
		if c.New != "" {
			write = append(write, c.Path)
		} else if err := x.repo.Remove(c.Path); err != nil {
			return err
		}
	}
	if len(write) == 0 {
		return nil
	}
	_, err := x.do(ctx, nul(write), "checkout-index", "--force", "--index", "-z", "--stdin")
	return err
}

// Remove deletes a file of the work tree, and the folders that this leaves empty.
func (r Repo) Remove(path string) error {
	path = filepath.Join(r.Root, filepath.FromSlash(path))
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := filepath.Dir(path); dir != r.Root && os.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}
