"""The full paths of routes, whose routers may be mounted in other files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.project import FileFormat, Files, Mount, ParsedFile, Project, Reading, read_each
from hivemind_helper.languages.limits import MAX_HOPS, MAX_SEARCHED, Unreadable
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.resolver import module_name, nearest

METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
PATH_PARAMETER = re.compile(r"\{[^}$]*\}|<[^>]*>|(?<=/):\w+")
_UNKNOWN = "\0"  # a prefix that the text does not show


def named_route(method: str, path: str, handler: Declaration) -> Declaration:
    name = f"{method.upper()} {path}"
    return replace(handler, name=name, kind="route", shape=name + handler.shape, slot=PATH_PARAMETER.sub("{}", name))


def mounts_of(project: Project, path: str, router: str) -> Iterator[tuple[str, Mount]]:
    names = rf"\b({re.escape(module_name(path))}|{re.escape(router)})\b"
    others = {other for word in project.format.mounting for other in project.containing(word)}
    for other in [p for p in nearest(others | {path}, path) if project.matches(p, names)][:MAX_SEARCHED]:
        with suppress(Unreadable):
            for mount in project.file(other).mounts:
                if project.follow(other, mount.child) == (path, router):
                    yield other, mount


def _prefixes(project: Project, path: str, router: str, hops: int = MAX_HOPS) -> list[str]:
    """One for each place where it is mounted. That of a router which is mounted nowhere starts as unknown."""
    path, router = project.follow(path, router)
    own = project.file(path).routers.get(router, "")
    own = _UNKNOWN if own is None else own
    found: list[str] = []
    for other, mount in mounts_of(project, path, router) if path and hops else ():
        middle = _UNKNOWN if mount.prefix is None else f"/{mount.prefix}"
        middle += "" if mount.replaces_own_prefix else f"/{own}"
        # A router that is mounted in itself would branch at every hop.
        outer = _prefixes(project, other, mount.parent, 0 if found else hops - 1)
        found += [prefix.removeprefix(_UNKNOWN) + middle for prefix in outer]
    return found or [f"{_UNKNOWN}/{own}"]


def _routes(project: Project, file: ParsedFile) -> Iterator[tuple[Declaration, int]]:
    """Each with the number of unknown parts in its path."""
    prefixes: dict[str, list[str]] = {}
    for route in file.routes:
        if route.router not in prefixes:
            prefixes[route.router] = [_UNKNOWN * 2]
            with suppress(Unreadable):
                prefixes[route.router] = _prefixes(project, file.path, route.router)
        for prefix in prefixes[route.router]:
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


def read_with_routes(format_: FileFormat, earlier: Snapshot, later: Snapshot, files: Files) -> Reading:
    """Also reads the unchanged files whose routes a changed prefix has moved."""
    before, after = Project(earlier, format_), Project(later, format_)
    reading, moved = read_each(before, after, files), set[str]()
    for old, new in reading.pairs:
        kept = set(old.mounts) & set(new.mounts) if old.routers == new.routers else set()
        _add_mounted_files(before, old.path, set(old.mounts) - kept, moved)
    moved -= {path for pair in files for path in pair}
    reading.pairs.extend(read_each(before, after, [(path, path) for path in sorted(moved)]).pairs)
    for old, new in reading.pairs:
        old_routes = list(_routes(before, old))
        old.declarations.update((route.slot, route) for route, _ in old_routes)
        for route, unknown in _routes(after, new):
            # If a prefix has come into sight or gone out of it, the path may well be the same.
            clue = route.rename_clue
            doubted = [other for other, count in old_routes if other.rename_clue == clue and count != unknown]
            if doubted and route.slot not in old.declarations and _end_alike(doubted[0].slot, route.slot):
                route = replace(route, name=doubted[0].name, slot=doubted[0].slot)
            new.declarations[route.slot] = route
    return reading


def _end_alike(one: str, other: str) -> bool:
    shorter, longer = sorted((slot.partition(" ")[2].rstrip("/") for slot in (one, other)), key=len)
    return longer.endswith(shorter)
