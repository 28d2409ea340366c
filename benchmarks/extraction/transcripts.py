"""Write a turn the way each agent records it. The tests use this too.

A step is ["user", text], ["agent", text], ["read", path], ["run", command] or ["edit", path, old, new].
"""

import difflib
import json
import uuid
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

Record = dict[str, object]
Step = Sequence[str]


def append(agent: str, path: Path, root: Path, steps: Sequence[Step]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for step in steps for record in WRITERS[agent](root, step))


def _claude(root: Path, step: Step) -> list[Record]:
    kind, text, *change = step
    call, now = f"toolu_{uuid.uuid4().hex}", datetime.now(UTC).isoformat()

    def record(role: str, content: object) -> Record:
        return {"type": role, "message": {"role": role, "content": content}, "timestamp": now}

    if kind == "user":
        return [record("user", text)]
    if kind == "agent":
        return [record("assistant", [{"type": "text", "text": text}])]
    name, arguments = ("Bash", {"command": text}) if kind == "run" else ("Read", {"file_path": str(root / text)})
    if kind == "edit":
        name = "Edit" if change[0] else "Write"
        arguments |= {"old_string": change[0], "new_string": change[1]} if change[0] else {"content": change[1]}
    return [
        record("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}]),
        record("user", [{"type": "tool_result", "tool_use_id": call, "content": "ok"}]),
    ]


def _codex(root: Path, step: Step) -> list[Record]:
    kind, text, *change = step
    item: Record
    if kind in ("user", "agent"):
        item = {"type": f"{kind.title()}Message", "content": [{"type": "text", "text": text}]}
    elif kind == "edit":
        old, new = (side.splitlines() for side in change)
        diff = "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])
        made = {"type": "update", "unified_diff": diff} if change[0] else {"type": "add", "content": change[1]}
        item = {"type": "FileChange", "changes": {str(root / text): made}, "status": "completed"}
    else:
        command = ["/bin/bash", "-lc", text if kind == "run" else f"cat {text}"]
        item = {"type": "CommandExecution", "command": command, "aggregated_output": "ok", "exit_code": 0}
    payload = {"type": "item_completed", "item": item}
    return [{"timestamp": datetime.now(UTC).isoformat(), "type": "event_msg", "payload": payload}]


def _cursor(root: Path, step: Step) -> list[Record]:
    kind, text, *change = step
    block: Record = {"type": "text", "text": f"<user_query>\n{text}\n</user_query>" if kind == "user" else text}
    if kind not in ("user", "agent"):
        name, arguments = ("Shell", {"command": text}) if kind == "run" else ("Read", {"path": str(root / text)})
        if kind == "edit":
            name = "StrReplace" if change[0] else "Write"
            arguments |= {"old_string": change[0], "new_string": change[1]} if change[0] else {"contents": change[1]}
        block = {"type": "tool_use", "name": name, "input": arguments}
    return [{"role": "user" if kind == "user" else "assistant", "message": {"content": [block]}}]


def _copilot(root: Path, step: Step) -> list[Record]:
    kind, text, *change = step
    type_, data = "user.message" if kind == "user" else "assistant.message", dict[str, object](content=text)
    if kind not in ("user", "agent"):
        name, arguments = ("bash", {"command": text}) if kind == "run" else ("view", {"path": str(root / text)})
        if kind == "edit":
            name = "edit" if change[0] else "create"
            arguments |= {"old_str": change[0], "new_str": change[1]} if change[0] else {"file_text": change[1]}
        type_, data = "tool.execution_start", {"toolCallId": uuid.uuid4().hex, "toolName": name, "arguments": arguments}
    return [{"type": type_, "data": data, "timestamp": datetime.now(UTC).isoformat()}]


def _gemini(root: Path, step: Step) -> list[Record]:
    kind, text, *change = step
    now = datetime.now(UTC).isoformat()
    message: Record = {"id": uuid.uuid4().hex, "timestamp": now, "type": "gemini", "content": text}
    if kind == "user":
        message |= {"type": "user", "content": [{"text": text}]}
    elif kind != "agent":
        name, args = ("run_shell_command", {"command": text}) if kind == "run" else ("read_file", {"file_path": text})
        if kind == "edit":
            name = "replace" if change[0] else "write_file"
            args |= {"old_string": change[0], "new_string": change[1]} if change[0] else {"content": change[1]}
        call = {"id": uuid.uuid4().hex, "name": name, "args": args, "status": "success"}
        message |= {"content": "", "toolCalls": [call]}
    return [message, {"$set": {"lastUpdated": now}}]


# OpenCode keeps a database, not a file of lines.
WRITERS: dict[str, Callable[[Path, Step], list[Record]]] = {
    "claude": _claude,
    "codex": _codex,
    "cursor": _cursor,
    "copilot": _copilot,
    "gemini": _gemini,
}
