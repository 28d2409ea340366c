"""A round: fetch, look at the worktrees, record where code has landed, and send."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from hivemind_helper.clone import waiters
from hivemind_helper.clone.pulse import URGENT, read_pulse
from hivemind_helper.clone.staleness import Staleness
from hivemind_helper.code import sharing
from hivemind_helper.code.landing.record import LandingRecorder
from hivemind_helper.code.queue import forecast
from hivemind_helper.daemon import inputs
from hivemind_helper.daemon.survey import Surveyor
from hivemind_helper.errors import Refusal
from hivemind_helper.store.store import Store
from hivemind_helper.sync import claims, custody, orders, pacing, presence
from hivemind_helper.sync.remote import RemoteError
from hivemind_helper.sync.syncer import TIMEOUT, Busy, Syncer


class Round:
    """The daemon takes its steps each at their own pace, and `run` takes all. Used again, it skips what is fresh."""

    def __init__(self, store: Store, *, patient: bool = False) -> None:
        """A `patient` one will be back in seconds, and so can wait to be sure of what it records."""
        self.store = store
        self.syncer = Syncer(store, make_presence=self.outgoing_presence)
        self.surveyor = Surveyor(store)
        self.landing = Staleness(partial(inputs.of_landing, store))
        self.follower = LandingRecorder(store, self.surveyor.listings, self.landing, patient=patient)

    def run(self) -> None:
        """It needs the syncer's lock. Raises RemoteError if the remote could not be read or written."""
        self.surveyor.listings.forget()  # A person may have edited a file a moment ago.
        if self.store.is_local:
            self.look_and_follow()
            self.syncer.collect_garbage()
            return
        try:
            self.syncer.pull(asks_visibility=not self.store.health().public)
        except RemoteError:
            self.surveyor.look()  # Worktrees need no network to learn of each other.
            raise
        self.look_and_follow()
        try:
            self.send(with_presence=self.presence_has_changed)
            custody.look_after_logs(self.syncer)
            self.surveyor.look()  # Another clone's order may have been there first.
        finally:
            self.syncer.collect_garbage()
            self.store.refresh()  # For the claims that were freed, or the next read would have to.

    def fresh_look(self, worktrees: Collection[str], *, uses_the_remote: bool) -> None:
        """For those whose task or turn is ending: what is theirs to resolve is then in their forecasts.

        It sends before it fetches. So of two clones that do this at once, at least one sees the other.
        """
        store, syncer = self.store, self.syncer
        self.surveyor.look()
        uses_the_remote = uses_the_remote and store.uses_a_remote
        if uses_the_remote:
            with suppress(Busy, RemoteError), syncer.locked(patience=1):
                has_room = pacing.has_room(presence.team_size(store), presence.pushes_last_minute(store.clone))
                if (has_room or os.path.exists(store.clone.path(URGENT))) and not store.health().push.trouble:
                    with suppress(RemoteError):
                        syncer.push(with_presence=self.presence_has_changed)
                syncer.pull()
                self.follow_code()
            self.surveyor.look()
        if forecast.settle(store, worktrees):
            if uses_the_remote and not store.health().trouble:
                with suppress(Busy), syncer.locked(patience=1):
                    orders.send(syncer)
            self.surveyor.look()

    def look_and_follow(self) -> None:
        self.surveyor.look()
        self.follow_code()
        self.surveyor.look()  # For what that has recorded.

    def follow_code(self) -> None:
        self.follower.follow(self.syncer.timeout)

    def send(self, *, with_presence: bool = False) -> None:
        syncer = self.syncer
        try:
            claims.settle(syncer)
        except RemoteError:
            if not self.store.health().fetch.trouble:  # A host that refuses claims may still take the log.
                syncer.push(with_presence=with_presence)
            raise
        syncer.push(with_presence=with_presence)
        orders.send(syncer)
        claims.free_ended(syncer)
        custody.blank_purged_texts(syncer)

    def outgoing_presence(self) -> presence.Outgoing | None:
        """None before the first look. Where presence is off it is empty, which withdraws what was shared."""
        store, clone, pulse = self.store, self.store.clone, read_pulse(self.store.clone)
        if not self.surveyor.has_looked:
            return None
        if not (pulse and pulse.shares and store.settings.presence):
            return presence.Outgoing(store, presence.Ours())
        ours = presence.Ours(self.surveyor.shared_sessions, self.surveyor.breaks_told, waiters.here(clone))
        if store.settings.footprint:
            ours.footprints, ours.breaks_checksum = sharing.outgoing(store, forecast.foreseen(clone))
        return presence.Outgoing(store, ours)

    @property
    def presence_has_changed(self) -> bool:
        return (outgoing := self.outgoing_presence()) is not None and outgoing.has_changed

    @property
    def presence_is_due(self) -> bool:
        """For a push of its own, within the team's budget."""
        return (outgoing := self.outgoing_presence()) is not None and outgoing.is_due


def withdraw(store: Store) -> bool:
    """Whether there were presence or footprints to take back. The daemon must have been stopped."""
    if not (store.repository.exists and store.uses_a_remote):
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
