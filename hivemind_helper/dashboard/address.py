"""Where on the dashboard someone is. All of it is in the query, where a key may hold any character."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from urllib.parse import urlencode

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
        return Address.parse({**vars(self), "pages": "", "history": "", name: value}).url

    @property
    def with_more(self) -> str:
        return replace(self, pages=self.pages + 1).url

    @property
    def with_more_history(self) -> str:
        return replace(self, history=self.history + 1).url
