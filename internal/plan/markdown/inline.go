package markdown

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"belay/internal/plan"
	"belay/internal/text"
)

// Pattern returns a regular expression that is compiled when first used.
func Pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// Start returns as much of s as a pattern for the start of a line needs to
// see, so that a huge line costs no more than a short one.
func Start(s string) string { return s[:min(len(s), 200)] }

// Undecorated returns s from its first letter or digit on, without the
// emphasis, emoji or punctuation before it.
func Undecorated(s string) string { return strings.TrimLeftFunc(s, isDecoration) }

// Words returns s in lower case with no decoration at either end, for
// comparing with a known name.
func Words(s string) string { return fold(strings.TrimFunc(Start(s), isDecoration)) }

func fold(s string) string { return strings.ToLower(strings.ReplaceAll(s, nbsp, " ")) }

func isDecoration(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// Label splits a line such as "**Done when:** it works" into its label, in
// lower case, and its value. Both are empty if the line has no label.
func Label(s string) (label, value string) {
	const longest = 32
	i := strings.IndexByte(s[:min(len(s), longest)], ':')
	if i <= 0 || strings.ContainsAny(s[:i], "`[|\"") {
		return "", ""
	}
	label, value = s[:i], s[i+1:]
	// Emphasis that the label leaves open closes after the colon or the value.
	bare := strings.TrimLeft(label, "*_")
	if open := label[:len(label)-len(bare)]; open != "" && !strings.HasSuffix(strings.TrimSpace(bare), open) {
		var closed bool
		if value, closed = strings.CutPrefix(value, open); !closed {
			value = strings.TrimSuffix(strings.TrimSpace(value), open)
		}
	}
	return strings.Trim(fold(bare), "*_ \t"), strings.TrimSpace(value)
}

// CutCode splits a text that starts with a code span into the span's contents
// and what follows it.
func CutCode(s string) (code, rest string, ok bool) {
	body := strings.TrimLeft(s, "`")
	ticks := len(s) - len(body)
	for i := 0; ticks > 0; {
		n := strings.IndexByte(body[i:], '`')
		if n < 0 {
			break
		}
		i += n
		rest = strings.TrimLeft(body[i:], "`")
		run := len(body) - i - len(rest)
		if run == ticks {
			return strings.TrimSpace(body[:i]), rest, true
		}
		i += run
	}
	return "", s, false
}

// Code returns s as a code span on one line.
func Code(s string) string {
	s, ticks := text.Line(s), "`"
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// escaped are the characters with which text within a line could make a cell,
// a box, a reason, a tag or a comment.
const escaped = `\|[]<`

// Escape returns s as text for the middle of a line, cut short if it is long.
func Escape(s string) string {
	const longest = 1000
	var b strings.Builder
	for _, r := range text.Head(text.Line(s), longest) {
		if strings.ContainsRune(escaped, r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// Unescape undoes [Escape].
func Unescape(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && strings.IndexByte(escaped, s[i+1]) >= 0 {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// Reason returns what ends the text of a blocked or skipped task, and nothing
// for another state.
func Reason(state plan.State, why string) string {
	if state != plan.Blocked && state != plan.Skipped {
		return ""
	}
	return " [" + strings.ToUpper(string(state)) + ": " + Escape(why) + "]"
}

var reasonStart = Pattern(`(?i)(?:^| )\[(blocked|skipped):`)

// CutReason takes a [Reason] off the end of s. The state is empty if there is
// none.
func CutReason(s string) (rest string, state plan.State, why string) {
	if !strings.HasSuffix(s, "]") {
		return s, "", ""
	}
	// Going back to the bracket that matches the last keeps clear of any others.
	for i, depth := len(s)-1, 0; i >= 0; i-- {
		switch {
		case s[i] == ']' && (depth == 0 || !isEscaped(s, i)):
			depth++
		case s[i] == '[' && !isEscaped(s, i):
			if depth--; depth > 0 {
				continue
			}
			from := max(i-1, 0)
			m := reasonStart().FindStringSubmatch(s[from:min(len(s), i+len("[blocked:"))])
			if m == nil {
				return s, "", ""
			}
			why = s[i+len("[blocked:") : len(s)-1]
			return strings.TrimSuffix(s[:i], " "), plan.State(strings.ToLower(m[1])), Unescape(strings.TrimSpace(why))
		}
	}
	return s, "", ""
}

func isEscaped(s string, i int) bool { return i > 0 && s[i-1] == '\\' }
