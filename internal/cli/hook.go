package cli

import (
	"github.com/spf13/cobra"

	"belay/internal/exit"
	"belay/internal/flow"
)

func hookCommand() *cobra.Command {
	var agent string
	cmd := &cobra.Command{
		Use:     "hook",
		GroupID: groupSetup,
		Short:   "Answer an agent program's hook (belay init installs it)",
		Long: `Reads one hook payload on standard input. It passes with exit 0, and refuses
with exit 2 and the reason on standard error. With no flow and no open step it
does nothing.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if interactive() {
				return exit.Refused.Errorf("`belay hook` reads a payload that an agent program sends. To install it: belay init")
			}
			return flow.Hook(agent, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&agent, "agent", "", "the program that calls: claude, codex, gemini or opencode (default: told from the payload)")
	return cmd
}
