"""Teammates' logs on the remote: any clone restores one that was lost, and takes over those of members who left.

Both go by content. An operation is safe while the log of a member who is still here holds it. To fold a member is to
copy its operations into our log, and then delete its refs.
"""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate

from hivemind_helper.clone import files
from hivemind_helper.clone.files import parse_object
from hivemind_helper.clone.git import Objects
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.plan.member import is_member
from hivemind_helper.plan.operation import encode
from hivemind_helper.store import log
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import COLLECT, PURGED, Store
from hivemind_helper.sync import claims, presence, remote
from hivemind_helper.sync.reconcile import kept_versions
from hivemind_helper.sync.remote import RemoteError, Update
from hivemind_helper.sync.syncer import Syncer

DEPARTED_SECONDS = 14 * 86400
# Short-lived clones, such as containers, can come faster than that. Past this many, small logs go sooner.
_MAX_QUIET_MEMBERS = 25
_QUIET_REFS_KEPT = 30  # Each adds up to 100 bytes to every poll.
_QUIET_SECONDS = 3600
_CAME_BACK_SECONDS = 86400
_REFS_A_PUSH = 200
_DUE = "departures.json"  # by member, when this clone may delete its refs


@dataclass
class _Member:
    name: str
    tip: str | None = None  # of its log on the remote
    kept: dict[str, str] = field(default_factory=dict)
    logs: list[log.Log] = field(default_factory=list)  # every version, the newest generation first
    refs: dict[str, str] = field(default_factory=dict)  # all that it has on the remote
    last_sign: float = 0
    predates_a_purge: bool = False  # as the remote has it, from a clone that had missed the purge

    def lines(self, objects: Objects, blank: dict[str, bytes]) -> dict[str, bytes]:
        """Of every version, by id. `blank` has the lines that replace those which were purged."""
        found: dict[str, bytes] = {}
        for version in self.logs:
            found |= {id_: line for id_, line in log.by_id(objects, version).items() if id_ not in found}
        return {id_: blank.get(id_, line) for id_, line in found.items()}


def in_doubt(store: Store) -> set[str]:
    """The members of whose logs we may hold more than the remote does. It reads no object."""
    tips = store.repository.refs(log.PEERS)
    return {member for member, kept in kept_versions(store).items() if set(kept.values()) != {tips.get(member)}}


def look_after_logs(syncer: Syncer) -> None:
    """It needs the syncer's lock and a fresh pull. What is not ours is never published unasked on a public remote."""
    store, pulse, now = syncer.store, read_pulse(syncer.clone), time.time()
    if not (pulse and pulse.shares) or store.health().push.backing_off:
        return
    _rescue_claims(syncer)
    with store.repository.objects() as objects:
        members = _members(store, objects)
        departed = _departed(store, members, now)
        due = {name: at for name, at in files.read_json(store.clone.path(_DUE)).items() if name in departed}
        doubtful = in_doubt(store) & members.keys()
        leaving = {name for name in departed if name in doubtful or _has_come(due.get(name, 0), now)}
        if not (leaving or doubtful):
            return
        safe, blank = _safe_ids(store, objects, leaving), store.read(Index.purged_lines)
        lines = {name: members[name].lines(objects, blank) for name in sorted(leaving | doubtful)}
    at_risk = {name for name in lines if members[name].predates_a_purge or not lines[name].keys() <= safe}
    _restore(syncer, [(members[name], lines[name]) for name in at_risk - leaving])
    _forget(store, [members[name] for name in doubtful - at_risk if members[name].tip is None])

    for name in leaving:
        # All of it is in another log, though we have not put it there: it was folded, and its owner put it back.
        came_back = members[name].tip and name not in at_risk
        due.setdefault(name, now + _CAME_BACK_SECONDS if came_back else now)
    files.write_json(store.clone.path(_DUE), due)
    folded = [members[name] for name in sorted(leaving) if name in at_risk or _has_come(due[name], now)]
    new = {id_: line for member in folded for id_, line in lines[member.name].items() if id_ not in safe}
    if folded and _adopt(syncer, new, {member.name for member in folded}) and _delete(syncer, folded):
        files.write_json(store.clone.path(_DUE), {name: at for name, at in due.items() if at > now})


def blank_purged_texts(syncer: Syncer) -> None:
    """In the logs of members who are away. It publishes nothing new, so it does not wait for `enable`."""
    store, pulse, marker = syncer.store, read_pulse(syncer.clone), syncer.clone.path(PURGED)
    if not (os.path.exists(marker) and pulse and pulse.takes_part):
        return
    blank = store.read(Index.purged_lines)
    with store.repository.objects() as objects:
        members = _members(store, objects).values()
        logs = [(member, log.by_id(objects, log.read(objects, member.tip))) for member in members if member.tip]
    holding = [
        (member, lines | {id_: blank[id_] for id_ in lines.keys() & blank.keys()})
        for member, lines in logs
        if any(parse_object(lines[id_]) != parse_object(blank[id_]) for id_ in lines.keys() & blank.keys())
    ]
    if _restore(syncer, holding):
        files.remove(marker)


def _has_come(due: float, now: float) -> bool:
    """A time further off than we ever wait means that the clock was set back."""
    return not now < due <= now + _CAME_BACK_SECONDS


def _rescue_claims(syncer: Syncer) -> None:
    """A claim may be in its ref alone, if its winner left before sending its log."""
    if unlogged := syncer.store.read(Index.unlogged):
        on_the_remote = {operation["id"] for operation in claims.recorded(syncer.store).values()}
        if lost := {op["id"]: encode(op).encode() for op in unlogged if op["id"] not in on_the_remote}:
            _adopt(syncer, lost, set())


def _members(store: Store, objects: Objects) -> dict[str, _Member]:
    tips, members = store.repository.refs(log.PEERS), dict[str, _Member]()

    def note(name: str, ref: str, oid: str, sign: float) -> None:
        member = members.setdefault(name, _Member(name))
        member.refs[ref], member.last_sign = oid, max(member.last_sign, sign)

    for name, kept in kept_versions(store).items():
        tip = tips.get(name)
        logs = [log.read(objects, version) for version in {*kept.values(), *filter(None, [tip])}]
        logs.sort(key=lambda version: (-version.generation, -version.count))
        last_write = max(_last_write(objects, version) for version in logs)
        members[name] = _Member(name, tip, kept, logs, {remote.LOGS + name: tip} if tip else {}, last_write)
        members[name].predates_a_purge = bool(tip and log.read(objects, tip).generation < logs[0].generation)
    for name, peer in presence.peers(store.clone).items():
        note(name, remote.LIVE + name, peer["oid"], peer["shared"])
    for (ref, oid), operation in claims.recorded(store).items():
        note(operation["by"], ref, oid, operation["at"])
    unreadable = {m.name for m in members.values() if any(version.problem == "newer format" for version in m.logs)}
    return {name: m for name, m in members.items() if is_member(name) and name not in (store.member, *unreadable)}


def _last_write(objects: Objects, version: log.Log) -> float:
    if version.written or not version.segments:
        return version.written
    last = log.segment(objects, version.segments[max(version.segments)]) or [b""]  # The first release dates no header.
    return max(log.time_in(parse_object(line)) for line in last[-5:])


def _departed(store: Store, members: dict[str, _Member], now: float) -> set[str]:
    """A log that cannot be read whole is left where it is."""
    skipped = {row.source for row in store.read(Index.skipped)}
    known = [member for member in members.values() if member.last_sign and skipped.isdisjoint(member.kept)]
    quiet = sorted((m for m in known if now - m.last_sign > _QUIET_SECONDS), key=lambda m: -m.last_sign)
    refs_so_far = accumulate(len(member.refs) for member in quiet) if quiet[_MAX_QUIET_MEMBERS:] else ()
    surplus = [member for member, refs in zip(quiet, refs_so_far, strict=False) if refs > _QUIET_REFS_KEPT]
    crowding = [m for m in surplus if all(len(version.segments) <= 1 for version in m.logs)]
    return {member.name for member in (*crowding, *(m for m in quiet if now - m.last_sign > DEPARTED_SECONDS))}


def _safe_ids(store: Store, objects: Objects, leaving: set[str]) -> set[str]:
    """Our own log counts as it is here, since nothing is deleted before it is sent."""
    tips = {**store.repository.refs(log.PEERS), store.member: store.repository.tip(log.OWN)}
    return {id_ for name in tips.keys() - leaving for id_ in log.by_id(objects, log.read(objects, tips[name]))}


def _restore(syncer: Syncer, lost: list[tuple[_Member, dict[str, bytes]]]) -> bool:
    """As a copy without history, which a shallow clone can push too. An owner who returns replaces it."""
    updates = {}
    for member, lines in lost:
        header = log.Log(member.logs[0].generation, written=member.last_sign)
        copy = syncer.loose_commit(log.files(lines.values(), header, []))
        updates[remote.LOGS + member.name] = Update(copy, member.tip or "")
    if not updates:
        return True
    is_done = syncer.push_quietly(updates)
    syncer.pull()
    return is_done


def _adopt(syncer: Syncer, lines: dict[str, bytes], members: set[str]) -> bool:
    """Whether our log on the remote now holds these lines, and those members' claims that are in no log."""
    store = syncer.store
    lines = lines | {op["id"]: encode(op).encode() for op in store.read(Index.unlogged) if op["by"] in members}
    if lines:
        with store.repository.objects() as objects:
            size = sum(map(len, log.lines(objects, log.read(objects, store.repository.tip(log.OWN)))))
        if size + sum(map(len, lines.values())) > log.MAX_LOG_BYTES // 2 or not _may_push(syncer):
            return False
        store.adopt(list(lines.values()))
    syncer.push()
    return not syncer.has_unsent()


def _may_push(syncer: Syncer) -> bool:
    """Or a clone that only reads would be left with writes that it can never send."""
    push = syncer.store.health().push
    if push.succeeded or push.trouble:
        return not push.trouble
    with suppress(RemoteError):
        return syncer.pushes_arrive()
    return False


def _delete(syncer: Syncer, members: list[_Member]) -> bool:
    """Each ref only from where we read it: a member that has just written keeps its own."""
    refs = [(ref, Update(None, oid)) for member in members for ref, oid in member.refs.items()]
    done = all(syncer.push_quietly(dict(refs[n : n + _REFS_A_PUSH])) for n in range(0, len(refs), _REFS_A_PUSH))
    if done:
        _forget(syncer.store, members)
    syncer.pull()
    return done


def _forget(store: Store, members: list[_Member]) -> None:
    if copies := [name for member in members for name in member.kept]:
        store.repository.update_refs(dict.fromkeys(copies))
        files.touch(store.clone.path(COLLECT))  # They may hold purged texts.
