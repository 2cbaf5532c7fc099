package execution

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/atomicfile"
	"belay/internal/exit"
	"belay/internal/plan"
	"belay/internal/plan/planfile"
)

// A branchChoice is the branch that a run works on, and how to get there.
type branchChoice struct {
	name string
	// at is the commit that it is at, or "" if it has still to be made.
	at string
	// behind is set if all that it holds is in HEAD too, as after a merge.
	behind bool
	// file is the plan as the branch has it, if that is not the one at hand.
	file *planfile.File
}

func (x *Execution) chooseBranch(ctx context.Context, pre *Preflight) (err error) {
	req, current, b := pre.request, pre.survey.Branch, &pre.branch
	if b.name, err = x.branchName(ctx, req, current); err != nil {
		return err
	}
	if b.name == current {
		b.at = pre.survey.Head
		if x.goingApart(req) {
			return exit.Refused.Errorf("the branch %s is checked out here, so it cannot be in a worktree too.\n"+
				"Switch to another, or name another for the run with --branch", current)
		}
		return nil
	}
	if valid, err := x.home.ValidBranch(ctx, b.name); err != nil || !valid {
		return cmp.Or(err, exit.Refused.Errorf("%q cannot be the name of a branch. Give another with --branch", b.name))
	}
	if b.at, err = x.home.Resolve(ctx, "refs/heads/"+b.name); b.at == "" || err != nil {
		return err
	}
	if there := x.home.CheckedOut(b.name); there != "" && there != x.beside(x.home.Name()) {
		return exit.Refused.Errorf("the branch %s is checked out in %s. Nothing was changed.\nRun belay there, or name another branch with --branch", b.name, there)
	}
	if b.behind, err = x.home.IsAncestor(ctx, b.at, pre.survey.Head); b.behind || err != nil || x.file.Next() == nil {
		return err
	}

	// The branch has work of its own. Going on with it must not undo the user's.
	if b.file, err = x.planAt(ctx, b.at); b.file == nil || err != nil {
		return err
	}
	if b.file.Fingerprint() != x.file.Fingerprint() || len(unearned(b.file.Plan, x.file.Plan)) > 0 {
		return exit.Refused.Errorf("the branch %s holds an earlier run, of a %s that differs from this one. Nothing was changed.\n"+
			"Go on with that run (git switch %[1]s), or start afresh with --branch NAME", b.name, x.file.Name)
	}
	return nil
}

func (x *Execution) branchName(ctx context.Context, req Request, current string) (string, error) {
	last := x.state.Run
	switch {
	case req.Branch != "":
		return req.Branch, nil
	case !req.Driver.Unattended():
		return current, nil
	case last.Driver.Unattended() && last.Branch == current && !x.goingApart(req), x.home.Root != x.project.Root:
		return current, nil
	}
	if id, err := x.home.Resolve(ctx, "refs/heads/rpk/"+x.file.Slug); id != "" || err != nil {
		return "rpk/" + x.file.Slug, err
	}
	return x.Settings.BranchPrefix + x.file.Slug, nil
}

// planAt returns the plan as a commit has it, or nil if it has none that reads.
func (x *Execution) planAt(ctx context.Context, commit string) (*planfile.File, error) {
	if _, tracked := x.inTree(x.file.Path); !tracked {
		return nil, nil
	}
	var failure error
	file, err := planfile.Read(x.planRoot(), x.file.Path, func(path string) ([]byte, error) {
		name, ok := x.inTree(path)
		if !ok {
			return os.ReadFile(path)
		}
		data, err := x.home.ReadFile(ctx, commit, name)
		if !errors.Is(err, fs.ErrNotExist) {
			failure = cmp.Or(failure, err)
		}
		return data, err
	})
	if err != nil {
		return nil, failure
	}
	return file, nil
}

// enter checks out the run's branch in the plan's work tree.
func (x *Execution) enter(ctx context.Context, pre *Preflight) error {
	b := pre.branch
	if b.name == x.home.Branch() {
		return nil
	}
	err := x.home.Switch(ctx, b.name, b.at == "" || b.behind)
	if ctx.Err() != nil {
		return cmp.Or(x.breakLocks(ctx, x.home, b.name), ctx.Err())
	}
	if err != nil {
		return exit.Refused.Errorf("cannot switch to the branch %s: %w", b.name, err)
	}
	return nil
}

// moveApart makes a worktree of its own the home of the run. The plan goes with
// it as the user has it, committed or not.
func (x *Execution) moveApart(ctx context.Context, pre *Preflight) error {
	b, commit := pre.branch, ""
	if b.at == "" || b.behind {
		commit = pre.survey.Head
	}
	staged, err := x.stagedPlan(ctx)
	if err != nil {
		return err
	}
	fresh, err := x.addWorktree(ctx, pre.Root, b.name, commit)
	if err != nil {
		return err
	}
	for _, source := range x.file.Sources {
		name, _ := x.inTree(source.Path)
		if fresh && b.file == nil && slices.Contains(staged, name) {
			if err := atomicfile.Write(filepath.Join(pre.Root, name), source.Data, 0o644); err != nil {
				return err
			}
		}
	}
	if copied := filepath.Join(pre.Root, x.file.Name); x.file.Format != plan.Blocks && len(staged) > 0 {
		if x.file, err = planfile.Load(pre.Root, copied); err != nil {
			return err
		}
	}
	if err := x.setHome(pre.Root); err != nil {
		return err
	}
	head, _, err := x.home.Head(ctx)
	if err != nil {
		return err
	}
	return x.setUp(ctx, x.home, "", head)
}
