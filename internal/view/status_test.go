package view_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"belay/internal/engine"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/proc"
	"belay/internal/view"
	"belay/internal/view/viewtest"
)

func TestStatus(t *testing.T) {
	start := viewtest.Start
	holder := &journal.Holder{Process: proc.ID{PID: 42}, Since: start().Now.Add(-time.Minute)}
	newcomer := &journal.Holder{Process: proc.ID{PID: 43}, Since: start().Now.Add(time.Hour)}
	with := func(pl *plan.Plan, change func(*plan.Plan)) *plan.Plan { change(pl); return pl }
	reviewed := func() *viewtest.Story { return start().Begin("1").Review("1", true, "c", "e").Finish("1", "abc") }

	for name, c := range map[string]struct {
		story  *viewtest.Story
		plan   *plan.Plan
		holder *journal.Holder
		state  plan.State
		want   []string
	}{
		"never run": {
			&viewtest.Story{}, viewtest.Plan(2, 0), nil, plan.Open,
			[]string{`"next":{"phase":"1","task":"1.1"}`, "belay run plan.md"},
		},
		"no tasks": {
			&viewtest.Story{}, with(viewtest.Plan(1, 0), func(pl *plan.Plan) { pl.Phases[0].Tasks = nil }), nil, plan.Open,
			[]string{`"next":{"phase":"1","task":null}`, `"tasks":[]`},
		},
		"done": {
			start().Phase("1").Stop(engine.Stop{Reason: engine.PlanDone}), viewtest.Plan(1, 1), nil, plan.Done,
			[]string{`"next":null`, `"cost":{"usd":0.25}`, "plan.md is done"},
		},
		"done but for a skipped phase": {
			&viewtest.Story{}, with(viewtest.Plan(2, 1), func(pl *plan.Plan) { pl.Phases[1].State = plan.Skipped }), nil, plan.Done,
			[]string{`"state":"skipped"`},
		},
		"running": {
			start().Begin("1").Open("1", engine.Work), viewtest.Plan(2, 0), holder, plan.Started,
			[]string{`"title":"Feature 1","state":"started"`, `"killed":false,"pid":42`, "work, attempt 1 of 3", "belay abort"},
		},
		"rate limit": {
			start().Begin("1").Open("1", engine.Work).Answer("1", engine.Answer{Outcome: engine.Limited, Reset: start().Now.Add(time.Hour)}),
			viewtest.Plan(1, 0), holder, plan.Started,
			[]string{`"waits_until":"2026-03-02T10:00:01Z"`},
		},
		"killed": {
			start().Begin("1").Open("1", engine.Work), viewtest.Plan(2, 0), nil, plan.Started,
			[]string{`"killed":true`, "To resume: belay run plan.md"},
		},
		"marked, and yet to be committed": {
			start().Begin("1").Add(engine.Event{Kind: engine.Committing, Phase: "1"}), viewtest.Plan(1, 1), holder, plan.Started,
			[]string{`"doing":"committing"`},
		},
		"killed, and another belay has come": {start().Begin("1"), viewtest.Plan(2, 0), newcomer, plan.Started, []string{`"killed":true`}},
		"conversation": {
			new(viewtest.Story).Run(engine.Conversation).Begin("1").Open("1", engine.Work), viewtest.Plan(1, 0), nil, plan.Started,
			[]string{`"step":"work"`, "belay done"},
		},
		"blocked": {
			start().Begin("1").Block("1", "no key").Stop(engine.Stop{Reason: engine.IsBlocked}), viewtest.Plan(2, 0), nil, plan.Blocked,
			[]string{`"reason":"no key"`, "belay retry plan.md"},
		},
		"out of budget": {
			start().Phase("1").Stop(engine.Stop{Reason: engine.OutOfBudget, Message: "It is spent."}), viewtest.Plan(2, 1), nil, plan.Started,
			[]string{"It is spent."},
		},
		"final review due": {
			reviewed().Stop(engine.Stop{Reason: engine.Interrupted}), viewtest.Plan(1, 1), nil, plan.Started,
			[]string{`"final_review":"open"`, "belay run plan.md"},
		},
		"final review blocked": {
			reviewed().Final("1").Block("1", "gaps").Stop(engine.Stop{Reason: engine.IsBlocked}), viewtest.Plan(1, 1), nil, plan.Blocked,
			[]string{`"title":"Feature 1","state":"done"`, "The final review is blocked: gaps."},
		},
		"approval": {
			&viewtest.Story{}, with(viewtest.Plan(1, 0), func(pl *plan.Plan) { pl.Phases[0].NeedsApproval = true }), nil, plan.Open,
			[]string{`"needs_approval":true`, "belay approve 1"},
		},
		"errors": {
			&viewtest.Story{}, with(viewtest.Plan(1, 1), func(pl *plan.Plan) { pl.Findings = []plan.Finding{{Severity: plan.Error, Message: "open fence"}} }),
			nil, plan.Started,
			[]string{"open fence", "belay lint plan.md"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			status := fold(c.story).Status(c.plan, c.holder, c.story.Now)
			equal(t, "the state", status.State, c.state)
			holds(t, status, c.want...)
		})
	}
}

func TestStatusNamesHandoffs(t *testing.T) {
	s := viewtest.Start()
	s.Events[0].Run.Handoff = true
	s.Begin("1").Open("1", engine.Work).Answer("1", engine.Answer{Outcome: engine.Done, Handed: []engine.Handoff{{Task: "1.1", Why: "needs a login"}}}).
		Finish("1", "abc").Stop(engine.Stop{Reason: engine.HandedOff})
	holds(t, fold(s).Status(viewtest.Plan(1, 0), nil, s.Now), `"reason":"needs a login","handed_off":true`, `"reason":"handoff"`)
}

func holds(t *testing.T, status *view.Status, wants ...string) {
	t.Helper()
	data, err := json.Marshal(status)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range wants {
		if !strings.Contains(string(data), want) {
			t.Errorf("%s is not in\n%s", want, data)
		}
	}
}
