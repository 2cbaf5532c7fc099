package journal

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"belay/internal/atomicfile"
	"belay/internal/engine"
)

// checkpointEvery bounds how many events a command replays, however long the
// journal has grown.
const checkpointEvery = 100

// A checkpoint is the fold of the journal up to an offset. It is only a cache:
// one that another build wrote, or that does not fit the journal, is ignored.
type checkpoint struct {
	Offset int64
	Seal   string
	States *engine.States
}

func checkpointPath(dir string) string { return filepath.Join(dir, "checkpoint.json") }

// States returns the fold of the journal in a state folder, without locking it.
func States(dir string) (*engine.States, error) {
	states, _, _, err := replay(dir)
	return states, err
}

func replay(dir string) (states *engine.States, size int64, replayed int, err error) {
	var c checkpoint
	data, err := os.ReadFile(checkpointPath(dir))
	if err != nil || json.Unmarshal(data, &c) != nil || c.States == nil || c.Seal == "" || c.Seal != seal(dir, c.Offset) {
		c = checkpoint{States: &engine.States{}}
	}
	size, err = Read(dir, c.Offset, func(e engine.Event) {
		c.States.Apply(e)
		replayed++
	})
	return c.States, size, replayed, err
}

func saveCheckpoint(dir string, states *engine.States, offset int64) {
	if data, err := json.Marshal(checkpoint{offset, seal(dir, offset), states}); err == nil {
		_ = atomicfile.Write(checkpointPath(dir), data, 0o600)
	}
}

// seal stands for this build and the journal's bytes just before offset. It is
// empty if either cannot be read.
func seal(dir string, offset int64) string {
	program, err := os.Executable()
	if err != nil {
		return ""
	}
	build, err := os.Stat(program)
	if err != nil {
		return ""
	}
	f, err := os.Open(Path(dir))
	if err != nil {
		return ""
	}
	defer f.Close()
	tail := make([]byte, max(0, min(offset, 512)))
	if _, err := f.ReadAt(tail, offset-int64(len(tail))); err != nil {
		return ""
	}
	return fmt.Sprintf("%d %d %x", build.Size(), build.ModTime().UnixNano(), tail)
}
