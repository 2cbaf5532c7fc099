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
	// keep is more than will be shown, since colours are dropped later.
	keep = 4 * maxExcerpt
	// glance is how many lines a reader takes in without any being left out.
	glance = 12
)

// An excerpt is a writer that keeps the end of a check's output, and the first
// lines that name a failure, which a long suite prints far from its end.
type excerpt struct {
	end   []byte
	lines *proc.Lines
	// terse is end less what tests that pass print, and thinned says that there
	// was some.
	terse   []byte
	thinned bool
	// running is the Go test whose lines are the last logged bytes of terse.
	running []byte
	logged  int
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
	e.end = appendEnd(e.end, data)
	return e.lines.Write(data)
}

// appendEnd appends data to a buffer of which only the end matters.
func appendEnd(end, data []byte) []byte {
	end = append(end, data[max(0, len(data)-keep):]...)
	if len(end) > 2*keep {
		end = append(end[:0], end[len(end)-keep:]...)
	}
	return end
}

// thin adds a line to terse, or reports that it only tells of progress.
func (e *excerpt) thin(line []byte) bool {
	if !namesProgress(line) {
		e.terse = append(appendEnd(e.terse, line), '\n')
		e.logged += len(line) + 1
		return false
	}
	e.thinned = true
	if words := bytes.Fields(line); len(words) > 2 {
		switch test, _, _ := bytes.Cut(words[2], []byte("/")); {
		case line[0] == '=' && !bytes.Equal(test, e.running):
			e.running, e.logged = append(e.running[:0], test...), 0
		case line[0] == '-' && bytes.Equal(words[2], e.running):
			e.terse, e.logged = e.terse[:max(0, len(e.terse)-e.logged)], 0
		}
	}
	return true
}

// namesProgress reports whether a line says that a test began, passed or was skipped.
func namesProgress(line []byte) bool {
	line = bytes.TrimSpace(line)
	return string(line) == "PASS" || bytes.HasSuffix(line, []byte(" ... ok")) ||
		startsWith(line, "=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "--- PASS", "--- SKIP", "ok ", "?   ", "PASS ", "✓ ", "✔ ", "√ ") ||
		bytes.Contains(line, []byte(" PASSED")) && bytes.Contains(line, []byte("::"))
}

func startsWith(line []byte, starts ...string) bool {
	for _, start := range starts {
		if len(line) >= len(start) && line[0] == start[0] && string(line[:len(start)]) == start {
			return true
		}
	}
	return false
}

func (e *excerpt) see(line []byte) {
	if bytes.IndexByte(line, '\x1b') >= 0 {
		line = []byte(text.Plain(string(line)))
	}
	if e.thin(line) {
		e.recent, e.following = e.recent[:0], 0
		return
	}
	if len(line) < len("FAIL") {
		return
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
	return bytes.Contains(line, []byte("FAIL")) ||
		startsWith(bytes.TrimLeft(line, " \t"), "not ok ", "panic:", "error[", "error:", "E   ", "Traceback ", "Failed ", "AssertionError", "● ", "✖ ", "✕ ", "× ")
}

// text returns what to show of the output.
func (e *excerpt) text(passed bool) string {
	e.lines.Flush()
	all := strings.TrimRight(text.Plain(string(e.end)), "\n")
	terse := strings.TrimRight(text.Plain(string(e.terse)), "\n")
	if !passed && e.thinned && terse != "" && strings.Count(all, "\n") >= glance {
		all = terse
	}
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
