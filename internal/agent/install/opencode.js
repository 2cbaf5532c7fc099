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

  const reply = (result) => (result.stdout?.startsWith("{") ? JSON.parse(result.stdout) : {})

  const tellUser = (message) => {
    if (!message) return
    // On a terminal, a line of ours would break OpenCode's screen.
    if (!process.stderr.isTTY) console.error(message)
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
  }

  const started = new Set()

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      // A subagent's prompt is written by the model, and must confirm nothing.
      const session = await client.session.get({ path: { id: sessionID } })
      if (!session.data || session.data.parentID) return

      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const results = []
      if (!started.has(sessionID)) {
        started.add(sessionID)
        results.push(hook({ hook_event_name: "SessionStart" }))
        if (missing(results[0])) return tellUser("{{missing}}")
      }
      results.push(hook({ hook_event_name: "UserPromptSubmit", prompt: typed.map((part) => part.text).join("\n") }))

      results.forEach((result) => tellUser(reply(result).systemMessage ?? result.stderr?.trim()))
      // What the hook has for the model goes in as a part that the user does not see.
      const text = results.flatMap((result) => reply(result).hookSpecificOutput?.additionalContext ?? []).join("\n\n")
      if (text && typed[0]) parts.push({ ...typed[0], id: typed[0].id + "b", text, synthetic: true })
    },

    "tool.execute.before": async ({ tool }, { args }) => {
      const result = hook({ hook_event_name: "PreToolUse", tool_name: tool, tool_input: args })
      if (result.status === 0 || missing(result)) return tellUser(result.stderr?.trim())
      // Throwing refuses the call, and the model reads the message.
      throw new Error(result.stderr?.trim() || "{{failed}}")
    },
  }
}
