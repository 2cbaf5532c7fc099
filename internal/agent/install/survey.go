package install

import (
	"cmp"
	"slices"

	"belay/skills"
)

// A Survey says how much of belay one agent has, in one scope.
type Survey struct {
	// Hooked and Served report that the hook and the MCP entry are there.
	Hooked, Served bool
	// Skills counts the skills that are there, the user's own among them.
	Skills int
	// Stale names the files that [Scope.Add] would bring up to date, and
	// StaleVersion the release that they are from, if they say.
	Stale        []string
	StaleVersion string
	// Failed are the files that cannot be read or parsed.
	Failed []Change
}

// Survey reads the files of one of [Agents].
func (s Scope) Survey(agent string) Survey {
	var survey Survey
	for _, c := range s.Add(agent) {
		if c.Action == Failed {
			survey.Failed = append(survey.Failed, c)
			continue
		}
		for i, kind := range c.Holds {
			added, addErr := c.parts[i].add(c.Before)
			removed, _ := c.parts[i].remove(c.Before)
			current := addErr != nil || same(added, c.Before)
			ours := c.Before != nil && !same(removed, c.Before)
			if ours && !current && !slices.Contains(survey.Stale, c.Name) {
				survey.Stale = append(survey.Stale, c.Name)
				survey.StaleVersion = cmp.Or(survey.StaleVersion, skills.Version(c.Before))
			}
			switch {
			case !ours && !current:
			case kind == Skill:
				survey.Skills++
			case kind == Hook:
				survey.Hooked = true
			case kind == Server:
				survey.Served = true
			}
		}
	}
	return survey
}
