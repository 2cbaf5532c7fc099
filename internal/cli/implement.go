package cli

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/exit"
	"belay/internal/text"
)

func implementCommand() *cobra.Command {
	r := &unattended{request: execution.Request{Driver: engine.Implement, NoCommit: true}}
	cmd := &cobra.Command{
		Use:     "implement [PLAN]",
		GroupID: groupRun,
		Short:   "Do the next phase, verified and marked, and leave the commit to you",
		Long: `Implement shows the plan's summary and the next phase, and asks before it changes
anything. It then does that one phase exactly as run would, but never commits.`,
		Example: `  belay implement export
  belay implement export --yes`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completePlans,
		PreRunE:           forPeople,
		RunE:              r.run,
	}
	r.addFlags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	r.confirm = func(cmd *cobra.Command, _ *execution.Execution, pre *execution.Preflight) error {
		if pre.First == nil {
			return nil
		}
		return confirm(cmd, *yes, "Implement "+engine.Subject(pre.First)+"?")
	}
	return cmd
}

// confirm asks a person a question, and returns nil if the answer is yes.
func confirm(cmd *cobra.Command, yes bool, question string) error {
	if yes {
		return nil
	}
	if !interactive() {
		return exit.Refused.Errorf("%s There is no terminal to ask on, so nothing was changed.\nTo say yes, add --yes", text.Line(question))
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s [y/N] ", text.Line(question))
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	case said := <-answer:
		if said == "y" || said == "yes" {
			return nil
		}
		return exit.Refused.Errorf("that was no yes, so nothing was changed")
	}
}
