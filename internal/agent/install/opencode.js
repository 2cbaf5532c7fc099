// Passes OpenCode's events to `belay hook`, which holds every rule.
//
// belay init replaces this file. To keep your own edits, delete the next line.
// belay-version: "{{version}}"
import { spawnSync } from "node:child_process"

export const Belay = async ({ client, directory }) => {
  const hook = (event) =>
    spawnSync("belay", ["hook", "--agent", "opencode"], {
      input: JSON.stringify({ cwd: directory, ...event }),
      encoding: "utf8",
      timeout: {{timeout}},
    })

  const missing = (result) => result.error?.code === "ENOENT"

  const tell = (message) => {
    if (!process.stderr.isTTY) console.error(message)
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
  }

  return {
    event: async ({ event }) => {
      if (event.type !== "session.created" || event.properties.info.parentID) return
      if (missing(hook({ hook_event_name: "SessionStart" }))) tell("{{missing}}")
    },

    "chat.message": async ({ sessionID }, { parts }) => {
      // A subagent's prompt is written by the model, and must confirm nothing.
      const session = await client.session.get({ path: { id: sessionID } })
      if (!session.data || session.data.parentID) return
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const result = hook({ hook_event_name: "UserPromptSubmit", prompt: typed.map((part) => part.text).join("\n") })
      if (result.status !== 0 && result.stderr) tell(result.stderr.trim())
    },

    "tool.execute.before": async ({ tool }, { args }) => {
      const result = hook({ hook_event_name: "PreToolUse", tool_name: tool, tool_input: args })
      // Throwing refuses the call, and the model reads the message.
      if (result.status !== 0 && !missing(result)) throw new Error(result.stderr?.trim() || "{{failed}}")
    },
  }
}
