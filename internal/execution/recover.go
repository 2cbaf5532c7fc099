package execution

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"belay/internal/engine"
	"belay/internal/git"
	"belay/internal/inbox"
	"belay/internal/plan/planfile"
	"belay/internal/text"
	"belay/internal/verify"
	"belay/internal/workspace"
)

// restoreAfterCrash puts back the plan and the settings if belay was killed
// while an agent of its own could change them, or if a step of a conversation or
// a commit has left the plan unreadable. It returns that plan's name.
func (x *Execution) restoreAfterCrash() (name string, warnings []string, err error) {
	for _, s := range x.journal.States.Plans {
		i := slices.IndexFunc(s.Open, unsettled)
		if i < 0 {
			continue
		}
		// On another branch the plan may rightly differ, or be missing.
		home, err := git.Locate(cmp.Or(s.Run.Home, x.project.Root))
		if err != nil || homeGone(s) || home.Branch() != s.Run.Branch {
			continue
		}
		frozenName, sources := x.frozen.load()
		if frozenName != s.Name {
			x.frozen.held = nil
			continue
		}
		p := s.Open[i]
		if !slices.ContainsFunc(s.Open, func(p *engine.Progress) bool { return p.Unguarded && !p.Attended }) {
			if file, err := x.project.load(home.Root, sources[0].Path); err == nil && (p.Unguarded || file.Valid() == nil) {
				continue
			}
		}
		if p.Attended || p.InCommit || p.AllowTestChanges || p.Dir != "" {
			sources = sources[:len(sources)-1]
		}
		warnings, err = x.restore(sources)
		return s.Name, warnings, err
	}
	return "", nil, nil
}

// unsettled reports whether a step or a commit of the phase was cut short.
func unsettled(p *engine.Progress) bool { return p.Unguarded || p.InCommit }

// homeGone reports whether the run had a worktree of its own, and has no longer.
func homeGone(s *engine.State) bool { return s.Run.Home != "" && homeOf(s) == "" }

// reviewAbsence takes in what was done to the plan's work tree since belay was
// killed. Its agent died with it and was kept from git while it lived, so a
// commit or a change of branch is the user's, and is not undone.
func (x *Execution) reviewAbsence(ctx context.Context) error {
	p := underWay(x.state)
	switch {
	case p == nil:
		return nil
	case homeGone(x.state):
		return x.record(worktreeGone(p, x.home.WorkRef()))
	case p.Attended || !unsettled(p):
		return nil
	case x.home.Branch() != x.state.Run.Branch:
		return x.wrongBranch(p)
	case p.InCommit:
		return nil
	}
	head, _, err := x.home.Head(ctx)
	if err != nil || head == p.Head {
		return err
	}
	if made, _, err := x.findCommit(ctx, x.home, p); made != nil || err != nil {
		return err
	}
	return x.record(engine.Event{Kind: engine.Moved, Phase: p.ID, Commit: &engine.Commit{ID: head}})
}

func worktreeGone(p *engine.Progress, ref string) engine.Event {
	return engine.Event{Kind: engine.Dropped, Phase: p.ID, Text: "its worktree is gone; what was saved of its work is in the history of " + ref}
}

// finishStop ends a run that got its plan done, but was stopped before it had
// said so and removed its worktrees. No later run would.
func (x *Execution) finishStop(ctx context.Context) (err error) {
	s := x.state
	if !s.Run.Driver.Unattended() || len(s.Open) > 0 || !s.Live && len(x.ownWorktrees()) == 0 {
		return nil
	}
	stop := s.Idle(x.file.Plan, s.Run)
	if stop == nil || stop.Reason != engine.PlanDone {
		return nil
	}
	if err := x.tidy(ctx, stop); err != nil {
		return err
	}
	if s.Live {
		if err := x.record(engine.Event{Kind: engine.Stopped, Stop: stop}); err != nil {
			return err
		}
	}
	if x.file, x.state, err = x.project.plan(x.project.PathOf(s.Name), x.journal.States); err != nil {
		return err
	}
	return x.setHome(homeOf(s))
}

// ownWorktrees returns the worktrees that were made for the plan.
func (x *Execution) ownWorktrees() []string {
	own := x.beside(x.home.Name())
	return slices.DeleteFunc(x.project.Repo.Worktrees(), func(dir string) bool { return dir != own && !strings.HasPrefix(dir, own+"_job") })
}

// removeHalfMade removes the plan's worktrees that a crash caught being made or
// removed. They hold no work, and git can fail on any command that lists them.
func (x *Execution) removeHalfMade() error {
	for _, dir := range x.ownWorktrees() {
		if !ready(dir) && !x.inUse(dir) && dir != x.home.Root {
			if err := x.project.Repo.RemoveWorktree(dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// recover brings each phase that was cut short to a state from which the engine
// can go on, and in which the work tree is safe to hand back to the user.
func (x *Execution) recover(ctx context.Context) error {
	crashed := x.journal.Abandoned() || x.state.Live && x.state.Run.Driver.Unattended()
	if crashed || slices.ContainsFunc(x.state.Open, func(p *engine.Progress) bool { return p.InCommit }) {
		if err := x.breakLocks(ctx, x.home); err != nil {
			return err
		}
	}
	if err := x.removeHalfMade(); err != nil {
		return err
	}
	for _, p := range slices.Clone(x.state.Open) {
		if err := x.recoverPhase(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (x *Execution) recoverPhase(ctx context.Context, p *engine.Progress) error {
	if err := x.pursue(ctx, p, func(engine.Deed) bool { return p.ToLand }); err != nil || p.ToLand || x.state.Progress(p.ID) != p {
		return err
	}
	if p.Dir != "" && !exists(p.Dir) {
		return x.close(p, worktreeGone(p, workspace.New(git.Repo{}, x.jobName(p.Dir)).WorkRef()))
	}
	ws, err := x.workspace(p)
	if err != nil {
		return err
	}
	if p.Dir != "" {
		// No git but belay's runs there.
		ws.BreakLocks(ctx)
	}
	if err := verify.Recover(ws.StateDir(), ws.Root); err != nil {
		return err
	}
	if p.InCommit || !p.Attended && p.Dir == "" {
		if done, err := x.recoverCommit(ctx, ws, p); done || err != nil {
			return err
		}
	}
	if p.Step == nil {
		if lost, _ := inbox.Posted(ws.Repo); lost != nil && lost.Phase == p.ID && !p.Unguarded {
			// What that step did is as unknown as if there were no journal at all.
			return x.record(engine.Event{Kind: engine.Dropped, Phase: p.ID, Text: "the journal has lost its last step"})
		}
		if err := errors.Join(inbox.Clear(ws.Root), inbox.Withdraw(ws.Repo)); err != nil {
			return err
		}
	}
	if p.Attended {
		if p.Unguarded || p.Stale || p.Blocked != nil || x.home.Branch() != x.state.Run.Branch {
			return nil
		}
		return x.guardAfterStep(p)
	}
	if p.Step != nil {
		x.mu.Lock()
		err := x.endStep(ws.Repo, p.Step, engine.Answer{Outcome: engine.Lost, Reason: "belay was stopped"})
		x.mu.Unlock()
		if err != nil {
			return err
		}
	}
	if !p.CheckingSince.IsZero() && !p.Dirty {
		if _, err := ws.Wake(ctx, p.Audit.Tree, time.Time{}); err != nil {
			return err
		}
		if err := x.record(engine.Event{Kind: engine.Resumed, Phase: p.ID}); err != nil {
			return err
		}
	}
	return x.pursue(ctx, p, func(do engine.Deed) bool {
		_, audit := do.(engine.AuditWork)
		return audit && (p.Unguarded || p.InCommit || p.Restore != "" || !p.CheckingSince.IsZero())
	})
}

// pursue carries out a phase's actions for as long as they are wanted.
func (x *Execution) pursue(ctx context.Context, p *engine.Progress, wanted func(engine.Deed) bool) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	for {
		actions := x.state.Decide(x.file.Plan, time.Now())
		i := slices.IndexFunc(actions, func(a engine.Action) bool { return a.Phase == p.ID })
		if i < 0 || x.state.Progress(p.ID) != p || !wanted(actions[i].Do) {
			return nil
		}
		if err := x.carryOut(ctx, actions[i]); err != nil {
			return err
		}
	}
}

// recoverCommit finds out whether a phase was committed without the journal
// hearing of it. If so it finishes the phase; if not it takes back its marks.
func (x *Execution) recoverCommit(ctx context.Context, ws *workspace.Workspace, p *engine.Progress) (done bool, err error) {
	made, atHead, err := x.findCommit(ctx, ws, p)
	if err != nil {
		return false, err
	}
	if made != nil && atHead && p.InCommit {
		// Checks have not seen what a hook may have put into it.
		rewritten, err := ws.Rewritten(ctx, p.Audit.Tree, made.ID)
		if err != nil {
			return false, err
		}
		if len(rewritten) > 0 || p.Dir != "" {
			if err := ws.MoveHead(ctx, made.ID, p.Head, "check again"); err != nil {
				return false, err
			}
			made = nil
		}
	}
	if made != nil {
		if err := ws.Committed(ctx, "HEAD", false); err != nil {
			return false, err
		}
		if x.file, err = x.file.Reload(); err != nil {
			return false, err
		}
		finished := engine.Event{Kind: engine.Finished, Phase: p.ID, Commit: &engine.Commit{
			ID: made.ID, Parent: made.Parent, Subject: made.Subject, Verified: made.Trailers[trailerVerified],
		}}
		if later, _ := inbox.Posted(ws.Repo); later != nil || !p.InCommit {
			// The journal has lost its end, so the signs of a phase under way are
			// those of a later one, and must stay.
			return true, x.record(finished)
		}
		return true, x.close(p, finished)
	}
	if !p.InCommit {
		return false, nil
	}
	if err := x.unmark(p); err != nil {
		return false, err
	}
	return false, x.record(engine.Event{Kind: engine.Resumed, Phase: p.ID})
}

// findCommit returns the phase's commit if the branch has it.
func (x *Execution) findCommit(ctx context.Context, ws *workspace.Workspace, p *engine.Progress) (made *git.Logged, atHead bool, err error) {
	const farthest = 1000
	if p.Dir == "" && ws.Branch() != x.state.Run.Branch {
		return nil, false, nil
	}
	log, err := ws.Log(ctx, p.Head+"..HEAD", farthest)
	if err != nil {
		// A commit that is gone, as after a rewrite of history, has no successors.
		if head, lookErr := ws.Resolve(ctx, p.Head+"^{commit}"); head == "" {
			err = lookErr
		}
	}
	if err != nil || len(log) == 0 {
		return nil, false, err
	}
	first := log[len(log)-1]
	if first.Parent != p.Head || first.Trailers[trailerPlan] != text.Line(x.file.Name) || first.Trailers[trailerPhase] != text.Line(p.ID) {
		return nil, false, nil
	}
	return &first, len(log) == 1, nil
}

// unmark takes back the marks that were written for a commit that was not made.
func (x *Execution) unmark(p *engine.Progress) error {
	name, frozen := x.frozen.load()
	if p.Dir != "" || name != x.file.Name {
		return nil
	}
	was, err := planfile.Read(x.planRoot(), x.file.Path, reader(frozen))
	if err != nil {
		return err
	}
	now, err := x.file.Reload()
	if err != nil {
		return err
	}
	if now.Fingerprint() != was.Fingerprint() {
		// The user has edited the plan since, and that stays.
		if was, err = now.Mark(unearned(was.Plan, now.Plan)...); err != nil {
			return err
		}
	}
	x.file = was
	for _, source := range was.Sources {
		if !same(readIfAny(source.Path), source.Data) {
			if err := x.frozen.put(source); err != nil {
				return err
			}
		}
	}
	return nil
}

// planRoot is the root of the work tree that holds the plan being marked.
func (x *Execution) planRoot() string {
	if _, ok := within(x.home.Root, x.file.Path); ok {
		return x.home.Root
	}
	return x.project.Root
}

func (x *Execution) breakLocks(ctx context.Context, ws *workspace.Workspace, branches ...string) error {
	for _, lock := range ws.BreakLocks(ctx, branches...) {
		if err := x.warn("", "Removed %s, which a git that was killed had left.", x.shown(lock)); err != nil {
			return err
		}
	}
	return nil
}
