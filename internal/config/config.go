// Package config reads belay's settings: the project's belay.yaml, over the
// user's own. Flags are laid over both by the command line.
package config

import "time"

// FileName is the name of a project's settings, at its root.
const FileName = "belay.yaml"

// Settings are everything that a user can set in a file.
type Settings struct {
	// Agent names the agent program. The default is the first on PATH.
	Agent string `yaml:"agent"`
	// AgentCmd is a shell line to run as the agent.
	AgentCmd string `yaml:"agent_cmd"`
	Model    string `yaml:"model"`
	// Network lets a sandboxed agent's commands reach the network.
	Network bool `yaml:"network"`

	// Checks are plan-wide checks.
	Checks []string `yaml:"checks"`
	// Setup are the commands that prepare a new worktree.
	Setup []string `yaml:"setup"`
	// Review is "auto", "always" or "never".
	Review   string `yaml:"review"`
	Attempts int    `yaml:"attempts"`
	Jobs     int    `yaml:"jobs"`

	// Timeout bounds a step, and IdleTimeout the silence within one.
	Timeout     time.Duration `yaml:"timeout"`
	IdleTimeout time.Duration `yaml:"idle_timeout"`
	// CheckTimeout bounds one check.
	CheckTimeout time.Duration `yaml:"check_timeout"`
	// Budget bounds a run in dollars, and PhaseBudget a phase. Zero means unset.
	Budget      float64 `yaml:"budget"`
	PhaseBudget float64 `yaml:"phase_budget"`

	BranchPrefix string `yaml:"branch_prefix"`
	// OnStop is a shell line to run when a run ends, blocks or waits for a person.
	OnStop string `yaml:"on_stop"`
}

// Default returns the settings that hold where no file says otherwise.
func Default() Settings {
	return Settings{
		Review:       "auto",
		Attempts:     3,
		Jobs:         1,
		Timeout:      60 * time.Minute,
		IdleTimeout:  20 * time.Minute,
		CheckTimeout: 30 * time.Minute,
		BranchPrefix: "belay/",
	}
}
