"""The routes of NestJS's controllers, under the prefix and the versions that their app sets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from posixpath import commonprefix

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.project import FilePair
from hivemind_helper.languages.compare.routes import METHODS
from hivemind_helper.languages.limits import Unreadable
from hivemind_helper.languages.syntax import calls_named, child, child_text, line_of, parts, text_of
from hivemind_helper.languages.typescript import nestjs_requests
from hivemind_helper.languages.typescript.constants import Constants, Value
from hivemind_helper.languages.typescript.routes import ANY_METHOD, add_routes, route
from hivemind_helper.languages.typescript.values import decorators

CONTROLLER = "@Controller"
APP_SETTINGS = ("setGlobalPrefix", "enableVersioning")
_VERBS = {method.title(): method.upper() for method in METHODS} | {"All": ANY_METHOD, "Sse": "GET"}
_UNKNOWN = "\0"  # a part of a path that the text does not show


@dataclass
class _App:
    prefix: str = ""
    unprefixed: tuple[str, ...] = ()  # patterns for `GET /health`
    version_prefix: str | None = None  # None unless versions are part of the path.
    default_versions: tuple[str, ...] = ("",)
    is_certain: bool = True


def read_routes(before: Constants, after: Constants, pair: FilePair) -> None:
    """What one side does not show of a path is taken to be as the other side has it."""
    sides = [(before, pair.old), (after, pair.new)]
    if not any(CONTROLLER in constants.text(file.path) for constants, file in sides):
        return
    apps = [_app(constants, file.path or pair.old.path or pair.new.path) for constants, file in sides]
    if not all(app.is_certain for app in apps):
        apps = [max(apps, key=lambda app: app.is_certain)] * 2
    old, new = (list(_routes(constants, file.path, app)) for (constants, file), app in zip(sides, apps, strict=True))
    unknown = {each.rename_clue for each in (*old, *new) if _UNKNOWN in each.name}
    for file, routes in zip(pair, (old, new), strict=True):
        add_routes(file, (each for each in routes if each.rename_clue not in unknown))


def _app(constants: Constants, controller: str) -> _App:
    """A repository may hold several. The files that set up this one share the most of its path."""
    paths = {path for word in ("NestFactory", *APP_SETTINGS) for path in constants.project.containing(word)}
    shared = {path: commonprefix([path, controller]).count("/") for path in sorted(paths)}
    app = _App()
    for path in (path for path in shared if shared[path] == max(shared.values())):
        try:
            root = constants.root(path)
        except Unreadable:
            return _App(is_certain=False)
        app.is_certain &= not root.has_error
        for call in calls_named(root, "|".join(APP_SETTINGS)):
            given = parts(child(call, "arguments"))
            if child_text(call, "function").endswith("enableVersioning"):
                _read_versioning(app, constants, constants.options(path, given[0] if given else None))
            elif given:
                prefix = constants.string(path, given[0])
                app.prefix, app.is_certain = prefix or "", app.is_certain and prefix is not None
                if excluded := constants.options(path, given[-1]).get("exclude"):
                    app.unprefixed = tuple(_exclusion(constants, each) for each in constants.listed(*excluded))
    return app


def _read_versioning(app: _App, constants: Constants, options: dict[str, Value]) -> None:
    if "type" not in options or text_of(options["type"].node).endswith("URI"):
        app.version_prefix = (constants.string(*options["prefix"]) or "") if "prefix" in options else "v"
        app.default_versions = _strings(constants, options.get("defaultVersion"))


def _exclusion(constants: Constants, excluded: Value) -> str:
    """From `'health/*rest'` or `{ path: 'health', method: RequestMethod.GET }`."""
    options = constants.options(*excluded)
    method = text_of(options["method"].node).rpartition(".")[2] if "method" in options else ANY_METHOD
    path = _joined(constants.string(*options.get("path", excluded)) or _UNKNOWN)
    fixed, *wildcard = re.split(r"/?\{/?\*|\(\.\*\)|\*", path)
    pattern = re.sub(r":\w+", "[^/]+", re.escape(fixed)) + (".*" if wildcard else "")
    return f"{'[A-Z]+' if method == ANY_METHOD else re.escape(method)} {pattern}"


def _strings(constants: Constants, value: Value | None) -> tuple[str, ...]:
    """One path or version, or an array of them."""
    found = []
    for each in constants.listed(*value) if value else ():
        text = "" if text_of(each.node) == "VERSION_NEUTRAL" else constants.string(*each)
        found.append(_UNKNOWN if text is None else text)
    return tuple(found) or ("",)


def _joined(*pieces: str) -> str:
    return "/" + "/".join(piece.strip("/") for piece in pieces if piece.strip("/"))


def _routes(constants: Constants, path: str, app: _App) -> Iterator[Declaration]:
    for statement in parts(constants.root(path)) if path else ():
        owner = child(statement, "declaration") or statement
        on_class = _first_arguments(path, statement) | _first_arguments(path, owner)
        if "Controller" not in on_class:
            continue
        argument = on_class["Controller"]
        is_object = argument and constants.resolved(*argument).node.type == "object"
        options = constants.options(*argument) if argument and is_object else {"path": argument} if argument else {}
        for method in (each for each in parts(child(owner, "body")) if each.type == "method_definition"):
            yield from _routes_of_a_method(constants, Value(path, method), options, app)


def _routes_of_a_method(
    constants: Constants, method: Value, controller: dict[str, Value], app: _App
) -> Iterator[Declaration]:
    stated = _first_arguments(*method)
    version = stated.get("Version") or controller.get("version")
    versions = _strings(constants, version) if version else app.default_versions
    in_path = [""] if app.version_prefix is None else [each and app.version_prefix + each for each in versions]
    for decorator in (name for name in stated if name in _VERBS):
        verb, handler = _VERBS[decorator], nestjs_requests.handler(constants.project, *method)
        line = line_of(decorators(method.node)[decorator])
        paths = product(_strings(constants, controller.get("path")), _strings(constants, stated[decorator]))
        for number, (own, versioned) in enumerate(product([_joined(*pieces) for pieces in paths], in_path)):
            is_excluded = any(re.fullmatch(pattern, f"{verb} {own}") for pattern in app.unprefixed)
            whole = _joined("" if is_excluded else app.prefix, versioned, own)
            yield route(verb, whole, replace(handler, line=line, rename_clue=f"{verb} {handler.name} {number}"))


def _first_arguments(path: str, node: Node) -> dict[str, Value | None]:
    """Of its decorators, by their names."""
    given = {name: parts(child(call, "arguments")) for name, call in decorators(node).items()}
    return {name: Value(path, listed[0]) if listed else None for name, listed in given.items()}
