package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// A sample is the scripts' project, for tests that a script cannot express. Its
// settings name the scripts' agent.
type sample struct {
	dir string
	env []string
}

func newSample(t *testing.T, plan string) sample {
	t.Helper()
	belay, lookErr := exec.LookPath("belay")
	agent, absErr := filepath.Abs("testdata/agent.sh")
	home := t.TempDir()
	s := sample{dir: filepath.Join(home, "repo")}
	if err := errors.Join(lookErr, absErr, os.CopyFS(s.dir, os.DirFS("testdata/project"))); err != nil {
		t.Fatal(err)
	}
	s.env = []string{"HOME=" + home, "WORK=" + home, "GORACE=atexit_sleep_ms=0", "PATH=" + filepath.Dir(belay) + ":" + toolbox(t)}
	write(t, filepath.Join(home, ".gitconfig"), gitconfig)
	write(t, filepath.Join(s.dir, "plan.md"), plan)
	write(t, filepath.Join(s.dir, "belay.yaml"), "agent_cmd: sh "+agent)
	if out, err := s.command("git init -q && git add -A && git commit -qm init").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return s
}

func (s sample) command(line string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}
