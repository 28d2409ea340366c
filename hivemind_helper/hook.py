"""`hivemind hook AGENT`. Whatever happens, it prints one JSON object and exits 0."""

import json
import os
import sys
import time

from hivemind_helper.briefing import quiet
from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone


def main() -> None:
    output = b"{}"
    try:
        output = reply_to(sys.stdin.buffer.read(), sys.argv[2] if len(sys.argv) > 2 else "")
    finally:
        try:
            sys.stdout.buffer.write(output + b"\n")
            sys.stdout.buffer.flush()
        finally:
            os._exit(0)  # Also spares the agent the interpreter's shutdown.


def reply_to(data: bytes, agent: str) -> bytes:
    payload = files.parse_object(data.decode("utf-8", "replace").encode())
    if quiet.is_quiet(payload, lambda clone: _would_conflict(clone, payload, agent)):
        return b"{}"
    from hivemind_helper.briefing.answer import answer  # Most steps never get here.

    return json.dumps(answer(payload, agent), ensure_ascii=False).encode(errors="replace")


def _would_conflict(clone: Clone, payload: dict[str, object], agent: str) -> bool:
    """For an edit of a file that someone else is in. This takes half of a full answer's imports."""
    from hivemind_helper import agents
    from hivemind_helper.code.conflicts.rivals import Rivals

    try:
        event = agents.identify(payload, agent)[1].parse(payload)
        return event is None or any(Rivals(clone, time.time()).against(event))
    except Exception:  # The full answer meets it again, logs it and asks for a repair.
        return True
