package table

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
)

// Mark returns the file with a mark set on the phase at index i, or nil if
// that changes nothing.
func (f *File) Mark(i int, m plan.Mark) []byte {
	p, ph, edit := &f.Phases[i], f.phases[i], f.doc.Edit()
	// A whole phase is blocked at the rows under way, else at the next.
	covers := m.Covers
	if m.State == plan.Blocked && len(m.Tasks) == 0 {
		covers = func(t plan.Task) bool { return t.State == plan.Started || t.State == plan.Blocked }
		if next := p.NextTask(); next != nil && !slices.ContainsFunc(p.Tasks, covers) {
			covers = func(t plan.Task) bool { return t.ID == next.ID }
		}
	}
	spelling := sync.OnceValue(f.spelling)
	for k, t := range p.Tasks {
		if r := ph.rows[k]; covers(t) {
			edit.Replace(r.line, r.marked(f.doc, t, m, func() string { return spelling().write(m.At, r.zone) }))
		}
	}
	switch {
	case m.Summary != nil:
		ph.writeSummary(f.doc, edit, *m.Summary)
	case m.State == plan.Open && len(m.Tasks) == 0:
		ph.summary.takeBack(f.doc, edit)
	}
	return edit.Bytes()
}

// marked returns the row of task t with the mark set.
func (r row) marked(doc *markdown.Doc, t plan.Task, m plan.Mark, now func() string) string {
	cells := r.cells(doc)
	set := func(column int, s string) { cells.Set(column, s, r.header) }
	stamp := func(column int) {
		if !hasTime(cells.Cell(column)) && !m.At.IsZero() {
			set(column, now())
		}
	}
	unstamp := func(column int) {
		if hasTime(cells.Cell(column)) {
			set(column, "")
		}
	}

	if t.State != m.State {
		set(r.status, parseStatus(cells.Cell(r.status)).spell(m.State))
	}
	switch m.State {
	case plan.Open:
		unstamp(r.started)
		unstamp(r.completed)
	case plan.Started:
		stamp(r.started)
		unstamp(r.completed)
	case plan.Done:
		stamp(r.started)
		stamp(r.completed)
	case plan.Blocked, plan.Skipped:
		unstamp(r.completed)
	}
	description, _, _ := markdown.CutReason(cells.Cell(r.description))
	set(r.description, strings.TrimSpace(description+markdown.Reason(m.State, m.Reason)))
	return cells.String()
}

// hasTime tells a time from a blank or a stand-in such as a dash.
func hasTime(cell string) bool { return strings.ContainsAny(cell, "0123456789") }

// WriteBare writes the text of the plan without anything that a mark changes.
func (f *File) WriteBare(w io.Writer) {
	edit := f.doc.Edit()
	for _, ph := range f.phases {
		for _, r := range ph.rows {
			cells := r.cells(f.doc)
			var bare []byte
			for i := range r.header.Cells {
				cell := cells.Cell(i)
				if i == r.description {
					cell, _, _ = markdown.CutReason(cell)
				}
				if i != r.status && i != r.started && i != r.completed {
					bare = strconv.AppendQuote(bare, strings.TrimSpace(cell))
				}
			}
			edit.Replace(r.line, string(bare))
		}
		for _, i := range ph.summary.lines() {
			edit.Delete(markdown.Span{Start: i, End: i + 1})
		}
	}
	edit.WriteText(w)
}
