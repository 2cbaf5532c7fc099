package shell

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// ReadOnly reports whether the line plainly changes nothing. Whatever is not
// known to be harmless makes it false.
func (s *Script) ReadOnly() bool {
	return len(s.Redirects) == 0 && !slices.ContainsFunc(s.Commands, func(c Command) bool { return !c.ReadOnly() })
}

// ReadOnly reports whether the command plainly changes nothing.
func (c Command) ReadOnly() bool {
	// A program of the project's own can bear any name, and a variable can make
	// a harmless program run another.
	if dir, _ := path.Split(c.Program); dir != "" && !among(dir, "/bin/ /usr/bin/") {
		return false
	}
	if slices.ContainsFunc(c.Env, func(entry string) bool { return !strings.HasPrefix(entry, "LC_") && !strings.HasPrefix(entry, "LANG=") }) {
		return false
	}
	if among(c.Name(), "cat head tail ls wc nl cut tr tac rev column grep egrep fgrep diff cmp comm jq stat du od strings"+
		" pwd cd echo printf true false : test [ which type basename dirname realpath readlink whoami uname") {
		return true
	}
	// The rest can write, given the right argument, so all must be in view.
	if !Known(strings.Join(c.Args, "")) {
		return false
	}
	switch c.Name() {
	case "git":
		return c.Git().readOnly()
	case "command":
		return true // with -v, as any other is a wrapper
	case "rg":
		return !hasFlag(c.Args, "", "--pre --hostname-bin")
	case "fd":
		return !hasFlag(c.Args, "xX", "--exec --exec-batch")
	case "find":
		return !hasFlag(c.Args, "", "-delete -exec -execdir -ok -okdir -fls -fprint -fprint0 -fprintf")
	case "sort":
		return !hasFlag(c.Args, "o", "--output --compress-program")
	case "tree":
		return !hasFlag(c.Args, "oR", "")
	case "file":
		return !hasFlag(c.Args, "C", "--compile")
	case "uniq":
		return len(c.Operands()) <= 1
	case "sed":
		return printsLines(c)
	}
	return false
}

// hasFlag reports whether args hold one of the letters, alone or in a cluster,
// or one of the space-separated names.
func hasFlag(args []string, letters, names string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return among(name, names) || isFlag(arg) && arg[1] != '-' && strings.ContainsAny(arg, letters)
	})
}

// printsLines reports whether a sed command only picks lines, as in
// `sed -n '1,80p;/^func/p' FILE`.
func printsLines(sed Command) bool {
	operands := sed.Operands()
	if len(operands) == 0 || slices.ContainsFunc(sed.Args, func(arg string) bool { return isFlag(arg) && !among(arg, "-n -E -r -nE --quiet") }) {
		return false
	}
	// Between slashes is a pattern. All else must be an address, p or q.
	for i, part := range strings.Split(operands[0], "/") {
		if i%2 == 0 && strings.Trim(part, "0123456789,$+; pq") != "" || strings.HasSuffix(part, `\`) {
			return false
		}
	}
	return true
}

// Written returns the absolute paths that the line is seen to write or remove.
// They may hold globs.
func (s *Script) Written() []string {
	paths := slices.Clone(s.Redirects)
	for _, c := range s.Commands {
		for _, arg := range c.written() {
			paths = append(paths, c.Path(arg))
		}
	}
	return paths
}

func (c Command) written() []string {
	operands := c.Operands()
	switch c.Name() {
	case "rm", "unlink", "shred", "tee", "truncate", "sponge", "ed", "ex", "patch":
		return operands
	case "sed", "perl", "ruby", "awk", "gawk":
		if hasFlag(c.Args, "i", "--in-place") {
			return operands
		}
	case "mv":
		if len(operands) > 1 {
			return slices.Concat(operands[:len(operands)-1], c.copies(operands))
		}
	case "cp", "install", "ln", "rsync":
		if len(operands) > 1 {
			return c.copies(operands)
		}
	case "dd":
		for _, arg := range c.Args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				return []string{file}
			}
		}
	case "git":
		if g := c.Git(); among(g.Verb, "rm mv") {
			return Command{Program: g.Verb, Args: g.Args, Dir: g.Dir}.written()
		}
	}
	return nil
}

// copies returns where the sources among operands end up.
func (c Command) copies(operands []string) []string {
	sources, target := operands[:len(operands)-1], operands[len(operands)-1]
	if info, err := os.Stat(c.Path(target)); err != nil || !info.IsDir() {
		return []string{target}
	}
	paths := make([]string, len(sources))
	for i, source := range sources {
		paths[i] = filepath.Join(target, filepath.Base(source))
	}
	return paths
}
