package cli

import (
	"bufio"
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/journal"
	"belay/internal/ui"
)

func logCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "log [PLAN]",
		GroupID: groupWatch,
		Short:   "Show a plan's history: every step, check, verdict and commit",
		Long: `Log shows what happened to a plan in this work tree, oldest first, with the time
and cost of each step. It reads only belay's journal, so it works even when the
plan's file is gone. With --json it prints the events, one on each line.`,
		Example: `  belay log
  belay log plan.md | less
  belay log --json | jq 'select(.event == "finished") | .commit'`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completePlans,
		RunE:              func(cmd *cobra.Command, args []string) error { return showLog(cmd, planArg(args)) },
	}
}

func showLog(cmd *cobra.Command, arg string) error {
	p, err := execution.Find(".")
	if err != nil {
		return err
	}
	if p.Repo == nil {
		return exit.Refused.Errorf("%w, which is where belay keeps a plan's history.\nTo see the plan as it stands: belay status", git.ErrNoRepository)
	}
	name, err := loggedPlan(p, arg)
	if err != nil {
		return err
	}

	out := bufio.NewWriter(cmd.OutOrStdout())
	log, events := ui.NewLog(cmd.OutOrStdout(), name), 0
	_, err = journal.Read(p.Repo.StateDir(), 0, func(e engine.Event) {
		if e.Plan != name {
			return
		}
		if events++; wantsJSON(cmd) {
			_ = printJSON(out, e) // Flush reports it
		} else {
			log.Event(e)
		}
	})
	if err == nil && events == 0 && !wantsJSON(cmd) {
		return say(cmd, "%s has no history here yet. To start it: belay run %s", name, engine.Quote(name))
	}
	return cmp.Or(err, out.Flush(), log.Close())
}

// loggedPlan returns the name of the plan that arg means, which may by now be
// known only to the journal.
func loggedPlan(p *execution.Project, arg string) (string, error) {
	file, state, notFound := p.Plan(arg)
	if notFound == nil && (arg != "" || state.Run.Driver != "") {
		return file.Name, nil
	}
	states, err := p.States()
	switch {
	case err != nil:
		return "", err
	case arg == "" && states.Last != "":
		return states.Last, nil
	case notFound == nil:
		return file.Name, nil
	}
	for _, name := range slices.Sorted(maps.Keys(states.Plans)) {
		if full := p.PathOf(name); full == filepath.Clean(arg) || full == filepath.Join(p.Dir, arg) ||
			path.Base(name) == arg+".md" || path.Base(name) == arg+"_plan.md" {
			return name, nil
		}
	}
	return "", notFound
}
