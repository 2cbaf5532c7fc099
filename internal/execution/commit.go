package execution

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/atomicfile"
	"belay/internal/engine"
	"belay/internal/git"
	"belay/internal/plan/planfile"
	"belay/internal/text"
	"belay/internal/verify"
	"belay/internal/workspace"
)

// The trailers of a phase's commit.
const (
	trailerPlan     = "Belay-Plan"
	trailerPhase    = "Belay-Phase"
	trailerStep     = "Belay-Step"
	trailerVerified = "Belay-Verified"
)

// commit marks a phase done and commits it, or leaves both as they were.
func (x *Execution) commit(ctx context.Context, p *engine.Progress, do engine.MakeCommit) error {
	ws, err := x.workspace(p)
	if err != nil {
		return err
	}
	marked, noCommit, err := x.prepareCommit(p, do)
	if err != nil {
		return err
	}
	made := &engine.Commit{Verified: text.Line(do.Verified), At: do.At}
	if noCommit {
		if err := marked.Save(); err != nil {
			return err
		}
		return x.finish(p, marked, made)
	}
	staged, err := x.writePlan(ctx, ws, p, marked)
	if err != nil {
		return err
	}
	message := commitMessage(do.Message, marked.Name, p, made.Verified)
	made.Parent = p.Head
	made.Subject, _, _ = strings.Cut(message, "\n")

	reused, err := x.reuse(ctx, ws, p, do.Reuse, staged)
	if err != nil {
		return err
	}
	hooked := false
	if !reused {
		var rejected *engine.Commit
		if hooked, rejected, err = x.gitCommit(ctx, ws, p, do, message, staged); err != nil {
			return err
		}
		if rejected != nil {
			return cmp.Or(x.unmark(p), x.record(engine.Event{Kind: engine.Rejected, Phase: p.ID, Commit: rejected}))
		}
	}

	var tree string
	if made.ID, tree, err = ws.Head(ctx); err != nil {
		return err
	}
	// The commit differs from the tree that passed only in the plan.
	if err := verify.Remember(x.home.StateDir(), tree, do.Passed); err != nil {
		return err
	}
	if err := ws.Committed(ctx, made.ID, !hooked && !reused); err != nil {
		return err
	}
	if p.Dir != "" {
		return x.record(engine.Event{Kind: engine.Committed, Phase: p.ID, Commit: made})
	}
	x.committed.id, x.committed.tree = made.ID, tree
	// A formatter among the hooks may have had the plan too.
	if marked, err = marked.Reload(); err != nil {
		return err
	}
	return x.finish(p, marked, made)
}

// prepareCommit journals the commit to come, and returns the plan as it will be.
func (x *Execution) prepareCommit(p *engine.Progress, do engine.MakeCommit) (marked *planfile.File, noCommit bool, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := cmp.Or(x.guardPlan(p.ID), x.freeze()); err != nil {
		return nil, false, err
	}
	if marked, err = x.file.Mark(do.Marks...); err != nil {
		return nil, false, err
	}
	return marked, x.state.Run.NoCommit, x.recordLocked(engine.Event{Kind: engine.Committing, Phase: p.ID})
}

func (x *Execution) finish(p *engine.Progress, marked *planfile.File, made *engine.Commit) error {
	x.mu.Lock()
	x.file = marked
	x.mu.Unlock()
	return x.close(p, engine.Event{Kind: engine.Finished, Commit: made})
}

// writePlan writes the marked plan into a phase's work tree, and returns those
// of its files that go into the commit.
func (x *Execution) writePlan(ctx context.Context, ws *workspace.Workspace, p *engine.Progress, marked *planfile.File) (staged []string, err error) {
	if staged, err = x.stagedPlan(ctx); err != nil {
		return nil, err
	}
	if p.Dir == "" {
		if err := marked.Save(); err != nil {
			return nil, err
		}
	}
	for _, source := range marked.Sources {
		name, _ := x.inTree(source.Path)
		if _, here := within(ws.Root, source.Path); here || !slices.Contains(staged, name) {
			continue
		}
		if err := atomicfile.Write(filepath.Join(ws.Root, name), source.Data, 0o644); err != nil {
			return nil, err
		}
	}
	return staged, nil
}

// stagedPlan returns the plan's files that are committed: those that lie in the
// work tree and are not ignored.
func (x *Execution) stagedPlan(ctx context.Context) ([]string, error) {
	if x.staged == nil && len(x.home.LeftOut) > 0 {
		ignored, err := x.home.Ignored(ctx, x.home.LeftOut)
		if err != nil {
			return nil, err
		}
		x.staged = slices.DeleteFunc(slices.Clone(x.home.LeftOut), func(name string) bool { return slices.Contains(ignored, name) })
	}
	return x.staged, nil
}

func commitMessage(message, planName string, p *engine.Progress, verified string) string {
	subject, body, _ := strings.Cut(strings.TrimSpace(text.Plain(message)), "\n")
	message = text.Line(subject) + "\n\n"
	// Only belay writes its trailers, so a line of the plan's cannot pass for one.
	lines := slices.DeleteFunc(strings.Split(body, "\n"), func(line string) bool {
		return strings.HasPrefix(strings.ToLower(strings.TrimSpace(line)), "belay-")
	})
	if body = strings.TrimSpace(strings.Join(lines, "\n")); body != "" {
		message += body + "\n\n"
	}
	message += fmt.Sprintf("%s: %s\n%s: %s\n", trailerPlan, text.Line(planName), trailerPhase, text.Line(p.ID))
	if p.Final {
		message += fmt.Sprintf("%s: %s\n", trailerStep, engine.Final)
	}
	return message + fmt.Sprintf("%s: %s\n", trailerVerified, verified)
}

// reuse puts back a commit that a hook rewrote, if it holds the very work that
// has now passed. Committing again could only have the hook rewrite it again.
func (x *Execution) reuse(ctx context.Context, ws *workspace.Workspace, p *engine.Progress, commit string, staged []string) (bool, error) {
	if commit == "" {
		return false, nil
	}
	if differs, err := ws.Rewritten(ctx, p.Audit.Tree, commit); len(differs) > 0 || err != nil {
		return false, err
	}
	if err := ws.Reset(ctx, commit, staged); err != nil {
		return false, err
	}
	return true, ws.MoveHead(ctx, p.Head, commit, "checked again")
}

// gitCommit has git make the commit. If the user's hooks refuse it, or change
// what was checked, no commit stays and rejected says why.
func (x *Execution) gitCommit(ctx context.Context, ws *workspace.Workspace, p *engine.Progress, do engine.MakeCommit, message string, staged []string) (hooked bool, rejected *engine.Commit, err error) {
	req := git.CommitRequest{Message: message, Timeout: x.Settings.CheckTimeout}
	x.mu.Lock()
	hooks, err := x.hooks.Find(ctx, *x.project.Repo)
	x.mu.Unlock()
	if err != nil {
		return false, nil, err
	}
	if hooks == "" {
		return false, nil, ws.Commit(ctx, p.Audit.Tree, staged, req)
	}
	req.Ledger, req.Hooks = x.Ledger(), hooks

	err = ws.Commit(ctx, p.Audit.Tree, staged, req)
	refusal, refused := errors.AsType[*git.HookError](err)
	x.pinHooks(refused && !p.AllowTestChanges)
	if refused {
		wake, err := ws.Wake(ctx, p.Audit.Tree, time.Time{})
		if err != nil {
			return true, nil, err
		}
		return true, &engine.Commit{Output: text.Plain(refusal.Output), Rewrote: named(wake.Rewrote)}, nil
	}
	if err != nil {
		return true, nil, err
	}

	id, tree, err := ws.Head(ctx)
	if err != nil {
		return true, nil, err
	}
	rewritten, err := ws.Rewritten(ctx, p.Audit.Tree, id)
	if err != nil {
		return true, nil, err
	}
	wake, err := ws.Wake(ctx, tree, time.Time{})
	switch {
	case err != nil, len(rewritten)+len(wake.Rewrote) == 0:
		return true, nil, err
	case len(rewritten) == 0 && do.Revert:
		return true, nil, ws.Restore(ctx, wake.Tree, tree)
	default:
		rejected = &engine.Commit{ID: id, Rewrote: named(append(rewritten, wake.Rewrote...))}
		return true, rejected, ws.MoveHead(ctx, id, p.Head, "check again")
	}
}

// pinHooks keeps the hooks from the fix that follows a refusal, or lets them go.
func (x *Execution) pinHooks(pin bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if pin {
		x.hooks.Pin()
	} else {
		x.hooks.Release()
	}
}
