package execution

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/plan"
	"belay/internal/text"
	"belay/internal/verify"
	"belay/internal/workspace"
)

// A Request is how a driver wants a plan run. The rest is in the settings.
type Request struct {
	Driver engine.Driver
	Agent  string
	// Branch is the branch to work on. The default is the plan's own for an
	// unattended driver, and the one that is checked out for the others.
	Branch string
	// Task chooses among rows that were started by hand.
	Task  string
	Waive []string

	NoCommit, Adopt, FixFirst, Handoff, Worktree bool
}

// A Preflight is what a run is about to do.
type Preflight struct {
	Run engine.Run
	// Root is the work tree that the run will take place in.
	Root string
	// Left are the phases to do, and First the one to start with.
	Left  []*plan.Phase
	First *plan.Phase
	// Chain is the number of phases in the longest chain of dependencies.
	Chain int
	// Adopted are the changes that count as the first phase's work, and Untracked
	// the user's files that stay out of every commit.
	Adopted, Untracked []string
	// Hints point at what is likely to hold the run up.
	Hints []string
	// Stop is set if there is nothing that a run could do.
	Stop *engine.Stop

	request Request
	branch  branchChoice
	survey  *workspace.Survey
	// reopen takes back marks that nobody vouches for, and drop ends the phases
	// that are no longer under way.
	reopen []plan.Mark
	drop   []engine.Event
}

// Preflight works out what a run would do, and refuses one that cannot be made.
// It changes nothing.
func (x *Execution) Preflight(ctx context.Context, req Request) (*Preflight, error) {
	if err := cmp.Or(x.file.Valid(), x.Settings.Validate()); err != nil {
		return nil, err
	}
	pre := &Preflight{request: req, Root: x.home.Root}
	if err := x.look(ctx, pre); err != nil {
		return nil, err
	}
	if err := x.chooseBranch(ctx, pre); err != nil {
		return nil, err
	}
	if err := x.claim(ctx, pre); err != nil {
		return nil, err
	}
	if err := x.terms(pre); err != nil {
		return nil, err
	}
	if pre.Stop != nil || pre.Run.NoCommit || x.resuming(req) {
		return pre, nil
	}
	switch known, err := x.home.HasIdentity(ctx); {
	case err != nil:
		return nil, err
	case !known:
		return nil, exit.Refused.Errorf("git does not know your name, so it could not commit. Nothing was changed.\n" +
			"Tell it: git config user.name 'Your Name' && git config user.email you@example.com")
	}
	return pre, nil
}

// underWay returns the phase that is open in the plan's own work tree, or nil.
func underWay(s *engine.State) *engine.Progress {
	if i := slices.IndexFunc(s.Open, func(p *engine.Progress) bool { return p.Dir == "" }); i >= 0 {
		return s.Open[i]
	}
	return nil
}

// resuming reports whether a conversation goes on with a phase of its own. All
// that has happened in the work tree since is then that phase's work.
func (x *Execution) resuming(req Request) bool {
	p := underWay(x.state)
	return p != nil && p.Attended && !p.Stale && !req.Driver.Unattended()
}

// look surveys the work tree.
func (x *Execution) look(ctx context.Context, pre *Preflight) (err error) {
	if pre.request.Driver.Unattended() {
		if err := verify.Stop(ctx, x.home.StateDir(), x.home.Root); err != nil {
			return err
		}
	} else if i := slices.IndexFunc(x.state.Open, func(p *engine.Progress) bool { return p.Dir != "" }); i >= 0 || x.home.Root != x.project.Root {
		return exit.Refused.Errorf("%s is under way in a worktree of its own, where a conversation cannot follow.\n"+
			"Go on with: belay run %[1]s", x.file.Name)
	}
	var ours []string
	if p := underWay(x.state); p != nil {
		ours, err = x.workOf(ctx, p)
	} else if u := x.state.Uncommitted; u != nil {
		ours, err = x.home.Rewritten(ctx, u.Head, u.Tree)
	}
	if err != nil {
		return err
	}
	if pre.survey, err = x.home.Survey(ctx, ours); err != nil {
		return err
	}
	if pre.survey.Head == "" {
		return exit.Refused.Errorf("this repository has no commit yet, so there is nothing to build on.\n" +
			"Make the first: git add -A && git commit -m 'Start'")
	}
	if x.goingApart(pre.request) {
		return nil
	}
	if locks := x.home.AwaitLocks(ctx); len(locks) > 0 {
		return exit.Refused.Errorf("%s exists, so git could not commit. Nothing was changed.\nIf no git is running here, remove it", x.shown(locks[0]))
	}
	return x.noOperation()
}

// workOf returns the files that a phase has changed.
func (x *Execution) workOf(ctx context.Context, p *engine.Progress) ([]string, error) {
	tree := p.Audit.Tree
	if p.Attended && p.Blocked == nil && (p.Step != nil || !p.Stale) || p.Dirty && len(p.Adopted) > 0 {
		// The agent in a conversation may have gone on since the last audit.
		if _, checking := verify.Running(x.home.StateDir()); !checking && p.CheckingSince.IsZero() {
			snap, err := x.snapshot(ctx, x.home, p)
			if err != nil {
				return nil, err
			}
			tree = snap.Tree
		}
	}
	return x.home.Rewritten(ctx, p.Head, tree)
}

// goingApart reports whether the run is about to move into a worktree of its own.
func (x *Execution) goingApart(req Request) bool {
	return req.Worktree && x.home.Root == x.project.Root
}

// terms settles the run's terms, and sees whether anything stands in its way.
func (x *Execution) terms(pre *Preflight) error {
	req, settings, file := pre.request, x.Settings, cmp.Or(pre.branch.file, x.file)
	if len(pre.reopen) > 0 {
		var err error
		if file, err = file.Mark(pre.reopen...); err != nil {
			return err
		}
	}
	run := engine.Run{
		Driver: req.Driver, Agent: req.Agent, Branch: pre.branch.name, Task: req.Task,
		NoCommit: req.NoCommit || !req.Driver.Unattended() && x.state.Run.NoCommit && len(x.state.Open) > 0,
		Checks:   Checks(x.home.Root, file, settings), Discover: len(namedChecks(file, settings)) == 0, Waived: req.Waive,
		Review: engine.ReviewMode(settings.Review), Attempts: settings.Attempts, Jobs: 1,
		Budget: settings.Budget, PhaseBudget: settings.PhaseBudget,
		Adopt: len(pre.Adopted) > 0, FixFirst: req.FixFirst, Handoff: req.Handoff,
		Memory: exists(filepath.Join(x.home.Root, "memory-bank")),
	}
	if x.goingApart(req) {
		pre.Root = x.beside(x.home.Name())
	}
	if pre.Root != x.project.Root {
		run.Home = pre.Root
	}
	pre.Left, pre.First = x.state.Left(file.Plan), x.state.First(file.Plan)
	run.PhasesLeft = len(pre.Left)
	if req.Driver == engine.Runner {
		// Worktrees cost time, and gain none where each phase waits for the last.
		if pre.Chain = engine.LongestChain(pre.Left); pre.Chain < len(pre.Left) {
			run.Jobs = settings.Jobs
		}
	}
	if pre.Run = run; req.Driver.Unattended() {
		pre.Hints = hints(file, pre.Left, &run)
	}

	if rows := x.state.Unclear(file.Plan, &run); rows != nil {
		return exit.Refused.Errorf("rows %s are all started, so it is not clear which to take.\n"+
			"Ask the user, then: belay next --task ID", text.List(rows))
	}
	if req.Task != "" && (pre.First == nil || pre.First.Task(req.Task) == nil || !pre.First.Task(req.Task).Pending()) {
		return exit.Refused.Errorf("%q is no unfinished row of the phase that is next. See: belay status", req.Task)
	}
	for _, waived := range req.Waive {
		if !run.Discover && !slices.Contains(run.Checks, waived) && !slices.Contains(OwnChecks(pre.Left), waived) {
			return exit.Refused.Errorf("--waive %q names no check of this plan, so it would waive nothing.\nSpell it as --dry-run lists it", waived)
		}
	}
	if pre.Stop = x.state.Idle(file.Plan, run); pre.Stop != nil && pre.branch.file != nil {
		pre.Stop.Safe = "That is on the branch " + run.Branch + "."
	}
	return nil
}

// OwnChecks returns the checks of the phases and of their rows, without repeats.
func OwnChecks(phases []*plan.Phase) []string {
	var checks []string
	seen := map[string]bool{}
	add := func(list []string) {
		for _, check := range list {
			if !seen[check] {
				seen[check], checks = true, append(checks, check)
			}
		}
	}
	for _, ph := range phases {
		for _, t := range ph.Tasks {
			add(t.Checks)
		}
		add(ph.Checks)
	}
	return checks
}
