import { execFile } from "node:child_process"

// Whatever goes wrong, the reply is empty and the agent carries on.
function runHook(payload) {
  const [group] = wiring.hooks?.[payload.hook_event_name] ?? []
  if (!group || (group.matcher && !new RegExp(`^(?:${group.matcher})$`).test(payload.tool_name))) return {}
  const [{ command, timeout }] = group.hooks
  const options = { cwd: "/", timeout: timeout * 1000, killSignal: "SIGKILL" }
  return new Promise((resolve) => {
    const child = execFile("/bin/sh", ["-c", command], options, (_error, output) => resolve(output))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
    .then(JSON.parse)
    .catch(() => ({}))
}

const contextOf = (reply) => reply.hookSpecificOutput?.additionalContext

export const Hivemind = async ({ client, directory }) => {
  const parents = new Map()
  const turns = new Map() // of the sessions that have had a prompt here
  const exitsAfterOneTurn = process.argv.slice(2).includes("run")
  let stopping = Promise.resolve()

  async function rootOf(id) {
    if (!parents.has(id)) {
      const found = await client.session.get({ path: { id } }).catch(() => ({}))
      parents.set(id, found.data?.parentID)
    }
    return parents.get(id) ? rootOf(parents.get(id)) : id
  }

  async function fire(event, id, fields = {}) {
    const root = await rootOf(id)
    const subagent = root === id ? {} : { agent_id: id }
    return runHook({ hook_event_name: event, session_id: root, cwd: directory, ...subagent, ...fields })
  }

  async function endTurn(id, turn) {
    const reply = await fire("Stop", id, { stop_hook_active: exitsAfterOneTurn || turn.wasCutShort })
    if (reply.decision !== "block") return
    // Left to itself, OpenCode would go on with its default agent, which may be allowed more.
    const body = { ...turn.settings, parts: [{ type: "text", text: reply.reason }] }
    await client.session.promptAsync({ path: { id }, body })
  }

  return {
    async config(config) {
      const server = wiring.mcp?.hivemind
      if (server) config.mcp = { hivemind: { type: "local", command: [server.command, ...server.args] }, ...config.mcp }
    },

    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = await rootOf(sessionID)
    },

    // The stored text has the output of a command's shell lines, which extraction must not take for the user's words.
    async "command.execute.before"({ command, arguments: given }, { parts }) {
      const hivemindTyped = `/${command} ${given}`
      for (const part of parts) if (part.type === "text") part.metadata = { ...part.metadata, hivemindTyped }
    },

    async "chat.message"({ sessionID, variant }, { message, parts }) {
      if (!parts.length) return
      const replies = []
      if ((await rootOf(sessionID)) === sessionID) {
        await stopping
        const prompt = parts.find((part) => part.type === "text" && !part.synthetic)?.text ?? ""
        if (!turns.has(sessionID)) replies.push(await fire("SessionStart", sessionID))
        const settings = { agent: message.agent, model: message.model, variant }
        turns.set(sessionID, { settings, wasCutShort: false })
        replies.push(await fire("UserPromptSubmit", sessionID, { prompt }))
      } else {
        replies.push(await fire("SubagentStart", sessionID))
      }
      const text = replies.map(contextOf).filter(Boolean).join("\n")
      const id = `${parts.at(-1).id}0` // Parts are sorted by id.
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    async "experimental.chat.messages.transform"(_input, { messages }) {
      if (messages.length) await fire("PreModelRequest", messages.at(-1).info.sessionID)
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      const reply = await fire("PreToolUse", sessionID, { tool_name: tool, tool_input: args })
      const reason = reply.hookSpecificOutput?.permissionDecisionReason
      if (reason) throw new Error(reason)
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!result) return
      const text = contextOf(await fire("PostToolUse", sessionID, { tool_name: tool, tool_input: args }))
      // An MCP tool's result is cut to size after this, from its end.
      if (text && Array.isArray(result.content)) result.content.unshift({ type: "text", text })
      else if (text) result.output = `${result.output}\n\n${text}`
    },

    async "experimental.session.compacting"({ sessionID }) {
      await fire("PreCompact", sessionID)
    },

    async event({ event }) {
      const id = event.properties?.sessionID
      const turn = turns.get(id)
      if (!turn) return
      // Its user has stopped it, or said no.
      if (["session.error", "question.rejected"].includes(event.type)) turn.wasCutShort = true
      if (event.type === "permission.replied" && event.properties.reply === "reject") turn.wasCutShort = true
      if (event.type === "session.idle") stopping = stopping.then(() => endTurn(id, turn)).catch(() => {})
    },

    async dispose() {
      await stopping
      await Promise.all([...turns.keys()].map((id) => fire("SessionEnd", id)))
    },
  }
}
