"""From a submitted form to the one write path."""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel

from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.plan import editing, reverting, tasks
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.editing import Addition, Outcome
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan, find
from hivemind_helper.plan.operation import Kind


class Submission(BaseModel):
    """An edit leaves out what the person did not touch, so that stays exactly as it is stored."""

    action: Literal[
        "add", "edit", "choose", "keep-goal", "answer", "retire", "undo", "adapted", "unaffected",
        "claim", "take-over", "release", "finish", "sync",
    ]  # fmt: skip
    kind: Kind = "note"
    key: str = ""
    version: str = ""  # the one that the person was looking at
    text: str | None = None
    reason: str = ""
    choice: int = 0  # among the text and its rivals
    breaking: bool = False
    paths: str | None = None  # lists have an item on each line
    symbols: str | None = None
    after: str | None = None
    replaces: str = ""
    rivalry: Literal["", "replaces", "competes"] = ""  # of a new goal, toward the open ones
    to: str | None = None


class Changed(Exception):
    """The entry is no longer as the person saw it."""

    def __init__(self, entry: Entry) -> None:
        super().__init__(f"The {entry.label} has just changed, so nothing was written. Look at it again.")
        self.entry = entry


def goals_version(goals: list[Entry]) -> str:
    return " ".join(sorted(goal.version for goal in goals))


def perform(hive: Hive, form: Submission) -> list[str]:
    """What happened, in sentences."""
    if form.action == "sync":
        hive.sync()
        return [f"In sync with {hive.store.settings.remote}."]
    if form.action in ("claim", "take-over"):
        hive.store.read(lambda plan: _as_seen(plan, form))
        outcome = hive.claim(form.key, take_over=form.action == "take-over")
    else:
        outcome = hive.write(lambda draft: _apply(draft, form))
    subject = "the note" if outcome.entry.kind == "note" else outcome.entry.label
    related = ", ".join(entry.label for entry in outcome.related)
    return [f"{outcome.verb} {subject}.", *outcome.remarks, *([f"Check it against {related}."] if related else [])]


def _apply(draft: Draft, form: Submission) -> Outcome:
    if form.action == "add":
        return _add(draft, form)
    if form.action == "keep-goal":
        return _keep_goal(draft, form)
    entry = _as_seen(draft, form)
    rules: dict[str, Callable[[], Outcome]] = {
        "edit": lambda: editing.add(draft, _addition(form, entry.text)),
        "choose": lambda: _choose(draft, entry, form.choice),
        "answer": lambda: editing.answer(draft, entry.key, form.text or ""),
        "retire": lambda: editing.retire(draft, _reference(draft, entry), form.reason),
        "undo": lambda: reverting.undo(draft, _reference(draft, entry)),
        "adapted": lambda: editing.acknowledge(draft, _reference(draft, entry), "adapted"),
        "unaffected": lambda: editing.acknowledge(draft, _reference(draft, entry), "unaffected"),
        "release": lambda: tasks.release(draft, entry.key),
        "finish": lambda: tasks.finish(draft, entry.key),
    }
    return rules[form.action]()


def _as_seen(plan: Plan, form: Submission) -> Entry:
    entry = plan.get(form.kind, form.key)
    if entry is None:
        raise Refusal(f"There is no {form.kind} `{form.key}`.", "Reload the page.")
    if entry.version != form.version:
        raise Changed(entry)
    return entry


def _reference(plan: Plan, entry: Entry) -> str:
    """What the rules will take to mean this entry, though another's key may be `task:x`."""
    for reference in (f"{entry.kind}:{entry.key}", entry.key):
        with suppress(Refusal):
            if find(plan, reference).name == entry.name:
                return reference
    raise Refusal(f"The {entry.label} cannot be told from another entry.", "Retire the other one first.")


def _addition(form: Submission, stored_text: str = "") -> Addition:
    paths, symbols, after = (None if v is None else v.split("\n") for v in (form.paths, form.symbols, form.after))
    text = stored_text if form.text is None else form.text
    replaces = [form.replaces] if form.replaces.strip() else []
    return Addition(form.kind, form.key, text, form.breaking, paths, symbols, after, replaces, to=form.to)


def _add(draft: Draft, form: Submission) -> Outcome:
    if form.kind == "note":
        return editing.add_note(draft, form.text or "")
    key = editing.stored_key(draft, form.kind, form.key)
    taken = draft.get(form.kind, key)
    if taken and taken.status != "retired" and taken.version != form.version:
        raise Changed(taken)
    addition = _addition(form)
    rivals = [goal.key for goal in draft.open_entries("goal") if goal.key != key] if form.rivalry else []
    if form.rivalry == "replaces":
        addition.replaces = rivals
    elif rivals:
        addition.competes = rivals[0]
    return editing.add(draft, addition)


def _choose(draft: Draft, entry: Entry, choice: int) -> Outcome:
    texts = dict(enumerate([entry.text, *entry.conflicts]))
    if choice not in texts:
        raise Changed(entry)
    outcome = editing.add(draft, Addition(entry.kind, entry.key, texts[choice]))
    return Outcome("Settled" if entry.conflicts else outcome.verb, outcome.entry)


def _keep_goal(draft: Draft, form: Submission) -> Outcome:
    goals = draft.open_entries("goal")
    kept = next((goal for goal in goals if goal.key == form.key), None)
    if kept is None or goals_version(goals) != form.version:
        raise Refusal("The goals have just changed, so nothing was written.", "Look at them again.")
    others = [goal for goal in goals if goal is not kept]
    for goal in others:
        editing.retire(draft, _reference(draft, goal), f"the team chose `{kept.key}`")
    return Outcome("Kept", kept, remarks=[f"Retired {goal.label}." for goal in others])
