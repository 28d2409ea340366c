"""Cursor. Written from its documentation and public reports; not tried in a real Cursor."""

import os

from hivemind_helper.agents import event as events
from hivemind_helper.agents import payloads, revisions
from hivemind_helper.agents.event import Environment, Event, Reply
from hivemind_helper.agents.payloads import Payload, ToolNames, child, children, string
from hivemind_helper.agents.transcript import Transcript
from hivemind_helper.agents.wiring import (
    ConfigFile,
    Wiring,
    hook_command,
    hook_timeout,
    server_entry,
)
from hivemind_helper.clone.files import parse_object

TITLE = "Cursor"
SHOWS_MESSAGES = False
SESSION_VARIABLE = "CURSOR_CONVERSATION_ID"
_TOOLS = ToolNames(
    edits=("Write", "StrReplace", "Delete", "ApplyPatch"), shell="Shell", own_prefixes=("MCP:", "MCP:hivemind:")
)
_WATCHED_TOOLS = "|".join([*_TOOLS.edits, "MCP:.*"])
_EVENTS = {
    "sessionStart": events.START,
    "beforeSubmitPrompt": events.PROMPT,
    "preToolUse": events.BEFORE_TOOL,
    "postToolUse": events.AFTER_TOOL,
    "preCompact": events.COMPACTING,
    "stop": events.STOP,
    "sessionEnd": events.END,
}


def wiring() -> Wiring:
    # The same string as Claude Code's: Cursor runs those hooks too, but equal commands only once.
    hooks = {event: {"command": hook_command(), "timeout": hook_timeout(event)} for event in _EVENTS}
    hooks["preToolUse"]["matcher"] = _WATCHED_TOOLS
    return Wiring(
        program="cursor",
        folder="~/.cursor",
        hooks_file=ConfigFile("~/.cursor/hooks.json", allows_comments=True),
        hooks=hooks,
        server_file=ConfigFile("~/.cursor/mcp.json", allows_comments=True),
        servers_key="mcpServers",
        server=server_entry("--workspace", "${workspaceFolder}"),
        next_step="Restart Cursor, and see that hivemind is switched on in its MCP settings.",
        required={"version": 1},
        payload={"cursor_version": "0"},
        other_programs=("cursor-agent",),
    )


def recognises(payload: Payload) -> bool:
    return "cursor_version" in payload


def parse(payload: Payload, environment: Environment) -> Event | None:
    kind = _EVENTS.get(string(payload, "hook_event_name"))
    if kind is None:
        return None
    event = Event(kind, string(payload, "conversation_id", "session_id"), cwd="")
    if encoded := parse_object(
        string(payload, "tool_input").encode(errors="replace")
    ):  # Arguments may come as JSON text.
        payload = {**payload, "tool_input": encoded}
    payloads.read_call_without_id(event, _TOOLS, payload)
    if payload.get("tool_name") == "Delete":
        event.revisions = dict.fromkeys(event.edits, revisions.whole(None))
    payloads.read_prompt(event, payload)
    event.cwd, event.workspaces = _workspace(payload, next(iter(event.edits), ""), environment), _roots(payload)
    event.informs = kind in (events.START, events.AFTER_TOOL)
    event.may_continue = event.may_continue_again = payload.get("status") == "completed"
    if kind in (events.STOP, events.END):
        event.transcript = string(payload, "transcript_path") or _find_transcript(event.cwd, event.session)
    return event


def _roots(payload: Payload) -> list[str]:
    listed = payload.get("workspace_roots")
    return [root for root in listed if root and isinstance(root, str)] if isinstance(listed, list) else []


def _workspace(payload: Payload, edited: str, environment: Environment) -> str:
    """User hooks start in ~/.cursor, and `cwd` is often missing."""
    roots = _roots(payload)
    holding = [root for root in roots if edited.startswith(root.rstrip("/") + "/")]
    fallback = roots[0] if roots else string(payload, "cwd") or environment.get("CURSOR_PROJECT_DIR", "")
    return max(holding, key=len, default=fallback)


def _find_transcript(root: str, conversation: str) -> str:
    slug = "".join(char if char.isascii() and char.isalnum() else "-" for char in root.lstrip("/"))
    folder = os.path.expanduser(f"~/.cursor/projects/{slug}/agent-transcripts")
    places = (f"{folder}/{conversation}/{conversation}.jsonl", f"{folder}/{conversation}.jsonl")
    return next((path for path in places if "/" not in conversation and os.path.isfile(path)), "")


def format_reply(payload: Payload, reply: Reply) -> Payload:
    # No approval here: the payload does not say whose server a tool belongs to.
    if reply.deny:
        return {"permission": "deny", "user_message": reply.deny, "agent_message": reply.deny}
    if reply.carry_on:
        return {"followup_message": reply.carry_on}
    if payload.get("hook_event_name") == "beforeSubmitPrompt":
        return {"continue": True}
    return {"additional_context": reply.context} if reply.context else {}


def read_transcript(log: Transcript) -> None:
    for record in log.records():
        message = child(record, "message")
        if record.get("role") == "user":
            log.prompt(log.text_of(message))
        elif record.get("role") == "assistant":
            log.reply(log.text_of(message))
            for block in children(message, "content"):
                if block.get("name") == "Delete":
                    log.delete(string(block.get("input"), *payloads.PATH_FIELDS))
                else:
                    log.tool_call(_TOOLS, string(block, "name"), block.get("input"))
    log.find_subagents(os.path.dirname(log.path), "subagents/*.jsonl")
