package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/shell"
)

// A Kind is what a tool does, whatever its vendor calls it.
type Kind string

// The kinds.
const (
	ReadFile Kind = "read"
	Search   Kind = "search" // finds files, or text in them
	Ask      Kind = "ask"    // puts a question to the user
	Load     Kind = "load"   // loads a skill or a tool's definition
	Web      Kind = "web"
	Todo     Kind = "todo"     // keeps the agent's own list of things to do
	Delegate Kind = "delegate" // starts or talks to a subagent
	Edit     Kind = "edit"
	Shell    Kind = "shell"
	Other    Kind = "other" // any tool not known, such as an MCP server's
)

// Kinds lists every kind.
func Kinds() []Kind {
	return []Kind{ReadFile, Search, Ask, Load, Web, Todo, Delegate, Edit, Shell, Other}
}

// A Tool is a use of a tool that an agent asks for.
type Tool struct {
	// Name is the vendor's.
	Name string
	Kind Kind
	// Own is the tool's name on belay's MCP server, if it is one of those.
	Own string
	// Command is the shell line that it would run, and Dir the folder for that
	// if it names one.
	Command, Dir string
	// Paths are the files that it would write, as it names them.
	Paths []string
}

func kindOf(name string) Kind {
	switch strings.ToLower(name) {
	case "read", "notebookread", "read_file", "read_many_files", "view_image",
		"readmcpresourcetool", "read_mcp_resource", "bashoutput", "taskoutput":
		return ReadFile
	case "glob", "grep", "ls", "lsp", "list", "list_directory", "list_dir", "grep_search", "grep_files", "search_file_content",
		"listmcpresourcestool", "list_mcp_resources", "list_mcp_resource_templates":
		return Search
	case "askuserquestion", "ask_user", "question", "request_user_input", "request_user_input_async":
		return Ask
	case "skill", "activate_skill", "toolsearch", "tool_search":
		return Load
	case "webfetch", "websearch", "web_fetch", "web_search", "google_web_search", "codesearch":
		return Web
	case "todowrite", "todoread", "write_todos", "update_plan", "update_topic", "taskcreate", "taskupdate", "tasklist", "taskget":
		return Todo
	case "agent", "task", "sendmessage", "invoke_agent", "spawn_agent":
		return Delegate
	case "write", "edit", "multiedit", "notebookedit", "apply_patch", "patch", "write_file", "replace":
		return Edit
	case "bash", "powershell", "shell", "shell_command", "exec_command", "local_shell", "run_shell_command":
		return Shell
	}
	if strings.HasPrefix(name, "collaboration") {
		return Delegate
	}
	return Other
}

// ownName returns a tool's name on belay's MCP server, or "". The server is
// called belay, or cvm by those who came from it, and a plugin puts its own
// name before that.
func ownName(name string) string {
	name = strings.TrimPrefix(strings.ReplaceAll(name, "__", "_"), "mcp_")
	if rest, ok := strings.CutPrefix(name, "plugin_"); ok {
		_, name, _ = strings.Cut(rest, "_")
	}
	if server, tool, _ := strings.Cut(name, "_"); server == "belay" || server == "cvm" {
		return tool
	}
	return ""
}

// arguments are a tool's input. Any tool may give any key any type.
type arguments map[string]json.RawMessage

// texts returns the strings under the keys, be they alone or in lists.
func (a arguments) texts(keys ...string) []string {
	var all []string
	for _, key := range keys {
		var one string
		var many []string
		if json.Unmarshal(a[key], &one) == nil && one != "" {
			all = append(all, one)
		} else if json.Unmarshal(a[key], &many) == nil {
			all = append(all, many...)
		}
	}
	return all
}

func (a arguments) text(keys ...string) string {
	if all := a.texts(keys...); len(all) > 0 {
		return all[0]
	}
	return ""
}

// readTool also returns what a subagent would be told.
func readTool(name string, input json.RawMessage) (tool Tool, prompt string, err error) {
	if name == "" {
		return tool, "", errors.New("it names no tool")
	}
	tool = Tool{Name: name, Kind: kindOf(name), Own: ownName(name)}
	var args arguments
	if json.Unmarshal(input, &args) != nil {
		args = arguments{"input": input} // a free-form tool's
	}
	switch tool.Kind {
	case Delegate:
		prompt = args.text("prompt", "message")
	case Shell:
		if tool.Command = args.command(); tool.Command == "" {
			err = fmt.Errorf("it gives %s no command", name)
		}
	case Edit:
		tool.Paths = slices.Concat(args.paths(), patched(args.text("command", "input", "patchText", "patch")))
	case Other:
		// An MCP server's tool is known only by its name and its arguments'.
		lower := strings.ToLower(name)
		tool.Command = args.command()
		if _, verb, ok := strings.Cut(lower, "_git_"); ok {
			tool.Command = shell.Join([]string{"git", strings.Trim(strings.TrimPrefix(strings.TrimLeft(verb, "_"), "git"), "_")})
		}
		if slices.ContainsFunc([]string{"write", "edit", "create", "move", "delete", "remove", "replace"}, func(verb string) bool { return strings.Contains(lower, verb) }) {
			tool.Paths = args.paths()
		}
	}
	tool.Dir = args.text("workdir", "dir_path", "directory", "cwd", "repo_path")
	return tool, prompt, err
}

func (a arguments) paths() []string {
	return a.texts("file_path", "filePath", "notebook_path", "absolute_path", "path", "paths", "source", "destination")
}

// command returns a shell line, which some tools give as a list of words.
func (a arguments) command() string {
	words := a.texts("command", "cmd")
	if len(words) == 1 {
		return words[0]
	}
	// A list is most often a shell and its line: bash -lc LINE.
	if len(words) == 3 && strings.HasSuffix(words[0], "sh") && (words[1] == "-c" || words[1] == "-lc") {
		return words[2]
	}
	return shell.Join(words)
}

// patched returns the files that a patch in Codex's format names.
func patched(patch string) []string {
	var paths []string
	for line := range strings.Lines(patch) {
		header, path, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch header {
		case "*** Add File", "*** Update File", "*** Delete File", "*** Move to":
			paths = append(paths, strings.TrimSpace(path))
		}
	}
	return paths
}
