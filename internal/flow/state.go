package flow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/atomicfile"
	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/question"
)

// stateVersion is raised when an older belay would misread the state.
const stateVersion = 1

// lockPatience is far longer than any change of state takes, and shorter than
// an agent waits for its hook.
const lockPatience = 5 * time.Second

// state is a flow that is under way.
type state struct {
	Version int       `json:"version"`
	Started time.Time `json:"started"`
	// Stages are frozen at the start, so that no edit of the definitions opens
	// the gate, and the hook reads no YAML.
	Stages    []stage  `json:"stages"`
	At        int      `json:"stage"`
	Records   []Record `json:"records,omitempty"`
	Questions []Asked  `json:"questions,omitempty"`
	Workflow  workflow `json:"workflow"`
}

// A Record is a value with which a stage was left.
type Record struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Asked is a question that was put to the user.
type Asked struct {
	ID    string `json:"id"`
	Stage int    `json:"stage"`
	question.Question
	// Answer is empty until there is one.
	Answer string `json:"answer,omitempty"`
}

func (s *state) stage() *stage { return &s.Stages[s.At] }

func statePath(r git.Repo) string { return filepath.Join(r.StateDir(), "flow.json") }
func seenPath(r git.Repo) string  { return filepath.Join(r.StateDir(), "flow.hook") }

// Active reports whether a flow is under way, readable or not.
func Active(r git.Repo) bool {
	_, err := os.Lstat(statePath(r))
	return err == nil || errors.Is(err, fs.ErrPermission)
}

// load returns nil if no flow is active.
func load(r git.Repo) (*state, error) {
	if !Active(r) {
		return nil, nil
	}
	var s state
	data, err := os.ReadFile(statePath(r))
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	switch {
	case s.Version > stateVersion:
		return nil, exit.Refused.Errorf("this flow was started by a newer belay: its state has version %d, and this belay reads %d.\nUpgrade belay. %s", s.Version, stateVersion, wayOut)
	case err != nil:
	case s.Version < 1 || s.At < 0 || s.At >= len(s.Stages):
		err = errors.New("it is at no stage")
	default:
		err = checkStages(s.Stages)
	}
	if err != nil {
		return nil, exit.Refused.Errorf("the flow's state in %s is damaged: %w\nYour files are untouched. %s", statePath(r), err, wayOut)
	}
	return &s, nil
}

func (s *state) save(r git.Repo) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return atomicfile.Write(statePath(r), data, 0o600)
}

// lock makes writers of the state take turns. Readers need none, as the file
// is replaced whole.
func lock(r git.Repo) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	file := flock.New(filepath.Join(r.StateDir(), "flow.lock"))
	if err = os.MkdirAll(r.StateDir(), 0o700); err == nil {
		_, err = file.TryLockContext(ctx, 2*time.Millisecond)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, exit.Busy.Errorf("another belay is changing the flow. Nothing was changed: try again")
	case err != nil:
		return nil, fmt.Errorf("cannot write the flow's state: %w\nIn a sandbox, use belay's MCP tools in place of its commands", err)
	}
	return func() { _ = file.Unlock() }, nil
}

func errNoFlow() error {
	return exit.Refused.Errorf("no flow is active here. To begin one: belay flow start")
}

// update applies a change to the flow as it stands now, and returns the
// result. A change that fails is not kept. One that leaves the last stage ends
// the flow, and the result is then nil.
func update(r git.Repo, change func(*state) error) (*state, error) {
	if !Active(r) {
		return nil, errNoFlow()
	}
	unlock, err := lock(r)
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, err := load(r)
	if err != nil {
		return nil, err
	}
	if s == nil {
		return nil, errNoFlow()
	}
	if s.follow(r) {
		if err := s.save(r); err != nil {
			return nil, err
		}
	}
	if err := change(s); err != nil {
		return nil, err
	}
	if s.At == len(s.Stages) {
		return nil, remove(r)
	}
	return s, s.save(r)
}

// current is [load], with any change of the workflow taken in.
func current(r git.Repo) (*state, error) {
	s, err := load(r)
	if s == nil || s.Workflow.fresh() {
		return s, err
	}
	if kept, err := update(r, func(*state) error { return nil }); err == nil {
		return kept, nil
	}
	// A sandbox can read the state but not write it. The change counts all the same.
	s.follow(r)
	return s, nil
}

func remove(r git.Repo) error {
	return errors.Join(os.RemoveAll(statePath(r)), os.RemoveAll(seenPath(r)))
}

// Abort ends the flow, whatever its state, and reports whether there was one.
func Abort(r git.Repo) (ended bool, err error) {
	if !Active(r) {
		return false, nil
	}
	// The lock keeps a writer from bringing the state back, but the way out
	// must not depend on it.
	if unlock, err := lock(r); err == nil {
		defer unlock()
	}
	err = remove(r)
	return err == nil, err
}

// noteHookCall leaves the time of a hook's call. Failing to costs only a
// needless warning.
func noteHookCall(r git.Repo) {
	now := time.Now()
	if os.Chtimes(seenPath(r), now, now) != nil {
		_ = atomicfile.Write(seenPath(r), nil, 0o600)
	}
}

// HookCalled reports whether an agent has called the hook for the active flow.
// Until one has, the gate is off.
func HookCalled(r git.Repo) bool {
	s, _ := load(r)
	return s != nil && s.hookCalled(r)
}

func (s *state) hookCalled(r git.Repo) bool {
	// The call that let `flow start` through came just before the start.
	info, err := os.Stat(seenPath(r))
	return err == nil && info.ModTime().After(s.Started.Add(-time.Minute))
}
