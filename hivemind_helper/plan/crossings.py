"""Changes that crossed: each was written without sight of the other, and the fold alone cannot settle them."""

from collections.abc import Iterable
from itertools import permutations

from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.fold import surviving
from hivemind_helper.plan.history import ancestors, heads
from hivemind_helper.plan.lookup import Plan, candidates, replacement
from hivemind_helper.plan.operation import Fields, Name, Operation
from hivemind_helper.plan.wording import KEPT_BOTH, label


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


def open_beside(plan: Plan, crossed: Iterable[Entry]) -> dict[Name, list[str]]:
    """For each entry that is open beside others in this way, those others as KIND:KEY."""
    found: dict[Name, set[str]] = {}
    for old in crossed:
        for one, other in permutations(_rivals(plan, old), 2):
            found.setdefault(one, set()).add(":".join(other))
    return {name: sorted(others) for name, others in found.items()}


def _rivals(plan: Plan, old: Entry) -> set[Name]:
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


def settle_as_both_kept(draft: Draft, entry: Entry) -> None:
    for old in draft.crossed_entries():
        if entry.name in _rivals(draft, old):
            is_retired = old.status == "retired"
            # With a second field, since `retired` alone would be a report on a task's progress.
            draft.put(
                old.name,
                {"retired": is_retired, "replaces": old.replaces},
                reason=old.reason if is_retired else KEPT_BOTH,
            )
