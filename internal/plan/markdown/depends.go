package markdown

import (
	"slices"
	"strings"

	"belay/internal/plan"
	"belay/internal/text"
)

// A dependency is a "Depends on" line.
type dependency struct {
	phase, line int
	value       string
}

var (
	remark     = Pattern(`\([^()\d]*\)`)
	separators = Pattern(`\s*(?:[,;&+]|\band\b)\s*`)
	rangeSign  = Pattern(`\s*(?:–|—|\.\.|-|\bto\b|\bthrough\b)\s*`)
)

// A resolver turns "Depends on" lines into phases.
type resolver struct {
	index map[string]int // by key
	noun  string
	// budget bounds how many phases all the lines may name, as each of a
	// thousand short ranges can name a thousand.
	budget int
}

// key is an id as people vary it: "03" is "3".
func key(id string) string {
	id = strings.ToLower(id)
	for len(id) > 1 && id[0] == '0' && isDigit(id[1]) {
		id = id[1:]
	}
	return id
}

// resolve gives the phases their dependencies. The noun is the plan's own word
// for a phase.
func (r *Reader) resolve(noun string) {
	if len(r.depends) == 0 {
		return
	}
	phases := r.Plan.Phases
	res := resolver{index: map[string]int{}, noun: noun, budget: 2_000_000}
	for i, p := range phases {
		res.index[key(p.ID)] = i
	}
	needs, lines, vague := map[int][]int{}, map[int]int{}, map[int]bool{}
	for _, d := range r.depends {
		found, unknown, plain := res.list(d.value)
		if unknown != "" {
			r.reportIn(d.phase, plan.Warnf(d.line, "unknown dependency: this plan has no phase %s, so phase %s waits for every earlier phase",
				unknown, phases[d.phase].ID))
		}
		needs[d.phase], lines[d.phase] = append(needs[d.phase], found...), d.line
		vague[d.phase] = vague[d.phase] || !plain
	}
	for i, found := range needs {
		if vague[i] {
			delete(needs, i)
			continue
		}
		slices.Sort(found)
		phases[i].DependenciesNamed = true
		for _, j := range slices.Compact(found) {
			phases[i].DependsOn = append(phases[i].DependsOn, phases[j].ID)
		}
	}
	if loop := cycle(len(phases), needs); loop != nil {
		ids := make([]string, len(loop))
		for k, i := range loop {
			ids[k] = phases[i].ID
		}
		// The earliest phase of a cycle is one that names a later.
		first := slices.Min(loop)
		r.reportIn(first, plan.Errorf(lines[first],
			`dependency cycle: these phases wait for each other: %s (one with no "Depends on" line waits for every earlier phase); remove a dependency`,
			text.List(ids)))
	}
}

// list reads a list of phases and ranges. If it is not plainly one, the result
// says so, with the id that the plan lacks if that was the cause.
func (res *resolver) list(value string) (found []int, unknown string, plain bool) {
	const longest = 4096
	if len(value) > longest {
		return nil, "", false
	}
	value = strings.Trim(remark().ReplaceAllString(strings.ToLower(value), ""), "*_`. \t")
	if slices.Contains([]string{"none", "nothing", "n/a", "-", "—"}, value) {
		return nil, "", true
	}
	for _, part := range separators().Split(value, -1) {
		if part == "" {
			continue
		}
		from, to, ok := res.span(part)
		if res.budget -= to - from + 1; !ok || res.budget < 0 {
			if id, rest := cutID(res.bare(part)); !ok && rest == "" {
				unknown = id
			}
			return nil, unknown, false
		}
		for i := from; i <= to; i++ {
			found = append(found, i)
		}
	}
	return found, "", len(found) > 0
}

// span reads one phase or a range of them. Ids may hold hyphens themselves.
func (res *resolver) span(part string) (from, to int, ok bool) {
	if i, ok := res.index[key(res.bare(part))]; ok {
		return i, i, true
	}
	for _, sign := range rangeSign().FindAllStringIndex(part, 8) {
		from, okFrom := res.index[key(res.bare(part[:sign[0]]))]
		to, okTo := res.index[key(res.bare(part[sign[1]:]))]
		if okFrom && okTo && from <= to {
			return from, to, true
		}
	}
	return 0, 0, false
}

// bare returns "3" for "phase 3".
func (res *resolver) bare(s string) string {
	s = strings.Trim(s, "*_` ")
	for _, noun := range []string{"phases", "phase", res.noun + "s ", res.noun + " "} {
		s = strings.TrimPrefix(s, noun)
	}
	return strings.TrimLeft(s, " #")
}

// cycle returns phases that wait for each other, or nil. A phase that is not
// in needs waits for every earlier one.
func cycle(n int, needs map[int][]int) []int {
	var path []int
	onPath, free := make([]bool, n), make([]bool, n)
	settled := 0 // every phase before this one is free
	var visit func(i int) []int
	visit = func(i int) []int {
		if free[i] {
			return nil
		}
		if onPath[i] {
			return path[slices.Index(path, i):]
		}
		onPath[i], path = true, append(path, i)
		named, ok := needs[i]
		for _, j := range named {
			if loop := visit(j); loop != nil {
				return loop
			}
		}
		for j := settled; !ok && j < i; j++ {
			if loop := visit(j); loop != nil {
				return loop
			}
		}
		free[i], path = true, path[:len(path)-1]
		return nil
	}
	for ; settled < n; settled++ {
		if loop := visit(settled); loop != nil {
			return loop
		}
	}
	return nil
}
