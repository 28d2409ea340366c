"""One per clone: it fetches while someone is at work, pushes what is written, and leaves when nobody needs it."""

import os
import random
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from hivemind_helper.clone import files, helper, process
from hivemind_helper.clone.location import Clone, any_worktree
from hivemind_helper.clone.pulse import ACTIVE, DAEMON_LOCK, PULSE, STOP, UNSENT, URGENT, read_pulse
from hivemind_helper.clone.session import KEEP_SECONDS, SESSIONS
from hivemind_helper.daemon import rounds, survey
from hivemind_helper.errors import Refusal
from hivemind_helper.store.failures import log_exception, write_log
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import COLLECT, Store
from hivemind_helper.sync import custody, pacing, presence
from hivemind_helper.sync.remote import RemoteError
from hivemind_helper.sync.syncer import TIMEOUT, Busy, Syncer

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
    def __init__(self, clone: Clone) -> None:
        self.clone, self.store = clone, Store(clone, unattended=True)
        self.syncer = Syncer(self.store)
        self.syncer.follower.patient = True
        self._members = 1
        self._unsent = True  # until a look at the refs shows otherwise
        self._presence_due = False
        self._settled_revision = ""
        # By the monotonic clock, which a wrong date cannot upset.
        self._fetched = self._pushed = self._changed = self._housekept = float("-inf")
        self._started = self._polled = time.monotonic()
        self._next_survey = 0.0
        self._last_activity, self._activity_mark, self._surveyed_mark = time.monotonic(), 0.0, 0.0
        self._jitter, self._pulse_mark = 1.0, 0.0
        self._last_complaint = ""
        self._code_mark, self._bloated, self._has_unpushed_ties = 0.0, False, False
        self._in_doubt: set[str] = set()
        self._custody_at: float | None = None

    @property
    def idle_seconds(self) -> float:
        if (mark := files.modified(self.clone.path(ACTIVE))) != self._activity_mark:
            self._activity_mark, self._last_activity = mark, time.monotonic()
        return time.monotonic() - self._last_activity

    def reason_to_leave(self) -> str | None:
        last_code, self._code_mark = self._code_mark, files.modified(helper.ENTRY_FILE)
        if not self._code_mark:
            return "its code is gone"
        if files.witnesses_are_gone() or not os.path.exists(self.clone.path(DAEMON_LOCK)):
            return _CLONE_GONE
        if not _has_worktree(self.clone):
            return _WORKTREE_GONE
        self.store.follow_settings()
        if self.store.settings.disabled or self.store.settings.sync == "manual" or not self.store.has_remote:
            return "sync is turned off"
        last_mark, self._pulse_mark = self._pulse_mark, files.modified(self.clone.path(PULSE))
        # A read at each tick is 0.4% of a core.
        if (self._pulse_mark, self._code_mark) != (last_mark, last_code):
            if self.store.newer_release():
                return _SUPERSEDED
            if (pulse := read_pulse(self.clone)) and pulse.is_a_visitor and pulse.visibility:
                return "the remote is public, and this clone has not joined its plan"
            # Only this clone can tell the team when that code is pushed, which its user may do hours later.
            self._has_unpushed_ties = bool(pulse and pulse.shares and pulse.has_unpushed_ties)
        if os.path.exists(self.clone.path(STOP)):
            return _STOPPED
        if self._bloated:
            return _BLOATED
        stays = pacing.EXIT_WITH_UNPUSHED_CODE_SECONDS if self._has_unpushed_ties else pacing.EXIT_AFTER_IDLE_SECONDS
        return _IDLE if self.idle_seconds > stays else None

    def tick(self) -> None:
        now = time.monotonic()
        urgent = os.path.exists(self.clone.path(URGENT))
        waiting = urgent or self._unsent or os.path.exists(self.clone.path(UNSENT))
        push_due = waiting and self._may_push(now, urgent)
        interval = pacing.fetch_interval(self._members, self.idle_seconds, now - self._changed)
        fetch_due = now - self._fetched >= interval * self._jitter
        if now - self._polled > 2 * interval:  # No fetch has got that far.
            self._poll_worktrees()
        goes_first = urgent and not self.store.health().trouble
        if self._activity_mark != self._surveyed_mark and now >= self._next_survey and not goes_first:
            self._survey()
        if not (push_due or fetch_due or self._presence_due):
            return
        health = self.store.health()
        if health.fetch.backing_off:
            return
        self.syncer.timeout = health.fetch.patience(TIMEOUT)
        push_due = (push_due or self._presence_due) and not health.push.backing_off
        # A write goes first, unless we know too little about the remote to push.
        if push_due and not health.fetch.trouble and now - self._fetched < 60:
            with self.syncer.locked(patience=0):
                self._push()
        elif fetch_due or push_due:
            with self.syncer.locked(patience=0):
                self._pull()

    def _may_push(self, now: float, urgent: bool) -> bool:
        if now - self._pushed < pacing.push_interval(self._members, urgent):
            return False
        waited = now - max(self._pushed, self._started)
        return urgent or pacing.routine_may_go(self._members, waited, presence.pushes_last_minute(self.clone))

    def _survey(self) -> None:
        listings = self.syncer.surveyor.listings
        started, listed, self._surveyed_mark = time.monotonic(), listings.seconds, self._activity_mark
        self.syncer.survey()
        took = time.monotonic() - started - (listings.seconds - listed)
        self._next_survey = time.monotonic() + min(max(_SURVEY_SECONDS, 10 * took), _LONGEST_SURVEY_PAUSE)
        if listings.behind:
            self._surveyed_mark = 0.0
        if self.store.health().fetch.succeeded:
            self._presence_due = self.syncer.outgoing_presence().due

    def _pull(self) -> None:
        self._fetched, self._jitter = time.monotonic(), random.uniform(0.9, 1.05)
        before, joining = self.syncer.refs, not self.store.health().fetch.succeeded
        self.syncer.pull()
        # Python keeps the memory that reading a whole history took.
        self._bloated = joining and self.store.read(Index.operation_count) > _LONG_HISTORY
        self._look_after_logs(refs_moved=self.syncer.refs != before)
        self._follow_code()
        pulse = read_pulse(self.clone)
        revision = pulse.revision if pulse else ""
        if revision != self._settled_revision:
            if self._settled_revision:
                self._changed = time.monotonic()
            self._members = max(self.store.read(_recent_writers), 1)
        self._members = max(self._members, presence.team_size(self.store))
        # Any change may have ended one of our claims or left one to confirm.
        self._unsent = revision != self._settled_revision or self.syncer.has_unsent(self.syncer.refs)
        self._settled_revision = revision
        self._presence_due = self.syncer.outgoing_presence().due
        self._last_complaint = ""
        self._keep_house()

    def _follow_code(self) -> None:
        trouble = self.syncer.follower.trouble
        self.syncer.follow_code()
        if self.syncer.follower.trouble not in ("", trouble):
            write_log(self.clone, "daemon", f"cannot follow the code: {self.syncer.follower.trouble}")
        self._poll_worktrees()

    def _poll_worktrees(self) -> None:
        """A person edits, commits, pulls and switches with no hook to say so."""
        self._polled = time.monotonic()
        if self.syncer.surveyor.is_due:
            self._surveyed_mark = -1.0

    def _look_after_logs(self, refs_moved: bool) -> None:
        if self._custody_at is not None and time.monotonic() >= self._custody_at:
            self._custody_at = None
            custody.look_after_logs(self.syncer)
            refs_moved = True
        if refs_moved:
            known, self._in_doubt = self._in_doubt, custody.in_doubt(self.store.repository.refs())
            if self._in_doubt - known:
                self._plan_custody()

    def _plan_custody(self) -> None:
        """After a while, so that a log's owner comes first, and the team does not all do it at once."""
        if self._custody_at is None:
            self._custody_at = time.monotonic() + random.uniform(1, 2 * self._members + 1)

    def send_before_leaving(self) -> None:
        self.syncer.timeout = _LAST_PUSH_TIMEOUT
        self.store.reload_settings()
        rounds.send_last_writes(self.syncer)

    def share_a_last_look(self) -> None:
        """What it leaves on the remote stays there until someone works here again."""
        with suppress(Busy, RemoteError, Refusal), self.syncer.locked(patience=_LAST_PUSH_TIMEOUT):
            self.syncer.survey()
            if not self.store.health().trouble and self.syncer.outgoing_presence().changed:
                self.syncer.push(with_presence=True)

    def _push(self) -> None:
        with_presence, self._presence_due, self._unsent = self._presence_due, False, True
        before = self.store.health().push.succeeded
        rounds.send_everything(self.syncer, with_presence=with_presence and self.syncer.outgoing_presence().due)
        self._unsent = False
        if self.store.health().push.succeeded != before:
            self._pushed = time.monotonic()

    def _keep_house(self) -> None:
        due = time.monotonic() - self._housekept > _HOUSEKEEPING_SECONDS
        push_comes_first = self._unsent and not self.store.health().push.trouble
        if push_comes_first or not (due or os.path.exists(self.clone.path(COLLECT))):
            return
        self._housekept = time.monotonic()
        self._surveyed_mark, self._settled_revision = 0.0, ""  # Sessions and writers go quiet without a sign.
        self._plan_custody()
        self.syncer.collect_garbage()
        prune(self.clone)

    def complain(self, message: str) -> None:
        if message != self._last_complaint:
            write_log(self.clone, "daemon", message)
        self._last_complaint = message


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
        with survey.watching_worktrees(clone, daemon.syncer.surveyor.listings):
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
    if not os.path.isdir("/proc/self/fd"):
        listing = process.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], cwd="/", env=os.environ, timeout=10)
        return b" background daemon " in listing.stdout
    with suppress(OSError):
        if pid != os.getpid() and b"\0background\0daemon\0" in files.read_bytes(f"/proc/{pid}/cmdline"):
            lock = os.stat(clone.path(DAEMON_LOCK))
            for descriptor in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(OSError):
                    if os.path.samestat(descriptor.stat(), lock):
                        return True
    return False
