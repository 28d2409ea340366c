"""OpenAPI's named schemas as declarations. Each is judged once for every direction that it travels in."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from hivemind_helper.languages.compare.declarations import OBJECT, Declaration, by_identity
from hivemind_helper.languages.compare.severity import SelfJudging, Severity
from hivemind_helper.languages.schemas.documents import place_of
from hivemind_helper.languages.schemas.form_changes import FormJudge
from hivemind_helper.languages.schemas.forms import Direction, NamedSchemas, Schema, alternatives, labelled, spelled


@dataclass(eq=False, slots=True)
class Component(SelfJudging):
    """A named schema, or one of its properties."""

    schema: Schema = field(default_factory=list)
    directions: frozenset[Direction] | None = None  # None if no operation refers to it.
    named: NamedSchemas = field(default_factory=dict)

    def severity_after(self, old: Declaration) -> Severity:
        if not isinstance(old, Component):
            return Severity.RETYPED
        directions = self._directions_since(old)
        if broken := max((_breaks(old, self, direction) for direction in directions), default=Severity.SAME):
            return broken
        if not any(_breaks(self, old, direction) for direction in directions):
            return Severity.SAME
        return Severity.RELAXED if "in" in directions else Severity.RESTATED

    def _directions_since(self, old: "Component") -> frozenset[Direction]:
        """A direction that is new has no users yet. Where none is known, it may admit more, but not other types."""
        if known := [side.directions for side in (old, self) if side.directions is not None]:
            return known[0] & known[-1]
        has_other_types = self.kind == "field" and _types(old.schema) != _types(self.schema)
        return frozenset(["in", "out"] if has_other_types else ["in"])


def _types(schema: Schema) -> set[tuple[str, str]]:
    return {(form.kind, form.reference) for form in schema}


def _breaks(old: Component, new: Component, direction: Direction) -> Severity:
    was, now = old.schema, new.schema
    if new.kind == "type" and not (old.type or new.type):  # Their members are compared one by one.
        members = old.members.keys() | new.members.keys()
        was, now = _without(was, members), _without(now, members)
        if direction == "in":
            was = [form for form in was if not form.value or _member_name(form.value) in new.members]
    if FormJudge(old.named, new.named, direction).severity(was, now):
        return Severity.RETYPED
    if direction == "in":
        return Severity.REQUIRED if new.required > old.required else Severity.SAME
    return Severity.RETYPED if old.required > new.required else Severity.SAME


def _without(schema: Schema, members: Collection[str]) -> Schema:
    return [
        replace(
            form,
            properties={name: each for name, each in form.properties.items() if name not in members},
            required=form.required.difference(members),
        )
        for form in schema
    ]


def _member_name(value: str) -> str:
    return value[1:-1].replace('\\"', '"').replace("\\\\", "\\") if value.startswith('"') else value


def component(name: str, node: Any, named: NamedSchemas, directions: frozenset[Direction] | None) -> Component:
    """An object has its properties for members, and an enum its values. Anything else is an alias."""
    schema, (path, line) = named[name], place_of(node)
    found = Component(name, "type", line=line, path=path, schema=schema, directions=directions, named=named)
    found.flow = "out" if directions == frozenset(["out"]) else "both"
    forms = [form for form in schema if form.kind != "null"]
    if forms and all(form.value for form in forms):
        # A response may stop sending a value.
        values = [_member_name(form.value) for form in forms]
        found.members = by_identity(
            Declaration(value, "member", value, line, path=path, public=found.flow != "out") for value in values
        )
    elif {form.kind for form in forms} == {"object"} and (len(forms) == 1 or "properties" in node):
        found.members = by_identity(_properties(found, forms))
    if not (found.members or [form.kind for form in forms] == ["object"]):
        found.type = alternatives(schema)
    rest = spelled(_without(schema, found.members))
    found.shape = f"schema {name}" if rest == OBJECT else f"schema {name}: {rest}"
    return found


def _properties(owner: Component, objects: Schema) -> list[Component]:
    """Those that all its alternatives have alike."""
    found = []
    for name, each in objects[0].properties.items():
        required = name in objects[0].required
        if any(other.properties.get(name) != each or (name in other.required) != required for other in objects[1:]):
            continue
        directions = owner.directions
        if each.only:
            directions = frozenset([each.only] if directions is None or each.only in directions else [])
        member = Component(name, "field", labelled(name, each.schema, required), each.line, alternatives(each.schema))
        member.required, member.built, member.public = required, each.travels("in"), directions != frozenset()
        member.schema, member.directions, member.named, member.path = each.schema, directions, owner.named, each.path
        found.append(member)
    return found
