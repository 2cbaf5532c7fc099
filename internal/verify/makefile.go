package verify

import (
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
