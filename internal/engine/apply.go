package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/plan"
)

const (
	// notesKept is how many notes reach later steps, so that briefs stay small.
	notesKept = 8
	// mostRewrites is how often checks and hooks may change the work between two
	// steps before belay stops taking their changes in.
	mostRewrites = 2
)

// Apply folds the event into the state.
func (s *State) Apply(e Event) {
	switch e.Kind {
	case Started:
		s.start(e.Run)
	case Stopped:
		s.Live = false
		// After an abort the work tree is the user's, even in a conversation.
		for _, p := range s.Open {
			p.Stale = p.Stale || e.Stop.Reason == Interrupted
		}
	case Began:
		s.begin(e.Phase, e.Begin)
	case Noted:
		s.Notes = append(without(s.Notes, []string{e.Text}), e.Text)
		s.Notes = s.Notes[max(0, len(s.Notes)-notesKept):]
	case Approved:
		s.Approved = union(s.Approved, []string{e.Phase})
	case Retried:
		s.retry()
	case Moved:
		s.move(e.Commit.ID)
	case Undone:
		s.move(e.Commit.Parent)
		delete(s.Handed, e.Phase)
	default:
		if p := s.Progress(e.Phase); p != nil {
			s.advance(p, e)
		}
	}
}

func (s *State) start(run *Run) {
	// A crash does not refill the budget.
	if !s.Live || s.Run.Driver != run.Driver {
		s.RunCost = Cost{}
	}
	s.Run, s.Live, s.Landing = *run, true, ""
	s.RunSteps, s.RunPhases = 0, 0
	s.Limits, s.WaitUntil, s.Unusable = 0, time.Time{}, ""
	s.move(run.Head)
	for _, p := range s.Open {
		if !p.ToLand {
			p.Made = nil
		}
		// Between runs the plan and the settings are the user's to change. In a
		// conversation the agent can reach them, so there they stay frozen.
		if run.Driver.Unattended() {
			p.Stale, p.Dirty = true, true
		}
	}
}

// move notes that the branch is at head.
func (s *State) move(head string) {
	s.Tip = head
	if s.Uncommitted != nil && s.Uncommitted.Head != head {
		s.Uncommitted = nil
	}
	for _, p := range s.Open {
		if p.Head == head {
			continue
		}
		if p.ToLand {
			p.Made, p.ToLand = nil, false
		}
		if p.Dir == "" {
			p.Head, p.Made, p.Dirty = head, nil, true
		}
	}
}

func (s *State) begin(id string, b *Begin) {
	p := s.Progress(id)
	if p == nil {
		p = &Progress{ID: id, Audit: Audit{Tree: b.From}, Dirty: len(b.Adopted) > 0}
		if b.Final {
			p.Claimed, p.Attempts = true, 1
		}
		s.Open = append(s.Open, p)
	} else {
		p.Dirty = true
	}
	p.Begin, p.Stale = *b, false
	if s.Base == "" {
		s.Base = b.Head
	}
}

func (s *State) retry() {
	// Tasks left to a person go back to the agent only if there is nothing else to retry.
	if len(s.Open) == 0 {
		s.Handed = nil
	}
	for _, p := range s.Open {
		p.afresh()
	}
}

// afresh gives the phase new attempts after a person has stepped in. They may
// have mended it, so work that was claimed is checked before an agent is paid
// for. A conversation gets its step again.
func (p *Progress) afresh() {
	p.Claimed = p.Claimed && (!p.Attended || p.Final || !p.Last.attempts())
	p.Attempts, p.Silent, p.Rewrites, p.Cost = 0, 0, 0, Cost{}
	p.Fault, p.Mending, p.Stalled, p.Blocked, p.Shown = nil, nil, false, nil, false
	p.Proof.OriginalsRun, p.Proof.Originals = false, nil
	p.Stale, p.Mended, p.Dirty = true, true, true
}

func (s *State) advance(p *Progress, e Event) {
	switch e.Kind {
	case Resumed:
		p.Dirty = true
	case Amended:
		p.Claimed, p.Attempts = false, 0
	case Marked:
		s.marked(p, e.Mark)
	case Skipped:
		p.afresh()
		p.Deferred = without(p.Deferred, e.Mark.Tasks)
		if slices.Contains(e.Mark.Tasks, p.Row) {
			p.Row, p.Claimed = "", false
		}
	case StepOpened:
		s.Steps, s.RunSteps = e.Step.ID, s.RunSteps+1
		p.Step, p.Unguarded, p.Attended = e.Step, true, !s.Run.Driver.Unattended()
		p.Row, p.Made, p.ToLand = e.Step.Task, nil, false
		if e.Step.Kind.attempts() {
			p.Attempts++
		}
	case StepEnded:
		if p.Step != nil {
			s.answered(p, e.Answer, e.Time)
		}
	case Audited:
		s.audited(p, e.Audit)
	case Checking:
		p.CheckingSince = e.Time
	case Checked:
		s.checked(p, e.Checks)
	case GaveOut:
		p.Blocked = e.Fault
	case Queued:
		s.Landing = p.ID
	case Combined:
		p.combined(e.Merge)
	case Committing:
		p.InCommit = true
	case Rejected:
		s.rejected(p, e.Commit)
	case Committed:
		p.InCommit, p.Made, p.ToLand = false, e.Commit, true
	case Finished:
		s.finished(p, e.Commit)
	case Dropped:
		s.close(p)
	}
}

func (s *State) marked(p *Progress, m *plan.Mark) {
	switch m.State {
	case plan.Started:
		p.Together = p.Together || len(m.Tasks) == 0
	case plan.Done:
		p.Row, p.Deferred, p.Claimed, p.Attempts = "", nil, false, 0
		p.Reviewed = false
	case plan.Blocked:
		p.Shown = true
		if p.Blocked == nil {
			p.Blocked = &Fault{Message: m.Reason}
		}
		s.yield(p)
	}
}

// yield gives up the phase's turn to land.
func (s *State) yield(p *Progress) {
	if s.Landing == p.ID {
		s.Landing = ""
	}
}

func (s *State) audited(p *Progress, a *Audit) {
	changed := a.Tree != p.Audit.Tree
	if changed {
		p.Proof = Proof{}
	}
	if p.Unguarded && p.Last.attempts() || p.Mended {
		p.Reviewed = p.Reviewed && !changed
		p.CrossChecked = p.CrossChecked && !changed
	}
	// A second `done` may be no more than a retry after a shell's time limit, so
	// in a conversation it spends an attempt but is no stall.
	if p.Unguarded && p.Mending != nil && s.Run.Driver != Conversation {
		p.Stalled = !changed && slices.Equal(a.Secrets, p.Audit.Secrets) && slices.Equal(a.Dependencies, p.Audit.Dependencies)
		// A check may pass now, say once a package is installed. The same work
		// is not put to a reviewer twice.
		if p.Stalled && p.Mending.Kind == ReviewFailed {
			p.Fault = p.Mending
		}
	}
	p.Audit, p.Conflicts = *a, a.Conflicts
	p.Dirty, p.Unguarded, p.Mended, p.Restore, p.Mending = false, false, false, "", nil
	p.CheckingSince, p.InCommit = time.Time{}, false
}

func (s *State) checked(p *Progress, c *Checks) {
	p.CheckingSince = time.Time{}
	if len(c.Rewrote) > 0 {
		p.Rewrites++
		p.Dirty = true
		return
	}
	failure := c.Failure()
	switch c.Purpose {
	case MustPass:
		for _, r := range c.Results {
			if r.Passed {
				p.Proof.Passed = append(p.Proof.Passed, r.Command)
			}
			if r.Flaky {
				p.Proof.Flaky = append(p.Proof.Flaky, r.Command)
			}
		}
		if failure != nil {
			p.Fault = &Fault{Kind: CheckFailed, Message: failed(failure), Output: failure.Output}
			s.yield(p)
		}
	case Originals:
		p.Proof.OriginalsRun = true
		if failure != nil {
			p.Proof.Originals = &Fault{
				Kind:    TestsChanged,
				Message: fmt.Sprintf("%s changed, and with the originals %s", strings.Join(p.Audit.Tests, ", "), failed(failure)),
				Output:  failure.Output,
			}
		}
	case AsCommitted:
		p.Proof.SelfContained = failure == nil
		if failure != nil {
			p.leansOnOutsiders(failure)
			s.yield(p)
		}
	case MustFail:
		p.checkedFailing(c, failure)
	}
}

// leansOnOutsiders notes a check that passes only with files that stay out of
// the commit. An agent can mend what it hid, but the user's files are theirs to add.
func (p *Progress) leansOnOutsiders(failure *Result) {
	f := &Fault{Kind: LeftOut, Output: failure.Output, Message: fmt.Sprintf("%s without %s, which would not be committed",
		failed(failure), strings.Join(union(p.Audit.Hidden, p.Audit.Late), ", "))}
	if len(p.Audit.Hidden) > 0 {
		p.Fault = f
	} else {
		p.Blocked = f
	}
}

func (p *Progress) checkedFailing(c *Checks, failure *Result) {
	// Nothing can be seen to fail if there is no check, or if the work was taken
	// over with its code written already.
	unprovable := len(c.Commands) == 0 || len(p.Adopted) > 0
	switch {
	case p.goal() == Red && (failure != nil || unprovable):
		p.RedFrom, p.RedTree, p.RedProved = p.From, p.Audit.Tree, failure != nil
		p.Claimed, p.Attempts, p.Stalled = false, 0, false
	case failure != nil:
		p.Proof.Failing = failure.Command
	default:
		p.Fault = &Fault{Kind: NothingFails, Message: "the new tests must fail, yet every check passes"}
	}
}

func failed(r *Result) string {
	if r.TimedOut {
		return fmt.Sprintf("`%s` runs out of time", r.Command)
	}
	return fmt.Sprintf("`%s` fails", r.Command)
}

func (p *Progress) combined(m *Merge) {
	p.Head, p.From, p.Restore, p.Conflicts, p.Dirty = m.Head, m.From, m.Tree, m.Conflicts, true
	p.Made, p.ToLand = nil, false
	// A conflict is no failure of the work, so it gets attempts of its own.
	if len(m.Conflicts) > 0 {
		p.Attempts, p.Stalled = 0, false
	}
}

func (s *State) rejected(p *Progress, c *Commit) {
	p.InCommit, p.Dirty, p.Made, p.ToLand = false, true, nil, false
	if c.ID != "" {
		p.Made = c
	}
	if len(c.Rewrote) > 0 && p.Rewrites <= mostRewrites {
		p.Rewrites++
		return
	}
	p.Fault = &Fault{Kind: HookFailed, Message: "a commit hook fails", Output: c.Output}
	if c.ID != "" {
		p.Fault.Message = "a commit hook rewrites " + strings.Join(c.Rewrote, ", ") + " every time"
	}
	s.yield(p)
}

func (s *State) finished(p *Progress, c *Commit) {
	s.close(p)
	s.RunPhases++
	s.Approved = without(s.Approved, []string{p.ID})
	if len(p.Handed) > 0 {
		if s.Handed == nil {
			s.Handed = map[string][]Handoff{}
		}
		s.Handed[p.ID] = p.Handed
	}
	switch {
	case c.ID != "":
		s.Tip, s.Uncommitted = c.ID, nil
	case s.Run.NoCommit:
		s.Uncommitted = &Uncommitted{Phase: p.ID, Head: p.Head, Tree: p.Audit.Tree}
	}
	if p.Final {
		s.FinalDue, s.Base = false, ""
	} else if p.Reviewed && s.Run.takesFinal() {
		s.FinalDue = true
	}
}

func (s *State) close(p *Progress) {
	s.yield(p)
	s.Open = slices.DeleteFunc(s.Open, func(q *Progress) bool { return q == p })
}

// takesFinal reports whether the run ends with a final review.
func (r *Run) takesFinal() bool {
	return r.Review != ReviewNever && !r.NoCommit && r.Driver != Conversation
}
