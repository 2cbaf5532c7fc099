package ui

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/text"
	"belay/internal/view"
)

// summary writes the end of a run that took so long.
func (s style) summary(w io.Writer, v *view.View, took time.Duration) {
	const most = 10
	fmt.Fprintln(w)
	finished := v.Finished
	if n := len(finished) - most; n > 1 {
		fmt.Fprintln(w, s.paint(dim, fmt.Sprintf("… %d earlier phases: see belay log", n)))
		finished = finished[n:]
	}
	for _, p := range finished {
		name := p.Title
		if !p.Final {
			name = engine.Subject(&plan.Phase{ID: p.ID, Title: p.Title})
		}
		id := s.paint(yellow, view.Short(text.Line(p.Commit.ID)))
		fmt.Fprintln(w, view.Join(" ", s.sign(toneSign(view.Good)), id, text.Line(cmp.Or(p.Commit.Subject, name))))
		fmt.Fprintln(w, s.paint(dim, "  verified: "+text.Line(cmp.Or(p.Commit.Verified, "none"))))
	}
	if len(finished) > 0 {
		fmt.Fprintln(w)
	}
	s.stop(w, v.Stop, account(v, took))
}

// account says what the run made, and what that took.
func account(v *view.View, took time.Duration) string {
	commits := 0
	for _, p := range v.Finished {
		if p.Commit.ID != "" {
			commits++
		}
	}
	words := fmt.Sprintf("This run: %s in %s.", text.Count(commits, "commit"), view.Took(took))
	switch {
	case v.Cost != v.RunCost:
		words += fmt.Sprintf(" Cost: %s, and %s for the plan so far.", cmp.Or(v.RunCost.String(), "none reported"), v.Cost)
	case v.Cost != view.Cost{}:
		words += fmt.Sprintf(" Cost: %s.", v.Cost)
	}
	return words
}

// stop writes what happened, what is safe and what to type next. aside comes
// before the last, if it is not empty.
func (s style) stop(w io.Writer, stop *engine.Stop, aside string) {
	c := normal
	if tone := view.StopTone(stop); tone != view.Info {
		c = bold + ";" + toneSign(tone).colour
	}
	fmt.Fprintln(w, s.paint(c, text.Plain(stop.Message)))
	s.quote(w, "  ", stop.Output)
	if stop.Safe != "" {
		fmt.Fprintln(w, text.Plain(stop.Safe))
	}
	if len(stop.Left) > 0 {
		fmt.Fprintln(w, "Left for a person:")
	}
	for _, left := range stop.Left {
		fmt.Fprintln(w, "  - "+text.Line(left))
	}
	if aside != "" {
		fmt.Fprintln(w, s.paint(dim, aside))
	}
	for line := range strings.Lines(text.Plain(stop.Next)) {
		fmt.Fprintln(w, s.paint(bold, strings.TrimSuffix(line, "\n")))
	}
}
