package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clipperhouse/displaywidth"

	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/text"
	"belay/internal/view"
)

// mostRows is how many phases the panel lists, unless more are under way.
const mostRows = 8

// A panel is one frame of the live view.
type panel struct {
	style      style
	view       *view.View
	plan       *plan.Plan
	since, now time.Time
	width      int
}

// lines returns the frame, no taller than height. Its first line is empty, for
// the cursor to rest on.
func (p panel) lines(height int) []string {
	head := []string{"", p.progress()}
	if until := p.view.State.WaitUntil; until.After(p.now) {
		head = append(head, p.style.fit(p.width, span{yellow, view.Waiting(until, p.now)}))
	}
	var final []string
	for _, open := range p.view.State.Open {
		if open.Final {
			final = p.row(text.Line(open.Title), plan.Started, p.view.Final)
		}
	}
	lines := head
	for rows := mostRows; rows >= 0; rows-- {
		if lines = slices.Concat(head, p.phases(rows), final); len(lines) <= height {
			break
		}
	}
	return lines[:max(1, min(len(lines), height))]
}

func (p panel) progress() string {
	tally := view.Count(p.plan)
	words := "  " + view.Join(" · ", tally.String(), view.Clock(p.now.Sub(p.since)), p.view.Spent().String())
	length := max(0, min(30, p.width-displaywidth.String(words)))
	if length < 5 {
		return p.style.fit(p.width, span{normal, words[2:]})
	}
	full := length * (tally.Done + tally.Skipped) / max(1, tally.All)
	return p.style.fit(p.width, span{green, strings.Repeat("█", full)}, span{dim, strings.Repeat("░", length-full)}, span{normal, words})
}

// phases lists those that are under way, and their neighbours up to the given
// number of rows.
func (p panel) phases(rows int) []string {
	all, state := p.plan.Phases, &p.view.State
	var shown []int
	for i := range all {
		if open := state.Progress(all[i].ID); open != nil && !open.Final {
			shown = append(shown, i)
		}
	}
	first := slices.IndexFunc(all, func(ph plan.Phase) bool { return !ph.State.Finished() })
	if len(shown) > 0 {
		first = shown[0]
	} else if first < 0 {
		first = len(all)
	}
	for i := max(0, min(first-rows/3, len(all)-rows)); i < len(all) && len(shown) < rows; i++ {
		if !slices.Contains(shown, i) {
			shown = append(shown, i)
		}
	}
	slices.Sort(shown)

	idWidth := 0
	for _, i := range shown {
		idWidth = max(idWidth, displaywidth.String(text.Line(all[i].ID)))
	}
	var lines []string
	for _, i := range shown {
		ph := &all[i]
		lines = append(lines, p.row(pad(text.Line(ph.ID), idWidth)+"  "+text.Line(ph.Title), view.StateOf(ph, state), p.view.Phase(ph.ID))...)
	}
	if n := len(shown); n > 0 && rows > 0 && shown[n-1] < len(all)-1 {
		lines = append(lines, p.style.fit(p.width, span{dim, fmt.Sprintf("  … and %d more", len(all)-1-shown[n-1])}))
	}
	return lines
}

// row returns a phase's line, and a second one for what it is busy with.
func (p panel) row(name string, state plan.State, history *view.Phase) []string {
	sign := stateSign(state)
	switch {
	case history == nil || state == plan.Open:
		return []string{p.style.fit(p.width, sign, span{dim, " " + name})}
	case state != plan.Started:
		var commit engine.Commit
		if history.Commit != nil {
			commit = *history.Commit
		}
		return []string{p.style.fit(p.width, sign, span{normal, " " + name},
			span{dim, "  " + view.Join(" · ", view.Short(text.Line(commit.ID)), history.Cost.String())})}
	case history.Doing == "":
		return []string{p.style.fit(p.width, sign, span{bold, " " + name}), p.style.fit(p.width, span{dim, "    " + view.BetweenSteps})}
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	sign.text = string(spinner[max(0, int(p.now.Sub(p.since)/beat))%len(spinner)])
	cost := history.Cost
	if step := history.OpenStep(); step != nil {
		cost = cost.Plus(step.Cost)
	}
	return []string{
		p.style.fit(p.width, sign, span{bold, " " + name}, span{dim, "  " + cost.String()}),
		p.style.fit(p.width, span{cyan, "    " + history.Doing}, span{dim, " · " + view.Clock(p.now.Sub(history.DoingSince)) + " · "},
			span{normal, cmp.Or(history.Activity, "…")}),
	}
}
