package view_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"belay/internal/engine"
	"belay/internal/journal"
	"belay/internal/view"
	"belay/internal/view/viewtest"
)

func fold(s *viewtest.Story) *view.View { return view.New(viewtest.Name, s.Events...) }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestCostAddsUpAcrossRunsWithoutAGuess(t *testing.T) {
	s := viewtest.Start().Phase("1").Begin("2").Work("2", engine.Work, engine.Cost{USD: 1, Tokens: 9000}).
		Stop(engine.Stop{Reason: engine.Interrupted}).
		Run(engine.Runner).Begin("2").Work("2", engine.Fix, engine.Cost{Tokens: 1500}).Work("2", engine.Fix, engine.Cost{}).
		Open("2", engine.Fix).Add(engine.Event{Kind: engine.Activity, Phase: "2", Cost: engine.Cost{USD: 0.5}})
	v := fold(s)
	equal(t, "the first step's cost", v.Phase("2").Steps[0].Cost.String(), "$1.00")
	equal(t, "the phase's cost", v.Phase("2").Cost.String(), "$1.00 + 1.5k tokens")
	equal(t, "the run's cost", v.RunCost.String(), "1.5k tokens")
	equal(t, "the plan's cost", v.Cost.String(), "$1.25 + 1.5k tokens")
	equal(t, "the cost with the open step", v.Spent().String(), "$1.75 + 1.5k tokens")

	v = fold(s.Answer("2", engine.Answer{Outcome: engine.Done, Cost: engine.Cost{USD: 0.75}}))
	equal(t, "the cost once it has ended", v.Spent().String(), "$2.00 + 1.5k tokens")
}

func TestChecksAreThoseOfTheWorkAsItStands(t *testing.T) {
	s := viewtest.Start().Begin("1").Work("1", engine.Work, engine.Cost{}).Check("1", "").Work("1", engine.Fix, engine.Cost{})
	equal(t, "the number of checks after a change", len(fold(s).Phase("1").Checks), 0)

	p := fold(s.Check("1", "FAIL").Check("1", "")).Phase("1")
	if len(p.Checks) != 1 || !p.Checks[0].Passed || len(p.Ran) != 3 {
		t.Errorf("the checks are %+v, of %d in all", p.Checks, len(p.Ran))
	}
}

func TestVerdictPairsEvidenceWithCriteria(t *testing.T) {
	s := viewtest.Start().Begin("1").Review("1", false, "It expires", "it does not").Review("1", true, "It expires", "store.go:41")
	verdicts := fold(s).Phase("1").Verdicts
	if len(verdicts) != 1 || !verdicts[0].Passed || !slices.Equal(verdicts[0].Evidence, []view.Evidence{{Criterion: "It expires", Text: "store.go:41"}}) {
		t.Errorf("the verdicts are %+v", verdicts)
	}
}

func TestFinalReviewKeepsItsOwnHistory(t *testing.T) {
	s := viewtest.Start().Phase("1").Final("1").Work("1", engine.Fix, engine.Cost{USD: 2}).Finish("1", "f1na1")
	v := fold(s)
	equal(t, "the phase's cost", v.Phase("1").Cost.USD, 0.25)
	equal(t, "the review's cost", v.Final.Cost.USD, 2)
	equal(t, "the label", v.Final.Entries[0].Phase, "final")

	undo := func(id string) *view.View {
		return fold(s.Add(engine.Event{Kind: engine.Undone, Phase: "1", Commit: &engine.Commit{ID: id}}))
	}
	if v = undo("f1na1"); v.Final.Commit != nil || v.Phase("1").Commit == nil {
		t.Fatal("undoing the review's commit did not take back that one alone")
	}
	if v = undo(v.Phase("1").Commit.ID); v.Phase("1").Commit != nil || len(v.Phase("1").Checks) > 0 || v.Cost.USD != 2.25 {
		t.Errorf("after an undo the phase is %+v, and the cost %v", v.Phase("1"), v.Cost)
	}
}

func TestLostStepTakesNoTime(t *testing.T) {
	s := viewtest.Start().Begin("1").Open("1", engine.Work)
	s.Now = s.Now.Add(12 * time.Hour)
	equal(t, "the time at work", fold(s.Answer("1", engine.Answer{Outcome: engine.Lost})).Phase("1").Busy, 0)
}

func TestCheckInWords(t *testing.T) {
	for _, c := range []struct {
		result  engine.Result
		purpose engine.Purpose
		want    string
	}{
		{engine.Result{Passed: true, Output: "ok"}, engine.MustPass, "good|t passed|0ms|"},
		{engine.Result{Passed: true, Cached: true}, engine.MustPass, "good|t passed|cached|"},
		{engine.Result{Passed: true, Flaky: true}, engine.MustPass, "caution|t passed|flaky: only on the second try, 0ms|"},
		{engine.Result{Code: 2, Output: "\x1b[31mno"}, engine.MustPass, "bad|t failed|exit 2, 0ms|no"},
		{engine.Result{TimedOut: true, Duration: time.Hour}, engine.MustPass, "bad|t ran out of time|1h 00m|"},
		{engine.Result{Code: 1, Output: "no"}, engine.MustFail, "good|t failed, as it has to|0ms|"},
		{engine.Result{Passed: true}, engine.MustFail, "info|t passed, where a check has to fail|0ms|"},
		{engine.Result{}, engine.Originals, "bad|t failed with the original tests|0ms|"},
	} {
		c.result.Command = "t"
		e := view.Check{Result: c.result, Purpose: c.purpose}.Entry()
		equal(t, "the entry", strings.Join([]string{string(e.Tone), e.Text, e.Aside, e.Detail}, "|"), c.want)
	}
}

func TestUnits(t *testing.T) {
	for cost, want := range map[view.Cost]string{
		{}: "", {USD: 0.001}: "<$0.01", {USD: 12.345}: "$12.35", {Tokens: 999}: "999 tokens", {Tokens: 999_999}: "1.0M tokens",
	} {
		equal(t, "the cost", cost.String(), want)
	}
	for d, want := range map[time.Duration]string{
		-time.Second: "0ms 0:00", 1500 * time.Millisecond: "1.5s 0:01", 185 * time.Second: "3m 05s 3:05", 3723 * time.Second: "1h 02m 1:02:03",
	} {
		equal(t, "the time", view.Took(d)+" "+view.Clock(d), want)
	}
}

// longJournal returns a state folder whose journal has so many phases, and an open step.
func longJournal(t testing.TB, phases int) string {
	s, dir := viewtest.Start(), t.TempDir()
	for i := range phases {
		s.Phase(strconv.Itoa(i))
	}
	s.Begin("last").Work("last", engine.Work, engine.Cost{Tokens: 700}).Open("last", engine.Fix)
	s.Events = slices.Insert(s.Events, 1,
		engine.Event{Kind: engine.StepEnded, Plan: "other.md", Answer: &engine.Answer{Cost: engine.Cost{USD: 99}}},
		engine.Event{Kind: engine.StepEnded, Plan: viewtest.Name, Answer: &engine.Answer{Cost: engine.Cost{Tokens: 300}}},
		engine.Event{Kind: engine.Noted, Plan: viewtest.Name, Text: `"event":"step_ended"`})
	s.Save(t, dir)
	return dir
}

func TestRecallKnowsTheWholeCostAndThePresent(t *testing.T) {
	for _, phases := range []int{0, 600} {
		events, err := view.Recall(longJournal(t, phases), viewtest.Name)
		if err != nil || len(events) > 2000 {
			t.Fatalf("%d events, %v", len(events), err)
		}
		v := view.New(viewtest.Name, events...)
		equal(t, "the cost", v.Cost, view.Cost{USD: 0.25 * float64(phases), Tokens: 1000})
		equal(t, "the last phase", v.Phase("last").Doing, "fix, attempt 2 of 3")
	}
	if events, err := view.Recall(t.TempDir(), viewtest.Name); events != nil || err != nil {
		t.Errorf("with no journal: %v, %v", events, err)
	}
}

// BenchmarkRecall sets Recall against a full reading of 10,000 steps.
func BenchmarkRecall(b *testing.B) {
	dir := longJournal(b, 10_000)
	start := time.Now()
	if _, err := journal.Read(dir, 0, func(engine.Event) {}); err != nil {
		b.Fatal(err)
	}
	full := time.Since(start)
	for b.Loop() {
		if _, err := view.Recall(dir, viewtest.Name); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/full.Seconds(), "x-read")
}
