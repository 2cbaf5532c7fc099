package verify

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// How many trees' passes, and how many logs, are kept at the least.
const (
	keptTrees = 64
	keptLogs  = 128
)

// A store is the folder that holds the state of one work tree's checks:
//
//	lock          held by whoever runs checks
//	job.json      the worker's job, and then its unread results
//	worker.json   the worker's process
//	procs/        the ledger of the worker's processes
//	overlay.json  the files that an overlay has replaced
//	passed/       a file per tree, a line per pass
//	logs/         a file per check that ran
type store string

func storeIn(stateDir string) store { return store(filepath.Join(stateDir, "checks")) }

func (s store) path(elem ...string) string {
	return filepath.Join(string(s), filepath.Join(elem...))
}

// Passed reports whether command is known to pass on tree, with no overlay.
func Passed(stateDir, tree, command string) bool {
	return storeIn(stateDir).passed(tree, "", command)
}

// Remember records that the commands pass on tree.
func Remember(stateDir, tree string, commands []string) error {
	return storeIn(stateDir).remember(tree, "", commands...)
}

// Forget drops every pass of tree.
func Forget(stateDir, tree string) error {
	return remove(storeIn(stateDir).path("passed", hash(tree)))
}

func (s store) passed(tree, overlay, command string) bool {
	passes, _ := os.ReadFile(s.path("passed", hash(tree))) // A lost pass only costs a run.
	return tree != "" && bytes.Contains(passes, []byte(hash(overlay+"\x00"+command)))
}

func (s store) remember(tree, overlay string, commands ...string) error {
	var lines []byte
	for _, command := range commands {
		if tree != "" && !s.passed(tree, overlay, command) {
			lines = fmt.Appendln(lines, hash(overlay+"\x00"+command))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	if err := os.MkdirAll(s.path("passed"), 0o700); err != nil {
		return err
	}
	prune(s.path("passed"), keptTrees)
	f, err := os.OpenFile(s.path("passed", hash(tree)), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(lines)
	return errors.Join(err, f.Close())
}

// newLog returns the path for a check's log. The caller holds the lock.
func (s store) newLog() string {
	prune(s.path("logs"), keptLogs)
	return s.path("logs", time.Now().UTC().Format("20060102-150405.000000000")+".log")
}

// prune removes all but the newest files of dir, once there are twice as many
// as it keeps. A file that it cannot remove is only clutter.
func prune(dir string, keep int) {
	entries, _ := os.ReadDir(dir)
	if len(entries) < 2*keep {
		return
	}
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range files[:max(0, len(files)-keep)] {
		_ = os.Remove(filepath.Join(dir, file.Name()))
	}
}

func hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:16])
}

// digest names an overlay. That of no overlay is "".
func digest(overlay []Original) string {
	if len(overlay) == 0 {
		return ""
	}
	h := sha256.New()
	for _, o := range overlay {
		fmt.Fprintf(h, "%q %d %t %d\n%s", o.Path, o.Mode, o.Absent, len(o.Data), o.Data)
	}
	return string(h.Sum(nil))
}

// load reads one of the store's JSON files.
func load[T any](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

// save writes one of the store's JSON files, with one of atomicfile's writers.
func save[T any](write func(string, []byte, fs.FileMode) error, path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return write(path, data, 0o600)
}

// remove removes a file that need not exist.
func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
