package verify

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
)

// vanished returns the suites, as they were before the changes, of the projects
// whose manifests now give them fewer. A project that traded one for another
// lost nothing.
func (f *finder) vanished(changed []string, before Reader) []suite {
	old := newFinder(f.root)
	old.former = map[string]string{}
	touched := map[string]bool{}
	for _, file := range changed {
		touched[file] = true
		if filepath.IsLocal(file) && outsideFixtures(file) == file && definesProject(file) {
			// The audit reads the same files, and reports one that cannot be read.
			data, _ := before(file)
			old.former[file] = withoutBOM(string(data))
		}
	}
	var vanished []suite
	for _, file := range slices.Sorted(maps.Keys(old.former)) {
		for dir := range upFrom(path.Dir(file)) {
			was := old.suites(dir)
			if countTests(was) > countTests(f.suites(dir)) && f.stands(dir, path.Base(file), touched, before) {
				vanished = append(vanished, was...)
			}
			if len(was) > 0 {
				break
			}
		}
	}
	return vanished
}

func (f *finder) formerly(dir, name string) (data string, ok bool) {
	if f.former != nil {
		data, ok = f.former[path.Join(dir, name)]
	}
	return data, ok
}

func definesProject(file string) bool { return isManifest(path.Base(file)) || path.Ext(file) == ".mk" }

func countTests(suites []suite) int {
	return len(slices.DeleteFunc(slices.Clone(suites), func(s suite) bool { return !s.tests() }))
}

// stands reports whether the project in dir was neither removed nor moved: it
// holds a file that was worked on, or code that it had before.
func (f *finder) stands(dir, manifest string, touched map[string]bool, before Reader) bool {
	// What a build left behind may be thousands of files, and each look costs.
	looks := 64
	return f.search(dir, []string{manifest}, func(dir, name string) bool {
		file := path.Join(dir, name)
		if touched[file] {
			return !definesProject(file) && !isDependencyList(name) && path.Ext(name) != ".md"
		}
		if !isCode(name) || looks == 0 {
			return false
		}
		looks--
		_, err := before(file)
		return err == nil
	}) != ""
}
