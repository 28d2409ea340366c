"""TypeScript and JavaScript: what a module exports, and what frameworks make of it."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import OBJECT, Base, Declaration, by_identity, typed
from hivemind_helper.languages.compare.project import FileFormat, Files, ImportedName, ParsedFile, Reading
from hivemind_helper.languages.compare.routes import read_with_routes
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.resolver import module_name
from hivemind_helper.languages.script_blocks import is_component
from hivemind_helper.languages.syntax import (
    child,
    child_text,
    has_token,
    line_of,
    parse_checked,
    parts,
    text_of,
    unquoted,
)
from hivemind_helper.languages.typescript import express, frameworks, props, shapes
from hivemind_helper.languages.typescript.imports import TypeScriptResolver
from hivemind_helper.languages.typescript.values import REQUIRE, decorators, unwrapped

_FUNCTIONS = (*shapes.FUNCTIONS, "function_declaration", "generator_function_declaration", "function_signature")
# The decorators of NestJS and Angular for what only the framework builds, and for what only it calls.
_INJECTED = ("Injectable", "Controller", "Resolver", "Module", "WebSocketGateway", "Processor", "Component")
_HANDLING = {"Get", "Post", "Put", "Patch", "Delete", "Head", "Options", "All", "Sse"}


def _parse(path: str, source: str) -> ParsedFile:
    root, errors = parse_checked(path, source)
    file, exports = ParsedFile(errors=errors), dict[str, str]()
    local = file.declarations
    of_an_instance = set(props.instance_statements(source, root) if path.endswith(".svelte") else ())
    for statement in parts(root):
        for declaration in _declared(statement, file):
            earlier = local.get(declaration.name)
            if earlier and earlier.shape.startswith("interface ") and declaration.shape.startswith("interface "):
                earlier.members |= declaration.members
            elif not earlier or (declaration.shape and not (earlier.members and not declaration.members)):
                local[declaration.name] = declaration
            is_exported = statement.type == "export_statement" and statement not in of_an_instance
            if is_exported or (path.endswith(".d.ts") and "export " not in source):
                exports["default" if has_token(statement, "default") else declaration.name] = declaration.name
        for name, value in () if statement in of_an_instance else _exported(statement, file):
            exports[name] = value if isinstance(value, str) else name
            if not isinstance(value, str):
                local[name] = _defined(name, value)
    if is_component(path):
        local["default"] = props.component(path, props.stated_props(path, source, root), local)
        exports.pop("default", None)
    file.declarations = {name: replace(declaration, public=False) for name, declaration in local.items()}
    for name, inner in exports.items():
        found = local.get(inner) or Declaration(name, "type")
        if name != inner and not found.shape:
            own = ImportedName(f"./{posixpath.basename(path)}", inner)
            file.imports.setdefault(name, file.imports.get(inner, own))
        if name == "default":
            found = Declaration(name, "type") if inner != name and inner in exports else _default(found, path)
        elif name != inner:
            found = replace(found, name=name, shape=found.shape.replace(inner, name, 1))
        file.declarations[name] = replace(found, public=found.public and not name.startswith("_"))
    if is_component(path):
        file.declarations["default"] = local["default"]
    express.read_routes(root, file)
    return file


def _default(found: Declaration, path: str) -> Declaration:
    """Importers name it as they like. One without a name goes by that of its file."""
    name = module_name(path) or "default" if found.name == "default" else found.name
    shape = found.shape and f"default {found.shape.replace('default', name, 1)}"
    return replace(found, name=name, slot="default", shape=shape)


def _declared(node: Node, file: ParsedFile) -> Iterator[Declaration]:
    if node.type in ("export_statement", "ambient_declaration"):
        for inner in parts(node):
            yield from _declared(inner, file) if inner != child(node, "value") or child(inner, "name") else ()
    elif node.type == "import_statement":
        origin = unquoted(child(node, "source"))
        for clause in (each for inner in parts(node) if inner.type == "import_clause" for each in parts(inner)):
            for each in parts(clause) or [clause]:
                name = child_text(each, "name") or ("default" if each == clause else "")
                local = child(each, "alias") or child(each, "name") or each
                file.imports[text_of(local)] = ImportedName(origin, name)
    elif node.type in ("lexical_declaration", "variable_declaration"):
        for declarator in parts(node):
            target, value = child(declarator, "name"), child(declarator, "value")
            required = REQUIRE.fullmatch(text_of(value)) if value and value.end_byte - value.start_byte < 300 else None
            for each in parts(target) or filter(None, [target]):
                name = child_text(each, "value") or text_of(each)
                if required:
                    taken = (required[2] or "") if each == target else child_text(each, "key") or name
                    file.imports[name] = ImportedName(required[1], taken)
                yield _defined(name, value) if value and each == target else Declaration(name, "type")
    elif child(node, "name"):
        yield _defined(child_text(node, "name"), node)


def _exported(statement: Node, file: ParsedFile) -> Iterator[tuple[str, str | Node]]:
    """What is exported apart from a declaration: each name, with the local name or the value that it stands for."""
    inner = parts(statement)
    if statement.type == "export_statement":
        for each in (each for clause in inner if clause.type == "export_clause" for each in parts(clause)):
            name = child_text(each, "alias") or child_text(each, "name")
            if origin := unquoted(child(statement, "source")):
                file.imports[name] = ImportedName(origin, child_text(each, "name"))
            yield name, child_text(each, "name")
        if (value := child(statement, "value")) and not child(value, "name"):
            yield "default", _named(value)
    elif inner and inner[0].type == "assignment_expression" and (value := child(inner[0], "right")):
        target = re.fullmatch(r"(?:module\.)?exports(?:\.(\w+))?", child_text(inner[0], "left"))
        if target and not target[1] and value.type == "object":
            for entry in parts(value):
                name = unquoted(child(entry, "key") or child(entry, "name") or entry)
                yield from [(name, _named(child(entry, "value") or entry))] if name.isidentifier() else []
        elif target:
            yield target[1] or "default", _named(value)


def _named(value: Node) -> str | Node:
    return text_of(value) if value.type in ("identifier", "shorthand_property_identifier") else value


def _defined(name: str, node: Node) -> Declaration:
    node = unwrapped(node) or node
    body = child(node, "body")
    if node.type in (*_FUNCTIONS, "method_definition"):
        return shapes.function(name, node)
    if node.type in ("class", "class_declaration", "abstract_class_declaration"):
        return _class(name, node)
    if node.type == "enum_declaration":
        members = by_identity(map(_enum_member, parts(body)))
        return Declaration(name, "type", f"enum {name}", line_of(node), members=members)
    if node.type == "interface_declaration":
        parents = [each for clause in parts(node) if clause.type == "extends_type_clause" for each in parts(clause)]
        return _object(name, f"interface {name}", node, shapes.members(body), parents)
    if node.type == "type_alias_declaration" and (value := child(node, "value")):
        return _alias(name, node, value)
    if shapes.is_zod_schema(node):
        found = replace(shapes.zod_schema(name, node), kind="type", shape=f"schema {name}", built=True, structural=True)
        found = _with_literals(replace(found, required=False))
        is_plain = not (found.members or found.bases or OBJECT in found.type)
        return replace(found, shape=typed(found.shape, found.type)) if is_plain else found
    return Declaration(name, "type")


def _enum_member(node: Node) -> Declaration:
    name = unquoted(child(node, "name") or node)
    return Declaration(name, "member", name, line_of(node), rename_clue=child_text(node, "value"))


def _object(name: str, shape: str, node: Node, members: list[Declaration], parents: list[Node]) -> Declaration:
    found = Declaration(name, "type", shape, line_of(node), built=True, members=by_identity(members), structural=True)
    found.bases = tuple(map(shapes.base, parents))
    found.type = frozenset() if parents else frozenset([OBJECT])
    if name.endswith("Props"):  # Others only supply them, so they may accept more.
        found.flow, found.members = "in", by_identity(map(shapes.as_callback, members))
    return found


def _alias(name: str, node: Node, value: Node) -> Declaration:
    if child_text(value, "name") == "Readonly":
        value = parts(child(value, "type_arguments"))[0]
    operands = shapes.operands(value)
    objects = [operand for operand in operands if operand.type == "object_type"]
    members = [member for each in objects for member in shapes.members(each)]
    is_derived = child_text(value, "name") in ("Omit", "Pick", "z.infer", "z.input", "z.output")
    if members or is_derived or (objects and not parts(objects[0])):
        return _object(name, f"type {name}", node, members, [each for each in operands if each not in objects])
    if value.type == "function_type":
        return replace(shapes.function(name, value), kind="type", structural=True)
    found = shapes.described(name, "type", "", value, node)
    found.shape, found.structural = f"type {name} ={found.shape[1:]}", True
    if value.type in ("type_identifier", "intersection_type"):
        found.bases = tuple(map(shapes.base, operands))
    return _with_literals(found)


def _with_literals(found: Declaration) -> Declaration:
    """A union of strings is an enum."""
    if found.type and all(re.fullmatch(r'"(?:[^"\\]|\\.)+"', option) for option in found.type):
        listed = [Declaration(option[1:-1], "member", option, found.line) for option in sorted(found.type)]
        found.members = by_identity(listed)
    return found


def _class(name: str, node: Node) -> Declaration:
    body, found = child(node, "body"), Declaration(name, "type", f"class {name}", line_of(node))
    clauses = [clause for each in parts(node) if each.type == "class_heritage" for clause in parts(each)]
    found.bases = tuple(Base(child_text(clause, "value")) for clause in clauses if clause.type == "extends_clause")
    marks = {*decorators(node), *(decorators(node.parent) if node.parent else ())}
    handlers = {child_text(each, "name") for each in parts(body) if marks and decorators(each).keys() & _HANDLING}
    listed = [member for member in shapes.members(body) if member.name not in handlers]
    for constructor in (each for each in parts(body) if child_text(each, "name") == "constructor"):
        if marks.isdisjoint(_INJECTED):
            found.parameters = shapes.parameters(constructor)
            found.shape = f"class {name}({', '.join(each.shape for each in found.parameters)})"
        for each in parts(child(constructor, "parameters")):
            if has_token(each, "accessibility_modifier", "readonly") and not shapes.is_private(each):
                key = child_text(each, "pattern")
                listed.append(shapes.described(key, "field", key, child(each, "type"), each))
        declared = {unquoted(child(each, "name")) for each in parts(body)} | {member.name for member in listed}
        for each in parts(child(constructor, "body")):
            if (assigned := re.match(r"this\.(\w+) *=[^=]", text_of(each))) and assigned[1] not in declared:
                listed.append(Declaration(assigned[1], "field", assigned[1], line_of(each)))
    found.members = by_identity(each for each in listed if not re.match(r"_|constructor$", each.name))
    return found


FORMAT = FileFormat("typescript", _parse, TypeScriptResolver, mounting=(".use(",))


def read(before: Snapshot, after: Snapshot, files: Files) -> Reading:
    reading = read_with_routes(FORMAT, before, after, files)
    if reading.projects:
        frameworks.add_to(reading, *reading.projects)
    return reading
