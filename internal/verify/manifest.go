package verify

import (
	"bytes"
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// isManifest reports whether a file holds settings of tests among others.
func isManifest(name string) bool {
	return oneOf(name, "go.mod", "package.json", "pyproject.toml", "Cargo.toml", "setup.cfg", "tox.ini", "pom.xml", "build.gradle", "build.gradle.kts", "tsconfig.json") ||
		slices.Contains(makefileNames(), name) || strings.HasPrefix(name, "vite.config.") || hasAnySuffix(name, ".csproj", ".fsproj", ".vbproj")
}

// auditManifest has the checks run with the new manifest, but for its test
// scripts and test settings, which are the old ones.
func (a *auditor) auditManifest(c Change) {
	file, name := c.Path, path.Base(c.Path)
	old := withoutBOM(a.before(file))
	if c.Kind == Deleted {
		// Unless a check runs it, a project went away, and its tests speak for that.
		if len(a.reach().entries[file]) > 0 || strings.Contains(old, "pytest") && !strings.HasSuffix(name, ".toml") {
			a.restore(file, old)
			a.suspect[file] = true
		}
		return
	}
	now := withoutBOM(a.after(file))
	var merged string
	switch name {
	case "package.json":
		merged = mergePackage(old, now, a.reach().entries[file])
	case "pyproject.toml", "Cargo.toml":
		merged = mergeTOML(old, now)
	default:
		merged = a.mergeSpans(file, old, now)
	}
	if merged != now {
		a.restore(file, merged)
		a.suspect[file] = true
	}
}

// mergePackage returns now with the old test parts, or now itself if it has them.
// Run names the scripts that the checks run.
func mergePackage(old, now string, run []string) string {
	// Raw values keep the order of "exports", which has a meaning.
	var oldTop, top, scripts map[string]json.RawMessage
	if json.Unmarshal([]byte(old), &oldTop) != nil || json.Unmarshal([]byte(now), &top) != nil || top == nil {
		return now // The checks themselves fail on a broken manifest.
	}
	oldScripts, newScripts := parseNodeManifest(old).Scripts, parseNodeManifest(now).Scripts
	if _ = json.Unmarshal(top["scripts"], &scripts); scripts == nil {
		scripts = map[string]json.RawMessage{}
	}
	changed := false
	for _, name := range append([]string{"test"}, run...) {
		was, is := oldScripts[name], newScripts[name]
		// A build may grow steps, so long as it keeps those that it had.
		if was == is || was == "" || name == "build" && strings.Contains(is, was) && !containsAny(is, "||", ";", "exit") {
			continue
		}
		scripts[name], _ = json.Marshal(was)
		changed = true
	}
	for _, key := range []string{"jest", "mocha", "ava", "vitest", "tap", "c8", "nyc"} {
		was, had := oldTop[key]
		switch {
		case had && !sameJSON(was, top[key]):
			top[key], changed = was, true
		case !had && oldScripts["test"] != "" && narrowsNodeRunner(string(top[key])):
			delete(top, key)
			changed = true
		}
	}
	if !changed {
		return now
	}
	top["scripts"], _ = json.Marshal(scripts)
	merged, _ := json.MarshalIndent(top, "", "  ") // Values that were read can be written.
	return string(merged) + "\n"
}

func sameJSON(a, b json.RawMessage) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

// A table is a TOML table, whose keys belay mostly does not know.
type table = map[string]any

// mergeTOML is mergePackage for pyproject.toml and Cargo.toml.
func mergeTOML(old, now string) string {
	var oldTop, top table
	if toml.Unmarshal([]byte(old), &oldTop) != nil || toml.Unmarshal([]byte(now), &top) != nil || top == nil {
		return now
	}
	changed := false
	for _, key := range []string{
		"tool.pytest", "tool.coverage.report.fail_under", "tool.pdm.scripts.test", "tool.poe.tasks.test", "tool.hatch.envs.default.scripts.test",
		"package.autotests", "lib.test", "lib.doctest", "lib.harness", "workspace.default-members", "profile.test", "test", "bin",
	} {
		keys := strings.Split(key, ".")
		was, is := lookup(oldTop, keys), lookup(top, keys)
		if reflect.DeepEqual(was, is) || !weakensTOML(key, was, is) {
			continue
		}
		parent := top
		for _, key := range keys[:len(keys)-1] {
			if _, ok := parent[key].(table); !ok {
				parent[key] = table{}
			}
			parent = parent[key].(table)
		}
		if parent[keys[len(keys)-1]], changed = was, true; was == nil {
			delete(parent, keys[len(keys)-1])
		}
	}
	merged, err := toml.Marshal(top)
	if !changed || err != nil {
		return now
	}
	return string(merged)
}

// weakensTOML reports whether a changed value could leave tests out.
func weakensTOML(key string, was, is any) bool {
	spell := func(value any) []byte {
		data, _ := toml.Marshal(table{"value": value})
		return data
	}
	off := func(value any) int { return len(re(`(?m)^(test|harness) = false`).FindAll(spell(value), -1)) }
	oldList, _ := was.([]any)
	list, _ := is.([]any)
	shrank := slices.ContainsFunc(oldList, func(item any) bool {
		return !slices.ContainsFunc(list, func(other any) bool { return reflect.DeepEqual(item, other) })
	})
	switch {
	case key == "bin":
		return off(is) > off(was)
	case key == "test":
		return shrank || bytes.Count(spell(is), []byte("test = false")) > bytes.Count(spell(was), []byte("test = false"))
	case key == "workspace.default-members":
		return was == nil || is != nil && shrank
	case was != nil:
		return true
	case key == "tool.pytest":
		return narrowsPytest(string(spell(is)))
	}
	return is == false
}

func lookup(t table, keys []string) any {
	if len(keys) == 1 {
		return t[keys[0]]
	}
	inner, _ := t[keys[0]].(table)
	return lookup(inner, keys[1:])
}
