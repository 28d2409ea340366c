"""The stored record: one change to one entry. docs/reference/format.md describes it."""

import json
from typing import Any, Literal, NotRequired, TypedDict, TypeVar

FORMAT = 1
MAX_KEY_CHARS = 200
MAX_TEXT_BYTES = 16 * 1024
MAX_REMARK_CHARS = 1000
MAX_LIST_ITEMS = 100
MAX_ITEM_CHARS = 500
MAX_PARENTS = 256
MAX_PURGED_IDS = 2000
MAX_LINE_BYTES = 128 * 1024
MAX_TRACES = 24
HASH_CHARS = 6
MAIN_WORKTREE = "."
PRIORITY_NAMES = ("urgent", "high", "usual", "low", "lowest")
PRIORITIES = range(len(PRIORITY_NAMES))
LATER = "later"  # an assignee who is nobody, since a claim with no key passes over what is for someone else
USUAL_PRIORITY = 2  # as which a task without one counts

Kind = Literal["goal", "task", "contract", "decision", "question", "note"]
Source = Literal["agent", "person", "inferred", "tidy"]
StoredStatus = Literal["open", "doing", "done", "answered"]
Verdict = Literal["adapted", "unaffected"]
Landing = Literal["unmerged", "merged", "abandoned", "reverted"]
# How far unmerged code has got: uncommitted, committed, pushed, or pushed to a branch that the host has since deleted.
Place = Literal["tree", "commit", "host", "deleted"]
Name = tuple[str, str]  # kind and key

PLAN_KINDS: tuple[Kind, ...] = ("goal", "task", "contract", "decision", "question")
KINDS: tuple[Kind, ...] = (*PLAN_KINDS, "note")
MERGED_LISTS = ("paths", "symbols", "after")  # in which concurrent edits all count
AUTOMATIC_SOURCES = ("inferred", "tidy")
UNDONE_LANDINGS = ("abandoned", "reverted")


class Repository(TypedDict):
    """A code repository as one clone knows it. `same_repository` says when two are the same."""

    name: str
    address: str  # a checksum, or `plan` for the one that carries the plan. Empty if only the name is known.
    root: str  # the start of its first commit's id. Empty in a shallow clone.


class Worktree(TypedDict):
    """A linked one, as the writer of an operation."""

    name: str
    made: int  # when, in milliseconds. A later one of the same name is another.


def worktree_id(worktree: Worktree | None) -> str:
    return f"{worktree['name']} {worktree['made']}" if worktree else MAIN_WORKTREE


class Addressee(TypedDict):
    member: str
    worktree: str


class Fields(TypedDict, total=False):
    text: str
    answer: str
    paths: list[str]
    symbols: list[str]
    after: list[str]
    replaces: list[str]
    to: str | None
    to_worktree: Addressee | None  # of the person in `to`, if it is not for all of theirs
    task: str | None  # that a question is for
    area: str | None
    repository: Repository | None
    goal: str | None  # that a task was planned for
    priority: int | None
    resembles: list[str]
    retired: bool
    status: StoredStatus
    # These three describe a status, and win or lose together with it.
    owner: str | None
    worktree: str | None
    confirmed: bool


class Ack(TypedDict):
    of: str
    verdict: Verdict


class Trace(TypedDict):
    """How to recognise one edit in any version of a file. code/landing/traces.py makes the hashes."""

    path: str
    new: str  # of what it brings
    old: str  # of what it takes away
    gap: str  # of the two lines that an insertion parts
    words: str  # of its new words, which outlast a small fix
    latest: bool  # whether it is of the line's last commit, or uncommitted


def unpacked(hashes: str) -> list[str]:
    """A field of a trace holds its hashes end to end."""
    return [hashes[start : start + HASH_CHARS] for start in range(0, len(hashes), HASH_CHARS)]


class Code(TypedDict):
    """The code that carries a change, published or detected: where it is, and what it does to names."""

    landing: Landing | None  # None where it can no longer be told
    member: str
    worktree: str
    branch: str
    place: Place
    on_fork: NotRequired[bool]  # whether a `commit` has been pushed to another remote than the team's
    base: str  # where its line left the default branch
    head: str  # a commit that has it, if one is known
    commit: str  # of the default branch, which merged or reverted it. Empty if a forced push did that.
    into: NotRequired[str]  # the branch that `commit` was found on
    traces: list[Trace]
    removed: list[str]  # the symbols that it takes away
    added: list[str]
    retyped: list[str]  # the members of a type that it declares differently
    # These are never in the log. They say how it stands to the clone that reads it.
    elsewhere: NotRequired[str]  # its repository's name, where that is not the reader's
    in_this_clone: NotRequired[bool]
    merged_here_at: NotRequired[int]  # when it reached the clone's own default branch, if the host's lacks it
    has_no_host: NotRequired[bool]  # Then pushing is beside the point.


class Tie(Code):
    """The code of a contract's version or of a finished task, as the log has it."""

    of: str  # the operation that wrote that version, or finished that task
    turn: int  # how often `landing` has changed
    repository: str
    source: NotRequired[Repository]  # the same, as entries have it
    has_forks: NotRequired[bool]  # whether its author's clone has other remotes, which only that clone can search


AnyCode = TypeVar("AnyCode", bound=Code)


class TieUpdate(TypedDict):
    """With any other fields of a tie that have changed."""

    of: str
    turn: int


class Origin(TypedDict):
    """The row of another tool's plan that an import took an operation from."""

    list: str  # the format, a colon, and the file's path in the repository or a checksum
    id: str  # in that list. For a row with none, `~` and a checksum of the headings above it.


class Operation(TypedDict):
    v: int
    id: str
    at: float
    by: str
    source: Source
    kind: Kind
    key: str
    set: Fields
    parents: list[str]
    batch: str
    session: NotRequired[str]
    worktree: NotRequired[Worktree]  # unless it is the main one
    branch: NotRequired[str]
    breaking: NotRequired[bool]
    reason: NotRequired[str]
    quote: NotRequired[str]
    ack: NotRequired[Ack]
    purge: NotRequired[list[str]]
    code: NotRequired[TieUpdate]
    stands: NotRequired[dict[str, bool]]  # the versions that it withdraws or reinstates
    origin: NotRequired[Origin]


_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def encode(value: object) -> str:
    return _ENCODER.encode(value)


def blanked(operation: Operation) -> Operation:
    """The operation without its free text. Its id, parents and the names of its fields stay."""
    empty: dict[str, Any] = {"text": "", "answer": "", "paths": [], "symbols": [], "area": None, "repository": None}
    dropped = ("reason", "quote", "branch", "code")
    result: Any = {name: value for name, value in operation.items() if name not in dropped}
    result["set"] = {name: empty.get(name, value) for name, value in operation["set"].items()}
    blank: Operation = result
    return blank
