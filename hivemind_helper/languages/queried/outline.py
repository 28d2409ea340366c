"""One file's declarations and imports, from what its language's query captures."""

import importlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from hivemind_helper.languages.kinds import QUERIED, queried_language_of
from hivemind_helper.languages.limits import MAX_NESTING, Unreadable
from hivemind_helper.languages.queried.names import Name, imported_names, module_of, split_name
from hivemind_helper.languages.queried.repairs import hidden_strings, overwritten, repaired
from hivemind_helper.languages.syntax import child, descendants, line_of, text_of

# A node that is captured as several of these is the first.
_ROLES = ("extension", "type", "namespace", "function", "field", "member")
_CODE_ROLES = ("function", "field", "member")  # What is declared inside one of these is local to it.
_MAX_DEPTH = 2 * MAX_NESTING  # of nodes: a block and its body are two


@dataclass(eq=False)
class Symbol:
    name: str
    role: str  # the capture that found it, or `reexport`
    path: str
    line: int
    namespace: Name
    owner: "Symbol | None" = None  # the type or extension that it is in
    is_public: bool = True
    is_local: bool = False
    overrides: bool = False
    receiver: str = ""
    bases: list[str] = field(default_factory=list)
    members: list["Symbol"] = field(default_factory=list)
    head: str = ""  # Its text up to its body, without its name. It may hold values, so it is never shown.
    text: str = ""  # The same with its body.

    @property
    def key(self) -> str:
        return f"{self.owner.key}.{self.name}" if self.owner else self.name

    @property
    def full_name(self) -> Name:
        return (*self.namespace, *self.key.split("."))


@dataclass(eq=False)
class Outline:
    path: str
    namespace: Name = ()
    symbols: list[Symbol] = field(default_factory=list)
    imports: list[Name] = field(default_factory=list)
    opaque_words: set[str] = field(default_factory=set)
    errors: list[str] = field(default_factory=list)  # The text around what the grammar rejects.
    code: str = ""  # Its text, with blanks for comments and strings.
    is_past_a_limit: bool = False


class _Captured(NamedTuple):
    """A name that a query found, before it is known what it is in."""

    node: Node
    name: Node
    role: str
    spelled: str = ""  # the pattern of an implied name


@cache
def _tools(language: str) -> tuple[Parser, Query]:
    grammar = Language(getattr(importlib.import_module(f"tree_sitter_{language}"), QUERIED[language].grammar)())
    return Parser(grammar), Query(grammar, (files(__package__) / f"{language}.scm").read_text(encoding="utf-8"))


def outline(path: str, text: str) -> Outline:
    """Raises Unreadable."""
    language = queried_language_of(path)
    parser, query = _tools(language)
    data = f"{text}\n".encode(errors="replace")
    root = parser.parse(repaired(language, data)).root_node
    if root.has_error and not (as_written := parser.parse(data).root_node).has_error:
        root = as_written  # A repair has done harm.
    marked: dict[str, set[Node]] = defaultdict(set)
    captured = []
    for pattern, captures in QueryCursor(query).matches(root):
        for capture, nodes in captures.items():
            marked[capture].update(nodes)
        if role := next((role for role in _ROLES if role in captures), ""):
            captured.append(_Captured(captures[role][0], captures["name"][0], role))
        for name in captures.get("implied", ()):
            captured.append(_Captured(name, name, "function", query.pattern_settings(pattern)["spelled"] or ""))
    nesting = _Nesting(path, data, marked, module_of(path) if language == "rust" else ())
    symbols = nesting.symbols(captured)
    prose = [node.byte_range for node in marked["prose"]] + hidden_strings(language, data)
    return Outline(
        path,
        nesting.package_at(len(data)),
        symbols,
        [name for node in marked["import"] for name, _ in imported_names(text_of(node))],
        {word for node in marked["opaque"] for word in re.findall(r"\w+[?!]?", text_of(node))},
        _errors(root, marked["error"], text),
        overwritten(data, prose).decode(errors="replace"),
    )


class _Nesting:
    """Puts each captured name in its type and its namespace, and works out who may see it."""

    def __init__(self, path: str, data: bytes, marked: dict[str, set[Node]], module: Name) -> None:
        self._path, self._data, self._marked, self._module = path, data, marked, module
        self._declared: dict[Node, Symbol] = {}

    def symbols(self, captured: list[_Captured]) -> list[Symbol]:
        found: dict[tuple[Node, str], Symbol] = {}
        for each in sorted(captured, key=lambda each: (each.name.start_byte, _ROLES.index(each.role))):
            if (each.name, each.spelled) not in found and self._as_written(each.name):
                found[each.name, each.spelled] = self._declared[each.node] = self._symbol(each)
        for node in self._marked["base"] | self._marked["receiver"]:
            if (symbol := self._around(node)) and (name := split_name(text_of(node))):
                if node in self._marked["base"]:
                    symbol.bases.append(name[-1])
                else:
                    symbol.receiver = name[-1]
        for node in self._marked["private_name"]:
            for symbol in found.values():
                if symbol.name == text_of(node).lstrip(":") and symbol.full_name[:-1] == self._scope_of(node):
                    symbol.is_public = False
        return [symbol for symbol in found.values() if symbol.role != "namespace"] + list(self._reexports())

    def package_at(self, offset: int) -> Name:
        before = [node for node in self._marked["package"] if node.start_byte < offset]
        return split_name(text_of(max(before, key=lambda node: node.start_byte))) if before else self._module

    def _as_written(self, name: Node) -> Name:
        """Before any repair."""
        text = self._data[name.start_byte : name.end_byte].decode(errors="replace")
        return split_name(text.removeprefix("$") if self._path.endswith(".php") else text)

    def _around(self, node: Node, *roles: str) -> Symbol | None:
        around = (self._declared[each] for each in _ancestors(node) if each in self._declared)
        return next((symbol for symbol in around if not roles or symbol.role in roles), None)

    def _scope_of(self, node: Node) -> Name:
        around = self._around(node, "type", "namespace")
        return around.full_name if around else self.package_at(node.start_byte)

    def _symbol(self, captured: _Captured) -> Symbol:
        node, name_node, role, spelled = captured
        *qualifier, name = self._as_written(name_node)
        name = spelled.format(name=name, Name=name[0].upper() + name[1:]) or name
        outer = [each for each in _ancestors(node) if each in self._declared]
        if spelled and outer and self._declared[outer[0]].role == "field":
            del outer[0]  # It stands beside the field that implies it.
        parent = self._declared[outer[0]] if outer else None
        symbol = Symbol(name, role, self._path, line_of(name_node), self.package_at(node.start_byte))
        symbol.is_local = not self._marked["local"].isdisjoint([node, *_ancestors(node)])
        if parent and (parent.role == "namespace" or (role == "type" and outer[0] in self._marked["namespace"])):
            symbol.namespace = parent.full_name
        elif parent:
            symbol.namespace, symbol.owner = parent.namespace, parent
            symbol.is_local |= parent.is_local or parent.role in _CODE_ROLES
            parent.members.append(symbol)
        symbol.namespace += tuple(qualifier) if role != "extension" else ()
        symbol.is_public = self._is_public(node) and not symbol.is_local and (not parent or parent.is_public)
        symbol.overrides = node in self._marked["override"]
        symbol.is_public &= bool(parent) or not symbol.overrides  # Its type has no name, as a tuple has none.
        if role in _CODE_ROLES:
            own_name = re.compile(rf"(?<!\w){re.escape(text_of(name_node))}(?!\w)")
            symbol.text, body = (_squeezed(own_name.sub("", text_of(each))) for each in (node, child(node, "body")))
            symbol.head = symbol.text.replace(body, "")
        return symbol

    def _is_public(self, node: Node) -> bool:
        earlier = [each for each in self._marked["section"] if each.start_byte < node.start_byte]
        body = next((each for each in _ancestors(node) if earlier and each.type == "body_statement"), None)
        sections = [each for each in earlier if each.parent == body]
        section = max(sections, key=lambda each: each.start_byte, default=None)
        return node in self._marked["public"] or not (node in self._marked["private"] or text_of(section) == "private")

    def _reexports(self) -> Iterator[Symbol]:
        for node in sorted(self._marked["reexport"], key=line_of):
            if self._marked["local"].isdisjoint(_ancestors(node)):
                for target, name in imported_names(text_of(child(node, "argument"))):
                    yield Symbol(name, "reexport", self._path, line_of(node), self._scope_of(node), bases=[target[-1]])


def _ancestors(node: Node) -> Iterator[Node]:
    """Ruby nests without brackets, so only the tree shows that it is past the limit."""
    for _ in range(_MAX_DEPTH):
        if not (parent := node.parent):
            return
        yield (node := parent)
    raise Unreadable


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _errors(root: Node, captured: set[Node], text: str) -> list[str]:
    lines = text.split("\n")
    broken = (node for node in (descendants(root) if root.has_error else ()) if node.has_error)
    innermost = (node for node in broken if node.is_error or not any(each.has_error for each in node.named_children))
    spans = sorted((node.start_point.row, node.end_point.row + 1) for node in (*innermost, *captured))
    return [_squeezed("".join(lines[start:end])) for start, end in spans]
