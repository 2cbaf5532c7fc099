package interview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/atomicfile"
	"belay/internal/brief"
	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/exit"
	"belay/internal/inbox"
	"belay/internal/plan"
	"belay/internal/question"
	"belay/internal/text"
)

// firstPause is the wait for a rate limit whose end the agent does not give.
const firstPause = time.Minute

func (iv *interview) dir(elem ...string) string {
	return filepath.Join(iv.Repo.StateDir(), "interview", filepath.Join(elem...))
}

func (iv *interview) ledger() string { return filepath.Join(iv.Repo.StateDir(), "procs") }

// aside names a new folder for what would otherwise be lost.
func (iv *interview) aside() string {
	return iv.dir("aside", time.Now().Format("2006-01-02T150405.000"))
}

// salvage keeps the copies that a killed belay had no time to put back. It
// cannot put them back now, as the user may have worked since.
func (iv *interview) salvage() error {
	if lookAt(iv.dir("held")) == nil {
		return nil
	}
	aside := iv.aside()
	iv.Terminal.say("The last interview was killed in the middle of a turn, so check `git status`.\nYour uncommitted files as they were before it are in %s", aside)
	return displace(iv.dir(), "held", aside)
}

func (iv *interview) wayOn() string {
	return fmt.Sprintf("%s holds every answer so far. To go on: belay plan %s", iv.name, iv.Slug)
}

// turn gives the plan to a fresh agent process, waiting out any rate limit.
func (iv *interview) turn(ctx context.Context) error {
	giveUp, pause := time.Now().Add(engine.LongestWait), firstPause
	for {
		result, err := iv.fencedRun(ctx)
		if err != nil {
			return err
		}
		switch result.Ending {
		case agent.Finished:
			return nil
		case agent.Unusable:
			return exit.NoAgent.Errorf("the agent cannot be used: %s\n%s", result.Detail, iv.wayOn())
		case agent.OverBudget:
			return exit.Spent.Errorf("the interview is out of budget: %s\n%s", result.Detail, iv.wayOn())
		case agent.RateLimited:
			until := result.Reset
			if !until.After(time.Now()) {
				until, pause = time.Now().Add(pause), 2*pause
			}
			if until.After(giveUp) {
				return exit.Blocked.Errorf("the agent is rate limited until %s.\n%s", until.Format(time.DateTime), iv.wayOn())
			}
			iv.Terminal.say("The agent is rate limited. Waiting until %s; Ctrl+C loses nothing.", until.Format(time.TimeOnly))
			select {
			case <-time.After(time.Until(until)):
			case <-ctx.Done():
				return ctx.Err()
			}
		case agent.Failed, agent.TimedOut, agent.WentIdle:
			iv.Terminal.say("The agent did not finish its turn: %s", result.Detail)
			iv.faults = append(iv.faults, "the last turn did not finish: "+text.Line(result.Detail))
			return nil
		}
	}
}

// fencedRun runs the agent once, and undoes all that it had no right to do.
func (iv *interview) fencedRun(ctx context.Context) (agent.Result, error) {
	if err := iv.draft.load(); err != nil {
		return agent.Result{}, err
	}
	before := iv.draft
	fence, err := raiseFence(ctx, iv.Repo, before.path, iv.dir("held"))
	if err != nil {
		return agent.Result{}, errors.Join(err, os.RemoveAll(iv.dir("held")))
	}
	result, runErr := iv.run(ctx)
	if runErr != nil || result.Ending != agent.RateLimited {
		iv.faults, iv.notes = nil, nil
	}

	aside := iv.aside()
	b, err := fence.mend(context.WithoutCancel(ctx), aside)
	if len(b.undone) > 0 {
		iv.Terminal.say("Only %s may change in an interview, so belay put back: %s", iv.name, text.List(b.undone))
		iv.notes = append(iv.notes, "The last turn changed more than the plan. belay put back: "+text.List(b.undone))
	}
	if err == nil {
		err = iv.checkPlan(before, aside)
	}
	if lookAt(aside) != nil && (len(b.undone) > 0 || lookAt(filepath.Join(aside, "files")) != nil) {
		iv.Terminal.say("What that replaced is kept in %s", aside)
	} else {
		_ = os.RemoveAll(aside) // at most an index that git refreshed
	}
	if err != nil {
		return result, fmt.Errorf("put back what the agent changed: %w\nYour uncommitted files as they were are in %s", err, iv.dir("held", "files"))
	}
	if err := cmp.Or(os.RemoveAll(iv.dir("held")), runErr); err != nil {
		return result, err
	}
	if len(b.stuck) > 0 {
		return result, exit.Blocked.Errorf("more than %s changed, and belay cannot put back: %s\nLook at that, then go on with: belay plan %s", iv.name, text.List(b.stuck), iv.Slug)
	}
	return result, nil
}

func (iv *interview) run(ctx context.Context) (_ agent.Result, err error) {
	guard, err := iv.Repo.Guard()
	if err != nil {
		return agent.Result{}, err
	}
	words, err := iv.brief()
	if err != nil {
		return agent.Result{}, err
	}
	// An interview may cost what one phase may.
	limit := cmp.Or(iv.Settings.PhaseBudget, iv.Settings.Budget, engine.DefaultPhaseUSD)
	left := agent.Usage{USD: limit - iv.spent.USD, Tokens: int64(limit*engine.TokensPerUSD) - iv.spent.Tokens}
	if left.USD <= 0 || iv.spent.USD == 0 && left.Tokens <= 0 {
		return agent.Result{Ending: agent.OverBudget, Detail: "it has spent what one phase may"}, nil
	}
	if err := inbox.Post(iv.Repo, inbox.Notice{Step: question.InterviewStep, Brief: words, Unattended: true}); err != nil {
		return agent.Result{}, err
	}
	defer func() { err = errors.Join(err, inbox.Withdraw(iv.Repo), inbox.Clear(iv.Repo.Root)) }()

	iv.Terminal.say("\nThe agent is working on %s ...", iv.name)
	defer iv.Terminal.pass("")
	result, err := iv.agent.Run(ctx, agent.Request{
		Brief: words, Dir: iv.Repo.Root, Model: iv.Settings.Model, Access: agent.Interview, File: iv.draft.path, Network: iv.Settings.Network,
		Env: append(guard, "GIT_OPTIONAL_LOCKS=0",
			inbox.EnvStep+"="+question.InterviewStep, inbox.EnvPhase+"=", inbox.EnvPlan+"="+iv.draft.path, inbox.EnvRoot+"="+iv.Repo.Root),
		Timeout: iv.Settings.Timeout, Idle: iv.Settings.IdleTimeout, MaxUSD: left.USD, MaxTokens: max(left.Tokens, 0),
		Log: iv.dir(iv.Slug + ".log"), Ledger: iv.ledger(), Scratch: iv.dir("scratch"),
		Activity: iv.Terminal.pass,
	})
	iv.spent.USD += result.Usage.USD
	iv.spent.Tokens += result.Usage.Tokens
	for _, word := range inbox.Collect(iv.Repo.Root) {
		if word.Block != "" && err == nil {
			err = exit.Blocked.Errorf("the agent has given up: %s\n%s", text.Line(word.Block), iv.wayOn())
		}
	}
	return result, err
}

func (iv *interview) brief() (string, error) {
	format := iv.Format
	if file, err := iv.draft.plan(); err == nil {
		format = cmp.Or(format, file.Format)
	}
	var finished []string
	for _, phase := range iv.draft.finished() {
		finished = append(finished, phase.ID)
	}
	return brief.Interview{
		PlanPath: iv.name, Format: cmp.Or(format, plan.Checklist), Checks: execution.Checks(iv.Repo.Root, nil, iv.Settings),
		Finished: finished, Notes: iv.notes, Faults: iv.faults, Finishing: iv.finishing,
	}.Write()
}

// checkPlan takes back a turn's edit of the plan if it touched what is finished,
// and otherwise sees that nothing the user said is lost.
func (iv *interview) checkPlan(before draft, aside string) error {
	fault := ""
	if err := iv.draft.load(); err != nil || iv.draft.blank() {
		fault = "it removed the plan"
	} else if _, err := iv.draft.parse(); err != nil {
		fault = err.Error()
	} else if !slices.EqualFunc(before.finished(), iv.draft.finished(), samePhase) {
		fault = "it changed a finished phase, or marked one as finished"
	}
	if fault != "" {
		iv.Terminal.say("The agent's edit of %s was undone: %s.", iv.name, fault)
		iv.faults = append(iv.faults, "the last edit of the plan was undone, because "+fault)
		iv.draft = before
		kept := filepath.Join(aside, "files", iv.name)
		if data, err := os.ReadFile(before.path); err == nil {
			if err := atomicfile.Write(kept, data, 0o600); err != nil {
				return err
			}
		}
		return iv.draft.save()
	}
	written := iv.draft.data
	if err := iv.draft.add(decisions, before.recorded()...); err != nil || slices.Equal(written, iv.draft.data) {
		return err
	}
	return iv.draft.save()
}

func samePhase(a, b plan.Phase) bool {
	return a.ID == b.ID && a.State == b.State && strings.TrimSpace(a.Text) == strings.TrimSpace(b.Text)
}
