package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"belay/internal/atomicfile"
	"belay/internal/proc"
)

// A HookError is a commit that one of the user's hooks refused.
type HookError struct{ Output string }

func (e *HookError) Error() string { return "a commit hook failed: " + e.Output }

// A CommitRequest describes a commit of all that an index holds.
type CommitRequest struct {
	Message string
	// Hooks, if set, is the folder to take hooks from. Left to itself, git would
	// miss hooks that are ignored files, in a worktree that lacks them.
	Hooks string
	// Ignore names untracked files that a hook's `git add --all` must pass over.
	Ignore []string
	// Timeout bounds the hooks and the signing.
	Timeout time.Duration
	// Ledger is where the commit is noted while hooks may be running.
	Ledger string
}

// Commit commits with the user's hooks, signing and identity. If a hook refuses
// or hangs, the error is a [*HookError].
func (x Index) Commit(ctx context.Context, req CommitRequest) error {
	c := call{
		// Housekeeping in the background would outlive the run, or be cut short by it.
		args:  []string{"-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"},
		stdin: req.Message, env: x.call("").env, hooks: true,
	}
	if req.Hooks != "" {
		c.args = append([]string{"-c", "core.hooksPath=" + req.Hooks}, c.args...)
	}
	if len(req.Ignore) > 0 {
		excludes, err := x.repo.excludes(ctx, req.Ignore)
		if err != nil {
			return err
		}
		c.args = append([]string{"-c", "core.excludesFile=" + excludes}, c.args...)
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

// excludes writes a file that ignores the paths, and all that the user's own does.
func (r Repo) excludes(ctx context.Context, paths []string) (string, error) {
	usual := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config"), "git", "ignore")
	own, err := r.line(ctx, "config", "--type=path", "--default="+filepath.ToSlash(usual), "core.excludesFile")
	if err != nil {
		return "", err
	}
	patterns, _ := os.ReadFile(own)
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	for _, path := range paths {
		patterns = append(patterns, "\n/"+literal.Replace(path)...)
	}
	file := filepath.Join(r.StateDir(), "excludes")
	return file, atomicfile.Write(file, patterns, 0o600)
}
