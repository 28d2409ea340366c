"""What the readers that use tree-sitter share."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from hivemind_helper.interfaces.project import check_limits
from hivemind_helper.interfaces.syntax import parse, text_of


def parsed(path: str, text: str) -> tuple[Node, list[str]]:
    """Its root, and the lines of each error."""
    check_limits(text)
    root = parse(path, text + "\n")
    lines = text.split("\n") if root.has_error else []
    spans = [lines[error.start_point.row : error.end_point.row + 1] for error in _errors(root)]
    return root, ["".join("".join(span).split()) for span in spans]


def _errors(node: Node) -> Iterator[Node]:
    if node.has_error:
        inner = [] if node.is_error else [child for child in node.children if child.has_error]
        yield from (error for child in inner for error in _errors(child)) if inner else [node]


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def part(node: Node | None, field: str) -> Node | None:
    return node.child_by_field_name(field) if node else None


def text(node: Node | None, field: str) -> str:
    return text_of(part(node, field))


def has(node: Node, *keywords: str) -> bool:
    return any(child.type in keywords for child in node.children)


def line(node: Node) -> int:
    return node.start_point.row + 1


def calls(root: Node, names: str) -> Iterator[Node]:
    """Those of the functions and methods that match `names`. A search of the text is far quicker than a walk."""
    for match in re.finditer(rf"\b(?:{names})\s*(?:<[^()]{{0,200}}>)?\(".encode(), root.text or b""):
        end = root.start_byte + match.end()
        bracket = root.descendant_for_byte_range(end - 1, end)
        call = bracket.parent.parent if bracket and bracket.type == "(" and bracket.parent else None
        if call and call.type in ("call", "call_expression"):
            yield call
