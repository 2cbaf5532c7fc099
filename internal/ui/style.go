// Package ui draws a view in a terminal: live while a run goes on, as plain
// lines through a pipe, and at rest for status and log.
//
// It only ever writes. It reads no input and changes no terminal mode, so
// Ctrl+C stays a signal and git can still ask for a passphrase.
package ui

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/term"

	"belay/internal/plan"
	"belay/internal/text"
	"belay/internal/view"
)

// A colour is the parameter of an escape sequence. These are among the
// terminal's own sixteen, which its user has tuned to its background.
type colour string

const (
	normal colour = ""
	bold   colour = "1"
	dim    colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

// A style says whether text is coloured.
type style bool

// isTerminal reports whether w is a terminal that understands escapes.
func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(f)
}

func styleOf(w io.Writer) style { return style(os.Getenv("NO_COLOR") == "" && isTerminal(w)) }

func (s style) paint(c colour, words string) string {
	if !s || c == normal || words == "" {
		return words
	}
	return "\x1b[" + string(c) + "m" + words + "\x1b[m"
}

// A span is a run of plain text in one colour.
type span struct {
	colour colour
	text   string
}

// fit paints the spans as one line, cut to the given number of columns.
func (s style) fit(width int, spans ...span) string {
	var b strings.Builder
	for _, sp := range spans {
		if w := displaywidth.String(sp.text); w <= width {
			b.WriteString(s.paint(sp.colour, sp.text))
			width -= w
			continue
		}
		if width > 0 {
			b.WriteString(s.paint(sp.colour, displaywidth.TruncateString(sp.text, width, "…")))
		}
		break
	}
	return b.String()
}

// pad fills words up to the given number of columns.
func pad(words string, width int) string {
	return words + strings.Repeat(" ", max(0, width-displaywidth.String(words)))
}

// toneSign returns the sign of a tone, which tells it even without colour.
func toneSign(t view.Tone) span {
	switch t {
	case view.Good:
		return span{green, "✓"}
	case view.Bad:
		return span{red, "✗"}
	case view.Caution:
		return span{yellow, "!"}
	case view.Heading:
		return span{cyan, "▸"}
	case view.Faint:
		return span{normal, " "}
	default:
		return span{dim, "·"}
	}
}

func stateSign(s plan.State) span {
	switch s {
	case plan.Done:
		return span{green, "✓"}
	case plan.Blocked:
		return span{red, "✗"}
	case plan.Started:
		return span{cyan, "▸"}
	case plan.Skipped:
		return span{yellow, "–"}
	default:
		return span{dim, "○"}
	}
}

func (s style) sign(sp span) string { return s.paint(sp.colour, sp.text) }

// aside returns small print to follow other words, or "" if there is none.
func (s style) aside(words string) string {
	if words == "" {
		return ""
	}
	return s.paint(dim, " ("+words+")")
}

// entry writes an entry, headed by its time as the caller spells it.
func (s style) entry(w io.Writer, when string, e view.Entry) {
	head := when + " "
	if e.Phase != "" {
		head += "[" + e.Phase + "] "
	}
	words := e.Text
	switch e.Tone {
	case view.Heading:
		words = s.paint(bold, words)
	case view.Faint:
		words = s.paint(dim, words)
	}
	fmt.Fprintf(w, "%s%s %s\n", s.paint(dim, head), s.sign(toneSign(e.Tone)), words+s.aside(e.Aside))

	indent := strings.Repeat(" ", displaywidth.String(head)+2)
	if cut := s.quote(w, indent, e.Detail); cut && e.Log != "" {
		fmt.Fprintln(w, indent+s.paint(dim, "more in "+text.Line(e.Log)))
	}
}

// quote writes the end of some output, and reports whether it left any out.
func (s style) quote(w io.Writer, indent, output string) (cut bool) {
	const mostLines, mostBytes = 12, 400
	if output = strings.TrimRight(text.Plain(output), " \t\n"); output == "" {
		return false
	}
	lines := strings.Split(strings.TrimLeft(output, "\n"), "\n")
	if cut = len(lines) > mostLines; cut {
		lines = append([]string{"…"}, lines[len(lines)-mostLines:]...)
	}
	for _, line := range lines {
		cut = cut || len(line) > mostBytes
		fmt.Fprintln(w, indent+s.paint(dim, "│ ")+text.Head(line, mostBytes))
	}
	return cut
}
