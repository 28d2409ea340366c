"""Which way a class travels: in requests, in responses, or both. It is asked only of classes that have changed."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from tree_sitter import Node

from hivemind_helper.languages.compare.project import Project
from hivemind_helper.languages.limits import MAX_SEARCHED
from hivemind_helper.languages.python.expressions import arguments, decorators_of
from hivemind_helper.languages.python.names import Names
from hivemind_helper.languages.python.routes import routed_methods
from hivemind_helper.languages.syntax import child, child_text, text_of

_MAX_CARRIERS = 20  # classes and aliases that are followed for one class


class Role(Enum):
    REQUEST = auto()
    RESPONSE = auto()
    BUILT = auto()  # Python code calls it.
    OTHER = auto()  # A table, a function's result, or more than can be followed.


class Traffic:
    """It goes by name alone: a namesake can only add roles, which makes the verdict more careful."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._mentions: dict[str, set[Role | str]] = {}

    def roles(self, name: str) -> set[Role]:
        """Its own, and those of what carries it: its heirs, its aliases, and the classes that have it in a field."""
        found, waiting = set[Role](), [name]
        for carrier in waiting:
            mentions = self._mentions_of(carrier)
            found |= {each for each in mentions if isinstance(each, Role)} if mentions else {Role.OTHER}
            waiting += sorted(each for each in mentions if isinstance(each, str) and each not in waiting)
            if len(waiting) > _MAX_CARRIERS:
                return found | {Role.OTHER}
        return found

    def _mentions_of(self, name: str) -> set[Role | str]:
        """For each, a role or the name of a carrier."""
        if name not in self._mentions:
            paths = self._project.containing(name)
            paths = [path for path in paths if self._project.matches(path, rf"\b{re.escape(name)}\b")]
            found: set[Role | str] = {Role.OTHER} if len(paths) > MAX_SEARCHED else set()
            for path in paths[:MAX_SEARCHED]:
                root = Names(self._project, path).file.root
                found.update(filter(None, map(_role_at, _occurrences(root, name))) if root else [Role.OTHER])
            self._mentions[name] = found
        return self._mentions[name]


def _occurrences(root: Node, name: str) -> Iterator[Node]:
    for found in re.finditer(rf"\b{re.escape(name)}\b".encode(), root.text or b""):
        node = root.descendant_for_byte_range(root.start_byte + found.start(), root.start_byte + found.end())
        if node and node.type != "comment" and node.end_byte - node.start_byte < 200:  # Longer strings are prose.
            yield node


def _role_at(mention: Node) -> Role | str | None:
    node, is_called, is_returned, is_annotation = mention, False, False, False
    while above := node.parent:
        is_called |= above.type == "call" and node == child(above, "function")
        is_returned |= above.type == "return_statement"
        is_annotation |= above.type == "type"
        if above.type == "keyword_argument" and child_text(above, "name") in ("response_model", "responses"):
            return Role.RESPONSE
        if above.type == "parameters" and re.search(r"\b(Depends|Security)\(\w", text_of(node)):
            return None  # A dependency's result, which that function's own annotation speaks for.
        if above.type == "function_definition":
            is_handler = any(map(routed_methods, decorators_of(above)))
            if node == child(above, "parameters"):
                return Role.REQUEST if is_handler else None
            if node == child(above, "return_type") or (is_returned and not is_called):
                return Role.RESPONSE if is_handler else Role.OTHER
            return Role.OTHER if is_returned else Role.BUILT if is_called else None
        if above.type == "class_definition":
            if node == child(above, "name"):
                return Role.OTHER if "table" in arguments(above)[1] else None
            is_carried = is_annotation or node == child(above, "superclasses")
            return child_text(above, "name") if is_carried else None
        if above.type == "assignment" and above.start_point.column == 0 and node.type in ("subscript", "identifier"):
            return Role.OTHER if "Depends" in text_of(node) else child_text(above, "left")
        node = above
    return Role.BUILT if is_called else None
