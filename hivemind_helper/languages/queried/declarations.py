"""Which public names are gone. `compare/` is shown the others unchanged, and pairs what is left as renames."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.project import FilePair, Files, ParsedFile, Reading
from hivemind_helper.languages.kinds import is_source
from hivemind_helper.languages.naming import flat
from hivemind_helper.languages.queried.index import Index, lineage, platform_of
from hivemind_helper.languages.queried.names import Name, accessor_names
from hivemind_helper.languages.queried.outline import Outline, Symbol
from hivemind_helper.languages.records import Kind, Snapshot

_KINDS: dict[str, Kind] = {"function": "function", "field": "field", "member": "member"}  # Any other is a type.


def read(before: Snapshot, after: Snapshot, files: Files) -> Reading:
    """Each pair is a namespace and not a file, since a name may move between the files of its namespace."""
    was, now = Index(before), Index(after)
    pairs, unread, opaque_words = [], [], set[str]()
    for source, path in files:
        old, new = was.file(source), now.file(path)
        # An error that both sides have is taken for valid code which the grammar does not know.
        if old.is_past_a_limit or new.is_past_a_limit or old.errors != new.errors:
            unread.append((source, path))
            opaque_words |= {*re.findall(r"\w+[?!]?", new.code)} - {*re.findall(r"\w+[?!]?", old.code)}
        else:
            pairs.append((old, new))
            declared = {symbol.name for symbol in new.symbols if symbol.role != "extension"}
            opaque_words |= new.opaque_words - old.opaque_words - declared
    return Reading(_namespaces(pairs, _Survival(was, now, pairs, opaque_words)), unread)


class _Survival:
    """Whether code that used an old name still finds it."""

    def __init__(self, was: Index, now: Index, pairs: list[tuple[Outline, Outline]], opaque_words: set[str]) -> None:
        self._was, self._now, self._opaque_words = was, now, opaque_words
        self._old, self._new = _by_name(old for old, _ in pairs), _by_name(new for _, new in pairs)

    def survives(self, old: Symbol) -> bool:
        if any(new.full_name == old.full_name for new in self._new[old.name]):
            return True
        if old.name.removesuffix("=") in self._opaque_words:
            return True
        if not old.owner:
            return self._is_still_reached(old)
        if self._has(lineage(self._parts(old.owner), self._now.declarations), old):
            return True
        if not old.overrides:
            return False
        if not any(each.role == "type" for each in (old.owner, *self._was.declarations(old.owner.name, old.path))):
            return True  # It implemented a trait for a library's type, or for any.
        # Unless a base in the project has lost it too, one outside still has it.
        is_type_gone = old.owner.role == "type" and not self._parts(old.owner)
        return not (is_type_gone or self._has(lineage([old.owner], self._was.declarations)[1:], old))

    def moved(self, old: Symbol) -> list[Symbol]:
        """What has arrived under its key in another namespace."""
        known = {each.full_name for each in self._old[old.name]}
        return [new for new in self._new[old.name] if new.key == old.key and new.full_name not in known]

    def _is_still_reached(self, old: Symbol) -> bool:
        if old.role == "reexport" and any(each.role != "reexport" for each in self._old[old.name]):
            return True  # Its definition has changed too, and speaks for it.
        elsewhere = [new for new in self._now.declarations(old.name, old.path) if _is_interface(new)]
        if any(new.full_name == old.full_name for new in elsewhere):
            return True
        passes_all_on = any(new.namespace == old.namespace[: len(new.namespace)] for new in self._new["*"])
        passes_it_on = any(new.role == "reexport" for new in self._new[old.name]) and self.moved(old)
        if elsewhere and (passes_all_on or passes_it_on):
            return True
        extended = self._now.declarations(old.receiver, old.path) if old.receiver else []
        return self._has(lineage(extended, self._now.declarations), old)

    def _parts(self, owner: Symbol) -> list[Symbol]:
        """Where the type is now: a partial class, a reopened one and one with `impl` blocks are in several places."""
        named = [*self._new[owner.name], *self._now.declarations(owner.name, owner.path)]
        full_names = {each.full_name for each in (owner, *self.moved(owner))}
        parts = [new for new in named if new.full_name in full_names]
        is_apart = _is_apart(owner, self._was)
        parts += [new for new in named if is_apart or _is_apart(new, self._now)]
        if not any(part.members for part in parts):  # A re-export stands for the type that it names.
            parts += [new for new in named if any(part.role == "reexport" for part in parts)]
        return [part for part in parts if part.is_public]

    def _has(self, types: list[Symbol], old: Symbol) -> bool:
        for member in (member for each in types for member in each.members if member.is_public):
            # A getter may become a Kotlin property, or be left to Lombok, which says `is` for a boolean.
            is_accessor = platform_of(old.path) == "jvm" and (member.path[-3:] != old.path[-3:] or not member.text)
            if member.name == old.name or (is_accessor and member.name in accessor_names(old.name)):
                return True
        return any(new.receiver == each.name for new in self._new[old.name] for each in types)


def _is_apart(symbol: Symbol, index: Index) -> bool:
    """An extension of a type from another file, of which only the last name is known."""
    types = (each for each in index.file(symbol.path).symbols if each.role == "type")
    return symbol.role == "extension" and all(each.full_name != symbol.full_name for each in types)


def _is_interface(symbol: Symbol) -> bool:
    return symbol.is_public and symbol.role != "extension" and is_source(symbol.path)


def _by_name(outlines: Iterable[Outline]) -> dict[str, list[Symbol]]:
    found = defaultdict(list)
    for symbol in (symbol for each in outlines for symbol in each.symbols if _is_interface(symbol)):
        found[symbol.name].append(symbol)
    return found


def _namespaces(pairs: list[tuple[Outline, Outline]], survival: _Survival) -> list[FilePair]:
    sides: dict[Name, FilePair] = defaultdict(lambda: FilePair(ParsedFile(), ParsedFile()))
    paths_now = {old.path: new.path or old.path for old, new in pairs}
    olds = [symbol for old, _ in pairs for symbol in _offered(old)]
    old_keys, old_names = {symbol.key for symbol in olds}, {symbol.full_name for symbol in olds}
    for symbol in (symbol for _, new in pairs for symbol in _offered(new)):
        # One from another namespace is left out, as `compare/` would take it for a harmless move between files.
        if symbol.full_name in old_names or (symbol.key not in old_keys and symbol.role != "reexport"):
            _add(sides[symbol.namespace].new, symbol, _declaration(symbol, symbol.path))
    gone = {symbol.full_name for symbol in olds if not survival.survives(symbol)}
    for symbol in olds:
        pair, declaration = sides[symbol.namespace], _declaration(symbol, paths_now[symbol.path])
        outermost = symbol.full_name[: len(symbol.namespace) + 1]
        if symbol.full_name not in gone:
            if outermost in gone:
                continue  # It has moved with its type, of which only the import breaks.
            _add(pair.new, symbol, replace(declaration))
        elif not symbol.owner and (moved := survival.moved(symbol)):
            declaration.shape = ".".join(symbol.full_name)
            declaration.moved_to = replace(_declaration(moved[0], moved[0].path), shape=".".join(moved[0].full_name))
        _add(pair.old, symbol, declaration)
    return list(sides.values())


def _offered(file: Outline) -> list[Symbol]:
    """Types come first, as an extension may stand above its type."""
    named = (symbol for symbol in file.symbols if _is_interface(symbol) and symbol.name not in ("*", "_", "self"))
    return sorted(named, key=lambda symbol: symbol.role != "type")


def _add(side: ParsedFile, symbol: Symbol, declaration: Declaration) -> None:
    """A nested type, and a member whose type is not in the changed files, stand by their whole keys."""
    owner = side.declarations.get(symbol.owner.key) if symbol.owner and declaration.kind != "type" else None
    siblings, name = (owner.members, symbol.name) if owner else (side.declarations, symbol.key)
    # A mark that both sides have, so that neighbours in different files are not taken for a rename.
    side.declarations.setdefault(declaration.removed_in, Declaration(declaration.removed_in, "type"))
    declaration.name, declaration.members = name, siblings[name].members if name in siblings else {}
    siblings[name] = declaration


def _declaration(symbol: Symbol, path_now: str) -> Declaration:
    shape = f"{symbol.name}()" if symbol.role == "function" else symbol.name
    declaration = Declaration(symbol.key, _KINDS.get(symbol.role, "type"), shape, symbol.line, path=symbol.path)
    # A type that is named after its file was renamed if the file was.
    names_its_file = symbol.role == "type" and flat(PurePosixPath(symbol.path).stem) == flat(symbol.name)
    # Parameters, a value or a body tell one member from another. Its type alone does not.
    is_telling = len(symbol.text) > len(symbol.head) + len("{}") or re.search(r"\((?!\))|=", symbol.head)
    declaration.rename_clue = path_now if names_its_file else symbol.text if is_telling else ""
    declaration.removed_in = path_now
    return declaration
