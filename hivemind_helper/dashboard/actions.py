"""From a submitted form to the one write path."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

from pydantic import BaseModel

from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.plan import editing, inputs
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
    if form.action == "keep-goal":
        outcome = hive.write(lambda draft: _keep_goal(draft, form))
    else:
        outcome = _add(hive, form) if form.action == "add" else _change(hive, form)
    subject = "the note" if outcome.entry.kind == "note" else outcome.entry.label
    related = ", ".join(entry.label for entry in outcome.related)
    left_over = ", ".join(f"`{task.key}`" for task in outcome.left_over[:20])
    remarks = [related and f"Check it against {related}.", left_over and f"Left over, until saved again: {left_over}."]
    return [f"{outcome.verb} {subject}.", *outcome.remarks, *filter(None, remarks)]


def _change(hive: Hive, form: Submission) -> Outcome:
    entry = hive.store.read(lambda plan: _as_seen(plan, form))
    reference = partial(hive.store.read, lambda plan: _reference(plan, entry))
    hive.precondition = lambda plan: _as_seen(plan, form)
    verbs: dict[str, Callable[[], Outcome]] = {
        "edit": lambda: hive.add(_addition(form, entry.text)),
        "choose": lambda: _choose(hive, entry, form.choice),
        "answer": lambda: hive.answer(entry.key, form.text or ""),
        "retire": lambda: hive.retire(reference(), form.reason),
        "undo": lambda: hive.undo(reference()),
        "adapted": lambda: hive.ack(reference()),
        "unaffected": lambda: hive.ack(reference(), unaffected=True),
        "claim": lambda: hive.claim(entry.key),
        "take-over": lambda: hive.claim(entry.key, take_over=True),
        "release": lambda: hive.release(entry.key),
        "finish": lambda: hive.finish(entry.key),
    }
    return verbs[form.action]()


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


def _add(hive: Hive, form: Submission) -> Outcome:
    if form.kind == "note":
        return hive.note(form.text or "")
    addition = _addition(form)

    def key_is_free(draft: Draft) -> None:
        taken = draft.get(form.kind, editing.stored_key(draft, form.kind, form.key))
        if taken and taken.status != "retired" and taken.version != form.version:
            raise Changed(taken)

    goals = hive.read(lambda plan: plan.open_entries("goal")) if form.rivalry else []
    rivals = [g.key for g in goals if not g.area and inputs.folded(g.key) != inputs.folded(inputs.key(form.key))]
    if form.rivalry == "replaces":
        addition.replaces = rivals
    elif rivals:
        addition.competes = rivals[0]
    hive.precondition = key_is_free
    return hive.add(addition)


def _choose(hive: Hive, entry: Entry, choice: int) -> Outcome:
    texts = dict(enumerate([entry.text, *entry.conflicts]))
    if choice not in texts:
        raise Changed(entry)
    outcome = hive.add(Addition(entry.kind, entry.key, texts[choice]))
    return Outcome("Settled" if entry.conflicts else outcome.verb, outcome.entry)


def _keep_goal(draft: Draft, form: Submission) -> Outcome:
    goals = draft.open_entries("goal")
    kept = next((goal for goal in goals if goal.key == form.key), None)
    if kept is None or goals_version(goals) != form.version:
        raise Refusal("The goals have just changed, so nothing was written.", "Look at them again.")
    others = [goal for goal in goals if goal is not kept and goal.area == kept.area]
    for goal in others:
        editing.retire(draft, _reference(draft, goal), f"the team chose `{kept.key}`")
    return Outcome("Kept", kept, remarks=[f"Retired {goal.label}." for goal in others])
