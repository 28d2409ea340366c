"""Pieces that more than one agent's hooks have in common. Any field may be missing or of the wrong type."""

import os
from typing import Any, NamedTuple

from hivemind_helper.agents import event as events
from hivemind_helper.agents import reads, revisions
from hivemind_helper.agents.calls import TOOLS, signature
from hivemind_helper.agents.event import Event, Reply, Revision

Payload = dict[str, Any]
# What the agents call the arguments of their edit tools.
PATH_FIELDS = ("file_path", "filePath", "path", "notebook_path")
OLD_FIELDS = ("old_string", "old_str", "oldString")
_WHOLE_FILE_FIELDS = ("content", "contents", "file_text")
NEW_FIELDS = (*_WHOLE_FILE_FIELDS, "new_string", "new_str", "newString", "new_source", "code", "newCode")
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
    "SubagentStop": events.STOP,
    "SessionEnd": events.END,
}


class ToolNames(NamedTuple):
    """What one agent calls its tools."""

    edits: tuple[str, ...]
    shell: str
    own_prefixes: tuple[str, ...]  # what it puts before the name of a hivemind tool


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


def edits_by_file(arguments: object) -> dict[str, list[Payload]]:
    """One call may make several replacements, in its one file or each in its own. Empty for a patch."""
    parts = children(arguments, "edits") or children(arguments, "replacements")
    found: dict[str, list[Payload]] = {}
    for part in parts or ([arguments] if isinstance(arguments, dict) else []):
        if path := string(arguments, *PATH_FIELDS) or string(part, *PATH_FIELDS):
            found.setdefault(path, []).append(part)
    return found


def patch_in(arguments: object) -> str:
    """What may be an `apply_patch`, wherever an agent puts it."""
    return arguments if isinstance(arguments, str) else string(arguments, "command", "patchText", "patch", "input")


def written_texts(arguments: object) -> dict[str, str]:
    """The text that the call of an edit tool adds to each file."""
    if edits := edits_by_file(arguments):
        return {path: "\n".join(string(part, *NEW_FIELDS) for part in parts) for path, parts in edits.items()}
    added: dict[str, list[str]] = {}
    for _, path, lines in revisions.patch_sections(patch_in(arguments)):
        added.setdefault(path, []).extend(line[1:] for line in lines if line.startswith("+"))
    return {path: "\n".join(lines) for path, lines in added.items() if path}


def _revisions(arguments: object) -> dict[str, Revision]:
    """Without the files where the result cannot be told, as for a cell of a notebook."""
    edits, found = edits_by_file(arguments), dict[str, Revision]()
    for path, parts in edits.items():
        if any(name in part for part in parts for name in OLD_FIELDS):
            found[path] = revisions.replacing([_replacement(part) for part in parts])
        elif any(name in parts[0] for name in _WHOLE_FILE_FIELDS):
            found[path] = revisions.whole(string(parts[0], *_WHOLE_FILE_FIELDS))
    return found if edits else revisions.of_patch(patch_in(arguments))


def _replacement(part: Payload) -> revisions.Replacement:
    everywhere = any(part.get(name) is True for name in _EVERYWHERE_FIELDS)
    return revisions.Replacement(string(part, *OLD_FIELDS), string(part, *NEW_FIELDS), everywhere)


def read_call(event: Event, names: ToolNames, payload: Payload) -> None:
    """Fill in which hivemind tool is called, or what is edited or read."""
    tool, arguments = string(payload, "tool_name"), payload.get("tool_input")
    event.own_tool = next((own for own in TOOLS for prefix in names.own_prefixes if tool == prefix + own), "")
    if payload.get("hook_event_name") == "PostToolUseFailure":
        return
    if tool in names.edits:
        event.edits, event.revisions = written_texts(arguments), _revisions(arguments)
    elif event.kind == events.AFTER_TOOL and tool.lower() in reads.READ_TOOLS:
        event.reads = [*filter(None, [string(arguments, *PATH_FIELDS, "absolute_path", "target_file")])]
    elif event.kind == events.AFTER_TOOL and tool.lower() in (names.shell.lower(), "bash"):
        folder = os.path.join(event.cwd, string(arguments, "workdir", "cwd", "dir_path", "working_directory"))
        event.reads = reads.read_by(string(arguments, "command", "cmd"), folder)


def read_call_without_id(event: Event, names: ToolNames, payload: Payload) -> None:
    """For an agent that passes no call's id to the server, which then knows the call by its arguments."""
    read_call(event, names, payload)
    if event.own_tool:
        event.call = signature(event.own_tool, child(payload, "tool_input"))


def read_prompt(event: Event, payload: Payload) -> None:
    """A wake, a hook's follow-up and the end of a background task come as prompts too."""
    prompt = string(payload, "prompt").lstrip()
    event.is_the_users = not prompt.startswith(("[hivemind]", "<task-notification>"))
    event.prolongs = prompt.startswith("[hivemind]") and events.WAKE not in prompt


def claude_style_event(payload: Payload, kinds: dict[str, str] = _EVENTS) -> Event | None:
    kind = kinds.get(string(payload, "hook_event_name"))
    if kind is None:
        return None
    event = Event(kind, string(payload, "session_id"), string(payload, "cwd"), string(payload, "agent_id"))
    event.compacted = kind == events.START and payload.get("source") == "compact"
    event.may_continue, event.may_continue_again = not payload.get("stop_hook_active"), True
    read_prompt(event, payload)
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
