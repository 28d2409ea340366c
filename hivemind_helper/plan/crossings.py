"""Changes that crossed: each was written without sight of the other, and the fold alone cannot settle them.

The fold ranks crossed statuses of a task by what they say, and cannot know what the remote confirmed first. Where it
picks the wrong one, a clone writes a correction over all of them. One that repeats a status is a restatement.

A replacement that crosses an edit, or another replacement, leaves two entries open. Only a person can settle that.
"""

from collections.abc import Iterable
from itertools import permutations
from typing import NamedTuple

from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.fold import surviving
from hivemind_helper.plan.history import ancestors, heads
from hivemind_helper.plan.lookup import Plan, candidates, replacement
from hivemind_helper.plan.operation import Fields, Name, Operation
from hivemind_helper.plan.wording import label


class Correction(NamedTuple):
    """What to write so that the fold picks the right one of a task's crossed writes."""

    winner: Operation
    crossed: list[Operation]  # with the winner
    fields: Fields
    reason: str | None = None


def status_of(write: Operation) -> Fields:
    fields = write["set"]
    return {
        "status": fields["status"],
        "owner": fields.get("owner"),
        "worktree": fields.get("worktree"),
        "confirmed": fields.get("confirmed", False),
    }


def restated(history: list[Operation], write: Operation) -> Operation | None:
    """The write that this one only restates, if it does."""
    fields = write["set"]
    is_a_release = fields.get("status") == "open" and "retired" in fields
    if "status" not in fields or is_a_release or len(write["parents"]) < 2:
        return None
    rivals = heads(ancestors(history, write), "status")
    return next((rival for rival in rivals if rivals[1:] and status_of(rival) == status_of(write)), None)


def _original(history: list[Operation], write: Operation) -> Operation:
    while earlier := restated(history, write):
        write = earlier
    return write


def correction(history: list[Operation]) -> Correction | None:
    """A finish or a retirement gives way to a confirmed claim of someone whom it did not know to hold the task."""
    if not (statuses := surviving(history, "status")):
        return None
    winner = _rightful_status(history, statuses)
    if status_of(winner) != status_of(statuses[0]):
        return Correction(winner, statuses, status_of(winner))
    retirement = next(iter(surviving(history, "retired")), None)
    if not (retirement and retirement["set"]["retired"]) or any("purge" in write for write in history):
        return None
    if not _gives_way(history, retirement, claim := statuses[0]):
        return None
    replaces = [key for write in surviving(history, "replaces")[:1] for key in write["set"]["replaces"]]
    reason = f"its retirement gave way to the claim of {status_of(claim)['owner']}"
    return Correction(claim, [retirement, claim], keeping(replaces), reason)


def _rightful_status(history: list[Operation], statuses: list[Operation]) -> Operation:
    """Of the crossed ones, in the fold's order."""
    if len(statuses) == 1:
        return statuses[0]
    # A restatement is out of date once someone has gone on from the write that it restates.
    overwritten = [older for rival in statuses if not restated(history, rival) for older in ancestors(history, rival)]
    first, *others = [rival for rival in statuses if _original(history, rival) not in overwritten] or statuses
    is_a_finish = first["set"]["status"] == "done"
    return next((claim for claim in others if is_a_finish and _gives_way(history, first, claim)), first)


def _gives_way(history: list[Operation], ending: Operation, claim: Operation) -> bool:
    held = status_of(claim)
    if held["status"] != "doing" or not held["confirmed"]:
        return False
    seen = ancestors(history, ending)
    if ending["set"].get("status") == "done":  # A finish names the holder whom it knew of.
        return held["owner"] != status_of(ending)["owner"] and _original(history, claim) not in seen
    known = [status_of(write) for write in surviving(seen, "status")[:1]]
    return held["owner"] not in (ending["by"], *(status["owner"] for status in known if status["status"] == "doing"))


def keeping(replaces: list[str], *, retired: bool = False) -> Fields:
    """Fields that only say whether an entry is retired. `retired` alone would be a report on a task's progress."""
    return {"retired": retired, "replaces": replaces}


def may_settle(write: Operation) -> bool:
    """Whether it has the form of a claim or of a correction."""
    return "status" in write["set"] or write["set"].keys() == keeping([]).keys()


def overruled_ending(task: Entry, history: list[Operation], member: str) -> Operation | None:
    """This member's last finish or retirement, if the task is held by a claim that crossed it."""
    ours = [write for write in history if write["by"] == member]
    endings = [write for write in ours if write["set"].get("status") == "done" or write["set"].get("retired")]
    if not endings or not task.claim or task.owner == member:
        return None
    claim = _original(history, next(write for write in history if write["id"] == task.claim))
    has_crossed = endings[-1] not in ancestors(history, claim) and claim not in ancestors(history, endings[-1])
    return endings[-1] if has_crossed else None


def open_beside(plan: Plan, crossed: Iterable[Entry]) -> dict[Name, list[str]]:
    """For each entry that a crossed replacement left open beside others, those others as KIND:KEY."""
    found: dict[Name, set[str]] = {}
    for old in crossed:
        for one, other in permutations(left_open(plan, old), 2):
            found.setdefault(one, set()).add(":".join(other))
    return {name: sorted(others) for name, others in found.items()}


def left_open(plan: Plan, old: Entry) -> set[Name]:
    """Those that are open, of the entry and what took its place. Open goals compete, which is flagged already."""
    named = ([new for new in candidates(plan, key, None) if new.replaces] for key in old.successors)
    successors = [min(found, key=lambda new: new.kind != old.kind) for found in named if found]
    latest = (old, *(replacement(plan, new) or new for new in successors))
    return {entry.name for entry in latest if entry.is_open and entry.kind != "goal"}


def open_pairs(entry: Entry) -> list[tuple[str, ...]]:
    """Each with the KIND:KEY of both, in an order that is the same from either side."""
    return [tuple(sorted((":".join(entry.name), other))) for other in entry.open_beside]


def both_open_warnings(entry: Entry) -> list[str]:
    return [
        f"The {' and the '.join(label(*name.split(':', 1)) for name in pair)} are both open, since a replacement "
        "crossed another change. Decide with the team: retire one, or add one again unchanged to keep both."
        for pair in open_pairs(entry)
    ]
