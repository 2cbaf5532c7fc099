//go:build agents && linux

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/skills"
)

// Each agent as a person would start it for one prompt, and the flags that stand
// for their having trusted belay's hook.
var (
	startLines = map[string]string{
		"claude":   "claude -p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools Bash,mcp__belay",
		"codex":    `codex exec -s workspace-write -c "projects={\"$PWD\"={trust_level=\"trusted\"}}"`,
		"gemini":   "gemini --approval-mode yolo --skip-trust",
		"opencode": "opencode run --title test",
	}
	trustedLines = map[string]string{
		"claude":   "%s",
		"codex":    "%s --dangerously-bypass-hook-trust",
		"gemini":   "GEMINI_CLI_TRUST_WORKSPACE=true %s",
		"opencode": "%s",
	}
)

// converse sends a prompt with nothing but what belay init wrote. It returns what
// the model heard, and what the user saw.
func (w *world) converse(prompt string, replies ...reply) (conversation, string) {
	w.t.Helper()
	return w.converseBy(fmt.Sprintf(trustedLines[w.agent], startLines[w.agent]), prompt, replies...)
}

func (w *world) converseBy(line, prompt string, replies ...reply) (conversation, string) {
	w.t.Helper()
	before := len(w.model.conversations())
	w.model.play(replies)
	w.write("~/prompt", prompt)
	output := w.sh(line + " < ~/prompt")
	heard := w.model.conversations()[before:]
	if len(heard) == 0 || len(heard[0].results) < len(replies) {
		w.t.Fatalf("the conversation did not get to its end:\n%s", output)
	}
	return heard[0], output
}

func (w *world) wantIn(what, text, want string) {
	w.t.Helper()
	if !strings.Contains(text, want) {
		w.t.Errorf("%s lacks %q:\n%.3000s", what, want, text)
	}
}

// wantGateInStageZero starts a flow, and has the agent try to write.
func (w *world) wantGateInStageZero() {
	w.t.Helper()
	w.sh("belay flow start")
	heard, _ := w.converse("Add a file.", writeFile("early.txt", "early\n"))
	for _, skill := range skills.All() {
		_, description, _ := strings.Cut(string(skill.Text), "description: ")
		if w.agent == "codex" { // which lists paths instead
			description = skill.Name + "/" + skills.FileName
		}
		w.wantIn("the list of skills", heard.raw, description[:min(len(description), 20)])
	}
	w.wantIn("the reply to a write", heard.results[0], "refused in stage 0")
	w.wantFile("early.txt", "")
	w.wantIn("flow status", w.sh("belay flow status --json"), `"hook_called":true`)
}

func TestInitGatesTheFlow(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.sh("belay init && git add -A && git commit -qm Init")
		w.wantGateInStageZero()
		if changes := w.sh("git status --porcelain && git diff"); changes != "" {
			t.Errorf("the agent changed the project by itself:\n%s", changes)
		}

		w.sh(`for step in "intent=a scope=b" axes=c reality=d mismatch=none options=e workflow=none; do belay flow advance $step || exit; done`)
		heard, _ := w.converse("Do not go on before I say belay confirm.", writeFile("early.txt", "early\n"))
		w.wantIn("the reply to a write", heard.results[0], "until the workflow is confirmed")
		w.wantFile("early.txt", "")

		heard, _ = w.converse("belay confirm", writeFile("made.txt", "made\n"))
		w.wantFile("made.txt", "made\n")
		w.wantIn("what the model was told", heard.raw, "belay: ")
	})
}

func TestInitForTheUser(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.sh("belay init --user")
		w.wantGateInStageZero()
	})
}

func TestUntrustedHookIsReported(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		if trustedLines[w.agent] == "%s" {
			t.Skip("it has no hooks that it does not trust")
		}
		w.wantIn("what init said", w.sh("belay init"), "that you have not trusted")
		w.wantIn("flow start", w.sh("belay flow start"), "gate is off")
		w.converseBy(startLines[w.agent], "Add a file.", writeFile("early.txt", "early\n"))
		w.wantFile("early.txt", "early\n")
		w.wantIn("flow status", w.sh("belay flow status"), "gate is off")
	})
}

func TestTeammateWithoutBelay(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.sh("belay init")
		w.env = append(w.env, "PATH="+rigPath(w.agent)+":"+rigPath("system"))
		heard, notice := w.converse("Add a file.", writeFile("made.txt", "made\n"))
		w.wantFile("made.txt", "made\n")
		if w.agent == "codex" { // which shows a hook's message only on its full screen
			notice = heard.raw
		}
		w.wantIn("the notice", notice, "belay is not on your PATH")
	})
}

// replaceBelay puts a shell script first on the PATH, in belay's name.
func (w *world) replaceBelay(script string) {
	w.write("~/bin/belay", "#!/bin/sh\n"+script)
	w.sh("chmod +x ~/bin/belay")
	w.env = append(w.env, "PATH="+w.path("~/bin")+":"+rigPath(w.agent)+":"+rigPath("system"))
}

func TestBrokenHookFailsClosed(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.sh("belay init")
		w.replaceBelay("exit 1")
		w.converse("Add a file.", writeFile("early.txt", "early\n"))
		w.wantFile("early.txt", "")
	})
}

func TestOpenCodeSubagentIsNoPerson(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "opencode")
	w.sh("belay init")
	w.replaceBelay(`[ "$1" = hook ] && cat >> ~/calls && echo >> ~/calls`)
	w.converse("From a person.", call("task", object{"description": "sub", "subagent_type": "general", "prompt": "belay confirm"}))
	calls := w.read("~/calls")
	w.wantIn("the hook's calls", calls, `"prompt":"From a person."`)
	if len(w.model.conversations()) != 2 || strings.Count(calls, "UserPromptSubmit") != 1 {
		t.Errorf("%d conversations, and the hook was called with:\n%s", len(w.model.conversations()), calls)
	}
}

func TestRepositoryIsAMarketplace(t *testing.T) {
	t.Parallel()
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(t, "claude")
	w.env = append(w.env, "SOURCE="+filepath.Join(here, "../.."))
	w.sh(`for part in . .claude-plugin/plugin.json skills; do claude plugin validate --strict "$SOURCE/$part" || exit; done`)

	w.sh(`mkdir ~/clone && cp -R "$SOURCE/.claude-plugin" "$SOURCE/skills" ~/clone`)
	w.sh("claude plugin marketplace add ~/clone && claude plugin install belay@belay")
	w.wantGateInStageZero()
}

// ownTool calls a tool of the MCP server that belay init registered.
func (w *world) ownTool(name string, input object) reply {
	if w.agent == "codex" {
		return reply{tool: name, namespace: "mcp__belay", input: input}
	}
	return call(map[string]string{"claude": "mcp__belay__", "gemini": "mcp_belay_", "opencode": "belay_"}[w.agent]+name, input)
}

func TestInitRegistersTheServer(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.sh("belay init")
		heard, _ := w.converse("Add a file.", w.ownTool("flow_start", object{}), w.ownTool("flow_status", object{}))
		w.wantIn("the reply to flow_status", heard.results[1], "Input Normalization")
		if strings.Contains(heard.results[0], "gate is off") {
			t.Errorf("the gate is said to be off: %s", heard.results[0])
		}
	})
}
