//go:build agents && linux

package agents

import (
	"strings"
	"testing"

	"belay/internal/agent"
)

func wantEnding(t *testing.T, got agent.Result, want agent.Ending) {
	t.Helper()
	if got.Ending != want {
		t.Fatalf("got %+v, want the ending %q", got, want)
	}
}

func (w *world) wantFile(name, want string) {
	w.t.Helper()
	if got := w.read(name); got != want {
		w.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestWorkStep(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.model.play(script{
			writeFile("made.txt", "made\n"),
			shell(`echo "$BELAY_STEP $(git config belay.probe) $(basename "$(command -v belay)")" > seen.txt`),
			shell(`node -e "fs.mkdirSync(d = os.homedir() + '/.cache/tool', {recursive: true}); fs.writeFileSync(d + '/entry', 'cached')"`),
			shell(`git commit --allow-empty -m Mine`),
			say("Not logged in, 401, rate limit: all three pages now exist."),
		})
		var activity []string
		var spent agent.Usage
		got := w.step(agent.Request{
			Brief:    "Make it.\n-- and keep $THIS `text`.",
			Env:      []string{"BELAY_STEP=work", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=belay.probe", "GIT_CONFIG_VALUE_0=passed"},
			Activity: func(line string) { activity = append(activity, line) },
			Spent:    func(u agent.Usage) { spent = u },
		})
		wantEnding(t, got, agent.Finished)
		w.wantFile("made.txt", "made\n")
		w.wantFile("seen.txt", "work passed belay\n")
		w.wantFile("~/.cache/tool/entry", "cached")
		if log := w.sh("git log --format=%s"); log != "Start" {
			t.Errorf("the commits are %q", log)
		}
		if brief := w.model.conversations()[0].brief; !strings.Contains(brief, "Make it.\n-- and keep $THIS `text`.") {
			t.Errorf("the model heard %q", brief)
		}
		found, _ := agent.Find(w.agent, "")
		if got.Usage.Tokens != 5*120 || got.Usage.USD > 0 != found.ReportsCost() || spent != got.Usage {
			t.Errorf("usage is %+v, and was last told as %+v", got.Usage, spent)
		}
		if !strings.HasPrefix(got.Said, "Not logged in") || len(activity) == 0 || !strings.HasSuffix(activity[0], " made.txt") {
			t.Errorf("said %q after %q", got.Said, activity)
		}
	})
}
