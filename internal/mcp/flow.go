package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"belay/internal/flow"
	"belay/internal/git"
	"belay/internal/question"
)

// inFlow replies with the report of an act on the project's flow.
func (s *server) inFlow(act func(git.Repo) (flow.Report, error)) (string, error) {
	repo, err := git.Locate(s.dir)
	if err != nil {
		return "", fmt.Errorf("%w, which is where a flow is kept.\nAsk the user to run git init, and then call flow_start", err)
	}
	report, err := act(repo)
	if err != nil {
		return "", fmt.Errorf("%w\nCall flow_status to see what comes next. Here `belay flow VERB` is the tool flow_VERB", err)
	}
	return indented(report)
}

func (s *server) flowStart(context.Context, call, struct{}) (string, error) {
	return s.inFlow(flow.Start)
}

func (s *server) flowStatus(context.Context, call, struct{}) (string, error) {
	return s.inFlow(flow.Status)
}

// advanceArgs describe the keys of the built-in stages. A project's own stages
// may have others, which are passed in the same way.
type advanceArgs struct {
	Intent   string `json:"intent,omitempty" jsonschema:"stage 0: what the user wants"`
	Scope    string `json:"scope,omitempty" jsonschema:"stage 0: what the work may touch"`
	Axes     string `json:"axes,omitempty" jsonschema:"stage 1: the dimensions along which the request must be understood"`
	Reality  string `json:"reality,omitempty" jsonschema:"stage 2: what the project is really like"`
	Mismatch string `json:"mismatch,omitempty" jsonschema:"stage 3: where the request and the project disagree, or none"`
	Options  string `json:"options,omitempty" jsonschema:"stage 5: the ways forward, and the one chosen"`
	Workflow string `json:"workflow,omitempty" jsonschema:"stage 6: the path of the plan, or none"`
}

func (s *server) flowAdvance(ctx context.Context, c call, _ advanceArgs) (string, error) {
	var given map[string]string
	if args := c.Params.Arguments; len(args) > 0 && json.Unmarshal(args, &given) != nil {
		return "", refusal("Each argument must be a string. Nothing was changed.", `Call flow_advance again, as in {"intent": "add a flag", "scope": "cmd/"}.`)
	}
	var values []flow.Record
	for _, key := range slices.Sorted(maps.Keys(given)) {
		// Some models fill in every argument that a schema has.
		if given[key] != "" {
			values = append(values, flow.Record{Key: key, Value: given[key]})
		}
	}
	// The last stage runs the checks.
	return s.await(ctx, c, fmt.Sprintf("%q", values), func(ctx context.Context) (string, error) {
		return s.inFlow(func(repo git.Repo) (flow.Report, error) { return flow.Advance(ctx, repo, s.dir, values) })
	})
}

func (s *server) flowAsk(_ context.Context, _ call, q question.Question) (string, error) {
	return s.inFlow(func(repo git.Repo) (flow.Report, error) { return flow.Ask(repo, q) })
}

type answerArgs struct {
	ID    string `json:"id,omitempty" jsonschema:"the question, such as Q1; it may be left out if only one is open"`
	Reply string `json:"reply" jsonschema:"an option's letter, default, or the user's own words"`
}

func (s *server) flowAnswer(_ context.Context, _ call, in answerArgs) (string, error) {
	return s.inFlow(func(repo git.Repo) (flow.Report, error) { return flow.Answer(repo, in.ID, in.Reply) })
}

type promoteArgs struct {
	Stage int `json:"stage" jsonschema:"the number of the stage"`
}

func (s *server) flowPromote(_ context.Context, _ call, in promoteArgs) (string, error) {
	return s.inFlow(func(repo git.Repo) (flow.Report, error) { return flow.Promote(repo, in.Stage) })
}
