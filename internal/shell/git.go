package shell

import (
	"slices"
	"strings"
)

// A Git is a command line of git's, read past the options that precede its verb.
type Git struct {
	// Verb is empty if the command is not git's.
	Verb string
	Args []string
	// Dir is a folder within the repository on which it acts.
	Dir string

	configured bool // by -c, which can make any verb run a program
}

// Git reads the command as one of git's.
func (c Command) Git() Git {
	if verb, ok := strings.CutPrefix(c.Name(), "git-"); ok {
		return Git{Verb: verb, Args: c.Args, Dir: c.Dir}
	}
	if c.Name() != "git" {
		return Git{}
	}
	g, gitDir, aliases := Git{Dir: c.Dir}, "", map[string]string{}
	for _, entry := range c.Env {
		if value, ok := strings.CutPrefix(entry, "GIT_DIR="); ok {
			gitDir = value
		}
	}
	args := c.Args
	for ; len(args) > 0 && isFlag(args[0]); args = args[1:] {
		name, value, joined := strings.Cut(args[0], "=")
		if !joined && among(name, "-C -c --git-dir --work-tree --namespace --config-env") && len(args) > 1 {
			args = args[1:]
			value = args[0]
		}
		switch name {
		case "-C":
			g.Dir = resolve(g.Dir, value)
		case "--git-dir":
			gitDir = value
		case "-c", "--config-env":
			key, meaning, _ := strings.Cut(value, "=")
			aliases[key], g.configured = meaning, true
		}
	}
	if gitDir != "" {
		g.Dir = resolve(g.Dir, gitDir)
	}
	if len(args) == 0 {
		return g
	}
	if words := strings.Fields(aliases["alias."+args[0]]); len(words) > 0 {
		args = append(words, args[1:]...)
	}
	g.Verb, g.Args = args[0], args[1:]
	return g
}

// Pushes reports whether it sends commits to another repository.
func (g Git) Pushes() bool {
	return among(g.Verb, "push send-pack") || g.Verb == "subtree" && slices.Contains(g.Args, "push")
}

// shellLine returns the shell line that git is asked to run, if there is one.
func (g Git) shellLine() (string, bool) {
	if program, ok := strings.CutPrefix(g.Verb, "!"); ok {
		return program + " " + strings.Join(g.Args, " "), true
	}
	if i := slices.Index(g.Args, "foreach"); g.Verb == "submodule" && i >= 0 {
		return strings.Join(Command{Args: g.Args[i+1:]}.Operands(), " "), true
	}
	return "", false
}

func (g Git) readOnly() bool {
	if g.configured || hasFlag(g.Args, "O", "--output --open-files-in-pager --ext-diff") {
		return false
	}
	switch g.Verb {
	case "status", "log", "show", "diff", "grep", "blame", "shortlog", "describe",
		"ls-files", "ls-tree", "cat-file", "rev-parse", "rev-list", "merge-base", "check-ignore":
		return true
	case "branch", "tag", "remote":
		return !slices.ContainsFunc(g.Args, func(arg string) bool { return !among(arg, "-a -r -v -vv -l --all --list --show-current") })
	}
	return false
}
