// Package demo holds a sample project, and a scripted agent that works through
// its plan. Nothing else about a demo is special: the engine, the checks and
// git are the real ones.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"

	"belay/internal/engine"
	"belay/internal/git"
	"belay/internal/inbox"
)

// Plan is the name of the sample's plan.
const Plan = "plan.md"

//go:embed sample.txtar
var sample []byte

// files returns the sample's files in a folder, by their names within it.
func files(folder string) map[string][]byte {
	found := map[string][]byte{}
	for _, f := range txtar.Parse(sample).Files {
		if name, ok := strings.CutPrefix(f.Name, folder+"/"); ok {
			found[name] = f.Data
		}
	}
	return found
}

func write(root string, files map[string][]byte) error {
	for name, data := range files {
		path := filepath.Join(root, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), fs.ModePerm); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// Create makes the sample project, as a repository in a new temporary folder.
func Create(ctx context.Context) (git.Repo, error) {
	dir, err := os.MkdirTemp("", "belay-demo-")
	if err != nil {
		return git.Repo{}, err
	}
	if err := write(dir, files("project")); err != nil {
		return git.Repo{}, err
	}
	return git.Init(ctx, dir, "belay demo", "demo@example.invalid")
}

// Act is the scripted agent: it does its part in a step of the sample's plan.
func Act(root, step, phase string, out io.Writer) error {
	part := files(step + "-" + phase)
	if len(part) == 0 {
		return fmt.Errorf("the script has no %s step for phase %s", step, phase)
	}
	if evidence, judges := part["verdict"]; judges {
		return inbox.Leave(root, inbox.Word{Verdict: &engine.Verdict{Passed: true, Evidence: []string{strings.TrimSpace(string(evidence))}}})
	}
	says := part["says"]
	delete(part, "says")
	if err := write(root, part); err != nil {
		return err
	}
	_, err := out.Write(says)
	return err
}
