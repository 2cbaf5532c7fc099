package markdown

import (
	"fmt"
	"strings"

	"belay/internal/plan"
	"belay/internal/text"
)

// Finish reads what the plan says outside its phases, and what can only be
// settled once they are all known. The noun is the plan's word for a phase.
func (r *Reader) Finish(noun string) *plan.Plan {
	p := r.Plan
	r.checks()
	r.resolve(noun)
	if line, ok := r.expects[len(p.Phases)-1]; ok {
		r.reportIn(len(p.Phases)-1, plan.Errorf(line, `the last phase has "Expect: failing", and no plan may end with failing checks; add a phase that makes them pass`))
	}
	return p
}

// checks reads the plan-wide checks: bullets that begin with a code span, or
// shell fences.
func (r *Reader) checks() {
	for k, h := range r.Headings {
		if !h.Named("validation commands", "validation command") {
			continue
		}
		// Only up to the next heading: phases are often set a level below this one.
		own := r.Own(k)
		before := len(r.Plan.Checks)
		for i := range Each(own) {
			l := r.Lines[i]
			commands := r.fenceCommands(i)
			if l.Kind == Prose {
				s, _ := r.content(i)
				if commands = Commands(s); commands == nil && l.Item {
					commands = r.described(i, s)
				}
			}
			r.Plan.Checks = append(r.Plan.Checks, commands...)
		}
		if len(r.Plan.Checks) == before {
			r.Report(plan.Warnf(h.Start+1, "this section names no check; give each command as a bullet: - `make test`"))
		}
		r.Omit.Add(own)
	}
	r.Plan.Checks = unique(r.Plan.Checks)
}

var gloss = Pattern(`^\s*(?:[-–—:(#]|$)`)

// described returns the command of a bullet that also says what it is for, as
// in "Lint: `make lint`" or "`make lint` - style".
func (r *Reader) described(i int, s string) []string {
	if _, value := Label(s); value != "" {
		s = value
	}
	if commands := Commands(s); commands != nil {
		return commands
	}
	if code, rest, ok := CutCode(s); ok && code != "" && gloss().MatchString(Start(rest)) {
		return []string{code}
	}
	r.Report(plan.Warnf(i+1, "this bullet is not run, because it is not plainly a command; put just the command in a code span"))
	return nil
}

// Preface reads the preamble and the summary from the lines above the first
// phase. Call it after [Reader.Finish].
func (r *Reader) Preface(tables []Table) {
	head := Span{r.Body(), r.Plan.Phases[0].Line - 1}
	// A table of the phases and a table of contents grow with the plan.
	for _, t := range tables {
		if head.Holds(t.Start) && t.Header.Column("phase", "phase no", "phase #") >= 0 {
			r.Omit.Add(t.Span)
		}
	}
	for i := range Each(head) {
		l := r.Lines[i]
		if l.Kind == Comment || l.Item && strings.HasPrefix(l.Text(), "[") && strings.Contains(l.Raw, "](#") {
			r.Omit[i] = true
		}
	}
	// Going backwards, drop each heading that is left with nothing under it.
	kept := len(r.Lines)
	for i := head.End - 1; i >= head.Start; i-- {
		switch l := r.Lines[i]; {
		case r.Omit[i], l.Kind == Blank:
		case l.Kind == Rule:
			r.Omit[i] = l.First && kept == len(r.Lines)
		case l.Kind == Heading && l.Level > 1 && kept >= r.Headings[r.Under(i)].End:
			r.Omit[i] = true
		default:
			kept = i
		}
	}
	r.Plan.Preamble = r.Join(r.Omit, head)
	r.Plan.Summary = r.summary(head)
}

// summary returns the first paragraph of a section that sums the plan up, else
// its goal, else its first paragraph.
func (r *Reader) summary(head Span) string {
	first, goal := -1, -1
	summing := r.Section("summary", "overview", "goal", "executive summary", "project overview")
	for i := range Each(head) {
		l := r.Lines[i]
		if l.Kind != Prose || r.Omit[i] || l.Quoted || strings.HasPrefix(l.Text(), "|") {
			continue
		}
		label, value := Label(l.Text())
		if summing.Holds(i) || value != "" && (label == "goal" || label == "summary") {
			goal = i
			break
		}
		if first < 0 && label == "" && !l.Item {
			first = i
		}
	}
	i := goal
	if i < 0 {
		i = first
	}
	if i < 0 {
		return ""
	}
	s := r.Lines[i].Text()
	if label, value := Label(s); label == "goal" || label == "summary" {
		s = value
	}
	s, _ = r.unwrap(s, i+1, head.End)
	return Gist(s)
}

// Gist returns the first paragraph of a text, on one line of bounded length.
func Gist(s string) string {
	const longest = 600
	s, _, _ = strings.Cut(text.Head(s, 2*longest), "\n\n")
	return text.Head(text.Line(s), longest)
}

// Number gives each task that has no id one by its position, and makes those
// that repeat unique.
func (r *Reader) Number(phase string, tasks []plan.Task) {
	uses := make(map[string]int, len(tasks))
	claim := func(id string) string {
		free := id
		for uses[free] > 0 {
			uses[id]++
			free = fmt.Sprintf("%s-%d", id, uses[id])
		}
		uses[free]++
		return free
	}
	for i, t := range tasks {
		if t.ID == "" {
			continue
		}
		if tasks[i].ID = claim(t.ID); tasks[i].ID != t.ID {
			r.Report(plan.Warnf(t.Line, "task id %s is used twice in phase %s, so this one is called %s", t.ID, phase, tasks[i].ID))
		}
	}
	for i, t := range tasks {
		if t.ID == "" {
			tasks[i].ID = claim(fmt.Sprintf("%s.%d", phase, i+1))
		}
	}
}

// Duplicate returns the error for a phase whose id an earlier one has.
func Duplicate(id string, line, earlier int) plan.Finding {
	return plan.Errorf(line, "duplicate phase id: %s is used twice, here and on line %d; give one of them another id", id, earlier)
}

// Settle gives a phase the state of its tasks, and the reason for it.
func Settle(p *plan.Phase) {
	var required []plan.State
	ticked := false
	for _, t := range p.Tasks {
		if !t.Optional {
			required = append(required, t.State)
		}
		ticked = ticked || t.State == plan.Done
	}
	p.State, p.Reason = plan.Combine(required), ""
	switch {
	case len(required) > 0 || len(p.Tasks) == 0:
	case ticked:
		p.State = plan.Done
	default:
		p.State, p.Reason = plan.Skipped, "all its tasks are optional"
	}
	for _, t := range p.Tasks {
		if p.Reason == "" && t.State == p.State {
			p.Reason = t.Reason
		}
	}
}
