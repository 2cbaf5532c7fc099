//go:build unix

package bench

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkStart times the start of the program.
func BenchmarkStart(b *testing.B) {
	eachTool(b, func(b *testing.B, t tool) {
		w, own := newWorld(b, checklist(1, nil), 0), belay(b).path
		b.ReportMetric(median(41, func() float64 { return w.exec(t.path, "--version").wall.Seconds() * 1000 }), "ms")
		b.ReportMetric(median(41, func() float64 { return ratio(w.exec(t.path, "--version"), w.exec(own, "--version")) }), "x-belay")
	})
}

// BenchmarkHook compares the hook, as it refuses a write, with one in Python
// that does nothing.
func BenchmarkHook(b *testing.B) {
	w, path := newWorld(b, checklist(1, nil), 0), belay(b).path
	w.write("../call.json", `{"hook_event_name":"PreToolUse","cwd":"`+w.repo+`","tool_name":"Write","tool_input":{"file_path":"a"}}`)
	w.exec(path, "flow", "start")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(41, func() float64 {
		return ratio(w.sh(path+" hook <../call.json; test $? = 2"), w.sh(`python3 -c "import json, pathlib, subprocess" <../call.json; true`))
	}), "x-python")
}

// BenchmarkStatusGrowth compares status on 3,000 phases and on 300.
func BenchmarkStatusGrowth(b *testing.B) {
	w, path := newWorld(b, checklist(300, nil), 0), belay(b).path
	w.write("large.md", checklist(3000, nil))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(9, func() float64 {
		return ratio(w.exec(path, "status", "large.md", "--json"), w.exec(path, "status", "plan.md", "--json"))
	}), "x-300-phases")
}

// BenchmarkCommands times the commands that people and agents wait for, in
// milliseconds and over the time that each takes in a small project.
func BenchmarkCommands(b *testing.B) {
	path := belay(b).path
	commands := []string{"status", "lint", "log", "report", "next", "note a", "done", "run --dry-run --agent-cmd true"}
	times := func(w *world) map[string]float64 {
		const rounds = 5
		all := map[string][]float64{}
		for range rounds {
			for _, command := range commands {
				if command == "done" {
					w.sh(`echo made >"part$(` + path + ` next --json | sed 's/.*"phase":"\([0-9]*\)".*/\1/').txt"`)
				}
				all[command] = append(all[command], w.exec(path, strings.Fields(command)...).wall.Seconds()*1000)
			}
		}
		medians := map[string]float64{}
		for command, ms := range all {
			medians[command] = median(rounds, func() float64 { first := ms[0]; ms = ms[1:]; return first })
		}
		return medians
	}
	begun := func(w *world) *world {
		w.sh(path + " next plan.md && echo made >part1.txt && " + path + " done")
		return w
	}
	small := times(begun(newWorld(b, checklist(10, nil), 0)))
	for _, c := range []struct {
		name  string
		times map[string]float64
	}{
		{"small", small},
		{"100000-files", times(begun(newWorld(b, checklist(10, nil), 100_000)))},
		{"2MB-plan", times(begun(newWorld(b, checklist(7000, nil), 0)))},
		{"10000-steps", times(lengthen(begun(newWorld(b, checklist(10, nil), 0)), 10_000))},
	} {
		for _, command := range commands {
			b.Run(c.name+"/"+strings.Fields(command)[0], func(b *testing.B) {
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(c.times[command], "ms")
				b.ReportMetric(c.times[command]/small[command], "x-small")
			})
		}
	}
}

// lengthen repeats the events of a journal that holds one step.
func lengthen(w *world, steps int) *world {
	data, err := os.ReadFile(filepath.Join(w.repo, ".git/belay/journal.jsonl"))
	if err != nil {
		w.b.Fatal(err)
	}
	header, events, _ := bytes.Cut(data, []byte("\n"))
	w.write(".git/belay/journal.jsonl", string(header)+"\n"+strings.Repeat(string(events), steps))
	return w
}
