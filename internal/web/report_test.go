package web

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"belay/internal/engine"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/plan/planfile"
	"belay/internal/view"
	"belay/internal/view/viewtest"
)

// A project is a real repository that holds a plan.
type project struct {
	*testing.T
	git.Repo
}

func newProject(t *testing.T, planText string) project {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	p := project{t, git.Repo{Root: t.TempDir()}}
	p.write(viewtest.Name, planText)
	repo, err := git.Init(t.Context(), p.Root, "Test", "test@example.com")
	if err != nil {
		t.Fatal(err)
	}
	return project{t, repo}
}

func (p project) write(name, content string) {
	if err := os.WriteFile(filepath.Join(p.Root, name), []byte(content), 0o644); err != nil {
		p.Fatal(err)
	}
}

// commit commits a file, and returns the commit.
func (p project) commit(message, name, content string) string {
	p.write(name, content)
	for _, args := range [][]string{{"add", name}, {"commit", "-m", message}} {
		if out, err := exec.Command("git", append([]string{"-C", p.Root}, args...)...).CombinedOutput(); err != nil {
			p.Fatalf("%v: %s", err, out)
		}
	}
	id, _, err := p.Head(p.Context())
	if err != nil {
		p.Fatal(err)
	}
	return id
}

func (p project) source() *Source {
	file, err := planfile.Load(p.Root, viewtest.Name)
	if err != nil {
		p.Fatal(err)
	}
	return &Source{Root: p.Root, Repo: &p.Repo, File: file}
}

func (p project) report(write func(*Source, context.Context, io.Writer) error) string {
	var b strings.Builder
	if err := write(p.source(), p.Context(), &b); err != nil {
		p.Fatal(err)
	}
	return b.String()
}

// holds checks that got has each of the words, and none of those that start with "!".
func holds(t *testing.T, got string, words ...string) {
	t.Helper()
	for _, word := range words {
		bare, unwanted := strings.CutPrefix(word, "!")
		if i := strings.Index(got, bare); i >= 0 && unwanted {
			t.Errorf("%q is in …%s…", bare, got[max(0, i-80):min(len(got), i+160)])
		} else if i < 0 && !unwanted {
			t.Errorf("%q is missing", bare)
		}
	}
}

const onePhase = "# Features\n\n## Phase 1: Feature 1\n\n- [x] Build it\n"

func TestReportSaysWhyACommitCanBeTrusted(t *testing.T) {
	p := newProject(t, onePhase+"\n## Phase 2: By hand\n\n- [x] Other\n")
	id := p.commit("Phase 1", "store.go", "package store\n")
	viewtest.Start().Begin("1").Work("1", engine.Work, engine.Cost{USD: 0.4}).Check("1", "--- FAIL: TestExpiry").
		Work("1", engine.Fix, engine.Cost{USD: 0.1}).Check("1", "").Review("1", true, "Keys expire", "store.go:1 does it").
		Finish("1", id).Stop(engine.Stop{Reason: engine.Interrupted}).Save(t, p.StateDir())

	both := []string{id[:7], "go test ./... passed", "Keys expire", "store.go:1 does it", "$0.50"}
	holds(t, p.report((*Source).HTML), append(both, "package store", "--- FAIL: TestExpiry", "no record of verifying", "default-src &#39;none&#39;", "!connect-src", "!://")...)
	holds(t, p.report((*Source).Markdown), append(both, "| 2: By hand | done |  | not by belay |")...)
}

func TestReportFallsBackOnTrailers(t *testing.T) {
	p := newProject(t, onePhase)
	id := p.commit("Phase 1\n\nBelay-Plan: plan.md\nBelay-Phase: 1\nBelay-Verified: make test", "a.txt", "the work\n")
	p.commit("Fix\n\nBelay-Plan: plan.md\nBelay-Phase: 1\nBelay-Step: final", "b.txt", "later\n")
	p.commit("Other\n\nBelay-Plan: other.md\nBelay-Phase: 1", "c.txt", "later\n")
	holds(t, p.report((*Source).HTML), id[:7], "make test", "the work", "!later")
}

func TestReportKeepsSecretsPathsAndMarkupOut(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3", 12)
	p := newProject(t, onePhase)
	bad := fmt.Sprintf("<img src=x> %s %s/src/a.go %s/.netrc", token, p.Root, os.Getenv("HOME"))
	p.write(viewtest.Name, fmt.Sprintf("# T %s\n\n## Phase 1: %[1]s\n\n- [x] %[1]s\n\nDone when: %[1]s\n\n## Phase 2: Two\n\n- [ ] b\n", bad))
	id := p.commit("Phase 1", "config.txt", bad+"\n")
	viewtest.Start().Begin("1").Open("1", engine.Work).Answer("1", engine.Answer{Outcome: engine.Done, Summary: bad}).
		Add(engine.Event{Kind: engine.Noted, Text: bad}).Review("1", true, bad, bad).Finish("1", id).
		Begin("2").Check("2", bad).Block("2", bad).Stop(engine.Stop{Reason: engine.IsBlocked, Message: bad, Left: []string{bad}}).Save(t, p.StateDir())

	both := []string{"masked", " src/a.go", "!aB3aB3", "!" + p.Root, "!" + os.Getenv("HOME")}
	holds(t, p.report((*Source).HTML), append(both, "&lt;img src=x&gt;", "!<img")...)
	holds(t, p.report((*Source).Markdown), append(both, `\<img src=x\>`)...)
}

func TestReportIsBounded(t *testing.T) {
	var planText strings.Builder
	s := viewtest.Start()
	for i := range 400 {
		id := fmt.Sprint(i + 2)
		fmt.Fprintf(&planText, "\n## Phase %s: %s\n\n- [ ] a\n", id, strings.Repeat("long ", 40))
		s.Begin(id).Check(id, strings.Repeat("noise\n", 2000)).Add(engine.Event{Kind: engine.Dropped, Phase: id})
	}
	p := newProject(t, onePhase+planText.String())
	id := p.commit("Phase 1", "big.txt", strings.Repeat("a line of a very long diff\n", 50_000))
	s.Begin("1").Check("1", strings.Repeat("noise\n", 500_000)+"the cause").Finish("1", id).Save(t, p.StateDir())

	html, markdown := p.report((*Source).HTML), p.report((*Source).Markdown)
	holds(t, html, "the cause", "git show "+id[:7], "left out")
	holds(t, markdown, "There is no room here")
	if len(html) > 4<<20 || len(markdown) > 65_536 {
		t.Errorf("the reports have %d and %d bytes", len(html), len(markdown))
	}
}

func TestCleaningForSharing(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	clean := (&Source{Root: "/home/ann/my project", File: &planfile.File{Plan: &plan.Plan{}}, view: view.New("")}).forSharing()
	key := strings.Repeat("aB3/", 16)
	for in, want := range map[string]string{
		"at /home/ann/my project/a.go:3":       "at a.go:3",
		"in /home/ann/my project.":             "in ..",
		"(file:///home/ann/my project/a.js)":   "(file://a.js)",
		"+/home/ann/go/pkg -I/home/bob/x/y.h":  "+~/go/pkg -I…/y.h",
		"PATH=/home/anna/bin:/usr/local/bin/x": "PATH=…/bin:…/x",
		"-" + key + "\n":                       "-[masked]\n",
	} {
		if got := clean(in); got != want {
			t.Errorf("%q became %q, want %q", in, got, want)
		}
	}
	for _, same := range []string{"GET /api/users", "#!/usr/bin/env sh", "2>/dev/null", "https://example.com/home/ann", "src/home/ann", "a / b", "</home/x>", strings.Repeat("a1", 32)} {
		if got := clean(same); got != same {
			t.Errorf("%q became %q", same, got)
		}
	}
}

func TestProseDoesNothingButShow(t *testing.T) {
	for in, want := range map[string]string{
		"run `a *b*` now":    "run `a *b*` now",
		"`a | b`":            `a \| b`,
		"![x](y)\n# z":       `!\[x\](y) \#&#8288; z`,
		"- fixes #1, @ann":   `\- fixes \#&#8288;1, @&#8288;ann`,
		"`<b> is not closed": "\\`\\<b\\> is not closed",
		"\\`<b>`":            "\\\\`<b>`",
	} {
		if got := prose(in); got != want {
			t.Errorf("%q became %q, want %q", in, got, want)
		}
	}
}

func TestParseDiff(t *testing.T) {
	got := parseDiff("diff --git a/a b.txt b/a b.txt\nindex 1..2\n--- a/a b.txt\n+++ b/a b.txt\n@@ -1,2 +1,2 @@\n same\n--- old\n+++ new\n" +
		"diff --git a/x b/longer\nrename from x\nrename to longer\n")
	want := []diffFile{
		{"a b.txt", 1, 1, []diffBlock{{"hunk", "@@ -1,2 +1,2 @@\n"}, {"same", " same\n"}, {"del", "--- old\n"}, {"add", "+++ new\n"}}},
		{"longer", 0, 0, []diffBlock{{"hunk", "rename from x\n"}}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestGraph(t *testing.T) {
	pl := viewtest.Plan(5, 0)
	if g := layOut(pl, make([]phase, 5)); g != nil {
		t.Errorf("a chain has the graph %+v", g)
	}
	pl.Phases[1].DependenciesNamed = true
	pl.Phases[2].DependenciesNamed, pl.Phases[2].DependsOn = true, []string{"1", "1", "9"}
	if got, want := dependencies(pl), [][]int{nil, nil, {0}, {1, 2}, {3}}; !reflect.DeepEqual(got, want) {
		t.Errorf("the dependencies are %v, want %v", got, want)
	}
	pl.Phases[0].DependenciesNamed, pl.Phases[0].DependsOn = true, []string{"3"}
	if g := layOut(pl, make([]phase, 5)); len(g.Nodes) != 5 {
		t.Errorf("a cycle has the graph %+v", g)
	}
}

func TestTimelineLeavesOutPauses(t *testing.T) {
	s := viewtest.Start().Begin("1").Begin("2").Open("1", engine.Work).Open("2", engine.Work)
	s.Answer("1", engine.Answer{Outcome: engine.Done}).Answer("2", engine.Answer{Outcome: engine.Done})
	s.Now = s.Now.Add(24 * time.Hour)
	v := view.New(viewtest.Name, s.Open("2", engine.Fix).Events...)

	var got [][2]float64
	for _, row := range newTimeline([]phase{{history: v.Phase("1")}, {history: v.Phase("2")}}, true, s.Now.Add(time.Second)).Rows {
		for _, b := range row.Bars {
			got = append(got, [2]float64{b.X, b.Width})
		}
	}
	if want := [][2]float64{{0, 50}, {25, 50}, {75, 25}}; !reflect.DeepEqual(got, want) {
		t.Errorf("the bars are %v, want %v", got, want)
	}
}
