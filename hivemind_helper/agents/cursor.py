"""Cursor. Written from its documentation and public reports; not tried in a real Cursor."""

import os
from typing import TYPE_CHECKING

from hivemind_helper.agents import event as events
from hivemind_helper.agents import payloads, revisions
from hivemind_helper.agents.calls import signature
from hivemind_helper.agents.event import Event, Reply, Revision
from hivemind_helper.agents.payloads import Payload, child, children, string
from hivemind_helper.clone.files import parse_object

if TYPE_CHECKING:  # Too heavy for a hook.
    from hivemind_helper.agents.transcript import Transcript
    from hivemind_helper.agents.wiring import Commands, Wiring

TITLE = "Cursor"
SHOWS_MESSAGES = False
SESSION_VARIABLE = "CURSOR_CONVERSATION_ID"
_EDIT_TOOLS = ("Write", "StrReplace", "Delete")
WATCHED_TOOLS = "|".join([*_EDIT_TOOLS, "ApplyPatch", "MCP:.*"])
_EVENTS = {
    "sessionStart": events.START,
    "beforeSubmitPrompt": events.PROMPT,
    "preToolUse": events.BEFORE_TOOL,
    "postToolUse": events.AFTER_TOOL,
    "preCompact": events.COMPACTING,
    "stop": events.STOP,
    "sessionEnd": events.END,
}


def wiring(commands: "Commands") -> "Wiring":
    from hivemind_helper.agents.wiring import ConfigFile, Wiring, hook_timeout

    # The same string as Claude Code's: Cursor runs those hooks too, but equal commands only once.
    hooks = {event: {"command": commands.hook(""), "timeout": hook_timeout(event)} for event in _EVENTS}
    hooks["preToolUse"]["matcher"] = WATCHED_TOOLS
    return Wiring(
        program="cursor",
        folder="~/.cursor",
        hooks_file=ConfigFile("~/.cursor/hooks.json", allows_comments=True),
        hooks=hooks,
        server_file=ConfigFile("~/.cursor/mcp.json", allows_comments=True),
        servers_key="mcpServers",
        server=commands.server("--workspace", "${workspaceFolder}"),
        next_step="Restart Cursor, and see that hivemind is switched on in its MCP settings.",
        required={"version": 1},
        payload={"cursor_version": "0"},
        other_programs=("cursor-agent",),
    )


def recognises(payload: Payload) -> bool:
    return "cursor_version" in payload


def parse(payload: Payload) -> Event | None:
    kind = _EVENTS.get(string(payload, "hook_event_name"))
    if kind is None:
        return None
    tool = string(payload, "tool_name")
    arguments = child(payload, "tool_input") or parse_object(string(payload, "tool_input").encode(errors="replace"))
    edits = _edits(tool, arguments, string(payload, "tool_input"))
    root = _workspace(payload, next(iter(edits), ""))
    event = Event(kind, string(payload, "conversation_id", "session_id"), root)
    event.edits, event.workspaces = edits, _roots(payload)
    event.revisions = _revisions(tool, arguments, string(payload, "tool_input"), edits)
    event.informs = kind in (events.START, events.AFTER_TOOL)
    event.is_the_users = payloads.is_the_users(string(payload, "prompt"))
    event.prolongs = payloads.prolongs(string(payload, "prompt"))
    event.may_continue = payload.get("status") == "completed"
    event.own_tool = payloads.own_tool(tool, "MCP:", "MCP:hivemind:")
    if event.own_tool:
        event.call = signature(event.own_tool, arguments)
    if kind in (events.STOP, events.END):
        event.transcript = string(payload, "transcript_path") or _find_transcript(root, event.session)
    return event


def _edits(tool: str, arguments: Payload, raw: str) -> dict[str, str]:
    if tool == "ApplyPatch":
        return payloads.patch_edits(string(arguments, "patch", "command", "input") or raw)
    path = string(arguments, "file_path", "path")
    parts = children(arguments, "edits") or [arguments]
    text = "\n".join(string(part, "content", "contents", "new_string") for part in parts)
    return {path: text} if tool in _EDIT_TOOLS and path else {}


def _revisions(tool: str, arguments: Payload, raw: str, edits: dict[str, str]) -> dict[str, Revision]:
    if tool == "ApplyPatch":
        return revisions.of_patch(string(arguments, "patch", "command", "input") or raw)
    is_known = tool == "Delete" or arguments.keys() & {"content", "contents", "old_string", "edits"}
    revision = revisions.whole(None) if tool == "Delete" else payloads.revision(arguments)
    return dict.fromkeys(edits, revision) if is_known else {}


def _roots(payload: Payload) -> list[str]:
    listed = payload.get("workspace_roots")
    return [root for root in listed if root and isinstance(root, str)] if isinstance(listed, list) else []


def _workspace(payload: Payload, edited: str) -> str:
    """User hooks start in ~/.cursor, and `cwd` is often missing."""
    roots = _roots(payload)
    holding = [root for root in roots if edited.startswith(root.rstrip("/") + "/")]
    fallback = roots[0] if roots else string(payload, "cwd") or os.environ.get("CURSOR_PROJECT_DIR", "")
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


def read_transcript(log: "Transcript") -> None:
    for record in log.records():
        message = child(record, "message")
        if record.get("role") == "user":
            log.prompt(log.text_of(message))
        elif record.get("role") == "assistant":
            log.reply(log.text_of(message))
            for block in children(message, "content"):
                tool, arguments = string(block, "name"), child(block, "input")
                if tool == "Delete":
                    log.delete(string(arguments, "path", "file_path"))
                elif edits := _edits(tool, arguments, string(block, "input")):
                    for path, text in edits.items():
                        log.edit(path, string(arguments, "old_string"), text)
                elif tool == "Shell":
                    log.command(string(arguments, "command"))
                elif tool:
                    log.look()
    log.find_subagents(os.path.dirname(log.path), "subagents/*.jsonl")
