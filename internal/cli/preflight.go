package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/plan"
	"belay/internal/text"
	"belay/internal/version"
)

// preflight is the first event of a run's stream, and the first screen of its output.
type preflight struct {
	Event   string `json:"event"`
	Version string `json:"version"`
	Plan    string `json:"plan"`
	Summary string `json:"summary,omitempty"`
	Root    string `json:"root"`
	Branch  string `json:"branch"`
	Agent   string `json:"agent"`

	Phases int    `json:"phases"`
	Left   int    `json:"left"`
	First  string `json:"first,omitempty"`
	Chain  int    `json:"longest_chain,omitempty"`
	Jobs   int    `json:"jobs"`

	Checks    []string `json:"checks"`
	Found     bool     `json:"checks_found"`
	OwnChecks []string `json:"phase_checks,omitempty"`
	Waived    []string `json:"waived,omitempty"`
	Setup     []string `json:"setup,omitempty"`
	OnStop    string   `json:"on_stop,omitempty"`

	Adopted   []string `json:"adopted,omitempty"`
	Untracked []string `json:"untracked,omitempty"`
	Hints     []string `json:"hints,omitempty"`
}

// showPreflight prints what a run is about to do. Unless it is asked for all, it
// keeps to one screen.
func showPreflight(cmd *cobra.Command, x *execution.Execution, pre *execution.Preflight, all bool) error {
	file, run := x.File(), pre.Run
	p := preflight{
		Event: "preflight", Version: version.Version, Plan: file.Name, Root: pre.Root, Branch: run.Branch,
		Agent:  cmp.Or(run.Agent, "none found"),
		Phases: len(file.Phases), Left: len(pre.Left), Chain: pre.Chain, Jobs: run.Jobs,
		Checks: append([]string{}, run.Checks...), Found: run.Discover, OwnChecks: execution.OwnChecks(pre.Left), Waived: run.Waived,
		OnStop: x.Settings.OnStop, Adopted: pre.Adopted, Untracked: pre.Untracked, Hints: pre.Hints,
	}
	if run.Agent == "command" {
		p.Agent = x.Settings.AgentCmd
	}
	if pre.First != nil {
		p.First = engine.Subject(pre.First)
	}
	if run.Jobs > 1 || run.Home != "" {
		p.Setup = x.Settings.Setup
	}
	if run.Driver == engine.Implement && pre.First != nil {
		p.Summary = cmp.Or(file.Summary, file.Title)
		p.OwnChecks = execution.OwnChecks([]*plan.Phase{pre.First})
	}
	return show(cmd, p, p.words(all))
}

func (p *preflight) words(all bool) string {
	var b strings.Builder
	row := func(label string, values ...string) {
		const most = 6
		if rest := len(values) - most; !all && rest > 1 {
			values = append(values[:most:most], fmt.Sprintf("and %d more, which --dry-run lists", rest))
		}
		for _, value := range values {
			if value != "" {
				fmt.Fprintf(&b, "  %-10s %s\n", label, text.Line(value))
				label = ""
			}
		}
	}
	fmt.Fprintf(&b, "belay %s\n", p.Version)
	row("plan", fmt.Sprintf("%s: %d of %s left", p.Plan, p.Left, text.Count(p.Phases, "phase")))
	row("summary", p.Summary)
	row("first", p.First)
	row("root", p.Root)
	row("branch", p.Branch)
	row("agent", p.Agent)
	switch {
	case len(p.Checks) > 0 && p.Found:
		row("checks", append(slices.Clip(p.Checks), "(found in the project, as the plan names none)")...)
	case len(p.Checks) > 0:
		row("checks", p.Checks...)
	case len(p.OwnChecks) > 0:
		row("checks", "none for the whole plan")
	default:
		row("checks", "none: no check is named or found, so only a review can verify the work. Name one with --check")
	}
	row("by phase", p.OwnChecks...)
	row("waived", p.Waived...)
	row("setup", p.Setup...)
	row("on stop", p.OnStop)
	row("jobs", p.schedule())
	row("adopted", text.List(p.Adopted))
	if len(p.Untracked) > 0 {
		row("untracked", text.List(p.Untracked)+": left out of the commits, unless you --adopt them")
	}
	row("note", p.Hints...)
	return b.String()
}

// schedule says what running phases side by side does, or would, save.
func (p *preflight) schedule() string {
	if p.Chain == 0 || p.Left < 2 {
		return ""
	}
	chain := "the longest chain is " + text.Count(p.Chain, "phase")
	if p.Chain == p.Left {
		return "1; " + chain + ", so more jobs would save nothing"
	}
	rounds := func(jobs int) int { return max(p.Chain, (p.Left+jobs-1)/jobs) }
	said := fmt.Sprintf("%d; %s: %s", p.Jobs, chain, text.Count(rounds(p.Jobs), "round"))
	if enough := (p.Left + p.Chain - 1) / p.Chain; rounds(enough) < rounds(p.Jobs) {
		said += fmt.Sprintf(", or at best %d with --jobs %d", rounds(enough), enough)
	}
	return said
}
