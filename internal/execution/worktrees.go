package execution

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/atomicfile"
	"belay/internal/config"
	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/proc"
	"belay/internal/text"
	"belay/internal/workspace"
)

// worktrees are the work trees in which phases run side by side. One that a
// phase has landed from serves the next, which spares a checkout and a setup.
type worktrees struct {
	// mu also has git add one at a time: two at once can trip over each other.
	mu    sync.Mutex
	open  map[string]*workspace.Workspace
	taken map[string]bool
	// clean holds the commit that a free worktree is known to be at, with no changes.
	clean map[string]string
}

func newWorktrees() *worktrees {
	return &worktrees{open: map[string]*workspace.Workspace{}, taken: map[string]bool{}, clean: map[string]string{}}
}

// release frees a worktree, which is clean at the commit if one is given.
func (w *worktrees) release(dir, commit string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.taken, dir)
	w.clean[dir] = commit
}

func (w *worktrees) flush() (err error) {
	for _, ws := range w.open {
		err = errors.Join(err, ws.Flush())
	}
	return err
}

// beside returns a folder next to the user's checkout. Inside it, a worktree
// would be found by the project's own tools, and under .git sandboxes bar it.
// Here a path such as ../library still leads where it does from the checkout.
func (x *Execution) beside(name string) string { return x.project.Root + ".belay-" + name }

// jobName returns the name that the refs of a job's worktree carry.
func (x *Execution) jobName(dir string) string { return strings.TrimPrefix(dir, x.beside("")) }

func (x *Execution) jobDir(n int) string { return x.beside(fmt.Sprintf("%s_job%d", x.home.Name(), n)) }

// workspace returns the work tree of a phase.
func (x *Execution) workspace(p *engine.Progress) (*workspace.Workspace, error) {
	if p.Dir == "" {
		return x.home, nil
	}
	x.worktrees.mu.Lock()
	defer x.worktrees.mu.Unlock()
	ws := x.worktrees.open[p.Dir]
	if ws == nil {
		repo, err := git.Locate(p.Dir)
		if err != nil || repo.Root != p.Dir {
			return nil, fmt.Errorf("%s is no longer a worktree: %w", p.Dir, cmp.Or(err, git.ErrNoRepository))
		}
		ws = workspace.New(repo, x.jobName(p.Dir))
		ws.NothingHidden = true
		x.worktrees.open[p.Dir] = ws
	}
	ws.LeftOut = x.home.LeftOut
	if !p.AllowTestChanges {
		ws.LeftOut = append(slices.Clip(ws.LeftOut), config.FileName)
	}
	return ws, nil
}

// acquire returns a free worktree, set up and at the tip of the plan's branch.
func (x *Execution) acquire(ctx context.Context, phase, tip string) (*workspace.Workspace, error) {
	dir, atTip := x.reserve(tip)
	fresh, err := x.addWorktree(ctx, dir, "", tip)
	if err != nil {
		return nil, err
	}
	ws, err := x.workspace(&engine.Progress{Begin: engine.Begin{Dir: dir}})
	if err != nil {
		return nil, err
	}
	if !fresh && !atTip {
		if err := x.turnTo(ctx, ws, tip); err != nil {
			return nil, err
		}
	}
	return ws, x.setUp(ctx, ws, phase, tip)
}

// reserve takes a free worktree, if possible one that is at the tip already.
func (x *Execution) reserve(tip string) (dir string, atTip bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	w := x.worktrees
	w.mu.Lock()
	defer w.mu.Unlock()
	for free, at := range w.clean {
		if at == tip {
			dir, atTip = free, true
		}
	}
	for n := 1; dir == "" || w.taken[dir] || x.inUse(dir); n++ {
		dir, atTip = x.jobDir(n), false
	}
	w.taken[dir] = true
	delete(w.clean, dir)
	return dir, atTip
}

// tip returns the commit that the plan's branch is at.
func (x *Execution) tip() string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.state.Tip
}

func (x *Execution) inUse(dir string) bool {
	for _, s := range x.journal.States.Plans {
		if slices.ContainsFunc(s.Open, func(p *engine.Progress) bool { return p.Dir == dir }) {
			return true
		}
	}
	return false
}

// readyPath is the file that says at which commit a worktree was last set up.
// One without it was never worked in.
func readyPath(repo git.Repo) string { return filepath.Join(repo.StateDir(), "ready") }

// ready reports whether dir is a whole worktree that has been set up.
func ready(dir string) bool {
	repo, err := git.Locate(dir)
	return err == nil && repo.Root == dir && exists(readyPath(repo))
}

// addWorktree makes the worktree at dir, unless it is there and ready.
func (x *Execution) addWorktree(ctx context.Context, dir, branch, commit string) (fresh bool, err error) {
	if ready(dir) {
		return false, nil
	}
	x.worktrees.mu.Lock()
	defer x.worktrees.mu.Unlock()
	if entries, _ := os.ReadDir(dir); len(entries) > 0 && !slices.Contains(x.project.Repo.Worktrees(), dir) {
		return false, exit.Refused.Errorf("belay needs %s for a worktree, and something else is there.\nMove that away", dir)
	}
	delete(x.worktrees.open, dir)
	if err := x.project.Repo.RemoveWorktree(dir); err != nil {
		return false, err
	}
	if _, err := x.project.Repo.AddWorktree(ctx, dir, branch, commit); err != nil {
		return false, exit.Refused.Wrap(fmt.Errorf("make a worktree at %s: %w", dir, err))
	}
	return true, nil
}

// turnTo brings a worktree that no phase is using to a commit.
func (x *Execution) turnTo(ctx context.Context, ws *workspace.Workspace, commit string) error {
	ws.BreakLocks(ctx)
	head, tree, err := ws.Head(ctx)
	if err != nil {
		return err
	}
	snap, err := ws.Snapshot(ctx, head)
	if err != nil {
		return err
	}
	if snap.Tree != tree {
		ref, err := ws.Shelve(ctx, head, snap.Tree, "Work found in "+ws.Name())
		if err == nil && ws.UnderWay() {
			err = x.warn("", "%s held work that the journal knows nothing of. It is kept as %s.", ws.Root, ref)
		}
		if err != nil {
			return err
		}
	}
	if err := ws.Restore(ctx, snap.Tree, commit); err != nil {
		return err
	}
	if err := ws.Reset(ctx, commit, ws.LeftOut); err != nil {
		return err
	}
	return cmp.Or(ws.PutHead(ctx, "", commit), ws.Committed(ctx, commit, false))
}

// setUp runs the setup commands in a worktree that is new, or whose
// dependencies have changed since they last ran.
func (x *Execution) setUp(ctx context.Context, ws *workspace.Workspace, phase, commit string) error {
	if last := readIfAny(readyPath(ws.Repo)); last != nil {
		if len(x.Settings.Setup) == 0 {
			return nil
		}
		changes, err := ws.Diff(ctx, string(last), commit)
		if err != nil || !slices.ContainsFunc(git.Paths(changes), namesDependencies) {
			return err
		}
	}
	if len(x.Settings.Setup) > 0 {
		before, err := ws.Snapshot(ctx, commit)
		if err != nil {
			return err
		}
		for _, command := range x.Settings.Setup {
			if err := x.runSetup(ctx, ws, phase, command); err != nil {
				return err
			}
		}
		// Nothing that setup makes or rewrites is a phase's work.
		wake, err := ws.Wake(ctx, before.Tree, time.Time{})
		if err == nil && wake.Tree != before.Tree {
			err = ws.Restore(ctx, wake.Tree, before.Tree)
		}
		if err != nil {
			return err
		}
	}
	return atomicfile.Write(readyPath(ws.Repo), []byte(commit), 0o600)
}

func (x *Execution) runSetup(ctx context.Context, ws *workspace.Workspace, phase, command string) error {
	x.Show(engine.Event{Kind: engine.Running, Phase: phase, Text: command})
	out := proc.NewOutput(4 << 10)
	result, err := proc.Run(ctx, proc.Spec{
		Argv: proc.Shell(command), Dir: ws.Root, Env: []string{"CI=1", "BELAY_CHECKOUT=" + x.project.Root},
		Stdout: out, Stderr: out, Timeout: x.Settings.CheckTimeout, Ledger: x.Ledger(),
	})
	if err == nil && !result.OK() {
		err = exit.Refused.Errorf("the setup command `%s` fails in a new worktree:\n%s\nMend `setup:` in %s",
			command, indent(out.String()), config.FileName)
	}
	return err
}

func namesDependencies(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(name, "requirements") || strings.Contains(name, "lock") && path.Ext(name) != ".go" ||
		slices.Contains([]string{"package.json", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "Gemfile", "composer.json"}, name)
}

func indent(output string) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(text.Plain(output)), "\n", "\n  ")
}

// tidy removes the worktrees that hold no work.
func (x *Execution) tidy(ctx context.Context, stop *engine.Stop) error {
	for _, dir := range x.project.Repo.Worktrees() {
		if !strings.HasPrefix(dir, x.beside(x.home.Name()+"_job")) || x.inUse(dir) {
			continue
		}
		if ws, err := x.workspace(&engine.Progress{Begin: engine.Begin{Dir: dir}}); err == nil && (ws.UnderWay() || ws.Flush() != nil) {
			continue
		}
		if err := x.project.Repo.RemoveWorktree(dir); err != nil {
			return err
		}
	}
	if stop != nil && x.home.Root != x.project.Root {
		return x.leaveHome(ctx, stop)
	}
	return nil
}

// leaveHome removes the worktree of a whole run, once all its work is committed.
func (x *Execution) leaveHome(ctx context.Context, stop *engine.Stop) error {
	if stop.Reason != engine.PlanDone {
		stop.Safe = strings.ReplaceAll(stop.Safe, "your tree", x.home.Root)
		return nil
	}
	stop.Next = "Your checkout is as you left it. The work is on its branch: git merge " + x.state.Run.Branch
	x.home.LeftOut = nil
	survey, err := x.home.Survey(ctx, nil)
	if err != nil || len(survey.Changed)+len(survey.Untracked) > 0 {
		stop.Left = append(stop.Left, x.home.Root+" has uncommitted changes, so it was not removed.")
		return err
	}
	return cmp.Or(x.home.Flush(), x.project.Repo.RemoveWorktree(x.home.Root))
}
