package checklist

import (
	"slices"
	"strings"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
)

// A callout is a notice at the top of the plan that a phase is blocked.
type callout struct {
	markdown.Span
	// phase is the id that it names, and once applied that of the phase it is for.
	phase, reason string
}

var (
	calloutToken = markdown.Pattern(`(?i)^⛔\x{fe0f}?[\s*_]*blocked`)
	ownCallout   = markdown.Pattern(`^ at phase (\S+):(?: |$)`)
	namedPhase   = markdown.Pattern(`(?i)^(?:(?:at|on|in) )?(?:phase|task) ([\w.-]*\w)`)
)

func calloutLine(phase, reason string) string {
	return strings.TrimSpace("> **⛔ Blocked** at phase " + phase + ": " + markdown.Escape(reason))
}

func findCallouts(doc *markdown.Doc, top markdown.Span) []callout {
	var found []callout
	quote := func(i int) bool { return top.Holds(i) && strings.HasPrefix(strings.TrimSpace(doc.Lines[i].Raw), ">") }
	token := func(i int) (rest string, ok bool) {
		// A list that has the token is a legend.
		l := doc.Lines[i]
		if l.Kind != markdown.Prose && l.Kind != markdown.Heading || l.Depth > 0 || !strings.Contains(l.Raw, "⛔") {
			return "", false
		}
		s := strings.TrimLeft(l.Text(), "*_ ")
		m := calloutToken().FindString(markdown.Start(s))
		return strings.TrimLeft(s[len(m):], "*_"), m != ""
	}
	for i := top.Start; i < top.End; i++ {
		words, ok := token(i)
		if !ok {
			continue
		}
		c := callout{Span: markdown.Span{Start: i, End: i + 1}}
		if m := ownCallout().FindStringSubmatch(markdown.Start(words)); m != nil {
			c.phase, c.reason = m[1], markdown.Unescape(words[len(m[0]):])
			found = append(found, c)
			continue
		}
		// One written by hand takes the rest of its quote or paragraph.
		if quote(i-1) && strings.Contains(doc.Lines[i-1].Raw, "[!") {
			c.Start--
		}
		parts := []string{words}
		for ; c.End < top.End; c.End++ {
			l := doc.Lines[c.End]
			if _, another := token(c.End); another || quote(i) != quote(c.End) || !quote(i) && (l.Kind != markdown.Prose || l.First) {
				break
			}
			parts = append(parts, strings.TrimLeft(l.Raw, "> \t"))
		}
		c.reason = markdown.CleanTitle(strings.Join(parts, " "))
		if m := namedPhase().FindStringSubmatch(markdown.Start(markdown.Undecorated(c.reason))); m != nil {
			c.phase = m[1]
		}
		found, i = append(found, c), c.End-1
	}
	return found
}

// applyCallouts blocks the phase that each callout names, else the first
// unfinished one.
func (f *File) applyCallouts(r *markdown.Reader) {
	if len(f.callouts) == 0 {
		return
	}
	byID, next := map[string]*plan.Phase{}, f.Next()
	for i := range f.Phases {
		byID[f.Phases[i].ID] = &f.Phases[i]
	}
	for i := range f.callouts {
		c := &f.callouts[i]
		p := byID[c.phase]
		if p == nil {
			p = next
		}
		if p != nil {
			c.phase = p.ID
		}
		if p == nil || p.State.Finished() {
			r.Report(plan.Warnf(c.Start+1, "this callout blocks nothing, because the work is finished; remove it"))
			continue
		}
		p.State, p.Reason = plan.Blocked, c.reason
	}
}

// setCallout leaves the phase with the given callout, or none if it is empty.
func (f *File) setCallout(edit *markdown.Edit, phase, line string) {
	at := f.calloutPlace()
	for _, c := range f.callouts {
		switch {
		case c.phase != phase:
		case line != "" && c.End == c.Start+1 && f.doc.Lines[c.Start].Raw == line:
			line = ""
		default:
			if c.End < len(f.doc.Lines) && f.doc.Lines[c.End].Kind == markdown.Blank {
				c.End++
			}
			edit.Delete(c.Span)
		}
	}
	if line != "" {
		edit.Insert(at, line, "")
	}
}

// calloutPlace returns the first line of text under the title.
func (f *File) calloutPlace() int {
	at := f.doc.Body()
	if title, ok := f.doc.Title(); ok && title.Start < f.phases[0].spans[0].Start {
		at = title.Start + 1
		if l := f.doc.Lines[at]; l.Kind == markdown.Rule && !l.First && !l.Item {
			at++ // the title's underline
		}
	}
	return f.doc.SkipBlank(at)
}

// A statusLine is the line at the top that sums up the plan: before + value + after.
type statusLine struct {
	line                 int
	before, value, after string
}

var statusValue = markdown.Pattern(`^[^|·•]*[^|·•\s]`)

// findStatus returns the status line. In an rpk plan that is belay's whatever
// it says; in any other a value that is not about progress is the author's.
func (f *File) findStatus(top markdown.Span) *statusLine {
	rpk := f.phases[0].head != nil && f.phases[0].Noun == "phase"
	for i := range markdown.Each(top) {
		l := f.doc.Lines[i]
		if l.Kind != markdown.Prose && l.Kind != markdown.Heading {
			continue
		}
		label, value := markdown.Label(l.Text())
		if label != "status" {
			continue
		}
		at := strings.LastIndex(l.Raw, value)
		value = statusValue().FindString(markdown.Start(value))
		if inner := strings.Trim(value, "*_`"); 2*strings.Index(value, inner) == len(value)-len(inner) {
			at, value = at+strings.Index(value, inner), inner
		}
		progress := []string{"planned", "planning", "draft", "ready", "not started", "open", "pending", "todo", "in progress", "blocked", "complete", "completed", "done"}
		if value == "" || !rpk && !slices.Contains(progress, markdown.Words(value)) {
			return nil
		}
		return &statusLine{i, l.Raw[:at], value, l.Raw[at+len(value):]}
	}
	return nil
}

func (s *statusLine) set(edit *markdown.Edit, state plan.State) {
	value := "Complete"
	switch state {
	case plan.Open:
		// Any other word for a plan that is not begun is as good as ours.
		if value = "Planned"; !slices.Contains([]string{"in progress", "blocked", "complete"}, markdown.Words(s.value)) {
			return
		}
	case plan.Started:
		value = "In progress"
	case plan.Blocked:
		value = "Blocked"
	case plan.Done, plan.Skipped:
	}
	edit.Replace(s.line, s.before+value+s.after)
}
