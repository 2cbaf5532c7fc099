package doctor

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/internal/agent"
	"belay/internal/agent/install"
	"belay/internal/engine"
	"belay/internal/flow"
	"belay/internal/git"
	"belay/internal/journal"
	"belay/skills"
)

// A machine has a home, a PATH and a project, in which nothing is amiss.
type machine struct {
	*testing.T
	bin  string
	repo git.Repo
}

func newMachine(t *testing.T) machine {
	m := machine{T: t, bin: t.TempDir()}
	realGit, err := exec.LookPath("git")
	m.must(err)
	m.must(os.Symlink(realGit, filepath.Join(m.bin, "git")))
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "TMPDIR" {
			t.Setenv(name, "")
			m.must(os.Unsetenv(name))
		}
	}
	t.Setenv("PATH", m.bin)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	m.program("belay", "")
	m.program("claude", "echo '2.1.0 (Claude Code)'")

	m.repo.Root = t.TempDir()
	m.write("Makefile", "test:\n\ttrue\n")
	m.repo, err = git.Init(t.Context(), m.repo.Root, "Test", "test@example.com")
	m.must(err)
	scope := install.Project(m.repo)
	m.must(scope.Apply(scope.Add("claude")))
	return m
}

func (m machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) program(name, script string) {
	path := filepath.Join(m.bin, name)
	m.must(os.RemoveAll(path))
	m.must(os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755))
}

func (m machine) write(name, text string) {
	m.must(os.WriteFile(filepath.Join(m.repo.Root, name), []byte(text), 0o644))
}

func (m machine) remove(name string) { m.must(os.RemoveAll(filepath.Join(m.repo.Root, name))) }

// crash leaves the journal as a killed run of plan.md would.
func (m machine) crash() {
	j, err := journal.Open(m.repo.StateDir())
	m.must(err)
	m.must(j.Append(engine.Event{Kind: engine.Started, Plan: "plan.md", Run: &engine.Run{Driver: engine.Runner, Attempts: 3, Jobs: 1}}))
	m.must(j.Close())
}

func TestFindings(t *testing.T) {
	for name, tt := range map[string]struct {
		change func(machine)
		// want is the one finding that is not OK, or else one that is.
		want Finding
	}{
		"the agent":      {func(machine) {}, Finding{"agent", OK, "claude 2.1.0, which a run would use", ""}},
		"found checks":   {func(machine) {}, Finding{"checks", OK, "make test", ""}},
		"named checks":   {func(m machine) { m.write("belay.yaml", "checks: [./verify]\n") }, Finding{"checks", OK, "./verify", ""}},
		"no checks":      {func(m machine) { m.remove("Makefile") }, Finding{"checks", Warning, "none found", "belay.yaml"}},
		"bad settings":   {func(m machine) { m.write("belay.yaml", "chekcs: []\n") }, Finding{"settings", Problem, "chekcs", "Mend"}},
		"old git":        {func(m machine) { m.program("git", "echo git version 2.9.5") }, Finding{"git", Problem, "2.9.5 is too old", "2.38"}},
		"new git":        {func(m machine) { m.program("git", "echo git version 3.0.1.windows.1") }, Finding{"git", OK, "3.0.1", ""}},
		"no git":         {func(m machine) { m.must(os.Remove(filepath.Join(m.bin, "git"))) }, Finding{"git", Problem, "cannot be run", "Install git"}},
		"no identity":    {func(m machine) { m.write(".git/config", "[user]\nuseConfigOnly = true\n") }, Finding{"git", Problem, "no name", "user.email"}},
		"no agent":       {func(m machine) { m.must(os.Remove(filepath.Join(m.bin, "claude"))) }, Finding{"agent", Problem, "No agent", "Install"}},
		"another agent":  {func(m machine) { m.write("belay.yaml", "agent: codex\n") }, Finding{"agent", Problem, "codex", "npm install"}},
		"a broken agent": {func(m machine) { m.program("claude", "echo broken >&2; exit 1") }, Finding{"agent", Problem, "broken", "claude"}},
		"no belay":       {func(m machine) { m.must(os.Remove(filepath.Join(m.bin, "belay"))) }, Finding{"init", Warning, "not on your PATH", "PATH"}},
		"no hook":        {func(m machine) { m.remove(".claude/settings.json") }, Finding{"init", Warning, "claude lacks the hook", "belay init --agent claude"}},
		"no skill":       {func(m machine) { m.remove(".claude/skills/forge") }, Finding{"init", Warning, "lacks 1 skill", "belay init"}},
		"an old skill": {func(m machine) {
			m.write(".claude/skills/forge/SKILL.md", "metadata:\n  belay-version: \"0.0.1\"\n")
		}, Finding{"init", Warning, "(0.0.1, against " + skills.Release() + "): .claude/skills/forge", "belay init"}},
		"hooks off": {func(m machine) {
			m.write(".claude/settings.json", `{"disableAllHooks": true}`)
			scope := install.Project(m.repo)
			m.must(scope.Apply(scope.Add("claude")))
		}, Finding{"init", Warning, "turned off", "disableAllHooks in .claude/settings.json"}},
		"the plugin": {func(m machine) {
			m.write(".claude/settings.json", `{"enabledPlugins": {"belay@belay": true}}`)
		}, Finding{"init", OK, "plugin", ""}},
		"the user's own": {func(m machine) {
			m.remove(".claude")
			scope, err := install.User()
			m.must(err)
			m.must(scope.Apply(scope.Add("claude")))
		}, Finding{"init", OK, "claude has the skills", ""}},
		"a killed run": {func(m machine) {
			m.write("plan.md", "## Phase 1: One\n\n- [ ] a task\n")
			m.crash()
		}, Finding{"run", Warning, "killed", "belay run plan.md"}},
		"a lost plan": {machine.crash, Finding{"run", Warning, "cannot be read", "belay abort"}},
		"a flow": {func(m machine) {
			_, err := flow.Start(m.repo)
			m.must(err)
		}, Finding{"flow", Warning, "gate is off", "belay init"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			tt.change(m)
			found := false
			all := Examine(t.Context(), m.repo.Root)
			for _, f := range all {
				wanted := f.Subject == tt.want.Subject && f.Level == tt.want.Level &&
					strings.Contains(f.Message, tt.want.Message) && strings.Contains(f.Remedy, tt.want.Remedy)
				if found = found || wanted; !wanted && f.Level != OK {
					t.Errorf("unexpected: %+v", f)
				}
			}
			if !found {
				t.Errorf("no %+v in %+v", tt.want, all)
			}
		})
	}
}

func TestEveryAgentCanBeInstalledFor(t *testing.T) {
	if !slices.Equal(agent.Names(), install.Agents()) {
		t.Errorf("adapters: %q, but layouts: %q", agent.Names(), install.Agents())
	}
}
