package planfile

import (
	"slices"

	"belay/internal/plan"
	"belay/internal/text"
)

// Lint returns the plan's findings, and warnings of what is likely to go wrong
// when it is run. hasChecks says whether the settings or the project supply a
// plan-wide check.
func (f *File) Lint(hasChecks bool) []plan.Finding {
	findings := slices.Clone(f.Findings)
	hasChecks = hasChecks || len(f.Checks) > 0
	for _, p := range f.Phases {
		if p.State.Finished() {
			continue
		}
		warn := func(format string, args ...any) {
			w := plan.Warnf(p.Line, format, args...)
			w.File = p.File
			findings = append(findings, w)
		}
		own := len(p.Checks) > 0 || slices.ContainsFunc(p.Tasks, func(t plan.Task) bool { return len(t.Checks) > 0 })
		switch {
		case hasChecks:
		case p.TestDriven || p.ExpectFailing:
			warn("phase %s needs checks that fail, and there is no check; name one under \"## Validation Commands\" or in belay.yaml", p.ID)
		case !own:
			warn("phase %s has no check, so nothing that belay runs can show it is done; add a line such as Verify: `make test`", p.ID)
		}
		if !own && len(p.Criteria) == 0 {
			warn("phase %s has no criterion and no check of its own, so it is reviewed against its tasks alone; add a \"Done when:\" line", p.ID)
		}
		if len(p.Tasks) == 0 && f.Format == plan.Checklist {
			warn("phase %s has no box, so it is open whatever its text says; if it is finished, add a ticked one", p.ID)
		}
	}
	for _, t := range f.Strays {
		findings = append(findings, plan.Warnf(t.Line, "this box is outside every phase, so it will not be run: %s", text.Head(t.Text, 60)))
	}
	if f.Blocks != nil {
		findings = append(findings, f.Blocks.Review()...)
	}
	sortFindings(findings)
	return findings
}
