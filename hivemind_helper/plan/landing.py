"""Recording where an entry's code is, and what follows for a contract's text and a task's dependants."""

import hashlib
from collections.abc import Container, Mapping
from typing import Any, cast

from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import replaced_by
from hivemind_helper.plan.operation import UNDONE_LANDINGS, Fields, Name, Tie, TieUpdate
from hivemind_helper.plan.versions import Version, latest_standing, versions_of

_MAX_UPDATES_IN_TEN_MINUTES, _MAX_TURNS = 20, 50


def record(draft: Draft, name: Name, of: str, seen: Tie | None, found: Mapping[str, Any]) -> Entry | None:
    """Update a version's tie with what was found out since it was `seen`. None if someone else has been quicker."""
    version = next((each for each in versions_of(draft, name) if each.id == of), None)
    if version is None or version.tie != seen or _changes_too_often(version, draft.now):
        return None
    update = {
        field: value for field, value in draft.safe_fields(found).items() if seen is None or seen.get(field) != value
    }
    if seen and seen["commit"] and "commit" in update:  # History was rewritten. Only a later turn beats a merge.
        update.setdefault("landing", seen["landing"])
    turns = seen is not None and "landing" in update
    turn = seen["turn"] + turns if seen else 0
    entry = None
    if update:
        code = cast(TieUpdate, {"of": of, "turn": turn, **update})
        entry = draft.put(name, {}, code=code, id_=shared_id(of, turn, update["landing"]) if turns else None)
    return _withdraw_or_reinstate(draft, name, of) or entry


def _changes_too_often(version: Version, now: float) -> bool:
    """Clones that disagree must not write over each other for ever."""
    recent = [update for update in version.updates if abs(now - update["at"]) < 600]
    return len(recent) >= _MAX_UPDATES_IN_TEN_MINUTES or any(
        each["code"]["turn"] >= _MAX_TURNS for each in version.updates
    )


def shared_id(*facts: object) -> str:
    """Clones that see one event at the same moment write one operation between them."""
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:20]


def is_unsettled(version: Version) -> bool:
    """Withdrawn for a verdict that lost to a concurrent one."""
    return version.went_with_its_code and (tie := version.tie) is not None and tie["landing"] not in UNDONE_LANDINGS


def _withdraw_or_reinstate(draft: Draft, name: Name, of: str) -> Entry | None:
    """A contract's text goes with its code, and comes back with it."""
    found, entry = versions_of(draft, name), draft.get(*name)
    version = next(each for each in found if each.id == of)
    tie, stands = version.tie, is_unsettled(version)
    just_lost = tie and tie["landing"] in UNDONE_LANDINGS and version.updates[-1] in draft.written
    if entry is None or tie is None or name[0] == "task" or not (stands or (just_lost and not version.withdrawal)):
        return None
    before = latest_standing(found)
    version.withdrawal = None if stands else version.made
    after = latest_standing(found)
    fields: Fields = {}
    if before is not after and not entry.conflicts and (entry.is_open or before is None):
        fields = {"text": after.text, "retired": False} if after and after.text else {"retired": True}
    reason = f"its code is {tie['landing'] or 'back'}" if stands else _why_withdrawn(tie)
    entry = draft.put(
        name,
        fields,
        breaking=version.is_breaking and "text" in fields,  # So that bringing it back announces it again.
        reason=reason,
        stands={of: stands},
        id_=shared_id(of, tie["turn"], stands),
    )
    for key in version.made["set"].get("replaces", ()) if fields else ():
        replaced, replacing = draft.get(name[0], key), replaced_by(name[1])
        if replaced and (replaced.is_open if stands else replaced.reason == replacing):
            id_ = shared_id(of, tie["turn"], stands, key)
            draft.put(replaced.name, {"retired": stands}, reason=replacing if stands else reason, id_=id_)
    return entry


def _why_withdrawn(tie: Tie) -> str:
    if tie["landing"] == "reverted":
        unnamed = "a forced push" if "into" in tie or tie["place"] == "host" else "a local commit"
        cause = f"commit {tie['commit'][:8]}" if tie["commit"] else unnamed
        return f"reverted: {cause} took its code back"
    return f"abandoned: its code{' on ' + tie['branch'] if tie['branch'] else ''} is gone, and landed nowhere"


def acknowledge(draft: Draft, name: Name, ids: Container[str]) -> None:
    """The last use of what these versions removed has gone."""
    for version in versions_of(draft, name):
        if version.id in ids and not draft.own_receipt(version):
            draft.put(name, {}, ack={"of": version.id, "verdict": "adapted"}, reason="its last use is gone")
