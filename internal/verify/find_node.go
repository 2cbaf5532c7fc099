package verify

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A nodeManifest is what belay reads of a package.json.
type nodeManifest struct {
	Scripts        map[string]string
	PackageManager string
	// Workspaces is a list of patterns, or an object whose "packages" is one.
	Workspaces json.RawMessage
}

func parseNodeManifest(data string) (m nodeManifest) {
	// A field of another type is left out, and the rest still read.
	_ = json.Unmarshal([]byte(withoutBOM(data)), &m)
	if isPlaceholder(m.Scripts["test"]) {
		delete(m.Scripts, "test")
	}
	return m
}

// isPlaceholder reports whether a script only says that there are no tests.
func isPlaceholder(script string) bool {
	return re(`(?i)^\s*(echo [^&;|]*\bno tests?\b[^&;|]*((&&|;)\s*exit \d\s*)?)?$`).MatchString(script)
}

func (f *finder) nodeManifest(dir string) nodeManifest {
	return parseNodeManifest(f.read(dir, "package.json"))
}

func (f *finder) node(dir string) suite {
	if !f.has(dir, "package.json") {
		return suite{}
	}
	scripts := f.nodeManifest(dir).Scripts
	top := f.nodeWorkspace(dir)
	if top != dir && coversMember(f.nodeManifest(top).Scripts, scripts["test"]) {
		return suite{dir: top}
	}
	manager := f.packageManager(dir, top)
	s := suite{
		dir:     dir,
		test:    testCommand(manager, scripts),
		runners: []string{manager + " test", manager + " run test", "jest", "vitest", "mocha", "node --test"},
	}
	for _, name := range []string{"typecheck", "type-check", "check-types", "build"} {
		if script := scripts[name]; script != "" {
			tested := scripts["pretest"] + " && " + scripts["test"] + " "
			if !strings.Contains(script, "--watch") && !containsAny(tested, "run "+name+" ", manager+" "+name+" ") {
				s.build = manager + " run " + name
			}
			break
		}
	}
	if s.build == "" && s.test == "" {
		return suite{}
	}
	return s
}

// testCommand returns the command that runs a package's tests once, or "".
func testCommand(manager string, scripts map[string]string) string {
	script, command := scripts["test"], manager+" test"
	if manager == "bun" {
		command = "bun run test" // "bun test" is Bun's own runner, not the script.
	}
	if script == "" {
		return ""
	}
	watch := re(`--watch(All)?(\s|$)|^ng test$`).FindString(script)
	if watch == "" {
		return command
	}
	for _, name := range []string{"test:ci", "test:run", "test:once"} {
		if scripts[name] != "" {
			return manager + " run " + name
		}
	}
	if manager == "npm" {
		command += " --"
	}
	if strings.HasPrefix(watch, "--watchAll") {
		return command + " --watchAll=false"
	}
	return command + " --watch=false"
}

// coversMember reports whether the test script of a workspace's root also runs
// a member's tests.
func coversMember(top map[string]string, member string) bool {
	script := top["test"]
	for _, m := range re(`\b(?:run|yarn|pnpm) ([\w:-]+)`).FindAllStringSubmatch(script, -1) {
		script += " && " + top[m[1]]
	}
	runner := re(`\b(jest|vitest)\b`).FindString(script)
	return script != "" && (member == "" || runner != "" && strings.Contains(member, runner) ||
		re(`pnpm\b[^&]* (-r|--recursive)\b| (--workspaces|--?ws)\b|\bworkspaces (foreach|run)\b|\b(turbo|lerna)\b|\bnx run-many|--filter[= ]["']?\*`).MatchString(script))
}

// packageManager returns the one that the package in dir or its workspace at top
// names, or whose lockfile it has.
func (f *finder) packageManager(dir, top string) string {
	for _, dir := range []string{dir, top} {
		if name, _, _ := strings.Cut(f.nodeManifest(dir).PackageManager, "@"); oneOf(name, "npm", "pnpm", "yarn", "bun") {
			return name
		}
		switch f.first(dir, "pnpm-lock.yaml", "pnpm-workspace.yaml", "bun.lock", "bun.lockb", "yarn.lock", "package-lock.json") {
		case "pnpm-lock.yaml", "pnpm-workspace.yaml":
			return "pnpm"
		case "bun.lock", "bun.lockb":
			return "bun"
		case "yarn.lock":
			return "yarn"
		case "package-lock.json":
			return "npm"
		}
	}
	return "npm"
}

// nodeWorkspace returns the root of the workspace that dir belongs to, or dir.
func (f *finder) nodeWorkspace(dir string) string {
	for top := range above(dir) {
		if matchesAny(f.workspacePatterns(top), relative(top, dir)) {
			return top
		}
	}
	return dir
}

func (f *finder) workspacePatterns(dir string) []string {
	var workspace struct{ Packages []string }
	if f.has(dir, "pnpm-workspace.yaml") {
		_ = yaml.Unmarshal([]byte(f.read(dir, "pnpm-workspace.yaml")), &workspace)
	} else if raw := f.nodeManifest(dir).Workspaces; json.Unmarshal(raw, &workspace.Packages) != nil {
		_ = json.Unmarshal(raw, &workspace)
	}
	return workspace.Packages
}

// nodeMembers returns the packages of the workspace in dir.
func (f *finder) nodeMembers(dir string) []string {
	patterns := f.workspacePatterns(dir)
	if len(patterns) == 0 {
		return nil
	}
	var members []string
	f.search(dir, nil, func(at, name string) bool {
		if name == "package.json" && at != dir && matchesAny(patterns, relative(dir, at)) {
			members = append(members, path.Clean(at))
		}
		return false
	})
	slices.Sort(members)
	return members
}
