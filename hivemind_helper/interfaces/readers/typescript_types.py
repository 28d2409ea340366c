"""TypeScript's types, members and signatures, in one spelling and without any value."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from tree_sitter import Node

from hivemind_helper.interfaces.declarations import DEFAULT, OBJECT, Declaration, by_identity, quoted, typed, union
from hivemind_helper.interfaces.readers.nodes import has, line, part, parts, text
from hivemind_helper.interfaces.records import Kind
from hivemind_helper.interfaces.syntax import text_of

FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_TRANSPARENT = ("type_annotation", "parenthesized_type", "union_type")


def unquoted(node: Node | None) -> str:
    return text_of(node).strip("'\"`")


def alternatives(node: Node | None) -> frozenset[str]:
    if node and node.type in _TRANSPARENT:
        return frozenset(name for child in parts(node) for name in alternatives(child))
    return frozenset([_spelled(node)] if node else [])


def _element(node: Node) -> str:
    spelled = union(options := alternatives(node))
    return f"({spelled})" if len(options) > 1 or " => " in spelled else spelled


def _spelled(node: Node) -> str:
    kind = node.type
    if kind == "string":
        return quoted(text_of(node)[1:-1])
    if not node.child_count or kind in ("template_literal_type", "predefined_type"):
        return text_of(node)
    inner = parts(node)
    if kind in _TRANSPARENT:
        return union(alternatives(node))
    if kind == "array_type":
        return f"{_element(inner[0])}[]"
    if kind == "generic_type":
        name, given = text(node, "name"), parts(part(node, "type_arguments"))
        if name in ("Array", "ReadonlyArray") and given:
            return f"{'' if name == 'Array' else 'readonly '}{_element(given[0])}[]"
        return f"{name}<{', '.join(map(_spelled, given))}>"
    if kind == "intersection_type":
        return " & ".join(sorted(_element(operand) for operand in operands(node)))
    if kind == "tuple_type":
        return f"[{', '.join(_spelled(part(each, 'type') or each) for each in inner)}]"
    if kind == "object_type":
        others = [_spelled(each) for each in inner if not part(each, "name") or each.type == "index_signature"]
        return f"{{ {'; '.join(sorted([member.shape for member in members(node)] + others))} }}"
    if kind == "function_type":
        listed = [union(each.type) + ("" if each.required else "?") for each in parameters(node)]
        return f"({', '.join(listed)}) => {union(alternatives(part(node, 'return_type')))}"
    if kind == "formal_parameters" and node.parent:
        return f"({', '.join(each.shape for each in parameters(node.parent))})"
    if kind == "index_signature" and (key := part(node, "index_type")):
        return typed(f"[key: {_spelled(key)}]", alternatives(part(node, "type")))
    spaced = " ".join(_spelled(child) for child in node.children if child.type != "comment")
    return re.sub(r" (?=[].,)>[])|(?<=[.(<[]) ", "", spaced)


def operands(node: Node) -> list[Node]:
    if node.type in ("intersection_type", "parenthesized_type"):
        return [operand for child in parts(node) for operand in operands(child)]
    return [node]


def _objects(node: Node) -> Iterator[Node]:
    if node.type == "object_type":
        yield node
    elif node.type != "function_type":
        for child in node.named_children:
            yield from _objects(child)


def described(name: str, kind: Kind, label: str, annotation: Node | None, at: Node) -> Declaration:
    """A type with a single object in it is compared by that object's members."""
    options = alternatives(annotation)
    options -= {"undefined"} if label.endswith("?") else set()
    found = Declaration(name, kind, typed(label, options), line(at), options)
    objects = list(_objects(annotation)) if annotation and "{" in found.shape else []
    if len(objects) == 1 and len(inner := members(objects[0])) == len(parts(objects[0])):
        whole = _spelled(objects[0])
        found.type, found.members = frozenset(each.replace(whole, OBJECT) for each in options), by_identity(inner)
    return found


def _pattern(node: Node | None) -> str:
    """What is destructured may have defaults."""
    if node and node.type in ("object_pattern", "array_pattern"):
        return "{…}" if node.type == "object_pattern" else "[…]"
    if node and node.type == "rest_pattern":
        return "..." + "".join(map(_pattern, parts(node)))
    return text_of(node) if node and node.type in ("identifier", "this") else "_"


def parameters(function: Node) -> list[Declaration]:
    found: list[Declaration] = []
    for node in parts(part(function, "parameters")) or filter(None, [part(function, "parameter")]):
        name, has_value = _pattern(part(node, "pattern") or node), bool(part(node, "value"))
        if name != "this":
            is_optional, is_rest = node.type == "optional_parameter", name.startswith("...")
            each = described("", "field", name + ("?" if is_optional else ""), part(node, "type"), node)
            each.shape += DEFAULT if has_value else ""
            each.required, each.slot = not (is_optional or has_value or is_rest), "*" if is_rest else f"{len(found)}"
            found.append(each)
    return found


def function(name: str, node: Node, label: str = "") -> Declaration:
    listed, result = parameters(node), part(node, "return_type")
    found = described(name, "function", f"{label or name}({', '.join(each.shape for each in listed)})", result, node)
    if not result:  # Then only this tells whether callers get a promise.
        found.mode = "async" if has(node, "async") else "plain"
        found.shape = f"async {found.shape}" if has(node, "async") else found.shape
    found.parameters = listed
    return found


def _member(node: Node, name: str) -> Declaration:
    annotation, value, label = part(node, "type"), part(node, "value"), name + ("?" if has(node, "?") else "")
    stated = parts(annotation)
    if has(node, "get"):
        return described(name, "field", label, part(node, "return_type"), node)
    if has(node, "set"):
        return described(name, "field", label, None, node)
    if node.type in _METHODS:
        return function(name, node, label)
    if value and value.type in FUNCTIONS and not annotation:
        return function(name, value, label)
    if stated and stated[0].type == "function_type":
        return replace(function(name, stated[0], label), kind="field")
    return described(name, "field", label, annotation, node)


def is_private(node: Node) -> bool:
    return any(child.type == "accessibility_modifier" and text_of(child) != "public" for child in node.children)


def members(body: Node | None) -> list[Declaration]:
    return list(_members(body))


@lru_cache(maxsize=20_000)  # Or each level of nesting would triple the work.
def _members(body: Node | None) -> tuple[Declaration, ...]:
    found: dict[str, Declaration] = {}
    for node in parts(body):
        key = part(node, "name")
        if not key or key.type not in ("property_identifier", "string", "number") or is_private(node):
            continue
        name = unquoted(key)
        # Of overloads the first counts, unless they have an implementation.
        if name not in found or (node.type == "method_definition" and not has(node, "set")):
            found[name] = _member(node, name)
            found[name].required = not has(node, "?")
    return tuple(found.values())
