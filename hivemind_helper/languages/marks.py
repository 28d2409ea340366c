"""The names and routes that a file seems to define, by a look at its text. Importing it loads no parser.

It is quick enough for every changed file, and says which few are worth parsing. Only the parsers' word counts.
"""

import re
from collections.abc import Iterator
from posixpath import dirname

from hivemind_helper.languages.kinds import is_source, language_of
from hivemind_helper.languages.script_blocks import code_of

_TYPESCRIPT = (
    r"(?:(?:export|default|abstract|async) +)*(?P<keyword>class|function|interface|type|enum|const|let)[ *]+"
    r"|(?:(?:public|private|protected|static|override|async|get|set) +)*\*?"
    r"(?!(?:if|for|while|switch|catch|return)\b)(?=[\w$#]+[<(])"
)
_OPENINGS = {
    "python": r"(?P<keyword>class|def|async +def) +",
    "go": r"(?P<keyword>func|type|var|const) +(?:\((?:\w+ +)?\*?(?P<receiver>\w+)[^)\n]*\) *)?",
    "typescript": _TYPESCRIPT,
}
ROUTING_CALL = r"\.(get|post|put|patch|delete|head|options|route|api_route|websocket|Handle|HandleFunc)\("
_ROUTE = ROUTING_CALL + r"""\s*(?:path\s*=\s*)?["'`](?:[A-Z]+ +)?(?P<path>/[^"'`\s]{0,300}|)["'`]"""
_ROUTER = r"Router|Blueprint|include_router|register_blueprint|\.use\("


def marks(path: str, text: str) -> dict[str, list[int]]:
    """The lines of each name, as `name` or `Owner.name`, and of each route, as its `route_mark`."""
    found: dict[str, list[int]] = {}
    text = code_of(path, text)
    # The routes of a test are those of an app of its own.
    routes = re.finditer(_ROUTE, text) if is_source(path) else ()
    places = [*_names(language_of(path), text), *((each.start(), route_mark(each["path"])) for each in routes)]
    line, counted = 1, 0
    for start, mark in sorted(places):
        line, counted = line + text.count("\n", counted, start), start
        found.setdefault(mark, []).append(line)
    return found


def _names(language: str, text: str) -> Iterator[tuple[int, str]]:
    owner, member_indent = "", ""
    for found in re.finditer(rf"(?m)^(?P<indent>[ \t]*+)(?:{_OPENINGS[language]})(?P<name>[\w$#]+)", text):
        indent, name = found["indent"], found["name"]
        if indent and owner:
            member_indent = min(member_indent or indent, indent, key=len)
            if indent == member_indent:
                yield found.start(), f"{owner}.{name}"
        elif not indent and found["keyword"]:
            owner, member_indent = name if found["keyword"] == "class" else "", ""
            receiver = found.groupdict().get("receiver")
            yield found.start(), f"{receiver}.{name}" if receiver else name


def without_parameter_names(route: str) -> str:
    """A converter stays, since `<int:id>` and `<slug>` take different requests."""
    return re.sub(r"(?<=\{)\w+|\w+(?=>)|(?<=/:)\w+", "", route)


def route_mark(written: str) -> str:
    """Of a route's path as its own file has it, with no prefix."""
    return "/" + without_parameter_names(written).removesuffix("{$}").strip("/")


def is_route(mark: str) -> bool:
    return mark.startswith("/")


def may_be_one_route(one: str, other: str) -> bool:
    """Of two marks. A prefix may supply what the shorter lacks."""
    shorter, longer = sorted((one, other), key=len)
    return shorter == "/" or longer.endswith(shorter)


def may_give_prefixes(text: str) -> bool:
    return bool(re.search(_ROUTER, text))


def namespace_of(path: str) -> str:
    """Where a name may be defined only once: in its file, or for Go in its folder."""
    return f"{dirname(path)}/" if language_of(path) == "go" else path
