"""Asking a program one question in JSON-RPC, a message a line, as MCP servers and `codex app-server` take it."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from queue import Empty, Queue
from typing import Any

from hivemind_helper import __version__
from hivemind_helper.agents.wiring import Json
from hivemind_helper.clone import process
from hivemind_helper.clone.files import parse_object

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
    outgoing, incoming = Queue[str | None](), Queue[str]()
    reply: Json = {}
    try:
        streams = {"_in": outgoing, "_out": lambda line: incoming.put(line), "_decode_errors": "replace"}
        with process.started(argv, cwd, env, _TIMEOUT, **streams) as child:
            for message in messages:
                outgoing.put(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
                if "id" in message:
                    reply = _reply_to(message, child, incoming)
    except OSError as error:
        raise NoAnswer(f"{argv[0]}: {error.strerror}") from None
    return reply


def last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2][:300].rstrip(".")


def _reply_to(message: Json, child: Any, incoming: Queue[str]) -> Json:
    while child.is_alive()[0] or not incoming.empty():
        with suppress(Empty):
            reply = parse_object(incoming.get(timeout=0.05).encode())
            if reply.get("id") == message["id"] and "method" not in reply:
                if not isinstance(reply.get("result"), dict):
                    raise NoAnswer(f"it refused {message['method']}: {str(reply.get('error'))[:300]}")
                return dict(reply["result"])
    silence = f"no answer within {_TIMEOUT} s" if child.wait() < 0 else "it ended without a word"
    raise NoAnswer(last_line(child.stderr) or silence)
