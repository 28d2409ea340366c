"""Statuses of a task that were written without sight of each other.

The fold picks among them by what they say, and cannot know what the remote confirmed first. Where it picks the wrong
one, a clone writes the right one again, over all of them. That is a restatement.
"""

from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.fold import surviving
from hivemind_helper.plan.history import ancestors, heads
from hivemind_helper.plan.operation import Fields, Operation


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


def rightful(history: list[Operation]) -> Operation | None:
    """The status that should hold, if the fold picks another."""
    rivals = surviving(history, "status")
    if len(rivals) < 2:
        return None
    # A restatement is out of date once someone has gone on from the write that it restates.
    overwritten = [older for rival in rivals if not restated(history, rival) for older in ancestors(history, rival)]
    current = [rival for rival in rivals if _original(history, rival) not in overwritten] or rivals
    winner = next((rival for rival in current if _gives_way(history, current[0], rival)), current[0])
    return winner if status_of(winner) != status_of(rivals[0]) else None


def _gives_way(history: list[Operation], finish: Operation, claim: Operation) -> bool:
    """A finish does, to a confirmed claim of someone whom it did not know to hold the task."""
    done, held = status_of(finish), status_of(claim)
    is_unseen = done["owner"] != held["owner"] and _original(history, claim) not in ancestors(history, finish)
    return (done["status"], held["status"]) == ("done", "doing") and held["confirmed"] and is_unseen


def restate(draft: Draft, write: Operation) -> Entry:
    return draft.put((write["kind"], write["key"]), status_of(write))


def unseen_claim(history: list[Operation]) -> tuple[Operation, Operation] | None:
    """A retirement that stands, and the confirmed claim of someone whom it did not know to hold the task."""
    retirements, moves = surviving(history, "retired"), surviving(history, "status")
    if not (moves and retirements and retirements[0]["set"]["retired"]) or any("purge" in each for each in history):
        return None
    retirement, held = retirements[0], status_of(moves[0])
    known = [status_of(write) for write in surviving(ancestors(history, retirement), "status")[:1]]
    holders = [retirement["by"], *(seen["owner"] for seen in known if seen["status"] == "doing")]
    is_unseen = held["status"] == "doing" and held["confirmed"] and held["owner"] not in holders
    return (retirement, moves[0]) if is_unseen else None


def uphold(draft: Draft, task: Entry) -> Entry:
    # With a second field, since `retired` alone would be a report on the task's progress.
    reason = f"its retirement gave way to the claim of {task.owner}"
    return draft.put(task.name, {"retired": False, "replaces": task.replaces}, reason=reason)


def may_settle(write: Operation) -> bool:
    """Whether it has the form of a claim, a restatement or an upholding."""
    return "status" in write["set"] or write["set"].keys() == {"retired", "replaces"}


def overruled_ending(task: Entry, history: list[Operation], member: str) -> Operation | None:
    """This member's last finish or retirement, if the task is held by a claim that crossed it."""
    ours = [write for write in history if write["by"] == member]
    endings = [write for write in ours if write["set"].get("status") == "done" or write["set"].get("retired")]
    if not endings or not task.claim or task.owner == member:
        return None
    claim = _original(history, next(write for write in history if write["id"] == task.claim))
    has_crossed = endings[-1] not in ancestors(history, claim) and claim not in ancestors(history, endings[-1])
    return endings[-1] if has_crossed else None
