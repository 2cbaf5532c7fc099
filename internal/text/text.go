// Package text keeps what users and agents write from becoming anything but
// text: a terminal escape, a second line, or more than its share of a brief.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Plain removes terminal escapes and every control character but newline and
// tab, and mends invalid UTF-8.
func Plain(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\x1b':
			size = escapeLen(s)
		case r == '\n', r == '\t', !unicode.IsControl(r) && !unicode.Is(unicode.Bidi_Control, r):
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return b.String()
}

// escapeLen returns the length of the escape sequence that opens s. Only
// colours and cursor moves are dropped whole; the others lose their ESC, which
// is enough to disarm them.
func escapeLen(s string) int {
	if rest, ok := strings.CutPrefix(s, "\x1b["); ok {
		if i := strings.IndexFunc(rest, func(r rune) bool { return r < ' ' || r > '?' }); i >= 0 && rest[i] >= '@' && rest[i] <= '~' {
			return len("\x1b[") + i + 1
		}
	}
	return 1
}

// Line is [Plain] on one line, with single spaces.
func Line(s string) string {
	return strings.Join(strings.Fields(Plain(strings.ReplaceAll(s, "\r", " "))), " ")
}

// Head returns the start of s, at most n bytes of it, with "…" for the rest.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…"
}

// Tail returns the end of s, at most n bytes of it, with "…" for the rest. It
// starts at a line if one begins there.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	s = s[len(s)-n:]
	if i := strings.IndexByte(s, '\n'); i >= 0 && i < len(s)-1 {
		return "…" + s[i:]
	}
	return "…" + strings.ToValidUTF8(s, "")
}

// Count returns n with its noun: "1 phase", "3 phases".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List names the first few of items on one line, and counts the rest.
func List(items []string) string {
	const most = 8
	if len(items) <= most {
		return Line(strings.Join(items, ", "))
	}
	return fmt.Sprintf("%s and %d more", Line(strings.Join(items[:most], ", ")), len(items)-most)
}
