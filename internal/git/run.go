package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"belay/internal/exit"
	"belay/internal/proc"
)

// An Error is a git command that failed.
type Error struct {
	Verb   string
	Code   int
	Output string
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s failed with status %d: %s", e.Verb, e.Code, strings.TrimSpace(e.Output))
}

// saidNo reports whether err is git's way of answering a question with no.
func saidNo(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == 1
}

// A call is one run of git.
type call struct {
	args  []string
	stdin string
	env   []string
	// hooks lets the user's hooks run. They have no business with belay's own
	// refs and index.
	hooks bool
}

// ownRepo undoes the variables by which a hook that starts belay would point
// git at another repository or index.
var ownRepo = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}

func (r Repo) spec(c call) proc.Spec {
	argv := []string{"git"}
	if !c.hooks {
		argv = append(argv, "-c", "core.hooksPath="+os.DevNull)
	}
	spec := proc.Spec{
		Argv:     append(argv, c.args...),
		Dir:      r.Root,
		Env:      slices.Concat(ownRepo, c.env),
		Terminal: true,
	}
	if c.stdin != "" {
		spec.Stdin = strings.NewReader(c.stdin)
	}
	return spec
}

// do runs git and returns its output, which it does even if git fails.
func (r Repo) do(ctx context.Context, c call) (string, error) {
	var stdout bytes.Buffer
	stderr := proc.NewOutput(8 << 10)
	spec := r.spec(c)
	spec.Stdout, spec.Stderr = &stdout, stderr
	// What must go on after Ctrl+C is kept out of its reach.
	spec.Terminal = c.hooks || ctx.Done() != nil
	result, err := proc.Run(ctx, spec)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", exit.Refused.Errorf("git is not on PATH. Install git %s or newer", Oldest)
	case err != nil:
		return "", err
	case !result.OK():
		return stdout.String(), &Error{Verb: verb(c.args), Code: result.Code, Output: stderr.String()}
	default:
		return stdout.String(), nil
	}
}

func verb(args []string) string {
	for args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

// line runs git and returns its one line of output.
func (r Repo) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.do(ctx, call{args: args})
	return strings.TrimSuffix(out, "\n"), err
}

// run runs git for its effect.
func (r Repo) run(ctx context.Context, args ...string) error {
	_, err := r.do(ctx, call{args: args})
	return err
}

// ask runs a git command whose exit status is a yes or a no.
func (r Repo) ask(ctx context.Context, args ...string) (bool, error) {
	err := r.run(ctx, args...)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// fields splits the output of a command that was given -z.
func fields(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// nul joins paths for a command that is given -z --stdin, so that no name can
// be taken for an option or a pattern.
func nul(paths []string) string { return strings.Join(paths, "\x00") + "\x00" }
