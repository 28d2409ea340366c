"""After a fetch: keeping teammates' logs whatever the remote does to them, and squaring our own with its ref."""

from hivemind_helper.clone import files
from hivemind_helper.clone.git import Objects
from hivemind_helper.store import identity, log
from hivemind_helper.store.store import COLLECT, Store

_MAX_KEPT_PER_MEMBER = 8


def kept_versions(refs: dict[str, str]) -> dict[str, dict[str, str]]:
    """By member. There is more than one only while no version holds all that the others do."""
    kept: dict[str, dict[str, str]] = {}
    for name, ref in refs.items():
        if name.startswith(log.KEPT):
            kept.setdefault(name.removeprefix(log.KEPT).rpartition("/")[0], {})[name] = ref
    return kept


class Keeper:
    """Holds on to the furthest version of each log, so that a deleted or rewound ref costs readers nothing."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._already_covered: dict[str, str] = {}

    def keep(self, refs: dict[str, str]) -> None:
        kept = kept_versions(refs)
        me, updates = self._store.member, dict[str, str | None]()
        with self._store.repository.objects() as objects:
            for name, tip in refs.items():
                member = name.removeprefix(log.PEERS)
                versions = kept.get(member, {})
                if member in (name, me) or "/" in member or tip in versions.values():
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


def square_own_log(store: Store, refs: dict[str, str]) -> str | None:
    """Make our log one that can be pushed. Returns the remote commit that the push must replace, if any."""
    me, ours, theirs = identity.stored(store.clone), refs.get(log.OWN), refs.get(log.PEERS + store.member)
    if me is None:
        return None
    behind = theirs is None or theirs == ours or (ours and store.repository.is_ancestor(theirs, ours))
    replace = None if behind or theirs is None else _resolve(store, theirs, me.refilling)
    if me.refilling and store.member == me.member:
        me.refilling = False
        me.save(store.clone)
        store.scrub_again()
    return replace


def _resolve(store: Store, theirs: str, refilling: bool) -> str | None:
    with store.locked(), store.repository.objects() as objects:
        ours = store.repository.refs().get(log.OWN)
        our_lines = list(log.lines(objects, log.read(objects, ours))) if ours else []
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
