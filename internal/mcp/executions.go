package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"belay/internal/version"
)

// terms are the flags of `belay next`.
type terms struct {
	NoCommit bool   `json:"noCommit,omitempty" jsonschema:"verify and mark each phase, and leave its commit to the user"`
	Branch   string `json:"branch,omitempty" jsonschema:"the branch to switch to, which is made if need be; by default, stay on this one"`
	Adopt    bool   `json:"adopt,omitempty" jsonschema:"take the changes in the work tree as the first phase's work; only if the user says so"`
	Task     string `json:"task,omitempty" jsonschema:"the id of the row to take, where a status table has several started"`
}

type startArgs struct {
	ProgramID   string `json:"programId" jsonschema:"the id given to loadFile: planexecutor"`
	ExecutionID string `json:"executionId" jsonschema:"a new name for this execution, such as run-export"`
	SetCurrent  *bool  `json:"setCurrent,omitempty" jsonschema:"make it the current execution; true by default"`
	terms
}

func (s *server) start(_ context.Context, _ call, in startArgs) (string, error) {
	if old, err := s.record(in.ExecutionID); in.ExecutionID != "" && err == nil && old.State == awaiting &&
		old.Own.Plan != "" && s.parsed != "" && old.Own.Plan != s.parsed {
		return "", refusal(fmt.Sprintf("Execution %s is under way with another plan, %s. Nothing was changed.", old.ID, old.Own.Plan),
			"Call start with a new executionId.")
	}
	return s.begin(in)
}

type restartArgs struct {
	ProgramID   string `json:"programId" jsonschema:"the id given to loadFile: planexecutor"`
	ExecutionID string `json:"executionId,omitempty" jsonschema:"a name for the execution; by default, one made of the program's id and the time"`
}

func (s *server) restart(_ context.Context, _ call, in restartArgs) (string, error) {
	id := cmp.Or(in.ExecutionID, fmt.Sprintf("%s-%d", in.ProgramID, time.Now().UnixMilli()))
	return s.begin(startArgs{ProgramID: in.ProgramID, ExecutionID: id})
}

// begin stores an execution that is ready. It belongs from now on to the plan
// that this client parsed, whatever is parsed later.
func (s *server) begin(in startArgs) (string, error) {
	if _, err := fileOf(executions, in.ExecutionID); err != nil {
		return "", err
	}
	if err := s.needExecutor(in.ProgramID); err != nil {
		return "", err
	}
	if err := s.takeOverFromCVM(); err != nil {
		return "", err
	}
	r := &record{
		ID: in.ExecutionID, ProgramID: in.ProgramID, State: ready, Created: now(),
		machine: machine{Stack: []json.RawMessage{}}, Own: own{Plan: s.parsed, terms: in.terms},
	}
	if err := s.save(r); err != nil {
		return "", err
	}
	if in.SetCurrent != nil && !*in.SetCurrent {
		return "Execution started: " + r.ID, nil
	}
	return "Execution started: " + r.ID + " (set as current)", s.makeCurrent(r.ID)
}

type executionArg struct {
	ExecutionID string `json:"executionId,omitempty" jsonschema:"the execution; by default, the current one"`
}

type setCurrentArgs struct {
	ExecutionID string `json:"executionId" jsonschema:"an id from list_executions"`
}

func (s *server) setCurrent(_ context.Context, _ call, in setCurrentArgs) (string, error) {
	r, err := s.record(in.ExecutionID)
	if err != nil {
		return "", err
	}
	return "Current execution set to: " + r.ID, s.makeCurrent(r.ID)
}

func (s *server) status(_ context.Context, _ call, in executionArg) (string, error) {
	r, err := s.record(in.ExecutionID)
	if err != nil {
		return "", err
	}
	return indented(struct {
		ID    string `json:"id"`
		State state  `json:"state"`
		machine
		Plan  string `json:"plan,omitempty"`
		Error string `json:"error,omitempty"`
	}{r.ID, r.State, r.machine, r.Own.Plan, r.Error})
}

// A heading is what both listings say of an execution.
type heading struct {
	ExecutionID string `json:"executionId"`
	ProgramID   string `json:"programId"`
	State       state  `json:"state"`
	Created     string `json:"created"`
	IsCurrent   bool   `json:"isCurrent"`
	Plan        string `json:"plan,omitempty"`
}

func (r *record) heading(current string) heading {
	return heading{r.ID, r.ProgramID, r.State, r.Created, r.ID == current, r.Own.Plan}
}

type summary struct {
	CurrentPrompt  string `json:"currentPrompt,omitempty"`
	TasksCompleted int    `json:"tasksCompleted"`
}

func (s *server) listExecutions(context.Context, call, struct{}) (string, error) {
	type listed struct {
		heading
		Summary summary `json:"summary"`
	}
	all, current := []listed{}, s.currentID()
	for _, id := range s.store.ids(executions) {
		r, err := s.record(id)
		if err != nil {
			r = &record{ID: id, State: stopped}
		}
		all = append(all, listed{r.heading(current), summary{r.Prompt, r.Own.Answered}})
	}
	return indented(all)
}

func (s *server) getExecution(_ context.Context, _ call, in executionArg) (string, error) {
	r, err := s.record(in.ExecutionID)
	if err != nil {
		return "", err
	}
	type task struct {
		Prompt         string `json:"prompt"`
		Attempts       int    `json:"attempts"`
		FirstAttemptAt string `json:"firstAttemptAt"`
		LastAttemptAt  string `json:"lastAttemptAt"`
	}
	var pending *task
	if r.Prompt != "" {
		pending = &task{r.Prompt, 1, r.Created, r.Created}
	}
	return indented(struct {
		heading
		CurrentTask *task     `json:"currentTask,omitempty"`
		Variables   variables `json:"variables"`
		Stats       summary   `json:"stats"`
	}{r.heading(s.currentID()), pending, r.Variables, summary{TasksCompleted: r.Own.Answered}})
}

func (s *server) serverInfo(context.Context, call, struct{}) (string, error) {
	return indented(struct {
		Name       string `json:"name"`
		Version    string `json:"version"`
		Programs   int    `json:"programs"`
		Executions int    `json:"executions"`
	}{name, version.Version, len(s.store.ids(programs)), len(s.store.ids(executions))})
}
