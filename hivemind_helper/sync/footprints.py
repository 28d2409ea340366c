"""Keeping this clone's footprints until their work has ended, and reading teammates' from their presence refs."""

import time
import zlib
from collections.abc import Iterable
from typing import cast

from pydantic_core import SchemaValidator, ValidationError
from pydantic_core import core_schema as schema

from hivemind_helper.checkout.diffs import MAX_FILES
from hivemind_helper.checkout.footprint import MAX_EDITS, Footprint, footprint
from hivemind_helper.checkout.lines import Line, Work
from hivemind_helper.local import files
from hivemind_helper.local.clone import Clone
from hivemind_helper.local.session import KEEP_SECONDS
from hivemind_helper.plan.member import is_member
from hivemind_helper.plan.operation import FORMAT, encode
from hivemind_helper.plan.schema import COMMIT, TIME, TRACES, record, text
from hivemind_helper.store import log
from hivemind_helper.store.store import Store

FILE = "footprints.json"  # ours in the clone, and anyone's in a presence commit
ENDED = "ended.json"  # the footprints, anyone's, whose work has been merged or abandoned
_MAX_LINES = 8
_MAX_BYTES = 512 * 1024


def _validator() -> SchemaValidator:
    number, name = schema.int_schema(ge=0, le=2**31), text(500)
    edit = schema.tuple_schema([number, number, number, text(16), text(16)])
    file = record(
        {"path": name, "source": name, "blob": COMMIT, "edits": schema.list_schema(edit, max_length=MAX_EDITS)}, {}
    )
    line = {
        **dict.fromkeys(("repository", "branch", "worktree"), name),
        **dict.fromkeys(("base", "head"), COMMIT),
        **dict.fromkeys(("pushed", "cut"), schema.bool_schema()),
        "tasks": schema.list_schema(name, max_length=10),
        "at": TIME,
        "files": schema.list_schema(file, max_length=MAX_FILES),
        "traces": TRACES,
    }
    lines = schema.list_schema(record(line, {}), max_length=4 * _MAX_LINES)
    return SchemaValidator(record({"format": schema.literal_schema([FORMAT]), "lines": lines}, {}))


def _parsed(data: bytes) -> list[Footprint]:
    try:
        lines = cast(list[Footprint], _validator().validate_json(data)["lines"]) if data else []
    except ValidationError:
        return []
    return [line for line in lines if time.time() - line["at"] < KEEP_SECONDS]


def _encoded(lines: list[Footprint]) -> bytes:
    return encode({"format": FORMAT, "lines": lines}).encode(errors="replace") if lines else b""


def mark(line: Footprint) -> str:
    """Stays the same for as long as its work does."""
    return f"{zlib.crc32(repr((line['branch'], line['base'], line['traces'])).encode()):08x}"


def ours(clone: Clone) -> list[Footprint]:
    return _parsed(files.read_bytes(clone.path(FILE)))


def theirs(store: Store) -> dict[str, list[Footprint]]:
    """By member."""
    found = {}
    with store.repository.objects() as objects:
        for name, ref in store.repository.refs().items():
            member = name.removeprefix(log.LIVE)
            if member not in (name, store.member) and is_member(member) and ref.type == "commit":
                found[member] = _parsed(objects.read(f"{ref.oid}:{FILE}", "blob", _MAX_BYTES) or b"")
    return found


def unended(clone: Clone, lines: Iterable[Footprint]) -> list[Footprint]:
    ended = files.read_json(clone.path(ENDED))
    return [line for line in lines if mark(line) not in ended]


def outgoing(clone: Clone) -> bytes:
    """Empty if there is nothing to share."""
    return _encoded(unended(clone, ours(clone)))


def update(work: Work, checkouts: list[Clone]) -> None:
    """Those of these worktrees, and of the branches that had one before: a footprint outlives its agent."""
    store, now, before = work.store, round(time.time()), ours(work.clone)
    held = store.read(lambda plan: plan.held_by(store.member))
    lines = [(work.in_worktree(each), None) for each in checkouts] + [(_line_of(work, old), old) for old in before]
    after: dict[tuple[str, str], Footprint] = {}
    for line, old in lines:
        place = (line.branch, "" if line.branch or not line.checkout else line.checkout.worktree) if line else None
        if line is None or place is None or place in after:
            continue
        old = old or next((each for each in before if each["branch"] == line.branch), None)
        tasks = [task.key for task in held if line.checkout and task.worktree == line.checkout.worktree]
        tasks = list(dict.fromkeys([*tasks, *(old["tasks"] if old else ())]))
        is_as_it_was = (
            old and not (line.checkout or old["worktree"]) and (old["head"], old["base"]) == (line.head, line.base)
        )
        new = old if is_as_it_was and old and old["pushed"] else footprint(work, line, tasks, now)
        if new:
            after[place] = {**new, "at": old["at"]} if old and old["files"] == new["files"] else new
    latest = sorted(after.values(), key=lambda line: (-line["at"], line["branch"]))[:_MAX_LINES]
    if (data := _encoded(latest)) != files.read_bytes(work.clone.path(FILE)):
        files.replace(work.clone.path(FILE), data)


def _line_of(work: Work, old: Footprint) -> Line | None:
    renamed = (name for name, head in work.branches.items() if head == old["head"] != old["base"])
    branch = old["branch"] if old["branch"] in work.branches else next(renamed, "")
    return work.on_branch(branch) if branch else None


def note_ended(clone: Clone, lines: Iterable[Footprint]) -> None:
    if (ended := dict.fromkeys(map(mark, lines), True)) != files.read_json(clone.path(ENDED)):
        files.write_json(clone.path(ENDED), ended)
