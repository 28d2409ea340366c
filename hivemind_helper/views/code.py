"""Entries as this checkout stands to their code."""

from collections.abc import Iterable
from typing import Any

from hivemind_helper.briefing.advice import out_of_date
from hivemind_helper.briefing.overview import outdated_contracts
from hivemind_helper.code.breaks.impact import Standpoint
from hivemind_helper.hive import Hive
from hivemind_helper.plan.dependencies import prerequisites
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.goals import leftovers
from hivemind_helper.plan.operation import UNDONE_LANDINGS
from hivemind_helper.plan.text import clean_key, clean_tie, code_mark
from hivemind_helper.plan.wording import ready_once
from hivemind_helper.store.records import Followed


class CodeView:
    def __init__(self, hive: Hive, entries: Iterable[Entry], asked: Iterable[Entry] | None = None) -> None:
        """Looking for code in the checkout takes time. `asked` limits that to these entries, and to prerequisites."""
        entries = list(entries)
        unfinished = {entry.key: entry for entry in entries if entry.kind == "task" and entry.is_open}
        waiting = [task for task in unfinished.values() if any(key not in unfinished for key in task.after)]
        self._needs = (
            hive.store.read(lambda plan: {task.key: prerequisites(plan, task) for task in waiting}) if waiting else {}
        )
        self.left_over = hive.store.read(lambda plan: leftovers(plan, entries)) if unfinished else {}  # each one's goal
        has_contracts = any(entry.kind == "contract" for entry in entries) and hive.pulse and hive.pulse.followed
        self._outdated = outdated_contracts(Standpoint(hive.clone, "", []).followed) if has_contracts else {}
        needed = [done for needs in self._needs.values() for done in needs if done.landing != "merged"]
        self._here = hive.in_checkout([*(entries if asked is None else asked), *needed])

    def mark(self, entry: Entry) -> str:
        return code_mark(entry, self.is_here(entry))

    def is_here(self, entry: Entry) -> bool | None:
        """None if that was not asked, or it has no code."""
        return self._here.get(entry.name)

    def out_of_date(self, entry: Entry) -> list[str]:
        """Marks for what the code has changed of a contract's text."""
        return [*map(out_of_date, self._changes_to(entry)[:3])]

    def _changes_to(self, entry: Entry) -> list[Followed]:
        return self._outdated.get(clean_key(entry.key), []) if entry.kind == "contract" else []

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

    def stranded(self) -> set[str]:
        """The tasks that wait for code which no merge will bring."""
        return {key for key, needs in self._needs.items() if any(done.landing in UNDONE_LANDINGS for done in needs)}

    def to_json(self, entry: Entry) -> dict[str, Any]:
        changed = [record["key"] for record in self._changes_to(entry)]
        return entry.to_json() | {
            "in_checkout": self.is_here(entry),
            "out_of_date": changed,
            "left_over": entry.kind == "task" and entry.key in self.left_over,
        }
