package cli

import (
	"github.com/spf13/cobra"

	"belay/internal/verify"
)

// workerCommand is the process in which checks outlive the command that asked
// for them. Only belay starts it.
func workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    verify.WorkerCommand + " STATE_DIR",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return verify.Serve(cmd.Context(), args[0])
		},
	}
}
