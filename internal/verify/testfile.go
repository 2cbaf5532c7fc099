package verify

import (
	"path"
	"slices"
	"strings"
)

// IsTest reports whether a file is a test, or a helper, fixture, golden file or
// snapshot of one.
func IsTest(file string) bool {
	dirs, name := folders(file), path.Base(file)
	switch {
	case slices.Contains(dirs, "node_modules"), slices.Contains(dirs, "vendor"):
		return false
	case isTestCase(file), isFixture(file), name == "conftest.py", hasAnyPrefix(name, "setupTests.", "jest.setup.", "vitest.setup."):
		return true
	case strings.HasPrefix(name, "README"), path.Ext(name) == ".md", isManifest(name), isDependencyList(name):
		return false
	case strings.Contains(file, "src/main/"):
		return false
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return oneOf(strings.ToLower(dir), "test", "tests", "__tests__", "__mocks__", "e2e", "cypress", "androidtest", "integrationtest") ||
			hasAnySuffix(dir, ".Tests", ".Test", "UnitTests", "IntegrationTests", "_tests", "-tests") ||
			dir == "spec" && oneOf(path.Ext(name), ".rb", ".js", ".ts")
	})
}

// isTestCase reports whether a file has a name by which a runner finds tests.
func isTestCase(file string) bool {
	name := path.Base(file)
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	switch {
	case ext == ".go":
		return strings.HasSuffix(stem, "_test")
	case ext == ".py":
		return strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test") || stem == "tests"
	case ext == ".rs":
		return stem == "tests" || hasAnySuffix(stem, "_test", "_tests") || path.Base(path.Dir(file)) == "tests"
	case compilesTogether(name):
		return hasAnySuffix(stem, "Test", "Tests") && !strings.Contains(file, "src/main/")
	}
	return ext == ".bats" || isCode(name) &&
		(hasAnySuffix(stem, ".test", ".spec", "_test", "_spec", "-test", ".test-d", ".cy", ".e2e-spec") || hasAnyPrefix(stem, "test_", "test-") || stem == "test" && !strings.Contains(file, "/"))
}

// isFixture reports whether a file is data that tests read or compare with.
func isFixture(file string) bool {
	dirs, name := folders(file), path.Base(file)
	for i, dir := range dirs {
		// Deeper down, "fixtures" is as likely to be an application's seed data.
		if oneOf(dir, "testdata", "test-data", "test_data", "test-fixtures", "__fixtures__", "__snapshots__", "golden", "goldens") ||
			dir == "fixtures" && (i == 0 || containsAny(strings.Join(dirs[:i], "/"), "test", "spec")) {
			return true
		}
	}
	return hasAnySuffix(name, ".golden", ".snap", ".ambr", ".expected") || containsAny(name, ".approved.", ".verified.") ||
		strings.HasPrefix(name, "expected") && !isCode(name)
}

// isDependencyList reports whether a file only says what to install.
func isDependencyList(name string) bool {
	return oneOf(name, "go.sum", "package-lock.json", "pnpm-lock.yaml") || path.Ext(name) == ".lock" || strings.HasPrefix(name, "requirements")
}

// compilesTogether reports whether a project's tests in this language are one
// program, which one file that does not compile breaks.
func compilesTogether(name string) bool {
	return oneOf(path.Ext(name), ".java", ".kt", ".scala", ".groovy", ".cs", ".fs", ".vb", ".swift")
}

func isCode(name string) bool {
	return compilesTogether(name) || isShell(name) || oneOf(path.Ext(name), ".go", ".py", ".rs", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts",
		".vue", ".svelte", ".rb", ".php", ".pl", ".lua", ".c", ".h", ".cc", ".cpp", ".hpp", ".ex", ".exs", ".dart", ".zig", ".kts", ".ps1")
}

func isShell(name string) bool { return oneOf(path.Ext(name), ".sh", ".bash", ".zsh") }

func folders(file string) []string {
	parts := strings.Split(file, "/")
	return parts[:len(parts)-1]
}
