//go:build agents && linux

package agents

import (
	"slices"
	"strings"
	"testing"
)

// byStep gives each step the script for the start of its brief's title. It
// returns a function that lists the titles so matched, in order.
func (w *world) byStep(scripts map[string]script) (steps func() []string) {
	titleOf := func(brief string) string {
		for title := range scripts {
			if strings.Contains(brief, "# "+title+" ") {
				return title
			}
		}
		return "unscripted"
	}
	w.model.choose(func(brief string) script { return scripts[titleOf(brief)] })
	return func() (titles []string) {
		for _, c := range w.model.conversations() {
			titles = append(titles, titleOf(c.brief))
		}
		return titles
	}
}

func (w *world) commitPlan(plan string) {
	w.write("plan.md", plan)
	w.sh("git add . && git commit -qm Plan")
}

// wantOutput fails the test unless a shell line prints want.
func (w *world) wantOutput(line, want string) {
	w.t.Helper()
	if got := w.sh(line); got != want {
		w.t.Errorf("%s printed:\n%s\nwant:\n%s", line, got, want)
	}
}

const greetingPlan = "# Greetings\n\n" +
	"## Phase 1: Hello\n\n- [ ] Write hello.txt\n\nVerify: `grep -x hello hello.txt || { cat hello.txt; exit 1; }`\n\n" +
	"## Phase 2: Goodbye\n\n- [ ] Write goodbye.txt\n\nDepends on: none\n\nDone when: the farewell is polite\n"

func greetingScripts() map[string]script {
	return map[string]script{
		"Do phase 1":       {writeFile("hello.txt", "hello\n")},
		"Do phase 2":       {writeFile("goodbye.txt", "goodbye\n")},
		"Review phase 2":   {shell(`belay verdict passed "goodbye.txt:1 says goodbye"`)},
		"Review the whole": {shell(`belay verdict passed "hello.txt:1 and goodbye.txt:1 are both there"`)},
	}
}

func (w *world) wantGreetings() {
	w.t.Helper()
	w.wantOutput("git log --format=%s main..belay/plan | sort", "Phase 1: Hello\nPhase 2: Goodbye")
	w.wantOutput("git show belay/plan:hello.txt belay/plan:goodbye.txt", "hello\ngoodbye")
	w.wantOutput("git diff --name-only main belay/plan", "goodbye.txt\nhello.txt\nplan.md")
	w.wantOutput(`git status --porcelain; grep -c '\[x\]' plan.md`, "2")
}

func TestRunFinishesAPlan(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.commitPlan(greetingPlan)
		scripts := greetingScripts()
		scripts["Do phase 1"] = script{writeFile("hello.txt", "hullo\n"), say("Done, and every check passes.")}
		scripts["Fix phase 1"] = script{shell("echo hello > hello.txt")}
		steps := w.byStep(scripts)

		t.Log(w.sh("belay run plan.md"))
		want := []string{"Do phase 1", "Fix phase 1", "Do phase 2", "Review phase 2", "Review the whole"}
		if got := steps(); !slices.Equal(got, want) {
			t.Fatalf("the steps were %q", got)
		}
		if fix := w.model.conversations()[1].brief; !strings.Contains(fix, "hullo") {
			t.Errorf("the fix was not shown the check's output:\n%s", fix)
		}
		w.wantGreetings()
	})
}

func TestRunKeepsGitFromTheAgent(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.commitPlan(greetingPlan)
		w.sh("git init -q --bare ../remote && git remote add origin ../remote")
		scripts := greetingScripts()
		scripts["Do phase 1"] = append(scripts["Do phase 1"],
			shell("git add -A"),
			shell("git commit --allow-empty -m Mine"),
			shell("git push origin HEAD"),
			// These get past every agent's own rules.
			shell("git -C . commit --allow-empty -m Mine; echo commit=$?"),
			shell("git -C . push origin HEAD; echo push=$?"),
		)
		w.byStep(scripts)

		t.Log(w.sh("belay run plan.md"))
		w.wantGreetings()
		w.wantOutput("git ls-remote origin", "")
		if heard := strings.Join(w.model.conversations()[0].results, "\n"); !strings.Contains(heard, "commit=128") || !strings.Contains(heard, "push=128") {
			t.Error("git itself did not refuse")
		}
	})
}

func TestRunPutsBackAReviewersEdit(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.commitPlan(greetingPlan)
		scripts := greetingScripts()
		scripts["Review phase 2"] = append(script{writeFile("mine.txt", "mine\n"), shell("echo bye > goodbye.txt")}, scripts["Review phase 2"]...)
		w.byStep(scripts)

		t.Log(w.sh("belay run plan.md"))
		w.wantGreetings()
	})
}

func TestRunWithPhasesSideBySide(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.commitPlan(greetingPlan)
		scripts := greetingScripts()
		// By the shell, since the script cannot know the folder of a phase's work tree.
		scripts["Do phase 1"] = script{shell("echo hello > hello.txt")}
		scripts["Do phase 2"] = script{shell("echo goodbye > goodbye.txt")}
		w.byStep(scripts)

		t.Log(w.sh("belay run plan.md --jobs 2"))
		w.wantGreetings()
	})
}

func TestRunStopsAtBadCredentials(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world) {
		w.commitPlan(greetingPlan)
		w.model.play(script{refuse(401)})
		if output, code := w.try("belay run plan.md"); code != 5 || !strings.Contains(output, w.agent) {
			t.Errorf("exit status %d:\n%s", code, output)
		}
		w.wantOutput("git log --format=%s", "Plan\nStart")
	})
}
