package flow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/execution"
	"belay/internal/git"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/plan/planfile"
	"belay/internal/verify"
)

// A validation is the outcome of running the checks.
type validation struct {
	passed bool
	// account says what really ran.
	account string
}

func (s *state) validate(ctx context.Context, r git.Repo) (validation, error) {
	settings, err := config.Load(r.Root)
	if err != nil {
		return validation{}, err
	}
	file, err := s.Workflow.plan(r)
	if err != nil {
		return validation{}, err
	}
	checks := withPhaseChecks(execution.Checks(r.Root, file, settings), file)
	if len(checks) == 0 {
		return validation{true, "Nothing was verified: no check is named or was found. Name them under `checks:` in " + config.FileName + "."}, nil
	}

	// A run must not change the tree under the checks.
	held, err := journal.Open(r.StateDir())
	if err != nil {
		return validation{}, err
	}
	defer held.Close()
	results, err := verify.Run(ctx, verify.Job{Dir: r.Root, StateDir: r.StateDir(), Commands: checks, Timeout: settings.CheckTimeout})
	if err != nil {
		return validation{}, err
	}
	var lines []string
	for _, result := range results {
		switch {
		case result.TimedOut:
			return validation{false, fmt.Sprintf("validation failed: `%s` ran out of time.\n%s", result.Command, result.Output)}, nil
		case !result.Passed:
			return validation{false, fmt.Sprintf("validation failed: `%s` exits %d.\n%s", result.Command, result.Code, result.Output)}, nil
		case result.Flaky:
			lines = append(lines, fmt.Sprintf("`%s` is flaky: it passed at the second try.", result.Command))
		default:
			lines = append(lines, fmt.Sprintf("`%s` passes.", result.Command))
		}
	}
	return validation{true, strings.Join(lines, "\n")}, nil
}

// withPhaseChecks adds the checks of the phases that are marked done, and their
// tasks'. Those of a tests-first phase held only at its own end.
func withPhaseChecks(checks []string, file *planfile.File) []string {
	if file == nil {
		return checks
	}
	add := func(state plan.State, commands []string) {
		for _, command := range commands {
			if state == plan.Done && !slices.Contains(checks, command) {
				checks = append(checks, command)
			}
		}
	}
	for _, phase := range file.Phases {
		if phase.ExpectFailing {
			continue
		}
		for _, task := range phase.Tasks {
			add(task.State, task.Checks)
		}
		add(phase.State, phase.Checks)
	}
	return checks
}
