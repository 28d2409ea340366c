"""Which session and repository an MCP call comes from."""

import os
import warnings
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import anyio
from mcp import MCPError
from mcp.server.mcpserver import Context
from mcp.types import ListRootsResult

from hivemind_helper.agents import calls
from hivemind_helper.briefing.binding import Binding, plan_clone
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.clone.pulse import is_awake
from hivemind_helper.clone.session import reader_name
from hivemind_helper.errors import Refusal


def nearby_clone(workspace: str | None) -> Clone | None:
    """The repository that the server was started for."""
    told = [workspace or "", *os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(",")]
    with suppress(FileNotFoundError):
        # Cursor may start servers in the home directory, which is no project even when it is a repository.
        told += [os.getcwd()] if os.getcwd() != os.path.realpath(os.path.expanduser("~")) else []
    told.append(os.environ.get("CLAUDE_PROJECT_DIR", ""))
    found = [clone for path in told if path and "${" not in path and (clone := plan_clone("", path))]
    return next(filter(is_awake, found), found[0] if found else None)


async def identify(context: Context[Any, Any] | None, call: str, workspace: str | None) -> tuple[Clone, str | None]:
    """The clone, and the reader if it is known. `call` is the call's signature."""
    meta: dict[str, Any] = dict(context.request_context.meta or {}) if context else {}
    call_id = meta.get("claudecode/toolUseId") or meta.get("callId")
    reader, root = calls.take_ticket(str(call_id or call)) or (None, "")
    if session := meta.get("sessionId"):
        thread = meta.get("threadId") or session
        reader = reader or reader_name(str(session), "" if thread == session else str(thread))
        root = root or next((clone.root for clone in Binding(str(session)).clones), "")
    clone = (
        (locate(root) if root else None) or nearby_clone(workspace) or (await _from_roots(context) if context else None)
    )
    if clone is None:
        raise Refusal("This session is not in a git repository.", "Start the agent in a clone of the team's.")
    return clone, reader


async def _from_roots(context: Context[Any, Any]) -> Clone | None:
    client = context.session.client_params
    listed = ListRootsResult(roots=[])
    if client and client.capabilities.roots is not None:
        with anyio.move_on_after(3), suppress(MCPError), warnings.catch_warnings(action="ignore"):
            listed = await context.session.list_roots()  # Deprecated, but some editors offer nothing else.
    return next(filter(None, (locate(unquote(urlsplit(str(root.uri)).path)) for root in listed.roots)), None)
