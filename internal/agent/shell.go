package agent

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/exit"
	"belay/internal/proc"
)

// shellName is the name of an agent that is a shell line.
const shellName = "command"

func findShell(line string) (*Agent, error) {
	argv := proc.Shell(line)
	shell, err := exec.LookPath(argv[0])
	if err != nil {
		return nil, exit.NoAgent.Errorf("The agent's command needs %s, which is not on your PATH. Nothing was changed.\n"+
			"Install it, or choose an agent with --agent.", argv[0])
	}
	argv[0] = shell
	if program := firstProgram(line); program != "" && missing(program) {
		return nil, exit.NoAgent.Errorf("The agent's command starts with %q, which was not found. Nothing was changed.\n"+
			"Install it, or mend --agent-cmd.", program)
	}
	return &Agent{adapter: adapter{name: shellName, prepare: prepareShell}, argv: argv}, nil
}

func prepareShell(l *launch) error {
	if l.Model != "" {
		l.Env = append(l.Env, "BELAY_MODEL="+l.Model)
	}
	return nil
}

// firstProgram returns the program without which a shell line cannot begin, or
// "" if only running the line would tell.
func firstProgram(line string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || len(file.Stmts) == 0 {
		return ""
	}
	for stmt := file.Stmts[0]; !stmt.Negated; {
		switch cmd := stmt.Cmd.(type) {
		case *syntax.BinaryCmd:
			if cmd.Op == syntax.OrStmt {
				return ""
			}
			stmt = cmd.X
		case *syntax.CallExpr:
			if len(cmd.Assigns) > 0 || len(cmd.Args) == 0 {
				return ""
			}
			// A relative path starts in the step's folder, and belay is put on the
			// PATH for the step.
			word := cmd.Args[0].Lit()
			if word == "belay" || strings.ContainsAny(word, `~*?[\`) || strings.Contains(word, "/") && !filepath.IsAbs(word) {
				return ""
			}
			return word
		default:
			return ""
		}
	}
	return ""
}

func missing(program string) bool {
	if _, err := exec.LookPath(program); err == nil {
		return false
	}
	// Only the shell knows what is built into it.
	result, err := proc.Run(context.Background(), proc.Spec{Argv: append(proc.Shell(`command -v -- "$1"`), "sh", program)})
	return err == nil && !result.OK()
}
