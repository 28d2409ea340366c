"""What has changed in a project's interfaces between two snapshots."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from hivemind_helper.languages.compare import pairing
from hivemind_helper.languages.compare.declarations import OBJECT, Declaration, Flow, by_identity
from hivemind_helper.languages.compare.exports import ExportsDiffer
from hivemind_helper.languages.compare.project import FilePair, Files, Finder, Reading
from hivemind_helper.languages.compare.severity import Severity, ShapeJudge
from hivemind_helper.languages.kinds import LANGUAGES, kind_of, load
from hivemind_helper.languages.limits import MAX_HOPS, Unreadable, text_at
from hivemind_helper.languages.records import Comparison, How, InterfaceChange, Snapshot
from hivemind_helper.languages.text import block

_STUB = re.compile(r"(\bpass|\.\.\.|\{\s*\};?|NotImplemented.*|return None)\s*$")
_MIN_SOURCE_WORDS = 3
_HOW: dict[Severity, How] = {Severity.RELAXED: "relaxed", Severity.REQUIRED: "required"}


def compare(before: Snapshot, after: Snapshot, files: Files) -> Comparison:
    """`files` are those that differ."""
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
    reading: Reading = load(kind, "declarations").read(before, after, files)
    written = "\n".join(_new_lines(before, after, source, path) for source, path in reading.unread)
    words = set(re.findall(r"[\w$]+", written))
    too_large = {path for _, path in reading.unread if _text(after, path) is None}

    def may_be_unread(declaration: Declaration) -> bool:
        """Whether it may have moved to a file that cannot be read, and so is not known to be removed."""
        name = (re.findall(r"[\w$]+", re.sub(r"\{\}", "", declaration.identity)) or [""])[-1]
        if declaration.kind == "route" and declaration.name.endswith(" /"):
            return bool(reading.unread)
        return name in words or bool(too_large and too_large.intersection(after.containing(name)))

    changes = _Differ(reading, may_be_unread, before, after).changes()
    gone = {(each["source"], each["key"]) for each in changes if each["how"] in ("removed", "renamed")}
    gone |= {(source, key.rpartition(".")[2]) for source, key in gone if kind == "go"}  # as a constant is imported

    def is_told_otherwise(path: str, name: str) -> bool:
        return (path, name) in gone or may_be_unread(Declaration(name, "type"))

    if kind in LANGUAGES and reading.projects:
        exports = ExportsDiffer(load(kind, "exports").IMPORTING, *reading.projects, reading.pairs)
        changes += exports.changes(is_told_otherwise)
    return Comparison(changes, [path or source for source, path in reading.unread])


def _text(snapshot: Snapshot, path: str) -> str | None:
    with suppress(Unreadable):
        return text_at(snapshot, path) or ""
    return None


def _new_lines(before: Snapshot, after: Snapshot, source: str, path: str) -> str:
    old, new = (_text(before, source) or "").split("\n"), (_text(after, path) or "").split("\n")
    return "\n".join(set(new) - set(old))


def _without_its_name(function: Declaration, lines: list[str]) -> str:
    """Its source, which a plain rename leaves as it is. Empty for a stub, since those are all alike."""
    if not 0 < function.line <= len(lines):
        return ""
    source = "\n".join(lines[index] for index in block(lines, function.line - 1))
    rest = re.sub(rf"\b{re.escape(function.name.rpartition('.')[2])}\b", "", source)
    is_a_stub = len(re.findall(r"\w+", rest)) < _MIN_SOURCE_WORDS or _STUB.search(rest)
    return "" if is_a_stub else "".join(rest.split())


class _Found(NamedTuple):
    how: How
    breaking: bool
    old: Declaration | None  # Its name is its whole key.
    new: Declaration | None


def _record(found: _Found, renamed_files: dict[str, str]) -> InterfaceChange:
    moved = found.old.moved_to if found.old and found.how == "removed" else None
    old, new = (side or Declaration("", "type") for side in (found.old, moved or found.new))
    return InterfaceChange(
        key=old.name or new.name,
        kind="export" if moved else old.kind if found.old else new.kind,
        how=found.how,
        breaking=found.breaking,
        old=" ".join(old.shape.split()) or None,
        new=" ".join(new.shape.split()) or None,
        now=new.name if found.how == "renamed" else "",
        path=new.path or old.removed_in or renamed_files.get(old.path) or old.path,
        source=old.path or next((source for source, path in renamed_files.items() if path == new.path), "") or new.path,
        old_line=old.line,
        new_line=new.line,
    )


@dataclass
class _Inherited:
    """What a type has, with what it inherits."""

    members: dict[str, Declaration]
    built: bool
    origins: dict[str, Declaration] = field(default_factory=dict)  # The public base that each member comes from.
    bases: set[str] = field(default_factory=set)
    unseen: set[str] = field(default_factory=set)  # Bases that may have anything.


def _inherited(owner: Declaration, find: Finder, within: tuple[Declaration, ...] = ()) -> _Inherited:
    found = _Inherited(dict(owner.members), owner.built)
    for base in owner.bases if len(within) < MAX_HOPS else ():
        try:
            parent = find(owner.path, base.name)
        except Unreadable:
            found.unseen.add(base.name)
            continue
        is_opaque = parent and parent.structural and not (parent.members or parent.bases or OBJECT in parent.type)
        if not parent or is_opaque or parent in (owner, *within):
            found.unseen.update([base.name] if owner.structural else [])
            continue
        above = _inherited(parent, find, (owner, *within))
        found.built |= above.built and not owner.structural
        found.bases |= {parent.name, *above.bases}
        found.unseen |= above.unseen
        for name, member in above.members.items():
            if name not in found.members and name not in base.without and name in (base.only or [name]):
                found.members[name] = member
                if origin := above.origins.get(name, parent if parent.public else None):
                    found.origins[name] = origin
    return found


def _under(owner: Declaration | None, member: Declaration) -> Declaration:
    """With its whole key for a name. One that is inherited from another file is placed at its owner."""
    if not owner:
        return member
    place = (member.path, member.line) if owner.path == member.path or not owner.bases else (owner.path, owner.line)
    return replace(member, name=f"{owner.name}.{member.name}", path=place[0], line=place[1])


def _looked_up(local: pairing.Siblings, find: Finder, path: str, name: str) -> Declaration | None:
    """What a name in a type stands for, also if it is imported."""
    if name in local and local[name].shape:
        return local[name]
    with suppress(Unreadable):
        return find(path, name, only_imported=True)
    return None


def _visible(declarations: Iterable[Declaration]) -> list[Declaration]:
    return [declaration for declaration in declarations if declaration.shape and declaration.public]


def _outline(owner: Declaration) -> object:
    return owner.bases, owner.built, [(member.shape, member.required) for member in owner.members.values()]


class _Differ:
    """Pairs declarations up by name, then as moves between files, then as renames, and judges each pair."""

    def __init__(
        self, reading: Reading, may_be_unread: Callable[[Declaration], bool], before: Snapshot, after: Snapshot
    ) -> None:
        self._reading, self._may_be_unread, self._before, self._after = reading, may_be_unread, before, after
        self._old_files = {pair.old.path: pair.old.declarations for pair in reading.pairs}
        self._new_files = {pair.new.path: pair.new.declarations for pair in reading.pairs}
        self._found: list[_Found] = []
        self._lifted: set[tuple[str, str]] = set()  # The members that a base took over, by path and key.

    def changes(self) -> list[InterfaceChange]:
        left = [(pair, *self._match_in_place(pair)) for pair in self._reading.pairs]
        moved = pairing.moves([d for _, gone, _ in left for d in gone], [d for _, _, added in left for d in added])
        for old, new in moved.items():
            self._compare(old, new)
        arrived = set(moved.values())
        for pair, gone, added in left:
            gone = [old for old in gone if old not in moved and not self._is_elsewhere(old, pair)]
            added = [new for new in added if new not in arrived]
            renamed = self._renames(gone, added, pair.old.declarations, pair.new.declarations)
            self._report_unmatched(gone, added, renamed)
        self._join_extensions()
        renamed_files = {pair.old.path: pair.new.path for pair in self._reading.pairs}
        kept = [f for f in self._found if f.old or not f.new or (f.new.path, f.new.name) not in self._lifted]
        return [_record(found, renamed_files) for found in kept]

    def _renames(
        self, gone: list[Declaration], added: list[Declaration], old: pairing.Siblings, new: pairing.Siblings
    ) -> pairing.Pairs:
        for snapshot, declarations in ((self._before, gone), (self._after, added)) if gone and added else ():
            functions = [each for each in declarations if each.kind == "function" and not each.rename_clue]
            lines = {path: (_text(snapshot, path) or "").split("\n") for path in {each.path for each in functions}}
            for function in functions:
                function.rename_clue = _without_its_name(function, lines[function.path])
        return pairing.renames(gone, added, old, new)

    def _match_in_place(self, pair: FilePair) -> tuple[list[Declaration], list[Declaration]]:
        """Compares those that both sides have. Returns those that are gone, and those that are new."""
        olds, news = (by_identity(_visible(side.declarations.values())) for side in pair)
        for identity, old in olds.items():
            if identity in news:
                self._compare(old, news[identity])
        return [d for key, d in olds.items() if key not in news], [d for key, d in news.items() if key not in olds]

    def _is_elsewhere(self, old: Declaration, pair: FilePair) -> bool:
        """Its name may now be an import, an alias, or something else that we cannot see into."""
        if (stand_in := pair.new.declarations.get(old.identity)) and stand_in.public:
            with suppress(Unreadable):
                if new := self._reading.find_new(pair.new.path, old.identity):
                    self._compare(old, replace(new, name=old.name))
            return True
        return self._may_be_unread(old)

    def _report_unmatched(
        self,
        gone: list[Declaration],
        added: list[Declaration],
        renamed: pairing.Pairs,
        owners: tuple[Declaration | None, Declaration | None] = (None, None),
        built: bool = False,
    ) -> None:
        """Those of one file, or the members of these `owners`. A type is reported with each of its members."""
        for old in gone:
            new = renamed.get(old)
            # No search tells a route's callers apart by a slash at its end, so they could never count as adapted.
            is_called_alike = new and new.name.rstrip("/") == old.name.rstrip("/")
            how: How = "removed" if not new else "retyped" if is_called_alike else "renamed"
            self._found.append(_Found(how, True, _under(owners[0], old), new and _under(owners[1], new)))
            for name, member in old.members.items() if old.kind == "type" and how != "retyped" else ():
                heir = _under(new, new.members[name]) if new and name in new.members else None
                if member.shape:
                    self._found.append(_Found("renamed" if heir else "removed", True, _under(old, member), heir))
        successors = {new: old for old, new in renamed.items()}
        new_types = {f"{new.name}." for new in added if new.kind == "type"}
        for new in added:
            if new in successors and successors[new].name.rstrip("/") == new.name.rstrip("/"):
                continue
            is_needed = new.required and (built or new.built) and (owners[1] or new).flow != "out"
            is_needed &= new not in successors and not new.name.startswith(tuple(new_types))
            self._found.append(_Found("required" if is_needed else "added", is_needed, None, _under(owners[1], new)))
            for member in _visible(new.members.values()) if new.kind == "type" else ():
                self._found.append(_Found("added", False, None, _under(new, member)))

    def _judge(self, old: Declaration, new: Declaration, flow: Flow, built: bool = True) -> None:
        judge = ShapeJudge(
            partial(_looked_up, self._old_files.get(old.path, {}), self._reading.find_old, old.path),
            partial(_looked_up, self._new_files.get(new.path, {}), self._reading.find_new, new.path),
        )
        if severity := judge.severity(old, new, flow, built):
            self._found.append(_Found(_HOW.get(severity, "retyped"), severity >= Severity.REQUIRED, old, new))

    def _compare(self, old: Declaration, new: Declaration) -> None:
        if old.kind == new.kind == "type" and all(side.members or side.bases or not side.type for side in (old, new)):
            self._judge(replace(old, type=frozenset()), replace(new, type=frozenset()), "both")
            self._compare_members(old, new)
        elif old.kind == new.kind == "type":
            self._judge(old, new, "out" if new.flow == "out" else "in")  # An alias may gain alternatives.
        else:
            self._judge(old, new, new.flow)

    def _compare_members(self, old: Declaration, new: Declaration) -> None:
        """What a public base still hands down is reported for that base."""
        local = [self._new_files.get(new.path, {}).get(base.name) for base in new.bases]
        if new.bases and _outline(old) == _outline(new) and all(not base or base.public for base in local):
            return
        was, now = _inherited(old, self._reading.find_old), _inherited(new, self._reading.find_new)
        built, gone, added = was.built and now.built, [], []
        for name, member in was.members.items():
            origin, heir = was.origins.get(name), now.origins.get(name)
            if name not in now.members:
                is_lost_above = origin and origin.name in now.bases and old.bases == new.bases
                if not (is_lost_above or now.unseen - was.unseen or (origin and self._has_lost(origin, name))):
                    gone.append(member)
            elif not (origin and heir and origin.name == heir.name):
                counterpart = now.members[name]
                self._judge(_under(old, member), _under(new, counterpart), new.flow, built or counterpart.built)
                self._lifted.update([(heir.path, f"{heir.name}.{name}")] if heir else [])
        for name, member in now.members.items():
            heir = now.origins.get(name)
            if name not in was.members and not (heir and heir.name in was.bases):
                added.append(member)
        gone, added = _visible(gone), _visible(added)
        built &= not was.unseen - now.unseen
        self._report_unmatched(gone, added, self._renames(gone, added, was.members, now.members), (old, new), built)

    def _has_lost(self, base: Declaration, name: str) -> bool:
        now = self._new_files.get(base.path, {}).get(base.identity)
        return bool(now and now.shape and name not in now.members)

    def _join_extensions(self) -> None:
        """A member may move between its type's own body and an extension of that type."""
        apart = {key for files in (self._old_files, self._new_files) for file in files.values() for key in file}
        came = {f.new.name: f for f in self._found if f.new and not f.old and "." in f.new.name and f.new.name in apart}
        for went in [found for found in self._found if found.how == "removed"]:
            if went.old and (found := came.pop(went.old.name, None)) and found.new:
                self._found.remove(went)
                self._found.remove(found)
                self._judge(went.old, found.new, found.new.flow)
