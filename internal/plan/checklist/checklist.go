// Package checklist reads and marks plans whose tasks are checkboxes: those of
// rpk, ralphex, spec-kit, superpowers, Kiro and OpenSpec, and plain "Phase N".
package checklist

import (
	"slices"
	"strings"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
)

// addedText is the text of the box that a phase with none gets.
const addedText = "The work of this phase"

// A File is a checklist plan, and where in the text its marks are.
type File struct {
	*plan.Plan
	doc    *markdown.Doc
	boxes  []markdown.Box // all of the file's, in order
	phases []*phase

	log      markdown.Span
	status   *statusLine
	callouts []callout
}

// A phase is the place in the file of a [plan.Phase].
type phase struct {
	markdown.Name
	spans []markdown.Span
	// head is the box that the phase starts with, if it is an item and not a heading.
	head *markdown.Box
	// boxes are those under the head, and tasks those that the plan lists.
	boxes, tasks []markdown.Box
	overview     *overviewRow
}

// Read returns the plan in a file, or nil if the file has no phases.
func Read(doc *markdown.Doc) *File {
	f := &File{doc: doc, log: findLog(doc)}
	for i := range doc.Lines {
		if b, ok := doc.Box(i); ok {
			f.boxes = append(f.boxes, b)
		}
	}
	r := markdown.NewReader(doc, plan.Checklist)
	if f.phases = f.merge(r, f.find()); len(f.phases) == 0 {
		return nil
	}
	top := markdown.Span{Start: doc.Body(), End: f.phases[0].spans[0].Start}
	f.status, f.callouts = f.findStatus(top), findCallouts(doc, top)
	f.omitWritten(r.Omit)
	r.Omit.Add(f.log)

	taken := make([]bool, len(doc.Lines))
	for _, ph := range f.phases {
		r.Add(f.describe(r, ph), ph.spans...)
		r.Report(doc.BuriedBoxes(ph.spans...)...)
		for i := range markdown.Each(ph.spans...) {
			taken[i] = true
		}
	}
	f.Plan = r.Finish(f.phases[0].Noun)
	tables := doc.Tables()
	f.readOverview(r, tables, taken)
	f.applyCallouts(r)
	r.Preface(tables)
	f.Strays = doc.Strays(taken)
	return f
}

// within returns the boxes in a span.
func (f *File) within(s markdown.Span) []markdown.Box {
	at := func(line int) int {
		i, _ := slices.BinarySearchFunc(f.boxes, line+1, func(b markdown.Box, line int) int { return b.Line - line })
		return i
	}
	return f.boxes[at(s.Start):at(s.End)]
}

var taskID = markdown.Pattern(`^\**(?:Task )?(T\d+[a-z]?|\d+[a-z]?(?:\.\d+[a-z]?)+)[.:]?(\**)(?:\s+|$)`)

// describe gives a phase its tasks.
func (f *File) describe(r *markdown.Reader, ph *phase) plan.Phase {
	optionalBelow := -1 // the depth of the optional box that holds these, if one does
	for _, s := range ph.spans {
		for _, b := range f.within(s) {
			if ph.head != nil && b.Line == ph.head.Line {
				continue
			}
			if depth := f.depth(b); optionalBelow >= 0 && depth > optionalBelow {
				b.Optional = true
			} else if optionalBelow = -1; b.Optional {
				optionalBelow = depth
			}
			b.Optional = b.Optional || ph.head != nil && ph.head.Optional
			ph.boxes = append(ph.boxes, b)
			r.Omit[b.Line-1] = r.Omit[b.Line-1] || b.Text == addedText
		}
	}

	p := plan.Phase{ID: ph.ID, Title: ph.Title, Message: f.message(ph)}
	for _, b := range ph.boxes {
		t := b.Task
		if first := markdown.Undecorated(t.Text); first != "" && (first[0] == 'T' || first[0] <= '9') {
			if m := taskID().FindStringSubmatch(markdown.Start(t.Text)); m != nil {
				// Bold that runs on past the id keeps its opening.
				rest := t.Text[len(m[0]):]
				if t.ID = m[1]; strings.HasPrefix(t.Text, "**") && m[2] == "" {
					rest = "**" + rest
				}
				t.Text = rest
			}
		}
		p.Tasks = append(p.Tasks, t)
	}
	r.Number(ph.ID, p.Tasks)
	ph.tasks = ph.boxes
	if ph.headIsTask() {
		t := ph.head.Task
		t.ID, t.Text = ph.ID, ph.Title
		p.Tasks, ph.tasks = slices.Insert(p.Tasks, 0, t), append([]markdown.Box{*ph.head}, ph.boxes...)
		r.Number(ph.ID, p.Tasks)
	}
	markdown.Settle(&p)
	return p
}

func (f *File) depth(b markdown.Box) int { return int(f.doc.Lines[b.Line-1].Depth) }

// headIsTask reports whether the phase's own box is listed as a task. That of
// a numbered group only sums up the boxes under it, unless it is all that is
// left: an open box is never passed over.
func (ph *phase) headIsTask() bool {
	if ph.head == nil {
		return false
	}
	required := slices.ContainsFunc(ph.boxes, func(b markdown.Box) bool { return !b.Optional })
	pending := slices.ContainsFunc(ph.boxes, func(b markdown.Box) bool { return b.Pending() })
	return ph.Noun == "phase" || !required || !pending && ph.head.Pending()
}

var gitCommit = markdown.Pattern(`(?:^|[\s` + "`" + `])git commit\s+(?:-[a-zA-Z]+\s+)*-[a-z]*m\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)')`)

// message returns the message of the last "git commit -m" in a phase of a
// superpowers plan, whose last step is to commit.
func (f *File) message(ph *phase) string {
	if ph.Noun != "task" {
		return ""
	}
	const longest = 4096
	lines, end := f.doc.Lines, ph.spans[0].End
	for i := end - 1; i >= ph.spans[0].Start; i-- {
		if !strings.Contains(lines[i].Raw, "git commit") || lines[i].Kind == markdown.Comment || f.log.Holds(i) {
			continue
		}
		command, _, _ := markdown.CutReason(strings.TrimSpace(lines[i].Raw))
		if !strings.Contains(command, "git commit") {
			continue
		}
		for j := i + 1; j < end && lines[j].Kind == markdown.Fenced && len(command) < longest; j++ {
			command += "\n" + lines[j].Raw
		}
		command = command[:min(len(command), longest)]
		if m := heredoc().FindStringSubmatch(command); m != nil {
			return dedent(m[1])
		}
		m := gitCommit().FindStringSubmatch(command)
		if m == nil || strings.Contains(m[1], "$(") {
			return ""
		}
		return dedent(strings.NewReplacer(`\"`, `"`, `\\`, `\`, "\\`", "`", `\$`, `$`).Replace(m[1]) + m[2])
	}
	return ""
}

var heredoc = markdown.Pattern(`^[^\n]*git commit [^\n]*"\$\(cat <<-?\s*'?EOF'?\n((?s).*?)\n\s*EOF\b`)

// dedent takes off the indentation that a list gave to a message's lines.
func dedent(s string) string {
	lines := strings.Split(s, "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
