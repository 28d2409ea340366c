"""Ties an MCP call to the session and repository that made it.

The server cannot tell: it outlives sessions, is shared by subagents, and may start outside the repository.
So the hook that runs just before the call leaves a ticket where every server of this user can find it.
"""

import json
import os
import zlib
from contextlib import suppress

from hivemind_helper.agents.event import Environment
from hivemind_helper.clone import files

_KEEP_SECONDS = 3600  # A permission prompt can stand between the hook and the call.
_SSH_AGENT = "SSH_AUTH_SOCK"  # Gemini CLI gives it to a hook, and not to a server.
TOOLS = (
    "plan_get", "goal_set", "task_add", "task_claim", "task_update", "contract_publish", "contract_ack", "decision_log",
    "question_ask", "question_answer", "entry_retire", "note_add", "notebook_get", "plan_review", "plan_wait",
)  # fmt: skip


def signature(tool: str, arguments: object) -> str:
    """Names a call whose agent passes no id to the server."""
    return tool + json.dumps(arguments or {}, sort_keys=True)


def _path(call: str) -> str:
    # Under HOME itself: some agents strip XDG variables from a server's environment.
    data = call.encode(errors="replace")
    return os.path.expanduser(f"~/.cache/hivemind/calls/{zlib.crc32(data):08x}{zlib.adler32(data):08x}")


def leave_ticket(call: str, reader: str, root: str, environment: Environment) -> None:
    path = _path(call)
    with suppress(OSError):  # The call then falls back on the server's own directory.
        files.make_room(os.path.dirname(path), _KEEP_SECONDS)
        files.write_json(path, {"reader": reader, "root": root, "ssh": environment.get(_SSH_AGENT)})


def take_ticket(call: str) -> tuple[str, str] | None:
    """The reader and the worktree's root. This process also takes on the hook's ssh agent, if it has none."""
    path = _path(call)
    try:
        ticket = files.read_json(path)
        files.remove(path)
    except OSError:
        return None
    if isinstance(ticket.get("ssh"), str):
        os.environ.setdefault(_SSH_AGENT, ticket["ssh"])
    return (ticket["reader"], ticket["root"]) if ticket.keys() >= {"reader", "root"} else None
