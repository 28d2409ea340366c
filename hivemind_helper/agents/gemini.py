"""Gemini CLI."""

import os
import zlib
from glob import glob

from hivemind_helper.agents import event as events
from hivemind_helper.agents import payloads
from hivemind_helper.agents.event import Environment, Event, Reply
from hivemind_helper.agents.payloads import Payload, ToolNames, child, children, string
from hivemind_helper.agents.transcript import Transcript, tail
from hivemind_helper.agents.wiring import (
    SOURCE_WITH_TILDE,
    ConfigFile,
    Fault,
    Wiring,
    hook_command,
    hook_timeout,
    server_entry,
)
from hivemind_helper.clone.files import parse_object
from hivemind_helper.clone.session import safe_name

TITLE = "Gemini CLI"
SHOWS_MESSAGES = True
SESSION_VARIABLE = "GEMINI_SESSION_ID"  # So far only its hooks get this.
_TOOLS = ToolNames(edits=("write_file", "replace"), shell="run_shell_command", own_prefixes=("mcp_hivemind_",))
_DELEGATION = "invoke_agent"
_WATCHED_TOOLS = "|".join([*_TOOLS.edits, _DELEGATION, "mcp_hivemind_.*"])
_EVENTS = {
    "SessionStart": events.START,
    "BeforeAgent": events.PROMPT,
    "BeforeModel": events.AFTER_STEP,
    "BeforeTool": events.BEFORE_TOOL,
    "AfterTool": events.AFTER_TOOL,
    "AfterAgent": events.STOP,
    "SessionEnd": events.END,
}
_FINAL = ("success", "error", "cancelled")
_UNTRUSTED = Fault(
    "it runs no hook and no server in this folder, which it does not trust.",
    "Start `gemini` in your repository, and trust the folder.",
)
# What it says in the user's name. The last is followed by the command's output.
_NOT_TYPED = ("System: ", "I ran the following shell command:")


def wiring() -> Wiring:
    folder = f"{os.environ.get('GEMINI_CLI_HOME') or '~'}/.gemini"
    settings = ConfigFile(f"{folder}/settings.json", allows_comments=True, allows_bom=False)
    handler = {"name": "hivemind", "type": "command", "command": hook_command("gemini", SOURCE_WITH_TILDE)}
    hooks: dict[str, Payload] = {e: {"hooks": [{**handler, "timeout": 1000 * hook_timeout(e)}]} for e in _EVENTS}
    hooks["BeforeTool"] = {"matcher": f"^({_WATCHED_TOOLS})$", **hooks["BeforeTool"]}
    return Wiring(
        program="gemini",
        folder=folder,
        hooks_file=settings,
        hooks=hooks,
        server_file=settings,
        servers_key="mcpServers",
        # No `env`: `gemini mcp add` would save the file with the values filled in.
        server=server_entry(source=SOURCE_WITH_TILDE),
        next_step="Start Gemini CLI, trust your project's folder, and allow hivemind's tools when it asks.",
        timeout_unit=0.001,
        switched_off=_switched_off,
        lists_servers=("mcp", "list"),
        listing_faults={"untrusted": _UNTRUSTED},
        oldest=((0, 26, 0),),
        lookalike="Antigravity" if glob("antigravity*", root_dir=os.path.expanduser(folder)) else "",
    )


def _switched_off(settings: Payload) -> str:
    switches = child(settings, "hooksConfig")
    if switches.get("enabled") is False:
        return "hooksConfig.enabled"
    return "hooksConfig.disabled" if "'hivemind'" in str(switches.get("disabled")) else ""


def recognises(payload: Payload) -> bool:
    return False  # It runs no other agent's hooks.


def parse(payload: Payload, environment: Environment) -> Event | None:
    event = payloads.claude_style_event(payload, _EVENTS)
    if event is None or child(payload, "tool_response").get("error"):  # Context after a failure is dropped.
        return None
    payloads.read_call_without_id(event, _TOOLS, payload)
    event.last_message = string(payload, "prompt_response")
    if event.kind == events.AFTER_STEP:
        event.summary = _summary(child(payload, "llm_request"))
    # Context at a start is dropped after /clear, and otherwise put before the prompt, where it breaks a /command.
    event.informs = event.kind in (events.PROMPT, events.AFTER_TOOL)
    is_in_a_turn = event.kind in (events.BEFORE_TOOL, events.AFTER_TOOL, events.AFTER_STEP)
    if is_in_a_turn and payload.get("tool_name") != _DELEGATION:
        event.subagent = _running_delegation(event.transcript)
    return event


def _summary(request: Payload) -> int:
    """PreCompress cannot tell: it fires before every request."""
    texts = (string(message, "content") for message in children(request, "messages")[:3])
    return next((zlib.crc32(text.encode(errors="replace")) for text in texts if "<state_snapshot>" in text), 0)


def _running_delegation(transcript: str) -> str:
    """A subagent's payloads look like its parent's, which would then miss what the subagent is told."""
    last = next((line for line in reversed(tail(transcript).splitlines()) if not line.startswith(b'{"$')), b"")
    for call in children(parse_object(last), "toolCalls") if _DELEGATION.encode() in last else ():
        if call.get("name") == _DELEGATION and call.get("status") not in _FINAL:
            return string(call, "id")
    return ""


def format_reply(payload: Payload, reply: Reply) -> Payload:
    # No approval here: an "allow" does not spare the user its question.
    if reply.deny:
        return {"decision": "deny", "reason": reply.deny}
    return payloads.claude_style_reply(payload, reply)


def read_transcript(log: Transcript) -> None:
    """A message is written again whenever one of its calls moves on."""
    seen: set[str] = set()
    settled = 0
    for record in log.records():
        if "$set" in record:
            settled = len(log.steps)
        elif "$patch" in record:  # A compaction has just written out again what it keeps.
            del log.steps[settled:]
        elif record.get("type") == "user":
            _read_prompt(log, record)
        elif record.get("type") == "gemini" and string(record, "id") not in seen:
            log.reply(string(record, "content"))
            seen.add(string(record, "id"))
        for call in children(record, "toolCalls"):
            if call.get("status") in _FINAL and string(call, "id") not in seen:
                _read_call(log, call)
                seen.add(string(call, "id"))
            settled = len(log.steps)
    log.find_subagents(os.path.dirname(log.path), f"{safe_name(string(log.header(), 'sessionId'))}/*.jsonl")


def _read_prompt(log: Transcript, record: Payload) -> None:
    """Parts after the first hold the files that the user named."""
    parts = children(record, "displayContent") or children(record, "content")
    text = string(record, "displayContent") or (string(parts[0], "text") if parts else string(record, "content"))
    if not text.startswith(_NOT_TYPED) and not any("functionResponse" in part for part in parts):
        log.prompt(text)


def _read_call(log: Transcript, call: Payload) -> None:
    log.tool_call(_TOOLS, string(call, "name"), call.get("args"), string(call, "id"))
    exited_badly = call.get("name") == _TOOLS.shell and "\\nExit Code: " in str(call.get("result"))
    if call["status"] != "success" or exited_badly:
        log.failed(string(call, "id"))
