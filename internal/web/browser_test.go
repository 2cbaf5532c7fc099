//go:build browser && unix

package web

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const hostileTitle = `<script>window.ran = true</script>`

const browserPlan = "# Features " + hostileTitle + `

## Validation Commands

- ` + "`test -s 1.txt`" + `

## Phase 1: First ` + hostileTitle + `

- [ ] Write 1.txt

## Phase 2: Second

- [ ] Write 2.txt
`

// A tab is a page in headless Chromium.
type tab struct {
	*testing.T
	ctx context.Context
}

func newTab(t *testing.T) tab {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not on PATH")
	} else if err != nil {
		t.Fatal(err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-sync", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// await waits until an expression is true on the page.
func (b tab) await(expression string) {
	b.Helper()
	poll := fmt.Sprintf(`new Promise(done => { const look = () => (%s) ? done(true) : setTimeout(look, 20); look() })`, expression)
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if _, err := chromedp.Run(ctx, chromedp.Evaluate[bool](poll, chromedp.EvalAwaitPromise)); err != nil {
		shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.body.innerText`))
		b.Fatalf("%s: %v\n%s", expression, err, shown)
	}
}

// shows waits until an element shows the words.
func (b tab) shows(selector, words string) {
	b.Helper()
	b.await(fmt.Sprintf(`document.querySelector(%q)?.innerText.includes(%q)`, selector, words))
}

// belay returns a command of the built binary, which sees only git and a shell.
func (p project) belay(bin string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.Context(), filepath.Join(bin, "belay"), args...)
	cmd.Dir, cmd.Stderr = p.Root, os.Stderr
	cmd.Env = []string{"PATH=" + bin, "HOME=" + os.Getenv("HOME"), "GIT_CONFIG_NOSYSTEM=1"}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

func (p project) startServer(bin string) (url string, server *exec.Cmd) {
	server = p.belay(bin, "serve", "plan.md", "--json")
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() { _ = server.Wait() })
	var reply struct{ URL string }
	if err := json.NewDecoder(bufio.NewReader(out)).Decode(&reply); err != nil {
		p.Fatal(err)
	}
	return reply.URL, server
}

func build(t *testing.T) (bin string) {
	bin = t.TempDir()
	if out, err := exec.Command("go", "build", "-o", bin, "belay/cmd/belay").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, name := range []string{"git", "sh"} {
		path, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(path, filepath.Join(bin, name))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return bin
}

func TestBrowserFollowsARun(t *testing.T) {
	bin, b := build(t), newTab(t)
	b.do(chromedp.Navigate("about:blank"))
	p := newProject(t, browserPlan)

	// Each step waits for a line on this pipe.
	gate := filepath.Join(t.TempDir(), "gate")
	if err := syscall.Mkfifo(gate, 0o600); err != nil {
		t.Fatal(err)
	}
	pipe, err := os.OpenFile(gate, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()

	url, server := p.startServer(bin)
	b.do(chromedp.Navigate(url))
	b.shows("#link", "live")
	b.shows("h1", hostileTitle)
	b.shows("#tally", "0 of 2")
	b.await(`window.loadedOnce = true`)

	run := p.belay(bin, "run", "plan.md", "--review", "never", "--fix-first",
		"--agent-cmd", fmt.Sprintf(`read -r line <'%s'; echo "$line" >"$BELAY_PHASE.txt"`, gate))
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = run.Wait() })
	b.shows("#now", "work, attempt 1 of 3")

	b.do(chromedp.Focus(chromedp.CSS("#phase-1 > summary")), chromedp.KeyEvent(kb.Enter))
	b.shows("#phase-1 .body", "Write 1.txt")
	fmt.Fprintln(pipe, hostileTitle)
	b.shows("#tally", "1 of 2")
	b.shows("#phase-1 .body", "test -s 1.txt passed")
	b.await(`document.activeElement.parentNode.id == "phase-1"`)
	b.await(fmt.Sprintf(`document.querySelector("#phase-1 .body").textContent.includes(%q)`, "+"+hostileTitle))

	// The run ends while no server is there to see it.
	if err := server.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = server.Wait()
	b.shows("#link", "reconnecting")
	fmt.Fprintln(pipe, "two")
	if err := run.Wait(); err != nil {
		t.Fatal(err)
	}
	p.startServer(bin)
	b.shows("#link", "live")
	b.shows("#tally", "2 of 2")
	b.shows("#now", "plan.md is done")
	b.await(`window.loadedOnce && !window.ran && document.querySelector("#phase-1").open`)

	report := filepath.Join(t.TempDir(), "report.html")
	if err := p.belay(bin, "report", "plan.md", "-o", report).Run(); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.EmulateViewport(360, 700), chromedp.Navigate("file://"+report+"#phase-1"))
	b.shows("h1", hostileTitle)
	b.shows("#phase-1 .body", "test -s 1.txt passed")
	// The policy lets the report's own style through, and that fits a phone.
	b.await(`!window.ran && getComputedStyle(document.querySelector("nav")).position == "sticky" && document.documentElement.scrollWidth <= 360`)
}
