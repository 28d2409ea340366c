"""GitHub Copilot CLI."""

import os
from typing import TYPE_CHECKING

from hivemind_helper.agents import event as events
from hivemind_helper.agents import payloads
from hivemind_helper.agents.event import Event, Reply
from hivemind_helper.agents.payloads import Payload, child, string
from hivemind_helper.clone.session import safe_name

if TYPE_CHECKING:  # Too heavy for a hook.
    from hivemind_helper.agents.transcript import Transcript
    from hivemind_helper.agents.wiring import Commands, Wiring

TITLE = "Copilot CLI"
SHOWS_MESSAGES = False
SESSION_VARIABLE = "COPILOT_AGENT_SESSION_ID"
_EDIT_TOOLS = ("Write", "Edit")  # Hooks are given Claude Code's names.
_OWN_PREFIX = "hivemind-"
WATCHED_TOOLS = "|".join([*_EDIT_TOOLS, f"{_OWN_PREFIX}.*"])


def _folder() -> str:
    return os.environ.get("COPILOT_HOME") or "~/.copilot"


def wiring(commands: "Commands") -> "Wiring":
    from hivemind_helper.agents.wiring import ConfigFile, Wiring, claude_style_hooks, with_tilde

    commands, turn = (
        with_tilde(commands),
        ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"),
    )
    names = ("SessionStart", *turn, "PreCompact", "SessionEnd")
    return Wiring(
        program="copilot",
        folder=_folder(),
        hooks_file=ConfigFile(f"{_folder()}/hooks/hivemind.json"),
        hooks=claude_style_hooks(commands.hook("copilot"), names, WATCHED_TOOLS),
        server_file=ConfigFile(f"{_folder()}/mcp-config.json", allows_comments=True),
        servers_key="mcpServers",
        server={"type": "local", **commands.server()},
        next_step="Start a new Copilot CLI session.",
        required={"version": 1},
        switched_off=lambda settings: "disableAllHooks" if settings.get("disableAllHooks") else "",
        lists_servers=("mcp", "list"),
    )


def recognises(payload: Payload) -> bool:
    """It runs a repository's Claude Code hooks too. Gemini CLI also sends a time, but always with a transcript."""
    return "timestamp" in payload and ("transcript_path" not in payload or "stop_reason" in payload)


def parse(payload: Payload) -> Event | None:
    # A subagent is a session of its own, with its own prompt and its own end.
    parent, name = string(payload, "parent_agent_id"), payload.get("hook_event_name")
    if parent and name == "UserPromptSubmit":
        payload = {**payload, "hook_event_name": "SubagentStart"}
    event = payloads.claude_style_event(payload)
    if event is None or (parent and event.kind in (events.STOP, events.END)):
        return None
    event.session = parent or event.session
    if name != "PostToolUseFailure":
        payloads.take_call(event, payload, _EDIT_TOOLS, _OWN_PREFIX)
    if event.kind == events.END:
        event.transcript = os.path.expanduser(f"{_folder()}/session-state/{safe_name(event.session)}/events.jsonl")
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


def read_transcript(log: "Transcript") -> None:
    for record in log.records():
        kind, data, is_main = record.get("type"), child(record, "data"), not record.get("agentId")
        call = string(data, "toolCallId")
        if kind == "user.message" and is_main and data.get("source") in (None, "user"):
            if not data.get("isAutopilotContinuation"):
                log.prompt(string(data, "content"), mid_turn=data.get("delivery") == "steering")
        elif kind == "assistant.message" and is_main:
            log.reply(string(data, "content"))
        elif kind == "abort" and is_main:
            log.interrupted()
        elif kind == "tool.execution_start":
            _read_call(log, string(data, "toolName"), data.get("arguments"), call)
        elif kind == "tool.execution_complete" and _failed(data):
            log.failed(call)


def _read_call(log: "Transcript", tool: str, arguments: object, call: str) -> None:
    if tool in ("create", "edit", "apply_patch"):
        log.edit_call(arguments, call)
    elif tool == "bash":
        log.command(string(arguments, "command"), call)
    elif not tool.startswith(_OWN_PREFIX):
        log.look()


def _failed(result: Payload) -> bool:
    return result.get("success") is False or bool(child(result, "shellExecution").get("exitCode"))
