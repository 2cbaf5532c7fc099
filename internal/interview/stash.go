package interview

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// A stash copies no file past the first size, and no more than the second in all.
const (
	maxHeldFile  = 32 << 20
	maxHeldTotal = 512 << 20
)

var errNoCopy = errors.New("no copy was kept")

// A stash holds copies of files that lie under one folder. Paths are from that
// folder, and one that ends in a slash is a folder, which is noted but not copied.
type stash struct {
	root, dir string
	files     map[string]heldFile
	size      int64
}

type heldFile struct {
	// info is nil if the file was absent.
	info   fs.FileInfo
	copied bool
}

func newStash(root, dir string) *stash {
	return &stash{root: root, dir: dir, files: map[string]heldFile{}}
}

func (s *stash) hold(path string) error {
	if _, held := s.files[path]; held {
		return nil
	}
	file := heldFile{info: lookAt(filepath.Join(s.root, path))}
	if info := file.info; info != nil && !info.IsDir() && info.Size() <= min(maxHeldFile, maxHeldTotal-s.size) {
		err := copyFile(filepath.Join(s.root, path), filepath.Join(s.dir, path))
		if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errNoCopy) {
			return err
		}
		file.copied, s.size = err == nil, s.size+info.Size()
	}
	s.files[path] = file
	return nil
}

func (s *stash) changed(path string) bool {
	was, now := s.files[path], lookAt(filepath.Join(s.root, path))
	switch {
	case was.info == nil || now == nil:
		return (was.info == nil) != (now == nil)
	case was.info.IsDir():
		return !now.IsDir()
	case was.info.Mode() != now.Mode() || was.info.Size() != now.Size():
		return true
	case !was.copied:
		return !was.info.ModTime().Equal(now.ModTime())
	}
	old, _ := contents(filepath.Join(s.dir, path))
	present, _ := contents(filepath.Join(s.root, path))
	return !bytes.Equal(old, present)
}

// restore makes the file as it was, and moves what is there into aside.
func (s *stash) restore(path, aside string) error {
	was := s.files[path]
	if was.info != nil && !was.copied {
		return errNoCopy
	}
	if err := displace(s.root, path, aside); err != nil || was.info == nil {
		return err
	}
	// Where a folder of the path was, there may now be a file or a link.
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if info := lookAt(filepath.Join(s.root, dir)); info != nil && !info.IsDir() {
			if err := displace(s.root, dir, aside); err != nil {
				return err
			}
		}
	}
	return copyFile(filepath.Join(s.dir, path), filepath.Join(s.root, path))
}

// contents returns a file's bytes, or a link's target.
func contents(path string) ([]byte, error) {
	if target, err := os.Readlink(path); err == nil {
		return []byte(target), nil
	}
	return os.ReadFile(path)
}

// copyFile copies a file or a link, with its mode and time.
func copyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	link := info.Mode()&fs.ModeSymlink != 0
	if !link && !info.Mode().IsRegular() {
		return errNoCopy
	}
	data, err := contents(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if link {
		return os.Symlink(string(data), to)
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chmod(to, info.Mode().Perm()), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// displace moves whatever is at a path under root to the same path under aside.
func displace(root, path, aside string) error {
	from, to := filepath.Join(root, path), filepath.Join(aside, path)
	info := lookAt(from)
	if info == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if os.Rename(from, to) == nil {
		return nil
	}
	// A linked work tree can be on another disk than its git directory.
	var err error
	if info.IsDir() {
		err = os.CopyFS(to, os.DirFS(from))
	} else {
		err = copyFile(from, to)
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(from)
}
