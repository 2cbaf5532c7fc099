package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	// Plugin reports that belay is installed as a plugin instead.
	Plugin bool
	// Off names the setting that turns the agent's hooks off, if one does.
	Off string
}

// Survey reads the files of one of [Agents].
func (s Scope) Survey(agent string) Survey {
	l := s.layout(agent)
	settings, _ := readFile(l.hook.path) // A failure is reported below.
	survey := Survey{Plugin: l.plugin.in(settings)}
	if l.off.in(settings) {
		survey.Off = fmt.Sprintf("%s in %s", l.off.keys, s.name(l.hook.path))
	}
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

// in reports whether the text of a JSON file has the setting.
func (s setting) in(text []byte) (found bool) {
	_, _ = editJSON(text, func(d *document) error {
		n := d.root
		for key := range strings.SplitSeq(s.keys, ".") {
			n = n.member(key)
		}
		found = n != nil && n.text() == s.value
		return nil
	})
	return found && s.keys != ""
}
