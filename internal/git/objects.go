package git

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"belay/internal/proc"
)

// A Change is a file that differs between two trees.
type Change struct {
	Path string
	// Old and New are its contents' ids; one is empty if it was added or deleted.
	Old, New string
	// OldMode is its mode in the first tree, as git writes it.
	OldMode string
}

// Diff returns the files that differ between two trees, in order of path.
func (r Repo) Diff(ctx context.Context, from, to string) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	out, err := r.do(ctx, call{args: []string{"diff-tree", "-r", "-z", "--no-renames", from, to}})
	if err != nil {
		return nil, err
	}
	present := func(id string) string {
		if strings.Trim(id, "0") == "" {
			return ""
		}
		return id
	}
	var changes []Change
	for f := fields(out); len(f) >= 2; f = f[2:] {
		about := strings.Fields(strings.TrimPrefix(f[0], ":"))
		changes = append(changes, Change{Path: f[1], OldMode: about[0], Old: present(about[2]), New: present(about[3])})
	}
	return changes, nil
}

// Paths returns the paths of the changes.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}

// Patch returns the difference between two trees or commits, for people to
// read. Past limit bytes it keeps the start and the end.
func (r Repo) Patch(ctx context.Context, from, to string, limit int) (string, error) {
	out, stderr := proc.NewOutput(limit), proc.NewOutput(4<<10)
	spec := r.spec(call{args: []string{
		"-c", "core.quotePath=false", "diff-tree", "--patch", "--find-renames", "--no-ext-diff", "--no-color", "--end-of-options", from, to,
	}})
	spec.Stdout, spec.Stderr = out, stderr
	result, err := proc.Run(ctx, spec)
	if err == nil && !result.OK() {
		err = &Error{Verb: "diff-tree", Code: result.Code, Output: stderr.String()}
	}
	return out.String(), err
}

// ReadFile returns a file of a tree or commit as a checkout would write it. The
// error is [fs.ErrNotExist] if there is no such file.
func (r Repo) ReadFile(ctx context.Context, tree, path string) ([]byte, error) {
	out, err := r.do(ctx, call{args: []string{"cat-file", "--filters", tree + ":" + path}})
	if _, failed := errors.AsType[*Error](err); failed {
		if id, resolveErr := r.Resolve(ctx, tree+":"+path); resolveErr == nil && id == "" {
			return nil, fs.ErrNotExist
		}
	}
	return []byte(out), err
}

// Keep wraps a tree in a commit of belay's own, which no branch points at. It
// is unsigned and needs no identity.
func (r Repo) Keep(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	out, err := r.do(ctx, call{args: args, stdin: message + "\n", env: []string{
		"GIT_AUTHOR_NAME=belay", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=belay", "GIT_COMMITTER_EMAIL=",
	}})
	return strings.TrimSpace(out), err
}

// Replay takes the change from the commit base to the tree work, and applies it
// to the commit onto. The tree it returns has markers in the files that conflict.
func (r Repo) Replay(ctx context.Context, base, work, onto string) (tree string, conflicts []string, err error) {
	// Two children of base give merge-tree the ancestor that it is to use.
	ours, err := r.Keep(ctx, onto+"^{tree}", "landed", base)
	if err != nil {
		return "", nil, err
	}
	theirs, err := r.Keep(ctx, work, "work", base)
	if err != nil {
		return "", nil, err
	}
	out, err := r.do(ctx, call{args: []string{"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs}})
	f := fields(out)
	if len(f) == 0 || err != nil && !saidNo(err) {
		return "", nil, errors.Join(errors.New("merge the work"), err)
	}
	return f[0], f[1:], nil
}
