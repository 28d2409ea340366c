"""Presence: sharing what our sessions are doing, and keeping what teammates share ready for hooks."""

import json
import re
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NotRequired, TypedDict, cast

from pydantic_core import SchemaValidator, ValidationError, core_schema

from hivemind_helper.clone import files, viewer
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import PRESENCE
from hivemind_helper.clone.session import LIVE_SECONDS, MAX_SEEN, LiveSession, recent_sessions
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

FILE, _FOOTPRINTS_FILE = "presence.json", "footprints.json"  # in a presence commit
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


def teammates_sessions(store: Store) -> list[LiveSession]:
    theirs = (peer["sessions"] for member, peer in peers(store.clone).items() if member != store.member)
    return [live for sessions in theirs for live in sessions if live["until"] > time.time()]


def _pushed_last_minute(clone: Clone) -> list[Peer]:
    return [peer for peer in peers(clone).values() if 0 <= time.time() - peer["shared"] < 60]


def pushes_last_minute(clone: Clone) -> int:
    """The team's. Presence goes with every push, so it shows them."""
    return len(_pushed_last_minute(clone))


def seen_here(clone: Clone) -> list[str]:
    sessions = sorted(recent_sessions(clone, _RECEIPT_SECONDS), key=lambda pair: pair[1])
    told = dict.fromkeys(id_ for session, _ in reversed(sessions) for id_ in reversed(session.seen))
    return sorted({*list(told)[:MAX_SEEN], *viewer.marks(clone, "seen")})


def absorb(store: Store, last_fetch: float) -> None:
    """Read the presence refs that have moved."""
    known, now = peers(store.clone), time.time()
    current: dict[str, Peer] = {}
    with store.repository.objects() as objects:
        for member, tip in store.repository.refs(log.LIVE).items():
            if member in known and known[member]["oid"] == tip:
                current[member] = known[member]
            elif is_member(member):
                data = objects.read(f"{tip}:{FILE}", "blob", _MAX_BYTES) or b""
                current[member] = _parse(store, member, tip, data, in_touch=abs(now - last_fetch) < _IN_TOUCH_SECONDS)
    if current != known:
        files.write_json(store.clone.path(PEERS), current)


@cache
def _validator() -> SchemaValidator:
    texts = core_schema.list_schema(text(1000), max_length=1000)
    session = record(
        {"worktree": text(500), "agent": text(50), "branch": text(500), "tasks": texts, "paths": texts},
        dict.fromkeys(("mapped", "resting"), core_schema.bool_schema()),
    )
    required = {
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
    return SchemaValidator(record(required, optional))


def _blank(oid: str) -> Peer:
    return {"oid": oid, "shared": 0, "alone": False, "sessions": [], "seen": []}


def _parse(store: Store, member: str, oid: str, data: bytes, in_touch: bool) -> Peer:
    """Our own clock is the better witness of when it was shared, if we have been `in_touch` with the remote."""
    try:
        shared = _validator().validate_json(data)
    except ValidationError:
        return _blank(oid)
    now, at, lifetime = time.time(), shared.pop("at"), shared.pop("lifetime")
    when = now if in_touch and now - at < _MAX_SKEW_SECONDS else min(at, now)
    added = {"member": member, "until": when + lifetime}
    if not same_repository(shared.get("repository"), store.code_repository):
        added["elsewhere"] = clean(shared["repository"]["name"])
    sessions = [_cleaned(live | added) for live in shared["sessions"]]
    return cast(Peer, shared | {"oid": oid, "shared": when, "sessions": sessions})


def _cleaned(live: Any) -> LiveSession:
    texts = {name: clean(live[name]) for name in ("agent", "branch")}
    lists = {"paths": [*map(clean, live["paths"])], "tasks": [*map(clean_key, live["tasks"])]}
    return cast(LiveSession, live | texts | lists)


def prepare_for_hooks(store: Store, ours: list[LiveSession] | None = None) -> None:
    """List the team's live sessions. Without `ours`, this clone's stay as they were last listed."""
    now, me, path = time.time(), store.member, store.clone.path(PRESENCE)
    listed = files.read_json(path).get("sessions", [])
    if ours is None:
        ours = []
        with suppress(TypeError, KeyError):  # The file is damaged.
            ours = [live for live in map(_cleaned, listed) if live["member"] == me and live["until"] > now]
    sessions = [live for live in (*map(_cleaned, ours), *teammates_sessions(store)) if live["until"] > now]
    if sessions != listed:
        files.write_json(path, {"sessions": sessions})


@dataclass
class Ours:
    """What this clone has to share."""

    sessions: list[LiveSession] = field(default_factory=list)
    seen: list[str] = field(default_factory=list)  # ids of breaking changes
    waits: dict[str, Wait] = field(default_factory=dict)  # by worktree
    footprints: bytes = b""
    breaks_checksum: int = 0  # of what in the footprints should not wait for the push budget


class Outgoing:
    """Our presence, set against what the remote has of it."""

    def __init__(self, store: Store, ours: Ours) -> None:
        self._store, self._ours, self._now = store, ours, time.time()
        self._members = team_size(store)
        sent = self._sent = peers(store.clone).get(store.member) or _blank("")
        new_sessions = _timeless(sent["sessions"]) != _timeless([*map(_cleaned, ours.sessions)])
        new_footprints = sent.get("footprints", 0) != zlib.crc32(ours.footprints)
        new_waits = sent.get("waits", {}) != ours.waits
        has_old_history = bool(sent["oid"]) and not sent.get("pruned")
        self.has_changed = new_sessions or new_footprints or new_waits or sent["seen"] != ours.seen or has_old_history
        # A circle of waiters is seen only through their waits.
        self._is_urgent = new_waits or (new_footprints and sent.get("breaks", 0) != ours.breaks_checksum)

    @property
    def is_worth_sending(self) -> bool:
        """Along with a push that is made anyway."""
        return self.has_changed or bool(self._ours.sessions or self._ours.waits)

    @property
    def is_due(self) -> bool:
        """For a push of its own."""
        members, since = self._members, abs(self._now - self._sent["shared"])
        pushes = _pushed_last_minute(self._store.clone)
        for_presence = sum(peer["alone"] for peer in pushes)
        if self._is_urgent and pacing.break_is_due(members, since, for_presence):
            return True
        has_its_turn = self.is_worth_sending and pacing.presence_is_due(members, since, self.has_changed, for_presence)
        return has_its_turn and pacing.routine_may_go(members, since, len(pushes))

    def parent(self) -> str | None:
        """The last commit, which keeps pushes small. None once a name has left the work, so that it is unreachable."""
        if not self._sent.get("pruned"):
            return None
        last = self._sent["oid"]
        with self._store.repository.objects() as objects:
            before = [objects.read(f"{last}:{name}", "blob", _MAX_BYTES) or b"" for name in (FILE, _FOOTPRINTS_FILE)]
        return last if before[0] and _strings_in(before) <= _strings_in(self.files(alone=True).values()) else None

    def files(self, alone: bool) -> dict[str, bytes]:
        ours = self._ours
        body = {
            "format": FORMAT,
            "at": round(self._now, 3),
            "lifetime": pacing.presence_lifetime(self._members),
            "alone": alone,
            "sessions": _timeless(ours.sessions),
            "seen": ours.seen,
            "pruned": True,
        }
        body |= {"waits": ours.waits} if ours.waits else {}
        body |= {"repository": self._store.code_repository} if ours.sessions else {}
        if not ours.footprints:
            return {FILE: json.dumps(body).encode()}
        body |= {"footprints": zlib.crc32(ours.footprints), "breaks": ours.breaks_checksum}
        return {FILE: json.dumps(body).encode(), _FOOTPRINTS_FILE: ours.footprints}


def _strings_in(contents: Iterable[bytes]) -> set[bytes]:
    return set(_JSON_STRING.findall(b"".join(contents)))


def _timeless(sessions: list[LiveSession]) -> list[dict[str, object]]:
    return [
        {name: value for name, value in live.items() if name not in ("member", "until", "elsewhere")}
        for live in sessions
    ]
