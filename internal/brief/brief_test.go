package brief_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/internal/brief"
	"belay/internal/engine"
	"belay/internal/plan"
)

var update = flag.Bool("update", false, "rewrite the golden briefs")

func sample(kind engine.StepKind, driver engine.Driver) brief.Input {
	return brief.Input{
		Step: engine.Step{
			Kind: kind, Phase: "2", Goal: engine.Work, Attempt: 1, Attempts: 3,
			Checks: []string{"go test ./..."}, Criteria: []string{"commas are quoted", "an empty list gives the header"},
		},
		Driver: driver, PlanPath: "docs/export_plan.md", Index: 1,
		Plan: &plan.Plan{Format: plan.Checklist, Preamble: "Users can export their orders.", Phases: []plan.Phase{
			{ID: "1", Title: "Query"},
			{ID: "2", Title: "Writer", Text: "## Phase 2: Writer\n\n- [ ] Write rows\n- [ ] Try it in a spreadsheet\n", Tasks: []plan.Task{
				{ID: "2.1", Text: "Write rows", State: plan.Open}, {ID: "2.2", Text: "Try it in a spreadsheet", State: plan.Open},
			}},
			{ID: "3", Title: "Endpoint"},
		}},
		From: strings.Repeat("a", 40), To: strings.Repeat("b", 40),
	}
}

func TestStepBriefs(t *testing.T) {
	worked := func(in *brief.Input) { in.Files, in.Changed = []string{"csv.go", "csv_test.go"}, 2 }
	judged := func(in *brief.Input) { worked(in); in.Evidence = len(in.Criteria) }
	for _, c := range []struct {
		name   string
		kind   engine.StepKind
		driver engine.Driver
		change func(*brief.Input)
	}{
		{"work", engine.Work, engine.Runner, func(in *brief.Input) { in.Notes = []string{"the tests need TZ=UTC"} }},
		{"work-handoff", engine.Work, engine.Runner, func(in *brief.Input) { in.Handoff, in.Approved, in.AllowTestChanges = true, true, true }},
		{"work-unchecked", engine.Work, engine.Implement, func(in *brief.Input) { in.Checks, in.Criteria, in.NoCommit = nil, nil, true }},
		{"work-row", engine.Work, engine.Conversation, func(in *brief.Input) { in.Task, in.Deferred = "2.2", []string{"2.1"} }},
		{"red", engine.Red, engine.MCP, func(in *brief.Input) { in.Goal, in.Checks, in.MustFail = engine.Red, nil, in.Checks }},
		{"green", engine.Green, engine.MCP, worked},
		{"fix", engine.Fix, engine.Runner, func(in *brief.Input) {
			worked(in)
			in.Attempt, in.Fault = 2, &engine.Fault{Kind: engine.CheckFailed, Message: "`go test ./...` fails", Output: "--- FAIL: TestQuote\n```\n\x1b[31mred\x1b[0m"}
		}},
		{"review", engine.Review, engine.Runner, judged},
		{"review-tests", engine.Review, engine.Conversation, func(in *brief.Input) {
			judged(in)
			in.Fault = &engine.Fault{Kind: engine.TestsChanged, Message: "csv_test.go changed, and with the originals `go test ./...` fails", Output: "undefined: Write"}
		}},
		{"cross-check", engine.CrossCheck, engine.Runner, func(in *brief.Input) { judged(in); in.RedPatch = "+func TestQuote(t *testing.T) {\n" }},
		{"memory", engine.Memory, engine.Runner, worked},
		{"final", engine.Final, engine.Runner, func(in *brief.Input) { in.Evidence = 1 }},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := sample(c.kind, c.driver)
			c.change(&in)
			got, err := brief.Write(in)
			if err != nil {
				t.Fatal(err)
			}
			path := filepath.Join("testdata", c.name+".md")
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, _ := os.ReadFile(path); got != string(want) {
				t.Errorf("the brief differs from %s; if that is meant, run with -update:\n%s", path, got)
			}
		})
	}
}

func TestABriefDoesNotGrowWithThePlan(t *testing.T) {
	in := sample(engine.Work, engine.Runner)
	short, err := brief.Write(in)
	if err != nil {
		t.Fatal(err)
	}
	in.Plan.Phases = append(in.Plan.Phases, slices.Repeat(in.Plan.Phases[1:2], 1000)...)
	if long, _ := brief.Write(in); long != short {
		t.Errorf("a thousand more phases change the brief:\n%s", long)
	}
	in.Plan.Preamble = strings.Repeat("Background. ", 100_000)
	if long, _ := brief.Write(in); len(long) > 10<<10 || !strings.Contains(long, "The rest of this is in docs/export_plan.md") {
		t.Errorf("a long preamble gives a brief of %d bytes, or no pointer to the rest", len(long))
	}
}
