"""Where on the dashboard someone is, with its filters. It is all in the query, where a key may hold anything."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.member import person_of

VIEWS = {
    "overview": "Overview",
    "tasks": "Tasks",
    "dependencies": "Dependencies",
    "contracts": "Contracts",
    "decisions": "Decisions",
    "questions": "Questions",
    "notebook": "Notebook",
    "team": "Team",
    "activity": "Activity",
    "search": "Search",
}
FILTERED_KINDS = {
    "tasks": "task",
    "dependencies": "task",
    "contracts": "contract",
    "decisions": "decision",
    "questions": "question",
}


@dataclass(frozen=True)
class Address:
    view: str = "overview"
    q: str = ""
    pages: int = 1  # "Show more" adds one
    kind: str = ""  # with `key`, the entry that is open beside the view
    key: str = ""
    history: int = 1  # pages of that entry's history
    area: str = ""
    repository: str = ""
    assignee: str = ""

    @classmethod
    def parse(cls, query: Mapping[str, str]) -> "Address":
        def count(name: str) -> int:
            value = query.get(name, "")
            return max(1, int(value)) if value.isdecimal() and len(value) < 5 else 1

        view = query["view"] if query.get("view") in VIEWS else "overview"
        texts = {name: query.get(name, "") for name in ("q", "kind", "key", "area", "repository", "assignee")}
        return cls(view, pages=count("pages"), history=count("history"), **texts)

    @property
    def url(self) -> str:
        return "?" + urlencode({name: value for name, value in vars(self).items() if value not in ("", 1)})

    def opening(self, kind: str = "", key: str = "") -> str:
        return replace(self, kind=kind, key=key, history=1).url

    def showing(self, view: str) -> str:
        """With the same filters."""
        return Address(view, area=self.area, repository=self.repository, assignee=self.assignee).url

    def filtered(self, name: str, value: str) -> str:
        """From the first page again."""
        return Address.parse({**vars(self), "pages": "", "history": "", name: value}).url

    @property
    def with_more(self) -> str:
        return replace(self, pages=self.pages + 1).url

    @property
    def with_more_history(self) -> str:
        return replace(self, history=self.history + 1).url


def filters_in_use(entries: Iterable[Entry], our_repository: str) -> dict[str, list[str]]:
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
        used = filters_in_use((entry for entry in entries if entry.kind == self._kind), our_repository)
        self.choices = {
            name: sorted({*values, *filter(None, [self.chosen.get(name)])})
            for name, values in used.items()
            if values or name in self.chosen
        }

    def applied_to(self, entries: Iterable[Entry]) -> list[Entry]:
        return list(filter(self._admits, entries) if self.chosen else entries)

    def _admits(self, entry: Entry) -> bool:
        """What names no repository belongs to each, and a task is also its holder's."""
        values = {
            "area": [entry.area],
            "repository": [entry.elsewhere or self._ours if entry.repository else self.chosen.get("repository")],
            "assignee": [entry.to, entry.owner and person_of(entry.owner)],
        }
        return all(value in values[name] for name, value in self.chosen.items())
