package verify

import (
	"path"
	"slices"
	"strings"
)

// A reach is what a set of checks runs, in the tree as it was before the work.
type reach struct {
	read func(file string) string
	// scripts are the paths, or patterns, of the files that are checks' scripts.
	scripts []string
	// doubtful are those that could as well be a check's helper as the work.
	doubtful []string
	// blind says that shell files are run by a pattern, and so were not followed.
	blind bool
	// entries holds, for a manifest, the scripts that are run; for a makefile,
	// the keys of its spans that decide a check.
	entries map[string][]string
	// targets holds the makefile of each target that is not phony, by the path
	// of the file that would make it count as done.
	targets map[string]string
	// words are the arguments of the checks themselves, and paths the same as
	// paths from the root.
	words, paths []string
}

// reachOf follows the checks through scripts, package.json and Makefiles.
func reachOf(checks []string, read func(string) string) *reach {
	r := &reach{read: read, entries: map[string][]string{}, targets: map[string]string{}}
	for _, check := range checks {
		for _, c := range calls(check, ".", "") {
			for _, word := range c.args {
				file, _, _ := strings.Cut(word, "::")
				r.words, r.paths = append(r.words, word), append(r.paths, c.resolve(file))
			}
			r.follow(c, inCheck)
		}
	}
	return r
}

// An origin says where a command stands.
type origin int

const (
	inCheck  origin = iota // in a check, or the package script or recipe that it names
	inScript               // in a check's script
	inDoubt                // in a test, or in a file that may be the work
)

// runs reports whether a file is a check's script.
func (r *reach) runs(file string) bool { return listed(r.scripts, file) }

// mayRun reports whether a file could be a check's helper.
func (r *reach) mayRun(file string) bool {
	return listed(r.doubtful, file) || r.blind && isShell(file)
}

func listed(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, file)
		return matched || pattern == file
	})
}

// enter records a script or a target, and reports whether it is new.
func (r *reach) enter(file, name string) bool {
	if slices.Contains(r.entries[file], name) {
		return false
	}
	r.entries[file] = append(r.entries[file], name)
	return true
}

func (r *reach) followAll(source, dir, self string, from origin) {
	for _, c := range calls(source, dir, self) {
		r.follow(c, from)
	}
}

// follow notes what one command runs.
func (r *reach) follow(c call, from origin) {
	program, args := path.Base(c.args[0]), c.args[1:]
	shell := oneOf(program, "sh", "bash", "dash", "zsh", "ksh")
	switch {
	case oneOf(program, "npm", "pnpm", "yarn", "run-s", "run-p", "npm-run-all") || program == "bun" && !slices.ContainsFunc(args, isCode):
		r.followPackage(c)
	case oneOf(program, "make", "gmake"):
		r.followMake(c)
	case program == "tox":
		r.enter(c.resolve("tox.ini"), "commands")
	case program == "nox":
		r.scripts = append(r.scripts, c.resolve("noxfile.py"))
	case shell && len(args) > 1 && re(`^-[a-z]*c$`).MatchString(args[0]):
		if c.observed {
			from = max(from, inScript)
		}
		r.followAll(args[1], c.dir, "", from)
	case oneOf(program, ".", "source") && len(args) > 0:
		r.followSourced(c, c.resolve(args[0]))
	case shell || re(`^(python[\d.]*|node|tsx|ts-node|bun|deno|ruby|perl|php|lua|pwsh|bats|go)$`).MatchString(program):
		if args = scriptArgs(program, args); len(args) > 0 {
			r.followFile(c, args, shell, from)
		}
	case strings.Contains(c.args[0], "/"):
		r.followFile(c, c.args, false, from)
	}
	// A runner's settings may have any name.
	for i, arg := range args {
		if oneOf(arg, "-c", "--config", "--settings") && i+1 < len(args) && oneOf(program, "pytest", "jest", "vitest", "mocha", "playwright", "dotnet") {
			r.scripts = append(r.scripts, c.resolve(args[i+1]))
		}
	}
}

// scriptArgs returns an interpreter's script and the arguments after it.
func scriptArgs(program string, args []string) []string {
	if program == "go" && (len(args) == 0 || args[0] != "run") {
		return nil
	}
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case oneOf(arg, "-c", "-n", "--check", "--eval"), oneOf(arg, "-e", "-p") && !strings.HasSuffix(program, "sh"):
			return nil // Inline code, or a mere look at the syntax.
		case arg == "-m" && i+1 < len(args):
			return append([]string{strings.ReplaceAll(args[i+1], ".", "/") + ".py"}, args[i+2:]...)
		case oneOf(arg, "-o", "-eo", "-euo", "-r", "--require", "--import", "--loader", "-W", "-X"):
			i++
		case !strings.HasPrefix(arg, "-") && arg != "run":
			return args[i:]
		}
	}
	return nil
}

// followFile notes the file that args run. Its name and the manner of the call
// tell a check's script from the program under test, or leave it in doubt.
func (r *reach) followFile(c call, args []string, shell bool, from origin) {
	file := c.resolve(args[0])
	shell = shell || isShell(file)
	name := path.Base(file)
	bare := !slices.ContainsFunc(args[1:], func(arg string) bool {
		return arg != unknown && !namesCheck(arg) && !oneOf(strings.TrimLeft(arg, "-"), "all", "unit", "fast", "quick", "full", "strict", "quiet", "verbose", "q", "v")
	})
	switch {
	case oneOf(name, "pytest.py", "unittest.py", "manage.py"):
	case oneOf(name, "gradlew", "mvnw"), inTooling(file),
		from != inDoubt && namesCheck(name) && !inProduct(file) && !slices.Contains(args, "--help"):
		r.note(&r.scripts, c, file, shell, from)
	case c.observed, slices.Contains(args, "--help"),
		oneOf(strings.TrimSuffix(name, path.Ext(name)), "main", "__main__", "app", "index", "cli", "server", "hello", "demo", "example"):
		// It is the work.
	case bare && !inProduct(file) && (from == inCheck || from == inScript && (shell || slices.Contains(folders(file), "scripts"))):
		r.note(&r.scripts, c, file, shell, from)
	default:
		r.note(&r.doubtful, c, file, shell, from)
	}
}

// followSourced notes a sourced file, which may be the very library under test.
func (r *reach) followSourced(c call, file string) {
	list := &r.doubtful
	if inTooling(file) || re(`(?i)(^|[^a-z])(assert|test)`).MatchString(path.Base(file)) {
		list = &r.scripts
	}
	r.note(list, c, file, true, inScript)
}

// note adds a file to a list, and follows it if it is shell.
func (r *reach) note(list *[]string, c call, file string, shell bool, from origin) {
	if strings.Contains(file, unknown) {
		r.blind = r.blind || shell
		return
	}
	if slices.Contains(*list, file) {
		return
	}
	*list = append(*list, file)
	within := inScript
	if list == &r.doubtful || isTestCase(file) && from != inCheck {
		within = inDoubt
	}
	switch {
	case strings.ContainsAny(file, "*?["):
		r.blind = r.blind || shell
	case shell, path.Ext(file) == ".bats", path.Ext(file) == "" && re(`^#!.*sh\b`).MatchString(r.read(file)):
		r.followAll(r.read(file), c.dir, file, within)
	}
}

func inProduct(file string) bool {
	return slices.ContainsFunc(folders(file), func(dir string) bool {
		return oneOf(dir, "src", "lib", "cmd", "app", "dist", "build", "target", "examples", "node_modules", ".venv", "venv")
	})
}

func inTooling(file string) bool {
	return !inProduct(file) && slices.ContainsFunc(folders(file), func(dir string) bool { return namesCheck(dir) || oneOf(dir, "hack", ".github") })
}

// namesBuild reports whether a script or a target is named for making things,
// which is the work as much as what it makes.
func namesBuild(name string) bool {
	return re(`^(pre|post)?(build|compile|bundle|generate|install|deps|clean|start|dev)\b`).MatchString(name)
}

// namesCheck reports whether a name says that it is of a test or a check.
func namesCheck(name string) bool {
	return re(`(?i)(^|[^a-z])(run|self|unit|type)?(tests?|checks?|verify|validate|lint|ci|smoke|e2e|specs?|gates?|asserts?|acceptance|qa|presubmit)([^a-z]|$)`).MatchString(name)
}

// followPackage follows a package manager into the scripts that it runs.
func (r *reach) followPackage(c call) {
	dir, names := operands(c, "--prefix", "--dir", "--cwd", "-C", "-w", "--workspace")
	file := path.Join(dir, "package.json")
	scripts := parseNodeManifest(r.read(file)).Scripts
	for _, name := range names {
		if name == "t" {
			name = "test"
		}
		for script := range scripts {
			if matched, _ := path.Match(name, script); !matched {
				continue
			}
			for _, script := range []string{"pre" + script, script, "post" + script} {
				if !namesBuild(script) && r.enter(file, script) {
					r.followAll(scripts[script], dir, "", inCheck)
				} else if name == "build" && script == name {
					r.enter(file, script)
				}
			}
		}
	}
}

// followMake follows make into the recipes that check, and not those that build.
func (r *reach) followMake(c call) {
	dir, targets := operands(c, "-C", "--directory")
	names := makefileNames()
	if i := slices.Index(c.args, "-f"); i >= 0 && i+1 < len(c.args) {
		names = c.args[i+1 : i+2]
	}
	targets = slices.DeleteFunc(targets, func(t string) bool { return strings.Contains(t, "=") || slices.Contains(names, t) })
	for _, name := range names {
		m, files := loadMakefile(path.Join(dir, name), dir, r.read)
		if len(m.rules) == 0 {
			continue
		}
		for _, rule := range m.reach(targets...) {
			for _, target := range rule.targets {
				named := slices.Contains(targets, target) && !oneOf(target, "all", "build", "install")
				if (named || !m.builds(rule, target)) && r.enter(files[0], target) {
					r.followTarget(m, target, dir, files)
				}
			}
		}
		return
	}
}

// followTarget follows a target's recipes. Any of the makefile's files may hold
// a part of it.
func (r *reach) followTarget(m makefile, target, dir string, files []string) {
	if !slices.ContainsFunc(m.rules, func(rule makeRule) bool {
		return slices.Contains(rule.targets, ".PHONY") && slices.Contains(rule.needs, target)
	}) {
		r.targets[path.Join(dir, target)] = files[0]
	}
	keys := []string{target}
	for _, include := range m.includes {
		keys = append(keys, include.key)
	}
	for _, rule := range m.rules {
		if slices.Contains(rule.targets, target) {
			keys = append(keys, m.decisive(rule)...)
			for line := range strings.Lines(m.expand(rule.recipe)) {
				r.followAll(line, dir, "", inCheck)
			}
		}
	}
	for _, file := range files {
		for _, key := range keys {
			r.enter(file, key)
		}
	}
}

// operands returns the folder that one of the flags names, and the arguments
// that are no flags.
func operands(c call, dirFlags ...string) (dir string, names []string) {
	dir = c.dir
	for i := 1; i < len(c.args) && c.args[i] != "--"; i++ {
		switch flag, value, joined := strings.Cut(c.args[i], "="); {
		case joined && slices.Contains(dirFlags, flag):
			dir = c.resolve(value)
		case slices.Contains(dirFlags, flag) && i+1 < len(c.args):
			i++
			dir = c.resolve(c.args[i])
		case !strings.HasPrefix(flag, "-"):
			names = append(names, c.args[i])
		}
	}
	return dir, names
}

// names reports whether a check names the file, or a folder of tests that holds
// it, and so needs it to be there.
func (r *reach) names(file string) bool {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	return slices.Contains(r.paths, file) || slices.ContainsFunc(r.words, func(word string) bool {
		word = word[strings.LastIndexAny(word, "=")+1:]
		return len(word) > len("tests") && (strings.HasSuffix(word, stem) || strings.Contains(path.Base(file), word))
	}) || path.Ext(file) != ".go" && !oneOf(path.Dir(file), ".", "test", "tests") && slices.Contains(r.paths, path.Dir(file))
}

// selected returns the names by which the checks pick, or look for, single tests.
func (r *reach) selected() []string {
	var names []string
	for i, word := range r.words {
		flag, value, _ := strings.Cut(word, "=")
		switch _, name, qualified := strings.Cut(word, "::"); {
		case qualified:
			value = name
		case !oneOf(flag, "grep", "-k", "-t", "-g", "-run", "--grep", "--filter", "--tests", "--testNamePattern", "--test-name-pattern", "-Dtest"):
			continue
		case value == "":
			if n := slices.IndexFunc(r.words[i+1:], func(w string) bool { return !strings.HasPrefix(w, "-") }); n >= 0 {
				value = r.words[i+1+n]
			}
		}
		names = append(names, re(`\w[\w ]*\w`).FindAllString(value, -1)...)
	}
	return names
}
