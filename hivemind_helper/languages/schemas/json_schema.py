"""Reading the schemas of an OpenAPI description into forms. Every scalar of a document is text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from math import inf, nextafter
from typing import Any

from hivemind_helper.languages.compare.subtypes import all_within
from hivemind_helper.languages.limits import MAX_HOPS, Unreadable
from hivemind_helper.languages.schemas.documents import NULLS, Documents, is_true, place_of
from hivemind_helper.languages.schemas.forms import (
    ANY,
    Direction,
    Form,
    NamedSchemas,
    Property,
    Schema,
    literal,
    spelled,
)

MAX_STEPS = 50_000  # schemas that are visited or combined in one description
_MAX_ALTERNATIVES = 200
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d+)?")
_COUNTS = {"string": "Length", "array": "Items", "object": "Properties"}  # Each has a `min…` and a `max…`.
_CONDITIONS = (
    "then",
    "else",
    "contains",
    "propertyNames",
    "contentSchema",
    "unevaluatedItems",
    "unevaluatedProperties",
)
_NAMED_POINTER = re.compile(r"(/definitions|/\$defs|/components/schemas)?(/[^/]+)?")
_CLOSED = "no other properties"
_DIRECTIONS: dict[str, Direction] = {"readOnly": "out", "writeOnly": "in"}


class SchemaReader:
    """A reference to a named schema stays a name, unless it has to be combined with something else."""

    def __init__(self, documents: Documents, listed: dict[str, Any]) -> None:
        self._documents, self._steps = documents, 0
        self.nodes = dict(listed)  # Schemas in other files join these when they are first referred to.
        self._names = {id(node): name for name, node in listed.items()}
        for name, node in listed.items():
            if isinstance(node, dict) and list(node) == ["$ref"]:
                target = documents.target(node)
                if self._names.setdefault(id(target), name) == name:
                    self.nodes[name] = target

    def named(self) -> NamedSchemas:
        found: NamedSchemas = {}
        while names := [name for name in self.nodes if name not in found]:
            found |= {name: self.read(self.nodes[name], (id(self.nodes[name]),)) for name in names}
        return found

    def read(self, node: Any, within: tuple[int, ...] = ()) -> Schema:
        """`within` identifies the nodes that are being written out, as a schema may contain itself."""
        self._step()
        if not isinstance(node, dict):
            return [Form()]
        parts = [self._referred(node, within)] if "$ref" in node else []
        parts += [self.read(part, within) for part in node.get("allOf") or ()]
        for keyword in filter(node.get, ("oneOf", "anyOf")):
            options = (form for option in node[keyword] for form in self.read(option, within))
            is_exclusive = keyword == "oneOf" and "discriminator" not in node
            parts.append([replace(form, is_exclusive=is_exclusive) for form in options])
        parts = [part for part in parts if part != [Form()]]
        own = list(self._own_forms(node, within))
        only_names_a_type = all(form == Form(form.kind) for form in own)
        if not (only_names_a_type and any(form.reference for part in parts for form in part)):
            parts.append(own)
        found = parts[0] if len(parts) == 1 else reduce(lambda one, other: self._both(one, other, within), parts)
        is_nullable = is_true(node.get("nullable")) or is_true(node.get("x-nullable"))
        return [*found, Form("null")] if is_nullable and Form("null") not in found else found

    def _step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise Unreadable

    def _referred(self, node: Any, within: tuple[int, ...]) -> Schema:
        file, _, pointer = node["$ref"].partition("#")
        name = re.sub(r"\.(ya?ml|json)$", "", (pointer or file).rpartition("/")[2])
        if "://" in file:  # Nothing is fetched, so it is a type that we know only by its name.
            return [Form(name)]
        target = self._documents.target(node)
        if id(target) not in self._names and name not in self.nodes and _NAMED_POINTER.fullmatch(pointer):
            self._names[id(target)], self.nodes[name] = name, target
        if id(target) in self._names:
            return [Form(reference=self._names[id(target)])]
        return self._written_out(target, within)

    def _written_out(self, node: Any, within: tuple[int, ...]) -> Schema:
        return [Form()] if id(node) in within else self.read(node, (*within, id(node)))

    def _only(self, node: Any, hops: int = MAX_HOPS) -> Direction | None:
        if not (isinstance(node, dict) and hops):
            return None
        stated = [direction for keyword, direction in _DIRECTIONS.items() if is_true(node.get(keyword))]
        parts = [self._documents.target(node)] if "$ref" in node else (node.get("allOf") or [])[:1]
        return stated[0] if stated else self._only(parts[0], hops - 1) if parts else None

    def _own_forms(self, node: Any, within: tuple[int, ...]) -> Iterator[Form]:
        """Without what it refers to or is composed of."""
        stated = node.get("type", _implied_kind(node)) or "null"
        kinds = [stated] if isinstance(stated, str) else stated
        if isinstance(values := [node["const"]] if "const" in node else node.get("enum"), list):
            listed, limited = [_value_form(str(value), kinds) for value in values], _limited(node, ANY, ANY)
            yield from (form for form in listed if limited.admits(form.value))
            yield from [Form("null")] if "null" in kinds and set(map(str, values)).isdisjoint(NULLS) else []
            return
        for kind in kinds:
            # What does not apply to a schema's only type is a slip in that type, and still says what is meant.
            applies = kind if len({*kinds} - {"null"}) > 1 else ANY
            form = Form("null") if kind == "null" else _limited(node, kind, applies)
            if kind != "null":
                form.conditions = {key: self.read(inner, within) for key, inner in _conditions(node)}
            if kind != "null" and "not" in node:
                refused = f"not {spelled(self.read(node['not'], within))}"
                form.patterns, form.stated = form.patterns | {refused}, (*form.stated, refused)
            if kind == "object" and str(node.get("additionalProperties")).lower() == "false":
                form.patterns, form.stated = form.patterns | {_CLOSED}, (*form.stated, _CLOSED)
            items = node.get({"array": "items", "object": "additionalProperties"}.get(kind, ""))
            if (schema := self.read(items, within)) != [Form()]:
                form.items = schema
            if kind != "null" and applies in ("object", ANY):
                form.required = frozenset(node["required"] if isinstance(node.get("required"), list) else ())
                for name, inner in (node.get("properties") or {}).items():
                    form.properties[name] = Property(self.read(inner, within), self._only(inner), *place_of(inner))
            yield form

    def _both(self, one: Schema, other: Schema, within: tuple[int, ...]) -> Schema:
        """What satisfies both."""
        if [Form()] in (one, other) or one == other:
            return other if one == [Form()] else one
        firsts, seconds = (self._without_references(schema, within) for schema in (one, other))
        merged = [self._merged(first, second, within) for first in firsts for second in seconds]
        # People also write `allOf` to extend an enum or to override a type, although nothing then satisfies it.
        are_enums = all(form.value for form in (*firsts, *seconds))
        return _distinct([form for form in merged if form]) or ([*firsts, *seconds] if are_enums else other)

    def _without_references(self, schema: Schema, within: tuple[int, ...]) -> Schema:
        """A `Cat` that builds on a `Pet`, which is one of `Cat` and `Dog`, meets that choice by being itself."""
        if any(id(self.nodes[form.reference]) in within for form in schema if form.reference):
            return [Form()]
        found: Schema = []
        for form in schema:
            if form.reference:
                node = self.nodes[form.reference]
                inner = self._without_references(self._written_out(node, within), (*within, id(node)))
                found += [replace(each, bases=each.bases | {form.reference}) for each in inner]
            else:
                found.append(form)
        return found

    def _merged(self, one: Form, other: Form, within: tuple[int, ...]) -> Form | None:
        self._step()
        narrow, wide = (one, other) if all_within([one.kind], [other.kind]) else (other, one)
        if not all_within([narrow.kind], [wide.kind]) or (one.value and other.value and one.value != other.value):
            return None
        if one.value or other.value or narrow.kind == "null":
            return Form(narrow.kind, value=one.value or other.value, bases=one.bases | other.bases)
        properties = one.properties | other.properties
        for name in one.properties.keys() & other.properties.keys():
            first, second = one.properties[name], other.properties[name]
            schema = self._both(first.schema, second.schema, within)
            properties[name] = replace(second, schema=schema, only=first.only or second.only)
        limits = one.limits | other.limits
        return Form(
            narrow.kind,
            format=other.format or one.format,
            limits={name: min(limit, one.limits.get(name, inf)) for name, limit in limits.items()},
            patterns=one.patterns | other.patterns,
            multiples=one.multiples | other.multiples,
            properties=properties,
            required=one.required | other.required,
            items=self._both(one.items, other.items, within) if one.items and other.items else one.items or other.items,
            conditions=one.conditions | other.conditions,
            bases=one.bases | other.bases,
            stated=tuple(dict.fromkeys(one.stated + other.stated)),
        )


def _distinct(forms: Schema) -> Schema:
    """Alternatives that are combined with alternatives multiply, and most often into copies."""
    by_spelling = {(form.is_exclusive, spelled([form])): form for form in forms}
    if sum(not form.value for form in by_spelling.values()) > _MAX_ALTERNATIVES:
        raise Unreadable
    return list(by_spelling.values())


def _implied_kind(node: Any) -> str:
    if "properties" in node or "additionalProperties" in node or isinstance(node.get("required"), list):
        return "object"
    return "array" if "items" in node else ANY


def _conditions(node: Any) -> Iterator[tuple[str, Any]]:
    """The other keywords under which a wider schema admits more. That is not so of `if` and `not`."""
    yield from ((keyword, node[keyword]) for keyword in _CONDITIONS if isinstance(node.get(keyword), dict))
    yield from ((f"prefixItems[{index}]", inner) for index, inner in enumerate(node.get("prefixItems") or ()))
    for keyword in ("patternProperties", "dependentSchemas"):
        yield from ((f"{keyword}[{literal(key)}]", inner) for key, inner in (node.get(keyword) or {}).items())


def _value_form(value: str, kinds: list[str]) -> Form:
    if value in NULLS:
        return Form("null")
    if kinds != ["string"] and _NUMBER.fullmatch(value):
        return Form("integer" if value.lstrip("-").isdigit() else "number", value=value)
    if kinds != ["string"] and value.lower() in ("true", "false"):
        return Form("boolean", value=value.lower())
    return Form("string", value=literal(value))


def _limited(node: Any, kind: str, applies: str) -> Form:
    """With its format, and the limits that belong to the kind which `applies`."""
    if kind == "file":  # Swagger's name for it.
        return Form("string", format="binary")
    form = Form(kind, format=node.get("format", "").replace("password", ""))  # That one is only a hint for forms.
    is_number = applies in ("integer", "number", ANY)
    counts = [bound + what for each, what in _COUNTS.items() if applies in (each, ANY) for bound in ("min", "max")]
    bounds = [*_counts(node, counts), *(_ranges(node, kind) if is_number else ())]
    for name, limit, words in bounds:
        form.limits[name] = min(limit, form.limits.get(name, inf))
        form.stated += (words,)
    if kind == "array" and is_true(node.get("uniqueItems")):
        form.limits["repeats"] = 0
        form.stated += ("uniqueItems",)
    if applies in ("string", ANY) and (pattern := node.get("pattern", "")).strip("^$") not in ("", ".*"):
        form.patterns = frozenset([pattern])
        form.stated += (f"pattern {literal(pattern)}",)
    if is_number and _NUMBER.fullmatch(step := node.get("multipleOf", "")) and float(step):
        form.multiples = frozenset([step])
        form.stated += (f"multipleOf {step}",)
    return form


def _counts(node: Any, keywords: list[str]) -> Iterator[tuple[str, float, str]]:
    """Each limit's name, how much it admits, and its words."""
    for keyword in keywords:
        if _NUMBER.fullmatch(text := node.get(keyword, "")) and (keyword.startswith("max") or float(text)):
            yield keyword, float(text) if keyword.startswith("max") else -float(text), f"{keyword} {text}"


def _ranges(node: Any, kind: str) -> Iterator[tuple[str, float, str]]:
    """Likewise. An exclusive bound is a flag beside the inclusive one until OpenAPI 3.0, and a number since."""
    for name, exclusive, sign in (("minimum", "exclusiveMinimum", -1), ("maximum", "exclusiveMaximum", 1)):
        for keyword in (name, exclusive):
            if not _NUMBER.fullmatch(text := node.get(keyword, "")):
                continue
            limit = sign * float(text)
            if keyword == exclusive or is_true(node.get(exclusive)):
                yield name, limit - 1 if kind == "integer" else nextafter(limit, -inf), f"{exclusive} {text}"
            else:
                yield name, limit, f"{name} {text}"
