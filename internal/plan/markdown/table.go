package markdown

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A Table is a pipe table.
type Table struct {
	Span
	Header Row
	// Rows are the lines of the rows.
	Rows []int
}

// A Row is a line of a table. Joined again it is the same bytes.
//
// Rows are split here because goldmark, as GitHub does, drops the cells past
// the header's, and in real plans those are the rest of a description.
type Row struct {
	// Cells keep their padding.
	Cells      []string
	lead, tail string
}

// maxCells is where splitting stops. The rest of a row stays in its last cell.
const maxCells = 200

// Tables returns the tables of the file.
func (d *Doc) Tables() []Table {
	var tables []Table
	for i := 0; i < len(d.Lines); i++ {
		if !d.startsTable(i) {
			continue
		}
		t := Table{Span: Span{i, i + 2}, Header: d.Row(i)}
		for j := t.End; j < len(d.Lines) && !d.startsTable(j); j++ {
			l := d.Lines[j]
			// Rows below a gap are not rendered as rows, but they are meant as rows.
			if l.Kind == Blank || l.Kind == Comment {
				continue
			}
			piped := strings.HasPrefix(l.Text(), "|")
			if l.Kind != Prose && l.Kind != Indented || l.Item || !piped && (j > t.End || !strings.Contains(l.Raw, "|")) {
				break
			}
			if t.End = j + 1; strings.Trim(l.Text(), "|-: \t") != "" {
				t.Rows = append(t.Rows, j)
			}
		}
		tables, i = append(tables, t), t.End-1
	}
	return tables
}

func (d *Doc) startsTable(i int) bool {
	if i+1 >= len(d.Lines) || d.Lines[i].Kind != Prose || d.Lines[i+1].Kind != Prose {
		return false
	}
	rule := d.Lines[i+1].Text()
	return strings.Trim(rule, "|-: \t") == "" && strings.Contains(rule, "-") && strings.Contains(rule, "|") &&
		strings.Contains(d.Lines[i].Raw, "|")
}

// Row splits line i at each pipe that is not escaped.
func (d *Doc) Row(i int) Row {
	l := d.Lines[i]
	s := strings.TrimPrefix(strings.TrimLeft(l.Raw[l.Col:], " \t"), "|")
	r := Row{lead: l.Raw[:len(l.Raw)-len(s)]}
	start := 0
	for j := 0; j < len(s) && len(r.Cells) < maxCells; j++ {
		if s[j] == '|' && !isEscaped(s, j) {
			r.Cells, start = append(r.Cells, s[start:j]), j+1
		}
	}
	if start > 0 && strings.TrimSpace(s[start:]) == "" {
		r.tail = s[start-1:]
	} else {
		r.Cells = append(r.Cells, s[start:])
	}
	return r
}

// Fold joins cells to the one at column i until n are left, which puts
// together a text that had pipes in it.
func (r *Row) Fold(i, n int) {
	if extra := len(r.Cells) - n; extra > 0 {
		r.Cells = slices.Replace(r.Cells, i, i+extra+1, strings.Join(r.Cells[i:i+extra+1], "|"))
	}
}

// Cell returns the text in column i, or nothing if the row has no such cell.
func (r Row) Cell(i int) string {
	if i < 0 || i >= len(r.Cells) {
		return ""
	}
	return strings.TrimSpace(r.Cells[i])
}

// Column returns the first column of a header that has one of the names, aside
// from letter case, decoration and a remark in brackets, or -1.
func (r Row) Column(names ...string) int {
	return slices.IndexFunc(r.Cells, func(cell string) bool {
		if i := strings.IndexAny(cell, "(["); i >= 0 {
			cell = cell[:i]
		}
		return slices.Contains(names, Words(cell)) || slices.Contains(names, strings.TrimSpace(cell))
	})
}

// Set puts a text in column i. A cell that is as wide as its header stays so
// if the text fits; any other keeps its padding.
func (r *Row) Set(i int, s string, header Row) {
	old := r.Cell(i)
	if old == s {
		return
	}
	for len(r.Cells) <= i {
		r.Cells = append(r.Cells, " ")
	}
	cell := r.Cells[i]
	left, right := " ", cell[min(1, len(cell)):]
	if old != "" {
		left, right, _ = strings.Cut(cell, old)
	} else if strings.Trim(cell, " ") != "" || right == "" {
		right = " "
	}
	width := utf8.RuneCountInString(cell)
	room := width - utf8.RuneCountInString(left+s)
	switch {
	case room > 0 && width == utf8.RuneCountInString(header.Cells[i]) && right != "":
		right = strings.Repeat(" ", room)
	case s == "" && right == " ":
		right = ""
	}
	r.Cells[i] = left + s + right
	// An empty cell at either end needs a pipe to be a cell.
	if s == "" && i == 0 && !strings.HasSuffix(r.lead, "|") {
		r.lead += "|"
	}
	if r.tail == "" && r.Cell(len(r.Cells)-1) == "" {
		r.tail = "|"
	}
}

func (r Row) String() string { return r.lead + strings.Join(r.Cells, "|") + r.tail }

// Offset returns where in the line column i starts.
func (r Row) Offset(i int) int {
	n := len(r.lead)
	for _, cell := range r.Cells[:i] {
		n += len(cell) + len("|")
	}
	return n
}
