package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/execution"
	"belay/internal/exit"
	"belay/internal/flow"
	"belay/internal/git"
)

func abortCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "abort",
		GroupID: groupPerson,
		Short:   "End the open step, the run or the flow, and keep the work",
		Long: `Abort ends whatever belay has going in this work tree: a run, detached or not, an
open step of a conversation, and the flow. No attempt is spent, the work stays,
and the command that began it resumes it.`,
		Example: `  belay abort`,
		Args:    cobra.NoArgs,
		PreRunE: forPeople,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := execution.Find(".")
			if err != nil {
				return err
			}
			if p.Repo == nil {
				return exit.Refused.Wrap(git.ErrNoRepository)
			}
			flowEnded, err := flow.Abort(*p.Repo)
			if err != nil {
				return err
			}
			ended, err := p.Abort(cmd.Context())
			if err != nil {
				return err
			}
			if flowEnded {
				ended = append(ended, "the flow")
			}
			if len(ended) == 0 {
				return say(cmd, "Nothing was going on here.")
			}
			return say(cmd, "Ended %s. The work is kept.", strings.Join(ended, " and "))
		},
	}
}
