"""From the people, paths and repositories that someone has typed to those that are stored."""

import os
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hivemind_helper.briefing.company import live_sessions
from hivemind_helper.clone.location import worktrees
from hivemind_helper.code.checkouts import current_branch
from hivemind_helper.errors import Refusal
from hivemind_helper.hive.connection import Connection
from hivemind_helper.plan import inputs
from hivemind_helper.plan.editing import TO_A_TASK, Addition
from hivemind_helper.plan.lookup import candidates
from hivemind_helper.plan.member import people_called, person_meant, person_of, slug
from hivemind_helper.plan.operation import MAIN_WORKTREE
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.text import clean, clean_worktree, listed
from hivemind_helper.store.index import Index
from hivemind_helper.sync import presence

_MAX_NAMES_SHOWN = 30
_AS_A_WORKTREE = re.compile(r"(?:(?:the )?main worktree|worktree[: ]\s*(\S.*?))(?: of (\S+))?")  # as messages name one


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
        return self._addressed(replace(typed, paths=self.paths(typed.paths)))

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
        if worktrees(self.clone)[1:]:
            self.warnings.append(f"No worktree has that name either. {self._our_worktrees()}")
        return typed if name == slug(typed) else name

    def match_name(self, typed: str) -> NameMatch:
        members, team = self._connection.read(lambda plan: (presence.members(self.clone, plan), plan.team()))
        name = slug(typed)
        if name not in team:
            name = person_of(name) if name in members else person_meant(typed)
        return NameMatch(name, people_called(name, team), team)

    def _addressed(self, addition: Addition) -> Addition:
        """A bare name is first a person's, then that of a task which someone holds, a worktree's, and any task's."""
        typed = (addition.to or "").strip()
        if typed.startswith(TO_A_TASK):
            return replace(addition, to=typed)
        if marked := _AS_A_WORKTREE.fullmatch(typed):
            return replace(addition, to_worktree=self._named_worktree(marked[1] or MAIN_WORKTREE, marked[2]))
        if typed and not self.match_name(typed).people:
            tasks = self._connection.read(lambda plan: candidates(plan, typed, "task"))
            task = tasks[0] if tasks and addition.kind == "question" else None
            if not (task and task.claim) and (seat := self._worktree(typed)):
                return replace(addition, to_worktree=seat)
            if task:
                return replace(addition, to=TO_A_TASK + task.key)
        return replace(addition, to=as_words(self.person(addition.to)))

    def _named_worktree(self, typed: str, owner: str | None) -> Seat:
        if owner and owner != self._connection.store.member and owner in presence.peers(self.clone):
            return Seat(owner, typed)
        if seat := self._worktree(typed, owner and person_meant(owner)):
            return seat
        raise Refusal(f"There is no worktree {clean(typed)}.", self._our_worktrees(), field="to")

    def _our_worktrees(self) -> str:
        names = [clean_worktree(each.worktree) for each in worktrees(self.clone)]
        return f"This clone has: {listed(names, _MAX_NAMES_SHOWN, quote='')}."

    def _worktree(self, typed: str, person: str | None = None) -> Seat | None:
        """By its name, branch or folder. A teammate's is known only while an agent is at work in it."""
        member, ours = self._connection.read(lambda _: self._connection.store.member), worktrees(self.clone)
        path = os.path.realpath(os.path.join(self._folder, typed.replace("\0", "")))
        theirs = [e for e in live_sessions(self.clone, time.time()) if e["member"] != member and "elsewhere" not in e]
        for seats in (
            {Seat(member, each.worktree) for each in ours if typed == each.worktree},
            {Seat(member, each.worktree) for each in ours if typed == current_branch(each)},
            {Seat(member, each.worktree) for each in ours if path == each.root or each.root.endswith(f"/{typed}")},
            {Seat(e["member"], e["worktree"]) for e in theirs if typed in (e["worktree"], e["branch"])},
        ):
            found = {seat for seat in seats if person in (None, seat.person)}
            if len(found) == 1:
                return found.pop()
            if found:
                names = listed(sorted(seat.introduced for seat in found), quote="")
                raise Refusal(f"More than one worktree is called {clean(typed)}: {names}.", "Name one.", field="to")
        return None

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
