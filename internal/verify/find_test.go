package verify

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	goMod    = "module x\n"
	goSource = "package x\n"
	pyTest   = "def test_a():\n    assert 1\n"
	program  = "#!/bin/sh\n"
)

func scripts(json string) string { return `{"scripts": {` + json + `}}` }

func TestFind(t *testing.T) {
	t.Setenv("PATH", tree(t, files{"make": program, "python3": program, "uv": program}))
	for _, tc := range []struct {
		name, from string
		files      files
		want       string
	}{
		{"nothing", "", files{"a.txt": ""}, ""},
		{"go", "docs", files{"go.mod": goMod, "a/a.go": goSource, "docs/p.md": ""}, "go test ./..."},
		{"go without packages", "", files{"go.mod": goMod, "tools.go": "//go:build tools\n"}, ""},
		{
			"go.work", "",
			files{"go.work": "go 1.26\nuse (\n\t./a // one\n\t\"./b c\"\n)\n", "a/go.mod": goMod, "a/a.go": goSource, "b c/go.mod": goMod, "b c/b.go": goSource},
			"cd 'a' && go test ./...\ncd 'b c' && go test ./...",
		},
		{"outside go.work", "b", files{"go.work": "use ./a\n", "b/go.mod": goMod, "b/b.go": goSource}, "cd 'b' && GOWORK=off go test ./..."},
		{"awkward folder", "-it's", files{"-it's/go.mod": goMod, "-it's/a.go": goSource}, `cd './-it'\''s' && go test ./...`},
		{"nearest project", "api/docs", files{"Cargo.toml": "", "api/go.mod": goMod, "api/a.go": goSource, "api/docs/p.md": ""}, "cd 'api' && go test ./..."},
		{"site in docs", "docs", files{"go.mod": goMod, "a.go": goSource, "docs/package.json": scripts(`"build": "vitepress"`)}, "go test ./..."},
		{"plan outside", "..", files{"Cargo.toml": ""}, "cargo test"},

		{"npm", "", files{"package.json": "\uFEFF" + scripts(`"test": "jest", "build": "b", "typecheck": "tsc"`)}, "npm run typecheck\nnpm test"},
		{"placeholder", "", files{"package.json": scripts(`"test": "echo \"Error: no test specified\" && exit 1", "build": "b"`)}, "npm run build"},
		{"test builds", "", files{"package.json": scripts(`"test": "yarn build && ava", "build": "b"`), "yarn.lock": ""}, "yarn test"},
		{"bun", "", files{"package.json": scripts(`"test": "vitest"`), "bun.lock": ""}, "bun run test"},
		{"named manager", "", files{"package.json": `{"packageManager": "pnpm@9", "scripts": {"test": "t"}}`, "yarn.lock": ""}, "pnpm test"},
		{"watcher", "", files{"package.json": scripts(`"test": "jest --watchAll"`)}, "npm test -- --watchAll=false"},
		{
			"workspace members", "",
			files{"package.json": "{}", "pnpm-workspace.yaml": "packages: ['p/*', '!p/old']", "p/a/package.json": scripts(`"test": "t"`), "p/old/package.json": scripts(`"test": "t"`)},
			"cd 'p/a' && pnpm test",
		},
		{"workspace covers", "p/a", files{"package.json": `{"workspaces": {"packages": ["p/**"]}, "scripts": {"test": "turbo test"}}`, "yarn.lock": "", "p/a/package.json": scripts(`"test": "t"`)}, "yarn test"},

		{"cargo member", "a", files{"Cargo.toml": "[workspace]\nmembers = ['a']", "a/Cargo.toml": ""}, "cargo test --workspace"},
		{"cargo excluded", "a", files{"Cargo.toml": "[workspace]\nexclude = ['a']", "a/Cargo.toml": ""}, "cd 'a' && cargo test"},

		{"python without tests", "", files{"pyproject.toml": "", "test_conn.py": "print(1)"}, ""},
		{"pytest", "", files{"tests/test_a.py": pyTest, "tests/requirements.txt": ""}, "python3 -m pytest"},
		{"venv above", "a", files{".venv/bin/python": program, "a/setup.py": "", "a/test_a.py": pyTest}, "cd 'a' && ../.venv/bin/python -m pytest"},
		{"uv extra", "", files{"uv.lock": "", ".venv/bin/python": program, "pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest>=8']", "test_a.py": pyTest}, "uv run --extra test pytest"},
		{"poetry", "", files{"pyproject.toml": "[tool.poetry]", "test_a.py": pyTest}, "poetry run pytest"},
		{"unittest", "", files{"setup.py": "", "tests/test_a.py": "import unittest\n" + pyTest}, "python3 -m unittest discover -s 'tests'"},
		{"django", "", files{"manage.py": "", "shop/tests.py": pyTest}, "python3 manage.py test"},
		{"stray python", "", files{"go.mod": goMod, "a.go": goSource, "tests/test_a.py": pyTest}, "go test ./..."},

		{"gradle", "app", files{"settings.gradle.kts": "", "gradlew": program, "app/build.gradle.kts": ""}, "./gradlew test"},
		{"maven", "a", files{"pom.xml": "<module>a</module>", "mvnw": "", "a/pom.xml": ""}, "sh ./mvnw -B test"},
		{"dotnet", "src/A", files{"x.sln": `"src\A\A.csproj"`, "src/A/A.csproj": ""}, "dotnet test"},
		{"dotnet program", "", files{"A.csproj": ""}, "dotnet build"},

		{"make", "", files{"Makefile": "test: a\r\n\t./a\r\n"}, "make test"},
		{"make without test", "", files{"Makefile": ".PHONY: test\ntest := 1\nall:\n\techo test:\n"}, ""},
		{"make runs the suite", "", files{"go.mod": goMod, "a.go": goSource, "Makefile": "GO ?= go\ntest: unit\nunit:\n\t$(GO) test -short ./...\n"}, "make test"},
		{"make runs another", "", files{"Cargo.toml": "", "Makefile": "test:\n\t./smoke.sh\n"}, "cargo test\nmake test"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			root := tree(t, tc.files)
			if got := strings.Join(Find(root, filepath.Join(root, tc.from)), "\n"); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestFindFor(t *testing.T) {
	root := tree(t, files{
		"go.mod": goMod, "a.go": goSource,
		"testdata/m/go.mod": goMod, "testdata/m/a.go": goSource,
		"web/package.json": scripts(`"test": "t"`), "web/esm/package.json": `{"type": "module"}`,
		"idle/Cargo.toml": "",
	})
	got := FindFor(root, []string{"web/esm/a.js", "web/gone/b.js", "testdata/m/a.go", "a.go", "../x"}, files{}.read)
	if want := []string{"cd 'web' && npm test", "go test ./..."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestChecksOutliveTheirDefinition(t *testing.T) {
	const recipe, web = "test:\n\tfalse\n", "cd 'web' && npm test"
	manifest := scripts(`"test": "t"`)
	project := files{"web/package.json": manifest, "web/a.js": "1", "web/README.md": "1"}
	for _, tc := range []struct {
		name        string
		before, now files
		want        string
	}{
		{"emptied", project, files{"web/package.json": "{}", "web/a.js": "2"}, web},
		{"deleted", project, files{"web/a.js": "1"}, web},
		{"makefile", files{"s/Makefile": recipe, "s/v": "1"}, files{"s/Makefile": "", "s/v": "2"}, "cd 's' && make test"},
		{"included", files{"s/Makefile": "include t.mk", "s/t.mk": recipe}, files{"s/Makefile": "include t.mk", "s/t.mk": "", "s/v": "2"}, "cd 's' && make test"},
		{"removed", project, files{"web/README.md": "2", "web/dist/ignored.js": "1"}, ""},
		{"moved", project, files{"ui/package.json": manifest, "ui/a.js": "1"}, "cd 'ui' && npm test"},
		{"moved down", project, files{"web/ui/package.json": manifest, "web/ui/a.js": "1"}, "cd 'web/ui' && npm test"},
		{"traded", files{"web/Makefile": recipe, "web/a.js": "1"}, files{"web/package.json": manifest, "web/a.js": "1"}, web},
	} {
		var changed []string
		for _, side := range []files{tc.before, tc.now} {
			for name := range side {
				if tc.before[name] != tc.now[name] && !strings.Contains(name, "ignored") {
					changed = append(changed, name)
				}
			}
		}
		if got := strings.Join(FindFor(tree(t, tc.now), changed, tc.before.read), "; "); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

func BenchmarkFindFor50000(b *testing.B) {
	contents, changed := files{"go.mod": goMod, "a.go": goSource}, []string{}
	for i := range 50000 {
		changed = append(changed, fmt.Sprintf("d%d/e%d/f%d.go", i%50, i%2000, i))
		contents[fmt.Sprintf("d%d/e%d/a.go", i%50, i%2000)] = goSource
	}
	root := tree(b, contents)
	for b.Loop() {
		FindFor(root, changed, files{}.read)
	}
}
