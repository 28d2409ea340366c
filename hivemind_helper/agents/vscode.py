"""VS Code's own agent. It runs Copilot CLI's hooks, but has other tools and reads its replies elsewhere."""

from hivemind_helper.agents import event as events
from hivemind_helper.agents import payloads, transcript
from hivemind_helper.agents.event import Environment, Event, Reply
from hivemind_helper.agents.payloads import Payload, ToolNames, child, string
from hivemind_helper.clone.files import parse_object

TOOLS = ToolNames(
    edits=(
        *("create_file", "replace_string_in_file", "multi_replace_string_in_file"),
        *("apply_patch", "insert_edit_into_file", "edit_notebook_file"),
    ),
    shell="run_in_terminal",
    own_prefixes=("mcp_hivemind_",),
)
_DELEGATION = "runSubagent"


class Delegations:
    """The subagents that are running, at each record of a transcript. Nothing else marks their records or hooks."""

    def __init__(self) -> None:
        self.prompts: dict[str, str] = {}  # by call

    def follow(self, record: Payload) -> None:
        kind, data = record.get("type"), child(record, "data")
        if kind == "tool.execution_start" and data.get("toolName") == _DELEGATION:
            self.prompts[string(data, "toolCallId")] = string(child(data, "arguments"), "prompt")
        elif kind == "tool.execution_complete":
            self.prompts.pop(string(data, "toolCallId"), None)
        elif kind == "user.message":
            self.hear(string(data, "content"))

    def hear(self, prompt: str) -> None:
        if not any(prompt.strip() == given.strip() for given in self.prompts.values()):
            self.prompts.clear()  # The user has stopped them, and speaks again.


def recognises(payload: Payload) -> bool:
    """Gemini CLI's look the same. Copilot CLI names a transcript only as a turn ends."""
    is_copilot_cli = "stop_reason" in payload or not payload.keys() & {"transcript_path", "tool_response"}
    return "timestamp" in payload and not is_copilot_cli


def parse(payload: Payload, environment: Environment) -> Event | None:
    event = payloads.claude_style_event(payload)
    if event is None:
        return None
    payloads.read_call_without_id(event, TOOLS, payload)
    event.context_comes_late = True
    if event.kind not in (events.START, events.STOP) and payload.get("tool_name") != _DELEGATION:
        running, tail = Delegations(), transcript.tail(event.transcript)
        for line in tail.splitlines() if _DELEGATION.encode() in tail else ():
            running.follow(parse_object(line))
        if event.kind == events.PROMPT:
            running.hear(string(payload, "prompt"))
        event.subagent = next(iter(running.prompts), event.subagent)
    if event.subagent and event.kind == events.PROMPT:
        event.kind = events.SUBAGENT_START
    return event


def format_reply(payload: Payload, reply: Reply) -> Payload:
    if reply.carry_on:
        return payloads.specific_output(payload, decision="block", reason=reply.carry_on)
    if reply.approve:
        return payloads.specific_output(payload, permissionDecision="allow")
    return payloads.claude_style_reply(payload, Reply(reply.context, deny=reply.deny))
