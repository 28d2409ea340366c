"""Keeping this clone's footprints until their work has ended, and reading teammates' from their presence refs."""

import time
import zlib
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypedDict, cast

from pydantic_core import SchemaValidator, ValidationError
from pydantic_core import core_schema as schema

from hivemind_helper.clone import files
from hivemind_helper.clone.heads import is_half_done, line_id
from hivemind_helper.clone.location import Clone, worktrees
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.clone.stamps import FOOTPRINTS
from hivemind_helper.code import outline
from hivemind_helper.code.breaks import read
from hivemind_helper.code.breaks.impact import read_checkout
from hivemind_helper.code.diffs import MAX_FILES
from hivemind_helper.code.footprint import (
    MAX_BREAKS,
    MAX_COMMITS,
    MAX_EDITS,
    MAX_FORKS,
    Footprint,
    footprint,
    forks_of,
    line_of,
    on_host,
)
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.plan.member import is_member
from hivemind_helper.plan.operation import FORMAT, Landing, encode
from hivemind_helper.plan.schema import COMMIT, ID, TIME, TRACES, record, text
from hivemind_helper.store import detected, log
from hivemind_helper.store.store import Store

FILE = FOOTPRINTS  # ours in the clone, and anyone's in a presence commit
ENDED = "ended.json"  # the footprints, anyone's, whose work has been merged or abandoned
_MAX_LINES = 8
_MAX_BYTES = 512 * 1024
_MAX_USES = _MAX_LANDED = 100
_MAX_CHANGES_FIELD = 50  # Earlier releases reject a whole file with more in `changes`, so `more_changes` has the rest.


class Shared(TypedDict):
    lines: list[Footprint]
    landed: dict[str, Landing]  # what has become of its member's detected changes, for clones of other repositories


@cache
def _validator() -> SchemaValidator:
    number, name = schema.int_schema(ge=0, le=2**31), text(500)
    edit = schema.tuple_schema([number, number, number, text(16), text(16)])
    file = record(
        {"path": name, "source": name, "blob": COMMIT, "edits": schema.list_schema(edit, max_length=MAX_EDITS)},
        {"slots": schema.list_schema(text(16), max_length=20)},
    )
    listed = schema.list_schema(file, max_length=MAX_FILES)
    line = {
        **dict.fromkeys(("repository", "branch", "worktree"), name),
        **dict.fromkeys(("base", "head"), COMMIT),
        **dict.fromkeys(("pushed", "cut"), schema.bool_schema()),
        "tasks": schema.list_schema(name, max_length=10),
        "at": TIME,
        "files": listed,
        "traces": TRACES,
    }
    change = {**dict.fromkeys(("key", "kind", "how", "old", "new", "now", "path", "source"), name), "traces": TRACES}
    optional = {
        "name": name,
        "on_host": name,
        "borrowed": schema.bool_schema(),
        "commits": schema.list_schema(COMMIT, max_length=MAX_COMMITS),
        "forks": schema.dict_schema(COMMIT, listed, max_length=MAX_FORKS),
        **dict.fromkeys(("changes", "more_changes"), schema.list_schema(record(change, {}), max_length=MAX_BREAKS)),
        "uses": schema.list_schema(name, max_length=_MAX_USES),
    }
    lines = schema.list_schema(record(line, optional), max_length=4 * _MAX_LINES)
    landed = schema.dict_schema(ID, schema.literal_schema(["merged", "abandoned", "reverted"]), max_length=_MAX_LANDED)
    only_ours = {"outlines": lines, "on_the_host": schema.list_schema(COMMIT)}
    return SchemaValidator(
        record({"format": schema.literal_schema([FORMAT]), "lines": lines}, {"landed": landed, **only_ours})
    )


def _validated(data: bytes) -> dict[str, Any]:
    try:
        return _validator().validate_json(data) if data else {}
    except ValidationError:
        return {}


def _parsed(data: bytes) -> Shared:
    shared = _validated(data)
    for line in shared.get("lines", ()):
        if more := line.pop("more_changes", None):
            line["changes"] = [*line.get("changes", ()), *more][:MAX_BREAKS]
    lines = cast(list[Footprint], shared.get("lines", []))
    return {"lines": [e for e in lines if time.time() - e["at"] < KEEP_SECONDS], "landed": shared.get("landed", {})}


def _encoded(lines: list[Footprint], landed: Mapping[str, Landing]) -> bytes:
    """Without the oldest lines, if teammates would not read it whole."""

    def split(line: Footprint) -> object:
        first, more = line.get("changes", [])[:_MAX_CHANGES_FIELD], line.get("changes", [])[_MAX_CHANGES_FIELD:]
        return {**line, "changes": first, "more_changes": more} if more else line

    content = {"format": FORMAT, "lines": [*map(split, lines)], **({"landed": landed} if landed else {})}
    data = encode(content).encode(errors="replace") if lines or landed else b""
    return data if len(data) <= _MAX_BYTES else _encoded(lines[:-1], landed)


def _outlines(clone: Clone) -> tuple[dict[str, Footprint], set[str]]:
    """What may be sent of each of our lines, and which of their commits are pushed."""
    stored = _validated(files.read_bytes(clone.path(FILE)))
    return {line_of(line): line for line in stored.get("outlines", ())}, set(stored.get("on_the_host", ()))


def _mark(line: Footprint) -> str:
    """Stays the same for as long as its work does."""
    work = line_of(line), line["base"], line["traces"] or line["files"]
    return f"{zlib.crc32(repr(work).encode()):08x}"


def ours(clone: Clone) -> list[Footprint]:
    return _parsed(files.read_bytes(clone.path(FILE)))["lines"]


def theirs(store: Store) -> dict[str, list[Footprint]]:
    """By member."""
    return {member: shared["lines"] for member, shared in _from_teammates(store).items()}


def everyones(store: Store) -> dict[str, Shared]:
    """By member, this one included. Without work that has ended."""
    found = _from_teammates(store) | {store.member: Shared(lines=_with_uses(store.clone), landed={})}
    return {member: {**each, "lines": unended(store.clone, each["lines"])} for member, each in found.items()}


def _with_uses(clone: Clone) -> list[Footprint]:
    lines = {line_of(line): line for line in ours(clone)}
    for checkout in worktrees(clone) if lines else ():
        seen = read_checkout(checkout)
        if seen["used"] and (line := lines.get(line_id(seen["branch"], checkout.worktree))):
            line["uses"] = seen["used"][:_MAX_USES]
    return list(lines.values())


def _from_teammates(store: Store) -> dict[str, Shared]:
    tips, us = {}, store.member
    for name, tip in store.repository.refs().items():
        member = name.removeprefix(log.LIVE)
        if member not in (name, us) and is_member(member):
            tips[member] = tip

    def read_files(commits: list[str]) -> dict[str, bytes]:
        with store.repository.objects() as objects:
            return {commit: objects.read(f"{commit}:{FILE}", "blob", _MAX_BYTES) or b"" for commit in commits}

    known = MEMORY.recall_each((store.clone.home, FILE), tips.values(), read_files)
    return {member: _parsed(known[oid]) for member, oid in tips.items()}


def unended(clone: Clone, lines: Iterable[Footprint]) -> list[Footprint]:
    ended = files.read_json(clone.path(ENDED))
    return [line for line in lines if _mark(line) not in ended]


def outgoing(store: Store, conflicts: Iterable[str] = ()) -> tuple[bytes, int]:
    """Empty if there is nothing to share. With a checksum of what should not wait for the push budget."""
    (outlines, on_the_host), lines = _outlines(store.clone), list[Footprint]()
    for line in unended(store.clone, _with_uses(store.clone)):
        if safe := outlines.get(line_of(line)):
            lines.append({**safe, "uses": line["uses"]} if "uses" in line else safe)
    known = {each["id"]: each["code"] for each in detected.read_ledger(store.clone)["changes"]}
    own = {id_: code for id_, code in known.items() if code["member"] == store.member}
    # One with no line of work was only ever seen on the default branch, and so in no footprint.
    ended = [(id_, code["landing"]) for id_, code in own.items() if code["branch"] or code["worktree"]]
    ids = {detected.id_of(change) for line in lines for change in line.get("changes", ())}
    urgent = sorted([*ids, *conflicts, *(name for line in lines for name in line.get("uses", ()))])
    landed = dict([(id_, landing) for id_, landing in ended if landing and landing != "unmerged"][:_MAX_LANDED])
    data = _encoded(outline.with_stand_ins(lines, on_the_host, store.member), landed)
    return data, zlib.crc32(" ".join(urgent).encode(errors="replace"))


def update(work: RepoSnapshot, checkouts: list[Clone]) -> None:
    """The footprints of these worktrees, and of the lines that had one before: a footprint outlives its agent."""
    store, (outlines, on_the_host) = work.store, _outlines(work.clone)
    before = {line_of(old): old for old in ours(work.clone)}
    after = {id_: old for id_, old in before.items() if id_ in outlines and _is_out_of_sight(work, old)}
    held = store.read(lambda plan: plan.held_by(store.member))
    others = [*(line for each in theirs(store).values() for line in unended(work.clone, each)), *before.values()]
    for line, old in _lines_to_describe(work, checkouts, {id_: before[id_] for id_ in before if id_ not in after}):
        forks = forks_of(line, [each for each in others if each is not old])
        if old and line_of(old) in outlines and _is_up_to_date(old, line, forks, store.settings.detection):
            after[line_of(old)] = old
            continue
        tasks = [*(task.key for task in held if task.worktree == line.worktree), *(old["tasks"] if old else ())]
        on_the_host |= work.on_the_host([line.base, line.head, *line.commits[:MAX_COMMITS], *forks])
        pushed, had = outline.pushed_part(work, line, on_the_host), old.get("changes", []) if old else []
        breaks = read.of_line(work, line, had, pushed, line.base in on_the_host) if store.settings.detection else None
        new = footprint(work, line, list(dict.fromkeys(tasks)), round(time.time()), breaks, forks)
        if old and breaks and not new:  # All of it is stashed.
            new = {**old, "changes": breaks}
        if new:
            new = after[line_of(new)] = _unchanged(new, old) if old and old["files"] == new["files"] else new
            outlines[line_of(new)] = outline.outline(work, new, pushed, on_the_host)
    _save(work.clone, after.values(), outlines, on_the_host)


def _is_out_of_sight(work: RepoSnapshot, old: Footprint) -> bool:
    """Then it stands: git cannot read its worktree, or is in the middle of something there and no branch has it."""
    checkout = work.worktree(old["worktree"])
    return checkout is not None and (checkout.root in work.unreadable or (not old["branch"] and is_half_done(checkout)))


def _lines_to_describe(
    work: RepoSnapshot, checkouts: list[Clone], before: dict[str, Footprint]
) -> list[tuple[Line, Footprint | None]]:
    """Each once, with its last footprint."""
    found = [(line, before.get(line.id)) for line in map(work.in_worktree, checkouts)]
    for old in before.values():
        renamed = (work.line(name) for name, head in work.branches.items() if head == old["head"] != old["base"])
        if known := work.line(old["branch"], old["worktree"]) or next(renamed, None):
            found.append((known, old))
    lines: dict[str, tuple[Line, Footprint | None]] = {}
    for line, last in found:
        if not (line.checkout and is_half_done(line.checkout)):
            lines.setdefault(line.id, (line, last))
        elif line.branch in work.branches:  # Its files are not its own work just now, but its commits are.
            lines.setdefault(line.id, (work.at_commit(line.branch, work.branches[line.branch]), last))
    return list(lines.values())


def _save(clone: Clone, lines: Iterable[Footprint], outlines: dict[str, Footprint], on_the_host: set[str]) -> None:
    latest = sorted(lines, key=lambda line: (-line["at"], line_of(line)))[:_MAX_LINES]
    content = {
        "format": FORMAT,
        "lines": latest,
        "outlines": [outlines[line_of(line)] for line in latest],
        "on_the_host": sorted(on_the_host & {commit for line in latest for commit in outline.commits_of(line)}),
    }
    data = encode(content).encode(errors="replace") if latest else b""
    if data != files.read_bytes(clone.path(FILE)):
        files.replace(clone.path(FILE), data)


def _is_up_to_date(old: Footprint, line: Line, forks: list[str], detects: bool) -> bool:
    """For a pushed branch that nobody has checked out."""
    is_same = (old["branch"], old["head"], old["base"]) == (line.branch, line.head, line.base)
    is_at_rest = old["pushed"] and not (line.checkout or old["worktree"])
    return is_same and is_at_rest and [*old.get("forks", ())] == forks and ("changes" in old) == detects


def _unchanged(new: Footprint, old: Footprint) -> Footprint:
    """A branch that the host has deleted does not come back to life when its author prunes."""
    if old["pushed"] and not new["pushed"] and (old["branch"], old["head"]) == (new["branch"], new["head"]):
        new = {**new, "pushed": True, "on_host": on_host(old)}
    return {**new, "at": old["at"]}


def note_ended(clone: Clone, lines: Iterable[Footprint]) -> None:
    if (ended := dict.fromkeys(map(_mark, lines), True)) != files.read_json(clone.path(ENDED)):
        files.write_json(clone.path(ENDED), ended)
