package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/config"
	"belay/internal/flow"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/plan/planfile"
	"belay/internal/text"
	"belay/internal/verify"
	"belay/internal/view"
)

// work reports on the checks that would run, and on the runs that are unfinished.
func (e *examination) work() {
	states, err := journal.States(e.repo.StateDir())
	if err != nil {
		e.checks("")
		e.add("run", Problem, err.Error(), "Upgrade belay, or delete "+journal.Path(e.repo.StateDir())+": it holds no finished phase.")
		return
	}
	e.checks(states.Last)

	before := len(e.findings)
	for _, name := range slices.Sorted(maps.Keys(states.Plans)) {
		s := states.Plans[name]
		if underWay := s.Live || len(s.Open) > 0; underWay || name == states.Last {
			if err := e.run(name); err != nil && underWay {
				e.add("run", Warning, fmt.Sprintf("%s is unfinished, and cannot be read here: %v", name, err),
					"Go back to its branch, or end it and keep the work: belay abort")
			}
		}
	}
	if len(e.findings) == before {
		e.ok("run", "no run is unfinished")
	}
}

// load reads a plan by the name that the journal has for it.
func (e *examination) load(name string) (*planfile.File, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(e.repo.Root, name)
	}
	return planfile.Load(e.repo.Root, name)
}

// checks reports the plan-wide checks: of the plan that belay would take if given
// none, or else of the project alone.
func (e *examination) checks(last string) {
	checks, dir, whose := e.settings.Checks, e.dir, "every phase"
	if path, err := planfile.Find(planfile.Query{Dir: e.dir, Root: e.repo.Root, Last: last}); err == nil {
		if file, err := e.load(path); err == nil {
			checks, dir, whose = slices.Concat(file.Checks, checks), filepath.Dir(path), "every phase of "+file.Name
		}
	}
	if len(checks) == 0 {
		checks = verify.Find(e.repo.Root, dir)
	}
	if len(checks) == 0 {
		e.add("checks", Warning, "none found, so only a phase's own Verify: lines would run",
			"List your test commands under checks: in "+config.FileName+".")
		return
	}
	e.ok("checks", whose+" must pass:\n  "+strings.Join(checks, "\n  "))
}

// run reports on a plan unless it is done, in the words of `belay status`.
func (e *examination) run(name string) error {
	file, err := e.load(name)
	if err != nil {
		return err
	}
	history, err := view.Recall(e.repo.StateDir(), name)
	if err != nil {
		return err
	}
	var holder *journal.Holder
	if h, held := journal.HeldBy(e.repo.StateDir()); held {
		holder = &h
	}
	if status := view.New(name, history...).Status(file.Plan, holder, time.Now()); status.State != plan.Done {
		e.add("run", Warning, name+" is unfinished. "+text.Line(status.Advice.Message), cmp.Or(status.Advice.Next, "belay status"))
	}
	return nil
}

func (e *examination) flow() {
	const leave = "To end it and keep the work: belay flow abort"
	if !flow.Active(e.repo) {
		return
	}
	switch report, err := flow.Status(e.repo); {
	case err != nil:
		message, _, _ := strings.Cut(err.Error(), "\n")
		e.add("flow", Problem, message, leave)
	case report.Stage == nil:
	case !report.HookCalled:
		e.add("flow", Warning, fmt.Sprintf("a flow is in stage %d, and its gate is off: no agent has called the hook", *report.Stage),
			"Run belay init, and trust the hook as it says.")
	default:
		e.add("flow", Warning, fmt.Sprintf("a flow is in stage %d, %s", *report.Stage, report.Name), leave)
	}
}
