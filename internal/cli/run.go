package cli

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/exit"
	"belay/internal/plan"
	"belay/internal/runner"
	"belay/internal/text"
	"belay/internal/ui"
	"belay/internal/view"
)

func runCommand() *cobra.Command {
	r := &unattended{request: execution.Request{Driver: engine.Runner}}
	cmd := &cobra.Command{
		Use:     "run [PLAN]",
		GroupID: groupRun,
		Short:   "Do every remaining phase, unattended, with a verified commit for each",
		Long: `Run takes each remaining phase to a fresh agent process, runs the checks itself,
has the work reviewed and fixed, marks the plan and makes one commit, on the
branch belay/SLUG. It never pushes. However it stops, the same command resumes.

PLAN is a path, or a slug for SLUG.md, docs/SLUG_plan.md or docs/plans/SLUG.md.
With none, it is the plan that is under way.`,
		Example: `  belay run plan.md --dry-run      see what would happen
  belay run plan.md
  belay run export --agent codex --jobs 4`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completePlans,
		PreRunE:           forPeople,
		RunE:              r.run,
	}
	r.addFlags(cmd)
	flags := cmd.Flags()
	setting(r.flags, flags.IntVar, "jobs", func(s *config.Settings) *int { return &s.Jobs }, "how many phases may run side by side")
	flags.BoolVar(&r.request.Worktree, "worktree", false, "run beside your checkout, and leave that to you")
	flags.BoolVar(&r.request.FixFirst, "fix-first", false, "start although a check fails: the first phase must make it pass")
	flags.StringArrayVar(&r.request.Waive, "waive", nil, "do without the check `COMMAND`; each commit says so")
	flags.BoolVar(&r.request.Handoff, "handoff", false, "let the agent leave tasks that need a person, and go on")
	flags.BoolVar(&r.detach, "detach", false, "after the preflight, go on in the background")
	return cmd
}

// unattended is what run, implement and demo have in common.
type unattended struct {
	request        execution.Request
	flags          *settingFlags
	dryRun, detach bool
	// confirm, if set, is asked after the preflight.
	confirm func(*cobra.Command, *execution.Execution, *execution.Preflight) error
}

func (r *unattended) addFlags(cmd *cobra.Command) {
	r.flags = agentFlags(cmd)
	r.flags.gateFlags()
	flags := cmd.Flags()
	setting(r.flags, flags.Float64Var, "budget", func(s *config.Settings) *float64 { return &s.Budget },
		"the most that this run may cost, in `USD` (default: 20 for each phase)")
	flags.StringVar(&r.request.Branch, "branch", "", "the `NAME` of the branch to work on (default: belay/SLUG)")
	flags.BoolVar(&r.request.Adopt, "adopt", false, "take the changes in the work tree as the next phase's work")
	flags.BoolVar(&r.dryRun, "dry-run", false, "show the preflight, and run and change nothing")
}

func (r *unattended) run(cmd *cobra.Command, args []string) error {
	p, err := execution.Find(".")
	if err != nil {
		return err
	}
	x, err := p.Open(cmd.Context(), planArg(args))
	if err != nil {
		return err
	}
	if err = r.flags.apply(&x.Settings); err == nil {
		err = r.execute(cmd, p, x)
	}
	if closeErr := x.Close(); err != nil || closeErr != nil || !r.detach || r.dryRun {
		return errors.Join(err, closeErr)
	}

	again := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool { return arg == "--detach" || strings.HasPrefix(arg, "--detach=") })
	d, err := runner.Detach(cmd.Context(), *p.Repo, p.Dir, again)
	if err != nil {
		return err
	}
	return show(cmd, d, "The run goes on in the background, with its output in "+d.Log+".\nFollow it with `belay status`, or end it with `belay abort`.")
}

// execute takes an execution from its preflight to its stop.
func (r *unattended) execute(cmd *cobra.Command, p *execution.Project, x *execution.Execution) error {
	ctx := cmd.Context()
	// A missing agent matters only once the plan and the tree are fit to run.
	a, agentErr := agent.Find(x.Settings.Agent, x.Settings.AgentCmd)
	if exit.CodeOf(agentErr) == exit.Refused {
		return agentErr
	}
	if agentErr == nil && r.request.Agent == "" {
		r.request.Agent = a.Name()
	}
	pre, err := x.Preflight(ctx, r.request)
	switch {
	case err != nil:
		return err
	case pre.Stop != nil:
		if r.detach = false; !r.dryRun {
			if err := x.Start(ctx, pre); err != nil {
				return err
			}
			defer notify(cmd, p, x, *pre.Stop)
		}
		return showStop(cmd, x.File().Name, *pre.Stop)
	case agentErr == nil && x.Settings.Budget > 0 && !a.ReportsCost():
		return exit.Refused.Errorf("the agent %s does not report dollars, so belay could not hold it to a budget.\n"+
			"Nothing was changed. Leave the budget out: time, attempts and tokens are still bounded", a.Name())
	case agentErr != nil && !r.dryRun:
		return agentErr
	}
	if err := showPreflight(cmd, x, pre, r.dryRun); err != nil || r.dryRun {
		return errors.Join(err, agentErr)
	}
	if r.confirm != nil {
		if err := r.confirm(cmd, x, pre); err != nil {
			return err
		}
	}

	defer follow(cmd, p, x)()
	if r.detach {
		return x.Prepare(ctx, pre)
	}
	if err := x.Start(ctx, pre); err != nil {
		return err
	}
	stop, err := runner.Run(ctx, x, a)
	notify(cmd, p, x, stop)
	if err != nil {
		return err
	}
	return execution.Code(stop).Silent()
}

func notify(cmd *cobra.Command, p *execution.Project, x *execution.Execution, stop engine.Stop) {
	if err := runner.Notify(cmd.Context(), x, p.Root, stop); err != nil {
		cmd.PrintErrln("belay:", text.Plain(err.Error()))
	}
}

// follow shows an execution's events as they come, until the function that it
// returns is called.
func follow(cmd *cobra.Command, p *execution.Project, x *execution.Execution) (stop func()) {
	if wantsJSON(cmd) {
		x.Watch(func(e engine.Event, _ *plan.Plan) { _ = printJSON(cmd.OutOrStdout(), e) })
		return func() {}
	}
	history, _ := view.Recall(p.Repo.StateDir(), x.File().Name)
	follower := ui.Follow(os.Stdout, x.File().Name, x.File().Plan, history)
	x.Watch(follower.Event)
	return follower.Close
}

// showStop tells why nothing more can be done, and returns the exit status for that.
func showStop(cmd *cobra.Command, name string, stop engine.Stop) error {
	if err := show(cmd, engine.Event{Time: time.Now(), Kind: engine.Stopped, Plan: name, Stop: &stop}, stop.String()); err != nil {
		return err
	}
	return execution.Code(stop).Silent()
}
