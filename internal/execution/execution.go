// Package execution carries out what the engine decides, for every driver.
//
// A driver opens an [Execution], which locks the work tree and recovers from
// whatever a crash left. It then takes steps from [Execution.Next] to an agent
// and brings their answers to [Execution.Answer]. Everything in between, the
// audits, checks, marks and commits, happens here, and each is journaled.
package execution

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"belay/internal/config"
	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/plan/planfile"
	"belay/internal/proc"
	"belay/internal/text"
	"belay/internal/workspace"
)

// An Execution is one plan, taken up in a locked work tree. Next and Answer may
// be called from several goroutines; no other method may.
type Execution struct {
	// Settings are those of the files. A driver lays its flags over them.
	Settings config.Settings

	project *Project
	journal *journal.Journal
	// home is the work tree that has the plan's branch checked out.
	home *workspace.Workspace
	// staged are the plan's files that are committed, once that is known.
	staged []string
	hooks  git.Hooks
	// committed is the commit just made in the home, on which the next phase builds.
	committed struct{ id, tree string }
	// observe is told of each event. Until there is one, they wait in early.
	observe func(engine.Event, *plan.Plan)
	early   []engine.Event

	// mu guards what follows, and the journal. changed wakes those in Next.
	mu      sync.Mutex
	changed sync.Cond
	state   *engine.State
	// file is the plan as belay has marked it, whatever the disk may hold.
	file    *planfile.File
	frozen  freezer
	busy    map[string]bool
	failure error
	// adopted are the changes that the next phase in the home takes as its work.
	adopted []string
	// trusted is set once this call of a conversation has looked at the work.
	trusted bool

	worktrees *worktrees
}

// Open locks the work tree, recovers from any crash, and takes up the plan that
// a PLAN argument means. The caller must close the execution.
func (p *Project) Open(ctx context.Context, arg string) (_ *Execution, err error) {
	if p.Repo == nil {
		return nil, exit.Refused.Errorf("%s is not in a git repository, and belay needs one to keep the work safe.\n"+
			"Make one: git init && git add -A && git commit -m 'Start'", p.Dir)
	}
	x := &Execution{
		project: p, busy: map[string]bool{}, worktrees: newWorktrees(),
		frozen: freezer{dir: filepath.Join(p.Repo.StateDir(), "frozen")},
	}
	x.changed.L = &x.mu
	if x.journal, err = journal.Open(p.Repo.StateDir()); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = x.journal.Close()
		}
	}()
	if _, err := proc.Reap(x.Ledger()); err != nil {
		return nil, err
	}
	// A step may have left the plan unreadable, so that comes back first.
	name, restored, err := x.restoreAfterCrash()
	if err != nil {
		return nil, err
	}
	if name != "" {
		if err := x.takeUp(ctx, p.PathOf(name), restored); err != nil {
			return nil, err
		}
		if err := x.home.Flush(); err != nil {
			return nil, err
		}
	}
	if err := x.takeUp(ctx, arg, nil); err != nil {
		return nil, err
	}
	return x, nil
}

// takeUp makes a plan the execution's, and recovers what a crash left of it.
func (x *Execution) takeUp(ctx context.Context, arg string, warnings []string) (err error) {
	if x.file, x.state, err = x.project.plan(arg, x.journal.States); err != nil {
		return err
	}
	if x.Settings, err = config.Load(x.project.Root); err != nil {
		return err
	}
	if err := x.setHome(homeOf(x.state)); err != nil {
		return err
	}
	for _, warning := range warnings {
		if err := x.warn("", "%s", warning); err != nil {
			return err
		}
	}
	if err := x.reviewAbsence(ctx); err != nil {
		return err
	}
	if err := x.recover(ctx); err != nil {
		return err
	}
	return x.finishStop(ctx)
}

// setHome makes the work tree at dir the plan's; "" is the user's own.
func (x *Execution) setHome(dir string) (err error) {
	repo := *x.project.Repo
	if dir != "" {
		if repo, err = git.Locate(dir); err != nil {
			return err
		}
	}
	x.home = workspace.New(repo, x.file.Slug)
	x.home.LeftOut, x.staged = x.planPaths(), nil
	return nil
}

// planPaths returns the plan's files that lie in the work tree, from its root.
func (x *Execution) planPaths() []string {
	var paths []string
	for _, source := range x.file.Sources {
		if path, ok := x.inTree(source.Path); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

// inTree returns the path by which git knows one of the plan's files.
func (x *Execution) inTree(path string) (string, bool) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	for _, root := range []string{x.home.Root, x.project.Root} {
		if rel, ok := within(root, path); ok {
			return rel, !workspace.Bookkeeping(rel)
		}
	}
	return "", false
}

// Close waits for the work to be saved, and unlocks the work tree.
func (x *Execution) Close() error {
	x.project.last = x.file
	return errors.Join(x.home.Flush(), x.worktrees.flush(), x.journal.Close())
}

// File returns the plan as it stands.
func (x *Execution) File() *planfile.File { return x.file }

// State returns what is under way in the plan. The caller must not change it.
func (x *Execution) State() *engine.State { return x.state }

// Root returns the work tree that has the plan's branch checked out.
func (x *Execution) Root() string { return x.home.Root }

// Ledger returns the folder in which the execution's processes are noted.
func (x *Execution) Ledger() string { return filepath.Join(x.project.Repo.StateDir(), "procs") }

// Watch tells observe of every event since Open, and of each from now on, with
// the plan as it then stands.
func (x *Execution) Watch(observe func(engine.Event, *plan.Plan)) {
	x.observe = observe
	for _, e := range x.early {
		observe(e, x.file.Plan)
	}
	x.early = nil
}

// record journals an event, which moves the engine on.
func (x *Execution) record(e engine.Event) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.recordLocked(e)
}

func (x *Execution) recordLocked(e engine.Event) error {
	e.Time, e.Plan = time.Now(), x.file.Name
	if err := x.journal.Append(e); err != nil {
		return err
	}
	x.tell(e)
	x.changed.Broadcast()
	return nil
}

func (x *Execution) tell(e engine.Event) {
	if x.observe == nil {
		x.early = append(x.early, e)
	} else {
		x.observe(e, x.file.Plan)
	}
}

// Show passes an event that is not journaled to the observer.
func (x *Execution) Show(e engine.Event) {
	x.mu.Lock()
	defer x.mu.Unlock()
	e.Time, e.Plan = time.Now(), x.file.Name
	x.tell(e)
}

func (x *Execution) warn(phase, format string, args ...any) error {
	return x.record(warning(phase, format, args...))
}

func warning(phase, format string, args ...any) engine.Event {
	return engine.Event{Kind: engine.Warned, Phase: phase, Text: text.Line(fmt.Sprintf(format, args...))}
}

// shown returns a path as the user would type it at the project's root.
func (x *Execution) shown(path string) string {
	if rel, ok := within(x.project.Root, path); ok {
		return rel
	}
	return path
}

// within returns path from root, with slashes, if it lies there.
func within(root, path string) (string, bool) {
	rel, err := filepath.Rel(root, path)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// readIfAny returns a file's contents, or nil if it cannot be read.
func readIfAny(path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return data
}
