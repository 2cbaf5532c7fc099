package install

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/internal/git"
	"belay/internal/version"
)

// A tree holds the text of files by path. A folder's path ends in a slash.
type tree map[string]string

func project(t *testing.T, files tree) Scope {
	t.Helper()
	s := Project(git.Repo{Root: t.TempDir(), GitDir: t.TempDir()})
	put(t, s, files)
	return s
}

func put(t *testing.T, s Scope, files tree) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(s.dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func read(t *testing.T, s Scope) tree {
	t.Helper()
	files := tree{}
	must(t, fs.WalkDir(os.DirFS(s.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			files[name+"/"] = ""
			return err
		}
		text, err := os.ReadFile(filepath.Join(s.dir, name))
		files[name] = string(text)
		return err
	}))
	return files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// apply makes the changes, and returns them by name.
func apply(t *testing.T, s Scope, changes []Change) map[string]Change {
	t.Helper()
	must(t, s.Apply(changes))
	named := map[string]Change{}
	for _, c := range changes {
		named[c.Name] = c
	}
	return named
}

func TestRemoveRestoresTheBytes(t *testing.T) {
	const settings, config = ".gemini/settings.json", ".codex/config.toml"
	for name, files := range map[string]tree{
		"no files":         {},
		"empty files":      {settings: "", config: "", ".mcp.json": "\n"},
		"empty tables":     {settings: `{"hooks": {"BeforeTool": [ ]}, "mcpServers": {}}`, ".mcp.json": "{}", "opencode.json": "{\n}\n"},
		"only a schema":    {"opencode.json": opencodeBlank},
		"comments":         {settings: "// top\n{\n\t\"a\": 1, // one\n\t/* two */\n} // end", "opencode.jsonc": "{ // only\n}"},
		"Windows":          {settings: bom + "{\r\n    \"a\": 1\r\n}\r\n", config: bom + "model = \"x\"\r\n"},
		"no last line end": {config: "# mine\n[mcp_servers.other]\ncommand = \"x\" # why"},
		"a name in text":   {config: "note = '''\n[mcp_servers.belay]\n'''\n"},
		"the user's hooks": {".claude/settings.json": `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "belay hook --agent claude"}]}]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := project(t, files)
			before := read(t, s)
			for _, c := range apply(t, s, s.Add(Agents()...)) {
				if c.Action != Created && c.Action != Updated {
					t.Errorf("%s is %s: %s", c.Name, c.Action, c.Reason)
				}
				if text := string(c.After); strings.Contains(text, s.dir) {
					t.Errorf("%s names a path of this machine", c.Name)
				} else if strings.Contains(files[c.Name], "\r") && strings.Count(text, "\n") != strings.Count(text, "\r\n") {
					t.Errorf("%s has mixed line ends", c.Name)
				}
			}
			for _, c := range s.Add(Agents()...) {
				if c.Action != Unchanged {
					t.Errorf("the second time, %s is %s", c.Name, c.Action)
				}
			}
			apply(t, s, s.Remove(Agents()...))
			if after := read(t, s); !maps.Equal(before, after) {
				t.Errorf("left %q\nwant %q", after, before)
			}
			if exists(s.receipt) {
				t.Error("the receipt was left")
			}
		})
	}
}

func TestRemoveKeepsLaterEdits(t *testing.T) {
	s := project(t, tree{".mcp.json": `{"mcpServers": {}}`})
	apply(t, s, s.Add("claude", "codex"))
	files := read(t, s)
	put(t, s, tree{
		".claude/settings.json": strings.Replace(files[".claude/settings.json"], `"block"`+"\n          }", `"block"}, {"command": "mine"}`, 1),
		".codex/config.toml":    files[".codex/config.toml"] + "[later]\n",
		".mcp.json":             strings.Replace(files[".mcp.json"], "{", `{"a": 1, `, 1),
	})
	apply(t, s, s.Remove(Agents()...))
	files = read(t, s)
	for name, want := range (tree{
		".claude/settings.json": `{"hooks":{"PreToolUse":[{"hooks":[{"command":"mine"}]}]}}`,
		".codex/config.toml":    "[later]",
		".mcp.json":             `{"a":1}`,
	}) {
		if got := strings.Join(strings.Fields(files[name]), ""); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestWhatIsNotBelaysIsLeftAlone(t *testing.T) {
	for _, tt := range []struct {
		name, text  string
		add, remove Action
	}{
		{".claude/skills/phase/SKILL.md", "---\nname: phase\n---\nMine.\n", Kept, Unchanged},
		{".opencode/plugins/belay.js", "", Kept, Unchanged},
		{".mcp.json", `{"mcpServers": {"belay": {"command": "/opt/belay"}}}`, Unchanged, Kept},
		{".codex/config.toml", "mcp_servers.belay.command = 'mine'\n", Unchanged, Kept},
		{".codex/config.toml", codexTable + "enabled = false\n", Unchanged, Kept},
		{".codex/config.toml", "mcp_servers = {}\n", Failed, Unchanged},
		{".codex/config.toml", "[broken\n", Failed, Failed},
		{".claude/settings.json", `{"a": `, Failed, Failed},
		{".claude/settings.json", `[]`, Failed, Failed},
		{".claude/settings.json", `{"hooks": []}`, Failed, Unchanged},
		{".gemini/settings.json", `{"mcpServers": null}`, Failed, Unchanged},
		{".gemini/settings.json", `{"hooks": {"BeforeTool": {}}}`, Failed, Unchanged},
	} {
		s := project(t, tree{tt.name: tt.text})
		added := apply(t, s, s.Add(Agents()...))[tt.name]
		removed := apply(t, s, s.Remove(Agents()...))[tt.name]
		if got, ok := read(t, s)[tt.name]; !ok || got != tt.text || added.Action != tt.add || removed.Action != tt.remove {
			t.Errorf("%s holding %q: %s, then %s, leaving %q", tt.name, tt.text, added.Action, removed.Action, got)
		}
	}
}

func TestOlderFilesAreUpdatedAndNewerKept(t *testing.T) {
	const older, newer, settings = ".claude/skills/phase/SKILL.md", ".claude/skills/forge/SKILL.md", ".claude/settings.json"
	s := project(t, nil)
	apply(t, s, s.Add("claude"))
	current := read(t, s)
	tuned := strings.ReplaceAll(current[settings], "30", "5")
	put(t, s, tree{
		older:    strings.ReplaceAll(current[older], version.Version, "0.0.9"),
		newer:    strings.ReplaceAll(current[newer], version.Version, "99.0.0"),
		settings: strings.ReplaceAll(tuned, "exec ", ""),
	})
	if got := s.Survey("claude"); !slices.Equal(got.Stale, []string{older, settings}) || got.StaleVersion != "0.0.9" || !got.Hooked || !got.Served || got.Skills != 6 {
		t.Errorf("survey: %+v", got)
	}
	changes := apply(t, s, s.Add("claude"))
	if files := read(t, s); files[older] != current[older] || files[settings] != tuned || changes[newer].Action != Kept {
		t.Errorf("older: %s, settings: %s, newer: %s", changes[older].Action, files[settings], changes[newer].Action)
	}
}

func TestSharedSkillsStayForTheOtherAgent(t *testing.T) {
	s := project(t, nil)
	apply(t, s, s.Add("codex", "gemini"))
	apply(t, s, s.Remove("codex"))
	if codex, gemini := s.Survey("codex"), s.Survey("gemini"); codex.Hooked || codex.Served || gemini.Skills != 6 {
		t.Errorf("codex: %+v, gemini: %+v", codex, gemini)
	}
	apply(t, s, s.Remove("gemini"))
	if files := read(t, s); len(files) != 1 {
		t.Errorf("left %q", files)
	}
}

func TestLinkedSkillFolderSurvives(t *testing.T) {
	s := project(t, tree{".agents/skills/mine/SKILL.md": "mine", ".claude/notes": ""})
	if err := os.Symlink("../.agents/skills", filepath.Join(s.dir, ".claude/skills")); err != nil {
		t.Skip(err)
	}
	before := read(t, s)
	apply(t, s, s.Add(Agents()...))
	apply(t, s, s.Remove(Agents()...))
	if after := read(t, s); !maps.Equal(before, after) {
		t.Errorf("left %q\nwant %q", after, before)
	}
}

func TestOnlyTheUsersFoldersMove(t *testing.T) {
	s := project(t, nil)
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, filepath.Join(s.dir, variable))
	}
	for _, c := range s.Add(Agents()...) {
		if strings.Contains(c.Name, "_") {
			t.Errorf("a project's file moved to %s", c.Name)
		}
	}
	s.user = true
	apply(t, s, s.Add(Agents()...))
	for _, name := range []string{
		"CLAUDE_CONFIG_DIR/.claude.json", "CLAUDE_CONFIG_DIR/settings.json", "CLAUDE_CONFIG_DIR/skills/phase",
		"CODEX_HOME/config.toml", "CODEX_HOME/hooks.json", ".agents/skills/phase",
		"GEMINI_CLI_HOME/.gemini/settings.json", "GEMINI_CLI_HOME/.agents/skills/phase",
		"XDG_CONFIG_HOME/opencode/opencode.json", "XDG_CONFIG_HOME/opencode/plugins/belay.js",
	} {
		if !exists(filepath.Join(s.dir, name)) {
			t.Errorf("no %s", name)
		}
	}
	apply(t, s, s.Remove(Agents()...))
	if !exists(os.Getenv("CODEX_HOME")) {
		t.Error("Codex's home was removed")
	}
}

func TestPluginHoldsWhatInitInstalls(t *testing.T) {
	manifest, err := os.ReadFile("../../../.claude-plugin/plugin.json")
	must(t, err)
	settings, err := claudeHooks("claude").add(nil)
	must(t, err)
	settings, err = stdioServer().add(settings)
	must(t, err)
	var plugin, installed document
	plugin.set(manifest)
	installed.set(settings)
	for _, n := range installed.root.children() {
		if !plugin.root.member(n.key).equals(string(n.value.Pack())) {
			t.Errorf("the plugin's %s should be %s", n.key, n.value)
		}
	}
	if got := plugin.root.member("version").text(); got != version.Version {
		t.Errorf("the plugin's version is %s, want %s", got, version.Version)
	}
}
