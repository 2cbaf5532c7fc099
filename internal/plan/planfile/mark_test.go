package planfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"belay/internal/plan"
	"belay/internal/text"
)

var finished = &plan.Summary{Changes: "cart.go", Commit: "Add the cart", Verified: "make test"}

func TestMarkTable(t *testing.T) {
	f := mark(t, parse(t, tablePlan(1)+"\n---\n"), plan.Mark{Phase: "1", Tasks: []string{"1.2"}, State: plan.Skipped, Reason: "a | b"},
		plan.Mark{Phase: "1", State: plan.Done, At: noon, Summary: finished})
	equal(t, contents(f), ticks("# Shop\n\n## Phase 1: Part 1\n\n"+header+`| 1.1 | Completed | 2026-07-01 05:00 AM | 2026-07-01 05:00 AM | Return ´a | b´ |
| 1.2 | Skipped | | | Test it [SKIPPED: a \| b] |

### Phase 1 Summary

- **Changes:** cart.go
- **Changes hosted at:** TBD
- **Commit:** ´Add the cart´
- **Verified:** make test

---
`))
	equal(t, strings.Contains(f.Phases[0].Text, "Summary"), false)
}

func TestSummaryIsFilledInPlace(t *testing.T) {
	before := parse(t, tablePlan(1)+"\n### Phase 1 Summary\n- **Changes:** TBD\n- **Commit:** ´Planned´\n")
	f := mark(t, before, plan.Mark{Phase: "1", State: plan.Done, At: noon, Summary: finished})
	_, summary, _ := strings.Cut(contents(f), "Summary\n")
	equal(t, summary, ticks("- **Changes:** cart.go\n- **Commit:** ´Planned´\n- **Verified:** make test\n"))
	equal(t, contents(mark(t, f, plan.Mark{Phase: "1", State: plan.Open})), contents(before))
}

func TestRowsFollowTheFile(t *testing.T) {
	for _, c := range []struct{ zone, other, row, want string }{
		{"(PST)", "2026-04-20 1:00 AM (PST)", "| 2 | **open** | — | | b |", "| 2 | **started** | 2026-07-01 5:00 AM (PST) | | b |"},
		{"", "2026-03-27 20:36 EST", "| 2 | ´[ ]´ | | | b |", "| 2 | ´[>]´ | 2026-07-01 08:00 EST | | b |"},
		{"(UTC+5:30)", "2026/03/27 20:36", "| 2 | Open      |  |  | b |", "| 2 | Started   | 2026/07/01 17:30 |  | b |"},
		{"(Asia/Tokyo)", "2026-03-23", "| 2 | Open |", "| 2 | Started | 2026-07-01 |"},
	} {
		head := "| No | Status    | Started " + c.zone + " | Completed | Description |\n|-|-|-|-|-|\n| 1 | Completed | " + c.other + " | | a |\n"
		equal(t, contents(mark(t, parse(t, head+c.row), plan.Mark{Phase: "1", State: plan.Started, At: noon})), head+ticks(c.want))
	}
}

func TestMarkRPK(t *testing.T) {
	f := mark(t, parse(t, rpkPlan), plan.Mark{Phase: "1", State: plan.Done, At: noon, Summary: finished},
		plan.Mark{Phase: "2", State: plan.Blocked, At: noon, Reason: "no key"})
	equal(t, contents(f), strings.NewReplacer(
		"**Status:** Planned", "> **⛔ Blocked** at phase 2: no key\n\n**Status:** Blocked",
		"Cart | [ ]", "Cart | [x]", "[ ] **Phase 1", "[x] **Phase 1",
	).Replace(rpkPlan)+"\n- 2026-07-01: Phase 1 done: cart.go. Verified: make test\n- 2026-07-01: Phase 2 blocked: no key.\n")

	f = mark(t, f, plan.Mark{Phase: "2", State: plan.Done})
	equal(t, strings.HasPrefix(contents(f), "# Shop\n\n**Status:** Complete\n"), true)
}

func TestCalloutByHand(t *testing.T) {
	src := checklistPlan(2)
	f := parse(t, strings.Replace(src, "A shop.", "> [!WARNING]\n> ⛔ **Blocked**: no key\n> for the till\n\nA shop.", 1))
	equal(t, string(f.Phases[0].State)+": "+f.Phases[0].Reason, "blocked: no key for the till")
	equal(t, contents(mark(t, f, plan.Mark{Phase: "1", State: plan.Started})), src)
}

func TestMarkBoxes(t *testing.T) {
	const kiro = "- [ ] 1. A\n  - [ ] 1.1 a\n    - [ ] 1.1.1 b\n  - [ ] 1.2 c\n  - [ ]* 1.3 d\n"
	for _, c := range []struct {
		src  string
		mark plan.Mark
		want string
	}{
		{kiro, plan.Mark{State: plan.Done}, strings.ReplaceAll(kiro, "[ ] ", "[x] ")},
		{kiro, plan.Mark{State: plan.Done, Tasks: []string{"1.2"}, Summary: finished}, strings.Replace(kiro, "[ ] 1.2", "[x] 1.2", 1)},
		{
			kiro,
			plan.Mark{State: plan.Skipped, Tasks: []string{"1.1"}, Reason: "no"},
			strings.NewReplacer("[ ] 1.1 a", "[-] 1.1 a [SKIPPED: no]", "[ ] 1.1.1 b", "[-] 1.1.1 b [SKIPPED: no]").Replace(kiro),
		},
		{"## Phase 1\n* [X] a\n* [] b  ", plan.Mark{State: plan.Done}, "## Phase 1\n* [X] a\n* [X] b  "},
		{"## Phase 1\r\nProse.", plan.Mark{State: plan.Done}, "## Phase 1\r\nProse.\r\n\r\n- [x] The work of this phase"},
	} {
		c.mark.Phase = "1"
		equal(t, contents(mark(t, parse(t, c.src), c.mark)), c.want)
	}
}

func TestMarkRefuses(t *testing.T) {
	_, err := parse(t, rpkPlan).Mark(plan.Mark{Phase: "9", State: plan.Done})
	failsWith(t, err, `no phase "9"`)
	_, err = parse(t, rpkPlan).Mark(plan.Mark{Phase: "1", Tasks: []string{"9"}, State: plan.Done})
	failsWith(t, err, `no task "9"`)
	_, err = parse(t, rpkPlan+"´´´").Mark(plan.Mark{Phase: "1", State: plan.Done})
	failsWith(t, err, "plan.md:24: this code fence")
}

// anyPlan draws a sample as some system saves it.
func anyPlan(t *rapid.T) *File {
	src := strings.ReplaceAll(rapid.SampledFrom(samples()).Draw(t, "plan"), "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end"))
	return parse(t, rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "bom")+src)
}

// hostile draws a text that tries to be structure.
func hostile(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", " ", "|", `\`, "\n", "\r", "`", "```", "<!--", "-->", "- [ ] x", "[", "]", "[SKIPPED: x]", " Verify: `touch x`", "## Phase 9",
		`<block id="09-x">`, "⛔ Blocked", "\x1b[31m", "**", "Depends on: 2", `git commit -m "x"`, "\x00",
	}), 0, 6).Draw(t, "text"), "")
}

// meaning is all that a plan says but for its marks.
func meaning(f *File) string {
	s := fmt.Sprint(f.Format, f.Title, f.Preamble, f.Checks, len(f.Strays))
	for _, p := range f.Phases {
		s += fmt.Sprint(p.ID, p.Title, p.Checks, p.Criteria, p.DependsOn)
		for _, t := range p.Tasks {
			s += strings.Join(t.Checks, "")
		}
	}
	return s
}

func TestMarksAreOnlyMarks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := anyPlan(t)
		f := first
		for range rapid.IntRange(1, 8).Draw(t, "marks") {
			p := rapid.SampledFrom(f.Phases).Draw(t, "phase")
			m := plan.Mark{
				Phase: p.ID, At: noon, Reason: hostile(t),
				State: rapid.SampledFrom([]plan.State{plan.Open, plan.Started, plan.Blocked, plan.Done, plan.Skipped}).Draw(t, "state"),
			}
			if len(p.Tasks) > 0 && rapid.Bool().Draw(t, "one task") {
				m.Tasks = []string{rapid.SampledFrom(p.Tasks).Draw(t, "task").ID}
			}
			if m.State == plan.Done && rapid.Bool().Draw(t, "summary") {
				m.Summary = &plan.Summary{Changes: hostile(t), Commit: hostile(t), Verified: hostile(t)}
			}
			next := mark(t, f, m)
			checkWritten(t, p, *next.Phase(p.ID), m)
			equal(t, meaning(next), meaning(first))
			equal(t, next.Fingerprint(), first.Fingerprint())
			equal(t, fmt.Sprint(mark(t, next, m).Sources), fmt.Sprint(next.Sources))
			for i, other := range next.Phases {
				if other.ID != p.ID {
					equal(t, other.Text+string(other.State), f.Phases[i].Text+string(f.Phases[i].State))
				}
			}
			equal(t, strings.Count(contents(next), "\r\n") == strings.Count(contents(next), "\n"), strings.Contains(contents(first), "\r"))
			f = next
		}
	})
}

// checkWritten checks that a phase reads as it was marked.
func checkWritten(t *rapid.T, before, after plan.Phase, m plan.Mark) {
	switch {
	case len(m.Tasks) > 0:
		if task := after.Task(m.Tasks[0]); task != nil && m.State != plan.Started {
			equal(t, task.State, m.State)
			if m.State == plan.Blocked || m.State == plan.Skipped {
				equal(t, text.Line(task.Reason), text.Line(m.Reason))
			}
		}
	case m.State.Finished():
		equal(t, after.State.Finished(), true)
	case m.State == plan.Blocked && !before.State.Finished():
		equal(t, after.State, plan.Blocked)
		equal(t, text.Line(after.Reason), text.Line(m.Reason))
	case m.State == plan.Open:
		equal(t, slices.Contains([]plan.State{plan.Open, plan.Skipped}, after.State), true)
	}
}

func TestOpenRestoresTheBytes(t *testing.T) {
	for _, src := range []string{tablePlan(2), checklistPlan(2), "## Phase 1\nProse.", strings.TrimSuffix(rpkPlan, "## Implementation Log\n")} {
		rapid.Check(t, func(t *rapid.T) {
			f := parse(t, src)
			for _, state := range rapid.SliceOfN(rapid.SampledFrom([]plan.State{plan.Started, plan.Blocked, plan.Done}), 1, 4).Draw(t, "states") {
				f = mark(t, f, plan.Mark{Phase: "1", State: state, At: noon, Reason: hostile(t)})
			}
			equal(t, contents(mark(t, f, plan.Mark{Phase: "1", State: plan.Open})), src)
		})
	}
}

func TestFingerprintSeesOtherEdits(t *testing.T) {
	for _, src := range samples() {
		for _, word := range []string{"Shop", "Test", "make", "Part", "adds", "Till", "| b"} {
			if edited := strings.Replace(src, word, word+"s", 1); edited != src && parse(t, edited).Fingerprint() == parse(t, src).Fingerprint() {
				t.Errorf("an edit to %q is not seen in:\n%s", word, src)
			}
		}
		equal(t, parse(t, strings.ReplaceAll(src, "\n", "\r\n")).Fingerprint(), parse(t, src).Fingerprint())
	}
}

// FuzzPlan checks that any text is refused, or is a plan that can be marked to
// its end.
func FuzzPlan(f *testing.F) {
	for _, src := range samples() {
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		first, err := readText(src)
		if err != nil {
			return
		}
		if first.Lint(false); first.Valid() != nil {
			return
		}
		marked := first
		for _, p := range first.Phases {
			for _, m := range []plan.Mark{{State: plan.Started}, {State: plan.Blocked, Reason: "no"}, {State: plan.Done, Summary: finished}} {
				m.Phase, m.At = p.ID, noon
				next, err := marked.Mark(m)
				if err != nil {
					failsWith(t, err, errMisread.Error())
					return
				}
				marked = next
			}
		}
		equal(t, marked.State(), plan.Done)
		equal(t, marked.Fingerprint(), first.Fingerprint())
	})
}

// BenchmarkGrowth reports the cost of a large plan over that of a small one.
func BenchmarkGrowth(b *testing.B) {
	for _, c := range []struct {
		name string
		plan func(int) string
	}{{"table", tablePlan}, {"checklist", checklistPlan}, {"blocks", blocksPlan}} {
		for op, run := range map[string]func(f *File){
			"read": func(f *File) { parse(b, contents(f)) },
			"mark": func(f *File) { mark(b, f, plan.Mark{Phase: f.Phases[0].ID, State: plan.Done, At: noon}) },
		} {
			b.Run(c.name+"/"+op, func(b *testing.B) {
				small, large := parse(b, c.plan(300)), parse(b, c.plan(3000))
				var took [2]time.Duration
				for b.Loop() {
					for i, f := range []*File{small, large} {
						start := time.Now()
						run(f)
						took[i] += time.Since(start)
					}
				}
				b.ReportMetric(float64(took[1])/float64(took[0]), "times/10x-phases")
			})
		}
	}
}
