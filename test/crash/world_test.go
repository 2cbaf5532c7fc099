//go:build crash && linux && amd64

package crash

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var program = flag.String("belay", "", "the `program` to test (default: one built from this tree)")

// tools is the folder of the only programs that the tests can find.
var tools string

const trapArg = "trapped"

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == trapArg {
		fmt.Fprintln(os.Stderr, execTrapped(os.Args[2:]))
		os.Exit(1)
	}
	flag.Parse()
	err := gatherTools()
	if err == nil {
		m.Run()
	}
	if err = errors.Join(err, os.RemoveAll(tools)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func gatherTools() (err error) {
	if tools, err = os.MkdirTemp("", "belay-crash"); err != nil {
		return err
	}
	for _, tool := range []string{"sh", "git", "grep", "sed", "xargs"} {
		path, err := exec.LookPath(tool)
		if err == nil {
			err = os.Symlink(path, filepath.Join(tools, tool))
		}
		if err != nil {
			return err
		}
	}
	build := exec.Command("go", "build", "-o", filepath.Join(tools, "belay"), "belay/cmd/belay")
	if *program != "" {
		build = exec.Command("cp", *program, filepath.Join(tools, "belay"))
	}
	build.Stderr = os.Stderr
	return build.Run()
}

// A world is a repository and a home, in a folder of their own.
type world struct {
	t         *testing.T
	dir, repo string
	// log holds all that belay has printed.
	log bytes.Buffer
}

// newWorld commits the files to a new repository. The user has a file of their
// own there, which git does not track.
func newWorld(t *testing.T, files map[string]string) *world {
	t.Helper()
	w := &world{t: t, dir: t.TempDir()}
	w.repo = filepath.Join(w.dir, "repo")
	w.put("../.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n[maintenance]\nauto = false\n")
	for name, data := range files {
		w.put(name, data)
	}
	w.sh("git init -q -b main --template= && git add -A && git commit -q --no-verify -m init && echo mine >mine.txt")
	return w
}

func (w *world) put(name, data string) {
	w.t.Helper()
	path := filepath.Join(w.repo, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(data), 0o755)); err != nil {
		w.t.Fatal(err)
	}
}

// command returns a command that is to run in a process group of its own.
func (w *world) command(tool string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(tools, tool), args...)
	cmd.Dir = w.repo
	cmd.Env = []string{"PATH=" + tools, "HOME=" + w.dir, "GIT_CONFIG_NOSYSTEM=1"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func (w *world) sh(script string) string {
	w.t.Helper()
	out, err := w.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		w.fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// run runs a belay to its end, and returns its exit status: -1 if it was killed.
func (w *world) run(cmd *exec.Cmd, started func()) (status int, output string) {
	w.t.Helper()
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, &out, time.Second
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	// SIGQUIT has a belay that hangs say where.
	defer time.AfterFunc(5*time.Minute, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) }).Stop()
	if started != nil {
		started()
	}
	_ = cmd.Wait()
	fmt.Fprintf(&w.log, "%s=> %s\n", &out, cmd.ProcessState)
	if strings.Contains(out.String(), "\ngoroutine ") {
		w.fatalf("belay panicked or hung")
	}
	return cmd.ProcessState.ExitCode(), out.String()
}

func (w *world) fatalf(format string, args ...any) {
	w.t.Helper()
	log := w.log.String()
	w.t.Fatalf("%s\n%s", fmt.Sprintf(format, args...), log[max(0, len(log)-6<<10):])
}

var clock = regexp.MustCompile(`\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?`)

// outcome describes all that a user finds after a run. Phases that run side by
// side land in any order, so without ordered the commits are sorted, and only the
// files that they lead to are shown.
func (w *world) outcome(ordered bool) string {
	w.t.Helper()
	changes := "--name-only"
	if ordered {
		changes = "--patch --unified=0"
	}
	log, rest, _ := strings.Cut(w.sh(`
		git log --reverse --topo-order --branches --format=%x01%B `+changes+`
		printf '\2'
		git for-each-ref --format='%(HEAD) %(refname)' refs/heads
		git status --porcelain --untracked-files=all
		git grep --untracked ''
		git worktree list --porcelain | grep -c ^worktree
		echo ../* .belay/*`), "\x02")
	commits := strings.Split(log, "\x01")
	if !ordered {
		slices.Sort(commits)
	}
	lines := strings.Split(strings.Join(commits, "")+rest, "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" || strings.HasPrefix(line, "index ") })
	return clock.ReplaceAllString(strings.Join(lines, "\n"), "TIME")
}

// expect fails the test unless the outcome is the wanted one.
func (w *world) expect(got, want string) {
	w.t.Helper()
	if got == want {
		return
	}
	w.put("../want", want+"\n")
	w.put("../got", got+"\n")
	diff, _ := w.command("git", "diff", "--no-index", "--unified=1", "../want", "../got").Output()
	w.fatalf("the outcome differs from that of an undisturbed run:\n%s", diff)
}
