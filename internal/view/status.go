package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"belay/internal/engine"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/text"
)

// A Status is where a plan stands. As JSON it is a contract with users' scripts.
type Status struct {
	Plan   string      `json:"plan"`
	Format plan.Format `json:"format"`
	State  plan.State  `json:"state"`
	// Next is nil if every phase is finished.
	Next   *Next         `json:"next"`
	Phases []PhaseStatus `json:"phases"`

	Title string `json:"title,omitempty"`
	Tally Tally  `json:"-"`
	// Final is the state of the final review, while one is due or under way.
	Final  plan.State     `json:"final_review,omitempty"`
	Errors []plan.Finding `json:"errors,omitempty"`
	Cost   Cost           `json:"cost,omitzero"`
	// Run is set while a run goes on, and after one that was killed.
	Run  *RunStatus `json:"run,omitempty"`
	Jobs []Job      `json:"jobs,omitempty"`
	// Advice says how things stand and what to type. Its Reason is empty unless
	// the plan is done or something is in its way.
	Advice engine.Stop `json:"advice"`
}

// Next is the first thing that is left to do. Task is nil for a phase that has none.
type Next struct {
	Phase string  `json:"phase"`
	Task  *string `json:"task"`
}

// A PhaseStatus is where a phase stands.
type PhaseStatus struct {
	ID    string       `json:"id"`
	Title string       `json:"title"`
	State plan.State   `json:"state"`
	Line  int          `json:"line"`
	Tasks []TaskStatus `json:"tasks"`

	File   string `json:"file,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Held is set if the phase will not start until a person approves it.
	Held bool `json:"needs_approval,omitempty"`
}

// A TaskStatus is where a task stands.
type TaskStatus struct {
	ID       string     `json:"id"`
	Text     string     `json:"text"`
	State    plan.State `json:"state"`
	Optional bool       `json:"optional"`
	Line     int        `json:"line"`

	Reason string `json:"reason,omitempty"`
	// Handed is set if an agent left the task to a person, for Reason.
	Handed bool `json:"handed_off,omitempty"`
}

// A RunStatus is an unattended run that has not stopped.
type RunStatus struct {
	Driver engine.Driver `json:"driver"`
	Agent  string        `json:"agent,omitempty"`
	Branch string        `json:"branch,omitempty"`
	// Killed is set if its process is gone. Otherwise PID and Since name it.
	Killed bool      `json:"killed"`
	PID    int       `json:"pid,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	// Until is the end of the rate limit for which it waits.
	Until time.Time `json:"waits_until,omitzero"`
}

// A Job is what a phase is busy with.
type Job struct {
	// Phase is the phase's id, or "final".
	Phase string    `json:"phase"`
	Doing string    `json:"doing"`
	Since time.Time `json:"since,omitzero"`
	// Step is the kind of the open step, if there is one.
	Step     engine.StepKind `json:"step,omitempty"`
	Task     string          `json:"task,omitempty"`
	Attempt  int             `json:"attempt,omitempty"`
	Attempts int             `json:"attempts,omitempty"`
}

// BetweenSteps is what a phase is busy with while no step, check or commit is.
const BetweenSteps = "between steps"

// Killed is the reason that [Status.Advice] gives after a run was killed.
const Killed engine.Reason = "killed"

// Status returns where the plan stands. holder is the belay that holds the work
// tree, or nil; ask for it before reading the journal, or a run that ends in
// between will seem to have been killed.
func (v *View) Status(pl *plan.Plan, holder *journal.Holder, now time.Time) *Status {
	s := &Status{
		Plan: v.State.Name, Format: pl.Format, State: pl.State(), Title: pl.Title,
		Tally: Count(pl), Errors: pl.Errors(), Cost: v.Cost,
		Final: v.finalState(pl, now), Run: v.runStatus(holder, now),
		Phases: make([]PhaseStatus, len(pl.Phases)),
	}
	for i := range pl.Phases {
		s.Phases[i] = v.phaseStatus(&pl.Phases[i])
		if state := s.Phases[i].State; state != pl.Phases[i].State {
			s.State = plan.Combine([]plan.State{s.State, state})
		}
	}
	if s.Final != "" {
		s.State = plan.Combine([]plan.State{s.State, s.Final})
	}
	if i := slices.IndexFunc(s.Phases, func(ph PhaseStatus) bool { return !ph.State.Finished() }); i >= 0 {
		ph := &pl.Phases[i]
		s.Next = &Next{Phase: ph.ID}
		if t := ph.NextTask(); t != nil {
			s.Next.Task = &t.ID
		}
	}
	if s.Run != nil && !s.Run.Killed || !v.State.Run.Driver.Unattended() {
		s.Jobs = v.jobs()
	}
	s.Advice = v.advice(s, pl)
	return s
}

func (v *View) phaseStatus(ph *plan.Phase) PhaseStatus {
	open := v.State.Progress(ph.ID)
	s := PhaseStatus{
		ID: ph.ID, Title: ph.Title, State: StateOf(ph, &v.State), Line: ph.Line, File: ph.File, Reason: ph.Reason,
		Tasks: make([]TaskStatus, len(ph.Tasks)),
		Held:  ph.NeedsApproval && !ph.State.Finished() && open == nil && !slices.Contains(v.State.Approved, ph.ID),
	}
	if open != nil && !open.Final && open.Blocked != nil {
		s.Reason = open.Blocked.Message
	}
	for i, t := range ph.Tasks {
		s.Tasks[i] = TaskStatus{ID: t.ID, Text: t.Text, State: t.State, Optional: t.Optional, Line: t.Line, Reason: t.Reason}
		for _, h := range v.State.Handed[ph.ID] {
			if h.Task == t.ID && t.Pending() {
				s.Tasks[i].Handed, s.Tasks[i].Reason = true, h.Why
			}
		}
	}
	return s
}

func (v *View) finalState(pl *plan.Plan, now time.Time) plan.State {
	for _, p := range v.State.Open {
		switch {
		case p.Final && p.Blocked != nil:
			return plan.Blocked
		case p.Final:
			return plan.Started
		}
	}
	if v.State.FinalDue && pl.Next() == nil {
		// A spent budget or a missing agent puts the review off; it stays due.
		s := v.State
		s.Unusable, s.RunCost, s.RunSteps = "", engine.Cost{}, 0
		for _, action := range s.Decide(pl, now) {
			if begin, ok := action.Do.(engine.BeginPhase); ok && begin.Begin.Final {
				return plan.Open
			}
		}
	}
	return ""
}

func (v *View) runStatus(holder *journal.Holder, now time.Time) *RunStatus {
	run := v.State.Run
	if !v.State.Live || !run.Driver.Unattended() || v.Stop != nil {
		return nil
	}
	s := &RunStatus{Driver: run.Driver, Agent: run.Agent, Branch: run.Branch}
	// A holder that came after the plan's last event is busy with something else.
	if s.Killed = holder == nil || holder.Since.After(v.Latest); s.Killed {
		return s
	}
	s.PID, s.Since = holder.Process.PID, holder.Since
	if v.State.WaitUntil.After(now) {
		s.Until = v.State.WaitUntil
	}
	return s
}

func (v *View) jobs() []Job {
	var jobs []Job
	for _, open := range v.State.Open {
		p := v.Of(open)
		job := Job{Phase: p.Label(), Doing: Join(" ", p.Doing, p.Activity), Since: p.DoingSince}
		if step := open.Step; step != nil {
			job.Doing, job.Step, job.Task, job.Attempt, job.Attempts = StepName(step), step.Kind, step.Task, step.Attempt, step.Attempts
		}
		if job.Doing == "" && open.Blocked == nil && v.State.Run.Driver.Unattended() {
			job.Doing = BetweenSteps
		}
		if job.Doing != "" {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (v *View) advice(s *Status, pl *plan.Plan) engine.Stop {
	// What the engine would say at the end of a run that has done nothing yet.
	state := v.State
	state.RunPhases = 0

	switch {
	case s.Run != nil && !s.Run.Killed:
		return engine.Stop{
			Message: fmt.Sprintf("%s is at work, as process %d.", runName(&state.Run), s.Run.PID),
			Next:    "To end it and keep the work: belay abort",
		}
	case len(s.Errors) > 0:
		return engine.Stop{
			Reason: engine.Broke, Next: "Mend it, then: belay lint " + engine.Quote(s.Plan),
			Message: fmt.Sprintf("The plan has %s, so it cannot be run and is not done.", text.Count(len(s.Errors), "error")),
		}
	case s.State == plan.Done:
		state.Open, state.FinalDue = nil, false
		return state.Outcome(pl)
	}
	if obstacle := state.Obstacle(pl); obstacle != nil {
		return *obstacle
	}
	switch {
	case s.Run != nil:
		return engine.Stop{
			Reason: Killed, Message: "The last run was killed before it could end.",
			Safe: "No work is lost.", Next: "To resume: " + state.Again(),
		}
	case s.Final == "" && len(state.Left(pl)) == 0 && len(state.Open) == 0:
		return state.Outcome(pl)
	case v.Stop != nil && slices.Contains([]engine.Reason{engine.NoAgent, engine.OutOfBudget, engine.Backstop, engine.Interrupted, engine.Broke}, v.Stop.Reason):
		stop := *v.Stop
		stop.Next = cmp.Or(stop.Next, "To resume: "+state.Again())
		return stop
	case len(s.Jobs) > 0 && state.Run.Driver == engine.MCP:
		return engine.Stop{Message: "A step is open, through MCP.", Next: "To end it and keep the work: belay abort"}
	case len(s.Jobs) > 0:
		return engine.Stop{Message: "A step is open in a conversation.", Next: "When its work is finished: belay done"}
	}
	next := "the final review"
	if ph := state.First(pl); ph != nil && s.Final == "" {
		next = "phase " + ph.ID
	}
	return engine.Stop{Message: "Next is " + next + ".", Next: "To go on: " + state.Again()}
}
