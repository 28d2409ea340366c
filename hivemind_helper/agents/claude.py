"""Claude Code."""

from hivemind_helper.agents import payloads
from hivemind_helper.agents.payloads import child, children, string
from hivemind_helper.briefing.event import Event, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hivemind_helper.agents.interface import Payload

TITLE = "Claude Code"
SHOWS_MESSAGES = True
SESSION_VARIABLE = "CLAUDE_CODE_SESSION_ID"
_EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_TOOL_PREFIXES = ("mcp__hivemind__", "mcp__plugin_hivemind_hivemind__")


def recognises(payload: "Payload") -> bool:
    return False  # Other agents imitate its payloads.


def parse(payload: "Payload") -> Event | None:
    event = payloads.claude_style_event(payload)
    if event is None:
        return None
    event.own_tool = payloads.own_tool(string(payload, "tool_name"), *_TOOL_PREFIXES)
    if payload["hook_event_name"] != "PostToolUseFailure":
        event.edits = _edits(string(payload, "tool_name"), child(payload, "tool_input"))
    for call in children(payload, "tool_calls"):
        if not _failed(call):
            event.edits |= _edits(string(call, "tool_name"), child(call, "tool_input"))
    return event


def _failed(call: "Payload") -> bool:
    """A batch lists denied and failed calls too, and only their responses tell."""
    opening = string(call, "tool_response")[:200].lower()
    return any(sign in opening for sign in ("[hivemind]", "tool_use_error", "hook error", "permission", "rejected"))


def _edits(tool: str, arguments: "Payload") -> dict[str, str]:
    path = string(arguments, "file_path", "notebook_path")
    if tool not in _EDIT_TOOLS or not path:
        return {}
    parts = children(arguments, "edits") or [arguments]
    return {path: "\n".join(string(part, "content", "new_string", "new_source") for part in parts)}


def format_reply(payload: "Payload", reply: Reply) -> "Payload":
    if reply.approve:
        return payloads.specific_output(payload, permissionDecision="allow")
    # Releases that send `background_tasks` also go on for context, without showing it as a hook's failure.
    if reply.carry_on and "background_tasks" in payload:
        return payloads.specific_output(payload, additionalContext=reply.carry_on)
    return payloads.claude_style_reply(payload, reply)
