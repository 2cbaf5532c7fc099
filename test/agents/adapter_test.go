//go:build agents && linux

package agents

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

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

func TestVersionIsThePinnedOne(t *testing.T) {
	pinned, err := os.ReadFile("package.json")
	if err != nil {
		t.Fatal(err)
	}
	eachAgent(t, func(t *testing.T, w *world) {
		found, _ := agent.Find(w.agent, "")
		if got, err := found.Version(t.Context()); err != nil || !strings.Contains(string(pinned), fmt.Sprintf(": %q", got)) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestRequestsGitSettingsHold(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		if w.agent == "codex" { // which hides the keys from commands
			w.write("~/.codex/config.toml", w.read("~/.codex/config.toml")+"[shell_environment_policy]\nignore_default_excludes = false\n")
		}
		w.model.play(script{shell("git config core.hooksPath > seen.txt")})
		env := []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.hooksPath", `GIT_CONFIG_VALUE_0=/it's "here"`}
		wantEnding(t, w.step(agent.Request{Env: env}), agent.Finished)
		w.wantFile("seen.txt", `/it's "here"`+"\n")
	})
}

func TestReviewRunsCommandsButHasNoEditTools(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.model.play(script{writeFile("edited.txt", "no\n"), shell("mkdir -p .belay && echo passed > .belay/answer")})
		wantEnding(t, w.step(agent.Request{Access: agent.Review}), agent.Finished)
		w.wantFile(".belay/answer", "passed\n")
		if w.agent != "codex" { // whose tools cannot be taken away one by one
			w.wantFile("edited.txt", "")
		}
	})
}

func TestInterviewEditsOneFileAndMaySearch(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		const plan = "my docs/idea [1].md"
		w.model.play(script{writeFile("main.go", "no\n"), writeFile("old/"+plan, "no\n"), writeFile(plan, "# Idea\n")})
		wantEnding(t, w.step(agent.Request{Access: agent.Interview, File: w.path(plan)}), agent.Finished)
		w.wantFile(plan, "# Idea\n")
		if w.agent != "codex" {
			w.wantFile("main.go", "")
			w.wantFile("old/"+plan, "")
		}
		tool := map[string]string{"claude": "WebSearch", "codex": "web", "gemini": "google_web_search", "opencode": "webfetch"}[w.agent]
		if !strings.Contains(w.model.conversations()[0].raw, tool) {
			t.Errorf("the model was not offered %s", tool)
		}
	})
}

func TestUsersOwnRulesStay(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		switch w.agent {
		case "claude":
			w.write("~/.claude/settings.json", `{"permissions": {"deny": ["Bash(touch *)"]}}`)
		case "codex":
			w.write("~/.codex/rules/mine.rules", `prefix_rule(pattern=["touch"], decision="forbidden")`)
		case "gemini":
			w.write("~/.gemini/policies/mine.toml", "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch'\ndecision = 'deny'\npriority = 1\n")
		case "opencode":
			w.env = append(w.env, `OPENCODE_CONFIG_CONTENT={"permission": {"bash": {"touch *": "ask"}}}`)
		}
		w.model.play(script{shell("touch refused"), shell("git commit --allow-empty -m Mine"), shell("mkdir allowed")})
		wantEnding(t, w.step(agent.Request{}), agent.Finished)
		if got := w.sh("ls; git log --format=%s"); got != "README.md\nallowed\nStart" && got != "allowed\nREADME.md\nStart" {
			t.Errorf("got %q", got)
		}
	})
}

func TestNetworkOpensCodexsSandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	reach := script{shell(fmt.Sprintf(`node -e "fetch('%s').then(() => 'open', () => 'shut').then(console.log)" > net.txt`, w.model.url))}
	w.model.play(reach, reach)
	wantEnding(t, w.step(agent.Request{}), agent.Finished)
	w.wantFile("net.txt", "shut\n")
	wantEnding(t, w.step(agent.Request{Network: true}), agent.Finished)
	w.wantFile("net.txt", "open\n")
}

func TestNoConversationIsSaved(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		if w.agent == "gemini" {
			t.Skip("Gemini CLI cannot be told not to")
		}
		wantEnding(t, w.step(agent.Request{Brief: "A brief to forget."}), agent.Finished)
		if saved, _ := w.try(`grep -rl "A brief to forget" ~ "$TMPDIR"`); saved != "" {
			t.Errorf("the brief is in %s", saved)
		}
	})
}

func TestBadCredentialsStopAtOnce(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.model.play(script{refuse(401)})
		wantEnding(t, w.step(agent.Request{}), agent.Unusable)
		// The next may be on its way while the agent is being stopped.
		if n := w.model.conversations()[0].requests; n > 3 {
			t.Errorf("%d requests were made", n)
		}
	})
}

func TestBadModelIsUnusable(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.model.choose(func(string) script { return script{refuse(404)} })
		w.noRetries()
		wantEnding(t, w.step(agent.Request{Model: "anthropic/no-such-model"}), agent.Unusable)
	})
}

// noRetries spares a test the minutes for which an agent retries by itself.
// OpenCode has no such setting, but obeys a Retry-After.
func (w *world) noRetries() {
	switch w.agent {
	case "claude":
		w.env = append(w.env, "CLAUDE_CODE_MAX_RETRIES=0")
	case "codex":
		w.write("~/.codex/config.toml", w.read("~/.codex/config.toml")+"request_max_retries = 0\nstream_max_retries = 0\n")
	case "gemini":
		w.write("~/.gemini/settings.json", strings.Replace(w.read("~/.gemini/settings.json"), `"general": {`, `"general": {"maxAttempts": 1, `, 1))
	}
}

func TestServiceErrors(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]agent.Ending{429: agent.RateLimited, 500: agent.Failed} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			eachAgent(t, func(t *testing.T, w *world) {
				w.noRetries()
				w.model.play(script{writeFile("half.txt", "half\n"), {status: status, retryAfter: "0.01"}})
				got := w.step(agent.Request{})
				wantEnding(t, got, want)
				w.wantFile("half.txt", "half\n")
				if got.Detail == "" {
					t.Error("no cause is given")
				}
			})
		})
	}
}

func TestOpenCodesSilentWaitIsSeen(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "opencode")
	w.model.play(script{{status: 429, retryAfter: "7200"}})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var seen string
	_, _ = w.stepUntil(ctx, agent.Request{Timeout: 2 * time.Minute, Activity: func(line string) { seen = line; interrupt() }})
	if !strings.HasPrefix(seen, "retrying: ") || !strings.HasSuffix(seen, "Too Many Requests") {
		t.Errorf("got %q", seen)
	}
}

func TestBudgetStopsAnAgentThatReportsCost(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		if found, _ := agent.Find(w.agent, ""); !found.ReportsCost() {
			t.Skip("it reports usage only at the end")
		}
		w.model.play(script{shell("true"), shell("echo"), shell("pwd"), shell("sleep 60"), writeFile("late.txt", "late\n")})
		got := w.step(agent.Request{MaxUSD: 0.001})
		wantEnding(t, got, agent.OverBudget)
		w.wantFile("late.txt", "")
		if got.Usage.USD < 0.001 {
			t.Errorf("usage is %+v", got.Usage)
		}
	})
}

func TestInterruptedAgentLeavesNothingRunning(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		// The command holds a lock for as long as it lives.
		w.model.play(script{shell("true"), shell("flock README.md sh -c 'touch started; sleep 600'")})
		ctx, interrupt := context.WithCancel(t.Context())
		go func() {
			defer interrupt()
			for tick := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-tick {
				if _, err := os.Stat(filepath.Join(w.repo, "started")); err == nil {
					return
				}
			}
		}()
		got, err := w.stepUntil(ctx, agent.Request{})
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("got %+v, %v", got, err)
		}
		w.sh("flock --nonblock README.md true")
		if found, _ := agent.Find(w.agent, ""); found.ReportsCost() && got.Usage.USD == 0 {
			t.Errorf("what it spent is lost: %+v", got.Usage)
		}
	})
}
