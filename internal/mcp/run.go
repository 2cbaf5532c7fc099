package mcp

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"

	"belay/internal/proc"
)

// runArgs leave out the flags that run a shell line or set a check aside. Those
// are for a person to type.
type runArgs struct {
	Plan     string `json:"plan,omitempty" jsonschema:"the plan's path or slug; by default, the plan that is under way"`
	Agent    string `json:"agent,omitempty" jsonschema:"the agent program, usually the one that you are: claude, codex, gemini or opencode"`
	Model    string `json:"model,omitempty" jsonschema:"the model, if the user named one"`
	Branch   string `json:"branch,omitempty" jsonschema:"the branch to work on; by default, belay/SLUG"`
	Jobs     int    `json:"jobs,omitempty" jsonschema:"how many phases may run side by side"`
	Worktree bool   `json:"worktree,omitempty" jsonschema:"run beside the user's checkout, and leave that to them"`
	Adopt    bool   `json:"adopt,omitempty" jsonschema:"take the changes in the work tree as the first phase's work; only if the user says so"`
	FixFirst bool   `json:"fixFirst,omitempty" jsonschema:"start although a check fails, which the first phase must then make pass; only if the user says so"`
	Handoff  bool   `json:"handoff,omitempty" jsonschema:"let the agent leave tasks that need a person, and go on"`
	DryRun   bool   `json:"dryRun,omitempty" jsonschema:"show the preflight, and run nothing"`
}

// commandLine joins each value to its flag, so that no value can be read as one.
func (in runArgs) commandLine() []string {
	args := []string{"run", "--detach"}
	add := func(given bool, flag string) {
		if given {
			args = append(args, flag)
		}
	}
	add(in.Agent != "", "--agent="+in.Agent)
	add(in.Model != "", "--model="+in.Model)
	add(in.Branch != "", "--branch="+in.Branch)
	add(in.Jobs != 0, "--jobs="+strconv.Itoa(in.Jobs))
	add(in.Worktree, "--worktree")
	add(in.Adopt, "--adopt")
	add(in.FixFirst, "--fix-first")
	add(in.Handoff, "--handoff")
	add(in.DryRun, "--dry-run")
	if in.Plan != "" {
		args = append(args, "--", in.Plan)
	}
	return args
}

func (s *server) run(ctx context.Context, c call, in runArgs) (string, error) {
	if in.Plan != "" {
		if _, err := s.plan(in.Plan); err != nil {
			return "", err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	// The preflight runs the checks.
	return s.await(ctx, c, strings.Join(in.commandLine(), " "), func(ctx context.Context) (string, error) {
		var output strings.Builder
		result, err := proc.Run(ctx, proc.Spec{Argv: append([]string{self}, in.commandLine()...), Dir: s.dir, Stdout: &output, Stderr: &output})
		said := strings.TrimSpace(output.String())
		if err != nil || !result.OK() {
			return "", errors.Join(err, refusal(said, "No run was started. Tell the user, and call run again once they have put it right."))
		}
		return said, nil
	})
}
