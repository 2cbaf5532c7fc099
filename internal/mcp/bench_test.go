//go:build unix

package mcp_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// build returns the path of the program itself, whose start and size are what count.
func build(b *testing.B) string {
	b.Helper()
	belay := filepath.Join(b.TempDir(), "belay")
	cmd := exec.Command(goTool, "build", "-o", belay, "belay/cmd/belay")
	cmd.Env = goEnv
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return belay
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}

// BenchmarkReady compares the time to the reply to initialize with that of belay --version.
func BenchmarkReady(b *testing.B) {
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"b","version":"1"}}}`
	belay, w := build(b), newWorld(b, nil)
	var ready, version []time.Duration
	for b.Loop() {
		cmd := exec.Command(belay, "mcp")
		cmd.Dir = w.root
		in, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		ready = append(ready, timed(func() {
			if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
				b.Fatal(err)
			}
			fmt.Fprintln(in, initialize)
			reply, _ := bufio.NewReader(out).ReadString('\n')
			w.want(reply, "serverInfo")
		}))
		err := errors.Join(in.Close(), cmd.Wait())
		version = append(version, timed(func() { err = errors.Join(err, exec.Command(belay, "--version").Run()) }))
		if err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(median(ready)/median(version), "ready/version")
}

// BenchmarkBlock compares a block of a plan of 1,000 with one of a plan of 20.
func BenchmarkBlock(b *testing.B) {
	const done = 10
	var times [2][]time.Duration
	calls := 0
	for b.Loop() {
		var clients [2]*client
		var tasks [2]string
		for i, n := range []int{20, 1000} {
			clients[i] = newWorld(b, files{"plan.md": blocks("f", n)}).connect()
			tasks[i] = clients[i].begin("plan.md", "run-1")
		}
		calls = -clients[0].calls
		// They take turns, so that whatever else the machine does slows both.
		for next := 2; next <= done+1; next++ {
			for i, c := range clients {
				times[i] = append(times[i], timed(func() { tasks[i] = c.drive(tasks[i], "f", fmt.Sprintf("RED PHASE [%d/", next)) }))
			}
		}
		calls += clients[0].calls
	}
	b.ReportMetric(median(times[1])/median(times[0]), "1000/20")
	b.ReportMetric(float64(calls)/done, "calls/block")
}

// BenchmarkMemory reports the server's peak size over a plan of 100 blocks.
func BenchmarkMemory(b *testing.B) {
	if _, err := os.Stat("/proc/self/status"); err != nil {
		b.Skip("it needs /proc")
	}
	belay, peak := build(b), 0.0
	for b.Loop() {
		w := newWorld(b, files{"plan.md": blocks("f", 100)})
		cmd := exec.Command(belay, "mcp")
		cmd.Dir = w.root
		c := w.join(&sdk.CommandTransport{Command: cmd})
		c.drive(c.begin("plan.md", "run-1"), "f", theEnd)
		_, size, _ := strings.Cut(w.sh(fmt.Sprintf("grep VmHWM /proc/%d/status", cmd.Process.Pid)), ":")
		var kib float64
		if _, err := fmt.Sscan(size, &kib); err != nil {
			b.Fatal(err)
		}
		peak = max(peak, kib/1024)
	}
	b.ReportMetric(peak, "peak-MiB")
}
