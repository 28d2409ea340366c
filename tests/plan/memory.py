"""A plan in memory. The rules of `plan/` are pure, so their tests need no git."""

import os
import time
from functools import cache

from hivemind_helper.plan import crossings, editing
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.editing import Addition
from hivemind_helper.plan.fold import fold
from hivemind_helper.plan.inputs import folded
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import PLAN_KINDS
from hivemind_helper.store.redaction import redact


class MemoryPlan:
    """Satisfies plan.lookup.Plan."""

    def __init__(self, person):
        self.stored, self._people, self._entries = {}, {person}, {}

    def take(self, operations):
        for operation in operations:
            self.stored.setdefault((operation["kind"], operation["key"]), {})[operation["id"]] = operation
            self._people.add(person_of(operation["by"]))
        entries = sorted((fold(each.values()) for each in self.stored.values()), key=lambda e: (e.created, e.key))
        self._entries = {entry.name: entry for entry in entries}
        open_beside = crossings.open_beside(self, self.crossed_entries())
        for entry in entries:
            entry.see_among(self.team())
            entry.open_beside = open_beside.get(entry.name, [])

    def _where(self, is_wanted):
        return [entry for entry in self._entries.values() if is_wanted(entry)]

    def get(self, kind, key):
        return self._entries.get((kind, key))

    def named(self, folded_key):
        return sorted(self._where(lambda entry: folded(entry.key) == folded_key), key=lambda entry: entry.name)

    def all_entries(self):
        return self._where(lambda entry: entry.kind in PLAN_KINDS)

    def open_entries(self, kind=None):
        return self._where(lambda entry: entry.is_open and entry.kind in ((kind,) if kind else PLAN_KINDS))

    def goals(self):
        return self._where(lambda entry: entry.kind == "goal")

    def crossed_entries(self):
        return self._where(lambda entry: entry.successors)

    def imported_tasks(self):
        return self._where(lambda entry: any("origin" in each for each in self.operations(*entry.name)))

    def operations(self, kind, key):
        return [*self.stored.get((kind, key), {}).values()]

    def team(self):
        return sorted(self._people)

    def batch(self, batch):
        return [name for name in self.stored if any(each["batch"] == batch for each in self.operations(*name))]


class Writer:
    """A member with a plan of their own, which `exchange` brings together with others."""

    def __init__(self, person):
        self.name, self.plan, self._last_write = f"{person}-0a1b2c", MemoryPlan(person), 0

    def write(self, rule, *args, source="person", **options):
        now = max(time.time(), self._last_write + 0.001)  # Entries are listed by their age in milliseconds.
        draft = Draft(self.plan, Author(self.name, ".", source), now, lambda: os.urandom(10).hex(), cache(redact))
        result = rule(draft, *args, **options)
        self.plan.take(draft.written)
        self._last_write = max((operation["at"] for operation in draft.written), default=self._last_write)
        return result

    def add(self, kind, key, text, source="person", **options):
        return self.write(editing.add, Addition(kind, key, text, **options), source=source)

    def entries(self):
        return {entry.key: entry for entry in self.plan.all_entries()}


def exchange(*writers):
    """Afterwards each has everything that the others had."""
    operations = [
        operation for writer in writers for each in writer.plan.stored.values() for operation in each.values()
    ]
    for writer in writers:
        writer.plan.take(operations)
