// Gendocs writes what follows from belay's tree of commands. It is a program
// of its own so that belay does not link a man page writer.
//
//	gendocs reference FILE   the command reference, in Markdown
//	gendocs package DIR      man pages in DIR/man, completions in DIR/completions
package main

//go:generate go run . reference ../../docs/commands.md

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"belay/internal/cli"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "gendocs:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "reference":
		return os.WriteFile(args[1], []byte(reference(tree())), 0o644)
	case len(args) == 2 && args[0] == "package":
		return errors.Join(
			writeManPages(tree(), filepath.Join(args[1], "man")),
			writeCompletions(tree(), filepath.Join(args[1], "completions")),
		)
	}
	return errors.New("usage: gendocs reference FILE | gendocs package DIR")
}

// tree returns the commands as a user sees them, with those that cobra adds.
func tree() *cobra.Command {
	root := cli.Root()
	root.InitDefaultCompletionCmd()
	root.DisableAutoGenTag = true
	return root
}

func writeManPages(root *cobra.Command, dir string) error {
	// A page must not outlive its command.
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	escapeHelp(root)
	return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "belay", Manual: "belay manual"}, dir)
}

// escapeHelp readies help for the man page writer, which reads it as Markdown.
func escapeHelp(cmd *cobra.Command) {
	cmd.Long = markdown(cmd.Long)
	for _, sub := range cmd.Commands() {
		escapeHelp(sub)
	}
}

// markdown turns help into Markdown that reads the same: a run of indented
// lines keeps its layout, and nothing outside a code span is markup.
func markdown(help string) string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`)
	var b strings.Builder
	fenced := false
	for line := range strings.Lines(help) {
		line = strings.TrimSuffix(line, "\n")
		if indented := strings.HasPrefix(line, "  "); indented && !fenced {
			b.WriteString("\n```text\n")
			fenced = true
		} else if !indented && fenced {
			b.WriteString("```\n\n")
			fenced = false
		}
		pieces := strings.Split(line, "`")
		for i := 0; i < len(pieces) && !fenced; i += 2 {
			pieces[i] = escape.Replace(pieces[i])
		}
		b.WriteString(strings.Join(pieces, "`") + "\n")
	}
	if fenced {
		b.WriteString("```\n")
	}
	return strings.TrimSpace(strings.ReplaceAll(b.String(), "\n\n\n", "\n\n"))
}

func writeCompletions(root *cobra.Command, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(dir, "belay.bash"), true),
		root.GenZshCompletionFile(filepath.Join(dir, "belay.zsh")),
		root.GenFishCompletionFile(filepath.Join(dir, "belay.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(dir, "belay.ps1")),
	)
}
