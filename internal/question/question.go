// Package question is the form in which an agent puts a question to the user:
// Forge's Structured Dialogue Contract. The flow and the interview share it.
package question

import (
	"errors"
	"fmt"
	"strings"

	"belay/internal/text"
)

// InterviewStep names the step in which an agent asks questions for a plan.
const InterviewStep = "interview"

// The bounds of a question.
const (
	minOptions = 2
	maxOptions = 4
	// MaxText bounds each part of a question, and an answer, in bytes.
	MaxText = 4000
)

// A Question asks for one decision.
type Question struct {
	Title   string   `json:"title" jsonschema:"the question, in one short sentence"`
	Context string   `json:"context,omitempty" jsonschema:"a sentence or two on why the choice matters"`
	Options []Option `json:"options,omitempty" jsonschema:"two to four choices, lettered A to D in this order"`
	Default string   `json:"default,omitempty" jsonschema:"the letter that applies if the user has no preference; for a plain question, the answer itself"`
	// Plain marks a yes-or-no or factual question, which the contract exempts.
	Plain bool `json:"plain,omitempty" jsonschema:"true for a yes-or-no or factual question, which has no options"`
}

// An Option is one choice, with its trade-offs.
type Option struct {
	Label string `json:"label"`
	Pros  string `json:"pros"`
	Cons  string `json:"cons"`
}

// Letter returns the letter of the option at index i.
func Letter(i int) string { return string(rune('A' + i)) }

// Clean returns the question with each part as one line of plain text, or an
// error that names all the ways in which it breaks the contract.
func (q Question) Clean() (Question, error) {
	var faults []error
	fault := func(format string, args ...any) { faults = append(faults, fmt.Errorf(format, args...)) }
	part := func(name, s string, needed bool) string {
		switch s = text.Line(s); {
		case s == "" && needed:
			fault("%s is missing", name)
		case len(s) > MaxText:
			fault("%s is over %d bytes", name, MaxText)
		}
		return s
	}
	clean := Question{
		Title:   part("the title", q.Title, true),
		Context: part("the context", q.Context, !q.Plain),
		Default: part("the default", q.Default, !q.Plain),
		Plain:   q.Plain,
	}
	switch n := len(q.Options); {
	case q.Plain && n > 0:
		fault("a plain question has no options")
	case q.Plain:
	case n < minOptions || n > maxOptions:
		fault("it has %s, and needs %d to %d", text.Count(n, "option"), minOptions, maxOptions)
	default:
		for i, o := range q.Options {
			clean.Options = append(clean.Options, Option{
				Label: part("the label of option "+Letter(i), o.Label, true),
				Pros:  part("what speaks for option "+Letter(i)+" (pros)", o.Pros, true),
				Cons:  part("what speaks against option "+Letter(i)+" (cons)", o.Cons, true),
			})
		}
		if i := clean.index(clean.Default); i >= 0 {
			clean.Default = Letter(i)
		} else if clean.Default != "" {
			fault("the default must be a letter from A to %s", Letter(n-1))
		}
	}
	return clean, errors.Join(faults...)
}

// index returns the option that a letter or a label names, or -1. A letter
// comes first: "C" is the third option even if the first is the language C.
func (q Question) index(choice string) int {
	for i := range q.Options {
		if strings.EqualFold(strings.TrimRight(choice, ".)"), Letter(i)) {
			return i
		}
	}
	for i, o := range q.Options {
		if strings.EqualFold(choice, o.Label) {
			return i
		}
	}
	return -1
}

// Leads reports whether the wording recommends an option.
func (q Question) Leads() bool {
	words := q.Title + " " + q.Context
	for _, o := range q.Options {
		words += " " + o.Label + " " + o.Pros
	}
	words = strings.ToLower(words)
	return strings.Contains(words, "(recommended") || strings.Contains(words, "i recommend") || strings.Contains(words, "we recommend")
}

// Resolve returns the answer that a reply stands for: the default for none,
// an option's label for its letter, and otherwise the user's own words.
func (q Question) Resolve(reply string) (string, error) {
	reply = text.Line(reply)
	if reply == "" || strings.EqualFold(reply, "default") {
		reply = q.Default
	}
	switch i := q.index(reply); {
	case i >= 0:
		return q.Options[i].Label, nil
	case reply == "":
		return "", errors.New("this question has no default, so it needs an answer")
	case len(reply) > MaxText:
		return "", fmt.Errorf("an answer can be at most %d bytes", MaxText)
	case len(reply) == 1 && len(q.Options) > 0:
		return "", fmt.Errorf("there is no option %s: give a letter from A to %s, or an answer in words", reply, Letter(len(q.Options)-1))
	}
	return reply, nil
}

// Markdown writes the question out in the contract's order.
func (q Question) Markdown(id string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "### %s: %s\n", id, q.Title)
	if q.Context != "" {
		fmt.Fprintf(&b, "\n**Context:** %s\n", q.Context)
	}
	if len(q.Options) > 0 {
		b.WriteString("\n**Options:**\n")
		for i, o := range q.Options {
			fmt.Fprintf(&b, "- %s) %s\n", Letter(i), o.Label)
		}
		b.WriteString("\n**Trade-offs:**\n\n| Option | Pros | Cons |\n|---|---|---|\n")
		cell := strings.NewReplacer(`\`, `\\`, "|", `\|`).Replace
		for i, o := range q.Options {
			fmt.Fprintf(&b, "| %s | %s | %s |\n", Letter(i), cell(o.Pros), cell(o.Cons))
		}
	}
	if q.Default != "" {
		fmt.Fprintf(&b, "\n**Default:** %s\n", q.Default)
	}
	return b.String()
}
