package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/exit"
	"belay/internal/proc"
)

// A Holder is the belay that holds a work tree.
type Holder struct {
	Process proc.ID   `json:"process"`
	Command string    `json:"command"`
	Since   time.Time `json:"since"`
}

func (h Holder) String() string {
	return fmt.Sprintf("`%s`, process %d, since %s", h.Command, h.Process.PID, h.Since.Format(time.TimeOnly))
}

// The operating system releases the lock when its holder ends, however it ends.
type lock struct {
	dir  string
	file *flock.Flock
	// abandoned is set if the last holder did not release it.
	abandoned bool
}

func lockPath(dir string) string   { return filepath.Join(dir, "lock") }
func holderPath(dir string) string { return filepath.Join(dir, "holder.json") }

func acquire(dir string) (*lock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	l := &lock{dir: dir, file: flock.New(lockPath(dir))}
	// A reader that asks whether the lock is free holds it for an instant.
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	switch ok, err := l.file.TryLockContext(ctx, 2*time.Millisecond); {
	case err != nil && ctx.Err() == nil:
		return nil, fmt.Errorf("lock the work tree: %w", err)
	case !ok:
		who := "one that is just starting"
		if h, ok := HeldBy(dir); ok {
			who = h.String()
		}
		return nil, exit.Busy.Errorf("another belay holds this work tree: %s.\n"+
			"Nothing was changed. Follow it with `belay status`, or end it with `belay abort`", who)
	}
	_, err := os.Stat(holderPath(dir))
	l.abandoned = err == nil
	// Later arguments may hold anything, secrets too.
	command := strings.Join(append([]string{"belay"}, os.Args[1:min(2, len(os.Args))]...), " ")
	data, err := json.Marshal(Holder{proc.Self(), command, time.Now()})
	if err == nil {
		err = os.WriteFile(holderPath(dir), data, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, l.release())
	}
	return l, nil
}

func (l *lock) release() error {
	_ = os.Remove(holderPath(l.dir))
	return l.file.Unlock()
}

// HeldBy returns the belay that holds the journal in a state folder, if any.
func HeldBy(dir string) (Holder, bool) {
	var h Holder
	data, err := os.ReadFile(holderPath(dir))
	if err != nil || json.Unmarshal(data, &h) != nil {
		return h, false
	}
	return h, h.Process.Alive() || locked(dir)
}

// locked asks the lock itself, for a sandbox can hide the holder's process.
func locked(dir string) bool {
	probe := flock.New(lockPath(dir), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	_ = probe.Unlock()
	return err == nil && !free
}
