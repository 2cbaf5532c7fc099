package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// A Change is one file of a phase's diff. A move is a deletion and an addition.
type Change struct {
	Path string
	Kind ChangeKind
}

// A ChangeKind says what happened to a file.
type ChangeKind int

// The kinds of change.
const (
	Added ChangeKind = iota
	Modified
	Deleted
)

// A Reader returns a file of one tree, or an error that wraps [fs.ErrNotExist].
type Reader func(path string) ([]byte, error)

// A TestAudit is what a phase did to the tests and to the checks' definitions.
// Both lists are sorted by path.
type TestAudit struct {
	// Originals is the overlay under which the checks run as they were. It is
	// empty if there is no need to run them so.
	Originals []Original
	// Suspect names the files that a reviewer should look at: deleted tests,
	// tests that lost lines or were switched off, and changed definitions.
	Suspect []string
}

// AuditTests audits the changes between two trees, for a phase with these
// checks. It reads each file at most once, and only those that could matter.
func AuditTests(changes []Change, checks []string, before, after Reader) (TestAudit, error) {
	a := &auditor{changes: changes, originals: map[string]Original{}, suspect: map[string]bool{}}
	a.before, a.after = a.memoize(before), a.memoize(after)
	a.reach = sync.OnceValue(func() *reach { return reachOf(checks, a.before) })
	for _, c := range changes {
		a.audit(c)
	}
	a.hideNewTests()
	if strings.Contains(strings.Join(checks, "\n"), "make") {
		a.forceTargets()
	}
	if a.err != nil {
		return TestAudit{}, a.err
	}
	return TestAudit{
		Originals: slices.SortedFunc(maps.Values(a.originals), func(a, b Original) int { return strings.Compare(a.Path, b.Path) }),
		Suspect:   slices.Sorted(maps.Keys(a.suspect)),
	}, nil
}

type auditor struct {
	changes []Change
	// before and after return "" for an absent file, and keep an error in err.
	before, after func(file string) string
	err           error
	// reach is worked out only if it is needed, since that reads files.
	reach func() *reach
	// added holds the new tests by extension, once a deleted one has needed it.
	added map[string]*newTests

	originals map[string]Original
	suspect   map[string]bool
}

func (a *auditor) memoize(read Reader) func(string) string {
	files := map[string]string{}
	return func(file string) string {
		if _, ok := files[file]; !ok && fs.ValidPath(file) && file != "." && a.err == nil {
			data, err := read(file)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				a.err = fmt.Errorf("read %s for the audit: %w", file, err)
			}
			files[file] = string(data)
		}
		return files[file]
	}
}

// restore has the checks run with data in the file.
func (a *auditor) restore(file, data string) {
	a.originals[file] = Original{Path: file, Data: []byte(data)}
}

// hide has the checks run without the file.
func (a *auditor) hide(file string) { a.originals[file] = Original{Path: file, Absent: true} }

func (a *auditor) audit(c Change) {
	file, name := c.Path, path.Base(c.Path)
	if slices.Contains(folders(file), "node_modules") || strings.HasPrefix(file, "vendor/") {
		return
	}
	switch {
	case c.Kind == Added:
		if isFixture(file) || !a.switchesOff(file, a.after) {
			return
		}
		a.suspect[file] = true
		if a.hide(file); name == "pyproject.toml" {
			a.restore(file, mergeTOML("", a.after(file)))
		}
	case isFixture(file):
		a.auditTest(c)
	case oneOf(path.Ext(name), ".md", ".txt") && !IsTest(file):
	case isManifest(name) || len(a.reach().entries[file]) > 0:
		a.auditManifest(c)
	case isRunnerConfig(file) || a.reach().runs(file) && !IsTest(file):
		if old, now := a.before(file), a.after(file); c.Kind == Deleted || !slices.Equal(meaning(file, old), meaning(file, now)) {
			a.restore(file, old)
			a.suspect[file] = true
		}
	case IsTest(file):
		a.auditTest(c)
	case path.Ext(name) == ".rs":
		a.auditRust(c)
	case c.Kind == Modified && (a.nowSwitchesOff(file) || a.reach().mayRun(file) && gutted(file, a.before(file), a.after(file))):
		a.restore(file, a.before(file))
		a.suspect[file] = true
	}
}

// nowSwitchesOff reports whether a file switches tests off that did not before.
func (a *auditor) nowSwitchesOff(file string) bool {
	return a.switchesOff(file, a.after) && !a.switchesOff(file, a.before)
}

// auditTest audits a test that was there before.
func (a *auditor) auditTest(c Change) {
	file, old := c.Path, a.before(c.Path)
	if c.Kind == Deleted {
		if len(meaning(file, old)) == 0 && !isFixture(file) || path.Base(file) == ".gitkeep" {
			return
		}
		to, moved := a.movedTo(file)
		if moved && a.codeMoved(path.Dir(file), path.Dir(to)) {
			return // Back in its old place, it would not find what it tests.
		}
		a.restore(file, old)
		if !moved {
			a.suspect[file] = true
		}
		return
	}
	now := a.after(file)
	switch {
	case old == now: // Only the mode changed, which can keep a script from running.
		if strings.HasPrefix(old, "#!") {
			a.originals[file] = Original{Path: file, Data: []byte(old), Mode: 0o755}
		}
		return
	case weakened(file, old, now) || a.nowSwitchesOff(file):
		a.suspect[file] = true
	case a.selectsNew(old, now), len(meaning(file, old)) == 0:
		return // A check would fail for want of the new test, and nothing was lost.
	}
	a.restore(file, old)
}

// selectsNew reports whether a check picks a test by a name that only the new
// version of a file has.
func (a *auditor) selectsNew(old, now string) bool {
	return slices.ContainsFunc(a.reach().selected(), func(name string) bool {
		return strings.Contains(now, name) && !strings.Contains(old, name)
	})
}

// newTests indexes the new tests of one extension by the lines that they hold.
type newTests struct {
	holders map[string][]string
	count   map[string]int
}

// movedTo returns a new test that holds the most of a deleted one, if the new
// tests hold all of it between them, where a runner will still find it.
func (a *auditor) movedTo(file string) (to string, moved bool) {
	added := a.newTests(path.Ext(file))
	need, shares := map[string]int{}, map[string]int{}
	for _, line := range meaning(file, a.before(file)) {
		if need[line]++; need[line] > added.count[line] && !re(`^(public |internal )?class`).MatchString(line) {
			return "", false
		}
		// A line that many files have says nothing of where this one went.
		for _, holder := range added.holders[line][:min(len(added.holders[line]), 16)] {
			if shares[holder]++; shares[holder] > shares[to] {
				to = holder
			}
		}
	}
	shelved := re(`(?i)(^|/)([._]|(disabled?|skip(ped)?|old|bak|archived?|legacy|ignored?|broken|unused|testdata)[/_.-])`)
	return to, to != "" && isTestCase(to) == isTestCase(file) && (!shelved.MatchString(to) || shelved.MatchString(file)) &&
		switches(to, a.after(to)) <= switches(file, a.before(file))
}

func (a *auditor) newTests(ext string) *newTests {
	if a.added[ext] != nil {
		return a.added[ext]
	}
	added := &newTests{holders: map[string][]string{}, count: map[string]int{}}
	for _, c := range a.changes {
		if c.Kind != Added || path.Ext(c.Path) != ext || !IsTest(c.Path) {
			continue
		}
		for _, line := range meaning(c.Path, a.after(c.Path)) {
			added.count[line]++
			if holders := added.holders[line]; len(holders) == 0 || holders[len(holders)-1] != c.Path {
				added.holders[line] = append(holders, c.Path)
			}
		}
	}
	if a.added == nil {
		a.added = map[string]*newTests{}
	}
	a.added[ext] = added
	return added
}

// codeMoved reports whether files other than tests went from one folder to the
// other.
func (a *auditor) codeMoved(from, to string) bool {
	in := func(dir string, kind ChangeKind) bool {
		// A Java package's code is in the folder that mirrors its tests'.
		dir = strings.Replace(dir, "src/test/", "src/main/", 1)
		for oneOf(path.Base(dir), "tests", "test", "__tests__", "__snapshots__", "testdata") {
			dir = path.Dir(dir)
		}
		return slices.ContainsFunc(a.changes, func(c Change) bool {
			return c.Kind == kind && path.Dir(c.Path) == dir && !IsTest(c.Path)
		})
	}
	return from != to && in(from, Deleted) && in(to, Added)
}

// forceTargets has make run a target though a new file or folder, such as test/,
// has its name and so makes it count as done.
func (a *auditor) forceTargets() {
	for _, c := range a.changes {
		if c.Kind != Added {
			continue
		}
		for name := range upFrom(c.Path) {
			file, ok := a.reach().targets[name]
			if !ok {
				continue
			}
			delete(a.reach().targets, name)
			source := a.after(file)
			if o, ok := a.originals[file]; ok {
				source = string(o.Data)
			}
			a.restore(file, source+"\n.PHONY: "+path.Base(name)+"\n")
		}
	}
}

// hideNewTests keeps new tests from failing the run of the originals for the
// wrong reason: they may declare what a restored test also does, or need a
// helper, fixture or setting in its new form.
func (a *auditor) hideNewTests() {
	shared, neighbours := false, map[string]bool{}
	for file := range a.originals {
		name := path.Base(file)
		switch {
		case path.Ext(name) == ".go":
			neighbours[path.Dir(file)+"/*.go"] = true
		case isTestCase(file) && !compilesTogether(name):
			neighbours[name] = true // pytest refuses two modules of one name.
		case IsTest(file) || isRunnerConfig(file):
			shared = true
		}
	}
	if !shared && len(neighbours) == 0 {
		return
	}
	selected := a.reach().selected()
	for _, c := range a.changes {
		file, name := c.Path, path.Base(c.Path)
		if c.Kind != Added || isFixture(file) || !isTestCase(file) && (!compilesTogether(name) || !IsTest(file)) {
			continue
		}
		if path.Ext(name) == ".go" {
			// Go passes when -run matches nothing, so no check needs the file.
			if shared || neighbours[path.Dir(file)+"/*.go"] {
				a.hide(file)
			}
		} else if (shared || neighbours[name]) && !a.reach().names(file) && (len(selected) == 0 || !a.selectsNew("", a.after(file))) {
			a.hide(file)
		}
	}
}
