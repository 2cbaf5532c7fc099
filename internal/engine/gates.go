package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/internal/plan"
)

// gates takes claimed work through everything that stands between it and its
// commit, and returns the first deed that is still to do.
func (d decision) gates(p *Progress, ph *plan.Phase) Deed {
	if len(p.Audit.Submodules) > 0 {
		return d.block(p, "it changed files inside the repository "+strings.Join(p.Audit.Submodules, ", ")+
			", which cannot be committed from here")
	}
	if f := p.auditFault(); f != nil {
		return d.fix(p, ph, f)
	}
	if p.goal() == Red {
		_, mustFail := d.checks(p, ph)
		return RunChecks{Purpose: MustFail, Commands: mustFail, Revert: p.Rewrites >= mostRewrites}
	}

	// Work that no reviewer will see is checked once, on the combined tree.
	gates := []func(*Progress, *plan.Phase) (Deed, bool){d.check, d.judge, d.takeTurn}
	if !d.wantsReview(p, ph) {
		gates = []func(*Progress, *plan.Phase) (Deed, bool){d.takeTurn, d.check, d.judge}
	}
	for _, gate := range gates {
		if deed, passed := gate(p, ph); !passed {
			return deed
		}
	}
	if rows := d.rowsAtStake(p, ph); rows != nil {
		return SetMark{plan.Mark{Phase: p.ID, Tasks: rows, State: plan.Done, At: d.now}}
	}
	return d.commit(p, ph)
}

func (p *Progress) auditFault() *Fault {
	a := &p.Audit
	switch {
	case len(a.Conflicts) > 0:
		return &Fault{Kind: Conflict, Message: "there are conflict markers in " + strings.Join(a.Conflicts, ", ")}
	case len(a.Secrets) > 0:
		return &Fault{Kind: Unwanted, Message: "new files look like secrets: " + strings.Join(a.Secrets, ", ")}
	case len(a.Dependencies) > 0:
		return &Fault{Kind: Unwanted, Message: "new folders look like installed dependencies: " + strings.Join(a.Dependencies, ", ")}
	case p.redInDoubt() && (p.Proof.Originals != nil || len(without(a.Red, a.Suspect)) < len(a.Red)):
		// These tests are the proof of the block, so no reviewer can excuse this.
		f := &Fault{Kind: RedChanged, Message: "the tests that were seen to fail have been changed: " + strings.Join(a.Red, ", ")}
		if p.Proof.Originals != nil {
			f.Output = p.Proof.Originals.Output
		}
		return f
	case p.goal() == Red && a.Changed == 0:
		return &Fault{Kind: NoChange, Message: "no test was written"}
	default:
		return nil
	}
}

// checks returns the checks that must pass, and those of which one must fail.
func (d decision) checks(p *Progress, ph *plan.Phase) (mustPass, mustFail []string) {
	wide := without(union(p.PlanChecks, p.Audit.Found), d.Run.Waived)
	rows := d.rowsAtStake(p, ph)
	own := d.ownChecks(p, ph)
	if rows != nil {
		own = without(p.rowChecks(ph, rows), d.Run.Waived)
	}
	switch {
	case p.goal() == Red:
		return nil, union(wide, own)
	case !p.ExpectFailing:
		return union(wide, own), nil
	case rows != nil:
		return own, nil
	default:
		return without(own, wide), wide
	}
}

func (d decision) ownChecks(p *Progress, ph *plan.Phase) []string {
	return without(union(p.rowChecks(ph, nil), p.OwnChecks), d.Run.Waived)
}

// check is the gate of the checks.
func (d decision) check(p *Progress, ph *plan.Phase) (Deed, bool) {
	// The final review starts from a tree that has passed.
	if p.Final && p.Audit.Changed == 0 {
		return nil, true
	}
	mustPass, mustFail := d.checks(p, ph)
	revert := p.Rewrites >= mostRewrites
	// Among tests that are meant to fail, one that was weakened would not show.
	asBefore := mustPass
	if len(p.Audit.Suspect) > 0 {
		asBefore = union(mustPass, mustFail)
	}
	switch due := without(mustPass, p.Proof.Passed); {
	case len(due) > 0:
		return RunChecks{Purpose: MustPass, Commands: due, Revert: revert}, false
	case len(mustFail) > 0 && p.Proof.Failing == "":
		return RunChecks{Purpose: MustFail, Commands: mustFail, Revert: revert}, false
	case p.testsInDoubt() && len(asBefore) > 0 && !p.Proof.OriginalsRun:
		return RunChecks{Purpose: Originals, Commands: asBefore, Revert: true}, false
	case len(p.Audit.Hidden)+len(p.Audit.Late) > 0 && len(mustPass) > 0 && !p.Proof.SelfContained:
		return RunChecks{Purpose: AsCommitted, Commands: mustPass, Revert: true}, false
	default:
		return nil, true
	}
}

// testsInDoubt reports whether tests changed with nobody's leave.
func (p *Progress) testsInDoubt() bool {
	return len(p.Audit.Tests) > 0 && !p.AllowTestChanges && p.Audit.TestsID != p.Excused
}

func (p *Progress) redInDoubt() bool { return len(p.Audit.Red) > 0 && !p.AllowTestChanges }

// doubt returns what only a reviewer's word can put right, or nil.
func (d decision) doubt(p *Progress, ph *plan.Phase) *Fault {
	switch {
	case p.testsInDoubt() && p.Proof.Originals != nil:
		return p.Proof.Originals
	case p.Audit.Changed == 0 && !p.Final && !p.Reviewed && d.rowsAtStake(p, ph) == nil && len(d.ownChecks(p, ph)) == 0:
		return &Fault{Kind: NoChange, Message: "nothing was changed, and the phase has no check of its own to show that nothing had to be"}
	default:
		return nil
	}
}

// wantsReview reports whether the phase is reviewed even with nothing in doubt.
func (d decision) wantsReview(p *Progress, ph *plan.Phase) bool {
	switch {
	case d.Run.Review == ReviewNever, d.Run.Driver == Conversation, d.rowsAtStake(p, ph) != nil:
		return false
	case d.Run.Review == ReviewAlways, p.Final, d.plan.Format == plan.Blocks:
		return true
	default:
		return len(d.ownChecks(p, ph)) == 0 || len(p.Criteria)+len(ph.Criteria) > 0 || p.testsInDoubt() && len(p.Audit.Suspect) > 0
	}
}

// judge is the gate of the reviews, and of the memory bank that follows them.
func (d decision) judge(p *Progress, ph *plan.Phase) (Deed, bool) {
	doubt, wanted := d.doubt(p, ph), d.wantsReview(p, ph)
	var step Step
	switch {
	case doubt != nil && d.Run.Review == ReviewNever:
		return d.fix(p, ph, doubt), false
	case doubt != nil || wanted && !p.Reviewed:
		step = d.step(p, ph, Review)
		if p.Final {
			step.Kind = Final
		}
		if d.rowsAtStake(p, ph) != nil {
			step.Criteria = nil
		}
		step.Fault, step.Evidence = doubt, max(1, len(step.Criteria))
	case wanted && p.TestDriven && !p.CrossChecked:
		step = d.step(p, ph, CrossCheck)
		step.Criteria = nil
		for _, t := range ph.Tasks {
			step.Criteria = append(step.Criteria, t.Text)
		}
		step.Evidence = max(1, len(step.Criteria))
	case d.Run.Memory && d.plan.Format == plan.Blocks && !p.Final && !p.Remembered:
		return d.open(p, d.step(p, ph, Memory)), false
	default:
		return nil, true
	}
	if p.Silent >= d.Run.Attempts {
		reason := count(p.Silent, "review") + " gave no verdict"
		if doubt != nil {
			return d.blockOn(doubt, reason+", and "+doubt.Message), false
		}
		return d.block(p, reason), false
	}
	return d.open(p, step), false
}

// takeTurn is the gate of a phase in a worktree of its own. Such phases land
// one at a time, each on top of all that landed before it.
func (d decision) takeTurn(p *Progress, _ *plan.Phase) (Deed, bool) {
	switch {
	case p.Dir == "":
		return nil, true
	case slices.ContainsFunc(d.Open, func(q *Progress) bool { return q.Dir == "" }):
		// Landing would change the files and the branch under that phase's feet.
		return nil, false
	case d.Landing == "", d.Landing != p.ID && !d.overCap(p) && d.parked(d.Progress(d.Landing)):
		return Record{Event{Kind: Queued}}, false
	case d.Landing != p.ID:
		return nil, false
	case p.Head != d.Tip:
		return Combine{Onto: d.Tip}, false
	default:
		return nil, true
	}
}

func (d decision) commit(p *Progress, ph *plan.Phase) Deed {
	if p.Final && p.Audit.Changed == 0 {
		return Record{Event{Kind: Finished, Commit: &Commit{Verified: d.verified(p, ph)}}}
	}
	c := MakeCommit{
		Message:  p.Message,
		Verified: d.verified(p, ph),
		At:       d.now,
		Passed:   p.Proof.Passed,
		Revert:   p.Rewrites >= mostRewrites,
	}
	c.Marks = d.doneMarks(p, ph, c.Verified)
	if p.Made != nil {
		c.Reuse = p.Made.ID
	}
	return c
}

func (d decision) land(p *Progress, ph *plan.Phase) Deed {
	if deed, passed := d.takeTurn(p, ph); !passed {
		return deed
	}
	d.now = p.Made.At
	return Land{Commit: *p.Made, Marks: d.doneMarks(p, ph, p.Made.Verified)}
}

// doneMarks returns the marks that end the phase.
func (d decision) doneMarks(p *Progress, ph *plan.Phase, verified string) []plan.Mark {
	if p.Final {
		return nil
	}
	done := plan.Mark{Phase: p.ID, State: plan.Done, At: d.now, Summary: &plan.Summary{
		Changes:  cmp.Or(p.Summary, p.Audit.describe()),
		Verified: verified,
	}}
	if !d.Run.NoCommit {
		done.Summary.Commit, _, _ = strings.Cut(p.Message, "\n")
	}
	left := plan.Mark{Phase: p.ID, State: plan.Open, At: d.now}
	for _, t := range ph.Tasks {
		if t.Pending() && p.handed(t.ID) {
			left.Tasks = append(left.Tasks, t.ID)
		} else if t.Pending() {
			done.Tasks = append(done.Tasks, t.ID)
		}
	}
	switch {
	case len(left.Tasks) == 0:
		done.Tasks = nil
		return []plan.Mark{done}
	case len(done.Tasks) == 0:
		return []plan.Mark{left}
	default:
		return []plan.Mark{done, left}
	}
}

func (a *Audit) describe() string {
	const most = 6
	switch {
	case a.Changed == 0:
		return "No file changed"
	case a.Changed <= most:
		return strings.Join(a.Files, ", ")
	default:
		return fmt.Sprintf("%s and %d more", strings.Join(a.Files[:min(most, len(a.Files))], ", "), a.Changed-most)
	}
}

// verified says what really ran, and what the user set aside.
func (d decision) verified(p *Progress, ph *plan.Phase) string {
	var said []string
	add := func(when bool, what string) {
		if when {
			said = append(said, what)
		}
	}
	for _, check := range p.Proof.Passed {
		if slices.Contains(p.Proof.Flaky, check) {
			check += " (flaky: passed on the second try)"
		}
		said = append(said, check)
	}
	add(p.Proof.Failing != "", p.Proof.Failing+" (failing, as the plan expects)")
	add(p.RedProved, "tests seen to fail first")
	add(p.Reviewed && !p.Attended, "review")
	add(len(said) == 0, "none")
	add(d.Run.Review != ReviewNever && (d.Run.Driver == Conversation || p.Reviewed && p.Attended), "self-review by the agent in the conversation")
	add(len(p.Audit.Tests) > 0 && p.AllowTestChanges, "test changes allowed by the plan")
	add(len(p.Audit.Tests) > 0 && p.Audit.TestsID == p.Excused, "test changes accepted in review")
	for _, check := range union(p.PlanChecks, p.Audit.Found, p.OwnChecks, p.rowChecks(ph, nil)) {
		add(slices.Contains(d.Run.Waived, check), "waived: "+check)
	}
	for _, h := range p.Handed {
		said = append(said, "left to a person: task "+h.Task)
	}
	return strings.Join(said, "; ")
}
