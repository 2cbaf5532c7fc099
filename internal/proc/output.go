package proc

import (
	"bytes"
	"fmt"
	"os"
	"sync"
)

// An Output keeps the start and the end of a stream, in constant memory. It is
// safe for concurrent use, and its Write never fails.
type Output struct {
	mu    sync.Mutex
	half  int // the most that head or tail holds
	head  []byte
	tail  []byte // a ring once it is full
	next  int    // where the ring's oldest byte is
	total int64

	file *os.File
	err  error // the file's first
}

// NewOutput returns an Output that keeps limit bytes: half from the start of
// the stream, and half from its end.
func NewOutput(limit int) *Output { return &Output{half: max(limit/2, 1)} }

// NewLog is [NewOutput] with a file at path that only the user can read. The
// start of the stream is appended to the file as it comes, and the rest at
// [Output.Close].
func NewLog(path string, limit int) (*Output, error) {
	file, err := openPrivate(path, os.O_APPEND)
	if err != nil {
		return nil, err
	}
	o := NewOutput(limit)
	o.file = file
	return o, nil
}

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	size := len(data)
	start := data[:min(size, o.half-len(o.head))]
	o.head = append(o.head, start...)
	o.save(start)
	o.total += int64(size)

	data = data[max(len(start), size-o.half):]
	room := min(len(data), o.half-len(o.tail))
	o.tail = append(o.tail, data[:room]...)
	for data = data[room:]; len(data) > 0; {
		n := copy(o.tail[o.next:], data)
		o.next, data = (o.next+n)%o.half, data[n:]
	}
	return size, nil
}

func (o *Output) save(data []byte) {
	if o.file != nil && o.err == nil && len(data) > 0 {
		_, o.err = o.file.Write(data)
	}
}

// rest returns what follows the head.
func (o *Output) rest() (rest []byte) {
	if cut := o.total - int64(len(o.head)+len(o.tail)); cut > 0 {
		rest = fmt.Appendf(rest, "\n[… %d bytes cut …]\n", cut)
	}
	return append(append(rest, o.tail[o.next:]...), o.tail[:o.next]...)
}

// String returns what was kept, with a line that says how much was not.
func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.head) + string(o.rest())
}

// Close completes the file, if there is one, and returns the first error in
// writing it.
func (o *Output) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file != nil {
		o.save(o.rest())
		if err := o.file.Close(); o.err == nil {
			o.err = err
		}
		o.file = nil
	}
	return o.err
}

// Lines is a writer that splits a stream into lines, in constant memory.
type Lines struct {
	limit int
	each  func(line []byte, cut bool)
	line  []byte
	cut   bool
}

// NewLines returns a writer that calls each with every line, less its ending.
// A line longer than limit bytes is cut to that length. The line is valid only
// during the call.
func NewLines(limit int, each func(line []byte, cut bool)) *Lines {
	return &Lines{limit: limit, each: each}
}

func (l *Lines) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		piece, ends := bytes.CutSuffix(piece, []byte("\n"))
		fits := min(len(piece), l.limit-len(l.line))
		l.line, l.cut = append(l.line, piece[:fits]...), l.cut || fits < len(piece)
		if ends {
			l.emit()
		}
	}
	return len(data), nil
}

// Flush passes on a last line that has no ending.
func (l *Lines) Flush() {
	if len(l.line) > 0 {
		l.emit()
	}
}

func (l *Lines) emit() {
	l.each(bytes.TrimSuffix(l.line, []byte("\r")), l.cut)
	l.line, l.cut = l.line[:0], false
}
