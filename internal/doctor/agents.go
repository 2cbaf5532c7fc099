package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"belay/internal/agent"
	"belay/internal/agent/install"
	"belay/internal/text"
	"belay/skills"
)

// agents reports on the agents, and returns the names of those on PATH.
func (e *examination) agents(ctx context.Context) (names []string) {
	const subject = "agent"
	chosen, err := agent.Find(e.settings.Agent, e.settings.AgentCmd)
	switch {
	case err != nil:
		message, remedy, _ := strings.Cut(strings.ReplaceAll(err.Error(), " Nothing was changed.", ""), "\n")
		e.add(subject, Problem, message, remedy)
	case !slices.Contains(agent.Names(), chosen.Name()):
		e.ok(subject, "a run would use the shell line in your settings")
	}

	// Some take seconds to say their version, so all are asked at once.
	findings := make([]Finding, len(agent.Names()))
	var asking sync.WaitGroup
	for _, name := range agent.Names() {
		if found, err := agent.Find(name, ""); err == nil {
			finding := &findings[len(names)]
			names = append(names, name)
			asking.Go(func() { *finding = askVersion(ctx, found, chosen != nil && chosen.Name() == name) })
		}
	}
	asking.Wait()
	e.findings = append(e.findings, findings[:len(names)]...)

	if _, err := exec.LookPath("belay"); err != nil && names != nil {
		e.add("init", Warning, "belay is not on your PATH, so the hook and the skills cannot call it", "Add its folder to PATH.")
	}
	return names
}

func askVersion(ctx context.Context, a *agent.Agent, chosen bool) Finding {
	version, err := a.Version(ctx)
	f := Finding{Subject: "agent", Level: OK, Message: a.Name() + " " + version}
	if err != nil {
		f.Level, f.Message, f.Remedy = Warning, err.Error(), "Install "+a.Name()+" again."
	}
	switch {
	case chosen && err != nil:
		f.Level = Problem
	case chosen:
		f.Message += ", which a run would use"
	}
	return f
}

// installation reports on what `belay init` gives an agent. The project's files
// and the user's count together.
func (e *examination) installation(name string) {
	const subject = "init"
	type place struct {
		install.Scope
		command string
	}
	var places []place
	if e.repo.Root != "" {
		places = append(places, place{install.Project(e.repo), "belay init --agent " + name})
	}
	if user, err := install.User(); err == nil {
		places = append(places, place{user, "belay init --user --agent " + name})
	}

	before := len(e.findings)
	var hooked, served, plugin bool
	var skillCount int
	for _, p := range places {
		s := p.Survey(name)
		hooked, served, plugin = hooked || s.Hooked, served || s.Served, plugin || s.Plugin
		skillCount = max(skillCount, s.Skills)
		for _, c := range s.Failed {
			e.add(subject, Warning, fmt.Sprintf("%s: %s: %s", name, c.Name, c.Reason), "Mend that file, then: "+p.command)
		}
		if s.Off != "" {
			e.add(subject, Warning, name+": hooks are turned off, so nothing is refused", "Delete "+s.Off+".")
		}
		if s.Stale != nil {
			e.add(subject, Warning, name+": "+staleness(s), p.command)
		}
	}

	var missing []string
	if n := len(skills.All()) - skillCount; n > 0 {
		missing = append(missing, text.Count(n, "skill"))
	}
	if !hooked {
		missing = append(missing, "the hook")
	}
	if !served {
		missing = append(missing, "the MCP entry")
	}
	switch {
	case plugin && hooked:
		e.add(subject, Warning, name+" has belay twice: as a plugin, and from belay init", "Disable the plugin, or: belay init --remove --agent "+name)
	case plugin:
		e.ok(subject, name+" has the belay plugin")
	case missing != nil && places != nil:
		e.add(subject, Warning, name+" lacks "+text.List(missing), places[0].command)
	case len(e.findings) == before:
		e.ok(subject, name+" has the skills, the hook and the MCP entry")
	}
}

func staleness(s install.Survey) string {
	if s.StaleVersion != "" && s.StaleVersion != skills.Release() {
		return fmt.Sprintf("older than this belay (%s, against %s): %s", s.StaleVersion, skills.Release(), text.List(s.Stale))
	}
	return "not as this belay writes it: " + text.List(s.Stale)
}
