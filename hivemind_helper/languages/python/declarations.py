"""Python: classes, enums, functions, and the routes of FastAPI and Flask. Shapes have one spelling, and no value."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import DEFAULT, Base, Declaration, quoted, typed, union
from hivemind_helper.languages.compare.project import FileFormat, ImportedName, Mount, ParsedFile, Route
from hivemind_helper.languages.compare.routes import METHODS, PATH_PARAMETER, read_with_routes
from hivemind_helper.languages.limits import Unreadable
from hivemind_helper.languages.python.imports import PythonResolver
from hivemind_helper.languages.syntax import (
    calls_named,
    child,
    child_text,
    has_token,
    line_of,
    parse,
    parse_checked,
    parts,
    text_of,
)

_BUILT_IN = {name: name.lower() for name in ("List", "Dict", "Set", "FrozenSet", "Tuple", "Type")}
_WRAPPERS = ("Annotated", "Mapped", "Required", "NotRequired", "ReadOnly", "Final", "ClassVar", "InitVar")
_SPECIFIERS = ("Field", "field", "ib", "attrib", "Query", "Body", "Form", "File", "Header", "Cookie")
_DEFAULTS = {"default", "default_factory", "factory", "server_default", "db_default", "insert_default"}
_FILLED_IN = {"primary_key", "blank", "auto_now", "auto_now_add", "autoincrement"}
_STRING = re.compile(r"""^(\w*)('{3}|"{3}|'|")(.*)\2$""", re.DOTALL)
_BUILT_BASES = {"BaseModel", "SQLModel", "BaseSettings", "TypedDict", "NamedTuple", "Struct", "Schema"}
_BUILT_DECORATORS = {"dataclass", "define", "frozen", "mutable", "s", "attrs"}
_EMPTY_BASES = {*_BUILT_BASES - {"Schema"}, "object", "str", "int", "Exception", "ABC", "Generic", "Protocol"}
_BRANCHES = re.compile(r"(if|try|with|for|while)_statement|(elif|else|except|finally)_clause|block")
_MOUNTING = ("include_router", "register_blueprint")
_ROUTING = (*METHODS, "route", "api_route", "websocket")
_FROM_THE_REQUEST = re.compile(r"\b(Query|Body|Form|File|Header|Cookie)\(")
_PLAIN_TYPE = re.compile(r"(list\[)?(\w+\.)?(str|int|float|bool|UUID|date|datetime|EmailStr|None)\]?|Literal.*")


def _last_name(node: Node | None) -> str:
    """`c` of `a.b.c`, also if that is called or subscripted."""
    return re.split(r"[(\[]", text_of(node), maxsplit=1)[0].rpartition(".")[2].strip()


def _literal(node: Node | None) -> str | None:
    if node and node.type == "string" and not any(each.type == "interpolation" for each in node.children):
        return "".join(text_of(each) for each in node.children if each.type == "string_content")
    return None


def _arguments(call: Node | None) -> tuple[list[Node], dict[str, Node | None]]:
    given = parts(child(call, "arguments") or child(call, "superclasses"))
    keywords = {child_text(node, "name"): child(node, "value") for node in given if node.type == "keyword_argument"}
    return [node for node in given if node.type != "keyword_argument"], keywords


def _alternatives(node: Node | None) -> frozenset[str]:
    if not node:
        return frozenset()
    inner = parts(node)
    if node.type in ("type", "parenthesized_expression", "expression_statement", "union_type", "binary_operator"):
        return frozenset(name for each in inner for name in _alternatives(each))
    if node.type == "string":
        root = parse("quoted.py", f"({_literal(node)})")
        return _alternatives(None if root.has_error else parts(root)[0])
    if node.type in ("subscript", "generic_type"):
        return _generic(inner[0], parts(inner[1]) if node.type == "generic_type" else inner[1:])
    if node.type in ("list", "tuple"):
        return frozenset([f"[{_listed(inner)}]"])
    if node.type == "call":
        return frozenset([f"{_last_name(node)}(…)"])
    is_name = node.type in ("identifier", "attribute", "member_type", "none", "ellipsis", "splat_type", "list_splat")
    name = re.sub(r"^(typing|typing_extensions|t)\.|\s|\(.*", "", text_of(node), flags=re.S) if is_name else "…"
    return frozenset([_BUILT_IN.get(name, name)])


def _listed(nodes: list[Node]) -> str:
    return ", ".join(union(_alternatives(node)) for node in nodes)


def _generic(head: Node, inner: list[Node]) -> frozenset[str]:
    name = _last_name(head)
    if name in _WRAPPERS and inner:
        return _alternatives(inner[0])
    if name in ("Optional", "Union"):
        return frozenset(["None"] if name == "Optional" else []).union(*map(_alternatives, inner))
    if name == "Literal":
        values = (_STRING.sub(lambda found: found[1] + quoted(found[3]), text_of(node)) for node in inner)
        return frozenset(value if value == "None" else f"Literal[{value}]" for value in values)
    return frozenset([f"{union(_alternatives(head))}[{_listed(inner)}]"])


def _has_default(value: Node | None) -> bool:
    """`Field(max_length=9)` and its like give none."""
    if not value or value.type != "call" or _last_name(value) not in _SPECIFIERS:
        return bool(value) and text_of(value) != "..."
    positional, keywords = _arguments(value)
    given = [*positional[:1], *(keywords[name] for name in _DEFAULTS & keywords.keys())]
    return any(text_of(node) != "..." for node in given) or text_of(keywords.get("init")) == "False"


def _parameter(node: Node, position: int | None) -> Declaration:
    """Without a position it is given by keyword only."""
    name = child_text(node, "name") or text_of(parts(node)[0] if node.type == "typed_parameter" else node)
    types, value = _alternatives(child(node, "type")), child(node, "value")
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


def _field(name: str, assignment: Node, is_total: bool = True) -> Declaration:
    annotation, value = child(assignment, "type"), child(assignment, "right")
    types, written = _alternatives(annotation), text_of(annotation)
    defaulted = _has_default(value) or bool(re.search(r"\bField\(.*\bdefault(_factory)?=", written, re.S))
    required = bool(annotation) and not defaulted and not re.search(r"\b(NotRequired|ClassVar)\b", written)
    required &= is_total or "Required[" in written
    maker = _last_name(value) if value and value.type == "call" else ""
    is_django = not annotation and bool(re.fullmatch(r"[A-Z]\w*Field|ForeignKey", maker))
    if is_column := is_django or maker in ("Column", "mapped_column") or ("Mapped[" in written and not value):
        positional, keywords = _arguments(value)
        flags = {key for key, given in keywords.items() if text_of(given) != "False"}
        if not types:
            stated = [maker] if is_django else [_last_name(node) for node in positional if node.type != "string"]
            is_null = "null" in flags if is_django else "nullable" in flags or "nullable" not in keywords
            types = frozenset(stated[:1] + (["None"] if stated and is_null and "primary_key" not in flags else []))
        defaulted = bool(_DEFAULTS & keywords.keys())
        required = bool(types) and not (defaulted or "None" in types or _FILLED_IN & flags or "Many" in maker)
    elif maker in ("ib", "attrib"):
        required = not defaulted
    shown = DEFAULT if defaulted and (annotation or is_column) else ""
    shape = typed(name + ("?" if annotation and not (required or value or is_column or defaulted) else ""), types)
    return Declaration(name, "field", shape + shown, line_of(assignment), types, required, built=is_column)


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
    decorators = [each.named_children[0] for each in node.children if each.type == "decorator"]
    return child(node, "definition") or node, decorators


def _parse(path: str, source: str) -> ParsedFile:
    root, errors = parse_checked(path, source)
    file, constants = ParsedFile(errors=errors), {}
    for statement in _statements(root):
        node, decorators = _undecorated(statement)
        name = child_text(node, "name") or child_text(node, "left").partition("[")[0]
        declaration = Declaration(name, "type")
        if node.type == "class_definition":
            declaration = _class(node, decorators)
        elif node.type == "function_definition" and not any(map(_methods, decorators)):
            declaration = _function(node, is_bound=False)
        elif node.type in ("assignment", "type_alias_statement"):
            constants[name] = _literal(child(node, "right"))
            declaration = _alias(name, node)
        elif node.type.startswith("import_"):
            file.imports.update(_imports(node))
            continue
        if name.isidentifier() and (declaration.shape or name not in file.declarations):
            file.declarations[name] = replace(declaration, public=not name.startswith("_"))
    file.imports = {name: source for name, source in file.imports.items() if name not in file.declarations}
    file.declarations |= {name: Declaration(name, "type") for name in file.imports}
    _read_routes(root, file, constants)
    return file


def _imports(statement: Node) -> Iterator[tuple[str, ImportedName]]:
    origin = child_text(statement, "module_name")
    for imported in statement.children_by_field_name("name"):
        name = child_text(imported, "name") or text_of(imported)
        yield child_text(imported, "alias") or name, ImportedName(origin, name) if origin else ImportedName(name, "")


def _alias(name: str, node: Node) -> Declaration:
    """Only what is evidently a type: any other assignment holds a value."""
    value = child(node, "right")
    is_type = node.type == "type_alias_statement" or _last_name(child(node, "type")) == "TypeAlias"
    if not (is_type or re.match(r"(\w+\.)?(Literal|Union|Optional)\[", text_of(value))):
        return Declaration(name, "type")
    options = _alternatives(value)
    return Declaration(name, "type", f"{name} = {union(options)}", line_of(node), options, structural=True)


def _function(node: Node, is_bound: bool) -> Declaration:
    name, result = child_text(node, "name"), _alternatives(child(node, "return_type"))
    if not parts(child(node, "body")):
        raise Unreadable
    listed, mode = _parameters(node, is_bound), "async " if has_token(node, "async") else ""
    shape = f"{mode}{name}{_signature(listed, result)}"
    return Declaration(name, "function", shape, line_of(node), result, parameters=listed, mode=f"{mode}def")


def _class(node: Node, decorators: list[Node]) -> Declaration:
    name, (parents, options) = child_text(node, "name"), _arguments(node)
    names = {_last_name(parent) for parent in parents}
    is_enum = any(re.search(r"(Enum|Flag|Choices)$", parent) for parent in names)
    owner = Declaration(name, "type", f"class {name}", line_of(node))
    owner.bases = tuple(Base(text_of(p).partition("[")[0]) for p in parents if _last_name(p) not in _EMPTY_BASES)
    owner.built = bool(names & _BUILT_BASES or _BUILT_DECORATORS.intersection(map(_last_name, decorators)))
    members, assigned = owner.members, list[Node]()
    for statement in _statements(child(node, "body")):
        inner, marks = _undecorated(statement)
        key, marked = child_text(inner, "name") or child_text(inner, "left"), set(map(_last_name, marks))
        if inner.type == "assignment" and is_enum:
            members[key] = Declaration(key, "member", key, line_of(inner), rename_clue=child_text(inner, "right"))
        elif inner.type == "assignment":
            members[key] = _field(key, inner, text_of(options.get("total")) != "False")
        elif inner.type != "function_definition" or any(map(_methods, marks)):
            members[key] = Declaration(key, "type")
        elif any(mark.endswith("property") or mark == "computed_field" for mark in marked):
            result = _alternatives(child(inner, "return_type"))
            members[key] = Declaration(key, "field", typed(key, result), line_of(inner), result, mode="property")
        elif key == "__init__":
            owner.parameters = _parameters(inner, is_bound=True)
            owner.shape += _signature(owner.parameters)
        elif not (marked & {"setter", "deleter"} or any(mark.endswith("validator") for mark in marked)):
            members[key] = _function(inner, is_bound="staticmethod" not in marked)
        if key in ("__init__", "__post_init__"):
            assigned += [each for each in _statements(child(inner, "body")) if each.type == "assignment"]
    for assignment in assigned:
        for key in re.findall(r"(?:^|[,(]\s*)self\.(\w+)(?=\s*[,)]|$)", child_text(assignment, "left")):
            stated = _alternatives(child(assignment, "type"))
            members.setdefault(key, Declaration(key, "field", typed(key, stated), line_of(assignment), stated))
    owner.members = {key: each for key, each in members.items() if re.fullmatch(r"(?!_|model_config$)\w+", key)}
    return owner


def _methods(decorator: Node) -> list[str]:
    """Those that it routes, if it is a route's decorator."""
    verb, (positional, keywords) = _last_name(decorator), _arguments(decorator)
    path = _literal(positional[0] if positional else keywords.get("path"))
    if verb not in _ROUTING or not child(decorator, "function", "object"):
        return []
    if path and not path.startswith("/"):
        return []
    if verb.endswith("route"):
        return [method for node in parts(keywords.get("methods")) if (method := _literal(node))] or ["get"]
    return [verb]


def _handler(function: Node, path: str, response: Node | None) -> Declaration:
    """Only the parameters that evidently come with the request: any other may be injected."""
    in_path, listed = re.findall(r"\w+", " ".join(PATH_PARAMETER.findall(path))), []
    for node in parts(child(function, "parameters")):
        given, written = _parameter(node, None), text_of(node)
        is_plain = bool(given.type) and all(map(_PLAIN_TYPE.fullmatch, given.type)) and "Depends" not in written
        if given.name and given.name not in in_path and (is_plain or _FROM_THE_REQUEST.search(written)):
            given.required = not _has_default(child(node, "value"))
            given.shape = typed(given.name, given.type) + ("" if given.required else DEFAULT)
            listed.append(given)
    result = _alternatives(response or child(function, "return_type")) - {"Any"}
    shape = f" ({', '.join(each.shape for each in listed)})" if listed else ""
    shape += f" -> {union(result)}" if result else ""
    return Declaration(child_text(function, "name"), "route", shape, line_of(function), result, parameters=listed)


def _read_routes(root: Node, file: ParsedFile, constants: dict[str, str | None]) -> None:
    def value(node: Node | None) -> str | None:
        return "" if not node else constants.get(text_of(node), _literal(node))

    for call in calls_named(root, "|".join((r"\w+Router", "Blueprint", *_MOUNTING))):
        positional, keywords = _arguments(call)
        prefix = value(keywords.get("prefix") or keywords.get("url_prefix"))
        if _last_name(call) in _MOUNTING and positional:
            parent = child_text(call, "function", "object")
            file.mounts.append(Mount(parent, text_of(positional[0]), prefix, "url_prefix" in keywords))
        elif call.parent and call.parent.type == "assignment":
            file.routers[child_text(call.parent, "left")] = prefix
    for call in calls_named(root, "|".join(_ROUTING)):
        function = child(call.parent.parent, "definition") if call.parent and call.parent.type == "decorator" else None
        positional, keywords = _arguments(call)
        path = value(positional[0] if positional else keywords.get("path"))
        for method in _methods(call) if function else ():
            if function and path is not None:
                handler = replace(_handler(function, path, keywords.get("response_model")), line=line_of(call))
                file.routes.append(Route(child_text(call, "function", "object"), method, path, handler))


FORMAT = FileFormat("python", _parse, PythonResolver, _MOUNTING)
read = partial(read_with_routes, FORMAT)
