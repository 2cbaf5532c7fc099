package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	bom   = "\ufeff"
	blank = " \t\r\n"

	// end, as the last key of a path, is the place after an array's last element.
	end = "-"
)

// A document is a JSON object, with or without comments and trailing commas.
// It is changed by splicing bytes, so that all the others stay as they are.
// Each change invalidates the nodes that were taken from it.
type document struct {
	text []byte
	// root is nil once nothing is left, or if err is set.
	root *node
	err  error
}

// A node is a value and its place. Looking into a nil node finds nothing.
type node struct {
	value  *hujson.Value
	parent *node
	key    string
	// start and keyEnd are the offsets around the key. In an array, both are
	// that of the value.
	start, keyEnd int
}

// editJSON returns text as edit leaves it, or nil if it leaves nothing.
func editJSON(text []byte, edit func(*document) error) ([]byte, error) {
	body, marked := bytes.CutPrefix(text, []byte(bom))
	if len(bytes.Trim(body, blank)) == 0 {
		body = []byte("{\n}\n")
	}
	var d document
	if d.set(body); d.err != nil {
		return nil, fmt.Errorf("it does not parse: %w", d.err)
	}
	if d.root.value.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	switch err := cmp.Or(edit(&d), d.err); {
	case err != nil:
		return nil, err
	case bytes.Equal(d.text, body):
		return text, nil
	case marked && d.text != nil:
		return append([]byte(bom), d.text...), nil
	}
	return d.text, nil
}

func (d *document) set(text []byte) {
	// The parser wants a line end after a last comment, and editors do not.
	value, err := hujson.Parse(slices.Concat(text, []byte("\n")))
	if err != nil {
		*d = document{err: errors.New(strings.TrimPrefix(err.Error(), "hujson: "))}
		return
	}
	d.text, d.root = text, &node{value: &value}
}

// children returns the members of an object, or the elements of an array.
func (n *node) children() []*node {
	if n == nil {
		return nil
	}
	var all []*node
	switch v := n.value.Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			m := &v.Members[i]
			all = append(all, &node{&m.Value, n, m.Name.Value.(hujson.Literal).String(), m.Name.StartOffset, m.Name.EndOffset})
		}
	case *hujson.Array:
		for i := range v.Elements {
			e := &v.Elements[i]
			all = append(all, &node{e, n, "", e.StartOffset, e.StartOffset})
		}
	}
	return all
}

// member returns the value of key. Of two, it is the last, as for the agents.
func (n *node) member(key string) *node {
	for _, child := range slices.Backward(n.children()) {
		if child.key == key {
			return child
		}
	}
	return nil
}

// text returns the value of a string, or the spelling of another literal.
func (n *node) text() string {
	if n == nil {
		return ""
	}
	literal, _ := n.value.Value.(hujson.Literal)
	return literal.String()
}

// equals reports whether n means the same as the JSON value.
func (n *node) equals(value string) bool {
	standard := n.value.Clone()
	standard.Standardize()
	var a, b any
	return json.Unmarshal(standard.Pack(), &a) == nil && json.Unmarshal([]byte(value), &b) == nil && reflect.DeepEqual(a, b)
}

// comma returns the offset of the comma after n, if there is one.
func (d *document) comma(n *node) (int, bool) {
	at := n.value.EndOffset + len(n.value.AfterExtra)
	return at, d.text[at] == ','
}

// indent returns the white space that opens the line on which offset lies.
func (d *document) indent(offset int) string {
	line := d.text[bytes.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// replace puts the JSON value in the place of n.
func (d *document) replace(n *node, value string) {
	d.set(slices.Concat(d.text[:n.value.StartOffset], []byte(value), d.text[n.value.EndOffset:]))
}

// insert adds the JSON value at a path that holds none, making what is missing
// on the way.
func (d *document) insert(path []string, value string) error {
	if d.err != nil {
		return d.err
	}
	into := d.root
	for len(path) > 1 && into.member(path[0]) != nil {
		into, path = into.member(path[0]), path[1:]
	}
	for _, key := range slices.Backward(path[1:]) {
		if key == end {
			value = "[" + value + "]"
		} else {
			value = "{" + compact(key) + ":" + value + "}"
		}
	}
	switch kind := into.value.Value.Kind(); {
	case path[0] == end && kind == '[':
		d.append(into, "", value)
	case path[0] == end:
		return fmt.Errorf("its %q is not a list", into.key)
	case kind == '{':
		d.append(into, compact(path[0])+": ", value)
	default:
		return fmt.Errorf("its %q is not an object", into.key)
	}
	return nil
}

// append adds a last child, laid out like its neighbours.
func (d *document) append(into *node, label, value string) {
	opening, closing := into.value.StartOffset, into.value.EndOffset-1
	children := into.children()

	// The child goes after any comments, at the end of their line.
	at := len(bytes.TrimRight(d.text[:closing], blank))
	if i := bytes.IndexAny(d.text[at:closing], "\r\n"); i >= 0 {
		at += i
	}
	var child string
	if spread := bytes.ContainsRune(d.text[opening:closing], '\n'); !spread && len(children) > 0 {
		child = " " + label + value
	} else {
		unit := "  "
		if top := d.root.children(); len(top) > 0 {
			unit = cmp.Or(d.indent(top[0].start), unit)
		}
		indent := d.indent(opening) + unit
		if len(children) > 0 {
			indent = d.indent(children[len(children)-1].start)
		}
		var b bytes.Buffer
		_ = json.Indent(&b, []byte(value), indent, unit) // The value is belay's own.
		child = "\n" + indent + label + b.String()
		if !spread {
			child += "\n" + d.indent(opening)
		}
		child = withLineEnds(child, d.text)
	}

	from, separator := at, ""
	if len(children) > 0 {
		last := children[len(children)-1]
		if _, trailing := d.comma(last); trailing {
			child += ","
		} else {
			from, separator = last.value.EndOffset, ","
		}
	}
	d.set(slices.Concat(d.text[:from], []byte(separator), d.text[from:at], []byte(child), d.text[at:]))
}

// delete takes n out, and with it whatever held nothing else. Comments stay.
func (d *document) delete(n *node) {
	if n.parent == nil {
		*d = document{}
		return
	}
	if d.alone(n) {
		d.delete(n.parent)
		return
	}
	text, to := bytes.Clone(d.text), n.value.EndOffset
	at, followed := d.comma(n)
	if followed {
		text = slices.Delete(text, at, at+1)
	}
	from := len(bytes.TrimRight(text[:n.start], " \t"))
	// A line that n had to itself goes too.
	if rest := bytes.TrimLeft(text[to:], " \t\r"); text[from-1] == '\n' && rest[0] == '\n' {
		from = len(bytes.TrimSuffix(text[:from-1], []byte("\r")))
	}
	text = slices.Delete(text, from, to)
	if siblings := n.parent.children(); !followed && len(siblings) > 1 {
		at, _ := d.comma(siblings[len(siblings)-2])
		text = slices.Delete(text, at, at+1)
	}
	d.set(text)
}

// alone reports whether n's parent holds nothing else, not even a comment.
func (d *document) alone(n *node) bool {
	from, to := n.parent.keyEnd, n.parent.value.EndOffset
	if n.parent.parent == nil {
		from, to = 0, len(d.text)
	}
	rest := slices.Concat(d.text[from:n.start], d.text[n.value.EndOffset:to])
	return len(n.parent.children()) == 1 && len(bytes.Trim(rest, blank+":{}[],")) == 0
}
