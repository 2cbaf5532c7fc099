package flow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/inbox"
	"belay/internal/journal"
)

func TestWithNothingUnderWayTheHookDoesNothing(t *testing.T) {
	p := newProject(t)
	p.passes("Write a.txt", "$ git push", "$ belay undo", "$ echo 'unclosed")
	if out := p.say("belay confirm") + p.say("belay abort"); out != "" {
		t.Errorf("it said %q", out)
	}
	t.Chdir(p.Root)
	if _, err := p.hook([]byte("not JSON")); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(p.StateDir()); err == nil {
		t.Error("it wrote state")
	}
}

func TestStrictStagesGoByKindOfTool(t *testing.T) {
	p := newProject(t).reach(0)
	p.passes("Read a", "read_file a", "Glob", "grep_search", "list_directory", "AskUserQuestion", "ask_user", "question",
		"Skill", "activate_skill", "ToolSearch", "mcp__belay__flow_advance", "mcp_cvm_flow_status", "belay_flow_ask",
		`$ belay flow advance intent="a; b" scope=c`, "$ /usr/local/bin/belay --json flow status")
	p.refuses("Write a", "replace a", "apply_patch", "NotebookEdit a", "Agent", "collaborationspawn_agent", "WebFetch", "NewTool",
		"mcp__fs__write a", "mcp__other__flow_status", "mcp__belay__run", "mcp__belay__flow_confirm",
		"$ ls", "$ belay flow status; touch a", "$ belay flow status > a", "$ belay flow $VERB", "$ belay run")

	p = newProject(t).reach(4)
	p.passes("Read a", "AskUserQuestion", "$ belay flow answer Q1 A")
	p.refuses("Edit a", "Task", "Grep", "$ ls")
}

func TestCodexReadsThroughItsShell(t *testing.T) {
	p := newProject(t).reach(0)
	p.agent = "codex"
	p.passes("$ rg -n x . | head", "$ sed -n 1,9p a")
	p.refuses("$ cat a > b", "$ make", "apply_patch")
}

func TestOtherStagesWarnUntilPromoted(t *testing.T) {
	p := newProject(t).reach(2)
	p.passes("Read a", "$ git log", "WebSearch", "Agent", "TodoWrite")
	p.warns("Write a", "$ touch a", "mcp__fs__write a")
	p.must(Promote(p.Repo, 2))
	p.passes("Read a", "Grep", "AskUserQuestion")
	p.refuses("Write a", "Write plan.md", "$ git log", "Agent")
	p.fails("no stage 9")(Promote(p.Repo, 9))
}

func TestAPromotedStage6WritesOnlyItsPlan(t *testing.T) {
	p := newProject(t).reach(6)
	p.must(Promote(p.Repo, 6))
	p.passes("Edit plan.md", "Write docs/new_plan.md")
	p.refuses("Write main.go", "Edit README.md", "Write ../outside.md", "$ touch new.md")
}

func TestNoAgentActsForAPersonOrForBelay(t *testing.T) {
	p := newProject(t).reach(7)
	p.must(Confirm(p.Repo))
	p.check(os.Symlink(p.StateDir(), filepath.Join(p.Root, "link")))
	p.refuses("$ belay flow confirm", "$ belay --json flow abort", "$ sh -c 'belay abort'", "$ env -u BELAY_STEP belay approve 1",
		"$ echo {} | belay hook", "Agent belay confirm", "Write .git/belay/flow.json", "Edit link/flow.json", "mcp__fs__delete .git/belay",
		"$ rm -rf .git/belay", "$ rm -r .git/b*", "$ rm -rf .git", "$ cd .git/belay && touch x", "$ echo > .git/belay/flow.json",
		"$ find .git/belay -delete", `$ python3 -c 'open(".git/belay/flow.json", "w")'`, "Write .belay/answer", "$ echo 'unclosed")
	p.passes("Write a.txt", "$ git commit", "$ rm -rf *", "$ cp /tmp/a .", "$ cat .git/belay/flow.json", "$ grep 'belay abort' README.md", "$ belay next")
}

func TestTheGateHoldsFromAnyFolder(t *testing.T) {
	p := newProject(t).reach(0)
	p.write("vendor/lib/.git/HEAD", "ref: refs/heads/main\n")
	write := func(cwd string) error {
		_, err := p.hook(p.payload(fields{"cwd": cwd, "hook_event_name": "PreToolUse", "tool_name": "Write"}))
		return err
	}
	for _, dir := range []string{"vendor", "vendor/lib", "since/removed"} {
		if write(filepath.Join(p.Root, dir)) == nil {
			t.Errorf("the gate is off in %s", dir)
		}
	}
	away := t.TempDir()
	if err := write(away); err != nil {
		t.Errorf("another project is gated: %v", err)
	}
	t.Setenv("CLAUDE_PROJECT_DIR", p.Root)
	if write(away) == nil {
		t.Error("the gate is off once the agent leaves its project")
	}
}

func TestOnlyAPersonsWholePromptConfirms(t *testing.T) {
	p := newProject(t).reach(7)
	for _, prompt := range []string{"yes", "do not belay confirm", "belay confirm?", "belay confirm\nbut change phase 2"} {
		p.say(prompt)
	}
	_, err := p.hook(p.payload(fields{"hook_event_name": "UserPromptSubmit", "prompt": "belay confirm", "agent_id": "sub"}))
	p.check(err)
	t.Setenv(inbox.EnvStep, "work")
	p.say("belay confirm")
	p.say("belay abort")
	t.Setenv(inbox.EnvStep, "")
	p.passes("Read a", "Grep")
	p.refuses("Write a", "Edit plan.md", "$ ls")

	if out := p.say(" Belay confirm\r\n"); !strings.Contains(out, "confirmed version 1") {
		t.Errorf("it said %q", out)
	}
	p.passes("Write a", "Agent", "$ make")
}

func TestUnreadableInputIsRefusedDuringAFlow(t *testing.T) {
	p := newProject(t).reach(1)
	t.Chdir(p.Root)
	for _, payload := range []string{"", "[]", "{}", `{"hook_event_name":"PreToolUse"`} {
		if _, err := p.hook([]byte(payload)); err == nil {
			t.Errorf("%q passed", payload)
		}
	}
}

func TestDamagedStateClosesTheGateButNotTheWayOut(t *testing.T) {
	for content, want := range map[string]string{
		"": "damaged", `{"version":1,"sta`: "damaged", "{}": "damaged", `{"version":1,"stage":3,"stages":[]}`: "damaged",
		`{"version":2,"stage":"new"}`: "newer belay: its state has version 2",
	} {
		p := newProject(t).reach(1)
		p.write(".git/belay/flow.json", content)
		p.refuses("Read a", "Write a")
		p.fails(want)(Status(p.Repo))
		p.fails(want)(Start(p.Repo))
		p.say("belay abort")
		p.passes("Write a")
	}
}

func TestTheGateIsOffUntilTheHookIsCalled(t *testing.T) {
	p := newProject(t)
	if report := p.must(Start(p.Repo)); !strings.Contains(report.Text, "gate is off") || HookCalled(p.Repo) {
		t.Errorf("before any call: %s", report.Text)
	}
	p.passes("Read a")
	if report := p.must(Status(p.Repo)); strings.Contains(report.Text, "gate is off") || !HookCalled(p.Repo) {
		t.Errorf("after a call: %s", report.Text)
	}
	p.say("belay abort")
	p.passes("$ belay flow start")
	if report := p.must(Start(p.Repo)); !report.HookCalled {
		t.Error("the call that started the flow did not count")
	}
}

func TestAnOpenStep(t *testing.T) {
	p := newProject(t)
	p.write("fixture/.git/HEAD", "ref: refs/heads/main\n")
	p.write(".git/modules/sub/HEAD", "ref: refs/heads/main\n")
	p.write("sub/.git", "gitdir: ../.git/modules/sub\n")
	step := inbox.Notice{Step: "work", PlanFiles: []string{filepath.Join(p.Root, "plan.md")}}
	p.check(inbox.Post(p.Repo, step))
	p.refuses("$ git commit -am x", "$ git -C sub commit", `$ cd "$DIR" && git commit`, "$ git -C fixture push", "mcp__git__git_commit",
		"$ belay retry", "$ belay skip 1 why", "$ belay undo --yes", "$ npm publish", "Write .git/belay/step.json", "$ git commit -m 'unclosed")
	p.passes("Write a", "Edit plan.md", "$ git add -A", "$ git -C fixture commit", "$ cd $(mktemp -d) && git init && git commit",
		"$ belay done", `$ belay block "needs git push"`, "$ echo 'unclosed")
	if out := p.say("belay abort"); !strings.Contains(out, "in a terminal") {
		t.Errorf("the prompt names no way out of the step: %q", out)
	}

	step.Unattended, step.Approved = true, true
	p.check(inbox.Post(p.Repo, step))
	t.Setenv(inbox.EnvStep, "work")
	p.refuses("Edit plan.md", "Write sub/../plan.md", "$ sed -i s/a/b/ *.md", "$ mv plan.md done.md", "$ git push", "$ git commit")
	p.passes("$ npm publish", "$ cat plan.md", "Write notes.md")
}

func TestAnUnattendedStepBindsOtherSessionsOnlyWhileItsRunLives(t *testing.T) {
	p := newProject(t)
	run, err := journal.Open(p.StateDir())
	p.check(err)
	p.check(inbox.Post(p.Repo, inbox.Notice{Step: "work", Unattended: true}))
	p.refuses("$ git commit")
	p.passes("Write a", "$ make", "Agent")
	p.check(run.Close())
	p.passes("$ git commit", "$ belay retry")
}

func TestAnAgentThatBelayStartsWorksInAConfirmedFlow(t *testing.T) {
	p := newProject(t).reach(7)
	p.must(Confirm(p.Repo))
	p.check(inbox.Post(p.Repo, inbox.Notice{Step: "work", Unattended: true}))
	t.Setenv(inbox.EnvStep, "work")
	p.passes("Write a", "$ go test ./...", "$ belay verdict passed a:1")
	p.refuses("$ git commit")
}

func BenchmarkHook(b *testing.B) {
	for name, prepare := range map[string]func(*project){
		"no flow": func(*project) {},
		"stage 0": func(p *project) { p.reach(0) },
		"stage 7 with 500 phases": func(p *project) {
			p.write("plan.md", planOf(500))
			p.must(Confirm(p.reach(7).Repo))
		},
	} {
		b.Run(name, func(b *testing.B) {
			p := newProject(b)
			prepare(p)
			payload := p.use("$ cd src && go test ./... 2>&1 | tail -20")
			for b.Loop() {
				_, _ = p.hook(payload)
			}
		})
	}
}
