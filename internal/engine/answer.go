package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// answered folds the end of the open step into the state.
func (s *State) answered(p *Progress, a *Answer, now time.Time) {
	step := p.Step
	p.Step, p.Last, p.Dirty, p.Rewrites = nil, step.Kind, true, 0
	p.Cost, s.RunCost = p.Cost.Plus(a.Cost), s.RunCost.Plus(a.Cost)
	if step.Kind.Judges() && !p.Attended {
		p.Restore = p.Audit.Tree
	}
	if a.Outcome != Limited {
		s.Limits = 0
	}
	if step.Kind == Fix && p.Fault == nil && a.Outcome != Failed {
		// Half a fix can hide its fault, as a file that was emptied has no conflict
		// markers. The fault stands until an agent says that it is done.
		p.Fault = step.Fault
	}

	switch a.Outcome {
	case GaveUp:
		p.Blocked = &Fault{Message: a.Reason}
		p.Claimed = p.Claimed && !step.Kind.attempts()
	case Deferred:
		p.Deferred = append(p.Deferred, p.Row)
		p.Row, p.Claimed, p.Fault, p.Attempts = "", false, nil, 0
	case Done, Failed:
		switch {
		case step.Kind.Judges():
			s.judged(p, step, a.Verdict)
		case step.Kind == Memory:
			p.Remembered = true
		default:
			s.worked(p, step, a)
		}
	case Lost:
		// The attempt stays spent, so that a step that brings the machine down
		// is not tried for ever.
	case Cut, Limited, Unusable, Overrun:
		s.excuse(p, step, a, now)
	}
}

// excuse ends a step that failed through no fault of the work.
func (s *State) excuse(p *Progress, step *Step, a *Answer, now time.Time) {
	if step.Kind.attempts() {
		p.Attempts = max(0, p.Attempts-1)
	}
	switch a.Outcome {
	case Limited:
		s.RunSteps--
		s.limited(a, now)
	case Unusable:
		s.Unusable = a.Reason
	case Overrun:
		// An agent that was stopped at its allowance may report a little less.
		short := max(0, step.Allowance.USD-a.Cost.USD)
		p.Cost.USD += short
		s.RunCost.USD += short
	}
}

// limited sets the time before which no step opens.
func (s *State) limited(a *Answer, now time.Time) {
	if s.Limits == 0 {
		s.LimitedSince = now
	}
	// Steps that were running side by side meet the same limit: count it once.
	if s.Limits == 0 || !now.Before(s.WaitUntil) {
		s.Limits++
	}
	until := a.Reset
	if !until.After(now) {
		const first, longest = 2 * time.Second, 15 * time.Minute
		until = now.Add(min(first<<min(2*(s.Limits-1), 10), longest))
	}
	if until.After(s.WaitUntil) {
		s.WaitUntil = until
	}
	if s.WaitUntil.Sub(s.LimitedSince) > LongestWait {
		s.Unusable = fmt.Sprintf("its rate limit lasts until %s, and belay waits %.0f hours at most",
			s.WaitUntil.Format("2006-01-02 15:04 MST"), LongestWait.Hours())
	}
}

func (s *State) worked(p *Progress, step *Step, a *Answer) {
	if step.Kind == Fix {
		p.Mending = p.Fault
	}
	if a.Outcome == Failed {
		if p.Fault == nil || p.Fault.Kind == AgentFailed {
			p.Fault = &Fault{Kind: AgentFailed, Message: a.Reason, Output: a.Output}
		}
		return
	}
	p.Claimed, p.Fault = true, nil
	if a.Summary != "" {
		p.Summary = a.Summary
	}
	if s.Run.Handoff {
		for _, h := range a.Handed {
			p.Handed = append(slices.DeleteFunc(p.Handed, func(g Handoff) bool { return g.Task == h.Task }), h)
		}
	}
}

func (s *State) judged(p *Progress, step *Step, v *Verdict) {
	// A bare "passed" is no ruling on changed tests.
	if v == nil || v.Passed && len(v.Evidence) == 0 && step.Fault != nil && step.Fault.Kind == TestsChanged {
		p.Silent++
		return
	}
	p.Silent = 0
	switch {
	case !v.Passed:
		name := map[StepKind]string{Review: "review", CrossCheck: "cross-check", Final: "final review"}[step.Kind]
		p.Fault = &Fault{Kind: ReviewFailed, Message: "the " + name + " fails", Output: strings.Join(v.Evidence, "\n")}
		s.yield(p)
	case step.Kind == CrossCheck:
		p.CrossChecked = true
	default:
		p.Reviewed = true
		if step.Fault != nil && step.Fault.Kind == TestsChanged {
			p.Excused = p.Audit.TestsID
		}
	}
}
