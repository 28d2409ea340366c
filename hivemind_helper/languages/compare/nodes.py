"""What the readers that use tree-sitter share."""

from collections.abc import Iterator

from tree_sitter import Node

from hivemind_helper.languages.compare.project import check_limits
from hivemind_helper.languages.syntax import parse


def parsed(path: str, text: str) -> tuple[Node, list[str]]:
    """Its root, and the lines of each error."""
    check_limits(text)
    root = parse(path, text + "\n")
    lines = text.split("\n") if root.has_error else []
    spans = [lines[error.start_point.row : error.end_point.row + 1] for error in _errors(root)]
    return root, ["".join("".join(span).split()) for span in spans]


def _errors(node: Node) -> Iterator[Node]:
    if node.has_error:
        inner = [] if node.is_error else [each for each in node.children if each.has_error]
        yield from (error for each in inner for error in _errors(each)) if inner else [node]
