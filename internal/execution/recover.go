package execution

import (
	"context"
	"slices"
	"time"

	"belay/internal/engine"
	"belay/internal/git"
	"belay/internal/plan/planfile"
	"belay/internal/text"
	"belay/internal/verify"
	"belay/internal/workspace"
)

// restoreAfterCrash puts back the plan and the settings if belay was killed
// while an agent of its own could change them, or if a step of a conversation
// has left the plan unreadable. It returns that plan's name.
func (x *Execution) restoreAfterCrash() (name string, warnings []string, err error) {
	for _, s := range x.journal.States.Plans {
		i := slices.IndexFunc(s.Open, func(p *engine.Progress) bool { return p.Unguarded })
		if i < 0 {
			continue
		}
		if s.Open[i].Attended {
			// On another branch the plan may rightly be missing.
			if _, err := x.project.load(x.project.Root, x.project.PathOf(s.Name)); err == nil || s.Run.Branch != x.project.Repo.Branch() {
				continue
			}
		}
		frozenName, sources := x.frozen.load()
		if frozenName != s.Name {
			x.frozen.held = nil
			continue
		}
		if p := s.Open[i]; p.Attended || p.AllowTestChanges || p.Dir != "" {
			sources = sources[:len(sources)-1]
		}
		warnings, err = x.restore(sources)
		return s.Name, warnings, err
	}
	return "", nil, nil
}

// recover brings each phase that was cut short to a state from which the engine
// can go on, and in which the work tree is safe to hand back to the user.
func (x *Execution) recover(ctx context.Context) error {
	crashed := x.state.Live && x.state.Run.Driver.Unattended()
	if crashed || slices.ContainsFunc(x.state.Open, func(p *engine.Progress) bool { return p.InCommit }) {
		if err := x.breakLocks(ctx, x.home); err != nil {
			return err
		}
	}
	for _, p := range slices.Clone(x.state.Open) {
		if err := x.recoverPhase(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (x *Execution) recoverPhase(ctx context.Context, p *engine.Progress) error {
	if p.Dir != "" && !exists(p.Dir) && !p.ToLand {
		return x.close(p, engine.Event{Kind: engine.Dropped, Text: "its worktree is gone; its work is in the history of " + workspace.New(git.Repo{}, x.jobName(p.Dir)).WorkRef()})
	}
	if p.ToLand {
		return x.pursue(ctx, p, func(do engine.Deed) bool { return p.ToLand })
	}
	ws, err := x.workspace(p)
	if err != nil {
		return err
	}
	if err := verify.Recover(ws.StateDir(), ws.Root); err != nil {
		return err
	}
	if p.InCommit || !p.Attended && p.Dir == "" {
		if done, err := x.recoverCommit(ctx, ws, p); done || err != nil {
			return err
		}
	}
	if p.Attended {
		return nil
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
		return true, x.close(p, engine.Event{Kind: engine.Finished, Commit: &engine.Commit{
			ID: made.ID, Parent: made.Parent, Subject: made.Subject, Verified: made.Trailers[trailerVerified],
		}})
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
	if err != nil || len(log) == 0 {
		// A commit that is gone, as after a rewrite of history, has no successors.
		return nil, false, ctx.Err()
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
			if err := put(source); err != nil {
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

func (x *Execution) breakLocks(ctx context.Context, ws *workspace.Workspace) error {
	for _, lock := range ws.BreakLocks(ctx) {
		if err := x.warn("", "Removed %s, which a git that was killed had left.", x.shown(lock)); err != nil {
			return err
		}
	}
	return nil
}
