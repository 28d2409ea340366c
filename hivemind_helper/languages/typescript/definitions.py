"""TypeScript and JavaScript: the names that a module or a class may define only once."""

from collections.abc import Iterator

from tree_sitter import Node

from hivemind_helper.languages.records import Definition
from hivemind_helper.languages.script_blocks import BLOCK_START
from hivemind_helper.languages.syntax import child, child_text, has_token, line_of, parts, text_of

_CLASSES = ("class_declaration", "abstract_class_declaration")
# An overload is a `function_signature` or a `method_signature`, and so is none of these.
_VALUES = (*_CLASSES, "function_declaration", "generator_function_declaration", "enum_declaration")
_TYPES = ("type_alias_declaration", "interface_declaration")


def names(path: str, root: Node) -> Iterator[Definition]:
    """A type and a value may share a name. A file of declarations extends its interfaces by repeating them."""
    scope = path
    for statement in () if path.endswith(".d.ts") else root.named_children:
        if statement.type == "comment" and BLOCK_START.endswith(text_of(statement)):
            scope = f"{path}:{line_of(statement)}"
        node = child(statement, "declaration") or statement
        for each in parts(node) if node.type == "lexical_declaration" else [node]:
            if each.type in (*_VALUES, *_TYPES, "variable_declarator"):
                name = child_text(each, "name")
                yield Definition(f"{scope} {'type' if each.type in _TYPES else 'value'}", name, name, path)
        if node.type in _CLASSES:
            yield from _methods(path, node)


def _methods(path: str, owner: Node) -> Iterator[Definition]:
    for node in parts(child(owner, "body")):
        if node.type == "method_definition":
            name = f"{child_text(owner, 'name')}.{child_text(node, 'name')}"
            role = [word for word in ("static", "set") if has_token(node, word)]
            yield Definition(f"{path}:{line_of(owner)} {role}", name, name, path)
