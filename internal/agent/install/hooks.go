package install

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"belay/skills"
)

const (
	// probe opens every hook command, and tells belay's from the user's. It is
	// built into the shell, so it starts no process.
	probe = "command -v belay >/dev/null"

	hookTimeout = 30 * time.Second

	// These go into quotes in the shell, JSON and JavaScript, so they hold none.
	missingNotice = "belay is not on your PATH, so its skills will not work and its gate is off. Install belay, or carry on without it."
	failedNotice  = "The belay hook failed, so this call is refused. Ask the user to run: belay doctor"
)

// A handler is a hook as Claude Code, Codex and Gemini CLI all spell it.
type handler struct {
	event string

	Type    string `json:"type"`
	Command string `json:"command"`
	// Timeout is in the agent's own unit.
	Timeout   int64  `json:"timeout"`
	OnFailure string `json:"onFailure,omitempty"`
}

// greeting is the command for the start of a conversation: the one place
// where someone who has no belay is told so. The model is told too, because
// `codex exec` shows the user no message from a hook.
func greeting(agent string) string {
	const notice = `{"systemMessage":"` + missingNotice + `","hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"Tell the user once: belay is not on your PATH."}}`
	return fmt.Sprintf("%s && exec belay hook --agent %s; echo '%s'", probe, agent, notice)
}

// gate is the command that calls the hook, and passes if there is no belay.
func gate(agent string) string {
	return fmt.Sprintf("%s || exit 0; exec belay hook --agent %s", probe, agent)
}

// claudeHooks are the hooks of Claude Code, and of Codex, which shares their
// form. Only a tool call fails closed: a prompt is how the user leaves a flow.
func claudeHooks(agent string) jsonHooks {
	seconds := int64(hookTimeout.Seconds())
	return jsonHooks{
		{"SessionStart", "command", greeting(agent), seconds, ""},
		{"UserPromptSubmit", "command", gate(agent), seconds, ""},
		{"PreToolUse", "command", gate(agent), seconds, "block"},
	}
}

// geminiHooks has the shell turn a failure into a refusal, because Gemini CLI
// has no setting for that.
func geminiHooks() jsonHooks {
	closed := fmt.Sprintf("%s || exit 0; belay hook --agent gemini; case $? in 0) exit 0;; 2) ;; *) echo '%s' >&2;; esac; exit 2", probe, failedNotice)
	millis := hookTimeout.Milliseconds()
	return jsonHooks{
		{"SessionStart", "command", greeting("gemini"), millis, ""},
		{"BeforeAgent", "command", gate("gemini"), millis, ""},
		{"BeforeTool", "command", closed, millis, ""},
	}
}

//go:embed opencode.js
var opencodeSource string

func opencodePlugin() part {
	return ownFile(strings.NewReplacer(
		"{{version}}", skills.Release(),
		"{{timeout}}", strconv.FormatInt(hookTimeout.Milliseconds(), 10),
		"{{missing}}", missingNotice,
		"{{failed}}", failedNotice,
	).Replace(opencodeSource))
}

// jsonHooks is belay's part of the "hooks" in a settings file.
type jsonHooks []handler

func (hooks jsonHooks) add(text []byte) ([]byte, error) {
	return editJSON(text, func(d *document) error {
		for _, h := range hooks {
			found := h.find(d)
			if found == nil {
				if err := d.insert([]string{"hooks", h.event, end}, `{"hooks":[`+compact(h)+`]}`); err != nil {
					return err
				}
			} else if command := found.member("command"); command.text() != h.Command {
				// The rest of the handler may have been tuned by the user.
				d.replace(command, compact(h.Command))
			}
		}
		return nil
	})
}

func (hooks jsonHooks) remove(text []byte) ([]byte, error) {
	return editJSON(text, func(d *document) error {
		for _, h := range hooks {
			for found := h.find(d); found != nil; found = h.find(d) {
				d.delete(found)
			}
		}
		return nil
	})
}

// find returns belay's handler of h's event, or nil.
func (h handler) find(d *document) *node {
	for _, group := range d.root.member("hooks").member(h.event).children() {
		for _, n := range group.member("hooks").children() {
			if command := n.member("command").text(); strings.HasPrefix(command, probe) && strings.Contains(command, "belay hook --agent") {
				return n
			}
		}
	}
	return nil
}

// compact returns value as JSON, with the shell's & and > left readable.
func compact[T handler | string](value T) string {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // Strings and numbers always encode.
	return strings.TrimSpace(b.String())
}
