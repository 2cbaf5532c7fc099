// Package atomicfile replaces files so that a reader, or a crash, finds either
// the old contents or the new.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Suffix ends the name of the file that is written first. The name is fixed so
// that one left by a crash is reused by the next write, and can be told from
// an agent's work.
const Suffix = ".belay-tmp"

// Write replaces the file at path, making its folder if need be. An existing
// file keeps its mode, and a symbolic link its target; a new file gets perm.
// Writers of one path must take turns.
//
// The change survives the end of any process. Use [WriteDurable] for a file
// that must also survive a power cut.
func Write(path string, data []byte, perm fs.FileMode) error {
	return write(path, data, perm, false)
}

// WriteDurable is [Write], and also waits for the disk.
func WriteDurable(path string, data []byte, perm fs.FileMode) error {
	return write(path, data, perm, true)
}

func write(path string, data []byte, perm fs.FileMode, durable bool) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// Whoever may read the file may enter the folders made for it.
	if err := os.MkdirAll(filepath.Dir(path), perm|0o700|(perm&0o044)>>2); err != nil {
		return err
	}
	tmp := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+Suffix)
	_ = os.Remove(tmp)
	f, err := os.OpenFile(tmp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if old, statErr := os.Stat(path); err == nil && statErr == nil {
		err = f.Chmod(old.Mode().Perm())
	}
	if err == nil && durable {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(tmp, path)
	}
	if err != nil {
		_ = os.Remove(tmp)
	}
	return err
}
