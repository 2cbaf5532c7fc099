package web

import (
	"context"
	"strings"

	"belay/internal/git"
	"belay/internal/text"
)

// The bounds on diffs, in bytes.
const (
	mostDiff  = 128 << 10 // of one phase
	mostDiffs = 4 << 20   // of a whole page
)

// A diff is a phase's work.
type diff struct {
	Files []diffFile
	// Note says what is missing, and how to see it.
	Note string
}

type diffFile struct {
	Name           string
	Added, Removed int
	Blocks         []diffBlock
}

// A diffBlock is a run of lines of one kind: "add", "del", "hunk" or "same".
type diffBlock struct{ Kind, Text string }

// addDiffs adds its diff to each phase that is shown whole.
func addDiffs(ctx context.Context, repo *git.Repo, phases []phase, clean cleaner) {
	var due []*phase
	for i, ph := range phases {
		if repo != nil && ph.Whole && ph.from != "" && ph.to != "" && ph.from != ph.to {
			due = append(due, &phases[i])
		}
	}
	left := mostDiffs
	for i, ph := range due {
		// No phase can take the room of those after it.
		limit := min(mostDiff, left/(len(due)-i))
		// Patch keeps both ends of a long diff, and only its start is wanted here.
		patch, err := repo.Patch(ctx, ph.from, ph.to, 2*limit)
		if err != nil {
			ph.Diff.Note = "The diff cannot be shown: git no longer has this work."
			continue
		}
		cut := len(patch) > limit
		if cut {
			patch = patch[:strings.LastIndexByte(patch[:limit], '\n')+1]
		}
		left -= len(patch)
		ph.Diff.Files = parseDiff(clean(patch))
		switch {
		case cut && ph.Commit != "":
			ph.Diff.Note = "This is the start of a long diff. See it all with `git show " + ph.Commit + "`."
		case cut:
			ph.Diff.Note = "This is the start of a long diff. The work is not committed."
		}
	}
}

func parseDiff(patch string) []diffFile {
	const mostLine = 2000
	var files []diffFile
	var block strings.Builder
	kind, inHeader := "", false
	flush := func() {
		if block.Len() > 0 {
			f := &files[len(files)-1]
			f.Blocks = append(f.Blocks, diffBlock{kind, block.String()})
			block.Reset()
		}
	}
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(line, "\n")
		if names, ok := strings.CutPrefix(line, "diff --git "); ok {
			flush()
			// The names are the same but for a rename, which gives the new one below.
			files, inHeader = append(files, diffFile{Name: nameOf(names[min(len(names), len(names)/2+1):])}), true
			continue
		}
		if len(files) == 0 {
			continue
		}
		f, next := &files[len(files)-1], "same"
		switch {
		case strings.HasPrefix(line, "@@"):
			next, inHeader = "hunk", false
		case inHeader && strings.HasPrefix(line, "rename to "):
			f.Name = strings.TrimPrefix(line, "rename to ")
			continue
		case inHeader && (strings.HasPrefix(line, "index ") || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			continue
		case inHeader:
			next = "hunk"
		case strings.HasPrefix(line, "+"):
			next = "add"
			f.Added++
		case strings.HasPrefix(line, "-"):
			next = "del"
			f.Removed++
		}
		if next != kind {
			flush()
			kind = next
		}
		block.WriteString(text.Head(line, mostLine) + "\n")
	}
	flush()
	return files
}

func nameOf(side string) string { return strings.TrimPrefix(strings.Trim(side, `"`), "b/") }
