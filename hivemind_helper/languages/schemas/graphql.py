"""GraphQL's schema language. Operations and fragments define nothing."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from graphql import GraphQLError, parse, print_ast
from graphql.language import ast

from hivemind_helper.languages.compare.declarations import DEFAULT, Declaration, by_identity
from hivemind_helper.languages.compare.project import FileFormat, ParsedFile, read_files
from hivemind_helper.languages.limits import Unreadable, check_limits

MAX_CHARACTERS = 100_000  # Its parser is slow.
_KEYWORDS = {"object": "type", "input_object": "input"}


def _parse(path: str, text: str) -> ParsedFile:
    check_limits(text, MAX_CHARACTERS)
    try:
        definitions = parse(text).definitions if re.search(r"(?m)^[ \t]*[^#\s]", text) else ()
    except GraphQLError as error:
        raise Unreadable from error
    found = []
    for node in definitions:
        if isinstance(node, ast.TypeDefinitionNode):
            name, keyword = node.name.value, node.kind.removesuffix("_type_definition")
            shape = f"{_KEYWORDS.get(keyword, keyword)} {name}"
            owner = Declaration(name, "type", shape, _line(node.name), members=by_identity(_members(node)), built=True)
            found.append(replace(owner, flow="in" if keyword == "input_object" else "out", mode=keyword))
        elif isinstance(node, ast.TypeExtensionNode):
            found += [replace(member, name=f"{node.name.value}.{member.name}") for member in _members(node)]
    return ParsedFile(by_identity(found))


def _line(name: ast.NameNode) -> int:
    return name.loc.start_token.line if name.loc else 0


def _members(node: ast.Node) -> Iterator[Declaration]:
    for value in [*(getattr(node, "values", None) or ()), *(getattr(node, "types", None) or ())]:
        yield Declaration(value.name.value, "member", value.name.value, _line(value.name))
    yield from map(_field, getattr(node, "fields", None) or ())


def _field(node: ast.FieldDefinitionNode | ast.InputValueDefinitionNode) -> Declaration:
    """Each place that may be null is an alternative, so that fewer of them is a narrower type."""
    name, spelled = node.name.value, print_ast(node.type)
    nulls = [f"null {depth}" for depth, level in enumerate(reversed(spelled.split("]"))) if not level.endswith("!")]
    found = Declaration(name, "field", "", _line(node.name), frozenset([spelled.replace("!", ""), *nulls]))
    if isinstance(node, ast.InputValueDefinitionNode):
        shape = f"{name}: {spelled}{DEFAULT if node.default_value else ''}"
        return replace(found, shape=shape, required=shape.endswith("!"), built=True, flow="in")
    listed = [_field(argument) for argument in node.arguments or ()]
    label = f"{name}({', '.join(each.shape for each in listed)})" if listed else name
    return replace(found, shape=f"{label}: {spelled}", parameters=listed, flow="out")


read = partial(read_files, FileFormat("graphql", _parse))
