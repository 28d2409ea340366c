"""The routes that decorators declare, as in FastAPI and Flask, and where their routers are mounted."""

from dataclasses import dataclass

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.project import Mount, Route
from hivemind_helper.languages.compare.routes import METHODS
from hivemind_helper.languages.python.expressions import arguments, last_name, string_of
from hivemind_helper.languages.python.names import ParsedPython
from hivemind_helper.languages.syntax import calls_named, child, child_text, line_of, parts, text_of

MOUNTING = ("include_router", "register_blueprint")
_ROUTING = (*METHODS, "route", "api_route", "websocket")


@dataclass(eq=False, slots=True)
class Handler(Declaration):
    """What it takes and returns is read later, by `handlers`: other files have a say in that."""

    function: Node | None = None
    decorator: Node | None = None


def routed_methods(decorator: Node) -> list[str]:
    """None unless it is a route's decorator."""
    verb, (positional, keywords) = last_name(decorator), arguments(decorator)
    path = string_of(positional[0] if positional else keywords.get("path"))
    if verb not in _ROUTING or not child(decorator, "function", "object"):
        return []
    if path and not path.startswith("/"):
        return []
    return listed_methods(keywords.get("methods")) if verb.endswith("route") else [verb]


def listed_methods(methods: Node | None) -> list[str]:
    return [method for node in parts(methods) if (method := string_of(node))] or ["get"]


def path_of(node: Node | None, file: ParsedPython) -> str | None:
    """A string, or a constant of this file. Empty if it is not given, and None if the text does not show it."""
    constant = file.statements.get(text_of(node))
    return string_of(child(constant, "right") or node) if node else ""


def decorated_function(call: Node) -> Node | None:
    return child(call.parent.parent, "definition") if call.parent and call.parent.type == "decorator" else None


def read_decorated_routes(root: Node, file: ParsedPython) -> None:
    for call in calls_named(root, "|".join((r"\w+Router", "Blueprint", *MOUNTING))):
        positional, keywords = arguments(call)
        prefix = path_of(keywords.get("prefix") or keywords.get("url_prefix"), file)
        if last_name(call) in MOUNTING and positional:
            parent = child_text(call, "function", "object")
            file.mounts.append(Mount(parent, text_of(positional[0]), prefix, "url_prefix" in keywords))
        elif call.parent and call.parent.type == "assignment":
            file.routers[child_text(call.parent, "left")] = prefix
    for call in calls_named(root, "|".join(_ROUTING)):
        function, (positional, keywords) = decorated_function(call), arguments(call)
        path = path_of(positional[0] if positional else keywords.get("path"), file)
        if function and path is not None:
            handler = Handler(child_text(function, "name"), "route", line=line_of(call))
            handler.function, handler.decorator = function, call
            router = child_text(call, "function", "object")
            file.routes += [Route(router, method, path, handler) for method in routed_methods(call)]
