"""From a submitted form to the one write path."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal

from pydantic import BaseModel, Field

from hivemind_helper.clone import viewer
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.plan import editing, inputs
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.editing import Addition, Outcome
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan, find, replacement
from hivemind_helper.plan.operation import Kind, Verdict
from hivemind_helper.store.failures import as_refusal
from hivemind_helper.views.outcome import detected_receipt
from hivemind_helper.views.queue import put_first

_GONE = "That change is gone."


class Submission(BaseModel):
    """An edit leaves out what the person did not touch, so that stays exactly as it is stored."""

    action: Literal[
        "add", "edit", "choose", "keep-goal", "keep-both", "answer", "retire", "undo", "adapted", "unaffected",
        "claim", "take-over", "release", "finish", "keep", "purge", "sync", "seen", "dismissed", "unused",
        "used", "first",
    ]  # fmt: skip
    kind: Kind = "note"
    key: str = ""
    version: str = ""  # the one that the person was looking at
    text: str | None = None
    keeps_text: bool = False  # and its rivals, where an edit that leaves the text alone would settle on it
    reason: str = ""
    choice: int = 0  # among the text and its rivals
    breaking: bool = False
    paths: str | None = None  # lists have an item on each line
    symbols: str | None = None
    after: str | None = None
    replaces: str = ""
    rivalry: Literal["", "replaces", "competes"] = ""  # of a new goal, toward the open ones
    to: str | None = None
    area: str | None = None
    repository: str | None = None
    priority: str | None = None
    ids: str = Field("", pattern=r"^([0-9a-f]{8,64}( |$)){0,20}$")  # of the breaks or the lost claim that were shown
    successor: str = ""  # the version of the entry that replaced this one, if restoring this one is to retire it


class EntryChanged(Exception):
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
        return ["This is up to date." if hive.store.is_local else f"In sync with {hive.store.settings.remote}."]
    if form.action == "first":
        return put_first(hive, form.key)
    if form.action == "used":
        return [f"`{form.key}` counts for this worktree again." if hive.judge_detected(form.key, None) else _GONE]
    if form.action == "seen" or form.action == "dismissed":
        _mark(hive, form.action, form.ids.split())
        return []
    if form.action == "unused":
        is_known = hive.ack_detected(form.key, unaffected=True)
        return [detected_receipt(form.key, unaffected=True) if is_known else _GONE]
    if form.action == "keep-goal":
        outcome = hive.write(lambda draft: _keep_goal(draft, form))
    else:
        outcome = _add(hive, form) if form.action == "add" else _change(hive, form)
    subject = "the note" if outcome.entry.kind == "note" else outcome.entry.label
    related = ", ".join(entry.label for entry in outcome.related)
    left_over = ", ".join(f"`{task.key}`" for task in outcome.left_over[:20])
    remarks = [
        related and f"Check it against {related}.",
        left_over and f"Left over, until kept or retired: {left_over}.",
    ]
    return [f"{outcome.verb} {subject}.", *outcome.remarks, *filter(None, remarks)]


def _mark(hive: Hive, sort: viewer.Sort, ids: list[str]) -> None:
    with as_refusal(hive.clone, "write"), hive.store.locked():
        viewer.add_marks(hive.clone, sort, ids)
    hive.connection.keep_awake()  # The daemon then shares what has been seen.


def _change(hive: Hive, form: Submission) -> Outcome:
    entry = hive.store.read(lambda plan: _as_seen(plan, form))
    reference = partial(hive.store.read, lambda plan: _reference(plan, entry))
    hive.precondition = lambda draft: _claim_decides(draft, form) or _as_seen(draft, form)
    verbs: dict[str, Callable[[], Outcome]] = {
        "edit": lambda: _edit(hive, entry, form),
        "choose": lambda: _choose(hive, entry, form.choice),
        "keep-both": lambda: hive.write(lambda draft: editing.keep_both(draft, entry)),
        "answer": lambda: hive.answer(entry.key, form.text or ""),
        "retire": lambda: hive.retire(reference(), form.reason),
        "purge": lambda: hive.purge(reference()),
        "undo": lambda: hive.undo(reference()),
        "adapted": lambda: _acknowledge(hive, reference(), "adapted", form.ids.split()),
        "unaffected": lambda: _acknowledge(hive, reference(), "unaffected", form.ids.split()),
        "claim": lambda: hive.claim(entry.key),
        "take-over": lambda: hive.claim(entry.key, take_over=True),
        "release": lambda: hive.release(entry.key),
        "finish": lambda: hive.finish(entry.key),
        "keep": lambda: hive.keep([entry.key])[0],
    }
    return verbs[form.action]()


def _as_seen(plan: Plan, form: Submission) -> Entry:
    entry = plan.get(form.kind, form.key)
    if entry is None:
        raise Refusal(f"There is no {form.kind} `{form.key}`.", "Reload the page.")
    if entry.version != form.version:
        raise EntryChanged(entry)
    return entry


def _claim_decides(draft: Draft, form: Submission) -> bool:
    """A claim that meets a holder is refused by name, and one may be tried again once it has been stored."""
    task = draft.get(form.kind, form.key)
    if task is None or task.status != "doing":
        return False
    return form.action == "claim" or (form.action == "take-over" and task.owner == draft.author.member)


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
    return Addition(
        form.kind,
        form.key,
        text,
        form.breaking,
        paths,
        symbols,
        after,
        replaces,
        to=form.to,
        area=form.area,
        repository=form.repository,
        priority=form.priority,
    )


def _edit(hive: Hive, entry: Entry, form: Submission) -> Outcome:
    addition = replace(_addition(form, entry.text), only_edits=True)
    addition.text = None if form.keeps_text else addition.text

    def successor_as_seen(plan: Plan) -> str:
        successor = replacement(plan, _as_seen(plan, form))
        if successor is None or successor.version != form.successor:
            raise EntryChanged(entry)
        return successor.key if successor.kind == entry.kind else _reference(plan, successor)

    if form.successor and entry.status == "retired":
        addition.replaces, hive.precondition = [hive.store.read(successor_as_seen)], successor_as_seen
    return hive.add(addition)


def _acknowledge(hive: Hive, reference: str, verdict: Verdict, shown: list[str]) -> Outcome:
    """One receipt for each change that was shown. With none named, for the latest."""

    def rule(draft: Draft) -> Outcome:
        outcomes = [editing.acknowledge(draft, reference, verdict, [id_]) for id_ in shown or [""]]
        return Outcome("Adapted to" if verdict == "adapted" else "Unaffected by", outcomes[-1].entry)

    return hive.write(rule)


def _add(hive: Hive, form: Submission) -> Outcome:
    if form.kind == "note":
        return hive.note(form.text or "")
    addition = _addition(form)

    def key_is_free(draft: Draft) -> None:
        taken = draft.get(form.kind, editing.stored_key(draft, form.kind, form.key))
        if taken and taken.status != "retired" and taken.version != form.version:
            raise EntryChanged(taken)

    goals = hive.read(lambda plan: plan.open_entries("goal")) if form.rivalry else []
    area, key = inputs.name(form.area or "", "area"), inputs.folded(inputs.key(form.key))
    rivals = [goal.key for goal in goals if goal.area == area and inputs.folded(goal.key) != key]
    if form.rivalry == "replaces":
        addition.replaces = rivals
    elif rivals:
        addition.competes = rivals[0]
    hive.precondition = key_is_free
    return hive.add(addition)


def _choose(hive: Hive, entry: Entry, choice: int) -> Outcome:
    texts = dict(enumerate([entry.text, *entry.conflicts]))
    if choice not in texts:
        raise EntryChanged(entry)
    outcome = hive.add(Addition(entry.kind, entry.key, texts[choice], only_edits=True))
    return Outcome("Settled" if entry.conflicts else outcome.verb, outcome.entry)


def _keep_goal(draft: Draft, form: Submission) -> Outcome:
    goals = draft.open_entries("goal")
    kept = next((goal for goal in goals if goal.key == form.key), None)
    if kept is None or goals_version(goals) != form.version:
        raise Refusal("The goals have just changed, so nothing was written.", "Look at them again.")
    others = [goal for goal in goals if goal is not kept and goal.area == kept.area]
    retired = [editing.retire(draft, _reference(draft, goal), f"the team chose `{kept.key}`") for goal in others]
    left_over = list({task.key: task for outcome in retired for task in outcome.left_over}.values())
    return Outcome("Kept", kept, remarks=[f"Retired {goal.label}." for goal in others], left_over=left_over)
