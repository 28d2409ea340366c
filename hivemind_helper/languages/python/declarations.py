"""Python: the classes, enums, functions and routes of a file. Shapes have one spelling, and no default value.

A file is first parsed by itself. `classes` and `handlers` then add what takes both sides of a change, or other files.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import DEFAULT, Base, Declaration, typed, union
from hivemind_helper.languages.compare.project import FileFormat, Files, ImportedName, Reading
from hivemind_helper.languages.compare.routes import read_routes
from hivemind_helper.languages.limits import Unreadable
from hivemind_helper.languages.python import routes, urlconf
from hivemind_helper.languages.python.annotations import alternatives
from hivemind_helper.languages.python.classes import refine_classes
from hivemind_helper.languages.python.expressions import (
    arguments,
    decorators_of,
    is_enum,
    last_name,
    parameter_name,
    statements,
    undecorated,
)
from hivemind_helper.languages.python.fields import read_field
from hivemind_helper.languages.python.handlers import read_handlers
from hivemind_helper.languages.python.imports import PythonResolver
from hivemind_helper.languages.python.names import Code, Names, ParsedPython, PythonProject
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.syntax import child, child_text, has_token, line_of, parse_checked, parts, text_of

_BUILT_BASES = {"BaseModel", "SQLModel", "BaseSettings", "TypedDict", "NamedTuple", "Struct", "Schema"}
_BUILT_DECORATORS = {"dataclass", "define", "frozen", "mutable", "s", "attrs"}
_EMPTY_BASES = {*_BUILT_BASES - {"Schema"}, "object", "str", "int", "Exception", "ABC", "Generic", "Protocol"}
_DEFINING = ("class_definition", "function_definition", "assignment", "type_alias_statement")


def _parameter(node: Node, position: int | None) -> Declaration:
    """Without a position it is given by keyword only."""
    name = parameter_name(node)
    types, value = alternatives(child(node, "type")), child(node, "value")
    shape = typed(name, types) + (DEFAULT if value else "")
    if name.startswith("*"):
        return Declaration("", "field", shape, type=types, slot="*" * name.count("*"))
    return Declaration(name, "field", shape, type=types, required=not value, slot=f"{position}" if position else "")


def _parameters(function: Node, is_bound: bool) -> list[Declaration]:
    found: list[Declaration] = []
    by_position = True
    for node in parts(child(function, "parameters"))[is_bound:]:
        if node.type == "positional_separator":
            for earlier in found:
                earlier.name = ""
        elif node.type != "keyword_separator":
            found.append(_parameter(node, len(found) + 1 if by_position else None))
        by_position &= not text_of(node).startswith("*")
    return found


def _signature(listed: list[Declaration], result: frozenset[str] = frozenset()) -> str:
    shapes = [each.shape for each in listed]
    if "*" not in [each.slot for each in listed] and "" in (slots := [each.slot for each in listed]):
        shapes.insert(slots.index(""), "*")
    return f"({', '.join(shapes)})" + (f" -> {union(result)}" if result else "")


def _parse(path: str, source: str) -> ParsedPython:
    root, errors = parse_checked(path, source)
    file = ParsedPython(errors=errors, root=root)
    for statement in statements(root):
        node, decorators = undecorated(statement), decorators_of(undecorated(statement))
        name = child_text(node, "name") or child_text(node, "left").partition("[")[0]
        declaration = Declaration(name, "type")
        if node.type == "class_definition":
            declaration = _class(node, decorators)
        elif node.type == "function_definition" and not any(map(routes.routed_methods, decorators)):
            declaration = _function(node, is_bound=False)
        elif node.type in ("assignment", "type_alias_statement"):
            declaration = _alias(name, node)
        elif node.type.startswith("import_"):
            file.imports.update(_imports(node))
            file.has_wildcard_import |= has_token(node, "wildcard_import")
            continue
        if name.isidentifier() and (declaration.shape or name not in file.declarations):
            file.declarations[name] = replace(declaration, public=not name.startswith("_"))
            file.statements |= {name: node} if node.type in _DEFINING else {}
    file.imports = {name: source for name, source in file.imports.items() if name not in file.declarations}
    file.declarations |= {name: Declaration(name, "type") for name in file.imports}
    routes.read_decorated_routes(root, file)
    urlconf.read_django_routes(root, file)
    return file


def _imports(statement: Node) -> Iterator[tuple[str, ImportedName]]:
    origin = child_text(statement, "module_name")
    for imported in statement.children_by_field_name("name"):
        name = child_text(imported, "name") or text_of(imported)
        yield child_text(imported, "alias") or name, ImportedName(origin, name) if origin else ImportedName(name, "")


def _alias(name: str, node: Node) -> Declaration:
    """Only what is evidently a type: any other assignment holds a value."""
    value = child(node, "right")
    is_type = node.type == "type_alias_statement" or last_name(child(node, "type")) == "TypeAlias"
    if not (is_type or re.match(r"(\w+\.)?(Literal|Union|Optional)\[", text_of(value))):
        return Declaration(name, "type")
    options = alternatives(value)
    return Declaration(name, "type", f"{name} = {union(options)}", line_of(node), options, structural=True)


def _function(node: Node, is_bound: bool) -> Declaration:
    name, result = child_text(node, "name"), alternatives(child(node, "return_type"))
    if not parts(child(node, "body")):
        raise Unreadable
    listed, mode = _parameters(node, is_bound), "async " if has_token(node, "async") else ""
    shape = f"{mode}{name}{_signature(listed, result)}"
    return Declaration(name, "function", shape, line_of(node), result, parameters=listed, mode=f"{mode}def")


def _class(node: Node, decorators: list[Node]) -> Declaration:
    name, parents = child_text(node, "name"), arguments(node)[0]
    names = {last_name(parent) for parent in parents}
    owner = Declaration(name, "type", f"class {name}", line_of(node))
    owner.bases = tuple(Base(text_of(p).partition("[")[0]) for p in parents if last_name(p) not in _EMPTY_BASES)
    owner.built = bool(names & _BUILT_BASES or _BUILT_DECORATORS.intersection(map(last_name, decorators)))
    members, assigned, has_enum_members = owner.members, list[Node](), is_enum(node)
    for statement in statements(child(node, "body")):
        inner, marks = undecorated(statement), decorators_of(undecorated(statement))
        key, marked = child_text(inner, "name") or child_text(inner, "left"), set(map(last_name, marks))
        if inner.type == "assignment" and has_enum_members:
            members[key] = Declaration(key, "member", key, line_of(inner), rename_clue=child_text(inner, "right"))
        elif inner.type == "assignment":
            members[key] = read_field(inner, Code(node, Names()))
        elif inner.type != "function_definition" or any(map(routes.routed_methods, marks)):
            members[key] = Declaration(key, "type")
        elif any(mark.endswith("property") or mark == "computed_field" for mark in marked):
            result = alternatives(child(inner, "return_type"))
            members[key] = Declaration(key, "field", typed(key, result), line_of(inner), result, mode="property")
        elif key == "__init__":
            owner.parameters = _parameters(inner, is_bound=True)
            owner.shape += _signature(owner.parameters)
        elif not (marked & {"setter", "deleter"} or any(mark.endswith("validator") for mark in marked)):
            members[key] = _function(inner, is_bound="staticmethod" not in marked)
        if key in ("__init__", "__post_init__"):
            assigned += [each for each in statements(child(inner, "body")) if each.type == "assignment"]
    for assignment in assigned:
        for key in re.findall(r"(?:^|[,(]\s*)self\.(\w+)(?=\s*[,)]|$)", child_text(assignment, "left")):
            stated = alternatives(child(assignment, "type"))
            members.setdefault(key, Declaration(key, "field", typed(key, stated), line_of(assignment), stated))
    owner.members = {key: each for key, each in members.items() if re.fullmatch(r"(?!_|model_config$)\w+", key)}
    return owner


FORMAT = FileFormat("python", _parse, PythonResolver, (*routes.MOUNTING, *urlconf.MOUNTING))


def read(earlier: Snapshot, later: Snapshot, files: Files) -> Reading:
    before, after = PythonProject(earlier, FORMAT), PythonProject(later, FORMAT)
    reading = read_routes(before, after, files)
    read_handlers(reading, before, after)
    refine_classes(reading, before, after)
    return reading
