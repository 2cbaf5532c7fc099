// Package interview turns an idea into a plan, by letting an agent question
// the user.
//
// Each turn is a fresh agent process, which improves the plan file and leaves
// one question. belay shows the question, writes the answer into the plan, and
// starts the next turn. The plan is the only memory, and the only file that may
// change: anything else is put back.
package interview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/execution"
	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/inbox"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/plan/planfile"
	"belay/internal/proc"
	"belay/internal/text"
)

const (
	// MaxUnasked is how many recommendations are taken with nobody to ask.
	MaxUnasked = 20
	// maxIdea bounds the idea, in bytes, as every later brief holds it.
	maxIdea = 16 << 10
)

// Options describe an interview.
type Options struct {
	Repo git.Repo
	Slug string
	// Idea may be empty if the plan exists.
	Idea string
	// Format is empty for that of the plan, or for a new one [plan.Checklist].
	Format   plan.Format
	Settings config.Settings
	Terminal *Terminal
}

// A Result describes a plan that is ready to run.
type Result struct {
	Plan      string      `json:"plan"`
	Format    plan.Format `json:"format"`
	Phases    int         `json:"phases"`
	Questions int         `json:"questions"`
	// Warnings are what lint still has to say.
	Warnings []string `json:"warnings"`
	USD      float64  `json:"cost_usd,omitempty"`
}

// An interview is one that is under way.
type interview struct {
	Options
	agent   *agent.Agent
	draft   draft
	name    string // the plan's path from the root
	mailbox mailbox

	answered  int
	finishing bool     // no more questions are taken
	faults    []string // what the next turn must mend
	notes     []string // what it need only know
	spent     agent.Usage
}

// Run conducts the interview until the plan is ready. However it ends, the plan
// holds every answer so far, and running it again goes on from there.
func Run(ctx context.Context, o Options) (_ Result, err error) {
	iv, err := prepare(o)
	if err != nil {
		return Result{}, err
	}
	held, err := journal.Open(o.Repo.StateDir())
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, held.Close()) }()
	if err := iv.begin(); err != nil {
		return Result{}, err
	}
	return iv.conduct(ctx)
}

// prepare refuses what can be refused before any change.
func prepare(o Options) (*interview, error) {
	if !planfile.ValidSlug(o.Slug) {
		return nil, exit.Refused.Errorf("%q is not a slug: use lower-case letters, digits and inner hyphens, as in: belay plan contact-form", o.Slug)
	}
	path, err := planfile.Find(planfile.Query{Arg: o.Slug, Dir: o.Repo.Root, Root: o.Repo.Root})
	if err != nil {
		path = filepath.Join(o.Repo.Root, o.Slug+".md")
	}
	name, err := filepath.Rel(o.Repo.Root, path)
	if err != nil {
		return nil, err
	}
	o.Idea = text.Line(o.Idea)
	iv := &interview{Options: o, name: filepath.ToSlash(name), draft: draft{root: o.Repo.Root, path: path, slug: o.Slug}}
	if err := iv.draft.load(); err != nil {
		return nil, exit.Refused.Wrap(err)
	}
	file, _ := iv.draft.plan()
	switch {
	case len(o.Idea) > maxIdea:
		return nil, exit.Refused.Errorf("the idea is over %d KiB. Put it in %s, then: belay plan %s", maxIdea>>10, iv.name, o.Slug)
	case o.Repo.Operation() != "":
		return nil, exit.Refused.Errorf("git is halfway through a %s. Finish or abort that, then: belay plan %s", o.Repo.Operation(), o.Slug)
	case file != nil && o.Format != "" && o.Format != file.Format && len(iv.draft.finished()) > 0:
		return nil, exit.Refused.Errorf("%s has finished phases, so it stays a %s plan. Leave out --format, or use another slug", iv.name, file.Format)
	}
	iv.agent, err = agent.Find(o.Settings.Agent, o.Settings.AgentCmd)
	return iv, err
}

// begin takes over from a belay that was killed, and records the idea.
func (iv *interview) begin() (err error) {
	if step, _ := inbox.Posted(iv.Repo); step != nil && !step.Unattended {
		return exit.Refused.Errorf("a step of phase %s is open. Finish it with `belay done`, or end it with `belay abort`, then: belay plan %s", step.Phase, iv.Slug)
	}
	if _, err := proc.Reap(iv.ledger()); err != nil {
		return err
	}
	if err := iv.salvage(); err != nil {
		return err
	}
	if err := inbox.Clear(iv.Repo.Root); err != nil {
		return err
	}
	if iv.mailbox, err = openMailbox(iv.Repo.Root, iv.draft.path); err != nil {
		return err
	}
	if iv.draft.blank() || iv.Idea != "" && !iv.draft.has(ideaBullet+inline(iv.Idea)) {
		// A question that waits was asked about something else.
		if err := iv.mailbox.clear(); err != nil {
			return err
		}
		idea := cmp.Or(iv.Idea, strings.ReplaceAll(iv.Slug, "-", " "))
		return iv.record(func() error { return iv.draft.recordIdea(idea) })
	}
	_, err = iv.draft.parse()
	return err
}

// record makes a change to the plan as it is on disk, which the user may have
// edited while a question waited.
func (iv *interview) record(change func() error) error {
	for _, step := range []func() error{iv.draft.load, change, iv.draft.save} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (iv *interview) conduct(ctx context.Context) (Result, error) {
	warned := false
	for failures := 0; failures < iv.Settings.Attempts; {
		if err := iv.answer(ctx); err != nil {
			return Result{}, err
		}
		if err := iv.turn(ctx); err != nil {
			return Result{}, err
		}
		if _, waiting := iv.mailbox.peek(); waiting && !iv.finishing {
			failures = 0
			continue
		}
		if err := iv.mailbox.clear(); err != nil {
			return Result{}, err
		}
		result, faults := iv.lint()
		iv.faults = append(iv.faults, faults...)
		switch {
		case len(iv.faults) > 0:
			failures++
		case len(result.Warnings) > 0 && !warned:
			// A warning may have no cure, so it goes back once.
			iv.faults, warned = result.Warnings, true
		default:
			return result, nil
		}
	}
	return Result{}, exit.Blocked.Errorf("%s is not ready after %s:\n  %s\n%s",
		iv.name, text.Count(iv.Settings.Attempts, "attempt"), strings.Join(iv.faults, "\n  "), iv.wayOn())
}

// answer puts the question that waits, if one does, and records the answer.
func (iv *interview) answer(ctx context.Context) error {
	q, waiting := iv.mailbox.peek()
	if !waiting {
		return nil
	}
	if err := iv.record(func() error { return iv.draft.recordOpen(q) }); err != nil {
		return err
	}
	answer, err := iv.Terminal.ask(ctx, iv.draft.answers()+1, q)
	if err != nil {
		return err
	}
	iv.finishing = answer == ""
	if !iv.finishing {
		if err := iv.record(func() error { return iv.draft.recordAnswer(q, answer) }); err != nil {
			return err
		}
		iv.answered++
		iv.finishing = iv.Terminal.In == nil && iv.answered == MaxUnasked
		iv.notes = append(iv.notes, fmt.Sprintf("The user has just answered %q with: %s", q.Title, answer))
		iv.Terminal.say("Saved in %s: %s", iv.name, answer)
	}
	return iv.mailbox.clear()
}

// lint returns the plan as it stands, and what keeps it from being run.
func (iv *interview) lint() (result Result, faults []string) {
	file, err := iv.draft.plan()
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return result, []string{cause}
	}
	if iv.Format != "" && iv.Format != file.Format {
		faults = append(faults, fmt.Sprintf("%s is a %s plan, and the user asked for the format %s", iv.name, file.Format, iv.Format))
	}
	result = Result{Plan: iv.name, Format: file.Format, Phases: len(file.Phases), Questions: iv.answered, Warnings: []string{}, USD: iv.spent.USD}
	const most = 20
	for _, finding := range file.Lint(len(execution.Checks(iv.Repo.Root, file, iv.Settings)) > 0) {
		list := &result.Warnings
		if finding.Severity == plan.Error {
			list = &faults
		}
		if len(*list) < most {
			*list = append(*list, file.Place(finding)+": "+text.Line(finding.Message))
		}
	}
	return result, faults
}
