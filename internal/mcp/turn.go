package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/plan"
)

// A turn is one call's hold on the work tree, on behalf of an execution.
type turn struct {
	*server
	x *execution.Execution
	r *record
	// client ends when the client gives up on the call. The work does not.
	client context.Context
	vigil  *vigil
	// told counts the warnings from before this turn, which went out with the task.
	told int
	// final is set if the phase under way is the final review.
	final bool
	// uncommitted is the phase that was finished in this turn without a commit.
	uncommitted string
}

// take locks the work tree for an execution's plan, and calls use.
func (s *server) take(ctx context.Context, c call, r *record, use func(context.Context, *turn) (string, error)) (reply string, err error) {
	name, err := s.planOf(r)
	if err != nil {
		return "", err
	}
	// The user may have taken the advice to make a repository.
	if s.project.Repo == nil {
		if p, err := execution.Find(s.dir); err == nil && p.Root == s.project.Root {
			s.project = p
		}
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
	t := &turn{server: s, x: x, r: r, client: ctx, vigil: v, told: len(r.Own.Warnings)}
	t.final = slices.ContainsFunc(x.State().Open, func(p *engine.Progress) bool { return p.Final })
	x.Watch(t.observe)
	return use(work, t)
}

// planOf returns the plan that an execution runs.
func (s *server) planOf(r *record) (string, error) {
	// Under its usual id the executor is built in, whatever became of its file.
	if r.ProgramID != executorID {
		if err := s.needExecutor(r.ProgramID); err != nil {
			return "", err
		}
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
		if t.final = e.Begin.Final; t.final {
			t.r.log("=== ALL %d BLOCKS COMPLETED ===", n)
		} else {
			t.r.log("=== Block %d/%d: %s - %s ===", pl.Index(e.Phase)+1, n, e.Phase, e.Begin.Title)
		}
	case engine.Finished:
		if t.x.State().Run.NoCommit {
			t.uncommitted = e.Phase
		}
		if !t.final {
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

// pause is the reply after a phase that the user will commit. To open the next
// would mark the plan, and mix that into their commit.
func (t *turn) pause() string {
	return "Phase " + t.uncommitted + " is done. Nothing was committed: the work is the user's to review and commit.\n" +
		"Call getTask only if they want the next phase now."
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
