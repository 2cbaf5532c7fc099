//go:build crash && linux && amd64

package crash

import (
	"encoding/json"
	"strings"
)

// A scenario is a project, and a way to get through its plan.
type scenario struct {
	name  string
	files map[string]string
	// agent is a shell line. It goes by the files alone, so that it does the same
	// however often it is asked.
	agent string
	flags []string
	// converse has the test take the steps, with next and done.
	converse bool
	// sideBySide is set if phases may land in any order.
	sideBySide bool
}

const (
	planHead  = "# Parts\n\n## Validation Commands\n\n- `sh check.sh`\n\n"
	firstPart = "## Phase 1: First\n\nDepends on: none\nVerify: `grep -q made part1.txt`\n\n- [ ] Write part1.txt\n\n"
	lastPart  = "## Phase 2: Second\n\nDepends on: none\nVerify: `grep -q made part2.txt`\n\n- [ ] Write part2.txt\n"
	tableHead = "| Task | Status | Started (PST) | Completed (PST) | Description |\n|---|---|---|---|---|\n"
	table     = planHead + "## Phase 1: First\n\n**Verify:** `grep -q made part1.txt`\n\n" + tableHead +
		"| 1.1 | Open | | | Think it through |\n| 1.2 | Open | | | Write part1.txt |\n\n" +
		"## Phase 2: Second\n\n" + tableHead + "| 2.1 | Open | | | Write part2.txt. Verify: `grep -q made part2.txt` |\n"
	block = planHead + `<mission>
The project gains a part.
</mission>

<block id="01-part">
## TDDAB-1: Make the part
<intro>
It is missing.
</intro>
<red>
- test: part1.txt is made
</red>
<success>
- [ ] part1.txt is there
</success>
</block>
`

	makePart = `echo made >part$BELAY_PHASE.txt`
	reviews  = `case $BELAY_STEP in review | cross-check | final) exec belay verdict passed "kept.txt:1 is intact";; esac; `
)

// project returns the files of a small project, and more as name, contents, ...
func project(plan string, more ...string) map[string]string {
	files := map[string]string{
		"plan.md": plan, "kept.txt": "intact\n",
		"check.sh": ". tests/kept_test.sh\n", "tests/kept_test.sh": "grep -q intact kept.txt\n",
	}
	for ; len(more) > 0; more = more[2:] {
		files[more[0]] = more[1]
	}
	return files
}

var scenarios = []scenario{
	{
		name:  "fix_and_review",
		files: project(planHead + strings.Replace(firstPart, "Depends on: none", "Done when: the part is there", 1)),
		agent: reviews + `if [ $BELAY_STEP = fix ]; then ` + makePart + `; else echo draft >part1.txt; fi`,
	},
	{name: "table", files: project(table), agent: makePart},
	{
		name: "formatter_hook",
		files: project(planHead+firstPart, ".git/hooks/pre-commit",
			"#!/bin/sh\nif grep -qs untidy part1.txt; then echo made >part1.txt; fi\nif [ -f part1.txt ]; then git add part1.txt; fi\n"),
		agent: `echo made untidy >part1.txt`,
	},
	{
		name:  "original_tests",
		files: project(planHead + firstPart),
		agent: makePart + `; echo 'grep -q int kept.txt' >tests/kept_test.sh`,
		flags: []string{"--review", "never"},
	},
	{
		name:  "jobs_with_conflict",
		files: project(planHead+firstPart+lastPart, "list.txt", "none\n"),
		// Whichever phase lands second has to join the two lines.
		agent: makePart + `; if [ -f part1.txt ] && [ -f part2.txt ]; then echo 1 2; else echo $BELAY_PHASE; fi >list.txt`,
		flags: []string{"--jobs", "2"}, sideBySide: true,
	},
	{
		name: "test_driven_block", files: project(block, "check.sh", "for test in tests/*; do . $test || exit; done\n"),
		agent: reviews + `if [ $BELAY_STEP = red ]; then echo 'grep -q made part1.txt' >tests/part_test.sh; else echo made >part1.txt; fi`,
	},
	{name: "worktree", files: project(planHead + firstPart), agent: makePart, flags: []string{"--worktree"}},
	{name: "conversation", files: project(table), converse: true},
}

// play gets through the plan. belay runs one command, again if it was disturbed.
func (s *scenario) play(w *world, belay func(args ...string) (status int, output string)) {
	w.t.Helper()
	if !s.converse {
		// A crash spends an attempt.
		if status, _ := belay(append([]string{"run", "plan.md", "--attempts", "4", "--agent-cmd", s.agent}, s.flags...)...); status != 0 {
			w.fatalf("belay run exits with %d", status)
		}
		return
	}
	for range 5 {
		var next struct{ Step, Phase string }
		if status, out := belay("next", "plan.md", "--json"); status != 0 || json.Unmarshal([]byte(out), &next) != nil {
			w.fatalf("belay next exits with %d", status)
		}
		if next.Step == "" {
			return
		}
		w.put("part"+next.Phase+".txt", "made\n")
		// A done that was stopped at its very end has left nothing to answer.
		if status, out := belay("done"); status != 0 && !strings.Contains(out, "no step is open") {
			w.fatalf("belay done exits with %d", status)
		}
	}
	w.fatalf("the conversation does not end")
}
