package cli

import (
	"time"

	"github.com/spf13/cobra"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/exit"
)

// settingFlags are flags that are laid over the settings. Each counts only if
// it was given.
type settingFlags struct {
	cmd *cobra.Command
	set []func(*config.Settings)
}

// setting adds a flag, by one of pflag's ...Var methods, for a field of the settings.
func setting[T any](f *settingFlags, define func(*T, string, T, string), name string, field func(*config.Settings) *T, usage string) {
	defaults := config.Default()
	value := new(T)
	define(value, name, *field(&defaults), usage)
	f.set = append(f.set, func(s *config.Settings) {
		if f.cmd.Flags().Changed(name) {
			*field(s) = *value
		}
	})
}

// agentFlags adds the flags that choose an agent and bound its steps.
func agentFlags(cmd *cobra.Command) *settingFlags {
	f, flags := &settingFlags{cmd: cmd}, cmd.Flags()
	flags.SortFlags = false
	setting(f, flags.StringVar, "agent", func(s *config.Settings) *string { return &s.Agent },
		"the agent's `NAME`: claude, codex, gemini or opencode (default: the first on PATH)")
	setting(f, flags.StringVar, "agent-cmd", func(s *config.Settings) *string { return &s.AgentCmd },
		"a shell `LINE` to run as the agent, with the brief on its standard input")
	setting(f, flags.StringVar, "model", func(s *config.Settings) *string { return &s.Model }, "the `MODEL` for the agent to use")
	setting(f, flags.DurationVar, "timeout", func(s *config.Settings) *time.Duration { return &s.Timeout }, "the time limit of a step")
	setting(f, flags.DurationVar, "idle-timeout", func(s *config.Settings) *time.Duration { return &s.IdleTimeout }, "how long an agent may be silent")
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(agent.Names(), cobra.ShellCompDirectiveNoFileComp))
	return f
}

// gateFlags adds the flags that say what a phase is held to.
func (f *settingFlags) gateFlags() {
	flags := f.cmd.Flags()
	setting(f, flags.StringVar, "review", func(s *config.Settings) *string { return &s.Review }, "`WHEN` to review a phase: auto, always or never")
	setting(f, flags.IntVar, "attempts", func(s *config.Settings) *int { return &s.Attempts }, "the attempts that a phase gets, fixes included")
	checks := flags.StringArray("check", nil, "a `COMMAND` that every phase must pass; may be repeated")
	f.set = append(f.set, func(s *config.Settings) { s.Checks = append(s.Checks, *checks...) })
	_ = f.cmd.RegisterFlagCompletionFunc("review", cobra.FixedCompletions([]string{"auto", "always", "never"}, cobra.ShellCompDirectiveNoFileComp))
}

// apply lays the flags over the settings.
func (f *settingFlags) apply(s *config.Settings) error {
	flags := f.cmd.Flags()
	switch byName, byLine := flags.Changed("agent"), flags.Changed("agent-cmd"); {
	case byName && byLine:
		return exit.Refused.Errorf("--agent and --agent-cmd each choose the agent: give one of them")
	case byName || byLine:
		s.Agent, s.AgentCmd = "", ""
	}
	for _, set := range f.set {
		set(s)
	}
	if flags.Changed("budget") && s.Budget <= 0 {
		return exit.Refused.Errorf("--budget must be more than 0 dollars")
	}
	return s.Validate()
}
