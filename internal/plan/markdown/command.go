package markdown

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Commands returns the code spans of a text that is nothing but code spans and
// the punctuation between them. With any prose in it, it holds no command.
func Commands(s string) []string {
	var commands []string
	for s != "" {
		code, rest, ok := CutCode(s)
		if !ok || code == "" {
			return nil
		}
		commands, s = append(commands, code), strings.TrimLeft(rest, ",;. \t")
	}
	return commands
}

// fenceCommands returns the commands of the shell fence that opens on line i,
// if one does.
func (d *Doc) fenceCommands(i int) []string {
	f, ok := d.fences[i]
	if !ok || !slices.Contains([]string{"", "sh", "bash", "zsh", "shell", "console"}, strings.ToLower(f.language)) {
		return nil
	}
	// In a transcript only the lines with a prompt, and those that continue them,
	// are commands.
	var typed strings.Builder
	goesOn := false
	for line := range strings.Lines(f.code) {
		command, prompted := strings.CutPrefix(line, "$ ")
		if goesOn {
			command = strings.TrimPrefix(line, "> ")
		} else if !prompted {
			continue
		}
		typed.WriteString(command)
		command = strings.TrimSpace(command)
		goesOn = strings.HasSuffix(command, `\`) || strings.HasSuffix(command, "&&") || strings.HasSuffix(command, "|")
	}
	if typed.Len() > 0 {
		return split(typed.String())
	}
	return split(f.code)
}

// split returns checks that all pass only if each command of a script does; a
// shell given the script whole would report only the last. Commands that need
// each other, as after a cd, stay in one check.
func split(script string) []string {
	// The parser recurses, so a script that is huge is left to the shell.
	const longest = 16 << 10
	whole := []string{"set -e\n" + strings.TrimSpace(script)}
	if len(script) > longest {
		return whole
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return whole
	}
	var commands, links []string
	for _, stmt := range file.Stmts {
		command := script[stmt.Pos().Offset():stmt.End().Offset()]
		if strings.Contains(command, "<<") {
			return whole
		}
		command = strings.TrimSuffix(command, ";")
		commands = append(commands, command)
		switch {
		case stmt.Background:
			command = "{ " + command + " }"
		case strings.Contains(command, "||"):
			command = "{ " + command + "; }"
		}
		links = append(links, command)
	}
	if len(commands) > 1 && slices.ContainsFunc(file.Stmts[:len(commands)-1], changesShell) {
		return []string{strings.Join(links, " && ")}
	}
	return commands
}

// changesShell reports whether the commands after a statement may need it to
// have run in the same shell.
func changesShell(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return stmt.Background || changesShell(cmd.X) || changesShell(cmd.Y)
	case *syntax.CallExpr:
		builtins := []string{"cd", "pushd", "popd", "source", ".", "set", "unset", "eval", "trap", "umask", "ulimit", "nvm"}
		return stmt.Background || len(cmd.Args) == 0 || slices.Contains(builtins, cmd.Args[0].Lit())
	default:
		return true
	}
}
