package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"
)

// tokenLife is how long a deletion waits to be confirmed.
const tokenLife = 300 * time.Second

// A deletion waits for the call that brings its token.
type deletion struct {
	token   string
	expires time.Time
}

type confirmArg struct {
	ConfirmToken string `json:"confirmToken,omitempty" jsonschema:"the token that the first call returned"`
}

type deleteExecutionArgs struct {
	ExecutionID string `json:"executionId" jsonschema:"an id from list_executions"`
	confirmArg
}

func (s *server) deleteExecution(_ context.Context, c call, in deleteExecutionArgs) (string, error) {
	id := in.ExecutionID
	if ask, err := s.confirm(c, executions, id, in.ConfirmToken); ask != "" || err != nil {
		return ask, err
	}
	err := errors.Join(s.store.remove(executions, id), s.store.remove(outputs, id))
	if s.currentID() == id {
		s.current.Store(new(""))
	}
	if m, _ := read[metadata](s.store, metadataFile); m.CurrentExecutionID != nil && *m.CurrentExecutionID == id {
		err = errors.Join(err, write(s.store, metadataFile, metadata{}))
	}
	return "Execution deleted: " + id, err
}

type deleteProgramArgs struct {
	ProgramID string `json:"programId" jsonschema:"an id from list_programs"`
	confirmArg
}

func (s *server) deleteProgram(_ context.Context, c call, in deleteProgramArgs) (string, error) {
	if ask, err := s.confirm(c, programs, in.ProgramID, in.ConfirmToken); ask != "" || err != nil {
		return ask, err
	}
	return "Program deleted: " + in.ProgramID, s.store.remove(programs, in.ProgramID)
}

// confirm uses up the token of a deletion. Given none, it returns the reply that
// offers one.
func (s *server) confirm(c call, folder, id, token string) (ask string, err error) {
	file, err := fileOf(folder, id)
	if err != nil {
		return "", err
	}
	if token != "" {
		if d := s.tokens[file]; d.token != token || time.Now().After(d.expires) {
			return "", verbatim(fmt.Sprintf("Invalid or expired confirmation token\nNothing was deleted. Call %s without a token to get one.", c.Params.Name))
		}
		delete(s.tokens, file)
		return "", nil
	}
	if !exists(s.store.path(file)) {
		what := map[string]string{executions: "Execution", programs: "Program"}[folder]
		return "", refusal(what+" not found: "+id, "Call list_"+folder+" to see those there are.")
	}
	d := deletion{rand.Text(), time.Now().Add(tokenLife)}
	s.tokens[file] = d
	return indented(struct {
		ConfirmationRequired bool    `json:"confirmationRequired"`
		Message              string  `json:"message"`
		Token                string  `json:"token"`
		ExpiresInSeconds     float64 `json:"expiresInSeconds"`
	}{true, fmt.Sprintf("To delete %s, call %s again with this token as confirmToken.", id, c.Params.Name), d.token, tokenLife.Seconds()})
}
