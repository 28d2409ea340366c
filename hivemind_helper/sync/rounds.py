"""A whole round, for callers that want everything brought up to date."""

from hivemind_helper.sync import claims
from hivemind_helper.sync.syncer import Syncer


def send_everything(syncer: Syncer, *, with_presence: bool = False) -> None:
    claims.settle(syncer)
    syncer.push(with_presence=with_presence)
    claims.free_ended(syncer)


def sync_once(syncer: Syncer) -> None:
    """Raises RemoteError if the remote could not be read or written. It needs the syncer's lock."""
    syncer.pull()
    syncer.survey()
    try:
        send_everything(syncer, with_presence=syncer.outgoing_presence().changed)
        syncer.verify_push()
    finally:
        syncer.collect_garbage()
        syncer.store.refresh()  # Freed claims and packed refs, or the next read would have to.
