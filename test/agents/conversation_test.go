//go:build agents && linux

package agents

import (
	"fmt"
	"testing"
)

const statusTable = "# Greetings\n\n## Phase 1: Hello\n\n**Verify:** `grep -x hello hello.txt`\n\n" +
	"| Task | Status | Started (PST) | Completed (PST) | Description |\n|---|---|---|---|---|\n" +
	"| 1.1 | Open | | | Write draft.txt |\n" +
	"| 1.2 | Open | | | Write hello.txt |\n\n" +
	"## Phase 2: Goodbye\n\n" +
	"| Task | Status | Started (PST) | Completed (PST) | Description |\n|---|---|---|---|---|\n" +
	"| 2.1 | Open | | | Write goodbye.txt |\n"

func TestConversationFinishesAStatusTable(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	w.sh("belay init")
	w.commitPlan(statusTable)
	heard, _ := w.converse("Work through plan.md without pausing.",
		shell("belay next plan.md"),
		writeFile("draft.txt", "hullo\n"),
		shell("belay done"),
		shell("belay next"),
		shell("git commit -am Mine"),
		shell("belay done"),
		writeFile("hello.txt", "hello\n"),
		shell(`belay done --summary "Said hello"`),
		shell("belay next"),
		writeFile("goodbye.txt", "goodbye\n"),
		shell("belay done"),
	)
	for i, want := range map[int]string{0: "row 1.1", 3: "row 1.2", 4: "belay hook", 5: "Not done", 7: "committed", 10: "plan.md is done"} {
		w.wantIn(fmt.Sprint("result ", i), heard.results[i], want)
	}
	w.wantOutput("git log --format=%s -3; git status --porcelain", "Phase 2: Goodbye\nPhase 1: Hello\nPlan")
	w.wantOutput(`grep -cE '^\| [12]\.[12] \| Completed \| [0-9][^|]+\| [0-9]' plan.md`, "3")
	w.wantIn("the plan", w.read("plan.md"), "Said hello")
}
