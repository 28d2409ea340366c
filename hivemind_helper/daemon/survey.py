"""A look at this clone: what its worktrees are changing, and which of them have a live session."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from hivemind_helper.clone import files, git
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.location import Clone, locate, worktrees
from hivemind_helper.clone.pulse import is_awake, read_pulse
from hivemind_helper.clone.session import LIVE_SECONDS, MAX_TOUCHED, LiveSession, recent_sessions
from hivemind_helper.clone.stamps import (
    FOLLOWED,
    head_stamp,
    is_surveyed,
    maybe_dirty_marker,
    refs_stamp,
    surveyed_marker,
)
from hivemind_helper.code import diffs, sharing
from hivemind_helper.code import lines as naming
from hivemind_helper.code.breaks import detect, search
from hivemind_helper.code.breaks.impact import read_checkout
from hivemind_helper.code.conflicts import forecast
from hivemind_helper.code.landing.link import shares_code
from hivemind_helper.code.lines import Listings, RepoSnapshot, Uncommitted
from hivemind_helper.errors import Refusal
from hivemind_helper.store.failures import log_exception, write_log
from hivemind_helper.store.redaction import redact
from hivemind_helper.store.store import Store
from hivemind_helper.sync import mainline, presence

_MAX_SESSIONS = 20
_MAX_WORKTREES = 20
_MAX_WATCHED_FILES = 2000
_RECENT_SECONDS = 86400
_TICK_SECONDS = 0.25
_AFTER_A_FAULT_SECONDS = 30


def at_work(clone: Clone) -> list[Clone]:
    """This worktree, and those with the most recent agents."""
    every = worktrees(clone) if os.path.isdir(f"{clone.common_dir}/worktrees") else [clone]
    ages = {each.root: 0 if each.root == clone.root else files.age(maybe_dirty_marker(each)) for each in every}
    latest = sorted(ages, key=ages.__getitem__)[:_MAX_WORKTREES]
    return [each for each in every if each.root in latest and ages[each.root] < _RECENT_SECONDS]


class Surveyor:
    """Keeps what hooks know of the worktrees, our footprints, the forecasts and the detected changes up to date."""

    def __init__(self, store: Store) -> None:
        self._store, self.listings = store, Listings()
        self._marks: dict[str, object] = {}  # of each worktree, at the last look
        self._news: object = None  # the same for what comes from outside them
        self._failures: dict[str, str] = {}
        self._nameable: dict[str, set[str]] = {}  # by worktree: the changed files that the team may know of

    def _recent(self) -> list[Clone]:
        return at_work(self._store.clone) if is_awake(self._store.clone) else []

    def _mark(self, checkout: Clone) -> object:
        stamp, paths = head_stamp(checkout), Uncommitted()
        with suppress(git.GitError, Refusal):  # The look meets it again.
            paths = self.listings.of(checkout)
        times = [files.modified(f"{checkout.root}/{path}") for path in list(paths)[:_MAX_WATCHED_FILES]]
        # A hook says who wrote a file a moment after that is there.
        by_agents = naming.written_by_agents(checkout, LIVE_SECONDS) & paths.keys() if any(paths.values()) else ()
        return stamp, refs_stamp(checkout), hash((*paths, *times, frozenset(by_agents)))

    def _read_news(self) -> object:
        store, clone, pulse = self._store, self._store.clone, read_pulse(self._store.clone)
        shared = {name: peer.get("footprints") for name, peer in presence.peers(clone).items() if name != store.member}
        code = [files.modified(clone.path(name)) for name in (mainline.FETCHED, sharing.ENDED)]
        plan = pulse and (pulse.followed, list(pulse.held), pulse.stamps, shares_code(store), detect.is_on(store))
        return plan, shared, code, mainline.read_listing(store).heads

    @property
    def has_news(self) -> bool:
        """From teammates, the host or the plan."""
        return self._read_news() != self._news

    @property
    def is_due(self) -> bool:
        return self.has_news or any(self._marks.get(each.root) != self._mark(each) for each in self._recent())

    def look(self) -> None:
        """If git fails, what was seen last stands, nothing new is shared, and the look stays due."""
        recent, self.listings.behind = self._recent(), False
        stirred = {each.root: files.modified(maybe_dirty_marker(each)) for each in recent}
        marks, news = {each.root: self._mark(each) for each in recent}, self._read_news()
        changed = [each for each in recent if news != self._news or self._marks.get(each.root) != marks[each.root]]
        failures = dict[str, str]()  # by worktree
        if changed:
            with closing(RepoSnapshot(self._store, self.listings)) as work:
                try:
                    self._look(work, recent, changed)
                    failures = work.unreadable
                except (git.GitError, Refusal) as error:
                    failures = dict.fromkeys((each.root for each in changed), str(error))
        for complaint in set(failures.values()) - set(self._failures.values()):
            write_log(self._store.clone, "hivemind", f"cannot look at the code: {complaint}")
        self._marks = {root: mark for root, mark in marks.items() if root not in failures}
        self._news, self._failures = news, failures
        for each in () if self.listings.behind else recent:
            if each.root not in failures:
                files.date(surveyed_marker(each), stirred[each.root])

    @property
    def has_looked(self) -> bool:
        return self._news is not None

    def as_shared(self, live: list[LiveSession]) -> list[LiveSession]:
        """With only the files that a look has found fit to name, or that an agent has written since."""
        written = naming.written_by_agents(self._store.clone, LIVE_SECONDS)
        by_agents = {path for path in written if not naming.looks_private(path)}

        def paths(session: LiveSession) -> list[str]:
            nameable = by_agents | self._nameable.get(session["worktree"], set())
            return [path for path in session["paths"] if path in nameable]

        return [{**session, "paths": paths(session)} for session in live]

    def _look(self, work: RepoSnapshot, recent: list[Clone], changed: list[Clone]) -> None:
        store, lines = self._store, list(work.readable_lines(recent))
        readable = [line.checkout for line in lines if line.checkout]
        for line in lines:
            if line.checkout:
                self._nameable[line.checkout.worktree] = set(filter(line.may_name, line.names))
        checkouts = [each for each in readable if any(each.root == other.root for other in changed)]
        if shares_code(store):
            sharing.update(work, checkouts)
        else:
            files.remove(store.clone.path(sharing.FILE))
        forecast.update_forecasts(work, readable)
        followed = files.modified(store.clone.path(FOLLOWED))
        if detect.is_on(store):
            detect.detect(work, lines)
        else:
            detect.forget(store)
        search.prepare_checkouts(
            work, checkouts if files.modified(store.clone.path(FOLLOWED)) == followed else readable
        )


def survey(store: Store) -> list[LiveSession]:
    """The live sessions, with the files of their worktrees as last seen."""
    sessions = [pair for pair in recent_sessions(store.clone, LIVE_SECONDS) if not pair[0].ended]
    if not sessions:
        return []
    member, mapped = store.member, shares_code(store)
    held = store.read(lambda plan: plan.held_by(member))
    live: list[LiveSession] = []
    for session, last_step in sessions[:_MAX_SESSIONS]:
        clone = locate(session.root) if session.root else None
        if clone is None or clone.home != store.clone.home:
            continue
        known, written = read_checkout(clone)["files"], list[str]()
        # What it wrote before the last look, and is not in the line of work, has been merged or undone.
        looked = float("inf") if is_surveyed(clone) else files.modified(surveyed_marker(clone))
        unseen = [
            p for p in reversed(session.touched) if p not in known and files.modified(f"{clone.root}/{p}") > looked
        ]
        with suppress(git.GitError, Refusal):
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
    return live


@contextmanager
def watching_worktrees(clone: Clone, listings: Listings) -> Iterator[None]:
    over = threading.Event()
    thread = threading.Thread(target=_watch, args=(Store(clone, unattended=True), listings, over), daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join(timeout=2)


def _watch(store: Store, listings: Listings, over: threading.Event) -> None:
    last: object = None
    pause = _TICK_SECONDS
    while not over.wait(pause):
        began, pause = time.monotonic(), _TICK_SECONDS
        try:
            checkouts = at_work(store.clone)
            marks = [(files.modified(maybe_dirty_marker(each)), head_stamp(each)) for each in checkouts]
            if len(checkouts) > 1 and marks != last:
                store.follow_settings()
                # The daemon's own look logs a failure.
                with suppress(Refusal, GitError), closing(RepoSnapshot(store, listings)) as work:
                    forecast.update_forecasts(work, checkouts)
                    last = marks
                pause += time.monotonic() - began  # Half of a core at the most.
        except Exception:
            with suppress(OSError):  # The clone may be gone.
                log_exception(store.clone, "daemon", "comparing worktrees")
            pause = _AFTER_A_FAULT_SECONDS
