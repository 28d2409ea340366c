"""Exactly one winner, by compare-and-swap on a ref of the remote. Swaps that wait in one clone share a push."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone, made_at
from hivemind_helper.clone.session import LIVE_SECONDS, SESSIONS, read_session, session_of, works_for
from hivemind_helper.errors import Refusal
from hivemind_helper.plan import crossings, tasks
from hivemind_helper.plan.dependencies import InCheckout
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.editing import Outcome
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.history import heads, in_order
from hivemind_helper.plan.lookup import Plan, find
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import MAIN_WORKTREE, Operation, encode
from hivemind_helper.plan.schema import BadOperation, parse
from hivemind_helper.store import log
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import Store
from hivemind_helper.sync import presence, remote
from hivemind_helper.sync.remote import RemoteError, Update, mirror_of
from hivemind_helper.sync.syncer import Busy, Syncer

QUIET_SECONDS = 1800
_ATTEMPTS = 30  # With no key, each lost race moves on to the next ready task.
_CONFIRMATIONS_A_ROUND = 3
_RECENT_SECONDS = 10  # how old the cache may be for a claim to start with its push


def _ref_for(key: str, kind: str = "task") -> str:
    """Hashed, since a key may hold anything, and the ref `a` would block `a/b`."""
    return remote.CLAIMS + hashlib.sha256(f"{kind}:{key}".encode()).hexdigest()[:32]


def has_no_rivals(store: Store) -> bool:
    """A clone that has lost its remote may still have teammates."""
    return store.is_local and not store.repository.refs(log.KEPT)


@dataclass
class _Claimant:
    """One request for a task, through all of its attempts."""

    syncer: Syncer
    author: Callable[[], Author]
    reference: str | None  # None asks for the next ready task
    take_over: bool
    in_checkout: InCheckout
    precondition: Callable[[Draft], object]
    began: float
    passed_over: set[str] = field(default_factory=set)  # tasks that a parallel claim in this clone is after
    taken_from: str | None = None  # the first claim that it found in its way

    def looks_free(self) -> bool:
        store = self.syncer.store
        fetch = store.health().fetch
        if fetch.trouble or abs(time.time() - fetch.succeeded) >= _RECENT_SECONDS:
            return False
        with suppress(Refusal):
            return any(
                t.status == "open" and not self.syncer.mirrored(_ref_for(t.key)) for t in store.read(self._wanted)
            )
        return False

    def _wanted(self, plan: Plan) -> list[Entry]:
        if self.reference is None:
            return tasks.on_offer(plan, self.author())[:1]
        return [find(plan, self.reference, "task")]

    def attempt(self) -> Outcome | None:
        """None after a lost race. The next attempt then meets the winner's claim."""
        syncer, store = self.syncer, self.syncer.store
        unchecked = not syncer.has_pulled_since(self.began)
        seen = store.repository.refs()  # Before the draft, so that a claim that arrives after it spoils the swap.
        draft, outcome = store.draft(self.author, partial(self._draft, confirmed=True, passed_over=self.passed_over))
        operation, key = draft.written[-1], outcome.entry.key
        held, ref = store.read(lambda plan: plan.get("task", key)), _ref_for(key)
        if held and held.confirmed and self._is_ours(held) and draft.author.session in (None, held.claim_session):
            return Outcome("Already yours:", held)
        try:
            if not _win(syncer, operation, seen.get(mirror_of(ref), ""), pull_after=unchecked):
                return None
        except files.Taken:  # A parallel claim in this clone is after it. Go for another, or see how that one ends.
            if key in self.passed_over:
                with files.locked(_swap_file(syncer.clone, ref), 3 * syncer.timeout, Busy()):
                    return None
            self.passed_over.add(key)
            return self.attempt()
        _, task = store.write(self.author, lambda draft: _yield_to_earlier(draft, operation, to_any=unchecked))
        return replace(outcome, entry=task) if task and task.claim == operation["id"] else None

    def claim_here(self, draft: Draft) -> Outcome:
        """The write lock decides among this clone's worktrees. A teammate's claim may still beat the winner."""
        is_final = has_no_rivals(self.syncer.store)
        task = find(draft, self.reference, "task") if self.reference else None
        is_resumed = is_final and task and draft.author.session not in (None, task.claim_session)
        if task and task.confirmed and self._is_ours(task) and not is_resumed:
            return Outcome("Already yours:", task)
        return self._draft(draft, confirmed=is_final)

    def _draft(self, draft: Draft, confirmed: bool, passed_over: Container[str] = ()) -> Outcome:
        self.precondition(draft)
        return tasks.claim(
            draft,
            self.reference,
            confirmed=confirmed,
            may_take=self._may_take,
            passed_over=passed_over,
            in_checkout=self.in_checkout,
        )

    def _is_ours(self, task: Entry) -> bool:
        return tasks.is_held_by(task, self.author()) and not self._held_by_parallel_session(task)

    def _may_take(self, plan: Plan, task: Entry) -> bool:
        if self._is_ours(task):
            return True
        # Of two take-overs at once, the loser must not go on to take the task from the winner.
        self.taken_from = self.taken_from or task.claim
        return task.claim == self.taken_from and (self.take_over or self._left_behind(plan, task))

    def _held_by_parallel_session(self, task: Entry) -> bool:
        """A new session carries on from an old one. Two that run side by side are rivals."""
        readers = task.claim_session or "", self.author().session or ""
        names = session_of(readers[0]), session_of(readers[1])
        if names[0] == names[1]:  # A session and its subagents share a task, but two subagents do not.
            siblings = readers[0] != readers[1] and not set(readers) & set(names)
            return siblings and time.time() - task.updated < LIVE_SECONDS
        holder, asker = (read_session(self.syncer.clone, name) if name else None for name in names)
        if holder is None or asker is None or holder[0].ended:
            return False
        last_step = max(holder[1], task.updated)
        return last_step > asker[0].started and time.time() - last_step < LIVE_SECONDS

    def _left_behind(self, plan: Plan, task: Entry) -> bool:
        """By the same agent as it went into a worktree, or by the same person in a place that is gone or quiet."""
        me = self.author()
        if task.owner == me.member:
            has_moved = task.worktree != me.worktree and works_for(me.session, task.claim_session)
            return has_moved or (task.worktree != MAIN_WORKTREE and not made_at(self.syncer.clone, task.worktree or ""))
        if person_of(task.owner or "") != person_of(me.member) or task.owner in presence.live_members(
            self.syncer.clone
        ):
            return False
        its_writes = [entry.updated for entry in plan.open_entries() if task.owner in (entry.author, entry.owner)]
        return time.time() - max(its_writes) > QUIET_SECONDS


def claim(
    syncer: Syncer,
    author: Callable[[], Author],
    reference: str | None,
    take_over: bool,
    in_checkout: InCheckout,
    precondition: Callable[[Draft], object],
) -> Outcome:
    """Uncontested, it takes two connections: a push and then a pull, or a pull and then a push."""
    claimant = _Claimant(syncer, author, reference, take_over, in_checkout, precondition, began=time.time())
    with suppress(RemoteError, Busy):
        for attempt in range(_ATTEMPTS if syncer.store.uses_a_remote else 0):
            if attempt or not claimant.looks_free():
                syncer.pull_since(claimant.began)
            if outcome := claimant.attempt():
                return outcome
    return syncer.store.write(author, claimant.claim_here)[1]


def _win(syncer: Syncer, operation: Operation, expected: str | None = None, pull_after: bool = True) -> bool:
    """The claim travels inside its ref, so a crash before it is logged loses nothing."""
    key, content = operation["key"], log.files([encode(operation).encode()], log.Log(), [])
    if not swap(syncer, _ref_for(key), content, expected, pull_after):
        return False
    replaced = [other for other in syncer.store.read(Index.unlogged) if other["key"] == key and other != operation]
    syncer.store.append([*replaced, operation])
    return True


def _yield_to_earlier(draft: Draft, ours: Operation, to_any: bool = False) -> Entry | None:
    """A free ref does not prove a free task: it may have ended, or the remote may have lost its holder's ref.

    `to_any` also yields to a provisional claim, as a look before the swap would have.
    """
    task = draft.get("task", ours["key"])
    rivals = heads(in_order(draft.operations("task", ours["key"])), "status")
    if task and task.status == "retired" and rivals == [ours]:  # Or the retirement would give way to it.
        return draft.put(task.name, {"status": "open", "owner": None, "worktree": None})
    finishes = [rival for rival in rivals if rival["set"]["status"] == "done"]
    held = [rival for rival in rivals if rival["set"]["status"] == "doing" and rival["set"] != ours["set"]]
    earlier = finishes or [rival for rival in held if to_any or rival["set"].get("confirmed")]
    # Also where the finish wins the fold: or it would be taken to have come second, and give way.
    must_yield = task and (task.claim == ours["id"] or (finishes and ours in rivals))
    return draft.put(("task", ours["key"]), crossings.status_of(earlier[0])) if earlier and must_yield else task


def settle(syncer: Syncer) -> None:
    """Log our claims that a crash left in their refs alone, and confirm those made offline."""
    store, me = syncer.store, syncer.store.member
    unlogged, provisional = store.read(lambda plan: (plan.unlogged(), _provisional(plan, me)))
    if ours := [operation for operation in unlogged if operation["by"] == me]:
        store.append(ours)
    for made in provisional[:_CONFIRMATIONS_A_ROUND]:
        author = Author(me, made["set"].get("worktree") or ".", made["source"], made.get("session"))
        author = replace(author, written_from=made.get("worktree"))
        with suppress(Refusal, files.Taken):
            _confirm(syncer, author, made["key"])


def _confirm(syncer: Syncer, author: Author, key: str) -> None:
    draft, _ = syncer.store.draft(lambda: author, lambda draft: tasks.claim(draft, key, confirmed=True))
    if _win(syncer, draft.written[-1]):
        syncer.store.write(
            lambda: replace(author, session=None), lambda later: _yield_to_earlier(later, draft.written[-1])
        )


def _provisional(plan: Index, member: str) -> list[Operation]:
    held = [task for task in plan.held_by(member) if not task.confirmed]
    return [operation for task in held for operation in plan.operations(*task.name) if operation["id"] == task.claim]


def free_ended(syncer: Syncer) -> None:
    """Delete the refs of claims that are over. Call it only when our log, which may be what ended them, is sent."""
    store, made = syncer.store, recorded(syncer.store)
    over = store.read(lambda plan: [place for place, op in made.items() if _ours_to_free(plan, op, store.member)])
    if over and not syncer.has_unsent():
        syncer.push_quietly({ref: Update(None, oid) for ref, oid in over})


def recorded(store: Store) -> dict[tuple[str, str], Operation]:
    """The claims on the remote, by their refs there and those refs' commits."""
    made = {}
    with store.repository.objects() as objects:
        for name, tip in store.repository.refs(log.CLAIMS).items():
            with suppress(BadOperation, StopIteration):
                made[remote.CLAIMS + name, tip] = parse(next(log.lines(objects, log.read(objects, tip))))
    return made


def _ours_to_free(plan: Index, made: Operation, member: str) -> bool:
    task = plan.get(made["kind"], made["key"])
    if task is None or task.status == "doing" or made in plan.unlogged():
        return False
    return member in (made["by"], in_order(plan.operations(*task.name))[-1]["by"])


def win_the_day(syncer: Syncer, job: str, today: date) -> bool:
    """Whether this clone is the one of the whole team that does a daily job today."""
    store, ref = syncer.store, _ref_for(job, "daily")
    if store.is_local:
        path, day = syncer.clone.path(f"{job}.day"), today.isoformat().encode()
        is_due = files.read_bytes(path) != day
        files.replace(path, day)
        return is_due
    try:
        with syncer.locked(patience=syncer.timeout):
            syncer.pull()
            last = syncer.mirrored(ref)
            with store.repository.objects() as objects:
                stamp = (last and objects.read(f"{last}:day", "blob", 200)) or b""
            # Tomorrow too, for a teammate whose clock is a little ahead at midnight.
            if stamp[:10].decode(errors="replace") in (today.isoformat(), (today + timedelta(days=1)).isoformat()):
                return False
            mark = f"{today.isoformat()} {store.member} {os.urandom(8).hex()}\n".encode()
            return swap(syncer, ref, {**log.files([], log.Log(), []), "day": mark})
    except (RemoteError, Busy, files.Taken):
        return False


class _Swap(NamedTuple):
    """A swap that waits for the sync lock. It lies in a file, so that whoever gets the lock can push it with theirs."""

    name: str
    ref: str
    expected: str
    content: dict[str, str]
    pull_after: bool


def _swap_file(clone: Clone, ref: str) -> str:
    return clone.path(f"{SESSIONS}/{ref.rpartition('/')[2]}.offer")


def _result_file(clone: Clone, waiting: _Swap) -> str:
    return clone.path(f"{SESSIONS}/{waiting.name}.result")


def swap(
    syncer: Syncer, ref: str, content: dict[str, bytes], expected: str | None = None, pull_after: bool = True
) -> bool:
    """Move the ref from `expected`, by default from where our last pull saw it. `pull_after` pulls after a win.

    Raises RemoteError unless it is clear who won, and files.Taken if this clone is already swapping that ref.
    """
    texts = {name: data.decode() for name, data in content.items()}
    ours = _Swap(os.urandom(8).hex(), ref, syncer.mirrored(ref) if expected is None else expected, texts, pull_after)
    path = _result_file(syncer.clone, ours)
    with _queued(syncer.clone, ours), syncer.locked(patience=3 * syncer.timeout):
        if not os.path.exists(path):
            _send(syncer, [*({other.ref: other for other in _waiting(syncer.clone)} | {ref: ours}).values()])
        result = files.read_json(path)
        files.remove(path)
    if "trouble" in result:
        raise RemoteError(result["trouble"], result["detail"])
    return bool(result.get("won"))


@contextmanager
def _queued(clone: Clone, ours: _Swap) -> Iterator[None]:
    path = _swap_file(clone, ours.ref)
    with files.locked(path, patience=0.05) as lock:  # Whoever lists the swaps holds it for a moment.
        os.ftruncate(lock, 0)
        os.pwrite(lock, json.dumps(ours._asdict()).encode(), 0)
        try:
            yield
        finally:
            files.remove(path)


def _waiting(clone: Clone) -> Iterator[_Swap]:
    for path in map(str, Path(clone.path(SESSIONS)).glob("*.offer")):
        with suppress(TypeError):  # It is still being written, and its maker will send it.
            each = _Swap(**files.read_json(path))
            if files.is_locked(path) and not os.path.exists(_result_file(clone, each)):
                yield each


def _send(syncer: Syncer, swaps: list[_Swap]) -> None:
    updates = {
        each.ref: Update(syncer.loose_commit({n: text.encode() for n, text in each.content.items()}), each.expected)
        for each in swaps
    }
    failure = {}
    try:
        syncer.send(updates, may_lose=True)
    except RemoteError as error:  # It has pulled, so the refs show which of them got through.
        failure = {} if error.outdated else {"trouble": error.trouble, "detail": error.detail}
        won = {ref for ref, update in updates.items() if syncer.mirrored(ref) == update.oid}
    else:
        won = set(updates)
        if any(each.pull_after for each in swaps):
            with suppress(RemoteError):
                syncer.pull()
    for each in swaps:
        files.write_json(_result_file(syncer.clone, each), {"won": True} if each.ref in won else failure)
