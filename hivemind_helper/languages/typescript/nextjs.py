"""The routes of Next.js, which a file's path spells: `app/**/route.ts` and `pages/api/**`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from posixpath import dirname, join

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.project import ParsedFile
from hivemind_helper.languages.compare.routes import METHODS
from hivemind_helper.languages.limits import Unreadable
from hivemind_helper.languages.resolver import upwards
from hivemind_helper.languages.syntax import descendants, line_of, text_of, unquoted
from hivemind_helper.languages.typescript.constants import Constants
from hivemind_helper.languages.typescript.routes import ANY_METHOD, add_routes, route

_HANDLERS = tuple(method.upper() for method in METHODS)
_SETTINGS = ("config", "dynamic", "dynamicParams", "revalidate", "fetchCache", "runtime", "preferredRegion")
_FOR_THE_FRAMEWORK: tuple[str, ...] = (*_HANDLERS, *_SETTINGS, "maxDuration", "generateStaticParams", "default")
_FOR_THE_FRAMEWORK += ("metadata", "generateMetadata", "viewport")
_PAGE = re.compile(r"(^|/)app/(.+/)?(page|layout|loading|error|not-found|template)\.[jt]sx?$")
_ROUTE_FILE = re.compile(r"(?:^|/)(?:app/(?P<app>(?:.+/)?)route|pages/(?P<page>api(?:/.+)?)(?<!\.d))\.[cm]?[jt]sx?$")
_MANIFESTS = ("package.json", "next.config.js", "next.config.mjs", "next.config.ts")
_REFUSES_A_METHOD = re.compile(r"(?i)\b405\b|method[ _]?not[ _]?allowed")


def may_be_route(path: str) -> bool:
    return bool(_ROUTE_FILE.search(path))


def read_routes(constants: Constants, files: list[ParsedFile]) -> None:
    """Nobody imports a handler or a page. One route may pass on another's handlers, so all are read first."""
    found = [(file, list(_routes(constants, file))) for file in files if may_be_route(file.path)]
    for file, routes in found:
        add_routes(file, routes)
    for file in [*(file for file, routes in found if routes), *(file for file in files if _PAGE.search(file.path))]:
        for name in file.declarations.keys() & set(_FOR_THE_FRAMEWORK):
            file.declarations[name] = replace(file.declarations[name], public=False)


def _routes(constants: Constants, file: ParsedFile) -> Iterator[Declaration]:
    place = _ROUTE_FILE.search(_within_its_app(constants, file.path))
    if not place:
        return
    if place["page"]:
        folders = place["page"].removesuffix("/index").split("/")
        methods = _methods_of_a_page(constants.root(file.path)) if "default" in file.declarations else {}
    else:
        folders = [name for name in place["app"].split("/") if not re.fullmatch(r"\(.*\)|@.*|", name)]
        is_private = any(name.startswith("_") for name in folders)
        methods = {} if is_private else _exported_methods(constants, file.path)
    for method, line in methods.items():
        yield route(
            method, "".join(map(_segment, folders)) or "/", Declaration("", "route", "", line, rename_clue=method)
        )


def _within_its_app(constants: Constants, path: str) -> str:
    """A folder above the app, or one of the URL's, may be called `app` too."""
    for folder in upwards(dirname(path)):
        rest = path.removeprefix(join(folder, ""))
        holds_routes = rest.removeprefix("src/").startswith(("app/", "pages/"))
        if holds_routes and any(constants.text(join(folder, name)) for name in _MANIFESTS):
            return rest
    return path.partition("src/")[2] if re.search(r"(^|/)src/(app|pages)/", path) else path


def _segment(folder: str) -> str:
    """`[[...slug]]` may be left out, which is written as in Express."""
    if optional := re.fullmatch(r"\[\[\.\.\.(.+)\]\]", folder):
        return f"{{/*{optional[1]}}}"
    folder = re.sub(r"^\[\.\.\.(.+)\]$", r"*\1", folder)
    return "/" + re.sub(r"\[([^]]+)\]", r"{\1}", folder).replace("%5F", "_")


def _exported_methods(constants: Constants, path: str) -> dict[str, int]:
    """Each with its line."""
    exported: list[str] = []
    for each in constants.passed_on(path):
        with suppress(Unreadable):
            declarations = constants.project.file(each).declarations
            exported += [name for name, found in declarations.items() if name in _HANDLERS and found.public]
    names = (node for node in descendants(constants.root(path)) if "identifier" in node.type)
    lines = {text_of(node): line_of(node) for node in names}  # The walk ends with the first mention of each.
    return {method: lines.get(method, 1) for method in exported}


def _methods_of_a_page(root: Node) -> dict[str, int]:
    """Its one handler gets every method, unless it tests for some and refuses the rest."""
    tests = (node for node in descendants(root) if node.type in ("binary_expression", "switch_case", "array"))
    strings = [each for node in tests for each in node.named_children if each.type == "string"]
    tested = {unquoted(each): line_of(each) for each in reversed(strings) if unquoted(each) in _HANDLERS}
    return tested if tested and _REFUSES_A_METHOD.search(text_of(root)) else {ANY_METHOD: 1}
