package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/atomicfile"
	"belay/internal/git"
	"belay/internal/inbox"
)

// What is copied, of the files that stay out of the commits. Larger ones get a
// hard link, which survives their deletion but not an edit.
const (
	largestCopy = 16 << 20
	allCopies   = 256 << 20
)

// owner says whose a file outside the work is.
type owner string

const (
	user    owner = "user"    // untracked, or changed behind git's back
	ignored owner = "ignored" // the user's too, and ignored by git
	check   owner = "check"   // left by a check
)

// A stamp tells whether a file has been written to.
type stamp struct {
	Size    int64 `json:"size"`
	ModTime int64 `json:"mtime"`
}

// An outsider is a file that is no part of the work. One whose path ends in "/"
// is a whole folder.
type outsider struct {
	Owner owner `json:"owner"`
	stamp
	// Taken is set once a step has edited the file, which makes it work.
	Taken bool `json:"taken,omitempty"`
	// Late is set if the user added the file while a phase was under way.
	Late bool `json:"late,omitempty"`
}

// aside is the record of the outsiders, with a copy of each of the user's.
type aside struct {
	Files map[string]*outsider `json:"files"`
	// Since is when the user's files were listed.
	Since time.Time `json:"since"`

	stored []byte
}

func (w *Workspace) asidePath() string { return filepath.Join(w.StateDir(), "aside.json") }

func (w *Workspace) copyPath(name string) string {
	return filepath.Join(w.StateDir(), "aside", filepath.FromSlash(name))
}

func (w *Workspace) path(name string) string { return filepath.Join(w.Root, filepath.FromSlash(name)) }

func (w *Workspace) outsiders() *aside {
	if w.aside == nil {
		w.aside = &aside{}
		w.aside.stored, _ = os.ReadFile(w.asidePath())
		if json.Unmarshal(w.aside.stored, w.aside) != nil || w.aside.Files == nil {
			w.aside.Files = map[string]*outsider{}
		}
	}
	return w.aside
}

func (w *Workspace) storeOutsiders() error {
	a := w.outsiders()
	data, err := json.Marshal(a)
	if err != nil || bytes.Equal(data, a.stored) {
		return err
	}
	a.stored = data
	return atomicfile.Write(w.asidePath(), data, 0o600)
}

// within reports whether the file lies in a folder that is an outsider.
func (a *aside) within(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if a.Files[dir+"/"] != nil {
			return true
		}
	}
	return false
}

func (w *Workspace) stamp(name string) stamp {
	info, err := os.Lstat(w.path(name))
	if err != nil || info.IsDir() {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// vacant reports whether writing a file at name would lose nothing.
func (w *Workspace) vacant(name string) bool { return w.stamp(name).Size == 0 }

// keepCopy stores a copy of one of the user's files, and returns the bytes it took.
func (w *Workspace) keepCopy(name string, room int64) (int64, error) {
	from, to := w.path(name), w.copyPath(name)
	info, err := os.Lstat(from)
	if err != nil || info.IsDir() {
		return 0, nil //nolint:nilerr // A file that is gone needs no copy.
	}
	// A folder of earlier copies may now be a file's name, or the reverse.
	if err := os.RemoveAll(to); err != nil || os.MkdirAll(filepath.Dir(to), 0o700) != nil {
		top, _, _ := strings.Cut(name, "/")
		if err := errors.Join(removeFiles(w.copyPath(top), to), os.MkdirAll(filepath.Dir(to), 0o700)); err != nil {
			return 0, err
		}
	}
	if info.Size() > min(room, largestCopy) {
		_ = os.Link(from, to)
		return 0, nil
	}
	if err := copyFile(from, to, info); err != nil && !errors.Is(err, fs.ErrPermission) {
		return 0, err
	}
	return info.Size(), nil
}

// removeFiles removes whichever of the paths from top down to below is a file.
func removeFiles(top, below string) error {
	for dir := filepath.Dir(below); len(dir) >= len(top); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			return os.Remove(dir)
		}
	}
	return nil
}

func copyFile(from, to string, info fs.FileInfo) error {
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(to, data, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// edited reports whether an outsider's contents have changed since it was listed.
func (w *Workspace) edited(name string, o *outsider) bool {
	now := w.stamp(name)
	if now == o.stamp {
		return false
	}
	if o.Owner == check || o.Late || now.Size != o.Size || now.Size > largestCopy {
		return true
	}
	was, err := os.ReadFile(w.copyPath(name))
	is, _ := os.ReadFile(w.path(name))
	return err != nil || !bytes.Equal(was, is)
}

// putBack restores the user's files that have been deleted, and returns their
// names. Ignored files are mostly a build's to delete, so they come back only
// with all set.
func (w *Workspace) putBack(all bool) ([]string, error) {
	var restored []string
	for name, o := range w.outsiders().Files {
		if o.Owner == check || o.Owner == ignored && !all && !isSecretName(name) {
			continue
		}
		if _, err := os.Lstat(w.path(name)); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		info, err := os.Lstat(w.copyPath(name))
		if err != nil || info.IsDir() {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(w.path(name)), 0o755); err != nil {
			return nil, err
		}
		if info.Size() > largestCopy {
			err = os.Link(w.copyPath(name), w.path(name))
		} else {
			err = copyFile(w.copyPath(name), w.path(name), info)
		}
		if err != nil {
			return nil, err
		}
		o.stamp, o.Taken = w.stamp(name), false
		restored = append(restored, name)
	}
	slices.Sort(restored)
	return restored, nil
}

func isSecretName(name string) bool { return strings.HasPrefix(path.Base(name), ".env") }

// Original returns where the user's file is kept as it was before a step edited it.
func (w *Workspace) Original(name string) string {
	return filepath.Join(w.StateDir(), "originals", filepath.FromSlash(name))
}

// keepOriginal stores the copy of a file that is being taken where later
// listings will not replace it.
func (w *Workspace) keepOriginal(name string) {
	if os.MkdirAll(filepath.Dir(w.Original(name)), 0o700) == nil {
		_ = os.Remove(w.Original(name))
		_ = os.Link(w.copyPath(name), w.Original(name))
	}
}

// GiveBack restores the user's originals of the files that the changes delete.
func (w *Workspace) GiveBack(changes []git.Change) error {
	for _, c := range changes {
		if info, err := os.Lstat(w.Original(c.Path)); err == nil && c.New == "" {
			if err := copyFile(w.Original(c.Path), w.path(c.Path), info); err != nil {
				return err
			}
		}
	}
	return nil
}

// The marker says that a phase is under way, should the journal be lost. Being
// ignored, it also shows when `git clean -x` has been at work.
func (w *Workspace) markerPath() string { return filepath.Join(inbox.Path(w.Root), "open") }

// SetUnderWay leaves a sign in the work tree that a phase is under way.
func (w *Workspace) SetUnderWay() error {
	if w.UnderWay() {
		return nil
	}
	if _, err := inbox.Dir(w.Root); err != nil {
		return err
	}
	return os.WriteFile(w.markerPath(), nil, 0o600)
}

// UnderWay reports whether the sign of [Workspace.SetUnderWay] is there.
func (w *Workspace) UnderWay() bool {
	_, err := os.Lstat(w.markerPath())
	return err == nil
}

// Close ends a phase: the files that it took are outsiders no longer.
func (w *Workspace) Close() error {
	files := w.outsiders().Files
	for name, o := range files {
		if o.Late = false; o.Taken {
			delete(files, name)
		}
	}
	return errors.Join(w.Flush(), w.storeOutsiders(), os.RemoveAll(w.markerPath()))
}
