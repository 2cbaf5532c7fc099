package cli

import (
	"github.com/spf13/cobra"

	"belay/internal/execution"
	"belay/internal/mcp"
)

func mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		GroupID: groupConversation,
		Short:   "Serve plans and the flow as MCP tools, in place of cvm-server",
		Long: `Mcp is a Model Context Protocol server on standard input and output, for your
agent to start. It has CVM's tools, for plans of every format, and behind them
belay's checks and commits. ` + "`belay init`" + ` registers it.`,
		Example: `  claude mcp add belay -- belay mcp`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := execution.Find(".")
			if err != nil {
				return err
			}
			return mcp.Serve(cmd.Context(), p, cmd.InOrStdin(), cmd.OutOrStdout(), mcp.Options{})
		},
	}
}
