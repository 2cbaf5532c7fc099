package web

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"belay/internal/plan"
	"belay/internal/text"
	"belay/internal/view"
)

// mostMarkdown keeps the report within the 65,536 characters that GitHub allows
// a pull request's description.
const mostMarkdown = 60_000

// Markdown writes the report as the description of a pull request, which shows
// the diffs itself. It is masked as [Source.HTML] is.
func (s *Source) Markdown(ctx context.Context, w io.Writer) error {
	p, _, err := s.report(ctx)
	if err != nil {
		return err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\n", prose(p.Title))
	if p.Summary != "" {
		fmt.Fprintf(&b, "%s\n\n", prose(p.Summary))
	}
	fmt.Fprintf(&b, "%s\n\n", view.Join(" · ", prose(p.Plan), p.Tally.String(), text.Count(p.Commits, "commit"), prose(p.Cost)))
	if p.State != plan.Done {
		fmt.Fprintf(&b, "**Not finished.** %s\n\n", prose(p.Advice.Message))
	}
	if left := slices.Concat(p.Errors, p.Advice.Left); len(left) > 0 {
		b.WriteString("Left for a person:\n\n")
		within(&b, mostMarkdown/4, left, "item", func(item string) string { return "- " + prose(item) + "\n" })
		b.WriteString("\n")
	}

	b.WriteString("| Phase | State | Commit | Verified | Cost |\n|---|---|---|---|---|\n")
	within(&b, mostMarkdown*3/4, p.Phases, "phase", func(ph phase) string {
		verified := prose(strings.Join(ph.Verified, "; "))
		if ph.Unseen {
			verified = "not by belay"
		}
		return fmt.Sprintf("| %s | %s | %s | %s | %s |\n", prose(ph.name()), prose(view.Join(": ", string(ph.State), ph.Note)), ph.Commit, verified, prose(ph.Cost))
	})
	within(&b, mostMarkdown, p.Phases, "phase", phase.markdown)
	_, err = io.WriteString(w, b.String())
	return err
}

// within writes items while b stays under limit bytes, and counts the rest.
func within[T any](b *strings.Builder, limit int, items []T, noun string, format func(T) string) {
	for i, item := range items {
		s := format(item)
		if b.Len()+len(s) > limit {
			fmt.Fprintf(b, "\nThere is no room here for %s. `belay report` shows them all.\n", text.Count(len(items)-i, "more "+noun))
			return
		}
		b.WriteString(s)
	}
}

func (ph phase) name() string {
	if ph.Key == "final" {
		return ph.Title
	}
	return view.Join(": ", ph.ID, ph.Title)
}

// markdown returns the evidence for a phase, or "" if there is none.
func (ph phase) markdown() string {
	var b strings.Builder
	for _, c := range ph.Checks {
		fmt.Fprintf(&b, "- %s (%s)\n", prose(c.Text), prose(c.Aside))
		if c.Tone == view.Bad && c.Detail != "" {
			// An indented block, unlike a fence, cannot be closed by what it holds.
			const indent = "\n      "
			b.WriteString(indent + strings.ReplaceAll(text.Tail(c.Detail, 1500), "\n", indent) + "\n\n")
		}
	}
	for _, v := range ph.Verdicts {
		fmt.Fprintf(&b, "- %s\n", prose(v.Text))
		for _, e := range v.Evidence {
			fmt.Fprintf(&b, "  - %s\n", view.Join(" — ", prose(e.Criterion), prose(e.Text)))
		}
	}
	for _, t := range ph.Tasks {
		if t.Handed || t.State == plan.Skipped {
			what := map[bool]string{true: "left to a person", false: "skipped"}[t.Handed]
			fmt.Fprintf(&b, "- task %s is %s: %s\n", prose(t.ID), what, prose(cmp.Or(t.Reason, t.Text)))
		}
	}
	if ph.Summary != "" {
		fmt.Fprintf(&b, "- the agent's own account: %s\n", prose(ph.Summary))
	}
	if b.Len() == 0 {
		return ""
	}
	return fmt.Sprintf("\n## %s\n\n%s", prose(ph.name()), &b)
}

// prose returns Markdown that shows s as one line of text, and does nothing else:
// it adds no image or HTML, mentions no person and closes no issue by its number.
func prose(s string) string {
	var b strings.Builder
	for _, piece := range spans(text.Head(text.Line(s), 1000)) {
		if piece.Code && !strings.Contains(piece.Text, "|") {
			b.WriteString("`" + piece.Text + "`")
			continue
		}
		for i, r := range piece.Text {
			// These two start a list only at the start of a line.
			if strings.ContainsRune("\\`*_[]<>|~&#", r) || i == 0 && (r == '-' || r == '+') {
				b.WriteByte('\\')
			}
			b.WriteRune(r)
			// A forge finds these in the rendered text, where an escape is gone.
			if r == '@' || r == '#' {
				b.WriteString("&#8288;")
			}
		}
	}
	return b.String()
}
