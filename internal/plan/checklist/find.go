package checklist

import (
	"slices"
	"strings"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
)

// find returns the phases of the first shape that the file has.
func (f *File) find() []*phase {
	headings := f.shallowest(f.headings(named("phase")))
	if items := f.items(boldPhase); len(items) > 0 {
		// The items may only list phases that the headings spell out.
		ids := map[string]bool{}
		for _, ph := range items {
			ids[ph.ID] = true
		}
		return separate(append(items, slices.DeleteFunc(headings, func(ph *phase) bool { return !ids[ph.ID] })...))
	}
	if len(headings) > 0 {
		return headings
	}
	if tasks := f.headings(named("task", "iteration")); len(tasks) > 0 {
		return outermost(tasks)
	}
	groups := slices.DeleteFunc(f.headings(numberedHeading), func(ph *phase) bool { return len(f.within(ph.spans[0])) == 0 })
	if len(groups) > 0 {
		return f.shallowest(groups)
	}
	if items := f.items(numberedItem); len(items) > 0 {
		return items
	}
	return f.items(named("phase"))
}

// A namer reads the text of a heading or a box as the start of a phase.
type namer func(text string) (markdown.Name, bool)

func named(nouns ...string) namer {
	return func(s string) (markdown.Name, bool) { return markdown.ParseName(s, nouns...) }
}

var boldName = markdown.Pattern(`(?i)^(?:\*\*|__)phase[\s\pZ]+[\w.-]+?[\s\pZ]*(?:[:：–—]|\. |- |\*\*|__|\()`)

func boldPhase(s string) (markdown.Name, bool) {
	if !strings.HasPrefix(s, "**") && !strings.HasPrefix(s, "__") || !boldName().MatchString(markdown.Start(s)) {
		return markdown.Name{}, false
	}
	name, ok := markdown.ParseName(s, "phase")
	name.Title = strings.TrimSuffix(name.Title, s[:2])
	return name, ok
}

var (
	headingNumber = markdown.Pattern(`^(?:(\d+[a-z]?)[.)]|(\d+(?:\.\d+)+[a-z]?)\.?)(?:[^\d.]|$)`)
	itemNumber    = markdown.Pattern(`^(\d+[a-z]?)()\\?\.(?:[^\d.]|$)`)
)

func numberedHeading(s string) (markdown.Name, bool) {
	s = markdown.Undecorated(s)
	return numbered(s, headingNumber().FindStringSubmatch(markdown.Start(s)))
}

func numberedItem(s string) (markdown.Name, bool) {
	s = strings.TrimLeft(s, "*")
	return numbered(s, itemNumber().FindStringSubmatch(markdown.Start(s)))
}

func numbered(s string, match []string) (markdown.Name, bool) {
	if match == nil {
		return markdown.Name{}, false
	}
	id := match[1] + match[2]
	return markdown.Name{ID: id, Title: markdown.CleanTitle(strings.TrimPrefix(s[len(id):], `\`))}, true
}

// headings returns a phase for each heading that has a name, but for the
// title and those in the log.
func (f *File) headings(name namer) []*phase {
	var found []*phase
	peers := 0
	for _, h := range f.doc.Headings {
		if n, ok := name(h.Title); ok && !f.log.Holds(h.Start) {
			found = append(found, &phase{Name: n, spans: []markdown.Span{h.Span}})
			if h.Level == 1 {
				peers++
			}
		}
	}
	// The first heading is the title, unless it is one of a row of phases.
	if title, ok := f.doc.Title(); ok && peers == 1 && found[0].spans[0] == title.Span {
		return found[1:]
	}
	return found
}

func (f *File) shallowest(phases []*phase) []*phase {
	level := func(ph *phase) uint8 { return f.doc.Lines[ph.spans[0].Start].Level }
	top := uint8(6)
	for _, ph := range phases {
		top = min(top, level(ph))
	}
	return slices.DeleteFunc(phases, func(ph *phase) bool { return level(ph) != top })
}

// outermost drops the phases that lie within others.
func outermost(phases []*phase) []*phase {
	end := 0
	return slices.DeleteFunc(phases, func(ph *phase) bool {
		inner := ph.spans[0].Start < end
		end = max(end, ph.spans[0].End)
		return inner
	})
}

// items returns a phase for each top-level box that has a name. What belongs
// to it may stand flush left, so it runs to the next such box or to a heading.
func (f *File) items(name namer) []*phase {
	var found []*phase
	for i := range f.boxes {
		b := &f.boxes[i]
		start := b.Line - 1
		if l := f.doc.Lines[start]; l.Depth != 1 || l.Quoted || f.log.Holds(start) {
			continue
		}
		if n, ok := name(b.Text); ok {
			found = append(found, &phase{Name: n, head: b, spans: []markdown.Span{{Start: start, End: len(f.doc.Lines)}}})
		}
	}
	for i, ph := range found {
		s := &ph.spans[0]
		if i+1 < len(found) {
			s.End = found[i+1].spans[0].Start
		}
		// A heading below the level of the list's own only divides the phase.
		h, level := f.doc.Under(s.Start), 2
		if h >= 0 {
			level = max(level, f.doc.Headings[h].Level)
		}
		for _, next := range f.doc.Headings[h+1:] {
			if next.Start >= s.End {
				break
			}
			if next.Level <= level || next.Start == f.log.Start {
				s.End = next.Start
			}
		}
	}
	return found
}

// separate puts items and headings in the order of the file, and ends each
// where the next begins.
func separate(phases []*phase) []*phase {
	slices.SortFunc(phases, func(a, b *phase) int { return a.spans[0].Start - b.spans[0].Start })
	for i, next := range phases[1:] {
		s := &phases[i].spans[0]
		s.End = min(s.End, next.spans[0].Start)
	}
	return phases
}

// merge makes one phase of those with the same id, where that is plainly
// meant: they are neighbours, or one only lists or discusses the other.
func (f *File) merge(r *markdown.Reader, found []*phase) []*phase {
	var phases []*phase
	byID, hasBoxes := map[string]*phase{}, map[*phase]bool{}
	for i, ph := range found {
		s, first := ph.spans[0], byID[ph.ID]
		boxed := ph.head == nil && len(f.within(s)) > 0
		if first == nil {
			phases, byID[ph.ID], hasBoxes[ph] = append(phases, ph), ph, boxed
			continue
		}
		line, earlier := s.Start+1, first.spans[0].Start+1
		neighbours := found[i-1].ID == ph.ID
		if both := boxed && hasBoxes[first] || ph.head != nil && first.head != nil; both && !neighbours {
			r.Report(markdown.Duplicate(ph.ID, line, earlier))
			phases = append(phases, ph)
			continue
		} else if both || !neighbours && ph.head == nil && first.head == nil {
			r.Report(plan.Warnf(line, "phase id %s is used twice, here and on line %d, so the two are one phase; if they are not, give one another id", ph.ID, earlier))
		}
		if first.head == nil {
			first.head = ph.head
		}
		hasBoxes[first] = hasBoxes[first] || boxed
		if last := &first.spans[len(first.spans)-1]; last.End == s.Start {
			last.End = s.End
		} else {
			first.spans = append(first.spans, s)
		}
	}
	return phases
}
