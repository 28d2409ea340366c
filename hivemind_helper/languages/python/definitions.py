"""Python: the functions, classes and methods that a second of their name would replace."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from hivemind_helper.languages.records import Definition
from hivemind_helper.languages.syntax import child, child_text, line_of, parts, text_of

_THROWAWAY_NAMES = ("_", "step_impl")  # The second is what behave calls every step.
_ADDS_A_VARIANT = r"@(?:[\w.]*\.)?(?:overload|register|dispatch|multimethod|multidispatch)\b"


def names(path: str, root: Node) -> Iterator[Definition]:
    for node in _defined_in(root):
        name = child_text(node, "name")
        yield Definition(path, name, name, path)
        for member in _defined_in(child(node, "body")) if node.type == "class_definition" else ():
            key = f"{name}.{child_text(member, 'name')}"
            yield Definition(f"{path}:{line_of(node)}", key, key, path)


def _defined_in(block: Node | None) -> Iterator[Node]:
    """Not those under an `if` or a `try`, which are alternatives, nor those that add to a name, as `@name.setter`."""
    for statement in parts(block):
        node = child(statement, "definition") or statement
        if node.type in ("function_definition", "class_definition"):
            name = child_text(node, "name")
            decorators = (text_of(each) for each in statement.children if each.type == "decorator")
            is_a_variant = any(re.match(_ADDS_A_VARIANT, each) or each.startswith(f"@{name}.") for each in decorators)
            if not is_a_variant and name not in _THROWAWAY_NAMES:
                yield node
