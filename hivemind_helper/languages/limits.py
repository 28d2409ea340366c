"""Reading a snapshot's files, and refusing those that would stall or crash a parser."""

import re
from contextlib import suppress
from itertools import accumulate

from hivemind_helper.languages.records import Snapshot

MAX_CHARACTERS = 500_000
MAX_NESTING = 100
MAX_HOPS = 8  # from import to import, from a type to its base, or from a router to its parent
MAX_SEARCHED = 30  # files that are opened to find one thing
_MAX_MEAN_LINE = 500  # Longer lines are minified.
_BINARY = re.compile(r"binary \d+ \d+")  # what a snapshot has for the text of such a file


class Unreadable(Exception):
    """It does not parse, or is past a limit."""


def text_at(snapshot: Snapshot, path: str) -> str | None:
    try:
        text = snapshot.read(path) if path else None
    except ValueError as error:
        raise Unreadable from error
    if text and _BINARY.fullmatch(text):  # as is one saved in UTF-16
        raise Unreadable
    return text and text.replace("\r\n", "\n").replace("\r", "\n")


def text_or_empty(snapshot: Snapshot, path: str) -> str:
    """Empty for a file that is not there, huge or minified."""
    with suppress(Unreadable):
        if (text := text_at(snapshot, path)) and not _is_minified(text):
            return text
    return ""


def _is_minified(text: str) -> bool:
    return len(text) > _MAX_MEAN_LINE * (text.count("\n") + 10)


def check_limits(text: str, characters: int = MAX_CHARACTERS) -> None:
    if len(text) > characters or _is_minified(text):
        raise Unreadable
    steps = (1 if bracket in "([{" else -1 for bracket in re.findall(r"[][(){}]", text))
    if max(accumulate(steps), default=0) > MAX_NESTING:
        raise Unreadable
