package verify

import (
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Find returns the plan-wide checks of the nearest project from dir up to root.
// Both are paths on disk; a dir outside root stands for root. It only reads
// files. Each check is a shell line to run at the root.
func Find(root, dir string) []string {
	f := newFinder(root)
	rel, ok := inside(root, dir)
	if !ok {
		rel = "."
	}
	var builds []string
	for dir := range upFrom(outsideFixtures(rel)) {
		suites := f.suites(dir)
		if !slices.ContainsFunc(suites, suite.tests) {
			suites = slices.Concat(suites, f.memberSuites(dir))
		}
		if slices.ContainsFunc(suites, suite.tests) {
			return lines(suites)
		}
		// A plan often lies in docs/, whose site builds but is not the project.
		if len(suites) > 0 {
			builds = lines(suites)
		}
	}
	return builds
}

// FindFor returns the checks of the nearest project above each changed file,
// sorted. A project's checks are spelled as [Find] spells them. A project that
// is still there keeps the checks that its manifests gave it before the changes.
func FindFor(root string, changed []string, before Reader) []string {
	f := newFinder(root)
	var found []suite
	seen := map[string]bool{}
	for _, file := range changed {
		if !filepath.IsLocal(file) {
			continue
		}
		for dir := range upFrom(outsideFixtures(path.Dir(file))) {
			if seen[dir] {
				break
			}
			seen[dir] = true
			if suites := f.suites(dir); len(suites) > 0 {
				found = append(found, suites...)
				break
			}
		}
	}
	return slices.Sorted(slices.Values(lines(append(found, f.vanished(changed, before)...))))
}

// A suite is what one tool checks in one folder. Either command may be empty.
type suite struct {
	dir         string
	build, test string
	// runners are words by which a Makefile's recipe shows that it runs the
	// same tests.
	runners []string
}

func (s suite) tests() bool { return s.test != "" }

// lines returns the commands of suites as checks, each once.
func lines(suites []suite) []string {
	var lines []string
	for _, s := range suites {
		for _, line := range []string{s.build, s.test} {
			if line == "" {
				continue
			}
			if s.dir != "." {
				line = "cd " + quote(notOption(s.dir)) + " && " + line
			}
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// A finder reads a work tree, each folder once.
type finder struct {
	root    string
	entries map[string][]fs.DirEntry
	found   map[string][]suite
	// former holds manifests to read in place of those on disk; "" is none.
	former map[string]string
}

func newFinder(root string) *finder {
	return &finder{root: root, entries: map[string][]fs.DirEntry{}, found: map[string][]suite{}}
}

// suites returns what checks the project in dir, if there is one. For a member
// of a workspace that may be the suites of the workspace's root.
func (f *finder) suites(dir string) []suite {
	if suites, ok := f.found[dir]; ok {
		return suites
	}
	var suites []suite
	covered := false
	for _, detect := range []func(string) suite{f.golang, f.node, f.cargo, f.gradle, f.maven, f.dotnet, f.python} {
		switch s := detect(dir); {
		case s.dir == dir:
			suites = append(suites, s)
		case s.dir != "":
			suites, covered = append(suites, f.suites(s.dir)...), true
		}
	}
	if !covered {
		suites = f.withMake(dir, suites)
	}
	f.found[dir] = suites
	return suites
}

// memberSuites returns the suites of the members of a workspace in dir.
func (f *finder) memberSuites(dir string) []suite {
	var suites []suite
	for _, member := range slices.Concat(f.goMembers(dir), f.nodeMembers(dir)) {
		if filepath.IsLocal(member) && outsideFixtures(member) == member {
			if own := f.suites(member); slices.ContainsFunc(own, suite.tests) {
				suites = append(suites, own...)
			}
		}
	}
	return suites
}

// withMake adds a Makefile's test to suites, in place of the tests that it runs
// itself: the recipe knows which flags they need.
func (f *finder) withMake(dir string, suites []suite) []suite {
	name := f.first(dir, makefileNames()...)
	if name == "" {
		return suites
	}
	rules, _ := loadMakefile(path.Join(dir, name), dir, func(file string) string { return f.read(path.Dir(file), path.Base(file)) })
	reached := rules.reach("test")
	if len(reached) == 0 || slices.ContainsFunc(suites, suite.tests) && !installed("make") {
		return suites
	}
	var recipes strings.Builder
	for _, rule := range reached {
		recipes.WriteString(strings.ToLower(rules.expand(rule.recipe)))
	}
	if recipes.Len() == 0 && len(reached[0].needs) == 0 {
		return suites
	}
	for i, s := range suites {
		if containsAny(recipes.String(), s.runners...) {
			suites[i].test = ""
		}
	}
	return append(suites, suite{dir: dir, test: "make test"})
}

func (f *finder) disk(elem ...string) string {
	return filepath.Join(f.root, filepath.FromSlash(path.Join(elem...)))
}

// list returns the entries of dir, sorted by name.
func (f *finder) list(dir string) []fs.DirEntry {
	entries, ok := f.entries[dir]
	if !ok {
		entries, _ = os.ReadDir(f.disk(dir))
		f.entries[dir] = entries
	}
	return entries
}

// first returns the first of names that dir holds, or "".
func (f *finder) first(dir string, names ...string) string {
	entries := f.list(dir)
	for _, name := range names {
		if data, ok := f.formerly(dir, name); ok {
			if data != "" {
				return name
			}
			continue
		}
		if _, ok := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) }); ok {
			return name
		}
	}
	return ""
}

func (f *finder) has(dir string, names ...string) bool { return f.first(dir, names...) != "" }

// withExt returns the names in dir that have one of the extensions.
func (f *finder) withExt(dir string, exts ...string) []string {
	var names []string
	for _, e := range f.list(dir) {
		if slices.Contains(exts, path.Ext(e.Name())) && !e.IsDir() {
			names = append(names, e.Name())
		}
	}
	return names
}

// read returns the text of a manifest, or "" if there is none.
func (f *finder) read(dir, name string) string {
	if !f.has(dir, name) {
		return ""
	}
	if data, ok := f.formerly(dir, name); ok {
		return data
	}
	const maxManifest = 4 << 20
	return withoutBOM(readHead(f.disk(dir, name), maxManifest))
}

// search returns a file that matches in the project at dir, or "". It stays out
// of folders that hold one of the manifests, which are other projects.
func (f *finder) search(dir string, manifests []string, match func(dir, name string) bool) string {
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at != dir && (f.has(at, manifests...) || f.has(at, "pyvenv.cfg")) {
			continue
		}
		for _, e := range f.list(at) {
			switch name := e.Name(); {
			case name[0] == '.' || name[0] == '_':
			case !e.IsDir() && match(at, name):
				return path.Join(at, name)
			case e.IsDir() && !holdsNoProject(name):
				queue = append(queue, path.Join(at, name))
			}
		}
	}
	return ""
}

// holdsNoProject reports whether manifests in a folder of this name are someone
// else's, or mere data.
func holdsNoProject(name string) bool {
	switch name {
	case "testdata", "test-data", "test_data", "fixtures", "fixture", "__fixtures__", "test-fixtures", "vendor", "third_party", "third-party", "node_modules", "site-packages", ".venv":
		return true
	}
	return false
}

// outsideFixtures cuts dir short of the first folder that holds no project.
func outsideFixtures(dir string) string {
	parts := strings.Split(dir, "/")
	if i := slices.IndexFunc(parts, holdsNoProject); i >= 0 {
		return path.Clean(path.Join(parts[:i]...))
	}
	return dir
}

// above yields the folders above dir, nearest first.
func above(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir != "." && dir != "/" {
			if dir = path.Dir(dir); !yield(dir) {
				return
			}
		}
	}
}

// upFrom yields dir and then the folders above it.
func upFrom(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if yield(dir) {
			above(dir)(yield)
		}
	}
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
