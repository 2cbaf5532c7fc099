package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/internal/plan"
)

// A Box is a checkbox and the rest of its line.
type Box struct {
	// Task has no id.
	plan.Task
	// Mark is what stands between the brackets.
	Mark string

	// The line is before + Mark + after + a reason + space.
	before, after, space string
}

var bullet = Pattern(`^\s*(?:[-*+]|\d{1,9}[.)])\s+`)

// Box returns the box that begins line i.
//
// It takes more for a box than GitHub does: any mark, a missing space, and an
// item that is indented too far to start a list. Whoever typed those meant
// work, and work that is not read would pass for done.
func (d *Doc) Box(i int) (Box, bool) {
	l := d.Lines[i]
	if l.Kind != Prose {
		return Box{}, false
	}
	return l.box(i)
}

func (l Line) box(i int) (Box, bool) {
	line := strings.TrimRight(l.Raw, " \t")
	s := line[min(l.Col, len(line)):]
	if !strings.Contains(s[:min(len(s), 40)], "[") {
		return Box{}, false
	}
	if !l.Item {
		marker := bullet().FindString(Start(s))
		if marker == "" {
			return Box{}, false
		}
		s = s[len(marker):]
	}
	s, bold := strings.CutPrefix(s, "**")
	s, opened := strings.CutPrefix(s, "[")
	mark, after, closed := strings.Cut(s, "]")
	if !opened || !closed || !isMark(strings.TrimSpace(mark), after) {
		return Box{}, false
	}

	b := Box{Mark: mark, before: line[:len(line)-len(s)], space: l.Raw[len(line):]}
	after, noted, why := CutReason(after)
	b.after = "]" + after
	if bold {
		after = strings.TrimPrefix(after, "**")
	}
	for _, star := range []string{`*`, `\*`} {
		if rest, ok := strings.CutPrefix(after, star); ok && (rest == "" || rest[0] == ' ' || rest[0] == '\t') {
			after, b.Optional = rest, true
		}
	}
	b.Line, b.Text, b.State = i+1, strings.TrimSpace(after), plan.Open
	switch mark = strings.TrimSpace(mark); {
	case mark == "x" || mark == "X":
		b.State = plan.Done
	case noted == plan.Blocked, noted == plan.Skipped && mark == "-":
		b.State, b.Reason = noted, why
	}
	return b, true
}

// isMark tells a box from a link, a footnote and spec-kit's "[P]".
func isMark(mark, after string) bool {
	r, size := utf8.DecodeRuneInString(mark)
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case strings.TrimSuffix(mark[size:], "\ufe0f") != "", unicode.IsDigit(r), r == 'P', next == '(':
		return false
	case mark == "", r == 'x', r == 'X', r == '-':
		return true
	default:
		return after == "" || unicode.IsSpace(next) || next == '*' || next == '\\'
	}
}

// With returns the box's line with another mark, and the given [Reason].
func (b Box) With(mark, reason string) string { return b.before + mark + b.after + reason + b.space }

// Strays returns the open boxes on the lines that are not taken.
func (d *Doc) Strays(taken []bool) []plan.Task {
	var strays []plan.Task
	for i := range d.Lines {
		if taken[i] {
			continue
		}
		if b, ok := d.Box(i); ok && b.Pending() {
			strays = append(strays, b.Task)
		}
	}
	return strays
}

// BuriedBoxes warns of open boxes in the spans that indentation has made code.
func (d *Doc) BuriedBoxes(spans ...Span) []plan.Finding {
	for i := range Each(spans...) {
		if l := d.Lines[i]; l.Kind == Indented {
			if b, ok := l.box(i); ok && b.Pending() {
				return []plan.Finding{plan.Warnf(i+1, "this box is indented so far that it is code, not a task; if it is work, indent it less")}
			}
		}
	}
	return nil
}
