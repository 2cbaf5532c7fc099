package flow

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/inbox"
)

// A project is a work tree, with an agent that calls the hook from it.
type project struct {
	testing.TB
	git.Repo
	agent string
}

func newProject(t testing.TB) *project {
	t.Helper()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv(inbox.EnvStep, "")
	t.Setenv(inbox.EnvRoot, "")
	t.Setenv("CLAUDE_PROJECT_DIR", "")
	p := &project{TB: t, Repo: git.Repo{Root: t.TempDir()}}
	t.Chdir(t.TempDir())
	p.write(".git/HEAD", "ref: refs/heads/main\n")
	p.write("plan.md", planOf(1))
	p.write("README.md", "# Read me\n")
	var err error
	if p.Repo, err = git.Locate(p.Root); err != nil {
		t.Fatal(err)
	}
	return p
}

func planOf(phases int) string {
	var b strings.Builder
	b.WriteString("# Plan\n\n## Validation Commands\n- `test -e built`\n")
	for i := 1; i <= phases; i++ {
		fmt.Fprintf(&b, "\n### Task %d: Feature\n\n%s\n\n- [ ] Build it\n", i, strings.Repeat("Some words on what it is for. ", 20))
	}
	return b.String()
}

func (p *project) write(name, content string) {
	p.Helper()
	path := filepath.Join(p.Root, name)
	p.check(os.MkdirAll(filepath.Dir(path), 0o755))
	p.check(os.WriteFile(path, []byte(content), 0o644))
}

func (p *project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) must(report Report, err error) Report {
	p.Helper()
	p.check(err)
	return report
}

func (p *project) advance(pairs ...string) (Report, error) {
	var values []Record
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		values = append(values, Record{key, value})
	}
	return Advance(p.Context(), p.Repo, p.Root, values)
}

// reach starts a flow and takes it to a stage no later than 7.
func (p *project) reach(stage int) *project {
	p.Helper()
	mismatch := "mismatch=None"
	if stage == 4 {
		mismatch = "mismatch=there is no such file"
	}
	keys := map[int][]string{0: {"intent=a", "scope=b"}, 1: {"axes=c"}, 2: {"reality=d"}, 3: {mismatch}, 5: {"options=e"}, 6: {"workflow=plan.md"}}
	for report := p.must(Start(p.Repo)); *report.Stage != stage; {
		report = p.must(p.advance(keys[*report.Stage]...))
	}
	return p
}

// fails checks that an act is refused in the given words.
func (p *project) fails(want string) func(Report, error) {
	return func(_ Report, err error) {
		p.Helper()
		if exit.CodeOf(err) != exit.Refused || !strings.Contains(err.Error(), want) {
			p.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
}

type fields = map[string]any

func (p *project) payload(f fields) []byte {
	if f["cwd"] == nil {
		f["cwd"] = p.Root
	}
	data, err := json.Marshal(f)
	p.check(err)
	return data
}

// hook returns all that the hook says, and its refusal.
func (p *project) hook(payload []byte) (string, error) {
	p.Helper()
	var out bytes.Buffer
	err := Hook(p.agent, bytes.NewReader(payload), &out, &out)
	if err != nil && exit.CodeOf(err) != exit.Refused {
		p.Fatalf("%v ends in exit %d, which lets the tool run", err, exit.CodeOf(err))
	}
	return out.String(), err
}

func (p *project) say(prompt string) string {
	p.Helper()
	out, err := p.hook(p.payload(fields{"hook_event_name": "UserPromptSubmit", "prompt": prompt}))
	p.check(err)
	return out
}

// use makes the payload for "TOOL PATH", or for "$ LINE".
func (p *project) use(use string) []byte {
	name, arg, _ := strings.Cut(use, " ")
	input := fields{"file_path": arg, "prompt": arg}
	if name == "$" {
		name, input = "Bash", fields{"command": arg}
	}
	return p.payload(fields{"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": input})
}

func (p *project) passes(uses ...string) {
	p.Helper()
	for _, use := range uses {
		if out, err := p.hook(p.use(use)); err != nil || out != "" {
			p.Errorf("%s did not pass in silence: %s%v", use, out, err)
		}
	}
}

func (p *project) warns(uses ...string) {
	p.Helper()
	for _, use := range uses {
		if out, err := p.hook(p.use(use)); err != nil || !strings.Contains(out, "warning") {
			p.Errorf("%s did not pass with a warning: %s%v", use, out, err)
		}
	}
}

func (p *project) refuses(uses ...string) {
	p.Helper()
	for _, use := range uses {
		_, err := p.hook(p.use(use))
		if err == nil {
			p.Errorf("%s passed", use)
		} else if !strings.Contains(err.Error(), "belay abort") && !strings.Contains(err.Error(), "belay block") {
			p.Errorf("the refusal of %s names no way out: %v", use, err)
		}
	}
}
