"""From refs to the index. Our own operations and everyone else's take this one path."""

import gc
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from hivemind_helper.clone.git import BareRepository, Objects
from hivemind_helper.plan import crossings
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.fold import fold_history
from hivemind_helper.plan.history import edits, heads, in_order, purged_ids
from hivemind_helper.plan.member import is_member, person_of
from hivemind_helper.plan.operation import PLAN_KINDS, Name, Operation
from hivemind_helper.plan.schema import BadOperation, parse
from hivemind_helper.plan.text import clean_key
from hivemind_helper.store import changes, log, news, state
from hivemind_helper.store.index import Index
from hivemind_helper.store.records import Loss, News
from hivemind_helper.store.viewpoint import Viewpoint

Progress = Callable[[str], None]
# Past this many changed entries, a new briefing serves a reader better than the list.
_MAX_LISTED_CHANGES = 300
_PROGRESS_EVERY = 10_000
_KEEP_PARSED_BYTES = 36 * 1024 * 1024


@dataclass
class Ingested:
    news: list[News] = field(default_factory=list)
    too_many: bool = False
    purged: bool = False


def people_with_refs(refs: Iterable[str], member: str) -> list[str]:
    """Those who have a log or share their presence, and this clone's person."""
    members = {ref.split("/")[2] for ref in refs if ref.startswith((log.KEPT, log.LIVE))}
    return sorted({person_of(name) for name in (*members, member) if name and is_member(name)})


def ingest(
    index: Index,
    repository: BareRepository,
    moved: dict[str, str],
    viewpoint: Viewpoint,
    progress: Progress,
    people: Sequence[str],
    seen_anew: Sequence[Name],
) -> Ingested:
    """Read what is new in these refs, and refold the entries that it names or `seen_anew`. The caller commits."""
    gc.disable()  # Operations hold no cycles, and collecting among so many takes a third of a large ingest's time.
    try:
        return _ingest(index, repository, moved, viewpoint, progress, people, seen_anew)
    finally:
        gc.enable()


def _ingest(
    index: Index,
    repository: BareRepository,
    moved: dict[str, str],
    viewpoint: Viewpoint,
    progress: Progress,
    people: Sequence[str],
    seen_anew: Sequence[Name],
) -> Ingested:
    member = viewpoint.member
    is_a_rebuild, misjudged = not index.has_operations(), set(index.misjudged_tasks())
    crossed = {entry.name for entry in index.crossed_entries()}
    reader = _Reader(index, progress)
    with repository.objects() as objects:
        # Logs first: a claim that is already in one then never counts as unlogged.
        for name in sorted(moved, key=lambda name: name.startswith(log.CLAIMS)):
            reader.read(objects, name, moved[name])
    result = Ingested(too_many=len(reader.arrived) > _MAX_LISTED_CHANGES)
    changed: list[tuple[Entry | None, Entry, list[Operation], Loss | None]] = []
    with_code: list[tuple[Entry, list[Operation]]] = []
    readdressed = index.see_among([*people], map(person_of, reader.writers))
    now, here, team = time.time(), index.here, index.team()
    if reader.count >= _PROGRESS_EVERY:
        progress(f"Folding {len(reader.arrived):,} entries")
    for entry_name, ids in ({name: set[str]() for name in (*readdressed, *seen_anew)} | reader.arrived).items():
        before = None if result.too_many else index.get(*entry_name)
        stored = list(reader.parsed.pop(entry_name, {}).values()) or index.operations(*entry_name)
        history = in_order(stored)
        if len(history) < len(stored):
            index.set_skipped(":".join(entry_name), "", [("cycle of parents", len(stored) - len(history))])
        result.purged |= _apply_purges(index, history)
        entry = fold_history(history)
        if entry is None:
            index.drop_entry(entry_name)
            index.put_published(entry_name, [])
            continue
        entry.see_from(here, viewpoint.on)
        entry.see_among(team)
        index.put_entry(entry, state.card_of(index, entry, member, now))
        crossed = crossed | {entry.name} if entry.successors else crossed - {entry.name}
        if changes.is_followed(entry, history):
            with_code.append((entry, history))
        loss = state.loss_of(entry, history, member) if entry.kind == "task" else None
        if entry.kind == "task":
            index.put_loss(entry.key, min(entry.updated, now), loss)
            # Only as a status arrives: the team has long since gone on from whatever a rebuild finds.
            has_moved = not is_a_rebuild and any(
                each["id"] in ids for field in ("status", "retired") for each in heads(history, field)
            )
            if (has_moved or entry.key in misjudged) and crossings.correction(history):
                misjudged.add(entry.key)
            else:
                misjudged.discard(entry.key)
        if not result.too_many and (new := [operation for operation in edits(history) if operation["id"] in ids]):
            changed.append((before, entry, new, loss))
    index.put_misjudged_tasks(misjudged)
    open_beside = _flag_crossings(index, crossed, member, now)
    if result.purged:  # A change's record holds the text of the entry that it replaced.
        with_code += [(entry, in_order(index.operations(*entry.name))) for entry in index.with_changes()]
    tasks = news.OpenTasks(index)
    for entry, history in with_code:  # Once the entries that it replaces are there too.
        index.put_published(entry.name, changes.published(index, entry, history, viewpoint, now))
        if not result.too_many:
            index.revise_news(entry.kind, clean_key(entry.key), partial(news.with_its_code_now, index, entry, tasks))
    for before, entry, new, loss in sorted(changed, key=lambda item: item[2][-1]["at"]):
        entry.open_beside = open_beside.get(entry.name, [])
        result.news.append(news.news_of(index, before, entry, new, member, tasks, loss))
    return result


def _flag_crossings(index: Index, crossed: set[Name], member: str, now: float) -> dict[Name, list[str]]:
    """This follows from several entries, so it comes once all are folded."""
    if not (crossed or index.crossed_entries()):
        return {}
    index.put_crossed_entries(crossed)
    found = crossings.open_beside(index, index.crossed_entries())
    flagged = [entry for kind in PLAN_KINDS for entry in index.open_with(kind, "open_beside")]
    for entry in filter(None, (*flagged, *(index.get(*name) for name in found))):
        entry.open_beside = found.get(entry.name, [])
        index.put_entry(entry, state.card_of(index, entry, member, now))
    return found


def _apply_purges(index: Index, history: list[Operation]) -> bool:
    purged = purged_ids(history)
    blanked = [operation for operation in history if operation["id"] in purged and index.blank(operation)]
    return bool(blanked)


class _Reader:
    def __init__(self, index: Index, progress: Progress) -> None:
        self._index, self._progress = index, progress
        self._unlogged = {operation["id"] for operation in index.unlogged()}
        self.arrived: dict[Name, set[str]] = {}
        self.writers: set[str] = set()
        self.count = 0
        # An empty index holds only what we read now, so that need not be parsed twice, as far as memory allows.
        self.parsed: dict[Name, dict[str, Operation]] = {}
        self._room = 0 if index.has_operations() else _KEEP_PARSED_BYTES

    def read(self, objects: Objects, name: str, tip: str) -> None:
        known, current = self._index.segments(name), log.read(objects, tip)
        if known.keys() - current.segments.keys():  # Rewritten, so start again.
            self._index.drop_source(name)
            known = {}
        self._index.set_skipped(name, "", [(current.problem, 1)] if current.problem else [])
        allowance, seen = log.MAX_LOG_BYTES, set()
        for part, oid in current.segments.items():
            if known.get(part) == oid or oid in seen:
                continue
            seen.add(oid)
            lines = log.segment(objects, oid) if allowance > 0 else None
            allowance -= log.MAX_SEGMENT_BYTES if lines is None else sum(map(len, lines))
            problems = Counter(["oversized segment"]) if lines is None else self._add(lines, name)
            self._index.set_skipped(name, part, problems.items())
        self._index.set_source(name, tip, current.segments)

    def _add(self, lines: list[bytes], source: str) -> Counter[str]:
        problems: Counter[str] = Counter()
        logged = not source.startswith(log.CLAIMS)
        for line in lines:
            try:
                operation = parse(line)
            except BadOperation as error:
                problems[str(error)] += 1
                continue
            if logged and operation["id"] in self._unlogged:
                self._index.mark_logged(operation["id"])
            if self._index.add_operation(operation, line, logged):
                self._note((operation["kind"], operation["key"]), operation, len(line))
                self.count += 1
                if self.count % _PROGRESS_EVERY == 0:
                    self._progress(f"Read {self.count:,} operations")
        return problems

    def _note(self, name: Name, operation: Operation, size: int) -> None:
        self._room -= size
        if self._room > 0:
            self.parsed.setdefault(name, {})[operation["id"]] = operation
        else:
            self.parsed.pop(name, None)
        self.writers.add(operation["by"])
        self.arrived.setdefault(name, set()).add(operation["id"])
