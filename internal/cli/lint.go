package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/config"
	"belay/internal/execution"
	"belay/internal/exit"
	"belay/internal/plan"
	"belay/internal/text"
)

// A lintReport is what lint prints under --json.
type lintReport struct {
	Plan     string         `json:"plan"`
	Valid    bool           `json:"valid"`
	Findings []plan.Finding `json:"findings"`
}

func lintCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "lint [PLAN]",
		GroupID: groupPlan,
		Short:   "Say what is wrong with a plan, or likely to go wrong",
		Long: `Lint prints each finding as file:line. An error keeps the plan from being run,
and makes lint exit 2; a warning is advice. It changes nothing, runs no command
and needs no repository.`,
		Example:           `  belay lint plan.md`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completePlans,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := openPlan(args)
			if err != nil {
				return err
			}
			settings, err := config.Load(p.Root)
			if err != nil {
				return err
			}
			f, errs := p.File, len(p.File.Errors())
			report := lintReport{Plan: f.Name, Valid: errs == 0, Findings: []plan.Finding{}}
			var words strings.Builder
			for _, finding := range f.Lint(len(execution.Checks(p.Root, f, settings)) > 0) {
				fmt.Fprintf(&words, "%s: %s: %s\n", f.Place(finding), finding.Severity, text.Line(finding.Message))
				finding.File, finding.Line = cmp.Or(finding.File, f.Name), max(finding.Line, 1)
				report.Findings = append(report.Findings, finding)
			}
			fmt.Fprintf(&words, "%s has %s, %s and %s.", text.Line(f.Name), text.Count(len(f.Phases), "phase"),
				text.Count(errs, "error"), text.Count(len(report.Findings)-errs, "warning"))
			if err := show(cmd, report, words.String()); err != nil || report.Valid {
				return err
			}
			return exit.Refused.Silent()
		},
	}
}
