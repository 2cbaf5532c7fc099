package cli

import (
	"time"

	"github.com/spf13/cobra"

	"belay/internal/journal"
	"belay/internal/ui"
	"belay/internal/view"
)

func statusCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "status [PLAN]",
		GroupID: groupWatch,
		Short:   "Show where a plan stands, and what to type next",
		Long: `Status shows the phases of a plan, what a run is doing now, whatever waits for
you, and the cost so far. It changes nothing, runs no command and needs no
repository.`,
		Example: `  belay status                  the plan under way
  belay status plan.md --all    every phase and every task
  belay status --json           the same, for a script`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completePlans,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := openPlan(args)
			if err != nil {
				return err
			}
			status, err := statusOf(p)
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(cmd.OutOrStdout(), status)
			}
			return ui.Status(cmd.OutOrStdout(), status, all, time.Now())
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "list every phase and every task")
	return cmd
}

func statusOf(p *project) (*view.Status, error) {
	v := view.New(p.File.Name)
	var holder *journal.Holder
	if p.Repo != nil {
		if h, ok := journal.HeldBy(p.Repo.StateDir()); ok {
			holder = &h
		}
		history, err := view.Recall(p.Repo.StateDir(), p.File.Name)
		if err != nil {
			return nil, err
		}
		v = view.New(p.File.Name, history...)
	}
	// The history is only the latest events, and the state comes from them all.
	v.State = *p.State
	return v.Status(p.File.Plan, holder, time.Now()), nil
}
