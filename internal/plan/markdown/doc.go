// Package markdown is what the plan formats share: a file as lines whose part
// in the structure is known, the lines that any phase may carry, and edits that
// leave every other byte alone.
//
// Lines are counted from 0 here, and from 1 in everything of package plan.
package markdown

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"belay/internal/plan"
)

// The limits on a file, far above any real plan. They bound the time and the
// memory that reading takes.
const (
	MaxSize  = 8 << 20
	MaxLines = 400_000
	// MaxDepth is how far lists and quotes may nest.
	MaxDepth = 32
	// MaxParts bounds the headings, and four times as many items and quotes.
	MaxParts = 50_000
)

const (
	bom  = "\ufeff"
	nbsp = "\u00a0"
)

// Kind is the part that a line plays.
type Kind uint8

// The kinds.
const (
	Blank    Kind = iota
	Prose         // of a paragraph, a list item or a table
	Heading       // outside every list and quote
	Rule          // a thematic break, a heading's underline, or a marker with no text
	Indented      // code, by its indentation
	Fenced        // a code fence or its contents
	Comment       // an HTML comment, or front matter
)

// A Line is one line of a file.
type Line struct {
	// Raw is the line as written, without its end.
	Raw string
	end string
	// Col is where the text starts, after indentation and markers.
	Col  int
	Kind Kind
	// Level is a heading's, from 1 to 6.
	Level uint8
	// Depth counts the list items that hold the line.
	Depth uint8
	// First marks the start of a paragraph or a fence, Item that of a list item.
	First, Item bool
	Quoted      bool
}

// Text returns the line without indentation, markers and trailing space.
func (l Line) Text() string { return strings.TrimSpace(l.Raw[l.Col:]) }

// A Span is the lines from Start up to, but not including, End.
type Span struct{ Start, End int }

// Holds reports whether line i is in the span.
func (s Span) Holds(i int) bool { return s.Start <= i && i < s.End }

// Each yields the lines of the spans in turn.
func Each(spans ...Span) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, s := range spans {
			for i := s.Start; i < s.End; i++ {
				if !yield(i) {
					return
				}
			}
		}
	}
}

// A Doc is a Markdown file. It is never changed once it is parsed.
type Doc struct {
	Lines    []Line
	Headings []Section
	// Findings are the fences and comments that never close.
	Findings []plan.Finding

	bom    string
	size   int
	fences map[int]fence // by opening line
}

// Parse reads the block structure of a file. It fails only for a file that is
// past a limit or is not UTF-8 text.
func Parse(data []byte) (*Doc, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB on a plan's size; split it into several plans", MaxSize>>20)
	}
	src := string(data)
	if strings.HasPrefix(src, "\xff\xfe") || strings.HasPrefix(src, "\xfe\xff") || strings.Contains(src, "\x00") {
		return nil, errors.New("it is UTF-16 or binary, not UTF-8 text; save it as UTF-8")
	}
	d := &Doc{size: len(src), fences: map[int]fence{}}
	if rest, ok := strings.CutPrefix(src, bom); ok {
		d.bom, src = bom, rest
	}
	d.Lines = make([]Line, 0, min(strings.Count(src, "\n")+1, MaxLines))
	for src != "" {
		if len(d.Lines) == MaxLines {
			return nil, fmt.Errorf("it is longer than the limit of %d lines; split it into several plans", MaxLines)
		}
		var l Line
		l.Raw, l.end, src = cutLine(src)
		d.Lines = append(d.Lines, l)
	}
	if err := d.classify(); err != nil {
		return nil, err
	}
	if len(d.Headings) > MaxParts {
		return nil, fmt.Errorf("it has more than the limit of %d headings; split it into several plans", MaxParts)
	}
	d.outline()
	return d, nil
}

func cutLine(s string) (line, end, rest string) {
	for i := range len(s) {
		if s[i] == '\n' || s[i] == '\r' {
			next := i + 1
			if strings.HasPrefix(s[i:], "\r\n") {
				next++
			}
			return s[:i], s[i:next], s[next:]
		}
	}
	return s, "", ""
}

// All returns the span of the whole file.
func (d *Doc) All() Span { return Span{0, len(d.Lines)} }

// Body returns the first line after the front matter.
func (d *Doc) Body() int {
	if len(d.Lines) < 2 || strings.TrimSpace(d.Lines[0].Raw) != "---" {
		return 0
	}
	// Without a key on the next line, the dashes are only a rule.
	first := d.Lines[1].Raw
	if strings.TrimSpace(first) == "" && len(d.Lines) > 2 {
		first = d.Lines[2].Raw
	}
	if key, _, ok := strings.Cut(first, ":"); !ok || strings.ContainsAny(key, "#*>[") {
		return 0
	}
	for i := 1; i < len(d.Lines); i++ {
		if s := strings.TrimRight(d.Lines[i].Raw, " \t"); s == "---" || s == "..." {
			return i + 1
		}
	}
	return 0
}

// SkipBlank returns the first line from i on that is not blank, or the number
// of lines.
func (d *Doc) SkipBlank(i int) int {
	for i < len(d.Lines) && d.Lines[i].Kind == Blank {
		i++
	}
	return i
}

// Trim returns the span without the blank lines and rules at its end.
func (d *Doc) Trim(s Span) Span {
	for s.End > s.Start+1 {
		l := d.Lines[s.End-1]
		if l.Kind != Blank && (l.Kind != Rule || !l.First) {
			break
		}
		s.End--
	}
	return s
}

// A Set is a set of a file's lines. A nil Set is empty.
type Set map[int]bool

// Add puts the lines of a span in the set.
func (s Set) Add(span Span) {
	for i := range Each(span) {
		s[i] = true
	}
}

// Join returns the lines of the spans, but for those in omit, with LF line ends
// and with no gap wider than one blank line.
func (d *Doc) Join(omit Set, spans ...Span) string {
	var b strings.Builder
	gap := false
	for i := range Each(spans...) {
		switch l := d.Lines[i]; {
		case l.Kind == Blank:
			gap = true
		case !omit[i]:
			if b.Len() > 0 {
				b.WriteByte('\n')
				if gap {
					b.WriteByte('\n')
				}
			}
			b.WriteString(l.Raw)
			gap = false
		}
	}
	return b.String()
}
