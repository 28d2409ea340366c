"""Keeping track of the breaking changes that were read from the code: in footprints, and on the default branch."""

from collections.abc import Sequence

from hivemind_helper.checkout.lines import Line, Work
from hivemind_helper.local import files
from hivemind_helper.local.pulse import read_pulse
from hivemind_helper.store import detected
from hivemind_helper.store.detected import Detected, Ledger
from hivemind_helper.store.store import Store
from hivemind_helper.sync import footprints
from hivemind_helper.sync.known_breaks import Known
from hivemind_helper.sync.merged_breaks import DefaultBranch
from hivemind_helper.sync.unmerged_breaks import Branches


def is_on(store: Store) -> bool:
    pulse = read_pulse(store.clone)
    return bool(pulse and pulse.automatic and store.settings.detection)


def update(work: Work, lines: Sequence[Line]) -> None:
    """`lines` are those in which someone is at work."""
    ledger = detected.read_ledger(work.clone)
    known = Known(ledger["changes"])
    since, tip = DefaultBranch(work, known, lines, ledger["unread"]).catch_up(ledger["since"], ledger["tip"])
    branches = Branches(work, known, footprints.everyones(work.store))
    branches.follow()
    branches.find_users()
    after: Ledger = {"since": since, "tip": tip, "unread": ledger["unread"], "changes": known.worth_keeping(lines)}
    if after != detected.read_ledger(work.clone):
        files.write_json(work.clone.path(detected.FILE), after)
        work.store.refresh()


def forget(store: Store) -> None:
    if files.modified(store.clone.path(detected.FILE)):
        files.remove(store.clone.path(detected.FILE))
        store.refresh()


def between(work: Work, old: str, new: str, seconds: int) -> list[Detected]:
    """What two commits of the default branch differ by, whatever the ledger has."""
    known = Known([])
    DefaultBranch(work, known, [], {}).read(old, new, seconds)
    return list(known.changes.values())
