package git

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/atomicfile"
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
	// A git that is stopped takes back its record first, and may leave the folder.
	if err := atomicfile.Write(filepath.Join(r.draftRecord(), "gitdir"), []byte(filepath.Join(dir, ".git")), 0o600); err != nil {
		return Repo{}, err
	}
	if _, err := r.do(ctx, call{args: args, hooks: true}); err != nil {
		return Repo{}, err
	}
	if err := os.RemoveAll(r.draftRecord()); err != nil {
		return Repo{}, err
	}
	return Locate(dir)
}

// draftRecord is belay's own record of the work tree that is being added.
func (r Repo) draftRecord() string { return filepath.Join(r.StateDir(), "adding") }

// records returns, for each of git's records of a linked work tree, the folder of
// that work tree, or "" if a crash came before it was noted.
func (r Repo) records() map[string]string {
	records := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(r.commonDir(), "worktrees"))
	paths := []string{r.draftRecord()}
	for _, entry := range entries {
		paths = append(paths, filepath.Join(r.commonDir(), "worktrees", entry.Name()))
	}
	for _, record := range paths {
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
func (r Repo) Worktrees() []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(maps.Values(r.records()))), func(dir string) bool { return dir == "" })
}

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

// CheckedOut returns the work tree that has a branch checked out, or "".
func (r Repo) CheckedOut(branch string) string {
	trees := r.records()
	if common := r.commonDir(); filepath.Base(common) == ".git" {
		trees[common] = filepath.Dir(common)
	}
	for gitDir, root := range trees {
		if (Repo{GitDir: gitDir}).Branch() == branch {
			return root
		}
	}
	return ""
}
