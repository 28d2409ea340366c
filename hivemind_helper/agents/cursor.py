"""Cursor. Written from its documentation and public reports; not tried in a real Cursor."""

import os

from hivemind_helper.agents import payloads
from hivemind_helper.agents.payloads import child, children, string
from hivemind_helper.briefing import event as events
from hivemind_helper.briefing.event import Event, Reply
from hivemind_helper.local.files import parse_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hivemind_helper.agents.interface import Payload

TITLE = "Cursor"
SHOWS_MESSAGES = False
SESSION_VARIABLE = "CURSOR_CONVERSATION_ID"
_EDIT_TOOLS = ("Write", "StrReplace", "Delete")
_EVENTS = {
    "sessionStart": events.START,
    "beforeSubmitPrompt": events.PROMPT,
    "preToolUse": events.BEFORE_TOOL,
    "postToolUse": events.AFTER_TOOL,
    "preCompact": events.COMPACTING,
    "stop": events.STOP,
    "sessionEnd": events.END,
}


def recognises(payload: "Payload") -> bool:
    return "cursor_version" in payload


def parse(payload: "Payload") -> Event | None:
    kind = _EVENTS.get(string(payload, "hook_event_name"))
    if kind is None:
        return None
    tool = string(payload, "tool_name")
    arguments = child(payload, "tool_input") or parse_object(string(payload, "tool_input").encode(errors="replace"))
    edits = _edits(tool, arguments, string(payload, "tool_input"))
    root = _workspace(payload, next(iter(edits), ""))
    event = Event(kind, string(payload, "conversation_id", "session_id"), root)
    event.edits = edits
    event.informs = kind in (events.START, events.AFTER_TOOL)
    event.may_continue = payload.get("status") == "completed"
    event.own_tool = payloads.own_tool(tool, "MCP:", "MCP:hivemind:")
    if event.own_tool:
        from hivemind_helper.local.calls import signature

        event.call = signature(event.own_tool, arguments)
    if kind in (events.STOP, events.END):
        event.transcript = string(payload, "transcript_path") or _find_transcript(root, event.session)
    return event


def _edits(tool: str, arguments: "Payload", raw: str) -> dict[str, str]:
    if tool == "ApplyPatch":
        return payloads.patch_edits(string(arguments, "patch", "command", "input") or raw)
    path = string(arguments, "file_path", "path")
    parts = children(arguments, "edits") or [arguments]
    text = "\n".join(string(part, "content", "contents", "new_string") for part in parts)
    return {path: text} if tool in _EDIT_TOOLS and path else {}


def _workspace(payload: "Payload", edited: str) -> str:
    """User hooks start in ~/.cursor, and `cwd` is often missing."""
    listed = payload.get("workspace_roots")
    roots = [root for root in listed if isinstance(root, str)] if isinstance(listed, list) else []
    holding = [root for root in roots if edited.startswith(root.rstrip("/") + "/")]
    fallback = roots[0] if roots else string(payload, "cwd") or os.environ.get("CURSOR_PROJECT_DIR", "")
    return max(holding, key=len, default=fallback)


def _find_transcript(root: str, conversation: str) -> str:
    slug = "".join(char if char.isascii() and char.isalnum() else "-" for char in root.lstrip("/"))
    folder = os.path.expanduser(f"~/.cursor/projects/{slug}/agent-transcripts")
    places = (f"{folder}/{conversation}/{conversation}.jsonl", f"{folder}/{conversation}.jsonl")
    return next((path for path in places if "/" not in conversation and os.path.isfile(path)), "")


def format_reply(payload: "Payload", reply: Reply) -> "Payload":
    # No approval here: the payload does not say whose server a tool belongs to.
    if reply.deny:
        return {"permission": "deny", "user_message": reply.deny, "agent_message": reply.deny}
    if reply.carry_on:
        return {"followup_message": reply.carry_on}
    if payload.get("hook_event_name") == "beforeSubmitPrompt":
        return {"continue": True}
    return {"additional_context": reply.context} if reply.context else {}
