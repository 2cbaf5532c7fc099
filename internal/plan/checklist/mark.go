package checklist

import (
	"io"
	"slices"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
)

// Mark returns the file with a mark set on the phase at index i, or nil if
// that changes nothing.
func (f *File) Mark(i int, m plan.Mark) []byte {
	p, ph, edit := f.Phases[i], f.phases[i], f.doc.Edit()
	if m.State == plan.Blocked && p.State.Finished() && len(m.Tasks) == 0 {
		return nil
	}
	p.Tasks = slices.Clone(p.Tasks)
	f.markBoxes(edit, &p, ph, m)
	markdown.Settle(&p)

	if ph.head != nil && !ph.headIsTask() && (p.State.Finished() || m.State == plan.Open) {
		f.setBox(edit, *ph.head, p.State, p.Reason)
	}
	if row := ph.overview; row != nil && (!edit.Empty() || m.State.Finished()) {
		edit.Replace(row.line, row.before+f.spell(p.State, row.mark)+row.after)
	}
	callout := ""
	if m.State == plan.Blocked {
		callout, p.State = calloutLine(p.ID, m.Reason), plan.Blocked
	}
	f.setCallout(edit, p.ID, callout)
	f.writeLog(edit, m, p.State)

	if f.status != nil && !edit.Empty() {
		after := *f.Plan
		after.Phases = slices.Clone(f.Phases)
		after.Phases[i] = p
		f.status.set(edit, after.State())
	}
	return edit.Bytes()
}

// markBoxes sets the boxes that a mark covers, and the tasks of p to match.
func (f *File) markBoxes(edit *markdown.Edit, p *plan.Phase, ph *phase, m plan.Mark) {
	whole := len(m.Tasks) == 0
	if whole && m.State == plan.Blocked {
		return // the callout says it
	}
	if len(p.Tasks) == 0 && m.State.Finished() {
		line := "- [" + f.spell(m.State, "") + "] " + addedText + markdown.Reason(m.State, m.Reason)
		edit.Append(f.doc.Trim(ph.spans[0]).End, line)
		p.Tasks = []plan.Task{{State: m.State}}
		return
	}
	skippedAt := -1 // the depth of the skipped box that holds these, if one does
	for k := range p.Tasks {
		t, b := &p.Tasks[k], ph.tasks[k]
		if f.depth(b) <= skippedAt {
			skippedAt = -1
		}
		if !m.Covers(*t) && (skippedAt < 0 || !t.Pending()) {
			continue
		}
		if m.State == plan.Skipped && skippedAt < 0 {
			skippedAt = f.depth(b)
		}
		if t.State, t.Reason = m.State, m.Reason; m.State == plan.Started {
			t.State = plan.Open
		}
		if whole && m.State == plan.Open && b.Text == addedText {
			f.removeBox(edit, b)
		} else {
			f.setBox(edit, b, t.State, m.Reason)
		}
	}
}

func (f *File) setBox(edit *markdown.Edit, b markdown.Box, state plan.State, reason string) {
	if state == plan.Started {
		state = plan.Open
	}
	if state != b.State || state == plan.Blocked || state == plan.Skipped {
		edit.Replace(b.Line-1, b.With(f.spell(state, b.Mark), markdown.Reason(state, reason)))
	}
}

// removeBox takes out a box that belay added, with the blank line above it.
func (f *File) removeBox(edit *markdown.Edit, b markdown.Box) {
	s := markdown.Span{Start: b.Line - 1, End: b.Line}
	if f.doc.Lines[s.Start-1].Kind == markdown.Blank {
		s.Start--
	}
	edit.Delete(s)
}

// spell returns the mark for a state, given the one that is there.
func (f *File) spell(state plan.State, old string) string {
	switch {
	case state == plan.Skipped:
		return "-"
	case state != plan.Done:
		return " "
	case old == "x", old == "X":
		return old
	}
	// The file's first tick sets the letter case.
	for _, b := range f.boxes[:min(len(f.boxes), 100)] {
		if b.Mark == "x" || b.Mark == "X" {
			return b.Mark
		}
	}
	return "x"
}

// omitWritten adds to a set the lines at the top that belay writes.
func (f *File) omitWritten(omit markdown.Set) {
	for _, c := range f.callouts {
		omit.Add(c.Span)
	}
	if f.status != nil {
		omit[f.status.line] = true
	}
}

// WriteBare writes the text of the plan without anything that a mark changes.
func (f *File) WriteBare(w io.Writer) {
	edit := f.doc.Edit()
	for _, ph := range f.phases {
		if ph.head != nil {
			edit.Replace(ph.head.Line-1, ph.head.With(" ", ""))
		}
		for _, b := range ph.boxes {
			if edit.Replace(b.Line-1, b.With(" ", "")); b.Text == addedText {
				f.removeBox(edit, b)
			}
		}
		if row := ph.overview; row != nil {
			edit.Replace(row.line, row.before+" "+row.after)
		}
	}
	for _, c := range f.callouts {
		edit.Delete(c.Span)
	}
	if s := f.status; s != nil {
		edit.Replace(s.line, s.before+s.after)
	}
	for i := range markdown.Each(f.log) {
		if phase, _ := f.entry(i); phase != "" {
			edit.Delete(markdown.Span{Start: i, End: i + 1})
		}
	}
	edit.WriteText(w)
}
