"""What an expression is, as far as its own file shows: a string, or an object with its entries."""

from typing import NamedTuple

from tree_sitter import Node

from hivemind_helper.languages.limits import MAX_HOPS
from hivemind_helper.languages.syntax import child, child_text, first, parts, text_of, unquoted

_WRAPPERS = ("parenthesized_expression", "satisfies_expression", "as_expression", "non_null_expression")
_NAMES = ("identifier", "shorthand_property_identifier")


class Entries(NamedTuple):
    named: dict[str, Node]  # each key's value
    unseen: list[Node]  # what is spread into it from another file, or is computed


def constant(root: Node, name: str) -> Node | None:
    """The value that the top level gives a name."""
    for statement in parts(root):
        declaration = child(statement, "declaration") or statement
        for each in parts(declaration) if declaration.type in ("lexical_declaration", "variable_declaration") else ():
            if child_text(each, "name") == name:
                return child(each, "value")
    return None


def unwrapped(node: Node | None, root: Node | None = None) -> Node | None:
    """Without brackets and casts. With `root`, a constant's name gives way to its value."""
    for _ in range(MAX_HOPS):
        if node and node.type in _WRAPPERS:
            node = first(node)
        elif node and root and node.type in _NAMES and (value := constant(root, text_of(node))):
            node = value
        else:
            break
    return node


def entries(node: Node | None, root: Node | None = None) -> Entries:
    """With those of the file's own objects that are spread into it."""
    found, seen = Entries({}, []), set[Node]()

    def add(written: Node | None) -> None:
        whole = unwrapped(written, root)
        if not whole or whole in seen:
            return
        seen.add(whole)
        if whole.type != "object":
            found.unseen.append(whole)
            return
        for entry in parts(whole):
            key = child(entry, "key") or child(entry, "name") or entry
            if entry.type == "spread_element":
                add(first(entry))
            elif key.type == "computed_property_name":
                found.unseen.append(key)
            else:
                found.named[unquoted(key)] = child(entry, "value") or entry

    add(node)
    return found
