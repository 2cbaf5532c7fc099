package agent

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"

	"belay/internal/text"
)

func prepareGemini(l *launch) error {
	path, err := l.save("gemini.toml", geminiPolicy(l))
	l.add("--output-format", "stream-json", "--approval-mode", "auto_edit", "--policy", path)
	// The flag takes the place of the user's own rules, unless it names them too.
	if home := cmp.Or(l.getenv("GEMINI_CLI_HOME"), l.home()); home != "" {
		l.add("--policy", filepath.Join(home, ".gemini", "policies"))
	}
	l.addModel()
	// To run a plan is to trust its folder. The flag for that leaves hooks off.
	l.Env = append(l.Env, "GEMINI_CLI_TRUST_WORKSPACE=true")
	repeatGitSettings(l)
	return err
}

// repeatGitSettings keeps the request's git settings in force. Gemini CLI adds an
// empty core.hooksPath after them, but git reads GIT_CONFIG_PARAMETERS later still.
func repeatGitSettings(l *launch) {
	const variable = "GIT_CONFIG_PARAMETERS"
	word := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	settings := []string{l.getenv(variable)}
	for _, setting := range l.Env {
		name, key, set := strings.Cut(setting, "=")
		if n, ok := strings.CutPrefix(name, "GIT_CONFIG_KEY_"); ok && set {
			settings = append(settings, word(key)+"="+word(l.getenv("GIT_CONFIG_VALUE_"+n)))
		}
	}
	if len(settings) > 1 {
		l.Env = append(l.Env, variable+"="+strings.TrimSpace(strings.Join(settings, " ")))
	}
}

// geminiPolicy returns rules that allow at the lowest priority, so that any rule
// of the user's comes first, and deny at the highest.
func geminiPolicy(l *launch) []byte {
	var policy []byte
	rule := func(decision string, priority int, lines ...string) {
		policy = fmt.Appendf(policy, "[[rule]]\ndecision = %q\npriority = %d\n%s\n\n", decision, priority, strings.Join(lines, "\n"))
	}
	const edits = `toolName = ["write_file", "replace"]`
	rule("allow", 0, `toolName = ["run_shell_command", "activate_skill"]`, "allowRedirection = true", "allowCommandSubstitution = true")
	if l.mayBrowse() {
		rule("allow", 0, `toolName = ["google_web_search", "web_fetch"]`)
	}
	for _, command := range deniedCommands() {
		rule("deny", 999, `toolName = "run_shell_command"`, "commandPrefix = "+quote(command),
			`denyMessage = "belay makes the commit, and nothing is pushed."`)
	}
	if l.Access != Write {
		rule("deny", 998, edits)
	}
	if l.Access == Interview {
		// The pattern is matched against the call's arguments, as JSON.
		either := regexp.QuoteMeta(filepath.Join(l.Dir, l.file())) + `|(\./)?` + regexp.QuoteMeta(l.file())
		rule("allow", 999, edits, "argsPattern = "+quote(`"file_path":"(`+either+`)"`))
	}
	return policy
}

type geminiEvent struct {
	Type    string    `json:"type"`
	Role    string    `json:"role"`
	Content string    `json:"content"`
	Tool    string    `json:"tool_name"`
	Input   toolInput `json:"parameters"`
	Status  string    `json:"status"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
	Stats struct {
		Total  int64 `json:"total_tokens"`
		Cached int64 `json:"cached"`
	} `json:"stats"`
}

type geminiReader struct{}

func (geminiReader) read(line []byte, r *report) bool {
	e, ok := decode[geminiEvent](line)
	switch {
	case e.Type == "message" && e.Role == "assistant": // a few words at a time
		r.say(text.Tail(r.said+e.Content, detailLimit))
	case e.Type == "tool_use":
		r.said = ""
		r.progress(e.Input.describe(e.Tool))
	case e.Type == "result":
		r.usage.Tokens = max(e.Stats.Total-e.Stats.Cached, 0)
		if e.Status == "success" {
			r.finish()
		} else {
			r.fail(Failed, e.Error.Message)
		}
	}
	return ok
}

// exited reads the status of an API error, of which an exit status has room for
// the low byte. Only after a result that reports an error is it not a signal's.
func (geminiReader) exited(code int, r *report) {
	switch t := &r.trouble; {
	case t.Ending != Failed:
	case mentions(t.Detail, "api key not valid", "api key expired"): // which come as a 400
		t.Ending = Unusable
	case strings.HasPrefix(t.Detail, "[API Error") && mentions(t.Detail, "not found"): // the model, with status 1
		t.Ending = Unusable
	case code+256 == http.StatusServiceUnavailable, mentions(t.Detail, "you have exhausted your"):
		t.Ending = RateLimited
	default:
		t.Ending = endingOf(code + 256)
	}
}
