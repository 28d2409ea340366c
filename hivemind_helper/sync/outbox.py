"""Which of our writes are to be sent."""

from itertools import islice

from hivemind_helper.local.pulse import read_pulse
from hivemind_helper.store import log
from hivemind_helper.store.git import Ref
from hivemind_helper.store.store import Store


def has_unsent(store: Store, refs: dict[str, Ref] | None = None) -> bool:
    """Where the clone may not share, what hivemind wrote by itself stays here until a write of the user's takes it."""
    refs = refs or store.repository.refs()
    ours, theirs = refs.get(log.OWN), refs.get(log.PEERS + store.member)
    if ours is None or ours == theirs:
        return False
    if (pulse := read_pulse(store.clone)) and pulse.shares:
        return True
    with store.repository.objects() as objects:
        here, there = log.read(objects, ours), log.read(objects, theirs) if theirs else log.Log()
        if here.count <= there.count:  # It has nothing new, and only replaces what is there, as after a purge.
            return True
        return any(map(log.was_asked_for, islice(log.latest_first(objects, here), here.count - there.count)))


def unsent(store: Store) -> int:
    """How many of our operations the remote lacked when we last saw it."""
    refs = store.repository.refs()
    if not has_unsent(store, refs):
        return 0
    ours, theirs = refs[log.OWN], refs.get(log.PEERS + store.member)
    with store.repository.objects() as objects:
        return max(1, log.read(objects, ours).count - (log.read(objects, theirs).count if theirs else 0))
