"""A look at this clone: what its worktrees are changing, and which of them have a live session."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from hivemind_helper.clone import files, git
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.location import Clone, locate, worktrees
from hivemind_helper.clone.pulse import is_awake
from hivemind_helper.clone.session import KEEP_SECONDS, LIVE_SECONDS, MAX_TOUCHED, LiveSession, recent_sessions
from hivemind_helper.clone.staleness import Staleness
from hivemind_helper.clone.stamps import (
    head_stamp,
    is_surveyed,
    maybe_dirty_marker,
    surveyed_marker,
)
from hivemind_helper.code import diffs, footprint, sharing
from hivemind_helper.code.breaks import detect, search
from hivemind_helper.code.checkouts import read_checkout
from hivemind_helper.code.landing import nearby
from hivemind_helper.code.landing.link import shares_code
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.queue import forecast
from hivemind_helper.code.uncommitted import Listings, looks_private, written_by_agents
from hivemind_helper.daemon import departures, inputs
from hivemind_helper.errors import Refusal
from hivemind_helper.store import local_merges
from hivemind_helper.store.failures import log_exception, write_log
from hivemind_helper.store.redaction import redact
from hivemind_helper.store.store import Store
from hivemind_helper.sync import presence

_MAX_SHARED_SESSIONS = 20
_RECENT_SECONDS = 86400
_TICK_SECONDS = 0.25
_READING_SECONDS = 1.0  # of one look, for pushed branches that it has not read before
_AFTER_A_FAULT_SECONDS = 30


def at_work(clone: Clone) -> list[Clone]:
    """This worktree, and each other in which an agent or git has done something of late."""
    every = worktrees(clone) if os.path.isdir(f"{clone.common_dir}/worktrees") else [clone]

    def age(each: Clone) -> float:
        return min(map(files.age, (maybe_dirty_marker(each), f"{each.git_dir}/HEAD", f"{each.git_dir}/index")))

    return [each for each in every if each.root == clone.root or age(each) < KEEP_SECONDS]


def attended(clone: Clone, checkouts: list[Clone]) -> list[Clone]:
    """Those that hivemind has been used in today. Nobody reads a forecast for the others, and they are not shared."""
    return [e for e in checkouts if e.root == clone.root or files.age(maybe_dirty_marker(e)) < _RECENT_SECONDS]


class Surveyor:
    """Keeps the live sessions, our footprints, the forecasts and the detected changes up to date."""

    def __init__(self, store: Store) -> None:
        self._store, self.listings = store, Listings()
        self.has_looked = self._is_unfinished = False
        self.shared_sessions: list[LiveSession] = []  # ours, as teammates get them
        self.breaks_told: list[str] = []  # ids of the breaking changes that someone here has seen
        self._every_worktree = Staleness(partial(inputs.of_the_survey, store))
        self._order = Staleness(partial(inputs.of_the_order, store))
        self._results = Staleness(partial(inputs.results_of_the_survey, store.clone))
        self._each_worktree: dict[str, Staleness] = {}  # by root
        self._complaints: set[str] = set()  # git's, at the last look
        self._searched_for = 0  # stands for the changes whose uses have been prepared
        self._one_at_a_time = threading.Lock()
        self._nameable: dict[str, set[str]] = {}  # by worktree: the changed files that the team may know of

    def _recent(self) -> list[Clone]:
        return at_work(self._store.clone) if is_awake(self._store.clone) else []

    def _stale_among(self, recent: list[Clone]) -> list[Clone]:
        self._each_worktree = {
            each.root: self._each_worktree.get(each.root)
            or Staleness(partial(inputs.of_a_worktree, each, self.listings))
            for each in recent
        }
        has_new_changes = bool(recent) and self._searched_for != inputs.of_a_search(self._store.changes())
        may_be_reordered = self._order.has_changed() and forecast.foresees_anything(self._store.clone)
        has_new_inputs = any([self._every_worktree.has_changed(), self._results.has_changed()])
        if has_new_inputs or self._is_unfinished or has_new_changes or may_be_reordered:
            for worktree in self._each_worktree.values():
                worktree.mark_stale()
        return [each for each in recent if self._each_worktree[each.root].is_stale()]

    @property
    def is_due(self) -> bool:
        with self._one_at_a_time:
            return bool(self._stale_among(self._recent()))

    def look(self) -> None:
        """If git fails, what was seen last stands, nothing new is shared, and the look stays due."""
        with self._one_at_a_time:
            self._look_if_stale()

    def _look_if_stale(self) -> None:
        recent, self.listings.behind = self._recent(), False
        dirtied_at = {each.root: files.modified(maybe_dirty_marker(each)) for each in recent}
        failures = dict[str, str]()  # by root
        if stale := self._stale_among(recent):
            with closing(RepoSnapshot(self._store, self.listings)) as work:
                try:
                    self._look(work, recent, stale)
                    failures = work.unreadable
                except (GitError, Refusal) as error:
                    failures = dict.fromkeys((each.root for each in stale), str(error))
            self._results.has_changed()  # By this look, so that calls for no other.
        for complaint in {why for root, why in failures.items() if os.path.isdir(root)} - self._complaints:
            write_log(self._store.clone, "hivemind", f"cannot look at the code: {complaint}")
        self._complaints, self.has_looked = set(failures.values()), True
        for each in recent:
            if each.root in failures:
                self._each_worktree[each.root].mark_stale()
                continue
            self._each_worktree[each.root].mark_fresh()
            if not self.listings.behind:
                files.date(surveyed_marker(each), dirtied_at[each.root])
        self._list_sessions()

    def _list_sessions(self) -> None:
        """Teammates get only the files that a look has found fit to name, or that an agent has written since."""
        store = self._store
        sessions = live_sessions(store) if store.settings.presence else []
        by_agents = {path for path in written_by_agents(store.clone, LIVE_SECONDS) if not looks_private(path)}

        def nameable(session: LiveSession) -> list[str]:
            allowed = by_agents | self._nameable.get(session["worktree"], set())
            return [path for path in session["paths"] if path in allowed]

        self.shared_sessions = [{**session, "paths": nameable(session)} for session in sessions[:_MAX_SHARED_SESSIONS]]
        # Only the published ones. A detected one's id is a hash of its code, which may not be pushed.
        told = presence.seen_here(store.clone)
        self.breaks_told = sorted(store.read(lambda plan: plan.versions_among(told))) if told else []
        presence.prepare_for_hooks(store, sessions)

    def _look(self, work: RepoSnapshot, recent: list[Clone], stale: list[Clone]) -> None:
        store, lines = self._store, list(work.readable_lines(recent))
        self._is_unfinished = False
        local_merges.note_worktrees(store.clone, len(work.worktrees) > 1, is_all_pushed=not work.local_trunk)
        departures.clear_up(work)
        nearby.follow(work)
        readable = [line.checkout for line in lines if line.checkout]
        for line in lines:
            if line.checkout:
                self._nameable[line.checkout.worktree] = set(filter(line.may_name, line.names))
        checkouts = [each for each in readable if any(each.root == other.root for other in stale)]
        in_use = attended(store.clone, readable)
        if shares_code(store):
            footprint.update_footprints(work, checkouts, in_use)
        else:
            files.remove(store.clone.path(sharing.FILE))
        self._detect(work, lines)
        changes, seen = store.changes(), [*map(read_checkout, in_use)]
        is_known = self._searched_for == (searched_for := inputs.of_a_search(changes))
        jobs = [
            partial(forecast.update_forecasts, work, readable, in_use),
            partial(search.prepare_checkouts, work, attended(store.clone, checkouts) if is_known else in_use, changes),
        ]
        # A new break should not wait for the merges. But hooks trust a forecast once the search has seen their HEAD.
        is_pressing = not is_known and [each["stamp"] for each in seen] == [*map(head_stamp, in_use)]
        for job in reversed(jobs) if is_pressing else jobs:
            job()
        self._searched_for = searched_for
        if [each["used"] for each in seen] != [read_checkout(each)["used"] for each in in_use]:
            self._detect(work, lines)  # So that the author of a break hears who uses it.

    def _detect(self, work: RepoSnapshot, lines: list[Line]) -> None:
        if detect.is_on(self._store):
            seconds = _READING_SECONDS if self._store.unattended else None
            self._is_unfinished = detect.detect(work, lines, seconds).is_out_of_time
        else:
            detect.forget(self._store)


def live_sessions(store: Store) -> list[LiveSession]:
    """The live sessions, with the files of their worktrees as last seen."""
    sessions = [pair for pair in recent_sessions(store.clone, LIVE_SECONDS) if not pair[0].ended]
    if not sessions:
        return []
    member, mapped = store.member, shares_code(store)
    held = store.read(lambda plan: plan.held_by(member))
    live: list[LiveSession] = []
    for session, last_step in sessions:
        clone = locate(session.root) if session.root else None
        if clone is None or (clone.home, clone.root) != (store.clone.home, session.root):  # It may lie in another.
            continue
        known, written = read_checkout(clone)["files"], list[str]()
        # What it wrote before the last look, and is not in the line of work, has been merged or undone.
        looked = float("inf") if is_surveyed(clone) else files.modified(surveyed_marker(clone))
        unseen = [
            p for p in reversed(session.touched) if p not in known and files.modified(f"{clone.root}/{p}") > looked
        ]
        with suppress(GitError, Refusal):
            written = diffs.handwritten(clone, unseen)
        paths = [*written, *sorted(known, key=lambda path: path not in session.touched)][:MAX_TOUCHED]
        live.append(
            {
                "member": member,
                "worktree": clone.worktree,
                "agent": session.agent,
                "branch": redact(git.branch(clone) or "")[0],
                "tasks": [task.key for task in held if task.worktree == clone.worktree][:10],
                "paths": sorted(redact(path)[0] for path in paths),
                # Coarse, so that the file that hooks watch does not change with every step.
                "until": min(last_step, time.time()) // 60 * 60 + LIVE_SECONDS,
                "mapped": mapped,
            }
        )
        if session.is_resting:
            live[-1]["resting"] = True
    return live


@contextmanager
def watching_worktrees(clone: Clone, surveyor: Surveyor) -> Iterator[None]:
    """Looks at a clone with several worktrees in a thread, so that a slow remote does not keep them apart."""
    over = threading.Event()
    thread = threading.Thread(target=_watch, args=(clone, surveyor, over), daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join(timeout=2)


def _watch(clone: Clone, surveyor: Surveyor, over: threading.Event) -> None:
    checkouts: list[Clone] = []
    staleness = Staleness(lambda: inputs.of_a_step(clone, checkouts))
    pause = _TICK_SECONDS
    while not over.wait(pause):
        began, pause = time.monotonic(), _TICK_SECONDS
        try:
            if len(checkouts := at_work(clone)) > 1 and staleness.is_stale():
                surveyor.look()
                staleness.mark_fresh()
                pause += time.monotonic() - began  # Half of a core at the most.
        except Exception:
            with suppress(OSError):  # The clone may be gone.
                log_exception(clone, "daemon", "looking at the worktrees")
            pause = _AFTER_A_FAULT_SECONDS
