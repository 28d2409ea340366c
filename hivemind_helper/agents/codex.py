"""Codex CLI."""

from hivemind_helper.agents import payloads
from hivemind_helper.agents.payloads import child, string
from hivemind_helper.briefing.event import Event, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hivemind_helper.agents.interface import Payload

TITLE = "Codex"
SHOWS_MESSAGES = True
SESSION_VARIABLE = "CODEX_SESSION_ID"


def recognises(payload: "Payload") -> bool:
    return "turn_id" in payload and "prompt_id" not in payload


def parse(payload: "Payload") -> Event | None:
    event = payloads.claude_style_event(payload)
    if event is None:
        return None
    tool = string(payload, "tool_name")
    event.own_tool = payloads.own_tool(tool, "mcp__hivemind__")
    if tool == "apply_patch":
        event.edits = payloads.patch_edits(string(child(payload, "tool_input"), "command"))
    return event


def format_reply(payload: "Payload", reply: Reply) -> "Payload":
    # Codex refuses an "allow" from a hook. It goes by the tools' annotations instead.
    return payloads.claude_style_reply(payload, reply)
