package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Section is a heading and all that lies under it.
type Section struct {
	Span
	Level int
	Title string
	// Parent is the index of the section that holds this one, or -1.
	Parent int
}

// outline finds where each section ends.
func (d *Doc) outline() {
	open := -1
	for i := range d.Headings {
		h := &d.Headings[i]
		for open >= 0 && d.Headings[open].Level >= h.Level {
			d.Headings[open].End = h.Start
			open = d.Headings[open].Parent
		}
		h.End, h.Parent, open = len(d.Lines), open, i
	}
}

// Under returns the index of the last heading at or above a line, or -1.
func (d *Doc) Under(line int) int {
	i, found := slices.BinarySearchFunc(d.Headings, line, func(h Section, line int) int { return h.Start - line })
	if !found {
		i--
	}
	return i
}

// Own returns the lines of section i up to its first subheading.
func (d *Doc) Own(i int) Span {
	if i+1 < len(d.Headings) {
		return Span{d.Headings[i].Start, d.Headings[i+1].Start}
	}
	return d.Headings[i].Span
}

// Section returns the first section with one of the names, which are in lower
// case. Its span is empty if there is none.
func (d *Doc) Section(names ...string) Section {
	for _, h := range d.Headings {
		if h.Named(names...) {
			return h
		}
	}
	return Section{}
}

// Named reports whether the heading is one of the names, aside from letter
// case, decoration and a number before it.
func (s Section) Named(names ...string) bool {
	return slices.Contains(names, strings.TrimLeft(Words(s.Title), "0123456789.) "))
}

// Title returns the heading that names the file: the first, if it is of level 1.
func (d *Doc) Title() (Section, bool) {
	if len(d.Headings) == 0 || d.Headings[0].Level != 1 {
		return Section{}, false
	}
	return d.Headings[0], true
}

// A Name is the start of a phase, as in "Phase 2: Wire the form".
type Name struct {
	// Noun is "phase" or the like, in lower case.
	Noun      string
	ID, Title string
}

// ParseName reads a name that begins with one of the nouns.
func ParseName(s string, nouns ...string) (Name, bool) {
	s = Undecorated(s)
	// A heading may have a number of its own: "4.1 Phase 1".
	if rest := strings.TrimLeft(s, "0123456789."); rest != s {
		s = Undecorated(rest)
	}
	for _, noun := range nouns {
		if len(s) <= len(noun) || !strings.EqualFold(s[:len(noun)], noun) {
			continue
		}
		rest := strings.TrimLeftFunc(s[len(noun):], func(r rune) bool { return unicode.IsSpace(r) || r == '#' })
		joined := len(rest) == len(s)-len(noun)
		if id, title := cutID(rest); id != "" && (!joined || isDigit(id[0])) {
			return Name{noun, id, CleanTitle(title)}, true
		}
	}
	return Name{}, false
}

// cutID takes a phase's id off the start of s. An id has a digit in it, or is
// a letter or a Roman numeral, which "Overview" and "Dependencies" are not.
func cutID(s string) (id, rest string) {
	n := 0
	for n < len(s) && n < 40 && (isAlnum(s[n]) || n > 0 && (s[n] == '.' || s[n] == '-') && n+1 < len(s) && isAlnum(s[n+1])) {
		n++
	}
	id, rest = s[:n], s[n:]
	next, _ := utf8.DecodeRuneInString(rest)
	switch {
	case strings.ContainsAny(id, "0123456789"):
	case unicode.IsLetter(next):
		return "", s
	case len(id) == 1 && (id[0] < 'a' || next == ':'), id != "" && strings.Trim(id, "IVX") == "":
	default:
		return "", s
	}
	return id, rest
}

// CleanTitle returns what follows a phase's id, without the separator and bold.
func CleanTitle(s string) string {
	s = strings.ReplaceAll(s, "**", "")
	return strings.TrimSpace(s[len(separator().FindString(s)):])
}

// separator is the sign right after an id, and any that stand alone after that.
// One that begins a word is the title's, as in "--json" and ".env".
var separator = Pattern(`^[:：.)*–—-]*(?:[\s\pZ]+[:：.)*–—-]+(?:[\s\pZ]|$))*[\s\pZ]*[:：–—]?`)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }
