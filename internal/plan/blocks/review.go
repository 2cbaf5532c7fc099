package blocks

import (
	"slices"
	"strings"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
)

var (
	undecided = markdown.Pattern(`\b(?:TODO|TBD|FIXME)(?::|\s*$|\s*\))|(?i:\boption [a-c1-3]\b|^(?:investigate|consider|decide|figure out|maybe)\b|\bto be (?:decided|determined)\b)`)
	endToEnd  = markdown.Pattern(`(?i)\b(?:e2e|end[- ]to[- ]end|(?:whole|entire) (?:app|system|stack|feature))\b`)
	vague     = markdown.Pattern(`(?i)^(?:it |everything |all |the (?:code|feature) |code |feature )?(?:works?|is (?:done|good|clean|correct|fine|complete)|looks? (?:good|fine|right)|done)(?: (?:well|fine|correctly|properly|as expected))?\W*$`)
	needs     = markdown.Pattern(`(?i)^\W*(?:\d+\.\s+\W*)?(\d\d(?:-[a-z0-9]+)+)\b.*?\b(?:depends on|needs|requires)\b([^(]*)`)
	reference = markdown.Pattern(`\b\d\d(?:-[a-z][a-z0-9-]*)?\b`)
)

// Review returns warnings of what makes a valid plan run badly: a mission too
// thin for a fresh context, a block that is too large or still undecided, tests
// of the whole system, criteria that no evidence can meet, and a wrong order.
func (f *File) Review() []plan.Finding {
	const fewestWords, mostItems = 5, 15
	var found []plan.Finding
	if f.Preamble != "" && len(f.Preamble) < 40 && len(strings.Fields(f.Preamble)) < fewestWords {
		found = append(found, plan.Warnf(f.index.missionLine, "the mission is all that a block knows of the project; add the stack, the layout and how to build and test"))
	}
	for i, b := range f.sources {
		warn := func(line int, format string, args ...any) {
			w := plan.Warnf(line, "Block %s "+format, append([]any{quote(b.ID)}, args...)...)
			w.File = f.Phases[i].File
			found = append(found, w)
		}
		if b.Title == "" {
			warn(b.Line, `has no title for its commit; add a line such as "## TDDAB-%d: Parse the input"`, i+1)
		}
		if len(b.items) > mostItems {
			warn(b.Line, "has %d items, which is a lot for one commit; split it by responsibility", len(b.items))
		}
		for _, it := range append(append([]item{{b.Intro, b.sections["intro"]}}, b.items...), b.success...) {
			if word := undecided().FindString(it.text); word != "" {
				warn(it.line, "leaves something undecided (%q); settle it in the plan", strings.Trim(word, ":) \n"))
			}
		}
		for _, it := range b.items {
			if !b.IsAction && endToEnd().MatchString(it.text) {
				warn(it.line, "has a test of the whole system; make each test about one behaviour of one unit")
			}
		}
		for _, it := range b.success {
			if vague().MatchString(it.text) {
				warn(it.line, "has a criterion that no file and line can show; say what will be true, and where")
			}
		}
	}
	return append(found, f.reviewOrder()...)
}

// reviewOrder compares the Execution Order section, which is only prose, with
// the order in which the blocks are run.
func (f *File) reviewOrder() []plan.Finding {
	// Such a section may call a block by its number.
	position := map[string]int{}
	for i, b := range slices.Backward(f.Blocks) {
		number, _, _ := strings.Cut(b.ID, "-")
		position[b.ID], position[number] = i, i
	}
	var found []plan.Finding
	for i := range markdown.Each(f.index.Section("execution order").Span) {
		m := needs().FindStringSubmatch(markdown.Start(f.index.Lines[i].Raw))
		if m == nil {
			continue
		}
		at, ok := position[m[1]]
		if !ok {
			found = append(found, plan.Warnf(i+1, "the Execution Order names %s, which is no block of this plan; correct it", m[1]))
			continue
		}
		for _, other := range reference().FindAllString(m[2], -1) {
			if position[other] > at {
				found = append(found, plan.Warnf(i+1, "Block %q depends on %s, which comes later; blocks run in the order of the file, so move one", m[1], other))
			}
		}
	}
	return found
}
