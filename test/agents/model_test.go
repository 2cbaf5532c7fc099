//go:build agents && linux

package agents

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A reply is one turn of the scripted model. Make it with say, shell, writeFile,
// call or refuse.
type reply struct {
	text          string
	command       string
	file, content string

	tool      string
	namespace string // of an MCP tool, for Codex
	input     any    // an object, or a string for a free-form tool

	status     int
	retryAfter string
}

// An object is a JSON object in a vendor's wire format.
type object = map[string]any

// say ends the conversation.
func say(text string) reply { return reply{text: text} }

// shell runs a command with the agent's own tool for that.
func shell(command string) reply { return reply{command: command} }

// writeFile makes a file, given its path from the repository, with the agent's
// own tool for that. The content must end in a newline.
func writeFile(name, content string) reply { return reply{file: name, content: content} }

// call calls a tool by the name that one agent gives it.
func call(tool string, input object) reply { return reply{tool: tool, input: input} }

// refuse answers with an HTTP error, as often as it is asked.
func refuse(status int) reply { return reply{status: status} }

// A script is the model's side of one conversation. Past its end, the model
// says "done".
type script []reply

// A conversation is what the model has heard from one agent process.
type conversation struct {
	brief    string   // all that was said in the user's name
	results  []string // of the tool calls, in order, as JSON
	raw      string   // the last request, with the system prompt and the tools
	requests int

	script script
}

// A model speaks the Anthropic Messages, OpenAI Responses and Gemini APIs. Every
// reply is counted as 100 tokens in and 20 out.
type model struct {
	url         string
	agent, repo string

	mu     sync.Mutex
	chosen func(brief string) script
	heard  []*conversation
	serial int
}

func newModel(t *testing.T, agent, repo string) *model {
	m := &model{agent: agent, repo: repo}
	m.play()
	server := httptest.NewServer(m)
	t.Cleanup(func() {
		server.Close()
		if t.Failed() {
			for i, c := range m.conversations() {
				t.Logf("conversation %d: %d requests, tool results:\n%s", i+1, c.requests, strings.Join(c.results, "\n"))
			}
		}
	})
	m.url = server.URL
	return m
}

// choose picks the script of each new conversation by its brief. Calls of
// chosen take turns.
func (m *model) choose(chosen func(brief string) script) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.chosen = chosen
}

// play gives the scripts to the next conversations, in order.
func (m *model) play(scripts ...script) {
	m.choose(func(string) (next script) {
		if len(scripts) > 0 {
			next, scripts = scripts[0], scripts[1:]
		}
		return next
	})
}

// conversations returns those so far, in the order in which they began.
func (m *model) conversations() (all []conversation) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range m.heard {
		all = append(all, *c)
	}
	return all
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var req request
	api := apiAt(r.URL.Path)
	if err := json.Unmarshal(body, &req); err != nil || api == nil {
		http.NotFound(w, r)
		return
	}
	next, id := m.next(&req, string(body))
	if next.status != 0 {
		if next.retryAfter != "" {
			w.Header().Set("Retry-After", next.retryAfter)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(next.status)
		_ = json.NewEncoder(w).Encode(errorBody(next.status))
		return
	}
	events := api(m.inAgentsTerms(next), id, &req)
	if strings.HasSuffix(r.URL.Path, ":generateContent") { // which is not a stream
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(events[0])
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if kind, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

// next finds a request's place in a script: it is the count of tool results.
func (m *model) next(req *request, raw string) (_ reply, id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.serial++
	id = fmt.Sprint(m.serial)
	if !req.offersTools() { // a request for a title or the like
		return say("ok"), id
	}
	brief, results := req.transcript()
	var c *conversation
	for _, old := range slices.Backward(m.heard) {
		retried := len(old.results) == 0 && len(old.script) > 0 && old.script[0].status != 0
		if strings.HasPrefix(brief, old.brief) && (len(results) > 0 || retried) {
			c = old
			break
		}
	}
	if c == nil && len(results) > 0 && len(m.heard) > 0 { // the agent has reworded the start
		c = m.heard[len(m.heard)-1]
	}
	if c == nil {
		c = &conversation{brief: brief, script: m.chosen(brief)}
		m.heard = append(m.heard, c)
	}
	c.results, c.raw = results, raw
	c.requests++
	if len(results) < len(c.script) {
		return c.script[len(results)], id
	}
	return say("done"), id
}

// inAgentsTerms turns a command or a file into a call of the agent's own tool.
func (m *model) inAgentsTerms(r reply) reply {
	path := filepath.Join(m.repo, r.file)
	switch {
	case r.command != "":
		return map[string]reply{
			"claude":   call("Bash", object{"command": r.command}),
			"codex":    call("exec_command", object{"cmd": r.command, "yield_time_ms": 30000}),
			"gemini":   call("run_shell_command", object{"command": r.command}),
			"opencode": call("bash", object{"command": r.command, "description": "run"}),
		}[m.agent]
	case r.file != "":
		added := "+" + strings.ReplaceAll(strings.TrimSuffix(r.content, "\n"), "\n", "\n+")
		return map[string]reply{
			"claude":   call("Write", object{"file_path": path, "content": r.content}),
			"codex":    {tool: "apply_patch", input: "*** Begin Patch\n*** Add File: " + r.file + "\n" + added + "\n*** End Patch\n"},
			"gemini":   call("write_file", object{"file_path": path, "content": r.content}),
			"opencode": call("write", object{"filePath": path, "content": r.content}),
		}[m.agent]
	default:
		return r
	}
}
