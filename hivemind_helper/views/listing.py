"""The plan as a list, section by section, as this checkout stands to its code."""

import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from hivemind_helper.briefing.advice import out_of_date, outdated_contracts
from hivemind_helper.hive import Hive
from hivemind_helper.plan.dependencies import circles_among, prerequisites
from hivemind_helper.plan.entry import Entry, standings
from hivemind_helper.plan.goals import leftovers, rival_goals
from hivemind_helper.plan.operation import UNDONE_LANDINGS, USUAL_PRIORITY, Name
from hivemind_helper.plan.readiness import Standing
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.text import (
    addressee,
    age,
    brief,
    circle_line,
    clean_key,
    clean_tie,
    code_mark,
    competing_goals,
    listed,
    place,
)
from hivemind_helper.plan.wording import ready_once, worded
from hivemind_helper.store.index import Index
from hivemind_helper.store.records import BREAKING_SECONDS, Change
from hivemind_helper.store.state import doubts_about

_MAX_DOUBTS = 3
_TITLES = {
    "goal": "Goals",
    "doing": "Tasks in progress",
    "ready": "Ready tasks",
    "waiting": "Waiting for code",
    "blocked": "Blocked tasks",
    "left over": "Left over from an earlier goal",
    "unmerged": "Done, not merged yet",
    "contract": "Contracts",
    "decision": "Decisions",
    "question": "Open questions",
    "done": "Done",
    "answered": "Answered",
    "retired": "Retired",
}


class CodeView:
    """What the entries alone do not say: whether their code is here, what it has outdated, and what waits for it."""

    def __init__(self, hive: Hive, entries: Iterable[Entry], asked: Iterable[Entry] | None = None) -> None:
        """Looking for code in the checkout takes time. `asked` limits that to these entries, and to prerequisites."""
        entries, self.seat = list(entries), hive.seat
        unfinished = {entry.key: entry for entry in entries if entry.kind == "task" and entry.is_open}
        waiting = [task for task in unfinished.values() if any(key not in unfinished for key in task.after)]
        self._prerequisites = (
            hive.store.read(lambda plan: {task.key: prerequisites(plan, task) for task in waiting}) if waiting else {}
        )
        self.left_over = hive.store.read(lambda plan: leftovers(plan, entries)) if unfinished else {}  # each one's goal
        has_contracts = (
            any(entry.kind == "contract" for entry in entries) and hive.pulse and hive.pulse.changes_checksum
        )
        self._outdated = outdated_contracts(hive.store.changes()) if has_contracts else {}
        needed = [done for needs in self._prerequisites.values() for done in needs if done.landing != "merged"]
        self._here = hive.in_checkout([*(entries if asked is None else asked), *needed])

    def mark(self, entry: Entry) -> str:
        return code_mark(entry, self.is_here(entry))

    def is_here(self, entry: Entry) -> bool | None:
        """None if that was not asked, or it has no code."""
        return self._here.get(entry.name)

    def out_of_date(self, entry: Entry) -> list[str]:
        """Marks for what the code has changed of a contract's text."""
        return [*map(out_of_date, self._changes_to(entry)[:3])]

    def _changes_to(self, entry: Entry) -> list[Change]:
        return self._outdated.get(clean_key(entry.key), []) if entry.kind == "contract" else []

    def waits(self) -> dict[str, list[str]]:
        """For each task, what it waits for: finished prerequisites whose code is neither here nor merged."""
        found = {
            key: [
                ready_once(clean_key(done.key), clean_tie(done.code))
                for done in needs
                if done.code and done.landing != "merged" and not self._here[done.name]
            ]
            for key, needs in self._prerequisites.items()
        }
        return {key: waits for key, waits in found.items() if waits}

    def stranded(self) -> set[str]:
        """The tasks that wait for code which no merge will bring."""
        return {
            key for key, needs in self._prerequisites.items() if any(done.landing in UNDONE_LANDINGS for done in needs)
        }

    def to_json(self, entry: Entry) -> dict[str, Any]:
        changed = [change["key"] for change in self._changes_to(entry)]
        return entry.to_json() | {
            "in_checkout": self.is_here(entry),
            "out_of_date": changed,
            "left_over": entry.kind == "task" and entry.key in self.left_over,
        }


class Alert(NamedTuple):
    text: str
    sort: str = "warning"  # or "inferred", or a landing


class Row(NamedTuple):
    entry: Entry
    text: str
    facts: list[str]
    alerts: list[Alert]

    @property
    def key(self) -> str:
        return clean_key(self.entry.key)

    def plain(self) -> str:
        return worded(f"- `{self.key}`", self.text, self.facts, [alert.text for alert in self.alerts])


def current(plan: Index) -> list[Entry]:
    """What is open, and what is done and has not landed."""
    return [*plan.open_entries(), *plan.unmerged_tasks()]


def sections(
    entries: list[Entry], code: CodeView, text_bytes: int, only: set[Name] | None = None
) -> dict[str, list[Row]]:
    """By title, without the empty ones."""
    now, waits = time.time(), code.waits()
    tasks = standings(entries, now, waits)
    rows: dict[str, list[Row]] = {group: [] for group in _TITLES}
    for entry in sorted(entries, key=lambda entry: entry.rank if entry.is_open else USUAL_PRIORITY):
        if only is None or entry.name in only:
            task = tasks.get(entry.key) if entry.kind == "task" else None
            old_goal = code.left_over.get(entry.key) if task else None
            facts = _facts(entry, task, code.seat, now, text_bytes)
            if old_goal:
                facts.append(f"{'' if entry.goal else 'may have been '}planned for goal `{clean_key(old_goal)}`")
            if task:
                facts += waits.get(entry.key, [])[:2]
            row = Row(entry, brief(entry.text, text_bytes), facts, _alerts(entry, code, now, text_bytes))
            rows["left over" if old_goal and not entry.claim else _group(entry, task)].append(row)
    return {_TITLES[group]: members for group, members in rows.items() if members}


def _group(entry: Entry, task: Standing | None) -> str:
    if task:
        return task.state
    if entry.is_open:
        return entry.kind
    return "unmerged" if (entry.status, entry.landing) == ("done", "unmerged") else entry.status


def warnings(entries: list[Entry]) -> list[str]:
    rivals = [competing_goals([clean_key(goal.key) for goal in goals]) for goals in rival_goals(entries)]
    stuck = [circle_line([*map(clean_key, circle)]) for circle in circles_among(entries)]
    doubts = list(dict.fromkeys(doubt for entry in entries for doubt in doubts_about(entry)))
    return [*rivals, *stuck, *doubts[:_MAX_DOUBTS]]


def _facts(entry: Entry, task: Standing | None, reader: Seat, now: float, limit: int) -> list[str]:
    facts = []
    if entry.status == "retired":
        facts.append(f"{entry.kind}: {brief(entry.reason or 'retired', limit)}")
    elif entry.owner:
        facts.append(
            reader.calls((entry.named(entry.owner), entry.worktree)) + (", provisional" if entry.is_provisional else "")
        )
    if task and task.stale:
        facts.append(f"no update for {age(now - entry.idle_since)}")
    if task and task.waits_for:
        facts.append(f"after {listed([clean_key(key) for key in task.waits_for])}")
    facts += filter(None, [addressee(entry) if entry.is_open else "", *place(entry)])
    if entry.answer:
        facts.append(f"answer: {brief(entry.answer, limit)}")
    return facts


def _alerts(entry: Entry, code: CodeView, now: float, limit: int) -> list[Alert]:
    alerts = []
    if entry.conflicts and entry.status != "retired":
        alerts.append(Alert(f"CONFLICT with: {brief(entry.conflicts[0], limit)}"))
    if entry.open_beside:
        alerts.append(Alert(f"CONFLICT with: {listed([*map(clean_key, entry.open_beside)])}, which is open too"))
    if entry.breaking and entry.is_open and now - entry.breaking["at"] < BREAKING_SECONDS:
        alerts.append(Alert("BREAKING"))
    if entry.inferred:
        alerts.append(Alert("inferred", "inferred"))
    if mark := code.mark(entry):
        alerts.append(Alert(mark, entry.landing or ""))
    return [*alerts, *map(Alert, code.out_of_date(entry)[:1])]


def note_line(note: Entry, reader: Seat, text_bytes: int) -> str:
    facts = f"{note.key}, {reader.calls(note.writer)}, {age(time.time() - note.created)} ago"
    return "- " + worded("", brief(note.text, text_bytes), [facts], ["inferred"] if note.inferred else [])
