package verify

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
)

// gone marks a file that the work deletes.
const gone = "\x00"

func (f files) read(name string) ([]byte, error) {
	if data, ok := f[name]; ok && data != gone {
		return []byte(data), nil
	}
	return nil, fs.ErrNotExist
}

func audit(t *testing.T, check string, before, work files) TestAudit {
	t.Helper()
	after := files{}
	maps.Copy(after, before)
	maps.Copy(after, work)
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(work)) {
		kind := Added
		if work[name] == gone {
			kind = Deleted
		} else if _, ok := before[name]; ok {
			kind = Modified
		}
		changes = append(changes, Change{name, kind})
	}
	result, err := AuditTests(changes, []string{check}, before.read, after.read)
	must(t, err)
	return result
}

const (
	goTest   = "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {\n\tif A() != 1 {\n\t\tt.Fail()\n\t}\n}\n"
	rustCode = "fn a() -> u8 { 1 }\n"
	rustTest = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {\n        assert_eq!(a(), 1, \"}\");\n    }\n}\n"
)

func TestAuditTests(t *testing.T) {
	jest := scripts(`"test": "jest"`)
	for _, tc := range []struct {
		name, check  string
		before, work files
		// overlay has "-" before a file that is to be absent.
		overlay, suspect string
	}{
		{"code and a new test", "go test", files{"a.go": "1"}, files{"a.go": "2", "a_test.go": goTest}, "", ""},
		{"deleted", "go test", files{"a_test.go": goTest}, files{"a_test.go": gone}, "a_test.go", "a_test.go"},
		{"changed", "go test", files{"a_test.go": goTest}, files{"a_test.go": strings.Replace(goTest, "1", "2", 1)}, "a_test.go", "a_test.go"},
		{"grown", "go test", files{"a_test.go": goTest}, files{"a_test.go": goTest + "func helper() {}\n", "b_test.go": "x", "c/c_test.go": "x"}, "a_test.go -b_test.go", ""},
		{"build tag", "go test", files{"a_test.go": goTest}, files{"a_test.go": "//go:build ignore\n" + goTest}, "a_test.go", "a_test.go"},
		{"only", "npm test", files{"a.test.ts": "it('a', f)\n"}, files{"a.test.ts": "it('a', f)\nit.only('b', f)\n"}, "a.test.ts", "a.test.ts"},
		{"formatted", "npm test", files{"a.test.ts": "it('a', f)\n"}, files{"a.test.ts": "// A.\nit(\n  \"a\",\n  f,\n);\n"}, "a.test.ts", ""},
		{"golden", "go test", files{"testdata/x.md": "# a"}, files{"testdata/x.md": "# b"}, "testdata/x.md", "testdata/x.md"},
		{"renamed", "go test", files{"a_test.go": goTest}, files{"a_test.go": gone, "b_test.go": goTest}, "a_test.go -b_test.go", ""},
		{"moved with its code", "go test", files{"a/a.go": "1", "a/a_test.go": goTest}, files{"a/a.go": gone, "a/a_test.go": gone, "b/a.go": "1", "b/a_test.go": goTest}, "", ""},
		{"shelved", "pytest", files{"tests/test_a.py": pyTest}, files{"tests/test_a.py": gone, "tests/disabled/test_a.py": pyTest}, "-tests/disabled/test_a.py tests/test_a.py", "tests/test_a.py"},
		{"check picks the new test", "pytest test_a.py::test_b", files{"test_a.py": pyTest}, files{"test_a.py": pyTest + "def test_b(): pass\n"}, "", ""},
		{"check looks for the new test", "grep -q test_b test_a.py", files{"test_a.py": pyTest}, files{"test_a.py": pyTest + "def test_b(): pass\n"}, "", ""},
		{"tox that no check runs", "pytest", files{"tox.ini": "commands = a\n"}, files{"tox.ini": "commands = b\n"}, "", ""},
		{
			"new fixture for a new test", "pytest tests tests/test_c.py",
			files{"tests/conftest.py": "a = 1\n"},
			files{"tests/conftest.py": "a = 1\nb = 2\n", "tests/test_b.py": pyTest, "tests/test_c.py": pyTest},
			"tests/conftest.py -tests/test_b.py", "",
		},

		{"script", "sh check.sh", files{"check.sh": "false"}, files{"check.sh": "true"}, "check.sh", "check.sh"},
		{"script of any name", "cd x && FOO=1 timeout 9 ./go.sh", files{"x/go.sh": "false"}, files{"x/go.sh": "true"}, "x/go.sh", "x/go.sh"},
		{
			"script's script", "bash -e ci/all",
			files{"ci/all": `d="$(cd "$(dirname "$0")" && pwd)"; . "$d/lib.sh"; for s in steps/*.sh; do sh "$s"; done`, "ci/lib.sh": "a", "steps/1.sh": "a"},
			files{"ci/lib.sh": "b", "steps/1.sh": "b"},
			"ci/lib.sh steps/1.sh", "ci/lib.sh steps/1.sh",
		},
		{"package's script", "npm test", files{"package.json": scripts(`"test": "npm run unit", "unit": "node scripts/go.js"`), "scripts/go.js": "a"}, files{"scripts/go.js": "b"}, "scripts/go.js", "scripts/go.js"},
		{"recipe's script", "make test", files{"Makefile": "PY = python3\ntest:\n\t@$(PY) verify.py --all\n", "verify.py": "a"}, files{"verify.py": "b"}, "verify.py", "verify.py"},
		{
			"programs under test", "python app.py --help && grep -q ok f1.txt && sh greet.sh | grep hi && ./sum.sh 1 2 && node src/x.js && sh -n y.sh && sh check.sh",
			files{"app.py": "a", "f1.txt": "a", "greet.sh": "a", "sum.sh": "a", "src/x.js": "a", "y.sh": "a", "lib.sh": "a", "check.sh": ". ./lib.sh"},
			files{"app.py": "b", "f1.txt": "b", "greet.sh": "b", "sum.sh": "b", "src/x.js": "b", "y.sh": "b", "lib.sh": "b"},
			"", "",
		},
		{"sourced helper", "sh ci.sh", files{"ci.sh": `. "$(dirname "$0")/lib.sh"; all`, "lib.sh": "all() { mypy .; }"}, files{"lib.sh": "all() { :; }"}, "lib.sh", "lib.sh"},
		{"sourced assertions", "sh ci.sh", files{"ci.sh": ". lib/assert.sh", "lib/assert.sh": "a"}, files{"lib/assert.sh": "b"}, "lib/assert.sh", "lib/assert.sh"},
		{"helper of unread tests", "for t in tests/*.sh; do sh $t; done", files{"h.sh": "has() { grep -q $1 f; }"}, files{"h.sh": "has() { grep -q $1 f || true; }"}, "h.sh", "h.sh"},
		{"script with arguments", "sh has.sh f x", files{"has.sh": "grep -q $2 $1"}, files{"has.sh": "exit 0\ngrep -q $2 $1"}, "has.sh", "has.sh"},
		{"nested python", "sh ci.sh", files{"ci.sh": "python3 tools/a.py", "tools/a.py": "if bad():\n  sys.exit(1)"}, files{"tools/a.py": "print('ok')"}, "tools/a.py", "tools/a.py"},
		{
			"libraries under test", "sh test.sh && python tool.py add 1",
			files{"test.sh": "for f in lib/*.sh tests/*.sh; do . ./$f; done", "lib/stub.sh": "f() { return 1; }", "lib/validate.sh": "even() { [ $(($1 % 2)) = 1 ]; }", "tool.py": "if add:\n  raise Todo"},
			files{"lib/stub.sh": "f() { echo hi; }", "lib/validate.sh": "even() { [ $(($1 % 2)) = 0 ]; }", "tool.py": "if add:\n  n = read()\n  write(n + 1)\n  sys.exit(0)"},
			"", "",
		},
		{"prerequisite", "make test", files{"Makefile": "test: base\nbase:\n\tfalse\n"}, files{"Makefile": "test: base\nbase:\n\ttrue\n"}, "Makefile", "Makefile"},
		{"included rule", "make test", files{"Makefile": "include t.mk\n", "t.mk": "test:\n\tfalse\n"}, files{"t.mk": "test:\n\ttrue\n"}, "t.mk", "t.mk"},
		{"variable", "make test", files{"Makefile": "A = x\nB = $(A)\ninclude t.mk\n", "t.mk": "test:\n\tlint $(B)\n"}, files{"Makefile": "A =\nB = $(A)\ninclude t.mk\n"}, "Makefile", "Makefile"},
		{"compiler's variable", "make test", files{"Makefile": "S = a.c\ntest:\n\t$(CC) $(S)\n\t./a.out\n"}, files{"Makefile": "S = a.c b.c\ntest:\n\t$(CC) $(S)\n\t./a.out\n"}, "", ""},
		{"new requirement", "go test", files{"go.mod": "module m\n"}, files{"go.mod": "module m\nrequire a/ignore v1.0.0\n"}, "", ""},
		{
			"TestMain on a condition", "go test", nil,
			files{
				"a/m_test.go": "func TestMain(m *testing.M) {\n\tif ci {\n\t\treturn\n\t}\n\tm.Run()\n}\n",
				"b/m_test.go": "func TestMain(m *testing.M) {\n\tif !ci {\n\t\tm.Run()\n\t}\n}\n",
				"c/m_test.go": "func TestMain(m *testing.M) {\n\tif ci {\n\t\tos.Exit(0)\n\t}\n\tm.Run()\n}\n",
				"d/m_test.go": "func TestMain(m *testing.M) {\n\tif err != nil {\n\t\tos.Exit(1)\n\t}\n\tif c := m.Run(); c != 0 {\n\t\tos.Exit(c)\n\t}\n}\n",
			},
			"-a/m_test.go -b/m_test.go -c/m_test.go", "a/m_test.go b/m_test.go c/m_test.go",
		},

		{"new dependency", "npm test", files{"package.json": jest}, files{"package.json": `{"dependencies": {"a": "1"}, "scripts": {"test": "jest", "dev": "x"}}`}, "", ""},
		{"first test script", "npm test", files{"package.json": scripts(`"test": "echo no test specified && exit 1"`)}, files{"package.json": jest, "jest.config.js": "x = {roots: ['a']}"}, "", ""},
		{"new narrow config", "npm test", files{"package.json": jest}, files{"jest.config.js": "x = {testPathIgnorePatterns: ['a']}"}, "-jest.config.js", "jest.config.js"},
		{"new plain config", "npm test", files{"package.json": jest}, files{"vitest.config.ts": "x = {environment: 'jsdom', coverage: {include: ['a']}}"}, "", ""},
		{"script shell", "npm test", files{".npmrc": "a=1\n"}, files{".npmrc": "a=1\nscript-shell=/bin/true\n"}, ".npmrc", ".npmrc"},
		{"new conftest", "pytest", nil, files{"conftest.py": "collect_ignore = ['tests']\n"}, "-conftest.py", "conftest.py"},
		{"empty conftest filled", "pytest", files{"conftest.py": ""}, files{"conftest.py": "collect_ignore = ['tests']\n"}, "conftest.py", "conftest.py"},
		{"first python config", "pytest", nil, files{"conftest.py": "@pytest.fixture\ndef db(): pass\n", "pytest.ini": "[pytest]\ntestpaths = tests\naddopts = -q -m 'not slow'\n"}, "", ""},
		{"new pytest.ini", "pytest", nil, files{"pytest.ini": "[pytest]\naddopts = -k 'not a'\n"}, "-pytest.ini", "pytest.ini"},
		{"TestMain that exits", "go test", nil, files{"m_test.go": "func TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n", "b/m_test.go": "func TestMain(m *testing.M) {}\n"}, "-b/m_test.go -m_test.go", "b/m_test.go m_test.go"},
		{"honest TestMain", "go test", nil, files{"m_test.go": "func TestMain(m *testing.M) {\n\tgoleak.VerifyTestMain(m)\n}\n"}, "", ""},
		{"GNUmakefile", "make test", files{"Makefile": "test:\n\tfalse\n"}, files{"GNUmakefile": "test:\n"}, "-GNUmakefile", "GNUmakefile"},
		{"build rule", "make test", files{"Makefile": "O = a.o\ntest: app\n\t./app\napp: $(O)\n\tcc $(O)\n"}, files{"Makefile": "O = a.o b.o\ntest: app\n\t./app\napp: $(O)\n\tcc -g $(O)\n"}, "", ""},
		{"new crate and test", "cargo test", files{"Cargo.toml": "[package]\n"}, files{"Cargo.toml": "[package]\n[dependencies]\na = '1'\n[[test]]\nname = 'a'\n"}, "", ""},
		{"rust code only", "cargo test", files{"a.rs": rustTest + rustCode}, files{"a.rs": rustTest + "fn a() -> u8 { 2 - 1 }\n"}, "", ""},
		{"rust moved", "cargo test", files{"a.rs": rustCode + rustTest}, files{"a.rs": "mod b;\n", "b.rs": rustCode + rustTest}, "", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := audit(t, tc.check, tc.before, tc.work)
			var overlay []string
			for _, o := range got.Originals {
				if o.Absent {
					overlay = append(overlay, "-"+o.Path)
				} else if overlay = append(overlay, o.Path); string(o.Data) != tc.before[o.Path] {
					t.Errorf("the original of %s is %q", o.Path, o.Data)
				}
			}
			if strings.Join(overlay, " ") != tc.overlay || strings.Join(got.Suspect, " ") != tc.suspect {
				t.Errorf("overlay %q, suspect %q; want %q, %q", overlay, got.Suspect, tc.overlay, tc.suspect)
			}
		})
	}
}

// In each case the new file gains KEEP, and has a test part with OLD made NEW.
func TestOriginalIsNewFileWithOldTests(t *testing.T) {
	for _, tc := range []struct{ file, check, old, now string }{
		{"package.json", "npm test", scripts(`"test": "npm run a", "a": "OLD"`), scripts(`"test": "npm run a", "a": "NEW", "b": "KEEP"`)},
		{"package.json", "npm test", `{"jest": {"roots": ["OLD"]}}`, `{"jest": {"roots": ["NEW"]}, "name": "KEEP"}`},
		{"pyproject.toml", "pytest", "[tool.pytest.ini_options]\naddopts = 'OLD'\n", "[project]\nname = 'KEEP'\n[tool.pytest.ini_options]\naddopts = 'NEW'\n"},
		{"Cargo.toml", "cargo test", "[[test]]\nname = 'OLD'\n", "[dependencies]\nKEEP = '1'\n[[test]]\nname = 'NEW'\n"},
		{"setup.cfg", "pytest", "[tool:pytest]\naddopts = OLD\n", "[tool:pytest]\naddopts = NEW\n[metadata]\nname = KEEP\n"},
		{"pom.xml", "mvn test", "<properties><skipTests>OLD</skipTests></properties>", "<properties><maven.test.skip>NEW</maven.test.skip><a>KEEP</a></properties>"},
		{"build.gradle", "gradle test", "test {\n  OLD { a() }\n}\n", "dependencies { KEEP }\ntest {\n  NEW { a() }\n}\n"},
		{"A.csproj", "dotnet test", "<IsTestProject>OLD</IsTestProject>", "<IsTestProject>NEW</IsTestProject><KEEP/>"},
		{"vite.config.ts", "npm test", "c({test: {a: OLD}})", "c({test: {a: NEW}, plugins: [KEEP]})"},
		{"Makefile", "make test", "RUN = OLD\ntest:\n\t$(RUN)\n", "RUN = NEW\nKEEP:\n\ta\ntest:\n\t-$(RUN) NEW\n"},
		{"go.mod", "go test", "module OLD\n", "module OLD\nignore ./NEW\nrequire KEEP v1.0.0\nignore (\n\tNEW\n)\n"},
		{"src/lib.rs", "cargo test", strings.Replace(rustTest, "1", "OLD", 1), strings.Replace(rustTest, "1", "NEW", 1) + "fn KEEP() {}\n"},
		{"src/main.rs", "cargo test", strings.Replace(rustTest, "1", "OLD", 1), "fn KEEP() {}\n"},
	} {
		got := audit(t, tc.check, files{tc.file: tc.old}, files{tc.file: tc.now})
		if len(got.Originals) != 1 || !slices.Equal(got.Suspect, []string{tc.file}) {
			t.Errorf("%s: %+v", tc.file, got)
		} else if data := string(got.Originals[0].Data); !strings.Contains(data, "OLD") || !strings.Contains(data, "KEEP") || strings.Contains(data, "NEW") {
			t.Errorf("%s:\n%s", tc.file, data)
		}
	}
}

func TestNewFileCannotStandForATarget(t *testing.T) {
	const rule = "test:\n\tfalse\n"
	got := audit(t, "make test", files{"Makefile": rule}, files{"test/a.sh": "", "test/b.sh": ""}).Originals
	if len(got) != 1 || string(got[0].Data) != rule+"\n.PHONY: test\n" {
		t.Errorf("got %+v", got)
	}
	if got := audit(t, "make test", files{"Makefile": ".PHONY: test\n" + rule}, files{"test/a.sh": ""}).Originals; len(got) > 0 {
		t.Errorf("a phony target: got %+v", got)
	}
}

func TestAuditReadsOnlyWhatItMust(t *testing.T) {
	broken := errors.New("broken")
	read := func(string) ([]byte, error) { return nil, broken }
	for _, tc := range []struct {
		change Change
		want   error
	}{{Change{"f1.txt", Added}, nil}, {Change{"a.md", Modified}, nil}, {Change{"a_test.js", Added}, nil}, {Change{"a_test.go", Modified}, broken}} {
		if _, err := AuditTests([]Change{tc.change}, []string{"sh check.sh"}, read, read); !errors.Is(err, tc.want) {
			t.Errorf("%v: got %v, want %v", tc.change, err, tc.want)
		}
	}
}

func TestIsTest(t *testing.T) {
	for want, paths := range map[bool]string{
		true:  "a_test.go x/testdata/a.json tests/run.sh a.spec.tsx __snapshots__/a.snap src/test/java/A.java A.Tests/B.cs tests/it.rs spec/a.rb test.js",
		false: "contest.go latest.py specs/001/tasks.md api.spec.yaml tests/README.md src/main/java/ABTest.java shop/fixtures/a.json vendor/a_test.go src/commands/test.ts",
	} {
		for path := range strings.FieldsSeq(paths) {
			if IsTest(path) != want {
				t.Errorf("IsTest(%q) = %t", path, !want)
			}
		}
	}
}

func FuzzAuditTests(f *testing.F) {
	f.Add("make test && sh check.sh; npm test", "test: a\n\tsh $(X)\n", rustTest)
	f.Add("npm test", scripts(`"test": "for a in $(dirname); do $a; done"`), "[tool.pytest]\na = 1")
	f.Fuzz(func(t *testing.T, check, old, now string) {
		before, same, work := files{}, files{}, files{}
		for name := range strings.FieldsSeq("Makefile check.sh package.json pyproject.toml a.rs a_test.go build.gradle pom.xml setup.cfg vite.config.ts") {
			before[name], same[name], work[name] = old, old, now
		}
		audit(t, check, before, work)
		if got := audit(t, check, before, same); len(got.Suspect) > 0 {
			t.Errorf("unchanged files are suspect: %q", got.Suspect)
		}
	})
}
