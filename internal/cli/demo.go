package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/demo"
	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/git"
	"belay/internal/inbox"
	"belay/internal/view"
)

func demoCommand() *cobra.Command {
	r := &unattended{request: execution.Request{Driver: engine.Runner}}
	cmd := &cobra.Command{
		Use:     "demo",
		GroupID: groupRun,
		Short:   "See a run on a sample project, with no key, network or agent",
		Long: `Demo makes a small project in a temporary folder and runs its three-phase plan
through the real engine, real checks and real git. The agent is a script, which
in one phase claims success while a test fails. The folder is left for you to
look at. With --agent, a real agent gets the same sample.`,
		Example: `  belay demo
  belay demo --agent claude`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runDemo(cmd, r) },
	}
	r.flags = agentFlags(cmd)
	return cmd
}

func runDemo(cmd *cobra.Command, r *unattended) error {
	ctx := cmd.Context()
	settings := config.Default()
	if err := r.flags.apply(&settings); err != nil {
		return err
	}
	if settings.Agent+settings.AgentCmd == "" {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		settings.AgentCmd, r.request.Agent = engine.Quote(self)+" demo-agent", "scripted (built in; no model is called)"
	}
	if _, err := agent.Find(settings.Agent, settings.AgentCmd); err != nil {
		return err
	}
	repo, err := demo.Create(ctx)
	if err != nil {
		return err
	}
	p, err := execution.Find(repo.Root)
	if err != nil {
		return err
	}
	x, err := p.Open(ctx, demo.Plan)
	if err != nil {
		return err
	}
	x.Settings = settings
	if err := errors.Join(r.execute(cmd, p, x), x.Close()); err != nil || wantsJSON(cmd) {
		return err
	}
	return showDemoEnd(cmd, repo)
}

func showDemoEnd(cmd *cobra.Command, repo git.Repo) error {
	marked, err := os.ReadFile(filepath.Join(repo.Root, demo.Plan))
	if err != nil {
		return err
	}
	commits, err := repo.Log(cmd.Context(), "main..HEAD", 10)
	if err != nil {
		return err
	}
	var b strings.Builder
	b.WriteString("\nWhat belay marked in the plan:\n")
	for line := range strings.Lines(string(marked)) {
		if strings.HasPrefix(line, "**Status") || strings.HasPrefix(line, "- [") {
			b.WriteString("  " + line)
		}
	}
	b.WriteString("\nThe commits, on " + repo.Branch() + ":\n")
	for _, c := range slices.Backward(commits) {
		fmt.Fprintf(&b, "  %s %s\n", view.Short(c.ID), c.Subject)
	}
	fmt.Fprintf(&b, "\nThe project is in %s, for you to look at.\nNext, in a repository of your own: belay run PLAN.md --dry-run", repo.Root)
	if _, err := exec.LookPath("belay"); err != nil {
		b.WriteString("\n(To put belay on your PATH: go install ./cmd/belay)")
	}
	return say(cmd, "%s", b.String())
}

func demoAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "demo-agent",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, _, err := ownStep()
			if err != nil {
				return err
			}
			return demo.Act(root, os.Getenv(inbox.EnvStep), os.Getenv(inbox.EnvPhase), cmd.OutOrStdout())
		},
	}
}
