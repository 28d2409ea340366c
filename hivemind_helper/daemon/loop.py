"""One per clone: it fetches while someone is at work, pushes what is written, and leaves when nobody needs it."""

import os
import random
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from hivemind_helper.clone import files, helper, lineage, looks
from hivemind_helper.clone.location import Clone, any_worktree
from hivemind_helper.clone.pulse import ACTIVE, DAEMON_LOCK, PULSE, STOP, UNSENT, URGENT, read_pulse
from hivemind_helper.clone.session import KEEP_SECONDS, SESSIONS
from hivemind_helper.clone.staleness import Staleness
from hivemind_helper.daemon import survey
from hivemind_helper.daemon.rounds import Round
from hivemind_helper.daemon.server import answering_hooks
from hivemind_helper.errors import Refusal
from hivemind_helper.store.failures import log_exception, write_log
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import COLLECT, Store
from hivemind_helper.sync import custody, pacing, presence
from hivemind_helper.sync.remote import RemoteError
from hivemind_helper.sync.syncer import TIMEOUT, Busy

_TICK_SECONDS = 0.1
_SURVEY_SECONDS = 2
_LONGEST_SURVEY_PAUSE = 10
_HOUSEKEEPING_SECONDS = 600
_AFTER_A_FAULT_SECONDS = 5
_LAST_PUSH_TIMEOUT = 3
_STOP_PATIENCE = 12
_CLONE_GONE, _WORKTREE_GONE, _IDLE = "its clone is gone", "its worktree is gone", "nobody is at work"
_SUPERSEDED, _STOPPED = "a newer release is here", "it was stopped"
_BLOATED = "a fresh one needs less memory"
_LONG_HISTORY = 5000  # operations


class Daemon:
    """It decides when each step of a round is due. Its times are monotonic, so a wrong date cannot upset them."""

    def __init__(self, clone: Clone) -> None:
        self.clone, self.store = clone, Store(clone, unattended=True)
        self.round = Round(self.store, patient=True)
        self.syncer = self.round.syncer
        self._members = 1  # at work, this one included
        self._survey_needed = self._presence_due = False
        self._send_needed = True  # until a look at the refs shows otherwise
        self._fetched_at = self._pushed_at = self._plan_changed_at = self._housekept_at = float("-inf")
        self._started_at = self._polled_at = self._active_at = time.monotonic()
        self._next_survey_at = 0.0
        self._custody_at: float | None = None
        self._jitter = 1.0
        # Daemons that start together would push together, each too soon to have seen the others' pushes.
        self._push_spread = random.uniform(1, 1.5)
        self._activity = Staleness(lambda: files.modified(clone.path(ACTIVE)))
        self._release_and_pulse = Staleness(lambda: [*map(files.modified, (helper.ENTRY_FILE, clone.path(PULSE)))])
        self._revision: str | None = None  # of the plan, at the last pull
        self._logs_in_doubt: set[str] = set()
        self._is_bloated = self._has_unpushed_ties = False
        self._last_complaint = ""

    @property
    def idle_seconds(self) -> float:
        if self._activity.has_changed():
            self._active_at, self._survey_needed = time.monotonic(), True
        return time.monotonic() - self._active_at

    def reason_to_leave(self) -> str | None:
        if not os.path.exists(helper.ENTRY_FILE):
            return "its code is gone"
        if files.witnesses_are_gone() or not os.path.exists(self.clone.path(DAEMON_LOCK)):
            return _CLONE_GONE
        if not _has_worktree(self.clone):
            return _WORKTREE_GONE
        self.store.follow_settings()
        if self._is_turned_off:
            return "sync is turned off"
        if self._release_and_pulse.has_changed():  # Reading them at each tick would take 0.4% of a core.
            if self.store.newer_release():
                return _SUPERSEDED
            if (pulse := read_pulse(self.clone)) and pulse.is_a_visitor and pulse.visibility:
                return "the remote is public, and this clone has not joined its plan"
            self._has_unpushed_ties = _has_unpushed_ties(self.clone)
        if os.path.exists(self.clone.path(STOP)):
            return _STOPPED
        if self._is_bloated:
            return _BLOATED
        stays = pacing.EXIT_WITH_UNPUSHED_CODE_SECONDS if self._has_unpushed_ties else pacing.EXIT_AFTER_IDLE_SECONDS
        return _IDLE if self.idle_seconds > stays else None

    @property
    def _is_turned_off(self) -> bool:
        store = self.store
        return store.settings.disabled or store.settings.sync == "manual" or not (store.has_remote or store.is_local)

    def tick(self) -> None:
        with looks.answering(self.clone) as worktrees:
            if worktrees:
                self.round.fresh_look(worktrees, uses_the_remote=not self.store.health().fetch.trouble)
                self._fetched_at, self._send_needed = time.monotonic(), True
        now = time.monotonic()
        if self.store.is_local:
            self._tick_with_no_remote(now)
            return
        urgent = os.path.exists(self.clone.path(URGENT))
        waiting = urgent or self._send_needed or os.path.exists(self.clone.path(UNSENT))
        push_due = waiting and self._may_push(now, urgent)
        interval = pacing.fetch_interval(self._members, self.idle_seconds, now - self._plan_changed_at)
        fetch_due = now - self._fetched_at >= interval * self._jitter
        if now - self._polled_at > 2 * interval:  # Each pull does this, so those are failing.
            self._poll_worktrees()
        push_goes_first = urgent and not self.store.health().trouble
        if self._survey_needed and now >= self._next_survey_at and not push_goes_first:
            self._survey()
        if not (push_due or fetch_due or self._presence_due):
            return
        health = self.store.health()
        if health.fetch.backing_off:
            return
        self.syncer.timeout = health.fetch.patience(TIMEOUT)
        push_due = (push_due or self._presence_due) and not health.push.backing_off
        # A write goes first, unless we know too little about the remote to push.
        if push_due and not health.fetch.trouble and now - self._fetched_at < 60:
            with self.syncer.locked(patience=0):
                self._push()
        elif fetch_due or push_due:
            with self.syncer.locked(patience=0):
                self._pull()

    def _tick_with_no_remote(self, now: float) -> None:
        """What would follow a fetch keeps the same pace."""
        is_due = now - self._fetched_at >= pacing.fetch_interval(1, self.idle_seconds, since_change=0)
        if self._survey_needed and now >= self._next_survey_at:
            self._survey()
        if is_due:
            self._fetched_at, self._send_needed = now, False
            with self.syncer.locked(patience=0):
                self._follow_code()
                self._poll_worktrees()
                self._keep_house()

    def _may_push(self, now: float, urgent: bool) -> bool:
        if now - self._pushed_at < pacing.push_interval(self._members, urgent) * self._push_spread:
            return False
        waited = now - max(self._pushed_at, self._started_at)
        return urgent or pacing.routine_may_go(self._members, waited, presence.pushes_last_minute(self.clone))

    def _poll_worktrees(self) -> None:
        """A person edits, commits, pulls and switches with no hook to say so."""
        self._polled_at = time.monotonic()
        self._survey_needed |= self.round.surveyor.is_due

    def _survey(self) -> None:
        listings = self.round.surveyor.listings
        started, listed, self._survey_needed = time.monotonic(), listings.seconds, False
        self.round.surveyor.look()
        took = time.monotonic() - started - (listings.seconds - listed)  # `git status` has its own pacing.
        self._next_survey_at = time.monotonic() + min(max(_SURVEY_SECONDS, 10 * took), _LONGEST_SURVEY_PAUSE)
        self._survey_needed = listings.behind
        if self.store.health().fetch.succeeded:
            self._presence_due = self.round.presence_is_due

    def _pull(self) -> None:
        self._fetched_at, self._jitter = time.monotonic(), random.uniform(0.9, 1.05)
        joining = not self.store.health().fetch.succeeded
        self.syncer.pull()
        # Python keeps the memory that reading a whole history took.
        self._is_bloated = joining and self.store.read(Index.operation_count) > _LONG_HISTORY
        self._look_after_logs()
        self._follow_code()
        self._poll_worktrees()
        pulse, last_revision = read_pulse(self.clone), self._revision
        self._revision = pulse.revision if pulse else None
        if plan_changed := self._revision != last_revision:
            if last_revision:
                self._plan_changed_at = time.monotonic()
            self._members = max(self.store.read(_recent_writers), 1)
        self._members = max(self._members, presence.team_size(self.store))
        # Any change may have ended one of our claims or left one to confirm.
        self._send_needed = plan_changed or self.syncer.has_unsent()
        self._presence_due = self.round.presence_is_due
        self._last_complaint = ""
        self._keep_house()

    def _follow_code(self) -> None:
        follower, before = self.round.follower, self.round.follower.trouble
        self.round.follow_code()
        if follower.trouble not in ("", before):
            write_log(self.clone, "daemon", f"cannot follow the code: {follower.trouble}")

    def _look_after_logs(self) -> None:
        if self._custody_at is not None and time.monotonic() >= self._custody_at:
            self._custody_at = None
            custody.look_after_logs(self.syncer)
        known, self._logs_in_doubt = self._logs_in_doubt, custody.in_doubt(self.store)
        if self._logs_in_doubt - known:
            self._plan_custody()

    def _plan_custody(self) -> None:
        """After a while, so that a log's owner comes first, and the team does not all do it at once."""
        if self._custody_at is None:
            self._custody_at = time.monotonic() + random.uniform(1, 2 * self._members + 1)

    def _push(self) -> None:
        with_presence, self._presence_due, self._send_needed = self._presence_due, False, True
        before = self.store.health().push.succeeded
        self.round.send(with_presence=with_presence and self.round.presence_is_due)
        self._send_needed = False
        if self.store.health().push.succeeded != before:
            self._pushed_at = time.monotonic()

    def _keep_house(self) -> None:
        due = time.monotonic() - self._housekept_at > _HOUSEKEEPING_SECONDS
        push_comes_first = self._send_needed and not self.store.health().push.trouble
        if push_comes_first or not (due or os.path.exists(self.clone.path(COLLECT))):
            return
        self._housekept_at = time.monotonic()
        self._survey_needed, self._revision = True, None  # Sessions and writers go quiet without a sign.
        self._plan_custody()
        self.syncer.collect_garbage()
        prune(self.clone)

    def send_before_leaving(self) -> None:
        """What waits, and then that tied code has just been pushed, which no other clone could tell the team."""
        self.syncer.timeout = _LAST_PUSH_TIMEOUT
        self.store.reload_settings()
        if self.store.is_local:
            return
        if not self.syncer.send_last_writes() or self._is_turned_off or self.store.health().trouble:
            return
        with suppress(Busy, RemoteError, Refusal):
            if _has_unpushed_ties(self.clone) and self.round.landing.is_stale():
                with self.syncer.locked(patience=0):
                    self.syncer.pull()
                    self.round.follow_code()
                    self.syncer.push()

    def share_a_last_look(self) -> None:
        """What it leaves on the remote stays there until someone works here again."""
        with suppress(Busy, RemoteError, Refusal), self.syncer.locked(patience=_LAST_PUSH_TIMEOUT):
            self.round.surveyor.look()
            if self.store.uses_a_remote and not self.store.health().trouble and self.round.presence_has_changed:
                self.syncer.push(with_presence=True)

    def complain(self, message: str) -> None:
        if message != self._last_complaint:
            write_log(self.clone, "daemon", message)
        self._last_complaint = message


def _has_unpushed_ties(clone: Clone) -> bool:
    """Only this clone can tell the team when that code is pushed, which its user may do hours later."""
    pulse = read_pulse(clone)
    return bool(pulse and pulse.shares and pulse.has_unpushed_ties and not pulse.is_local)


def _has_worktree(clone: Clone) -> bool:
    return os.path.exists(f"{clone.root}/.git")


def _recent_writers(plan: Index) -> int:
    """The team's size where presence is off."""
    now = time.time()
    return len({e.author for e in plan.recently_changed(100) if abs(now - e.updated) < pacing.ACTIVE_SECONDS})


def prune(clone: Clone) -> None:
    """Remove old sessions, and the scratch files of writers that were killed."""
    home = Path(clone.home)
    for pattern, seconds in ((f"{SESSIONS}/*", KEEP_SECONDS), ("*.tmp", 60)):
        for path in home.glob(pattern):
            if path.is_file() and files.age(str(path)) > seconds:
                path.unlink(missing_ok=True)


def run(clone: Clone, lock: int) -> None:
    """`lock` is the descriptor of the daemon's lock, which the starter took for us."""
    os.set_inheritable(lock, False)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # Unwinds, which ends a running git too.
    daemon = Daemon(clone)
    helper.announce_daemon(lock)
    write_log(clone, "daemon", f"started as {os.getpid()}")
    helper.register(clone)
    try:
        with answering_hooks(clone), survey.watching_worktrees(clone, daemon.round.surveyor):
            reason = _serve(daemon, lock)
    except SystemExit:
        reason = _STOPPED
    except Exception:
        if _has_worktree(clone):
            raise
        reason = _WORKTREE_GONE
    if reason in (_STOPPED, _IDLE):
        daemon.send_before_leaving()
    if reason == _IDLE:
        daemon.share_a_last_look()
    write_log(clone, "daemon", f"leaving: {reason}")
    os.close(lock)
    # A writer that came just as we left saw the lock taken, and a newer release wants a daemon of its own.
    goes_on = reason in (_SUPERSEDED, _WORKTREE_GONE, _BLOATED) or (reason == _IDLE and daemon.idle_seconds < 60)
    if goes_on and (worktree := any_worktree(clone)):
        helper.start_daemon(worktree)


def _serve(daemon: Daemon, lock: int) -> str:
    """Returns why it ended."""
    while not (reason := daemon.reason_to_leave() if os.fstat(lock).st_nlink else _CLONE_GONE):
        pause = _TICK_SECONDS
        try:
            daemon.tick()
        except Busy:
            pass
        except RemoteError as error:
            daemon.complain(f"{error.trouble}: {error.detail}")
        except Refusal as error:
            daemon.complain(str(error))
            pause = _AFTER_A_FAULT_SECONDS
        except Exception:
            log_exception(daemon.clone, "daemon", "a round")
            pause = _AFTER_A_FAULT_SECONDS
        time.sleep(pause)
    return reason


def stop(clone: Clone) -> bool:
    """Whether one was running. It sends what waits before it leaves."""
    pid = helper.daemon_pid(clone)
    if pid is None:
        return False
    files.touch(clone.path(STOP))  # All that reaches a daemon in another container, or another user's.
    for number in (signal.SIGTERM, signal.SIGKILL):
        if _is_the_daemon(clone, pid):
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, number)
        deadline = time.monotonic() + _STOP_PATIENCE
        while time.monotonic() < deadline:
            if helper.daemon_pid(clone) != pid:
                files.remove(clone.path(STOP))
                return True
            time.sleep(0.02)
    cause = f"The daemon is process {pid} of another container or user, and has not left yet."
    raise Refusal(cause, "It was asked to. If it stays, run `hivemind daemon stop` where it runs.")


def _is_the_daemon(clone: Clone, pid: int) -> bool:
    """The number may be from a container that shares the clone, and mean any process here."""
    found = lineage.running(pid)
    if not found or pid == os.getpid() or " background daemon " not in " ".join(found.argv):
        return False
    if not os.path.isdir("/proc/self/fd"):
        return True
    with suppress(OSError):
        lock = os.stat(clone.path(DAEMON_LOCK))
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                if os.path.samestat(descriptor.stat(), lock):
                    return True
    return False
