package ui

import (
	"bytes"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/view"
)

const (
	// beat is the time between two frames of the live view.
	beat = 125 * time.Millisecond
	// backlog is how many unwritten bytes it takes before passing lines are dropped.
	backlog = 1 << 20
)

// A Follower shows a run as it goes.
//
// Events only add to a buffer, which a goroutine of its own writes out, so a
// terminal that is paused, slow or gone never holds up the run.
type Follower struct {
	out   *os.File
	style style
	// screen is nil if the output is plain lines.
	screen *screen
	wake   chan struct{}
	done   chan struct{}

	mu      sync.Mutex
	view    *view.View
	plan    *plan.Plan
	pending bytes.Buffer
	// since is the start of the run, and running is set from then until its end.
	since   time.Time
	running bool
	closed  bool
}

// Follow starts to show a run of the named plan on out: live on a terminal, and
// as plain lines through a pipe, in CI or with TERM=dumb. history holds the
// plan's earlier events, for their cost; those from [view.Recall] are enough.
// Nothing else should write to the terminal until [Follower.Close].
func Follow(out *os.File, name string, pl *plan.Plan, history []engine.Event) *Follower {
	f := &Follower{
		out:   out,
		style: styleOf(out),
		wake:  make(chan struct{}, 1),
		done:  make(chan struct{}),
		view:  view.New(name, history...),
		plan:  pl,
	}
	f.view.RunCost, f.view.Finished = view.Cost{}, nil
	if isTerminal(out) && !inCI() {
		f.screen = &screen{terminal: out}
	}
	// Unless it asks for this signal, a Go program dies of writing to a standard
	// output that nobody reads any more.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go f.write()
	return f
}

func inCI() bool {
	ci := os.Getenv("CI")
	return ci != "" && ci != "false" && ci != "0"
}

// Event shows an event; pl is the plan as it now stands. On [engine.Stopped] it
// shows the closing summary. It is safe for concurrent use and never waits for
// the output.
func (f *Follower) Event(e engine.Event, pl *plan.Plan) {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return
	}
	if pl != nil {
		f.plan = pl
	}
	if f.since.IsZero() {
		f.since = e.Time
	}
	entries := f.view.Apply(e)
	f.running = e.Kind != engine.Stopped
	switch {
	case e.Kind == engine.Started:
		// Preflight has said all that there is to say.
	case e.Kind == engine.Stopped && e.Whole():
		f.style.summary(&f.pending, f.view, e.Time.Sub(f.since))
	default:
		for _, entry := range entries {
			if entry.Tone != view.Faint || f.screen == nil && f.pending.Len() < backlog {
				f.style.entry(&f.pending, fmt.Sprintf("%5s", view.Clock(e.Time.Sub(f.since))), entry)
			}
		}
	}
	if f.pending.Len() > 0 || f.screen != nil && e.Kind == engine.Committing {
		f.nudge()
	}
}

func (f *Follower) nudge() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// Close takes the live view away, and returns once everything is written.
func (f *Follower) Close() {
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	f.nudge()
	<-f.done
}

func (f *Follower) write() {
	defer close(f.done)
	var beats <-chan time.Time
	if f.screen != nil {
		ticker := time.NewTicker(beat)
		defer ticker.Stop()
		beats = ticker.C
	}
	for closed := false; !closed; {
		select {
		case <-f.wake:
		case <-beats:
		}
		var data []byte
		if data, closed = f.take(); len(data) > 0 {
			// The run matters more than its display, and the journal has it all.
			_, _ = f.out.Write(data)
		}
	}
}

// take returns the bytes that bring the output up to date.
func (f *Follower) take() (data []byte, closed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.screen == nil:
		data = bytes.Clone(f.pending.Bytes())
	case f.closed || !f.running:
		data = f.screen.draw(f.pending.Bytes(), nil)
	case committing(f.view):
		if f.screen.lent {
			return nil, false
		}
		data = f.screen.lend(f.pending.Bytes(), f.style.paint(dim, "committing… "))
	default:
		width, height := f.screen.size()
		p := panel{style: f.style, view: f.view, plan: f.plan, since: f.since, now: time.Now(), width: width - 1}
		data = f.screen.draw(f.pending.Bytes(), p.lines(height-1))
	}
	f.pending.Reset()
	return data, f.closed
}

func committing(v *view.View) bool {
	for _, p := range v.State.Open {
		if p.InCommit {
			return true
		}
	}
	return false
}
