package workspace

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"belay/internal/verify"
)

// A Snapshot is the work at one moment.
type Snapshot struct {
	// Head and Branch are where git's HEAD was found.
	Head, Branch string
	// Tree is the work.
	Tree string

	// Secrets, Dependencies and Submodules are what cannot be committed.
	Secrets, Dependencies, Submodules []string
	// Tampered are the left-out paths that differ from the last commit.
	Tampered []string
	// Taken are the user's untracked files that have just been found edited,
	// and PutBack those that had been deleted.
	Taken, PutBack []string
}

// Snapshot reads the work that has been done on top of the commit head.
func (w *Workspace) Snapshot(ctx context.Context, head string) (*Snapshot, error) {
	restored, err := w.putBack(!w.UnderWay())
	if err != nil {
		return nil, err
	}
	index, err := w.hold(ctx, head)
	if err != nil {
		return nil, err
	}
	status, err := index.Status(ctx, false)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Head: status.Head, Branch: status.Branch, PutBack: restored}
	var work, gone []string
	for _, e := range status.Tracked {
		switch o := w.outsiders().Files[e.Path]; {
		case !e.Edited, e.Litter && o != nil:
		case w.leftOut(e.Path):
			s.Tampered = append(s.Tampered, e.Path)
		case e.Submodule:
			s.Submodules = append(s.Submodules, e.Path)
		case e.Deleted:
			gone = append(gone, e.Path)
		case o == nil || o.Owner == check || w.take(s, e.Path, o):
			work = append(work, e.Path)
		}
	}
	for _, name := range status.Untracked {
		if w.admit(s, name) {
			work = append(work, name)
		}
	}
	if s.Tree, err = w.update(ctx, gone, work); err != nil {
		return nil, err
	}
	return s, w.storeOutsiders()
}

// admit reports whether an untracked file is work.
func (w *Workspace) admit(s *Snapshot, name string) bool {
	a := w.outsiders()
	o := a.Files[name]
	switch {
	case w.leftOut(name):
		s.Tampered = append(s.Tampered, name)
		return false
	case o != nil && !o.Taken && !w.edited(name, o):
		return false
	case o == nil && a.within(name) && time.Unix(0, w.stamp(name).ModTime).Before(a.Since):
		// An edit of .gitignore has uncovered what was there all along.
		return false
	}
	class, what := verify.Classify(w.Root, name)
	if strings.HasSuffix(name, "/") {
		class, what = verify.Dependency, name+" (a git repository)"
	}
	switch {
	case class == verify.Work && o == nil && looksLikeOutput(name):
		// It is work, unless the checks turn out to write it too.
		a.Files[name] = &outsider{Owner: check, stamp: w.stamp(name), Taken: true}
		return true
	case class == verify.Work:
		return o == nil || w.take(s, name, o)
	case o != nil:
	case class == verify.Secret:
		s.Secrets = append(s.Secrets, what)
	case class == verify.Dependency && !slices.Contains(s.Dependencies, what):
		s.Dependencies = append(s.Dependencies, what)
	}
	return false
}

// looksLikeOutput reports whether a file is named as test runners name their reports.
func looksLikeOutput(name string) bool {
	name = strings.ToLower(name)
	switch path.Ext(name) {
	case ".log", ".out", ".cov", ".lcov", ".prof", ".tap", ".trx":
		return true
	case ".xml", ".json", ".html", ".txt", ".info":
		return slices.ContainsFunc([]string{"report", "result", "coverage", "junit"}, func(word string) bool { return strings.Contains(name, word) })
	default:
		return false
	}
}

// take reports whether a step has made an outsider work by editing it.
func (w *Workspace) take(s *Snapshot, name string, o *outsider) bool {
	if !o.Taken && !w.edited(name, o) {
		return false
	}
	if !o.Taken && o.Owner != check {
		w.keepOriginal(name)
		s.Taken = append(s.Taken, name)
	}
	o.Taken = true
	if o.Owner == check {
		o.stamp = w.stamp(name)
	}
	return true
}

// A Wake is what checks or hooks left behind them.
type Wake struct {
	// Head is where git's HEAD was found.
	Head string
	// Tree is the work as it now stands.
	Tree string
	// Rewrote are the files of the work that changed.
	Rewrote []string
	// Made are the new files, which stay out of the work.
	Made []string
	// ByProducts are files that have left the work, because the checks write them.
	ByProducts []string
}

// Wake reads what has happened to the work, which was the given tree, since
// checks or hooks began to run. New files are theirs, unless they were written
// after until; a zero until stands for now.
func (w *Workspace) Wake(ctx context.Context, tree string, until time.Time) (*Wake, error) {
	index, err := w.hold(ctx, tree)
	if err != nil {
		return nil, err
	}
	status, err := index.Status(ctx, false)
	if err != nil {
		return nil, err
	}
	wake := &Wake{Head: status.Head, Tree: tree}
	files := w.outsiders().Files
	theirs := func(name string) bool { return until.IsZero() || w.stamp(name).ModTime <= until.UnixNano() }

	// A file that both the step and the checks write is a by-product of running
	// the tests, which the agent does too.
	for name, o := range files {
		if now := w.stamp(name); now != o.stamp && theirs(name) && (!o.Taken || o.Owner == check) {
			if o.Taken {
				wake.ByProducts = append(wake.ByProducts, name)
			}
			o.stamp, o.Taken = now, false
		}
	}
	for _, e := range status.Tracked {
		switch o := files[e.Path]; {
		case e.Litter:
			files[e.Path] = &outsider{Owner: check}
		case e.Edited && !e.Submodule && !w.leftOut(e.Path) && (o == nil || o.Taken):
			wake.Rewrote = append(wake.Rewrote, e.Path)
		}
	}
	for _, name := range status.Untracked {
		switch {
		case files[name] != nil, w.leftOut(name):
		case theirs(name):
			files[name] = &outsider{Owner: check, stamp: w.stamp(name)}
			wake.Made = append(wake.Made, name)
		case w.admit(&Snapshot{}, name):
			wake.Rewrote = append(wake.Rewrote, name)
		}
	}

	if len(wake.ByProducts)+len(wake.Rewrote) > 0 {
		if wake.Tree, err = w.update(ctx, wake.ByProducts, wake.Rewrote); err != nil {
			return nil, err
		}
	}
	return wake, w.storeOutsiders()
}
