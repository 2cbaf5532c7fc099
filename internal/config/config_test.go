package config

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/exit"
)

// load reads a project's file of this name over a user's.
func load(t *testing.T, user, name, project string) (Settings, error) {
	t.Helper()
	for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(variable, t.TempDir())
	}
	home, _ := os.UserConfigDir()
	root := t.TempDir()
	for path, data := range map[string]string{filepath.Join(home, "belay", FileName): user, filepath.Join(root, name): project} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(root)
}

func TestLoad(t *testing.T) {
	const user = "agent_cmd: mine\nattempts: 5\njobs: 2\nchecks: [a]\n"
	const project = "agent: Codex\njobs: 4\nmodel:\nchecks:\n  - true\n  -\n  - '! grep x'\nsetup: npm ci\ntimeout: 1h 30m\nbudget: $7.50\nnetwork: Yes\nreview: Never\n"
	want := Default()
	want.Agent, want.Attempts, want.Jobs, want.Checks, want.Setup = "codex", 5, 4, []string{"true", "! grep x"}, []string{"npm ci"}
	want.Timeout, want.Budget, want.Network, want.Review = 90*time.Minute, 7.5, true, "never"
	for _, saved := range []string{project, "\uFEFF" + strings.ReplaceAll(project, "\n", "\r\n"), "---\n" + project + "---\n"} {
		if got, err := load(t, user, FileName, saved); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", saved, got, err)
		}
	}
	if got, err := load(t, "", FileName, "# nothing\n"); err != nil || !reflect.DeepEqual(got, Default()) {
		t.Errorf("empty files: got %+v, %v", got, err)
	}
}

func TestLoadRefuses(t *testing.T) {
	for project, want := range map[string]string{
		"\natempts: 2":               `belay.yaml:2: unknown setting "atempts". Did you mean "attempts"?`,
		"idle-timeout: 2m":           `Did you mean "idle_timeout"?`,
		"colour: red":                "The settings are: agent, ",
		"timeout: 30":                ":1: timeout: 30 is ambiguous",
		"timeout: 0":                 ":1: timeout must be more than zero",
		"attempts: 2.5":              `:1: attempts takes a whole number, not "2.5"`,
		"jobs: 1\nreview: off":       ":2: review is auto, always or never",
		"budget: NaN":                ":1: budget is dollars",
		"jobs: 1\njobs: 2":           ":2: jobs is set on line 1",
		"agent: a\nagent_cmd: b":     ":2: agent and agent_cmd",
		"branch_prefix: my work/":    ":1: branch_prefix",
		"checks:\n  - echo a: b":     ":2: checks has a list or a map",
		"checks:\n  - ! grep -q x":   `:2: checks: YAML drops a leading "!"`,
		"checks: [ -f x ]":           `:1: checks: "-f x" is no command`,
		"checks:\n\t- a":             ":2: found character",
		"attempts=3":                 ":1: settings are lines of",
		strings.Repeat("#", 1<<20+1): "limit of 1 MiB",
	} {
		if _, err := load(t, "", FileName, project); exit.CodeOf(err) != exit.Refused || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", project, err, want)
		}
	}
	if _, err := load(t, "", "belay.yml", "jobs: 2"); exit.CodeOf(err) != exit.Refused {
		t.Errorf("belay.yml: got %v", err)
	}
}

func TestSchemaAndManualNameEverySetting(t *testing.T) {
	var schema struct {
		Properties map[string]struct{ Default json.RawMessage }
	}
	data, err := os.ReadFile("../../belay.schema.json")
	if err == nil {
		err = json.Unmarshal(data, &schema)
	}
	manual, manualErr := os.ReadFile("../../docs/settings.md")
	if err != nil || manualErr != nil {
		t.Fatal(err, manualErr)
	}
	if got, want := slices.Sorted(maps.Keys(schema.Properties)), slices.Sorted(slices.Values(names())); !slices.Equal(got, want) {
		t.Errorf("the schema has %q, want %q", got, want)
	}
	var defaults []byte
	for name, property := range schema.Properties {
		defaults = append(append(append(defaults, name+": "...), property.Default...), '\n')
		if !strings.Contains(string(manual), "| `"+name+"` |") {
			t.Errorf("the manual lacks %s", name)
		}
		s := Default()
		if field, ok := s.field(name); ok && !field.IsZero() && property.Default == nil {
			t.Errorf("the schema lacks the default of %s", name)
		}
	}
	if got, err := load(t, "", FileName, string(defaults)); err != nil || !reflect.DeepEqual(got, Default()) {
		t.Errorf("the schema's defaults give %+v, %v", got, err)
	}
}
