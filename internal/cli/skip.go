package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/execution"
	"belay/internal/plan"
)

func skipCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "skip ID WHY",
		GroupID: groupPerson,
		Short:   "Pass over a task or a phase",
		Long: `Skip marks a task or a phase as skipped, with the reason. It is never shown as
done. A skipped phase's work is taken out of the tree and kept under refs/belay/.
Where a row has the same id as a phase, name the phase as "phase ID".`,
		Example: `  belay skip 2.3 "the endpoint was dropped"
  belay skip 4 "not for this release"`,
		Args:    cobra.MatchAll(cobra.MinimumNArgs(2), func(cmd *cobra.Command, args []string) error { return someWords(cmd, args[1:]) }),
		PreRunE: forPeople,
	}
	arg := planFlag(cmd)
	cmd.ValidArgsFunction = completePhases(arg, func(*plan.Phase) bool { return true })
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return execute(cmd, *arg, func(x *execution.Execution) error {
			told, err := x.Skip(cmd.Context(), args[0], strings.Join(args[1:], " "))
			if err != nil {
				return err
			}
			return say(cmd, "%s To go on: %s", told, x.State().Again())
		})
	}
	return cmd
}
