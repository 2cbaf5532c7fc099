package execution

import (
	"fmt"
	"regexp"
	"sync"

	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/plan/planfile"
	"belay/internal/text"
)

// Signs in a plan's wording. They are only ever pointed at: nothing follows from them.
var (
	needsPerson = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(manual(ly)?|by hand|git push|push (it |changes |the \w+ )?to|deploy (it |the \w+ )?(to|on)|publish (it |the \w+ )?(to|on)|npm publish|` +
			`(open|create|submit|merge) (a |the )?(pr|pull request)|sign[- ]?off|(real|physical) device|ask the user|(get|obtain) (an? )?(approval|api key))\b`)
	})
	testsFirst = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\btests? first\b|\bfailing tests?\b|\bmust fail\b|\bred phase\b`)
	})
)

// hints returns what is likely to hold a run up, and how to forestall it.
func hints(file *planfile.File, left []*plan.Phase, run *engine.Run) []string {
	var hints, people, held, red []string
	for _, ph := range left {
		for _, t := range ph.Tasks {
			if t.Pending() && needsPerson().MatchString(t.Text) {
				people = append(people, t.ID)
			}
		}
		if ph.NeedsApproval {
			held = append(held, ph.ID)
		}
		if !ph.ExpectFailing && !ph.TestDriven && testsFirst().MatchString(ph.Title) {
			red = append(red, ph.ID)
		}
	}
	if len(people) > 0 && !run.Handoff {
		hints = append(hints, fmt.Sprintf("these tasks seem to need a person, and may block the run: %s. With --handoff the rest goes on", text.List(people)))
	}
	if len(red) > 0 {
		hints = append(hints, fmt.Sprintf("these phases seem meant to end with failing tests: %s. If so, add `Expect: failing` to each", text.List(red)))
	}
	if len(held) > 0 {
		hints = append(hints, "these phases wait for `belay approve`: "+text.List(held))
	}
	if n := len(file.Strays); n > 0 {
		hints = append(hints, fmt.Sprintf("%s outside every phase will not be worked on; belay lint names them", text.Count(n, "open task")))
	}
	return hints
}
