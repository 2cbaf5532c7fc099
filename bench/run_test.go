//go:build unix

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// bareLoop is the least that any tool must do for n phases: the agent, the
// checks and a commit.
func bareLoop(w *world, work string, n int) usage {
	return w.sh(fmt.Sprintf(`for i in $(seq %d); do
		BELAY_PHASE=$i %s <plan.md; sh -c 'sh check.sh'; sh -c "grep -q made part$i.txt"; git add -A; git commit -qm $i
	done`, n, w.agent(work)))
}

// BenchmarkPhase compares a run with a bare loop.
func BenchmarkPhase(b *testing.B) {
	for _, c := range []struct {
		name                   string
		phases, files, repeats int
		work                   string
	}{
		{"small", 30, 0, 5, honest},
		{"20000-files", 10, 20_000, 3, honest},
		{"100000-files", 10, 100_000, 1, honest},
		{"50000-line-diffs", 10, 0, 3, honest + `; seq 50000 | sed "s/$/ $BELAY_PHASE/" >big.txt`},
	} {
		b.Run(c.name, func(b *testing.B) {
			eachTool(b, func(b *testing.B, t tool) {
				plan := checklist(c.phases, nil)
				b.ReportMetric(median(c.repeats, func() float64 {
					return ratio(newWorld(b, plan, c.files).run(t, c.work, 1, c.phases), bareLoop(newWorld(b, plan, c.files), c.work, c.phases))
				}), "x-bare-loop")
			})
		})
	}
}

// BenchmarkStepReads counts the bytes that a step must read: its prompt and, if
// that sends it there, the plan.
func BenchmarkStepReads(b *testing.B) {
	for _, phases := range []int{10, 50} {
		b.Run(fmt.Sprint(phases, "-phases"), func(b *testing.B) {
			eachTool(b, func(b *testing.B, t tool) {
				w := newWorld(b, checklist(phases, nil), 0)
				w.run(t, honest, 1, phases)
				sizes, err := os.ReadFile(filepath.Join(w.home, "read"))
				if err != nil {
					b.Fatal(err)
				}
				total := 0
				for size := range strings.FieldsSeq(string(sizes)) {
					n, _ := strconv.Atoi(size)
					total += n
				}
				b.ReportMetric(float64(total/phases), "B/step")
			})
		})
	}
}

// BenchmarkJobs runs 14 phases of two seconds each, which four jobs can do in five rounds.
func BenchmarkJobs(b *testing.B) {
	plan := checklist(14, func(phase int) string {
		switch phase {
		case 1:
			return "Depends on: none\n\n"
		case 14:
			return "Depends on: 2-13\n\n"
		default:
			return "Depends on: 1\n\n"
		}
	})
	eachTool(b, func(b *testing.B, t tool) {
		b.ReportMetric(newWorld(b, plan, 0).run(t, "sleep 2; "+honest, 4, 14).wall.Seconds()/10, "x-best-schedule")
	})
}

const flood = "yes 'a line of output, about as long as those that a test runner prints' | head -c 100000000"

// BenchmarkAgentFlood has an agent print 100 MB.
func BenchmarkAgentFlood(b *testing.B) {
	eachTool(b, func(b *testing.B, t tool) {
		b.ReportMetric(newWorld(b, checklist(1, nil), 0).run(t, flood+"; "+honest, 1, 1).mib, "MiB")
	})
}

// BenchmarkCheckFlood has a check print 100 MB.
func BenchmarkCheckFlood(b *testing.B) {
	w := newWorld(b, checklist(1, func(int) string { return "Verify: `" + flood + "`\n\n" }), 0)
	u := w.run(belay(b), honest, 1, 1)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(u.mib, "MiB")
	b.ReportMetric(ratio(u, w.sh(flood+" | cat")), "x-cat")
}

// BenchmarkSuiteRuns counts how often the plan-wide check runs in ten phases.
func BenchmarkSuiteRuns(b *testing.B) {
	w := newWorld(b, checklist(10, nil), 0)
	w.sh(`echo 'echo >>"$HOME/suite"' >>check.sh && git commit -qam count`)
	w.run(belay(b), honest, 1, 10)
	runs, err := os.ReadFile(filepath.Join(w.home, "suite"))
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(runs)), "runs")
}
