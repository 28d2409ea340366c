"""The plan as a list, section by section."""

from typing import NamedTuple

from hivemind_helper.briefing.overview import BREAKING_SECONDS, competing_goals
from hivemind_helper.plan.dependencies import circles_among
from hivemind_helper.plan.entry import Entry, Standing, standings
from hivemind_helper.plan.goals import rival_goals
from hivemind_helper.plan.operation import Name
from hivemind_helper.plan.text import addressee, age, brief, circle_line, clean_key, code_mark, listed, place
from hivemind_helper.plan.wording import worded
from hivemind_helper.store.index import Index
from hivemind_helper.store.state import doubts_about
from hivemind_helper.views.code import CodeView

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


class Row(NamedTuple):
    key: str
    text: str
    facts: list[str]
    alerts: list[str]

    def plain(self) -> str:
        return worded(f"- `{self.key}`", self.text, self.facts, self.alerts)


def current(plan: Index) -> list[Entry]:
    """What is open, and what is done and has not landed."""
    return [*plan.open_entries(), *plan.unmerged_tasks()]


def sections(
    entries: list[Entry], now: float, text_bytes: int, only: set[Name] | None = None, code: CodeView | None = None
) -> list[tuple[str, list[Row]]]:
    waits = code.waits() if code else {}
    tasks = standings(entries, now, waits)
    rows: dict[str, list[Row]] = {group: [] for group in _TITLES}
    for entry in entries:
        if only is None or entry.name in only:
            task = tasks.get(entry.key) if entry.kind == "task" else None
            group = task.state if task else entry.kind if entry.is_open else entry.status
            group = "unmerged" if (group, entry.landing) == ("done", "unmerged") else group
            goal = code.left_over.get(entry.key) if code and task else None
            group = "left over" if goal and not entry.claim else group
            row = _row(entry, task, now, text_bytes)
            row.facts.extend(
                [f"{'' if entry.goal else 'may have been '}planned for goal `{clean_key(goal)}`"] if goal else []
            )
            row.facts.extend(waits.get(entry.key, [])[:2] if task else [])
            row.alerts.extend(filter(None, [code.mark(entry) if code else code_mark(entry)]))
            row.alerts.extend(code.out_of_date(entry)[:1] if code else [])
            rows[group].append(row)
    return [(_TITLES[group], members) for group, members in rows.items() if members]


def warnings(entries: list[Entry]) -> list[str]:
    rivals = [competing_goals([clean_key(goal.key) for goal in goals]) for goals in rival_goals(entries)]
    stuck = [circle_line([*map(clean_key, circle)]) for circle in circles_among(entries)]
    doubts = list(dict.fromkeys(doubt for entry in entries for doubt in doubts_about(entry)))
    return [*rivals, *stuck, *doubts[:_MAX_DOUBTS]]


def _row(entry: Entry, task: Standing | None, now: float, limit: int) -> Row:
    facts, alerts = [], []
    if entry.status == "retired":
        facts.append(f"{entry.kind}: {brief(entry.reason or 'retired', limit)}")
    elif entry.owner:
        facts.append(entry.named(entry.owner) + (", provisional" if entry.is_provisional else ""))
    if task and task.stale:
        facts.append(f"no update for {age(now - entry.idle_since)}")
    if task and task.waits_for:
        facts.append(f"after {listed([clean_key(key) for key in task.waits_for])}")
    facts += filter(None, [addressee(entry) if entry.is_open else "", *place(entry)])
    if entry.answer:
        facts.append(f"answer: {brief(entry.answer, limit)}")
    if entry.conflicts and entry.status != "retired":
        alerts.append(f"CONFLICT with: {brief(entry.conflicts[0], limit)}")
    if entry.open_beside:
        alerts.append(f"CONFLICT with: {listed([*map(clean_key, entry.open_beside)])}, which is open too")
    if entry.breaking and entry.is_open and now - entry.breaking["at"] < BREAKING_SECONDS:
        alerts.append("BREAKING")
    if entry.inferred:
        alerts.append("inferred")
    return Row(clean_key(entry.key), brief(entry.text, limit), facts, alerts)


def note_line(note: Entry, now: float, text_bytes: int) -> str:
    facts = f"{note.key}, {note.author}, {age(now - note.created)} ago"
    return "- " + worded("", brief(note.text, text_bytes), [facts], ["inferred"] if note.inferred else [])
