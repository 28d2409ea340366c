"""What a name stands for, also where another file of the project gives it its value."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tree_sitter import Node

from hivemind_helper.languages.compare.project import Project
from hivemind_helper.languages.limits import MAX_HOPS, Unreadable, text_or_empty
from hivemind_helper.languages.syntax import child, child_text, first, parse_checked, parts, text_of, unquoted
from hivemind_helper.languages.typescript.values import NAMES, constant, entries, unwrapped

_STAR = re.compile(r"""\bexport \* from ["']([^"'\n]+)""")
_MAX_STRING_HOPS = 4  # A string that is built from itself several times multiplies the work with each.


class Value(NamedTuple):
    path: str
    node: Node


class Constants:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._texts: dict[str, str] = {}
        self._roots: dict[str, Node] = {}

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = text_or_empty(self.project.snapshot, path)
        return self._texts[path]

    def root(self, path: str) -> Node:
        """Raises Unreadable."""
        if path not in self._roots:
            self._roots[path] = parse_checked(path, self.text(path))[0]
        return self._roots[path]

    def passed_on(self, path: str) -> Iterator[str]:
        """The file, and those all of whose names it exports."""
        waiting = [path]
        for each in waiting:
            yield each
            further = (self.project.imported(each, module) for module in _STAR.findall(self.text(each)))
            waiting += [other for other in further if other and other not in waiting]

    def resolved(self, path: str, node: Node, hops: int = MAX_HOPS) -> Value:
        """The value behind `name` or `Names.member`. The expression itself if there is none to be found."""
        node, found = unwrapped(node) or node, None
        if hops and node.type in NAMES:
            found = self._named(path, node)
        elif hops and node.type == "member_expression" and (subject := child(node, "object")):
            home, whole = self.resolved(path, subject, hops - 1)
            members = entries(whole).named if whole.type == "object" else _enum_values(whole)
            found = Value(home, member) if (member := members.get(child_text(node, "property"))) else None
        return self.resolved(*found, hops - 1) if found else Value(path, node)

    def _named(self, path: str, name: Node) -> Value | None:
        scope = name.parent
        while scope:
            if scope.type in ("program", "statement_block") and (value := constant(scope, text_of(name))):
                return Value(path, value)
            scope = scope.parent
        with suppress(Unreadable):
            home, exported = self.project.follow(path, text_of(name))
            for each in self.passed_on(home) if home not in ("", path) else ():
                if not self.root(each).has_error and (value := constant(self.root(each), exported)):
                    return Value(each, value)
        return None

    def string(self, path: str, node: Node, hops: int = _MAX_STRING_HOPS) -> str | None:
        """None if only running the code would tell."""
        path, node = self.resolved(path, node)
        if node.type in ("string", "string_fragment"):
            return unquoted(node)
        if not hops or not (node.type == "template_string" or child_text(node, "operator") == "+"):
            return None
        inner = ((first(each) if each.type == "template_substitution" else None) or each for each in parts(node))
        pieces = [self.string(path, each, hops - 1) for each in inner]
        return None if None in pieces else "".join(filter(None, pieces))

    def listed(self, path: str, node: Node) -> list[Value]:
        """The items of an array, or else the one value."""
        path, node = self.resolved(path, node)
        return [Value(path, each) for each in parts(node)] if node.type == "array" else [Value(path, node)]

    def options(self, path: str, node: Node | None) -> dict[str, Value]:
        """The entries of an object. Nothing for any other value."""
        if not node:
            return {}
        path, node = self.resolved(path, node)
        return {key: Value(path, value) for key, value in entries(node).named.items()}


def _enum_values(node: Node) -> dict[str, Node]:
    members = parts(child(node, "body")) if node.type == "enum_declaration" else []
    return {child_text(each, "name"): value for each in members if (value := child(each, "value"))}
