"""Go: exported types, constants and functions, and the routes of net/http."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import OBJECT, Base, Declaration, by_identity
from hivemind_helper.languages.compare.project import FileFormat, ParsedFile, Route, read_files
from hivemind_helper.languages.compare.routes import named_route
from hivemind_helper.languages.syntax import calls_named, child, child_text, line_of, parse_checked, parts, text_of


def _parse(path: str, source: str) -> ParsedFile:
    root, errors = parse_checked(path, source)
    found = [declaration for node in parts(root) for declaration in _declared(node)]
    for declaration in found:
        declaration.public = all(name[:1].isupper() for name in declaration.name.split("."))
    routes = list(_routes(root))
    found += [named_route(route.method, route.path, route.handler) for route in routes]
    return ParsedFile(by_identity(found), errors, routes=routes)


def _declared(node: Node) -> Iterator[Declaration]:
    """Methods and constants may be in any file of their type's package, so they stand by themselves."""
    if node.type == "function_declaration":
        yield _function(child_text(node, "name"), node)
    elif node.type == "method_declaration":
        for receiver in parts(child(node, "receiver")):
            yield _function(f"{_bare(child(receiver, 'type'))}.{child_text(node, 'name')}", node)
    elif node.type == "type_declaration":
        yield from (_type(spec) for spec in parts(node))
    elif node.type == "var_declaration":
        yield from (Declaration(child_text(spec, "name"), "type") for spec in parts(node))
    elif node.type == "const_declaration":
        owner = ""
        for spec in parts(node):
            value = child_text(spec, "value")
            converted = re.match(r"([A-Z]\w*)\(", value)
            owner = (converted[1] if converted else child_text(spec, "type")) if value else owner
            for name in (text_of(each) for each in spec.children_by_field_name("name") if each.is_named):
                if owner[:1].isupper():
                    yield Declaration(f"{owner}.{name}", "member", f"{name} {owner}", line_of(spec), rename_clue=value)


def _bare(node: Node | None) -> str:
    return text_of(node).lstrip("*").partition("[")[0]


def _spelled(node: Node | None) -> str:
    if not node or not node.child_count:
        return {"byte": "byte", "uint8": "byte"}.get(text_of(node), text_of(node))
    if node.type == "struct_type":
        return _struct(_fields(node))
    if node.type == "interface_type" and not parts(node):
        return "any"
    if node.type == "parameter_list":
        return f"({', '.join(spelled for _, spelled in _listed(node))})"
    tokens = " ".join(_spelled(each) for each in node.children if each.type != "comment")
    return re.sub(r" (?=[][.,(])|(?<=[][.*]) ", "", tokens).replace(",]", "]")


def _struct(fields: Iterable[Declaration]) -> str:
    return f"struct{{{'; '.join(field.shape for field in fields)}}}"


def _listed(node: Node | None) -> Iterator[tuple[str, str]]:
    """The name and the type of each parameter."""
    for each in parts(node):
        spelled = ("..." if each.type.startswith("variadic") else "") + _spelled(child(each, "type"))
        yield from ((name, spelled) for name in [*map(text_of, each.children_by_field_name("name"))] or [""])


def _function(key: str, node: Node) -> Declaration:
    listed = []
    for position, (name, spelled) in enumerate(_listed(child(node, "parameters"))):
        each = Declaration("", "field", f"{name} {spelled}".strip(), type=frozenset([spelled]), slot=f"{position}")
        each.required = not spelled.startswith("...")
        listed.append(each)
    result = _spelled(child(node, "result"))
    result = result[1:-1] if result.startswith("(") and len(list(_listed(child(node, "result")))) == 1 else result
    shape = f"{key.rpartition('.')[2]}({', '.join(each.shape for each in listed)}) {result}"
    return Declaration(key, "function", shape, line_of(node), parameters=listed, mode=result or "()")


def _fields(struct: Node) -> Iterator[Declaration]:
    for node in parts(parts(struct)[0]):
        stated, tag = child(node, "type"), re.search(r'\bjson:\\?"([^"\\]*)', child_text(node, "tag"))
        inner = list(_fields(stated)) if stated and stated.type == "struct_type" else None
        spelled = _spelled(stated) if inner is None else _struct(inner)
        in_json, *options = (tag[1] if tag else "").split(",")
        for name in map(text_of, node.children_by_field_name("name")):
            shape = f"{name} {spelled}" + (f' `json:"{tag[1]}"`' if tag else "")
            field = Declaration(name, "field", shape, line_of(node), frozenset([spelled]))
            field.rename_clue = in_json.strip("-")
            field.mode = (in_json or name) + (",string" if "string" in options else "")
            if inner is not None:
                field.type, field.members = frozenset([OBJECT]), by_identity(inner)
            yield from [field] if name[:1].isupper() else []


def _type(spec: Node) -> Declaration:
    name, body = child_text(spec, "name"), child(spec, "type")
    if body and body.type == "struct_type":
        members = list(_fields(body))
        embedded = [_bare(child(node, "type")) for node in parts(parts(body)[0]) if not child(node, "name")]
    elif body and body.type == "interface_type":
        methods = {child_text(node, "name"): node for node in parts(body)}
        members = [_function(method, node) for method, node in methods.items() if method[:1].isupper()]
        embedded = [_bare(node) for node in parts(body) if node.type == "type_elem"]
    elif spec.type == "type_alias":
        return Declaration(name, "type")
    else:
        return Declaration(name, "type", f"type {name} {_spelled(body)}", line_of(spec), frozenset([_spelled(body)]))
    shape, bases = f"type {name} {body.type.removesuffix('_type')}", tuple(map(Base, embedded))
    return Declaration(name, "type", shape, line_of(spec), members=by_identity(members), bases=bases)


def _routes(root: Node) -> Iterator[Route]:
    """A pattern without a method takes any. A mux behind `StripPrefix` has that prefix."""
    prefixes = {}
    for call in calls_named(root, "StripPrefix"):
        if len(given := parts(child(call, "arguments"))) == 2 and given[0].type.endswith("string_literal"):
            prefixes[text_of(given[1])] = text_of(given[0])[1:-1].rstrip("/")
    for call in calls_named(root, "Handle|HandleFunc"):
        given = parts(child(call, "arguments"))
        pattern = re.fullmatch(r'["`](?:([A-Z]+)\s+)?[\w.-]*(/[^"`\s]*)["`]', text_of(given[0])) if given[1:] else None
        if pattern and "StripPrefix" not in text_of(given[1]):
            mux = child_text(call, "function", "operand")
            path = prefixes.get(mux, "") + pattern[2].removesuffix("{$}")
            clue = text_of(given[1]) if given[1].type != "func_literal" else ""
            yield Route(mux, pattern[1] or "ANY", path, Declaration("", "route", line=line_of(call), rename_clue=clue))


FORMAT = FileFormat("go", _parse)
read = partial(read_files, FORMAT)
