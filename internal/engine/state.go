package engine

import (
	"slices"
	"time"
)

// States holds the state of every plan that was run in one work tree.
type States struct {
	Plans map[string]*State
	// Last is the plan that was run last.
	Last string
}

// Of returns the state of the named plan.
func (ss *States) Of(name string) *State {
	if ss.Plans[name] == nil {
		if ss.Plans == nil {
			ss.Plans = map[string]*State{}
		}
		ss.Plans[name] = &State{Name: name}
	}
	return ss.Plans[name]
}

// Apply folds the event into the state of its plan.
func (ss *States) Apply(e Event) {
	if e.Kind == Started || e.Kind == Stopped {
		ss.Last = e.Plan
	}
	ss.Of(e.Plan).Apply(e)
}

// A State is what is under way in a plan. What is done is in the plan itself.
type State struct {
	Name string
	Run  Run
	// Live is set from a run's start until it stops. A crash leaves it set.
	Live bool
	// Open holds the phases that are under way, in the order they began.
	Open []*Progress

	// Base is the commit on which the plan's first phase built, and Tip the one
	// on which the next will.
	Base, Tip string
	// Landing is the phase whose turn it is to land.
	Landing string
	// Uncommitted is the last phase that was finished without a commit.
	Uncommitted *Uncommitted
	// FinalDue is set while a reviewed phase awaits the final review.
	FinalDue bool

	Notes    []string
	Approved []string
	// Handed holds, by phase, the tasks that were left to a person.
	Handed map[string][]Handoff

	// Steps counts every step of the plan.
	Steps int
	// RunSteps, RunPhases and RunCost count from the start of this run.
	RunSteps, RunPhases int
	RunCost             Cost

	// Limits counts the rate limits in a row, the first of them at LimitedSince.
	// No step opens before WaitUntil.
	Limits                  int
	LimitedSince, WaitUntil time.Time
	// Unusable says why the agent cannot be used.
	Unusable string
}

// Uncommitted is finished work that waits for the user to commit it.
type Uncommitted struct{ Phase, Head, Tree string }

// Progress is a phase that is under way.
type Progress struct {
	ID string
	Begin
	// Stale is set if the phase must be frozen anew before it goes on, and
	// Mended if a person has had a hand in its work since the last audit.
	Stale, Mended bool

	// Step is the open step, and Last the kind of the one before.
	Step *Step
	Last StepKind
	// Attended is set if the last step was taken in a conversation.
	Attended bool
	// Claimed is set once the agent says that the stage or the row is done.
	Claimed  bool
	Attempts int
	// Silent counts the reviews in a row that gave no verdict.
	Silent int
	Cost   Cost

	// Row is the row being worked on, and Deferred those that wait for it.
	Row      string
	Deferred []string
	// Together is set if belay started all the rows at once.
	Together bool

	// Audit describes the work as it was last seen. It is out of date if Dirty.
	Audit Audit
	Dirty bool
	// Unguarded is set from the opening of a step until its work is audited.
	Unguarded bool
	// Restore is the tree that must take the work's place.
	Restore string
	// Conflicts names the files that a merge left conflict markers in.
	Conflicts []string
	// Rewrites counts how often checks and hooks changed the work since a step.
	Rewrites int
	// CheckingSince is set while checks run, and InCommit while git commits.
	CheckingSince time.Time
	InCommit      bool

	Proof Proof
	// RedTree is the work as it was when its tests had been written, on top of
	// RedFrom. RedProved is set if belay saw them fail.
	RedFrom, RedTree string
	RedProved        bool
	// Excused is the TestsID of the test changes that a reviewer accepted.
	Excused                            string
	Reviewed, CrossChecked, Remembered bool

	// Fault is what must be mended next, and Mending what the last fix was for.
	Fault, Mending *Fault
	// Stalled is set if the last fix changed nothing.
	Stalled bool
	// Blocked says why the phase cannot go on; Shown is set once the plan says so.
	Blocked *Fault
	Shown   bool

	Summary string
	Handed  []Handoff
	// Made is a commit that belay holds: one to land, or one that a hook rewrote.
	Made   *Commit
	ToLand bool
}

// Proof is what belay has seen of one tree. A change of the tree voids it.
type Proof struct {
	Passed, Flaky []string
	// Failing is the check that failed when one had to.
	Failing string
	// OriginalsRun is set once the checks have run with the original tests, and
	// Originals holds their failure.
	OriginalsRun bool
	Originals    *Fault
	// SelfContained is set once they have passed without the files that stay out.
	SelfContained bool
}

// Progress returns the phase with the given id if it is under way, or nil.
func (s *State) Progress(id string) *Progress {
	if i := slices.IndexFunc(s.Open, func(p *Progress) bool { return p.ID == id }); i >= 0 {
		return s.Open[i]
	}
	return nil
}

// OpenStep returns the first step that awaits its answer, or nil.
func (s *State) OpenStep() *Step {
	for _, p := range s.Open {
		if p.Step != nil {
			return p.Step
		}
	}
	return nil
}

// goal is what the phase's present stage must reach.
func (p *Progress) goal() StepKind {
	switch {
	case p.Final:
		return Final
	case !p.TestDriven:
		return Work
	case p.RedTree == "":
		return Red
	default:
		return Green
	}
}

// union returns the lists joined, without repeats.
func union(lists ...[]string) []string {
	var all []string
	for _, list := range lists {
		for _, item := range list {
			if !slices.Contains(all, item) {
				all = append(all, item)
			}
		}
	}
	return all
}

// without returns list less the items of drop.
func without(list, drop []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(drop, item) })
}
