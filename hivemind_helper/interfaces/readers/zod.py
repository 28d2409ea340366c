"""The types that zod's schemas describe. Checks and defaults are left out: they hold values."""

import re
from dataclasses import replace

from tree_sitter import Node

from hivemind_helper.interfaces.declarations import OBJECT, Base, Declaration, quoted, typed, union
from hivemind_helper.interfaces.readers.nodes import line, part, parts, text
from hivemind_helper.interfaces.readers.typescript_types import unquoted
from hivemind_helper.interfaces.syntax import text_of

_OBJECTS = ("object", "strictObject", "looseObject", "extend")
_STRINGS = ("email", "url", "uuid", "cuid", "cuid2", "datetime")


def is_schema(node: Node) -> bool:
    pattern = r"z\s*\.\s*(object|strictObject|looseObject|enum)\(|\w+[sS]chema\s*\.\s*(extend|merge|pick|omit)\("
    return node.type == "call_expression" and bool(re.match(pattern, text_of(node)))


def _name(node: Node) -> str:
    return text_of(node) if re.fullmatch(r"[\w$.]+", text_of(node)) and node.type != "number" else ""


def schema(name: str, node: Node) -> Declaration:
    """Without a shape. Each call of the chain refines the one before it."""
    callee, given = part(node, "function"), parts(part(node, "arguments"))
    subject, method = part(callee, "object"), text(callee, "property")
    if not subject:
        named = "" if re.fullmatch(r"z(\.\w+)?", _name(node)) else _name(node)
        bases = (Base(named),) if named else ()
        return Declaration(name, "field", "", line(node), frozenset(filter(None, [named])), True, bases=bases)
    found, first = schema(name, subject), given[0] if given else None
    if method in _OBJECTS and first and first.type == "object":
        found.type = frozenset([OBJECT])
        for entry in parts(first):
            key, value = unquoted(part(entry, "key") or entry), part(entry, "value") or entry
            if entry.type == "spread_element":
                found.bases += (Base(_name(parts(entry)[0]).removesuffix(".shape")),)
            elif re.fullmatch(r"[\w$-]+", key):
                found.members[key] = _field(key, value)
    elif method in ("merge", "extend") and first:
        found.bases += (Base(_name(first).removesuffix(".shape")),)
    elif method in ("pick", "omit"):
        keys = frozenset(unquoted(part(entry, "key")) for entry in parts(first))
        found.members = {key: each for key, each in found.members.items() if (key in keys) == (method == "pick")}
        found.bases = tuple(
            b._replace(only=keys) if method == "pick" else b._replace(without=keys) for b in found.bases
        )
    elif method == "partial" and not first:
        found.members = {key: replace(each, required=False) for key, each in found.members.items()}
    elif method in ("array", "optional", "nullable", "nullish", "default", "catch"):
        found = schema(name, first) if first and text_of(subject) == "z" else found
        found.required &= method in ("array", "nullable")
        found.type |= {"null"} if method.startswith("null") else set()
        found.type = frozenset([f"{union(found.type)}[]"]) if method == "array" else found.type
    elif re.fullmatch(r"z(\.coerce|\.iso)?", text_of(subject)):
        found.type = _primitive(method, first)
    return found


def _primitive(method: str, first: Node | None) -> frozenset[str]:
    options = parts(first) if first and first.type == "array" else []
    if method == "union":
        return frozenset().union(*(schema("", option).type for option in options))
    if method in ("enum", "literal", "nativeEnum") and first:
        return frozenset(
            quoted(unquoted(each)) if each.type == "string" else _name(each) for each in options or [first]
        )
    return frozenset(["string" if method in _STRINGS else method])


def _field(name: str, value: Node) -> Declaration:
    found = schema(name, value)
    inner = f"{{ {'; '.join(member.shape for member in found.members.values())} }}"
    found.shape = typed(name + ("" if found.required else "?"), found.type).replace(OBJECT, inner)
    return found
