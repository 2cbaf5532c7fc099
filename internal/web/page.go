package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/text"
	"belay/internal/view"
)

// The bounds on what a page holds.
const (
	mostOutput  = 8 << 10 // of one check
	mostOutputs = 2 << 20 // of all checks and entries together
	mostEntries = 200     // of one phase's history
)

// A page is all that is shown of a plan. It shares no slice with its source,
// so [cleaner.all] may change it.
type page struct {
	// Live is set for the page that a server keeps up to date.
	Live         bool
	Title, Plan  string
	Summary      string
	State        plan.State
	Branch       string
	Agent        string
	Made         string
	Unreadable   string
	Errors       []string
	Advice       engine.Stop
	AdviceTone   view.Tone
	Jobs         []job
	Tally        view.Tally
	Progress     float64
	Commits      int
	Busy, Cost   string
	Phases       []phase
	Graph        *graph
	Timeline     timeline
	Costs        []chartRow
	Entries      []entry
	EarlierCount int
}

type job struct {
	// Key is empty if the job is no phase's.
	Key, Name, Doing string
	// Since is in milliseconds, for the script; zero if it is not known.
	Since int64
}

type phase struct {
	// Key names the phase in addresses. It holds none of the plan's text.
	Key          string
	ID, Title    string
	State        plan.State
	Note         string
	Commit       string
	Subject      string
	Verified     []string
	Busy, Cost   string
	Summary      string
	Tasks        []view.TaskStatus
	Criteria     []string
	Checks       []entry
	Verdicts     []verdict
	Entries      []entry
	EarlierCount int
	Diff         diff
	// Whole is set if the phase is shown in full, and Unseen if the plan has it
	// as done but belay did not see it done.
	Whole, Unseen bool

	history *view.Phase
	// from and to are the ends of the diff.
	from, to string
}

type verdict struct {
	Tone     view.Tone
	Text     string
	Evidence []view.Evidence
}

type entry struct {
	When                string
	Tone                view.Tone
	Text, Aside, Detail string
}

// A drawing makes one page.
type drawing struct {
	*Source
	clean cleaner
	now   time.Time
	// whole reports whether the phase with the given key is wanted in full.
	whole func(key string) bool
	// spent counts the bytes of output so far.
	spent int
}

func (d *drawing) page(ctx context.Context) *page {
	v, pl := d.view, d.File.Plan
	status := v.Status(pl, d.holder, d.now)
	p := &page{
		Title: cmp.Or(pl.Title, d.File.Name), Plan: d.File.Name, Summary: pl.Summary, State: status.State,
		Branch: v.State.Run.Branch, Agent: v.State.Run.Agent, Made: d.now.Format("2 January 2006, 15:04 MST"),
		Unreadable: d.unreadable, Advice: status.Advice, AdviceTone: view.StopTone(&status.Advice),
		Tally: status.Tally, Cost: v.Cost.String(),
		Progress: percent(float64(status.Tally.Done+status.Tally.Skipped), float64(status.Tally.All)),
	}
	p.Advice.Left, p.Advice.Output = slices.Clone(p.Advice.Left), d.output(p.Advice.Output)
	for _, f := range status.Errors {
		p.Errors = append(p.Errors, d.File.Place(f)+": "+f.Message)
	}

	for i, s := range status.Phases {
		ph := phase{
			Key: fmt.Sprintf("phase-%d", i+1), ID: s.ID, Title: s.Title, State: s.State, Note: s.Reason,
			Tasks: s.Tasks, Criteria: slices.Clone(pl.Phases[i].Criteria), history: v.Phase(s.ID),
		}
		if s.Held {
			ph.Note = "needs approval"
		}
		p.Phases = append(p.Phases, ph)
	}
	p.Graph = layOut(pl, p.Phases)
	if status.Final != "" || v.Final != nil && v.Final.Commit != nil {
		p.Phases = append(p.Phases, phase{Key: "final", ID: "final", Title: "Final review", State: cmp.Or(status.Final, plan.Done), history: v.Final})
	}
	var busy time.Duration
	for i := range p.Phases {
		ph := &p.Phases[i]
		d.fill(ctx, ph)
		if ph.Commit != "" {
			p.Commits++
		}
		busy += ph.history.Busy
	}
	p.Busy, p.Jobs = took(busy), jobs(status, p.Phases)
	p.Timeline, p.Costs = newTimeline(p.Phases, len(status.Jobs) > 0, d.now), costs(p.Phases)
	p.Entries, p.EarlierCount = d.entries(v.Entries)
	return p
}

func jobs(status *view.Status, phases []phase) (all []job) {
	for _, j := range status.Jobs {
		if i := slices.IndexFunc(phases, func(ph phase) bool { return ph.ID == j.Phase }); i >= 0 {
			all = append(all, job{phases[i].Key, phases[i].name(), j.Doing, max(0, j.Since.UnixMilli())})
		}
	}
	if status.Run != nil && !status.Run.Until.IsZero() {
		all = append(all, job{Doing: "waiting for a rate limit, until " + status.Run.Until.Local().Format("15:04:05 MST")})
	}
	return all
}

// fill adds what the journal and git know of a phase.
func (d *drawing) fill(ctx context.Context, ph *phase) {
	if ph.history == nil {
		ph.history = &view.Phase{}
	}
	h := ph.history
	ph.Busy, ph.Cost, ph.Whole = took(h.Busy), h.Cost.String(), d.whole(ph.Key)
	ph.from, ph.to = h.From, h.Audit.Tree

	commit := h.Commit
	if commit == nil && ph.State == plan.Done {
		commit = d.logged(ctx, ph.ID)
		ph.Unseen = commit == nil
	}
	if commit != nil {
		ph.Commit, ph.Subject = view.Short(commit.ID), commit.Subject
		ph.Verified = strings.Split(cmp.Or(commit.Verified, "none"), "; ")
		if commit.ID != "" {
			ph.from, ph.to = commit.ID+"^", commit.ID
		}
	}
	if !ph.Whole {
		return
	}

	ph.Summary = h.Summary
	for _, c := range h.Checks {
		e := c.Entry()
		ph.Checks = append(ph.Checks, entry{Tone: e.Tone, Text: e.Text, Aside: e.Aside, Detail: d.output(c.Output)})
	}
	for _, given := range h.Verdicts {
		e := given.Entry()
		ph.Verdicts = append(ph.Verdicts, verdict{e.Tone, e.Text, slices.Clone(given.Evidence)})
	}
	ph.Entries, ph.EarlierCount = d.entries(h.Entries)
}

// entries returns the last entries, and counts the earlier ones.
func (d *drawing) entries(all []view.Entry) (last []entry, earlier int) {
	earlier = max(0, len(all)-mostEntries)
	for _, e := range all[earlier:] {
		last = append(last, entry{e.Time.Local().Format("Jan 2 15:04:05"), e.Tone, e.Text, e.Aside, d.output(e.Detail)})
	}
	return last, earlier
}

// output bounds what a command printed. It cleans first, since half a secret
// cannot be recognised.
func (d *drawing) output(s string) string {
	if s != "" && d.spent > mostOutputs {
		return "[left out: the page holds too much output already]"
	}
	s = text.Tail(strings.Trim(d.clean(text.Tail(s, 16*mostOutput)), "\n"), mostOutput)
	d.spent += len(s)
	return s
}

func took(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return view.Took(d)
}

// percent returns part as a percentage of whole, to two decimals.
func percent(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(int(10000*part/whole)) / 100
}
