package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/exit"
	"belay/internal/inbox"
)

// nextStep is what `next --json` prints. Step is null when there is none.
type nextStep struct {
	Step     *string      `json:"step"`
	Phase    *string      `json:"phase"`
	Task     *string      `json:"task"`
	Brief    string       `json:"brief"`
	Checks   []string     `json:"checks"`
	Criteria []string     `json:"criteria"`
	Stop     *engine.Stop `json:"stop,omitempty"`
}

func nextCommand() *cobra.Command {
	req := execution.Request{Driver: engine.Conversation}
	cmd := &cobra.Command{
		Use:     "next [PLAN]",
		GroupID: groupConversation,
		Short:   "Open the next step, or repeat the open one, and print its brief",
		Long: `Next opens a step for the agent that you are talking to: one row of a status
table, or one phase of any other plan. It stamps the row, and prints what to do.
While a step is open, it prints that one again.`,
		Example: `  belay next docs/export_plan.md
  belay next --json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completePlans,
		RunE: func(cmd *cobra.Command, args []string) error {
			if inbox.InStep() {
				_, notice, err := ownStep()
				if err != nil {
					return err
				}
				return showStep(cmd, notice)
			}
			return execute(cmd, planArg(args), func(x *execution.Execution) error { return next(cmd, x, req) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&req.NoCommit, "no-commit", false, "verify and mark the phase, and leave the commit to the user")
	flags.StringVar(&req.Branch, "branch", "", "switch to the branch `NAME`, making it if need be")
	flags.BoolVar(&req.Adopt, "adopt", false, "take the changes in the work tree as the phase's work")
	flags.StringVar(&req.Task, "task", "", "the `ID` of the row to take, where several are started")
	return cmd
}

func next(cmd *cobra.Command, x *execution.Execution, req execution.Request) error {
	ctx := cmd.Context()
	stop, err := x.Converse(ctx, req)
	if err != nil {
		return err
	}
	if stop == nil {
		step, err := x.Next(ctx)
		if err != nil {
			return err
		}
		if step != nil {
			return showStep(cmd, &inbox.Notice{
				Step: string(step.Kind), Phase: step.Phase, Task: step.Task, Brief: step.Brief,
				Checks: slices.Concat(step.Checks, step.MustFail), Criteria: step.Criteria,
			})
		}
		stopped, err := x.Stop(ctx, nil)
		if err != nil {
			return err
		}
		stop = &stopped
	}
	if err := show(cmd, nextStep{Checks: []string{}, Criteria: []string{}, Stop: stop}, stop.String()); err != nil {
		return err
	}
	return execution.Code(*stop).Silent()
}

func showStep(cmd *cobra.Command, n *inbox.Notice) error {
	step := nextStep{
		Step: &n.Step, Phase: &n.Phase, Brief: n.Brief,
		Checks: append([]string{}, n.Checks...), Criteria: append([]string{}, n.Criteria...),
	}
	if n.Task != "" {
		step.Task = &n.Task
	}
	return show(cmd, step, strings.TrimSpace(n.Brief))
}

// ownStep returns the step for which belay started this process's agent, and
// the root of its work tree.
func ownStep() (root string, notice *inbox.Notice, err error) {
	repo, err := stepRepo()
	if err == nil {
		notice, err = inbox.Posted(repo)
	}
	if err == nil && notice == nil {
		err = exit.Refused.Errorf("%s is set, but no step is open here.\nIf you are not an agent that belay started, unset it", inbox.EnvStep)
	}
	return repo.Root, notice, err
}
