"""Walking GraphQL operations with the type of each place, from the schema or else by the names around it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphql.language import ast

from hivemind_helper.languages.naming import suggests
from hivemind_helper.languages.schemas.graphql_types import TypeIndex, definitions, line_of, named_type

_WRAPPERS = ("edges", "node", "nodes", "items", "results", "data")  # They hold what the field above them names.
_SYNONYMS = {"me": "user", "viewer": "user"}
_INPUT_MARK = re.compile(r"Input$|^New(?=[A-Z])")


class _Place(NamedTuple):
    type: str = ""  # Empty if neither the schema nor the operation says.
    hints: tuple[str, ...] = ()  # the names of the fields and arguments that lead to it
    is_input: bool = False

    def may_be(self, owner: str) -> bool:
        if self.type:
            return self.type == owner
        if self.is_input != bool(_INPUT_MARK.search(owner)):
            return False
        names = (owner, _INPUT_MARK.sub("", owner))
        return any(suggests(hint, name, in_any_role=self.is_input) for hint in self.hints for name in names)


def lines_in(document: str, index: TypeIndex, key: str, lacking: bool) -> Iterator[int]:
    walk = _Walk(index, key, lacking)
    for definition in definitions(document):
        yield from map(line_of, walk.definition(definition))


class _Walk:
    """Each method yields the nodes that use the key. Its member may already be gone from the schema."""

    def __init__(self, index: TypeIndex, key: str, lacking: bool) -> None:
        self._index, self._key, self._lacking = index, key, lacking
        self._owner, _, self._member = key.partition(".")

    def definition(self, node: ast.DefinitionNode) -> Iterator[ast.Node]:
        if isinstance(node, ast.FragmentDefinitionNode):
            yield from self._fragment(node, _Place())
        elif isinstance(node, ast.OperationDefinitionNode):
            for variable in node.variable_definitions or ():
                name = named_type(variable.type)
                yield from [name] if name.value == self._key else []
                yield from self._value(variable.default_value, _Place(name.value))
            yield from self._directives(node.directives)
            yield from self._selections(node.selection_set, _Place(self._index.roots[node.operation]))

    def _is_sought(self, place: _Place, member: str) -> bool:
        return member == self._member and place.may_be(self._owner)

    def _type_of(self, place: _Place, member: str) -> str:
        return self._index.types.get(f"{place.type}.{member}", "")

    def _selections(self, selected: ast.SelectionSetNode | None, place: _Place) -> Iterator[ast.Node]:
        for node in selected.selections if selected else ():
            if isinstance(node, ast.FieldNode):
                yield from self._field(node, place)
            elif isinstance(node, ast.InlineFragmentNode):
                yield from self._fragment(node, place)
            elif isinstance(node, ast.FragmentSpreadNode):
                yield from self._directives(node.directives)

    def _fragment(self, node: ast.FragmentDefinitionNode | ast.InlineFragmentNode, outer: _Place) -> Iterator[ast.Node]:
        """It also relies on a union's member, such as `Result.User`, or on an interface, such as `User.Node`."""
        inner = outer
        if condition := node.type_condition:
            inner = _Place(condition.name.value)
            is_link = self._is_sought(outer, inner.type) or (outer.type and self._is_sought(inner, outer.type))
            if is_link or inner.type == self._key:
                yield condition
        yield from self._directives(node.directives)
        yield from self._selections(node.selection_set, inner)

    def _field(self, node: ast.FieldNode, owner: _Place) -> Iterator[ast.Node]:
        name = node.name.value
        if self._is_sought(owner, name):
            yield node.name
        for argument in node.arguments or ():
            member = f"{name}.{argument.name.value}"
            yield from [argument] if self._is_sought(owner, member) else []
            expected = _Place(self._type_of(owner, member), (name, argument.name.value), is_input=True)
            yield from self._value(argument.value, expected)
        yield from self._directives(node.directives)
        hints = owner.hints if name in _WRAPPERS else (_SYNONYMS.get(name, name.removesuffix("Connection")),)
        yield from self._selections(node.selection_set, _Place(self._type_of(owner, name), hints))

    def _directives(self, directives: Sequence[ast.DirectiveNode] | None) -> Iterator[ast.Node]:
        for node in directives or ():
            directive = _Place(f"@{node.name.value}")
            yield from [node] if directive.type == self._key else []
            for argument in node.arguments or ():
                yield from [argument] if self._is_sought(directive, argument.name.value) else []
                yield from self._value(argument.value, _Place(self._type_of(directive, argument.name.value)))

    def _value(self, node: ast.ValueNode | None, place: _Place) -> Iterator[ast.Node]:
        if isinstance(node, ast.EnumValueNode):  # Such a name is rare enough to count where the type is unknown.
            yield from [node] if node.value == self._member and place.type in ("", self._owner) else []
        elif isinstance(node, ast.ListValueNode):
            for item in node.values:
                yield from self._value(item, place)
        elif isinstance(node, ast.ObjectValueNode):
            if place.may_be(self._owner):
                given = [field for field in node.fields if field.name.value == self._member]
                yield from ([] if given else [node]) if self._lacking else given
            for field in node.fields:
                name = field.name.value
                yield from self._value(field.value, _Place(self._type_of(place, name), (name,), is_input=True))
