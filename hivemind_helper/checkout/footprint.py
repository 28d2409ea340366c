"""A line of work as the team gets it: names, line numbers and hashes, and no source. docs/format.md describes it."""

from typing import NotRequired, TypedDict

from hivemind_helper.briefing.evidence import Content, short_hash
from hivemind_helper.checkout.capture import capture, whereabouts
from hivemind_helper.checkout.diffs import FileChange
from hivemind_helper.checkout.lines import Line, Work
from hivemind_helper.plan.operation import Trace, encode
from hivemind_helper.store.detected import Break
from hivemind_helper.store.redaction import REDACTED, redact

MAX_BYTES = 48 * 1024
MAX_EDITS = 100  # in one file
MAX_BREAKS = 50


class File(TypedDict):
    path: str  # empty if it is deleted
    source: str  # its path at the base. Empty if it is new.
    blob: str  # at the base
    edits: list[tuple[int, int, int, str, str]]  # first and past-the-last base line from 0, lines now, two hashes


class Footprint(TypedDict):
    repository: str
    branch: str
    worktree: str  # empty if none has it checked out
    base: str
    head: str
    pushed: bool
    tasks: list[str]
    at: float  # when it last changed
    cut: bool
    files: list[File]
    traces: list[Trace]
    changes: NotRequired[list[Break]]  # missing where detection is off
    uses: NotRequired[list[str]]  # the names at stake in others' unmerged changes that it uses


def footprint(
    work: Work, line: Line, tasks: list[str], now: float, breaks: list[Break] | None = None
) -> Footprint | None:
    """None if it changes nothing."""
    if not line.files:
        return None
    traces, room = capture(work, line), MAX_BYTES
    where = whereabouts(work, line, traces) if traces else None
    files = [
        file for file in map(_file, sorted(line.files, key=lambda f: f.name)) if (room := room - len(encode(file))) > 0
    ]
    result: Footprint = {
        "repository": work.trunk.source.repository,
        "branch": redact(line.branch)[0][:200],
        "worktree": line.checkout.worktree if line.checkout else "",
        "base": line.base,
        "head": line.head,
        "pushed": where is not None and where["place"] == "host",
        "tasks": tasks[:10],
        "at": now,
        "cut": line.is_cut or room <= 0 or any(len(file.edits) > MAX_EDITS for file in line.files),
        "files": files,
        "traces": traces,
    }
    if breaks is not None:
        result["changes"] = breaks[:MAX_BREAKS]
        result["cut"] |= len(breaks) > MAX_BREAKS
    return result


def _file(file: FileChange) -> File:
    return {
        "path": redact(file.path)[0],
        "source": redact(file.source)[0],
        "blob": file.blob,
        "edits": [
            (
                old.start,
                old.stop,
                len(new),
                _hash(file.before, old, file.secrets[0]),
                _hash(file.after, new, file.secrets[1]),
            )
            for old, new in file.edits[:MAX_EDITS]
        ],
    }


def _hash(content: Content, lines: range, secret: frozenset[int]) -> str:
    return short_hash("\n".join(REDACTED if index in secret else content.lines[index] for index in lines))
