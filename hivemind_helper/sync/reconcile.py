"""After a fetch: keeping teammates' logs, squaring our own with its ref, and settling statuses that crossed."""

from collections.abc import Callable
from functools import partial

from hivemind_helper.clone import files
from hivemind_helper.clone.git import Objects
from hivemind_helper.clone.pulse import URGENT
from hivemind_helper.plan import crossings
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.operation import Operation
from hivemind_helper.store import identity, log
from hivemind_helper.store.store import COLLECT, Store

_MAX_KEPT_PER_MEMBER = 8
_YIELD_SECONDS = 20  # in which a claim that came too late has said so


def kept_versions(store: Store) -> dict[str, dict[str, str]]:
    """By member, then by ref. There is more than one only while no version holds all that the others do."""
    kept: dict[str, dict[str, str]] = {}
    for slot, tip in store.repository.refs(log.KEPT).items():
        kept.setdefault(slot.rpartition("/")[0], {})[log.KEPT + slot] = tip
    return kept


class Keeper:
    """Holds on to the furthest version of each log, so that a deleted or rewound ref costs readers nothing."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._already_covered: dict[str, str] = {}  # by member: a rewound tip that need not be read again

    def keep(self) -> None:
        kept = kept_versions(self._store)
        me, updates = self._store.member, dict[str, str | None]()
        with self._store.repository.objects() as objects:
            for member, tip in self._store.repository.refs(log.PEERS).items():
                versions = kept.get(member, {})
                if member == me or "/" in member or tip in versions.values():
                    continue
                if not versions or self._already_covered.get(member) != tip:
                    updates |= self._updates(objects, member, tip, versions)
        self._store.repository.update_refs(updates)

    def _updates(self, objects: Objects, member: str, tip: str, versions: dict[str, str]) -> dict[str, str | None]:
        repository, new = self._store.repository, log.read(objects, tip)
        replaced = []
        for name, version in versions.items():
            old = log.read(objects, version)
            if new.generation > old.generation and new.count >= old.count:
                files.touch(self._store.clone.path(COLLECT))
                replaced.append(name)
            elif old.problem or (not new.problem and _extends(new, old) and repository.is_ancestor(version, tip)):
                replaced.append(name)
            elif new.generation >= old.generation and log.by_id(objects, old).keys() <= log.by_id(objects, new).keys():
                files.touch(self._store.clone.path(COLLECT))  # A restored copy has no history, and no purged text.
                replaced.append(name)
            elif not new.problem and new.count <= old.count and _superseded(self._store, tip, new, version, old):
                self._already_covered[member] = tip
                return {}
        slots = [f"{log.KEPT}{member}/{number}" for number in range(_MAX_KEPT_PER_MEMBER)]
        free = [*replaced, *(slot for slot in slots if slot not in versions), slots[-1]]
        return {**dict.fromkeys(replaced), free[0]: tip}


def _extends(new: log.Log, old: log.Log) -> bool:
    """A writer only ever changes its last segment."""
    full = list(old.segments.items())[:-1]
    return new.count >= old.count and old.segments.keys() <= new.segments.keys() and set(full) <= new.segments.items()


def _superseded(store: Store, tip: str, new: log.Log, version: str, old: log.Log) -> bool:
    return new.generation < old.generation or store.repository.is_ancestor(tip, version)


def square_own_log(store: Store) -> str | None:
    """Make our log one that can be pushed. Returns the remote commit that the push must replace, if any."""
    if (me := identity.stored(store.clone)) is None:
        return None
    ours, theirs = map(store.repository.tip, (log.OWN, log.PEERS + me.member))
    behind = theirs is None or theirs == ours or (ours and store.repository.is_ancestor(theirs, ours))
    replace = None if behind or theirs is None else _resolve(store, theirs, me.refilling)
    if me.refilling and store.member == me.member:
        me.refilling = False
        me.save(store.clone)
        store.scrub_again()
    return replace


def _resolve(store: Store, theirs: str, refilling: bool) -> str | None:
    with store.locked(), store.repository.objects() as objects:
        ours = store.repository.tip(log.OWN)
        our_lines = list(log.lines(objects, log.read(objects, ours)))
        their_log = log.read(objects, theirs)
        their_ids = {log.line_id(line) for line in log.lines(objects, their_log)}
        if not their_log.problem and (refilling or ours is None):
            extra = [line for line in our_lines if log.line_id(line) not in their_ids]
            log.restart_from(store.repository, theirs, extra, store.committer)
        elif their_ids <= {log.line_id(line) for line in our_lines} and their_log.problem != "newer format":
            return theirs  # We have rewritten our log for a purge, or someone put rubbish on our ref.
        else:
            # A copy of this clone writes under our name. It may keep it: our log goes on under a new one.
            identity.renew(store.clone, store.user_name)
    return None


def settle_crossings(store: Store, has_unsent: Callable[[], bool]) -> None:
    """A finish or a retirement gives way to a confirmed claim that it had not seen. Only the clones involved say so."""
    keys, unlogged = store.read(lambda plan: (plan.misjudged_tasks(), plan.unlogged()))
    had_unsent = bool(keys) and has_unsent()
    for key in keys:
        # No session, since every agent of this clone is to hear of it.
        author = partial(Author, store.member, store.clone.worktree)
        draft, _ = store.write(author, partial(_settle, key=key, unlogged=unlogged, has_unsent=had_unsent))
        if draft.written:
            files.touch(store.clone.path(URGENT))


def _settle(draft: Draft, key: str, unlogged: list[Operation], has_unsent: bool) -> None:
    correction, member = crossings.correction(in_order(draft.operations("task", key))), draft.author.member
    if correction is None:
        return
    winner = correction.winner
    involved = {name for write in correction.crossed for name in (write["by"], write["set"].get("owner"))}
    # A claim that is in its ref alone may yet yield to what reached the remote before it did.
    came_first = winner["by"] != member and (has_unsent or draft.now - winner["at"] > _YIELD_SECONDS)
    if member in involved and (winner not in unlogged or came_first):
        draft.put(("task", key), correction.fields, reason=correction.reason)
