"""A whole round, for callers that want everything brought up to date."""

from hivemind_helper.sync import claims, custody
from hivemind_helper.sync.remote import RemoteError
from hivemind_helper.sync.syncer import Syncer


def send_everything(syncer: Syncer, *, with_presence: bool = False) -> None:
    try:
        claims.settle(syncer)
    except RemoteError:
        if not syncer.store.health().fetch.trouble:  # A host that refuses claims may still take the log.
            syncer.push(with_presence=with_presence)
        raise
    syncer.push(with_presence=with_presence)
    claims.free_ended(syncer)


def sync_once(syncer: Syncer) -> None:
    """Raises RemoteError if the remote could not be read or written. It needs the syncer's lock."""
    asked_in_vain = syncer.store.health().host_silent
    syncer.pull()
    if asked_in_vain:
        syncer.check_visibility(syncer.store.health())
    syncer.survey()
    try:
        send_everything(syncer, with_presence=syncer.outgoing_presence().changed)
        syncer.verify_push()
        custody.look_after_logs(syncer)
    finally:
        syncer.collect_garbage()
        syncer.store.refresh()  # Freed claims and packed refs, or the next read would have to.
