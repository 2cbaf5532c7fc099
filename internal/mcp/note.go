package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"belay/internal/execution"
	"belay/internal/inbox"
	"belay/internal/text"
)

type noteArgs struct {
	Text string `json:"text" jsonschema:"one line that later phases need, of up to 300 bytes"`
}

func (s *server) note(ctx context.Context, _ call, in noteArgs) (string, error) {
	note, reply := text.Line(in.Text), "Noted."
	switch {
	case note == "":
		return "", refusal("The note is empty.", "Call note again with some text.")
	case len(note) > execution.LongestNote:
		reply = fmt.Sprintf("Noted, up to its first %d bytes.", execution.LongestNote)
	}
	if inbox.InStep() {
		return reply, inbox.Leave(cmp.Or(os.Getenv(inbox.EnvRoot), s.project.Root), inbox.Word{Note: note})
	}
	// With no execution, the note is for the plan that is under way.
	plan := s.parsed
	if r, err := s.record(""); err == nil {
		plan = cmp.Or(r.Own.Plan, plan)
	}
	if plan != "" {
		plan = s.project.PathOf(plan)
	}
	x, err := s.project.Open(ctx, plan)
	if err != nil {
		return "", fmt.Errorf("%w\nThe note was not kept. Call parsePlan, and then note again", err)
	}
	return reply, errors.Join(x.Note(note), x.Close())
}
