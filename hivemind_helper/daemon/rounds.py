"""A whole round, for callers that want everything brought up to date."""

from contextlib import suppress

from hivemind_helper.clone.git import NO_ANSWER, GitError
from hivemind_helper.errors import Refusal
from hivemind_helper.store.health import OFFLINE
from hivemind_helper.store.store import Store
from hivemind_helper.sync import claims, custody
from hivemind_helper.sync.remote import RemoteError
from hivemind_helper.sync.syncer import TIMEOUT, Busy, Syncer


def send_everything(syncer: Syncer, *, with_presence: bool = False) -> None:
    try:
        claims.settle(syncer)
    except RemoteError:
        if not syncer.store.health().fetch.trouble:  # A host that refuses claims may still take the log.
            syncer.push(with_presence=with_presence)
        raise
    syncer.push(with_presence=with_presence)
    claims.free_ended(syncer)
    custody.blank_purged_texts(syncer)


def sync_once(syncer: Syncer) -> None:
    """Raises RemoteError if the remote could not be read or written. It needs the syncer's lock."""
    try:
        syncer.pull(asks_visibility=not syncer.store.health().public)
    except RemoteError:
        syncer.survey()  # Worktrees need no network to learn of each other.
        raise
    syncer.survey()
    syncer.follow_code()
    syncer.survey()  # For what that has recorded.
    try:
        send_everything(syncer, with_presence=syncer.outgoing_presence().changed)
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


def withdraw(store: Store) -> bool:
    """Whether there were presence or footprints to take back. The daemon must have been stopped."""
    if not (store.repository.exists and store.has_remote):
        return False
    syncer = Syncer(store)
    try:
        with syncer.locked(patience=TIMEOUT):
            return syncer.withdraw()
    except (Busy, RemoteError) as error:
        why = error.detail if isinstance(error, RemoteError) else "another sync is still waiting for it"
        raise Refusal(
            f"Could not withdraw the footprints of {store.clone.root} from the remote: {why}.",
            "Teammates may be warned of that work for up to 14 days. Repeat this once the remote takes a push.",
        ) from None
