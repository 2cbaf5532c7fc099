package cli

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"belay/internal/agent/install"
	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/text"
)

// An installation is what `belay init` was asked for, and what came of it.
type installation struct {
	Agents []string        `json:"agents"`
	User   bool            `json:"user"`
	Remove bool            `json:"remove"`
	DryRun bool            `json:"dry_run"`
	Files  []installedFile `json:"files"`
	// Next are the steps that are left for the user.
	Next []string `json:"next"`
}

type installedFile struct {
	install.Change
	Diff string `json:"diff,omitempty"`
}

func initCommand() *cobra.Command {
	in := installation{Next: []string{}}
	cmd := &cobra.Command{
		Use:     "init",
		GroupID: groupSetup,
		Short:   "Install the skills, the hook and the MCP entry for your agents",
		Long: `Init installs belay's six skills, its hook and its MCP entry for each agent on
PATH. It merges into the files that are there, keeping their comments and order,
and changes nothing the second time. A file that does not parse, and a skill
that is not belay's, are left alone and named.

You need it to use belay from inside an agent. "belay run" works without it.`,
		Example: `  belay init                  for this project, and the agents on PATH
  belay init --agent claude   for one agent, on PATH or not
  belay init --dry-run        show the diff, and write nothing
  belay init --user           for all your projects
  belay init --remove         take it out again`,
		Args:    cobra.NoArgs,
		PreRunE: forPeople,
		RunE:    func(cmd *cobra.Command, _ []string) error { return in.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&in.Agents, "agent", nil, "install for the agent `NAME`: "+strings.Join(install.Agents(), ", ")+" (repeatable)")
	flags.BoolVar(&in.User, "user", false, "use your own settings, which hold for every project")
	flags.BoolVar(&in.Remove, "remove", false, "take out what init installed")
	flags.BoolVar(&in.DryRun, "dry-run", false, "show the diff, and write nothing")
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(install.Agents(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (in *installation) run(cmd *cobra.Command) error {
	if err := in.chooseAgents(); err != nil {
		return err
	}
	scope, err := in.scope()
	if err != nil {
		return err
	}
	plan := scope.Add
	if in.Remove {
		plan = scope.Remove
	}
	changes := plan(in.Agents...)
	if !in.DryRun {
		if err := scope.Apply(changes); err != nil {
			return fmt.Errorf("the files were changed, but not noted for --remove: %w", err)
		}
	}

	var failed []string
	for _, c := range changes {
		file := installedFile{Change: c}
		if in.DryRun {
			file.Diff = string(diff.Diff(c.Name, c.Before, c.Name, c.After))
		}
		in.Files = append(in.Files, file)
		if c.Action == install.Failed {
			failed = append(failed, c.Name)
		}
	}
	if !in.Remove && !in.DryRun {
		in.advise(scope, slices.ContainsFunc(changes, install.Change.Writes))
	}
	if err := show(cmd, in, in.words()); err != nil || failed == nil {
		return err
	}
	return exit.Failed.Errorf("%s left unchanged: %s.\nMend that, then run the same command again", text.Count(len(failed), "file"), text.List(failed))
}

// advise lists what the user must still do for the installation to work.
func (in *installation) advise(scope install.Scope, changed bool) {
	if _, err := exec.LookPath("belay"); err != nil {
		in.Next = append(in.Next, "Put belay on your PATH: the hook and the skills call it by name.")
	}
	for _, agent := range in.Agents {
		if step := scope.Trust(agent); step != "" {
			in.Next = append(in.Next, step)
		}
		if off := scope.Survey(agent).Off; off != "" {
			in.Next = append(in.Next, "Delete "+off+": it turns the hook off.")
		}
	}
	if changed && !in.User {
		in.Next = append(in.Next, "Commit these files: your team gets them, and belay starts no phase while tracked files have changes.")
	}
}

// chooseAgents checks the agents that were named, or finds them. Removal covers
// them all, since an agent may have been uninstalled, or be a teammate's.
func (in *installation) chooseAgents() error {
	known, named := install.Agents(), in.Agents
	for _, name := range named {
		if !slices.Contains(known, name) {
			return exit.Refused.Errorf("there is no agent %q. Nothing was changed.\nChoose from: %s", name, text.List(known))
		}
	}
	in.Agents = slices.DeleteFunc(install.Agents(), func(name string) bool {
		if len(named) > 0 {
			return !slices.Contains(named, name)
		}
		_, err := exec.LookPath(name)
		return err != nil && !in.Remove
	})
	if len(in.Agents) == 0 {
		return exit.NoAgent.Errorf("found none of %s on PATH. Nothing was changed.\nInstall one, or name it: belay init --agent claude", text.List(known))
	}
	return nil
}

func (in *installation) scope() (install.Scope, error) {
	if in.User {
		return install.User()
	}
	repo, err := git.Locate(".")
	if err != nil {
		return install.Scope{}, exit.Refused.Errorf("%w. Nothing was changed.\nRun git init first, or install for all your projects: belay init --user", err)
	}
	return install.Project(repo), nil
}

func (in *installation) words() string {
	var b strings.Builder
	written, failed := 0, false
	for _, f := range in.Files {
		b.WriteString(f.Diff)
	}
	for _, f := range in.Files {
		if f.Writes() {
			written++
		}
		failed = failed || f.Action == install.Failed
		switch {
		case f.Reason != "":
			fmt.Fprintf(&b, "  %-7s  %s: %s\n", f.Action, f.Name, f.Reason)
		case f.Writes() && !in.DryRun:
			fmt.Fprintf(&b, "  %-7s  %s%s\n", f.Action, f.Name, holds(f.Holds))
		}
	}
	agents := text.List(in.Agents)
	switch {
	case in.DryRun:
		fmt.Fprintf(&b, "%s would change. Nothing was written.", text.Count(written, "file"))
	case failed:
		fmt.Fprintf(&b, "Changed %s.", text.Count(written, "file"))
	case in.Remove && written == 0:
		b.WriteString("Nothing to remove.")
	case in.Remove:
		fmt.Fprintf(&b, "Removed belay from %s.", text.Count(written, "file"))
	case written == 0:
		fmt.Fprintf(&b, "Nothing to change for %s.", agents)
	default:
		fmt.Fprintf(&b, "Installed for %s. An agent that is running must be started again.", agents)
	}
	for _, step := range in.Next {
		b.WriteString("\n- " + step)
	}
	return b.String()
}

// holds says what belay has in a file, unless the file's name does.
func holds(kinds []install.Kind) string {
	var names []string
	for _, kind := range kinds {
		if kind == install.Skill {
			return ""
		}
		names = append(names, string(kind))
	}
	return " (" + text.List(names) + ")"
}
