"""TypeScript's types, members and signatures, and zod's schemas, in one spelling and without any value."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import (
    DEFAULT,
    OBJECT,
    Base,
    Declaration,
    by_identity,
    quoted,
    typed,
    union,
)
from hivemind_helper.languages.records import Kind
from hivemind_helper.languages.syntax import child, child_text, has_token, line_of, parts, text_of, unquoted

FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_TRANSPARENT = ("type_annotation", "parenthesized_type", "union_type")
_ZOD_OBJECTS = ("object", "strictObject", "looseObject", "extend")
_ZOD_STRINGS = ("email", "url", "uuid", "cuid", "cuid2", "datetime")


def alternatives(node: Node | None) -> frozenset[str]:
    if node and node.type in _TRANSPARENT:
        return frozenset(name for each in parts(node) for name in alternatives(each))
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
        name, given = child_text(node, "name"), parts(child(node, "type_arguments"))
        if name in ("Array", "ReadonlyArray") and given:
            return f"{'' if name == 'Array' else 'readonly '}{_element(given[0])}[]"
        return f"{name}<{', '.join(map(_spelled, given))}>"
    if kind == "intersection_type":
        return " & ".join(sorted(_element(operand) for operand in operands(node)))
    if kind == "tuple_type":
        return f"[{', '.join(_spelled(child(each, 'type') or each) for each in inner)}]"
    if kind == "object_type":
        others = [_spelled(each) for each in inner if not child(each, "name") or each.type == "index_signature"]
        return f"{{ {'; '.join(sorted([member.shape for member in members(node)] + others))} }}"
    if kind == "function_type":
        listed = [union(each.type) + ("" if each.required else "?") for each in parameters(node)]
        return f"({', '.join(listed)}) => {union(alternatives(child(node, 'return_type')))}"
    if kind == "formal_parameters" and node.parent:
        return f"({', '.join(each.shape for each in parameters(node.parent))})"
    if kind == "index_signature" and (key := child(node, "index_type")):
        return typed(f"[key: {_spelled(key)}]", alternatives(child(node, "type")))
    spaced = " ".join(_spelled(each) for each in node.children if each.type != "comment")
    return re.sub(r" (?=[].,)>[])|(?<=[.(<[]) ", "", spaced)


def operands(node: Node) -> list[Node]:
    if node.type in ("intersection_type", "parenthesized_type"):
        return [operand for each in parts(node) for operand in operands(each)]
    return [node]


def base(node: Node) -> Base:
    name, given = child_text(node, "name") or text_of(node), parts(child(node, "type_arguments"))
    keys = frozenset(key.strip('"') for key in alternatives(given[1])) if len(given) == 2 else frozenset()
    if name in ("Omit", "Pick") and keys:
        return base(given[0])._replace(only=keys) if name == "Pick" else base(given[0])._replace(without=keys)
    if name in ("Readonly", "z.infer", "z.input", "z.output") and given:
        return base(given[0])
    return Base(name.removeprefix("typeof ")) if name not in ("Partial", "Required") else Base(text_of(node))


def _objects(node: Node) -> Iterator[Node]:
    if node.type == "object_type":
        yield node
    elif node.type != "function_type":
        for each in node.named_children:
            yield from _objects(each)


def described(name: str, kind: Kind, label: str, annotation: Node | None, at: Node) -> Declaration:
    """A type with a single object in it is compared by that object's members."""
    options = alternatives(annotation)
    options -= {"undefined"} if label.endswith("?") else set()
    found = Declaration(name, kind, typed(label, options), line_of(at), options)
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
    for node in parts(child(function, "parameters")) or filter(None, [child(function, "parameter")]):
        name, has_value = _pattern(child(node, "pattern") or node), bool(child(node, "value"))
        if name != "this":
            is_optional, is_rest = node.type == "optional_parameter", name.startswith("...")
            each = described("", "field", name + ("?" if is_optional else ""), child(node, "type"), node)
            each.shape += DEFAULT if has_value else ""
            each.required, each.slot = not (is_optional or has_value or is_rest), "*" if is_rest else f"{len(found)}"
            found.append(each)
    return found


def function(name: str, node: Node, label: str = "") -> Declaration:
    listed, result = parameters(node), child(node, "return_type")
    found = described(name, "function", f"{label or name}({', '.join(each.shape for each in listed)})", result, node)
    if not result:  # Then only this tells whether callers get a promise.
        found.mode = "async" if has_token(node, "async") else "plain"
        found.shape = f"async {found.shape}" if has_token(node, "async") else found.shape
    found.parameters = listed
    return found


def _member(node: Node, name: str) -> Declaration:
    annotation, value, label = child(node, "type"), child(node, "value"), name + ("?" if has_token(node, "?") else "")
    stated = parts(annotation)
    if has_token(node, "get"):
        return described(name, "field", label, child(node, "return_type"), node)
    if has_token(node, "set"):
        return described(name, "field", label, None, node)
    if node.type in _METHODS:
        return function(name, node, label)
    if value and value.type in FUNCTIONS and not annotation:
        return function(name, value, label)
    if stated and stated[0].type == "function_type":
        return replace(function(name, stated[0], label), kind="field")
    return described(name, "field", label, annotation, node)


def _may_be_absent(member: Node) -> bool:
    """A class that describes a request may also say so by a default, or by a validator."""
    checks = " ".join(text_of(each) for each in member.children if each.type == "decorator")
    return has_token(member, "?") or bool(child(member, "value") or re.search(r"Optional\(|optional: true", checks))


def as_callback(prop: Declaration) -> Declaration:
    """The component calls it, and what is given more arguments need not take them."""
    return replace(prop, parameters=prop.parameters and [replace(each, required=False) for each in prop.parameters])


def keeps(base: Base, name: str) -> bool:
    return name in (base.only or [name]) and name not in base.without


def is_private(node: Node) -> bool:
    return any(each.type == "accessibility_modifier" and text_of(each) != "public" for each in node.children)


def members(body: Node | None) -> list[Declaration]:
    return list(_members(body))


@lru_cache(maxsize=20_000)  # Or each level of nesting would triple the work.
def _members(body: Node | None) -> tuple[Declaration, ...]:
    found: dict[str, Declaration] = {}
    for node in parts(body):
        key = child(node, "name")
        if not key or key.type not in ("property_identifier", "string", "number") or is_private(node):
            continue
        name = unquoted(key)
        # Of overloads the first counts, unless they have an implementation.
        if name not in found or (node.type == "method_definition" and not has_token(node, "set")):
            found[name] = _member(node, name)
            found[name].required = not _may_be_absent(node)
    return tuple(found.values())


def is_zod_schema(node: Node) -> bool:
    from_zod = r"z\s*\.\s*(object|strictObject|looseObject|enum|string|number|boolean)\("
    from_another = r"\w+[sS]chema\s*\.\s*(extend|merge|pick|omit)\("
    return node.type == "call_expression" and bool(re.match(f"{from_zod}|{from_another}", text_of(node)))


def _name(node: Node) -> str:
    return text_of(node) if re.fullmatch(r"[\w$.]+", text_of(node)) and node.type != "number" else ""


def zod_schema(name: str, node: Node) -> Declaration:
    """Without a shape. Each call of the chain refines the last. Checks and defaults hold values, and are left out."""
    callee, given = child(node, "function"), parts(child(node, "arguments"))
    subject, method = child(callee, "object"), child_text(callee, "property")
    if not subject:
        named = "" if re.fullmatch(r"z(\.\w+)?", _name(node)) else _name(node)
        bases = (Base(named),) if named else ()
        return Declaration(name, "field", "", line_of(node), frozenset(filter(None, [named])), True, bases=bases)
    found, first = zod_schema(name, subject), given[0] if given else None
    if method in _ZOD_OBJECTS and first and first.type == "object":
        found.type = frozenset([OBJECT])
        for entry in parts(first):
            key, value = unquoted(child(entry, "key") or entry), child(entry, "value") or entry
            if entry.type == "spread_element":
                found.bases += (Base(_name(parts(entry)[0]).removesuffix(".shape")),)
            elif re.fullmatch(r"[\w$-]+", key):
                found.members[key] = _zod_field(key, value)
    elif method in ("merge", "extend") and first:
        found.bases += (Base(_name(first).removesuffix(".shape")),)
    elif method in ("pick", "omit"):
        keys = frozenset(unquoted(child(entry, "key")) for entry in parts(first))
        found.members = {key: each for key, each in found.members.items() if (key in keys) == (method == "pick")}
        found.bases = tuple(
            b._replace(only=keys) if method == "pick" else b._replace(without=keys) for b in found.bases
        )
    elif method == "partial" and not first:
        found.members = {key: replace(each, required=False) for key, each in found.members.items()}
    elif method in ("array", "optional", "nullable", "nullish", "default", "catch"):
        found = zod_schema(name, first) if first and text_of(subject) == "z" else found
        found.required &= method in ("array", "nullable")
        found.type |= {"null"} if method.startswith("null") else set()
        found.type = frozenset([f"{union(found.type)}[]"]) if method == "array" else found.type
    elif re.fullmatch(r"z(\.coerce|\.iso)?", text_of(subject)):
        found.type = _zod_primitive(method, first)
    return found


def _zod_primitive(method: str, first: Node | None) -> frozenset[str]:
    options = parts(first) if first and first.type == "array" else []
    if method == "union":
        return frozenset().union(*(zod_schema("", option).type for option in options))
    if method in ("enum", "literal", "nativeEnum") and first:
        return frozenset(
            quoted(unquoted(each)) if each.type == "string" else _name(each) for each in options or [first]
        )
    return frozenset(["string" if method in _ZOD_STRINGS else method])


def _zod_field(name: str, value: Node) -> Declaration:
    found = zod_schema(name, value)
    inner = f"{{ {'; '.join(member.shape for member in found.members.values())} }}"
    found.shape = typed(name + ("" if found.required else "?"), found.type).replace(OBJECT, inner)
    return found
