// Package git is belay's only caller of git.
//
// It runs the git program, so that the user's hooks, signing and filters work.
package git

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// ErrNoRepository reports a folder that lies in no git work tree.
var ErrNoRepository = errors.New("not in a git repository")

// A Repo is one work tree of a repository.
type Repo struct {
	// Root is the top of the work tree, and GitDir its own git directory.
	// Both are absolute and free of symbolic links.
	Root, GitDir string
}

// Locate finds the work tree that holds dir. It runs no command, so it is
// quick enough for a hook.
func Locate(dir string) (Repo, error) {
	dir, err := realPath(dir)
	if err != nil {
		return Repo{}, err
	}
	for {
		if gitDir, ok := gitDirOf(dir); ok {
			return Repo{Root: dir, GitDir: gitDir}, nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return Repo{}, ErrNoRepository
		}
		dir = parent
	}
}

// gitDirOf follows root's .git, which is a file in a linked work tree or a
// submodule.
func gitDirOf(root string) (string, bool) {
	dir := filepath.Join(root, ".git")
	if link, err := os.ReadFile(dir); err == nil {
		dir = strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(root, dir)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "HEAD")); err != nil {
		return "", false
	}
	dir, err := realPath(dir)
	return dir, err == nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// StateDir is the folder in which belay keeps what is under way in this work
// tree. It may not exist yet. All that it holds is for the user's eyes alone.
func (r Repo) StateDir() string { return filepath.Join(r.GitDir, "belay") }

// Branch returns the branch that is checked out, or "" if there is none. It
// runs no command.
func (r Repo) Branch() string {
	head, _ := os.ReadFile(filepath.Join(r.GitDir, "HEAD"))
	if name, ok := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/"); ok {
		return name
	}
	return ""
}
