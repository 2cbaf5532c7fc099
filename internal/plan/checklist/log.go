package checklist

import (
	"strings"
	"time"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
)

// findLog returns the Implementation Log, or an empty span.
func findLog(doc *markdown.Doc) markdown.Span {
	log := doc.Section("implementation log")
	if title, ok := doc.Title(); ok && title.Start == log.Start {
		return markdown.Span{}
	}
	return log.Span
}

var logEntry = markdown.Pattern(`^- (?:\d{4}-\d\d-\d\d: )?(Phase (\S+) (?:done|partly done|blocked|skipped)(?:\.|: ))`)

// entry returns the phase of the entry that belay wrote on line i, if it wrote
// one, and the entry's text after the date.
func (f *File) entry(i int) (phase, text string) {
	l := f.doc.Lines[i]
	m := logEntry().FindStringSubmatchIndex(markdown.Start(l.Raw))
	if m == nil || l.Kind != markdown.Prose {
		return "", ""
	}
	return l.Raw[m[4]:m[5]], l.Raw[m[2]:]
}

// outcome returns the log's words for a mark that left its phase in a state,
// or nothing if the mark is no outcome.
func outcome(m plan.Mark, state plan.State) string {
	say := func(what, detail string) string {
		if detail = strings.TrimRight(markdown.Escape(detail), ". "); detail != "" {
			what += ": " + detail
		}
		return "Phase " + m.Phase + " " + what + "."
	}
	switch {
	case m.State == plan.Done && m.Summary != nil:
		what := "done"
		if !state.Finished() {
			what = "partly done"
		}
		s := say(what, m.Summary.Changes)
		if verified := markdown.Escape(m.Summary.Verified); verified != "" {
			s += " Verified: " + verified
		}
		return s
	case m.State == plan.Done && state == plan.Done,
		m.State == plan.Blocked && state == plan.Blocked,
		m.State == plan.Skipped && state.Finished() && len(m.Tasks) == 0:
		return say(string(m.State), m.Reason)
	}
	return ""
}

// writeLog adds an entry for a mark, unless the plan holds the mark already.
func (f *File) writeLog(edit *markdown.Edit, m plan.Mark, state plan.State) {
	text := outcome(m, state)
	if f.log == (markdown.Span{}) || text == "" {
		return
	}
	if edit.Empty() {
		last := ""
		for i := range markdown.Each(f.log) {
			if phase, text := f.entry(i); phase == m.Phase {
				last = text
			}
		}
		if m.Summary == nil || last == text {
			return
		}
	}
	if !m.At.IsZero() {
		text = m.At.Format(time.DateOnly) + ": " + text
	}
	end := f.doc.Trim(f.log).End
	if phase, _ := f.entry(end - 1); phase != "" {
		edit.Insert(end, "- "+text)
	} else {
		edit.Append(end, "- "+text)
	}
}
