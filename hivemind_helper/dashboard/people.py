"""Who is on what, and where two of them are changing the same file."""

from collections import defaultdict
from dataclasses import dataclass, field

from hivemind_helper.clone.session import LiveSession
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.member import person_of
from hivemind_helper.views.status import Status


@dataclass
class Person:
    name: str
    sessions: list[LiveSession] = field(default_factory=list)
    tasks: list[Entry] = field(default_factory=list)


def people(status: Status, entries: list[Entry]) -> list[Person]:
    """Those with a live agent first, then those who hold a task."""
    held = [entry for entry in entries if entry.status == "doing"]
    members = [*status.members, *(live["member"] for live in status.live), *(task.owner for task in held)]
    team = {name: Person(name) for name in map(person_of, filter(None, members))}
    for live in status.live:
        team[person_of(live["member"])].sessions.append(live)
    for task in held:
        if task.owner:
            team[person_of(task.owner)].tasks.append(task)
    return sorted(team.values(), key=lambda person: (not person.sessions, not person.tasks, person.name))


def overlaps(status: Status) -> dict[str, list[str]]:
    """By path, the members who are changing it. Sessions in one worktree share its files, and count once."""
    changing: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for live in status.live:
        for path in live["paths"]:
            changing[f"{live['elsewhere']}: {path}" if "elsewhere" in live else path].add(
                (live["member"], live["worktree"])
            )
    return {path: sorted(member for member, _ in who) for path, who in sorted(changing.items()) if len(who) > 1}
