"""Whether two changes to a file will merge, where git cannot be given both: from line numbers and hashes. Pure."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, NotRequired, TypedDict

from hivemind_helper.code.content import FileEdits, Hunk, short_hash

# How two changes conflict. They have DELETED what we change, and we are DELETING what they change.
LINES, DELETED, DELETING, RENAMED, ADDED, MIGRATION = "lines", "deleted", "deleting", "renamed", "added", "migration"
DUPLICATE, NUMBER = "duplicate", "number"
CLEAN_MERGES = MIGRATION, DUPLICATE, NUMBER  # Git has no objection to these, and the result is broken.
TRUNKS = "merged", "pulled"  # the kinds of rival that are a default branch
LIKE_NO_OTHER = short_hash("[redacted]")  # in place of a hash, for lines that must not be taken for any others
EVERY_LINE: Hunk = 0, 2**31, 0, "", ""


class Rival(TypedDict):
    """Another line of work, or the default branch."""

    # teammate; pushed, with no footprint; worktree or branch, of this clone; merged, or pulled if this checkout has it
    kind: str
    member: str
    is_a_guest: NotRequired[bool]  # Then `member` is the name of a commit's author, who has no hivemind.
    branch: str
    has_a_common_branch: NotRequired[bool]  # such as the default one, of which everyone has their own copy
    worktree: NotRequired[str]  # which tells it from others, if it has no branch
    tasks: list[str]
    fetch: str  # the arguments of `git fetch` that bring it, quoted. Empty if it is not on the host.
    ref: NotRequired[str]  # that has all of it in this clone, quoted. Empty if some of it is uncommitted.
    is_on_a_fork: NotRequired[bool]
    build_on: NotRequired[str]  # the command that merges it, if it is in reach and goes before the reader's line
    branch_off: NotRequired[list[str]]  # the default branch, and the command that must come before `build_on` there
    until: float
    as_of: NotRequired[dict[str, str]]  # where the host's branches were. If one has moved, it may have been merged.


def own_branch(rival: Rival) -> str:
    """Its branch, if that is enough to know it by."""
    return "" if rival.get("has_a_common_branch") or rival["kind"] in TRUNKS else rival["branch"]


class Contender(TypedDict):
    """A rival's change to a file, against the base that we have in common. Only `name` is cleaned."""

    rival: int
    file: FileEdits
    source: str  # of our file of that name. Empty if ours would be new.
    name: NotRequired[str]  # theirs, if it is another


class Finding(NamedTuple):
    path: str  # as we have it
    how: str
    line: int  # of our file. 0 where there is none to name.
    theirs: str  # their name for it, if that is another. Of a DUPLICATE, the name or route that both add.


class Conflict(TypedDict):
    rival: Rival
    path: str
    how: str
    line: int  # in our file. 0 unless lines conflict.
    function: str  # around that line
    theirs: str  # the name of their file, if it is another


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


def new_file(text: str) -> Hunk:
    return 0, 0, text.count("\n") + 1 if text else 0, short_hash(""), short_hash(text)
