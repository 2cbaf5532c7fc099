// Package blocks reads plans in the CVM Plan Protocol, a mission and a row of
// <block> tags, in one file or behind an index. belay never writes to such a
// plan: its marks are kept under .cvm, where CVM keeps them.
//
// Whatever CVM would drop or merge without a word is an error here. The errors
// that CVM has too contain its phrases, which skills and people search for.
package blocks

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
)

// A File is a plan of blocks, with every block open.
type File struct {
	*plan.Plan
	// Blocks has one entry for each phase.
	Blocks []Block
	// Files are the absolute paths of the files that an index lists. It is
	// empty for a plan in one file.
	Files []string

	index   *scanner
	sources []*block
}

// A Block is what CVM's uplan.json holds of a phase.
type Block struct {
	ID, Title, Intro string
	// Items are the tests or the actions, and RedKeys their keys, which are unique.
	Items, RedKeys []string
	Success        []string
	IsAction       bool
	// Path is the absolute path of the file that holds the block, and Line and
	// EndLine are those of its tags.
	Path          string
	Line, EndLine int
}

// Type returns CVM's name for the kind of plan: "step" if it has only action
// blocks, else "tddab".
func (f *File) Type() string {
	if slices.ContainsFunc(f.Blocks, func(b Block) bool { return !b.IsAction }) {
		return "tddab"
	}
	return "step"
}

// Is reports whether a file has a block, or is an index.
func Is(doc *markdown.Doc) bool {
	seen := tags(doc)
	return seen["block"] || seen["mission"] && seen["files"]
}

// Resembles reports whether a file was at least meant as a plan of blocks.
func Resembles(doc *markdown.Doc) bool {
	seen := tags(doc)
	return seen["mission"] || seen["files"]
}

func tags(doc *markdown.Doc) map[string]bool {
	seen := map[string]bool{}
	for i := range doc.Lines {
		if name, rest := tag(doc, i); name != "block" || strings.Contains(rest, "id") {
			seen[name] = true
		}
	}
	return seen
}

// An Opener reads a file that an index lists, and gives the name by which
// findings call it.
type Opener func(path string) (doc *markdown.Doc, name string, err error)

// Read returns the plan whose file, at the absolute path, is doc.
func Read(doc *markdown.Doc, path string, open Opener) *File {
	r := markdown.NewReader(doc, plan.Blocks)
	f := &File{Plan: r.Plan}
	seen := map[string]int{}

	index := scan(r, path)
	if index.missionLine == 0 {
		r.Report(plan.Errorf(0, "Missing <mission> tag; say between <mission> and </mission> what every block needs to know, or name the index that lists this file"))
	}
	if len(index.files) == 0 {
		f.add(r, index, seen)
	} else if len(index.blocks) > 0 {
		r.Report(plan.Errorf(index.blocks[0].Line, "Block %q is in an index, where it would not be run; move it to a file in the <files> list", index.blocks[0].ID))
	}
	for _, entry := range index.files {
		sub := filepath.FromSlash(entry.text)
		if !filepath.IsAbs(sub) {
			sub = filepath.Join(filepath.Dir(path), sub)
		}
		if sub == path || slices.Contains(f.Files, sub) {
			r.Report(plan.Errorf(entry.line, "%s is part of the plan already; remove this line", entry.text))
			continue
		}
		subDoc, name, err := open(sub)
		if err != nil {
			r.Report(plan.Errorf(entry.line, "Sub-file not found: %s (%v)", entry.text, err))
			continue
		}
		f.Files = append(f.Files, sub)
		r.Turn(subDoc, name)
		s := scan(r, sub)
		if len(s.files) > 0 {
			r.Report(plan.Errorf(s.files[0].line, "only the index can list files; move these entries there"))
		}
		f.add(r, s, seen)
		r.Doc, r.File = doc, ""
	}
	r.Finish("block")
	f.Preamble, f.Summary = index.mission, markdown.Gist(index.mission)
	f.Strays = doc.Strays(index.taken)
	f.index = index
	return f
}

// add makes phases of a file's blocks. seen holds the line of each id so far.
func (f *File) add(r *markdown.Reader, s *scanner, seen map[string]int) {
	if len(s.blocks) == 0 {
		r.Report(plan.Errorf(0, `No <block> tags found; begin each block with a line such as <block id="01-parser">`))
	}
	for _, b := range s.blocks {
		if earlier, ok := seen[b.ID]; ok {
			r.Report(plan.Errorf(b.Line, "Duplicate block id %q, first used on line %d of its file; give one of them another id", b.ID, earlier))
		}
		seen[b.ID] = b.Line

		kind := "feat: "
		if b.IsAction {
			kind = "chore: "
		}
		p := plan.Phase{ID: b.ID, Title: b.Title, State: plan.Open, File: r.File, TestDriven: !b.IsAction}
		if p.Title == "" {
			p.Title = b.ID
		}
		p.Message = kind + p.Title
		for _, it := range b.items {
			p.Tasks = append(p.Tasks, plan.Task{Text: it.text, State: plan.Open, Line: it.line})
			b.Items = append(b.Items, it.text)
		}
		for _, it := range b.success {
			b.Success = append(b.Success, it.text)
		}
		p.Criteria, b.RedKeys = slices.Clone(b.Success), redKeys(r, b)
		r.Number(p.ID, p.Tasks)
		r.Add(p, markdown.Span{Start: b.Line - 1, End: b.EndLine})
		f.Blocks = append(f.Blocks, b.Block)
		f.sources = append(f.sources, b)
	}
}

// redKeys returns the keys by which a cross-check names a block's items. CVM
// makes them of ASCII alone, so items that differ only in another script are
// told apart here by their position.
func redKeys(r *markdown.Reader, b *block) []string {
	key := func(s string, highest rune) string {
		return strings.ToLower(strings.Join(strings.Fields(strings.Map(func(c rune) rune {
			if c == ' ' || c <= highest && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
				return c
			}
			return -1
		}, s)), "_"))
	}
	keys := make([]string, len(b.items))
	used, said := map[string]bool{"": true}, map[string]bool{}
	for i, it := range b.items {
		k, words := key(it.text, unicode.MaxASCII), key(it.text, unicode.MaxRune)
		if said[words] && !b.IsAction {
			r.Report(plan.Errorf(it.line, "Block %q has duplicate red tests: %s; tell them apart in words", b.ID, words))
		}
		for used[k] {
			k = strings.TrimPrefix(fmt.Sprintf("%s_item_%d", k, i+1), "_")
		}
		keys[i], used[k], said[words] = k, true, true
	}
	return keys
}
