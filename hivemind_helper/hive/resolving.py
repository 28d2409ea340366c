"""From the people, paths and repositories that someone has typed to those that are stored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hivemind_helper.errors import Refusal
from hivemind_helper.hive.connection import Connection
from hivemind_helper.plan import inputs
from hivemind_helper.plan.editing import TO_A_TASK, Addition
from hivemind_helper.plan.lookup import candidates
from hivemind_helper.plan.member import people_called, person_meant, person_of, slug
from hivemind_helper.plan.text import clean
from hivemind_helper.store.index import Index
from hivemind_helper.sync import presence

_MAX_NAMES_SHOWN = 30


class NameMatch(NamedTuple):
    name: str  # as it is stored
    people: list[str]  # who have it
    team: list[str]


class Resolver:
    def __init__(self, connection: Connection, folder: str) -> None:
        """Relative paths are as typed in `folder`."""
        self.clone, self.warnings = connection.clone, connection.warnings
        self._connection, self._folder = connection, folder

    def addition(self, typed: Addition) -> Addition:
        self._warn_of_unknown_repository(typed.repository)
        return replace(typed, paths=self.paths(typed.paths), to=self._addressee(typed))

    def paths(self, typed: Sequence[str] | None) -> list[str] | None:
        return None if typed is None else [self.clone.resolve(path, self._folder) for path in typed]

    def person(self, typed: str | None) -> str | None:
        """A first name is enough where only one person has it. An unknown name is kept: they may join later."""
        if not (typed and typed.strip()):
            return typed
        name, people, team = self.match_name(typed)
        if len(people) > 1:
            raise Refusal(f"More than one person is called {name}.", f"Pick one of: {', '.join(people)}.", field="to")
        if people:
            return people[0]
        self.warnings.append(
            f"Nobody of that name has joined yet. The team: {', '.join(team[:_MAX_NAMES_SHOWN])}. "
            "It becomes theirs once someone joins whose git name has it."
        )
        return typed if name == slug(typed) else name

    def match_name(self, typed: str) -> NameMatch:
        members, team = self._connection.read(lambda plan: (presence.members(self.clone, plan), plan.team()))
        name = slug(typed)
        if name not in team:
            name = person_of(name) if name in members else person_meant(typed)
        return NameMatch(name, people_called(name, team), team)

    def _addressee(self, addition: Addition) -> str | None:
        """A question may be for a task. Its bare key will do, where no person has that name."""
        typed = (addition.to or "").strip()
        if typed.startswith(TO_A_TASK):
            return typed
        if typed and addition.kind == "question" and not self.match_name(typed).people:
            for task in self._connection.read(lambda plan: candidates(plan, typed, "task")):
                return TO_A_TASK + task.key
        return as_words(self.person(addition.to))

    def _warn_of_unknown_repository(self, typed: str | None) -> None:
        if (name := inputs.name(typed or "", "repository")) is None:
            return
        seen = [entry.repository for entry in self._connection.read(Index.open_entries)]
        seen += [peer.get("repository") for peer in presence.peers(self.clone).values()]
        names = sorted({clean(each["name"]) for each in (self._connection.store.code_repository, *seen) if each})
        if name not in names:
            known = ", ".join(names[:_MAX_NAMES_SHOWN])
            self.warnings.append(f"No repository of that name has joined yet. The plan has: {known}.")


def as_words(person: str | None) -> str | None:
    """So that no part of a resolved name is taken for a member's suffix again."""
    return person.replace("-", " ") if person and person_meant(person) != slug(person) else person
