"""Python's annotations, parameters and fields, in one spelling and without any value."""

import re

from tree_sitter import Node

from hivemind_helper.interfaces.declarations import DEFAULT, Declaration, quoted, typed, union
from hivemind_helper.interfaces.readers.nodes import line, part, parts, text
from hivemind_helper.interfaces.syntax import parse, text_of

_BUILT_IN = {name: name.lower() for name in ("List", "Dict", "Set", "FrozenSet", "Tuple", "Type")}
_WRAPPERS = ("Annotated", "Mapped", "Required", "NotRequired", "ReadOnly", "Final", "ClassVar", "InitVar")
_SPECIFIERS = ("Field", "field", "ib", "attrib", "Query", "Body", "Form", "File", "Header", "Cookie")
_DEFAULTS = {"default", "default_factory", "factory", "server_default", "db_default", "insert_default"}
_FILLED_IN = {"primary_key", "blank", "auto_now", "auto_now_add", "autoincrement"}
_STRING = re.compile(r"""^(\w*)('{3}|"{3}|'|")(.*)\2$""", re.DOTALL)


def last_name(node: Node | None) -> str:
    """`c` of `a.b.c`, also if that is called or subscripted."""
    return re.split(r"[(\[]", text_of(node), maxsplit=1)[0].rpartition(".")[2].strip()


def literal(node: Node | None) -> str | None:
    if node and node.type == "string" and not any(child.type == "interpolation" for child in node.children):
        return "".join(text_of(child) for child in node.children if child.type == "string_content")
    return None


def arguments(call: Node | None) -> tuple[list[Node], dict[str, Node | None]]:
    given = parts(part(call, "arguments") or part(call, "superclasses"))
    keywords = {text(node, "name"): part(node, "value") for node in given if node.type == "keyword_argument"}
    return [node for node in given if node.type != "keyword_argument"], keywords


def alternatives(node: Node | None) -> frozenset[str]:
    if not node:
        return frozenset()
    inner = parts(node)
    if node.type in ("type", "parenthesized_expression", "expression_statement", "union_type", "binary_operator"):
        return frozenset(name for child in inner for name in alternatives(child))
    if node.type == "string":
        quoted = parse("quoted.py", f"({literal(node)})")
        return alternatives(None if quoted.has_error else parts(quoted)[0])
    if node.type in ("subscript", "generic_type"):
        return _generic(inner[0], parts(inner[1]) if node.type == "generic_type" else inner[1:])
    if node.type in ("list", "tuple"):
        return frozenset([f"[{_listed(inner)}]"])
    if node.type == "call":
        return frozenset([f"{last_name(node)}(…)"])
    is_name = node.type in ("identifier", "attribute", "member_type", "none", "ellipsis", "splat_type", "list_splat")
    name = re.sub(r"^(typing|typing_extensions|t)\.|\s|\(.*", "", text_of(node), flags=re.S) if is_name else "…"
    return frozenset([_BUILT_IN.get(name, name)])


def _listed(nodes: list[Node]) -> str:
    return ", ".join(union(alternatives(node)) for node in nodes)


def _generic(head: Node, inner: list[Node]) -> frozenset[str]:
    name = last_name(head)
    if name in _WRAPPERS and inner:
        return alternatives(inner[0])
    if name in ("Optional", "Union"):
        return frozenset(["None"] if name == "Optional" else []).union(*map(alternatives, inner))
    if name == "Literal":
        values = (_STRING.sub(lambda found: found[1] + quoted(found[3]), text_of(node)) for node in inner)
        return frozenset(value if value == "None" else f"Literal[{value}]" for value in values)
    return frozenset([f"{union(alternatives(head))}[{_listed(inner)}]"])


def has_default(value: Node | None) -> bool:
    """`Field(max_length=9)` and its like give none."""
    if not value or value.type != "call" or last_name(value) not in _SPECIFIERS:
        return bool(value) and text_of(value) != "..."
    positional, keywords = arguments(value)
    given = [*positional[:1], *(keywords[name] for name in _DEFAULTS & keywords.keys())]
    return any(text_of(node) != "..." for node in given) or text_of(keywords.get("init")) == "False"


def parameter(node: Node, position: int | None) -> Declaration:
    """Without a position it is given by keyword only."""
    name = text(node, "name") or text_of(parts(node)[0] if node.type == "typed_parameter" else node)
    types, value = alternatives(part(node, "type")), part(node, "value")
    shape = typed(name, types) + (DEFAULT if value else "")
    if name.startswith("*"):
        return Declaration("", "field", shape, type=types, slot="*" * name.count("*"))
    return Declaration(name, "field", shape, type=types, required=not value, slot=f"{position}" if position else "")


def parameters(function: Node, is_bound: bool) -> list[Declaration]:
    found: list[Declaration] = []
    by_position = True
    for node in parts(part(function, "parameters"))[is_bound:]:
        if node.type == "positional_separator":
            for earlier in found:
                earlier.name = ""
        elif node.type != "keyword_separator":
            found.append(parameter(node, len(found) + 1 if by_position else None))
        by_position &= not text_of(node).startswith("*")
    return found


def signature(listed: list[Declaration], result: frozenset[str] = frozenset()) -> str:
    shapes = [each.shape for each in listed]
    if "*" not in [each.slot for each in listed] and "" in (slots := [each.slot for each in listed]):
        shapes.insert(slots.index(""), "*")
    return f"({', '.join(shapes)})" + (f" -> {union(result)}" if result else "")


def field(name: str, assignment: Node, is_total: bool = True) -> Declaration:
    annotation, value = part(assignment, "type"), part(assignment, "right")
    types, written = alternatives(annotation), text_of(annotation)
    defaulted = has_default(value) or bool(re.search(r"\bField\(.*\bdefault(_factory)?=", written, re.S))
    required = bool(annotation) and not defaulted and not re.search(r"\b(NotRequired|ClassVar)\b", written)
    required &= is_total or "Required[" in written
    maker = last_name(value) if value and value.type == "call" else ""
    is_django = not annotation and bool(re.fullmatch(r"[A-Z]\w*Field|ForeignKey", maker))
    if is_column := is_django or maker in ("Column", "mapped_column") or ("Mapped[" in written and not value):
        positional, keywords = arguments(value)
        flags = {key for key, given in keywords.items() if text_of(given) != "False"}
        if not types:
            stated = [maker] if is_django else [last_name(node) for node in positional if node.type != "string"]
            is_null = "null" in flags if is_django else "nullable" in flags or "nullable" not in keywords
            types = frozenset(stated[:1] + (["None"] if stated and is_null and "primary_key" not in flags else []))
        defaulted = bool(_DEFAULTS & keywords.keys())
        required = bool(types) and not (defaulted or "None" in types or _FILLED_IN & flags or "Many" in maker)
    elif maker == "ib" or maker == "attrib":
        required = not defaulted
    shown = DEFAULT if defaulted and (annotation or is_column) else ""
    shape = typed(name + ("?" if annotation and not (required or value or is_column or defaulted) else ""), types)
    return Declaration(name, "field", shape + shown, line(assignment), types, required, built=is_column)
