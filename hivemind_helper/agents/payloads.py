"""Pieces that more than one agent's hooks have in common. Any field may be missing or of the wrong type."""

from typing import Any

from hivemind_helper.agents import event as events
from hivemind_helper.agents import revisions
from hivemind_helper.agents.calls import TOOLS, signature
from hivemind_helper.agents.event import Event, Reply, Revision

Payload = dict[str, Any]
OLD_FIELDS = ("old_string", "old_str", "oldString")
NEW_FIELDS = ("content", "contents", "file_text", "new_string", "new_str", "newString")
_EVERYWHERE_FIELDS = ("replace_all", "replaceAll", "allow_multiple")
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
PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
PATH_FIELDS = ("file_path", "filePath", "path")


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
    if any(name in part for part in parts for name in OLD_FIELDS):
        return revisions.replacing([_replacement(part) for part in parts])
    return revisions.whole(string(arguments, *NEW_FIELDS))


def _replacement(part: Payload) -> revisions.Replacement:
    everywhere = any(part.get(name) is True for name in _EVERYWHERE_FIELDS)
    return string(part, *OLD_FIELDS), string(part, *NEW_FIELDS), everywhere


def take_call(event: Event, payload: Payload, edit_tools: tuple[str, ...], own_prefix: str) -> None:
    """The payload's tool call, for an agent that passes no call's id to the server."""
    tool, arguments = string(payload, "tool_name"), child(payload, "tool_input")
    event.own_tool = own_tool(tool, own_prefix)
    if event.own_tool:
        event.call = signature(event.own_tool, arguments)
    elif tool in edit_tools and (path := string(arguments, *PATH_FIELDS)):
        event.edits, event.revisions = {path: string(arguments, *NEW_FIELDS)}, {path: revision(arguments)}
    elif tool in edit_tools:
        patch = patch_in(payload.get("tool_input"))
        event.edits, event.revisions = patch_edits(patch), revisions.of_patch(patch)


def is_the_users(prompt: str) -> bool:
    """A wake, a hook's follow-up and the end of a background task come as prompts too."""
    return not prompt.lstrip().startswith(("[hivemind]", "<task-notification>"))


def prolongs(prompt: str) -> bool:
    return prompt.lstrip().startswith("[hivemind]") and events.WAKE not in prompt


def claude_style_event(payload: Payload, kinds: dict[str, str] = _EVENTS) -> Event | None:
    kind = kinds.get(string(payload, "hook_event_name"))
    if kind is None:
        return None
    event = Event(kind, string(payload, "session_id"), string(payload, "cwd"), string(payload, "agent_id"))
    event.compacted = kind == events.START and payload.get("source") == "compact"
    event.may_continue = not payload.get("stop_hook_active")
    event.is_the_users, event.prolongs = is_the_users(string(payload, "prompt")), prolongs(string(payload, "prompt"))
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


def patch_in(tool_input: object) -> str:
    """What may be an `apply_patch`, wherever an agent puts it."""
    if isinstance(tool_input, dict):
        tool_input = tool_input.get("command") or tool_input.get("patchText") or tool_input.get("input")
    return tool_input if isinstance(tool_input, str) else ""
