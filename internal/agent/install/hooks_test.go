package install

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	m.Run()
}

// call runs a hook's command where belay is the script, or is missing if that is empty.
func call(t *testing.T, h handler, script string) (code int, stdout, stderr string) {
	t.Helper()
	dir := t.TempDir()
	if script != "" {
		must(t, os.WriteFile(filepath.Join(dir, "belay"), []byte("#!/bin/sh\n"+script), 0o755))
	}
	var out, errs strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-c", h.Command)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = []string{"PATH=" + dir}, strings.NewReader("payload\n"), &out, &errs
	_ = cmd.Run()
	return cmd.ProcessState.ExitCode(), out.String(), errs.String()
}

func TestHookCommands(t *testing.T) {
	for agent, hooks := range map[string]jsonHooks{"claude": claudeHooks("claude"), "codex": claudeHooks("codex"), "gemini": geminiHooks()} {
		for _, h := range hooks {
			t.Run(agent+"/"+h.event, func(t *testing.T) {
				if code, out, errs := call(t, h, "exit 0"); code != 0 || out+errs != "" {
					t.Errorf("a pass gave %d, %q, %q", code, out, errs)
				}
				if code, out, errs := call(t, h, `read in; echo "$* $in" >&2; exit 2`); code != 2 || out != "" || errs != "hook --agent "+agent+" payload\n" {
					t.Errorf("a refusal gave %d, %q, %q", code, out, errs)
				}

				code, out, errs := call(t, h, "exit 1")
				if closed := h.OnFailure == "block" || code == 2 && errs != ""; closed != strings.Contains(h.event, "Tool") {
					t.Errorf("a failure gave %d, %q, %q: only a tool call should be refused", code, out, errs)
				}

				code, out, errs = call(t, h, "")
				var reply struct{ SystemMessage string }
				told := json.Unmarshal([]byte(out), &reply) == nil && reply.SystemMessage == missingNotice
				if code != 0 || errs != "" || told != (h.event == "SessionStart") || !told && out != "" {
					t.Errorf("with no belay: %d, %q, %q", code, out, errs)
				}
			})
		}
	}
}
