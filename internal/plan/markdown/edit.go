package markdown

import (
	"cmp"
	"io"
	"strings"
)

// An Edit is a set of changes to the lines of a [Doc].
type Edit struct {
	doc      *Doc
	replaced map[int]string
	deleted  Set
	inserted map[int][]string // by the line that they go before
}

// Edit returns an edit that changes nothing yet.
func (d *Doc) Edit() *Edit {
	return &Edit{doc: d, replaced: map[int]string{}, deleted: Set{}, inserted: map[int][]string{}}
}

// Replace gives line i a new text.
func (e *Edit) Replace(i int, raw string) {
	if raw != e.doc.Lines[i].Raw {
		e.replaced[i] = raw
	}
}

// Delete removes lines.
func (e *Edit) Delete(s Span) { e.deleted.Add(s) }

// Insert adds lines before line i, which may be one past the last.
func (e *Edit) Insert(i int, lines ...string) { e.inserted[i] = append(e.inserted[i], lines...) }

// Append adds lines before line i as a block of their own, with a blank line
// above them, and one below if what follows would run on from them.
func (e *Edit) Append(i int, lines ...string) {
	e.Insert(i, "")
	e.Insert(i, lines...)
	if i < len(e.doc.Lines) {
		if l := e.doc.Lines[i]; l.Kind != Blank && !strings.HasPrefix(l.Raw, "#") && !strings.HasPrefix(l.Raw, "---") {
			e.Insert(i, "")
		}
	}
}

// Empty reports whether the edit changes nothing.
func (e *Edit) Empty() bool { return len(e.replaced)+len(e.deleted)+len(e.inserted) == 0 }

// Bytes returns the edited file, or nil if the edit is empty. A new line ends
// as the one before it does, and a file with no final line end gets none.
func (e *Edit) Bytes() []byte {
	if e.Empty() {
		return nil
	}
	lines := e.doc.Lines
	out := append(make([]byte, 0, e.doc.size+1024), e.doc.bom...)
	end := cmp.Or(lines[0].end, "\n")
	for i := 0; i <= len(lines); i++ {
		for _, added := range e.inserted[i] {
			out = append(append(out, added...), end...)
		}
		if i < len(lines) && !e.deleted[i] {
			end = cmp.Or(lines[i].end, end)
			out = append(append(out, e.line(i)...), end...)
		}
	}
	if lines[len(lines)-1].end == "" {
		out = out[:len(out)-len(end)]
	}
	return out
}

func (e *Edit) line(i int) string {
	if raw, ok := e.replaced[i]; ok {
		return raw
	}
	return e.doc.Lines[i].Raw
}

// WriteText writes what the edit keeps of the file, in a form that shows no
// line ends and no blank lines outside code.
func (e *Edit) WriteText(w io.Writer) {
	var buf []byte
	for i, l := range e.doc.Lines {
		if l.Kind != Blank && !e.deleted[i] {
			buf = append(append(append(buf[:0], '0'+byte(l.Kind)), e.line(i)...), '\n')
			_, _ = w.Write(buf) // w is a hash
		}
	}
}
