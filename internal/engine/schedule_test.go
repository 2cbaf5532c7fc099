package engine

import (
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/plan"
)

// graph returns a plan from words such as "c:a,b": phase c depends on a and b.
func graph(words string) *plan.Plan {
	pl := &plan.Plan{Format: plan.Checklist}
	for word := range strings.FieldsSeq(words) {
		id, on, named := strings.Cut(word, ":")
		pl.Phases = append(pl.Phases, plan.Phase{
			ID: id, State: plan.Open, DependenciesNamed: named, DependsOn: strings.FieldsFunc(on, func(r rune) bool { return r == ',' }),
		})
	}
	return pl
}

func TestSchedule(t *testing.T) {
	for _, tt := range []struct {
		name, plan string
		jobs       int
		rounds     []string
	}{
		{"one job keeps the order", "a: b: c:b", 1, []string{"a", "b", "c"}},
		{"no line means every earlier phase", "a: b: c d:", 4, []string{"abd", "c"}},
		{"longest chain first", "a: b: c: d:c e:d", 2, []string{"ca", "db", "e"}},
		{"a cycle runs in order", "a:b b:a", 2, []string{"a", "b"}},
		{
			"14 phases in 5 rounds", "a: b:a c:a d:a e:a f:a g:a h:a i:a j:h k:i l:j,k m:b n", 4,
			[]string{"a", "hibc", "jkde", "fglm", "n"},
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			pl, s := graph(tt.plan), &State{}
			s.Apply(Event{Kind: Started, Run: &Run{Driver: Runner, Jobs: tt.jobs, Attempts: 1, PhasesLeft: len(pl.Phases)}})
			var rounds []string
			for pl.Next() != nil && len(rounds) < len(pl.Phases) {
				round := ""
				for _, a := range s.Decide(pl, time.Time{}) {
					round += a.Phase
					pl.Phase(a.Phase).State = plan.Done
				}
				rounds = append(rounds, round)
			}
			if !slices.Equal(rounds, tt.rounds) {
				t.Errorf("the rounds are %q, want %q", rounds, tt.rounds)
			}
		})
	}
}

func TestRateLimitWait(t *testing.T) {
	pl, s, now := graph("a"), &State{}, time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC)
	s.Apply(Event{Kind: Started, Run: &Run{Driver: Runner, Jobs: 1, Attempts: 1, PhasesLeft: 1}})
	s.Apply(Event{Kind: Began, Phase: "a", Begin: &Begin{}})
	s.Apply(Event{Kind: Marked, Phase: "a", Mark: &plan.Mark{State: plan.Started}})
	// limit has the next step meet a rate limit, and returns what follows.
	limit := func(reset time.Time) []Action {
		t.Helper()
		open, ok := s.Decide(pl, now)[0].Do.(OpenStep)
		if !ok || open.Step.Attempt != 1 {
			t.Fatalf("got %+v, want the first attempt", s.Decide(pl, now))
		}
		s.Apply(Event{Kind: StepOpened, Phase: "a", Step: &open.Step})
		s.Apply(Event{Kind: StepEnded, Phase: "a", Time: now, Answer: &Answer{Outcome: Limited, Reset: reset}})
		s.Apply(Event{Kind: Audited, Phase: "a", Audit: &Audit{}})
		return s.Decide(pl, now)
	}
	wait := func(actions []Action, want time.Duration) {
		t.Helper()
		if now = now.Add(want); len(actions) != 1 || actions[0].Do != (Wait{now}) {
			t.Fatalf("got %+v, want a wait of %s", actions, want)
		}
	}

	for _, pause := range []int{2, 8, 32, 128, 512, 900, 900} {
		wait(limit(time.Time{}), time.Duration(pause)*time.Second)
	}
	wait(limit(now.Add(5*time.Hour)), 5*time.Hour)
	if actions := limit(now.Add(time.Hour)); len(actions) > 0 || s.Outcome(pl).Reason != NoAgent {
		t.Errorf("past the longest wait: got %+v and %v, want a stop", actions, s.Outcome(pl))
	}
}
