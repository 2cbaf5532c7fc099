package cli

import (
	"github.com/spf13/cobra"

	"belay/internal/execution"
	"belay/internal/plan"
)

func approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "approve ID",
		GroupID: groupPerson,
		Short:   "Let a phase go that waits for approval",
		Long: `Approve lets a phase with the line "Approval: required" begin. It also lets that
phase deploy or publish. Nothing ever lets an agent push.`,
		Example: `  belay approve 5 && belay run`,
		Args:    cobra.ExactArgs(1),
		PreRunE: forPeople,
	}
	arg := planFlag(cmd)
	cmd.ValidArgsFunction = completePhases(arg, func(ph *plan.Phase) bool { return ph.NeedsApproval })
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return execute(cmd, *arg, func(x *execution.Execution) error {
			if err := x.Approve(args[0]); err != nil {
				return err
			}
			return say(cmd, "Phase %s is approved. To go on: %s", args[0], x.State().Again())
		})
	}
	return cmd
}
