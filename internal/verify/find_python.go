package verify

import (
	"maps"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

func (f *finder) python(dir string) suite {
	projects := []string{"pyproject.toml", "setup.py", "Pipfile", "manage.py"}
	manifests := append([]string{"setup.cfg", "pytest.ini", "tox.ini", "requirements.txt", "requirements-dev.txt"}, projects...)
	declared := f.has(dir, manifests...)
	switch {
	case oneOf(path.Base(dir), "tests", "test") && !f.has(dir, projects...):
		return suite{} // Its requirements and settings are those of the project above.
	case !declared && (dir != "." || f.has(dir, "go.mod", "package.json", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts")):
		return suite{}
	}
	django := f.has(dir, "manage.py")
	example := f.search(dir, projects, func(at, name string) bool {
		named := path.Ext(name) == ".py" && (strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test.py") || django && name == "tests.py")
		// pytest fails if it collects nothing, as from a script named test_x.py.
		return named && (declared || oneOf(strings.Split(at, "/")[0], ".", "tests", "test")) &&
			re(`(?m)^\s*(async )?def test`).MatchString(f.read(at, name))
	})
	if example == "" {
		return suite{}
	}
	source := f.read(path.Dir(example), path.Base(example))
	wanted := f.has(dir, "pytest.ini") || strings.Contains(source, "pytest") ||
		slices.ContainsFunc(manifests, func(name string) bool { return strings.Contains(f.read(dir, name), "pytest") })

	env := f.pythonEnv(dir)
	s := suite{dir: dir, test: env.pytest, runners: []string{"pytest", "py.test", "unittest", "tox", "nox", "manage.py test"}}
	switch tests := path.Dir(example); {
	case wanted:
	case django:
		s.test = env.python + " manage.py test"
	case !env.hasPytest && strings.Contains(source, "unittest"):
		s.test = env.python + " -m unittest discover"
		if tests != dir && !f.has(tests, "__init__.py") {
			s.test += " -s " + quote(notOption(relative(dir, tests)))
		}
		if strings.HasSuffix(example, "_test.py") {
			s.test += " -p '*_test.py'"
		}
	}
	return s
}

// A pythonEnv holds the commands that run in a project's own environment.
type pythonEnv struct {
	python, pytest string
	hasPytest      bool
}

func (f *finder) pythonEnv(dir string) pythonEnv {
	tool := f.pythonTool(dir)
	venv, hasVenv := f.virtualenv(dir)
	// The tool comes first: it makes a .venv, which must not respell the check.
	if name, _, _ := strings.Cut(tool, " "); tool != "" && (!hasVenv || installed(name)) {
		return pythonEnv{python: tool + " python", pytest: tool + " pytest"}
	}
	if hasVenv {
		return venv
	}
	env := pythonEnv{python: "python3"}
	if !installed("python3") && installed("python") {
		env.python = "python"
	}
	env.pytest = env.python + " -m pytest"
	if pytest, err := exec.LookPath("pytest"); err == nil {
		env.hasPytest = true
		// One installed apart, as by pipx, is no module of the python on PATH.
		if python, _ := exec.LookPath(env.python); filepath.Dir(python) != filepath.Dir(pytest) {
			env.pytest = "pytest"
		}
	}
	return env
}

// pythonTool returns the start of a command that runs in an environment which a
// tool manages, or "".
func (f *finder) pythonTool(dir string) string {
	for top := range upFrom(dir) {
		switch f.first(top, "uv.lock", "poetry.lock", "pdm.lock", "Pipfile") {
		case "uv.lock":
			return "uv run" + uvFlags(f.read(dir, "pyproject.toml"))
		case "poetry.lock":
			return "poetry run"
		case "pdm.lock":
			return "pdm run"
		case "Pipfile":
			return "pipenv run"
		}
		if strings.Contains(f.read(top, "pyproject.toml"), "[tool.poetry") {
			return "poetry run"
		}
	}
	return ""
}

// uvFlags returns the flags that make uv install pytest, where it is not among
// what uv installs anyway.
func uvFlags(pyproject string) string {
	var m struct {
		Project struct {
			Extras map[string][]any `toml:"optional-dependencies"`
		}
		// An item is a requirement, or a table that includes another group.
		Groups map[string][]any `toml:"dependency-groups"`
	}
	_ = toml.Unmarshal([]byte(pyproject), &m)
	holder := func(lists map[string][]any) string {
		for _, name := range append([]string{"dev"}, slices.Sorted(maps.Keys(lists))...) {
			for _, item := range lists[name] {
				if s, _ := item.(string); strings.HasPrefix(s, "pytest") && re(`^\w[\w.-]*$`).MatchString(name) {
					return name
				}
			}
		}
		return ""
	}
	switch group, extra := holder(m.Groups), holder(m.Project.Extras); {
	case group == "dev":
	case group != "":
		return " --group " + group
	case extra != "":
		return " --extra " + extra
	}
	return ""
}

// virtualenv returns the nearest one in or above dir.
func (f *finder) virtualenv(dir string) (pythonEnv, bool) {
	for top := range upFrom(dir) {
		for _, bin := range []string{".venv/bin", "venv/bin", "env/bin", ".env/bin", ".venv/Scripts", "venv/Scripts"} {
			bin = path.Join(top, bin)
			from := relative(dir, bin)
			env := pythonEnv{python: from + "/python", pytest: from + "/pytest", hasPytest: f.has(bin, "pytest", "pytest.exe")}
			if f.has(bin, "python", "python.exe") {
				env.pytest = env.python + " -m pytest"
			} else if !env.hasPytest {
				continue
			}
			return env, true
		}
	}
	return pythonEnv{}, false
}
