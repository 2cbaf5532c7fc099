package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"belay/internal/cli"
	"belay/internal/config"
	"belay/internal/plan/planfile"
)

const repoRoot = "../.."

func pages(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(repoRoot, "docs", "*.md"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no docs: %v", err)
	}
	return append(paths, filepath.Join(repoRoot, "README.md"))
}

// examples returns a page's code blocks in one language.
func examples(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(read(t, page), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// TestDocsWalkthroughs runs every shell line of the pages that are to be followed
// from top to bottom. A line must succeed, unless its comment names an exit code.
func TestDocsWalkthroughs(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the examples need a POSIX shell")
	}
	running := filepath.Join(repoRoot, "docs", "running.md")
	for page, plan := range map[string]string{
		"running.md":    examples(t, running, "markdown")[0],
		"ci.md":         read(t, "testdata/plans/rpk.md"),
		"guarantees.md": read(t, "testdata/plans/rpk.md"),
	} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			p := newSample(t, plan)
			for line := range strings.Lines(strings.Join(examples(t, filepath.Join(repoRoot, "docs", page), "sh"), "")) {
				want := 0
				if match := regexp.MustCompile(`# exit (\d+)`).FindStringSubmatch(line); match != nil {
					want, _ = strconv.Atoi(match[1])
				}
				cmd := p.command(line)
				if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want {
					t.Fatalf("%sexit status %d, want %d:\n%s", line, cmd.ProcessState.ExitCode(), want, out)
				}
			}
		})
	}
}

func TestDocsCommandsExist(t *testing.T) {
	for _, page := range pages(t) {
		if filepath.Base(page) == "commands.md" {
			continue
		}
		for _, example := range examples(t, page, "sh") {
			script, err := syntax.NewParser().Parse(strings.NewReader(example), page)
			if err != nil {
				t.Error(err)
				continue
			}
			for node := range syntax.Preorder(script) {
				call, ok := node.(*syntax.CallExpr)
				if !ok || len(call.Args) == 0 || call.Args[0].Lit() != "belay" {
					continue
				}
				args, err := expand.Fields(nil, call.Args[1:]...)
				if err != nil {
					continue
				}
				cmd, rest, err := cli.Root().Find(args)
				if err == nil {
					err = cmd.ParseFlags(rest)
				}
				if err == nil {
					err = cmd.ValidateArgs(cmd.Flags().Args())
				}
				if err != nil && args[0] != "completion" {
					t.Errorf("%s: belay %s: %v", page, strings.Join(args, " "), err)
				}
			}
		}
	}
}

func TestDocsPlansAndSettingsLoad(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	for _, page := range pages(t) {
		dir := t.TempDir()
		for _, example := range examples(t, page, "yaml") {
			if strings.Contains(example, "stages:") {
				continue
			}
			write(t, filepath.Join(dir, config.FileName), example)
			if _, err := config.Load(dir); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
		for _, example := range examples(t, page, "markdown") {
			if !strings.HasPrefix(example, "# ") {
				continue
			}
			write(t, filepath.Join(dir, "plan.md"), example)
			file, err := planfile.Load(dir, filepath.Join(dir, "plan.md"))
			if err == nil {
				err = file.Valid()
			}
			if err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	link, heading, punctuation := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`(?m)^#+ (.+)$`), regexp.MustCompile(`[^\w -]`)
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			text, err := os.ReadFile(target)
			if err != nil || anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(text), -1), func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}
