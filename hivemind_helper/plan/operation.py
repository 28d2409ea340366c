"""The stored record: one change to one entry. docs/format.md describes it."""

import json
from typing import Any, Literal, NotRequired, TypedDict

FORMAT = 1
MAX_KEY_CHARS = 200
MAX_TEXT_BYTES = 16 * 1024
MAX_REMARK_CHARS = 1000
MAX_LIST_ITEMS = 100
MAX_ITEM_CHARS = 500
MAX_PARENTS = 256
MAX_PURGED_IDS = 2000
MAX_LINE_BYTES = 128 * 1024

Kind = Literal["goal", "task", "contract", "decision", "question", "note"]
Source = Literal["agent", "person", "inferred", "tidy"]
Progress = Literal["open", "doing", "done", "answered"]
Verdict = Literal["adapted", "unaffected"]
Name = tuple[str, str]  # kind and key

PLAN_KINDS: tuple[Kind, ...] = ("goal", "task", "contract", "decision", "question")
KINDS: tuple[Kind, ...] = (*PLAN_KINDS, "note")
AUTOMATIC_SOURCES = ("inferred", "tidy")


class Fields(TypedDict, total=False):
    text: str
    answer: str
    paths: list[str]
    symbols: list[str]
    after: list[str]
    replaces: list[str]
    to: str | None
    retired: bool
    status: Progress
    # These three describe a status, and win or lose together with it.
    owner: str | None
    worktree: str | None
    confirmed: bool


class Ack(TypedDict):
    of: str
    verdict: Verdict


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
    branch: NotRequired[str]
    breaking: NotRequired[bool]
    reason: NotRequired[str]
    quote: NotRequired[str]
    ack: NotRequired[Ack]
    purge: NotRequired[list[str]]


_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def encode(value: object) -> str:
    return _ENCODER.encode(value)


def blanked(operation: Operation) -> Operation:
    """The operation without its free text. Its id, parents and the names of its fields stay."""
    empty: dict[str, Any] = {"text": "", "answer": "", "paths": [], "symbols": []}
    result: Any = {name: value for name, value in operation.items() if name not in ("reason", "quote", "branch")}
    result["set"] = {name: empty.get(name, value) for name, value in operation["set"].items()}
    blank: Operation = result
    return blank
