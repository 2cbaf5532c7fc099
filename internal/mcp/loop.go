package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/plan"
)

// The replies that clients look for.
const (
	replyCompleted     = "Execution completed"
	replyNext          = "OK. Call getTask for the next task."
	replyLastCompleted = "OK. Execution completed."
)

// A turn is one call's hold on the work tree, on behalf of an execution.
type turn struct {
	*server
	x *execution.Execution
	r *record
	// client ends when the client gives up on the call. The work does not.
	client context.Context
	vigil  *vigil
	// uncommitted is the phase that was finished in this turn without a commit.
	uncommitted string
}

// take locks the work tree for an execution's plan, and calls use.
func (s *server) take(ctx context.Context, c call, r *record, use func(context.Context, *turn) (string, error)) (reply string, err error) {
	name, err := s.planOf(r)
	if err != nil {
		return "", err
	}
	work, v := keepVigil(ctx, c)
	defer v.end()
	x, err := s.project.Open(work, s.project.PathOf(name))
	if err != nil {
		return "", fmt.Errorf("%w\nThen call %s again", err, c.Params.Name)
	}
	defer func() { err = errors.Join(err, x.Close()) }()
	// Another server may have moved the execution on before the lock was had.
	if r, err = s.record(r.ID); err != nil {
		return "", err
	}
	r.Own.Plan, r.Variables.PlanType = x.File().Name, planType(x.File())
	t := &turn{server: s, x: x, r: r, client: ctx, vigil: v}
	x.Watch(t.observe)
	return use(work, t)
}

// planOf returns the plan that an execution runs.
func (s *server) planOf(r *record) (string, error) {
	// An execution that CVM began does not depend on a program that belay loaded.
	if r.Own.Answered == 0 && r.Own.TaskID == "" && r.State == awaiting && r.ProgramID == executorID {
		if err := s.saveProgram(executorID); err != nil {
			return "", err
		}
	}
	if err := s.needExecutor(r.ProgramID); err != nil {
		return "", err
	}
	name := cmp.Or(r.Own.Plan, s.parsed)
	if name == "" {
		name = s.lastParsed()
	}
	if name == "" {
		return "", refusal("No plan has been parsed, so execution "+r.ID+" has nothing to do.", "Call parsePlan with the plan's path, and then getTask.")
	}
	return name, s.inside(s.project.PathOf(name))
}

// observe turns events into the log lines that a status line reads.
func (t *turn) observe(e engine.Event, pl *plan.Plan) {
	t.vigil.observe(e)
	n := len(pl.Phases)
	switch e.Kind {
	case engine.Warned:
		t.r.Own.Warnings = append(t.r.Own.Warnings, e.Text)
	case engine.Began:
		if e.Begin.Final {
			t.r.log("=== ALL %d BLOCKS COMPLETED ===", n)
		} else {
			t.r.log("=== Block %d/%d: %s - %s ===", pl.Index(e.Phase)+1, n, e.Phase, e.Begin.Title)
		}
	case engine.Finished:
		if t.r.Own.NoCommit {
			t.uncommitted = e.Phase
		}
		if !strings.HasPrefix(t.seen[t.r.ID], string(engine.Final)) {
			t.r.log("Block %s COMPLETED (%d/%d)", e.Phase, finished(pl), n)
		}
	}
}

func finished(pl *plan.Plan) (n int) {
	for i := range pl.Phases {
		if pl.Phases[i].State.Finished() {
			n++
		}
	}
	return n
}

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
		default:
			return t.next(ctx, replyCompleted)
		}
	})
}

// converse takes up the plan on the execution's terms.
func (t *turn) converse(ctx context.Context) (*engine.Stop, error) {
	terms := t.r.Own.terms
	req := execution.Request{Driver: engine.MCP, NoCommit: terms.NoCommit}
	if t.r.State != ready {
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
			return fmt.Sprintf("OK. Phase %s is done. Nothing was committed: the work is the user's to review and commit.\n"+
				"Call getTask only if they want the next phase now.", t.uncommitted), t.save(t.r)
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
	r.Output, r.Own.Warnings, r.Own.Unread = nil, nil, unread
	r.Own.Answered++
	task.logAnswer(r, in.Result, answer)
	// The checks may take long, and this process may not see their end.
	return answer, t.save(r)
}

// next hands out the task that is due. atEnd is the reply if the plan is done.
func (t *turn) next(ctx context.Context, atEnd string) (string, error) {
	step, err := t.x.Next(ctx)
	if err != nil {
		return t.cutShort(ctx, err, "")
	}
	if step == nil {
		return t.stop(ctx, atEnd)
	}
	r, id := t.r, taskID(step)
	task := t.task(step)
	if r.Own.TaskID != id && step.Kind == engine.Fix {
		r.Own.AfterCrossCheck = task.mendsCrossCheck()
		task.logFix(r)
	}
	r.enter(awaiting)
	r.Prompt, r.Variables.Progress = task.text(), task.progress()
	// A task in a reply that nobody reads was not handed out.
	if t.client.Err() == nil {
		r.Own.TaskID, t.seen[r.ID] = id, id
	}
	return fmt.Sprintf("%s\n\n--- When done, call submitTask with your answer and this taskId.\ntaskId: %s", r.Prompt, id), t.save(r)
}

// cutShort is the reply of a turn that ended in an error, which may only be that
// the checks outlasted the call.
func (t *turn) cutShort(ctx context.Context, err error, opening string) (string, error) {
	t.r.enter(awaiting)
	if ctx.Err() == nil {
		return "", errors.Join(fmt.Errorf("%w\nNo work is lost. Call getTask to go on", err), t.save(t.r))
	}
	return fmt.Sprintf("%sCHECKS RUNNING: belay is still running `%s`.\nThis is no task. Change no file, and call getTask, which waits for the result.",
		opening, t.vigil.check()), t.save(t.r)
}

func (t *turn) stop(ctx context.Context, atEnd string) (string, error) {
	stop, err := t.x.Stop(ctx, nil)
	if err != nil {
		return "", err
	}
	return t.end(stop, atEnd)
}

// A stopError is a run that cannot go on without a person.
type stopError struct{ engine.Stop }

func (e stopError) Error() string {
	return e.String() + "\nThat is for the user to do: tell them, and stop. Afterwards, getTask goes on in place of `belay next`."
}

// end records why the run is over, and returns the reply that says so.
func (t *turn) end(stop engine.Stop, atEnd string) (string, error) {
	r, file := t.r, t.x.File()
	if stop.Reason != engine.PlanDone {
		r.enter(stopped)
		r.Error = stop.Message
		return "", cmp.Or(t.save(r), error(stopError{stop}))
	}
	r.enter(completed)
	r.Variables.Progress = fmt.Sprintf("%d/%[1]d", len(file.Phases))
	// A plan that was done already has set no mark, and must own the progress
	// file all the same, so that deleting that starts it over.
	return strings.Join(append([]string{atEnd}, stop.Left...), "\n"), cmp.Or(claim(file), t.save(r))
}
