"""GraphQL's schema language. Operations and fragments define nothing."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from graphql import GraphQLError, parse, print_ast, specified_directives, specified_scalar_types
from graphql.language import ast

from hivemind_helper.languages.compare.declarations import DEFAULT, Declaration, by_identity
from hivemind_helper.languages.compare.project import FileFormat, ParsedFile, read_files
from hivemind_helper.languages.limits import Unreadable, check_limits
from hivemind_helper.languages.schemas.graphql_types import line_of

MAX_CHARACTERS = 100_000  # Its parser is slow.
_ROOTS = ("Query", "Mutation", "Subscription")  # Each file of a schema may define them again, to add its own fields.
_BUILT_IN_DIRECTIVES = {directive.name for directive in specified_directives}
_KEYWORDS = {"object": "type", "input_object": "input"}


def _parse(path: str, text: str) -> ParsedFile:
    check_limits(text, MAX_CHARACTERS)
    try:
        definitions = parse(text).definitions if re.search(r"(?m)(^|\r)[ \t]*[^#\s]", text) else ()
    except GraphQLError as error:
        raise Unreadable from error
    return ParsedFile(by_identity(each for node in definitions for each in _declarations(node)))


def _declarations(node: ast.DefinitionNode) -> Iterator[Declaration]:
    if not isinstance(node, ast.TypeDefinitionNode | ast.TypeExtensionNode | ast.DirectiveDefinitionNode):
        return
    name = node.name.value
    if isinstance(node, ast.DirectiveDefinitionNode):
        yield from [] if name in _BUILT_IN_DIRECTIVES else [_directive(node)]
    elif isinstance(node, ast.TypeExtensionNode) or name in _ROOTS:
        yield from (replace(member, name=f"{name}.{member.name}") for member in _members(node))
    elif name not in specified_scalar_types:
        keyword = node.kind.removesuffix("_type_definition")
        shape = f"{_KEYWORDS.get(keyword, keyword)} {name}"
        owner = Declaration(name, "type", shape, line_of(node.name), members=by_identity(_members(node)), built=True)
        yield replace(owner, flow="in" if keyword == "input_object" else "out", mode=keyword)


def _directive(node: ast.DirectiveDefinitionNode) -> Declaration:
    """Its locations, and being repeatable, count as optional arguments do: it may gain them, but not lose them."""
    name, arguments = f"@{node.name.value}", [_field(argument) for argument in node.arguments or ()]
    locations = sorted(location.value for location in node.locations)
    options = [*(f"on {location}" for location in locations), *(["is repeatable"] if node.repeatable else [])]
    shape = f"{_called(name, arguments)}{' repeatable' if node.repeatable else ''} on {' | '.join(locations)}"
    parameters = [*arguments, *(Declaration(option, "field", option) for option in options)]
    return Declaration(name, "function", shape, line_of(node.name), parameters=parameters)


def _called(name: str, arguments: list[Declaration]) -> str:
    return f"{name}({', '.join(each.shape for each in arguments)})" if arguments else name


def _members(node: ast.Node) -> Iterator[Declaration]:
    for value in [*(getattr(node, "values", None) or ()), *(getattr(node, "types", None) or ())]:
        yield Declaration(value.name.value, "member", value.name.value, line_of(value.name))
    for interface in getattr(node, "interfaces", None) or ():
        yield Declaration(interface.name.value, "member", f"implements {interface.name.value}", line_of(interface.name))
    yield from map(_field, getattr(node, "fields", None) or ())


def _field(node: ast.FieldDefinitionNode | ast.InputValueDefinitionNode) -> Declaration:
    """Each place that may be null is an alternative, so that fewer of them is a narrower type."""
    name, spelled = node.name.value, print_ast(node.type)
    nulls = [f"null {depth}" for depth, level in enumerate(reversed(spelled.split("]"))) if not level.endswith("!")]
    exactly = f"exactly {spelled.replace('!', '')}"  # No type is a subtype here, not even of a scalar called `Any`.
    found = Declaration(name, "field", "", line_of(node.name), frozenset([exactly, *nulls]))
    if isinstance(node, ast.InputValueDefinitionNode):
        shape = f"{name}: {spelled}{DEFAULT if node.default_value else ''}"
        return replace(found, shape=shape, required=shape.endswith("!"), built=True, flow="in")
    listed = [_field(argument) for argument in node.arguments or ()]
    return replace(found, shape=f"{_called(name, listed)}: {spelled}", parameters=listed, flow="out")


read = partial(read_files, FileFormat("graphql", _parse))
