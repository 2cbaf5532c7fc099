package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/exit"
	"belay/internal/inbox"
	"belay/internal/plan"
	"belay/internal/text"
	"belay/internal/view"
)

func doneCommand() *cobra.Command {
	answer := engine.Answer{Outcome: engine.Done}
	deferred := false
	cmd := &cobra.Command{
		Use:     "done",
		GroupID: groupConversation,
		Short:   "Verify the open step, mark it, and commit if that ends the phase",
		Long: `Done runs the checks of the open step. If they pass it marks the plan, and at the
end of a phase makes its commit; if not, it prints why and exits with 1. Checks
go on if this command is cut off, and calling it again joins them.`,
		Example: `  belay done --summary "Added the CSV writer"
  belay done --defer      this row only passes together with the next`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if inbox.InStep() {
				return say(cmd, "belay started you, so there is no need for this: just end, and it verifies the work.")
			}
			if deferred {
				answer.Outcome = engine.Deferred
			}
			return execute(cmd, "", func(x *execution.Execution) error { return answerStep(cmd, x, answer) })
		},
	}
	cmd.Flags().StringVar(&answer.Summary, "summary", "", "what was changed, in a `LINE` for the plan's summary or log")
	cmd.Flags().BoolVar(&deferred, "defer", false, "leave the row started, to be completed together with the next")
	return cmd
}

// A settlement is what came of an answer in a conversation.
type settlement struct {
	// Passed is unset if the step's work must be mended or reviewed first.
	Passed bool            `json:"passed"`
	Checks []engine.Result `json:"checks"`
	// Completed lists the rows that were completed short of the phase's end.
	Completed []string       `json:"completed,omitempty"`
	Finished  string         `json:"finished,omitempty"`
	Commit    *engine.Commit `json:"commit,omitempty"`
	Fault     *engine.Fault  `json:"fault,omitempty"`
	Next      *view.Next     `json:"next"`
	Stop      *engine.Stop   `json:"stop,omitempty"`

	lines []string
}

func (s *settlement) say(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

func (s *settlement) observe(e engine.Event, _ *plan.Plan) {
	switch e.Kind {
	case engine.Warned:
		s.say("%s", e.Text)
	case engine.Checked:
		s.Checks = append(s.Checks, e.Checks.Results...)
		for _, r := range e.Checks.Results {
			switch {
			case e.Checks.Purpose == engine.MustPass && r.Passed && r.Flaky:
				s.say("Passed, but only on a second try, so it is flaky: %s", r.Command)
			case e.Checks.Purpose == engine.MustPass && r.Passed:
				s.say("Passed: %s", r.Command)
			case e.Checks.Purpose == engine.MustFail && !r.Passed:
				s.say("Fails, as it must: %s", r.Command)
			}
		}
	case engine.Marked:
		if e.Mark.State == plan.Done {
			s.Completed = e.Mark.Tasks
			s.say("Completed: %s.", text.List(e.Mark.Tasks))
		}
	case engine.Finished:
		s.Finished = e.Phase
		if e.Commit.ID == "" {
			s.say("Phase %s is done. Nothing was committed.", e.Phase)
			return
		}
		s.Commit = e.Commit
		s.say("Phase %s is done and committed: %s %s", e.Phase, view.Short(e.Commit.ID), e.Commit.Subject)
	}
}

// answerStep answers a conversation's open step, and tells what came of it.
func answerStep(cmd *cobra.Command, x *execution.Execution, answer engine.Answer) error {
	ctx := cmd.Context()
	s := &settlement{Checks: []engine.Result{}}
	x.Watch(s.observe)
	step, err := x.Current(ctx)
	switch {
	case err != nil:
		return err
	case step != nil && answer.Verdict != nil:
		if err = execution.CheckVerdict(step.Repo.Root, answer.Verdict, step.Evidence); err == nil {
			err = x.Answer(step, answer)
		}
	case step != nil:
		err = x.Answer(step, answer)
	case !x.Settling() || answer.Outcome != engine.Done || answer.Verdict != nil:
		if stop := x.State().Obstacle(x.File().Plan); stop != nil {
			return showStop(cmd, x.File().Name, *stop)
		}
		return exit.Refused.Errorf("no step is open, so there is nothing to answer.\nOpen one: belay next")
	}
	if err != nil {
		return err
	}
	if answer.Outcome == engine.Deferred {
		s.say("Row %s stays started, and is completed with the next row that passes.", step.Task)
	}
	code, err := s.settle(cmd, x)
	if err != nil {
		return err
	}
	s.Passed = code == exit.OK
	return cmp.Or(show(cmd, s, strings.Join(s.lines, "\n")), code.Silent())
}

func (s *settlement) settle(cmd *cobra.Command, x *execution.Execution) (exit.Code, error) {
	ctx := cmd.Context()
	action, err := x.Settle(ctx)
	if err != nil {
		return 0, err
	}
	if action == nil {
		stop, err := x.Stop(ctx, nil)
		s.Stop = &stop
		s.say("%s", stop)
		if s.Finished != "" {
			// This step passed. What holds up a later one is for `next` to report.
			return exit.OK, err
		}
		return execution.Code(stop), err
	}

	// A fix or a review belongs to the step that was answered, so it opens at once.
	if open, ok := action.Do.(engine.OpenStep); ok && (open.Step.Fault != nil || open.Step.Kind.Judges()) {
		step, err := x.Next(ctx)
		if step == nil || err != nil {
			return 0, err
		}
		s.Fault, s.Next = step.Fault, &view.Next{Phase: step.Phase}
		if step.Task != "" {
			s.Next.Task = &step.Task
		}
		if step.Kind.Judges() {
			s.say("Not done yet: it needs a review.\n\n%s", strings.TrimSpace(step.Brief))
			return exit.Failed, nil
		}
		s.say("%s", engine.Stop{
			Message: "Not done: " + step.Fault.Message + ".", Output: step.Fault.Output,
			Safe: "Nothing was marked or committed.",
			Next: fmt.Sprintf("Mend it, then run `belay done` again (attempt %d of %d). `belay next` has the details, and `belay block WHY` gives up.",
				step.Attempt, step.Attempts),
		})
		return exit.Failed, nil
	}

	ph := x.File().Phase(action.Phase)
	s.Next = &view.Next{Phase: ph.ID}
	what := engine.Subject(ph)
	if open, ok := action.Do.(engine.OpenStep); ok && open.Step.Kind != engine.Work {
		what = fmt.Sprintf("the %s step of %s", open.Step.Kind, what)
	} else if row := x.State().NextRow(x.File().Plan, ph); row != nil {
		s.Next.Task, what = &row.ID, fmt.Sprintf("row %s of %s", row.ID, what)
	}
	s.say("Next comes %s. To open it: belay next", text.Line(what))
	return exit.OK, nil
}
