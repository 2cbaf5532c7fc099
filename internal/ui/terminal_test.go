//go:build unix

package ui

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"

	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/view/viewtest"
)

// A terminal is a follower in a pseudo-terminal, and what a person would see.
type terminal struct {
	*testing.T
	*Follower
	ptmx, tty *os.File
	emulator  *vt.Emulator
	output    chan string
	raw       string
}

// newTerminal takes its variables in pairs of name and value.
func newTerminal(t *testing.T, pl *plan.Plan, variables ...string) *terminal {
	variables = append([]string{"TERM", "xterm", "CI", "", "NO_COLOR", ""}, variables...)
	for i := 0; i < len(variables); i += 2 {
		t.Setenv(variables[i], variables[i+1])
	}
	ptmx, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	x := &terminal{T: t, ptmx: ptmx, tty: tty, emulator: vt.NewEmulator(80, 24), output: make(chan string, 1<<12)}
	x.resize(80, 24)
	x.Follower = Follow(tty, viewtest.Name, pl, nil)
	go func() {
		for buf := make([]byte, 1<<16); ; {
			n, err := ptmx.Read(buf)
			if err != nil {
				return
			}
			x.output <- string(buf[:n])
		}
	}()
	t.Cleanup(func() { x.Close(); tty.Close(); ptmx.Close() })
	return x
}

func (x *terminal) resize(width, height int) {
	x.emulator.Resize(width, height)
	if err := pty.Setsize(x.tty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}); err != nil {
		x.Fatal(err)
	}
}

// play shows the story's new events, as if they happened now.
func (x *terminal) play(s *viewtest.Story) {
	for _, e := range s.Events {
		e.Time = time.Now()
		x.Event(e, nil)
	}
	s.Events = nil
}

// await returns the screen once it matches the pattern.
func (x *terminal) await(pattern string) string {
	x.Helper()
	for want, timeout := regexp.MustCompile(pattern), time.After(time.Minute); !want.MatchString(x.emulator.String()); {
		select {
		case data := <-x.output:
			x.raw += data
			_, _ = x.emulator.WriteString(data)
		case <-timeout:
			x.Fatalf("the screen never matched %q:\n%s", pattern, x.emulator)
		}
	}
	return x.emulator.String()
}

func TestLiveViewShowsWhereTheRunIs(t *testing.T) {
	x := newTerminal(t, viewtest.Plan(3, 1))
	before, _ := term.GetState(int(x.tty.Fd()))
	s := viewtest.Start().Phase("1").Begin("2").Work("2", engine.Work, engine.Cost{}).Check("2", "--- FAIL: TestExpiry").Open("2", engine.Fix).
		Add(engine.Event{Kind: engine.Activity, Phase: "2", Text: "Edit \x1b[2Jstore.go", Cost: engine.Cost{USD: 1}})
	x.play(s)
	x.await(`█+░+  1 of 3 phases done · \d+:\d\d · \$1.25\n✓ 1  Feature 1  c000001 · \$0.25\n. 2  Feature 2  \$1.00\n +fix, attempt 2 of 3 · \d+:\d\d · Edit store.go\n○ 3  Feature 3`)
	if during, _ := term.GetState(int(x.tty.Fd())); *during != *before {
		t.Error("the terminal's mode was changed")
	}

	x.play(s.Answer("2", engine.Answer{Outcome: engine.Done}).Add(engine.Event{Kind: engine.Running, Phase: "2", Text: "go vet"}))
	x.await(`checking · \d+:\d\d · go vet`)

	x.play(s.Stop(engine.Stop{Reason: engine.Interrupted, Message: "Interrupted.", Next: "belay run"}))
	if screen := x.await(`belay run`); strings.Contains(screen, "░") || strings.Count(screen, "--- FAIL: TestExpiry") != 1 {
		t.Errorf("the failure should be left, and the live view gone:\n%s", screen)
	}
}

func TestLiveViewOfALongPlanFollowsAResize(t *testing.T) {
	pl := viewtest.Plan(200, 120)
	pl.Phases[120].Title = strings.Repeat("長い", 100)
	x, s := newTerminal(t, pl), viewtest.Start()
	for _, id := range []string{"121", "190"} {
		s.Begin(id).Open(id, engine.Work)
	}
	x.play(s)
	x.await(`120 of 200 phases done.*\n(.*\n){2}. 121  (長い){17}長…\n +work.*\n(.*\n){4}. 190  Feature 190.*\n +work.*\n  … and 10 more`)

	x.resize(40, 24)
	if screen := x.await(`. 121  (長い){7}長…\n +work(?s:.*)and 10 more`); strings.Count(screen, "phases done") != 1 {
		t.Errorf("an old frame is left:\n%s", screen)
	}
}

func TestPanelFitsAnyTerminal(t *testing.T) {
	x, s := newTerminal(t, viewtest.Plan(200, 0)), viewtest.Start()
	for i := range 12 {
		s.Begin(strconv.Itoa(i+1)).Open(strconv.Itoa(i+1), engine.Work)
	}
	x.play(s)
	x.Close()
	for _, size := range [][2]int{{0, 1}, {1, 2}, {7, 3}, {30, 10}, {300, 100}} {
		lines := panel{view: x.view, plan: x.plan, width: size[0]}.lines(size[1])
		for _, line := range lines {
			if len(lines) > size[1] || len([]rune(line)) > size[0] {
				t.Fatalf("this does not fit in %v:\n%s", size, strings.Join(lines, "\n"))
			}
		}
	}
}

func TestPromptForAPassphraseIsLeftAlone(t *testing.T) {
	x := newTerminal(t, viewtest.Plan(1, 0))
	s := viewtest.Start().Begin("1").Add(engine.Event{Kind: engine.Committing, Phase: "1"})
	x.play(s)
	x.await(`committing…`)
	x.play(s.Add(engine.Event{Kind: engine.Warned, Text: "meanwhile"}))
	if data, _ := x.take(); len(data) > 0 {
		t.Errorf("%q would be written over the prompt", data)
	}
	x.play(s.Finish("1", "abc"))
	x.await(`meanwhile\n.*committed abc`)
}

func TestEnvironmentChoosesTheLook(t *testing.T) {
	colour := regexp.MustCompile(`\x1b\[[\d;]*m`)
	for _, c := range []struct {
		name, value    string
		live, coloured bool
	}{
		{"TERM", "xterm", true, true},
		{"NO_COLOR", "1", true, false},
		{"CI", "true", false, true},
		{"TERM", "dumb", false, false},
	} {
		t.Run(c.name+"="+c.value, func(t *testing.T) {
			x := newTerminal(t, viewtest.Plan(1, 0), c.name, c.value)
			x.play(viewtest.Start().Phase("1"))
			x.await(`committed`)
			if live := strings.Contains(x.raw, eraseBelow); live != c.live || colour.MatchString(x.raw) != c.coloured {
				t.Errorf("the output is %q", x.raw)
			}
		})
	}
}

func TestRunOutlivesItsTerminal(t *testing.T) {
	ptmx, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer tty.Close()
	t.Setenv("CI", "")
	f := Follow(tty, viewtest.Name, viewtest.Plan(1, 0), nil)
	ptmx.Close()
	for _, e := range viewtest.Start().Phase("1").Stop(engine.Stop{Reason: engine.PlanDone}).Events {
		f.Event(e, nil)
	}
	if f.Close(); f.pending.Len() > 0 {
		t.Error("output is piling up")
	}
}
