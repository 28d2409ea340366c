"""Keeping the plan in step with the code: a round that ties entries to it, and records what has become of it."""

import time
from contextlib import closing
from functools import partial
from typing import cast

from hivemind_helper.clone import files
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.location import worktrees
from hivemind_helper.clone.staleness import Staleness
from hivemind_helper.clone.stamps import maybe_dirty_marker
from hivemind_helper.code import fetching, sharing
from hivemind_helper.code.checkouts import read_checkout
from hivemind_helper.code.landing import nearby, trailers
from hivemind_helper.code.landing.judge import was_merged
from hivemind_helper.code.landing.likeness import sought
from hivemind_helper.code.landing.link import (
    CodeLinker,
    Subject,
    for_the_log,
    record_tie,
    shares_code,
    watched_ties,
    write_unasked,
)
from hivemind_helper.code.landing.locate import TieFields
from hivemind_helper.code.landing.tracking import Tracker
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.code.sharing import Footprint, on_host
from hivemind_helper.code.trunk import Trunk
from hivemind_helper.code.uncommitted import Listings
from hivemind_helper.errors import Refusal
from hivemind_helper.plan import landing
from hivemind_helper.plan.operation import Tie
from hivemind_helper.plan.text import clean
from hivemind_helper.store import local_merges, unpushed
from hivemind_helper.store.health import LOGIN
from hivemind_helper.store.index import Index
from hivemind_helper.store.local_merges import LocalMerge
from hivemind_helper.store.redaction import redact
from hivemind_helper.store.store import Store
from hivemind_helper.sync import listing, mainline, presence
from hivemind_helper.sync.mainline import Mainline
from hivemind_helper.sync.remote import RemoteError

_FIRST_TO_RECORD = 3  # members. The others wait their turn, so that one merge is not a push from everyone.
_TURN_SECONDS = 5
_GONE_SECONDS, _GONE_UNCOMMITTED_SECONDS = 5, 30  # for which code must be missing before it counts as gone
_OTHER_REMOTE_SECONDS = 4  # between two looks at the code, where the plan is kept elsewhere
_LONGEST_PAUSE_SECONDS = 300


class LandingRecorder:
    """Follows the code of every tie and footprint, from one round to the next."""

    def __init__(self, store: Store, listings: Listings, staleness: Staleness, *, patient: bool) -> None:
        self._store, self._listings, self._linker = store, listings, CodeLinker(store)
        self.patient = patient  # whether it will be back in seconds, and so can wait to be sure, and for its turn
        self.trouble = ""
        self._staleness = staleness
        self._waiting: dict[str, float] = {}  # since when, for each thing that it has not recorded yet
        self._waited: dict[str, float] = {}  # the same after the last round
        self._branches_pause, self._branches_retry_at = 0.0, float("-inf")
        self._pause, self._retry_at, self._listed = 0.0, float("-inf"), float("-inf")

    def follow(self, timeout: float, *, thorough: bool = True, even_without_a_plan: bool = False) -> None:
        """It needs the syncer's lock. Trouble with the code must not stop the plan, so it is only noted.

        Unless it is `thorough`, it asks no fork, and fetches no branch that nothing in the plan is tied to.
        """
        store, has_a_plan = self._store, mainline.follows_code(self._store)
        if not (has_a_plan or even_without_a_plan) or (self.patient and time.monotonic() < self._retry_at):
            return
        try:
            if store.is_local:
                self._follow_with_no_remote()
                return
            host = Mainline(store, timeout)
            is_listed = has_a_plan and listing.code_source(store).remote == store.settings.remote
            if not (is_listed and listing.listed_at(store)) and (
                not self.patient or time.monotonic() - self._listed >= _OTHER_REMOTE_SECONDS
            ):
                self._listed = time.monotonic()
                host.list_branches()
            if thorough:
                fetching.list_other_remotes(store, host, paced=self.patient)
            host.fetch_wanted()
            self.trouble = ""
            if self._staleness.is_stale():
                self._waited, self._waiting = self._waiting, {}
                if thorough:
                    host.renew_if_due()
                with closing(RepoSnapshot(store, self._listings)) as work:
                    has_all = self._fetch(work, host, thorough)
                    if has_a_plan:
                        self._round(work, host)
                if has_all and not self._waiting:
                    self._staleness.mark_fresh()
            self._pause = 0
        except (RemoteError, GitError, Refusal, OSError) as error:
            mainline.discard(store)
            rejected = isinstance(error, RemoteError) and error.trouble == LOGIN
            self._pause = _LONGEST_PAUSE_SECONDS if rejected else min(_LONGEST_PAUSE_SECONDS, 2 * self._pause + 5)
            self.trouble, self._retry_at = clean(redact(str(error))[0])[:240], time.monotonic() + self._pause

    def _follow_with_no_remote(self) -> None:
        if self._staleness.is_stale():
            self._waited, self._waiting = self._waiting, {}
            with closing(RepoSnapshot(self._store, self._listings)) as work:
                self._round(work, None)
            if not self._waiting:
                self._staleness.mark_fresh()
        self.trouble, self._pause = "", 0

    def _fetch(self, work: RepoSnapshot, host: Mainline, thorough: bool) -> bool:
        """Whether every branch is now in reach. One that is too large for the time must not hold up the rest."""
        fetching.fetch_trunk(work, host)
        if not thorough or time.monotonic() < self._branches_retry_at:
            return False
        try:
            fetching.fetch_branches(work, host)
        except RemoteError as error:
            self._branches_pause = min(_LONGEST_PAUSE_SECONDS, 2 * self._branches_pause + 5) if self.patient else 0
            self._branches_retry_at = time.monotonic() + self._branches_pause
            self.trouble = f"not every branch could be fetched: {error}"
            work.look_again()
            return False
        self._branches_pause = 0
        return True

    def _round(self, work: RepoSnapshot, host: Mainline | None) -> None:
        store, shares = self._store, shares_code(self._store)
        for subject, found in self._linker.late_ties(work) if shares else ():
            new = for_the_log(work, subject.version.id, None, found)
            record_tie(store, subject, None, new, urgent=True)
        nearby.follow(work)
        everything, merges = store.read(partial(watched_ties, member=store.member)), local_merges.read(store.clone)
        watched = [(each, tie) for each, tie in everything if work.is_this_repository(tie["repository"], tie["base"])]
        unpushed.forget_all_but(store.clone, {*merges, *(tie["of"] for _, tie in everything)})
        ours, own_lines = work.trunk.source.repository, sharing.ours(store.clone)
        lines = [line for lines in sharing.theirs(store).values() for line in lines if line["repository"] == ours]
        held = [tie for _, tie in store.read(trailers.held_by_commits)]
        if host:
            self._watch(work, host, [*(tie for _, tie in watched), *held], own_lines, lines)
        if host is None or (work.trunk.listed and work.has_the_hosts_tip):
            tracker = Tracker(work, host, self._is_sure)
            for subject, tie in watched:
                self._update(work, tracker, subject, tie, shares, merges.get(tie["of"]))
            ended = [line for line in own_lines if _has_ended(work, line, work.trunks_of(line["branch"]))]
            sharing.note_ended(store.clone, [*ended, *(line for line in lines if _has_ended(work, line, [work.trunk]))])
            if host:
                self._follow_trailers(work)
        self._write_receipts(work)

    def _watch(
        self, work: RepoSnapshot, host: Mainline, ties: list[Tie], own_lines: list[Footprint], lines: list[Footprint]
    ) -> None:
        """A branch counts as deleted only by a listing that was made after we knew of it."""
        pushed = [tie["branch"] for tie in ties if tie["landing"] == "unmerged" and tie["place"] == "host"]
        own = [tie["branch"] for tie in ties if tie["member"] == self._store.member and not tie["commit"]]
        others = [*(on_host(e) or e["branch"] for e in own_lines), *filter(None, map(on_host, lines))]
        seen = listing.watch(self._store, [*pushed, *own, *others])
        if not self.patient and not set(listing.watched(seen, self._store)) <= {*seen.asked, *seen.heads}:
            host.list_branches()
            work.look_again()
            fetching.fetch_trunk(work, host)

    def _follow_trailers(self, work: RepoSnapshot) -> None:
        for found in trailers.due_writes(work):
            seconds = self._seconds_until_our_turn() + (_GONE_SECONDS if found.rests_on_an_absence else 0)
            if self._has_waited(found.name, seconds):
                write_unasked(self._store, found.rule, found.is_urgent, found.branch)

    def _update(
        self,
        work: RepoSnapshot,
        tracker: Tracker,
        subject: Subject,
        logged: Tie,
        shares: bool,
        merge: LocalMerge | None,
    ) -> None:
        tie, entry = unpushed.completed(work.clone, logged["of"], logged) if shares else logged, subject.entry
        is_ours = shares and tie["member"] == self._store.member
        if nearby.is_reverted_here(logged, merge):
            found = tracker.news_after_a_local_revert(tie)
        elif is_ours and tie["landing"] == "unmerged" and merge and merge["landing"] == "merged":
            found = tracker.news_after_a_local_merge(tie, merge)
        elif is_ours and tie["landing"] == "unmerged" and not (tie["traces"] or work.is_half_done):
            found = self._linker.tie_again(work, subject, tie)
        else:
            found = tracker.news_of(tie, subject.contract, is_ours)
        found = cast(TieFields, {name: value for name, value in found.items() if tie.get(name) != value})
        if "landing" in found and not self._has_waited(f"turn {tie['of']}", self._seconds_until_our_turn()):
            return
        if found or landing.is_unsettled(subject.version):
            is_awaited = entry.kind != "task" or self._store.read(partial(_is_awaited, key=entry.key))
            update = for_the_log(work, tie["of"], logged, found) if found and (is_ours or tie != logged) else found
            record_tie(self._store, subject, logged, update, urgent="landing" in found and is_awaited)

    def _seconds_until_our_turn(self) -> float:
        member = self._store.member
        rank = sorted(presence.live_members(self._store.clone) | {member}).index(member)
        return max(0, _TURN_SECONDS * (rank + 1 - _FIRST_TO_RECORD))

    def _is_sure(self, tie: Tie) -> bool:
        if self.patient and f"gone {tie['of']}" not in self._waited:  # A person's edit fires no hook, so look again.
            for checkout in worktrees(self._store.clone):
                files.touch(maybe_dirty_marker(checkout))
        seconds = _GONE_UNCOMMITTED_SECONDS if tie["place"] == "tree" else _GONE_SECONDS
        return self._has_waited(f"gone {tie['of']}", seconds)

    def _has_waited(self, what: str, seconds: float) -> bool:
        if not (self.patient and seconds):
            return True
        self._waiting[what] = self._waited.get(what, time.monotonic())
        return time.monotonic() - self._waiting[what] >= seconds

    def _write_receipts(self, work: RepoSnapshot) -> None:
        """For each change whose removed names a worktree used to use, once none does: the team sees a person's."""
        using = [(each, read_checkout(each)["using"]) for each in work.worktrees]
        for checkout, its_own in using:
            adapted = {id_ for id_ in its_own if not any(other.get(id_) for _, other in using)}
            for name in self._store.read(partial(Index.with_versions, ids=adapted)) if adapted else ():
                rule = partial(landing.acknowledge, name=name, ids=adapted)
                write_unasked(self._store, rule, urgent=False, worktree=checkout.as_a_writer)


def _has_ended(work: RepoSnapshot, line: Footprint, trunks: list[Trunk]) -> bool:
    is_deleted = line["pushed"] and work.trunk.listing.lacks(on_host(line))
    return is_deleted or was_merged(work, sought(line), line["base"], trunks)


def _is_awaited(plan: Index, key: str) -> bool:
    return any(key in task.after for task in plan.open_entries("task"))
