package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/exit"
	"belay/internal/inbox"
)

func verdictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "verdict passed|failed EVIDENCE...",
		GroupID: groupAgent,
		Short:   "Answer a review, with evidence for each criterion",
		Long: `Verdict answers a review, with one argument for each criterion, in order. A pass
must point at the code, and every path:line in the evidence must exist. A verdict
that is malformed is refused at once, and can be given again.`,
		Example: `  belay verdict passed "export/csv.go:41 quotes fields" "export/csv_test.go:18 covers commas"
  belay verdict failed "export/csv.go:41 does not escape quotes"`,
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: []string{"passed", "failed"},
		RunE: func(cmd *cobra.Command, args []string) error {
			word := strings.ToLower(args[0])
			if word != "passed" && word != "failed" {
				return exit.Refused.Errorf("a verdict begins with passed or failed: %s", cmd.UseLine())
			}
			verdict := &engine.Verdict{Passed: word == "passed", Evidence: args[1:]}
			if !inbox.InStep() {
				return execute(cmd, "", func(x *execution.Execution) error {
					return answerStep(cmd, x, engine.Answer{Outcome: engine.Done, Verdict: verdict})
				})
			}
			root, notice, err := ownStep()
			if err != nil {
				return err
			}
			if err := execution.CheckVerdict(root, verdict, notice.Evidence); err != nil {
				return err
			}
			return leave(cmd, inbox.Word{Verdict: verdict}, "The verdict is taken. Stop now.")
		},
	}
	// Evidence may begin with a dash.
	cmd.Flags().SetInterspersed(false)
	return cmd
}
