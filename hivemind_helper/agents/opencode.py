"""OpenCode. It has no command hooks, so `opencode.js` runs ours, with payloads and replies like Claude Code's."""

import os
from contextlib import closing

from hivemind_helper.agents import event as events
from hivemind_helper.agents import payloads
from hivemind_helper.agents.event import Environment, Event, Reply
from hivemind_helper.agents.payloads import Payload, ToolNames, child, string
from hivemind_helper.agents.transcript import Transcript
from hivemind_helper.agents.wiring import (
    ConfigFile,
    Wiring,
    claude_style_hooks,
    hook_command,
    server_entry,
)
from hivemind_helper.clone.files import parse_object, read_text

TITLE = "OpenCode"
SHOWS_MESSAGES = False
SESSION_VARIABLE = "OPENCODE_SESSION_ID"  # `opencode.js` sets it.
_TOOLS = ToolNames(edits=("write", "edit", "apply_patch"), shell="bash", own_prefixes=("hivemind_",))
_WATCHED_TOOLS = "|".join([*_TOOLS.edits, "hivemind_.*"])
# Of a session and of its subagents.
_PARTS = """
    WITH RECURSIVE family(id) AS (SELECT :session UNION SELECT s.id FROM session s JOIN family f ON s.parent_id = f.id)
    SELECT part.time_created, CAST(part.data AS BLOB), CAST(message.data AS BLOB), part.session_id = :session
    FROM part JOIN message ON message.id = part.message_id
    WHERE part.session_id IN family AND part.time_created >= :start ORDER BY part.time_created, part.id
"""


def wiring() -> Wiring:
    folder = f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/opencode"
    script = read_text(f"{os.path.dirname(__file__)}/opencode.js")
    plugin = ConfigFile(f"{folder}/plugins/hivemind-helper.js", script=script)
    turn = ("UserPromptSubmit", "PreModelRequest", "PreToolUse", "PostToolUse", "Stop")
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
    )


def recognises(payload: Payload) -> bool:
    return False  # It runs no other agent's hooks.


def parse(payload: Payload, environment: Environment) -> Event | None:
    event = payloads.claude_style_event(payload)
    if event is None:
        return None
    payloads.read_call_without_id(event, _TOOLS, payload)
    event.informs &= event.kind != events.AFTER_STEP
    if event.kind in (events.STOP, events.END):
        data = os.path.expanduser(f"{environment.get('XDG_DATA_HOME') or '~/.local/share'}/opencode")
        event.transcript = f"{os.path.join(data, environment.get('OPENCODE_DB') or 'opencode.db')}#{event.session}"
    return event


def format_reply(payload: Payload, reply: Reply) -> Payload:
    # No approval here: it asks for none, unless the user has told it to.
    return payloads.claude_style_reply(payload, reply)


def read_transcript(log: Transcript) -> None:
    for record in log.rows(_parts(log)):
        part, message = record["part"], record["message"]
        is_typed = not (part.get("synthetic") or part.get("ignored") or message.get("summary") is True)
        if part.get("type") == "tool":
            state, call = child(part, "state"), string(part, "callID")
            log.tool_call(_TOOLS, string(part, "tool"), state.get("input"), call)
            if state.get("status") != "completed" or child(state, "metadata").get("exit"):
                log.failed(call)
        elif part.get("type") == "text" and is_typed and record["is_main"]:
            words = string(child(part, "metadata"), "hivemindTyped") or string(part, "text")
            (log.prompt if message.get("role") == "user" else log.reply)(words)


def _parts(log: Transcript) -> list[tuple[int, Payload]]:
    """`log.path` is its database, a # and the session."""
    import sqlite3  # Only extraction needs these, and every hook imports this module.
    from pathlib import Path

    database, _, session = log.path.rpartition("#")
    try:
        with closing(sqlite3.connect(f"{Path(database).absolute().as_uri()}?mode=ro", uri=True)) as connection:
            rows = connection.execute(_PARTS, {"session": session, "start": log.end}).fetchall()
    except sqlite3.Error:
        log.is_unreadable, rows = True, []
    return [
        (moment, {"part": parse_object(part), "message": parse_object(message), "is_main": is_main})
        for moment, part, message, is_main in rows
    ]
