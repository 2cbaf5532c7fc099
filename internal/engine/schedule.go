package engine

import (
	"cmp"
	"slices"

	"belay/internal/plan"
)

// settled reports whether nothing of the phase is left for an agent.
func (s *State) settled(ph *plan.Phase) bool {
	if s.Progress(ph.ID) != nil {
		return false
	}
	if ph.State.Finished() {
		return true
	}
	handed := Progress{Handed: s.Handed[ph.ID]}
	return len(handed.Handed) > 0 &&
		!slices.ContainsFunc(ph.Tasks, func(t plan.Task) bool { return t.Pending() && !handed.handed(t.ID) })
}

// Left returns the phases that an agent has still to work on, in order.
func (s *State) Left(pl *plan.Plan) []*plan.Phase {
	var left []*plan.Phase
	for i := range pl.Phases {
		if !s.settled(&pl.Phases[i]) {
			left = append(left, &pl.Phases[i])
		}
	}
	return left
}

// ready returns those of the phases left whose dependencies are settled.
func ready(left []*plan.Phase) []*plan.Phase {
	var waiting map[string]bool
	var free []*plan.Phase
	for i, ph := range left {
		if ph.DependenciesNamed && waiting == nil {
			waiting = make(map[string]bool, len(left))
			for _, other := range left {
				waiting[other.ID] = true
			}
		}
		if ph.DependenciesNamed && !slices.ContainsFunc(ph.DependsOn, func(id string) bool { return waiting[id] }) ||
			!ph.DependenciesNamed && i == 0 {
			free = append(free, ph)
		}
	}
	// A cycle is lint's to report. The order of the file still runs.
	if len(free) == 0 && len(left) > 0 {
		return left[:1]
	}
	return free
}

// First returns the phase that a run with one job takes next, or nil.
func (s *State) First(pl *plan.Plan) *plan.Phase {
	for _, p := range s.Open {
		if ph := pl.Phase(p.ID); ph != nil && p.Dir == "" {
			return ph
		}
	}
	if free := ready(s.Left(pl)); len(free) > 0 {
		return free[0]
	}
	return nil
}

// held reports whether the phase waits for a person's approval.
func (s *State) held(ph *plan.Phase) bool {
	return ph.NeedsApproval && !slices.Contains(s.Approved, ph.ID) && s.Progress(ph.ID) == nil
}

// ExpectedFailing reports whether the plan-wide checks should be failing now,
// because the last phase that was done wrote tests first.
func (s *State) ExpectedFailing(pl *plan.Plan) bool {
	for i := range pl.Phases {
		if !pl.Phases[i].ExpectFailing || pl.Phases[i].State != plan.Done {
			continue
		}
		// The next phase that is not skipped is the one to make them pass.
		after := pl.Phases[i+1:]
		if j := slices.IndexFunc(after, func(ph plan.Phase) bool { return ph.State != plan.Skipped }); j >= 0 && after[j].State != plan.Done {
			return true
		}
	}
	return false
}

// EndsFailing returns the tests-first phase that the plan would end with, as no
// later one is left to make its tests pass, or nil.
func EndsFailing(pl *plan.Plan) *plan.Phase {
	for i := range slices.Backward(pl.Phases) {
		if ph := &pl.Phases[i]; ph.State != plan.Skipped {
			if ph.ExpectFailing {
				return ph
			}
			break
		}
	}
	return nil
}

// alone reports whether the next phase must have the tree to itself: while the
// plan-wide checks fail, no other phase could land.
func (d decision) alone() bool {
	return d.Run.Jobs <= 1 || d.Run.FixFirst && d.RunPhases == 0 || d.ExpectedFailing(d.plan)
}

// apart reports whether the next phase gets a worktree of its own.
func (d decision) apart() bool {
	// Work that is in the user's tree already is finished there.
	return !d.alone() && (!d.Run.Adopt || d.RunPhases > 0)
}

// parked reports whether a phase that is under way will do nothing more until a
// person steps in. One at its cap may still get through its checks and land.
func (d decision) parked(p *Progress) bool {
	return d.blocked(p, d.plan.Phase(p.ID)) || d.overCap(p) && p.Step == nil && d.phase(p) == nil
}

// startable returns the phases to begin now.
func (d decision) startable() []*plan.Phase {
	if d.Run.Driver == Implement && d.RunPhases > 0 {
		return nil
	}
	slots := d.Run.Jobs
	for _, p := range d.Open {
		if p.Dir == "" || p.ExpectFailing {
			return nil
		}
		if !d.parked(p) {
			slots--
		}
	}
	left := d.Left(d.plan)
	free := ready(left)
	waits := func(ph *plan.Phase) bool { return d.Progress(ph.ID) != nil || ph.State == plan.Blocked || d.held(ph) }
	if len(free) == 0 || slots <= 0 {
		return nil
	}
	if !d.apart() {
		if waits(free[0]) || slots < d.Run.Jobs {
			return nil
		}
		return free[:1]
	}

	// No phase overtakes one that writes tests first, and that starts only when it
	// can be alone.
	if i := slices.IndexFunc(left, func(ph *plan.Phase) bool { return ph.ExpectFailing }); i >= 0 {
		earlier := slices.DeleteFunc(slices.Clone(free), func(ph *plan.Phase) bool { return !slices.Contains(left[:i], ph) })
		switch {
		case len(earlier) > 0:
			free = earlier
		case slots == d.Run.Jobs:
			free = free[:1]
		default:
			return nil
		}
	}
	free = slices.DeleteFunc(slices.Clone(free), waits)
	if len(free) > 1 {
		chain := chains(left)
		slices.SortStableFunc(free, func(a, b *plan.Phase) int { return cmp.Compare(chain[b.ID], chain[a.ID]) })
	}
	return free[:min(slots, len(free))]
}

func (d decision) finalIsNext() bool {
	return d.FinalDue && d.Run.takesFinal() && len(d.Open) == 0 && d.plan.Next() == nil
}

// chains returns, for each phase, the length of the longest chain that starts
// with it and goes on through the phases that wait for it.
func chains(phases []*plan.Phase) map[string]int {
	waiters := make(map[string][]string, len(phases))
	// A phase that names no dependencies waits for all earlier ones. An edge from
	// each of those to the first such phase after it says the same.
	nextImplicit := ""
	for _, ph := range slices.Backward(phases) {
		if nextImplicit != "" {
			waiters[ph.ID] = append(waiters[ph.ID], nextImplicit)
		}
		if !ph.DependenciesNamed {
			nextImplicit = ph.ID
			continue
		}
		for _, id := range ph.DependsOn {
			waiters[id] = append(waiters[id], ph.ID)
		}
	}
	length := make(map[string]int, len(phases))
	var measure func(id string) int
	measure = func(id string) int {
		if length[id] == 0 {
			length[id] = 1 // ends a cycle
			longest := 0
			for _, waiter := range waiters[id] {
				longest = max(longest, measure(waiter))
			}
			length[id] = longest + 1
		}
		return length[id]
	}
	for _, ph := range slices.Backward(phases) {
		measure(ph.ID)
	}
	return length
}

// LongestChain returns the number of rounds that the phases take with as many
// jobs as they can use.
func LongestChain(phases []*plan.Phase) int {
	longest := 0
	for _, n := range chains(phases) {
		longest = max(longest, n)
	}
	return min(longest, len(phases))
}
