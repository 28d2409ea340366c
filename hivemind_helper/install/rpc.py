"""Asking a program one question in JSON-RPC, a message a line, as MCP servers and `codex app-server` take it."""

import json
import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from hivemind_helper import __version__
from hivemind_helper.agents.wiring import Json
from hivemind_helper.local.files import parse_object

_TIMEOUT = 30
_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "hivemind-doctor", "version": __version__},
}


class NoAnswer(Exception):
    """Says why, in the program's own last words where it had any."""


def ask(argv: Sequence[str], cwd: str, env: Mapping[str, str], greeted: str, method: str, params: Json) -> Json:
    """The result of `method`. `greeted` is the notification that completes the handshake."""
    messages: list[Json] = [
        {"id": 1, "method": "initialize", "params": _GREETING},
        {"method": greeted},
        {"id": 2, "method": method, "params": params},
    ]
    with tempfile.TemporaryFile() as errors:
        try:
            pipe = subprocess.PIPE
            child = subprocess.Popen(
                argv, bufsize=0, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=errors, start_new_session=True
            )
        except OSError as error:
            raise NoAnswer(f"{argv[0]}: {error.strerror}") from None
        with child:
            try:
                return _exchange(child, messages)
            except (BrokenPipeError, EOFError):
                errors.seek(0)
                raise NoAnswer(last_line(errors.read()) or "it ended without a word") from None
            finally:
                _end(child)


def last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2][:300].rstrip(".")


def _exchange(child: "subprocess.Popen[bytes]", messages: list[Json]) -> Json:
    assert child.stdin and child.stdout
    incoming = _incoming(child.stdout.fileno())
    reply: Json = {}
    for message in messages:
        child.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        if "id" in message:
            reply = next(m for m in incoming if m.get("id") == message["id"] and "method" not in m)
            if not isinstance(reply.get("result"), dict):
                raise NoAnswer(f"it refused {message['method']}: {str(reply.get('error'))[:300]}")
    return dict(reply["result"])


def _incoming(descriptor: int) -> Iterator[Json]:
    deadline, rest = time.monotonic() + _TIMEOUT, b""
    with selectors.DefaultSelector() as selector:
        selector.register(descriptor, selectors.EVENT_READ)
        while time.monotonic() < deadline and selector.select(deadline - time.monotonic()):
            if not (data := os.read(descriptor, 65536)):
                raise EOFError
            *lines, rest = (rest + data).split(b"\n")
            yield from map(parse_object, lines)
    raise NoAnswer(f"no answer within {_TIMEOUT} s")


def _end(child: "subprocess.Popen[bytes]") -> None:
    assert child.stdin
    child.stdin.close()
    try:
        child.wait(3)
    except subprocess.TimeoutExpired:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
