"""Who is on the team, and who has taken in a breaking change."""

from collections.abc import Mapping
from typing import Literal

from hivemind_helper.clone.location import Clone
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import Verdict
from hivemind_helper.store import identity
from hivemind_helper.store.index import Index
from hivemind_helper.sync import presence
from hivemind_helper.sync.presence import members

Receipt = Literal["adapted", "unaffected", "seen", "unseen"]


def receipts(clone: Clone, plan: Index, entry: Entry) -> dict[str, Receipt]:
    """By person, for the entry's latest breaking change. Its author needs none."""
    mark = entry.breaking
    return Readers(clone, plan).receipts(mark["id"], {mark["by"]}, entry.acks) if mark else {}


class Readers:
    """The team, and the breaking changes that each member's agents or dashboard have shown."""

    def __init__(self, clone: Clone, plan: Index) -> None:
        self._members, me = members(clone, plan), identity.stored(clone)
        self._seen = {member: set(peer["seen"]) for member, peer in presence.peers(clone).items()}
        if me:
            self._seen.setdefault(me.member, set()).update(presence.seen_here(clone))

    def receipts(self, change: str, authors: set[str], verdicts: Mapping[str, Verdict]) -> dict[str, Receipt]:
        """By person. An author needs none, unless another clone of theirs has been told."""
        seen = {person_of(member) for member, ids in self._seen.items() if change in ids}
        people = {person_of(member) for member in self._members if member not in authors}
        people -= {*map(person_of, authors)} - seen
        states: dict[str, Receipt] = {person: "seen" if person in seen else "unseen" for person in people}
        return dict(sorted({**states, **verdicts}.items()))
