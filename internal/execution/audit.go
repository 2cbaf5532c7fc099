package execution

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"

	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/text"
	"belay/internal/verify"
	"belay/internal/workspace"
)

// mostNamed bounds each list of files in an event.
const mostNamed = 20

func named(files []string) []string { return files[:min(len(files), mostNamed)] }

// audit undoes what a step had no right to do, saves the work and reads its diff.
func (x *Execution) audit(ctx context.Context, p *engine.Progress, do engine.AuditWork) error {
	ws, err := x.workspace(p)
	if err != nil {
		return err
	}
	if !p.CheckingSince.IsZero() {
		if err := verify.Stop(ctx, ws.StateDir(), ws.Root); err != nil {
			return err
		}
	}
	if p.Unguarded {
		if err := x.guardAfterStep(p); err != nil {
			return err
		}
	}
	snap, conflicts, err := x.capture(ctx, ws, p)
	if err != nil {
		return err
	}
	if snap.Head != p.Head {
		return x.record(engine.Event{Kind: engine.Moved, Phase: p.ID, Commit: &engine.Commit{ID: snap.Head}})
	}
	if do.Restore != "" && do.Restore != snap.Tree {
		if err := x.putTree(ctx, ws, p, snap, do.Restore); err != nil {
			return err
		}
	}
	if snap.Tree != p.From && do.Restore == "" {
		ws.Save(ctx, p.Head, snap.Tree, "Phase "+text.Line(p.ID)+" after "+string(cmp.Or(p.Last, "its start")))
	}

	changes, err := ws.Diff(ctx, p.From, snap.Tree)
	if err != nil {
		return err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return slices.Contains(ws.LeftOut, c.Path) })
	files := git.Paths(changes)
	a := &engine.Audit{
		Tree: snap.Tree, Files: named(files), Changed: len(files),
		Secrets: named(snap.Secrets), Dependencies: named(snap.Dependencies), Submodules: named(snap.Submodules),
		Conflicts: conflicts,
	}
	for _, name := range p.Conflicts {
		// Not every conflict leaves markers, so a new one counts in any case.
		if do.Restore != "" && !p.Unguarded || hasMarkers(readIfAny(filepath.Join(ws.Root, name))) {
			a.Conflicts = append(a.Conflicts, name)
		}
	}
	if p.Discovered {
		a.Found = verify.FindFor(ws.Root, files, func(path string) ([]byte, error) { return ws.ReadFile(ctx, p.From, path) })
	}
	tests, err := auditTests(ctx, ws, p, snap.Tree, changes, slices.Concat(do.Checks, a.Found))
	if err != nil {
		return err
	}
	a.Suspect, a.Tests, a.Red, a.TestsID = named(tests.Suspect), named(tests.files), named(tests.red), tests.id
	a.Late = named(ws.Late())
	if slices.ContainsFunc(files, func(name string) bool { return path.Base(name) == ".gitignore" }) {
		hidden, err := ws.Hidden(ctx, snap.Tree)
		if err != nil {
			return err
		}
		a.Hidden = named(hidden)
	}
	return x.record(engine.Event{Kind: engine.Audited, Phase: p.ID, Audit: a})
}

// capture takes a snapshot, with git and the plan's copy in a worktree as they
// should be. It returns the files in which putting them so left conflicts.
func (x *Execution) capture(ctx context.Context, ws *workspace.Workspace, p *engine.Progress) (*workspace.Snapshot, []string, error) {
	ownAgent := p.Unguarded && !p.Attended
	if p.Dir != "" && !ownAgent {
		if err := ws.PutHead(ctx, "", p.Head); err != nil {
			return nil, nil, err
		}
	}
	snap, err := x.snapshot(ctx, ws, p)
	if err != nil {
		return nil, nil, err
	}
	var repair workspace.Repair
	if ownAgent {
		if repair, err = x.repairGit(ctx, ws, p, snap); err != nil {
			return nil, nil, err
		}
		if repair.Moved || repair.Replayed {
			if snap, err = x.snapshot(ctx, ws, p); err != nil {
				return nil, nil, err
			}
		}
	} else if p.Dir == "" {
		if err := x.sameLine(ctx, p, snap); err != nil {
			return nil, nil, err
		}
	}
	if p.Dir != "" && len(snap.Tampered) > 0 {
		for _, name := range snap.Tampered {
			if edited := readIfAny(filepath.Join(ws.Root, name)); ownAgent && edited != nil {
				told, err := x.setAside(filepath.Join(x.project.Root, name), edited)
				if err = cmp.Or(err, x.warn(p.ID, "%s", told)); err != nil {
					return nil, nil, err
				}
			}
		}
		err = ws.Reset(ctx, p.Head, snap.Tampered)
	}
	return snap, repair.Conflicts, err
}

// snapshot reads the work, and tells the user what became of their own files.
func (x *Execution) snapshot(ctx context.Context, ws *workspace.Workspace, p *engine.Progress) (*workspace.Snapshot, error) {
	snap, err := ws.Snapshot(ctx, p.Head)
	if err == nil && len(snap.PutBack) > 0 {
		err = x.warn(p.ID, "Put back your untracked files, which had been deleted: %s.", text.List(snap.PutBack))
	}
	if err == nil && len(snap.Taken) > 0 {
		err = x.warn(p.ID, "The step edited your untracked %s, so it goes into the commit. What you had is under %s.",
			text.List(snap.Taken), x.shown(ws.Original("")))
	}
	return snap, err
}

// repairGit undoes whatever belay's own agent has done with git.
func (x *Execution) repairGit(ctx context.Context, ws *workspace.Workspace, p *engine.Progress, snap *workspace.Snapshot) (workspace.Repair, error) {
	if err := x.breakLocks(ctx, ws); err != nil {
		return workspace.Repair{}, err
	}
	branch := ""
	if p.Dir == "" {
		branch = x.branch()
	}
	repair, err := ws.RepairHead(ctx, snap, branch, p.Head)
	if err == nil {
		err = ws.Unstage(ctx, p.Head)
	}
	switch {
	case err != nil:
	case repair.Kept != "":
		err = x.warn(p.ID, "The step made a commit of its own. Its work stays, the branch is back where it was, and the commit is kept as %s.", repair.Kept)
	case repair.Moved || repair.Replayed:
		err = x.warn(p.ID, "The step turned the work tree to another commit. It is back, with the step's work on top.")
	}
	return repair, err
}

func (x *Execution) branch() string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.state.Run.Branch
}

// sameLine refuses to go on with a phase in a work tree that the user has since
// turned to something else.
func (x *Execution) sameLine(ctx context.Context, p *engine.Progress, snap *workspace.Snapshot) error {
	if err := x.noOperation(); err != nil || snap.Branch == x.branch() {
		return err
	}
	if follows, err := x.home.IsAncestor(ctx, p.Head, snap.Head); follows || err != nil {
		return err
	}
	return x.wrongBranch(p)
}

func (x *Execution) wrongBranch(p *engine.Progress) error {
	return exit.Refused.Errorf("phase %s was begun on the branch %s, and another is checked out.\nGo back to it: git switch %[2]s", p.ID, x.branch())
}

func (x *Execution) noOperation() error {
	if op := x.home.Operation(); op != "" {
		return exit.Refused.Errorf("a git %s is under way here.\nFinish it, or give it up: git %[1]s --abort", op)
	}
	return nil
}

// putTree puts a tree in the place of the work, and keeps what that discards.
func (x *Execution) putTree(ctx context.Context, ws *workspace.Workspace, p *engine.Progress, snap *workspace.Snapshot, tree string) error {
	edits, err := ws.Rewritten(ctx, p.Audit.Tree, snap.Tree)
	if err != nil {
		return err
	}
	if len(edits) > 0 {
		ref, err := ws.Shelve(ctx, p.Head, snap.Tree, "Edits that were discarded from phase "+text.Line(p.ID))
		if err == nil && p.Unguarded {
			err = x.warn(p.ID, "The reviewer changed %s. That is discarded, and kept as %s.", text.List(edits), ref)
		}
		if err != nil {
			return err
		}
	}
	if err := ws.Restore(ctx, snap.Tree, tree); err != nil {
		return err
	}
	snap.Tree = tree
	if p.Dir == "" {
		return nil
	}
	if err := ws.Committed(ctx, p.Head, false); err != nil {
		return err
	}
	return x.setUp(ctx, ws, p.ID, p.Head)
}

func hasMarkers(data []byte) bool {
	data = append([]byte("\n"), data...)
	return bytes.Contains(data, []byte("\n<<<<<<< ")) || bytes.Contains(data, []byte("\n>>>>>>> "))
}
