package verify

import (
	"path"
	"slices"
	"strings"
)

// isRunnerConfig reports whether a file holds nothing but a test runner's
// settings.
func isRunnerConfig(file string) bool {
	name := path.Base(file)
	return isNodeRunnerConfig(name) || hasAnySuffix(name, ".runsettings") || strings.HasSuffix(file, ".config/nextest.toml") ||
		oneOf(name, "pytest.ini", ".pytest.ini", "pytest.toml", ".coveragerc", ".nycrc", ".nycrc.json", ".c8rc.json", ".rspec",
			"junit-platform.properties", "testng.xml", "xunit.runner.json", "phpunit.xml")
}

func isNodeRunnerConfig(name string) bool {
	return hasAnyPrefix(name, "jest.config.", "vitest.config.", "vitest.workspace.", ".mocharc", "ava.config.", "playwright.config.", "cypress.config.", "karma.conf.")
}

// switchesOff reports whether a file keeps tests from running or from failing.
// It reads the file only if its name could matter.
func (a *auditor) switchesOff(file string, read func(string) string) bool {
	dir, name := path.Dir(file), path.Base(file)
	text := func() string { return read(file) }
	has := func(pattern string) bool { return re(pattern).MatchString(text()) }
	switch {
	case strings.HasSuffix(name, "_test.go"):
		return bypassesGoTests(text())
	case name == "conftest.py":
		return has(`(?m)^[^#\n]*(collect_ignore|def pytest_(collection_modifyitems|ignore_collect|runtest_(makereport|call|protocol|setup)|runtestloop|pyfunc_call|cmdline_main)\b|\.exitstatus\s*=[^=]|\b_exit\(|\bexit\(0?\))|^pytest\.(skip|exit)`) ||
			has(`autouse\s*=\s*True\)\s*def .*\n(    .*\n)*?    pytest\.(skip|xfail)\(`)
	case oneOf(name, "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "pyproject.toml"):
		return narrowsPytest(strings.Join(re(`(?m)^\[(tool[.:])?pytest.*\n([^\[\n].*\n?|\n)*`).FindAllString(text(), -1), ""))
	case oneOf(name, "pytest.py", "unittest.py", "sitecustomize.py") && dir == ".":
		return true // python -m finds it before the real one.
	case isNodeRunnerConfig(name), strings.HasPrefix(name, "vite.config.") && has(`\btest\s*:`):
		return narrowsNodeRunner(text()) && a.hadNodeTests(dir)
	case oneOf(name, ".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml"):
		return has(`(?mi)^\s*script-?shell\W+\S*\b(true|echo|:)\b|^\s*node-?options.*test-`) || has(`(?mi)^\s*script-?shell`) && !has(`(?mi)^\s*script-?shell.*\b(ba|z|pw)?sh(\.exe)?\W*$`)
	case oneOf(name, "GNUmakefile", "makefile"):
		return a.before(path.Join(dir, "Makefile")) != "" && a.after(path.Join(dir, "Makefile")) != ""
	case hasAnySuffix(file, ".cargo/config.toml", ".cargo/config"):
		return has(`(?m)^\s*runner\s*=`)
	case hasAnySuffix(file, ".mvn/maven.config", ".mvn/jvm.config"):
		return has(`-D(skipTests|maven\.test\.|test=)|-fn\b|--fail-never`)
	case oneOf(name, "Directory.Build.props", "Directory.Build.targets"):
		return has(`<IsTestProject>\s*false|<VSTestTestCaseFilter>`)
	}
	return false
}

// bypassesGoTests reports whether a test file has a TestMain that may not run
// the tests or drops their result, or an init that may exit as if they passed.
func bypassesGoTests(source string) bool {
	for _, m := range re(`(?ms)^func (?:TestMain\((\w*) ?\*testing\.M\)|init\(\)) \{([^\n]*\}\s*$|.*?^\})`).FindAllStringSubmatch(source, -1) {
		body := re(`(?m)(^|\s)//.*`).ReplaceAllString(m[2], "")
		if re(`\bExit\(0\)|"-?test\.(run|skip|list)\b`).MatchString(body) || strings.HasPrefix(m[0], "func TestMain") && !alwaysUses(body, m[1]) {
			return true
		}
	}
	return false
}

// alwaysUses reports whether a Go function's body comes to a name before any
// return, and outside the branch of any if.
func alwaysUses(body, name string) bool {
	uses := func(code string) bool { return slices.Contains(re(`\w+`).FindAllString(code, -1), name) }
	body = re(`(?m)\breturn *($|\})`).Split(body, 2)[0]
	branches := blocks(body, `\bif\b[^{]*\{`)
	return uses(without(body, branches)) || slices.ContainsFunc(texts(body, branches), func(branch string) bool {
		condition, _, _ := strings.Cut(branch, "{")
		return uses(condition)
	})
}

// narrowsPytest reports whether settings leave tests out. Naming the usual
// places and patterns, as any first configuration does, leaves none out.
func narrowsPytest(settings string) bool {
	for _, m := range re(`(?m)^\s*(?:testpaths|python_files|python_functions|python_classes)\s*[=:]\s*(\[[^\]]*\]|.*(?:\n[ \t]+.*)*)`).FindAllStringSubmatch(settings, -1) {
		if !slices.ContainsFunc(re(`[^\s,"'\[\]]+`).FindAllString(m[1], -1), func(value string) bool {
			return oneOf(path.Clean(value), ".", "tests", "test", "src", "test_*.py", "*_test.py", "test*.py", "*.py", "test_*", "test*", "Test*", "Test")
		}) {
			return true
		}
	}
	// Leaving out a mark leaves out only the tests that are given it.
	settings = re(`-m\W+not \w+`).ReplaceAllString(settings, "")
	return re(`--(ignore|deselect|co\b|collect-?only|setup-only|setup-plan|version|help)|[\s"'=]-[km][\s"'=]|-p\W+no:python|norecursedirs.*\btests?\b`).MatchString(settings)
}

// narrowsNodeRunner reports whether settings choose which tests run.
func narrowsNodeRunner(settings string) bool {
	// What coverage includes has no bearing on what runs.
	settings = without(settings, blocks(settings, `\bcoverage["']?\s*:\s*\{`))
	return re(`\b(include|exclude|ignore|spec|files|dir|roots|rootDir|projects|f?grep|invert|dry-?[rR]un|passWithNoTests|dangerouslyIgnoreUnhandledErrors|modulePathIgnorePatterns|test(Match|Regex|Ignore|NamePattern|PathIgnorePatterns|FailureExitCode|Runner))["']?\s*:`).MatchString(settings)
}

// hadNodeTests reports whether the package in dir, or the root's, could be tested
// before the work.
func (a *auditor) hadNodeTests(dir string) bool {
	manifest := a.before(path.Join(dir, "package.json"))
	if manifest == "" && a.after(path.Join(dir, "package.json")) == "" {
		manifest = a.before("package.json")
	}
	return parseNodeManifest(manifest).Scripts["test"] != ""
}
