"""Pulling from the remote and pushing to it, under this clone's sync lock, with any trouble recorded."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice

from hivemind_helper.clone import files, helper
from hivemind_helper.clone.git import NO_ANSWER, GitError
from hivemind_helper.clone.ownership import handing_back
from hivemind_helper.clone.pulse import LOOKED, SESSION_BEGAN, SYNC_LOCK, UNSENT, URGENT, read_pulse
from hivemind_helper.clone.staleness import Staleness
from hivemind_helper.errors import Refusal
from hivemind_helper.store import identity, log
from hivemind_helper.store.health import LOGIN, OFFLINE, READ_ONLY, Health
from hivemind_helper.store.store import COLLECT, Store
from hivemind_helper.sync import listing, mainline, presence, reconcile, remote, visibility
from hivemind_helper.sync.remote import Remote, RemoteError, Update

TIMEOUT = 20
PUSHES_GO_ELSEWHERE = "pushes go to another repository than fetches; see the remote's pushurl"
PUSH_ADDRESS_FIX = "Add a remote that has the team's address alone, and run `hivemind config set remote NAME`."
_SLOW_SECONDS = 3
_FULL_PULL_SECONDS = 30  # A fetch that brings nothing skips the rest of a pull, repairs included, for up to this long.
_OUTGOING = "refs/own/outgoing"
_RECHECK_VISIBILITY_SECONDS = 600
_RECHECK_AFTER_A_BLIP_SECONDS = 30
_VISIBILITY_TIMEOUT = 10
_PULL_BEGAN = "look-began"  # Its time is when the last finished pull began.
_RACE_SIGNS = re.compile("stale info|fetch first|non-fast-forward|failed to (update|lock)|cannot lock")


def unsent(store: Store) -> int:
    """How many of our operations the remote lacked when we last saw it.

    Where the clone may not share, what hivemind wrote by itself stays here until a write of the user's takes it.
    """
    our_tip, their_tip = map(store.repository.tip, (log.OWN, log.PEERS + store.member))
    if our_tip in (None, their_tip) or store.is_local:
        return 0
    with store.repository.objects() as objects:
        ours = log.read(objects, our_tip)
        new = ours.count - log.read(objects, their_tip).count
        if new <= 0:  # It only replaces what is there, as after a purge.
            return 1
        pulse, lines = read_pulse(store.clone), islice(log.latest_first(objects, ours), new)
        return new if (pulse and pulse.shares) or any(map(log.was_asked_for, lines)) else 0


class Busy(Exception):
    """Another process is using the remote for this clone."""


class Syncer:
    """Methods that use the network need `locked`. They record any trouble, then raise RemoteError."""

    def __init__(
        self,
        store: Store,
        timeout: float = TIMEOUT,
        make_presence: Callable[[], presence.Outgoing | None] = lambda: None,
    ) -> None:
        """`make_presence` is asked just before each push, once the remote's visibility is known."""
        self.store, self.clone, self.timeout = store, store.clone, timeout
        self.remote, self._make_presence = Remote(store), make_presence
        self._keeper = reconcile.Keeper(store)
        self._fetched_refs = Staleness(lambda: (store.repository.refs(), time.monotonic() // _FULL_PULL_SECONDS))
        self._tip_to_replace: str | None = None  # of our log on the remote, where no fast-forward will do
        self._holds_lock = self._has_assumed_a_race = False

    @contextmanager
    def locked(self, patience: float) -> Iterator[None]:
        if self._holds_lock:
            yield
            return
        if not self.store.repository.exists or not self.store.member:
            self.store.refresh()
        with handing_back(self.clone), files.locked(self.clone.path(SYNC_LOCK), patience, Busy()):
            self._holds_lock = True
            try:
                with self.store.repository.objects():  # One git process then serves every read.
                    yield
            finally:
                self._holds_lock = False

    def has_pulled_since(self, moment: float) -> bool:
        """Whether any process has begun and ended a pull since then."""
        return moment <= files.modified(self.clone.path(_PULL_BEGAN)) <= time.time()

    def pull_since(self, moment: float) -> None:
        """Callers that wait side by side share one pull, and its failure."""
        if not self.has_pulled_since(moment):
            with self.locked(patience=2 * self.timeout):
                if not self.has_pulled_since(moment):
                    self.pull()
        if (fetch := self.store.health().fetch).trouble:
            raise RemoteError(fetch.trouble, fetch.detail)

    def pull(self, *, asks_visibility: bool = False) -> None:
        began = time.time()
        try:
            self._pull()
            if asks_visibility and (health := self.store.health()).visibility_asked_at < began:
                self.check_visibility(health)
        finally:
            with suppress(OSError):
                files.date(self.clone.path(_PULL_BEGAN), began)

    def _pull(self) -> None:
        store = self.store
        with store.locked():  # A copied clone learns here that it is a new member.
            joining = not (store.repository.refs(log.PEERS) or store.repository.refs(log.KEPT))
        health = store.health()
        last_fetch = health.fetch.succeeded
        try:
            if joining:
                self._fetch_for_the_first_time()
            else:
                self._fetch()
        except RemoteError as error:
            health.fetch.fail(error.trouble, error.detail)
            self._publish(health)
            store.reload_settings()
            raise
        was_well = not (health.trouble or self._visibility_is_due(health))
        health.fetch.succeed()
        if not self._fetched_refs.is_stale() and was_well:
            health.save(self.clone)
            files.touch(self.clone.path(LOOKED))
            return
        if health.push.trouble == OFFLINE and not self.has_unsent():  # It landed after all.
            health.push.trouble = health.push.detail = ""
        self._tip_to_replace = reconcile.square_own_log(store)
        self._keeper.keep()
        presence.absorb(store, last_fetch)
        presence.prepare_for_hooks(store)
        self._publish(health)
        reconcile.settle_crossings(store, self.has_unsent)
        self._fetched_refs.mark_fresh()

    def _fetch(self, *, tips_only: bool = False) -> None:
        store = self.store
        if mainline.follows_code(store) and listing.code_source(store).remote == store.settings.remote:
            fetch = partial(self.remote.fetch, self.timeout, tips_only=tips_only)
            listing.update(store, listing.to_ask_for(store), lambda asked: fetch(watching=asked))
        else:
            self.remote.fetch(self.timeout, tips_only=tips_only)

    def _fetch_for_the_first_time(self) -> None:
        announcement = threading.Timer(_SLOW_SECONDS, self.store.progress, ["Fetching the plan"])
        announcement.start()
        try:
            self._fetch(tips_only=True)
        except RemoteError as error:
            # A shallow fetch fails without a word when no ref matches, and some servers offer none.
            if error.detail and "shallow" not in error.detail:
                raise
            self._fetch()
            return
        finally:
            announcement.cancel()
        me = identity.stored(self.clone)
        if self.store.repository.tip(log.OWN) or (me and me.refilling):
            self.remote.fetch(self.timeout)  # That left our own ref out.

    def _publish(self, health: Health) -> None:
        """What a fetch has brought, or its failure. Hooks get it before the visibility check, which may be slow."""
        health.save(self.clone)
        self.store.refresh()
        files.touch(self.clone.path(LOOKED))
        if not health.fetch.trouble and self._visibility_is_due(health):
            self.check_visibility(health)
        elif not health.recheck_visibility_at and visibility.is_local(self.remote.url()):
            self.check_visibility(health)  # There is no host to ask, so being offline does not matter.

    def _visibility_is_due(self, health: Health) -> bool:
        """A repository can be made public at any time, so each session starts from a fresh answer."""
        is_fresh = 0 < health.recheck_visibility_at - time.time() <= _RECHECK_VISIBILITY_SECONDS
        session_began = files.modified(self.clone.path(SESSION_BEGAN))
        has_new_session = not health.public and health.visibility_asked_at < session_began <= time.time()
        return not is_fresh or has_new_session or health.visibility_asked_for != self.remote.addresses

    def check_visibility(self, health: Health) -> None:
        """Without an answer, what is automatic is held back. A remote that was public stays so."""
        was_private, health.visibility_asked_at = health.public is False, time.time()
        before = health.public, health.visibility_checked, health.host_silent
        try:
            answered, public = self.remote.is_public(min(self.timeout, _VISIBILITY_TIMEOUT))
        except visibility.LoggedInByProxy:
            answered, public, health.public = False, None, None  # An earlier "public" may have been its doing too.
        health.visibility_checked, health.public = answered, public if answered else health.public or None
        # A check made while offline is repeated as soon as a fetch works, and so before any push.
        offline = not answered and (health.fetch.trouble or not health.fetch.succeeded)
        pause = _RECHECK_AFTER_A_BLIP_SECONDS if was_private and not answered else _RECHECK_VISIBILITY_SECONDS
        health.recheck_visibility_at = 0 if offline else time.time() + pause
        health.visibility_asked_for = self.remote.addresses
        health.save(self.clone)
        if (health.public, health.visibility_checked, health.host_silent) != before:
            self.store.refresh()

    def has_unsent(self) -> bool:
        return bool(unsent(self.store))

    def push(self, *, with_presence: bool = False) -> None:
        """Send our log if it has news, and presence along with it. `with_presence` sends that even alone."""
        if (fetch := self.store.health().fetch).trouble or not fetch.succeeded:
            self.pull()  # What was finished meanwhile may have to give way first.
        markers = [path for path in map(self.clone.path, (UNSENT, URGENT)) if os.path.exists(path)]
        for marker in markers:
            files.remove(marker)
        try:
            try:
                self._push(with_presence, may_lose=True)
            except RemoteError as error:
                if not error.outdated:
                    raise
                self._push(with_presence, may_lose=False)
        except BaseException:
            for marker in markers:  # An urgent write stays urgent.
                files.touch(marker)
            raise

    def _push(self, with_presence: bool, may_lose: bool) -> None:
        if self._visibility_is_due(self.store.health()):
            self.pull()  # It asks the host, unless we are offline.
        ref, updates = remote.LOGS + self.store.member, {}
        if self.has_unsent():
            replacing = self._tip_to_replace if self.mirrored(ref) == self._tip_to_replace else None
            updates[ref] = Update(self.store.repository.refs()[log.OWN], replacing)
        if (updates or with_presence) and (outgoing := self._make_presence()) and outgoing.is_worth_sending:
            updates |= self._as_update(outgoing, alone=not updates)
        if not updates:
            return
        self.send(updates, may_lose=may_lose)
        presence.absorb(self.store, time.time())
        if self._tip_to_replace:
            files.touch(self.clone.path(COLLECT))
            self._tip_to_replace = None

    def _as_update(self, outgoing: presence.Outgoing, alone: bool) -> dict[str, Update]:
        helper.register(self.clone)
        commit = self.loose_commit(outgoing.files(alone), outgoing.parent())
        return {remote.LIVE + self.store.member: Update(commit, force=True)}

    def send_last_writes(self) -> bool:
        """False if writes wait that are ours to send. It ignores the push budget, not a refusal or a hung remote."""
        if self.store.settings.sync != "auto" or self.store.settings.disabled:
            return True
        with suppress(Busy, RemoteError, Refusal, OSError, GitError), self.store.repository.objects():
            health = self.store.health()
            hangs = any(way.backing_off and NO_ANSWER in way.detail for way in (health.fetch, health.push))
            if self.has_unsent() and health.trouble in ("", OFFLINE) and not hangs:
                with self.locked(patience=self.timeout):
                    self.push()
            return not self.has_unsent()
        return False

    def withdraw(self) -> bool:
        """Take our presence and footprints off the remote. Whether there were any."""
        presence.absorb(self.store, 0)
        nothing = presence.Outgoing(self.store, presence.Ours())
        if nothing.has_changed:
            self.send(self._as_update(nothing, alone=True))
            presence.absorb(self.store, time.time())
        return nothing.has_changed

    def send(self, updates: Mapping[str, Update], *, may_lose: bool = False) -> None:
        """With `may_lose`, a ref that has moved is a lost race and no fault of the connection."""
        self._make_sure_pushes_arrive()
        before = {ref: self.mirrored(ref) if u.expected is None else u.expected for ref, u in updates.items()}
        try:
            self.remote.push(updates, self.timeout)
        except RemoteError as error:
            if not self._landed_anyway(updates, before, error):
                if not (may_lose and error.outdated):
                    self._record_push(error)
                raise
        self._has_assumed_a_race = False
        self._record_push(None)

    def mirrored(self, ref: str) -> str:
        """Where we last saw a ref of the remote. Empty if it was absent."""
        return self.store.repository.tip(remote.mirror_of(ref)) or ""

    def _landed_anyway(self, updates: Mapping[str, Update], before: dict[str, str], error: RemoteError) -> bool:
        """Hosts word a lost race in many ways, and a push that was cut off may have landed. Only the refs can tell.

        Where it has not landed, the error is corrected by what they show.
        """
        rejected, error.outdated = error.outdated, False
        if error.trouble == LOGIN:
            return False
        try:
            self.pull()
        except RemoteError:
            return False
        missed = [ref for ref, update in updates.items() if self.mirrored(ref) != (update.oid or "")]
        if any(self.mirrored(ref) != before[ref] for ref in missed):
            error.outdated = True
        elif rejected and _RACE_SIGNS.search(error.detail) and not self._has_assumed_a_race:
            error.outdated = self._has_assumed_a_race = True  # The winner may still have held the ref's lock.
        elif rejected:
            error.trouble = READ_ONLY
        return not missed

    def _record_push(self, error: RemoteError | None) -> None:
        health = self.store.health()
        before = health.summary, health.lasting
        if error:
            health.push.fail(error.trouble, error.detail)
        else:
            health.push.succeed()
        health.save(self.clone)
        if (health.summary, health.lasting) != before:
            self.store.refresh()

    def push_quietly(self, updates: Mapping[str, Update]) -> bool:
        """A push that nobody waits for. If it fails, that says nothing about our writes."""
        try:
            self._make_sure_pushes_arrive()
            self.remote.push(updates, max(self.timeout, len(updates)))  # Some hosts run a program for each ref.
        except RemoteError:
            return False
        return True

    def pushes_arrive(self) -> bool:
        """Whether a fetch brings back what is pushed. A dry run would not meet the host's hooks."""
        # Among the presence refs, so that a host's rules apply to it. Teammates skip it: no member's name has a dot.
        probe = f"{remote.LIVE}probe.{os.urandom(4).hex()}"
        self.remote.push({probe: Update(self.loose_commit({"probe": b""}))}, self.timeout)
        try:
            self.remote.fetch(self.timeout)
            arrived = bool(self.mirrored(probe))
        except BaseException:
            with suppress(RemoteError):
                self.remote.push({probe: Update(None)}, self.timeout)
            raise
        self.remote.push({probe: Update(None)}, self.timeout)
        return arrived

    def _make_sure_pushes_arrive(self) -> None:
        """A push address may lead to a fork, where a claim would always win and nobody would read it."""
        if not self.remote.has_push_url or self.store.health().pushes_arrive_for == self.remote.addresses:
            return
        try:
            if not self.pushes_arrive():
                raise RemoteError(READ_ONLY, PUSHES_GO_ELSEWHERE)
        except RemoteError as error:
            self._record_push(error)
            raise
        health = self.store.health()
        health.pushes_arrive_for = self.remote.addresses
        health.save(self.clone)

    def loose_commit(self, content: Mapping[str, bytes], parent: str | None = None) -> str:
        """A commit outside our log, such as a claim or presence."""
        return self.store.repository.commit(_OUTGOING, parent, content, self.store.committer, force=True)

    def collect_garbage(self) -> None:
        """Pack the store when it needs it. After a purge, also destroy the objects that held the texts."""
        with suppress(GitError):
            if os.path.exists(self.clone.path(COLLECT)):
                with self.store.locked():
                    self.store.repository.run("gc", "--quiet", "--force", "--prune=now")
                    files.remove(self.clone.path(COLLECT))
            else:
                self.store.repository.pack_if_needed()
