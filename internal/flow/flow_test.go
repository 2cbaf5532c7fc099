package flow

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"belay/internal/question"
)

func TestAStageNeedsExactlyItsKeys(t *testing.T) {
	p := newProject(t)
	p.fails("no flow is active")(p.advance("intent=a"))
	p.reach(0)
	p.fails("scope is missing")(p.advance("intent=a"))
	p.fails("scope is missing")(p.advance("intent=a", "scope= "))
	p.fails(`no key "axes"`)(p.advance("intent=a", "scope=b", "axes=c"))
	p.fails("given twice")(p.advance("intent=a", "intent=b", "scope=c"))
	p.fails("over 16 KiB")(p.advance("intent=a", "scope="+strings.Repeat("b", maxValue+1)))
	p.fails("already active")(Start(p.Repo))
	p.fails("nothing to confirm")(Confirm(p.Repo))
	p.must(p.advance("Scope=b", "intent=a=b"))
	if report := p.must(Status(p.Repo)); *report.Stage != 1 || !strings.Contains(report.Text, "intent: a=b\nscope: b") {
		t.Errorf("got %+v", report)
	}
}

func choice() question.Question {
	return question.Question{Title: "Where?", Context: "It matters.", Default: "A", Options: []question.Option{
		{Label: "Here", Pros: "Near", Cons: "Small"}, {Label: "There", Pros: "Large", Cons: "Far"},
	}}
}

func TestQuestioningEndsWhenAllAreAnswered(t *testing.T) {
	p := newProject(t).reach(4)
	p.fails("no question has been asked")(p.advance())
	p.fails("the context is missing")(Ask(p.Repo, question.Question{Title: "Where?"}))
	leading := choice()
	leading.Options[0].Label += " (Recommended)"
	p.fails("neutrally")(Ask(p.Repo, leading))

	p.must(Ask(p.Repo, choice()))
	p.must(Ask(p.Repo, question.Question{Title: "Is it public?", Plain: true}))
	p.fails("must name a question")(Answer(p.Repo, "", "A"))
	p.fails("no option C")(Answer(p.Repo, "Q1", "C"))
	p.fails("empty")(Answer(p.Repo, "Q1", ""))
	p.must(Answer(p.Repo, "q1", "b"))
	p.fails("no answer to Q2")(p.advance())
	p.must(Answer(p.Repo, "", "no"))
	if report := p.must(p.advance()); *report.Stage != 5 || report.Questions[0].Answer != "There" {
		t.Errorf("got %+v", report)
	}
	p.fails("records no questions")(Ask(p.Repo, choice()))
}

func TestWritersTakeTurns(t *testing.T) {
	p := newProject(t).reach(4)
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			if _, err := Ask(p.Repo, choice()); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if got := len(p.must(Status(p.Repo)).Questions); got != 20 {
		t.Errorf("%d questions of 20 were kept", got)
	}
}

func (p *project) workflowIs(version int, confirmed bool) {
	p.Helper()
	if r := p.must(Status(p.Repo)); r.WorkflowVersion != version || r.WorkflowConfirmed != confirmed {
		p.Errorf("version %d, confirmed %v; want %d, %v", r.WorkflowVersion, r.WorkflowConfirmed, version, confirmed)
	}
}

func TestConfirmationIsOfTheWorkflowsText(t *testing.T) {
	p := newProject(t).reach(7)
	p.write("plan.md", planOf(2))
	p.workflowIs(0, false)
	p.must(Confirm(p.Repo))
	p.write("plan.md", strings.Replace(planOf(2), "[ ]", "[x]", 1))
	p.workflowIs(1, true)

	p.write("plan.md", planOf(3))
	p.refuses("Write a", "Write b")
	p.workflowIs(2, false)
	p.must(Confirm(p.Repo))
	p.workflowIs(2, true)

	p.check(os.Remove(filepath.Join(p.Root, "plan.md")))
	p.refuses("Write a")
	p.fails("plan.md")(Confirm(p.Repo))
}

func TestAWorkflowMustBeAPlan(t *testing.T) {
	p := newProject(t).reach(6)
	p.fails("missing.md")(p.advance("workflow=missing.md"))
	p.fails("README.md")(p.advance("workflow=README.md"))
	p.must(p.advance("workflow=none"))
	p.fails("not confirmed")(p.advance())
	p.must(Confirm(p.Repo))
	p.must(p.advance())
	if report := p.must(p.advance()); report.Stage != nil || !strings.Contains(report.Text, "Nothing was verified") {
		t.Errorf("with no check: %+v", report)
	}
}

func TestValidationRunsTheChecks(t *testing.T) {
	p := newProject(t).reach(7)
	p.must(Confirm(p.Repo))
	p.fails("phase 1 of plan.md is open")(p.advance())
	done := strings.ReplaceAll(planOf(1), "[ ]", "[x]")
	p.write("plan.md", done)
	p.must(p.advance())
	p.fails("back at stage 7")(p.advance())
	p.passes("Write built")
	p.must(p.advance())

	// Taking the check out is no way past it.
	p.write("plan.md", strings.Replace(done, "test -e built", "true", 1))
	p.fails("not confirmed")(p.advance())
	p.write("plan.md", done)
	p.must(Confirm(p.Repo))
	p.write("built", "")
	p.must(p.advance())
	if report := p.must(p.advance()); report.Stage != nil || Active(p.Repo) || !strings.Contains(report.Text, "test -e built") {
		t.Errorf("got %+v", report)
	}
}

func TestAProjectsStagesAreFrozenAtTheStart(t *testing.T) {
	p := newProject(t)
	p.write(definitionsFile, "\uFEFFstages:\r\n  - {stage: 0, name: Look, strict: true, allow: [web], ends: record, keys: [found]}\r\n")
	p.must(Start(p.Repo))
	p.write(definitionsFile, "stages:\n  - {stage: 0, name: Open, ends: record}\n")
	p.passes("WebFetch")
	p.refuses("Read a")
	if report := p.must(p.advance("found=it")); report.Stage != nil {
		t.Errorf("the last stage did not end the flow: %+v", report)
	}
}

func TestFaultyDefinitionsStartNothing(t *testing.T) {
	for content, want := range map[string]string{
		"":           "no stages",
		"phases: []": "field phases not found",
		"stages: [{stage: 1, name: A, ends: record}]":                         "count from 0",
		"stages: [{name: A, ends: never}]":                                    "`ends`",
		"stages: [{name: A, ends: record, allow: [Bash]}]":                    "no kind of tool",
		"stages: [{name: A, ends: record, keys: [a], on_none: 4}]":            "later stage",
		"stages: [{name: A, ends: checks, on_failure: 1}]":                    "earlier one",
		"stages: [{name: A, ends: workflow, keys: [plan]}]":                   "include workflow",
		"stages: [{name: A, ends: record, keys: [a], strict: true, typo: 1}]": "typo",
	} {
		p := newProject(t)
		p.write(definitionsFile, content)
		p.fails(want)(Start(p.Repo))
		if Active(p.Repo) {
			t.Errorf("%q started a flow", content)
		}
	}
}
