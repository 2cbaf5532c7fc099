package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"belay/internal/config"
	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/interview"
	"belay/internal/plan"
	"belay/internal/text"
)

type planFlags struct {
	settings *settingFlags
	format   string
	yes      bool
}

func planCommand() *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:     "plan SLUG [IDEA]",
		GroupID: groupPlan,
		Short:   "Be interviewed about an idea, and get SLUG.md, a plan that is ready to run",
		Long: `An agent reads the repository and asks you one question at a time, each with an
answer that it recommends and Enter accepts. SLUG.md is saved after every answer,
so Ctrl+C loses nothing and the same command goes on. A plan that exists is
refined, and its finished phases are left alone. No other file changes.`,
		Example: `  belay plan contact-form "let visitors write to us"
  belay plan contact-form          go on, or refine the plan`,
		Args:    cobra.MinimumNArgs(1),
		PreRunE: forPeople,
		RunE:    f.run,
	}
	f.settings = agentFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.format, "format", "", "the plan's `FORMAT`: checklist, table or blocks (default: its own, or checklist as rpk writes it)")
	flags.BoolVarP(&f.yes, "yes", "y", false, fmt.Sprintf("take every recommendation, up to %d", interview.MaxUnasked))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"checklist", "table", "blocks"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (f *planFlags) run(cmd *cobra.Command, args []string) (err error) {
	o := interview.Options{Slug: args[0], Idea: strings.Join(args[1:], " "), Terminal: &interview.Terminal{Out: cmd.ErrOrStderr()}}
	switch o.Format = plan.Format(strings.ToLower(f.format)); o.Format {
	case "", plan.Checklist, plan.Table, plan.Blocks:
	case "rpk":
		o.Format = plan.Checklist
	default:
		return exit.Refused.Errorf("there is no format %q: use checklist, table or blocks", f.format)
	}
	if !f.yes {
		if !interactive() {
			return exit.Refused.Errorf("an interview needs a terminal. Nothing was spent.\nTo take every recommendation instead, add --yes")
		}
		o.Terminal.In = cmd.InOrStdin()
	}
	o.Terminal.Width, _, _ = term.GetSize(int(os.Stderr.Fd()))
	if o.Repo, err = git.Locate("."); err != nil {
		return exit.Refused.Errorf("%w, and belay needs one to see that only the plan changes. Go to your project, or: git init", err)
	}
	if o.Settings, err = config.Load(o.Repo.Root); err != nil {
		return err
	}
	if err := f.settings.apply(&o.Settings); err != nil {
		return err
	}

	result, err := interview.Run(cmd.Context(), o)
	if err != nil {
		return err
	}
	lines := []string{fmt.Sprintf("%s is ready, with %s. Nothing else was changed.", result.Plan, text.Count(result.Phases, "phase"))}
	for _, warning := range result.Warnings {
		lines = append(lines, "  warning: "+warning)
	}
	return show(cmd, result, strings.Join(append(lines, "Read it, then: belay run "+o.Slug), "\n"))
}
