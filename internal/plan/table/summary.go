package table

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
)

// The labels of a summary's bullets. Only belay writes the last.
const (
	changes  = "Changes"
	hosted   = "Changes hosted at"
	commit   = "Commit"
	verified = "Verified"

	unset = "TBD"
)

// A summary is the block that records a finished phase. It is often written
// with the plan, so it says nothing of the phase's state.
type summary struct {
	markdown.Span
	// bullets holds the line of each label. It is nil if there is no block.
	bullets map[string]int
}

var summaryTitle = markdown.Pattern(`(?i)^(?:phase\s+(?:([^\s:]+)\s+)?)?summary\W*$`)

// summaryOf reports whether a heading is a summary's, and gives the id in it.
func summaryOf(title string) (id string, ok bool) {
	m := summaryTitle().FindStringSubmatch(markdown.Start(markdown.Undecorated(title)))
	if m == nil {
		return "", false
	}
	return m[1], true
}

func readSummary(doc *markdown.Doc, section markdown.Span) summary {
	s := summary{doc.Trim(section), map[string]int{}}
	for i := range markdown.Each(section) {
		if l := doc.Lines[i]; l.Kind == markdown.Prose {
			label, _ := markdown.Label(l.Text())
			for _, known := range []string{changes, hosted, commit, verified} {
				if _, seen := s.bullets[known]; !seen && strings.EqualFold(label, known) {
					s.bullets[known] = i
				}
			}
		}
	}
	return s
}

// lines returns the heading and the bullets.
func (s summary) lines() []int {
	if s.bullets == nil {
		return nil
	}
	return slices.AppendSeq([]int{s.Start}, maps.Values(s.bullets))
}

func (s summary) value(doc *markdown.Doc, label string) string {
	i, ok := s.bullets[label]
	if !ok {
		return ""
	}
	_, value := markdown.Label(doc.Lines[i].Text())
	return value
}

var commitHash = markdown.Pattern(`^[0-9a-f]{7,40}$`)

// message returns the planned commit message, or nothing.
func (s summary) message(doc *markdown.Doc) string {
	message, _, _ := markdown.CutCode(s.value(doc, commit))
	if isPlaceholder(message) || commitHash().MatchString(markdown.Start(message)) {
		return ""
	}
	return message
}

func isPlaceholder(s string) bool {
	s = strings.Trim(s, "`*_")
	return slices.Contains([]string{"", "tbd", "todo", "pending"}, markdown.Words(s)) ||
		strings.HasPrefix(s, "[") && strings.IndexByte(s, ']') == len(s)-1
}

// set gives a bullet that the block has a new value.
func (s summary) set(doc *markdown.Doc, edit *markdown.Edit, label, value string) {
	i := s.bullets[label]
	raw := doc.Lines[i].Raw
	line, old := strings.TrimRight(raw, " \t"), s.value(doc, label)
	if at := strings.LastIndex(line, old); old != "" {
		edit.Replace(i, raw[:at]+value+raw[at+len(old):])
	} else {
		edit.Replace(i, line+" "+value)
	}
}

// writeSummary fills the phase's summary in where it stands, or adds one.
func (ph *phase) writeSummary(doc *markdown.Doc, edit *markdown.Edit, with plan.Summary) {
	s := ph.summary
	var added []string
	put := func(label, value string) {
		if _, ok := s.bullets[label]; ok {
			s.set(doc, edit, label, value)
		} else {
			added = append(added, "- **"+label+":** "+value)
		}
	}
	put(changes, cmp.Or(markdown.Escape(with.Changes), s.value(doc, changes), unset))
	if s.bullets == nil {
		put(hosted, unset)
	}
	if strings.TrimSpace(with.Commit) != "" && isPlaceholder(s.value(doc, commit)) {
		put(commit, markdown.Code(with.Commit))
	}
	put(verified, cmp.Or(markdown.Escape(with.Verified), "none"))

	switch last := s.End - 1; {
	case len(added) == 0:
	case s.bullets == nil:
		heading := strings.Repeat("#", min(ph.level+1, 6)) + " Phase " + ph.ID + " Summary"
		edit.Append(doc.Trim(ph.spans[len(ph.spans)-1]).End, append([]string{heading, ""}, added...)...)
	case doc.Lines[last].Depth > 0 && (s.End == len(doc.Lines) || doc.Lines[s.End].Kind == markdown.Blank):
		edit.Insert(s.End, added...)
	default:
		edit.Append(s.End, added...)
	}
}

// takeBack empties a summary that belay filled in.
func (s summary) takeBack(doc *markdown.Doc, edit *markdown.Edit) {
	i, ok := s.bullets[verified]
	if !ok {
		return
	}
	edit.Delete(markdown.Span{Start: i, End: i + 1})
	if _, ok := s.bullets[changes]; ok {
		s.set(doc, edit, changes, unset)
	}
}
