"""Presence: sharing what our sessions are doing, and keeping what teammates share ready for hooks."""

import json
import re
import time
import zlib
from typing import Any, NotRequired, TypedDict, cast

from pydantic_core import SchemaValidator, ValidationError, core_schema

from hivemind_helper.clone import files, git, viewer
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import PRESENCE
from hivemind_helper.clone.session import LIVE_SECONDS, MAX_SEEN, LiveSession, recent_sessions
from hivemind_helper.code import sharing
from hivemind_helper.plan.entry import same_repository
from hivemind_helper.plan.member import is_member
from hivemind_helper.plan.operation import FORMAT, Repository
from hivemind_helper.plan.schema import ID, REPOSITORY, TIME, record, text
from hivemind_helper.plan.text import clean, clean_key
from hivemind_helper.plan.waits import Wait
from hivemind_helper.store import identity, log
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import Store
from hivemind_helper.sync import pacing

FILE = "presence.json"  # in a presence commit
PEERS = "peers.json"
_MAX_BYTES = 512 * 1024
_MAX_SKEW_SECONDS = 86400
_RECEIPT_SECONDS = 14 * 86400
_IN_TOUCH_SECONDS = 120
_JSON_STRING = re.compile(rb'"(?:[^"\\]|\\.)*"')


class Peer(TypedDict):
    """What a member last shared."""

    oid: str
    shared: float  # by our clock, where we saw it arrive
    alone: bool  # in a push of its own
    sessions: list[LiveSession]
    seen: list[str]  # ids of breaking changes
    footprints: NotRequired[int]  # their checksum
    breaks: NotRequired[int]  # a checksum of the breaking changes in them, the uses of others', and their conflicts
    waits: NotRequired[dict[str, Wait]]  # by worktree
    repository: NotRequired[Repository]
    pruned: NotRequired[bool]  # whether its earlier commits name nothing that the last one does not


def peers(clone: Clone) -> dict[str, Peer]:
    """By member, this one included."""
    stored = files.read_json(clone.path(PEERS))
    return {m: p for m, p in stored.items() if isinstance(p, dict) and p.keys() >= Peer.__required_keys__}  # type: ignore[misc]


def members(clone: Clone, plan: Index) -> list[str]:
    """Every clone that has written or shared its presence, and this one."""
    writers = {ref.removeprefix(log.KEPT).rpartition("/")[0] for ref in plan.tips() if ref.startswith(log.KEPT)}
    me = identity.stored(clone)
    return sorted({*map(clean, writers), *peers(clone), *([me.member] if me else [])})


def live_members(clone: Clone) -> set[str]:
    now = time.time()
    return {member for member, peer in peers(clone).items() if any(live["until"] > now for live in peer["sessions"])}


def team_size(store: Store) -> int:
    """The members at work, this one included."""
    return len(live_members(store.clone) | {store.member})


def waits(clone: Clone) -> dict[tuple[str, str], Wait]:
    """By member and worktree, as they were last shared."""
    fresh = {member: peer for member, peer in peers(clone).items() if time.time() - peer["shared"] < LIVE_SECONDS}
    return {(member, place): wait for member, peer in fresh.items() for place, wait in peer.get("waits", {}).items()}


def pushes_last_minute(clone: Clone) -> int:
    """The team's. Presence goes with every push, so it shows them."""
    now = time.time()
    return sum(0 <= now - peer["shared"] < 60 for peer in peers(clone).values())


def seen_here(clone: Clone) -> list[str]:
    sessions = sorted(recent_sessions(clone, _RECEIPT_SECONDS), key=lambda pair: pair[1])
    told = dict.fromkeys(id_ for session, _ in reversed(sessions) for id_ in reversed(session.seen))
    return sorted({*list(told)[:MAX_SEEN], *viewer.marks(clone, "seen")})


def absorb(store: Store, refs: dict[str, str], last_fetch: float) -> None:
    """Read the presence refs that have moved."""
    known, now = peers(store.clone), time.time()
    current: dict[str, Peer] = {}
    with store.repository.objects() as objects:
        for name, ref in refs.items():
            member = name.removeprefix(log.LIVE)
            if member == name or not is_member(member):
                continue
            if member in known and known[member]["oid"] == ref:
                current[member] = known[member]
            else:
                data = objects.read(f"{ref}:{FILE}", "blob", _MAX_BYTES)
                # Our own clock is the better witness, unless we have been away.
                arrived = now if abs(now - last_fetch) < _IN_TOUCH_SECONDS else None
                current[member] = _parse(member, ref, data or b"", arrived, now)
                _see_from(store.code_repository, current[member])
    if current != known:
        files.write_json(store.clone.path(PEERS), current)


def _see_from(here: Repository, peer: Peer) -> None:
    for live in peer["sessions"] if not same_repository(peer.get("repository"), here) else ():
        live["elsewhere"] = clean(peer["repository"]["name"])


def _parse(member: str, oid: str, data: bytes, arrived: float | None, now: float) -> Peer:
    texts = core_schema.list_schema(text(1000), max_length=1000)
    session = record(
        {"worktree": text(500), "agent": text(50), "branch": text(500), "tasks": texts, "paths": texts},
        {"mapped": core_schema.bool_schema()},
    )
    shape = {
        "format": core_schema.literal_schema([FORMAT]),
        "at": TIME,
        "lifetime": core_schema.float_schema(ge=0, le=86400),
        "alone": core_schema.bool_schema(),
        "sessions": core_schema.list_schema(session, max_length=50),
        "seen": core_schema.list_schema(ID, max_length=1000),
    }
    wait = record({"kind": text(50), "key": text(500), "version": text(100), "since": TIME}, {})
    optional = {
        **dict.fromkeys(("footprints", "breaks"), core_schema.int_schema()),
        "pruned": core_schema.bool_schema(),
        "repository": REPOSITORY,
        "waits": core_schema.dict_schema(text(500), wait, max_length=50),
    }
    try:
        shared: dict[str, Any] = SchemaValidator(record(shape, optional)).validate_json(data)
    except ValidationError:
        return {"oid": oid, "shared": 0, "alone": False, "sessions": [], "seen": []}
    when = arrived if arrived and now - shared["at"] < _MAX_SKEW_SECONDS else min(shared["at"], now)
    sessions = [_cleaned({**live, "member": member, "until": when + shared["lifetime"]}) for live in shared["sessions"]]
    peer: Peer = {"oid": oid, "shared": when, "alone": shared["alone"], "sessions": sessions, "seen": shared["seen"]}
    peer["footprints"], peer["breaks"] = shared.get("footprints", 0), shared.get("breaks", 0)
    peer["waits"], peer["pruned"] = shared.get("waits", {}), shared.get("pruned", False)
    if "repository" in shared:
        peer["repository"] = shared["repository"]
    return peer


def _cleaned(live: Any) -> LiveSession:
    texts = {name: clean(live[name]) for name in ("agent", "branch")}
    lists = {"paths": [*map(clean, live["paths"])], "tasks": [*map(clean_key, live["tasks"])]}
    return cast(LiveSession, live | texts | lists)


def prepare_for_hooks(store: Store, ours: list[LiveSession]) -> None:
    now, me = time.time(), store.member
    theirs = [live for member, peer in peers(store.clone).items() if member != me for live in peer["sessions"]]
    content = {"sessions": [live for live in (*map(_cleaned, ours), *theirs) if live["until"] > now]}
    if content != (files.read_json(store.clone.path(PRESENCE)) or {"sessions": []}):
        files.write_json(store.clone.path(PRESENCE), content)


class Outgoing:
    """Our presence, set against what the remote has of it."""

    def __init__(
        self,
        store: Store,
        sessions: list[LiveSession],
        seen: list[str],
        lines: bytes = b"",
        breaks: int = 0,
        waits: dict[str, Wait] | None = None,
    ) -> None:
        """`lines` are the footprints."""
        everyone, me = peers(store.clone), store.member
        self._now = time.time()
        self._sessions, self._seen, self._shared = sessions, seen, everyone.get(me)
        self._members, self._all_pushes = team_size(store), pushes_last_minute(store.clone)
        self._team_pushes = len([p for p in everyone.values() if p["alone"] and 0 <= self._now - p["shared"] < 60])
        before = (_timeless(self._shared["sessions"]), self._shared["seen"]) if self._shared else ([], [])
        self._lines, had_lines = lines, self._shared.get("footprints", 0) if self._shared else 0
        self.changed = before != (_timeless([*map(_cleaned, sessions)]), seen) or had_lines != zlib.crc32(self._lines)
        had_breaks = self._shared.get("breaks", 0) if self._shared else 0
        self._breaks, self._has_news = breaks, breaks != had_breaks and had_lines != zlib.crc32(self._lines)
        self._waits, self._repository = waits or {}, store.code_repository
        if self._waits != (self._shared.get("waits", {}) if self._shared else {}):
            self.changed = self._has_news = True  # A circle of waiters is seen only through this.
        self.changed |= bool(self._shared and not self._shared.get("pruned"))

    @property
    def worth_a_ride(self) -> bool:
        return self.changed or bool(self._sessions or self._waits)

    @property
    def due(self) -> bool:
        since = abs(self._now - (self._shared["shared"] if self._shared else 0))
        if self._has_news and pacing.break_is_due(self._members, since, self._team_pushes):
            return True
        is_due = self.worth_a_ride and pacing.presence_is_due(self._members, since, self.changed, self._team_pushes)
        return is_due and pacing.routine_may_go(self._members, since, self._all_pushes)

    def parent(self, repository: git.Repository) -> str | None:
        """The last commit, which keeps pushes small. None once a name has left the work, so that it is unreachable."""
        if not (self._shared and self._shared.get("pruned")):
            return None
        with repository.objects() as objects:
            last = [objects.read(f"{self._shared['oid']}:{name}", "blob", _MAX_BYTES) for name in (FILE, sharing.FILE)]
        before, now = (
            set(_JSON_STRING.findall(b"".join(filter(None, each)))) for each in (last, self.files(True).values())
        )
        return self._shared["oid"] if last[0] and before <= now else None

    def content(self, alone: bool) -> bytes:
        times = {"at": round(self._now, 3), "lifetime": pacing.presence_lifetime(self._members)}
        body = {"format": FORMAT, **times, "alone": alone, "sessions": _timeless(self._sessions), "seen": self._seen}
        body["pruned"] = True
        body |= {"waits": self._waits} if self._waits else {}
        body |= {"repository": self._repository} if self._sessions else {}
        return json.dumps(
            body | ({"footprints": zlib.crc32(self._lines), "breaks": self._breaks} if self._lines else {})
        ).encode()

    def files(self, alone: bool) -> dict[str, bytes]:
        return {FILE: self.content(alone), **({sharing.FILE: self._lines} if self._lines else {})}


def _timeless(sessions: list[LiveSession]) -> list[dict[str, object]]:
    return [
        {name: value for name, value in live.items() if name not in ("member", "until", "elsewhere")}
        for live in sessions
    ]
