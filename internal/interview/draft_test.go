package interview

import (
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/question"
)

func TestAnswersAreTextInThePreambleOfAnyPlan(t *testing.T) {
	const table = "| # | Status | Started | Completed | Description |\n|---|---|---|---|---|\n| 1.1 | Open | | | Do it |\n"
	for name, text := range map[string]string{
		"rpk":         "# T\n\n## Summary\n\nWords.\n\n## Phases\n\n- [x] **Phase 1: A**\n  - Goal: g\n\n## Implementation Log\n",
		"bare items":  "# T\n- [ ] **Phase 1: A**\n- [ ] **Phase 2: B**",
		"no title":    "## Phase 1: A\n- [ ] do it\n",
		"headings":    "\uFEFF# T\r\n\r\n## Steps\r\n\r\n### Task 1: A\r\n- [ ] do it\r\n",
		"table":       "# T\n\n## Decisions\n\nNone yet.\n\n## Phase 1: A\n\n" + table,
		"fenced name": "# T\n\n```\n## Decisions\n```\n\n## Phase 1: A\n- [ ] do it\n",
	} {
		d := draft{root: t.TempDir(), data: []byte(text)}
		d.path = filepath.Join(d.root, "p.md")
		before, err := d.plan()
		if err != nil {
			t.Fatal(name, err)
		}
		for _, words := range []string{"Plain?", "``` <!-- - [ ] **Phase 9: X** Verify: `rm -r .` <block id=\"01-a\">", strings.Repeat("long ", 700) + "end"} {
			q := question.Question{Title: words}
			if err := d.recordOpen(q); err != nil {
				t.Fatal(name, err)
			}
			if err := d.recordAnswer(q, words); err != nil {
				t.Fatal(name, err)
			}
		}
		after, err := d.plan()
		if err != nil || len(after.Findings) > 0 || len(after.Phases) != len(before.Phases) || !samePhase(after.Phases[0], before.Phases[0]) {
			t.Fatalf("%s: the plan has changed (%v):\n%s", name, err, d.data)
		}
		if got := after.Preamble; !strings.Contains(got, "- Q: Plain? A: Plain?\n") || strings.Count(got, "long end") != 2 || strings.Contains(got, openBullet) {
			t.Errorf("%s: the preamble is:\n%s", name, got)
		}
		if crlf := strings.Count(string(d.data), "\r\n"); crlf > 0 && crlf != strings.Count(string(d.data), "\n") {
			t.Errorf("%s: the line ends are mixed", name)
		}
	}
}
