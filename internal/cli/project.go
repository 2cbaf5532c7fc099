package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/git"
	"belay/internal/inbox"
	"belay/internal/plan"
	"belay/internal/plan/planfile"
	"belay/internal/text"
)

// A project is the plan that a command was given, and where it lies.
type project struct {
	Root string
	// Repo is nil outside a repository.
	Repo  *git.Repo
	File  *planfile.File
	State *engine.State
}

// openPlan reads the plan that a command's arguments name. It takes no lock,
// runs no command and needs no repository.
func openPlan(args []string) (*project, error) {
	p, err := execution.Find(".")
	if err != nil {
		return nil, err
	}
	file, state, err := p.Plan(planArg(args))
	if err != nil {
		return nil, err
	}
	return &project{Root: p.Root, Repo: p.Repo, File: file, State: state}, nil
}

func planArg(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// execute locks the work tree and hands use the plan that arg names. Whatever
// belay has to warn of meanwhile goes to standard error.
func execute(cmd *cobra.Command, arg string, use func(*execution.Execution) error) error {
	p, err := execution.Find(".")
	if err != nil {
		return err
	}
	x, err := p.Open(cmd.Context(), arg)
	if err != nil {
		return err
	}
	x.Watch(func(e engine.Event, _ *plan.Plan) {
		if e.Kind == engine.Warned {
			cmd.PrintErrln(text.Plain(e.Text))
		}
	})
	return errors.Join(use(x), x.Close())
}

// planFlag adds --plan to a command whose arguments are something else.
func planFlag(cmd *cobra.Command) *string {
	arg := cmd.Flags().String("plan", "", "the `PLAN`, if it is not the one under way")
	_ = cmd.RegisterFlagCompletionFunc("plan", func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return completePlans(cmd, nil, typed)
	})
	return arg
}

// completePlans offers the plans in the usual places, and else any Markdown file.
func completePlans(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	p, err := execution.Find(".")
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var plans []string
	for _, path := range planfile.Candidates(p.Dir, p.Root) {
		if rel, err := filepath.Rel(p.Dir, path); err == nil && strings.HasPrefix(rel, typed) {
			plans = append(plans, rel)
		}
	}
	if len(plans) == 0 {
		return []string{"md"}, cobra.ShellCompDirectiveFilterFileExt
	}
	return plans, cobra.ShellCompDirectiveNoFileComp
}

// completePhases offers the ids of the unfinished phases that are wanted.
func completePhases(arg *string, wanted func(*plan.Phase) bool) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		p, err := openPlan([]string{*arg})
		if err != nil || len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		var ids []string
		for i := range p.File.Phases {
			if ph := &p.File.Phases[i]; !ph.State.Finished() && wanted(ph) {
				ids = append(ids, cobra.CompletionWithDesc(text.Line(ph.ID), text.Line(ph.Title)))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// stepRepo returns the work tree of the step that this process belongs to.
func stepRepo() (git.Repo, error) {
	if root := os.Getenv(inbox.EnvRoot); root != "" {
		return git.Locate(root)
	}
	return git.Locate(".")
}
