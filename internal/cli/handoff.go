package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/exit"
	"belay/internal/inbox"
	"belay/internal/text"
)

func handoffCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "handoff TASK WHY",
		GroupID: groupAgent,
		Short:   "Leave a task to a person, in a run with --handoff",
		Long: `Handoff leaves one task of the phase open. The rest of the phase is verified and
committed, and the run ends in exit 3 with a list of what is left.`,
		Example: `  belay handoff 3.4 "needs a real phone"`,
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			var tasks []string
			if inbox.InStep() {
				_, notice, err := ownStep()
				if err != nil {
					return err
				}
				tasks = notice.Handoff
			}
			switch {
			case len(tasks) == 0:
				return exit.Refused.Errorf("a task can be handed off only in a step of `belay run --handoff`.\nIf you cannot go on: belay block \"WHY\"")
			case !slices.Contains(tasks, args[0]):
				return exit.Refused.Errorf("%q is no open task of this phase. Those are: %s", args[0], text.List(tasks))
			}
			return leave(cmd, inbox.Word{Handoff: &engine.Handoff{Task: args[0], Why: strings.Join(args[1:], " ")}},
				"The task stays open for a person. Do the rest.")
		},
	}
}
