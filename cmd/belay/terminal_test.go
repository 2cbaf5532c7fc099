//go:build unix

package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestImplementAsksOnATerminal(t *testing.T) {
	for answer, want := range map[string]int{"y": 0, "": 2, "yes, but": 2} {
		t.Run(answer, func(t *testing.T) {
			t.Parallel()
			p := newSample(t, read(t, "testdata/plans/rpk.md"))
			cmd := p.command("belay implement plan.md")
			terminal, err := pty.Start(cmd)
			if err != nil {
				t.Fatal(err)
			}
			defer terminal.Close()
			if _, err := terminal.WriteString(answer + "\n"); err != nil {
				t.Fatal(err)
			}
			screen, _ := io.ReadAll(terminal)
			_ = cmd.Wait()
			_, statErr := os.Stat(filepath.Join(p.dir, "part1.txt"))
			if got := cmd.ProcessState.ExitCode(); got != want || (statErr == nil) != (want == 0) ||
				!strings.Contains(string(screen), "Implement Phase 1: First? [y/N]") {
				t.Errorf("exit status %d, want %d; the work: %v; the screen:\n%s", got, want, statErr, screen)
			}
		})
	}
}
