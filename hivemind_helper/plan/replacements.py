"""A replacement that crosses an edit, or another replacement, leaves two entries open where one was meant."""

from collections.abc import Iterable
from itertools import permutations

from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan, candidates, replacement
from hivemind_helper.plan.operation import Name
from hivemind_helper.plan.wording import KEPT_BOTH, label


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


def pairs(entry: Entry) -> list[tuple[str, ...]]:
    """Each with the KIND:KEY of both, in an order that is the same from either side."""
    return [tuple(sorted((":".join(entry.name), other))) for other in entry.open_beside]


def warnings(entry: Entry) -> list[str]:
    return [
        f"The {' and the '.join(label(*name.split(':', 1)) for name in pair)} are both open, since a replacement "
        "crossed another change. Decide with the team: retire one, or add one again unchanged to keep both."
        for pair in pairs(entry)
    ]


def keep_both(draft: Draft, entry: Entry) -> None:
    for old in draft.crossed_entries():
        if entry.name in _rivals(draft, old):
            is_retired = old.status == "retired"
            # With a second field, since `retired` alone would be a report on a task's progress.
            draft.put(
                old.name,
                {"retired": is_retired, "replaces": old.replaces},
                reason=old.reason if is_retired else KEPT_BOTH,
            )
