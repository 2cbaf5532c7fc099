package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

func prepareCodex(l *launch) error {
	// A review and an interview get the same sandbox as work, since they answer
	// through files in the work tree. A login shell would reset the PATH.
	l.add("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "workspace-write",
		"-c", `approval_policy="never"`, "-c", "allow_login_shell=false")
	if l.Network {
		l.add("-c", "sandbox_workspace_write.network_access=true")
	}
	if l.mayBrowse() {
		l.add("-c", `web_search="live"`)
	}
	for _, dir := range toolchainCaches(l) {
		l.add("--add-dir", dir)
	}
	// Codex can be set to hide variables from commands, those with KEY in their
	// name above all, and git does not run at all with one of its keys missing.
	// Naming those that must get through leaves the filter on for secrets.
	for _, name := range passedVariables(l) {
		l.add("-c", "shell_environment_policy.set."+name+"="+quote(l.getenv(name)))
	}
	l.addModel()
	l.add("-")
	return nil
}

func passedVariables(l *launch) []string {
	names := []string{"PATH"}
	for _, setting := range l.Env {
		if name, _, set := strings.Cut(setting, "="); set && (strings.HasPrefix(name, "BELAY_") || strings.HasPrefix(name, "GIT_CONFIG_")) {
			names = append(names, name)
		}
	}
	// An inherited value may be a secret, and stays off the command line.
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
			names = append(names, name)
		}
	}
	return names
}

// toolchainCaches returns the folders outside a project that its build and tests
// write. It leaves out their neighbours that hold settings and programs.
func toolchainCaches(l *launch) (dirs []string) {
	home := l.home()
	if home == "" {
		return nil
	}
	in := func(variable, usual string) string { return cmp.Or(l.getenv(variable), filepath.Join(home, usual)) }
	general := in("XDG_CACHE_HOME", ".cache")
	if runtime.GOOS == "darwin" {
		general = filepath.Join(home, "Library/Caches")
	}
	_ = os.Mkdir(general, 0o700) // within the sandbox it is too late
	goPath := filepath.SplitList(in("GOPATH", "go"))[0]
	cargo, gradle := in("CARGO_HOME", ".cargo"), in("GRADLE_USER_HOME", ".gradle")
	for _, dir := range []string{
		general, l.getenv("GOCACHE"), l.getenv("GOMODCACHE"), filepath.Join(goPath, "pkg"),
		in("npm_config_cache", ".npm"), in("YARN_CACHE_FOLDER", ".yarn/berry"), in("BUN_INSTALL_CACHE_DIR", ".bun/install/cache"),
		filepath.Join(in("XDG_DATA_HOME", ".local/share"), "pnpm/store"), filepath.Join(home, "Library/pnpm/store"),
		filepath.Join(cargo, "registry"), filepath.Join(cargo, "git"), l.getenv("CARGO_TARGET_DIR"),
		in("UV_CACHE_DIR", ".cache/uv"), l.getenv("PIP_CACHE_DIR"),
		filepath.Join(gradle, "caches"), filepath.Join(gradle, "daemon"), filepath.Join(gradle, "native"),
		filepath.Join(gradle, "wrapper"), filepath.Join(gradle, ".tmp"),
		filepath.Join(home, ".m2/repository"), in("NUGET_PACKAGES", ".nuget/packages"),
	} {
		if info, err := os.Stat(dir); err == nil && info.IsDir() && filepath.IsAbs(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

type codexEvent struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
	Item struct {
		toolInput
		Type    string `json:"type"`
		Text    string `json:"text"`
		Tool    string `json:"tool"`
		Changes []struct {
			Path string `json:"path"`
		} `json:"changes"`
	} `json:"item"`
	Usage struct {
		Input  int64 `json:"input_tokens"` // with those cached
		Cached int64 `json:"cached_input_tokens"`
		Output int64 `json:"output_tokens"`
	} `json:"usage"`
}

type codexReader struct{}

func (codexReader) read(line []byte, r *report) bool {
	e, ok := decode[codexEvent](line)
	switch item := e.Item; e.Type {
	case "item.started", "item.completed":
		switch {
		case item.Type == "error": // a notice
		case item.Type == "agent_message":
			r.say(item.Text)
		case e.Type == "item.completed":
			r.progress("")
		case len(item.Changes) > 0:
			r.progress("edit " + item.Changes[0].Path)
		default:
			item.Command = unwrapShell(item.Command)
			r.progress(item.describe(cmp.Or(item.Tool, item.Type)))
		}
	case "error": // which Codex may yet get past
		r.fail(codexEnding(e.Message), e.Message)
		r.doing = e.Message
		if codexStatus(e.Message) == 401 {
			r.fatal = Result{Ending: Unusable, Detail: e.Message + "\nCheck the API key, or log in: codex login"}
		}
	case "turn.failed":
		r.fail(codexEnding(e.Error.Message), e.Error.Message)
	case "turn.completed":
		r.usage.Tokens += max(e.Usage.Input-e.Usage.Cached, 0) + e.Usage.Output
		r.finish()
	}
	return ok
}

func (codexReader) exited(int, *report) {}

// unwrapShell shortens `/bin/bash -c 'ls -l'` to `ls -l`, for show.
func unwrapShell(command string) string {
	_, line, ok := strings.Cut(command, "sh -c ")
	if !ok {
		return command
	}
	if n := len(line); n > 1 && line[0] == line[n-1] && strings.ContainsAny(line[:1], `'"`) {
		return line[1 : n-1]
	}
	return line
}

// codexEnding reads one of Codex's own messages, which are all that it gives.
func codexEnding(message string) Ending {
	switch status := codexStatus(message); {
	case mentions(message, "quota exceeded", "missing environment variable", "sign in again", "upgrade to plus to use",
		"model_not_found", "model is not supported"):
		return Unusable
	case status != 0:
		return endingOf(status)
	case mentions(message, "usage limit", "rate limit", "at capacity"):
		return RateLimited
	default:
		return Failed
	}
}

var codexStatusPattern = lazyRegexp(`(?:unexpected status|last status:) (\d{3})\b`)

func codexStatus(message string) (status int) {
	if m := codexStatusPattern().FindStringSubmatch(message); m != nil {
		status, _ = strconv.Atoi(m[1])
	}
	return status
}
