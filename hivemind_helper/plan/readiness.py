"""Whether a task is ready, and whom it is offered to. From plain values, so that it serves entries and cards alike."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from hivemind_helper.plan.operation import USUAL_PRIORITY, Addressee
from hivemind_helper.plan.seats import Seat

OPEN_STATUSES = ("open", "doing")
STALE_SECONDS = 2 * 86400


class Standing(NamedTuple):
    state: str  # ready, waiting (for code) or blocked for an open task, and otherwise its status
    waits_for: list[str]
    stale: bool


def standing(
    status: str, after: Iterable[str] = (), unfinished: Container[str] = (), idle: float = 0, awaits_code: bool = False
) -> Standing:
    """`unfinished` has the keys of the open and held tasks, and `idle` is the seconds since it was worked on."""
    waits_for = [key for key in after if key in unfinished] if status in OPEN_STATUSES else []
    if status == "open":
        return Standing("blocked" if waits_for else "waiting" if awaits_code else "ready", waits_for, stale=False)
    return Standing(status, waits_for, stale=status == "doing" and idle >= STALE_SECONDS)


class Allotment(NamedTuple):
    to: str | None = None
    area: str | None = None
    elsewhere: str | None = None  # the name of its repository, if that is not the taker's
    left_over_from: str | None = None  # a goal
    to_worktree: Addressee | None = None
    priority: int = USUAL_PRIORITY

    def withheld_from(self, taker: Seat) -> str:
        """Why a claim with no key passes it over, if it does."""
        if self.left_over_from:
            return f"left over from goal `{self.left_over_from}`"
        if self.elsewhere:
            return f"in repository {self.elsewhere}"
        if self.to_worktree and (meant := Seat(**self.to_worktree)) != taker:
            return f"for {taker.calls(meant)}"
        return f"for {self.to}" if self.to and self.to != taker.person else ""

    def distance(self, taker: Seat, area: str) -> tuple[bool, bool, int, int]:
        """The least is offered first."""
        return bool(self.withheld_from(taker)), self.to != taker.person, self.priority, area_distance(self.area, area)


def area_distance(of_entry: str | None, of_reader: str) -> int:
    """The reader's own area, then what belongs to none, then the others."""
    if not of_reader or of_entry == of_reader:
        return 0
    return 2 if of_entry else 1


def competing(goals: Iterable[tuple[str, str | None]]) -> list[list[str]]:
    """Of the open goals' keys and areas: those that share an area, or have none."""
    by_area: dict[str | None, list[str]] = {}
    for key, area in goals:
        by_area.setdefault(area, []).append(key)
    return [keys for keys in by_area.values() if keys[1:]]
