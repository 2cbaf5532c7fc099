//go:build unix

package mcp_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/inbox"
	"belay/internal/mcp"
)

func TestAnotherServerResumes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{"plan.md": blocks("f", 2)})
	first := w.connect()
	task := first.drive(first.begin("plan.md", "run-1"), "f", "GREEN PHASE [2/2]")

	second := w.connect()
	w.want(second.call("getTask", nil), "taskId: "+idOf(task))
	w.want(second.begin("plan.md", "run-2"), "taskId: "+idOf(task))
	second.drive(task, "f", theEnd)
	w.wantCommits("feat: Add f1", "feat: Add f2")
	w.want(first.refused("submitTask", args{"result": "done"}), "was ended elsewhere")
}

func TestDeletingTheProgressStartsOver(t *testing.T) {
	t.Parallel()
	for _, at := range []string{"GREEN PHASE [2/2]", theEnd} {
		c := newWorld(t, files{"plan.md": blocks("f", 2)}).connect()
		c.drive(c.begin("plan.md", "run-1"), "f", at)
		if err := os.Remove(filepath.Join(c.root, ".cvm/uplan-progress.json")); err != nil {
			t.Fatal(err)
		}
		c.want(c.begin("plan.md", "run-2"), "RED PHASE [1/2]")
	}
}

func TestServersDoNotAnswerForEachOther(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{"plan.md": blocks("f", 1), "other.md": blocks("g", 1)})
	a, b := w.connect(), w.connect()
	task := a.begin("plan.md", "run-a")
	b.call("getTask", nil)
	task = a.drive(task, "f", "GREEN")
	w.want(b.refused("submitTask", args{"result": "done"}), "is not the task")

	// Each keeps its own plan and its own current execution.
	b.call("parsePlan", args{"filePath": "other.md"})
	b.call("start", args{"programId": "planexecutor", "executionId": "run-b"})
	w.want(b.refused("getTask", nil), "has unfinished work here")
	a.drive(task, "f", theEnd)
	b.drive(b.call("getTask", nil), "g", theEnd)
	w.wantCommits("feat: Add f1", "feat: Add g1")
	w.want(a.begin("plan.md", "run-c"), theEnd)
}

func TestWarningsGoOutOnceWithTheNextTask(t *testing.T) {
	t.Parallel()
	c := newWorld(t, files{"plan.md": blocks("f", 1)}).connect()
	task := c.begin("plan.md", "run-1")
	c.write("belay.yaml", "checks: [\"true\"]\n")
	task = c.drive(task, "f", "GREEN")
	c.want(task, "belay.yaml was edited")
	c.want(task, "`sh check.sh`")
	if task = c.drive(task, "f", "VERIFY PHASE"); strings.Contains(task, "was edited") {
		t.Errorf("the warning came again:\n%s", task)
	}
}

func TestOfAnswersSentTogetherOneCounts(t *testing.T) {
	t.Parallel()
	c := newWorld(t, files{"plan.md": blocks("f", 1)}).connect()
	c.work(c.begin("plan.md", "run-1"), "f")
	taken := make(chan bool, 4)
	var calls sync.WaitGroup
	for range cap(taken) {
		calls.Go(func() {
			result, err := c.session.CallTool(t.Context(), &sdk.CallToolParams{Name: "submitTask", Arguments: args{"result": "done"}})
			if err == nil && !result.IsError {
				taken <- true
			}
		})
	}
	if calls.Wait(); len(taken) != 1 {
		t.Errorf("%d answers were taken", len(taken))
	}
	c.want(c.call("getTask", nil), "GREEN PHASE")
}

func TestABlockOfALongPlanTakesFourCallsAndASmallFile(t *testing.T) {
	t.Parallel()
	c := newWorld(t, files{"plan.md": blocks("f", 1000)}).connect()
	task := c.begin("plan.md", "run-1")
	before := c.calls
	c.drive(task, "f", "RED PHASE [2/1000]")
	if calls := c.calls - before; calls != 4 {
		t.Errorf("a block took %d calls", calls)
	}
	if size := len(c.read(".cvm/executions/run-1.json")); size > 4<<10 {
		t.Errorf("the execution's file has %d bytes", size)
	}
}

// slowWorld has a plan of one phase, and a check that ends when release is called.
func slowWorld(t *testing.T) (w *world, release func()) {
	t.Helper()
	w = newWorld(t, files{
		"plan.md":  "# Plan\n\n## Phase 1: One\n\nVerify: `grep -q ok f1`\n\n- [ ] write f1\n",
		"check.sh": "echo ran >> ../runs; cat ../gate\n",
	})
	gate := filepath.Join(w.root, "../gate")
	if err := syscall.Mkfifo(gate, 0o600); err != nil {
		t.Fatal(err)
	}
	return w, func() { w.write("../gate", "") }
}

// hasty is a server that waits for checks only for a moment.
var hasty = mcp.Options{Patience: 20 * time.Millisecond}

// poll repeats a call for as long as checks are running.
func (c *client) poll(tool string) string {
	c.Helper()
	for {
		if reply := c.call(tool, nil); !strings.HasPrefix(reply, "CHECKS RUNNING") {
			return reply
		}
	}
}

func TestChecksOutlastACall(t *testing.T) {
	t.Parallel()
	w, release := slowWorld(t)
	c := w.connectWith(hasty)
	task := c.begin("plan.md", "run-1")
	w.write("f1", "ok\n")
	w.want(c.call("submitTask", args{"result": "done", "taskId": idOf(task)}), "CHECKS RUNNING")
	w.want(c.call("getTask", nil), "still running `sh check.sh`")
	w.want(c.refused("submitTask", args{"result": "done"}), "Call getTask")
	release()
	w.want(c.poll("getTask"), theEnd)
	w.wantCommits("Phase 1: One")
	if runs := w.read("../runs"); runs != "ran\n" {
		t.Errorf("the check %q", runs)
	}
}

func TestChecksSendProgressAndSurviveACancelledCall(t *testing.T) {
	t.Parallel()
	w, release := slowWorld(t)
	c := w.connect()
	task := c.begin("plan.md", "run-1")
	w.write("f1", "ok\n")

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for message := range c.progress {
			if message == "Running `sh check.sh`" {
				return
			}
		}
	}()
	params := &sdk.CallToolParams{Name: "submitTask", Arguments: args{"result": "done", "taskId": idOf(task)}}
	params.SetProgressToken("p")
	if _, err := c.session.CallTool(ctx, params); !errors.Is(err, context.Canceled) {
		t.Fatalf("the call ended in %v", err)
	}
	release()
	w.want(c.poll("getTask"), theEnd)
	w.wantCommits("Phase 1: One")
	if runs := w.read("../runs"); runs != "ran\n" {
		t.Errorf("the check %q", runs)
	}
}

func TestTheFlowGoesAsFarAsAPersonsConfirmation(t *testing.T) {
	t.Parallel()
	c := newWorld(t, nil).connect()
	c.want(c.call("flow_status", nil), `"stage": null`)
	c.want(c.call("flow_start", nil), `"stage": 0`)
	c.want(c.refused("flow_advance", args{"intent": "greet"}), "scope is missing")
	c.want(c.call("flow_advance", args{"intent": "greet", "scope": "a file", "axes": ""}), `"stage": 1`)
	c.call("flow_promote", args{"stage": 2})
	c.want(c.call("flow_advance", args{"axes": "language"}), `"strict": true`)
	c.call("flow_advance", args{"reality": "there is no file"})
	c.call("flow_advance", args{"mismatch": "no language is named"})
	c.call("flow_ask", args{"title": "Which language?", "context": "It is read aloud.", "default": "A", "options": []args{
		{"label": "English", "pros": "known", "cons": "plain"}, {"label": "French", "pros": "fine", "cons": "unknown"},
	}})
	c.refused("flow_advance", nil)
	c.want(c.call("flow_answer", args{"reply": "B"}), "French")
	c.want(c.call("flow_advance", nil), `"stage": 5`)
	c.call("flow_advance", args{"options": "one file"})
	c.want(c.call("flow_advance", args{"workflow": "none"}), `"workflow_confirmed": false`)
	c.refused("flow_advance", nil)
}

func TestARepositoryMadeLaterIsFound(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{"plan.md": blocks("f", 1)})
	if err := os.RemoveAll(filepath.Join(w.root, ".git")); err != nil {
		t.Fatal(err)
	}
	c := w.connect()
	c.call("parsePlan", args{"filePath": "plan.md"})
	c.call("loadFile", args{"programId": "planexecutor", "filePath": "@planexecutor"})
	c.call("restart", args{"programId": "planexecutor"})
	w.want(c.refused("getTask", nil), "git init")
	w.sh("git init -q && git add -A && git commit -qm Start")
	w.want(c.call("getTask", nil), "RED PHASE")
}

func TestALinkOutOfTheProjectIsNoPlan(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{"../outside.md": blocks("f", 1)})
	if err := os.Symlink("../outside.md", filepath.Join(w.root, "plan.md")); err != nil {
		t.Fatal(err)
	}
	c := w.connect()
	for _, name := range []string{"plan.md", "plan"} {
		w.want(c.refused("parsePlan", args{"filePath": name}), "outside the project")
	}
}

func TestValidationOutlastsACall(t *testing.T) {
	t.Parallel()
	w, release := slowWorld(t)
	w.sh(`belay flow start && for step in "intent=a scope=b" axes=c reality=d mismatch=none options=e workflow=none; do belay flow advance $step; done
		belay flow confirm && belay flow advance`)
	c := w.connectWith(hasty)
	w.want(c.call("flow_advance", nil), "CHECKS RUNNING")
	release()
	w.want(c.poll("flow_advance"), "`sh check.sh` passes")
}

func TestRunDetaches(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{
		"plan.md":    "# Plan\n\n## Phase 1: One\n\nVerify: `grep -q ok f1`\n\n- [ ] write f1\n",
		"belay.yaml": "agent_cmd: echo ok > f1\non_stop: echo > ../gate\n",
	})
	if err := syscall.Mkfifo(filepath.Join(w.root, "../gate"), 0o600); err != nil {
		t.Fatal(err)
	}
	c := w.connect()
	w.want(c.refused("run", args{"plan": "plan", "agent": "--check=true"}), "No run was started")
	w.want(c.call("run", args{"plan": "plan"}), "goes on in the background")
	w.read("../gate")
	w.wantCommits("Phase 1: One")
	// The run still has to let go of the work tree.
	w.sh("until belay note x; do :; done")
}

func TestTheAgentOfAStepMayOnlyLookAndLeaveNotes(t *testing.T) {
	w := newWorld(t, files{"plan.md": blocks("f", 1)})
	t.Setenv(inbox.EnvStep, "work")
	c := w.connect()
	for tool, in := range map[string]args{
		"parsePlan": {"filePath": "plan.md"}, "start": {"programId": "p", "executionId": "e"},
		"getTask": nil, "submitTask": {"result": "done"}, "run": nil, "delete_execution": {"executionId": "e"},
	} {
		w.want(c.refused(tool, in), "Do what your brief says")
	}
	w.want(c.call("list_executions", nil), "[]")
	c.call("note", args{"text": "a discovery"})
	if words := inbox.Collect(w.root); len(words) != 1 || words[0].Note != "a discovery" {
		t.Errorf("the words left are %+v", words)
	}
}

func TestALineThatIsNoMessageEndsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	in, out := w.serve(mcp.Options{})
	replies := bufio.NewScanner(out)
	for _, exchange := range [][2]string{
		{"garbage", `"code":-32700`},
		{`{"id": 1}`, `"code":-32600`},
		{"\r\n" + `{"jsonrpc": "2.0", "id": 7, "method": "ping"}` + "\r", `"id":7`},
	} {
		fmt.Fprintln(in, exchange[0])
		replies.Scan()
		w.want(replies.Text(), exchange[1])
	}
}
