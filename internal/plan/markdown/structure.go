package markdown

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"belay/internal/plan"
)

// A fence is a fenced code block.
type fence struct {
	language, code string
}

// A classifier gives each line its part, from goldmark's block structure.
//
// goldmark reads a copy of the file with LF line ends, no front matter and no
// runs of blank lines, on each of which it would spend time and memory for
// every open list.
type classifier struct {
	*Doc
	copy   []byte
	starts []int // where each line of the copy starts
	origin []int // the line of the file that each is

	closers    map[ast.Node]int // where a fence or comment closes
	containers int
	err        error
}

func (d *Doc) classify() error {
	c := &classifier{Doc: d, copy: make([]byte, 0, d.size+1), closers: map[ast.Node]int{}}
	body, wasBlank := d.Body(), true
	for i := range d.Lines {
		l := &d.Lines[i]
		blank := strings.TrimSpace(l.Raw) == ""
		if i < body {
			l.Kind = Comment
			continue
		}
		if !blank || !wasBlank {
			c.starts, c.origin = append(c.starts, len(c.copy)), append(c.origin, i)
			if !blank {
				l.Kind, c.copy = Rule, append(c.copy, plainMarkers(l.Raw)...)
			}
			c.copy = append(c.copy, '\n')
		}
		wasBlank = blank
	}

	// Of HTML only comments are blocks here: a box under <details> is still
	// work, and a <block> tag must not hide the fence that follows it.
	root := parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300),
		util.Prioritized(bounded{parser.NewListItemParser(), c}, 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(closing{parser.NewFencedCodeBlockParser(), c}, 700),
		util.Prioritized(bounded{parser.NewBlockquoteParser(), c}, 800),
		util.Prioritized(closing{comments{parser.NewHTMLBlockParser()}, c}, 900),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	)).Parse(stoppable{text.NewReader(c.copy), c})
	if c.err == nil {
		c.walk(root, 0, false)
	}
	return c.err
}

// plainMarkers turns each no-break space among a line's markers into as many
// bytes of plain space. Some keyboards type one after a "#", unseen.
func plainMarkers(line string) string {
	if !strings.Contains(line, nbsp) {
		return line
	}
	rest := strings.TrimLeft(line, " \t#>-*+.)0123456789"+nbsp)
	return strings.ReplaceAll(line[:len(line)-len(rest)], nbsp, "  ") + rest
}

// locate returns the line and column in the file of an offset in the copy.
func (c *classifier) locate(offset int) (line, col int) {
	n, found := slices.BinarySearch(c.starts, offset)
	if !found {
		n--
	}
	line = c.origin[n]
	return line, min(offset-c.starts[n], len(c.Lines[line].Raw))
}

func (c *classifier) walk(parent ast.Node, depth uint8, quoted bool) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.List:
			c.walk(n, depth, quoted)
		case *ast.Blockquote:
			c.walk(n, depth, true)
		case *ast.ListItem:
			i, _ := c.locate(n.Pos())
			c.Lines[i].Item = true
			c.walk(n, depth+1, quoted)
		case *ast.ThematicBreak:
			i, _ := c.locate(n.Pos())
			c.Lines[i].First = true
		case *ast.Heading:
			c.heading(n, depth, quoted)
		case *ast.CodeBlock:
			c.text(n, Indented, depth, quoted)
		case *ast.FencedCodeBlock:
			f := fence{string(n.Language(c.copy)), string(n.Lines().Value(c.copy))}
			c.fences[c.hidden(n, Fenced, "code fence")] = f
		case *ast.HTMLBlock:
			c.hidden(n, Comment, "comment")
		default:
			c.text(n, Prose, depth, quoted)
		}
	}
}

func (c *classifier) text(n ast.Node, kind Kind, depth uint8, quoted bool) {
	for k := range n.Lines().Len() {
		i, col := c.locate(n.Lines().At(k).Start)
		if l := &c.Lines[i]; l.Kind != Blank {
			l.Kind, l.Col, l.Depth, l.Quoted, l.First = kind, col, depth, quoted, k == 0
		}
	}
}

func (c *classifier) heading(n *ast.Heading, depth uint8, quoted bool) {
	c.text(n, Prose, depth, quoted)
	if n.Lines().Len() != 1 || depth > 0 || quoted {
		return
	}
	i, _ := c.locate(n.Lines().At(0).Start)
	l := &c.Lines[i]
	// Whoever puts a rule right under a row or a phase's line means no heading.
	if underlined := !strings.Contains(l.Raw[:l.Col], "#"); underlined {
		if label, _ := Label(l.Text()); isField(label) || strings.HasPrefix(l.Text(), "|") {
			return
		}
	}
	l.Kind, l.Level = Heading, uint8(n.Level)
	c.Headings = append(c.Headings, Section{
		Span: Span{Start: i}, Level: n.Level, Title: strings.TrimSpace(string(n.Lines().Value(c.copy))),
	})
}

// hidden marks the lines of a fence or a comment, and returns the first.
func (c *classifier) hidden(n ast.Node, kind Kind, name string) int {
	first, _ := c.locate(n.Pos())
	end, closed := c.closers[n]
	if !closed {
		end = n.Pos()
		if count := n.Lines().Len(); count > 0 {
			end = n.Lines().At(count - 1).Start
		}
	}
	last, _ := c.locate(end)
	if !closed && (kind == Fenced || !strings.Contains(c.Lines[first].Raw, "-->")) {
		c.Findings = append(c.Findings, plan.Errorf(first+1,
			"this %s never closes, so what follows it cannot be read; close it, at the same indentation", name))
	}
	for i := first; i <= last; i++ {
		c.Lines[i].Kind = kind
	}
	c.Lines[first].First = true
	return first
}

// bounded is a parser of containers that keeps to the limits.
type bounded struct {
	parser.BlockParser
	c *classifier
}

func (b bounded) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	n, state := b.BlockParser.Open(parent, r, pc)
	if n == nil {
		return nil, state
	}
	depth := 1
	for p := parent; p.Parent() != nil; p = p.Parent() {
		if p.Kind() != ast.KindList {
			depth++
		}
	}
	b.c.containers++
	switch {
	case depth > MaxDepth:
		_, at := r.Position()
		line, _ := b.c.locate(at.Start)
		b.c.err = fmt.Errorf("line %d is nested deeper than the limit of %d lists and quotes", line+1, MaxDepth)
	case b.c.containers > 4*MaxParts:
		b.c.err = fmt.Errorf("it has more than the limit of %d list items and quotes; split it into several plans", 4*MaxParts)
	}
	return n, state
}

// stoppable is a reader that runs dry once a limit is passed, as goldmark has
// no other way to be stopped.
type stoppable struct {
	text.Reader
	c *classifier
}

func (s stoppable) PeekLine() ([]byte, text.Segment) {
	line, at := s.Reader.PeekLine()
	if s.c.err != nil {
		return nil, at
	}
	return line, at
}

// closing is a parser that notes where its block is closed, which the tree
// does not tell.
type closing struct {
	parser.BlockParser
	c *classifier
}

func (p closing) Continue(n ast.Node, r text.Reader, pc parser.Context) parser.State {
	_, at := r.Position()
	state := p.BlockParser.Continue(n, r, pc)
	// A comment on one line ends without taking any of the next.
	if html, ok := n.(*ast.HTMLBlock); state&parser.Continue == 0 && (!ok || html.HasClosure()) {
		p.c.closers[n] = at.Start
	}
	return state
}

// comments is a parser of HTML blocks that opens only comments.
type comments struct{ parser.BlockParser }

func (p comments) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if line, _ := r.PeekLine(); !bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("<!--")) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, r, pc)
}
