// Package hook reads what an agent program sends to a hook, and writes what it
// expects back. It turns the payloads and tool names of Claude Code, Codex,
// Gemini CLI and OpenCode into one [Call].
package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// maxPayload is far above what a model can write in one call.
const maxPayload = 32 << 20

// An Event is the moment at which a hook is called.
type Event int

// The events.
const (
	Ignored Event = iota // one that belay has no use for
	SessionStart
	Prompt
	BeforeTool
)

// A Call is one call of the hook.
type Call struct {
	Event Event
	// Dir is the agent's working folder, or empty if it names none.
	Dir string
	// Subagent is set if the call is known to come from an agent that another
	// agent started.
	Subagent bool
	// Prompt is what was typed, or for a tool of kind [Delegate] what the
	// subagent is told.
	Prompt string
	Tool   Tool
	// ReadsByShell is set for an agent that has no tool for reading files.
	ReadsByShell bool

	agent     string
	eventName string
}

// payload has the fields of all four programs.
type payload struct {
	Event     string          `json:"hook_event_name"`
	Cwd       string          `json:"cwd"`
	Prompt    string          `json:"prompt"`
	ToolName  string          `json:"tool_name"`
	ToolInput json.RawMessage `json:"tool_input"`
	AgentID   string          `json:"agent_id"`
	// TurnID is sent by Codex alone.
	TurnID string `json:"turn_id"`
	// Output is the second argument of an OpenCode plugin's function.
	Output struct {
		Args    json.RawMessage `json:"args"`
		Message struct {
			Agent string `json:"agent"`
		} `json:"message"`
		Parts []struct {
			Text      string `json:"text"`
			Synthetic bool   `json:"synthetic"`
		} `json:"parts"`
	} `json:"output"`
}

// Read reads a payload from the named agent program. With no name, it goes by
// the payload. On an error, the call holds as much as could be read.
func Read(r io.Reader, agent string) (Call, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxPayload+1))
	if err != nil {
		return Call{}, err
	}
	if len(data) > maxPayload {
		return Call{}, fmt.Errorf("it is over %d MiB", maxPayload>>20)
	}
	var p payload
	// PowerShell puts a byte-order mark before what it pipes.
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &p)
	call := Call{
		Dir:          p.Cwd,
		Subagent:     p.AgentID != "",
		ReadsByShell: agent == "codex" || agent == "" && p.TurnID != "",
		agent:        agent,
		eventName:    p.Event,
	}
	if err != nil {
		return call, err
	}
	switch p.Event {
	case "":
		err = errors.New("it names no event")
	case "SessionStart", "session.created":
		call.Event = SessionStart
	case "UserPromptSubmit", "BeforeAgent":
		call.Event, call.Prompt = Prompt, withoutContext(p.Prompt)
	case "chat.message":
		call.Event = Prompt
		call.Subagent = call.Subagent || p.Output.Message.Agent == "general" || p.Output.Message.Agent == "explore"
		for _, part := range p.Output.Parts {
			if !part.Synthetic {
				call.Prompt += part.Text
			}
		}
	case "PreToolUse", "BeforeTool", "tool.execute.before":
		call.Event = BeforeTool
		input := p.ToolInput
		if input == nil {
			input = p.Output.Args
		}
		call.Tool, call.Prompt, err = readTool(p.ToolName, input)
	}
	return call, err
}

// withoutContext removes what Gemini CLI puts before a prompt on behalf of
// earlier hooks.
func withoutContext(prompt string) string {
	for strings.HasPrefix(prompt, "<hook_context>") {
		_, rest, ok := strings.Cut(prompt, "</hook_context>")
		if !ok {
			break
		}
		prompt = strings.TrimSpace(rest)
	}
	return prompt
}

// Tell passes the call with a message, and no decision: a decision to allow
// would skip the user's own permission rules.
func (c Call) Tell(stdout, stderr io.Writer, message string) error {
	var reply struct {
		ForUser  string `json:"systemMessage,omitempty"`
		ForModel struct {
			Event   string `json:"hookEventName"`
			Context string `json:"additionalContext"`
		} `json:"hookSpecificOutput"`
	}
	reply.ForModel.Event, reply.ForModel.Context = c.eventName, message
	switch c.Event {
	case Prompt:
		reply.ForUser, _, _ = strings.Cut(message, "\n")
	case BeforeTool:
		_, err := fmt.Fprintln(stderr, message)
		// Only these two hand a tool's context to the model.
		if err != nil || c.agent != "claude" && c.agent != "codex" {
			return err
		}
	}
	return json.NewEncoder(stdout).Encode(reply)
}

// ProjectDir returns the folder in which the agent program was started, if it
// tells its hooks. Claude Code and Gemini CLI both use this variable.
func ProjectDir() string { return os.Getenv("CLAUDE_PROJECT_DIR") }
