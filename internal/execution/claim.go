package execution

import (
	"context"
	"slices"
	"time"

	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/plan"
	"belay/internal/text"
	"belay/internal/workspace"
)

// claim decides whose the changes in the work tree are, and refuses to build on
// the user's.
func (x *Execution) claim(ctx context.Context, pre *Preflight) error {
	req, s, p := pre.request, pre.survey, underWay(x.state)
	if x.goingApart(req) {
		if p != nil {
			return exit.Refused.Errorf("phase %s is under way in this checkout.\nFinish it here first: %s", p.ID, x.state.Again())
		}
		return nil
	}
	if err := x.claimFromOthers(ctx, pre); err != nil {
		return err
	}
	if p != nil && x.outOfTurn(p) {
		pre.drop = append(pre.drop, engine.Event{Plan: x.file.Name, Phase: p.ID, Text: "an earlier phase is open again"})
		s.Changed, s.Ours, p = append(s.Changed, s.Ours...), nil, nil
		req.Adopt = req.Adopt || x.file.Format == plan.Blocks
	}
	if x.resuming(req) && !req.Adopt && p != nil {
		pre.survey = nil
		return nil
	}
	if err := x.refuseLeftovers(ctx, pre, p); err != nil {
		return err
	}

	pre.Untracked = s.Untracked
	switch first := x.state.First(x.file.Plan); {
	case req.Adopt:
		x.adopt(pre, time.Time{})
	case p == nil && first != nil && begunByHand(x.file.Plan, first):
		// Untracked files from before the last commit were not made for this phase.
		since, err := x.home.CommitTime(ctx, s.Head)
		x.adopt(pre, since)
		return err
	case len(s.Changed) == 0:
	case p == nil && (first == nil || x.awaitsCommit(s)), p != nil && p.Blocked != nil:
		// Nothing will be committed over these changes.
	case p != nil && p.Mended && len(s.Unstaged) == 0:
		pre.Adopted = s.Changed
	default:
		return exit.Refused.Errorf("the work tree has changes of yours, which must not end up in a phase's commit: %s.\n"+
			"Nothing was changed. Commit or stash them, or take them as the next phase's work with --adopt", text.List(s.Changed))
	}
	return nil
}

// adopt takes the changed files as the first phase's work, and those untracked
// ones that were written at or after since.
func (x *Execution) adopt(pre *Preflight, since time.Time) {
	pre.Adopted, pre.Untracked = pre.survey.Changed, nil
	for _, name := range pre.survey.Untracked {
		if x.home.Adoptable(name, since) {
			pre.Adopted = append(pre.Adopted, name)
		} else {
			pre.Untracked = append(pre.Untracked, name)
		}
	}
	pre.survey.Untracked = pre.Untracked
}

// awaitsCommit reports whether the tree holds a finished phase that was left for
// the user to commit.
func (x *Execution) awaitsCommit(s *workspace.Survey) bool {
	u := x.state.Uncommitted
	return u != nil && u.Head == s.Head && len(s.Ours) > 0
}

// refuseLeftovers refuses to begin a phase on top of an earlier one's work,
// whether that is finished or has lost its journal.
func (x *Execution) refuseLeftovers(ctx context.Context, pre *Preflight, open *engine.Progress) error {
	s := pre.survey
	switch {
	case open != nil:
		return nil
	case x.awaitsCommit(s) && !pre.request.NoCommit:
		return exit.Refused.Errorf("phase %s is done but not committed, and a commit holds one phase. Nothing was changed.\n"+
			"Commit it first: git add -A && git commit", x.state.Uncommitted.Phase)
	case len(pre.drop) > 0 || !x.home.UnderWay():
		return nil
	}
	if err := x.doubtMarks(ctx, pre); err != nil || pre.request.Adopt || len(s.Changed)+len(s.Untracked)+len(pre.reopen) == 0 {
		return err
	}
	return exit.Refused.Errorf("a phase was under way here, but its journal is gone. Its work is still in the tree: %s.\n"+
		"Take that as the next phase's work with --adopt, or leave it out with: belay abort",
		text.List(slices.Concat(s.Changed, s.Untracked, x.home.LeftOut)))
}

// begunByHand reports whether the plan shows work on a phase that belay did not begin.
func begunByHand(pl *plan.Plan, ph *plan.Phase) bool {
	switch pl.Format {
	case plan.Table:
		return slices.ContainsFunc(ph.Tasks, func(t plan.Task) bool { return t.State == plan.Started })
	case plan.Blocks:
		return ph.State == plan.Started
	default:
		return false
	}
}

// outOfTurn reports whether a phase that is under way has to wait for one that
// has been opened again, as when a plan is started over.
func (x *Execution) outOfTurn(p *engine.Progress) bool {
	ph, first := x.file.Phase(p.ID), x.file.Next()
	if ph == nil || first == nil || first == ph || ph.DependenciesNamed || p.Final {
		return false
	}
	left := x.state.Left(x.file.Plan)
	return len(left) > 0 && left[0] != ph
}

// claimFromOthers refuses to mix this plan's work with another's.
func (x *Execution) claimFromOthers(ctx context.Context, pre *Preflight) error {
	for name, other := range x.journal.States.Plans {
		p := underWay(other)
		if other == x.state || p == nil || homeOf(other) != "" {
			continue
		}
		work, err := x.workOf(ctx, p)
		if err != nil {
			return err
		}
		dirty := slices.Concat(pre.survey.Changed, pre.survey.Untracked)
		work = slices.DeleteFunc(work, func(file string) bool { return file == name || !slices.Contains(dirty, file) })
		if len(work) > 0 && !pre.request.Adopt {
			return exit.Refused.Errorf("phase %s of %s has unfinished work here: %s.\nFinish it (%s), or shelve it (belay skip --plan %[2]s %[1]s WHY)",
				p.ID, name, text.List(work), other.Again())
		}
		pre.drop = append(pre.drop, engine.Event{Plan: name, Phase: p.ID, Text: "another plan was taken up"})
	}
	return nil
}

// doubtMarks finds the marks that were set since the last commit. With the
// journal gone, they may be an agent's.
func (x *Execution) doubtMarks(ctx context.Context, pre *Preflight) error {
	committed, err := x.planAt(ctx, "HEAD")
	if committed != nil && x.file.Format != plan.Blocks {
		pre.reopen = unearned(committed.Plan, x.file.Plan)
	}
	return err
}
