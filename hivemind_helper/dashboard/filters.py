"""Narrowing a view to an area, a repository or an assignee."""

from collections.abc import Iterable

from hivemind_helper.dashboard.address import Address
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.member import person_of

FILTERED_KINDS = {
    "tasks": "task",
    "dependencies": "task",
    "contracts": "contract",
    "decisions": "decision",
    "questions": "question",
}


def in_use(entries: Iterable[Entry], our_repository: str) -> dict[str, list[str]]:
    """The values of each filter. A plan in one repository has no use for that one."""
    entries = list(entries)
    others = {entry.elsewhere for entry in entries if entry.elsewhere}
    return {
        "area": sorted({entry.area for entry in entries if entry.area}),
        "repository": sorted({our_repository, *others}) if others else [],
        "assignee": sorted({entry.to for entry in entries if entry.to and entry.kind == "task"}),
    }


class Filters:
    """Those of one view."""

    def __init__(self, address: Address, entries: list[Entry], our_repository: str) -> None:
        self._kind, self._ours = FILTERED_KINDS.get(address.view), our_repository
        names = ("area", "repository", "assignee") if self._kind == "task" else ("area", "repository")
        self.chosen = {name: value for name in names if self._kind and (value := getattr(address, name))}
        used = in_use((entry for entry in entries if entry.kind == self._kind), our_repository)
        self.choices = {
            name: sorted({*values, *filter(None, [self.chosen.get(name)])})
            for name, values in used.items()
            if values or name in self.chosen
        }

    def admits(self, entry: Entry) -> bool:
        """What names no repository belongs to each, and a task is also its holder's."""
        values = {
            "area": [entry.area],
            "repository": [entry.elsewhere or self._ours if entry.repository else self.chosen.get("repository")],
            "assignee": [entry.to, entry.owner and person_of(entry.owner)],
        }
        return all(value in values[name] for name, value in self.chosen.items())
