package interview

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"belay/internal/atomicfile"
	"belay/internal/exit"
	"belay/internal/plan"
	"belay/internal/plan/markdown"
	"belay/internal/plan/planfile"
	"belay/internal/question"
)

// The sections of the plan in which belay writes, and how its bullets begin.
const (
	decisions     = "Decisions"
	openQuestions = "Open questions"

	ideaBullet     = "- Idea: "
	decisionBullet = "- Q: "
	openBullet     = "- To decide: "
)

// A draft is the plan file, which need not hold a phase yet. It is all that one
// turn of the interview passes to the next.
type draft struct {
	root, path, slug string
	// data is empty if there is no file.
	data []byte
}

func (d *draft) load() (err error) {
	if d.data, err = os.ReadFile(d.path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (d *draft) save() error { return atomicfile.WriteDurable(d.path, d.data, 0o644) }

func (d *draft) blank() bool { return len(bytes.TrimSpace(d.data)) == 0 }

// plan reads the draft as a plan.
func (d *draft) plan() (*planfile.File, error) {
	return planfile.Read(d.root, d.path, func(path string) ([]byte, error) {
		if path == d.path {
			return d.data, nil
		}
		return os.ReadFile(path)
	})
}

// finished returns the phases that are done or skipped.
func (d *draft) finished() []plan.Phase {
	file, err := d.plan()
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(file.Phases), func(p plan.Phase) bool { return !p.State.Finished() })
}

// inline returns s, whole, as text that can make no structure in a plan.
func inline(s string) string {
	words := strings.Fields(s)
	for i, word := range words {
		words[i] = markdown.Escape(word)
	}
	return strings.Join(words, " ")
}

func (d *draft) recordIdea(idea string) error {
	return d.add(decisions, ideaBullet+inline(idea))
}

func (d *draft) recordOpen(q question.Question) error {
	return d.add(openQuestions, openBullet+inline(q.Title))
}

func (d *draft) recordAnswer(q question.Question, answer string) error {
	if err := d.drop(openBullet + inline(q.Title)); err != nil {
		return err
	}
	// A question can come twice, and then the later answer stands.
	bullet := decisionBullet + inline(q.Title) + " A: " + inline(answer)
	if err := d.drop(bullet); err != nil {
		return err
	}
	return d.add(decisions, bullet)
}

// recorded returns the bullets that hold what the user has said.
func (d *draft) recorded() []string {
	var bullets []string
	for line := range strings.Lines(string(d.data)) {
		if strings.HasPrefix(line, ideaBullet) || strings.HasPrefix(line, decisionBullet) {
			bullets = append(bullets, strings.TrimSpace(line))
		}
	}
	return bullets
}

// answers counts the questions that have been answered.
func (d *draft) answers() int { return bytes.Count(d.data, []byte("\n"+decisionBullet)) }

func (d *draft) has(bullet string) bool {
	for line := range bytes.Lines(d.data) {
		if string(bytes.TrimSpace(line)) == bullet {
			return true
		}
	}
	return false
}

func (d *draft) parse() (*markdown.Doc, error) {
	if d.blank() {
		d.data = fmt.Appendf(nil, "# %s\n", d.slug)
	}
	doc, err := markdown.Parse(d.data)
	if err != nil {
		return nil, exit.Refused.Errorf("%s cannot be read: %w", d.path, err)
	}
	return doc, nil
}

func (d *draft) drop(bullet string) error {
	doc, err := d.parse()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(doc.Lines, func(l markdown.Line) bool { return strings.TrimSpace(l.Raw) == bullet }); i >= 0 {
		edit := doc.Edit()
		if i > 0 && i+1 < len(doc.Lines) && doc.Lines[i-1].Kind == markdown.Blank && doc.Lines[i+1].Kind == markdown.Blank {
			edit.Delete(markdown.Span{Start: i - 1, End: i})
		}
		edit.Delete(markdown.Span{Start: i, End: i + 1})
		d.data = edit.Bytes()
	}
	return nil
}

// add puts the bullets that the draft lacks at the end of a section. It makes
// the section if need be, above the phases, where every step's brief has it.
func (d *draft) add(section string, bullets ...string) error {
	doc, err := d.parse()
	if err != nil {
		return err
	}
	bullets = slices.DeleteFunc(slices.Clone(bullets), d.has)
	if len(bullets) == 0 {
		return nil
	}
	end := d.endOfPreamble(doc)
	edit := doc.Edit()
	i := slices.IndexFunc(doc.Headings, func(h markdown.Section) bool { return h.Start < end && h.Named(strings.ToLower(section)) })
	if i < 0 {
		edit.Append(doc.Trim(markdown.Span{End: end}).End, slices.Concat([]string{"## " + section, ""}, bullets)...)
	} else if at := doc.Trim(markdown.Span{End: min(doc.Own(i).End, end)}).End; doc.Lines[at-1].Depth > 0 {
		edit.Insert(at, bullets...)
	} else {
		edit.Append(at, bullets...)
	}
	d.data = edit.Bytes()
	return nil
}

// endOfPreamble returns the line at which the phases begin, with any heading
// of their own.
func (d *draft) endOfPreamble(doc *markdown.Doc) int {
	file, err := d.plan()
	if err != nil || len(file.Phases) == 0 || file.Phases[0].File != "" {
		return len(doc.Lines)
	}
	first := file.Phases[0].Line - 1
	if i := doc.Under(first - 1); i >= 0 && file.Format != plan.Blocks {
		if h := doc.Headings[i]; h.Level > 1 && h.Holds(first) && !h.Named(strings.ToLower(decisions), strings.ToLower(openQuestions)) {
			return h.Start
		}
	}
	return first
}
