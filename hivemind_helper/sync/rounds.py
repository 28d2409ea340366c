"""A whole round, for callers that want everything brought up to date."""

from contextlib import suppress

from hivemind_helper.errors import Refusal
from hivemind_helper.store.git import NO_ANSWER, GitError
from hivemind_helper.store.health import OFFLINE
from hivemind_helper.sync import claims, custody
from hivemind_helper.sync.remote import RemoteError
from hivemind_helper.sync.syncer import Busy, Syncer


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
    try:
        syncer.pull()
    except RemoteError:
        syncer.survey()  # Worktrees need no network to learn of each other.
        raise
    if asked_in_vain:
        syncer.check_visibility(syncer.store.health())
    syncer.survey()
    syncer.follow_code()
    syncer.survey()  # For what that has recorded.
    try:
        send_everything(syncer, with_presence=syncer.outgoing_presence().changed)
        syncer.verify_push()
        custody.look_after_logs(syncer)
    finally:
        syncer.collect_garbage()
        syncer.store.refresh()  # Freed claims and packed refs, or the next read would have to.


def send_last_writes(syncer: Syncer) -> bool:
    """False if writes wait that are ours to send. It ignores the push budget, but not a refusal or a hung remote."""
    if syncer.store.settings.sync != "auto" or syncer.store.settings.disabled:
        return True
    with suppress(Busy, RemoteError, Refusal, OSError, GitError):
        health = syncer.store.health()
        hangs = any(way.backing_off and NO_ANSWER in way.detail for way in (health.fetch, health.push))
        if syncer.has_unsent() and health.trouble in ("", OFFLINE) and not hangs:
            with syncer.locked(patience=syncer.timeout):
                syncer.push()
        return not syncer.has_unsent()
    return False
