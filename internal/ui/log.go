package ui

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"belay/internal/engine"
	"belay/internal/view"
)

// A Log writes a plan's history, an event at a time.
type Log struct {
	w     *bufio.Writer
	style style
	view  *view.View
	day   string
}

// NewLog returns a log of the named plan. Call [Log.Close] after the last event.
func NewLog(out io.Writer, name string) *Log {
	return &Log{w: bufio.NewWriter(out), style: styleOf(out), view: view.New(name)}
}

// Event writes what there is to say of an event.
func (l *Log) Event(e engine.Event) {
	for _, entry := range l.view.Apply(e) {
		at := entry.Time.Local()
		day := at.Format("Monday 2 January 2006")
		if l.day != "" && (day != l.day || e.Kind == engine.Started && e.Run.Driver.Unattended()) {
			fmt.Fprintln(l.w)
		}
		if day != l.day {
			fmt.Fprintln(l.w, l.style.paint(bold, day))
			l.day = day
		}
		if e.Kind == engine.Finished && e.Commit.Verified != "" {
			entry.Detail = "verified: " + e.Commit.Verified
		}
		l.style.entry(l.w, at.Format(time.TimeOnly), entry)
	}
}

// Close ends the log with the plan's cost.
func (l *Log) Close() error {
	if cost := l.view.Cost.String(); cost != "" {
		fmt.Fprintf(l.w, "\nCost so far: %s.\n", cost)
	}
	return l.w.Flush()
}
