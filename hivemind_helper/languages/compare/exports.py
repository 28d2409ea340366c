"""Where a name is imported from is part of its interface: the imports that a change leaves with nothing to find."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property
from posixpath import dirname, join
from typing import NamedTuple

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.project import FilePair, ParsedFile, Project
from hivemind_helper.languages.kinds import kind_of
from hivemind_helper.languages.limits import MAX_HOPS, Unreadable, text_or_empty
from hivemind_helper.languages.records import DEFAULT_EXPORT, PASSED_ON, InterfaceChange
from hivemind_helper.languages.resolver import module_name, nearest, upwards

Exports = dict[str, Declaration]  # by what an importer asks for: a name, or `default`


class Move(NamedTuple):
    """Of a file, or of a folder with all in it."""

    old: str
    new: str
    before: Collection[str]  # all the project's paths
    after: Collection[str]

    def takes_along(self, manifest: str) -> bool:
        """Whether the whole project moves, which has that file beside this. One that moves down may leave a new one."""
        was, now = (join(dirname(place), manifest) for place in (self.old, self.new))
        has_left = was not in self.after or now.startswith(join(dirname(was), ""))
        return was in self.before and now in self.after and now not in self.before and has_left


class Importing(NamedTuple):
    """What a language means by a module."""

    module_of: Callable[[str], str]  # The same for the paths that one import may lead to.
    keeps_its_name: Callable[[Move], bool]  # whether imports lead to it as they did
    offered: Callable[[Project, ParsedFile], Exports]  # what a file means others to import
    star: re.Pattern[str] | None = None  # Its group is a module all of whose names the file passes on.
    has_too: Callable[[Project, ParsedFile, str], bool] | None = None  # whether a name can be imported all the same


class _Lost(NamedTuple):
    path: str  # of the module that no longer has it
    export: Declaration  # Its own `path` is another if it came through a `*`.


class ExportsDiffer:
    def __init__(self, importing: Importing, before: Project, after: Project, pairs: list[FilePair]) -> None:
        self._language, self._before, self._after, self._pairs = importing, before, after, pairs
        self._renamed = {old.path: new.path for old, new in pairs if old.path and new.path}
        # Each is asked again for every name of a module.
        self._offered_now, self._stars = cache(self._read_offered), cache(self._read_stars)
        self._passing_on = cache(self._find_barrels)

    def changes(self, is_told_otherwise: Callable[[str, str], bool]) -> Iterator[InterfaceChange]:
        """`is_told_otherwise` takes a path and a key. A name that is gone at its definition is not also an export."""
        waiting = list(self._lost_by_changed_files())
        seen = {(lost.path, lost.export.identity) for lost in waiting}
        for lost in waiting:
            if is_told_otherwise(lost.path, lost.export.name):
                continue
            found = self._successor(lost)
            if found or not self._is_gone_at_its_definition(lost):
                is_passed_on = self._definition(lost)[0] != lost.path
                yield _change(lost, found, self._text_line(lost), is_passed_on=is_passed_on)
            for path in self._passing_on(lost.path) if found and lost.export.identity != "default" else ():
                if (path, lost.export.identity) not in seen and not self._still_has(path, lost.export.identity):
                    seen.add((path, lost.export.identity))
                    waiting.append(_Lost(path, lost.export))

    def _lost_by_changed_files(self) -> Iterator[_Lost]:
        for old in (pair.old for pair in self._pairs if pair.old.path):
            exports = self._language.offered(self._before, old)
            kept = set(self._stars(self._after, old.path))
            for path in self._stars(self._before, old.path):
                if path and path not in kept:
                    exports = self._through_a_star(path) | exports
            yield from (_Lost(old.path, each) for key, each in exports.items() if not self._still_has(old.path, key))

    def _read_stars(self, project: Project, path: str) -> list[str]:
        """The files all of whose names it passes on. Empty for one outside the project."""
        star, text = self._language.star, text_or_empty(project.snapshot, path)
        return [project.imported(path, module) for module in (star.findall(text) if star else ())]

    def _through_a_star(self, path: str, hops: int = MAX_HOPS) -> Exports:
        found: Exports = {}
        for further in filter(None, self._stars(self._before, path) if hops else ()):
            found |= self._through_a_star(further, hops - 1)
        with suppress(Unreadable):
            found |= self._language.offered(self._before, self._before.file(path))
        return {key: each for key, each in found.items() if key != "default"}

    def _find_barrels(self, path: str) -> list[str]:
        """The files that had all of this one's names."""
        barrels = self._with_stars if self._language.star else []
        return [barrel for barrel in barrels if path in self._stars(self._before, barrel)]

    @cached_property
    def _with_stars(self) -> list[str]:
        return sorted({*self._before.containing("* from"), *self._before.containing("import *")})

    def _still_has(self, path: str, key: str) -> bool:
        """Or may have, for all that can be read."""
        return any(self._has(file, key) for file in self._modules.get(self._module_now(path), ()))

    def _has(self, path: str, key: str, hops: int = MAX_HOPS) -> bool:
        try:
            file, has_too = self._after.file(path), self._language.has_too
            if key in self._offered_now(path) or (has_too and has_too(self._after, file, key)):
                return True
        except Unreadable:
            return True
        stars = self._stars(self._after, path) if hops and key != "default" else ()
        return any(not star or self._has(star, key, hops - 1) for star in stars)

    @cached_property
    def _paths(self) -> tuple[set[str], set[str]]:
        """Before and after."""
        changed = {new.path for _, new in self._pairs if new.path}
        gone = {old.path for old, _ in self._pairs} - changed  # A work tree's listing may still have them.
        return set(self._before.snapshot.paths), {*self._after.snapshot.paths, *changed} - gone

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self._paths[1]):
            if kind_of(path) == self._after.format.kind:
                found[self._language.module_of(path)].append(path)
        return found

    def _module_now(self, path: str) -> str:
        """A whole project or package that moves to another folder is imported as it was."""
        for old, new in self._relocations:
            if path == old or path.startswith(f"{old}/"):
                return self._language.module_of(new + path[len(old) :])
        return self._language.module_of(path)

    @cached_property
    def _relocations(self) -> list[tuple[str, str]]:
        (before, after), found = self._paths, dict[str, str]()
        staying = {place for paths in self._modules.values() for path in paths for place in upwards(path)}
        arrivals = defaultdict(set)
        for path in (new.path for _, new in self._pairs if new.path not in before):
            for ending, place in _endings(path):
                arrivals[ending].add(place)
        for ending, place in (each for old, _ in self._pairs for each in _endings(old.path)):
            for new in sorted(arrivals.get(ending, ())) if place not in staying and place not in found else ():
                if self._language.keeps_its_name(Move(place, new, before, after)):
                    found[place] = new
        return list(found.items())

    @cached_property
    def _arrivals(self) -> dict[str, list[Declaration]]:
        """By name, the definitions that a file offers and did not before."""
        found = defaultdict(list)
        for old, new in (pair for pair in self._pairs if pair.new.path):
            earlier = self._language.offered(self._before, old) if old.path == new.path else {}
            for key, each in self._offered_now(new.path).items():
                if key not in earlier and _home(self._after, new.path, key)[0] == new.path:
                    found[each.name].append(each)
        return found

    def _successor(self, lost: _Lost) -> Declaration | None:
        """What to import in its place."""
        for path, key in ((lost.path, lost.export.identity), self._definition(lost)):
            for now in filter(None, (self._renamed.get(path), path)):
                offered = self._offered_now(now)
                same_name = (each for each in offered.values() if each.name == lost.export.name)
                if found := offered.get(key) or next(same_name, None):  # The latter was, or is now, the default.
                    return found
        arrived = {each.path: each for each in self._arrivals.get(lost.export.name, ())}
        return arrived[nearest(arrived, lost.path)[0]] if arrived else None

    def _read_offered(self, path: str) -> Exports:
        with suppress(Unreadable):
            return self._language.offered(self._after, self._after.file(path))
        return {}

    def _definition(self, lost: _Lost) -> tuple[str, str]:
        return _home(self._before, lost.export.path, lost.export.identity)

    def _is_gone_at_its_definition(self, lost: _Lost) -> bool:
        path, key = self._definition(lost)
        return path not in ("", lost.path) and not self._still_has(path, key)

    def _text_line(self, lost: _Lost) -> int:
        """Where the module had it. The readers know no line for an import or a value."""
        if lost.export.line and lost.export.path == lost.path:
            return lost.export.line
        text = text_or_empty(self._before.snapshot, lost.path)
        words = lost.export.identity, module_name(lost.export.path)
        found = next(filter(None, (re.search(rf"(?<![\w$]){re.escape(word)}(?![\w$])", text) for word in words)), None)
        return text.count("\n", 0, found.start()) + 1 if found else 0


def _endings(path: str) -> Iterator[tuple[str, str]]:
    """`b/c.py` with `a/b`, and so on: the path from each place on it."""
    return ((path.removeprefix(join(dirname(place), "")), place) for place in upwards(path)[:-1])


def _home(project: Project, path: str, key: str) -> tuple[str, str]:
    with suppress(Unreadable):
        return project.follow(path, key)
    return "", ""


def _shape(export: Declaration) -> str:
    return (DEFAULT_EXPORT if export.slot == "default" else "") + export.name


def _change(lost: _Lost, found: Declaration | None, line: int, *, is_passed_on: bool) -> InterfaceChange:
    return InterfaceChange(
        key=lost.export.name,
        kind="export",
        how="removed",
        breaking=True,
        old=(PASSED_ON if is_passed_on else "") + _shape(lost.export),
        new=_shape(found) if found else None,
        now="",
        path=found.path if found else lost.path,
        source=lost.path,
        old_line=line,
        new_line=found.line if found else 0,
    )
