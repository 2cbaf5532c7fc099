package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
)

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if d := diff.Diff(path, got, "generated", []byte(reference(tree()))); d != nil {
		t.Errorf("the reference is stale. Run: go generate ./internal/gendocs\n%s", d)
	}
}

func TestEveryCommandIsCovered(t *testing.T) {
	dir, page := t.TempDir(), reference(tree())
	if err := run([]string{"package", dir}); err != nil {
		t.Fatal(err)
	}
	for _, cmd := range tree().Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		if !strings.Contains(page, "\n## "+cmd.CommandPath()+"\n") {
			t.Errorf("the reference lacks %s: has it no group?", cmd.Name())
		}
		if _, err := os.Stat(filepath.Join(dir, "man", "belay-"+cmd.Name()+".1")); err != nil {
			t.Error(err)
		}
	}
	if scripts, _ := os.ReadDir(filepath.Join(dir, "completions")); len(scripts) != 4 {
		t.Errorf("completions: %v", scripts)
	}
}

func TestHelpStaysText(t *testing.T) {
	got := markdown("Finds docs/*_plan.md or `a_b` in <root>:\n  a   *\n  b   _\n\nEnd.")
	if want := "Finds docs/\\*\\_plan.md or `a_b` in \\<root>:\n\n```text\n  a   *\n  b   _\n```\n\nEnd."; got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
