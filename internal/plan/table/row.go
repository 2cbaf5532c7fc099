package table

import (
	"slices"
	"strings"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
	"belay/internal/text"
)

// A row is a line of a task table.
type row struct {
	*columns
	line int
}

func (r row) cells(doc *markdown.Doc) markdown.Row {
	cells := doc.Row(r.line)
	cells.Fold(r.description, len(r.header.Cells))
	return cells
}

// isCaption reports whether the row only labels those below it.
func (r row) isCaption(doc *markdown.Doc) bool {
	cells := r.cells(doc)
	status, description := cells.Cell(r.status), cells.Cell(r.description)
	return status == "" && (description == "" || cells.Cell(r.id) == "" && strings.HasPrefix(description, "**"))
}

func (r row) task(reader *markdown.Reader) plan.Task {
	cells := r.cells(reader.Doc)
	description, noted, why := markdown.CutReason(cells.Cell(r.description))
	t := plan.Task{
		ID:   strings.Trim(cells.Cell(r.id), "*`"),
		Text: strings.ReplaceAll(description, `\|`, "|"),
		Line: r.line + 1,
	}
	t.Checks = trailingChecks(t.Text)

	status := parseStatus(cells.Cell(r.status))
	var known bool
	if t.State, known = status.state(noted); !known {
		reader.Report(plan.Warnf(t.Line, "the status %q is unknown, so the row counts as open; use Open, Started, Completed, Blocked or Skipped",
			text.Head(status.mark, 40)))
	}
	if t.State == noted {
		t.Reason = why
	}
	return t
}

// trailingChecks returns the commands of a "Verify:" that ends a description.
func trailingChecks(s string) []string {
	for start := 0; ; {
		// The label must stand in the prose before a code span, not within one.
		n := strings.IndexByte(s[start:], '`')
		if n < 0 {
			return nil
		}
		prose := strings.TrimRight(s[start:start+n], "*_ ")
		if label, ok := strings.CutSuffix(prose, ":"); ok {
			label = strings.TrimRight(label, "*_")
			if i := len(label) - len("verify"); i >= 0 && strings.EqualFold(label[i:], "verify") {
				if commands := markdown.Commands(s[start+n:]); commands != nil {
					return commands
				}
			}
		}
		_, rest, ok := markdown.CutCode(s[start+n:])
		if !ok {
			return nil
		}
		start = len(s) - len(rest)
	}
}

// A status is the text of a status cell: a mark, in bold or code or neither.
type status struct{ open, mark, shut string }

func parseStatus(cell string) status {
	rest := strings.TrimLeft(cell, "*_`")
	mark := strings.TrimRight(rest, "*_`")
	if s := (status{cell[:len(cell)-len(rest)], mark, rest[len(mark):]}); len(s.open) == len(s.shut) {
		return s
	}
	return status{mark: cell}
}

func (s status) bracketed() bool {
	return strings.HasPrefix(s.mark, "[") && strings.HasSuffix(s.mark, "]") && len(s.mark) <= len("[✓] ")
}

// state returns what the status means. Whatever is not known is open. The row's
// reason, if it has one, is noted as being for a state.
func (s status) state(noted plan.State) (state plan.State, known bool) {
	mark := markdown.Words(s.mark)
	if s.bracketed() {
		mark = strings.ToLower(strings.ReplaceAll(s.mark, " ", ""))
	}
	switch mark {
	case "started", "in progress", "in-progress", "[>]":
		return plan.Started, true
	case "completed", "complete", "done", "[x]":
		// Struck out or questioned, the word does not say done.
		if strings.ContainsAny(s.mark, "~?") {
			return plan.Open, false
		}
		return plan.Done, true
	case "blocked", "[!]":
		return plan.Blocked, true
	case "skipped":
		return plan.Skipped, true
	case "[-]":
		if noted == plan.Skipped {
			return plan.Skipped, true
		}
	}
	return plan.Open, s.mark == "" || slices.Contains([]string{"open", "not started", "pending", "todo", "to do", "[]"}, mark)
}

// spell returns the cell for a state, written in the manner of s.
func (s status) spell(state plan.State) string {
	k := slices.Index([]plan.State{plan.Open, plan.Started, plan.Done, plan.Blocked, plan.Skipped}, state)
	mark := []string{"Open", "Started", "Completed", "Blocked", "Skipped"}[k]
	switch upper, lower := strings.ToUpper(s.mark), strings.ToLower(s.mark); {
	case s.bracketed():
		mark = []string{"[ ]", "[>]", "[X]", "[!]", "[-]"}[k]
	case upper == lower:
	case s.mark == upper:
		mark = strings.ToUpper(mark)
	case s.mark == lower:
		mark = strings.ToLower(mark)
	}
	return s.open + mark + s.shut
}
