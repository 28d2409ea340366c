"""What an expression is, as far as its own file shows: a constant's value, an object's entries, a decorator."""

import re
from typing import NamedTuple

from tree_sitter import Node

from hivemind_helper.languages.limits import MAX_HOPS
from hivemind_helper.languages.syntax import child, child_text, first, parts, text_of, unquoted

_WRAPPERS = ("parenthesized_expression", "satisfies_expression", "as_expression", "non_null_expression")
NAMES = ("identifier", "shorthand_property_identifier")
REQUIRE = re.compile(r"""require\(\s*['"]([^'"]+)['"]\s*\)(?:\.(\w+))?""")


class Entries(NamedTuple):
    named: dict[str, Node]  # each key's value
    unseen: list[Node]  # what is spread into it from another file, or is computed


def constant(root: Node, name: str) -> Node | None:
    """The value that a file or a block gives a name. A function or an enum is its own."""
    for statement in parts(root):
        declaration = child(statement, "declaration") or statement
        if declaration.type in ("function_declaration", "enum_declaration") and child_text(declaration, "name") == name:
            return declaration
        for each in parts(declaration) if declaration.type in ("lexical_declaration", "variable_declaration") else ():
            if child_text(each, "name") == name:
                return child(each, "value")
    return None


def unwrapped(node: Node | None, root: Node | None = None) -> Node | None:
    """Without brackets and casts. With `root`, a constant's name gives way to its value."""
    for _ in range(MAX_HOPS):
        if node and node.type in _WRAPPERS:
            node = first(node)
        elif node and root and node.type in NAMES and (value := constant(root, text_of(node))):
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


def decorators(node: Node) -> dict[str, Node]:
    """Their calls, by name. The grammar puts those of a method before it, and all others within."""
    found, earlier = [each for each in node.children if each.type == "decorator"], node.prev_named_sibling
    while node.type == "method_definition" and earlier and earlier.type in ("decorator", "comment"):
        found, earlier = [earlier, *found], earlier.prev_named_sibling
    calls = (first(each) for each in found)
    return {child_text(call, "function").rpartition(".")[2]: call for call in calls if call}
