package planfile

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/exit"
	"belay/internal/plan"
	"belay/internal/plan/markdown"
)

func TestShapes(t *testing.T) {
	for _, c := range []struct{ name, src, want string }{
		{"rpk", rpkPlan, "1=open[1=open] 2=open[2=open]"},
		{
			"spec-kit", "---\n\nname: x\n---\n# Tasks\n## Phase 1: A\n- [X] T001 [P] a\n### Tests\n- [ ] T002 b\n- [P] is no box\n## Order\n### Phase Dependencies\n- [ ] c",
			"1=started[T001=done T002=open]",
		},
		{"superpowers", "# P\n## Chunk 1: A\n### Task 1: A\n- [ ] **Step 1: a**\n\n´´´´\n### Task 7\n´´´\n- [ ] no\n´´´´\n## Task 2a: B\n", "1=open[1.1=open] 2a=open[]"},
		{
			"Kiro", "- [x] 1. A\n  - [x] 1.1 a\n  - [ ]* 1.2 b\n- [ ] 2. B\n- [-] 2.1 c\n- [ ] 3. C\n- [ ]\\* 4. D",
			"1=done[1.1=done 1.2=open] 2=open[2.1=open] 3=open[3=open] 4=skipped[4=open]",
		},
		{"open parent of ticked boxes", "- [ ] 1. A\n  - [x] 1.1 a", "1=started[1=open 1.1=done]"},
		{"OpenSpec", "## 0. A\n- [x] 0.1 a\n- [ ] 0.1 again\n## 1. Notes\n## 2) B\n- [~] 2.1 b", "0=started[0.1=done 0.1-2=open] 2=open[2.1=open]"},
		{"title that names a phase", "# Phase 9: P\n### Task 1: A\n- [ ] a", "1=open[1.1=open]"},
		{"phases at level 1", "# 🚀 PHASE I — A\n- [x] a\n# **Phase II**\n1. [] b", "I=done[I.1=done] II=open[II.1=open]"},
		{"no-break spaces", "##\u00a0Phase\u00a01\n-\u00a0[x]\u00a0a\n## Phase 2\n- [\u00a0] b", "1=done[1.1=done] 2=open[2.1=open]"},
		{"neighbours", "## Phase 1: A\n- [x] a\n## Phase 1 notes\n## Phase 1.5\n- [ ] b", "1=done[1.1=done] 1.5=open[1.5.1=open]"},
		{"listed, then spelled out", "- [ ] **Phase 1: A**\n- [ ] **Phase 2: B**\n## Phase 1\n- [ ] a\n## Phase 2\n", "1=open[1=open 1.1=open] 2=open[2=open]"},
		{"headings in the log", "## Task 1\n- [ ] a\n## Implementation Log\n### Phase 1\n", "1=open[1.1=open]"},
		{"hidden and not", "## Phase 1\n<!--\n- [ ] no\n-->\n<details>\n- [x] a\n          - [ ] deep\n</details>", "1=started[1.1=done 1.2=open]"},
		{
			"table", "## Phase 011-A: A\n" + header + "| 1.1 | **COMPLETED** | | | a |\n| | | | | |\n\n| 1.10 | Odd | | | b |\n---\n### More\n" + header + "| x | Started |\n",
			"011-A=started[1.1=done 1.10=open x=started]",
		},
		{"table with no phase heading", "# P\n## Work\n" + header + "| 1 | Blocked | | | a [BLOCKED: no [key]] |", "1=blocked[1=blocked]"},
		{"blocks", blocksPlan(1) + "´´´\n<block id=\"02-no\">\n´´´\n", "01-part-1=open[01-part-1.1=open 01-part-1.2=open]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, src := range []string{c.src, "\ufeff" + strings.ReplaceAll(c.src, "\n", "\r\n"), strings.ReplaceAll(c.src, "\n", " \r")} {
				f := parse(t, src)
				equal(t, outline(f), c.want)
				equal(t, f.Valid(), nil)
			}
		})
	}
}

func TestPhaseLines(t *testing.T) {
	for _, c := range []struct{ lines, checks, criteria string }{
		{"**Verify:** ´a´, ´´b ´c´ d´´.", "a|b ´c´ d", ""},
		{"- **verify**: ´a´,\n  ´b´", "a|b", ""},
		{"Verify: ´a´\n---", "a", ""},
		{"Verify: see that ´a´ is shown", "", "see that ´a´ is shown"},
		{"Verify: ´rm x´\nis never run", "", "´rm x´ is never run"},
		{"Verify:\n- ´a´\n- it is blue", "a", "it is blue"},
		{"Verify:\n´´´sh\n# first\na \\\n  b\nc\n´´´", "a \\\n  b|c", ""},
		{"Verify:\n´´´\ncd x\na || b\nc\n´´´", "cd x && { a || b; } && c", ""},
		{"Verify:\n´´´console\n$ a\nok\n´´´", "a", ""},
		{"Verify:\n´´´console\n$ a \\\n  b\nok\n´´´", "a \\\n  b", ""},
		{"Verify:\n´´´json\n{}\n´´´", "", ""},
		{"´´´\nVerify: ´a´\n´´´", "", ""},
		{"Done when: it is\nwrapped\n**Goal:** other", "", "it is wrapped"},
		{"Run: ´a´\nExpected: FAIL\n\nRun:\n´´´bash\nb\n´´´\nExpected: PASS\n\nRun: ´c´\nExpected: a list", "b", ""},
		{"Run: ´a´\nExpected: PASS\n\nRun: ´a´\nExpected: FAIL", "", ""},
	} {
		t.Run(c.lines, func(t *testing.T) {
			p := parse(t, "## Phase 1\n\n"+c.lines+"\n").Phases[0]
			equal(t, strings.Join(p.Checks, "|"), ticks(c.checks))
			equal(t, strings.Join(p.Criteria, "|"), ticks(c.criteria))
		})
	}
}

func TestGates(t *testing.T) {
	f := parse(t, "## Phase 1\n**Expect:** failing\n- Allow: test changes (new name)\n- Approval: Required\n## Phase 2\nExpect: failing pages to retry\nApproval: not required")
	for i, want := range []bool{true, false} {
		p := f.Phases[i]
		equal(t, [3]bool{p.ExpectFailing, p.AllowTestChanges, p.NeedsApproval}, [3]bool{want, want, want})
	}
}

func TestDependencies(t *testing.T) {
	for value, want := range map[string]string{
		"none": "true []", "Nothing.": "true []", "1, 3": "true [1 3]", "Phases 1–3 (the schema)": "true [1 2 3]", "Phase 01 and Phase 2.": "true [1 2]",
		"All prior phases": "false []", "1 (and maybe 2)": "false []", "Task 2": "false []", "Phase 20": "false []",
	} {
		t.Run(value, func(t *testing.T) {
			f := parse(t, "## Phase 1\n## Phase 2\n## Phase 3\n## Phase 4\n**Depends on:** "+value)
			equal(t, fmt.Sprint(f.Phases[3].DependenciesNamed, f.Phases[3].DependsOn), want)
			equal(t, f.Valid(), nil)
		})
	}
}

func TestWhatSurroundsThePhases(t *testing.T) {
	f := parse(t, strings.Replace(rpkPlan, "## Phase O", "## Validation Commands\n- ´a´\n- Lint: ´b´\n- ´c´ - style\n- never ´d´\n\n## Phase O", 1))
	f = mark(t, f, plan.Mark{Phase: "1", State: plan.Blocked, Reason: "no"})
	equal(t, f.Preamble, "# Shop\n\n## Summary\n\nA shop.")
	equal(t, f.Title+"/"+f.Summary, "Shop/A shop.")
	equal(t, fmt.Sprint(f.Checks), "[a b c]")
	equal(t, f.Phases[1].Text, "- [ ] **Phase 2: Till**\n- Done when: it rings")
}

func TestRowChecks(t *testing.T) {
	tasks := parse(t, header+"| 1 | Open | | | Do ´x´. **Verify:** ´a \\| b´, ´c | d´ |\n| 2 | Open | | | Verify: ´a´ is blue |").Phases[0].Tasks
	equal(t, fmt.Sprintf("%q %q", tasks[0].Checks, tasks[1].Checks), `["a | b" "c | d"] []`)
}

func TestMessages(t *testing.T) {
	for src, want := range map[string]string{
		"### Task 1\n´´´\ngit add .\ngit commit -m \"feat: say \\\"hi\\\"\"\n´´´":           `feat: say "hi"`,
		"### Task 1\n´´´\ngit commit -m \"$(cat <<'EOF'\nfix: a\n\nBecause.\nEOF\n)\"\n´´´": "fix: a\n\nBecause.",
		tablePlan(1) + "\n## Phase Summary\n- **Commit:** ´Add it´ (planned)":               "Add it",
		tablePlan(1) + "\n### Phase 1 Summary\n- **Commit:** ´[Phase commit message]´":      "",
		strings.NewReplacer("red>", "actions>", "test:", "action:").Replace(blocksPlan(1)):  "chore: Part 1",
	} {
		equal(t, parse(t, src).Phases[0].Message, want)
	}
}

func TestFindings(t *testing.T) {
	blocks := func(old, with string) string { return strings.Replace(blocksPlan(2), old, with, 1) }
	for _, c := range []struct{ src, want string }{
		{"## Phase 1\n- [x] a\n´´´\n- [ ] b", "3 error this code fence never closes"},
		{"## Phase 1\n- [x] a\n\n<!--\n- [ ] b", "4 error this comment never closes"},
		{"## Phase 1\n- [ ] a\n## Phase 2\n## Phase 1\n- [ ] b", "4 error duplicate phase id"},
		{"## Phase 1\nDepends on: 2\n## Phase 2", "2 error dependency cycle"},
		{"## Phase 1\nDepends on: 7", "2 warning unknown dependency"},
		{"## Phase 1\nExpect: failing", "2 error the last phase"},
		{"## Phase 1\n- [ ] a", "1 warning phase 1 has no check"},
		{"## Phase 1\n- [ ] a", "1 warning phase 1 has no criterion"},
		{"## Phase 1\n## Later\n- [ ] a", "3 warning this box is outside"},
		{"## Phase 1\n\n    - [ ] a", "3 warning this box is indented"},
		{strings.Replace(rpkPlan, "[ ]", "[x]", 1), "13 warning the Overview disagrees"},
		{tablePlan(1) + "## Phase 2\n|No|Status|Started|Description|\n|-|-|-|-|\n|1|Open||a|", "10 error this table has no Completed column"},
		{blocks("<mission>", ""), "0 error Missing <mission> tag"},
		{blocks("</block>", ""), `5 error Block "01-part-1" is never closed`},
		{blocks("part-2", "part-1"), `17 error Duplicate block id "01-part-1"`},
		{blocks(`"01-part-1"`, `'01-part-1'`), "5 error this tag is malformed"},
		{blocks("01-part-1", "../x"), `5 error Block id "../x" is not NN-kebab-case`},
		{blocks("- [ ]", "- [x]"), `13 error Block "01-part-1" has an unparseable line in success at line 13`},
		{blocks("It rounds.", "It\nrounds."), `11 error Block "01-part-1" has an unparseable line in red`},
		{blocks("It rounds.", "it adds up"), `10 error Block "01-part-1" has duplicate red tests: it_adds_up`},
		{blocks("Add part 1.", ""), `5 error Block "01-part-1" has empty <intro>`},
		{"<mission>a</mission>\n<files>\n- gone.md\n</files>", "3 error Sub-file not found: gone.md"},
		{"<mission>a</mission>", "0 error No <block> tags found"},
		{blocks("part1.go has Sum", "it works"), `13 warning Block "01-part-1" has a criterion that no file`},
		{blocks("It rounds.", "Option A or B"), `10 warning Block "01-part-1" leaves something undecided`},
		{blocksPlan(2) + "## Execution Order\n01-part-1 → depends on 01-part-2", `29 warning Block "01-part-1" depends on 01-part-2, which comes later`},
	} {
		t.Run(c.want, func(t *testing.T) {
			f, all := parse(t, c.src), ""
			for _, finding := range f.Lint(false) {
				all += fmt.Sprintf("\n%d %s %s", finding.Line, finding.Severity, finding.Message)
			}
			if !strings.Contains(all, "\n"+c.want) {
				t.Fatalf("findings are:%s", all)
			}
			equal(t, f.Valid() != nil, strings.Contains(c.want, " error "))
			equal(t, f.State() == plan.Done, false)
		})
	}
}

func TestRefusals(t *testing.T) {
	for want, src := range map[string]string{
		"## Phase 1: Say hello": "# Notes\n\nJust prose.",
		"UTF-16":                "\xff\xfe#\x00",
		"8 MiB":                 strings.Repeat("a", markdown.MaxSize+1),
		"lines":                 strings.Repeat("\n", markdown.MaxLines+1),
		"line 2 is nested":      "## Phase 1\n" + strings.Repeat("> - ", 1000) + "a",
		"dashboard":             "---\nformat: \"dashboard\"\n---\n## Phase 1",
		"[#]":                   "## Phase 1\n[#] a\n[X] b",
	} {
		_, err := readText(src)
		failsWith(t, err, want)
		equal(t, exit.CodeOf(err), exit.Refused)
	}
}
