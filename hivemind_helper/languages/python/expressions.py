"""Small questions about Python's syntax trees."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from hivemind_helper.languages.limits import Unreadable
from hivemind_helper.languages.syntax import child, child_text, parts, text_of

_BRANCHES = re.compile(r"(if|try|with|for|while)_statement|(elif|else|except|finally)_clause|block")


def last_name(node: Node | None) -> str:
    """`c` of `a.b.c`, also if that is called or subscripted."""
    return re.split(r"[(\[]", text_of(node), maxsplit=1)[0].rpartition(".")[2].strip()


def called(node: Node | None) -> str:
    """The last name of a call. Empty for anything else."""
    return last_name(node) if node and node.type == "call" else ""


def string_of(node: Node | None) -> str | None:
    """None unless it is written out in full."""
    if node and node.type == "string" and not any(each.type == "interpolation" for each in node.children):
        return "".join(text_of(each) for each in node.children if each.type == "string_content")
    return None


def arguments(call: Node | None) -> tuple[list[Node], dict[str, Node]]:
    """By position and by keyword. A class's are its bases and its options."""
    given = parts(child(call, "arguments") or child(call, "superclasses"))
    named = [node for node in given if node.type == "keyword_argument"]
    keywords = {child_text(node, "name"): value for node in named if (value := child(node, "value"))}
    return [node for node in given if node.type != "keyword_argument"], keywords


def statements(block: Node | None) -> Iterator[Node]:
    """Also those under an `if` or a `try`. The grammar accepts empty and misaligned blocks, which Python does not."""
    inner = parts(block)
    if block and block.type in ("block", "module") and not block.has_error:
        firsts = [node for previous, node in zip([None, *inner], inner, strict=False) if _starts_line(previous, node)]
        if len({node.start_point.column for node in firsts}) > 1 or (block.type == "block" and not inner):
            raise Unreadable
    for node in inner:
        if _BRANCHES.fullmatch(node.type):
            yield from statements(node)
        else:
            yield node.named_children[0] if node.type == "expression_statement" else node


def _starts_line(previous: Node | None, node: Node) -> bool:
    return node.type != "line_continuation" and (not previous or previous.end_point.row < node.start_point.row)


def assignments(class_: Node) -> dict[str, Node]:
    """Those of its body, by name."""
    return {child_text(node, "left"): node for node in statements(child(class_, "body")) if node.type == "assignment"}


def decorators_of(definition: Node) -> list[Node]:
    above = definition.parent
    siblings = above.children if above and above.type == "decorated_definition" else []
    return [each.named_children[0] for each in siblings if each.type == "decorator"]


def undecorated(statement: Node) -> Node:
    return child(statement, "definition") or statement


def parameter_name(parameter: Node) -> str:
    """With its stars, if it has any."""
    plain = parts(parameter)[0] if parameter.type == "typed_parameter" else parameter
    return child_text(parameter, "name") or text_of(plain)


def is_enum(class_: Node) -> bool:
    return any(re.search(r"(Enum|Flag|Choices)$", last_name(base)) for base in arguments(class_)[0])
