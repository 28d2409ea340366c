"""A member's log as git objects: a chain of commits, each holding a header and JSONL segments."""

import json
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from hivemind_helper.clone.files import parse_object
from hivemind_helper.clone.git import BareRepository, GitError, Objects
from hivemind_helper.plan.operation import AUTOMATIC_SOURCES, FORMAT, MAX_LINE_BYTES

OWN = "refs/own/log"
PEERS = "refs/peers/"  # the remote's logs, as last fetched
KEPT = "refs/kept/"  # the furthest that we have seen of each, whatever the remote does later
CLAIMS = "refs/claims/"
LIVE = "refs/live/"

ON_REQUEST = "on-request"  # the session of a tidy or a review that someone asked for
HEADER = "log.json"
SEGMENT_LINES = 256
_SEGMENT_BYTES = 256 * 1024
MAX_SEGMENT_BYTES = 1024 * 1024
MAX_SEGMENTS = 4096
MAX_LOG_BYTES = 256 * 1024 * 1024
_SEGMENT_NAME = re.compile(rb"100644 (\d{6}\.jsonl)")


@dataclass
class Log:
    generation: int = 0
    count: int = 0
    segments: dict[str, str] = field(default_factory=dict)  # name to object id, in order
    problem: str | None = None  # why the log as a whole is unreadable
    written: float = 0  # when its owner last wrote to it, where the header says


def read(objects: Objects, tip: str | None) -> Log:
    """An empty one if there is no ref."""
    if tip is None:
        return Log()
    if not (type_ := objects.type_of(tip)):
        raise GitError(f"the store has lost the commit {tip}")
    if type_ != "commit":
        return Log(problem="not a log")
    header = parse_object(objects.read(f"{tip}:{HEADER}", "blob", 4096) or b"")
    version, generation, count = (header.get(name) for name in ("format", "generation", "count"))
    if isinstance(version, int) and version > FORMAT:
        return Log(problem="newer format")
    if not (version == FORMAT and isinstance(generation, int) and isinstance(count, int)):
        return Log(problem="not a log")
    tree = objects.read(f"{tip}^{{tree}}", "tree", 64 * MAX_SEGMENTS)
    if tree is None:
        return Log(problem="oversized")
    segments, position, id_bytes = {}, 0, len(tip) // 2
    while (end := tree.find(b"\0", position)) >= 0:
        if name := _SEGMENT_NAME.fullmatch(tree, position, end):
            segments[name[1].decode()] = tree[end + 1 : end + 1 + id_bytes].hex()
        position = end + 1 + id_bytes
    return Log(generation, count, dict(sorted(segments.items())[:MAX_SEGMENTS]), written=time_in(header))


def time_in(record: dict[str, object]) -> float:
    at = record.get("at")
    return at if isinstance(at, int | float) and 0 < at < 2**36 else 0


def segment(objects: Objects, oid: str) -> list[bytes] | None:
    """Its lines, or None if it is over a limit."""
    data = objects.read(oid, "blob", MAX_SEGMENT_BYTES)
    if data is None or data.count(b"\n") > 4 * SEGMENT_LINES:
        return None
    return [line for line in data.split(b"\n") if line.strip()]


def lines(objects: Objects, log: Log) -> Iterator[bytes]:
    for oid in log.segments.values():
        yield from segment(objects, oid) or ()


def latest_first(objects: Objects, log: Log) -> Iterator[bytes]:
    for oid in reversed(log.segments.values()):
        yield from reversed(segment(objects, oid) or [])


def was_asked_for(line: bytes) -> bool:
    """By a person or an agent."""
    operation = parse_object(line)
    return operation.get("source") not in AUTOMATIC_SOURCES or operation.get("session") == ON_REQUEST


def line_id(line: bytes) -> str:
    """The id on a line of any format."""
    return str(parse_object(line).get("id"))


def by_id(objects: Objects, log: Log) -> dict[str, bytes]:
    """Every line that could be an operation to some release."""
    found = {line_id(line): line for line in lines(objects, log) if len(line) <= MAX_LINE_BYTES}
    found.pop("None", None)
    return found


def files(new_lines: Iterable[bytes], log: Log, last_segment: list[bytes]) -> dict[str, bytes]:
    """The files that change when lines are added to a log."""
    number, count = int(max(log.segments, default="0")[:6]), log.count
    segments = {number: list(last_segment)}
    size = sum(map(len, last_segment))
    for line in new_lines:
        if len(segments[number]) >= SEGMENT_LINES or size >= _SEGMENT_BYTES:
            number, size = number + 1, 0
        segments.setdefault(number, []).append(line)
        size += len(line)
        count += 1
    dated = {"at": int(log.written)} if log.written else {}
    header = json.dumps({"format": FORMAT, "generation": log.generation, "count": count, **dated})
    content = {f"{n:06}.jsonl": b"\n".join(segment) + b"\n" for n, segment in segments.items() if segment}
    return {HEADER: header.encode() + b"\n", **content}


def append(repository: BareRepository, new_lines: list[bytes], committer: str) -> None:
    """Durable once it returns."""
    tip = repository.tip(OWN)
    try:
        _commit_onto(repository, tip, new_lines, committer, force=False)
    except GitError:
        # A killed writer's git may have finished its commit just now.
        if (moved := repository.tip(OWN)) == tip:
            raise
        _commit_onto(repository, moved, new_lines, committer, force=False)


def restart_from(repository: BareRepository, base: str, new_lines: list[bytes], committer: str) -> None:
    """Make our log another one, plus these lines."""
    if new_lines:
        _commit_onto(repository, base, new_lines, committer, force=True)
    else:
        repository.update_refs({OWN: base})


def rewrite(repository: BareRepository, all_lines: list[bytes], generation: int, committer: str) -> None:
    """Replace our log and its whole history."""
    repository.commit(OWN, None, files(all_lines, Log(generation, written=time.time()), []), committer, force=True)


def _commit_onto(
    repository: BareRepository, tip: str | None, new_lines: list[bytes], committer: str, force: bool
) -> None:
    with repository.objects() as objects:
        log = read(objects, tip)
        last = segment(objects, log.segments[max(log.segments)]) if log.segments else []
    if log.problem or last is None:
        raise GitError(f"this clone's own log is unreadable ({log.problem or 'oversized'})")
    log.written = time.time()
    repository.commit(OWN, tip, files(new_lines, log, last), committer, force=force)
