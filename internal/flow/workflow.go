package flow

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/git"
	"belay/internal/plan/markdown"
	"belay/internal/plan/planfile"
)

// A workflow is what a person confirms: a plan, or the choice to have none.
type workflow struct {
	// Path is absolute, or empty if there is no plan. Name is how it is shown.
	Path string `json:"path,omitempty"`
	Name string `json:"name,omitempty"`
	// Fingerprint stands for the plan's text, aside from what belay writes.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Digest stands for the bytes of Sources. While it holds, the hook need not
	// read the plan to know its fingerprint.
	Sources []string `json:"sources,omitempty"`
	Digest  string   `json:"digest,omitempty"`

	Version   int  `json:"version"`
	Confirmed bool `json:"confirmed"`
}

func digest(sources []planfile.Source) string {
	sum := sha256.New()
	for _, source := range sources {
		fmt.Fprintln(sum, len(source.Data))
		sum.Write(source.Data)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// onDisk returns the plan's files as they are now. One that cannot be read is empty.
func (w *workflow) onDisk() []planfile.Source {
	sources := make([]planfile.Source, len(w.Sources))
	for i, path := range w.Sources {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= markdown.MaxSize {
			sources[i].Data, _ = os.ReadFile(path)
		}
	}
	return sources
}

func (w *workflow) fresh() bool { return w.Path == "" || digest(w.onDisk()) == w.Digest }

// take notes the plan as it was read.
func (w *workflow) take(file *planfile.File) {
	w.Path, w.Name, w.Fingerprint, w.Digest, w.Sources = file.Path, file.Name, file.Fingerprint(), digest(file.Sources), nil
	for _, source := range file.Sources {
		w.Sources = append(w.Sources, source.Path)
	}
}

// changed records that the workflow is no longer the one that was confirmed.
func (w *workflow) changed() {
	w.Confirmed = false
	if w.Version > 0 {
		w.Version++
	}
}

// follow takes in any change of the plan's files, and reports whether the state
// needs saving. A plan that cannot be read has changed.
func (s *state) follow(r git.Repo) bool {
	w := &s.Workflow
	if w.fresh() {
		return false
	}
	known := w.Fingerprint
	w.Fingerprint, w.Digest = "", digest(w.onDisk())
	if file, err := planfile.Load(r.Root, w.Path); err == nil {
		w.take(file)
	}
	if w.Fingerprint != known {
		w.changed()
		// Work that was confirmed on other terms is not ready for validation.
		if i := slices.IndexFunc(s.Stages, func(s stage) bool { return s.Ends == byExecution }); i >= 0 {
			s.At = min(s.At, i)
		}
	}
	return true
}

// plan returns the workflow's plan if it can be run, and nil if there is none.
func (w *workflow) plan(r git.Repo) (*planfile.File, error) {
	if w.Path == "" {
		return nil, nil
	}
	return loadPlan(r, w.Path)
}

func loadPlan(r git.Repo, path string) (*planfile.File, error) {
	file, err := planfile.Load(r.Root, path)
	if err == nil {
		err = file.Valid()
	}
	return file, err
}

// choose makes the plan that arg names, from dir, the workflow.
func (w *workflow) choose(r git.Repo, dir, arg string) error {
	chosen := workflow{Version: w.Version}
	chosen.changed()
	if !strings.EqualFold(arg, none) {
		path, err := planfile.Find(planfile.Query{Arg: arg, Dir: dir, Root: r.Root})
		if err != nil {
			return err
		}
		file, err := loadPlan(r, path)
		if err != nil {
			return err
		}
		chosen.take(file)
	}
	*w = chosen
	return nil
}

// mayBePlan reports whether writing path can be writing a plan: it is Markdown
// in the work tree, and is new since the flow began or holds a plan already.
func mayBePlan(r git.Repo, path string, since time.Time) bool {
	if !strings.EqualFold(filepath.Ext(path), ".md") || !within(path, r.Root) {
		return false
	}
	if info, err := os.Stat(path); err != nil || info.ModTime().After(since) {
		return true
	}
	_, err := planfile.Load(r.Root, path)
	return err == nil
}
