package hook

import (
	"reflect"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	for name, tc := range map[string]struct {
		agent, payload string
		want           Call
	}{
		"claude edit": {
			"claude", `{"cwd":"/r","hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"file_path":"/r/a","content":"x"}}`,
			Call{Event: BeforeTool, Dir: "/r", Tool: Tool{Name: "Write", Kind: Edit, Paths: []string{"/r/a"}}},
		},
		"claude subagent": {
			"claude", `{"agent_id":"a1","hook_event_name":"UserPromptSubmit","prompt":"go"}`,
			Call{Event: Prompt, Subagent: true, Prompt: "go"},
		},
		"claude delegation": {
			"", `{"hook_event_name":"PreToolUse","tool_name":"Agent","tool_input":{"prompt":"go"}}`,
			Call{Event: BeforeTool, Prompt: "go", Tool: Tool{Name: "Agent", Kind: Delegate}},
		},
		"codex patch": {
			"", `{"turn_id":"t","transcript_path":null,"hook_event_name":"PreToolUse","tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\r\n*** Update File: a b\r\n*** Move to: c\n+*** Add File: no\n*** End Patch\n"}}`,
			Call{Event: BeforeTool, ReadsByShell: true, Tool: Tool{Name: "apply_patch", Kind: Edit, Paths: []string{"a b", "c"}}},
		},
		"codex words": {
			"codex", `{"hook_event_name":"PreToolUse","tool_name":"shell","tool_input":{"command":["bash","-lc","ls"],"workdir":"sub"}}`,
			Call{Event: BeforeTool, ReadsByShell: true, Tool: Tool{Name: "shell", Kind: Shell, Command: "ls", Dir: "sub"}},
		},
		"gemini prompt": {
			"gemini", `{"hook_event_name":"BeforeAgent","prompt":"<hook_context>x\ny</hook_context>\n\ngo"}`,
			Call{Event: Prompt, Prompt: "go"},
		},
		"gemini shell": {
			"gemini", `{"hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":"ls","dir_path":"sub"}}`,
			Call{Event: BeforeTool, Tool: Tool{Name: "run_shell_command", Kind: Shell, Command: "ls", Dir: "sub"}},
		},
		"opencode tool": {
			"", `{"hook_event_name":"tool.execute.before","tool_name":"edit","input":{"tool":"edit"},"output":{"args":{"filePath":"/r/a"}}}`,
			Call{Event: BeforeTool, Tool: Tool{Name: "edit", Kind: Edit, Paths: []string{"/r/a"}}},
		},
		"opencode prompt": {
			"", `{"hook_event_name":"chat.message","output":{"message":{"agent":"general"},"parts":[{"text":"go"},{"text":"x","synthetic":true}]}}`,
			Call{Event: Prompt, Subagent: true, Prompt: "go"},
		},
		"a server's git tool": {
			"", `{"hook_event_name":"PreToolUse","tool_name":"mcp__git__git_commit","tool_input":{"repo_path":"/r","path":7}}`,
			Call{Event: BeforeTool, Tool: Tool{Name: "mcp__git__git_commit", Kind: Other, Command: "'git' 'commit'", Dir: "/r"}},
		},
		"byte-order mark": {"", "\uFEFF" + `{"hook_event_name":"SessionStart"}`, Call{Event: SessionStart}},
		"another event":   {"", `{"hook_event_name":"PostToolUse","tool_name":"Write"}`, Call{Event: Ignored}},
	} {
		got, err := Read(strings.NewReader(tc.payload), tc.agent)
		got.agent, got.eventName = "", ""
		if err != nil || !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%s: got %+v, %v\nwant %+v", name, got, err, tc.want)
		}
	}
}

func TestUnreadable(t *testing.T) {
	for _, payload := range []string{
		``, `[]`, `null`, `{}`, `{"hook_event_name":"PreTool`, `{"hook_event_name":"PreToolUse"}`,
		`{"hook_event_name":"PreToolUse","tool_name":7}`, `{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":7}}`,
		strings.Repeat(" ", maxPayload) + `{"hook_event_name":"Stop"}`,
	} {
		if _, err := Read(strings.NewReader(payload), ""); err == nil {
			t.Errorf("%.80q was read", payload)
		}
	}
}

func TestOwnName(t *testing.T) {
	for name, want := range map[string]string{
		"mcp__belay__flow_start": "flow_start", "mcp__cvm__flow_start": "flow_start", "mcp__plugin_belay_belay__flow_start": "flow_start",
		"mcp_belay_flow_start": "flow_start", "belay_flow_start": "flow_start",
		"mcp__other__flow_start": "", "mcp__other__belay_flow_start": "", "mcp__plugin_belay_fs__flow_start": "",
	} {
		if got := ownName(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
