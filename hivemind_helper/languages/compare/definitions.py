"""What some files define that may be defined only once: names, and the routes of an app."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hivemind_helper.languages.compare.project import Project, Route
from hivemind_helper.languages.compare.routes import mounts_of
from hivemind_helper.languages.kinds import is_source, language_of, load
from hivemind_helper.languages.limits import MAX_HOPS, Unreadable, text_at
from hivemind_helper.languages.marks import namespace_of, route_mark
from hivemind_helper.languages.records import Definition, Snapshot
from hivemind_helper.languages.syntax import parse_checked
from hivemind_helper.languages.text import enclosing


def definitions(snapshot: Snapshot, paths: Sequence[str]) -> list[Definition]:
    """Nothing of a file that is past a limit."""
    languages = {*map(language_of, paths)}
    projects = {language: Project(snapshot, load(language, "declarations").FORMAT) for language in languages}
    found: list[Definition] = []
    for path in paths:
        with suppress(Unreadable, RecursionError):
            text = text_at(snapshot, path) or ""
            found += load(language_of(path), "definitions").names(path, parse_checked(path, text)[0])
            found += _routes(projects[language_of(path)], path, text.split("\n")) if is_source(path) else ()
    return found


def _routes(project: Project, path: str, lines: list[str]) -> Iterator[Definition]:
    routes = [route for route in project.file(path).routes if route.method != "all"]  # That is for middleware.
    apps = {router: _apps(project, path, router) for router in {route.router for route in routes}}
    for route in routes:
        for app, prefix in apps[route.router]:
            is_its_own_app = app == f"{path} {route.router}"
            name = f"{route.method.upper()} {re.sub('/+', '/', prefix + route.path) or '/'}"
            yield Definition(
                _unmounted(path, lines, route) if is_its_own_app else app, name, route_mark(route.path), path
            )


def _apps(project: Project, path: str, router: str, hops: int = MAX_HOPS) -> set[tuple[str, str]]:
    """The outermost routers that this one is in, each with the prefix from there.

    They end where the text does not show a prefix: only routes beneath that point can be compared.
    """
    home, name = project.follow(path, router)
    path, router = (home, name) if home else (path, router)
    own = project.file(path).routers.get(router, "")
    found = set[tuple[str, str]]()
    for other, mount in mounts_of(project, path, router) if hops else ():
        if mount.prefix is not None and (own is not None or mount.replaces_own_prefix):
            middle = f"/{mount.prefix}/{'' if mount.replaces_own_prefix else own}".rstrip("/")
            # A router that is mounted in itself would branch at every hop.
            outer = _apps(project, other, mount.parent, 0 if found else hops - 1)
            found |= {(app, re.sub("/+", "/", prefix + middle)) for app, prefix in outer}
    return found or {(f"{path} {router}", (own or "").rstrip("/"))}


def _unmounted(path: str, lines: list[str], route: Route) -> str:
    """Each function may have its own router under one name. A Go package hands its mux from file to file."""
    makes_a_mux = any("NewServeMux" in line for line in lines)
    if language_of(path) == "go" and not makes_a_mux:
        return f"{namespace_of(path)} {route.router}"
    index = route.handler.line - 1
    return f"{path} {route.router} {enclosing(lines, index) if lines[index][:1].isspace() else ''}".strip()
