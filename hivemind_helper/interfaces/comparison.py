"""What has changed in a project's interfaces between two snapshots."""

import importlib
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol, cast

from hivemind_helper.interfaces.changes import Differ
from hivemind_helper.interfaces.declarations import Declaration, Files, Reading, Unreadable
from hivemind_helper.interfaces.kinds import kind_of
from hivemind_helper.interfaces.project import text_at
from hivemind_helper.interfaces.records import Comparison, Snapshot


class Reader(Protocol):
    def read(self, before: Snapshot, after: Snapshot, files: Files) -> Reading: ...


# By kind of file. A reader is imported when it is needed, as some of their libraries take long to load.
READERS = {
    "python": "hivemind_helper.interfaces.readers.python",
    "typescript": "hivemind_helper.interfaces.readers.typescript",
    "go": "hivemind_helper.interfaces.readers.go",
    "openapi": "hivemind_helper.interfaces.readers.openapi",
    "graphql": "hivemind_helper.interfaces.readers.graphql",
    "prisma": "hivemind_helper.interfaces.readers.prisma",
    "sql": "hivemind_helper.interfaces.readers.sql",
    "env": "hivemind_helper.interfaces.readers.env",
}


def compare(before: Snapshot, after: Snapshot, files: Sequence[tuple[str, str]]) -> Comparison:
    """`files` are those that differ: each one's path before and after, empty on a side that it is not on."""
    by_kind = defaultdict(list)
    for source, path in sorted(set(files)):
        for kind in {kind_of(source), kind_of(path)} - {""}:
            by_kind[kind].append((source if kind_of(source) == kind else "", path if kind_of(path) == kind else ""))
    changes, unread = [], []
    for kind, pairs in sorted(by_kind.items()):
        try:
            found = compare_kind(kind, before, after, pairs)
        except Exception:  # Whatever one library makes of strange text, the other kinds still count.
            found = Comparison([], [path or source for source, path in pairs])
        changes += found.changes
        unread += found.unread
    changes.sort(key=lambda change: (change["path"], change["key"], change["how"], change["source"]))
    return Comparison(changes, sorted(set(unread)))


def compare_kind(kind: str, before: Snapshot, after: Snapshot, files: Files) -> Comparison:
    reading = cast(Reader, importlib.import_module(READERS[kind])).read(before, after, files)
    written = "\n".join(_new_lines(before, after, source, path) for source, path in reading.unread)
    words = set(re.findall(r"[\w$]+", written))
    too_large = {path for _, path in reading.unread if _text(after, path) is None}

    def is_hidden(declaration: Declaration) -> bool:
        name = (re.findall(r"[\w$]+", re.sub(r"\{\}", "", declaration.identity)) or [""])[-1]
        if declaration.kind == "route" and declaration.name.endswith(" /"):
            return bool(reading.unread)
        return name in words or bool(too_large and too_large.intersection(after.containing(name)))

    return Comparison(Differ(reading, is_hidden).changes(), [path or source for source, path in reading.unread])


def _text(snapshot: Snapshot, path: str) -> str | None:
    with suppress(Unreadable):
        return text_at(snapshot, path) or ""
    return None


def _new_lines(before: Snapshot, after: Snapshot, source: str, path: str) -> str:
    old, new = (_text(before, source) or "").split("\n"), (_text(after, path) or "").split("\n")
    return "\n".join(set(new) - set(old))
