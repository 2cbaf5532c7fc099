package blocks

import (
	"slices"
	"strings"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
	"belay/internal/text"
)

const (
	// maxFiles is how many files an index may list.
	maxFiles = 1000
	// maxErrors is where reading stops, as nobody would read more.
	maxErrors = 1000
)

// An item is an entry of a list, and its line.
type item struct {
	text string
	line int
}

// A block is a [Block] as it stands in its file.
type block struct {
	Block
	items, success []item
	// sections holds the line of each tag that the block has.
	sections map[string]int
}

// A scanner reads the tags of one file.
type scanner struct {
	*markdown.Reader
	path string

	mission     string
	missionLine int
	files       []item
	blocks      []*block
	// taken marks the lines of the mission and the blocks.
	taken []bool
}

// tag returns the name of the tag that begins line i, with "/" before it if it
// closes, and what follows the name. Fences and comments hold no tags.
func tag(doc *markdown.Doc, i int) (name, rest string) {
	l := doc.Lines[i]
	s, ok := strings.CutPrefix(strings.TrimSpace(l.Raw), "<")
	if !ok || l.Kind == markdown.Fenced || l.Kind == markdown.Comment {
		return "", ""
	}
	n := strings.IndexAny(s, "> \t")
	if n < 0 {
		return "", ""
	}
	name = strings.ToLower(s[:n])
	switch {
	case name == "block":
		return name, s[n:]
	case s[n] == '>' && slices.Contains([]string{"mission", "files", "block", "intro", "red", "actions", "success"}, strings.TrimPrefix(name, "/")):
		return name, strings.TrimSpace(s[n+1:])
	}
	return "", ""
}

func scan(r *markdown.Reader, path string) *scanner {
	s := &scanner{Reader: r, path: path, taken: make([]bool, len(r.Lines))}
	for i := 0; i < len(s.Lines) && len(r.Plan.Findings) < maxErrors; i++ {
		start := i
		switch name, rest := tag(s.Doc, i); {
		case name == "mission" && s.missionLine == 0:
			i = s.readMission(i)
		case name == "files":
			i = s.readFiles(i)
		case name == "block" && rest != ">":
			i = s.readBlock(i)
		case name != "" && (rest == "" || name == "mission"):
			s.errorf(i, "<%s> is out of place here, so it would be passed over; there is one mission, and the other tags belong within a <block>", name)
		default:
			continue
		}
		for j := start; j <= i; j++ {
			s.taken[j] = true
		}
	}
	return s
}

func (s *scanner) errorf(i int, format string, args ...any) {
	s.Report(plan.Errorf(i+1, format, args...))
}

// Each of the methods that read takes the line of a tag, and returns the last
// line that belongs to it.

func (s *scanner) readMission(i int) int {
	if len(s.blocks) > 0 {
		s.errorf(s.blocks[0].Line-1, "Block %q is above the <mission>, where CVM does not see it; move the mission to the top", s.blocks[0].ID)
	}
	s.missionLine = i + 1
	mission, last, closed := s.prose(i, "mission", func(int) bool { return false })
	if !closed {
		s.errorf(i, "<mission> is never closed; end it with </mission>")
	} else if mission == "" {
		s.errorf(i, "<mission> tag is empty; say what every block needs to know")
	}
	s.mission = mission
	return last
}

// prose reads the free text of a tag, giving up at a line for which stop is true.
func (s *scanner) prose(i int, name string, stop func(int) bool) (body string, last int, closed bool) {
	_, first := tag(s.Doc, i)
	closer := "</" + name + ">"
	if body, ok := strings.CutSuffix(first, closer); ok {
		return strings.TrimSpace(body), i, true
	}
	// A closing tag at the end of a line counts only if none begins a line.
	atEnd := -1
	join := func(end int) string { return first + "\n" + s.Join(nil, markdown.Span{Start: i + 1, End: end}) }
	for j := i + 1; j < len(s.Lines) && !stop(j); j++ {
		if found, _ := tag(s.Doc, j); found == "/"+name {
			return strings.TrimSpace(join(j)), j, true
		}
		if l := s.Lines[j]; atEnd < 0 && l.Kind == markdown.Prose && strings.HasSuffix(l.Text(), closer) {
			atEnd = j
		}
	}
	if atEnd >= 0 {
		return strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(join(atEnd+1)), closer)), atEnd, true
	}
	return "", i, false
}

// list reads the items of a tag. who begins each error.
func (s *scanner) list(i int, who string) (items []item, last int) {
	name, rest := tag(s.Doc, i)
	if rest != "" {
		s.errorf(i, "%s has text on the line of <%s>, which would be lost; give the tags and each item a line of their own", who, name)
		if strings.HasSuffix(rest, "</"+name+">") {
			return nil, i
		}
	}
	for last = i + 1; last < len(s.Lines); last++ {
		l := s.Lines[last]
		found, _ := tag(s.Doc, last)
		if found == "/"+name {
			return items, last
		}
		if found != "" {
			break
		}
		line := strings.TrimSpace(l.Raw)
		if line == "" || l.Kind == markdown.Comment {
			continue
		}
		if entry, form := listItem(name, line); entry != "" && l.Kind != markdown.Fenced {
			items = append(items, item{entry, last + 1})
		} else {
			s.errorf(last, "%s has an unparseable line in %s at line %d: %q; write each item on one line, as %q", who, name, last+1, text.Head(line, 120), form)
		}
	}
	s.errorf(i, "%s has <%s> that is never closed; end it with </%s>", who, name, name)
	return items, last - 1
}

// listItem returns the text of a line of the named list, or nothing, and the
// form that such a line has.
func listItem(list, line string) (entry, form string) {
	var parts []string
	switch list {
	case "red":
		parts, form = []string{"-", "test:"}, "- test: TEXT"
	case "actions":
		parts, form = []string{"-", "action:"}, "- action: TEXT"
	case "success":
		parts, form = []string{"-", "[", "]"}, "- [ ] TEXT"
	default:
		parts, form = []string{"-"}, "- PATH"
	}
	for _, part := range parts {
		if len(line) < len(part) || !strings.EqualFold(line[:len(part)], part) {
			return "", form
		}
		line = strings.TrimSpace(line[len(part):])
	}
	return line, form
}

func (s *scanner) readFiles(i int) int {
	files, last := s.list(i, "The index")
	if len(s.files) > 0 {
		s.errorf(i, "this second <files> list would be passed over; add its entries to the first")
		return last
	}
	if len(files) > maxFiles {
		s.errorf(i, "the index lists more than the limit of %d files; split the plan", maxFiles)
		files = files[:maxFiles]
	}
	s.files = files
	return last
}

var (
	opener      = markdown.Pattern(`^\s+id="([^"]*)">`)
	looseOpener = markdown.Pattern(`\bid\s*=\s*["']?([^"'\s>]*)`)
	validID     = markdown.Pattern(`^\d\d(?:-[a-z0-9]+)+$`)
	title       = markdown.Pattern(`^##\s+(?:TDDAB-|Step\s+)\d+:\s+`)
)

func (s *scanner) readBlock(i int) int {
	b := &block{Block: Block{Path: s.path, Line: i + 1}, sections: map[string]int{}}
	s.blocks = append(s.blocks, b)
	s.readID(b, i)
	who := "Block " + quote(b.ID)

	last := i + 1
	for ; last < len(s.Lines); last++ {
		name, rest := tag(s.Doc, last)
		if name == "/block" || name == "block" && opens(rest) {
			break
		}
		last = s.readPart(b, who, last)
	}
	if s.tagAt(last) != "/block" {
		s.errorf(i, "%s is never closed; end it with </block>", who)
		last--
	}
	b.EndLine = last + 1
	s.checkParts(b, who)
	return last
}

func quote(id string) string { return `"` + text.Head(id, 80) + `"` }

func (s *scanner) tagAt(i int) string {
	if i >= len(s.Lines) {
		return ""
	}
	name, _ := tag(s.Doc, i)
	return name
}

// opens tells the tag of a block from a sentence that begins with one.
func opens(rest string) bool { return rest != ">" && strings.HasSuffix(rest, ">") }

func (s *scanner) readID(b *block, i int) {
	_, rest := tag(s.Doc, i)
	rest = markdown.Start(rest)
	if m := opener().FindStringSubmatch(rest); m != nil {
		b.ID = m[1]
	} else {
		if m := looseOpener().FindStringSubmatch(rest); m != nil {
			b.ID = m[1]
		}
		s.errorf(i, `this tag is malformed, and CVM would pass over its block; write exactly <block id=%s>`, quote(b.ID))
	}
	if !validID().MatchString(b.ID) {
		s.errorf(i, "Block id %s is not NN-kebab-case; use two digits, then lower-case words after hyphens, as in 01-parser", quote(b.ID))
	}
}

// readPart reads the section or the title that starts on a line, if one does.
func (s *scanner) readPart(b *block, who string, start int) (last int) {
	name, _ := tag(s.Doc, start)
	var items []item
	switch name {
	case "intro":
		if b.sections[name] > 0 {
			s.errorf(start, "%s has a second <intro>, which would replace the first; join them", who)
		}
		var closed bool
		b.Intro, last, closed = s.prose(start, name, func(j int) bool {
			name, rest := tag(s.Doc, j)
			return name == "intro" || name == "/block" && rest == ""
		})
		if !closed {
			s.errorf(start, "%s has <intro> that is never closed; end it with </intro>", who)
		} else if b.Intro == "" {
			s.errorf(b.Line-1, "%s has empty <intro>; say what the block is for", who)
		}
	case "red", "actions":
		items, last = s.list(start, who)
		b.items = append(b.items, items...)
	case "success":
		items, last = s.list(start, who)
		b.success = append(b.success, items...)
	default:
		l := s.Lines[start]
		line := strings.TrimSpace(l.Raw)
		if b.Title == "" && l.Kind != markdown.Fenced && l.Kind != markdown.Comment && strings.HasPrefix(line, "##") {
			if prefix := title().FindString(markdown.Start(line)); prefix != "" {
				b.Title = line[len(prefix):]
			}
		}
		return start
	}
	b.sections[name] = start + 1
	return last
}

func (s *scanner) checkParts(b *block, who string) {
	at, has := b.Line-1, func(name string) bool { return b.sections[name] > 0 }
	b.IsAction = has("actions")
	if !has("intro") {
		s.errorf(at, "%s is missing <intro> tag; say in one what the block is for", who)
	}
	switch {
	case has("red") && has("actions"):
		s.errorf(at, "%s has both <red> and <actions>, so its tests would be taken for actions; split it into two blocks", who)
	case !has("red") && !has("actions"):
		s.errorf(at, "%s is missing <red> or <actions> tag; list its tests or its actions", who)
	case len(b.items) == 0:
		s.errorf(at, `%s has <red>/<actions> but no "- test:" or "- action:" line; add one`, who)
	}
	if !has("success") {
		s.errorf(at, "%s is missing <success> tag; list what must be true when it is done", who)
	} else if len(b.success) == 0 {
		s.errorf(at, `%s has <success> but no "- [ ]" line; add one`, who)
	}
}
