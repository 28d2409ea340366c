"""What hivemind remembers of one agent session, in sessions/. It holds none of the plan's text."""

import json
import os
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NotRequired, TypedDict

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone

SESSIONS = "sessions"
LIVE_SECONDS = 600
KEEP_SECONDS = 14 * 86400
MAX_TOUCHED = 200
MAX_SEEN = 800
_MAX_IDLE_READERS = 50
_READER_IDLE_SECONDS = 3600
_MAX_KNOWN = 600
_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_")


def safe_name(raw: str) -> str:
    """An id from an agent, fit for a file name."""
    if 0 < len(raw) <= 80 and _PLAIN.issuperset(raw):
        return raw
    return "".join(c for c in raw if c in _PLAIN)[:60] + f"-{zlib.crc32(raw.encode(errors='replace')):08x}"


def reader_name(session: str, subagent: str = "") -> str:
    return safe_name(session) + (f"/{safe_name(subagent)}" if subagent else "")


def session_of(reader: str | None) -> str:
    return (reader or "").partition("/")[0]


class Cursor:
    """How far one reader has got. Changes are named by their offsets in changes.jsonl.

    That file starts afresh at times. Marks outlast it: each stands for a text, an answer, a breaking change or a loss.
    """

    def __init__(self, epoch: str = "", position: int = 0) -> None:
        self.epoch = epoch
        self.position = position
        self.pending: list[int] = []  # did not fit the last reply
        self.owed: list[str] = []  # ids of breaking changes that did not fit the briefing
        self.unread: list[int] = []  # sent, but the model has not had a turn since
        self.stopped: dict[str, list[str]] = {}  # for an unread breaking change, the files whose edit it stopped
        self.forgot = False  # the model has lost what it was told
        self.summary = 0  # see Event.summary
        self.compacted = 0.0
        self.known: list[str] = []  # marks of what it has been sent
        self.sent: list[str] = []  # those of them that the model has not had a turn since
        self.began = 0.0  # when it was first briefed
        self.trouble = ""  # what it believes to be wrong with sync
        self.uninstructed = False  # it has read the plan itself, in place of a briefing
        self.stages: dict[str, str] = {}  # where it knows the code of each followed change to be
        self.named: list[str] = []  # the changes whose uses it has been shown
        self.barred: list[str] = []  # "change file", for each edit that was stopped
        self.followed = ""  # what `stages` was last worked out from
        self.written: list[str] = []  # the files that this very reader has edited
        self.unexamined: list[str] = []  # those of them that have not been set against others' work yet
        self.warned: list[str] = []  # marks of the conflicts and shared files that it has been told of
        self.warned_unread: list[str] = []  # those of them that the model has not had a turn since
        self.runs_commands = False  # of a subagent
        self.last_step = 0.0  # of a subagent, to the nearest few minutes
        self.forecast = ""  # what `warned` was last worked out from

    def wrote(self, paths: list[str]) -> None:
        fresh = [path for path in dict.fromkeys(paths) if path not in self.written]
        self.written, self.unexamined = ([*known, *fresh][-MAX_TOUCHED:] for known in (self.written, self.unexamined))

    def move_to(self, epoch: str, position: int) -> None:
        """It has just been given the whole plan."""
        self.epoch, self.position, self.began = epoch, position, self.began or time.time()
        self.pending, self.unread, self.forgot, self.uninstructed = [], [], False, False

    def learn(self, marks: Iterable[str], lasting: Collection[str] = ()) -> None:
        """An entry's new mark replaces its last. The oldest are forgotten, unless they are `lasting`."""
        everything = list({mark.partition(":")[0]: mark for mark in (*self.known, *marks) if mark}.values())
        self.known = [mark for mark in everything[:-_MAX_KNOWN] if mark in lasting] + everything[-_MAX_KNOWN:]


class Session:
    def __init__(self, name: str) -> None:
        self.name = name
        self.agent = ""
        self.root = ""
        self.worktree = ""
        self.started = time.time()
        self.ended = False
        self.dormant_prompts = 0  # since it was opened or resumed, while there was no plan
        self.reports_steps = False  # whether the agent says when a step's tool calls are all over
        self.calls_before_a_step_end = 0
        self.touched: list[str] = []
        self.seen: list[str] = []  # ids of breaking changes
        self.told: list[str] = []  # names of things that are said once
        self.changed_in_worktree: list[str] | None = None
        self.turn_started = self.started
        self.turn_mark = ""  # the epoch and size of changes.jsonl when the turn began
        self.turn_edits: list[str] = []
        self.turn_records: list[str] = []  # "kind:key" of what this session wrote
        self.turn_extended = False
        self.last_foreign_turn = 0.0  # when a turn last ended under another clone's plan
        self.unrecorded: list[str] = []  # the last turn's edits, until the agent is reminded of them
        self.unpublished: list[str] = []  # the same for the contracts whose lines it changed
        self.contract_lines: dict[str, str] = {}  # a hash of each one's changed lines, when the turn began
        self.using: dict[str, str] = {}  # the changes whose uses were named, and on which branch
        self.folder = ""  # in which its last prompt came, from the worktree's root
        self.agent_pid = 0
        self.wakeable = False  # whether its agent can be made to start a turn
        self.wait: dict[str, object] = {}  # what it has asked to wait for
        self.wait_outcome = ""  # until it is told
        self.idle_since = 0.0  # while a watcher waits on its behalf, which knows itself by this
        self.sleeper = 0  # the process that is to wake it, where that is a hook
        self.wake_due = False  # for that hook
        self.woken = False  # whether something other than its user began this turn
        self.cursors: dict[str, Cursor] = {}

    def once(self, name: str) -> bool:
        """True the first time only."""
        if name in self.told:
            return False
        self.told.append(name)
        return True

    def touch(self, paths: list[str]) -> None:
        for known in (self.touched, self.turn_edits):
            known += [path for path in dict.fromkeys(paths) if path not in known]
            del known[:-MAX_TOUCHED]

    def encode(self) -> bytes:
        by_last_step = sorted((name for name in self.cursors if name), key=lambda name: self.cursors[name].last_step)
        idle = [name for name in by_last_step if time.time() - self.cursors[name].last_step > _READER_IDLE_SECONDS]
        for subagent in idle[:-_MAX_IDLE_READERS]:
            del self.cursors[subagent]
        del self.seen[:-MAX_SEEN]
        return json.dumps(self, default=vars).encode()


def decode(name: str, data: bytes) -> Session:
    """A damaged file gives a fresh session, whose readers are simply briefed again."""
    session = Session(name)
    _restore(session, files.parse_object(data))
    for reader, stored in session.cursors.items():
        session.cursors[reader] = Cursor()
        _restore(session.cursors[reader], stored)
    return session


def _restore(record: object, stored: object) -> None:
    if not isinstance(stored, dict):
        return
    for field, default in vars(record).items():
        if field in stored and (default is None or type(stored[field]) is type(default)):
            setattr(record, field, stored[field])


@contextmanager
def open_session(clone: Clone, name: str) -> Iterator[Session]:
    """A session under its lock: parallel tool calls, or two installs, run their hooks at the same time."""
    with files.locked(session_file(clone, name), patience=1) as lock:
        stored = files.read_bytes(session_file(clone, name))
        session = decode(name, stored)
        yield session
        if (data := session.encode()) != stored.rstrip():
            # Padded, not truncated: a reader without the lock never meets an empty file.
            os.pwrite(lock, data.ljust(len(stored)), 0)
        os.utime(lock)


def session_file(clone: Clone, name: str) -> str:
    return clone.path(f"{SESSIONS}/{name}.json")


def binding_file(name: str) -> str:
    """Outside every clone, since it says which of them to look in."""
    return os.path.expanduser(f"~/.cache/hivemind/sessions/{name}.json")


def read_session(clone: Clone, name: str) -> tuple[Session, float] | None:
    """A session and the time of its last step."""
    path = session_file(clone, name)
    data = files.read_bytes(path)
    return (decode(name, data), files.modified(path)) if data else None


def recent_names(clone: Clone, seconds: float) -> list[str]:
    folder = clone.path(SESSIONS)
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [name[:-5] for name in names if name.endswith(".json") and files.age(f"{folder}/{name}") < seconds]


def recent_sessions(clone: Clone, seconds: float) -> list[tuple[Session, float]]:
    return [found for name in recent_names(clone, seconds) if (found := read_session(clone, name))]


class LiveSession(TypedDict):
    """An element of presence.json."""

    member: str
    worktree: str
    agent: str
    branch: str
    tasks: list[str]
    paths: list[str]
    until: float
    mapped: NotRequired[bool]  # whether its clone shares footprints
    elsewhere: NotRequired[str]  # the name of its repository, if that is not ours
