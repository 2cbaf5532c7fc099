package verify

import (
	"bytes"
	"slices"
	"strings"

	"belay/internal/proc"
	"belay/internal/text"
)

// The limits on a check's output, in bytes.
const (
	maxLog     = 1 << 20
	maxExcerpt = 4 << 10
	// maxEarlier is the share of an excerpt that lines before its end may take.
	maxEarlier = maxExcerpt / 2
	maxLine    = 300
)

// An excerpt is a writer that keeps the end of a check's output, and the first
// lines that name a failure, which a long suite prints far from its end.
type excerpt struct {
	end   []byte
	lines *proc.Lines
	// failures name a failed test, and errors anything less certain.
	failures, errors []byte
	// recent is the line before this one if it says where, and following counts
	// the lines still to keep after a failure.
	recent    []byte
	following int
}

func newExcerpt() *excerpt {
	e := &excerpt{}
	e.lines = proc.NewLines(maxLine, func(line []byte, _ bool) { e.see(line) })
	return e
}

func (e *excerpt) Write(data []byte) (int, error) {
	// Colours are dropped later, so more is kept than will be shown.
	const keep = 4 * maxExcerpt
	e.end = append(e.end, data[max(0, len(data)-keep):]...)
	if len(e.end) > 2*keep {
		e.end = append(e.end[:0], e.end[len(e.end)-keep:]...)
	}
	if len(e.failures) >= maxEarlier {
		return len(data), nil
	}
	return e.lines.Write(data)
}

func (e *excerpt) see(line []byte) {
	if len(line) < len("FAIL") {
		return
	}
	if bytes.IndexByte(line, '\x1b') >= 0 {
		line = []byte(text.Plain(string(line)))
	}
	switch {
	case len(e.failures) >= maxEarlier:
	case namesFailure(line):
		e.failures = append(append(append(e.failures, e.recent...), line...), '\n')
		e.following = 3
	case e.following > 0:
		e.failures = append(append(e.failures, line...), '\n')
		e.following--
	case bytes.Contains(line, []byte("_test.go:")):
		// Under -v, Go prints the reason before the verdict.
		e.recent = append(append(e.recent[:0], line...), '\n')
		return
	case len(e.errors) < maxEarlier && (bytes.Contains(line, []byte("rror")) || bytes.Contains(line, []byte("ERROR"))):
		e.errors = append(append(e.errors, line...), '\n')
	}
	e.recent = e.recent[:0]
}

func namesFailure(line []byte) bool {
	line = bytes.TrimLeft(line, " \t")
	for _, start := range [...]string{"not ok ", "panic:", "error[", "error:", "E   ", "Traceback ", "Failed ", "AssertionError", "● ", "✖ ", "✕ ", "× "} {
		if len(line) >= len(start) && line[0] == start[0] && string(line[:len(start)]) == start {
			return true
		}
	}
	return bytes.Contains(line, []byte("FAIL"))
}

// text returns what to show of the output.
func (e *excerpt) text(passed bool) string {
	e.lines.Flush()
	all := strings.TrimRight(text.Plain(string(e.end)), "\n")
	end := text.Tail(all, maxExcerpt)
	named := e.failures
	if len(named) == 0 {
		named = e.errors
	}
	missingFrom := func(end string) string {
		return strings.Join(slices.DeleteFunc(strings.Split(text.Plain(string(named)), "\n"),
			func(line string) bool { return strings.Contains(end, line) }), "\n")
	}
	if passed || missingFrom(end) == "" {
		return end
	}
	end = text.Tail(all, maxExcerpt-maxEarlier)
	return text.Head(missingFrom(end), maxEarlier) + "\n" + end
}
