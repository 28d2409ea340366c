"""The full paths of routes, whose routers may be mounted in other files."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from posixpath import basename, dirname

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.project import FileFormat, Files, Mount, ParsedFile, Project, Reading, read_each
from hivemind_helper.languages.limits import MAX_HOPS, MAX_SEARCHED, Unreadable
from hivemind_helper.languages.marks import without_parameter_names
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.resolver import module_name, nearest

METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
PATH_PARAMETER = re.compile(r"\{[^}$]*\}|<[^>]*>|(?<=/):\w+")
_UNKNOWN = "\0"  # a prefix that the text does not show
_MAX_PREFIXES = 20  # of one router


def named_route(method: str, path: str, handler: Declaration) -> Declaration:
    name = f"{method.upper()} {path}"
    return replace(handler, name=name, kind="route", shape=name + handler.shape, slot=PATH_PARAMETER.sub("{}", name))


def mounts_of(project: Project, path: str, router: str) -> Iterator[tuple[str, Mount]]:
    names = rf"\b({re.escape(module_name(path))}|{re.escape(router)})\b"
    others = {other for word in project.format.mounting for other in project.containing(word)}
    candidates = [other for other in nearest(others | {path}, path) if other == path or project.matches(other, names)]
    if len(candidates) > MAX_SEARCHED:  # Every Django app has a `urls`, and the folder's name tells them apart.
        folder = rf"\b{re.escape(basename(dirname(path)))}\b"
        candidates.sort(key=lambda other: other != path and not project.matches(other, folder))
    for other in candidates[:MAX_SEARCHED]:
        with suppress(Unreadable):
            for mount in project.file(other).mounts:
                if project.follow(other, mount.child) == (path, router):
                    yield other, mount


class _Prefixes:
    """Those of a project's routers, each worked out once."""

    def __init__(self, project: Project, unmounted: Container[tuple[str, str]] = ()) -> None:
        self._project, self._unmounted = project, unmounted
        self._known: dict[tuple[str, str], list[str]] = {}

    def of(self, path: str, router: str, hops: int = MAX_HOPS) -> list[str]:
        """One for each place where it is mounted. That of a router which is mounted nowhere starts as unknown."""
        try:
            place = path, router = self._project.follow(path, router)
            own = self._project.file(path).routers.get(router, "")
        except Unreadable:
            return [_UNKNOWN * 2]
        if place not in self._known:
            own = _UNKNOWN if own is None else own
            self._known[place] = [f"{_UNKNOWN}/{own}"]  # It is also what a router finds that is mounted in itself.
            found: list[str] = []
            mounts = list(mounts_of(self._project, path, router)) if path and hops else []
            for other, mount in mounts:
                middle = _UNKNOWN if mount.prefix is None else f"/{mount.prefix}"
                middle += "" if mount.replaces_own_prefix else f"/{own}"
                found += [outer.removeprefix(_UNKNOWN) + middle for outer in self.of(other, mount.parent, hops - 1)]
            if mounts or place in self._unmounted:
                self._known[place] = found[:_MAX_PREFIXES]
        return self._known[place]


def _routes(prefixes: _Prefixes, file: ParsedFile) -> Iterator[tuple[Declaration, int]]:
    """Each with the number of unknown parts in its path."""
    for route in file.routes:
        for prefix in prefixes.of(file.path, route.router):
            path = re.sub("/+", "/", prefix.replace(_UNKNOWN, "").rstrip("/") + route.path) or "/"
            declaration = named_route(route.method, path, route.handler)
            clue = f"{route.method} {route.handler.name or route.path}"
            yield replace(declaration, path=file.path, rename_clue=clue), prefix.count(_UNKNOWN)


def _add_mounted_files(project: Project, path: str, mounts: set[Mount], found: set[str]) -> None:
    """Adds to `found` the files of these mounts' routers, and of all under them."""
    for mount in mounts:
        with suppress(Unreadable):
            child = project.follow(path, mount.child)[0]
            if child and child not in found:
                found.add(child)
                _add_mounted_files(project, child, set(project.file(child).mounts), found)


def _unmounted(reading: Reading, before: Project, after: Project) -> set[tuple[str, str]]:
    """The routers that the change takes out of a parent, by file and name.

    None if it may have mounted them in a way that we cannot follow: in a loop, or through a list or a function.
    """
    lost = [(old.path, mount) for old, new in reading.pairs for mount in set(old.mounts) - set(new.mounts)]
    gained = [(new.path, mount) for old, new in reading.pairs for mount in set(new.mounts) - set(old.mounts)]
    if not lost or reading.unread:
        return set()
    try:
        if not all(_is_a_router(after, *after.follow(path, mount.child)) for path, mount in gained):
            return set()
        children = {before.follow(path, mount.child): mount.child for path, mount in lost}
    except Unreadable:
        return set()

    def is_still_named(child: str) -> bool:
        outside_imports = rf"(?m)^(?!\s*(import|from|#|//)).*\b{re.escape(child.partition(':')[0])}\b"
        return any(after.matches(new.path, outside_imports) for _, new in reading.pairs)

    return {home for home, child in children.items() if not is_still_named(child)}


def _is_a_router(project: Project, path: str, name: str) -> bool:
    file = project.file(path)
    return name in (*file.routers, *(route.router for route in file.routes), *(mount.parent for mount in file.mounts))


def read_with_routes(format_: FileFormat, earlier: Snapshot, later: Snapshot, files: Files) -> Reading:
    return read_routes(Project(earlier, format_), Project(later, format_), files)


def read_routes(before: Project, after: Project, files: Files) -> Reading:
    """Also reads the unchanged files whose routes a changed prefix has moved."""
    reading, moved = read_each(before, after, files), set[str]()
    unmounted = _unmounted(reading, before, after)
    for old, new in reading.pairs:
        kept = set(old.mounts) & set(new.mounts) if old.routers == new.routers else set()
        _add_mounted_files(before, old.path, set(old.mounts) - kept, moved)
    moved -= {path for pair in files for path in pair}
    reading.pairs.extend(read_each(before, after, [(path, path) for path in sorted(moved)]).pairs)
    old_prefixes, new_prefixes = _Prefixes(before), _Prefixes(after, unmounted)
    for old, new in reading.pairs:
        old_routes, new_routes = list(_routes(old_prefixes, old)), list(_routes(new_prefixes, new))
        _tell_converters_apart([route for route, _ in old_routes], [route for route, _ in new_routes])
        old.declarations.update((route.slot, route) for route, _ in old_routes)
        for route, unknown in new_routes:
            # If a prefix has come into sight or gone out of it, the path may well be the same.
            clue = route.rename_clue
            doubted = [other for other, count in old_routes if other.rename_clue == clue and count != unknown]
            if doubted and route.slot not in old.declarations and _end_alike(doubted[0].slot, route.slot):
                route = replace(route, name=doubted[0].name, slot=doubted[0].slot)
            new.declarations[route.slot] = route
    return reading


def _tell_converters_apart(*sides: list[Declaration]) -> None:
    """A converter is a parameter's type, unless `/<int:id>` and `/<slug:name>` stand side by side as two routes."""
    crowded = set[str]()
    for routes in sides:
        spellings = {(route.slot, without_parameter_names(route.name)) for route in routes if "<" in route.name}
        crowded |= {slot for slot, count in Counter(slot for slot, _ in spellings).items() if count > 1}
    for route in chain(*sides):
        if route.slot in crowded:
            route.slot = without_parameter_names(route.name)


def _end_alike(one: str, other: str) -> bool:
    shorter, longer = sorted((slot.partition(" ")[2].rstrip("/") for slot in (one, other)), key=len)
    return longer.endswith(shorter)
