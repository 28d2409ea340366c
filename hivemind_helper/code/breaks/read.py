"""Breaking interface changes as they are shared and followed: each with hashes by which its edit is recognised."""

from collections.abc import Sequence
from dataclasses import replace

from hivemind_helper.code import parsing
from hivemind_helper.code.diffs import Edit, FileChange
from hivemind_helper.code.landing import traces
from hivemind_helper.code.landing.locate import is_put_aside
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.ownership import built_on
from hivemind_helper.code.sharing import MAX_BREAKS
from hivemind_helper.languages.kinds import is_source
from hivemind_helper.languages.literals import without_new_literals
from hivemind_helper.languages.records import InterfaceChange
from hivemind_helper.plan.operation import MAX_ITEM_CHARS, Trace
from hivemind_helper.store.detected import Break, id_of

_TRACES = 2


def of_line(
    work: RepoSnapshot, line: Line, before: Sequence[Break], pushed: Line | None, base_is_known: bool
) -> list[Break]:
    """Its own, without new literals. Of those that it had `before`, it keeps what is only out of sight."""
    try:
        changes, unread = parsing.whole_changes(line)
        safe = _without_unpushed_literals(line, _under_known_names(line, changes), pushed, base_is_known)
        found = among([*map(parsing.shortened, safe)], line)
        inherited = _inherited(work, line) - {*map(id_of, before)} if found else set()
    except parsing.ParserError:
        return list(before)
    hidden, keys = set(unread), {(each["key"], each["source"]) for each in found}

    def is_out_of_sight(each: Break) -> bool:
        if work.is_half_done or not hidden.isdisjoint((each["path"], each["source"])):
            return True
        return not line.trees.has(line.base, each["traces"]) and is_put_aside(work, each["traces"])

    kept = [each for each in before if (each["key"], each["source"]) not in keys and is_out_of_sight(each)]
    return [*(each for each in found if id_of(each) not in inherited), *kept]


def of_pushed(work: RepoSnapshot, line: Line) -> list[Break]:
    """Those of a pushed branch's own commits. Raises ParserError."""
    sources = [
        file for file in work.trees.changed(line.base, line.head) if is_source(file.source) or is_source(file.path)
    ]
    is_on_a_fork = line.tip is not None and line.tip.remote in work.forks
    if not all(work.trees.has_object(blob) for file in sources for blob in (file.old, file.new) if blob):
        raise parsing.ParserError("this partial clone lacks its files")

    def breaks_of(each: Line) -> list[Break]:
        changes = parsing.whole_changes(each).changes if sources else []
        # Teammates learn the ids of the breaks that were told here, and may have no right to read that fork.
        safe = _without_unpushed_literals(each, changes, None, True) if is_on_a_fork else changes
        return among([*map(parsing.shortened, safe)], each)

    inherited = {id_of(each) for commit in built_on(work, line) for each in breaks_of(work.at_commit("", commit))}
    return [each for each in breaks_of(line) if id_of(each) not in inherited][:MAX_BREAKS]


def _under_known_names(line: Line, changes: list[InterfaceChange]) -> list[InterfaceChange]:
    """What has moved to a file that may not be named keeps its old place, and what else is in one is left out."""
    unnamed = {file.path for file in line.files} - {file.path for file in line.nameable(line.files)} | line.strays

    def at_its_old_place(each: InterfaceChange) -> InterfaceChange:
        return {**each, "path": each["source"], "new": None if each["kind"] == "export" else each["new"]}

    moved = [at_its_old_place(e) if e["path"] in unnamed and e["source"] in line.names else e for e in changes]
    return [each for each in moved if each["breaking"] and each["path"] not in unnamed]


def _without_unpushed_literals(
    line: Line, changes: list[InterfaceChange], pushed: Line | None, base_is_known: bool
) -> list[InterfaceChange]:
    def gist(change: InterfaceChange) -> object:
        return change["key"], change["now"], change["old"], change["new"]

    texts = {name: file.after.text or "" for file in line.files for name in (file.source, file.path)}
    pairs = [(each, without_new_literals(each, texts.get(each["path"], ""), base_is_known)) for each in changes]
    has_literals = any(whole != safe for whole, safe in pairs)
    on_the_host = {*map(gist, parsing.whole_changes(pushed).changes)} if pushed and has_literals else set()
    return [whole if gist(whole) in on_the_host else safe for whole, safe in pairs]


def _inherited(work: RepoSnapshot, line: Line) -> set[str]:
    """The ids of what others' commits broke before our first, as on a branch that we review or build on."""
    if line.base in ("", line.head) or not work.store.user_name:
        return set()
    ours, theirs = set[str](), ""
    for entry in reversed(line.log):
        if work.store.is_user(entry.author) or ours.intersection(entry.parents):
            ours.add(entry.commit)
        else:
            theirs = entry.commit
    if not theirs:
        return set()
    earlier = work.at_commit(line.branch, theirs)
    changes = parsing.whole_changes(earlier).changes
    both_forms = map(parsing.shortened, [*changes, *map(without_new_literals, changes)])
    return {*map(id_of, among([*both_forms], earlier))}


def among(changes: Sequence[InterfaceChange], line: Line) -> list[Break]:
    """The breaking ones, with their traces. A type that is gone stands for its members."""
    definitions = [each for each in changes if each["kind"] != "export"]
    gone = {(each["source"], each["key"]) for each in definitions if each["how"] in ("removed", "renamed")}
    breaking = [each for each in changes if each["breaking"] and len(each["key"] + each["now"]) <= MAX_ITEM_CHARS]
    breaking = [each for each in breaking if (each["source"], each["key"].rpartition(".")[0]) not in gone]
    breaking.sort(key=lambda each: each["kind"] == "export")  # One moved folder must not crowd out all else.
    names = list(dict.fromkeys(path for each in breaking for path in (each["path"], each["source"]) if path))
    files = line.since(line.base, names) if names else []
    known: dict[tuple[str, tuple[Edit, ...]], list[Trace]] = {}  # One edit may remove thousands of names.

    def traces_of(change: InterfaceChange) -> list[Trace]:
        file = _with_its_edit(change, files)
        if file is None:
            return []
        if (place := (file.name, tuple(file.edits))) not in known:
            known[place] = traces.traces_of_edits([file], _TRACES, latest=False)
        return known[place]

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
            "traces": traces_of(each),
        }
        for each in breaking
    ]


def _with_its_edit(change: InterfaceChange, files: list[FileChange]) -> FileChange | None:
    """Its file, with only the first edit from its line on: a declaration may take several lines."""
    for file in files if change["kind"] == "export" else ():
        if file.source == change["source"] and file.path:  # What breaks an import is that it has left this file.
            later = [edit for edit in file.edits if edit.old.stop >= change["old_line"]]
            return replace(file, edits=later[:1] if file.path == file.source else [])
    for file in sorted(files, key=lambda file: file.name != change["path"]):
        if change["new_line"] and file.path == change["path"]:
            edits = [edit for edit in file.edits if edit.new.stop >= change["new_line"]]
        elif change["old_line"] and file.source == change["source"]:
            edits = [edit for edit in file.edits if edit.old.stop >= change["old_line"]]
        else:
            edits = file.edits if file.name == change["path"] else []
        if edits:
            return replace(file, edits=edits[:1])
    return None
