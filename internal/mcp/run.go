package mcp

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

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

// A launch is a `belay run --detach` whose preflight may outlast a call, for it
// runs the checks.
type launch struct {
	args []string
	// The rest may be read once done is closed.
	done   chan struct{}
	output bytes.Buffer
	result proc.Result
	err    error
}

func (s *server) run(ctx context.Context, c call, in runArgs) (string, error) {
	args := in.commandLine()
	if s.launch == nil || !slices.Equal(s.launch.args, args) {
		if in.Plan != "" {
			if _, err := s.plan(in.Plan); err != nil {
				return "", err
			}
		}
		self, err := os.Executable()
		if err != nil {
			return "", err
		}
		l := &launch{args: args, done: make(chan struct{})}
		spec := proc.Spec{Argv: append([]string{self}, args...), Dir: s.project.Dir, Stdout: &l.output, Stderr: &l.output}
		go func() {
			defer close(l.done)
			l.result, l.err = proc.Run(context.WithoutCancel(ctx), spec)
		}()
		s.launch = l
	}

	l := s.launch
	_, v := keepVigil(ctx, c)
	defer v.end()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case <-time.After(c.patience):
		return "The preflight is still running the checks, and the run has not begun.\nCall run again with the same arguments, which waits for it.", nil
	case <-l.done:
	}
	s.launch = nil
	output := strings.TrimSpace(l.output.String())
	if l.err != nil || !l.result.OK() {
		return "", errors.Join(l.err, refusal(output, "No run was started. Tell the user, and call run again once they have put it right."))
	}
	return output, nil
}
