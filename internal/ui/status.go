package ui

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/clipperhouse/displaywidth"

	"belay/internal/plan"
	"belay/internal/text"
	"belay/internal/view"
)

const (
	// shortPlan is the most phases that status lists in full.
	shortPlan = 30
	// neighbours is how many phases it keeps at each end of a run of like ones.
	neighbours = 3
)

// Status writes where a plan stands. Unless all is set, it shortens long runs of
// phases that are alike, and lists tasks only where there is something to do.
func Status(out io.Writer, st *view.Status, all bool, now time.Time) error {
	s, w := styleOf(out), bufio.NewWriter(out)
	fmt.Fprintln(w, view.Join("  ", s.paint(bold, text.Line(st.Title)), s.paint(dim, text.Line(st.Plan))))
	fmt.Fprintf(w, "%s\n\n", view.Join(" · ", st.Tally.String(), st.Cost.String()))

	idWidth := 0
	for _, ph := range st.Phases {
		idWidth = max(idWidth, displaywidth.String(text.Line(ph.ID)))
	}
	for rest := st.Phases; len(rest) > 0; {
		alike := rest[:countAlike(rest)]
		rest = rest[len(alike):]
		for i, ph := range alike {
			switch hidden := len(alike) - 2*neighbours; {
			case all, len(st.Phases) <= shortPlan, hidden < 2, i < neighbours, i >= len(alike)-neighbours:
				s.phase(w, &ph, idWidth, all || st.Next != nil && st.Next.Phase == ph.ID)
			case i == neighbours:
				fmt.Fprintln(w, s.paint(dim, fmt.Sprintf("  … %d more %s (--all lists them)", hidden, ph.State)))
			}
		}
	}
	if st.Final != "" {
		fmt.Fprintln(w, s.sign(stateSign(st.Final)), "Final review"+s.aside(string(st.Final)))
	}

	fmt.Fprintln(w)
	for _, f := range st.Errors {
		fmt.Fprintf(w, "%s:%d: %s %s\n", text.Line(cmp.Or(f.File, st.Plan)), max(1, f.Line), s.paint(red, "error:"), text.Line(f.Message))
	}
	s.stop(w, &st.Advice, busy(st, now))
	return w.Flush()
}

// countAlike counts the phases at the start that need no more than their state told.
func countAlike(phases []view.PhaseStatus) int {
	n := slices.IndexFunc(phases, func(ph view.PhaseStatus) bool {
		return ph.State != phases[0].State || ph.State == plan.Started || ph.Reason != "" || ph.Held ||
			slices.ContainsFunc(ph.Tasks, remarkable)
	})
	if n < 0 {
		return len(phases)
	}
	return max(1, n)
}

func remarkable(t view.TaskStatus) bool { return t.Reason != "" || t.State == plan.Skipped }

func (s style) phase(w io.Writer, ph *view.PhaseStatus, idWidth int, withTasks bool) {
	note := ""
	if ph.State != plan.Open && ph.State != plan.Done {
		note = view.Join(": ", string(ph.State), text.Line(ph.Reason))
	} else if ph.Held {
		note = "needs approval"
	}
	fmt.Fprintln(w, s.sign(stateSign(ph.State)), pad(text.Line(ph.ID), idWidth)+"  "+text.Line(ph.Title)+s.aside(note))
	for _, t := range ph.Tasks {
		// A reason that the whole phase shares has been given already.
		if !withTasks && (!remarkable(t) || t.State == ph.State && t.Reason == ph.Reason) {
			continue
		}
		note := ""
		switch {
		case t.Handed:
			note = "left to a person: " + text.Line(t.Reason)
		case remarkable(t) && t.Reason != ph.Reason:
			note = view.Join(": ", string(t.State), text.Line(t.Reason))
		case t.Optional:
			note = "optional"
		}
		fmt.Fprintln(w, pad("", idWidth+3), s.sign(stateSign(t.State)), s.paint(dim, text.Line(t.ID)), text.Head(text.Line(t.Text), 160)+s.aside(note))
	}
}

// busy says what is going on, a line for each thing.
func busy(st *view.Status, now time.Time) (lines string) {
	for _, job := range st.Jobs {
		line := fmt.Sprintf("  [%s] %s", job.Phase, job.Doing)
		if !job.Since.IsZero() {
			line += ", for " + view.Took(now.Sub(job.Since))
		}
		lines = view.Join("\n", lines, line)
	}
	if st.Run != nil && !st.Run.Until.IsZero() {
		lines = view.Join("\n", lines, "  "+view.Waiting(st.Run.Until, now))
	}
	return lines
}
