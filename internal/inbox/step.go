// Package inbox is how an agent and belay reach each other during a step.
//
// belay posts the open step in the git directory, where the hook and a
// sandboxed agent can read it. The agent leaves its answers in .belay/ in the
// work tree, the one place where a sandbox lets it write.
package inbox

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"belay/internal/atomicfile"
	"belay/internal/git"
)

// The variables that are set for an agent process that belay starts.
const (
	EnvStep  = "BELAY_STEP"
	EnvPhase = "BELAY_PHASE"
	EnvPlan  = "BELAY_PLAN"
	EnvRoot  = "BELAY_ROOT"
)

// InStep reports whether this process descends from an agent that belay started.
func InStep() bool { return os.Getenv(EnvStep) != "" }

// A Notice describes the step that is open in a work tree.
type Notice struct {
	Step     string   `json:"step"`
	Phase    string   `json:"phase"`
	Task     string   `json:"task"`
	Brief    string   `json:"brief"`
	Checks   []string `json:"checks"`
	Criteria []string `json:"criteria"`

	// Unattended is set if belay started the agent.
	Unattended bool `json:"unattended"`
	// PlanFiles are the absolute paths of the files that make up the plan.
	PlanFiles []string `json:"plan_files"`
	// Approved is set if a person approved the phase, which lets it deploy.
	Approved bool `json:"approved"`
	// Handoff lists the tasks that the agent may leave to a person.
	Handoff []string `json:"handoff,omitempty"`
	// Evidence is how many pieces of evidence a passing verdict needs. It is
	// zero in a step that takes no verdict.
	Evidence int `json:"evidence,omitempty"`
}

func noticePath(r git.Repo) string { return filepath.Join(r.StateDir(), "step.json") }

// Post announces the open step.
func Post(r git.Repo, n Notice) error {
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return atomicfile.Write(noticePath(r), data, 0o600)
}

// Withdraw says that no step is open.
func Withdraw(r git.Repo) error { return os.RemoveAll(noticePath(r)) }

// Posted returns the open step, or nil if there is none.
func Posted(r git.Repo) (*Notice, error) {
	data, err := os.ReadFile(noticePath(r))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var n Notice
	if err := json.Unmarshal(data, &n); err != nil {
		return nil, err
	}
	return &n, nil
}

// Path returns the folder for an agent's answers in the work tree at root.
func Path(root string) string { return filepath.Join(root, ".belay") }

// Dir is [Path], and makes the folder if need be. The folder ignores itself.
func Dir(root string) (string, error) {
	dir := Path(root)
	ignore := filepath.Join(dir, ".gitignore")
	if _, err := os.Stat(ignore); err == nil {
		return dir, nil
	}
	return dir, atomicfile.Write(ignore, []byte("*\n"), 0o600)
}
