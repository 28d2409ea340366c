"""Pieces that more than one agent's hooks have in common. Any field may be missing or of the wrong type."""

from typing import Any

from hivemind_helper.agents import revisions
from hivemind_helper.briefing import event as events
from hivemind_helper.briefing.event import Event, Reply, Revision
from hivemind_helper.local.calls import TOOLS
from hivemind_helper.local.quiet import PATCH_HEADERS

Payload = dict[str, Any]

_EVENTS = {
    "SessionStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "PreToolUse": events.BEFORE_TOOL,
    "PostToolUse": events.AFTER_TOOL,
    "PostToolUseFailure": events.AFTER_TOOL,
    "PostToolBatch": events.AFTER_STEP,
    "PreModelRequest": events.AFTER_STEP,
    "SubagentStart": events.SUBAGENT_START,
    "PreCompact": events.COMPACTING,
    "Stop": events.STOP,
    "SessionEnd": events.END,
}


def string(record: object, *names: str) -> str:
    """The first of these fields that holds text."""
    values = [record.get(name) for name in names] if isinstance(record, dict) else []
    return next((value for value in values if value and isinstance(value, str)), "")


def child(record: object, name: str) -> Payload:
    value = record.get(name) if isinstance(record, dict) else None
    return value if isinstance(value, dict) else {}


def children(record: object, name: str) -> list[Payload]:
    values = record.get(name) if isinstance(record, dict) else None
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []


def own_tool(name: str, *prefixes: str) -> str:
    """The hivemind tool that an agent calls by this name, if it is one."""
    return next((tool for tool in TOOLS for prefix in prefixes if name == prefix + tool), "")


def patch_edits(patch: str) -> dict[str, str]:
    """The lines that an `apply_patch` adds to each file."""
    added: dict[str, list[str]] = {}
    current: list[str] = []
    for line in patch.split("\n"):
        if line.startswith(PATCH_HEADERS):
            current = added.setdefault(line.partition(": ")[2].strip(), [])
        elif line.startswith("+"):
            current.append(line[1:])
    return {path: "\n".join(lines) for path, lines in added.items() if path}


def revision(arguments: Payload) -> Revision:
    """Of a tool that writes a whole file, or replaces texts in one."""
    parts = children(arguments, "edits") or [arguments]
    if any("old_string" in part for part in parts):
        texts = [(string(e, "old_string"), string(e, "new_string"), e.get("replace_all") is True) for e in parts]
        return revisions.replacing(texts)
    return revisions.whole(string(arguments, "content", "contents"))


def is_the_users(prompt: str) -> bool:
    """A wake, a hook's follow-up and the end of a background task come as prompts too."""
    return not prompt.lstrip().startswith(("[hivemind]", "<task-notification>"))


def claude_style_event(payload: Payload) -> Event | None:
    kind = _EVENTS.get(string(payload, "hook_event_name"))
    if kind is None:
        return None
    event = Event(kind, string(payload, "session_id"), string(payload, "cwd"), string(payload, "agent_id"))
    event.compacted = kind == events.START and payload.get("source") == "compact"
    event.may_continue = not payload.get("stop_hook_active")
    event.is_the_users = is_the_users(string(payload, "prompt"))
    event.transcript = string(payload, "transcript_path")
    event.last_message = string(payload, "last_assistant_message")
    event.call = string(payload, "tool_use_id")
    return event


def claude_style_reply(payload: Payload, reply: Reply) -> Payload:
    """Only keys that Codex knows too: one unknown key makes it drop the whole reply."""
    output: Payload = {"systemMessage": reply.for_user} if reply.for_user else {}
    if reply.carry_on:
        output |= {"decision": "block", "reason": reply.carry_on}
    elif reply.deny:
        output |= specific_output(payload, permissionDecision="deny", permissionDecisionReason=reply.deny)
    elif reply.context:
        output |= specific_output(payload, additionalContext=reply.context)
    return output


def specific_output(payload: Payload, **fields: str) -> Payload:
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **fields}}
