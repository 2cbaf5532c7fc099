package planfile

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/plan"
)

func TestMain(m *testing.M) {
	// Set before the flags are parsed, so that -rapid.seed can still try others.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// noon is 05:00 in Los Angeles, where it is daylight time.
var noon = time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC)

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// ticks lets fixtures in raw strings write a backtick as ´.
func ticks(s string) string { return strings.ReplaceAll(s, "´", "`") }

// readText reads a plan that is the only file in its project.
func readText(src string) (*File, error) {
	return Read(os.TempDir(), "plan.md", func(path string) ([]byte, error) {
		if filepath.Base(path) != "plan.md" {
			return nil, fs.ErrNotExist
		}
		return []byte(src), nil
	})
}

func parse(t fataler, src string) *File {
	t.Helper()
	f, err := readText(ticks(src))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return f
}

func mark(t fataler, f *File, marks ...plan.Mark) *File {
	t.Helper()
	marked, err := f.Mark(marks...)
	if err != nil {
		t.Fatalf("%v\n%s", err, contents(f))
	}
	return marked
}

func contents(f *File) string { return string(f.Sources[0].Data) }

// outline gives each phase as "id=state[task=state ...]".
func outline(f *File) string {
	var phases []string
	for _, p := range f.Phases {
		var tasks []string
		for _, t := range p.Tasks {
			tasks = append(tasks, t.ID+"="+string(t.State))
		}
		phases = append(phases, fmt.Sprintf("%s=%s%v", p.ID, p.State, tasks))
	}
	return strings.Join(phases, " ")
}

func equal[T comparable](t fataler, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got:\n%v\nwant:\n%v", got, want)
	}
}

func failsWith(t fataler, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one with %q", err, want)
	}
}

// project writes files into a new folder.
func project(t testing.TB, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		if err := (Source{resolve(root, name), []byte(ticks(text))}).write(); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func repeat(head string, n int, phase string) string {
	var b strings.Builder
	b.WriteString(head)
	for i := 1; i <= n; i++ {
		b.WriteString(strings.ReplaceAll(phase, "§", fmt.Sprint(i)))
	}
	return ticks(b.String())
}

const header = "| No | Status | Started (PST) | Completed (PST) | Description |\n|---|---|---|---|---|\n"

func tablePlan(n int) string {
	return repeat("# Shop\n", n, "\n## Phase §: Part §\n\n"+header+"| §.1 | Open | | | Return ´a | b´ |\n| §.2 | Open | | | Test it |\n")
}

func checklistPlan(n int) string {
	return repeat("# Shop\n\nA shop.\n", n, "\n### Task §: Part §\n\nVerify: ´make §´\n\n- [ ] Write it\n  - [ ] in full\n- [ ] Test it\n")
}

func blocksPlan(n int) string {
	return repeat("<mission>\nA shop in Go; test it with make.\n</mission>\n", n, `
<block id="01-part-§">
## TDDAB-§: Part §
<intro>Add part §.</intro>
<red>
- test: It adds up.
- test: It rounds.
</red>
<success>
- [ ] part§.go has Sum
</success>
</block>
`)
}

const rpkPlan = `# Shop

**Status:** Planned

## Summary

A shop.

## Phase Overview

| Phase | Title | Done |
|---|---|---|
| 1 | Cart | [ ] |
| 2 | Till | [ ] |

## Phases

- [ ] **Phase 1: Cart**
  - Done when: it adds up
- [ ] **Phase 2: Till**
- Done when: it rings

## Implementation Log
`

// samples returns a plan of each shape.
func samples() []string {
	return []string{
		tablePlan(2), checklistPlan(2), blocksPlan(2), rpkPlan,
		ticks("Status | Task ID | Description | Started | Completed\n-|-|-|-|-\n´[ ]´ | A | a | — | —\n´[>]´ | B | b | 2026-03-23 13:05\n"),
		tablePlan(1) + ticks("\n### Phase 1 Summary\n\n- **Changes:** TBD\n- **Commit:** ´Add it´\n\n---\n"),
		"# Shop\n- [ ] 1. Cart\n  - [ ] 1.1 Add\n  - [ ]* 1.2 Test\n- [ ] 2. Till\n- [ ] 2.1 Ring\n- [ ] 3. Check\n",
		ticks("## Phase 1\nProse.\n\n---\n## Phase 2\nVerify:\n´´´\nmake\n´´´\n## Phase 3\nDone when:\n- it works"),
	}
}
