package mcp

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"belay/internal/plan/blocks"
)

// The one program there is, and the id that clients give it.
const (
	executorPath = "@planexecutor"
	executorID   = "planexecutor"
)

func loadExecutor(id string) string {
	return `Call loadFile with programId "` + id + `" and filePath "` + executorPath + `".`
}

var errNoPrograms = refusal("belay runs plans, and no program but @planexecutor. Nothing was changed.",
	loadExecutor(executorID)+" A program of your own needs cvm-server.")

// A program is the file that says under which id the executor was loaded.
type program struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Source  string `json:"source"`
	Created string `json:"created"`
}

// isExecutor also knows the executor as CVM stores it: by its usual id, or by a
// source that keeps the progress file.
func (p program) isExecutor() bool {
	return p.Source == executorPath || p.ID == executorID || strings.Contains(p.Source, blocks.ProgressFile)
}

type loadFileArgs struct {
	ProgramID string `json:"programId" jsonschema:"the id to load it under: planexecutor"`
	FilePath  string `json:"filePath" jsonschema:"always @planexecutor"`
}

func (s *server) loadFile(_ context.Context, _ call, in loadFileArgs) (string, error) {
	if in.FilePath != executorPath {
		return "", errNoPrograms
	}
	return "Program loaded successfully from " + in.FilePath + ": " + in.ProgramID, s.saveProgram(in.ProgramID)
}

func (s *server) saveProgram(id string) error {
	file, err := fileOf(programs, id)
	if err != nil {
		return err
	}
	return write(s.store, file, program{ID: id, Name: id, Source: executorPath, Created: now()})
}

type loadArgs struct {
	ProgramID string `json:"programId" jsonschema:"the id of the program"`
	Source    string `json:"source" jsonschema:"the program's source"`
}

func (*server) load(context.Context, call, loadArgs) (string, error) { return "", errNoPrograms }

// needExecutor refuses an id under which the executor is not loaded.
func (s *server) needExecutor(id string) error {
	file, err := fileOf(programs, id)
	if err != nil {
		return err
	}
	switch p, err := read[program](s.store, file); {
	case errors.Is(err, fs.ErrNotExist):
		return refusal("Program not found: "+id, loadExecutor(id))
	case err != nil:
		return refusal("The file of program "+id+" is damaged.", loadExecutor(id))
	case !p.isExecutor():
		return errNoPrograms
	}
	return nil
}

func (s *server) listPrograms(context.Context, call, struct{}) (string, error) {
	type listed struct {
		ProgramID string `json:"programId"`
		Name      string `json:"name"`
		Created   string `json:"created"`
	}
	var all []listed
	for _, id := range s.store.ids(programs) {
		if file, err := fileOf(programs, id); err == nil {
			p, _ := read[program](s.store, file) // a damaged one is listed, so that it can be deleted
			all = append(all, listed{id, p.Name, p.Created})
		}
	}
	if all == nil {
		return "No programs loaded", nil
	}
	return indented(all)
}
