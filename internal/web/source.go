// Package web draws a view for a browser: as a live page on this machine, and
// as a report to share, in HTML or Markdown.
//
// Pages are rendered here, by [html/template], so that what plans and agents say
// stays text. The only script fetches the page again when it has changed.
package web

import (
	"context"
	"os"

	"belay/internal/engine"
	"belay/internal/git"
	"belay/internal/journal"
	"belay/internal/plan/planfile"
	"belay/internal/view"
)

// A Source is a plan and its history. It only reads, and takes no lock, so it
// never gets in a run's way. It is not safe for concurrent use.
type Source struct {
	// Root is the project's folder. Repo is nil outside a repository.
	Root string
	Repo *git.Repo
	File *planfile.File
	// Reopen, if set, finds the plan anew when a run starts or stops, since a
	// run may mark a copy of it in a worktree.
	Reopen func() (*planfile.File, error)

	view    *view.View
	journal os.FileInfo
	offset  int64
	holder  *journal.Holder
	// unreadable says why File or view is out of date, or is empty.
	unreadable string
	// commits holds what git knows of each phase, once it has been asked.
	commits map[string]*engine.Commit
}

// A stamp differs whenever a source would be drawn differently.
type stamp struct {
	file       *planfile.File
	view       *view.View
	offset     int64
	held       bool
	unreadable string
}

func (s *Source) stamp() stamp { return stamp{s.File, s.view, s.offset, s.holder != nil, s.unreadable} }

// refresh reads what is new. What it cannot read stays as it was.
func (s *Source) refresh() (err error) {
	defer func() {
		if s.unreadable = ""; err != nil {
			s.unreadable = err.Error()
		}
	}()
	if s.view == nil {
		s.view = view.New(s.File.Name)
	}
	load := s.File.Reload
	if s.Repo != nil {
		turned, err := s.readJournal(s.Repo.StateDir())
		if err != nil {
			return err
		}
		if s.Reopen != nil && (turned || s.unreadable != "") {
			load = s.Reopen
		}
	}
	file, err := load()
	if err == nil {
		s.File = file
	}
	return err
}

// readJournal reports whether a run has started or stopped.
func (s *Source) readJournal(dir string) (turned bool, err error) {
	info, _ := os.Stat(journal.Path(dir))
	if s.offset > 0 && (info == nil || !os.SameFile(info, s.journal) || info.Size() < s.offset) {
		s.view, s.offset, s.commits = view.New(s.File.Name), 0, nil
	}
	s.journal = info

	// A run that starts or ends during the reading is held at one end of it.
	holder, held := journal.HeldBy(dir)
	s.offset, err = journal.Read(dir, s.offset, func(e engine.Event) {
		if e.Plan != s.File.Name {
			return
		}
		s.view.Apply(e)
		turned = turned || e.Kind == engine.Started || e.Kind == engine.Stopped
		if e.Kind == engine.Undone {
			s.commits = nil
		}
	})
	if later, ok := journal.HeldBy(dir); ok {
		holder, held = later, true
	}
	if s.holder = nil; held {
		s.holder = &holder
	}
	return turned, err
}

// logged returns a phase's commit as the branch's trailers have it, or nil. That
// is all that is left of a phase in a fresh clone, which has no journal.
func (s *Source) logged(ctx context.Context, phase string) *engine.Commit {
	const deepest = 5000
	if s.commits != nil || s.Repo == nil {
		return s.commits[phase]
	}
	log, _ := s.Repo.Log(ctx, "HEAD", deepest) // a branch with no commit has none to show
	if ctx.Err() != nil {
		return nil
	}
	s.commits = map[string]*engine.Commit{}
	for _, c := range log {
		id := c.Trailers["Belay-Phase"]
		// A fix after the final review has the last phase's id, and names its step.
		if c.Trailers["Belay-Plan"] == s.File.Name && c.Trailers["Belay-Step"] == "" && s.commits[id] == nil {
			s.commits[id] = &engine.Commit{ID: c.ID, Subject: c.Subject, Verified: c.Trailers["Belay-Verified"]}
		}
	}
	return s.commits[phase]
}
