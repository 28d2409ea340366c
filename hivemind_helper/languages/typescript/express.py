"""The routers and routes of Express."""

import re

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.project import ImportedName, Mount, ParsedFile, Route
from hivemind_helper.languages.compare.routes import METHODS
from hivemind_helper.languages.syntax import calls_named, child, child_text, line_of, parts, text_of, unquoted
from hivemind_helper.languages.typescript.routes import Matching
from hivemind_helper.languages.typescript.values import REQUIRE, unwrapped

_NEW_ROUTER = re.compile(r"(new )?(express(\.Router)?|Router|require\(.express.\)(\.Router)?)\(")
_ROUTER_NAME = re.compile(r"(this\.)?(app|server|routes|\w*[rR]outer)")


def matching(text: str) -> Matching:
    """By what the file sets, for its app or for a router."""

    def is_on(setting: str, option: str) -> bool:
        pattern = rf"\.enable\(\s*.{setting}|\.set\(\s*.{setting}.\s*,\s*true|Router\(\s*\{{[^}}]*\b{option}\s*:\s*true"
        return bool(re.search(pattern, text))

    return Matching(is_on("case sensitive routing", "caseSensitive"), is_on("strict routing", "strict"))


def read_routes(root: Node, file: ParsedFile) -> None:
    """A client's `api.get("/users", options)` looks like a route, so the router must be evident."""
    for call in calls_named(root, "express|Router"):
        if call.parent and call.parent.type == "variable_declarator" and _NEW_ROUTER.match(text_of(call)):
            file.routers[child_text(call.parent, "name")] = ""
    for call in calls_named(root, "|".join((*METHODS, "all", "use"))):
        callee, given = child(call, "function"), parts(child(call, "arguments"))
        subject, verb, paths = child(callee, "object"), child_text(callee, "property"), _paths(given, root)
        is_chained = False
        while subject and subject.type == "call_expression" and not _NEW_ROUTER.match(text_of(subject)):
            if child_text(subject, "function", "property") == "route":
                paths, is_chained = _paths(parts(child(subject, "arguments")), root), True
            subject = child(subject, "function", "object")
        router = text_of(subject)
        if not given or not (router in file.routers or _ROUTER_NAME.fullmatch(router)):
            continue
        if verb == "use":
            _mount(file, router, given, paths)
        elif is_chained or (len(given) > 1 and given[-1].type != "object"):
            name = text_of(given[-1]) if given[-1].type in ("identifier", "member_expression") else ""
            handler = Declaration(name, "route", line=line_of(call))
            # To Express, `/` is the router's own prefix, with no slash after it.
            file.routes += [Route(router, verb, "" if path == "/" else path, handler) for path in paths]


def _mount(file: ParsedFile, router: str, given: list[Node], paths: list[str]) -> None:
    mounted = text_of(given[-1])
    if required := REQUIRE.fullmatch(mounted):
        mounted = f"require{len(file.mounts)}"
        file.imports[mounted] = ImportedName(required[1], required[2] or "")
    is_hidden = len(given) > 1 and given[0].type in ("template_string", "binary_expression")
    file.mounts += [Mount(router, mounted, path) for path in paths] or [
        Mount(router, mounted, None if is_hidden else "")
    ]


def _paths(given: list[Node], root: Node) -> list[str]:
    """Those that a call's first argument spells out."""
    node = unwrapped(given[0], root) if given else None
    listed = [unwrapped(each, root) for each in parts(node)] if node and node.type == "array" else [node]
    written = [unquoted(each) for each in listed if each and each.type in ("string", "template_string")]
    return [path for path in written if path.startswith("/") and "${" not in path]
