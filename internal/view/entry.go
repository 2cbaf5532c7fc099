package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/text"
)

// Tone says how an entry is to be taken.
type Tone string

// The tones.
const (
	Heading Tone = "heading" // something begins
	Info    Tone = "info"
	Faint   Tone = "faint" // soon out of date
	Good    Tone = "good"
	Caution Tone = "caution"
	Bad     Tone = "bad"
)

// An Entry is one line of a plan's history.
type Entry struct {
	Time time.Time
	Kind engine.Kind
	// Phase is the label of the phase, or empty.
	Phase string
	Tone  Tone
	// Text is one line, and Aside its small print, such as time and cost.
	Text, Aside string
	// Detail is the output or the evidence behind it, of any number of lines.
	Detail string
	// Log is the file that holds more.
	Log string
}

// say returns a single entry.
func say(tone Tone, words string) []Entry { return []Entry{{Tone: tone, Text: text.Line(words)}} }

// sayWhy returns a single entry with its detail.
func sayWhy(tone Tone, words, detail string) []Entry {
	return []Entry{{Tone: tone, Text: text.Line(words), Detail: text.Plain(detail)}}
}

// describe puts an event into words, before it is folded in.
func (v *View) describe(p *Phase, e engine.Event) []Entry {
	switch e.Kind {
	case engine.Started:
		return say(Heading, runName(e.Run))
	case engine.Began:
		return v.began(e)
	case engine.Amended:
		return say(Info, "tasks were added to the phase")
	case engine.Marked:
		return marked(e.Mark)
	case engine.StepOpened:
		return opened(e.Step)
	case engine.Activity:
		if e.Text != "" && text.Line(e.Text) != p.Activity {
			return say(Faint, e.Text)
		}
	case engine.StepEnded:
		return v.ended(p.OpenStep(), e)
	case engine.Running:
		return say(Faint, "running "+e.Text)
	case engine.Checked:
		return checked(e.Checks)
	case engine.Combined:
		if len(e.Merge.Conflicts) > 0 {
			return say(Bad, "conflicts with what has landed, in "+text.List(e.Merge.Conflicts))
		}
		return say(Info, "combined with what has landed")
	case engine.Rejected:
		if len(e.Commit.Rewrote) > 0 {
			return say(Caution, "a commit hook rewrote "+text.List(e.Commit.Rewrote))
		}
		return sayWhy(Bad, "a commit hook failed", e.Commit.Output)
	case engine.Moved:
		return say(Caution, "someone else moved the branch to "+Short(e.Commit.ID))
	case engine.Finished:
		return finished(e.Commit, p.Cost)
	case engine.Dropped:
		return say(Info, Join(": ", "no longer under way", e.Text))
	case engine.Waiting:
		return say(Caution, Waiting(e.Until, e.Time))
	case engine.Warned:
		first, rest, _ := strings.Cut(strings.TrimSpace(e.Text), "\n")
		return sayWhy(Caution, first, rest)
	case engine.Noted:
		return say(Info, "note: "+e.Text)
	case engine.Stopped:
		return sayWhy(StopTone(e.Stop), e.Stop.Message, strings.Join(e.Stop.Left, "\n"))
	case engine.Retried:
		return say(Info, "a person cleared the block")
	case engine.Skipped:
		return say(Caution, Join(": ", "a person skipped "+cmp.Or(tasks(e.Mark), "the phase"), e.Mark.Reason))
	case engine.Approved:
		return say(Info, "a person approved the phase")
	case engine.Undone:
		return say(Caution, "a person took back the commit "+Short(e.Commit.ID))
	}
	return nil
}

// StopTone says whether a run ended well.
func StopTone(stop *engine.Stop) Tone {
	switch stop.Reason {
	case "":
		return Info
	case engine.PlanDone, engine.PhaseDone:
		return Good
	case engine.Held, engine.HandedOff, engine.Interrupted, Killed:
		return Caution
	default:
		return Bad
	}
}

func runName(run *engine.Run) string {
	name := "belay " + string(run.Driver)
	if run.Driver == engine.Conversation {
		name = "A conversation"
	}
	if run.Branch != "" {
		name += " on " + run.Branch
	}
	if run.Agent != "" {
		name += " (agent: " + run.Agent + ")"
	}
	return name
}

func (v *View) began(e engine.Event) []Entry {
	entries := say(Heading, engine.Subject(&plan.Phase{ID: e.Phase, Title: e.Begin.Title}))
	if e.Begin.Final {
		entries = say(Heading, e.Begin.Title)
	}
	if v.State.Progress(e.Phase) != nil {
		entries[0].Aside = "resumed"
	} else if len(e.Begin.Adopted) > 0 {
		entries = append(entries, say(Info, "takes as its work: "+text.List(e.Begin.Adopted))...)
	}
	return entries
}

func marked(m *plan.Mark) []Entry {
	switch {
	case m.State == plan.Blocked:
		return say(Bad, "blocked: "+m.Reason)
	case m.State == plan.Done && len(m.Tasks) > 0:
		return say(Good, tasks(m)+" done")
	default:
		return nil
	}
}

// tasks names the tasks of a mark, or returns "" if it is for the whole phase.
func tasks(m *plan.Mark) string {
	switch len(m.Tasks) {
	case 0:
		return ""
	case 1:
		return "task " + m.Tasks[0]
	default:
		return "tasks " + text.List(m.Tasks)
	}
}

// StepName returns what a step is called: "fix, attempt 2 of 3".
func StepName(step *engine.Step) string {
	name := kindName(step.Kind)
	if step.Task != "" {
		name += " on task " + step.Task
	}
	if !step.Kind.Judges() && step.Kind != engine.Memory {
		name += fmt.Sprintf(", attempt %d of %d", step.Attempt, step.Attempts)
	}
	return text.Line(name)
}

func opened(step *engine.Step) []Entry {
	entries := say(Info, StepName(step))
	if step.Fault != nil {
		entries[0].Aside = text.Line(step.Fault.Message)
	}
	return entries
}

func (v *View) ended(step *Step, e engine.Event) []Entry {
	a := e.Answer
	if step == nil {
		step = &Step{Step: engine.Step{Kind: "step"}, Opened: e.Time}
	}
	name := kindName(step.Kind)
	var entries []Entry
	switch {
	case a.Verdict != nil && step.Kind.Judges():
		entries = []Entry{v.verdict(step, a.Verdict).Entry()}
	case a.Outcome == engine.Done && step.Kind.Judges():
		entries = say(Caution, name+" gave no verdict")
	case a.Outcome == engine.Done:
		entries = say(Info, "the agent says it is done")
	default:
		tone, what := mishap(a.Outcome)
		entries = sayWhy(tone, Join(": ", name+" "+what, a.Reason), a.Output)
		entries[0].Log = a.Log
	}
	if a.Outcome != engine.Lost {
		entries[0].Aside = Took(e.Time.Sub(step.Opened))
	}
	entries[0].Aside = Join(", ", entries[0].Aside, CostOf(a.Cost).String())
	for _, h := range a.Handed {
		entries = append(entries, say(Caution, fmt.Sprintf("task %s is left to a person: %s", h.Task, h.Why))...)
	}
	return entries
}

func kindName(kind engine.StepKind) string {
	if kind == engine.Final {
		return "final review"
	}
	return string(kind)
}

// Entry puts the verdict into words, with its evidence as the detail.
func (v Verdict) Entry() Entry {
	entry := Entry{Tone: Bad, Text: kindName(v.Kind) + " failed"}
	if v.Passed {
		entry = Entry{Tone: Good, Text: kindName(v.Kind) + " passed"}
	}
	if v.Self {
		entry.Text += ", by the agent's own word"
	}
	for _, piece := range v.Evidence {
		entry.Detail = Join("\n", entry.Detail, piece.Text)
	}
	return entry
}

// mishap puts into words how a step ended, if it was not done.
func mishap(outcome engine.Outcome) (Tone, string) {
	switch outcome {
	case engine.GaveUp:
		return Bad, "given up"
	case engine.Deferred:
		return Info, "deferred"
	case engine.Lost:
		return Caution, "lost when belay was killed"
	case engine.Cut:
		return Caution, "interrupted"
	case engine.Limited:
		return Caution, "met a rate limit"
	case engine.Overrun:
		return Bad, "ran over its budget"
	default:
		return Bad, "failed"
	}
}

func checked(c *engine.Checks) []Entry {
	var entries []Entry
	for _, r := range c.Results {
		entries = append(entries, Check{Result: r, Purpose: c.Purpose}.Entry())
	}
	if len(c.Rewrote) > 0 {
		entries = append(entries, say(Caution, "the checks rewrote "+text.List(c.Rewrote))...)
	}
	return entries
}

// Entry puts the check into words. Only an unwelcome result has a detail.
func (c Check) Entry() Entry {
	tone, result := Good, "passed"
	switch {
	case c.TimedOut:
		tone, result = Bad, "ran out of time"
	case !c.Passed:
		tone, result = Bad, "failed"
	}
	switch {
	case c.Purpose == engine.MustFail && c.Passed:
		tone, result = Info, "passed, where a check has to fail"
	case c.Purpose == engine.MustFail:
		tone, result = Good, result+", as it has to"
	case c.Purpose == engine.Baseline:
		result += " before any work"
	case c.Purpose == engine.AsCommitted:
		result += " without the files that stay out of the commit"
	case c.Purpose == engine.Originals:
		result += " with the original tests"
	}
	entry := Entry{Tone: tone, Text: text.Line(c.Command) + " " + result, Aside: Took(c.Duration)}
	if c.Cached {
		entry.Aside = "cached"
	}
	if c.Flaky {
		entry.Tone, entry.Aside = Caution, "flaky: only on the second try, "+entry.Aside
	}
	if tone == Bad {
		// The refusal that follows a failure before any work shows its output.
		if entry.Log = c.Log; c.Purpose != engine.Baseline {
			entry.Detail = text.Plain(c.Output)
		}
		if !c.TimedOut && c.Code > 0 {
			entry.Aside = fmt.Sprintf("exit %d, %s", c.Code, entry.Aside)
		}
	}
	return entry
}

func finished(c *engine.Commit, cost Cost) []Entry {
	entries := say(Good, Join(" ", "committed", Short(c.ID), c.Subject))
	if c.ID == "" {
		entries = say(Good, "done, with no commit")
	}
	if cost != (Cost{}) {
		entries[0].Aside = cost.String() + " in all"
	}
	return entries
}

// Waiting puts a wait for a rate limit into words.
func Waiting(until, now time.Time) string {
	return fmt.Sprintf("rate limit: waiting %s, until %s", Took(until.Sub(now)), until.Local().Format("15:04:05 MST"))
}
