"""GitHub Copilot CLI. `vscode.py` has the other program that runs its hooks and writes such transcripts."""

import os

from hivemind_helper.agents import event as events
from hivemind_helper.agents import payloads, vscode
from hivemind_helper.agents.event import Environment, Event, Reply
from hivemind_helper.agents.payloads import Payload, ToolNames, child, string
from hivemind_helper.agents.transcript import Transcript
from hivemind_helper.agents.wiring import (
    SOURCE_WITH_TILDE,
    ConfigFile,
    Fault,
    Wiring,
    claude_style_hooks,
    hook_command,
    server_entry,
)
from hivemind_helper.clone.session import safe_name

TITLE = "Copilot CLI"
SHOWS_MESSAGES = False
SESSION_VARIABLE = "COPILOT_AGENT_SESSION_ID"
_TOOLS = ToolNames(edits=("create", "edit", "apply_patch"), shell="bash", own_prefixes=("hivemind-",))
_TOOLS_IN_HOOKS = _TOOLS._replace(edits=("Write", "Edit"))  # Hooks are given Claude Code's names.
_WATCHED_TOOLS = "Write|Edit|hivemind-.*"
_REPLACED = Fault(
    "an old copy of the Claude Code plugin has replaced hivemind's server with one that has no tools here.",
    "Run `copilot plugin update hivemind`.",
)


def _folder(environment: Environment) -> str:
    return environment.get("COPILOT_HOME") or "~/.copilot"


def wiring() -> Wiring:
    folder = _folder(os.environ)
    turn = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop")
    names = ("SessionStart", *turn, "PreCompact", "SessionEnd")
    return Wiring(
        program="copilot",
        folder=folder,
        hooks_file=ConfigFile(f"{folder}/hooks/hivemind.json"),
        hooks=claude_style_hooks(hook_command("copilot", SOURCE_WITH_TILDE), names, _WATCHED_TOOLS),
        server_file=ConfigFile(f"{folder}/mcp-config.json", allows_comments=True),
        servers_key="mcpServers",
        server={"type": "local", **server_entry(source=SOURCE_WITH_TILDE)},
        next_step="Start a new Copilot CLI session. In VS Code, start and trust hivemind under `MCP: List Servers`.",
        required={"version": 1},
        switched_off=lambda settings: "disableAllHooks" if settings.get("disableAllHooks") else "",
        lists_servers=("mcp", "list"),
        listing_faults={r"Plugin servers:(\n .*)*\n +hivemind ": _REPLACED},
        oldest=((1, 0, 70),),
    )


def recognises(payload: Payload) -> bool:
    """It runs a repository's Claude Code hooks too. Gemini CLI and VS Code also send a time, and a transcript."""
    return "timestamp" in payload and ("transcript_path" not in payload or "stop_reason" in payload)


def parse(payload: Payload, environment: Environment) -> Event | None:
    # A subagent is a session of its own, with its own prompt and its own end.
    parent, name = string(payload, "parent_agent_id"), payload.get("hook_event_name")
    if parent and name == "UserPromptSubmit":
        payload = {**payload, "hook_event_name": "SubagentStart"}
    event = payloads.claude_style_event(payload)
    if event is None or (parent and event.kind in (events.STOP, events.END)):
        return None
    event.session = parent or event.session
    payloads.read_call_without_id(event, _TOOLS_IN_HOOKS, payload)
    if event.kind == events.END:
        folder = os.path.expanduser(_folder(environment))
        event.transcript = f"{folder}/session-state/{safe_name(event.session)}/events.jsonl"
    return event


def format_reply(payload: Payload, reply: Reply) -> Payload:
    """It drops Claude Code's nested form silently."""
    if reply.carry_on:
        return {"decision": "block", "reason": reply.carry_on}
    if reply.deny:
        return {"permissionDecision": "deny", "permissionDecisionReason": reply.deny}
    if reply.approve:
        return {"permissionDecision": "allow"}
    return {"additionalContext": reply.context} if reply.context else {}


def read_transcript(log: Transcript) -> None:
    tools = vscode.TOOLS if "vscodeVersion" in child(log.header(), "data") else _TOOLS
    delegations = vscode.Delegations()
    for record in log.records():
        delegations.follow(record)
        kind, data = record.get("type"), child(record, "data")
        call, is_main = string(data, "toolCallId"), not (record.get("agentId") or delegations.prompts)
        if kind == "user.message" and is_main and data.get("source") in (None, "user"):
            if not data.get("isAutopilotContinuation"):
                log.prompt(string(data, "content"), mid_turn=data.get("delivery") == "steering")
        elif kind == "assistant.message" and is_main:
            log.reply(string(data, "content"))
        elif kind == "abort" and is_main:
            log.interrupted()
        elif kind == "tool.execution_start":
            log.tool_call(tools, string(data, "toolName"), data.get("arguments"), call)
        elif kind == "tool.execution_complete" and _failed(data):
            log.failed(call)


def _failed(result: Payload) -> bool:
    return result.get("success") is False or bool(child(result, "shellExecution").get("exitCode"))
