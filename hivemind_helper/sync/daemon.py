"""One per clone: it fetches while someone is at work, pushes what is written, and leaves when nobody needs it."""

import os
import random
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from hivemind_helper.errors import Refusal
from hivemind_helper.local import files, helper
from hivemind_helper.local.clone import Clone, locate
from hivemind_helper.local.pulse import ACTIVE, PULSE, UNSENT, URGENT, read_pulse
from hivemind_helper.local.session import SESSIONS
from hivemind_helper.store.diagnostics import log_exception, write_log
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import COLLECT, Store
from hivemind_helper.sync import pacing, presence, rounds
from hivemind_helper.sync.remote import RemoteError
from hivemind_helper.sync.syncer import TIMEOUT, Busy, Syncer

_TICK_SECONDS = 0.1
_SURVEY_SECONDS = 2
_HOUSEKEEPING_SECONDS = 600
_KEEP_SESSIONS_SECONDS = 14 * 86400
_AFTER_A_FAULT_SECONDS = 5


class Daemon:
    def __init__(self, clone: Clone) -> None:
        self.clone, self.store = clone, Store(clone, unattended=True)
        self.syncer = Syncer(self.store)
        self._members = 1
        self._unsent = True  # until a look at the refs shows otherwise
        self._presence_due = False
        self._settled_revision = ""
        # By the monotonic clock, which a wrong date cannot upset.
        self._fetched = self._pushed = self._changed = self._housekept = float("-inf")
        self._next_survey = 0.0
        self._last_activity, self._activity_mark, self._surveyed_mark = time.monotonic(), 0.0, 0.0
        self._jitter, self._pulse_mark = 1.0, 0.0
        self._last_complaint = ""

    @property
    def idle_seconds(self) -> float:
        if (mark := files.modified(self.clone.path(ACTIVE))) != self._activity_mark:
            self._activity_mark, self._last_activity = mark, time.monotonic()
        return time.monotonic() - self._last_activity

    def reason_to_leave(self) -> str | None:
        if not os.path.exists(helper.ENTRY_FILE):
            return "its code is gone"
        if not all(map(os.path.exists, (self.clone.path(helper.DAEMON_LOCK), f"{self.clone.root}/.git"))):
            return "its clone is gone"
        self.store.follow_settings()
        if self.store.settings.disabled or self.store.settings.sync == "manual" or not self.store.has_remote:
            return "sync is turned off"
        last_mark, self._pulse_mark = self._pulse_mark, files.modified(self.clone.path(PULSE))
        if self._pulse_mark != last_mark and self.store.newer_release():  # A read at each tick is 0.4% of a core.
            return "a newer release is here"
        return "nobody is at work" if self.idle_seconds > pacing.EXIT_AFTER_IDLE_SECONDS else None

    def tick(self) -> None:
        now = time.monotonic()
        urgent = os.path.exists(self.clone.path(URGENT))
        waiting = urgent or self._unsent or os.path.exists(self.clone.path(UNSENT))
        push_due = waiting and now - self._pushed >= pacing.push_interval(self._members, urgent)
        interval = pacing.fetch_interval(self._members, self.idle_seconds, now - self._changed)
        fetch_due = now - self._fetched >= interval * self._jitter
        if self._activity_mark != self._surveyed_mark and now >= self._next_survey and not urgent:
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

    def _survey(self) -> None:
        started, self._surveyed_mark = time.monotonic(), self._activity_mark
        self.syncer.survey()
        # In a huge repository `git status` is slow, and must not take over the machine.
        self._next_survey = time.monotonic() + max(_SURVEY_SECONDS, 100 * (time.monotonic() - started))

    def _pull(self) -> None:
        self._fetched, self._jitter = time.monotonic(), random.uniform(0.9, 1.05)
        self.syncer.pull()
        pulse = read_pulse(self.clone)
        revision = pulse.revision if pulse else ""
        if revision != self._settled_revision:
            if self._settled_revision:
                self._changed = time.monotonic()
            self._members = max(self.store.read(_recent_writers), 1)
        self._members = max(self._members, len(presence.live_members(self.clone) | {self.store.member}))
        # Any change may have ended one of our claims or left one to confirm.
        self._unsent = revision != self._settled_revision or self.syncer.has_unsent(self.syncer.refs)
        self._settled_revision = revision
        self._presence_due = self.syncer.outgoing_presence().due
        self._last_complaint = ""
        self._keep_house()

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
        self.syncer.collect_garbage()
        prune(self.clone)

    def complain(self, message: str) -> None:
        if message != self._last_complaint:
            write_log(self.clone, "daemon", message)
        self._last_complaint = message


def _recent_writers(plan: Index) -> int:
    """The team's size where presence is off."""
    now = time.time()
    return len({e.author for e in plan.recently_changed(100) if abs(now - e.updated) < pacing.ACTIVE_SECONDS})


def prune(clone: Clone) -> None:
    """Remove old sessions, and the scratch files of writers that were killed."""
    home = Path(clone.home)
    for pattern, seconds in ((f"{SESSIONS}/*", _KEEP_SESSIONS_SECONDS), ("*.tmp", 60)):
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
    _register(clone)
    while not (reason := daemon.reason_to_leave() if os.fstat(lock).st_nlink else "its clone is gone"):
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
            log_exception(clone, "daemon", "a round")
            pause = _AFTER_A_FAULT_SECONDS
        time.sleep(pause)
    write_log(clone, "daemon", f"leaving: {reason}")
    os.close(lock)
    # A writer that came just as we left saw the lock taken, and a newer release wants a daemon of its own.
    if reason == "a newer release is here" or (reason == "nobody is at work" and daemon.idle_seconds < 60):
        helper.start_daemon(clone)


def _registry() -> Path:
    return Path.home() / ".cache/hivemind/daemons"


def _register(clone: Clone) -> None:
    with suppress(OSError):  # A home that cannot be written must not stop sync.
        running()
        _registry().mkdir(mode=0o700, parents=True, exist_ok=True)
        files.replace(str(_registry() / str(os.getpid())), os.fsencode(clone.root))


def running() -> list[Clone]:
    """This user's clones that have a daemon. Records of daemons that have ended are removed."""
    clones = []
    for record in _registry().glob("*[0-9]"):
        clone = locate(files.read_text(str(record)) or "/")
        if clone and str(helper.daemon_pid(clone)) == record.name:
            clones.append(clone)
        else:
            record.unlink(missing_ok=True)
    return clones


def stop(clone: Clone) -> bool:
    """Whether one was running."""
    pid = helper.daemon_pid(clone)
    if pid is None:
        return False
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.kill(pid, number)
        deadline = time.monotonic() + 5
        while time.monotonic() < deadline:
            if helper.daemon_pid(clone) != pid:
                return True
            time.sleep(0.02)
    return True
