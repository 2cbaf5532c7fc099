package engine

import (
	"cmp"
	"errors"
	"slices"

	"belay/internal/plan"
)

// nextRow returns the row that a conversation works on, or nil if every
// pending row is deferred.
func (d decision) nextRow(p *Progress, ph *plan.Phase) *plan.Task {
	rows := p.rowsLeft(ph)
	for _, wanted := range []func(*plan.Task) bool{
		func(t *plan.Task) bool { return t.ID == p.Row },
		func(t *plan.Task) bool { return t.ID == d.Run.Task },
		func(t *plan.Task) bool { return t.State == plan.Started },
		func(*plan.Task) bool { return true },
	} {
		if i := slices.IndexFunc(rows, wanted); i >= 0 {
			return rows[i]
		}
	}
	return nil
}

// rowsLeft returns the pending rows that are not deferred.
func (p *Progress) rowsLeft(ph *plan.Phase) []*plan.Task {
	var rows []*plan.Task
	for i, t := range ph.Tasks {
		if t.Pending() && !slices.Contains(p.Deferred, t.ID) {
			rows = append(rows, &ph.Tasks[i])
		}
	}
	return rows
}

// rowsAtStake returns the rows that a passing answer completes, or nil if it
// ends the phase.
func (d decision) rowsAtStake(p *Progress, ph *plan.Phase) []string {
	if !d.byRow(p) || len(p.rowsLeft(ph)) <= 1 {
		return nil
	}
	return append(slices.Clone(p.Deferred), d.nextRow(p, ph).ID)
}

// rowChecks returns the checks of the given rows, or with none given those of
// every row that is neither skipped nor left to a person.
func (p *Progress) rowChecks(ph *plan.Phase, rows []string) []string {
	if ph == nil {
		return nil
	}
	var checks []string
	for _, t := range ph.Tasks {
		if rows == nil && t.State != plan.Skipped && !t.Optional && !p.handed(t.ID) || slices.Contains(rows, t.ID) {
			checks = append(checks, p.RowChecks[t.ID]...)
		}
	}
	return checks
}

func (p *Progress) handed(task string) bool {
	return slices.ContainsFunc(p.Handed, func(h Handoff) bool { return h.Task == task })
}

// Unclear returns the rows among which the user must choose before a
// conversation can go on: those started by hand, if there are several.
func (s *State) Unclear(pl *plan.Plan, run *Run) []string {
	ph := pl.Next()
	if ph == nil || pl.Format != plan.Table || run.Driver.Unattended() || ph.State == plan.Blocked || s.Progress(ph.ID) != nil {
		return nil
	}
	var started []string
	for _, t := range ph.Tasks {
		if t.State == plan.Started {
			started = append(started, t.ID)
		}
	}
	if len(started) < 2 || slices.Contains(started, run.Task) {
		return nil
	}
	return started
}

// CanDefer says why the step cannot be deferred, or returns nil if it can.
func (s *State) CanDefer(pl *plan.Plan, step *Step) error {
	p, ph := s.Progress(step.Phase), pl.Phase(step.Phase)
	switch {
	case step.Task == "" || ph == nil:
		return errors.New("only a row of a status table can be deferred")
	case len(p.rowsLeft(ph)) <= 1:
		return errors.New("the last row of a phase cannot be deferred: no later row could make its checks pass")
	default:
		return nil
	}
}

// NextRow returns the row that a conversation takes next in a phase, or nil if
// its steps are not rows.
func (s *State) NextRow(pl *plan.Plan, ph *plan.Phase) *plan.Task {
	d, p := decision{State: s, plan: pl}, cmp.Or(s.Progress(ph.ID), &Progress{})
	if !d.byRow(p) {
		return nil
	}
	return d.nextRow(p, ph)
}
