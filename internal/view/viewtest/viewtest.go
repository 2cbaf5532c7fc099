// Package viewtest makes up histories for the tests of the views.
package viewtest

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"belay/internal/engine"
	"belay/internal/journal"
	"belay/internal/plan"
)

// Name is the name of a story's plan.
const Name = "plan.md"

// Check is the one check of a story.
const Check = "go test ./..."

// A Story is the events of a plan, a second apart.
type Story struct {
	Events []engine.Event
	// Now is the time of the last event.
	Now   time.Time
	steps int
}

// Start returns a story in which a run has just started.
func Start() *Story {
	s := &Story{Now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}
	return s.Run(engine.Runner)
}

// Plan returns a plan of n phases, the first done of which are done.
func Plan(n, done int) *plan.Plan {
	pl := &plan.Plan{Format: plan.Checklist, Title: "Features"}
	for i := range n {
		id, state := strconv.Itoa(i+1), plan.Open
		if i < done {
			state = plan.Done
		}
		pl.Phases = append(pl.Phases, plan.Phase{
			ID: id, Title: "Feature " + id, State: state,
			Tasks: []plan.Task{{ID: id + ".1", Text: "Build it", State: state}},
		})
	}
	return pl
}

// Add adds an event.
func (s *Story) Add(e engine.Event) *Story {
	s.Now = s.Now.Add(time.Second)
	e.Time, e.Plan = s.Now, Name
	s.Events = append(s.Events, e)
	return s
}

// Run starts a run.
func (s *Story) Run(driver engine.Driver) *Story {
	return s.Add(engine.Event{Kind: engine.Started, Run: &engine.Run{
		Driver: driver, Agent: "claude", Branch: "belay/plan", Review: engine.ReviewAuto, Attempts: 3, Jobs: 1, PhasesLeft: 3,
	}})
}

// Begin begins a phase.
func (s *Story) Begin(phase string) *Story {
	return s.Add(engine.Event{Kind: engine.Began, Phase: phase, Begin: &engine.Begin{Title: "Feature " + phase}})
}

// Final begins the final review.
func (s *Story) Final(phase string) *Story {
	return s.Add(engine.Event{Kind: engine.Began, Phase: phase, Begin: &engine.Begin{Title: "Final review", Final: true}})
}

// Open opens a step. A fix is the second attempt.
func (s *Story) Open(phase string, kind engine.StepKind, criteria ...string) *Story {
	s.steps++
	step := &engine.Step{ID: s.steps, Kind: kind, Phase: phase, Attempt: 1, Attempts: 3, Criteria: criteria}
	if kind == engine.Fix {
		step.Attempt++
	}
	return s.Add(engine.Event{Kind: engine.StepOpened, Phase: phase, Step: step})
}

// Answer ends the open step.
func (s *Story) Answer(phase string, a engine.Answer) *Story {
	return s.Add(engine.Event{Kind: engine.StepEnded, Phase: phase, Answer: &a})
}

// Work adds a step that changes the work, at a cost.
func (s *Story) Work(phase string, kind engine.StepKind, cost engine.Cost) *Story {
	s.Open(phase, kind).Answer(phase, engine.Answer{Outcome: engine.Done, Cost: cost})
	return s.Add(engine.Event{Kind: engine.Audited, Phase: phase, Audit: &engine.Audit{Tree: fmt.Sprint("tree", s.steps), Changed: 1}})
}

// Review adds a review of one criterion.
func (s *Story) Review(phase string, passed bool, criterion, evidence string) *Story {
	return s.Open(phase, engine.Review, criterion).
		Answer(phase, engine.Answer{Outcome: engine.Done, Verdict: &engine.Verdict{Passed: passed, Evidence: []string{evidence}}})
}

// Check runs the check, which fails if it has any output.
func (s *Story) Check(phase, output string) *Story {
	checks := engine.Checks{Purpose: engine.MustPass, Commands: []string{Check}}
	s.Add(engine.Event{Kind: engine.Checking, Phase: phase, Checks: new(checks)})
	checks.Results = []engine.Result{{Command: Check, Passed: output == "", Output: output, Code: min(1, len(output)), Duration: time.Second}}
	return s.Add(engine.Event{Kind: engine.Checked, Phase: phase, Checks: &checks})
}

// Finish finishes a phase with the given commit.
func (s *Story) Finish(phase, commit string) *Story {
	return s.Add(engine.Event{
		Kind: engine.Finished, Phase: phase,
		Commit: &engine.Commit{ID: commit, Subject: fmt.Sprintf("Phase %s: Feature %[1]s", phase), Verified: Check},
	})
}

// Phase adds a whole phase that goes well and costs 25 cents.
func (s *Story) Phase(phase string) *Story {
	return s.Begin(phase).Work(phase, engine.Work, engine.Cost{USD: 0.25}).Check(phase, "").Finish(phase, fmt.Sprintf("c%06s0ffee", phase))
}

// Block blocks a phase.
func (s *Story) Block(phase, reason string) *Story {
	return s.Add(engine.Event{Kind: engine.Marked, Phase: phase, Mark: &plan.Mark{Phase: phase, State: plan.Blocked, Reason: reason}})
}

// Stop ends the run.
func (s *Story) Stop(stop engine.Stop) *Story {
	return s.Add(engine.Event{Kind: engine.Stopped, Stop: &stop})
}

// Save moves the events to the end of the journal in a state folder.
func (s *Story) Save(t testing.TB, dir string) {
	t.Helper()
	j, err := journal.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	for _, e := range s.Events {
		if err := j.Append(e); err != nil {
			t.Fatal(err)
		}
	}
	s.Events = nil
}
