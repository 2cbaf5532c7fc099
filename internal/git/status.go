package git

import (
	"context"
	"strings"
)

// A Status compares a work tree with an index, and that with HEAD.
type Status struct {
	// Head is empty in a repository with no commit, and Branch if HEAD is detached.
	Head, Branch string
	Tracked      []Entry
	// Untracked lists files, and repositories within this one, which end in "/".
	Untracked []string
	// Ignored lists files, and folders that are ignored whole, which end in "/".
	Ignored []string
}

// An Entry is a file in the index that differs from HEAD or from the work tree.
type Entry struct {
	Path string
	// New is set if HEAD lacks the file.
	New bool
	// Edited is set if the work tree differs from the index.
	Edited bool
	// Deleted is set if the work tree lacks the file.
	Deleted bool
	// Submodule is set for a submodule with changes inside it, and Litter if
	// those are untracked files and nothing else.
	Submodule, Litter bool
}

// Status reads the work tree. It lists ignored files only if asked to.
func (x Index) Status(ctx context.Context, ignored bool) (Status, error) {
	args := []string{
		"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignore-submodules=none",
	}
	if ignored {
		args = append(args, "--ignored=matching")
	}
	c := x.call("", args...)
	if x.file == "" {
		c.env = append(c.env, "GIT_OPTIONAL_LOCKS=0")
	}
	out, err := x.repo.do(ctx, c)
	var s Status
	for _, record := range fields(out) {
		s.read(record)
	}
	return s, err
}

func (s *Status) read(record string) {
	kind, rest, _ := strings.Cut(record, " ")
	switch kind {
	case "#":
		switch key, value, _ := strings.Cut(rest, " "); {
		case key == "branch.oid" && value != "(initial)":
			s.Head = value
		case key == "branch.head" && value != "(detached)":
			s.Branch = value
		}
	case "?":
		s.Untracked = append(s.Untracked, rest)
	case "!":
		s.Ignored = append(s.Ignored, rest)
	case "1", "u":
		columns := 8
		if kind == "u" {
			columns = 10
		}
		f := strings.SplitN(rest, " ", columns)
		inside := f[1][0] == 'S' && f[1] != "S..."
		s.Tracked = append(s.Tracked, Entry{
			Path: f[columns-1], New: f[0][0] == 'A', Edited: f[0][1] != '.', Deleted: f[0][1] == 'D',
			Submodule: inside, Litter: f[1] == "S..U",
		})
	}
}
