package cli

import (
	"github.com/spf13/cobra"

	"belay/internal/execution"
	"belay/internal/text"
)

func retryCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "retry [PLAN]",
		GroupID: groupPerson,
		Short:   "Clear a block and its attempts",
		Long: `Retry clears every block in the plan and gives its phases new attempts. What you
have mended in the phase's own files, or have staged with git add, counts as its
work. With nothing blocked, it gives tasks that were handed off back to the agent.`,
		Example:           `  belay retry && belay run`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completePlans,
		PreRunE:           forPeople,
		RunE: func(cmd *cobra.Command, args []string) error {
			return execute(cmd, planArg(args), func(x *execution.Execution) error {
				phases, err := x.Retry(cmd.Context())
				switch {
				case err != nil:
					return err
				case len(phases) == 0:
					return say(cmd, "Nothing in %s is blocked.", x.File().Name)
				default:
					return say(cmd, "Phase %s can be tried again. To go on: %s", text.List(phases), x.State().Again())
				}
			})
		},
	}
}
