package cli

import (
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/exit"
	"belay/internal/flow"
	"belay/internal/git"
	"belay/internal/interview"
)

func flowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "flow",
		GroupID: groupConversation,
		Short:   "Take a request through nine gated stages, from intent to validation",
		Long: `The flow takes a request through nine stages. In a strict stage the hook refuses
every tool that the stage does not list, and nothing is carried out before a
person confirms it. Each command says what comes next.`,
		Args: cobra.NoArgs,
		RunE: inFlow(flow.Status),
	}
	cmd.AddCommand(
		&cobra.Command{Use: "start", Short: "Begin a flow at stage 0", Args: cobra.NoArgs, RunE: inFlow(flow.Start)},
		&cobra.Command{Use: "status", Short: "Show the stage, what is recorded, and what comes next", Args: cobra.NoArgs, RunE: inFlow(flow.Status)},
		&cobra.Command{
			Use:     "advance [KEY=VALUE...]",
			Short:   "Leave the stage, if its criteria are met",
			Example: `  belay flow advance intent="add a --quiet flag" scope=cmd/`,
			RunE:    flowAdvance,
		},
		flowAskCommand(),
		&cobra.Command{
			Use:     "answer [ID] REPLY",
			Short:   "Record the user's reply: a letter, `default`, or their own words",
			Example: "  belay flow answer Q1 B",
			Args:    cobra.RangeArgs(1, 2),
			RunE:    flowAnswer,
		},
		&cobra.Command{Use: "promote N", Short: "Make a stage strict", Args: cobra.ExactArgs(1), RunE: flowPromote},
		&cobra.Command{
			Use:   "stages",
			Short: "Print the built-in phase-definitions.yaml, to start your own from",
			Args:  cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return say(cmd, "%s", strings.TrimSpace(flow.Definitions()))
			},
		},
		&cobra.Command{Use: "confirm", Short: "Confirm the workflow (for people only)", Args: cobra.NoArgs, PreRunE: forPeople, RunE: inFlow(flow.Confirm)},
		&cobra.Command{Use: "abort", Short: "End the flow, keeping the work (for people only)", Args: cobra.NoArgs, PreRunE: forPeople, RunE: inFlow(flowAbort)},
	)
	return cmd
}

// inFlow makes a command of an act on the flow of the work tree that holds the
// current folder.
func inFlow(act func(git.Repo) (flow.Report, error)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		repo, err := git.Locate(".")
		if err != nil {
			return exit.Refused.Errorf("%w, which is where a flow is kept. Go to your project, or: git init", err)
		}
		report, err := act(repo)
		if err != nil {
			return err
		}
		return show(cmd, report, report.Text)
	}
}

func flowAdvance(cmd *cobra.Command, args []string) error {
	values := make([]flow.Record, len(args))
	for i, arg := range args {
		key, value, ok := strings.Cut(arg, "=")
		if !ok {
			return exit.Refused.Errorf("%q is not KEY=VALUE. Put a value of several words in quotes: intent=\"add a flag\"", arg)
		}
		values[i] = flow.Record{Key: key, Value: value}
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	return inFlow(func(repo git.Repo) (flow.Report, error) { return flow.Advance(cmd.Context(), repo, dir, values) })(cmd, args)
}

func flowAskCommand() *cobra.Command {
	var flags questionFlags
	cmd := &cobra.Command{
		Use:     "ask TITLE",
		Short:   "Record a question for the user, in the dialogue contract's form",
		Example: "  belay flow ask" + questionExample,
		RunE: func(cmd *cobra.Command, args []string) error {
			if interview.Asking() {
				return flags.leave(cmd, args)
			}
			q, err := flags.question(args)
			if err != nil {
				return err
			}
			return inFlow(func(repo git.Repo) (flow.Report, error) { return flow.Ask(repo, q) })(cmd, args)
		},
	}
	flags.add(cmd)
	return cmd
}

func flowAnswer(cmd *cobra.Command, args []string) error {
	id, reply := "", args[len(args)-1]
	if len(args) == 2 {
		id = args[0]
	}
	return inFlow(func(repo git.Repo) (flow.Report, error) { return flow.Answer(repo, id, reply) })(cmd, args)
}

func flowPromote(cmd *cobra.Command, args []string) error {
	number, err := strconv.Atoi(args[0])
	if err != nil {
		return exit.Refused.Errorf("%q is not the number of a stage. For example: belay flow promote 2", args[0])
	}
	return inFlow(func(repo git.Repo) (flow.Report, error) { return flow.Promote(repo, number) })(cmd, args)
}

func flowAbort(repo git.Repo) (flow.Report, error) {
	ended, err := flow.Abort(repo)
	if ended {
		return flow.Report{Text: "The flow has ended. Your files are as they were."}, nil
	}
	return flow.Report{Text: "No flow is active."}, err
}
