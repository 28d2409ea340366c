"""What hivemind remembers of one agent session, in sessions/. It holds none of the plan's text."""

import json
import os
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NotRequired, TypedDict, TypeVar

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone

Record = TypeVar("Record")
SESSIONS = "sessions"
LIVE_SECONDS = 600
KEEP_SECONDS = 14 * 86400
MAX_TOUCHED = 200
MAX_SEEN = 800
_MAX_IDLE_READERS = 50
_READER_IDLE_SECONDS = 3600
_MAX_FACTS = 5000  # for one reader
_BREAK = "break "
_APART = "--sub--"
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


def session_apart(session: str, subagent: str) -> str:
    """A subagent with a worktree of its own is a teammate, and so has a session of its own."""
    return f"{session}{_APART}{subagent}"


def parent_of(session: str) -> str:
    """Of such a session. Empty for any other."""
    return session.partition(_APART)[0] if _APART in session else ""


def works_for(reader: str | None, other: str | None) -> bool:
    """Whether it is that very agent, or a subagent of its in another worktree. A task passes freely to either."""
    return bool(reader and other and other in (reader, parent_of(reader)))


def break_fact(change_id: str) -> str:
    return _BREAK + change_id


class Reader:
    """A session's agent, or one of its subagents: what it has been told, and how far it has got in the news.

    A fact is a `NAME`, or a `NAME:VERSION` that takes the place of any other version. Facts outlast the feed of news.
    """

    def __init__(self) -> None:
        self.told: dict[str, str] = {}  # each fact's version, by its name. The latest is last.
        self.unread: list[str] = []  # names of those that the model has not had a turn since
        self.feed = ""  # empty until it is first briefed
        self.position = 0  # the number of the last news that it has taken in
        self.pending: list[int] = []  # news that it has not been told yet
        self.owed: list[str] = []  # ids of breaks that did not fit its briefing
        self.settled: dict[str, str] = {}  # by topic: the inputs for which nothing was left to tell
        self.began = 0.0  # when it was first briefed
        self.forgot = False  # the model has lost what it was told
        self.uninstructed = False  # it has read the plan itself, in place of a briefing
        self.summary = 0  # see Event.summary
        self.compacted = 0.0  # when that was last reported
        self.written: list[str] = []  # the files that this very reader has edited
        self.runs_commands = False  # of a subagent
        self.last_step = 0.0  # of a subagent, to the nearest few minutes

    def knows(self, fact: str) -> bool:
        name, _, version = fact.partition(":")
        return self.told.get(name) == version

    def has_read(self, fact: str) -> bool:
        """An edit that the model wrote before its next turn was written without sight of what it was just told."""
        return self.knows(fact) and fact.partition(":")[0] not in self.unread

    def tell(self, facts: Iterable[str]) -> None:
        for fact in facts:
            name, _, version = fact.partition(":")
            if not self.knows(fact) and name not in self.unread:
                self.unread.append(name)
            self.told.pop(name, None)
            self.told[name] = version
        for oldest in list(self.told)[:-_MAX_FACTS]:
            del self.told[oldest]

    def learn(self, facts: Collection[str]) -> None:
        """It has these already: it wrote them, or asked for them."""
        self.tell(facts)
        names = {fact.partition(":")[0] for fact in facts}
        self.unread = [name for name in self.unread if name not in names]

    def to_json(self) -> dict[str, object]:
        fields = {name: value for name, value in vars(self).items() if name not in ("told", "unread", "feed")}
        facts = {name: f"{name}:{version}" if version else name for name, version in self.told.items()}
        unread = [facts[name] for name in self.unread if name in facts]
        return fields | {"known": list(facts.values()), "sent": unread, "epoch": self.feed}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Reader":
        reader = _restored(cls(), stored)
        # Release 0.9 kept conflicts and stops in lists of their own.
        facts = [*stored["known"], *stored.get("warned", ()), *(f"stop {each}" for each in stored.get("barred", ()))]
        reader.told = {name: version for name, _, version in (fact.partition(":") for fact in facts)}
        reader.unread, reader.feed = [fact.partition(":")[0] for fact in stored["sent"]], str(stored["epoch"])
        return reader

    @property
    def breaks(self) -> list[str]:
        """The ids of those that it has been told of."""
        return [name.removeprefix(_BREAK) for name in self.told if name.startswith(_BREAK)]


class Session:
    def __init__(self, name: str) -> None:
        self.name = name
        self.agent = ""
        self.root = ""
        self.worktree = ""
        self.started = time.time()
        self.ended = False
        self.readers: dict[str, Reader] = {}  # by subagent. The agent itself has no name.
        self.dormant_prompts = 0  # since it was opened or resumed, while there was no plan
        self.reports_steps = False  # whether the agent says when a step's tool calls are all over
        self.calls_before_a_step_end = 0
        self.folder = ""  # in which its last prompt came, from the worktree's root
        self.branch = ""  # that was checked out at its last step
        self.touched: list[str] = []  # on that, by any of its readers or by their commands
        self.changed_in_worktree: list[str] | None = None
        self.using: dict[str, str] = {}  # the changes whose uses were named, and in which line of work
        # This turn, and what the last one left out of the plan:
        self.turn_started = time.time()
        self.turn_mark = ""  # the feed and the number of the latest news when it began
        self.turn_edits: list[str] = []
        self.turn_records: list[str] = []  # "kind:key" of what this session wrote
        self.turn_has_acted = False  # by a tool that may change files
        self.turn_extended = False
        self.turn_is_over = False  # or is about to be, unless the look at its end finds something
        self.last_foreign_turn = 0.0  # when a turn last ended under another clone's plan
        self.unrecorded: list[str] = []  # the last turn's edits, until the agent is reminded of them
        self.unpublished: list[str] = []  # the same for the contracts whose lines it changed
        self.contract_lines: dict[str, str] = {}  # a hash of each one's changed lines, as it began
        # Waiting and waking:
        self.agent_pid = 0
        self.wakeable = False  # whether its agent can be made to start a turn
        self.wait: dict[str, object] = {}  # what it has asked to wait for
        self.late_look_until = 0.0  # The look at its turn's end took too long, and may find a step until then.
        self.wait_outcome = ""  # until it is told
        self.idle_since = 0.0  # while a watcher waits on its behalf, which knows itself by this
        self.sleeper = 0  # the process that is to wake it, where that is a hook
        self.wake_due = False  # for that hook
        self.woken = False  # whether something other than its user began this turn

    def reader(self, subagent: str = "") -> Reader:
        return self.readers.setdefault(subagent, Reader())

    def once(self, fact: str) -> bool:
        """True the first time only."""
        if is_new := not self.reader().knows(fact):
            self.reader().learn([fact])
        return is_new

    @property
    def seen(self) -> list[str]:
        """The ids of the breaks that any of its readers has been told of."""
        return list(dict.fromkeys(id_ for reader in self.readers.values() for id_ in reader.breaks))[-MAX_SEEN:]

    @property
    def written(self) -> set[str]:
        """The files that its readers have written with an edit tool."""
        return {path for reader in self.readers.values() for path in reader.written}

    @property
    def is_resting(self) -> bool:
        return self.turn_is_over and not self.wait

    def touched_on(self, branch: str) -> list[str]:
        """What it changed on another is no part of the work there. Work that it took along is found by the daemon."""
        return self.touched if self.branch in ("", branch) else []

    def touch(self, paths: list[str]) -> None:
        for known in (self.touched, self.turn_edits):
            _extend(known, paths)

    def note_edits(self, subagent: str, paths: list[str]) -> None:
        reader = self.reader(subagent)
        self.touch(paths)
        _extend(reader.written, paths)

    def encode(self) -> bytes:
        by_last_step = sorted((name for name in self.readers if name), key=lambda name: self.readers[name].last_step)
        idle = [name for name in by_last_step if time.time() - self.readers[name].last_step > _READER_IDLE_SECONDS]
        for subagent in idle[:-_MAX_IDLE_READERS]:
            del self.readers[subagent]
        fields = {name: value for name, value in vars(self).items() if name != "readers"}
        return json.dumps(fields | {"cursors": {name: each.to_json() for name, each in self.readers.items()}}).encode()


def _extend(known: list[str], paths: list[str]) -> None:
    known += [path for path in dict.fromkeys(paths) if path not in known]
    del known[:-MAX_TOUCHED]


def decode(name: str, data: bytes) -> Session:
    """A damaged file gives a fresh session, whose readers are simply briefed again."""
    stored = files.parse_object(data)
    session = _restored(Session(name), stored)
    with suppress(TypeError, AttributeError, KeyError):
        session.readers = {subagent: Reader.from_json(each) for subagent, each in stored["cursors"].items()}
        if kept_apart := [*stored.get("told", ()), *map(break_fact, stored.get("seen", ()))]:  # by release 0.9
            session.reader().learn(kept_apart)
    return session


def _restored(record: Record, stored: dict[str, Any]) -> Record:
    for name, default in vars(record).items():
        if name in stored and (default is None or type(stored[name]) is type(default)):
            setattr(record, name, stored[name])
    return record


def to_store(session: Session, stored: bytes) -> bytes:
    """What to write over `stored`. Padded, not truncated: a reader without the lock never meets an empty file."""
    return session.encode().ljust(len(stored))


@contextmanager
def open_session(clone: Clone, name: str) -> Iterator[Session]:
    """A session under its lock: parallel tool calls, or two installs, run their hooks at the same time."""
    with files.locked(session_file(clone, name), patience=1) as lock:
        stored = files.read_bytes(session_file(clone, name))
        session = decode(name, stored)
        yield session
        if (data := to_store(session, stored)) != stored:
            os.pwrite(lock, data, 0)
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
    resting: NotRequired[bool]  # Its turn has ended, and only its user can begin another.
    elsewhere: NotRequired[str]  # the name of its repository, if that is not ours
