"""Parsing with tree-sitter."""

import importlib
import re
from functools import cache
from os.path import splitext

from tree_sitter import Language, Node, Parser

# By a file's ending: the language, and its grammar. That of TSX reads JavaScript too.
_GRAMMARS = {
    **dict.fromkeys((".py", ".pyi"), ("python", "language")),
    **dict.fromkeys((".ts", ".mts", ".cts"), ("typescript", "language_typescript")),
    **dict.fromkeys((".tsx", ".js", ".jsx", ".mjs", ".cjs"), ("typescript", "language_tsx")),
    ".go": ("go", "language"),
}


def language_of(path: str) -> str:
    """`python`, `typescript` (also for JavaScript), `go`, or nothing."""
    return _GRAMMARS.get(splitext(path)[1], ("",))[0]


@cache
def _parser(language: str, grammar: str) -> Parser:
    return Parser(Language(getattr(importlib.import_module(f"tree_sitter_{language}"), grammar)()))


def parse(path: str, text: str) -> Node:
    """Its root, which may have errors in it."""
    language, grammar = _GRAMMARS[splitext(path)[1]]
    parser, data = _parser(language, grammar), text.encode(errors="replace")
    root = parser.parse(data).root_node
    if root.has_error and grammar == "language_tsx" and b"&" in data:
        return parser.parse(_without_bare_ampersands(parser, data)).root_node
    return root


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
