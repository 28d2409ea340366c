"""One caller's dealings with the remote: a fetch before it reads, and a push after it has written."""

import os
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cached_property
from typing import TypeVar

from hivemind_helper.briefing import notices
from hivemind_helper.clone import files, git, helper
from hivemind_helper.clone.pulse import ACTIVE, LOOKED, UNSENT, URGENT, read_pulse
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.code.landing import nearby
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.daemon import departures
from hivemind_helper.daemon.rounds import Round
from hivemind_helper.errors import Refusal
from hivemind_helper.plan.operation import AUTOMATIC_SOURCES, Operation
from hivemind_helper.plan.wording import by_trailer
from hivemind_helper.store import log
from hivemind_helper.store.health import READ_ONLY
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import Store
from hivemind_helper.sync import pacing, presence
from hivemind_helper.sync.remote import RemoteError
from hivemind_helper.sync.syncer import PUSH_ADDRESS_FIX, PUSHES_GO_ELSEWHERE, TIMEOUT, Busy, Syncer

T = TypeVar("T")
_FRESH_SECONDS = 6
_CATCH_UP_TIMEOUT = 5
_FIRST_CATCH_UP_TIMEOUT = 15
_UNHURRIED_TIMEOUT = 20
_TOLD = "told.json"


class Connection:
    """Trouble that the cache can ride out goes into `warnings`."""

    def __init__(self, store: Store, warnings: list[str], for_a_person: bool) -> None:
        self.store, self.clone, self.warnings, self._for_a_person = store, store.clone, warnings, for_a_person
        self.has_fetched = False
        self.has_written = False  # something that this caller must see sent
        self.needs_every_branch = False  # whether or not this clone follows a plan
        self._caught_up = False

    @cached_property
    def round(self) -> Round:
        return Round(self.store)

    def require_a_place(self) -> None:
        """For the plan: its remote, or this clone alone."""
        if not (self.store.has_remote or self.store.is_local):
            if complaint := git.distrust(self.clone):
                raise Refusal("This clone belongs to another user.", f"Run this as its owner. Git says: {complaint}")
            raise Refusal(
                f"This repository has no remote named `{self.store.settings.remote}`, and the plan travels on it.",
                "Add one with `git remote add`, or pick another with `hivemind config set remote NAME`.",
            )

    def read(self, query: Callable[[Index], T]) -> T:
        if not self.store.repository.exists:
            self.require_a_place()
        self.catch_up()
        return self.store.read(query)

    def sync(self) -> None:
        self.store.refresh()
        fetching = self.store.health().fetch
        self.round.syncer.timeout = TIMEOUT if fetching.succeeded else fetching.patience(2 * TIMEOUT)
        try:
            with self.round.syncer.locked(patience=TIMEOUT + 5):
                self.round.run()
            self._mention_code_trouble()
            self._mention_losses()
        except Busy:
            cause = "Another sync is still waiting for the remote."
            raise Refusal(cause, "Writes are kept; try again later.") from None
        except RemoteError as error:
            verb = "read" if self.store.health().fetch.trouble else "write to"
            check = "Check that `git fetch` and `git push` work without a prompt."
            advice = f"{PUSH_ADDRESS_FIX if error.detail == PUSHES_GO_ELSEWHERE else check} Writes are kept until then."
            if self.store.health().trouble == READ_ONLY and error.detail != PUSHES_GO_ELSEWHERE:
                advice = f"Writes are kept here until it takes refs/hivemind*. {by_trailer('KEY')}"
            raise Refusal(f"Cannot {verb} the remote: {error.detail}.", advice) from None

    def catch_up(
        self, *, nobody_waits: bool = False, with_code: bool = False, plan_only: bool = False, afresh: bool = False
    ) -> None:
        """Fetch, unless a daemon has just done so. Trouble is a warning: the cache still serves.

        `with_code` brings the branches even if nothing in the plan is tied to them. `plan_only` leaves them alone,
        and so records no landing. `afresh` fetches whatever the daemon has done.
        """
        store = self.store
        if store.settings.sync == "manual" or store.settings.disabled or (self._caught_up and not afresh):
            return
        self._caught_up, self.has_fetched = True, False
        if not plan_only:
            self._look_nearby()
        if not store.uses_a_remote:
            self._mention_losses()
            return
        # Where the daemon is failing, waiting for the same failure would only hold the caller up.
        recent = (not afresh and files.age(self.clone.path(LOOKED)) < _FRESH_SECONDS) or store.health().fetch.trouble
        fresh = recent and helper.daemon_pid(self.clone)
        if not fresh and not store.writable:
            self.warnings.append("Showing the cached plan: .git is read-only here, so nothing could be fetched.")
        elif not fresh and not store.health().fetch.backing_off:
            self._fetch(nobody_waits, with_code, plan_only)
        if (summary := store.health().summary) and summary not in self.warnings:
            self.warnings.append(summary)
        self._mention_losses()

    def _look_nearby(self) -> None:
        """A worktree may have been merged or removed a moment ago, or while no daemon ran."""
        store, pulse = self.store, read_pulse(self.clone)
        if pulse and pulse.awake and store.writable:
            with suppress(Refusal, git.GitError), closing(RepoSnapshot(store)) as work:
                if pulse.held or work.merges_locally:
                    departures.clear_up(work)
                if pulse.changes_checksum and work.merges_locally:
                    nearby.follow(work, only_new_merges=True)

    def _mention_losses(self) -> None:
        """To a person, once. An agent hears it from its hooks."""
        if not self._for_a_person or not self.store.repository.exists:
            return
        lost = self.store.read(lambda plan: plan.lost_tasks(time.time() - KEEP_SECONDS))
        ours = (loss for _, loss in lost if not loss["held_in"] or loss["worktree"] == self.clone.worktree)
        lines = {loss["mark"]: loss["line"] for loss in ours if "gave_way" in loss or not loss["session"]}
        told = {loss["mark"] for _, loss in lost}.intersection(
            files.read_json(self.clone.path(_TOLD)).get("losses", [])
        )
        if untold := lines.keys() - told:
            self.warnings += [line for mark, line in lines.items() if mark in untold]
            with suppress(OSError):  # Then it is told again.
                files.write_json(self.clone.path(_TOLD), {"losses": [*told, *untold]})

    def _fetch(self, nobody_waits: bool, with_code: bool, plan_only: bool) -> None:
        state = self.store.health().fetch
        timeout = _CATCH_UP_TIMEOUT if state.succeeded or state.failures else _FIRST_CATCH_UP_TIMEOUT
        syncer = self.round.syncer
        syncer.timeout = state.patience(_UNHURRIED_TIMEOUT) if nobody_waits else timeout
        try:
            with suppress(RemoteError), syncer.locked(patience=0 if state.trouble else 3):
                before = self.store.repository.refs().get(log.OWN)
                syncer.pull()
                self.has_fetched = True
                if not plan_only:
                    self._follow_code(with_code)
                    self.has_written |= self.store.repository.refs().get(log.OWN) != before
        except Busy:
            if not state.trouble:
                self.warnings.append("Using the cached plan: a sync is still waiting for the remote.")
        except (Refusal, OSError, git.GitError) as error:
            self.warnings.append(f"Using the cached plan. {error}")

    def _follow_code(self, is_wanted: bool) -> None:
        """With no daemon, nobody else may have seen a merge."""
        shared = any(peer.get("footprints") for peer in presence.peers(self.clone).values())
        if is_wanted or shared or self.store.read(lambda plan: plan.with_code(time.time() - KEEP_SECONDS, 1)):
            self.round.follower.follow(
                self.round.syncer.timeout, thorough=is_wanted, even_without_a_plan=self.needs_every_branch
            )
            self._mention_code_trouble()

    def _mention_code_trouble(self) -> None:
        if trouble := self.round.follower.trouble:
            self.warnings.append(f"What is merged may be out of date, since the code could not be read: {trouble}")

    def may_act_unasked(self) -> bool:
        """Whether automatic features may run. It asks the host, if that has never been done."""
        settings, health = self.store.settings, self.store.health()
        if self.store.is_local:  # Asking must not set hivemind up in every repository that an agent is started in.
            return not settings.disabled
        if settings.enabled == settings.sync == "auto" and not (health.visibility_checked or health.host_silent):
            syncer = Syncer(self.store, _CATCH_UP_TIMEOUT)
            with suppress(Busy), syncer.locked(patience=3):
                syncer.check_visibility(self.store.health())
        self.store.refresh()
        pulse = read_pulse(self.clone)
        return bool(pulse and pulse.automatic)

    def keep_awake(self) -> None:
        """Count as activity, and make sure that a daemon runs if the plan wants one."""
        pulse = read_pulse(self.clone)
        if pulse and pulse.awake and self.store.writable:
            files.touch(self.clone.path(ACTIVE))
            if self.store.settings.sync == "auto":
                helper.start_daemon(self.clone)

    def send_before_leaving(self) -> None:
        if not Syncer(self.store, _CATCH_UP_TIMEOUT).send_last_writes():
            self.warnings.append(notices.unsent(self.clone))

    def mention_delay(self) -> None:
        """For an agent, whose routine writes wait for the push budget of a large team."""
        is_sent_unasked = self.store.settings.sync == "auto" and self.store.uses_a_remote
        if not (self.has_written and is_sent_unasked and os.path.exists(self.clone.path(UNSENT))):
            return
        interval = pacing.push_interval(presence.team_size(self.store), urgent=False)
        wait = interval - abs(time.time() - self.store.health().push.succeeded)
        if wait > _FRESH_SECONDS and not os.path.exists(self.clone.path(URGENT)):
            self.warnings.append(f"Not sent yet: it shares a push in {wait:.0f} s or more, or when this session ends.")

    def send_soon(self, urgent: bool, before_leaving: bool = True) -> None:
        """Leave it to the daemon. With `before_leaving`, this caller sends it if it is about to end first."""
        self.has_written |= before_leaving
        with suppress(OSError):  # The write is stored. The next hook or command starts the daemon.
            files.touch(self.clone.path(URGENT if urgent else UNSENT))
            if self.store.newer_release():
                helper.spawn(self.clone, "look")
            self.keep_awake()


def is_urgent(operation: Operation) -> bool:
    """What a teammate's next step may depend on. In a large team the rest waits to share a push."""
    if operation["source"] in AUTOMATIC_SOURCES:
        return bool(operation.get("breaking"))
    fields = operation["set"]
    timely = operation["kind"] in ("contract", "question", "goal") and "ack" not in operation
    return (
        timely
        or bool(fields.keys() & {"status", "to", "resembles"})
        or "purge" in operation
        or bool(operation.get("breaking"))
    )
