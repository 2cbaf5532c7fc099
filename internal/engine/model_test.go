package engine

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"belay/internal/plan"
)

func TestMain(m *testing.M) {
	// Set before the flags are parsed, so that -rapid.seed can still try others.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "600", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// TestModel takes random plans through a world in which anything may go wrong,
// and holds the engine to its promises after every event. Once the world turns
// kind, the plan must get done.
func TestModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, drawPlan(t), drawTerms(t))
		for range rapid.IntRange(1, 6).Draw(t, "runs") {
			if stop := w.run(); stop != nil {
				w.stepIn(stop)
			}
		}
		w.kind, w.terms.Budget = true, 0
		for range 2*len(w.plan.Phases) + 3 {
			stop := w.run()
			if stop.Reason == PlanDone {
				return
			}
			w.stepIn(stop)
		}
		w.require(false, "the plan does not get done")
	})
}

func drawPlan(t *rapid.T) *plan.Plan {
	pl := &plan.Plan{Format: rapid.SampledFrom([]plan.Format{plan.Checklist, plan.Table, plan.Blocks}).Draw(t, "format")}
	phases := rapid.IntRange(1, 6).Draw(t, "phases")
	for i := range phases {
		ph := plan.Phase{
			ID: fmt.Sprint(i + 1), State: plan.Open,
			DependenciesNamed: !oneIn(t, 4, "no dependencies named"),
			NeedsApproval:     oneIn(t, 8, "approval"),
			ExpectFailing:     i < phases-1 && oneIn(t, 8, "expect failing"),
			AllowTestChanges:  oneIn(t, 8, "allow test changes"),
			TestDriven:        pl.Format == plan.Blocks && oneIn(t, 2, "test driven"),
		}
		for _, earlier := range pl.Phases {
			if oneIn(t, 4, "depends") {
				ph.DependsOn = append(ph.DependsOn, earlier.ID)
			}
		}
		if !oneIn(t, 4, "no check") {
			ph.Checks = []string{"check " + ph.ID}
		}
		if oneIn(t, 4, "criterion") {
			ph.Criteria = []string{"it works"}
		}
		for j := range rapid.IntRange(1, 3).Draw(t, "tasks") {
			task := plan.Task{ID: fmt.Sprintf("%s.%d", ph.ID, j+1), State: plan.Open}
			if pl.Format == plan.Table && oneIn(t, 3, "row check") {
				task.Checks = []string{"check " + task.ID}
			}
			ph.Tasks = append(ph.Tasks, task)
		}
		pl.Phases = append(pl.Phases, ph)
	}
	return pl
}

func drawTerms(t *rapid.T) Run {
	r := Run{
		Driver:   rapid.SampledFrom([]Driver{Runner, Runner, Runner, Implement, Conversation, MCP}).Draw(t, "driver"),
		Review:   rapid.SampledFrom([]ReviewMode{ReviewAuto, ReviewAlways, ReviewNever}).Draw(t, "review"),
		Attempts: rapid.IntRange(1, 3).Draw(t, "attempts"),
		Checks:   []string{"build", "test"}[:rapid.IntRange(0, 2).Draw(t, "checks")],
		Memory:   oneIn(t, 4, "memory"), Jobs: 1,
	}
	r.NoCommit = r.Driver == Implement
	if r.Driver == Runner {
		r.Jobs, r.Handoff = rapid.IntRange(1, 4).Draw(t, "jobs"), oneIn(t, 4, "handoff")
	}
	if r.Driver.Unattended() && oneIn(t, 3, "budget") {
		r.Budget = float64(rapid.IntRange(1, 20).Draw(t, "dollars"))
	}
	return r
}

// oneIn is true about once in n draws. It shrinks to false.
func oneIn(t *rapid.T, n int, what string) bool {
	// rapid favours the ends of a range, so the odds are taken from its middle.
	return rapid.IntRange(0, 1000*n).Draw(t, what)%n == n-1
}

// run takes the plan up and goes on until the engine stops. After a crash it
// returns nil.
func (w *world) run() *Stop {
	run := w.terms
	if run.Driver == Runner && w.chance(5, "other jobs") {
		run.Jobs = rapid.IntRange(1, 4).Draw(w.t, "jobs")
	}
	run.Head, run.PhasesLeft = w.head, len(w.state.Left(w.plan))
	w.emit(Event{Kind: Started, Run: &run})

	for turns := 0; ; turns++ {
		w.require(turns < 5000, "the run does not end")
		if w.chance(60, "crash") {
			w.crash()
			return nil
		}
		actions := w.state.Decide(w.plan, w.now)
		for i, a := range actions {
			w.require(!slices.ContainsFunc(actions[:i], func(b Action) bool { return a.Phase == b.Phase }), "two actions for phase %s", a.Phase)
		}
		free := slices.IndexFunc(actions, func(a Action) bool {
			return !slices.ContainsFunc(w.busy, func(j job) bool { return j.phase == a.Phase })
		})
		switch {
		case free >= 0 && (len(w.busy) == 0 || !oneIn(w.t, 3, "a job ends first")):
			if finish := w.begin(actions[free]); finish != nil {
				w.busy = append(w.busy, job{actions[free].Phase, finish})
			}
		case len(w.busy) > 0:
			i := rapid.IntRange(0, len(w.busy)-1).Draw(w.t, "job")
			finish := w.busy[i].finish
			w.busy = slices.Delete(w.busy, i, i+1)
			finish()
		default:
			stop := w.state.Outcome(w.plan)
			w.emit(Event{Kind: Stopped, Stop: &stop})
			return &stop
		}
	}
}

// crash forgets all but the journal, and recovers as an execution does.
func (w *world) crash() {
	replayed := &State{}
	for _, e := range w.journal {
		var read Event
		w.require(json.Unmarshal([]byte(w.encode(e)), &read) == nil && read.Whole(), "a %s event does not survive the journal", e.Kind)
		replayed.Apply(read)
	}
	w.require(w.encode(replayed) == w.encode(w.state), "the journal replays to\n%s\nand not to\n%s", w.encode(replayed), w.encode(w.state))
	w.state, w.busy = replayed, nil

	for _, p := range slices.Clone(w.state.Open) {
		switch {
		case p.ToLand:
			w.pursue(p, func() bool { return p.ToLand })
		case p.InCommit, !p.CheckingSince.IsZero():
			w.emit(Event{Kind: Resumed, Phase: p.ID})
		case p.Step != nil && p.Attended:
			step := *p.Step
			w.busy = append(w.busy, job{p.ID, func() { w.answer(p.Dir, step) }})
		case p.Step != nil:
			w.edit(p.Dir)
			w.emit(Event{Kind: StepEnded, Phase: p.ID, Answer: &Answer{Outcome: Lost}})
		}
		w.pursue(p, func() bool { return p.Dirty && p.Step == nil })
	}
}

func (w *world) pursue(p *Progress, wanted func() bool) {
	for w.state.Progress(p.ID) == p && wanted() {
		actions := w.state.Decide(w.plan, w.now)
		i := slices.IndexFunc(actions, func(a Action) bool { return a.Phase == p.ID })
		w.require(i >= 0, "phase %s cannot be recovered", p.ID)
		if finish := w.begin(actions[i]); finish != nil {
			finish()
		}
	}
}

func (w *world) encode(v any) string {
	data, err := json.Marshal(v)
	w.require(err == nil, "%v", err)
	return string(data)
}

// stepIn does what the user would after a stop.
func (w *world) stepIn(stop *Stop) {
	w.now = w.now.Add(24 * time.Hour)
	if w.state.Uncommitted != nil {
		w.head = w.commit(w.trees[""], w.head)
	}
	blocked := w.plan.State() == plan.Blocked
	for i := range w.plan.Phases {
		ph := &w.plan.Phases[i]
		switch {
		case ph.State.Finished():
		case w.chance(8, "skip") && w.maySkip(ph):
			w.skip(ph)
		case ph.State == plan.Blocked:
			w.mark(plan.Mark{Phase: ph.ID, State: plan.Started})
		case stop.Reason == HandedOff && len(w.state.Handed[ph.ID]) > 0:
			w.write(plan.Mark{Phase: ph.ID, State: plan.Done})
		case stop.Reason == Held && ph.NeedsApproval:
			w.emit(Event{Kind: Approved, Phase: ph.ID})
		}
	}
	if len(w.state.Open) > 0 && (blocked || stop.Reason == IsBlocked || stop.Reason == OutOfBudget) {
		for _, p := range w.state.Open {
			if p.Blocked != nil && !w.chance(2, "not mended") {
				w.edit(p.Dir)
			}
		}
		w.emit(Event{Kind: Retried})
	}
}

func (w *world) maySkip(ph *plan.Phase) bool {
	trial := plan.Plan{Phases: slices.Clone(w.plan.Phases)}
	trial.Phase(ph.ID).State = plan.Skipped
	return EndsFailing(&trial) == nil
}

func (w *world) skip(ph *plan.Phase) {
	if p := w.state.Progress(ph.ID); p != nil {
		w.trees[p.Dir] = w.commits[p.Head].tree
		w.emit(Event{Kind: Dropped, Phase: ph.ID})
	}
	m := plan.Mark{Phase: ph.ID, State: plan.Skipped}
	w.write(m)
	w.emit(Event{Kind: Skipped, Phase: ph.ID, Mark: &m})
}
