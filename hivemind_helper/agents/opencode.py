"""OpenCode 1 and 2. They have no command hooks, so `opencode.js` runs ours, with payloads like Claude Code's."""

import os

from hivemind_helper.agents import event as events
from hivemind_helper.agents import payloads
from hivemind_helper.agents.event import Environment, Event, Reply
from hivemind_helper.agents.payloads import Payload, ToolNames
from hivemind_helper.agents.transcript import Transcript
from hivemind_helper.agents.wiring import (
    ConfigFile,
    Wiring,
    claude_style_hooks,
    hook_command,
    server_entry,
)
from hivemind_helper.clone.files import read_text

TITLE = "OpenCode"
SHOWS_MESSAGES = False
SESSION_VARIABLE = "OPENCODE_SESSION_ID"  # In version 1, `opencode.js` sets it.
_TOOLS = ToolNames(edits=("write", "edit", "apply_patch", "patch"), shell="shell", own_prefixes=("hivemind_",))
_WATCHED_TOOLS = "|".join([*_TOOLS.edits, "hivemind_.*"])


def _folder() -> str:
    return f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/opencode"


def wiring() -> Wiring:
    folder, script = _folder(), read_text(f"{os.path.dirname(__file__)}/opencode.js")
    plugin = ConfigFile(f"{folder}/plugins/hivemind-helper.js", script=script)
    turn = ("UserPromptSubmit", "PreModelRequest", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop")
    names = ("SessionStart", *turn, "SubagentStart", "PreCompact", "SessionEnd")
    return Wiring(
        program="opencode",
        folder=folder,
        hooks_file=plugin,
        hooks=claude_style_hooks(hook_command("opencode"), names, _WATCHED_TOOLS),
        server_file=plugin,
        servers_key="mcp",
        server=server_entry(),
        next_step="Restart OpenCode.",
        lists_servers=("mcp", "list"),
        oldest=((1, 14, 34), (2, 2, 5)),
    )


def recognises(payload: Payload) -> bool:
    return False  # It runs no other agent's hooks.


def parse(payload: Payload, environment: Environment) -> Event | None:
    event = payloads.claude_style_event(payload)
    if event is None:
        return None
    payloads.read_call_without_id(event, _TOOLS, payload)
    event.informs &= event.kind != events.AFTER_STEP
    event.may_come_mid_step = event.kind == events.PROMPT
    event.may_continue_again = event.may_continue  # `opencode.js` says no only where no turn can follow.
    if event.kind in (events.STOP, events.END):
        data = os.path.expanduser(f"{environment.get('XDG_DATA_HOME') or '~/.local/share'}/opencode")
        event.transcript = f"{os.path.join(data, environment.get('OPENCODE_DB') or 'opencode.db')}#{event.session}"
    return event


def format_reply(payload: Payload, reply: Reply) -> Payload:
    # No approval here: it asks for none, unless the user has told it to.
    return payloads.claude_style_reply(payload, reply)


def read_transcript(log: Transcript) -> None:
    from hivemind_helper.agents import opencode_database  # Only extraction needs it, and every hook imports this.

    opencode_database.read(log, _TOOLS, _folder())
