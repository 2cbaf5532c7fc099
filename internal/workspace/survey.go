package workspace

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"belay/internal/verify"
)

// A Survey lists what a work tree holds besides its last commit and belay's own
// unfinished work.
type Survey struct {
	// Head is empty in a repository with no commit, and Branch if HEAD is detached.
	Head, Branch string
	// Changed are tracked files, and Untracked those that no check made.
	Changed, Untracked []string
	// Unstaged are those of Changed that the user has not given to `git add`.
	Unstaged []string
	// Ours are the files of belay's own work that are still uncommitted.
	Ours []string

	work, litter, ignored []string
}

// Survey reads the work tree as the user's git shows it, and changes nothing.
// ours names the files of belay's own unfinished work.
func (w *Workspace) Survey(ctx context.Context, ours []string) (*Survey, error) {
	status, err := w.Index().Status(ctx, true)
	if err != nil {
		return nil, err
	}
	isOurs := make(map[string]bool, len(ours))
	for _, name := range ours {
		isOurs[name] = true
	}
	s := &Survey{Head: status.Head, Branch: status.Branch, work: ours, ignored: status.Ignored}
	sort := func(name string, list *[]string) {
		switch {
		case w.leftOut(name):
		case isOurs[name]:
			s.Ours = append(s.Ours, name)
		default:
			*list = append(*list, name)
		}
	}
	for _, e := range status.Tracked {
		if e.Litter {
			sort(e.Path, &s.litter)
		} else {
			sort(e.Path, &s.Changed)
		}
		if e.Edited && len(s.Changed) > 0 && s.Changed[len(s.Changed)-1] == e.Path {
			s.Unstaged = append(s.Unstaged, e.Path)
		}
	}
	for _, name := range status.Untracked {
		o := w.outsiders().Files[name]
		if class, _ := verify.Classify(w.Root, name); class == verify.Cache || class == verify.Dependency || o != nil && o.Owner == check {
			sort(name, &s.litter)
		} else {
			sort(name, &s.Untracked)
		}
	}
	return s, nil
}

// Adoptable reports whether an untracked file may be taken as work: it is no
// secret, and was last written at or after since.
func (w *Workspace) Adoptable(name string, since time.Time) bool {
	class, _ := verify.Classify(w.Root, name)
	return class == verify.Work && !strings.HasSuffix(name, "/") && !time.Unix(0, w.stamp(name).ModTime).Before(since)
}

// SetAside records that the survey's untracked files are no part of the work,
// and keeps a copy of each. Take from Untracked those that are adopted. midPhase
// says that a phase is under way.
func (w *Workspace) SetAside(ctx context.Context, s *Survey, midPhase bool) error {
	index, hidden, err := w.OwnIndex(ctx, true)
	if err != nil {
		return err
	}
	w.index, w.holds, w.NothingHidden = &index, "", len(hidden) == 0

	was := w.outsiders().Files
	files := map[string]*outsider{}
	for _, name := range s.Ours {
		if o := was[name]; o != nil && o.Taken {
			files[name] = o
		}
	}
	room := int64(allCopies)
	list := func(owner owner, names []string) error {
		for _, name := range names {
			o := &outsider{Owner: owner, stamp: w.stamp(name)}
			if w.leftOut(name) {
				continue
			}
			old := was[name]
			o.Late = midPhase && owner == user && (old == nil || old.Late) && w.Adoptable(name, time.Time{})
			files[name] = o
			if owner == check || old != nil && *old == *o {
				continue
			}
			size, err := w.keepCopy(name, room)
			if err != nil {
				return err
			}
			room -= size
		}
		return nil
	}
	if hidden, err = w.editedAmong(ctx, s, hidden); err != nil {
		return err
	}
	for _, err := range []error{list(user, s.Untracked), list(user, hidden), list(ignored, s.ignored), list(check, s.litter)} {
		if err != nil {
			return err
		}
	}
	for name := range was {
		if files[name] == nil {
			_ = os.Remove(w.copyPath(name))
		}
	}
	w.aside.Files, w.aside.Since = files, time.Now()
	return w.storeOutsiders()
}

// editedAmong returns those of the files that the user hides from git in which
// they really have changes.
func (w *Workspace) editedAmong(ctx context.Context, s *Survey, hidden []string) ([]string, error) {
	if len(hidden) == 0 {
		return nil, nil
	}
	isHidden := make(map[string]bool, len(hidden))
	for _, name := range hidden {
		isHidden[name] = true
	}
	for _, name := range s.work {
		delete(isHidden, name)
	}
	status, err := w.index.Status(ctx, false)
	var edited []string
	for _, e := range status.Tracked {
		if isHidden[e.Path] && e.Edited {
			edited = append(edited, e.Path)
		}
	}
	return edited, err
}

// Late returns the files that the user has added since the phase began, and that
// are no part of its work.
func (w *Workspace) Late() []string {
	var late []string
	for name, o := range w.outsiders().Files {
		if o.Late && !o.Taken {
			late = append(late, name)
		}
	}
	slices.Sort(late)
	return late
}

// Hidden returns the new files that would be work, if git did not ignore them.
// A folder that is ignored whole is taken for a build's.
func (w *Workspace) Hidden(ctx context.Context, tree string) ([]string, error) {
	index, err := w.hold(ctx, tree)
	if err != nil {
		return nil, err
	}
	status, err := index.Status(ctx, true)
	return slices.DeleteFunc(status.Ignored, func(name string) bool {
		return w.leftOut(name) || w.outsiders().Files[name] != nil || !w.Adoptable(name, time.Time{})
	}), err
}
