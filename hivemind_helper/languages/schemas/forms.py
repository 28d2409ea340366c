"""What a JSON Schema admits, however it was written, and how that is spelled in a shape."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from hivemind_helper.languages.compare.declarations import quoted, union

Direction = Literal["in", "out"]  # in a request, or in a response
ANY = "any"
_KNOWN_FORMAT = re.compile(  # Any other is a string of its author's.
    r"|u?int(8|16|32|64)|bigint|float|double|decimal|byte|binary|date|time|date-time|duration|email|hostname|ipv[46]"
    r"|ur[il]|uri-reference|uuid|regex"
)


@dataclass
class Form:
    """One alternative of a schema. Each value of an enum is one, and so is null."""

    kind: str = ANY  # a type of JSON Schema
    reference: str = ""  # The named schema that it stands for. Then nothing else is set.
    value: str = ""  # The only one that it admits, as it is spelled in a shape.
    format: str = ""
    limits: dict[str, float] = field(default_factory=dict)  # as in `Declaration.limits`
    patterns: frozenset[str] = frozenset()  # also what it must `not` be: no two of either can be compared
    multiples: frozenset[str] = frozenset()  # what it must be a multiple of
    properties: dict[str, "Property"] = field(default_factory=dict)
    required: frozenset[str] = frozenset()  # A name that is no property counts once a merge makes it one.
    items: "Schema | None" = None  # of an array, or the values of a map. None if they may be anything.
    conditions: dict[str, "Schema"] = field(default_factory=dict)  # more that it must fit, such as `prefixItems[0]`
    is_exclusive: bool = field(default=False, compare=False)  # What fits it may fit no other, as under `oneOf`.
    bases: frozenset[str] = field(default=frozenset(), compare=False)  # the named schemas that are merged into it
    stated: tuple[str, ...] = field(default=(), compare=False)  # its limits, patterns and multiples in words

    def admits(self, value: str) -> bool:
        """Whether a value, as it is spelled in a shape, is within its range or length."""
        if value.startswith('"'):
            size, least, most = float(len(value) - 2), "minLength", "maxLength"
        elif value[-1:].isdigit():
            size, least, most = float(value), "minimum", "maximum"
        else:
            return True
        return -self.limits.get(least, -size) <= size <= self.limits.get(most, size)


Schema = list[Form]
NamedSchemas = dict[str, Schema]


@dataclass
class Property:
    schema: Schema
    only: Direction | None = None  # `writeOnly` or `readOnly`
    path: str = field(default="", compare=False)
    line: int = field(default=0, compare=False)

    def travels(self, direction: Direction) -> bool:
        return self.only in (None, direction)


def reached(start: Schema, named: NamedSchemas, direction: Direction) -> Iterator[Form]:
    """All that travels with these forms, however deep."""
    waiting, seen = list(start), set[str]()
    while waiting:
        yield (form := waiting.pop())
        if form.reference and form.reference not in seen:
            seen.add(form.reference)
            waiting += named[form.reference]
        waiting += [inner for schema in (form.items or [], *form.conditions.values()) for inner in schema]
        waiting += [inner for each in form.properties.values() if each.travels(direction) for inner in each.schema]


def literal(text: str) -> str:
    """In quotes, by which `literals.py` knows what to hide."""
    return quoted(text.replace("\\", "\\\\"))


def labelled(name: str, schema: Schema, required: bool) -> str:
    label = name if re.fullmatch(r"[\w$@.\[\] -]+", name) else literal(name)
    return f"{label}{'' if required else '?'}: {spelled(schema)}"


def spelled(schema: Schema) -> str:
    return union(alternatives(schema)) or "never"


def alternatives(schema: Schema) -> frozenset[str]:
    return frozenset(map(_spelled_form, schema))


def _spelled_form(form: Form) -> str:
    if form.reference or form.value:
        return form.reference or form.value
    conditions = [f"{key}: {spelled(schema)}" for key, schema in form.conditions.items()]
    format_ = form.format if _KNOWN_FORMAT.fullmatch(form.format) else literal(form.format)
    details = ", ".join(filter(None, (format_, *form.stated, *conditions)))
    return _outline(form) + (f"({details})" if details else "")


def _outline(form: Form) -> str:
    """Properties are shown even beside another type, where a slip has put them."""
    start = form.kind.removeprefix("object")
    if form.kind == "array":
        items = form.items or [Form()]
        start = f"({spelled(items)})[]" if len(items) > 1 else f"{spelled(items)}[]"
    if start and not form.properties:
        return start
    parts = [labelled(name, each.schema, name in form.required) for name, each in form.properties.items()]
    parts += [f"[key]: {spelled(form.items)}"] if form.items and not start else []
    return f"{start}{{{', '.join(parts)}}}"
