package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Resolve returns the object that a revision names, or "" if there is none.
func (r Repo) Resolve(ctx context.Context, revision string) (string, error) {
	id, err := r.line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision)
	if saidNo(err) {
		return "", nil
	}
	return id, err
}

// Head returns the commit that is checked out and its tree. Both are empty in a
// repository with no commit.
func (r Repo) Head(ctx context.Context) (commit, tree string, err error) {
	out, err := r.line(ctx, "rev-parse", "--revs-only", "HEAD^{commit}", "HEAD^{tree}")
	commit, tree, _ = strings.Cut(out, "\n")
	return commit, tree, err
}

// IsAncestor reports whether commit is in the history of tip, or is tip.
func (r Repo) IsAncestor(ctx context.Context, commit, tip string) (bool, error) {
	return r.ask(ctx, "merge-base", "--is-ancestor", commit, tip)
}

// MergeBase returns the newest commit in the history of both, or "".
func (r Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	id, err := r.line(ctx, "merge-base", a, b)
	if saidNo(err) {
		return "", nil
	}
	return id, err
}

// Reachable reports whether any ref leads to the commit.
func (r Repo) Reachable(ctx context.Context, commit string) (bool, error) {
	out, err := r.line(ctx, "for-each-ref", "--count=1", "--contains", commit)
	return out != "", err
}

// ValidBranch reports whether a branch can have the name.
func (r Repo) ValidBranch(ctx context.Context, name string) (bool, error) {
	if strings.HasPrefix(name, "-") || name == "HEAD" {
		return false, nil
	}
	return r.ask(ctx, "check-ref-format", "refs/heads/"+name)
}

// Switch checks out a branch, or with create first puts it here.
func (r Repo) Switch(ctx context.Context, branch string, create bool) error {
	args := []string{"switch", "--quiet", "--no-guess", branch}
	if create {
		args = []string{"switch", "--quiet", "--no-track", "--force-create", branch}
	}
	_, err := r.do(ctx, call{args: args, hooks: true})
	return err
}

// MoveHead moves the branch that is checked out, if it is still at from. It
// changes no file.
func (r Repo) MoveHead(ctx context.Context, from, to, why string) error {
	return r.run(ctx, "update-ref", "-m", "belay: "+why, "HEAD", to, from)
}

// PutHead points HEAD at branch and that at commit; with no branch, HEAD at
// commit. It changes no file and no other ref.
func (r Repo) PutHead(ctx context.Context, branch, commit string) error {
	if branch == "" {
		return r.run(ctx, "update-ref", "--no-deref", "HEAD", commit)
	}
	ref := "refs/heads/" + branch
	if err := r.run(ctx, "update-ref", "-m", "belay: put back", ref, commit); err != nil {
		return err
	}
	return r.run(ctx, "symbolic-ref", "HEAD", ref)
}

// OwnRef returns a ref under refs/belay/. The parts may be any text.
func OwnRef(parts ...string) string {
	ref := []byte("refs/belay")
	for _, part := range parts {
		ref = append(ref, '/')
		for _, c := range []byte(part) {
			if c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '-' || c == '_' {
				ref = append(ref, c)
			} else {
				ref = fmt.Appendf(ref, "%%%02x", c)
			}
		}
	}
	return string(ref)
}

// SetOwnRef points a ref from [OwnRef] at a commit.
func (r Repo) SetOwnRef(ctx context.Context, ref, commit string) error {
	// Only the belay that holds the work tree writes its refs, so a lock on one
	// was left by a git that was killed.
	_ = os.Remove(filepath.Join(r.commonDir(), filepath.FromSlash(ref)+".lock"))
	return r.run(ctx, "update-ref", ref, commit)
}

// A Logged is a commit, as the history tells of it.
type Logged struct {
	ID, Parent, Subject string
	// Trailers holds the commit's trailers by key.
	Trailers map[string]string
}

// Log returns up to limit commits of a range, newest first, along first parents.
func (r Repo) Log(ctx context.Context, revisions string, limit int) ([]Logged, error) {
	out, err := r.line(ctx, "log", "-z", "--first-parent", "--no-show-signature", fmt.Sprintf("--max-count=%d", limit),
		"--format=%H%n%P%n%s%n%(trailers:only,unfold)", "--end-of-options", revisions, "--")
	var log []Logged
	for _, record := range fields(out) {
		lines := strings.Split(record, "\n")
		if len(lines) < 3 {
			continue
		}
		c := Logged{ID: lines[0], Subject: lines[2], Trailers: map[string]string{}}
		c.Parent, _, _ = strings.Cut(lines[1], " ")
		for _, trailer := range lines[3:] {
			if key, value, ok := strings.Cut(trailer, ": "); ok {
				c.Trailers[key] = value
			}
		}
		log = append(log, c)
	}
	return log, err
}

// CommitTime returns when a commit was made.
func (r Repo) CommitTime(ctx context.Context, commit string) (time.Time, error) {
	out, err := r.line(ctx, "log", "-1", "--no-show-signature", "--format=%cI", commit, "--")
	if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339, out)
}
