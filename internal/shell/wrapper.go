package shell

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// A wrapper is a program that runs the rest of its arguments.
type wrapper struct {
	valued string // its flags that take the next word
	chdir  string // those of them that name a folder to run in
	skip   int    // operands of its own, before the command
}

func wrapperOf(c Command) (wrapper, bool) {
	switch c.Name() {
	case "builtin", "nohup", "setsid", "busybox", "unbuffer", "noglob", "caffeinate":
		return wrapper{}, true
	case "command":
		return wrapper{}, len(c.Args) > 0 && c.Args[0] != "-v" && c.Args[0] != "-V"
	case "exec":
		return wrapper{valued: "-a"}, true
	case "env":
		return wrapper{valued: "-u --unset -C --chdir", chdir: "-C --chdir"}, true
	case "sudo", "doas":
		return wrapper{valued: "-u --user -g --group -h -p -C -R -T -D --chdir", chdir: "-D --chdir"}, true
	case "nice", "ionice":
		return wrapper{valued: "-n --adjustment -c"}, true
	case "time":
		return wrapper{valued: "-f -o"}, true
	case "stdbuf":
		return wrapper{valued: "-i -o -e"}, true
	case "timeout":
		return wrapper{valued: "-k --kill-after -s --signal", skip: 1}, true
	case "flock":
		return wrapper{valued: "-w -E", skip: 1}, true
	case "xargs":
		return wrapper{valued: "-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter"}, true
	case "npx", "bunx", "pnpx", "uvx":
		return wrapper{valued: "-p --package --from"}, true
	case "npm", "pnpm", "yarn", "bundle":
		return wrapper{skip: 1}, len(c.Args) > 0 && among(c.Args[0], "exec dlx")
	case "uv", "poetry", "pipx":
		return wrapper{skip: 1}, len(c.Args) > 0 && c.Args[0] == "run"
	case "python", "python3":
		return wrapper{}, len(c.Args) > 0 && c.Args[0] == "-m"
	}
	return wrapper{}, false
}

// among reports whether word is one of the space-separated words of list.
func among(word, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// inner returns the command that the wrapper c runs, if it runs one.
func (w wrapper) inner(c Command) (Command, bool) {
	for args := c.Args; len(args) > 0; args = args[1:] {
		name, value, joined := strings.Cut(args[0], "=")
		switch {
		case isFlag(name):
			if !joined && among(name, w.valued) && len(args) > 1 {
				args = args[1:]
				value = args[0]
			}
			if among(name, w.chdir) {
				c.Dir = c.Path(value)
			}
		case joined && !strings.Contains(name, " "):
			c.Env = append(slices.Clip(c.Env), args[0])
		case w.skip > 0:
			w.skip--
		default:
			c.Program, c.Args = args[0], args[1:]
			if strings.Contains(c.Program, " ") && !strings.HasPrefix(c.Program, "/") { // env -S, flock -c
				c.Program, c.Args = "eval", args
			}
			return c, true
		}
	}
	return c, false
}

// run notes a command, or what it stands for.
func (r *reader) run(c Command, input string) {
	for {
		w, ok := wrapperOf(c)
		if !ok {
			break
		}
		inner, ok := w.inner(c)
		if !ok {
			break
		}
		if c.Name() == "xargs" {
			inner.Args = slices.Concat(inner.Args, strings.Fields(input), []string{unknown})
		}
		c, r.out.wrapped = inner, true
	}
	switch c.Name() {
	case "cd", "pushd", "popd":
		r.dir = r.destination(c)
	case "eval":
		r.nested(strings.Join(c.Args, " "))
		return
	case "sh", "bash", "zsh", "dash", "ksh", "fish":
		if line, ok := shellLine(c, input); ok {
			sub := r.subshell()
			sub.dir, sub.env = c.Dir, c.Env
			sub.nested(line)
			return
		}
	case "find":
		r.executed(c)
	case "git":
		if line, ok := c.Git().shellLine(); ok {
			r.subshell().nested(line)
		}
	}
	r.out.Commands = append(r.out.Commands, c)
}

func (r *reader) destination(c Command) string {
	switch operands := c.Operands(); {
	case len(operands) == 0 && c.Name() == "cd":
		return r.variable("HOME")
	case len(operands) == 0, operands[0] == "-":
		return unknown
	default:
		return c.Path(operands[0])
	}
}

// shellLine returns the line that a shell is given to run: after -c, or else
// on its standard input.
func shellLine(c Command, input string) (string, bool) {
	given := false
	for args := c.Args; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case strings.HasPrefix(arg, "--"):
		case !isFlag(arg):
			return arg, given
		default:
			given = given || strings.Contains(arg, "c")
			if strings.HasSuffix(arg, "o") && len(args) > 1 { // -o pipefail
				args = args[1:]
			}
		}
	}
	return input, input != ""
}

func (r *reader) nested(line string) {
	r.out.wrapped = true
	file, err := parse(line)
	if r.depth == maxDepth {
		err = errors.New("too many shells within shells")
	}
	if r.out.err = cmp.Or(r.out.err, err); r.out.err != nil {
		return
	}
	r.depth++
	r.walk(file)
	r.depth--
}

// executed notes the commands that find runs.
func (r *reader) executed(find Command) {
	for args := find.Args; len(args) > 1; args = args[1:] {
		if !among(args[0], "-exec -execdir -ok -okdir") {
			continue
		}
		end := slices.IndexFunc(args[2:], func(arg string) bool { return arg == ";" || arg == "+" })
		if end < 0 {
			return
		}
		r.subshell().run(Command{Program: args[1], Args: args[2 : 2+end], Dir: find.Dir, Env: find.Env}, "")
		args = args[2+end:]
	}
}
