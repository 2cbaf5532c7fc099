package markdown

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/internal/plan"
)

// isField reports whether a label begins one of the lines that a phase may carry.
func isField(label string) bool {
	switch label {
	case "verify", "done when", "depends on", "expect", "allow", "approval", "run", "expected":
		return true
	}
	return false
}

// A Reader builds a plan from a file, doing the part that is the same in every
// format.
type Reader struct {
	*Doc
	Plan *plan.Plan
	// Omit holds the lines that are no part of the plan's own text, such as
	// those that belay wrote.
	Omit Set
	// File names the file that is being read, if that is not the plan itself.
	File string

	depends []dependency
	expects map[int]int // the line of "Expect: failing", by phase
}

// NewReader starts a plan of the given format.
func NewReader(d *Doc, format plan.Format) *Reader {
	p := &plan.Plan{Format: format, Findings: slices.Clone(d.Findings)}
	if h, ok := d.Title(); ok {
		p.Title = h.Title
	}
	return &Reader{Doc: d, Plan: p, Omit: Set{}, expects: map[int]int{}}
}

// Report adds findings to the plan.
func (r *Reader) Report(findings ...plan.Finding) {
	for _, f := range findings {
		f.File = cmp.Or(f.File, r.File)
		r.Plan.Findings = append(r.Plan.Findings, f)
	}
}

// reportIn adds a finding about a line of the phase at index i.
func (r *Reader) reportIn(i int, f plan.Finding) {
	f.File = r.Plan.Phases[i].File
	r.Report(f)
}

// Turn goes on reading in another file of the same plan.
func (r *Reader) Turn(d *Doc, name string) {
	r.Doc, r.File = d, name
	r.Report(d.Findings...)
}

// Add appends a phase to the plan, with its text and what its lines say.
func (r *Reader) Add(p plan.Phase, spans ...Span) {
	spans = slices.Clone(spans)
	last := &spans[len(spans)-1]
	*last = r.Trim(*last)
	p.Line, p.EndLine = spans[0].Start+1, r.Trim(spans[0]).End
	p.Text = r.Join(r.Omit, spans...)

	var run, passing []string
	for _, s := range spans {
		for i := s.Start; i < s.End; i++ {
			f, ok := r.field(i, s.End)
			if !ok {
				continue
			}
			switch f.label {
			case "run":
				run = f.commands
			case "expected":
				// A later run that is to fail shows that the last pass is out of date.
				if outcome := Words(f.value); run != nil && expectsPass().MatchString(outcome) {
					passing = run
				} else if run != nil && strings.HasPrefix(outcome, "fail") {
					passing = nil
				}
				run = nil
			default:
				r.apply(&p, f)
			}
			i = f.End - 1
		}
	}
	p.Checks = unique(append(p.Checks, passing...))
	r.Plan.Phases = append(r.Plan.Phases, p)
}

var expectsPass = Pattern(`^(?:all )?(?:\d+ )?(?:(?:the|new|existing) )*(?:tests? )?pass(?:es|ed|ing)?\b`)

func (r *Reader) apply(p *plan.Phase, f field) {
	switch f.label {
	case "verify":
		p.Checks = append(p.Checks, f.commands...)
		// A task's own words are judged as that task.
		if !f.boxed {
			p.Criteria = append(p.Criteria, f.sentences...)
		}
	case "done when":
		p.Criteria = append(p.Criteria, f.all...)
	case "depends on":
		r.depends = append(r.depends, dependency{len(r.Plan.Phases), f.Start + 1, strings.Join(f.all, ", ")})
	case "expect":
		if r.says(f, "failing", failing) {
			p.ExpectFailing, r.expects[len(r.Plan.Phases)] = true, f.Start+1
		}
	case "allow":
		p.AllowTestChanges = r.says(f, "test changes", testChanges) || p.AllowTestChanges
	case "approval":
		value := Words(f.value)
		p.NeedsApproval = p.NeedsApproval || strings.HasPrefix(value, "required") || value == "yes" || value == "needed"
	}
}

// A remark may follow these values, set off by punctuation.
var (
	failing     = Pattern(`^failing(?: tests| checks)?\s*(?:$|[^\pL\s])`)
	testChanges = Pattern(`^test changes\s*(?:$|[^\pL\s])`)
)

// says reports whether a field has the value that loosens a gate, and warns of
// one that only comes near it.
func (r *Reader) says(f field, want string, pattern func() *regexp.Regexp) bool {
	value := Words(f.value)
	if pattern().MatchString(value) {
		return true
	}
	if strings.HasPrefix(value, want[:len("fail")]) {
		r.Report(plan.Warnf(f.Start+1, "this line has no effect; if it should have one, write just %q after the colon", want))
	}
	return false
}

// A field is a labelled line of a phase, with the lines that belong to it.
type field struct {
	Span
	label, value string
	boxed        bool
	// all holds the value, or else each item of the list below the line. Each is
	// also among the sentences, or has given commands.
	all, sentences, commands []string
}

func (f *field) take(s string) {
	if s == "" {
		return
	}
	f.all = append(f.all, s)
	if commands := Commands(s); commands != nil {
		f.commands = append(f.commands, commands...)
	} else {
		f.sentences = append(f.sentences, s)
	}
}

// field reads the field that starts on line i, and ends before the limit.
func (r *Reader) field(i, limit int) (field, bool) {
	l := r.Lines[i]
	if l.Kind != Prose || r.Omit[i] || !strings.Contains(Start(l.Raw), ":") {
		return field{}, false
	}
	s, boxed := r.content(i)
	f := field{Span: Span{Start: i}, boxed: boxed}
	if f.label, f.value = Label(s); !isField(f.label) {
		return field{}, false
	}
	f.value, f.End = r.unwrap(f.value, i+1, limit)
	if f.take(f.value); f.value != "" {
		return f, true
	}
	if next := r.SkipBlank(f.End); next < limit {
		f.commands = r.fenceCommands(next)
	}
	for {
		next := r.SkipBlank(f.End)
		if next >= limit || r.Omit[next] {
			break
		}
		item := r.Lines[next]
		if item.Kind != Prose || !item.Item || item.Depth <= l.Depth {
			break
		}
		s, boxed := r.content(next)
		// Boxes after a gap are the phase's tasks, not more of this list.
		if label, _ := Label(s); isField(label) || boxed && next > f.End && len(f.all) > 0 {
			break
		}
		s, f.End = r.unwrap(s, next+1, limit)
		f.take(s)
	}
	return f, true
}

// content returns the text of line i, without its box if it has one.
func (r *Reader) content(i int) (s string, boxed bool) {
	if b, ok := r.Box(i); ok {
		return b.Text, true
	}
	return r.Lines[i].Text(), false
}

// unwrap joins to s the lines from i on that continue it, and returns the line
// after them.
func (r *Reader) unwrap(s string, i, limit int) (string, int) {
	parts := []string{s}
	complete := Commands(s) != nil && !strings.HasSuffix(s, ",")
	for ; i < limit && r.Lines[i].Kind == Prose && !r.Lines[i].First; i++ {
		next := r.Lines[i].Text()
		first, _ := utf8.DecodeRuneInString(next)
		label, _ := Label(next)
		_, boxed := r.Box(i)
		if isField(label) || label != "" && !unicode.IsLower(first) || boxed || first == '|' || first == '<' ||
			complete && first != '`' && !unicode.IsLower(first) {
			break
		}
		parts = append(parts, next)
	}
	return strings.TrimSpace(strings.Join(parts, " ")), i
}

// unique removes the repeats from a list.
func unique(list []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(s string) bool {
		repeat := seen[s]
		seen[s] = true
		return repeat
	})
}
