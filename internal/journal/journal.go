// Package journal keeps the append-only log of what belay did in a work tree,
// and the lock that lets one belay at a time add to it.
//
// The journal is a file of JSON lines under the git directory: a header that
// gives the format's version, then one [engine.Event] a line. It holds what is
// under way. What is done is in the plan and in git, so losing the journal
// loses no finished phase.
package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"belay/internal/engine"
	"belay/internal/exit"
)

// Version is the format that this belay writes, and the newest that it reads.
const Version = 1

type header struct {
	Journal string `json:"journal"`
	Version int    `json:"version"`
}

// Path returns the journal's file in a state folder.
func Path(dir string) string { return filepath.Join(dir, "journal.jsonl") }

// Read passes each event from the byte offset on to each, and returns the
// offset from which to read later ones. A journal that does not exist is empty.
// A line that a crash tore, or that is no event, is passed over.
func Read(dir string, offset int64, each func(engine.Event)) (next int64, err error) {
	f, err := os.Open(Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return offset, err
	}
	defer f.Close()
	if err := checkVersion(f); err != nil {
		return offset, err
	}
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return offset, err
	}
	n, err := decode(f, each)
	return offset + n, err
}

func checkVersion(f *os.File) error {
	var h header
	if json.NewDecoder(io.LimitReader(f, 1<<10)).Decode(&h) == nil && h.Version > Version {
		return exit.Refused.Errorf("the journal %s has format version %d, and this belay reads up to version %d.\n"+
			"Nothing was changed. Upgrade belay to go on", f.Name(), h.Version, Version)
	}
	return nil
}

// decode reads whole lines, and returns how many bytes they took.
func decode(r io.Reader, each func(engine.Event)) (n int64, err error) {
	lines := bufio.NewReaderSize(r, 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return n, nil
		}
		if err != nil {
			return n, err
		}
		n += int64(len(line))
		var e engine.Event
		if json.Unmarshal(line, &e) == nil && e.Whole() {
			each(e)
		}
	}
}

// A Journal is a journal that is locked and open for appending.
type Journal struct {
	// States is the fold of all its events.
	States *engine.States

	dir  string
	file *os.File
	lock *lock
	size int64
	// unsaved counts the events that the checkpoint does not cover.
	unsaved int
}

// Open locks the journal in a state folder and replays it. If another belay
// holds it, the error names that belay and has the code [exit.Busy].
func Open(dir string) (_ *Journal, err error) {
	j := &Journal{dir: dir}
	if j.lock, err = acquire(dir); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = j.lock.release()
		}
	}()
	if j.States, j.size, j.unsaved, err = replay(dir); err != nil {
		return nil, err
	}
	return j, nil
}

// Abandoned reports whether the last belay to hold the journal was killed, which
// may have been before it had anything to write.
func (j *Journal) Abandoned() bool { return j.lock.abandoned }

// Append adds the event to the file, then to the states. If it fails, as on a
// full disk, both are as they were.
func (j *Journal) Append(e engine.Event) (err error) {
	if j.file == nil {
		if j.file, err = os.OpenFile(Path(j.dir), os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
			return err
		}
		// What lies past the last whole line is a write that a crash tore.
		if err := j.file.Truncate(j.size); err != nil {
			return err
		}
	}
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if j.size == 0 {
		err = enc.Encode(header{Journal: "belay", Version: Version})
	}
	if err = errors.Join(err, enc.Encode(e)); err != nil {
		return err
	}
	if _, err := j.file.WriteAt(buf.Bytes(), j.size); err != nil {
		_ = j.file.Truncate(j.size)
		return fmt.Errorf("write the journal: %w", err)
	}
	j.size += int64(buf.Len())
	j.unsaved++
	j.States.Apply(e)
	j.checkpoint()
	return nil
}

func (j *Journal) checkpoint() {
	if j.unsaved >= checkpointEvery {
		saveCheckpoint(j.dir, j.States, j.size)
		j.unsaved = 0
	}
}

// Close releases the journal.
func (j *Journal) Close() (err error) {
	j.checkpoint()
	if j.file != nil {
		err = j.file.Close()
	}
	return errors.Join(err, j.lock.release())
}
