"""Claude Code."""

import os
from itertools import pairwise

from hivemind_helper.agents import payloads
from hivemind_helper.agents.event import Environment, Event, Reply
from hivemind_helper.agents.payloads import Payload, ToolNames, child, children, string
from hivemind_helper.agents.transcript import Transcript
from hivemind_helper.agents.wiring import (
    SLEEPER_COMMAND,
    ConfigFile,
    Wiring,
    claude_style_hooks,
    hook_command,
    server_entry,
)
from hivemind_helper.clone.pulse import is_in_the_cloud

TITLE = "Claude Code"
SHOWS_MESSAGES = True
SESSION_VARIABLE = "CLAUDE_CODE_SESSION_ID"
_TOOLS = ToolNames(
    edits=("Edit", "Write", "MultiEdit", "NotebookEdit"),
    shell="Bash",
    own_prefixes=("mcp__hivemind__", "mcp__plugin_hivemind_hivemind__"),
)
_WATCHED_TOOLS = "|".join([*_TOOLS.edits, "mcp__(plugin_hivemind_)?hivemind__.*"])


def wiring() -> Wiring:
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = moved or "~/.claude"
    usual = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop", "SessionEnd")
    newer = ("PostToolUseFailure", "PostToolBatch", "SubagentStart", "SubagentStop")
    return Wiring(
        program="claude",
        folder=folder,
        hooks_file=ConfigFile(f"{folder}/settings.json"),
        hooks=claude_style_hooks(hook_command(), (*usual, *newer), _WATCHED_TOOLS),
        server_file=ConfigFile(f"{moved or '~'}/.claude.json"),
        servers_key="mcpServers",
        server={"type": "stdio", **server_entry(), "alwaysLoad": True},
        next_step="Start a new Claude Code session.",
        oldest=((2, 1, 100),),
        # Up to 2.1.100, one unknown event voids the whole settings file, the user's permissions included.
        newer_events={"PostToolBatch": (2, 1, 101)},
        plugins_key="enabledPlugins",
        sleeper={"type": "command", "command": SLEEPER_COMMAND, "timeout": 86400, "asyncRewake": True},
    )


def recognises(payload: Payload) -> bool:
    return False  # Other agents imitate its payloads.


def parse(payload: Payload, environment: Environment) -> Event | None:
    event = payloads.claude_style_event(payload)
    if event is None:
        return None
    # Only releases that have PostToolBatch set this for their hooks.
    event.expects_step_end = environment.get(SESSION_VARIABLE) == event.session and not is_in_the_cloud(environment)
    payloads.read_call(event, _TOOLS, payload)
    for call in children(payload, "tool_calls"):
        if call.get("tool_name") in _TOOLS.edits and not _failed(call):
            event.edits |= payloads.written_texts(call.get("tool_input"))
    return event


def _failed(call: Payload) -> bool:
    """A batch lists denied and failed calls too, and only their responses tell."""
    opening = string(call, "tool_response")[:200].lower()
    return any(sign in opening for sign in ("[hivemind]", "tool_use_error", "hook error", "permission", "rejected"))


def format_reply(payload: Payload, reply: Reply) -> Payload:
    if reply.approve:
        return payloads.specific_output(payload, permissionDecision="allow")
    # From 2.1.163 context makes it go on too, and is not shown as a hook's failure. No older one sends `prompt_id`.
    if reply.carry_on and "background_tasks" in payload and "prompt_id" in payload:
        return payloads.specific_output(payload, additionalContext=reply.carry_on)
    return payloads.claude_style_reply(payload, reply)


def can_be_woken(payload: Payload, argv: list[str], environment: Environment) -> bool:
    """With one prompt and no more input, it would not run the waiting hook in the background, but wait for it."""
    is_interactive = environment.get("CLAUDE_CODE_ENTRYPOINT") == "cli" and not {"-p", "--print"}.intersection(argv)
    takes_more_input = "--input-format=stream-json" in [*argv, *map("=".join, pairwise(argv))]
    return "prompt_id" in payload and (is_interactive or takes_more_input)


def wake_command(session: str, argv: list[str]) -> list[str]:
    return []


def is_open(session: str, environment: Environment) -> bool:
    return True  # Its end has a hook.


def read_transcript(log: Transcript) -> None:
    for record in log.records():
        kind, message, queued = record.get("type"), child(record, "message"), child(record, "attachment")
        human = child(queued or record, "origin").get("kind") in (None, "human")
        if record.get("isMeta") or record.get("isCompactSummary") or record.get("isApiErrorMessage"):
            continue
        if queued.get("type") == "queued_command" and human:
            log.prompt(log.text_of({"content": queued.get("prompt")}), mid_turn=True)
        elif kind == "user" and log.text_of(message).lstrip().startswith("[Request interrupted"):
            log.interrupted()
        elif kind == "user" and human:
            log.prompt(log.text_of(message))
        elif kind == "assistant":
            log.reply(log.text_of(message))
        _read_dialog(log, child(record, "toolUseResult"))
        for block in children(message, "content") if kind in ("user", "assistant") else ():
            if block.get("is_error"):
                log.failed(string(block, "tool_use_id"))
            else:
                log.tool_call(_TOOLS, string(block, "name"), block.get("input"), string(block, "id"))
    log.find_subagents(log.path.removesuffix(".jsonl"), "subagents/**/agent-*.jsonl")


def _read_dialog(log: Transcript, result: Payload) -> None:
    """The results of AskUserQuestion and ExitPlanMode are the user's words. No other tool's result is read."""
    answers = child(result, "answers") if "questions" in result else {}
    for question in answers:
        log.answer(question, string(answers, question))
    if result.get("isAgent") is False:
        log.answer(string(result, "plan"), "(approved this plan)")
