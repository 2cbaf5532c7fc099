package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"belay/internal/text"
)

// A state is where an execution stands.
type state string

const (
	ready     state = "READY"
	awaiting  state = "AWAITING_COGNITIVE_RESULT"
	completed state = "COMPLETED"
	// stopped lasts only until a person has cleared the way.
	stopped state = "ERROR"
)

// A record is the file of an execution. Its size does not depend on the plan's.
type record struct {
	ID        string `json:"id"`
	ProgramID string `json:"programId"`
	State     state  `json:"state"`
	Status    string `json:"status,omitempty"`
	machine
	Created string `json:"created"`
	// Output holds the log lines since the last answer, from which a status line
	// tells what is going on.
	Output []string `json:"output,omitempty"`
	Error  string   `json:"error,omitempty"`
	// Prompt is the task that awaits its answer.
	Prompt string `json:"ccPrompt,omitempty"`

	// Own is zero in a record that CVM wrote.
	Own own `json:"belay,omitzero"`
	// logged are the lines of Output that the log file lacks.
	logged []string
}

// machine is what is left of CVM's virtual machine: the fields that clients expect.
type machine struct {
	PC        int               `json:"pc"`
	Stack     []json.RawMessage `json:"stack"`
	Variables variables         `json:"variables"`
}

type variables struct {
	PlanType string `json:"planType,omitempty"`
	// Progress is the phase that was reached, of how many: "3/7".
	Progress string `json:"progress,omitempty"`
	// Raw is CVM's copy of uplan.json. It is read, and never written.
	Raw string `json:"raw,omitempty"`
}

// own is what belay adds to a record.
type own struct {
	// Plan names the plan. It is empty if none was parsed before the start.
	Plan string `json:"plan,omitempty"`
	terms
	// TaskID is the task that was handed out and not yet answered.
	TaskID   string `json:"taskId,omitempty"`
	Answered int    `json:"answered,omitempty"`
	// Unread says why the last answer held no verdict.
	Unread string `json:"unread,omitempty"`
	// AfterCrossCheck is set if the last fix was for a cross-check.
	AfterCrossCheck bool `json:"afterCrossCheck,omitempty"`
	// Warnings go out with the next task.
	Warnings []string `json:"warnings,omitempty"`
}

func (r *record) log(format string, args ...any) {
	const longest = 300
	line := text.Head(text.Line(fmt.Sprintf(format, args...)), longest)
	r.Output, r.logged = append(r.Output, line), append(r.logged, line)
}

// enter changes the state, and leaves no task to answer.
func (r *record) enter(s state) {
	r.State, r.Error, r.Prompt, r.Own.TaskID = s, "", "", ""
	r.Status = map[state]string{awaiting: "waiting_cc", completed: "complete", stopped: "error"}[s]
}

var errNoCurrent = refusal("No current execution set.", "Call list_executions and then set_current, or begin with parsePlan, loadFile and start.")

// currentID returns the current execution, or "".
func (s *server) currentID() string {
	id := s.current.Load()
	if id == nil {
		m, _ := read[metadata](s.store, metadataFile) // one that CVM left cut off names none
		id = m.CurrentExecutionID
	}
	if id == nil {
		return ""
	}
	return *id
}

func (s *server) makeCurrent(id string) error {
	if err := write(s.store, metadataFile, metadata{&id}); err != nil {
		return err
	}
	s.current.Store(&id)
	return nil
}

// record reads an execution; "" is the current one.
func (s *server) record(id string) (*record, error) {
	if id = cmp.Or(id, s.currentID()); id == "" {
		return nil, errNoCurrent
	}
	file, err := fileOf(executions, id)
	if err != nil {
		return nil, err
	}
	r, err := read[record](s.store, file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, refusal("Execution not found: "+id, "Call list_executions to see those there are, or start to make one.")
	case err != nil || r.State == "":
		return nil, refusal(fmt.Sprintf("The file of execution %s is damaged. No progress is lost.", id), "Call parsePlan and then restart.")
	}
	var parsed compiledPlan
	if json.Unmarshal([]byte(r.Variables.Raw), &parsed) == nil {
		r.Own.Plan = parsed.SourceFile
	}
	r.ID, r.PC, r.Stack, r.Variables.Raw = id, 0, []json.RawMessage{}, ""
	return &r, nil
}

func (s *server) save(r *record) error {
	file, err := fileOf(executions, r.ID)
	if err != nil {
		return err
	}
	lines := r.logged
	r.logged = nil
	return cmp.Or(write(s.store, file, r), s.store.appendOutput(r.ID, lines))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
