//go:build agents && linux

package agents

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

const interviewedPlan = `# Greeting

Status: Not started

## Phase Overview

| Phase | Title | Done |
|---|---|---|
| 1 | Greet | [ ] |
| 2 | Part | [ ] |

## Phases

- [ ] **Phase 1: Greet**
  - Done when: hello.txt greets
  - Verify: ` + "`grep -q Helo hello.txt`" + `
  - Depends on: none
- [ ] **Phase 2: Part**
  - Done when: bye.txt says goodbye
  - Verify: ` + "`grep -q Hwyl bye.txt`" + `
  - Depends on: 1

## Implementation Log
`

// atTerminal runs belay in a pseudo-terminal, and types each reply at a prompt.
func (w *world) atTerminal(args []string, replies ...string) (screen string) {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), rigPath("belay", "belay"), args...)
	cmd.Dir, cmd.Env = w.repo, w.env
	tty, err := pty.Start(cmd)
	if err != nil {
		w.t.Fatal(err)
	}
	defer tty.Close()
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()

	var shown []byte
	for buf, typed := make([]byte, 4096), 0; err == nil; {
		var n int
		n, err = tty.Read(buf)
		shown = append(shown, buf[:n]...)
		if typed < len(replies) && bytes.Count(shown, []byte("\n> ")) > typed {
			_, err = tty.WriteString(replies[typed] + "\n")
			typed++
		}
	}
	if err := cmd.Wait(); err != nil {
		w.t.Fatalf("%v\n%s", err, shown)
	}
	return string(shown)
}

func TestFromAnIdeaToCommits(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.model.play(
			script{shell(`belay ask "Which language?" --context "Users read it." --option English --pros Common --cons Dull --option Welsh --pros Local --cons Rare --default A`)},
			script{shell(`echo early > hello.txt`), shell(`belay ask --plain "Say goodbye too?" --default yes`)},
			script{shell(`belay ask --plain "In which files?" --default "one"`)},
			script{shell(`cat greeting.md`), writeFile("greeting.md", interviewedPlan), shell(`belay lint greeting.md`)},
			script{writeFile("hello.txt", "Helo\n")},
			script{writeFile("bye.txt", "Hwyl\n")},
		)
		screen := w.atTerminal([]string{"plan", "greeting", "greet the user"}, "b", "", "one each")
		if !strings.Contains(screen, "belay put back: hello.txt") || !strings.Contains(screen, "greeting.md is ready, with 2 phases") {
			t.Fatalf("the screen shows:\n%s", screen)
		}
		const decisions = "- Idea: greet the user\n- Q: Which language? A: Welsh\n- Q: Say goodbye too? A: yes\n- Q: In which files? A: one each\n"
		if status := w.sh("git status --porcelain"); status != "?? greeting.md" || !strings.Contains(w.read("greeting.md"), decisions) {
			t.Fatalf("git's status is %q, and the plan:\n%s", status, w.read("greeting.md"))
		}

		w.sh("belay run greeting --review never")
		if log := w.sh("git log --reverse --format=%s"); log != "Start\nPhase 1: Greet\nPhase 2: Part" {
			t.Errorf("the commits are %q", log)
		}
		if status := w.sh("git status --porcelain"); status != "" {
			t.Errorf("left uncommitted: %s", status)
		}
		if heard := w.model.conversations(); !strings.Contains(heard[len(heard)-1].brief, "Which language? A: Welsh") {
			t.Error("the user's decisions did not reach the last phase")
		}
	})
}
