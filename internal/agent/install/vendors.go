package install

import (
	"cmp"
	"os"
	"path/filepath"
)

// A layout is where one agent looks, in one scope, and what belay puts there.
type layout struct {
	// skills is the folder of skills. Several agents may read the same one.
	skills string
	hook   target
	server target
	// trust is the step without which the agent skips the hook, if it has one.
	trust string
	// off turns every hook off, and plugin stands in for all that belay installs.
	off, plugin setting
}

// A setting is a value in the hook's file, under keys joined by dots.
type setting struct{ keys, value string }

// A target is a file, and belay's part of it.
type target struct {
	path string
	part part
}

// Agents returns the names of the agents that belay can be installed for.
func Agents() []string { return []string{"claude", "codex", "gemini", "opencode"} }

// layout returns the layout of one of [Agents].
func (s Scope) layout(agent string) layout {
	switch agent {
	case "claude":
		return s.claude()
	case "codex":
		return s.codex()
	case "gemini":
		return s.gemini()
	default:
		return s.opencode()
	}
}

// moved returns the folder that an agent uses in place of dir. A variable can
// move the user's own folders, but not a project's.
func (s Scope) moved(variable, dir string) string {
	if s.user {
		return cmp.Or(os.Getenv(variable), dir)
	}
	return dir
}

// stdioServer is the MCP entry of Claude Code and of Gemini CLI.
func stdioServer() part {
	return jsonServer{table: "mcpServers", entry: `{"command":"belay","args":["mcp"]}`}
}

func (s Scope) claude() layout {
	dir := s.moved("CLAUDE_CONFIG_DIR", filepath.Join(s.dir, ".claude"))
	l := layout{
		skills: filepath.Join(dir, "skills"),
		hook:   target{filepath.Join(dir, "settings.json"), claudeHooks("claude")},
		server: target{filepath.Join(s.dir, ".mcp.json"), stdioServer()},
		off:    setting{"disableAllHooks", "true"},
		plugin: setting{"enabledPlugins.belay@belay", "true"},
	}
	if s.user {
		l.server.path = filepath.Join(s.moved("CLAUDE_CONFIG_DIR", s.dir), ".claude.json")
	}
	return l
}

func (s Scope) codex() layout {
	dir := s.moved("CODEX_HOME", filepath.Join(s.dir, ".codex"))
	return layout{
		skills: filepath.Join(s.dir, ".agents", "skills"),
		hook:   target{filepath.Join(dir, "hooks.json"), claudeHooks("codex")},
		server: target{filepath.Join(dir, "config.toml"), codexServer{}},
		trust:  "Codex skips a hook that you have not trusted, without a word. Start codex, and trust the folder and belay's three hooks when it asks, or type /hooks.",
	}
}

func (s Scope) gemini() layout {
	home := s.moved("GEMINI_CLI_HOME", s.dir)
	settings := filepath.Join(home, ".gemini", "settings.json")
	return layout{
		skills: filepath.Join(home, ".agents", "skills"),
		hook:   target{settings, geminiHooks()},
		server: target{settings, stdioServer()},
		off:    setting{"hooksConfig.enabled", "false"},
		trust:  "Gemini CLI skips hooks in a folder that you have not trusted, without a word. Start gemini in the project and trust the folder, or set GEMINI_CLI_TRUST_WORKSPACE=true.",
	}
}

func (s Scope) opencode() layout {
	settingsDir, dir := s.dir, filepath.Join(s.dir, ".opencode")
	if s.user {
		dir = filepath.Join(s.moved("XDG_CONFIG_HOME", filepath.Join(s.dir, ".config")), "opencode")
		settingsDir = dir
	}
	settings := filepath.Join(settingsDir, "opencode.json")
	if exists(settings+"c") && !exists(settings) {
		settings += "c"
	}
	return layout{
		skills: filepath.Join(s.dir, ".agents", "skills"),
		hook:   target{filepath.Join(dir, "plugins", "belay.js"), opencodePlugin()},
		server: target{settings, opencodeServer{jsonServer{table: "mcp", entry: `{"type":"local","command":["belay","mcp"]}`}}},
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
