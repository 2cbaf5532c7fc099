package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// AddWorktree checks out a commit in a new work tree at dir. With a branch, it
// checks that out instead, and first puts it at the commit if one is given.
func (r Repo) AddWorktree(ctx context.Context, dir, branch, commit string) (Repo, error) {
	args := []string{"worktree", "add", "--quiet"}
	switch {
	case branch == "":
		args = append(args, "--detach", dir, commit)
	case commit == "":
		args = append(args, dir, branch)
	default:
		args = append(args, "--no-track", "-B", branch, dir, commit)
	}
	if _, err := r.do(ctx, call{args: args, hooks: true}); err != nil {
		return Repo{}, err
	}
	return Locate(dir)
}

// RemoveWorktree deletes the work tree at dir with all that it holds, even one
// that a crash left half made. It leaves the repository's other work trees be.
func (r Repo) RemoveWorktree(dir string) error {
	records, _ := filepath.Glob(filepath.Join(globEscape(r.commonDir()), "worktrees", "*"))
	// The record goes last, so that a crash leaves something to find this by.
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for _, record := range records {
		link, err := os.ReadFile(filepath.Join(record, "gitdir"))
		unborn := err != nil || len(link) == 0
		if unborn && filepath.Base(record) == filepath.Base(dir) || filepath.Dir(filepath.Clean(strings.TrimSpace(string(link)))) == dir {
			if err := os.RemoveAll(record); err != nil {
				return err
			}
		}
	}
	return nil
}

// globEscape keeps the characters of a path from being read as a pattern.
func globEscape(path string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(path)
}
