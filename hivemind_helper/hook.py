"""`hivemind hook AGENT`. Whatever happens, it prints one JSON object and exits 0."""

import json
import os
import sys

from hivemind_helper.local import files, quiet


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
    if quiet.repeats_a_quiet_step(payload):
        return b"{}"
    from hivemind_helper.answering import answer  # Most steps never get here.

    return json.dumps(answer(payload, agent), ensure_ascii=False).encode(errors="replace")
