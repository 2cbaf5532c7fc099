//go:build agents && linux

package agents

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/agent"
	"belay/internal/proc"
)

// patience bounds a command. The slowest agents take half a minute to start on a
// busy machine.
const patience = 10 * time.Minute

// A world is one user's machine: a home, a repository with one commit on main,
// belay, and one agent that is set up to use a scripted model.
type world struct {
	t          *testing.T
	agent      string
	home, repo string
	// env is the whole environment of a command. The last setting of a name counts.
	env   []string
	model *model
}

// eachAgent runs a test for each agent, side by side, in a world of its own.
func eachAgent(t *testing.T, test func(t *testing.T, w *world)) {
	t.Parallel()
	for _, name := range agent.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, name))
		})
	}
}

func newWorld(t *testing.T, agent string) *world {
	// The path must be short enough to name a socket, which t.TempDir's is not.
	top, err := os.MkdirTemp("", "w") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(top) })
	w := &world{t: t, agent: agent, home: filepath.Join(top, "home"), repo: filepath.Join(top, "repo")}
	tmp := filepath.Join(top, "tmp")
	w.model = newModel(t, agent, w.repo)
	w.env = []string{
		"PATH=" + rigPath("belay") + ":" + rigPath(agent) + ":" + rigPath("system"),
		"HOME=" + w.home, "TMPDIR=" + tmp, "XDG_RUNTIME_DIR=" + tmp,
		"LANG=C.UTF-8", "SHELL=/bin/bash", "GIT_CONFIG_NOSYSTEM=1", "DO_NOT_TRACK=1",
	}
	w.write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	w.write("README.md", "A project.\n")
	w.sh(`mkdir -m 700 "$TMPDIR" && git init -q && git add . && git commit -qm Start`)
	w.connectAgent(tmp)
	return w
}

// connectAgent points the agent at the model, and turns off its calls home.
func (w *world) connectAgent(tmp string) {
	const key = "dummy-key"
	switch url := w.model.url; w.agent {
	case "claude":
		w.env = append(w.env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY="+key,
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_TMPDIR="+tmp)
	case "codex":
		w.env = append(w.env, "SCRIPTED_API_KEY="+key)
		w.write("~/.codex/config.toml", fmt.Sprintf(`model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
`, url))
	case "gemini":
		// With no model named, Gemini CLI first asks one which to use.
		w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_API_KEY="+key, "GEMINI_MODEL=gemini-2.5-pro")
		w.write("~/.gemini/settings.json", `{"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
"security": {"auth": {"selectedType": "gemini-api-key"}},
"privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false}}`)
	case "opencode":
		w.env = append(w.env, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true")
		w.write("~/.config/opencode/opencode.json", fmt.Sprintf(`{"autoupdate": false, "model": "anthropic/claude-sonnet-4-5",
"enabled_providers": ["anthropic"], "provider": {"anthropic": {"options": {"baseURL": "%s/v1", "apiKey": %q}}}}`, url, key))
	}
}

// path resolves a name from the repository or, if it starts with ~/, the home.
func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.home, rest)
	}
	return filepath.Join(w.repo, name)
}

func (w *world) write(name, content string) {
	w.t.Helper()
	path := w.path(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		w.t.Fatal(err)
	}
}

// read returns "" for a file that does not exist.
func (w *world) read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.t.Fatal(err)
	}
	return string(data)
}

// try runs a shell line in the repository, and returns its output and status.
func (w *world) try(line string) (output string, code int) {
	w.t.Helper()
	var out strings.Builder
	result, err := proc.Run(w.t.Context(), proc.Spec{
		Argv: proc.Shell(line), Dir: w.repo, Env: w.env, Stdout: &out, Stderr: &out, Timeout: patience,
	})
	if err != nil || result.Limit != "" {
		w.t.Fatalf("%s: %+v, %v\n%s", line, result, err, &out)
	}
	return strings.TrimSpace(out.String()), result.Code
}

// sh is try for a line that must succeed.
func (w *world) sh(line string) string {
	w.t.Helper()
	output, code := w.try(line)
	if code != 0 {
		w.t.Fatalf("%s: exit status %d\n%s", line, code, output)
	}
	return output
}

// step takes a request to the agent through its adapter, with no belay around it.
func (w *world) step(req agent.Request) agent.Result {
	w.t.Helper()
	result, err := w.stepUntil(w.t.Context(), req)
	if err != nil {
		w.t.Fatal(err)
	}
	return result
}

func (w *world) stepUntil(ctx context.Context, req agent.Request) (agent.Result, error) {
	w.t.Helper()
	found, err := agent.Find(w.agent, "")
	if err != nil {
		w.t.Fatal(err)
	}
	req.Dir, req.Env = w.repo, slices.Concat(w.env, req.Env)
	req.Log, req.Ledger, req.Scratch = w.path(".git/belay/log"), w.path(".git/belay/ledger"), w.path(".git/belay/scratch")
	if req.Brief == "" {
		req.Brief = "Do the task."
	}
	if req.Timeout == 0 {
		req.Timeout = patience
	}
	w.t.Cleanup(func() {
		if w.t.Failed() {
			w.t.Logf("the agent printed:\n%s", w.read(".git/belay/log"))
		}
	})
	return found.Run(ctx, req)
}
