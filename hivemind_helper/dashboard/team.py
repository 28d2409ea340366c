"""Who is on what."""

from collections import defaultdict
from dataclasses import dataclass, field

from hivemind_helper.clone.session import LiveSession
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import MAIN_WORKTREE
from hivemind_helper.plan.seats import Seat
from hivemind_helper.views.status import Status


@dataclass
class Person:
    name: str
    worktree: str  # for a linked one of this clone, which is a teammate of its own
    sessions: list[LiveSession] = field(default_factory=list)
    tasks: list[Entry] = field(default_factory=list)


def people(status: Status, entries: list[Entry]) -> list[Person]:
    """Those with a live agent first, then those who hold a task."""
    team = {(name, ""): Person(name, "") for name in map(person_of, status.members)}

    def at(seat: Seat) -> Person:
        name = seat.person, seat.worktree if seat.member == status.member and seat.worktree != MAIN_WORKTREE else ""
        return team.setdefault(name, Person(*name))

    for live in status.live:
        at(Seat(live["member"], live["worktree"])).sessions.append(live)
    for task in entries:
        if task.status == "doing" and task.owner:
            at(task.holder).tasks.append(task)
    return sorted(team.values(), key=lambda each: (not each.sessions, not each.tasks, each.name, each.worktree))


def overlaps(status: Status) -> dict[str, list[Seat]]:
    """By path, those who are changing it. Sessions in one worktree share its files, and count once."""
    changing: dict[str, set[Seat]] = defaultdict(set)
    for live in status.live:
        for path in live["paths"]:
            name = f"{live['elsewhere']}: {path}" if "elsewhere" in live else path
            changing[name].add(Seat(live["member"], live["worktree"]))
    return {path: sorted(who) for path, who in sorted(changing.items()) if len(who) > 1}
