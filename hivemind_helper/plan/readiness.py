"""Whether a task is ready, waiting, blocked or stale. Hooks ask too, so it takes plain values and no Entry."""

from collections.abc import Container, Iterable
from typing import NamedTuple

STALE_SECONDS = 2 * 86400


class Standing(NamedTuple):
    state: str  # ready, waiting (for code) or blocked for an open task, and otherwise its status
    waits_for: list[str]
    stale: bool


def standing(
    status: str, after: Iterable[str] = (), unfinished: Container[str] = (), idle: float = 0, awaits_code: bool = False
) -> Standing:
    """`unfinished` has the keys of the open and held tasks, and `idle` is the seconds since it was worked on."""
    waits_for = [key for key in after if key in unfinished] if status in ("open", "doing") else []
    if status == "open":
        return Standing("blocked" if waits_for else "waiting" if awaits_code else "ready", waits_for, stale=False)
    return Standing(status, waits_for, stale=status == "doing" and idle >= STALE_SECONDS)
