package verify

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Each detector returns the suite of the project in a folder; or a suite with
// only the folder above whose checks cover it; or the zero suite.

func (f *finder) golang(dir string) suite {
	// With no package to test, as in a Hugo site, go test fails.
	if !f.has(dir, "go.mod") || f.search(dir, []string{"go.mod"}, f.isGoSource) == "" {
		return suite{}
	}
	s := suite{dir: dir, test: "go test ./...", runners: []string{"go test", "gotestsum", "ginkgo"}}
	for work := range upFrom(dir) {
		if f.has(work, "go.work") {
			if !slices.Contains(f.goMembers(work), dir) {
				s.test = "GOWORK=off " + s.test
			}
			break
		}
	}
	return s
}

func (f *finder) isGoSource(dir, name string) bool {
	return path.Ext(name) == ".go" && !re(`(?m)^//go:build (tools|ignore)\b`).MatchString(readHead(f.disk(dir, name), 4096))
}

// goMembers returns the modules that dir's go.work uses.
func (f *finder) goMembers(dir string) []string {
	if !f.has(dir, "go.work") {
		return nil
	}
	var members []string
	work := re(`//.*`).ReplaceAllString(f.read(dir, "go.work"), "")
	for _, use := range re(`(?m)^\s*use\s*(?:\(([^)]*)\)|(.*))`).FindAllStringSubmatch(work, -1) {
		for _, member := range re(`"[^"]*"|\S+`).FindAllString(use[1]+use[2], -1) {
			members = append(members, path.Join(dir, strings.Trim(member, `"`)))
		}
	}
	return members
}

type cargoManifest struct {
	Package struct {
		Metadata struct {
			Fuzz bool `toml:"cargo-fuzz"`
		}
	}
	Workspace *struct {
		Exclude        []string
		DefaultMembers []string `toml:"default-members"`
	}
}

func (f *finder) cargoManifest(dir string) (m cargoManifest) {
	// Cargo names the fault in a broken manifest better than belay could.
	_ = toml.Unmarshal([]byte(f.read(dir, "Cargo.toml")), &m)
	return m
}

func (f *finder) cargo(dir string) suite {
	if !f.has(dir, "Cargo.toml") {
		return suite{}
	}
	s := suite{dir: dir, test: "cargo test", runners: []string{"cargo test", "cargo nextest"}}
	switch m := f.cargoManifest(dir); {
	case m.Package.Metadata.Fuzz:
		return suite{}
	case m.Workspace != nil:
		// Members left out of the default ones may not build on this system.
		if m.Workspace.DefaultMembers == nil {
			s.test += " --workspace"
		}
		return s
	}
	for top := range above(dir) {
		if w := f.cargoManifest(top).Workspace; w != nil {
			member := relative(top, dir)
			excluded := slices.ContainsFunc(w.Exclude, func(e string) bool { return matchesAny([]string{e + "/**"}, member) })
			if !excluded && (w.DefaultMembers == nil || matchesAny(w.DefaultMembers, member)) {
				return suite{dir: top}
			}
			break
		}
	}
	return s
}

func (f *finder) gradle(dir string) suite {
	settings := []string{"settings.gradle", "settings.gradle.kts"}
	if !f.has(dir, settings...) || path.Base(dir) == "buildSrc" {
		if !f.has(dir, "build.gradle", "build.gradle.kts") {
			return suite{}
		}
		for top := range above(dir) {
			if f.has(top, settings...) {
				return suite{dir: top}
			}
		}
	}
	if f.has(dir, "pom.xml") && !f.has(dir, "gradlew") {
		return suite{} // The same tests, which Maven runs.
	}
	return suite{dir: dir, test: f.wrapper(dir, "gradlew", "gradle") + " test", runners: []string{"gradle"}}
}

func (f *finder) maven(dir string) suite {
	if !f.has(dir, "pom.xml") || f.gradle(dir).dir == dir {
		return suite{}
	}
	for top := range above(dir) {
		for _, m := range re(`<module>\s*([^<]*?)\s*</module>`).FindAllStringSubmatch(f.read(top, "pom.xml"), -1) {
			if path.Join(top, m[1]) == dir {
				return suite{dir: top}
			}
		}
	}
	return suite{dir: dir, test: f.wrapper(dir, "mvnw", "mvn") + " -B test", runners: []string{"mvn"}}
}

// wrapper returns the way to run the project's own wrapper script, or else the
// program.
func (f *finder) wrapper(dir, script, program string) string {
	if !f.has(dir, script) {
		return program
	}
	if info, err := os.Stat(f.disk(dir, script)); err == nil && info.Mode()&0o100 == 0 {
		return "sh ./" + script
	}
	return "./" + script
}

func (f *finder) dotnet(dir string) suite {
	s := suite{dir: dir, test: "dotnet test", runners: []string{"dotnet test"}}
	solutions, projects := f.withExt(dir, ".sln", ".slnx"), f.withExt(dir, ".csproj", ".fsproj", ".vbproj")
	files := slices.Concat(solutions, projects)
	if len(files) == 0 {
		return suite{}
	}
	// dotnet refuses to choose among several.
	named := ""
	if len(files) > 1 {
		named = " " + quote(notOption(files[0]))
	}
	s.test += named
	if len(solutions) > 0 {
		return s
	}
	for top := range above(dir) {
		if above := f.withExt(top, ".sln", ".slnx"); len(above) > 0 &&
			strings.Contains(strings.ReplaceAll(f.read(top, above[0]), `\`, "/"), relative(top, path.Join(dir, projects[0]))) {
			return suite{dir: top}
		}
	}
	if !containsAny(strings.ToLower(projects[0]+f.read(dir, projects[0])), "test", "xunit", "nunit", "tunit") {
		s.build, s.test = "dotnet build"+named, ""
	}
	return s
}
