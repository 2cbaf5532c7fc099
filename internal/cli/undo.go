package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"belay/internal/execution"
)

func undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "undo",
		GroupID: groupPerson,
		Short:   "Take back the last phase",
		Long: `Undo takes the last phase's commit off the branch and opens the phase again. The
commit is kept under refs/belay/, and so is any unfinished work on top of it.`,
		Example: `  belay undo`,
		Args:    cobra.NoArgs,
		PreRunE: forPeople,
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := execution.Find(".")
		if err != nil {
			return err
		}
		commit, name, err := p.LastPhase(cmd.Context())
		if err != nil {
			return err
		}
		return execute(cmd, p.PathOf(name), func(x *execution.Execution) error {
			if err := confirm(cmd, *yes, fmt.Sprintf("Take back %q?", commit.Subject)); err != nil {
				return err
			}
			told, err := x.Undo(cmd.Context(), commit)
			if err != nil {
				return err
			}
			return say(cmd, "%s", told)
		})
	}
	return cmd
}
