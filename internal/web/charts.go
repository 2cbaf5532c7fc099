package web

import (
	"slices"
	"time"

	"belay/internal/engine"
	"belay/internal/view"
)

// mostBars is how many of the latest steps and checks the timeline shows.
const mostBars = 2000

// A timeline is the steps and checks of each phase, on one axis. The time in
// which none ran, such as a night between two runs, is left out.
type timeline struct {
	Rows []chartRow
	// Span is the length of the axis. Cut is set if earlier bars are left out.
	Span string
	Cut  bool
}

// A chartRow is a phase's bars, and what they add up to.
type chartRow struct {
	Key, ID, Sum string
	Bars         []bar
}

// A bar is a step or a check. X and Width are percentages.
type bar struct {
	X, Width    float64
	Kind, Title string
}

// newTimeline draws the steps that are still open up to now, if they are running.
func newTimeline(phases []phase, running bool, now time.Time) timeline {
	type span struct {
		bar
		phase      int
		start, end time.Time
	}
	var spans []span
	for i, ph := range phases {
		for _, s := range ph.history.Steps {
			end := s.Ended
			if s.Outcome == "" {
				if end = s.Opened; running {
					end = now
				}
			}
			title := view.Join(" · ", view.StepName(&s.Step), view.Took(end.Sub(s.Opened)), s.Cost.String())
			spans = append(spans, span{bar{Kind: barKind(s.Kind), Title: title}, i, s.Opened, end})
		}
		for _, c := range ph.history.Ran {
			e, kind := c.Entry(), "check"
			if e.Tone == view.Bad {
				kind = "failure"
			}
			spans = append(spans, span{bar{Kind: kind, Title: e.Text + " · " + e.Aside}, i, c.Start, c.Start.Add(c.Duration)})
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return a.start.Compare(b.start) })
	t := timeline{Cut: len(spans) > mostBars}
	spans = spans[max(0, len(spans)-mostBars):]

	// length is how much of the axis is in use by the time reach.
	var length time.Duration
	var reach time.Time
	for i := range spans {
		s := &spans[i]
		if s.start.After(reach) {
			reach = s.start
		}
		s.X, s.Width = float64(length-reach.Sub(s.start)), float64(max(0, s.end.Sub(s.start)))
		if s.end.After(reach) {
			length, reach = length+s.end.Sub(reach), s.end
		}
	}
	t.Span = view.Took(length)

	const thinnest = 0.3
	bars := make([][]bar, len(phases))
	for _, s := range spans {
		s.X, s.Width = min(100-thinnest, percent(s.X, float64(length))), max(thinnest, percent(s.Width, float64(length)))
		bars[s.phase] = append(bars[s.phase], s.bar)
	}
	for i, ph := range phases {
		if len(bars[i]) > 0 {
			t.Rows = append(t.Rows, chartRow{ph.Key, ph.ID, ph.Busy, bars[i]})
		}
	}
	return t
}

func barKind(kind engine.StepKind) string {
	switch {
	case kind.Judges():
		return "review"
	case kind == engine.Fix:
		return "fix"
	default:
		return "work"
	}
}

// costs returns a row for each phase that has a cost, with a bar for each step.
// Dollars and tokens cannot share a scale, so tokens get bars only if no step
// reported dollars.
func costs(phases []phase) []chartRow {
	var most view.Cost
	for _, ph := range phases {
		most = view.Cost{USD: max(most.USD, ph.history.Cost.USD), Tokens: max(most.Tokens, ph.history.Cost.Tokens)}
	}
	share := func(c view.Cost) float64 {
		if most.USD > 0 {
			return percent(c.USD, most.USD)
		}
		return percent(float64(c.Tokens), float64(most.Tokens))
	}
	var rows []chartRow
	for _, ph := range phases {
		if ph.Cost == "" {
			continue
		}
		row, sum := chartRow{Key: ph.Key, ID: ph.ID, Sum: ph.Cost}, view.Cost{}
		for _, s := range ph.history.Steps {
			if width := share(s.Cost); width > 0 {
				row.Bars = append(row.Bars, bar{share(sum), width, barKind(s.Kind), view.StepName(&s.Step) + " · " + s.Cost.String()})
			}
			sum = sum.Plus(s.Cost)
		}
		rows = append(rows, row)
	}
	return rows
}
