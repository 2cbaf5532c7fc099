package checklist

import (
	"strings"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
)

// An overviewRow is a phase's row in the Phase Overview: before + mark + after.
type overviewRow struct {
	line                int
	before, mark, after string
}

var cellBox = markdown.Pattern(`\[([^\]]?)\]`)

// readOverview finds each phase's row in the tables outside the phases that
// have a Done column. The phase's own boxes win where the two disagree.
func (f *File) readOverview(r *markdown.Reader, tables []markdown.Table, taken []bool) {
	var index map[string]int
	for _, t := range tables {
		done := t.Header.Column("done")
		if done < 0 || taken[t.Start] {
			continue
		}
		if index == nil {
			index = map[string]int{}
			for i, ph := range f.phases {
				index[ph.ID] = i
			}
		}
		rows := 0
		for _, line := range t.Rows {
			row, id, ok := f.overviewRow(line, t.Header, done)
			if !ok {
				continue
			}
			i, known := index[id]
			if !known {
				r.Report(plan.Warnf(line+1, "the Overview lists phase %s, which the plan does not have; add the phase or remove the row", id))
				continue
			}
			if f.phases[i].overview != nil {
				continue
			}
			f.phases[i].overview = row
			rows++
			if state := f.Phases[i].State; strings.EqualFold(row.mark, "x") != (state == plan.Done) {
				r.Report(plan.Warnf(line+1, "the Overview disagrees with phase %s, which is %s by its own boxes; those count, so correct this row", id, state))
			}
		}
		if rows == 0 {
			continue
		}
		r.Omit.Add(t.Span)
		for i, ph := range f.phases {
			if ph.overview == nil {
				r.Report(plan.Warnf(f.Phases[i].Line, "phase %s has no row in the Overview; add one", ph.ID))
			}
		}
		return
	}
}

// overviewRow reads a row that has a box in the column done, and the id of its phase.
func (f *File) overviewRow(line int, header markdown.Row, done int) (row *overviewRow, id string, ok bool) {
	cells := f.doc.Row(line)
	if done > 0 {
		cells.Fold(done-1, len(header.Cells))
	}
	if done >= len(cells.Cells) {
		return nil, "", false
	}
	box := cellBox().FindStringSubmatchIndex(markdown.Start(cells.Cells[done]))
	if box == nil {
		return nil, "", false
	}
	at := cells.Offset(done)
	raw := f.doc.Lines[line].Raw
	row = &overviewRow{line, raw[:at+box[2]], raw[at+box[2] : at+box[3]], raw[at+box[3]:]}
	for i := range cells.Cells {
		if i == done {
			continue
		}
		for _, s := range []string{cells.Cell(i), "phase " + markdown.Start(markdown.Undecorated(cells.Cell(i)))} {
			if name, ok := markdown.ParseName(s, "phase", "task"); ok {
				return row, name.ID, true
			}
		}
	}
	return nil, "", false
}
