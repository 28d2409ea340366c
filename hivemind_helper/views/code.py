"""Entries as this checkout stands to their code."""

from collections.abc import Iterable
from typing import Any

from hivemind_helper.briefing.cleaning import clean_key, clean_tie, code_mark
from hivemind_helper.hive import Hive
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.landing import prerequisites
from hivemind_helper.plan.wording import ready_once


class CodeView:
    def __init__(self, hive: Hive, entries: Iterable[Entry]) -> None:
        entries = list(entries)
        waiting = [entry for entry in entries if entry.kind == "task" and entry.is_open and entry.after]
        self._needs = (
            hive.store.read(lambda plan: {task.key: prerequisites(plan, task) for task in waiting}) if waiting else {}
        )
        self._here = hive.in_checkout([*entries, *(done for needs in self._needs.values() for done in needs)])

    def mark(self, entry: Entry) -> str:
        return code_mark(entry, self._here.get(entry.name))

    def waits(self) -> dict[str, list[str]]:
        """For each task, what it waits for: finished prerequisites whose code is neither here nor merged."""
        found = {
            key: [
                ready_once(clean_key(done.key), clean_tie(done.code))
                for done in needs
                if done.code and done.landing != "merged" and not self._here[done.name]
            ]
            for key, needs in self._needs.items()
        }
        return {key: waits for key, waits in found.items() if waits}

    def to_json(self, entry: Entry) -> dict[str, Any]:
        return entry.to_json() | {"in_checkout": self._here.get(entry.name)}
