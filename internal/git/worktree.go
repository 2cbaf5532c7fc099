package git

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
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

// records returns, for each of git's records of a linked work tree, the folder of
// that work tree, or "" if a crash came before it was noted.
func (r Repo) records() map[string]string {
	records := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(r.commonDir(), "worktrees"))
	for _, entry := range entries {
		record := filepath.Join(r.commonDir(), "worktrees", entry.Name())
		link, _ := os.ReadFile(filepath.Join(record, "gitdir"))
		dotGit := strings.TrimSpace(string(link))
		switch {
		case dotGit == "":
			records[record] = ""
		case filepath.IsAbs(dotGit):
			records[record] = filepath.Dir(dotGit)
		default:
			records[record] = filepath.Dir(filepath.Join(record, dotGit))
		}
	}
	return records
}

// Worktrees returns the folders of the repository's linked work trees. It runs
// no command.
func (r Repo) Worktrees() []string { return slices.Sorted(maps.Values(r.records())) }

// RemoveWorktree deletes the work tree at dir with all that it holds, even one
// that a crash left half made. It leaves the repository's other work trees be.
func (r Repo) RemoveWorktree(dir string) error {
	// The link goes first, so that half a work tree is not taken for a whole one,
	// and the record's note of the folder last, so that the rest can be found.
	doomed := []string{filepath.Join(dir, ".git"), dir}
	for record, of := range r.records() {
		if of != dir && (of != "" || filepath.Base(record) != filepath.Base(dir)) {
			continue
		}
		entries, _ := os.ReadDir(record)
		for _, entry := range entries {
			if entry.Name() != "gitdir" {
				doomed = append(doomed, filepath.Join(record, entry.Name()))
			}
		}
		doomed = append(doomed, record)
	}
	for _, path := range doomed {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}

// globEscape keeps the characters of a path from being read as a pattern.
func globEscape(path string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(path)
}
