"""The new part of a transcript, as steps that look the same for every agent.

An agent's `read_transcript` takes the records and reports what happened. There is no way to report what a tool
returned, so file contents, command output, hivemind's replies and its deny reasons cannot get any further.
"""

import difflib
import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Literal

from hivemind_helper.agents import payloads, revisions
from hivemind_helper.agents.payloads import NEW_FIELDS, OLD_FIELDS, Payload, ToolNames, children, string
from hivemind_helper.clone.files import parse_object

StepKind = Literal["prompt", "reply", "edit", "command", "look", "earlier"]  # the last is what a prompt answers

_MAX_NEW_BYTES = 32 * 1024 * 1024
_TAIL_BYTES = 256 * 1024
_MAX_CHARS = 100_000
_MAX_COMPARED_LINES = 2000
_DELETED = "(file deleted)"
# Agents wrap what they add to a user's message in tags with a dash or an underscore, such as <system-reminder>.
_WRAPPED = re.compile(r"^\s*<(timestamp|[a-z]+[-_][a-z_-]+)(?: [^<>\n]*)?>.*?(?:</\1>|\Z)", re.DOTALL | re.MULTILINE)
_TYPED = re.compile(r"<(user_query|command-args)>(.*?)(?:</\1>|\Z)", re.DOTALL)


def tail(path: str) -> bytes:
    """As much of a transcript as a hook has time for."""
    with suppress(OSError, ValueError), open(path, "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
        return file.read()
    return b""


class TurnStep:
    def __init__(self, kind: StepKind, text: str = "", path: str = "", *, opens_turn: bool = False) -> None:
        self.kind, self.path, self.opens_turn = kind, path, opens_turn
        self.text = text  # for an edit, lines that start with + or -
        self.failed = False
        self.at = 0.0  # zero where the agent records no times
        self.offset = 0


class Transcript:
    def __init__(self, path: str, start: int = 0) -> None:
        self.path = path
        self.end = start  # of the last whole line that was read
        self.steps: list[TurnStep] = []
        self.subagents: list[str] = []  # their transcripts
        self.is_unreadable = False
        self._calls: dict[str, list[TurnStep]] = {}
        self._at, self._offset, self._interrupted = 0.0, start, False

    def records(self) -> Iterator[Payload]:
        """A missing file has none, a damaged line is an empty one, and a line still being written is left."""
        if not os.path.isfile(self.path):
            return
        with open(self.path, "rb") as file:
            self.end = file.seek(max(self.end, os.fstat(file.fileno()).st_size - _MAX_NEW_BYTES))
            for line in file:
                record = parse_object(line.decode("utf-8-sig", "replace").encode())
                if not record and not line.endswith(b"\n"):
                    return
                self._at, self._offset = _time(string(record, "timestamp")), self.end
                self.end += len(line)
                yield record

    def rows(self, found: Iterable[tuple[int, Payload]]) -> Iterator[Payload]:
        """In place of `records`, for a database. Each row's time in milliseconds serves as its offset."""
        for moment, record in found:
            self._at, self._offset, self.end = moment / 1000, moment, moment + 1
            yield record

    def header(self) -> Payload:
        """The file's first record, wherever the new part starts."""
        if not os.path.isfile(self.path):
            return {}
        with open(self.path, "rb") as file:
            return parse_object(file.readline(_MAX_NEW_BYTES))

    def prompt(self, text: str, *, mid_turn: bool = False) -> None:
        text = text[:_MAX_CHARS]
        typed = _TYPED.search(text)
        if "<command-name>/hivemind" in text or not (text := _WRAPPED.sub("", typed[2] if typed else text).strip()):
            return
        if not text.startswith(("[hivemind]", "Stop hook ")):  # A hook's follow-up can come as a user's message.
            self._add(TurnStep("prompt", text, opens_turn=not (mid_turn or self._interrupted)))
            self._interrupted = False

    def answer(self, question: str, choice: str) -> None:
        """What the user chose in a dialog of the agent's."""
        if question and choice:
            self._add(TurnStep("earlier", question))
            self._add(TurnStep("prompt", choice))

    def interrupted(self) -> None:
        """No hook reports the end of such a turn, so the next prompt carries it on."""
        self._interrupted = True

    def reply(self, text: str) -> None:
        if text.strip():
            self._add(TurnStep("reply", text.strip()))

    def edit(self, path: str, old: str, new: str, call: str = "") -> None:
        before, after = (text[:_MAX_CHARS].splitlines()[:_MAX_COMPARED_LINES] for text in (old, new))
        self.patch(path, "\n".join(list(difflib.unified_diff(before, after, n=2, lineterm=""))[2:]), call)

    def patch(self, path: str, diff: str, call: str = "") -> None:
        if path:
            lines = [line for line in diff[:_MAX_CHARS].splitlines() if not line.startswith("@@")]
            self._add(TurnStep("edit", "\n".join(lines), path), call)

    def tool_call(self, names: ToolNames, tool: str, arguments: object, call: str = "") -> None:
        if tool in names.edits:
            self._edit_call(arguments, call)
        elif tool == names.shell:
            self.command(string(arguments, "command"), call)
        elif tool and not tool.startswith(names.own_prefixes):
            self.look()

    def _edit_call(self, arguments: object, call: str) -> None:
        """Of a tool that writes a file, replaces texts in one, or applies a patch."""
        for path, parts in payloads.edits_by_file(arguments).items():
            for part in parts:
                self.edit(path, string(part, *OLD_FIELDS), string(part, *NEW_FIELDS), call)
        for action, path, lines in revisions.patch_sections(payloads.patch_in(arguments)):
            diff = "\n".join(line for line in lines if not line.startswith("*** "))
            self.patch(path, _DELETED if action == "Delete" else diff, call)

    def delete(self, path: str) -> None:
        self.patch(path, _DELETED)

    def command(self, text: str, call: str = "") -> None:
        self._add(TurnStep("command", text), call)

    def look(self) -> None:
        """Any tool that changes nothing here."""
        self._add(TurnStep("look"))

    def failed(self, call: str) -> None:
        for step in self._calls.get(call, ()):
            step.failed = True

    def find_subagents(self, folder: str, pattern: str) -> None:
        self.subagents += glob.glob(f"{glob.escape(folder)}/{pattern}", recursive=True)

    def _add(self, step: TurnStep, call: str = "") -> None:
        # Lone surrogates are valid in JSON and nowhere after it.
        step.text, step.path = (text[:_MAX_CHARS].encode(errors="replace").decode() for text in (step.text, step.path))
        step.at, step.offset = self._at, self._offset
        self.steps.append(step)
        if call:
            self._calls.setdefault(call, []).append(step)

    @staticmethod
    def text_of(message: object) -> str:
        """A message's content is a string, or blocks of which some have text."""
        return string(message, "content") or "\n".join(string(block, "text") for block in children(message, "content"))


def _time(stamp: str) -> float:
    try:
        return datetime.fromisoformat(stamp).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0
