"""Whom a task is offered to, and which goals compete. Hooks ask too, so it takes plain values and no Entry."""

from collections.abc import Iterable
from typing import NamedTuple


class Allotment(NamedTuple):
    to: str | None = None
    area: str | None = None
    elsewhere: str | None = None  # the name of its repository, if that is not the taker's
    left_over_from: str | None = None  # a goal

    def withheld_from(self, person: str) -> str:
        """Why a claim with no key passes it over, if it does."""
        if self.left_over_from:
            return f"left over from goal `{self.left_over_from}`"
        if self.elsewhere:
            return f"in repository {self.elsewhere}"
        return f"for {self.to}" if self.to and self.to != person else ""

    def distance(self, person: str, area: str) -> tuple[bool, bool, int]:
        """The least is offered first."""
        return bool(self.withheld_from(person)), self.to != person, area_distance(self.area, area)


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
