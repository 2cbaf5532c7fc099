// Package shell reads a command line, without running it, to tell what it
// would run, where, and which files it would write.
//
// It sees through quoting, variables set on the same line, subshells, nested
// shells and wrappers such as env and sudo. It does not open script files. That
// is enough to catch a mistake, not someone who hides what they do.
package shell

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unknown stands in a word for a part that only running the line would give.
const unknown = "\uFFFC"

// maxDepth bounds shells within shells.
const maxDepth = 8

// Known reports whether a word or a path was read whole.
func Known(word string) bool { return !strings.Contains(word, unknown) }

// A Script is a command line as it was read.
type Script struct {
	// Commands are all that the line may run, with wrappers taken off.
	Commands []Command
	// Redirects are the absolute paths to which output is sent.
	Redirects []string
	// Lone is set if the line is one command, with nothing around or within it.
	Lone bool
}

// A Command is one run of a program.
type Command struct {
	// Program is as it was written. See [Command.Name].
	Program string
	Args    []string
	// Dir is where it runs, and Env the variables that the line sets for it.
	Dir string
	Env []string
}

// Name returns the program's name, without its folder.
func (c Command) Name() string {
	name := c.Program[strings.LastIndexAny(c.Program, `/\`)+1:]
	return strings.TrimSuffix(strings.ToLower(name), ".exe")
}

// Operands returns the arguments that are not flags. The value of a flag is
// among them, if it is a word of its own.
func (c Command) Operands() []string {
	return slices.DeleteFunc(slices.Clone(c.Args), isFlag)
}

// Path returns the absolute path that an argument names.
func (c Command) Path(arg string) string { return resolve(c.Dir, arg) }

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

func resolve(dir, path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, unknown) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Parse reads a line that would be run in dir, which is absolute.
func Parse(line, dir string) (*Script, error) {
	file, err := parse(line)
	if err != nil {
		return nil, err
	}
	r := &reader{dir: dir, vars: map[string]string{}, out: &result{}}
	r.walk(file)
	r.out.Lone = lone(file) && len(r.out.Commands) == 1 && len(r.out.Redirects) == 0 && !r.out.wrapped
	return &r.out.Script, r.out.err
}

// Join returns the line that runs exactly argv.
func Join(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}

// parse accepts both of the shells that agents run commands in.
func parse(line string) (*syntax.File, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		if file, err := syntax.NewParser(syntax.Variant(syntax.LangZsh)).Parse(strings.NewReader(line), ""); err == nil {
			return file, nil
		}
	}
	return file, err
}

func lone(file *syntax.File) bool {
	if len(file.Stmts) != 1 || file.Stmts[0].Background {
		return false
	}
	call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	return ok && len(call.Assigns) == 0
}

// A result is what every reader of one line adds to.
type result struct {
	Script
	wrapped bool
	err     error
}

// A reader follows one shell through a line. A subshell gets a copy.
type reader struct {
	dir   string
	vars  map[string]string
	env   []string // exported on this line
	depth int
	out   *result
}

func (r *reader) subshell() *reader {
	sub := *r
	sub.vars, sub.env = maps.Clone(r.vars), slices.Clip(r.env)
	return &sub
}

func (r *reader) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell:
			r.subshell().list(node.Stmts)
		case *syntax.CmdSubst:
			r.subshell().list(node.Stmts)
		case *syntax.ProcSubst:
			r.subshell().list(node.Stmts)
		case *syntax.FuncDecl:
			r.subshell().walk(node.Body)
		case *syntax.Stmt:
			r.statement(node, "")
		case *syntax.DeclClause:
			for _, assign := range node.Args {
				r.walk(assign)
				if assign.Value != nil && assign.Name != nil {
					r.vars[assign.Name.Value] = r.literal(assign.Value)
					r.env = append(r.env, assign.Name.Value+"="+r.vars[assign.Name.Value])
				}
			}
		default:
			return true
		}
		return false
	})
}

func (r *reader) list(stmts []*syntax.Stmt) {
	for _, stmt := range stmts {
		r.statement(stmt, "")
	}
}

// statement reads one statement, given the text on its standard input. It
// returns the text that the statement plainly prints, which a shell further
// down a pipe would run.
func (r *reader) statement(stmt *syntax.Stmt, input string) (output string) {
	for _, redirect := range stmt.Redirs {
		r.walk(redirect)
		if text, ok := r.redirect(redirect); ok {
			input = text
		}
	}
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		r.walk(cmd)
		return r.call(cmd, input)
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			return r.subshell().statement(cmd.Y, r.subshell().statement(cmd.X, input))
		}
		r.walk(cmd)
	default:
		r.walk(cmd)
	}
	return ""
}

// redirect notes a file that is written, or returns the text that is fed in.
func (r *reader) redirect(redirect *syntax.Redirect) (input string, ok bool) {
	target := r.literal(redirect.Word)
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		text, _ := expand.Document(r.config(), redirect.Hdoc)
		return text, true
	case syntax.WordHdoc:
		return target, true
	case syntax.RdrIn, syntax.DplIn:
		return "", false
	case syntax.DplOut:
		if strings.Trim(target, "0123456789-") == "" {
			return "", false
		}
	}
	if !slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, target) {
		r.out.Redirects = append(r.out.Redirects, resolve(r.dir, target))
	}
	return "", false
}

func (r *reader) call(call *syntax.CallExpr, input string) (output string) {
	env := slices.Clip(r.env)
	for _, assign := range call.Assigns {
		switch {
		case assign.Name == nil:
		case len(call.Args) == 0:
			r.vars[assign.Name.Value] = r.literal(assign.Value)
		default:
			env = append(env, assign.Name.Value+"="+r.literal(assign.Value))
		}
	}
	var words []string
	for _, word := range call.Args {
		fields, err := expand.Fields(r.config(), word)
		if err != nil {
			fields = []string{unknown}
		}
		words = append(words, fields...)
	}
	if len(words) == 0 {
		return ""
	}
	c := Command{Program: words[0], Args: words[1:], Dir: r.dir, Env: env}
	r.run(c, input)
	switch c.Name() {
	case "echo", "printf":
		return strings.ReplaceAll(strings.Join(c.Operands(), " "), `\n`, "\n")
	case "cat":
		return input
	}
	return ""
}

func (r *reader) literal(word *syntax.Word) string {
	text, err := expand.Literal(r.config(), word)
	if err != nil {
		return unknown
	}
	return text
}

// config expands words with what the line itself has set. It matches no globs.
func (r *reader) config() *expand.Config {
	return &expand.Config{
		Env: expand.FuncEnviron(r.variable),
		CmdSubst: func(w io.Writer, subst *syntax.CmdSubst) error {
			_, err := io.WriteString(w, r.substitute(subst))
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
	}
}

// maxValue bounds a variable, which a short line could double without end.
const maxValue = 4096

func (r *reader) variable(name string) string {
	if value, ok := r.vars[name]; ok && len(value) <= maxValue {
		return value
	}
	switch name {
	case "IFS":
		return " \t\n"
	case "PWD":
		return r.dir
	case "HOME":
		return os.Getenv(name)
	case "TMPDIR":
		return os.TempDir()
	}
	return unknown
}

// substitute returns what $(...) gives, for the few commands that show it.
func (r *reader) substitute(subst *syntax.CmdSubst) string {
	if len(subst.Stmts) != 1 {
		return unknown
	}
	call, ok := subst.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok {
		return unknown
	}
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = word.Lit()
	}
	switch line := strings.Join(words, " "); {
	case line == "pwd":
		return r.dir
	case line == "mktemp -d":
		return filepath.Join(os.TempDir(), "tmp.XXXXXXXXXX")
	case strings.HasPrefix(line, "which "), strings.HasPrefix(line, "command -v "):
		return words[len(words)-1]
	}
	return unknown
}
