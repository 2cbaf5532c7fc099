// Package flow is Forge's gated workflow: the stages from a request to
// validated work, a person's confirmation, and the answer to an agent's hook.
//
// There is no daemon. Each command, and each call of the hook, reads one state
// file in the git directory.
package flow

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"belay/internal/agent/hook"
	"belay/internal/exit"
)

// definitionsFile, at a project's root, replaces the built-in stages.
const definitionsFile = "phase-definitions.yaml"

//go:embed phase-definitions.yaml
var builtIn []byte

// An ending is the way in which a stage is left.
type ending string

const (
	byRecord    ending = "record"
	byAnswers   ending = "answers"
	byWorkflow  ending = "workflow"
	byExecution ending = "execution"
	byChecks    ending = "checks"
)

const (
	// writePlan stands among the kinds of tool for an edit of a plan.
	writePlan hook.Kind = "plan"
	// workflowKey is the key of a stage that ends [byWorkflow].
	workflowKey = "workflow"
	// none is the value that says that there is nothing to record.
	none = "none"
)

// A stage is one entry of phase-definitions.yaml, which explains the fields.
type stage struct {
	Number    int         `yaml:"stage" json:"stage"`
	Name      string      `yaml:"name" json:"name"`
	Strict    bool        `yaml:"strict" json:"strict"`
	Allow     []hook.Kind `yaml:"allow" json:"allow"`
	Ends      ending      `yaml:"ends" json:"ends"`
	Keys      []string    `yaml:"keys" json:"keys,omitempty"`
	OnNone    *int        `yaml:"on_none" json:"on_none,omitempty"`
	OnFailure *int        `yaml:"on_failure" json:"on_failure,omitempty"`
	Guide     string      `yaml:"guide" json:"guide"`
}

func (s *stage) String() string { return fmt.Sprintf("%d (%s)", s.Number, s.Name) }

// loadStages returns the project's own stages, or else the built-in ones.
func loadStages(root string) (stages []stage, own bool, err error) {
	data, err := os.ReadFile(filepath.Join(root, definitionsFile))
	own = !errors.Is(err, fs.ErrNotExist)
	if !own {
		data, err = builtIn, nil
	}
	if err == nil {
		stages, err = parseStages(data)
	}
	if err != nil {
		return nil, own, exit.Refused.Errorf("%s: %w\nNo flow was started. Mend the file, or remove it for the built-in stages: belay flow stages", definitionsFile, err)
	}
	return stages, own, nil
}

// Definitions returns the built-in phase-definitions.yaml.
func Definitions() string { return string(builtIn) }

func parseStages(data []byte) ([]stage, error) {
	var file struct {
		Stages []stage `yaml:"stages"`
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for i := range file.Stages {
		s := &file.Stages[i]
		if s.Allow == nil {
			s.Allow = []hook.Kind{hook.ReadFile, hook.Search, hook.Ask}
		}
		if s.Ends == byWorkflow && s.Keys == nil {
			s.Keys = []string{workflowKey}
		}
	}
	return file.Stages, checkStages(file.Stages)
}

func checkStages(stages []stage) error {
	if len(stages) == 0 {
		return errors.New("it defines no stages")
	}
	for i := range stages {
		if err := stages[i].check(i, len(stages)); err != nil {
			return fmt.Errorf("stage %d: %w", i, err)
		}
	}
	return nil
}

func (s *stage) check(position, count int) error {
	for _, kind := range s.Allow {
		if kind != writePlan && !slices.Contains(hook.Kinds(), kind) {
			return fmt.Errorf("%q is no kind of tool; the kinds are %v", kind, append(hook.Kinds(), writePlan))
		}
	}
	endings := []ending{byRecord, byAnswers, byWorkflow, byExecution, byChecks}
	switch {
	case s.Number != position:
		return fmt.Errorf("it is numbered %d, but stages count from 0, in order", s.Number)
	case s.Name == "":
		return errors.New("it has no name")
	case !slices.Contains(endings, s.Ends):
		return fmt.Errorf("`ends` is %q, and must be one of %v", s.Ends, endings)
	case s.Ends == byWorkflow && !slices.Contains(s.Keys, workflowKey):
		return errors.New("its keys must include workflow")
	case slices.ContainsFunc(s.Keys, func(key string) bool {
		return key == "" || strings.ContainsAny(key, "= ") || key != strings.ToLower(key)
	}):
		return errors.New("a key must be one word in lower case")
	case s.OnNone != nil && (*s.OnNone <= position || *s.OnNone >= count || len(s.Keys) == 0):
		return errors.New("`on_none` needs keys, and must name a later stage")
	case s.OnFailure != nil && (*s.OnFailure < 0 || *s.OnFailure > position):
		return errors.New("`on_failure` must name this stage or an earlier one")
	}
	return nil
}
