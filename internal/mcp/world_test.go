//go:build unix

package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/cli"
	"belay/internal/execution"
	"belay/internal/mcp"
)

// envBelay makes the test binary act as belay, for the processes that the server
// starts from its own executable.
const envBelay = "BELAY_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(envBelay) != "" {
		os.Exit(cli.Main())
	}
	home, err := os.MkdirTemp("", "home")
	if err == nil {
		err = furnish(home)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(home)
	m.Run()
}

// goEnv is the environment in which the go command works.
var goEnv = os.Environ()

// furnish leaves the process a private home, and a PATH on which is no agent.
func furnish(home string) error {
	for _, tool := range []string{"git", "sh", "grep", "cat"} {
		path, err := exec.LookPath(tool)
		if err = errors.Join(err, os.Symlink(path, filepath.Join(home, tool))); err != nil {
			return err
		}
	}
	os.Clearenv()
	return errors.Join(
		os.Setenv("HOME", home), os.Setenv("PATH", home), os.Setenv(envBelay, "1"),
		os.Setenv("GIT_CONFIG_NOSYSTEM", "1"), os.Setenv("GORACE", "atexit_sleep_ms=0"),
		os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname = Test\nemail = test@example.com\n[gc]\nauto = 0\n"), 0o600),
	)
}

var goTool, _ = exec.LookPath("go")

// A world is a repository whose one check runs each of tests/*.sh.
type world struct {
	testing.TB
	root string
}

type files = map[string]string

func newWorld(t testing.TB, more files) *world {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t, filepath.Join(top, "repo")}
	w.write("belay.yaml", "checks:\n  - sh check.sh\n")
	w.write("check.sh", `for t in tests/*.sh; do [ ! -e "$t" ] || sh "$t" || { echo "FAILED $t"; exit 1; }; done`+"\n")
	for name, content := range more {
		w.write(name, content)
	}
	w.sh("git init -qb main && git add -A && git commit -qm Start")
	return w
}

// blocks returns a plan of n test-driven blocks, which make the files TAG1 to TAGn.
func blocks(tag string, n int) string {
	var b strings.Builder
	b.WriteString("<mission>\nMake some files.\n</mission>\n")
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&b, "\n<block id=\"%02d-file-%d\">\n## TDDAB-%[2]d: Add %[3]s%[2]d\n<intro>It is missing.</intro>\n"+
			"<red>\n- test: it says ok\n</red>\n<success>\n- [ ] %[3]s%[2]d says ok\n</success>\n</block>\n", i%100, i, tag)
	}
	return b.String()
}

func (w *world) write(name, content string) {
	w.Helper()
	path := filepath.Join(w.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		w.Fatal(err)
	}
}

// read returns "" for a file that does not exist.
func (w *world) read(name string) string {
	w.Helper()
	data, err := os.ReadFile(filepath.Join(w.root, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.Fatal(err)
	}
	return string(data)
}

// sh runs a shell line that must succeed. In it, belay is the program.
func (w *world) sh(line string) string {
	w.Helper()
	self, err := os.Executable()
	if err != nil {
		w.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", `belay() { "$0" "$@"; }; `+line, self)
	cmd.Dir = w.root
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", line, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (w *world) want(got, part string) {
	w.Helper()
	if !strings.Contains(got, part) {
		w.Fatalf("want %q in:\n%s", part, got)
	}
}

func (w *world) wantCommits(subjects ...string) {
	w.Helper()
	if got, want := w.sh("git log --reverse --format=%s"), strings.Join(append([]string{"Start"}, subjects...), "\n"); got != want {
		w.Fatalf("the commits are:\n%s\nwant:\n%s", got, want)
	}
}

// A client is joined in memory to a server of its own.
type client struct {
	*world
	session *sdk.ClientSession
	calls   int
	// progress receives the messages of notifications, if it has room.
	progress chan string
}

func (w *world) connect() *client { return w.connectWith(mcp.Options{}) }

func (w *world) connectWith(opts mcp.Options) *client {
	w.Helper()
	in, out := w.serve(opts)
	return w.join(&sdk.IOTransport{Reader: out, Writer: in})
}

// serve starts a server, and returns its input and its output.
func (w *world) serve(opts mcp.Options) (io.WriteCloser, io.ReadCloser) {
	w.Helper()
	project, err := execution.Find(w.root)
	if err != nil {
		w.Fatal(err)
	}
	requests, in := io.Pipe()
	out, replies := io.Pipe()
	ended := make(chan error)
	go func() {
		err := mcp.Serve(context.Background(), project, requests, replies, opts)
		ended <- errors.Join(err, replies.Close())
	}()
	w.Cleanup(func() {
		if err := errors.Join(in.Close(), <-ended); err != nil && !errors.Is(err, io.ErrClosedPipe) {
			w.Error(err)
		}
	})
	return in, out
}

func (w *world) join(transport sdk.Transport) *client {
	w.Helper()
	c := &client{world: w, progress: make(chan string, 1)}
	var err error
	c.session, err = sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *sdk.ProgressNotificationClientRequest) {
			select {
			case c.progress <- req.Params.Message:
			default:
			}
		},
	}).Connect(context.Background(), transport, nil)
	if err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() { _ = c.session.Close() })
	return c
}

type args = map[string]any

func (c *client) try(tool string, in args) (reply string, failed bool) {
	c.Helper()
	c.calls++
	result, err := c.session.CallTool(c.Context(), &sdk.CallToolParams{Name: tool, Arguments: in})
	if err != nil {
		c.Fatalf("%s: %v", tool, err)
	}
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

func (c *client) call(tool string, in args) string {
	c.Helper()
	reply, failed := c.try(tool, in)
	if failed {
		c.Fatalf("%s: %s", tool, reply)
	}
	return reply
}

// refused makes a call that must fail.
func (c *client) refused(tool string, in args) string {
	c.Helper()
	reply, failed := c.try(tool, in)
	if !failed {
		c.Fatalf("%s %v did not fail: %s", tool, in, reply)
	}
	return reply
}

// begin starts an execution of a plan, and returns its first task.
func (c *client) begin(plan, id string) string {
	c.Helper()
	c.call("parsePlan", args{"filePath": plan})
	c.call("loadFile", args{"programId": "planexecutor", "filePath": "@planexecutor"})
	c.call("start", args{"programId": "planexecutor", "executionId": id})
	return c.call("getTask", nil)
}

var header = regexp.MustCompile(`(?m)^([A-Z -]+) \[(\d+)/\d+\]|^FINAL REVIEW`)

func idOf(task string) string { return task[strings.LastIndex(task, " ")+1:] }

// work does a task of a plan from blocks, and returns its answer.
func (w *world) work(task, tag string) string {
	w.Helper()
	m := header.FindStringSubmatch(task)
	if m == nil {
		w.Fatalf("this is no task: %s", task)
	}
	switch file := tag + m[2]; m[1] {
	case "RED PHASE":
		w.write("tests/"+file+".sh", "grep -q ok "+file+"\n")
	case "GREEN PHASE", "FIX PHASE":
		w.write(file, "ok\n")
	case "VERIFY PHASE", "RE-VERIFY":
		return "passed " + file + ":1 says ok"
	case "CROSS-CHECK":
		return `{"it_says_ok": true}`
	}
	return "done"
}

// drive works on from a task until one holds the given words, and returns that.
func (c *client) drive(task, tag, until string) string {
	c.Helper()
	for !strings.Contains(task, until) {
		task = c.call("submitTask", args{"result": c.work(task, tag), "taskId": idOf(task)})
	}
	return task
}

const theEnd = "Execution completed"
