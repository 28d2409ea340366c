"""The plan as a list, section by section."""

from typing import NamedTuple

from hivemind_helper.briefing.cleaning import clean, clean_key
from hivemind_helper.briefing.overview import BREAKING_SECONDS, STALE_SECONDS, competing_goals
from hivemind_helper.briefing.text import age, listed, shorten
from hivemind_helper.plan.entry import Entry, blockers
from hivemind_helper.plan.operation import Name

_TITLES = {
    "goal": "Goals",
    "doing": "Tasks in progress",
    "ready": "Ready tasks",
    "blocked": "Blocked tasks",
    "contract": "Contracts",
    "decision": "Decisions",
    "question": "Open questions",
    "done": "Done",
    "answered": "Answered",
    "retired": "Retired",
}


class Row(NamedTuple):
    key: str
    text: str
    facts: list[str]
    alerts: list[str]

    def plain(self) -> str:
        facts = f" ({'; '.join(self.facts)})" if self.facts else ""
        return f"- `{self.key}`: {self.text}{facts}" + "".join(f" [{alert}]" for alert in self.alerts)


def sections(
    entries: list[Entry], now: float, text_bytes: int, only: set[Name] | None = None
) -> list[tuple[str, list[Row]]]:
    waiting = blockers(entries)
    rows: dict[str, list[Row]] = {group: [] for group in _TITLES}
    for entry in entries:
        if only is not None and entry.name not in only:
            continue
        waits_for = waiting.get(entry.key, []) if entry.kind == "task" else []
        rows[_group(entry, waits_for)].append(_row(entry, waits_for, now, text_bytes))
    return [(_TITLES[group], members) for group, members in rows.items() if members]


def warnings(entries: list[Entry]) -> list[str]:
    goals = [clean_key(entry.key) for entry in entries if entry.kind == "goal" and entry.is_open]
    return [competing_goals(goals)] if len(goals) > 1 else []


def _group(entry: Entry, waits_for: list[str]) -> str:
    if entry.status != "open":
        return entry.status
    return entry.kind if entry.kind != "task" else "blocked" if waits_for else "ready"


def _row(entry: Entry, waits_for: list[str], now: float, text_bytes: int) -> Row:
    def short(text: str) -> str:
        return shorten(clean(text[: 4 * text_bytes]), text_bytes)

    facts, alerts = [], []
    if entry.status == "retired":
        facts.append(f"{entry.kind}: {short(entry.reason or 'retired')}")
    elif entry.owner:
        facts.append(entry.owner + (", provisional" if entry.claim and not entry.confirmed else ""))
    if entry.status == "doing" and now - entry.updated >= STALE_SECONDS:
        facts.append(f"no update for {age(now - entry.updated)}")
    if waits_for:
        facts.append(f"after {listed([clean_key(key) for key in waits_for])}")
    if entry.to and entry.is_open:
        facts.append(f"for {entry.to}")
    if entry.answer:
        facts.append(f"answer: {short(entry.answer)}")
    if entry.conflicts and entry.status != "retired":
        alerts.append(f"CONFLICT with: {short(entry.conflicts[0])}")
    if entry.breaking and entry.is_open and now - entry.breaking["at"] < BREAKING_SECONDS:
        alerts.append("BREAKING")
    if entry.inferred:
        alerts.append("inferred")
    return Row(clean_key(entry.key), short(entry.text), facts, alerts)


def note_line(note: Entry, now: float, text_bytes: int) -> str:
    mark = " [inferred]" if note.inferred else ""
    return f"- {shorten(clean(note.text), text_bytes)} ({note.key}, {note.author}, {age(now - note.created)} ago){mark}"
