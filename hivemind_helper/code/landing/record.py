"""Keeping the plan in step with the code: a round that ties entries to it, and records what has become of it."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import cast

from hivemind_helper.clone import files
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.location import worktrees
from hivemind_helper.clone.pulse import UNSENT, URGENT
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.clone.staleness import Staleness
from hivemind_helper.clone.stamps import maybe_dirty_marker
from hivemind_helper.code import sharing
from hivemind_helper.code.checkouts import read_checkout
from hivemind_helper.code.landing.judge import was_merged
from hivemind_helper.code.landing.link import CodeLinker, Subject, for_the_log, shares_code
from hivemind_helper.code.landing.locate import TieFields
from hivemind_helper.code.landing.tracking import Tracker
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.code.sharing import Footprint, on_host
from hivemind_helper.code.uncommitted import Listings
from hivemind_helper.errors import Refusal
from hivemind_helper.plan import landing
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.operation import Tie
from hivemind_helper.plan.text import clean
from hivemind_helper.plan.versions import versions_of
from hivemind_helper.store import unpushed
from hivemind_helper.store.health import LOGIN
from hivemind_helper.store.index import Index
from hivemind_helper.store.redaction import redact
from hivemind_helper.store.store import Store
from hivemind_helper.sync import mainline, presence
from hivemind_helper.sync.mainline import Mainline
from hivemind_helper.sync.remote import RemoteError

_MAX_ENTRIES = 200
_VERSIONS = 5  # of one entry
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
        self._pause, self._retry_at, self._listed = 0.0, float("-inf"), float("-inf")

    def follow(self, timeout: float) -> None:
        """It needs the syncer's lock. Trouble with the code must not stop the plan, so it is only noted."""
        store = self._store
        if not mainline.follows_code(store) or (self.patient and time.monotonic() < self._retry_at):
            return
        try:
            host, apart = Mainline(store, timeout), mainline.code_source(store).remote != store.settings.remote
            if apart and (not self.patient or time.monotonic() - self._listed >= _OTHER_REMOTE_SECONDS):
                self._listed = time.monotonic()
                host.list_branches()
            host.fetch_wanted()
            if self._staleness.is_stale():
                self._waited, self._waiting = self._waiting, {}
                with closing(RepoSnapshot(store, self._listings)) as work:
                    self._round(work, host)
                if not self._waiting:
                    self._staleness.mark_fresh()
            self.trouble, self._pause = "", 0
        except (RemoteError, GitError, Refusal, OSError) as error:
            mainline.discard(store)
            rejected = isinstance(error, RemoteError) and error.trouble == LOGIN
            self._pause = _LONGEST_PAUSE_SECONDS if rejected else min(_LONGEST_PAUSE_SECONDS, 2 * self._pause + 5)
            self.trouble, self._retry_at = clean(redact(str(error))[0])[:240], time.monotonic() + self._pause

    def _round(self, work: RepoSnapshot, host: Mainline) -> None:
        store, shares = self._store, shares_code(self._store)
        for subject, found in self._linker.late_ties(work) if shares else ():
            new = for_the_log(work, subject.version.id, None, found)
            self._write(partial(_record, subject, None, new), urgent=True)
        ours = mainline.code_source(store).repository
        everything = store.read(partial(_watched, member=store.member))
        watched = [(each, tie) for each, tie in everything if work.is_this_repository(tie["repository"], tie["base"])]
        unpushed.forget_all_but(store.clone, {tie["of"] for _, tie in everything})
        own_lines = sharing.ours(store.clone)
        lines = [line for lines in sharing.theirs(store).values() for line in lines if line["repository"] == ours]
        if self._look_at_the_host(work, host, [tie for _, tie in watched], own_lines, lines):
            tracker = Tracker(work, host, self._is_sure)
            for subject, tie in watched:
                self._update(work, tracker, subject, tie, shares)
            sharing.note_ended(store.clone, (line for line in (*own_lines, *lines) if _has_ended(work, line)))
        self._write_receipts(work)

    def _look_at_the_host(
        self, work: RepoSnapshot, host: Mainline, ties: list[Tie], own_lines: list[Footprint], lines: list[Footprint]
    ) -> bool:
        """Whether there is something to judge, and we now have the default branch as the host last showed it."""
        pushed = [tie["branch"] for tie in ties if tie["landing"] == "unmerged" and tie["place"] == "host"]
        own = [tie["branch"] for tie in ties if tie["member"] == self._store.member and not tie["commit"]]
        # Our own breaks are looked for in teammates' branches.
        has_breaks = any(line.get("changes") for line in sharing.unended(self._store.clone, own_lines))
        searched = [line["branch"] for line in lines if has_breaks and line["head"] != line["base"]]
        others = [*(on_host(e) or e["branch"] for e in own_lines), *filter(None, map(on_host, lines)), *searched]
        seen = mainline.watch(self._store, [*pushed, *own, *others])
        if not self.patient and not set(mainline.watched(seen, self._store)) <= set(seen.asked):
            host.list_branches()
        settings = self._store.settings
        if not (ties or own_lines or lines or settings.detection or settings.collision_warnings):
            return False
        work.look_again()
        trunk, heads = work.trunk.branch, work.trunk.listing.heads
        if any(name in heads and not work.trees.commit(heads[name]) for name in {trunk, *searched}):
            host.fetch(dict.fromkeys(name for name in (trunk, *pushed, *searched) if name in heads))
            work.look_again()
        return bool((ties or own_lines or lines) and work.trees.commit(heads.get(trunk, "")))

    def _update(self, work: RepoSnapshot, tracker: Tracker, subject: Subject, logged: Tie, shares: bool) -> None:
        tie, entry = unpushed.completed(work.clone, logged["of"], logged) if shares else logged, subject.entry
        is_ours = shares and tie["member"] == self._store.member
        if is_ours and tie["landing"] == "unmerged" and not (tie["traces"] or work.is_half_done):
            found = self._linker.tie_again(work, subject, tie)
        else:
            found = tracker.news_of(tie, subject.contract, is_ours)
        found = cast(TieFields, {name: value for name, value in found.items() if tie.get(name) != value})
        if "landing" in found and not self._has_waited(f"turn {tie['of']}", self._seconds_until_our_turn()):
            return
        if found or landing.is_unsettled(subject.version):
            is_awaited = entry.kind != "task" or self._store.read(partial(_is_awaited, key=entry.key))
            update = for_the_log(work, tie["of"], logged, found) if found and (is_ours or tie != logged) else found
            self._write(partial(_record, subject, logged, update), urgent="landing" in found and is_awaited)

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

    def _write(self, rule: Callable[[Draft], object], urgent: bool) -> None:
        store = self._store
        if store.write(lambda: Author(store.member, store.clone.worktree, "tidy"), rule)[0].written:
            files.touch(store.clone.path(URGENT if urgent else UNSENT))

    def _write_receipts(self, work: RepoSnapshot) -> None:
        """For each change whose removed names a worktree used to use, and none does now."""
        using = [read_checkout(each)["using"] for each in work.worktrees]
        adapted = {id_ for each in using for id_ in each if not any(other.get(id_) for other in using)}
        for name in self._store.read(lambda plan: plan.with_versions(adapted)) if adapted else ():
            self._write(partial(landing.acknowledge, name=name, ids=adapted), urgent=False)


def _record(subject: Subject, seen: Tie | None, found: TieFields, draft: Draft) -> None:
    landing.record(draft, subject.entry.name, subject.version.id, seen, found)


def _has_ended(work: RepoSnapshot, line: Footprint) -> bool:
    is_deleted = line["pushed"] and work.trunk.listing.lacks(on_host(line))
    return is_deleted or was_merged(work, line["traces"], line["base"])


def _is_awaited(plan: Index, key: str) -> bool:
    return any(key in task.after for task in plan.open_entries("task"))


def _watched(plan: Index, member: str) -> list[tuple[Subject, Tie]]:
    entries = filter(None, (plan.get(*name) for name in plan.with_code(time.time() - KEEP_SECONDS, _MAX_ENTRIES)))
    return [
        (Subject.of(plan, entry, version, member), tie)
        for entry in entries
        for version in versions_of(plan, entry.name)[-_VERSIONS:]
        if (tie := version.followed)
    ]
