"""Breaking interface changes as they are shared and followed: each with hashes by which its edit is recognised."""

from collections.abc import Sequence
from dataclasses import replace

from hivemind_helper.checkout import diffs, parsing, tracing
from hivemind_helper.checkout.diffs import FileChange
from hivemind_helper.checkout.lines import Line
from hivemind_helper.interfaces.records import InterfaceChange
from hivemind_helper.plan.operation import MAX_ITEM_CHARS, Trace
from hivemind_helper.store.detected import Break

_TRACES = 2


def of_line(line: Line, before: Sequence[Break]) -> list[Break]:
    """A file that cannot be read just now keeps those that it had `before`."""
    try:
        changes, unread = parsing.changes(line)
    except parsing.ParserError:
        return list(before)
    return [*among(changes, line), *(each for each in before if {each["path"], each["source"]} & set(unread))]


def among(changes: Sequence[InterfaceChange], line: Line) -> list[Break]:
    """A type that goes speaks for its members."""
    gone = {(each["source"], each["key"]) for each in changes if each["how"] in ("removed", "renamed")}
    breaking = [each for each in changes if each["breaking"] and len(each["key"] + each["now"]) <= MAX_ITEM_CHARS]
    breaking = [each for each in breaking if (each["source"], each["key"].rpartition(".")[0]) not in gone]
    names = list(dict.fromkeys(path for each in breaking for path in (each["path"], each["source"]) if path))
    root = line.checkout.root if line.checkout else ""
    files = diffs.between(line.trees, line.base, line.head, names, line.uncommitted, root) if names else []
    return [
        {
            "key": each["key"],
            "kind": each["kind"],
            "how": each["how"],
            "old": each["old"] or "",
            "new": each["new"] or "",
            "now": each["now"],
            "path": each["path"],
            "source": each["source"] or each["path"],
            "traces": _traces(each, files),
        }
        for each in breaking
    ]


def _traces(change: InterfaceChange, files: list[FileChange]) -> list[Trace]:
    """Of the first edit from its line on: a declaration may take several lines."""
    for file in sorted(files, key=lambda file: file.name != change["path"]):
        if change["new_line"] and file.path == change["path"]:
            edits = [edit for edit in file.edits if edit.new.stop >= change["new_line"]]
        elif change["old_line"] and file.source == change["source"]:
            edits = [edit for edit in file.edits if edit.old.stop >= change["old_line"]]
        else:
            edits = file.edits if file.name == change["path"] else []
        if edits:
            return tracing.traces([replace(file, edits=edits[:1])], _TRACES, latest=False)
    return []
