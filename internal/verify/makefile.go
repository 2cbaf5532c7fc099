package verify

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// makefileNames returns the names that make looks for, in its order.
func makefileNames() []string { return []string{"GNUmakefile", "makefile", "Makefile"} }

// A makefile is read only far enough to tell what a target runs. Both sides of
// a condition count.
type makefile struct {
	rules     []makeRule
	variables []makeVariable
	includes  []makeInclude
}

type makeRule struct {
	span
	targets, needs []string
	// recipe is shell, but for make's variables.
	recipe string
}

type makeVariable struct {
	span
	name, value string
}

type makeInclude struct {
	span
	names string
}

// loadMakefile reads a makefile with those that it includes, for a make that
// runs in dir. It returns their paths too.
func loadMakefile(file, dir string, read func(string) string) (m makefile, files []string) {
	const maxFiles = 64
	files = []string{file}
	for i := 0; i < len(files) && i < maxFiles; i++ {
		part := parseMakefile(read(files[i]))
		m.rules, m.variables = append(m.rules, part.rules...), append(m.variables, part.variables...)
		m.includes = append(m.includes, part.includes...)
		for _, include := range part.includes {
			for name := range strings.FieldsSeq(m.expand(include.names)) {
				if name = path.Join(dir, name); fs.ValidPath(name) && !slices.Contains(files, name) {
					files = append(files, name)
				}
			}
		}
	}
	return m, files
}

func parseMakefile(source string) makefile {
	var m makefile
	if source == "" {
		return m
	}
	inRule := false
	for _, at := range re(`(?:.*\\\r?\n)*.*\n?`).FindAllStringIndex(source, -1) {
		here := span{start: at[0], end: at[1]}
		line := strings.TrimRight(re(`\\\r?\n`).ReplaceAllString(source[at[0]:at[1]], " "), "\r\n")
		if inRule && strings.HasPrefix(line, "\t") {
			rule := &m.rules[len(m.rules)-1]
			rule.recipe += strings.TrimLeft(line, "\t @+-") + "\n"
			rule.end = here.end
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		if v := re(`^\s*(?:(?:export|override)\s+)*([\w.-]+)\s*[:?+!]*=\s*(.*)`).FindStringSubmatch(line); v != nil {
			m.variables = append(m.variables, makeVariable{here, v[1], strings.TrimSpace(v[2])})
			inRule = false
		} else if inc := re(`^ *[-s]?include\s+(.*\S)`).FindStringSubmatch(line); inc != nil {
			here.key = "include " + inc[1]
			m.includes = append(m.includes, makeInclude{here, inc[1]})
			inRule = false
		} else if r := re(`^([^\t:=][^:=]*)::?([^;=]*)(?:;(.*))?$`).FindStringSubmatch(line); r != nil {
			rule := makeRule{span: here, targets: strings.Fields(r[1]), needs: strings.Fields(r[2])}
			if r[3] != "" {
				rule.recipe = strings.TrimLeft(r[3], " @+-") + "\n"
			}
			m.rules = append(m.rules, rule)
			inRule = true
		}
	}
	return m
}

// reach returns the rules that making the targets may use. With no target, that
// is the first rule's.
func (m makefile) reach(targets ...string) []makeRule {
	if len(targets) == 0 {
		if i := slices.IndexFunc(m.rules, func(r makeRule) bool { return len(r.targets) > 0 && r.targets[0][0] != '.' }); i >= 0 {
			targets = m.rules[i].targets[:1]
		}
	}
	byTarget := map[string][]makeRule{}
	for _, rule := range m.rules {
		for _, target := range rule.targets {
			byTarget[target] = append(byTarget[target], rule)
		}
	}
	var reached []makeRule
	for queue := slices.Clone(targets); len(queue) > 0; queue = queue[1:] {
		for _, rule := range byTarget[queue[0]] {
			reached = append(reached, rule)
			queue = append(queue, strings.Fields(m.expand(strings.Join(rule.needs, " ")))...)
			for _, again := range re(`\$[({]MAKE[)}]((?: +[\w.:-]+)+)`).FindAllStringSubmatch(rule.recipe, -1) {
				queue = append(queue, strings.Fields(again[1])...)
			}
		}
		delete(byTarget, queue[0])
	}
	return reached
}

// compiles matches a line of a recipe that builds.
const compiles = ` -o |(^|\s)(cc|gcc|g\+\+|clang|javac|\$[({](CC|CXX)[)}]|(go|cargo|docker) build)\s`

// builds reports whether a rule makes something, and does not check it.
func (m makefile) builds(rule makeRule, target string) bool {
	if strings.ContainsAny(target, "./%$") || re(compiles).MatchString(rule.recipe) {
		return true
	}
	return !namesCheck(target) && (target == "all" || namesBuild(target) || strings.Contains(rule.recipe, "$@"))
}

// decisive returns the keys of the variables that decide what a rule checks:
// those of its recipe but for a compiler's, and any that is named for tests.
func (m makefile) decisive(rule makeRule) []string {
	var keys []string
	var use func(text string, all bool)
	use = func(text string, all bool) {
		for _, ref := range matches(text, makeReference) {
			if key := ref.key + "="; (all || strings.Contains(strings.ToLower(key), "test")) && !slices.Contains(keys, key) {
				keys = append(keys, key)
				for _, v := range m.variables {
					if v.name == ref.key {
						use(v.value, all)
					}
				}
			}
		}
	}
	for line := range strings.Lines(rule.recipe) {
		use(line, !re(compiles).MatchString(line))
	}
	use(strings.Join(rule.needs, " "), false)
	return keys
}

const makeReference = `\$[({]([\w.-]+)[)}]`

// expand turns a recipe into shell, as far as the file's own variables tell.
func (m makefile) expand(s string) string {
	const depth, maxSize = 3, 1 << 16
	for i := 0; i < depth && len(s) < maxSize; i++ {
		s = re(`\$\$|`+makeReference).ReplaceAllStringFunc(s, func(ref string) string {
			name := strings.Trim(ref, "$(){}")
			if name == "MAKE" {
				return "make"
			}
			if i := slices.IndexFunc(m.variables, func(v makeVariable) bool { return v.name == name }); i >= 0 {
				return m.variables[i].value
			}
			return ref
		})
	}
	return strings.ReplaceAll(s, "$$", "$")
}
