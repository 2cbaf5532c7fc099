// Package table reads and marks plans whose tasks are the rows of status
// tables, in words (Open, Started, Completed) or in brackets ([ ], [>], [X]).
package table

import (
	"slices"
	"strconv"
	"strings"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
)

// A File is a plan of status tables, and where in the text its marks are.
type File struct {
	*plan.Plan
	doc    *markdown.Doc
	phases []*phase
}

// A phase is the place in the file of a [plan.Phase].
type phase struct {
	markdown.Name
	level   int
	spans   []markdown.Span
	rows    []row // one for each task
	summary summary
}

// Read returns the plan in a file, or nil if the file has no task table.
func Read(doc *markdown.Doc) *File {
	f := &File{doc: doc}
	r := markdown.NewReader(doc, plan.Table)
	tables := doc.Tables()
	owners := f.gather(r, tables)
	if len(f.phases) == 0 {
		return nil
	}
	f.divide(r, owners)

	taken := make([]bool, len(doc.Lines))
	for _, ph := range f.phases {
		p := plan.Phase{ID: ph.ID, Title: ph.Title, Message: ph.summary.message(doc)}
		for _, row := range ph.rows {
			p.Tasks = append(p.Tasks, row.task(r))
		}
		r.Number(p.ID, p.Tasks)
		markdown.Settle(&p)
		for _, i := range ph.summary.lines() {
			r.Omit[i] = true
		}
		r.Add(p, ph.spans...)
		for i := range markdown.Each(ph.spans...) {
			taken[i] = true
		}
	}
	f.Plan = r.Finish(f.phases[0].Noun)
	r.Preface(tables)
	f.Strays = doc.Strays(taken)
	return f
}

// gather makes phases of the task tables. It returns the phase of each heading
// that has one; the lines above the first heading count as heading -1.
func (f *File) gather(r *markdown.Reader, tables []markdown.Table) map[int]*phase {
	owners, byID := map[int]*phase{}, map[string]int{}
	lacking := map[int]plan.Finding{}
	for _, t := range tables {
		h, name := f.heading(t.Start)
		cols, missing := newColumns(t.Header)
		if len(missing) == 1 && name.Noun == "phase" {
			lacking[h] = plan.Errorf(t.Start+1, "this table has no %s column, so the tasks of phase %s cannot be read; add the column", missing[0], name.ID)
		}
		if len(missing) > 0 || len(t.Rows) == 0 {
			continue
		}
		if cols.zone != "" && location(cols.zone) == nil {
			r.Report(plan.Warnf(t.Start+1, "%q is no time zone that belay knows, so it writes local times; name one such as UTC or Europe/Paris", cols.zone))
		}
		ph := owners[h]
		if last := len(f.phases) - 1; ph == nil && last >= 0 && name.ID != "" && f.phases[last].ID == name.ID {
			ph = f.phases[last]
		}
		if ph == nil {
			ph = &phase{Name: name, level: 2}
			line := t.Start + 1
			if h >= 0 {
				ph.level, line = f.doc.Headings[h].Level, f.doc.Headings[h].Start+1
			}
			if earlier, ok := byID[ph.ID]; ok && ph.ID != "" {
				r.Report(markdown.Duplicate(ph.ID, line, earlier))
			}
			f.phases, byID[ph.ID] = append(f.phases, ph), line
		}
		owners[h] = ph
		for _, i := range t.Rows {
			if row := (row{cols, i}); !row.isCaption(f.doc) {
				ph.rows = append(ph.rows, row)
			}
		}
		if len(ph.rows) == 0 {
			r.Report(plan.Errorf(t.Start+1, "no row of this table has a task in it; give each a status and a description"))
		}
	}
	// A phase whose heading gives no id takes the first free number from its position on.
	n := 0
	for i, ph := range f.phases {
		for n = max(n, i); ph.ID == ""; {
			if n++; byID[strconv.Itoa(n)] == 0 {
				ph.ID = strconv.Itoa(n)
			}
		}
	}
	for h, finding := range lacking {
		if owners[h] == nil {
			r.Report(finding)
		}
	}
	return owners
}

// heading returns the heading that a table belongs to: the nearest around it
// that names a phase, else the one just above it.
func (f *File) heading(line int) (int, markdown.Name) {
	nearest := f.doc.Under(line)
	for _, nouns := range [][]string{{"phase"}, {"stage", "milestone", "sprint", "step", "part", "task"}} {
		for h := nearest; h >= 0; h = f.doc.Headings[h].Parent {
			title := f.doc.Headings[h].Title
			if _, sums := summaryOf(title); sums {
				continue
			}
			if name, ok := markdown.ParseName(title, nouns...); ok {
				return h, name
			}
		}
	}
	if nearest < 0 {
		return nearest, markdown.Name{Title: "Tasks"}
	}
	return nearest, markdown.Name{Title: f.doc.Headings[nearest].Title}
}

// divide gives each phase its lines and its summary.
func (f *File) divide(r *markdown.Reader, owners map[int]*phase) {
	doc := f.doc
	last := owners[-1]
	if last != nil {
		end := len(doc.Lines)
		if len(doc.Headings) > 0 {
			end = doc.Headings[0].Start
		}
		last.spans = []markdown.Span{{Start: doc.Body(), End: end}}
	}
	byID := map[string]*phase{}
	for _, ph := range f.phases {
		byID[ph.ID] = ph
	}
	for h, section := range doc.Headings {
		own, ph := doc.Own(h), owners[h]
		if ph == nil && section.Parent >= 0 {
			ph = owners[section.Parent]
		}
		if id, ok := summaryOf(section.Title); ok && owners[h] == nil {
			s, of := readSummary(doc, own), byID[id]
			// Without an id or a bullet, such a heading is over a table of totals.
			if id == "" && len(s.bullets) > 0 {
				of = last
			}
			if of != nil && of.summary.bullets == nil {
				of.summary = s
				if len(of.spans) > 0 && of == last {
					ph = of
				}
			}
		} else if name, ok := markdown.ParseName(section.Title, "phase"); ok && ph == nil && section.Level == f.phases[0].level && byID[name.ID] == nil {
			r.Report(plan.Warnf(section.Start+1, "phase %s has no task table, so it will not be run; give it one if it is work", name.ID))
		}
		if ph == nil {
			continue
		}
		owners[h], last = ph, ph
		if n := len(ph.spans) - 1; n >= 0 && ph.spans[n].End == own.Start {
			ph.spans[n].End = own.End
		} else {
			ph.spans = append(ph.spans, own)
		}
	}
}

// columns says where a task table keeps what.
type columns struct {
	header                                      markdown.Row
	id, status, started, completed, description int
	// zone is the time zone that the header names, if any.
	zone string
}

var zoneRemark = markdown.Pattern(`[(\[]\s*([^()\[\]]+?)\s*[)\]]`)

// newColumns reads a header. It is a task table's if no column is missing.
func newColumns(header markdown.Row) (c *columns, missing []string) {
	find := func(name string) int {
		i := header.Column(strings.ToLower(name))
		if i < 0 {
			missing = append(missing, name)
		}
		return i
	}
	c = &columns{header: header, status: find("Status"), started: find("Started"), completed: find("Completed"), description: find("Description")}
	c.id = header.Column("phaseno", "phase no", "task id", "taskid", "test id", "id", "task", "task no", "no", "#", "row", "step")
	if c.id < 0 && !slices.Contains([]int{c.status, c.started, c.completed, c.description}, 0) {
		c.id = 0
	}
	if m := zoneRemark().FindStringSubmatch(markdown.Start(header.Cell(c.started) + header.Cell(c.completed))); m != nil {
		c.zone = m[1]
	}
	return c, missing
}
