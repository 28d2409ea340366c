"""Keeping this clone's footprints until their work has ended, and reading teammates' from their presence refs."""

import time
import zlib
from collections.abc import Iterable
from functools import cache
from typing import Any, TypedDict, cast

from pydantic_core import SchemaValidator, ValidationError
from pydantic_core import core_schema as schema

from hivemind_helper.clone import files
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
    on_host,
)
from hivemind_helper.code.lines import Line, RepoSnapshot, is_half_done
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
_MAX_CHANGES_FIELD = 50  # The format's limit for `changes`. `more_changes` has the rest.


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


def _encoded(lines: list[Footprint], landed: dict[str, Landing]) -> bytes:
    """Without the oldest lines, if teammates would not read it whole."""

    def split(line: Footprint) -> object:
        first, more = line.get("changes", [])[:_MAX_CHANGES_FIELD], line.get("changes", [])[_MAX_CHANGES_FIELD:]
        return {**line, "changes": first, "more_changes": more} if more else line

    content = {"format": FORMAT, "lines": [*map(split, lines)], **({"landed": landed} if landed else {})}
    data = encode(content).encode(errors="replace") if lines or landed else b""
    return data if len(data) <= _MAX_BYTES else _encoded(lines[:-1], landed)


def _place(line: Footprint) -> tuple[str, str]:
    return line["branch"], "" if line["branch"] else line["worktree"]


def _outlines(clone: Clone) -> tuple[dict[tuple[str, str], Footprint], set[str]]:
    """What may be sent of each of our lines, and which of their commits are pushed."""
    stored = _validated(files.read_bytes(clone.path(FILE)))
    return {_place(line): line for line in stored.get("outlines", ())}, set(stored.get("on_the_host", ()))


def mark(line: Footprint) -> str:
    """Stays the same for as long as its work does."""
    work = line["branch"], line["base"], line["traces"] or line["files"]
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
    lines = ours(clone)
    for checkout in worktrees(clone) if lines else ():
        seen = read_checkout(checkout)
        for line in lines:
            if seen["used"] and (line["worktree"], line["branch"]) == (checkout.worktree, seen["branch"]):
                line["uses"] = seen["used"][:_MAX_USES]
    return lines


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
    return [line for line in lines if mark(line) not in ended]


def outgoing(store: Store, conflicts: Iterable[str] = ()) -> tuple[bytes, int]:
    """Empty if there is nothing to share. With a checksum of what should not wait for the push budget."""
    (outlines, on_the_host), lines = _outlines(store.clone), list[Footprint]()
    for line in unended(store.clone, _with_uses(store.clone)):
        if safe := outlines.get(_place(line)):
            lines.append({**safe, "uses": line["uses"]} if "uses" in line else safe)
    own = [each for each in detected.read_ledger(store.clone)["changes"] if each["by"] == store.member]
    ended = [each for each in own if each["branch"] and each["landing"] != "unmerged"]
    ids = {detected.id_of(change) for line in lines for change in line.get("changes", ())}
    urgent = sorted([*ids, *conflicts, *(name for line in lines for name in line.get("uses", ()))])
    landed = {each["id"]: each["landing"] for each in ended[:_MAX_LANDED]}
    data = _encoded(outline.with_stand_ins(lines, on_the_host, store.member), landed)
    return data, zlib.crc32(" ".join(urgent).encode(errors="replace"))


def update(work: RepoSnapshot, checkouts: list[Clone]) -> None:
    """Those of these worktrees, and of the branches that had one before: a footprint outlives its agent."""
    store, now, before = work.store, round(time.time()), ours(work.clone)
    held = store.read(lambda plan: plan.held_by(store.member))
    lines = [(work.in_worktree(each), None) for each in checkouts] + [(_line_of(work, old), old) for old in before]
    teammates = [line for each in theirs(store).values() for line in unended(work.clone, each)]
    outlines, on_the_host = _outlines(work.clone)
    after: dict[tuple[str, str], Footprint] = {}
    for found_line, old in lines:
        line = _settled(work, found_line)
        place = (line.branch, "" if line.branch or not line.checkout else line.checkout.worktree) if line else None
        if line is None or place is None or place in after:
            continue
        old = old or next((each for each in before if each["branch"] == line.branch), None)
        forks = forks_of(line, [*teammates, *(each for each in before if each is not old)])
        if old and _place(old) in outlines and _is_up_to_date(old, line, forks, store.settings.detection):
            after[place] = old
            continue
        tasks = [task.key for task in held if line.checkout and task.worktree == line.checkout.worktree]
        tasks = list(dict.fromkeys([*tasks, *(old["tasks"] if old else ())]))
        on_the_host |= work.on_the_host([line.base, line.head, *line.commits[:MAX_COMMITS], *forks])
        pushed, had = outline.pushed_part(work, line, on_the_host), old.get("changes", []) if old else []
        found = read.of_line(work, line, had, pushed, line.base in on_the_host) if store.settings.detection else None
        new = footprint(work, line, tasks, now, found, forks)
        if old and found and not new:  # All of it is stashed.
            new = {**old, "changes": found}
        if new:
            new = after[place] = _unchanged(new, old) if old and old["files"] == new["files"] else new
            outlines[_place(new)] = outline.outline(work, new, pushed, on_the_host)
    latest = sorted(after.values(), key=lambda line: (-line["at"], line["branch"]))[:_MAX_LINES]
    content = {
        "format": FORMAT,
        "lines": latest,
        "outlines": [outlines[_place(line)] for line in latest],
        "on_the_host": sorted(on_the_host.intersection(c for line in latest for c in outline.commits_of(line))),
    }
    data = encode(content).encode(errors="replace") if latest else b""
    if data != files.read_bytes(work.clone.path(FILE)):
        files.replace(work.clone.path(FILE), data)


def _is_up_to_date(old: Footprint, line: Line, forks: list[str], detects: bool) -> bool:
    """For a pushed branch that nobody has checked out."""
    is_same = (old["branch"], old["head"], old["base"]) == (line.branch, line.head, line.base)
    is_at_rest = old["pushed"] and not (line.checkout or old["worktree"])
    return is_same and is_at_rest and [*old.get("forks", ())] == forks and ("changes" in old) == detects


def _settled(work: RepoSnapshot, line: Line | None) -> Line | None:
    """In the middle of a merge or a rebase, a worktree's files are not its own work."""
    if line and line.checkout and is_half_done(line.checkout):
        return work.at_commit(line.branch, line.head) if line.branch else None
    return line


def _unchanged(new: Footprint, old: Footprint) -> Footprint:
    """A branch that the host has deleted does not come back to life when its author prunes."""
    if old["pushed"] and not new["pushed"] and (old["branch"], old["head"]) == (new["branch"], new["head"]):
        new = {**new, "pushed": True, "on_host": on_host(old)}
    return {**new, "at": old["at"]}


def _line_of(work: RepoSnapshot, old: Footprint) -> Line | None:
    renamed = (name for name, head in work.branches.items() if head == old["head"] != old["base"])
    branch = old["branch"] if old["branch"] in work.branches else next(renamed, "")
    return work.on_branch(branch) if branch else None


def note_ended(clone: Clone, lines: Iterable[Footprint]) -> None:
    if (ended := dict.fromkeys(map(mark, lines), True)) != files.read_json(clone.path(ENDED)):
        files.write_json(clone.path(ENDED), ended)
