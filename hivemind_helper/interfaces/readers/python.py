"""Python: classes, enums, functions, and the routes of FastAPI and Flask."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from hivemind_helper.interfaces.declarations import (
    DEFAULT,
    Base,
    Declaration,
    Files,
    Import,
    Module,
    Mount,
    Reading,
    Route,
    Unreadable,
    typed,
    union,
)
from hivemind_helper.interfaces.project import Project
from hivemind_helper.interfaces.readers import python_types as types
from hivemind_helper.interfaces.readers.nodes import calls, has, line, parsed, part, parts, text
from hivemind_helper.interfaces.readers.python_types import alternatives, arguments, last_name, literal
from hivemind_helper.interfaces.records import Snapshot
from hivemind_helper.interfaces.routes import METHODS, PATH_PARAMETER, read_with_routes
from hivemind_helper.interfaces.syntax import text_of

_BUILT_BASES = {"BaseModel", "SQLModel", "BaseSettings", "TypedDict", "NamedTuple", "Struct", "Schema"}
_BUILT_DECORATORS = {"dataclass", "define", "frozen", "mutable", "s", "attrs"}
_EMPTY_BASES = {*_BUILT_BASES - {"Schema"}, "object", "str", "int", "Exception", "ABC", "Generic", "Protocol"}
_BRANCHES = re.compile(r"(if|try|with|for|while)_statement|(elif|else|except|finally)_clause|block")
_FROM_THE_REQUEST = re.compile(r"\b(Query|Body|Form|File|Header|Cookie)\(")
_PLAIN_TYPE = re.compile(r"(list\[)?(\w+\.)?(str|int|float|bool|UUID|date|datetime|EmailStr|None)\]?|Literal.*")


def read(before: Snapshot, after: Snapshot, files: Files) -> Reading:
    return read_with_routes(Project(before, "python", _parse), Project(after, "python", _parse), files)


def _statements(block: Node | None) -> Iterator[Node]:
    """Also those under an `if` or a `try`. The grammar accepts empty and misaligned blocks, which Python does not."""
    inner = parts(block)
    if block and block.type in ("block", "module") and not block.has_error:
        firsts = [node for previous, node in zip([None, *inner], inner, strict=False) if _starts_line(previous, node)]
        if len({node.start_point.column for node in firsts}) > 1 or (block.type == "block" and not inner):
            raise Unreadable
    for node in inner:
        if _BRANCHES.fullmatch(node.type):
            yield from _statements(node)
        else:
            yield node.named_children[0] if node.type == "expression_statement" else node


def _starts_line(previous: Node | None, node: Node) -> bool:
    return node.type != "line_continuation" and (not previous or previous.end_point.row < node.start_point.row)


def _undecorated(node: Node) -> tuple[Node, list[Node]]:
    decorators = [child.named_children[0] for child in node.children if child.type == "decorator"]
    return part(node, "definition") or node, decorators


def _parse(path: str, source: str) -> Module:
    root, errors = parsed(path, source)
    module, constants = Module(errors=errors), {}
    for statement in _statements(root):
        node, decorators = _undecorated(statement)
        name = text(node, "name") or text(node, "left").partition("[")[0]
        declaration = Declaration(name, "type")
        if node.type == "class_definition":
            declaration = _class(node, decorators)
        elif node.type == "function_definition" and not any(map(_methods, decorators)):
            declaration = _function(node, is_bound=False)
        elif node.type in ("assignment", "type_alias_statement"):
            constants[name] = literal(part(node, "right"))
            declaration = _alias(name, node)
        elif node.type.startswith("import_"):
            module.imports.update(_imports(node))
            continue
        if name.isidentifier() and (declaration.shape or name not in module.declarations):
            module.declarations[name] = replace(declaration, public=not name.startswith("_"))
    module.imports = {name: source for name, source in module.imports.items() if name not in module.declarations}
    module.declarations |= {name: Declaration(name, "type") for name in module.imports}
    _read_routes(root, module, constants)
    return module


def _imports(node: Node) -> Iterator[tuple[str, Import]]:
    origin = text(node, "module_name")
    dots = len(origin) - len(origin.lstrip("."))
    folder = ("./" + "../" * (dots - 1) if dots else "") + origin[dots:].replace(".", "/")
    for imported in node.children_by_field_name("name"):
        name = text(imported, "name") or text_of(imported)
        yield text(imported, "alias") or name, Import(folder, name) if origin else Import(name.replace(".", "/"), "")


def _alias(name: str, node: Node) -> Declaration:
    """Only what is evidently a type: any other assignment holds a value."""
    value = part(node, "right")
    is_type = node.type == "type_alias_statement" or last_name(part(node, "type")) == "TypeAlias"
    if not (is_type or re.match(r"(\w+\.)?(Literal|Union|Optional)\[", text_of(value))):
        return Declaration(name, "type")
    options = alternatives(value)
    return Declaration(name, "type", f"{name} = {union(options)}", line(node), options, structural=True)


def _function(node: Node, is_bound: bool) -> Declaration:
    name, result = text(node, "name"), alternatives(part(node, "return_type"))
    if not parts(part(node, "body")):
        raise Unreadable
    listed, mode = types.parameters(node, is_bound), "async " if has(node, "async") else ""
    shape = f"{mode}{name}{types.signature(listed, result)}"
    return Declaration(name, "function", shape, line(node), result, parameters=listed, mode=f"{mode}def")


def _class(node: Node, decorators: list[Node]) -> Declaration:
    name, (parents, options) = text(node, "name"), arguments(node)
    names = {last_name(parent) for parent in parents}
    is_enum = any(re.search(r"(Enum|Flag|Choices)$", parent) for parent in names)
    owner = Declaration(name, "type", f"class {name}", line(node))
    owner.bases = tuple(Base(text_of(p).partition("[")[0]) for p in parents if last_name(p) not in _EMPTY_BASES)
    owner.built = bool(names & _BUILT_BASES or _BUILT_DECORATORS.intersection(map(last_name, decorators)))
    members, assigned = owner.members, list[Node]()
    for statement in _statements(part(node, "body")):
        inner, marks = _undecorated(statement)
        key, marked = text(inner, "name") or text(inner, "left"), set(map(last_name, marks))
        if inner.type == "assignment" and is_enum:
            members[key] = Declaration(key, "member", key, line(inner), trace=text(inner, "right"))
        elif inner.type == "assignment":
            members[key] = types.field(key, inner, text_of(options.get("total")) != "False")
        elif inner.type != "function_definition" or any(map(_methods, marks)):
            members[key] = Declaration(key, "type")
        elif any(mark.endswith("property") or mark == "computed_field" for mark in marked):
            result = alternatives(part(inner, "return_type"))
            members[key] = Declaration(key, "field", typed(key, result), line(inner), result, mode="property")
        elif key == "__init__":
            owner.parameters = types.parameters(inner, is_bound=True)
            owner.shape += types.signature(owner.parameters)
        elif not (marked & {"setter", "deleter"} or any(mark.endswith("validator") for mark in marked)):
            members[key] = _function(inner, is_bound="staticmethod" not in marked)
        if key in ("__init__", "__post_init__"):
            assigned += [each for each in _statements(part(inner, "body")) if each.type == "assignment"]
    for assignment in assigned:
        for key in re.findall(r"(?:^|[,(]\s*)self\.(\w+)(?=\s*[,)]|$)", text(assignment, "left")):
            stated = alternatives(part(assignment, "type"))
            members.setdefault(key, Declaration(key, "field", typed(key, stated), line(assignment), stated))
    owner.members = {key: each for key, each in members.items() if re.fullmatch(r"(?!_|model_config$)\w+", key)}
    return owner


def _methods(decorator: Node) -> list[str]:
    """Those that it routes, if it is a route's decorator."""
    verb, (positional, keywords) = last_name(decorator), arguments(decorator)
    path = literal(positional[0] if positional else keywords.get("path"))
    if verb not in (*METHODS, "route", "api_route", "websocket") or not part(part(decorator, "function"), "object"):
        return []
    if path and not path.startswith("/"):
        return []
    if verb.endswith("route"):
        return [method for node in parts(keywords.get("methods")) if (method := literal(node))] or ["get"]
    return [verb]


def _handler(function: Node, path: str, response: Node | None) -> Declaration:
    """Only the parameters that evidently come with the request: any other may be injected."""
    in_path, listed = re.findall(r"\w+", " ".join(PATH_PARAMETER.findall(path))), []
    for node in parts(part(function, "parameters")):
        given, written = types.parameter(node, None), text_of(node)
        is_plain = bool(given.type) and all(map(_PLAIN_TYPE.fullmatch, given.type)) and "Depends" not in written
        if given.name and given.name not in in_path and (is_plain or _FROM_THE_REQUEST.search(written)):
            given.required = not types.has_default(part(node, "value"))
            given.shape = typed(given.name, given.type) + ("" if given.required else DEFAULT)
            listed.append(given)
    result = alternatives(response or part(function, "return_type")) - {"Any"}
    shape = f" ({', '.join(each.shape for each in listed)})" if listed else ""
    shape += f" -> {union(result)}" if result else ""
    return Declaration(text(function, "name"), "route", shape, line(function), result, parameters=listed)


def _read_routes(root: Node, module: Module, constants: dict[str, str | None]) -> None:
    def value(node: Node | None) -> str | None:
        return "" if not node else constants.get(text_of(node), literal(node))

    for call in calls(root, "APIRouter|Blueprint|\\w+Router|include_router|register_blueprint"):
        positional, keywords = arguments(call)
        prefix = value(keywords.get("prefix") or keywords.get("url_prefix"))
        if last_name(call) in ("include_router", "register_blueprint") and positional:
            parent = text(part(call, "function"), "object")
            module.mounts.append(Mount(parent, text_of(positional[0]), prefix, "url_prefix" in keywords))
        elif call.parent and call.parent.type == "assignment":
            module.routers[text(call.parent, "left")] = prefix
    for call in calls(root, "|".join((*METHODS, "route", "api_route", "websocket"))):
        function = part(call.parent.parent, "definition") if call.parent and call.parent.type == "decorator" else None
        positional, keywords = arguments(call)
        path = value(positional[0] if positional else keywords.get("path"))
        for method in _methods(call) if function else ():
            if function and path is not None:
                handler = replace(_handler(function, path, keywords.get("response_model")), line=line(call))
                module.routes.append(Route(text(part(call, "function"), "object"), method, path, handler))
