"""One round with the remote: pull, then push. The daemon, `hivemind sync` and claims all use it."""

import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from hivemind_helper.briefing.shapes import LiveSession
from hivemind_helper.local import files
from hivemind_helper.local.pulse import LOOKED, UNSENT, URGENT, read_pulse
from hivemind_helper.store import identity, log
from hivemind_helper.store.git import GitError, Ref
from hivemind_helper.store.health import READ_ONLY, Health
from hivemind_helper.store.store import COLLECT, Store
from hivemind_helper.sync import presence, reconcile, remote, visibility
from hivemind_helper.sync.remote import Remote, RemoteError, Update
from hivemind_helper.sync.survey import survey

TIMEOUT = 20
_SLOW_SECONDS = 3
_FULL_ROUND_SECONDS = 30  # A fetch that brings nothing skips the rest of a round, repairs included, for this long.
_OUTGOING = "refs/own/outgoing"
_RECHECK_VISIBILITY_SECONDS = {True: 6 * 3600, False: 3600, None: 600}


class Busy(Exception):
    """Another process is using the remote for this clone."""


class Syncer:
    """Methods that use the network need `locked`. They record any trouble, then raise RemoteError."""

    def __init__(self, store: Store, timeout: float = TIMEOUT) -> None:
        self.store, self.clone, self.timeout = store, store.clone, timeout
        self.remote = Remote(store)
        self.sessions: list[LiveSession] | None = None  # ours, as last surveyed
        self.refs: dict[str, Ref] = {}  # as the last pull left them
        self._handled: dict[str, Ref] | None = None
        self._full_round_due = 0.0
        self._seen: list[str] = []
        self._keeper = reconcile.Keeper(store)
        self._replace: str | None = None

    @contextmanager
    def locked(self, patience: float) -> Iterator[None]:
        if not self.store.repository.exists or not self.store.member:
            self.store.refresh()
        with files.locked(self.clone.path("sync.lock"), patience, Busy()):
            yield

    def pull(self) -> None:
        with self.store.locked():  # A copied clone learns here that it is a new member.
            joining = not os.path.isdir(f"{self.store.repository.path}/refs/kept") and not self._has_fetched()
        health = self.store.health()
        last_fetch = health.fetch.succeeded
        try:
            if joining:
                self._fetch_for_the_first_time()
            else:
                self.remote.fetch(self.timeout)
        except RemoteError as error:
            health.fetch.fail(error.trouble, error.detail)
            self._conclude(health)
            self.store.reload_settings()
            raise
        was_well = health.visibility_checked and not (health.fetch.trouble or health.unseen_push)
        health.fetch.succeed()
        refs = self.refs = self.store.repository.refs()
        if was_well and refs == self._handled and time.monotonic() < self._full_round_due:
            health.save(self.clone)
            files.touch(self.clone.path(LOOKED))
            return
        self._notice_lost_push(health, log.PEERS + self.store.member in refs)
        self._replace = reconcile.square_own_log(self.store, refs)
        self._keeper.keep(refs)
        presence.absorb(self.store, refs, last_fetch)
        if self.sessions is None:
            self.survey()
        presence.prepare_for_hooks(self.store, self.sessions or [])
        self._conclude(health)
        self._handled, self._full_round_due = refs, time.monotonic() + _FULL_ROUND_SECONDS

    def _has_fetched(self) -> bool:
        return any(name.startswith((log.PEERS, log.KEPT)) for name in self.store.repository.refs())

    def _fetch_for_the_first_time(self) -> None:
        announcement = threading.Timer(_SLOW_SECONDS, self.store.progress, ["Fetching the plan"])
        announcement.start()
        try:
            self.remote.fetch(self.timeout, tips_only=True)
        finally:
            announcement.cancel()
        me = identity.stored(self.clone)
        if log.OWN in self.store.repository.refs() or (me and me.refilling):
            self.remote.fetch(self.timeout)  # That left our own ref out.

    def _notice_lost_push(self, health: Health, our_ref_is_there: bool) -> None:
        if health.unseen_push and not our_ref_is_there and self.remote.has_push_url:
            health.push.failures = 9
            health.push.fail(READ_ONLY, "pushes go to another repository than fetches; see the remote's pushurl")
        health.unseen_push = False

    def _conclude(self, health: Health) -> None:
        """Bring the news to hooks first: the visibility check may be slow."""
        health.save(self.clone)
        self.store.refresh()
        files.touch(self.clone.path(LOOKED))
        wait = health.recheck_visibility_at - time.time()
        due = not 0 < wait <= max(_RECHECK_VISIBILITY_SECONDS.values()) and not health.fetch.trouble
        if due or not health.visibility_checked:
            self.check_visibility(health)

    def check_visibility(self, health: Health) -> None:
        answer = visibility.is_public(self.remote.url())
        health.public, health.visibility_checked = (health.public if answer is None else answer), True
        # A check made while offline is repeated as soon as a fetch works, and so before any push.
        inconclusive = answer is None and (health.fetch.trouble or not health.fetch.succeeded)
        health.recheck_visibility_at = 0 if inconclusive else time.time() + _RECHECK_VISIBILITY_SECONDS[answer]
        health.save(self.clone)
        self.store.refresh()

    def survey(self) -> None:
        self.sessions = survey(self.store) if self.store.settings.presence else []
        self._seen = presence.seen_here(self.clone)
        presence.prepare_for_hooks(self.store, self.sessions)

    def outgoing_presence(self) -> presence.Outgoing:
        """Where presence is off, this is an empty one: it withdraws what was shared, and is then never sent."""
        pulse = read_pulse(self.clone)
        allowed = bool(pulse and pulse.awake and pulse.automatic and self.store.settings.presence)
        return presence.Outgoing(self.store, self.sessions or [] if allowed else [], self._seen if allowed else [])

    def has_unsent(self, refs: dict[str, Ref] | None = None) -> bool:
        refs = refs or self.store.repository.refs()
        return log.OWN in refs and refs[log.OWN] != refs.get(log.PEERS + self.store.member)

    def push(self, *, with_presence: bool = False) -> None:
        """Send our log if it has news, and presence along with it. `with_presence` sends that even alone."""
        for marker in (UNSENT, URGENT):
            files.remove(self.clone.path(marker))
        try:
            self._push(with_presence)
        except RemoteError as error:
            if not error.outdated:
                raise
            self.pull()
            self._push(with_presence)

    def _push(self, with_presence: bool) -> None:
        member, refs = self.store.member, self.store.repository.refs()
        ours, theirs = refs.get(log.OWN), refs.get(log.PEERS + member)
        updates = {}
        if ours and ours != theirs:
            replacing = self._replace if theirs and theirs.oid == self._replace else None
            updates[remote.LOGS + member] = Update(ours.oid, replacing)
        shared = self.outgoing_presence()
        if (updates or with_presence) and shared.worth_a_ride:
            commit = self.loose_commit({presence.FILE: shared.content(alone=not updates)})
            updates[remote.LIVE + member] = Update(commit, force=True)
        if not updates:
            return
        self.send(updates)
        presence.absorb(self.store, self.store.repository.refs(), time.time())
        if self._replace:
            files.touch(self.clone.path(COLLECT))
            self._replace = None

    def send(self, updates: Mapping[str, Update], *, may_lose: bool = False) -> None:
        """With `may_lose`, a ref that has moved is a lost race and no fault of the connection."""
        health = self.store.health()
        summary = health.summary
        try:
            self.remote.push(updates, self.timeout)
            health.push.succeed()
            health.unseen_push |= remote.LOGS + self.store.member in updates
        except RemoteError as error:
            if not (may_lose and error.outdated):
                health.push.fail(error.trouble, error.detail)
            raise
        finally:
            health.save(self.clone)
            if health.summary != summary:
                self.store.refresh()

    def verify_push(self) -> None:
        """Where pushes have a URL of their own, see that the last one reached the repository that teammates read."""
        if self.store.health().unseen_push and self.remote.has_push_url:
            self.pull()
            if (push := self.store.health().push).trouble:
                raise RemoteError(push.trouble, push.detail)

    def loose_commit(self, content: Mapping[str, bytes]) -> str:
        """A parentless commit, for a claim or for presence."""
        return self.store.repository.commit(_OUTGOING, None, content, self.store.committer, force=True)

    def collect_garbage(self) -> None:
        """Pack the store when it needs it. After a purge, also destroy the objects that held the texts."""
        with suppress(GitError):
            if os.path.exists(self.clone.path(COLLECT)):
                with self.store.locked():
                    self.store.repository.run("gc", "--quiet", "--force", "--prune=now")
                    files.remove(self.clone.path(COLLECT))
            else:
                self.store.repository.run("gc", "--quiet", "--auto")
