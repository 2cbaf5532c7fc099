package verify

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"belay/internal/atomicfile"
	"belay/internal/text"
)

// A swap is one file of an overlay. All of them are recorded before the first
// is made, and the record is removed after the last is undone, so undoing can be
// repeated from any point.
type swap struct {
	In  Original `json:"in"`
	Out Original `json:"out"`
	// Made are the folders made for In, deepest first.
	Made []string `json:"made,omitempty"`
}

// swapIn puts the originals in the work tree at dir.
func (s store) swapIn(dir string, originals []Original) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	var swaps []swap
	for _, in := range originals {
		made, ok := roomFor(root, in.Path)
		if !ok {
			continue
		}
		out, err := current(root, in.Path)
		if err != nil {
			return err
		}
		if in.Mode == 0 {
			in.Mode = modeFor(in, out)
		}
		swaps = append(swaps, swap{in, out, made})
	}
	// Until the files are back this is the only copy of the work in them, so it
	// alone waits for the disk.
	if err := save(atomicfile.WriteDurable, s.path("overlay.json"), swaps); err != nil {
		return err
	}
	for _, swap := range swaps {
		if err := place(root, swap.In); err != nil {
			return err
		}
	}
	return nil
}

// putBack undoes the overlay, if there is one.
func (s store) putBack(dir string) error {
	return s.withSwaps(dir, func(root *os.Root, swaps []swap) error {
		for _, swap := range swaps {
			if err := place(root, swap.Out); err != nil {
				return fmt.Errorf("put back %s after a check: %w.\nIts contents are safe in %s, and the same command tries again", swap.Out.Path, err, s.path("overlay.json"))
			}
			for _, folder := range swap.Made {
				_ = root.Remove(folder) // It stays while it holds anything.
			}
		}
		return remove(s.path("overlay.json"))
	})
}

// recoverOverlay is putBack after a crash, since when someone may have edited
// the files. Such edits are kept aside, and named in an error.
func (s store) recoverOverlay(dir string) error {
	var edited []string
	aside := s.path("displaced", time.Now().UTC().Format("20060102-150405"))
	err := s.withSwaps(dir, func(root *os.Root, swaps []swap) error {
		for _, swap := range swaps {
			now, err := current(root, swap.Out.Path)
			if err != nil {
				return err
			}
			// A write that the crash cut short left the start of one of the two.
			if !bytes.HasPrefix(swap.In.Data, now.Data) && !bytes.HasPrefix(swap.Out.Data, now.Data) {
				edited = append(edited, now.Path)
				if err := atomicfile.Write(filepath.Join(aside, now.Path), now.Data, 0o600); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil {
		err = s.putBack(dir)
	}
	if err == nil && len(edited) > 0 {
		return fmt.Errorf("belay was stopped while the original tests were in place, and these have been edited since: %s.\n"+
			"The phase's own versions are back, and the edited ones are in %s.\nCopy over what you need, then run the same command", text.List(edited), aside)
	}
	return err
}

// withSwaps calls do if an overlay is in place.
func (s store) withSwaps(dir string, do func(*os.Root, []swap) error) error {
	swaps, err := load[[]swap](s.path("overlay.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read %s: %w", s.path("overlay.json"), err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return do(root, swaps)
}

// roomFor returns the folders that a file needs, and false if the work has put
// a folder in its place, or something else in the place of one of its folders.
func roomFor(root *os.Root, file string) (missing []string, ok bool) {
	for _, dir := range slices.Backward(slices.Collect(above(file))) {
		if info, err := root.Lstat(dir); err != nil {
			missing = slices.Insert(missing, 0, dir)
		} else if !info.IsDir() {
			return nil, false
		}
	}
	info, err := root.Lstat(file)
	return missing, err != nil || !info.IsDir()
}

// current returns a file as it is now.
func current(root *os.Root, file string) (Original, error) {
	info, err := root.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return Original{Path: file, Absent: true}, nil
	} else if err != nil {
		return Original{}, err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := root.Readlink(file)
		return Original{Path: file, Data: []byte(target), Mode: fs.ModeSymlink}, err
	}
	data, err := root.ReadFile(file)
	return Original{Path: file, Data: data, Mode: info.Mode().Perm()}, err
}

// modeFor chooses the mode of an original that names none.
func modeFor(original, now Original) fs.FileMode {
	mode := now.Mode
	if mode == fs.ModeSymlink && (len(original.Data) == 0 || bytes.ContainsAny(original.Data, "\n\x00")) {
		mode = 0 // The original was no link.
	}
	if bytes.HasPrefix(original.Data, []byte("#!")) || isShell(original.Path) {
		return cmp.Or(mode, 0o755)
	}
	return cmp.Or(mode, 0o644)
}

// place makes a file what it says. The file is as new as if it had just been
// edited, which is what make, Cargo and Go go by.
func place(root *os.Root, file Original) error {
	old, err := root.Lstat(file.Path)
	if err == nil {
		err = root.Remove(file.Path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if file.Absent {
		return nil
	}
	if err := root.MkdirAll(path.Dir(file.Path), 0o777); err != nil {
		return err
	}
	if file.Mode&fs.ModeSymlink != 0 {
		return root.Symlink(string(file.Data), file.Path)
	}
	if err := errors.Join(root.WriteFile(file.Path, file.Data, 0o600), root.Chmod(file.Path, file.Mode.Perm())); err != nil {
		return err
	}
	// The kernel's own stamp is coarse, and may equal that of a build just made.
	stamp := time.Now()
	// Python takes a file of the same size and second for the one it compiled.
	if old != nil && old.Size() == int64(len(file.Data)) && old.ModTime().Unix() >= stamp.Unix() {
		stamp = old.ModTime().Truncate(time.Second).Add(time.Second)
	}
	return root.Chtimes(file.Path, stamp, stamp)
}
