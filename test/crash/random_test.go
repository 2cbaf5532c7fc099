//go:build crash && linux && amd64

package crash

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"
)

var rounds = flag.Int("rounds", 20, "how many long runs to kill at random; the other signals get a fifth as many")

// TestRandomKills stops a run of 30 phases at random moments until it finishes.
func TestRandomKills(t *testing.T) {
	const phases = 30
	plan := planHead
	for i := 1; i <= phases; i++ {
		plan += fmt.Sprintf("## Phase %d: Part\n\nDepends on: none\nVerify: `grep -q made part%[1]d.txt`\n\n- [ ] Write it\n\n", i)
	}
	for _, jobs := range []string{"1", "4"} {
		t.Run("jobs_"+jobs, func(t *testing.T) {
			args := []string{"run", "plan.md", "--attempts", "50", "--jobs", jobs, "--agent-cmd", makePart}
			calm := newWorld(t, project(plan))
			if status, _ := calm.run(calm.command("belay", args...), nil); status != 0 {
				calm.fatalf("belay run exits with %d", status)
			}
			want := calm.outcome(jobs == "1")
			if n := strings.Count(want, "Belay-Phase: "); n != phases {
				calm.fatalf("%d commits, want %d", n, phases)
			}

			for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGHUP} {
				n := *rounds
				if signal != syscall.SIGKILL {
					n = max(1, n/5)
				}
				for seed := range n {
					t.Run(fmt.Sprintf("%s_%d", signal, seed), func(t *testing.T) {
						t.Parallel()
						w := newWorld(t, project(plan))
						t.Logf("stopped %d times", w.harry(args, signal, rand.New(rand.NewPCG(uint64(seed), uint64(signal)))))
						w.expect(w.outcome(jobs == "1"), want)
					})
				}
			}
		})
	}
}

// harry runs a command until it succeeds. It sends each try the signal at a
// random moment, to belay alone or to its whole group, and counts those it stopped.
func (w *world) harry(args []string, signal syscall.Signal, random *rand.Rand) (stopped int) {
	w.t.Helper()
	span, commits := 200*time.Millisecond, 1
	for ; stopped < 500; stopped++ {
		cmd := w.command("belay", args...)
		var timer *time.Timer
		delay, target := time.Duration(random.Int64N(int64(span))), 1-2*random.IntN(2)
		status, _ := w.run(cmd, func() {
			timer = time.AfterFunc(delay, func() { _ = syscall.Kill(target*cmd.Process.Pid, signal) })
		})
		timer.Stop()
		switch status {
		case 0:
			return stopped
		case -1, 130:
		default:
			w.fatalf("belay run exits with %d", status)
		}
		// However fast the machine is, a try should get a phase or two further.
		before := commits
		if commits = strings.Count(w.sh("git rev-list --branches"), "\n"); commits == before {
			span += span / 2
		} else if commits > before+2 {
			span /= 2
		}
	}
	w.fatalf("the run makes no headway")
	return stopped
}
