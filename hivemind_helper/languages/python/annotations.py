"""Annotations as types in one spelling, and what `Annotated` says besides."""

import re
from typing import NamedTuple

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import quoted, union
from hivemind_helper.languages.literals import without_words_of_strings
from hivemind_helper.languages.python.expressions import called, last_name, string_of
from hivemind_helper.languages.python.names import Code, Names
from hivemind_helper.languages.syntax import child, parse, parts, text_of

NONE = frozenset(["None"])
_BUILT_IN = {name: name.lower() for name in ("List", "Dict", "Set", "FrozenSet", "Tuple", "Type")}
_WRAPPERS = {"Annotated", "Mapped", "Required", "NotRequired", "ReadOnly", "Final", "ClassVar", "InitVar"}
_WRAPPERS |= {"SerializeAsAny", "SkipValidation"}
_GROUPS = ("type", "parenthesized_expression", "expression_statement", "union_type", "binary_operator")
_GENERICS = ("subscript", "generic_type")
_NAMES = ("identifier", "attribute", "member_type")
_STRING = re.compile(r"""^(\w*)('{3}|"{3}|'|")(.*)\2$""", re.DOTALL)
_MAX_ALIASES = 30  # that are written out in one annotation
# pydantic's other words for a plain type with limits.
_CONSTRAINED = {"constr": "str", "conint": "int", "confloat": "float", "condecimal": "Decimal", "conbytes": "bytes"}
_SIGNS = {"Positive": "gt", "NonNegative": "ge", "Negative": "lt", "NonPositive": "le"}
_SHORTHANDS = {f"{sign}Int": f"conint({bound}=0)" for sign, bound in _SIGNS.items()}
_SHORTHANDS |= {f"{sign}Float": f"confloat({bound}=0)" for sign, bound in _SIGNS.items()}
_SHORTHANDS["EmailStr"] = "constr(format=EmailStr)"


def alternatives(node: Node | None) -> frozenset[str]:
    """Those of a union, as they are written: no alias is followed."""
    if not node:
        return frozenset()
    if (members := _members(node)) is not None:
        return frozenset(NONE if _is_optional(node) else ()).union(*map(alternatives, members))
    if node.type in _GENERICS:
        return _generic(parts(node)[0], _type_arguments(node))
    if node.type in ("list", "tuple"):
        return frozenset([f"[{_listed(parts(node))}]"])
    if node.type == "call":
        return frozenset([f"{last_name(node)}(…)"])
    is_name = node.type in (*_NAMES, "none", "ellipsis", "splat_type", "list_splat")
    name = re.sub(r"^(typing|typing_extensions|t)\.|\s|\(.*", "", text_of(node), flags=re.S) if is_name else "…"
    return frozenset([_BUILT_IN.get(name, name)])


def _members(node: Node) -> list[Node] | None:
    """What a union joins, or a wrapper or quotes hold. None for a type of its own."""
    if node.type in _GROUPS:
        return parts(node)
    if node.type == "string":
        return _parsed(f"({string_of(node)})")
    name = last_name(node) if node.type in _GENERICS else ""
    if name in _WRAPPERS:
        return _type_arguments(node)[:1]
    return _type_arguments(node) if name in ("Optional", "Union") else None


def _parsed(expression: str) -> list[Node]:
    root = parse("quoted.py", expression)
    return [] if root.has_error else parts(root)[:1]


def _is_optional(node: Node) -> bool:
    return node.type in _GENERICS and last_name(node) == "Optional"


def _type_arguments(generic: Node) -> list[Node]:
    inner = parts(generic)
    return parts(inner[1]) if generic.type == "generic_type" else inner[1:]


def _listed(nodes: list[Node]) -> str:
    return ", ".join(union(alternatives(node)) for node in nodes)


def _generic(head: Node, inner: list[Node]) -> frozenset[str]:
    if last_name(head) == "Literal":
        return frozenset(map(literal_type, inner))
    return frozenset([f"{union(alternatives(head))}[{_listed(inner)}]"])


def literal_type(value: Node) -> str:
    text = _STRING.sub(lambda found: found[1] + quoted(found[3]), text_of(value))
    return text if text == "None" else f"Literal[{text}]"


class Annotation(NamedTuple):
    """With its aliases written out."""

    types: frozenset[str]
    calls: list[Code]  # What describes it further: `Field(…)`, `Depends(…)`, `constr(…)`.
    names: Names  # by which the names in `types` can be followed


def annotation_of(node: Node | None, names: Names) -> Annotation:
    types, calls, home, aliases = set[str](), list[Code](), names, 0
    waiting = [Code(node, names)] if node else []
    while waiting:
        code = waiting.pop()
        if (members := _members(code.node)) is not None:
            types |= NONE if _is_optional(code.node) else set()
            calls = _metadata(code) + calls  # What is said further out counts last.
            waiting += [Code(member, code.names) for member in members]
        elif called(code.node) in _CONSTRAINED:
            types.add(_CONSTRAINED[called(code.node)])
            calls.insert(0, code)
        elif aliases < _MAX_ALIASES and (meaning := _meaning(code)):
            aliases += 1
            waiting.append(meaning)
        else:
            types |= _shareable(code)
            home = home if code.text == "None" else code.names
    return Annotation(frozenset(types), calls, home)


def _metadata(code: Code) -> list[Code]:
    is_annotated = code.node.type in _GENERICS and last_name(code.node) == "Annotated"
    given = _type_arguments(code.node)[1:] if is_annotated else []
    values = (Code(parts(node)[0] if node.type == "type" else node, code.names).value for node in given)
    return [value for value in values if value.node.type == "call"]


def _meaning(code: Code) -> Code | None:
    """Of an alias."""
    if code.node.type not in _NAMES:
        return None
    if definition := code.names.definition(code.text):
        value = child(definition.node, "right")
        is_type = value and (value.type in (*_GROUPS, *_GENERICS, *_NAMES) or called(value) in _CONSTRAINED)
        return Code(value, definition.names) if value and is_type else None
    shorthand = _SHORTHANDS.get(last_name(code.node))
    return Code(_parsed(shorthand)[0], Names()) if shorthand else None


def _shareable(code: Code) -> frozenset[str]:
    """Strings that pass for names are hidden by the text of the changed file, which lacks those of other files."""
    types = alternatives(code.node)
    if not (code.names.is_imported and re.search("[\"']", code.text)):
        return types
    source = text_of(code.names.file.root)
    return frozenset(without_words_of_strings(text, source) for text in types)
