package agent

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"belay/internal/git"
)

func prepareOpenCode(l *launch) error {
	l.add("run", "--format", "json", "--title", "belay", "--agent", "build", "--print-logs", "--log-level", "ERROR")
	l.addModel()
	l.Env = append(l.Env, "OPENCODE_DB=:memory:")
	// Settings can come in either of two variables. Take one that the user has not.
	settings := openCodeSettings(l)
	if l.getenv("OPENCODE_CONFIG_CONTENT") == "" {
		l.Env = append(l.Env, "OPENCODE_CONFIG_CONTENT="+settings)
		return nil
	}
	path, err := l.save("opencode.json", []byte(settings))
	l.Env = append(l.Env, "OPENCODE_CONFIG="+path)
	return err
}

// openCodeSettings puts belay's rules on OpenCode's agents, where they follow the
// user's general rules and replace none. It is written as text since the order
// of the keys counts: the last rule that matches decides.
func openCodeSettings(l *launch) string {
	var commands []string
	for _, command := range deniedCommands() {
		commands = append(commands, fmt.Sprintf(`"%s *": "deny"`, command))
	}
	rules := `"bash": {` + strings.Join(commands, ", ") + `}`
	switch l.Access {
	case Review:
		rules += `, "edit": "deny"`
	case Interview:
		rules += `, "edit": {"*": "deny", ` + quote(fromRoot(l)) + `: "allow"}`
	case Write:
	}
	// Nobody is there to be asked, and by default a refusal ends the run.
	return fmt.Sprintf(`{"share": "disabled", "snapshot": false, "experimental": {"continue_loop_on_deny": true},
"agent": {"build": {"permission": {%[1]s}}, "general": {"permission": {%[1]s}}}}`, rules)
}

// fromRoot returns the path by which OpenCode knows the file of an interview: from
// the top of the work tree or, outside any, of the file system.
func fromRoot(l *launch) string {
	dir, err := filepath.EvalSymlinks(l.Dir)
	if err != nil {
		dir = l.Dir
	}
	root := filepath.VolumeName(dir) + string(filepath.Separator)
	if repo, err := git.Locate(dir); err == nil {
		root = repo.Root
	}
	path, _ := filepath.Rel(root, filepath.Join(dir, l.file()))
	return filepath.ToSlash(path)
}

type openCodeEvent struct {
	Type string `json:"type"`
	Part struct {
		Text  string `json:"text"`
		Tool  string `json:"tool"`
		State struct {
			Input toolInput `json:"input"`
		} `json:"state"`
		Reason string  `json:"reason"`
		USD    float64 `json:"cost"`
		Tokens struct {
			Input     int64 `json:"input"`
			Output    int64 `json:"output"`
			Reasoning int64 `json:"reasoning"`
			Cache     struct {
				Write int64 `json:"write"`
			} `json:"cache"`
		} `json:"tokens"`
	} `json:"part"`
	Error struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
			Status  int    `json:"statusCode"`
			Body    string `json:"responseBody"`
			Headers struct {
				RetryAfter string `json:"retry-after"`
			} `json:"responseHeaders"`
		} `json:"data"`
	} `json:"error"`
}

type openCodeReader struct{}

func (openCodeReader) read(line []byte, r *report) bool {
	e, ok := decode[openCodeEvent](line)
	switch part := e.Part; e.Type {
	case "text":
		r.say(part.Text)
	case "tool_use":
		r.progress(part.State.Input.describe(part.Tool))
	case "step_finish":
		r.usage.USD += part.USD
		r.usage.Tokens += part.Tokens.Input + part.Tokens.Output + part.Tokens.Reasoning + part.Tokens.Cache.Write
		r.finished = false
		if part.Reason == "stop" {
			r.finish()
		}
	case "error":
		data := e.Error.Data
		ending := endingOf(data.Status)
		if e.Error.Name == "ProviderAuthError" || openCodeEnding(data.Message+data.Body) == Unusable {
			ending = Unusable
		}
		r.fail(ending, cmp.Or(data.Message, e.Error.Name))
		if seconds, err := strconv.ParseFloat(data.Headers.RetryAfter, 64); err == nil && ending == RateLimited {
			r.trouble.Reset = afterSeconds(seconds, time.Now())
		}
	}
	return ok
}

// openCodeLog matches a logged failure of a request, and captures its cause.
var openCodeLog = lazyRegexp(`^timestamp=\S+ level=ERROR \S+ message=(?:"stream error"|failed) .*?\berror(?:\.error)?="((?:[^"\\]|\\.)*)"`)

// readLog finds what the events leave out. OpenCode prints none while it waits
// out a rate limit, for hours if it is told to, and none that names a bad model.
func (openCodeReader) readLog(line []byte, r *report) bool {
	m := openCodeLog().FindSubmatch(line)
	if m == nil {
		return false
	}
	cause := string(m[1])
	switch ending := openCodeEnding(cause); {
	case ending == Unusable:
		r.fatal = Result{Ending: ending, Detail: cause}
	case ending == RateLimited && !r.finished && r.trouble.Ending == "": // the two streams are not in order
		r.fail(ending, cause)
		r.doing = "retrying: " + cause
	default:
		return false
	}
	return true
}

// openCodeEnding reads the words of an error from any of OpenCode's providers.
func openCodeEnding(message string) Ending {
	switch {
	case mentions(message, "model not found", "insufficient_quota", "credit balance is too low", "api key not valid", "api key is missing"):
		return Unusable
	case mentions(message, "rate limit", "usage limit", "too many requests", "overloaded", "resource has been exhausted"):
		return RateLimited
	default:
		return Failed
	}
}

// exited catches OpenCode ending in the middle of its work, which it does with
// status 0 and no event.
func (openCodeReader) exited(code int, r *report) {
	if code == 0 && r.began && !r.finished && r.trouble.Ending == "" {
		r.fail(Failed, "OpenCode ended before the model had finished, as it does when a permission is refused or an answer is cut off")
	}
}
