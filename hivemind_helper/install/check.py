"""One finding of `doctor`."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from hivemind_helper.errors import Refusal


class Check(NamedTuple):
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    fix: str = ""


def guarded(name: str, checks: Iterable[Check]) -> Iterator[Check]:
    """A refusal ends this group of checks as a failure, and the next group still runs."""
    try:
        yield from checks
    except Refusal as refusal:
        yield Check(name, "failed", refusal.cause, refusal.fix)
