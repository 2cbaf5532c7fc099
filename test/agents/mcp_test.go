//go:build agents && linux

package agents

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const testDrivenPlan = `<mission>
Write a greeting.
</mission>

## Validation Commands

- ` + "`sh test.sh`" + `

<block id="01-hello">
## TDDAB-1: Say hello

<intro>There is no greeting.</intro>

<red>
- test: it says hello
</red>

<success>
- [ ] hello.txt says hello
</success>
</block>
`

func TestMCPFinishesATestDrivenPlan(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.write("test.sh", "[ ! -e hello_test.sh ] || sh hello_test.sh\n")
		w.sh("belay init")
		w.commitPlan(testDrivenPlan)
		submit := func(task, result string) reply {
			return w.ownTool("submitTask", object{"taskId": task, "result": result})
		}
		heard, _ := w.converse("Execute plan.md.",
			w.ownTool("parsePlan", object{"filePath": "plan.md"}),
			w.ownTool("loadFile", object{"programId": "planexecutor", "filePath": "@planexecutor"}),
			w.ownTool("start", object{"programId": "planexecutor", "executionId": "run-1", "setCurrent": true}),
			w.ownTool("getTask", object{}),
			writeFile("hello_test.sh", "grep -x hello hello.txt || { echo no greeting; exit 1; }\n"),
			submit("red-1", "done"),
			submit("green-2", "passed"),
			writeFile("hello.txt", "hello\n"),
			submit("fix-3", "done"),
			submit("review-4", "passed hello.txt:1"),
			submit("cross-check-5", `{"it_says_hello": true}`),
			submit("final-6", "done"),
		)
		for i, want := range map[int]string{3: "RED PHASE [1/1]", 5: "GREEN PHASE", 6: "no greeting", 9: "CROSS-CHECK", 11: "Execution completed"} {
			w.wantIn(fmt.Sprint("result ", i), heard.results[i], want)
		}
		w.wantOutput("git show --format=%s --name-only; git status --porcelain", "feat: Say hello\n\nhello.txt\nhello_test.sh")
		w.wantIn("the commit", w.sh("git log -1"), "tests seen to fail first")
	})
}

//go:embed testdata/client.mjs
var typeScriptClient string

// The client checks each listing and reply against the protocol's schemas.
func TestTypeScriptClientCallsEveryTool(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	w.write("test.sh", "true\n")
	w.write("belay.yaml", "agent_cmd: exit 1\n")
	w.commitPlan(testDrivenPlan)
	program, err := os.Readlink(rigPath("codex", "codex"))
	if err != nil {
		t.Fatal(err)
	}
	modules := program[:strings.LastIndex(program, "/@openai/")]
	w.write("~/client.mjs", typeScriptClient)
	if err := os.Symlink(modules, filepath.Join(w.home, "node_modules")); err != nil {
		t.Fatal(err)
	}
	w.wantOutput("node ~/client.mjs", "23 tools listed and called")
}
