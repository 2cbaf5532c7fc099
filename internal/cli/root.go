// Package cli is belay's command line: a file per command, flags in, text out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"belay/internal/exit"
	"belay/internal/text"
	"belay/internal/version"
)

// The groups under which help lists the commands.
const (
	groupPlan         = "plan"
	groupRun          = "run"
	groupConversation = "conversation"
	groupAgent        = "agent"
	groupPerson       = "person"
	groupWatch        = "watch"
	groupSetup        = "setup"
)

// Main runs belay with the process's arguments and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Output that nobody reads any more must not end belay in the middle of a step.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	root := Root()
	accepted := false
	root.PersistentPreRun = func(*cobra.Command, []string) { accepted = true }
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case !accepted:
		err = exit.Refused.Errorf("%w\nSee: %s --help", err, cmd.CommandPath())
	case errors.Is(err, context.Canceled), ctx.Err() != nil && exit.CodeOf(err) != exit.Interrupted:
		// Ctrl+C reaches belay's children too, whose failure is then no news.
		err = exit.Interrupted.Errorf("interrupted. Nothing is lost: the same command resumes")
	}
	if message := err.Error(); message != "" {
		fmt.Fprintln(os.Stderr, "belay:", text.Plain(message))
	}
	return int(exit.CodeOf(err))
}

// Root returns the tree of commands.
func Root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "belay",
		Short: "Get a coding agent through a Markdown plan, one verified commit per phase",
		Long: `belay gets a coding agent through a Markdown plan too big for one context.
The agent does the work; belay picks the step, runs the checks, marks the plan
and makes the commit.`,
		Example: `  belay demo          see a run, with no key and no agent
  belay run plan.md   take your own plan to verified commits`,
		Version:       version.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().Bool("json", false, "print JSON")
	root.AddGroup(
		&cobra.Group{ID: groupPlan, Title: "Write a plan:"},
		&cobra.Group{ID: groupRun, Title: "Run it:"},
		&cobra.Group{ID: groupWatch, Title: "See where it stands:"},
		&cobra.Group{ID: groupPerson, Title: "Step in (for people only):"},
		&cobra.Group{ID: groupConversation, Title: "Work through it in a conversation:"},
		&cobra.Group{ID: groupAgent, Title: "Answer a step (for agents):"},
		&cobra.Group{ID: groupSetup, Title: "Set up:"},
	)
	root.SetHelpCommandGroupID(groupSetup)
	root.SetCompletionCommandGroupID(groupSetup)

	// Write a plan.
	root.AddCommand(planCommand())
	root.AddCommand(lintCommand())

	// Run it.
	root.AddCommand(runCommand(), implementCommand(), demoCommand(), demoAgentCommand())

	// See where it stands.
	root.AddCommand(statusCommand(), logCommand(), serveCommand(), reportCommand())

	// Step in.
	root.AddCommand(retryCommand(), skipCommand(), approveCommand(), undoCommand(), abortCommand())

	// Work through it in a conversation.
	root.AddCommand(nextCommand(), doneCommand())
	root.AddCommand(mcpCommand())
	root.AddCommand(flowCommand())

	// Answer a step.
	root.AddCommand(blockCommand(), noteCommand(), verdictCommand(), handoffCommand())
	root.AddCommand(askCommand())
	root.AddCommand(workerCommand())

	// Set up.
	root.AddCommand(hookCommand())
	root.AddCommand(initCommand(), doctorCommand())

	return root
}
