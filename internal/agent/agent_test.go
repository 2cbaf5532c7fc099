//go:build unix

package agent

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/exit"
)

// withPrograms sets a HOME, and a PATH that holds only a few tools and the given
// shell scripts.
func withPrograms(t *testing.T, scripts map[string]string) (bin string) {
	bin = t.TempDir()
	for _, tool := range []string{"sh", "cat", "sleep", "yes", "head"} {
		path, err := exec.LookPath(tool)
		if err = errors.Join(err, os.Symlink(path, filepath.Join(bin, tool))); err != nil {
			t.Fatal(err)
		}
	}
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin)
	t.Setenv("HOME", t.TempDir())
	return bin
}

func step(t *testing.T, name, command string, req Request) Result {
	t.Helper()
	a, err := Find(name, command)
	if err != nil {
		t.Fatal(err)
	}
	result, err := a.Run(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestFind(t *testing.T) {
	withPrograms(t, map[string]string{"opencode": "", "codex": ""})
	for _, c := range []struct {
		name, command string
		code          exit.Code
		want          string // the agent's name, or part of the error
	}{
		{"", "", exit.OK, "codex"},
		{"OpenCode", " ", exit.OK, "opencode"},
		{"claude", "", exit.NoAgent, "npm install -g @anthropic-ai/claude-code"},
		{"clod", "", exit.Refused, "claude, codex, gemini, opencode"},
		{"clod", "cat", exit.OK, "command"},
		{"", "nothing --yes", exit.NoAgent, `"nothing"`},
		{"", "/no/such | cat && cat", exit.NoAgent, `"/no/such"`},
		{"", "nothing || cat", exit.OK, "command"},
		{"", "cd sub && nothing", exit.OK, "command"},
		{"", "PATH=bin nothing", exit.OK, "command"},
		{"", "./agent.sh", exit.OK, "command"},
		{"", "~/agent", exit.OK, "command"},
		{"", `"$AGENT"`, exit.OK, "command"},
		{"", "if nothing; then :; fi", exit.OK, "command"},
		{"", "belay note hello", exit.OK, "command"},
	} {
		a, err := Find(c.name, c.command)
		if exit.CodeOf(err) != c.code || err == nil && a.Name() != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("Find(%q, %q) = %v, %v", c.name, c.command, a, err)
		}
	}
}

func TestFindWithNoAgent(t *testing.T) {
	withPrograms(t, nil)
	if _, err := Find("", ""); exit.CodeOf(err) != exit.NoAgent || !strings.Contains(err.Error(), "--agent-cmd") {
		t.Errorf("got %v", err)
	}
}

func TestVersion(t *testing.T) {
	withPrograms(t, map[string]string{"codex": "echo codex-cli 1.2.3", "gemini": "echo no node >&2; exit 127"})
	codex, _ := Find("codex", "")
	if got, err := codex.Version(t.Context()); got != "1.2.3" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	gemini, _ := Find("gemini", "")
	if _, err := gemini.Version(t.Context()); err == nil || !strings.Contains(err.Error(), "no node") {
		t.Errorf("got %v", err)
	}
}

func TestShellLine(t *testing.T) {
	withPrograms(t, nil)
	const errorEvent = `{"type":"result","is_error":true,"api_error_status":429}`
	for _, c := range []struct {
		line string
		req  Request
		want Result
	}{
		{"cat", Request{Brief: errorEvent}, Result{Ending: Finished, Said: errorEvent}},
		{"echo $BELAY_MODEL $X", Request{Model: "m", Env: []string{"X=y"}}, Result{Ending: Finished, Said: "m y"}},
		{"echo rate limit >&2; exit 3", Request{}, Result{Ending: Failed, Detail: "exit status 3\nrate limit", Said: "rate limit"}},
		{"exit 127", Request{}, Result{Ending: Unusable, Detail: "exit status 127"}},
		{"exec sleep 60", Request{Timeout: time.Millisecond}, Result{Ending: TimedOut, Detail: "still running after 1ms"}},
		{"exec sleep 60", Request{Idle: time.Millisecond}, Result{Ending: WentIdle, Detail: "silent for 1ms"}},
	} {
		if got := step(t, "", c.line, c.req); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.line, got, c.want)
		}
	}
}

func TestBelayIsOnThePathAlone(t *testing.T) {
	bin := withPrograms(t, map[string]string{"belay": "echo another"})
	self, _ := os.Executable()
	for _, scratch := range []string{t.TempDir(), filepath.Join(t.TempDir(), "a:b")} {
		got := step(t, "", `[ "$(command -v belay)" -ef "$SELF" ] && cd "${PATH%%:*}" && echo * "${PATH#*:}"`,
			Request{Scratch: scratch, Env: []string{"SELF=" + self}})
		if got.Said != "belay "+bin {
			t.Errorf("got %+v", got)
		}
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("%v is left", left)
		}
	}
}

func TestFloodIsCut(t *testing.T) {
	withPrograms(t, nil)
	log := filepath.Join(t.TempDir(), "logs", "step")
	got := step(t, "", "echo first; yes flood | head -c 6000000; echo last", Request{Log: log})
	kept, _ := os.ReadFile(log)
	if len(kept) > logLimit+100 || !strings.HasPrefix(string(kept), "first\n") || !strings.HasSuffix(string(kept), "last\n") {
		t.Errorf("the log has %d bytes", len(kept))
	}
	if len(got.Said) > detailLimit+10 || !strings.HasSuffix(got.Said, "last") {
		t.Errorf("said %d bytes", len(got.Said))
	}
}

func TestLastActivityOfABurstIsShownAndInterruptionKeepsUsage(t *testing.T) {
	withPrograms(t, map[string]string{"opencode": `
echo '{"type":"text","part":{"text":"first"}}
{"type":"step_finish","part":{"cost":2}}
{"type":"text","part":{"text":"second"}}
{"type":"text","part":{"text":"third"}}'
sleep 60`})
	a, _ := Find("opencode", "")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var shown []string
	got, err := a.Run(ctx, Request{Activity: func(line string) {
		if shown = append(shown, line); line == "third" {
			interrupt()
		}
	}})
	if !errors.Is(err, context.Canceled) || got.Usage.USD != 2 || !slices.Equal(shown, []string{"first", "third"}) {
		t.Errorf("got %+v, %v after %q", got, err, shown)
	}
}

func TestBadCredentialsEndTheProcess(t *testing.T) {
	withPrograms(t, map[string]string{"codex": `echo '{"type":"error","message":"unexpected status 401"}'; sleep 600`})
	if got := step(t, "codex", "", Request{}); got.Ending != Unusable {
		t.Errorf("got %+v", got)
	}
}

func TestProgramThatCannotStartIsUnusable(t *testing.T) {
	bin := withPrograms(t, nil)
	if err := os.WriteFile(filepath.Join(bin, "claude"), []byte("#!/no/such/node\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if got := step(t, "claude", "", Request{Dir: t.TempDir()}); got.Ending != Unusable {
		t.Errorf("got %+v", got)
	}
}
