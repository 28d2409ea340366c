"""Parsing with tree-sitter."""

import importlib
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
    return _parser(*_GRAMMARS[splitext(path)[1]]).parse(text.encode(errors="replace")).root_node


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""
