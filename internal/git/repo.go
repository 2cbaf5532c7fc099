package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Oldest is the oldest git that belay works with: the first that can merge
// without a work tree.
const Oldest = "2.38"

// Version returns the version of the git on PATH, such as "2.39.5".
func Version(ctx context.Context) (string, error) {
	out, err := Repo{}.line(ctx, "version")
	version, _, _ := strings.Cut(strings.TrimPrefix(out, "git version "), " ")
	return version, err
}

// Init makes a repository in dir whose commits carry the given name, and
// commits all that dir holds.
func Init(ctx context.Context, dir, name, email string) (Repo, error) {
	r := Repo{Root: dir}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=main"},
		{"config", "user.name", name},
		{"config", "user.email", email},
		{"config", "commit.gpgSign", "false"},
		{"config", "core.hooksPath", ".git/hooks"},
		{"add", "--all", "--force"},
		{"commit", "--quiet", "--message=Start the project"},
	} {
		if err := r.run(ctx, args...); err != nil {
			return r, err
		}
	}
	return Locate(dir)
}

// HasIdentity reports whether git knows whose name to put on a commit.
func (r Repo) HasIdentity(ctx context.Context) (bool, error) {
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		err := r.run(ctx, "var", role)
		if _, failed := errors.AsType[*Error](err); failed {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// Ignored returns those of the paths that git ignores and does not track.
func (r Repo) Ignored(ctx context.Context, paths []string) ([]string, error) {
	out, err := r.do(ctx, call{args: []string{"check-ignore", "-z", "--stdin"}, stdin: nul(paths)})
	if saidNo(err) {
		return nil, nil
	}
	return fields(out), err
}

// commonDir is the git directory that all work trees of the repository share.
func (r Repo) commonDir() string {
	link, err := os.ReadFile(filepath.Join(r.GitDir, "commondir"))
	if err != nil {
		return r.GitDir
	}
	dir := strings.TrimSpace(string(link))
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.GitDir, dir)
	}
	return dir
}

// operations pairs each git command that can stop halfway with the file by
// which it shows that.
var operations = [][2]string{
	{"rebase", "rebase-merge"},
	{"rebase", "rebase-apply"},
	{"merge", "MERGE_HEAD"},
	{"cherry-pick", "CHERRY_PICK_HEAD"},
	{"revert", "REVERT_HEAD"},
}

// Operation names the git command that stopped halfway, or returns "".
func (r Repo) Operation() string {
	for _, op := range operations {
		if _, err := os.Lstat(filepath.Join(r.GitDir, op[1])); err == nil {
			return op[0]
		}
	}
	return ""
}

// QuitOperation forgets a command that stopped halfway, and changes no file.
func (r Repo) QuitOperation(ctx context.Context) error {
	if op := r.Operation(); op != "" {
		return r.run(ctx, op, "--quit")
	}
	return nil
}

// Locks returns the lock files that would stop a commit in this work tree, or a
// change of the given branches.
func (r Repo) Locks(branches ...string) []string {
	locks := []string{filepath.Join(r.GitDir, "index.lock"), filepath.Join(r.GitDir, "HEAD.lock")}
	for _, branch := range append([]string{r.Branch()}, branches...) {
		lock := filepath.Join(r.commonDir(), "refs", "heads", filepath.FromSlash(branch)+".lock")
		if branch != "" && !slices.Contains(locks, lock) {
			locks = append(locks, lock)
		}
	}
	return slices.DeleteFunc(locks, func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
}

// AwaitLocks gives a running git, such as an editor's, a moment to finish. It
// returns the locks that are still there afterwards.
func (r Repo) AwaitLocks(ctx context.Context, branches ...string) []string {
	const patience = time.Second
	start := time.Now()
	for {
		locks := r.Locks(branches...)
		young := func(path string) bool {
			info, err := os.Lstat(path)
			return err != nil || time.Since(info.ModTime()) < patience
		}
		if !slices.ContainsFunc(locks, young) || time.Since(start) > patience || ctx.Err() != nil {
			return locks
		}
		time.Sleep(patience / 50)
	}
}

// BreakLocks removes the locks that a killed git left, and returns them. Call
// it only when there is reason to think that one was killed.
func (r Repo) BreakLocks(ctx context.Context, branches ...string) []string {
	// An interruption must not cut short the time that a live git is given.
	locks := r.AwaitLocks(context.WithoutCancel(ctx), branches...)
	for _, lock := range locks {
		_ = os.Remove(lock)
	}
	return locks
}
