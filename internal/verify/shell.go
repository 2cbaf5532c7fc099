package verify

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unknown stands for a part of a word that only running the shell would tell.
const unknown = "\x00"

// A call is one simple command of a shell script.
type call struct {
	// dir is where it runs, and args its words, less wrappers such as env.
	dir  string
	args []string
	// observed says that it is given input or that its output is looked at, as
	// with a program under test.
	observed bool
}

// calls returns the commands of a script that starts in dir, as far as they can
// be read. Self is the script's own path, if it is a file.
func calls(source, dir, self string) []call {
	r := shellReader{dir: dir, variables: map[string][]string{"0": {"/" + self}, "BASH_SOURCE": {"/" + self}, "PWD": {"/" + dir}}}
	source = strings.ReplaceAll(source, "\r\n", "\n")
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		if err != nil {
			break
		}
		r.walk(stmt, false)
	}
	return r.calls
}

// resolve returns the path of a word of a call. Within a call, "/" is the root.
func (c call) resolve(word string) string {
	if i := strings.LastIndex(word, unknown+"/"); i >= 0 {
		word = word[i+1:] // Most often the root, in a variable.
	}
	if rest, ok := strings.CutPrefix(word, "/"); ok {
		return path.Clean(rest)
	}
	return path.Join(c.dir, word)
}

type shellReader struct {
	dir       string
	variables map[string][]string
	calls     []call
}

func (r *shellReader) walk(node syntax.Node, observed bool) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			if !observed && slices.ContainsFunc(n.Redirs, observes) {
				r.walk(n, true)
				return false
			}
		case *syntax.Subshell:
			r.subshell(n.Stmts, observed)
			return false
		case *syntax.CmdSubst:
			r.subshell(n.Stmts, true)
			return false
		case *syntax.BinaryCmd:
			if n.Op == syntax.Pipe || n.Op == syntax.PipeAll {
				r.subshell([]*syntax.Stmt{n.X, n.Y}, true)
				return false
			}
		case *syntax.WordIter:
			r.variables[n.Name.Value] = r.words(n.Items...)
		case *syntax.Assign:
			if n.Name != nil && n.Value != nil {
				r.variables[n.Name.Value] = r.words(n.Value)
			}
		case *syntax.CallExpr:
			r.call(n.Args, observed)
		}
		return true
	})
}

func observes(r *syntax.Redirect) bool {
	return r.Op != syntax.DplOut && r.Word != nil && r.Word.Lit() != "/dev/null" && !strings.HasSuffix(r.Word.Lit(), ".log")
}

func (r *shellReader) subshell(stmts []*syntax.Stmt, observed bool) {
	dir := r.dir
	for _, stmt := range stmts {
		r.walk(stmt, observed)
	}
	r.dir = dir
}

// call records a command once for each value of a loop's variable in it.
func (r *shellReader) call(words []*syntax.Word, observed bool) {
	values, rounds := make([][]string, len(words)), 0
	for i, word := range words {
		values[i] = r.words(word)
		rounds = max(rounds, len(values[i]))
	}
	for round := range rounds {
		c := call{dir: r.dir, observed: observed}
		for _, value := range values {
			c.args = append(c.args, value[min(round, len(value)-1)])
		}
		switch c.args = unwrap(c.args); {
		case len(c.args) > 1 && oneOf(c.args[0], "cd", "pushd"):
			if to := c.args[len(c.args)-1]; to != unknown {
				r.dir = c.resolve(to)
			}
		case len(c.args) > 0:
			r.calls = append(r.calls, c)
		}
	}
}

// words returns the values that the words may have, at least one for each.
func (r *shellReader) words(words ...*syntax.Word) []string {
	var values []string
	for _, word := range words {
		values = append(values, r.join(word.Parts)...)
	}
	return values
}

func (r *shellReader) join(parts []syntax.WordPart) []string {
	const maxValues, maxWord = 64, 4096
	values := []string{""}
	for _, part := range parts {
		var longer []string
		for _, next := range r.part(part) {
			for _, value := range values {
				longer = append(longer, (value + next)[:min(len(value)+len(next), maxWord)])
			}
		}
		values = longer[:min(len(longer), maxValues)]
	}
	return values
}

func (r *shellReader) part(part syntax.WordPart) []string {
	switch p := part.(type) {
	case *syntax.Lit:
		return []string{strings.ReplaceAll(p.Value, `\ `, " ")}
	case *syntax.SglQuoted:
		return []string{p.Value}
	case *syntax.DblQuoted:
		return r.join(p.Parts)
	case *syntax.ParamExp:
		if p.Param != nil && p.Exp == nil && len(r.variables[p.Param.Value]) > 0 {
			return r.variables[p.Param.Value]
		}
	case *syntax.CmdSubst:
		// Scripts find their neighbours by $(dirname "$0") and $(cd there && pwd).
		inner := shellReader{dir: r.dir, variables: r.variables}
		for _, stmt := range p.Stmts {
			inner.walk(stmt, true)
		}
		for _, c := range inner.calls {
			if c.args[0] == "pwd" {
				return []string{"/" + c.dir}
			}
		}
		if len(inner.calls) == 1 && inner.calls[0].args[0] == "dirname" {
			args := inner.calls[0].args
			return []string{"/" + path.Dir(inner.calls[0].resolve(args[len(args)-1]))}
		}
	}
	return []string{unknown}
}

// unwrap drops the commands that only run another.
func unwrap(args []string) []string {
	for len(args) > 0 {
		switch name := path.Base(args[0]); {
		case oneOf(name, "env", "exec", "command", "time", "timeout", "nice", "nohup", "xvfb-run", "cross-env", "npx", "bunx", "c8", "nyc"):
			args = args[1:]
		case len(args) > 1 && oneOf(name+" "+args[1], "uv run", "poetry run", "pdm run", "pipenv run", "hatch run", "bundle exec", "npm exec", "pnpm exec", "yarn exec", "coverage run"):
			args = args[2:]
		default:
			return args
		}
		for len(args) > 0 && re(`^(-|\d|\w+=)`).MatchString(args[0]) {
			args = args[1:]
		}
	}
	return nil
}
