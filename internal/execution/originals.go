package execution

import (
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/engine"
	"belay/internal/git"
	"belay/internal/verify"
	"belay/internal/workspace"
)

// A testAudit is what the work did to the tests that were there when the phase
// began, and to those that its red step wrote.
type testAudit struct {
	verify.TestAudit
	// files are all that it names, and red those that the red step wrote.
	files, red []string
	// id stands for what the files now hold.
	id string
}

func auditTests(ctx context.Context, ws *workspace.Workspace, p *engine.Progress, tree string, changes []git.Change, checks []string) (audit testAudit, err error) {
	audit.TestAudit, err = compareTests(ctx, ws, p.From, changes, checks)
	if err != nil {
		return audit, err
	}
	if p.RedTree != "" {
		written, err := ws.Diff(ctx, p.RedFrom, p.RedTree)
		if err != nil {
			return audit, err
		}
		since, err := ws.Diff(ctx, p.RedTree, tree)
		if err != nil {
			return audit, err
		}
		byRed := git.Paths(written)
		since = slices.DeleteFunc(since, func(c git.Change) bool { _, ok := slices.BinarySearch(byRed, c.Path); return !ok })
		red, err := compareTests(ctx, ws, p.RedTree, since, checks)
		if err != nil {
			return audit, err
		}
		audit.Originals = slices.DeleteFunc(audit.Originals, func(o verify.Original) bool {
			return slices.ContainsFunc(red.Originals, func(r verify.Original) bool { return r.Path == o.Path })
		})
		audit.Originals, audit.Suspect = append(audit.Originals, red.Originals...), append(audit.Suspect, red.Suspect...)
		audit.red, changes = touched(red), slices.Concat(changes, since)
	}
	if audit.files = touched(audit.TestAudit); len(audit.files) == 0 {
		return audit, nil
	}
	var contents strings.Builder
	for _, c := range changes {
		if _, ok := slices.BinarySearch(audit.files, c.Path); ok {
			contents.WriteString(c.Path + "\x00" + c.New + "\x00")
		}
	}
	audit.id = sum([]byte(contents.String()))
	return audit, nil
}

func compareTests(ctx context.Context, ws *workspace.Workspace, from string, changes []git.Change, checks []string) (verify.TestAudit, error) {
	byPath := make(map[string]git.Change, len(changes))
	list := make([]verify.Change, len(changes))
	for i, c := range changes {
		byPath[c.Path], list[i] = c, verify.Change{Path: c.Path, Kind: verify.Modified}
		if c.Old == "" {
			list[i].Kind = verify.Added
		} else if c.New == "" {
			list[i].Kind = verify.Deleted
		}
	}
	// The work tree holds the newer tree, which spares git all but the changed files.
	after := func(path string) ([]byte, error) {
		if data := readIfAny(filepath.Join(ws.Root, path)); data != nil {
			return data, nil
		}
		return nil, fs.ErrNotExist
	}
	before := func(path string) ([]byte, error) {
		if _, changed := byPath[path]; changed {
			return ws.ReadFile(ctx, from, path)
		}
		return after(path)
	}
	audit, err := verify.AuditTests(list, checks, before, after)
	for i, o := range audit.Originals {
		switch byPath[o.Path].OldMode {
		case "100755":
			audit.Originals[i].Mode = 0o755
		case "120000":
			audit.Originals[i].Mode = fs.ModeSymlink
		}
	}
	return audit, err
}

// touched returns the files of a test audit, sorted.
func touched(audit verify.TestAudit) []string {
	names := map[string]bool{}
	for _, o := range audit.Originals {
		names[o.Path] = true
	}
	for _, name := range audit.Suspect {
		names[name] = true
	}
	return slices.Sorted(maps.Keys(names))
}
