package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"belay/internal/git"
	"belay/internal/journal"
	"belay/internal/proc"
)

// Detached is a run that goes on by itself.
type Detached struct {
	PID int `json:"pid"`
	// Log is the file that takes its output.
	Log string `json:"log"`
}

// Detach starts belay with the arguments of a run, in dir, apart from this
// process and its terminal. It returns once that run has taken up the plan, so
// that `belay status` finds it. The work tree must not be locked.
func Detach(ctx context.Context, repo git.Repo, dir string, args []string) (Detached, error) {
	self, err := os.Executable()
	if err != nil {
		return Detached{}, err
	}
	size := func() int64 {
		info, err := os.Stat(journal.Path(repo.StateDir()))
		if err != nil {
			return 0
		}
		return info.Size()
	}
	before := size()
	d := Detached{Log: filepath.Join(repo.StateDir(), "detached.log")}
	_ = os.Remove(d.Log)
	if d.PID, err = proc.Detach(proc.Spec{Argv: append([]string{self}, args...), Dir: dir}, d.Log); err != nil {
		return d, err
	}

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	for held := false; ; {
		holder, alive := journal.HeldBy(repo.StateDir())
		holds := alive && holder.Process.PID == d.PID
		if states, err := journal.States(repo.StateDir()); size() > before && err == nil && (states.Of(states.Last).Live || !holds) {
			return d, nil
		}
		if held && !holds || ctx.Err() != nil {
			output, _ := os.ReadFile(d.Log)
			return d, fmt.Errorf("the detached run did not start:\n%s", output)
		}
		held = holds
		<-tick.C
	}
}
