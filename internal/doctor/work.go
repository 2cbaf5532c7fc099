package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"belay/internal/config"
	"belay/internal/execution"
	"belay/internal/flow"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/plan/planfile"
	"belay/internal/text"
	"belay/internal/view"
)

// work reports on the checks that would run, and on the runs that are unfinished.
func (e *examination) work() {
	project, err := execution.Find(e.dir)
	if err != nil {
		e.add("run", Problem, err.Error(), "Go to your project, and run belay doctor there.")
		return
	}
	e.checks(project)
	states, err := project.States()
	if err != nil {
		e.add("run", Problem, err.Error(), "Upgrade belay, or delete "+journal.Path(e.repo.StateDir())+": it holds no finished phase.")
		return
	}

	before := len(e.findings)
	for _, name := range slices.Sorted(maps.Keys(states.Plans)) {
		s := states.Plans[name]
		if underWay := s.Live || len(s.Open) > 0; underWay || name == states.Last {
			if err := e.run(name, project.PathOf(name)); err != nil && underWay {
				e.add("run", Warning, fmt.Sprintf("%s is unfinished, and cannot be read here: %v", name, err),
					"Go back to its branch, or end it and keep the work: belay abort")
			}
		}
	}
	if len(e.findings) == before {
		e.ok("run", "no run is unfinished")
	}
}

// checks reports the plan-wide checks: of the plan that belay would take if given
// none, or else of the project alone.
func (e *examination) checks(project *execution.Project) {
	whose := "every phase"
	file, _, err := project.Plan("")
	if err == nil {
		whose += " of " + file.Name
	}
	checks := execution.Checks(e.repo.Root, file, e.settings)
	if len(checks) == 0 {
		e.add("checks", Warning, "none found, so only a phase's own Verify: lines would run",
			"List your test commands under checks: in "+config.FileName+".")
		return
	}
	e.ok("checks", whose+" must pass:\n  "+strings.Join(checks, "\n  "))
}

// run reports on a plan unless it is done, in the words of `belay status`.
func (e *examination) run(name, path string) error {
	file, err := planfile.Load(e.repo.Root, path)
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
