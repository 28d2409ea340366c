"""The routes of Django and its REST framework. A list of patterns, a router and a view set each count as a router."""

import re

from tree_sitter import Node

from hivemind_helper.languages.compare.project import Mount, Route
from hivemind_helper.languages.python.expressions import arguments, called, last_name, statements, string_of
from hivemind_helper.languages.python.names import IN_MODULE, ParsedPython
from hivemind_helper.languages.python.routes import Handler, decorated_function, listed_methods, path_of
from hivemind_helper.languages.syntax import calls_named, child, child_text, first, line_of, parts, text_of

MOUNTING = ("urlpatterns", "ViewSet")
UNKNOWN_CONVERTER = "re"  # of a group whose pattern is none of those below
_CONVERTERS = {
    r"(\\d|\[0-9\])\+": "int:",
    r"\[\^/\.?\]\+": "",
    r"\[(-\\w|\\w\\?-|-a-zA-Z0-9_)\]\+": "slug:",
    r"\.[*+]": "path:",
}
_GROUP = re.compile(r"\((?:\?P<(?P<name>\w+)>|(?!\?))(?P<pattern>(?:[^()]|\([^()]*\))*)\)")
_OPTIONAL = re.compile(r"\(\?:([^()|]*)\)\?|(/|<[\w:]+>)\?")
_PATTERN_MAKERS = ("path", "re_path", "url")
_GROUPING = ("list", "tuple", "binary_operator", "parenthesized_expression", "list_splat")
_LIST_WRAPPERS = ("i18n_patterns", "format_suffix_patterns")
_MAX_OPTIONAL_PARTS = 3
_DETAIL = "/<pk>"
_COMPUTED = "a computed list"


def read_django_routes(root: Node, file: ParsedPython) -> None:
    if re.search(rb"urlpatterns|django\.(conf\.)?urls", root.text or b""):
        for statement in statements(root):
            _read_statement(statement, file)
    if re.search(rb"rest_framework|ViewSet", root.text or b""):
        _read_registered(root, file)
        _read_actions(file)


def _read_statement(statement: Node, file: ParsedPython) -> None:
    name, given = child_text(statement, "left"), [child(statement, "right")]
    if called(statement) in ("append", "extend", "insert"):
        name, given = child_text(statement, "function", "object"), [*arguments(statement)[0]]
    for node in given if name.isidentifier() else ():
        if name == "urlpatterns" or re.search(rf"\b({'|'.join(_PATTERN_MAKERS)})\(", text_of(node)):
            _read_patterns(node, name, "", file)


def _read_patterns(node: Node | None, router: str, prefix: str, file: ParsedPython) -> None:
    """Anything that stands for patterns: one, a list or a sum of them, a name, or what `include` takes."""
    if not node:
        return
    if called(node) in _PATTERN_MAKERS:
        _read_pattern(node, router, prefix, file)
    elif called(node) == "include":
        included = next(iter(arguments(node)[0]), None)
        has_app_name = included and included.type == "tuple"
        _read_patterns(first(included) if has_app_name else included, router, prefix, file)
    elif node.type in _GROUPING or called(node) in _LIST_WRAPPERS:
        for inner in arguments(node)[0] if node.type == "call" else parts(node):
            _read_patterns(inner, router, prefix, file)
    elif module := string_of(node):
        file.mounts.append(Mount(router, f"{module}{IN_MODULE}urlpatterns", prefix))
    elif node.type in ("identifier", "attribute") and text_of(node) != router:
        # Only the other file can tell a module from a list, and `blog.urls` from `router.urls`.
        children = dict.fromkeys([text_of(node).removesuffix(".urls"), f"{text_of(node)}.urlpatterns"])
        file.mounts += [Mount(router, name, prefix) for name in children]
    elif "include(" in text_of(node) or node.type == "string":  # Computed, so it may be any of the project's.
        file.mounts.append(Mount(router, _COMPUTED, None))


def _read_pattern(call: Node, router: str, prefix: str, file: ParsedPython) -> None:
    positional, keywords = arguments(call)
    given = dict(zip(("route", "view"), positional, strict=False)) | keywords
    route, view = given.get("route"), given.get("view")
    if not (route and view):
        return
    is_translated = called(route) in ("_", "gettext_lazy")
    written = path_of(next(iter(arguments(route)[0]), route) if is_translated else route, file)
    is_including = called(view) == "include" or view.type == "tuple" or text_of(view).endswith(".urls")
    if written is None:
        if is_including:
            unplaced = f"{router} under {text_of(route)}".replace(IN_MODULE, " ")
            file.mounts.append(Mount(router, unplaced, None))
            _read_patterns(view, unplaced, "", file)
        return
    paths = [written] if called(call) == "path" else _paths_of_regex(written)
    if is_including:
        _read_patterns(first(view) if view.type == "tuple" else view, router, prefix + paths[-1], file)
    else:
        name = string_of(keywords.get("name")) or text_of(view)
        handler = Handler(name, "route", line=line_of(call))
        file.routes += [Route(router, "ANY", f"/{prefix}{path}", handler) for path in paths]


def _paths_of_regex(regex: str) -> list[str]:
    """As `path` would spell it. Each optional part doubles them, and the last path has every part."""

    def parameter(group: re.Match[str]) -> str:
        known = (name for pattern, name in _CONVERTERS.items() if re.fullmatch(pattern, group["pattern"]))
        return f"<{next(known, f'{UNKNOWN_CONVERTER}:')}{group['name'] or 'value'}>"

    path = _GROUP.sub(parameter, regex.replace("\\\\", "\\").removeprefix("^").removesuffix("$").removesuffix(r"\Z"))
    paths = [path]
    for _ in range(_MAX_OPTIONAL_PARTS):
        paths = [_OPTIONAL.sub(kept, each, count=1) for each in paths for kept in ("", r"\1\2")]
    return [re.sub(r"\\(\W)", r"\1", each) for each in dict.fromkeys(paths)]


def _read_registered(root: Node, file: ParsedPython) -> None:
    for call in calls_named(root, "register"):
        positional, keywords = arguments(call)
        given = dict(zip(("prefix", "viewset"), positional, strict=False)) | keywords
        router, written = child_text(call, "function", "object"), path_of(given.get("prefix"), file)
        is_router = router in file.routers or router.lower().endswith("router")
        if not (is_router and "viewset" in given) or written is None:
            continue
        prefix, viewset = _paths_of_regex(written)[0], text_of(given["viewset"])
        options = arguments(child(file.statements.get(router), "right"))[1]
        end = "" if text_of(options.get("trailing_slash")) == "False" else "/"
        for name, path in (("list", f"/{prefix}{end}"), ("detail", f"/{prefix}{_DETAIL}{end}")):
            file.routes.append(Route(router, "ANY", path, Handler(f"{viewset} {name}", "route", line=line_of(call))))
        file.mounts.append(Mount(router, viewset, prefix))


def _read_actions(file: ParsedPython) -> None:
    """A view set also has those of its bases."""
    for name, class_ in file.statements.items():
        if class_.type != "class_definition":
            continue
        bases = arguments(class_)[0]
        if any(each.endswith("ViewSet") for each in (name, *map(last_name, bases))):
            file.mounts += [Mount(name, text_of(base).partition("[")[0], "") for base in bases]
        for call in calls_named(class_, "action"):
            function, keywords = decorated_function(call), arguments(call)[1]
            written = path_of(keywords.get("url_path"), file)
            if function and "detail" in keywords and written is not None:
                start = _DETAIL if text_of(keywords["detail"]) == "True" else ""
                path = f"{start}/{_paths_of_regex(written or child_text(function, 'name'))[0]}/"
                handler = Handler(f"{name}.{child_text(function, 'name')}", "route", line=line_of(call))
                methods = listed_methods(keywords.get("methods"))
                file.routes += [Route(name, method, path, handler) for method in methods]
