package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/execution"
	"belay/internal/exit"
	"belay/internal/inbox"
	"belay/internal/text"
)

func blockCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "block WHY",
		GroupID: groupAgent,
		Short:   "Give up on the step honestly, and say why",
		Long: `Block marks the phase or the row as blocked, with the reason where a reader sees
it. Nothing is committed, and the work stays in the tree until a person retries
or skips it.`,
		Example: `  belay block "the migration needs the production password"`,
		Args:    someWords,
		RunE: func(cmd *cobra.Command, args []string) error {
			why := strings.Join(args, " ")
			if inbox.InStep() {
				return leave(cmd, inbox.Word{Block: why}, "The phase will be marked as blocked. Stop now.")
			}
			return execute(cmd, "", func(x *execution.Execution) error {
				if err := x.Block(cmd.Context(), why); err != nil {
					return err
				}
				stop, err := x.Stop(cmd.Context(), nil)
				if err != nil {
					return err
				}
				return show(cmd, stop, stop.String())
			})
		},
	}
}

// someWords accepts arguments that together hold some text.
func someWords(cmd *cobra.Command, args []string) error {
	if text.Line(strings.Join(args, " ")) == "" {
		return exit.Refused.Errorf("this needs some words: %s", cmd.UseLine())
	}
	return nil
}

// leave leaves a word for the belay that started this process's agent.
func leave(cmd *cobra.Command, word inbox.Word, reply string) error {
	root, _, err := ownStep()
	if err != nil {
		return err
	}
	if err := inbox.Leave(root, word); err != nil {
		return err
	}
	return say(cmd, "%s", reply)
}
