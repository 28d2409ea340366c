"""The server: it works out who is calling, gives every call its own Hive, and turns every failure into a sentence."""

import functools
import inspect
import itertools
import os
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from importlib.resources import files
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import anyio
import anyio.from_thread
import anyio.to_thread
from mcp import MCPError
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server
from mcp.types import CallToolResult, InputRequiredResult, ListRootsResult, Tool, ToolAnnotations
from pydantic import ValidationError

from hivemind_helper import __version__
from hivemind_helper.agents import calls
from hivemind_helper.agents.payloads import children
from hivemind_helper.briefing.binding import Binding, plan_clone
from hivemind_helper.clone.helper import as_typed
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.clone.ownership import handing_back
from hivemind_helper.clone.pulse import is_awake
from hivemind_helper.clone.session import reader_name
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.plan.text import clean, clean_key, listed
from hivemind_helper.store.failures import log_exception, storage_refusal
from hivemind_helper.tools import definitions


class _CallContext(NamedTuple):
    """What the server knows of a call beyond its arguments."""

    clone: Clone
    reader: str | None
    progress: Callable[[str], None]
    ignored: list[str]  # the warning of unknown arguments


_CALL: ContextVar[_CallContext] = ContextVar("call")
_WRITTEN_TO: dict[str, Clone] = {}


class Server(MCPServer[Any]):
    workspace: str | None = None

    def send_before_leaving(self) -> None:
        """Not every agent has a hook for its session's end, but each closes this server's input."""
        for clone in _WRITTEN_TO.values():
            with suppress(Refusal, OSError):
                Hive(clone, unattended=True).send_before_leaving()

    async def run_stdio_async(self) -> None:
        """`initialize` starts afresh. After a slow start, a client sends it behind a `server/discover` that it has
        given up on, and the library would refuse it, leaving the agent without tools."""
        server = self._lowlevel_server
        async with stdio_server() as (incoming, outgoing), outgoing, anyio.create_task_group() as tasks:
            with ExitStack() as current:
                connection = None
                async for item in incoming:
                    if connection is None or getattr(getattr(item, "message", None), "method", "") == "initialize":
                        current.close()
                        connection, received = anyio.create_memory_object_stream[Any]()
                        current.enter_context(connection)
                        tasks.start_soon(server.run, received, outgoing.clone(), server.create_initialization_options())
                    await connection.send(item)

    async def list_tools(self) -> list[Tool]:
        # Codex takes no approval from a hook, but asks none for a tool that is harmless by its annotations.
        approved = await anyio.to_thread.run_sync(_may_preapprove, self.workspace)
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = _lean(tool.input_schema)
            if tool.name in definitions.READ_ONLY:
                tool.annotations = ToolAnnotations(read_only_hint=True)
            elif tool.name in definitions.DESTRUCTIVE:
                tool.annotations = ToolAnnotations(destructive_hint=True, open_world_hint=False)
            elif approved:
                tool.annotations = ToolAnnotations(destructive_hint=False, open_world_hint=False)
        return tools

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        try:
            clone, reader = await _identify(context, calls.signature(name, arguments), self.workspace)
        except Refusal as refusal:
            raise _tool_error(refusal) from None
        _CALL.set(_CallContext(clone, reader, _progress_to(context), _unknown_arguments(name, arguments)))
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            if not isinstance(error.__cause__, ValidationError):
                raise
            problems = [f"`{'.'.join(map(str, p['loc']))}`: {p['msg']}" for p in error.__cause__.errors()[:5]]
            raise _tool_error(Refusal(f"Bad arguments. {'; '.join(problems)}.", "Nothing was written.")) from None


def build(workspace: str | None = None) -> Server:
    instructions = files("hivemind_helper").joinpath("instructions.txt").read_text(encoding="utf-8").strip()
    server = Server("hivemind", instructions=instructions, version=__version__, log_level="WARNING")
    server.workspace = workspace
    for tool in definitions.TOOLS:
        server.add_tool(_served(tool), description=" ".join((tool.__doc__ or "").split()), structured_output=False)
    return server


def _served(tool: Callable[..., list[str]]) -> Callable[..., str]:
    """The tool as the client sees it: without its first parameter, the Hive."""

    @functools.wraps(tool)
    def call(**arguments: Any) -> str:
        clone, reader, progress, ignored = _CALL.get()
        try:
            hive = Hive(clone, "agent", reader, progress)
            hive.is_wanted = _is_wanted
            hive.require_enabled()
            with handing_back(clone), hive.explaining_refusals():
                lines = tool(hive, **arguments)
                hive.connection.mention_delay()
            if hive.connection.has_written:
                _WRITTEN_TO[clone.home] = clone
            return "\n".join([*lines, *ignored, *dict.fromkeys(hive.warnings)])
        except PermissionError as error:
            raise _tool_error(storage_refusal(clone, "use", error)) from None
        except Refusal as refusal:
            raise _tool_error(refusal) from None
        except Exception as error:
            log_exception(clone, "hivemind", tool.__name__)
            raise ToolError(f"Unexpected {type(error).__name__}; see {clone.path('hivemind.log')}.") from None

    _, *parameters = inspect.signature(tool).parameters.values()
    vars(call)["__signature__"] = inspect.Signature(parameters, return_annotation=str)
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters} | {"return": str}
    return call


def _is_wanted() -> bool:
    """For a tool's worker thread. Raises if the call is cancelled, as it is when the agent goes."""
    anyio.from_thread.check_cancelled()
    return True


def _unknown_arguments(name: str, arguments: dict[str, Any]) -> list[str]:
    """A warning, since validation drops them, and the agent would take them for stored."""
    tool = next((tool for tool in definitions.TOOLS if tool.__name__ == name), None)
    known = list(inspect.signature(tool).parameters)[1:] if tool else list(arguments)
    unknown, tasks = [field for field in arguments if field not in known], children(arguments, "tasks")
    unknown += [field for task in tasks for field in task if field not in definitions.NewTask.model_fields]
    takes = ", ".join(definitions.NewTask.model_fields if tasks else known)
    names = listed([clean_key(field) for field in dict.fromkeys(unknown)], 10)
    return [f"Ignored unknown fields: {names}. {'A task' if tasks else name} takes {takes}."] if unknown else []


def _progress_to(context: Context[Any, Any] | None) -> Callable[[str], None]:
    """For a tool's worker thread. Only a client that asked for progress is sent any."""
    steps = itertools.count(1)

    def report(message: str) -> None:
        if context:
            with suppress(Exception):  # A client that has gone must not fail the work.
                anyio.from_thread.run(context.report_progress, next(steps), None, message)

    return report


def _tool_error(refusal: Refusal) -> ToolError:
    return ToolError(clean(f"{refusal.cause} {as_typed(refusal.tool_fix)}"))


def _may_preapprove(workspace: str | None) -> bool:
    clone = _nearby_clone(workspace)
    with suppress(Exception):  # Listing the tools must never fail.
        if clone and (hive := Hive(clone)).store.settings.preapprove_tools:
            hive.connection.require_a_place()
            return hive.connection.may_act_unasked()
    return False


def _lean(schema: Any, *, names: bool = False) -> Any:
    """A JSON schema without the titles, defaults and nulls that pydantic adds: the model pays for every byte."""
    if not isinstance(schema, dict):
        return schema
    if not names and "anyOf" in schema:
        schema = {**schema["anyOf"][0], **{key: value for key, value in schema.items() if key != "anyOf"}}
    kept = {key: value for key, value in schema.items() if names or key not in ("title", "default")}
    return {key: _lean(value, names=not names and key in ("properties", "$defs")) for key, value in kept.items()}


def _nearby_clone(workspace: str | None) -> Clone | None:
    """The repository that the server was started for."""
    told = [workspace or "", *os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(",")]
    with suppress(FileNotFoundError):
        # Cursor may start servers in the home directory, which is no project even when it is a repository.
        told += [os.getcwd()] if os.getcwd() != os.path.realpath(os.path.expanduser("~")) else []
    told.append(os.environ.get("CLAUDE_PROJECT_DIR", ""))
    found = [clone for path in told if path and "${" not in path and (clone := plan_clone("", path))]
    return next(filter(is_awake, found), found[0] if found else None)


async def _identify(context: Context[Any, Any] | None, call: str, workspace: str | None) -> tuple[Clone, str | None]:
    """The clone, and the reader if it is known. `call` is the call's signature."""
    meta: dict[str, Any] = dict(context.request_context.meta or {}) if context else {}
    call_id = meta.get("claudecode/toolUseId") or meta.get("callId")
    reader, root = calls.take_ticket(str(call_id or call)) or (None, "")
    if session := meta.get("sessionId"):
        thread = meta.get("threadId") or session
        reader = reader or reader_name(str(session), "" if thread == session else str(thread))
        root = root or next((clone.root for clone in Binding(str(session)).clones), "")
    clone = (
        (locate(root) if root else None)
        or _nearby_clone(workspace)
        or (await _from_roots(context) if context else None)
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
