"""What an operation did, and how a text differs from the one before."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from hivemind_helper.plan.operation import Operation
from hivemind_helper.plan.story import Deed, deeds
from hivemind_helper.plan.text import common_start
from hivemind_helper.plan.wording import operation_verb

verb = operation_verb

_WORD = re.compile(r"[A-Za-z0-9_À-ɏЀ-ӿ]+|\s+|.", re.DOTALL)
_MAX_COMPARED_WORDS = 400  # Comparing takes quadratic time.
_CONTEXT_CHARS = 60


class Piece(NamedTuple):
    text: str
    changed: bool


class Block(NamedTuple):
    side: str  # old, new or same
    pieces: list[Piece]


@dataclass
class Step:
    """An operation in an entry's history."""

    operation: Operation
    was: str  # the text that it wrote over, if it changed one
    deed: Deed | None = None


def steps(history: list[Operation], limit: int) -> list[Step]:
    """The latest of a history that is in order, latest first."""
    texts = {operation["id"]: operation["set"]["text"] for operation in history if "text" in operation["set"]}
    result = []
    for deed in reversed(deeds(history)[-limit:]):
        operation = deed.operation
        text = texts.get(operation["id"])
        earlier = (texts[parent] for parent in operation["parents"] if texts.get(parent, text) != text)
        result.append(Step(operation, next(earlier, "") if text else "", deed))
    return result


def diff(old: str, new: str) -> list[Block]:
    """The lines that differ, each stretch with a line of context."""
    a, b = old.split("\n"), new.split("\n")
    blocks = []
    for tag, i, j, k, m in SequenceMatcher(None, a, b).get_opcodes():
        if tag == "equal":
            lines = a[i:j]
            if len(lines) > 3:
                at_start, at_end = (i, k) == (0, 0), (j, m) == (len(a), len(b))
                lines = [*([] if at_start else lines[:1]), "⋯", *([] if at_end else lines[-1:])]
            blocks.append(Block("same", [Piece("\n".join(lines), False)]))
        else:
            before, after = compare("\n".join(a[i:j]), "\n".join(b[k:m]))
            blocks += [Block(side, pieces) for side, pieces in (("old", before), ("new", after)) if pieces]
    return blocks


def compare(old: str, new: str, whole: bool = False) -> tuple[list[Piece], list[Piece]]:
    """Both texts with the words that differ marked. Unless `whole`, long equal stretches are cut short."""
    a, b = _WORD.findall(old), _WORD.findall(new)
    head = common_start(a, b)
    tail = common_start(a[head:][::-1], b[head:][::-1])
    start, end = "".join(a[:head]), "".join(a[len(a) - tail :])
    if not whole and old != new:
        start = start if len(start) < 2 * _CONTEXT_CHARS else f"[…] {start[-_CONTEXT_CHARS:]}"
        end = end if len(end) < 2 * _CONTEXT_CHARS else f"{end[:_CONTEXT_CHARS]} […]"
    runs = [(start, start), *_runs(a[head : len(a) - tail], b[head : len(b) - tail]), (end, end)]
    before, after = ([Piece(run[side], run[0] != run[1]) for run in runs if run[side]] for side in (0, 1))
    return before, after


def _runs(a: list[str], b: list[str]) -> list[tuple[str, str]]:
    if max(len(a), len(b)) <= _MAX_COMPARED_WORDS:
        matcher = SequenceMatcher(str.isspace, a, b, autojunk=False)
        if matcher.ratio() >= 0.5:  # Below that, the few shared words are chance, and marking around them is noise.
            return [("".join(a[i:j]), "".join(b[k:m])) for _, i, j, k, m in matcher.get_opcodes()]
    return [("".join(a), "".join(b))]
