"""Who is on the team, and who has taken in a breaking change."""

from typing import Literal

from hivemind_helper.local.clone import Clone
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.member import person_of
from hivemind_helper.store import identity
from hivemind_helper.store.index import Index
from hivemind_helper.sync import presence
from hivemind_helper.sync.presence import members as members

Receipt = Literal["adapted", "unaffected", "seen", "unseen"]


def receipts(clone: Clone, plan: Index, entry: Entry) -> dict[str, Receipt]:
    """By person, for the entry's latest breaking change. Its author needs none."""
    if entry.breaking is None:
        return {}
    change, me = entry.breaking["id"], identity.stored(clone)
    seen = {person_of(member) for member, peer in presence.peers(clone).items() if change in peer["seen"]}
    if me and change in presence.seen_here(clone):
        seen.add(person_of(me.member))
    people = {person_of(member) for member in members(clone, plan) if member != entry.breaking["by"]}
    people -= {person_of(entry.breaking["by"])} - seen
    states: dict[str, Receipt] = {person: "seen" if person in seen else "unseen" for person in people}
    return dict(sorted({**states, **entry.acks}.items()))
