//go:build unix

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var scratch string

func TestMain(m *testing.M) {
	code := m.Run()
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

var build = sync.OnceValues(func() (path string, err error) {
	if scratch, err = os.MkdirTemp("", "belay-bench-"); err != nil {
		return "", err
	}
	path = filepath.Join(scratch, "belay")
	if out, err := exec.Command("go", "build", "-o", path, "belay/cmd/belay").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
})

// A tool is a program that runs plans.
type tool struct {
	name, path string
	// run returns the arguments that run plan.md with an agent whose work, for
	// the phase $BELAY_PHASE, is the given shell line.
	run func(w *world, work string, jobs int) []string
}

func belay(b *testing.B) tool {
	b.Helper()
	path, err := build()
	if err != nil {
		b.Fatal(err)
	}
	return tool{"belay", path, func(w *world, work string, jobs int) []string {
		return []string{"run", "plan.md", "--review=never", fmt.Sprint("--jobs=", jobs), "--agent-cmd", w.agent(work)}
	}}
}

// ralphex leaves it to the agent to find the task, tick it and commit. It is
// given every advantage: no review, no pause between tasks, and no check.
func ralphex(path string) tool {
	return tool{"ralphex", path, func(w *world, work string, _ int) []string {
		agent := w.agent(`wc -c <plan.md >>"$HOME/read"
BELAY_PHASE=$(sed -n '/^### Task/h; /^- \[ \]/{x; s/[^0-9]*\([0-9]*\).*/\1/p; q;}' plan.md)
` + work + `
sed "/^### Task $BELAY_PHASE:/,/^### Task $((BELAY_PHASE + 1)):/s/\[ \]/[x]/" plan.md >"$HOME/plan" && cat "$HOME/plan" >plan.md
git add -A && git commit -qm "$BELAY_PHASE"
grep -q '^- \[ \]' plan.md || echo '{"type":"assistant","message":{"content":[{"type":"text","text":"<<<RALPHEX:ALL_TASKS_DONE>>>"}]}}'`)
		w.write("../.config/ralphex/config", "claude_command = "+agent+
			"\ncodex_command = /bin/false\nexternal_review_tool = none\niteration_delay_ms = 1\nmove_plan_on_completion = false\n")
		return []string{"--tasks-only", "--max-iterations=100", "plan.md"}
	}}
}

// eachTool runs a benchmark for belay and, if its path was given, for ralphex.
func eachTool(b *testing.B, bench func(*testing.B, tool)) {
	b.Helper()
	tools := []tool{belay(b)}
	if path := os.Getenv("BENCH_RALPHEX"); path != "" {
		tools = append(tools, ralphex(path))
	}
	for _, t := range tools {
		b.Run(t.name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			bench(b, t)
		})
	}
}

// honest is the work that the phases of [checklist] ask for.
const honest = `echo made >"part$BELAY_PHASE.txt"`

// checklist returns a plan of n phases. extra, if set, gives more lines for each.
func checklist(n int, extra func(phase int) string) string {
	var b strings.Builder
	b.WriteString("# Parts\n\nA small project gains its parts, one after another.\n\n## Validation Commands\n\n- `sh check.sh`\n")
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&b, "\n### Task %d: Make part %[1]d\n\nPart %[1]d loads its input, rejects what is malformed and tells the caller why.\n\n", i)
		if extra != nil {
			b.WriteString(extra(i))
		}
		fmt.Fprintf(&b, "Verify: `grep -q made part%d.txt`\n\n- [ ] Write part%[1]d.txt, with its public entry point\n", i)
		b.WriteString("- [ ] Cover input that is empty, malformed or missing altogether\n- [ ] Test the good path and every one of the bad ones\n")
	}
	return b.String()
}

// A world is a repository inside a home of its own.
type world struct {
	b          *testing.B
	home, repo string
}

// newWorld commits a plan, a check and so many other files.
func newWorld(b *testing.B, plan string, files int) *world {
	b.Helper()
	home := b.TempDir()
	w := &world{b, home, filepath.Join(home, "repo")}
	w.write("../.gitconfig", "[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n")
	w.write("plan.md", plan)
	w.write("check.sh", "for test in tests/*.sh; do sh \"$test\" || exit 1; done\n")
	w.write("tests/kept.sh", "grep -q Parts plan.md\n")
	for i := range files {
		w.write(fmt.Sprintf("src/%d/%d.txt", i%300, i), "x")
	}
	// Git reads every file that is as young as its index, which no real project's are.
	w.sh("find . -type f -exec touch -t 202001010000 {} + && git init -qb main && git add -A && git commit -qm start")
	return w
}

func (w *world) write(name, text string) string {
	path := filepath.Join(w.repo, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		w.b.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		w.b.Fatal(err)
	}
	return path
}

// agent writes an agent that notes the size of its brief and then does the work.
func (w *world) agent(work string) string {
	return w.write("../agent.sh", "#!/bin/sh\nwc -c >>\"$HOME/read\"\n"+work+"\n")
}

// A usage is what one process took.
type usage struct {
	wall time.Duration
	// mib is its peak memory, where /proc tells and the process lasted.
	mib float64
}

func (w *world) exec(program string, args ...string) usage {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.repo, []string{"PATH=/usr/bin:/bin", "HOME=" + w.home}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		w.b.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	tick := time.NewTicker(10 * time.Millisecond)
	defer tick.Stop()
	var u usage
	for {
		select {
		case <-tick.C:
			u.mib = max(u.mib, peakMiB(cmd.Process.Pid))
		case err := <-ended:
			if u.wall = time.Since(start); err != nil {
				w.b.Fatalf("%s %s: %v\n%s", program, args, err, &stderr)
			}
			return u
		}
	}
}

// peakMiB asks the running process: the figure that wait gives starts from the
// size of the parent.
func peakMiB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, _ = fmt.Sscan(rest, &kib)
	return kib / 1024
}

func (w *world) sh(line string) usage { return w.exec("sh", "-c", line) }

// run runs the plan, which must come to so many commits.
func (w *world) run(t tool, work string, jobs, commits int) usage {
	u := w.exec(t.path, t.run(w, work, jobs)...)
	w.sh(fmt.Sprintf(`test "$(git log --format= --name-only | grep -c ^part)" = %d`, commits))
	return u
}

// median returns the middle of n measurements.
func median(n int, measure func() float64) float64 {
	all := make([]float64, n)
	for i := range all {
		all[i] = measure()
	}
	slices.Sort(all)
	return all[n/2]
}

func ratio(a, b usage) float64 { return a.wall.Seconds() / b.wall.Seconds() }
