// Package runner is the unattended driver: it takes each step to a fresh agent
// process, and brings back how that ended.
package runner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"belay/internal/agent"
	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/git"
	"belay/internal/inbox"
)

// Run takes the steps of a started execution to the agent until the run is
// over, and says why it is.
func Run(ctx context.Context, x *execution.Execution, a *agent.Agent) (engine.Stop, error) {
	r := &runner{x: x, agent: a, guards: map[git.Repo][]string{}}
	jobs, jobCtx := errgroup.WithContext(ctx)
	for range x.State().Run.Jobs {
		jobs.Go(func() error { return r.job(jobCtx) })
	}
	cause := jobs.Wait()
	if cause != nil && ctx.Err() != nil {
		// Ctrl+C reaches git too, whose failure is then no news.
		cause = ctx.Err()
	}
	return x.Stop(ctx, cause)
}

type runner struct {
	x     *execution.Execution
	agent *agent.Agent

	mu     sync.Mutex
	guards map[git.Repo][]string
}

// job takes one step after another. The engine decides how many are open at once.
func (r *runner) job(ctx context.Context) error {
	for {
		step, err := r.x.Next(ctx)
		if step == nil || err != nil {
			return err
		}
		answer, err := r.ask(ctx, step)
		if err = errors.Join(err, r.x.Answer(step, answer)); err != nil {
			return err
		}
	}
}

// ask runs the agent on a step. It has an answer even if it has an error.
func (r *runner) ask(ctx context.Context, step *execution.Step) (engine.Answer, error) {
	guard, err := r.guard(step.Repo)
	if err != nil {
		return engine.Answer{Outcome: engine.Cut, Reason: err.Error()}, err
	}
	settings := &r.x.Settings
	var spent engine.Cost
	req := agent.Request{
		Brief: step.Brief, Dir: step.Repo.Root, Model: settings.Model, Network: settings.Network,
		Env: append(slices.Clip(guard),
			inbox.EnvStep+"="+string(step.Kind), inbox.EnvPhase+"="+step.Phase,
			inbox.EnvPlan+"="+step.PlanPath, inbox.EnvRoot+"="+step.Repo.Root),
		Timeout: settings.Timeout, Idle: settings.IdleTimeout,
		MaxUSD: step.Allowance.USD, MaxTokens: step.Allowance.Tokens,
		Log: step.Log, Ledger: r.x.Ledger(), Scratch: filepath.Join(step.Repo.StateDir(), "scratch"),
		Spent: func(u agent.Usage) { spent = engine.Cost(u) },
		Activity: func(line string) {
			r.x.Show(engine.Event{Kind: engine.Activity, Phase: step.Phase, Text: line, Cost: spent})
		},
	}
	if step.Kind.Judges() {
		req.Access = agent.Review
	}
	result, err := r.agent.Run(ctx, req)

	answer := engine.Answer{Reason: result.Detail, Reset: result.Reset, Cost: engine.Cost(result.Usage), Log: step.Log}
	switch {
	case err != nil:
		answer.Outcome, answer.Reason = engine.Cut, ""
	case result.Ending == agent.Finished:
		answer.Outcome = engine.Done
	case result.Ending == agent.RateLimited:
		answer.Outcome = engine.Limited
	case result.Ending == agent.Unusable:
		answer.Outcome = engine.Unusable
	case result.Ending == agent.OverBudget:
		answer.Outcome = engine.Overrun
	case result.Ending == agent.TimedOut:
		answer.Outcome, answer.Reason = engine.Failed, fmt.Sprintf("the agent ran past its time limit of %s", req.Timeout)
	case result.Ending == agent.WentIdle:
		answer.Outcome, answer.Reason = engine.Failed, fmt.Sprintf("the agent was silent past its limit of %s", req.Idle)
	default:
		answer.Outcome, answer.Reason, answer.Output = engine.Failed, "the agent ended in an error", result.Detail
	}
	return answer, err
}

// guard returns the environment that keeps git belay's in a work tree.
func (r *runner) guard(repo git.Repo) (env []string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if env = r.guards[repo]; env == nil || !repo.Guarded() {
		env, err = repo.Guard()
		r.guards[repo] = env
	}
	return env, err
}
