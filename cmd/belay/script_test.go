package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the golden files in the scripts")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"belay": main}) }

// TestScript runs the program against real git, in a private home, once for each
// script in testdata/script. Besides testscript's own commands a script has:
//
//	status N COMMAND...   run a command, which must exit with status N
//	repo                  commit all files of the current directory to a new repository
//	project PLAN          copy testdata/project and testdata/plans/PLAN.md to
//	                      $WORK/repo (the plan as plan.md), over any files that
//	                      the script has there; go there, and do as repo does
//	commits SUBJECT...    the commits since the first must be exactly these
//
// and the shell agent $AGENT. That logs each step to $WORK/calls, keeps its brief
// as $WORK/brief.STEP.PHASE, and then runs the shell line $DO. See testdata/agent.sh.
func TestScript(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts need a POSIX shell")
	}
	testdata, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	tools := toolbox(t)
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join("testdata", "script"),
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			belay, _, _ := strings.Cut(env.Getenv("PATH"), string(os.PathListSeparator))
			env.Setenv("PATH", belay+string(os.PathListSeparator)+tools)
			env.Setenv("HOME", home)
			env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("TESTDATA", testdata)
			env.Setenv("AGENT", "sh "+filepath.Join(testdata, "agent.sh"))
			if err := os.MkdirAll(home, 0o700); err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitconfig), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": cmdStatus, "repo": cmdRepo, "project": cmdProject, "commits": cmdCommits,
		},
	})
}

const gitconfig = "[user]\nname = Test\nemail = test@example.invalid\n[gc]\nauto = 0\n[init]\ndefaultBranch = main\n"

// toolbox returns a folder with the only programs that a script may find, so
// that no test meets an agent that is installed on the machine.
func toolbox(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	for tool := range strings.FieldsSeq(`sh bash git env cat cp mv rm ln mkdir rmdir touch chmod ls grep sed awk tr cut sort uniq head tail wc
		find xargs diff cmp true false test echo printf sleep kill mkfifo dirname basename date seq yes tee stat uname setsid timeout`) {
		if path, err := exec.LookPath(tool); err == nil {
			if err := os.Symlink(path, filepath.Join(dir, tool)); err != nil {
				tb.Fatal(err)
			}
		}
	}
	return dir
}

func cmdStatus(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: status N COMMAND...")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func cmdRepo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-c", "git init -q --template= && mkdir .git/hooks .git/info && printf '.home\\n.tmp\\n' >.git/info/exclude && git add -A && git commit -q --allow-empty -m init && git tag init"))
}

func cmdProject(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: project PLAN")
	}
	dir, testdata := filepath.Join(ts.Getenv("WORK"), "repo"), ts.Getenv("TESTDATA")
	for to, from := range map[string]string{
		"plan.md": "plans/" + args[0] + ".md", "check.sh": "project/check.sh", "kept.txt": "project/kept.txt", "tests/kept_test.sh": "project/tests/kept_test.sh",
	} {
		to = filepath.Join(dir, to)
		if _, err := os.Stat(to); err != nil {
			ts.Check(os.MkdirAll(filepath.Dir(to), 0o755))
			ts.Check(os.WriteFile(to, []byte(ts.ReadFile(filepath.Join(testdata, from))), 0o644))
		}
	}
	ts.Check(ts.Chdir(dir))
	cmdRepo(ts, false, nil)
}

func cmdCommits(ts *testscript.TestScript, _ bool, want []string) {
	ts.Check(ts.Exec("git", "log", "--reverse", "--format=%s", "init..HEAD"))
	if got := strings.TrimSpace(ts.ReadFile("stdout")); got != strings.Join(want, "\n") {
		ts.Fatalf("the commits are:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}
