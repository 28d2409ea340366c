"""Exactly one winner, by compare-and-swap on a ref of the remote."""

import hashlib
import os
import time
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from hivemind_helper.clone import files
from hivemind_helper.clone.session import LIVE_SECONDS, read_session, session_of
from hivemind_helper.errors import Refusal
from hivemind_helper.plan import crossings, tasks
from hivemind_helper.plan.dependencies import InCheckout
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.editing import Outcome
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.history import heads, in_order
from hivemind_helper.plan.lookup import Plan, find
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import Operation, encode
from hivemind_helper.plan.schema import BadOperation, parse
from hivemind_helper.store import log
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import Store
from hivemind_helper.sync import presence, remote
from hivemind_helper.sync.remote import RemoteError, Update, mirror_of
from hivemind_helper.sync.swaps import offer_file, swap
from hivemind_helper.sync.syncer import Busy, Syncer

QUIET_SECONDS = 1800
_ATTEMPTS = 30  # With no key, each lost race moves on to the next ready task.
_CONFIRMATIONS_A_ROUND = 3
_RECENT_SECONDS = 10  # how old the cache may be for a claim to start with its push


def ref_for(subject: str) -> str:
    """Hashed, since a key may hold anything, and the ref `a` would block `a/b`."""
    return remote.CLAIMS + hashlib.sha256(subject.encode()).hexdigest()[:32]


class _Rights:
    """Who may take a held task, and which code they have."""

    def __init__(
        self,
        syncer: Syncer,
        author: Callable[[], Author],
        take_over: bool,
        in_checkout: InCheckout,
        precondition: Callable[[Draft], object],
    ) -> None:
        self._in_checkout, self._precondition = in_checkout, precondition
        self._clone, self._author, self._take_over = syncer.clone, author, take_over
        self._taken_from: str | None = None

    def claim(self, draft: Draft, reference: str | None, confirmed: bool, passed_over: Container[str] = ()) -> Outcome:
        self._precondition(draft)
        return tasks.claim(
            draft,
            reference,
            confirmed=confirmed,
            may_take=self._may_take,
            passed_over=passed_over,
            in_checkout=self._in_checkout,
        )

    def is_ours(self, task: Entry) -> bool:
        return tasks.is_held_by(task, self._author()) and not self._held_by_parallel_session(task)

    def _may_take(self, plan: Plan, task: Entry) -> bool:
        if self.is_ours(task):
            return True
        # Of two take-overs at once, the loser must not go on to take the task from the winner.
        self._taken_from = self._taken_from or task.claim
        return task.claim == self._taken_from and (self._take_over or self._left_behind(plan, task))

    def _held_by_parallel_session(self, task: Entry) -> bool:
        """A new session carries on from an old one. Two that run side by side are rivals."""
        readers = task.claim_session or "", self._author().session or ""
        names = session_of(readers[0]), session_of(readers[1])
        if names[0] == names[1]:  # A session and its subagents share a task, but two subagents do not.
            siblings = readers[0] != readers[1] and not set(readers) & set(names)
            return siblings and time.time() - task.updated < LIVE_SECONDS
        holder, asker = (read_session(self._clone, name) if name else None for name in names)
        if holder is None or asker is None or holder[0].ended:
            return False
        last_step = max(holder[1], task.updated)
        return last_step > asker[0].started and time.time() - last_step < LIVE_SECONDS

    def _left_behind(self, plan: Plan, task: Entry) -> bool:
        """By the same person, in a clone that has gone quiet or a worktree that has been removed."""
        me = self._author()
        if task.owner == me.member:
            gone = not os.path.isdir(f"{self._clone.common_dir}/worktrees/{task.worktree}")
            return gone and task.worktree != "."
        if person_of(task.owner or "") != person_of(me.member) or task.owner in presence.live_members(self._clone):
            return False
        its_writes = [entry.updated for entry in plan.open_entries() if task.owner in (entry.author, entry.owner)]
        return time.time() - max(its_writes) > QUIET_SECONDS


def claim(
    syncer: Syncer,
    author: Callable[[], Author],
    reference: str | None,
    take_over: bool,
    in_checkout: InCheckout = lambda _: False,
    precondition: Callable[[Draft], object] = lambda _: None,
) -> Outcome:
    """Uncontested, it takes two connections: a push and then a pull, or a pull and then a push."""
    rights = _Rights(syncer, author, take_over, in_checkout, precondition)
    asked, passed_over = time.time(), set[str]()
    with suppress(RemoteError, Busy):
        for attempt in range(_ATTEMPTS):
            if attempt or not _looks_free(syncer, reference, author):
                syncer.pull_since(asked)
            if outcome := _try_claim(syncer, author, reference, rights, asked, passed_over):
                return outcome
    return syncer.store.write(author, lambda draft: _claim_provisionally(draft, reference, rights))[1]


def _looks_free(syncer: Syncer, reference: str | None, author: Callable[[], Author]) -> bool:
    fetch = syncer.store.health().fetch
    if fetch.trouble or abs(time.time() - fetch.succeeded) >= _RECENT_SECONDS:
        return False

    def wanted(plan: Plan) -> list[Entry]:
        return tasks.on_offer(plan, author())[:1] if reference is None else [find(plan, reference, "task")]

    with suppress(Refusal):
        found = syncer.store.read(wanted)
        return any(task.status == "open" and not syncer.mirrored(ref_for(f"task:{task.key}")) for task in found)
    return False


def _claim_provisionally(draft: Draft, reference: str | None, rights: _Rights) -> Outcome:
    if reference and (task := find(draft, reference, "task")).confirmed and rights.is_ours(task):
        return Outcome("Already yours:", task)
    return rights.claim(draft, reference, confirmed=False)


def _try_claim(
    syncer: Syncer,
    author: Callable[[], Author],
    reference: str | None,
    rights: _Rights,
    asked: float,
    passed_over: set[str],
) -> Outcome | None:
    """None after a lost race. The next attempt then meets the winner's claim."""
    store, unchecked = syncer.store, not syncer.has_looked_since(asked)
    seen = store.repository.refs()  # Before the draft, so that a claim that arrives after it spoils the swap.
    draft, outcome = store.draft(author, lambda d: rights.claim(d, reference, confirmed=True, passed_over=passed_over))
    operation, key = draft.written[-1], outcome.entry.key
    held, ref = store.read(lambda plan: plan.get("task", key)), ref_for(f"task:{key}")
    if held and held.confirmed and rights.is_ours(held) and draft.author.session in (None, held.claim_session):
        return Outcome("Already yours:", held)
    try:
        won = _win(syncer, operation, seen.get(mirror_of(ref), ""), unchecked)
    except files.Taken:  # A parallel claim in this clone is after it. Go for another, or see how that one ends.
        if key in passed_over:
            with files.locked(offer_file(syncer.clone, ref), 3 * syncer.timeout, Busy()):
                return None
        passed_over.add(key)
        return _try_claim(syncer, author, reference, rights, asked, passed_over)
    task = store.write(author, lambda draft: _yield_to_earlier(draft, operation, to_any=unchecked))[1] if won else None
    return replace(outcome, entry=task) if task and task.claim == operation["id"] else None


def _win(syncer: Syncer, operation: Operation, expected: str | None = None, look_again: bool = True) -> bool:
    """The claim travels inside its ref, so a crash before it is logged loses nothing."""
    key, content = operation["key"], log.files([encode(operation).encode()], log.Log(), [])
    if not swap(syncer, ref_for(f"task:{key}"), content, expected, look_again):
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
        syncer.tidy_remote({ref: Update(None, oid) for ref, oid in over})


def recorded(store: Store) -> dict[tuple[str, str], Operation]:
    """The claims on the remote, by their refs there and those refs' commits."""
    made = {}
    with store.repository.objects() as objects:
        for name, ref in store.repository.refs().items():
            if name.startswith(log.CLAIMS):
                with suppress(BadOperation, StopIteration):
                    operation = parse(next(log.lines(objects, log.read(objects, ref))))
                    made[remote.CLAIMS + name.removeprefix(log.CLAIMS), ref] = operation
    return made


def _ours_to_free(plan: Index, made: Operation, member: str) -> bool:
    task = plan.get(made["kind"], made["key"])
    if task is None or task.status == "doing" or made in plan.unlogged():
        return False
    return member in (made["by"], in_order(plan.operations(*task.name))[-1]["by"])


def win_the_day(syncer: Syncer, job: str, today: date) -> bool:
    """Whether this clone is the one of the whole team that does a daily job today."""
    store, ref = syncer.store, ref_for(f"daily:{job}")
    try:
        with syncer.locked(patience=syncer.timeout):
            syncer.pull()
            last = store.repository.refs().get(mirror_of(ref))
            with store.repository.objects() as objects:
                stamp = (last and objects.read(f"{last}:day", "blob", 200)) or b""
            # Tomorrow too, for a teammate whose clock is a little ahead at midnight.
            if stamp[:10].decode(errors="replace") in (today.isoformat(), (today + timedelta(days=1)).isoformat()):
                return False
            mark = f"{today.isoformat()} {store.member} {os.urandom(8).hex()}\n".encode()
            return swap(syncer, ref, {**log.files([], log.Log(), []), "day": mark})
    except (RemoteError, Busy, files.Taken):
        return False
