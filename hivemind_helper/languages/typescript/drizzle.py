"""Drizzle's tables and enums, by the names that code uses: `users.fullName`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import inf

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import DEFAULT, Base, Declaration, by_identity, quoted, union
from hivemind_helper.languages.compare.project import ParsedFile
from hivemind_helper.languages.limits import MAX_HOPS
from hivemind_helper.languages.syntax import child, child_text, first, line_of, parts, text_of, unquoted
from hivemind_helper.languages.typescript import shapes
from hivemind_helper.languages.typescript.constants import Constants, Value
from hivemind_helper.languages.typescript.values import constant

MAY_DECLARE = re.compile(r"[tT]able(\.withRLS)?\s*\(|TableCreator|pgEnum|drizzle-orm")
_FILLS_IN = re.compile(r"\$?default(Now|Random|Fn)?|\$onUpdate(Fn)?|autoincrement|generated\w+")
_INTEGER_BITS = {
    "tinyint": 8,
    "smallint": 16,
    "smallserial": 16,
    "mediumint": 24,
    "int": 32,
    "integer": 32,
    "serial": 32,
    "bigint": 64,
    "bigserial": 64,
}
_FLOAT_BITS = {"real": 32, "float": 32, "double": 64, "doublePrecision": 64}
_TEXT_LENGTHS = {
    "tinytext": 255,
    "text": inf,
    "mediumtext": inf,
    "longtext": inf,
    "varchar": inf,
    "char": 1,
    "uuid": 36,
}
# What code gets from a column, by its builder or by its `mode`.
_READ_AS = {
    **dict.fromkeys((*_INTEGER_BITS, *_FLOAT_BITS, "number"), "number"),
    **dict.fromkeys((*_TEXT_LENGTHS, "string", "pgEnum", "enum", "mysqlEnum"), "string"),
    **dict.fromkeys(("timestamp", "timestamp_ms", "datetime"), "Date"),
    **dict.fromkeys(("json", "jsonb"), "json"),
    **dict.fromkeys(("numeric", "decimal"), "decimal"),
    **{name: name for name in ("boolean", "date", "time", "interval", "blob", "vector", "point", "inet")},
}
_MODES = _READ_AS | {"bigint": "bigint", "date": "Date", "buffer": "blob"}
_SIZES = ("length", "precision", "scale", "dimensions")


@dataclass
class _Column:
    builder: str = ""  # `varchar`
    sql_name: str = ""
    options: dict[str, Value] = field(default_factory=dict)
    values: Value | None = None  # if it is an enum
    calls: dict[str, Node] = field(default_factory=dict)  # that follow the builder's, as `notNull`


def read_tables(constants: Constants, file: ParsedFile) -> None:
    """Fills in the names that the file declares and that are tables or enums."""
    if not MAY_DECLARE.search(constants.text(file.path)):
        return
    for name, declared in list(file.declarations.items()):
        call = None if declared.shape else constant(constants.root(file.path), name)
        if call and (
            found := _table(constants, name, Value(file.path, call)) or _enum(constants, name, file.path, call)
        ):
            found.rename_clue = unquoted(first(child(call, "arguments")))
            for each in (found, *found.members.values()):
                each.path = file.path
            file.declarations[name] = replace(found, public=declared.public)


def _callee(call: Node) -> str:
    return child_text(call, "function", "property") or child_text(call, "function")


def _enum(constants: Constants, name: str, path: str, call: Node) -> Declaration | None:
    given = parts(child(call, "arguments"))
    if _callee(call) not in ("pgEnum", "enum") or len(given) != 2 or given[0].type != "string":
        return None
    members = _enum_members(constants, Value(path, given[1]), line_of(call))
    return Declaration(name, "type", f"enum {name}", line_of(call), members=members) if members else None


def _enum_members(constants: Constants, values: Value, line: int) -> dict[str, Declaration]:
    """Nothing unless all are to be seen."""
    texts = [constants.string(*each) for each in constants.listed(*values)]
    members = by_identity(Declaration(text, "member", quoted(text), line) for text in texts if text)
    return {} if None in texts else members


def _table(constants: Constants, name: str, value: Value) -> Declaration | None:
    path, call = value
    if _callee(call) == "enableRLS":
        call = child(call, "function", "object") or call
    given, callee = parts(child(call, "arguments")), child(call, "function")
    if not callee or len(given) < 2 or constants.string(path, given[0]) is None:
        return None
    is_from_a_creator = _callee(constants.resolved(path, callee).node).endswith("TableCreator")
    if not (is_from_a_creator or re.search(r"(pg|mysql|sqlite|singlestore|gel|create)Table|\btable$", text_of(callee))):
        return None
    found = Declaration(name, "type", f"table {name}", line_of(call), built=True, structural=True)
    for key, entry in _entries(constants, Value(path, given[1])):
        if not key:
            found.bases += (Base(text_of(entry.node)),)
        else:
            found.members[key] = _declaration(
                constants, key, _column(constants, entry), "sqlite" in constants.text(path)
            )
            found.members[key].line = line_of(entry.node) if entry.path == path else found.line
    return found if found.members else None


def _returned(constants: Constants, value: Value) -> Value:
    """What a callback or a helper of the project gives, called or not. Any other value as it is."""
    value = constants.resolved(*value)
    callee = child(value.node, "function")
    path, function = constants.resolved(value.path, callee) if callee else value
    body = child(function, "body") if function.type in (*shapes.FUNCTIONS, "function_declaration") else None
    if body and body.type == "statement_block":
        body = next((first(each) for each in parts(body) if each.type == "return_statement"), None)
    return constants.resolved(path, body) if body else value


def _entries(constants: Constants, columns: Value, hops: int = MAX_HOPS // 2) -> Iterator[tuple[str, Value]]:
    """Each column's key and value. What is spread into them and cannot be seen has no key."""
    path, node = _returned(constants, columns)
    if node.type != "object" or not hops:
        yield "", columns
        return
    for entry in parts(node):
        if entry.type == "spread_element":
            yield from _entries(constants, Value(path, parts(entry)[0]), hops - 1)
        elif re.fullmatch(r"[\w$]+", key := unquoted(child(entry, "key") or entry)):
            yield key, Value(path, child(entry, "value") or entry)


def _column(constants: Constants, value: Value) -> _Column:
    """From the end of a chain such as `varchar("name", { length: 50 }).notNull()` to its start."""
    found = _Column()
    for _ in range(MAX_HOPS * 3):
        path, call = value = _returned(constants, value)
        subject = child(call, "function", "object")
        if subject and constants.resolved(path, subject).node.type == "call_expression":
            found.calls[_callee(call)], value = call, Value(path, subject)
            continue
        given, callee = parts(child(call, "arguments")), child(call, "function")
        found.builder = _callee(call)
        found.sql_name = unquoted(given[0]) if given and given[0].type == "string" else ""
        found.options = constants.options(path, given[-1] if given else None)
        found.values = found.options.get("enum")
        made = constants.resolved(path, callee) if callee else value
        for home, maker in (made, value):
            if _callee(maker) in ("pgEnum", "enum", "mysqlEnum") and (listed := parts(child(maker, "arguments"))):
                found.builder, found.values = "enum", Value(home, listed[-1])
        break
    return found


def _declaration(constants: Constants, key: str, column: _Column, is_sqlite: bool) -> Declaration:
    calls, builder = column.calls, column.builder
    mode = constants.string(*column.options["mode"]) or "" if "mode" in column.options else ""
    sizes = {name: text_of(constants.resolved(*column.options[name]).node) for name in _SIZES if name in column.options}
    is_counted = builder.endswith("serial") or any(name.endswith("Identity") for name in calls)
    is_row_id = is_sqlite and builder in _INTEGER_BITS and "primaryKey" in calls
    has_default = is_counted or is_row_id or any(map(_FILLS_IN.fullmatch, calls))
    is_nullable = not (is_counted or "notNull" in calls or "primaryKey" in calls)

    found = Declaration(key, "field", required=not (is_nullable or has_default), rename_clue=column.sql_name)
    read_as, suffix = _MODES.get(mode) or _READ_AS.get(builder, ""), "[]" if "array" in calls else ""
    found.mode = read_as and read_as + suffix
    stated = shapes.alternatives(first(child(calls.get("$type"), "type_arguments")))
    if column.values:
        found.members = _enum_members(constants, column.values, 0)
    elif literals := _literals(union(stated)):
        found.members = by_identity(Declaration(each[1:-1], "member", each) for each in literals)
    found.type = frozenset(["enum"]) if found.members else stated
    found.limits = _limits(builder, sizes, is_sqlite) if read_as in ("number", "string", "decimal", "vector") else {}
    if is_nullable:  # That takes a promise from its readers, as a lower limit takes room from its writers.
        found.limits["promised values"] = 0

    details = [*sizes.values(), *([quoted(mode)] if mode else [])]
    narrowed = union(stated) or union(each.shape for each in found.members.values())
    spelled = builder + (f"({', '.join(details)})" if details else "") + (f"<{narrowed}>" if narrowed else "") + suffix
    found.shape = f"{key}: {spelled or 'column'}{' | null' if is_nullable else ''}{DEFAULT if has_default else ''}"
    return found


def _literals(type_: str) -> list[str]:
    """Those of a union of strings, or of an array of them. Like any enum, it may gain more."""
    options = type_.removesuffix("[]").removeprefix("(").removesuffix(")").split(" | ")
    return options if all(re.fullmatch(r'"[^"]*"', each) for each in options) else []


def _limits(builder: str, sizes: dict[str, str], is_sqlite: bool) -> dict[str, float]:
    known = {name: float(text.replace("_", "")) for name, text in sizes.items() if re.fullmatch(r"\d[\d_]*", text)}
    if builder in _INTEGER_BITS:
        return {"bits": _INTEGER_BITS[builder], "scale": 0}
    if builder in _FLOAT_BITS:
        return {"bits": _FLOAT_BITS[builder]}
    if builder in ("numeric", "decimal") and "precision" in known:
        return {"digits": known["precision"] - known.get("scale", 0), "scale": known.get("scale", 0)}
    if builder in _TEXT_LENGTHS and not is_sqlite:  # SQLite enforces no length.
        return {"length": known.get("length", _TEXT_LENGTHS[builder])} | ({"alphabet": 16} if builder == "uuid" else {})
    return {name: size for name, size in known.items() if name == "dimensions"}
