//go:build unix

package interview_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"

	"belay/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"belay": func() { os.Exit(cli.Main()) }})
}

// curious asks a question a turn until the plan has three answers or it is told
// to stop. It notes how many answers each turn found on disk.
const curious = `brief=$(cat)
n=$(grep -c '^- Q:' shop.md)
printf %s "$n" >> "$HOME/turns"
case "$n $brief" in
3\ *|*"Ask nothing"*) printf '\n## Phase 1: Build\n\nVerify: ` + "`true`" + `\n\n- [ ] it\n' >> shop.md ;;
*) belay ask "Choice $((n+1))?" --context Why. --option Red --pros p --cons c --option Blue --pros p --cons c --default B ;;
esac`

// A desk is a repository, and a user at a pseudo-terminal.
type desk struct {
	*testing.T
	home, repo string
	cmd        *exec.Cmd
	tty        *os.File
	unread     []byte
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{T: t, home: t.TempDir(), repo: t.TempDir()}
	if out, err := d.command("git", "init").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return d
}

func (d *desk) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.Context(), name, args...)
	git, _ := exec.LookPath("git")
	cmd.Dir, cmd.Env = d.repo, []string{"HOME=" + d.home, "PATH=/usr/bin:/bin:" + filepath.Dir(git), "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

func (d *desk) plan(agent string, idea ...string) {
	d.Helper()
	d.cmd, d.unread = d.command("belay", append([]string{"plan", "shop", "--agent-cmd", agent}, idea...)...), nil
	tty, err := pty.StartWithSize(d.cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		d.Fatal(err)
	}
	d.tty = tty
	stuck := time.AfterFunc(time.Minute, func() { _ = d.cmd.Process.Kill() })
	d.Cleanup(func() { stuck.Stop(); _ = tty.Close() })
}

// await reads the screen up to the words.
func (d *desk) await(words string) {
	d.Helper()
	for buf := make([]byte, 4096); !bytes.Contains(d.unread, []byte(words)); {
		n, err := d.tty.Read(buf)
		if d.unread = append(d.unread, buf[:n]...); err != nil {
			d.Fatalf("no %q on the screen:\n%s", words, d.unread)
		}
	}
	_, d.unread, _ = bytes.Cut(d.unread, []byte(words))
}

// reply types the keys at the first prompt after the words.
func (d *desk) reply(words, keys string) {
	d.Helper()
	d.await(words)
	d.await("> ")
	d.press(keys)
}

func (d *desk) press(keys string) {
	d.Helper()
	if _, err := d.tty.WriteString(keys); err != nil {
		d.Fatal(err)
	}
}

func (d *desk) ends(words string, code int) {
	d.Helper()
	d.await(words)
	if err := d.cmd.Wait(); d.cmd.ProcessState.ExitCode() != code {
		d.Fatalf("got %v, want exit %d", err, code)
	}
}

func (d *desk) holds(path, want string) {
	d.Helper()
	if got, err := os.ReadFile(path); err != nil || !strings.Contains(string(got), want) {
		d.Errorf("%s lacks %q (%v):\n%s", filepath.Base(path), want, err, got)
	}
}

func (d *desk) planHolds(want string) { d.Helper(); d.holds(filepath.Join(d.repo, "shop.md"), want) }

func (d *desk) turnsFound(answers string) {
	d.Helper()
	if got, _ := os.ReadFile(filepath.Join(d.home, "turns")); string(got) != answers {
		d.Errorf("the turns found %q answers, want %q", got, answers)
	}
}

func TestEachAnswerIsOnDiskBeforeTheNextTurn(t *testing.T) {
	d := newDesk(t)
	d.plan(curious, "sell", "hats")
	d.reply("B) Blue (recommended)", "\n")
	d.reply("Q2. Choice 2?", "d\n")
	d.reply("no option d", "a\n")
	d.reply("Q3. Choice 3?", "both <!-- [x]\n")
	d.ends("belay run shop", 0)
	d.planHolds("- Idea: sell hats\n- Q: Choice 1? A: Blue\n- Q: Choice 2? A: Red\n- Q: Choice 3? A: both \\<!-- \\[x\\]\n")
	d.turnsFound("0123")
}

func TestCtrlCLosesNothing(t *testing.T) {
	d := newDesk(t)
	d.plan(curious, "sell hats")
	d.reply("Choice 1?", "a\n")
	d.reply("Choice 2?", "\x03")
	d.ends("the same command resumes", 130)
	d.planHolds("- Q: Choice 1? A: Red\n\n## Open questions\n\n- To decide: Choice 2?\n")

	d.plan(curious, "sell hats")
	d.reply("Q2. Choice 2?", "done\n")
	d.ends("belay run shop", 0)
	d.turnsFound("011") // resuming spent no turn
}

func TestCtrlDFinishes(t *testing.T) {
	d := newDesk(t)
	d.plan(curious)
	d.reply("Choice 1?", "\x04")
	d.ends("belay run shop", 0)
	d.turnsFound("00")
}

func TestCtrlCDuringATurnPutsFilesBack(t *testing.T) {
	d := newDesk(t)
	mine := filepath.Join(d.repo, "mine.txt")
	if err := os.WriteFile(mine, []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	d.plan(`rm mine.txt; kill -INT $PPID; exec tail -f /dev/null`)
	d.ends("the same command resumes", 130)
	d.holds(mine, "mine")
}
