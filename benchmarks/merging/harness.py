"""What Claude Code does around its model: it fires the hooks, calls the MCP server, and leaves the waking hook running.

Each method returns what the model is told.
"""

import json
import os
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from hivemind_helper.clone import helper

Json = dict[str, Any]
_PIPE = subprocess.PIPE


def _environment(**more: str) -> dict[str, str]:
    """With hivemind's default settings, but for the model that sums up a turn."""
    inherited = {name: os.environ[name] for name in ("PATH", "HOME", "GIT_CONFIG_NOSYSTEM")}
    return {**inherited, "HIVEMIND_EXTRACTOR_BACKEND": "none", "CLAUDE_CODE_ENTRYPOINT": "cli", **more}


class ToolServer:
    """`hivemind mcp`, for one session at a time. It learns from the hook before each call whose that is."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process
        client = {"name": "benchmark", "version": "1"}
        self._request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self._send({"method": "notifications/initialized"})

    def call(self, tool: str, arguments: Json, call_id: str) -> str:
        call = {"name": tool, "arguments": arguments, "_meta": {"claudecode/toolUseId": call_id}}
        return "\n".join(block["text"] for block in self._request("tools/call", call)["content"])

    def _send(self, message: Json) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)

    def _request(self, method: str, parameters: Json) -> Any:
        self._send({"id": (id_ := uuid.uuid4().hex), "method": method, "params": parameters})
        return next(reply for reply in map(json.loads, self._process.stdout or ()) if reply.get("id") == id_)["result"]


@contextmanager
def tool_server() -> Iterator[ToolServer]:
    command, env = [*helper.command(), "mcp"], _environment()
    with subprocess.Popen(command, cwd=env["HOME"], env=env, stdin=_PIPE, stdout=_PIPE, encoding="utf-8") as process:
        yield ToolServer(process)


class Harness(Protocol):
    def start(self) -> str: ...

    def prompt(self, text: str) -> str: ...

    def before(self, tool: str, arguments: Json) -> str:
        """Why the call is refused, if it is."""

    def after(self, tool: str, arguments: Json) -> str: ...

    def end_step(self) -> str:
        """After the last tool call of one response."""

    def call(self, tool: str, **arguments: object) -> str:
        """One of hivemind's own tools."""

    def stop(self, *, was_prolonged: bool) -> str:
        """Why the turn must go on, if it must."""

    def wake(self, seconds: float) -> str:
        """The prompt that starts another turn, if one comes within that time."""

    def end(self) -> None: ...


class WithHivemind:
    def __init__(self, root: Path, server: ToolServer, log: Callable[[str], None]) -> None:
        self._root, self._server, self._log, self._session = root, server, log, str(uuid.uuid4())
        self._env = _environment(CLAUDE_CODE_SESSION_ID=self._session)
        self._sleeper: subprocess.Popen[str] | None = None

    def _payload(self, event: str, **fields: object) -> str:
        common = {"hook_event_name": event, "session_id": self._session, "cwd": str(self._root), "prompt_id": "prompt"}
        return json.dumps(common | fields)

    def _spawn(self, *arguments: str) -> "subprocess.Popen[str]":
        command = [*helper.command(), *arguments]
        return subprocess.Popen(command, cwd=self._root, env=self._env, stdin=_PIPE, stdout=_PIPE, encoding="utf-8")

    def _hook(self, event: str, **fields: object) -> str:
        began = time.monotonic()
        reply = json.loads(self._spawn("hook", "claude").communicate(self._payload(event, **fields))[0])
        reply |= reply.get("hookSpecificOutput", {})
        told = str(reply.get("additionalContext") or reply.get("permissionDecisionReason") or reply.get("reason") or "")
        if told or event == "Stop":
            self._log(f"{event}, {time.monotonic() - began:.1f} s: {told}")
        return told

    def start(self) -> str:
        return self._hook("SessionStart", source="startup")

    def prompt(self, text: str) -> str:
        return self._hook("UserPromptSubmit", prompt=text)

    def before(self, tool: str, arguments: Json) -> str:
        return self._hook("PreToolUse", tool_name=tool, tool_input=arguments)

    def after(self, tool: str, arguments: Json) -> str:
        return self._hook("PostToolUse", tool_name=tool, tool_input=arguments)

    def end_step(self) -> str:
        return self._hook("PostToolBatch", tool_calls=[])

    def call(self, tool: str, **arguments: object) -> str:
        call_id, began = uuid.uuid4().hex, time.monotonic()
        fields = {"tool_name": f"mcp__hivemind__{tool}", "tool_input": arguments, "tool_use_id": call_id}
        self._hook("PreToolUse", **fields)
        reply = self._server.call(tool, arguments, call_id)
        self._log(f"{tool} {arguments}, {time.monotonic() - began:.1f} s: {reply}")
        return "\n".join([reply, self._hook("PostToolUse", **fields)])

    def stop(self, *, was_prolonged: bool) -> str:
        if reason := self._hook("Stop", stop_hook_active=was_prolonged):
            return reason
        self._end_sleeper()
        self._sleeper = self._spawn("sleep")
        assert self._sleeper.stdin
        with self._sleeper.stdin as pipe:
            pipe.write(self._payload("Stop"))
        return ""

    def wake(self, seconds: float) -> str:
        assert self._sleeper and self._sleeper.stdout
        try:
            self._sleeper.wait(seconds)
        except subprocess.TimeoutExpired:
            return ""
        return str(self._sleeper.stdout.read())

    def _end_sleeper(self) -> None:
        if self._sleeper:
            with self._sleeper:
                self._sleeper.kill()

    def end(self) -> None:
        self._hook("SessionEnd")
        self._end_sleeper()


class WithoutHivemind:
    def start(self) -> str:
        return ""

    def prompt(self, text: str) -> str:
        return ""

    def before(self, tool: str, arguments: Json) -> str:
        return ""

    def after(self, tool: str, arguments: Json) -> str:
        return ""

    def end_step(self) -> str:
        return ""

    def call(self, tool: str, **arguments: object) -> str:
        return ""

    def stop(self, *, was_prolonged: bool) -> str:
        return ""

    def wake(self, seconds: float) -> str:
        return ""

    def end(self) -> None:
        pass
