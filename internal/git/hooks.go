package git

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"belay/internal/atomicfile"
)

var commitHooks = []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}

// Hooks finds a work tree's commit hooks. The zero value is ready to use.
type Hooks struct {
	dir string
	// asOf is when the repository's settings, which may name the folder, were
	// last changed.
	asOf time.Time
	// pinned holds the hooks as they were when one refused a commit.
	pinned []hook
}

type hook struct {
	path string
	data []byte
	mode fs.FileMode
}

// Find returns the folder of the user's hooks if any of them runs for a commit,
// or else "". A phase may install hooks, so it looks each time.
func (h *Hooks) Find(ctx context.Context, r Repo) (string, error) {
	config, err := os.Stat(filepath.Join(r.commonDir(), "config"))
	if err != nil {
		return "", err
	}
	if h.pinned == nil && !config.ModTime().Equal(h.asOf) {
		out, err := r.do(ctx, call{args: []string{"rev-parse", "--path-format=absolute", "--git-path", "hooks"}, hooks: true})
		if err != nil {
			return "", err
		}
		h.dir, h.asOf = filepath.Clean(strings.TrimSuffix(out, "\n")), config.ModTime()
	}
	for _, name := range commitHooks {
		if _, err := os.Stat(filepath.Join(h.dir, name)); err == nil {
			return h.dir, nil
		}
	}
	return "", nil
}

// Pin notes the hooks that Find found, as they are now. Until Release, Find
// keeps to them, wherever the settings may point.
func (h *Hooks) Pin() {
	h.pinned = nil
	for _, name := range commitHooks {
		path := filepath.Join(h.dir, name)
		data, err := os.ReadFile(path)
		if info, statErr := os.Stat(path); err == nil && statErr == nil {
			h.pinned = append(h.pinned, hook{path, data, info.Mode()})
		}
	}
}

// Release undoes Pin.
func (h *Hooks) Release() { h.pinned = nil }

// Restore puts back the pinned hooks that have been changed, and returns their paths.
func (h *Hooks) Restore() (restored []string, err error) {
	for _, hook := range h.pinned {
		data, _ := os.ReadFile(hook.path)
		if info, err := os.Stat(hook.path); err == nil && info.Mode() == hook.mode && bytes.Equal(data, hook.data) {
			continue
		}
		restored = append(restored, hook.path)
		err = errors.Join(err, atomicfile.Write(hook.path, hook.data, hook.mode.Perm()), os.Chmod(hook.path, hook.mode))
	}
	return restored, err
}
