"""Which type each field and argument of a project's GraphQL schema has."""

from collections.abc import Iterable, Sequence

from graphql import GraphQLError, parse
from graphql.language import ast

from hivemind_helper.languages.limits import Unreadable, check_limits


class TypeIndex:
    """Unlike graphql-core's schema, it takes one that is partial, or that defines a type twice."""

    def __init__(self, documents: Iterable[str]) -> None:
        self.roots = {operation: operation.value.title() for operation in ast.OperationType}
        self.types: dict[str, str] = {}  # by `User.boss` or `Query.users.first`, without `[]` and `!`
        for node in (node for document in documents for node in definitions(document)):
            for root in getattr(node, "operation_types", None) or ():
                self.roots[root.operation] = root.type.name.value
            if isinstance(node, ast.TypeDefinitionNode | ast.TypeExtensionNode):
                self._add(node.name.value, getattr(node, "fields", None))
            elif isinstance(node, ast.DirectiveDefinitionNode):
                self._add(f"@{node.name.value}", node.arguments)

    def _add(self, owner: str, parts: Sequence[ast.FieldDefinitionNode | ast.InputValueDefinitionNode] | None) -> None:
        for part in parts or ():
            key = f"{owner}.{part.name.value}"
            self.types[key] = named_type(part.type).value
            self._add(key, getattr(part, "arguments", None))


def definitions(document: str) -> Sequence[ast.DefinitionNode]:
    """None if it does not parse."""
    try:
        check_limits(document)
        return parse(document).definitions
    except (GraphQLError, Unreadable, RecursionError):
        return ()


def named_type(node: ast.TypeNode) -> ast.NameNode:
    while isinstance(node, ast.ListTypeNode | ast.NonNullTypeNode):
        node = node.type
    assert isinstance(node, ast.NamedTypeNode)
    return node.name


def line_of(node: ast.Node) -> int:
    return node.loc.start_token.line if node.loc else 0
