"""What an operation did, and how a text differs from the one before."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from hivemind_helper.plan.operation import Operation

_WORD = re.compile(r"[A-Za-z0-9_À-ɏЀ-ӿ]+|\s+|.", re.DOTALL)
_MAX_COMPARED_WORDS = 400  # Comparing takes quadratic time.
_CONTEXT_CHARS = 80


class Piece(NamedTuple):
    text: str
    changed: bool


@dataclass
class Step:
    """An operation in an entry's history."""

    operation: Operation
    was: str  # the text that it wrote over, if it changed one


def steps(history: list[Operation], limit: int) -> list[Step]:
    """The latest of a history that is in order, latest first."""
    texts = {operation["id"]: operation["set"]["text"] for operation in history if "text" in operation["set"]}
    result = []
    for operation in reversed(history[-limit:]):
        text = texts.get(operation["id"])
        earlier = (texts[parent] for parent in operation["parents"] if texts.get(parent, text) != text)
        result.append(Step(operation, next(earlier, "") if text else ""))
    return result


def verb(operation: Operation) -> str:
    fields = operation["set"]
    if "purge" in operation:
        return "purged"
    if "ack" in operation:
        return "adapted to" if operation["ack"]["verdict"] == "adapted" else "is unaffected by"
    if operation.get("reason") == "undone":
        return "undid a change to"
    if fields.get("retired"):
        return "retired"
    if not operation["parents"]:
        return {"question": "asked", "note": "noted"}.get(operation["kind"], "added")
    if "status" in fields and "text" not in fields:
        return {"open": "reopened", "doing": "claimed", "done": "finished", "answered": "answered"}[fields["status"]]
    return "changed" if "text" in fields else "updated"


def compare(old: str, new: str) -> tuple[list[Piece], list[Piece]]:
    """Both texts with the words that differ marked, and long equal stretches cut short."""
    a, b = _WORD.findall(old), _WORD.findall(new)
    head = _equal_words(a, b)
    tail = _equal_words(a[head:][::-1], b[head:][::-1])
    middles = a[head : len(a) - tail], b[head : len(b) - tail]
    runs = [("".join(a[:head]),) * 2, *_runs(*middles), ("".join(a[len(a) - tail :]),) * 2]
    before, after = (
        [
            Piece(run[side], True) if run[0] != run[1] else Piece(_abridged(run[side]), False)
            for run in runs
            if run[side]
        ]
        for side in (0, 1)
    )
    return before, after


def _equal_words(a: list[str], b: list[str]) -> int:
    return next((i for i, (one, other) in enumerate(zip(a, b, strict=False)) if one != other), min(len(a), len(b)))


def _runs(a: list[str], b: list[str]) -> list[tuple[str, str]]:
    if max(len(a), len(b)) <= _MAX_COMPARED_WORDS:
        matcher = SequenceMatcher(str.isspace, a, b, autojunk=False)
        if matcher.ratio() >= 0.5:  # Below that, the few shared words are chance, and marking around them is noise.
            return [("".join(a[i:j]), "".join(b[k:m])) for _, i, j, k, m in matcher.get_opcodes()]
    return [("".join(a), "".join(b))]


def _abridged(text: str) -> str:
    return text if len(text) < 3 * _CONTEXT_CHARS else f"{text[:_CONTEXT_CHARS]} […] {text[-_CONTEXT_CHARS:]}"
