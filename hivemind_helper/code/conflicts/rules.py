"""Whether two changes to a file will merge, by git's own rules but from line numbers and hashes. Pure."""

import re
import time
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NotRequired, TypedDict

from hivemind_helper.code.content import FileEdits, Hunk, short_hash, split_lines

# How two changes conflict. They have DELETED what we change, and we are DELETING what they change.
LINES, DELETED, DELETING, RENAMED, ADDED, MIGRATION = "lines", "deleted", "deleting", "renamed", "added", "migration"
Span = tuple[int, int, int, int]  # a range of the base, and the range that is in its place
LIKE_NO_OTHER = short_hash("[redacted]")  # in place of a hash, for lines that must not be taken for any others
_MAX_LINES = 20_000
_SECONDS = 0.5
_NUMBERED = (
    r"(?:.*/)?migrations/(\d+)_[^/]*\.py",  # Django
    r"(?:.*/)?\w*migrate/(\d+)_[^/]*\.rb",  # Rails
    r"(?:.*/)?V(\d+(?:[._]\d+)*)__[^/]*\.(?:sql|java|kt)",  # Flyway
)
_QUOTED = r"""["']([^"'\n]+)["']"""
_MAX_SLOTS = 8


class Rival(TypedDict):
    """Another line of work, or the default branch."""

    kind: str  # teammate; worktree or branch, of this clone; merged, or pulled if this checkout has that
    member: str
    branch: str
    worktree: NotRequired[str]  # which tells it from others, if it has no branch
    tasks: list[str]
    fetch: str  # the arguments of `git fetch` that bring it, quoted. Empty if it is not on the host.
    until: float


class Contender(TypedDict):
    """A rival's change to a file, against the base that we have in common. Only `name` is cleaned."""

    rival: int
    file: FileEdits
    source: str  # of our file of that name. Empty if ours would be new.
    name: NotRequired[str]  # theirs, if it is another


class Conflict(TypedDict):
    rival: Rival
    path: str
    how: str
    line: int  # in our file. 0 unless lines conflict.
    function: str  # around that line
    theirs: str  # the name of their file, if it is another


class Forecast(TypedDict):
    """For one worktree."""

    conflicts: list[Conflict]
    rivals: list[Rival]
    shared: dict[str, list[int]]  # the rivals that change other lines of each of our files


def touch(one: Hunk, other: Hunk) -> bool:
    """Git needs an unchanged line between two changes."""
    return one[0] <= other[1] and other[0] <= one[1]


def is_same(one: Hunk, other: Hunk) -> bool:
    """Nothing tells whether two secrets are the same, and they seldom are."""
    return all(one[field] == other[field] for field in (0, 1, 2, 4)) and one[4] not in ("", LIKE_NO_OTHER)


def meeting(ours: Sequence[Hunk], theirs: Sequence[Hunk]) -> Iterator[tuple[Hunk, Hunk]]:
    """Each two that touch, in one sweep. Ours are in order."""
    first = 0
    for their in sorted(theirs):
        while first < len(ours) and ours[first][1] < their[0]:
            first += 1
        index = first
        while index < len(ours) and touch(ours[index], their):
            yield ours[index], their
            index += 1


def clashing(ours: Sequence[Hunk], theirs: Sequence[Hunk]) -> list[Hunk]:
    """Those of theirs that conflict with one of ours."""
    return list({id(their): their for our, their in meeting(ours, theirs) if not is_same(our, their)}.values())


def how_they_conflict(ours: FileEdits, theirs: FileEdits) -> str:
    """Empty if they merge. Both are against one base."""
    if ours["path"] != theirs["path"] and not set(ours.get("slots", ())).isdisjoint(theirs.get("slots", ())):
        return MIGRATION
    if not ours["source"] or ours["source"] != theirs["source"]:
        differ = ours["source"] != theirs["source"] or clashing(ours["edits"], theirs["edits"])
        return ADDED if ours["path"] and ours["path"] == theirs["path"] and differ else ""
    if not (ours["path"] and theirs["path"]):
        return DELETED if ours["path"] else DELETING if theirs["path"] else ""
    if len({ours["source"], ours["path"], theirs["path"]}) == 3:
        return RENAMED
    return LINES if clashing(ours["edits"], theirs["edits"]) else ""


def moved_to(index: int, edits: Sequence[Hunk]) -> int:
    """Where a line of the base is after these edits. One that they replace is at the start of what replaced it."""
    start = min([index, *(edit[0] for edit in edits if edit[0] <= index < edit[1])])
    return start + sum(count - (stop - first) for first, stop, count, *_ in edits if stop <= start and first < start)


def line_hashes(text: str) -> list[int]:
    return [zlib.crc32(line.encode(errors="replace")) for line in split_lines(text)]


def new_file(text: str) -> Hunk:
    return 0, 0, text.count("\n") + 1 if text else 0, short_hash(""), short_hash(text)


class BaseComparison:
    """A text against the hashes of its base's lines, for a hook, which cannot ask git."""

    def __init__(self, base: list[int], text: str) -> None:
        self._base, self._new, self._text = base, line_hashes(text), text
        head = self._head = _common_start(base, self._new)
        tail = _common_start(base[head:][::-1], self._new[head:][::-1])
        self._span = head, len(base) - tail, head, len(self._new) - tail
        self._rough = [] if base == self._new else self._hunks([self._span])

    def hunks(self, near: Sequence[Hunk]) -> list[Hunk]:
        """Where they are not `near` those, they may be merged into one. Raises ValueError past the limits."""
        matters = any(meeting(self._rough, near))
        return self._exact if matters and self._head not in self._span[1::2] else self._rough

    @cached_property
    def _exact(self) -> list[Hunk]:
        return self._hunks(_slid(_differences(self._base, self._new, self._span), self._base, self._new))

    def _hunks(self, spans: list[Span]) -> list[Hunk]:
        lines = self._text.split("\n")
        return [(a, b, d - c, "", short_hash("\n".join(lines[c:d]))) for a, b, c, d in spans]


def _common_start(one: list[int], other: list[int]) -> int:
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _differences(old: list[int], new: list[int], whole: Span) -> list[Span]:
    from difflib import Match, SequenceMatcher  # Most edits are nowhere near a teammate's.

    deadline = time.thread_time() + _SECONDS

    class Matcher(SequenceMatcher[int]):
        def find_longest_match(
            self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
        ) -> Match:
            if time.thread_time() > deadline:
                raise ValueError("too many differences")
            return super().find_longest_match(alo, ahi, blo, bhi)

    def within(span: Span, most_lines: int, skips_common_lines: bool) -> list[Span]:
        start, stop, first, end = span
        if min(stop - start, end - first) > most_lines:
            raise ValueError("too many differences")
        found = Matcher(None, old[start:stop], new[first:end], skips_common_lines).get_opcodes()
        return [(start + a, start + b, first + c, first + d) for tag, a, b, c, d in found if tag != "equal"]

    # To skip a file's common lines is much quicker, but leaves them inside what has changed.
    return [span for rough in within(whole, _MAX_LINES, True) for span in within(rough, _MAX_LINES // 10, False)]


def _slid(spans: list[Span], old: list[int], new: list[int]) -> list[Span]:
    """Where lines that are only added, or only removed, fit in several places, git takes the last."""
    result: list[Span] = []
    for start, stop, first, end in reversed(spans):
        limit = result[-1][0] if result else len(old)
        while stop < limit and (
            (start == stop and new[first] == new[end]) or (first == end and old[start] == old[stop])
        ):
            start, stop, first, end = start + 1, stop + 1, first + 1, end + 1
        if result and stop == limit:
            _, stop, _, end = result.pop()
        result.append((start, stop, first, end))
    return result[::-1]


def slots(path: str, text: str) -> list[str]:
    """As hashes. They count within the file's folder."""
    if not path.endswith((".py", ".rb", ".sql", ".java", ".kt")):
        return []
    taken = _alembic(text) if "down_revision" in text and path.endswith(".py") else _numbered(path, text)
    return sorted(map(short_hash, taken))[:_MAX_SLOTS]


def slots_after(path: str, text: str) -> list[str]:
    """Those that a migration would take whose parent is this one. With no file, that of a first migration."""
    taken = _alembic(text) if "down_revision" in text else []
    revision = taken[0].removeprefix("revision ") if taken else ""
    return [short_hash(f"after {name}") for name in (path.rpartition("/")[2].removesuffix(".py"), revision)]


def joins_two(taken: list[str]) -> bool:
    """A migration with two parents is how Django and Alembic settle two with one parent."""
    return len(taken) > 2


def _alembic(text: str) -> list[str]:
    fields = dict(
        re.findall(r"(?m)^(revision|down_revision|branch_labels)\b[^=\n]*=\s*(\([^)]*|\[[^\]]*|[^#\n]*)", text)
    )
    own, parents, labels = (
        re.findall(_QUOTED, fields.get(n, "")) for n in ("revision", "down_revision", "branch_labels")
    )
    if not own:
        return []
    # A label says that the history is meant to branch here.
    return [f"revision {own[0]}", *(f"after {parent}" for parent in ([] if labels else parents or [""]))]


def _numbered(path: str, text: str) -> list[str]:
    number = next((found[1] for pattern in _NUMBERED if (found := re.fullmatch(pattern, path))), "")
    if not number or re.search(r"(?m)^\s+replaces\s*=", text):  # Django's squash stands beside what it replaces.
        return []
    version = re.sub(r"(\.0)+$", "", ".".join(part.lstrip("0") or "0" for part in re.split("[._]", number)))
    app = ["", "", *path.split("/")][-3]
    parents = [name for label, name in re.findall(rf"\(\s*{_QUOTED}\s*,\s*{_QUOTED}\s*,?\s*\)", text) if label == app]
    return [f"number {version}", *(f"after {name}" for name in parents if path.endswith(".py") and name[0].isdigit())]
