package question

import (
	"strings"
	"testing"
)

func sound() Question {
	return Question{
		Title: "Which\nstore?", Context: "It is \x1b[31mhard\x1b[0m to change.", Default: "b",
		Options: []Option{{"Files", "a | b", "Slow"}, {"SQLite", "Quick", "A dependency"}},
	}
}

func TestCleanNamesEachFault(t *testing.T) {
	for want, spoil := range map[string]func(*Question){
		"the title is missing":   func(q *Question) { q.Title = " " },
		"the context is missing": func(q *Question) { q.Context = "" },
		"the default is missing": func(q *Question) { q.Default = "" },
		"a letter from A to B":   func(q *Question) { q.Default = "C" },
		"1 option,":              func(q *Question) { q.Options = q.Options[:1] },
		"5 options":              func(q *Question) { q.Options = make([]Option, 5) },
		"option B (cons)":        func(q *Question) { q.Options[1].Cons = "" },
		"has no options":         func(q *Question) { q.Plain = true },
		"over 4000 bytes":        func(q *Question) { q.Context = strings.Repeat("x", MaxText+1) },
	} {
		q := sound()
		spoil(&q)
		if _, err := q.Clean(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := (Question{Title: "Is it public?", Plain: true}).Clean(); err != nil {
		t.Errorf("a plain question: %v", err)
	}
}

func TestMarkdownFollowsTheContract(t *testing.T) {
	q, err := sound().Clean()
	want := `### Q1: Which store?

**Context:** It is hard to change.

**Options:**
- A) Files
- B) SQLite

**Trade-offs:**

| Option | Pros | Cons |
|---|---|---|
| A | a \| b | Slow |
| B | Quick | A dependency |

**Default:** B
`
	if got := q.Markdown("Q1"); err != nil || got != want {
		t.Errorf("got %v\n%s", err, got)
	}
}

func TestResolve(t *testing.T) {
	q, _ := sound().Clean()
	for reply, want := range map[string]string{
		"": "SQLite", "Default": "SQLite", "a": "Files", " A) ": "Files", "files": "Files", "both,\r\nin turn": "both, in turn", "D": "",
	} {
		if got, err := q.Resolve(reply); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", reply, got, err, want)
		}
	}
}
