"""Parsing with tree-sitter, and walking its trees."""

import importlib
import re
from collections.abc import Iterator
from functools import cache
from os.path import splitext

from tree_sitter import Language, Node, Parser

from hivemind_helper.languages.kinds import LANGUAGES, language_of
from hivemind_helper.languages.limits import check_limits
from hivemind_helper.languages.script_blocks import code_of, is_component


@cache
def _parser(language: str, grammar: str) -> Parser:
    return Parser(Language(getattr(importlib.import_module(f"tree_sitter_{language}"), grammar)()))


def parse(path: str, text: str) -> Node:
    """Its root, which may have errors in it."""
    language = language_of(path)
    grammar = LANGUAGES[language][splitext(path)[1]]
    parser, data = _parser(language, grammar), text.encode(errors="replace")
    root = parser.parse(data).root_node
    if root.has_error and is_component(path) and not (with_jsx := parse(f"{path}.tsx", text)).has_error:
        return with_jsx
    if root.has_error and grammar == "language_tsx" and b"&" in data:
        return parser.parse(_without_bare_ampersands(parser, data)).root_node
    return root


def parse_checked(path: str, text: str) -> tuple[Node, list[str]]:
    """Its root, and the text of the lines around each error. Raises Unreadable past a limit."""
    text = code_of(path, text)
    check_limits(text)
    root = parse(path, text + "\n")
    lines = text.split("\n") if root.has_error else []
    spans = [lines[error.start_point.row : error.end_point.row + 1] for error in _errors(root)]
    return root, ["".join("".join(span).split()) for span in spans]


def _errors(node: Node) -> Iterator[Node]:
    if node.has_error:
        inner = [] if node.is_error else [each for each in node.children if each.has_error]
        yield from (error for each in inner for error in _errors(each)) if inner else [node]


def _without_bare_ampersands(parser: Parser, data: bytes) -> bytes:
    """The grammar rejects them in JSX, where they are valid. A `|` parses there, and wherever else an `&` does."""
    root = parser.parse(data.replace(b"&", b"|")).root_node

    def replacement(found: re.Match[bytes]) -> bytes:
        node = root.descendant_for_byte_range(*found.span())
        holder = node.parent.parent if node and node.type == "string_fragment" and node.parent else node
        return b"|" if holder and holder.type in ("jsx_text", "jsx_attribute") else b"&"

    return re.sub(b"&", replacement, data)


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def parts(node: Node | None) -> list[Node]:
    return [each for each in node.named_children if each.type != "comment"] if node else []


def child(node: Node | None, *fields: str) -> Node | None:
    """`child(call, "function", "object")` is the `a` of `a.b()`."""
    for field in fields:
        node = node and node.child_by_field_name(field)
    return node


def child_text(node: Node | None, *fields: str) -> str:
    return text_of(child(node, *fields))


def has_token(node: Node, *keywords: str) -> bool:
    return any(each.type in keywords for each in node.children)


def line_of(node: Node) -> int:
    return node.start_point.row + 1


def calls_named(root: Node, names: str) -> Iterator[Node]:
    """Those of the functions and methods that match `names`. A search of the text is far quicker than a walk."""
    for match in re.finditer(rf"\b(?:{names})\s*(?:<[^()]{{0,200}}>)?\(".encode(), root.text or b""):
        end = root.start_byte + match.end()
        bracket = root.descendant_for_byte_range(end - 1, end)
        call = bracket.parent.parent if bracket and bracket.type == "(" and bracket.parent else None
        if call and call.type in ("call", "call_expression"):
            yield call


def holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def first(node: Node | None) -> Node | None:
    return next(iter(parts(node)), None)


def unquoted(node: Node | None) -> str:
    return text_of(node).strip("\"'`")


def descendants(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.named_children
