package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"belay/internal/proc"
)

// A HookError is a commit that one of the user's hooks refused.
type HookError struct{ Output string }

func (e *HookError) Error() string { return "a commit hook failed: " + e.Output }

// CommitHooks returns the folder of the user's hooks if any of them runs for a
// commit, or else "".
func (r Repo) CommitHooks(ctx context.Context) (string, error) {
	out, err := r.do(ctx, call{args: []string{"rev-parse", "--path-format=absolute", "--git-path", "hooks"}, hooks: true})
	if err != nil {
		return "", err
	}
	dir := filepath.Clean(out[:len(out)-1])
	if slices.ContainsFunc([]string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}) {
		return dir, nil
	}
	return "", nil
}

// A CommitRequest describes a commit of all that an index holds.
type CommitRequest struct {
	Message string
	// Hooks, if set, is the folder to take hooks from. A new worktree needs it
	// where the hooks are ignored files of the user's own.
	Hooks string
	// Timeout bounds the hooks and the signing.
	Timeout time.Duration
	// Ledger is where the commit is noted while hooks may be running.
	Ledger string
}

// Commit commits with the user's hooks, signing and identity. If a hook refuses
// or hangs, the error is a [*HookError].
func (x Index) Commit(ctx context.Context, req CommitRequest) error {
	c := call{
		args:  []string{"commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"},
		stdin: req.Message, env: x.call("").env, hooks: true,
	}
	if req.Hooks != "" {
		c.args = append([]string{"-c", "core.hooksPath=" + req.Hooks}, c.args...)
	}
	out := proc.NewOutput(8 << 10)
	spec := x.repo.spec(c)
	spec.Stdout, spec.Stderr, spec.Timeout = out, out, req.Timeout
	if req.Ledger != "" {
		// Hooks start processes of their own, which must end with belay. Only a
		// signature may need the terminal, for its passphrase.
		signs, err := x.repo.line(ctx, "config", "--type=bool", "--default=false", "commit.gpgSign")
		if err != nil {
			return err
		}
		spec.Terminal, spec.Ledger = signs == "true", req.Ledger
	}
	result, err := proc.Run(ctx, spec)
	switch {
	case err != nil, result.OK():
		return err
	case req.Ledger != "" && result.Limit != "":
		return &HookError{fmt.Sprintf("%s\n(no end after %s)", out, req.Timeout)}
	case req.Ledger != "" && result.Code == 1:
		return &HookError{out.String()}
	default:
		return &Error{Verb: "commit", Code: result.Code, Output: out.String()}
	}
}
