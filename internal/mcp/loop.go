package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/internal/engine"
	"belay/internal/execution"
)

// The replies that clients look for.
const (
	replyCompleted     = "Execution completed"
	replyNext          = "OK. Call getTask for the next task."
	replyLastCompleted = "OK. Execution completed."
)

func (s *server) getTask(ctx context.Context, c call, in executionArg) (string, error) {
	r, err := s.record(in.ExecutionID)
	switch {
	case errors.Is(err, errNoCurrent):
		return err.Error(), nil
	case err != nil:
		return "", err
	case r.State == completed:
		return replyCompleted, nil
	case in.ExecutionID == "":
		// From here on, another server's choice of execution is not this one's.
		s.current.Store(&r.ID)
	}
	return s.take(ctx, c, r, func(ctx context.Context, t *turn) (string, error) {
		stop, err := t.converse(ctx)
		switch {
		case err != nil:
			return "", fmt.Errorf("%w\nThen call getTask again. It stands for `belay next` here, whose flags are arguments of start", err)
		case stop != nil:
			return t.end(*stop, replyCompleted)
		}
		// This joins any checks that an earlier call left running.
		switch action, err := t.x.Settle(ctx); {
		case err != nil:
			return t.cutShort(ctx, err, "")
		case action != nil && t.uncommitted != "":
			return t.pause(), t.save(t.r)
		default:
			return t.next(ctx, replyCompleted)
		}
	})
}

// converse takes up the plan on the execution's terms.
func (t *turn) converse(ctx context.Context) (*engine.Stop, error) {
	terms := t.r.Own.terms
	req := execution.Request{Driver: engine.MCP, NoCommit: terms.NoCommit}
	if t.r.Own.Answered > 0 || t.r.Own.TaskID != "" {
		return t.x.Converse(ctx, req)
	}
	// A new execution looks at everything anew, even with a step open: the plan
	// may have been started over.
	req.Branch, req.Adopt, req.Task = terms.Branch, terms.Adopt, terms.Task
	pre, err := t.x.Preflight(ctx, req)
	if err != nil {
		return nil, err
	}
	return pre.Stop, t.x.Start(ctx, pre)
}

type submitArgs struct {
	Result string `json:"result" jsonschema:"the answer in the form that the task asks for: done (and a line on what changed), passed or failed (and the evidence), or JSON; or blocked: WHY; or defer, for a row of a status table that can only pass together with the next"`
	TaskID string `json:"taskId,omitempty" jsonschema:"the id on the task's last line; with it, the reply holds the next task"`
	executionArg
}

func (s *server) submitTask(ctx context.Context, c call, in submitArgs) (string, error) {
	r, err := s.record(in.ExecutionID)
	if err != nil {
		return "", err
	}
	if err := s.answerable(r, in.TaskID); err != nil {
		return "", err
	}
	return s.take(ctx, c, r, func(ctx context.Context, t *turn) (string, error) {
		answer, err := t.answer(ctx, in)
		if err != nil {
			return "", err
		}
		action, err := t.x.Settle(ctx)
		switch {
		case err != nil:
			return t.cutShort(ctx, err, replyNext+"\n")
		case action == nil && answer.Outcome == engine.GaveUp:
			// The answer did what it was meant to, so this call is no error.
			_, err := t.stop(ctx, "")
			if stop, ok := errors.AsType[stopError](err); ok {
				return "OK. " + stop.Error(), nil
			}
			return "", err
		case action == nil:
			return t.stop(ctx, replyLastCompleted)
		case t.uncommitted != "":
			return "OK. " + t.pause(), t.save(t.r)
		case in.TaskID == "":
			return replyNext, t.save(t.r)
		default:
			return t.next(ctx, replyLastCompleted)
		}
	})
}

// answerable refuses an answer to any task but the one that was handed out.
func (s *server) answerable(r *record, taskID string) error {
	var why string
	switch open, meant := r.Own.TaskID, cmp.Or(strings.TrimSpace(taskID), s.seen[r.ID]); {
	case r.State != awaiting:
		why = fmt.Sprintf("execution %s is in state %s, expected %s", r.ID, r.State, awaiting)
	case open == "":
		why = fmt.Sprintf("execution %s has handed out no task since the last answer", r.ID)
	case meant != "" && meant != open:
		why = fmt.Sprintf("%q is not the task that execution %s has open", meant, r.ID)
	default:
		return nil
	}
	return cannotSubmit(why)
}

func cannotSubmit(why string) error {
	return refusal("Cannot submit result: "+why+".", "Nothing was changed. Call getTask, and do what it says.")
}

// answer ends the open step with what the client submitted.
func (t *turn) answer(ctx context.Context, in submitArgs) (engine.Answer, error) {
	if err := t.answerable(t.r, in.TaskID); err != nil {
		return engine.Answer{}, err
	}
	step, err := t.x.Current(ctx)
	if err != nil {
		return engine.Answer{}, err
	}
	if step == nil || taskID(step) != t.r.Own.TaskID {
		return engine.Answer{}, cannotSubmit("task " + t.r.Own.TaskID + " was ended elsewhere")
	}
	task := t.task(step)
	answer, unread, err := task.read(in.Result)
	if err == nil {
		err = t.x.Answer(step, answer)
	}
	if err != nil {
		return answer, fmt.Errorf("%w\nThe task is still open: call submitTask again", err)
	}
	r := t.r
	r.enter(awaiting)
	r.Output, r.Own.Warnings, r.Own.Unread = nil, r.Own.Warnings[t.told:], unread
	r.Own.Answered++
	task.logAnswer(r, in.Result, answer)
	// The checks may take long, and this process may not see their end.
	return answer, t.save(r)
}
