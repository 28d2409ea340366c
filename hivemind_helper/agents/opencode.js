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
const server = wiring.mcp?.hivemind
const mcpServer = server && { type: "local", command: [server.command, ...server.args] }

// What both versions do. A subagent is a session with a parent.
function hooksIn(directory, getSession) {
  const parents = new Map()
  const started = new Set()

  async function rootOf(id) {
    if (!parents.has(id)) parents.set(id, (await getSession(id).catch(() => {}))?.parentID)
    return parents.get(id) ? rootOf(parents.get(id)) : id
  }

  async function fire(event, id, fields = {}) {
    const root = await rootOf(id)
    const subagent = root === id ? {} : { agent_id: id }
    return runHook({ hook_event_name: event, session_id: root, cwd: directory, ...subagent, ...fields })
  }

  async function atPrompt(id, prompt) {
    if ((await rootOf(id)) !== id) return contextOf(await fire("SubagentStart", id))
    const replies = started.has(id) ? [] : [await fire("SessionStart", id)]
    started.add(id)
    replies.push(await fire("UserPromptSubmit", id, { prompt }))
    return replies.map(contextOf).filter(Boolean).join("\n")
  }

  async function beforeTool(id, tool_name, tool_input) {
    const reply = await fire("PreToolUse", id, { tool_name, tool_input })
    const reason = reply.hookSpecificOutput?.permissionDecisionReason
    if (reason) throw new Error(reason)
  }

  const endSessions = () => Promise.all([...started].map((id) => fire("SessionEnd", id)))
  return { rootOf, fire, atPrompt, beforeTool, endSessions }
}

async function version2({ location, session, tool, mcp }) {
  const hooks = hooksIn(location.directory, (sessionID) => session.get({ sessionID }))
  // The model reads it at its next request. Only with `resume` does it cause one.
  const tell = (sessionID, text, resume = false) => text && session.synthetic({ sessionID, text, resume }).catch(() => {})

  await mcp.transform((servers) => {
    // In code mode the model would have to search for our tools, and write a program to call one.
    if (mcpServer && !servers.get("hivemind")) servers.set("hivemind", { ...mcpServer, codemode: false })
  })
  await session.hook("prompt", async ({ sessionID: id, prompt }) => tell(id, await hooks.atPrompt(id, prompt.text)))
  await session.hook("context", ({ sessionID }) => hooks.fire("PreModelRequest", sessionID))
  await session.hook("compaction", ({ sessionID }) => hooks.fire("PreCompact", sessionID))
  await tool.hook("execute.before", (call) => hooks.beforeTool(call.sessionID, call.tool, call.input))
  await tool.hook("execute.after", async ({ sessionID: id, status, tool: tool_name, input: tool_input }) => {
    const event = status === "error" ? "PostToolUseFailure" : "PostToolUse"
    await tell(id, contextOf(await hooks.fire(event, id, { tool_name, tool_input })))
  })
  await session.hook("experimental.idle", async ({ sessionID: id }) => {
    if ((await hooks.rootOf(id)) === id) await tell(id, (await hooks.fire("Stop", id)).reason, true)
  })
  return hooks.endSessions
}

async function version1({ client, directory }) {
  const hooks = hooksIn(directory, async (id) => (await client.session.get({ path: { id } })).data)
  const turns = new Map()
  const exitsAfterOneTurn = process.argv.slice(2).includes("run")
  let stopping = Promise.resolve()

  async function endTurn(id, turn) {
    const reply = await hooks.fire("Stop", id, { stop_hook_active: exitsAfterOneTurn || turn.wasCutShort })
    if (reply.decision !== "block") return
    // Left to itself, OpenCode would go on with its default agent, which may be allowed more.
    const body = { ...turn.settings, parts: [{ type: "text", text: reply.reason }] }
    await client.session.promptAsync({ path: { id }, body })
  }

  return {
    async config(config) {
      if (mcpServer) config.mcp = { hivemind: mcpServer, ...config.mcp }
    },

    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = await hooks.rootOf(sessionID)
    },

    // The stored text has the output of a command's shell lines, which extraction must not take for the user's words.
    async "command.execute.before"({ command, arguments: given }, { parts }) {
      const hivemindTyped = `/${command} ${given}`
      for (const part of parts) if (part.type === "text") part.metadata = { ...part.metadata, hivemindTyped }
    },

    async "chat.message"({ sessionID, variant }, { message, parts }) {
      if (!parts.length) return
      if ((await hooks.rootOf(sessionID)) === sessionID) {
        await stopping
        turns.set(sessionID, { settings: { agent: message.agent, model: message.model, variant }, wasCutShort: false })
      }
      const text = await hooks.atPrompt(sessionID, parts.find((part) => part.type === "text" && !part.synthetic)?.text)
      const id = `${parts.at(-1).id}0` // Parts are sorted by id.
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    async "experimental.chat.messages.transform"(_input, { messages }) {
      if (messages.length) await hooks.fire("PreModelRequest", messages.at(-1).info.sessionID)
    },

    "experimental.session.compacting": ({ sessionID }) => hooks.fire("PreCompact", sessionID),
    "tool.execute.before": ({ tool, sessionID }, { args }) => hooks.beforeTool(sessionID, tool, args),

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!result) return
      const text = contextOf(await hooks.fire("PostToolUse", sessionID, { tool_name: tool, tool_input: args }))
      // An MCP tool's result is cut to size after this, from its end.
      if (text && Array.isArray(result.content)) result.content.unshift({ type: "text", text })
      else if (text) result.output = `${result.output}\n\n${text}`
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

    dispose: () => stopping.then(hooks.endSessions),
  }
}

export default { id: "hivemind", setup: version2, server: version1 }
