"""The tables and enums that SQL statements leave behind."""

import logging
import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from hivemind_helper.languages.compare.declarations import DEFAULT, Declaration
from hivemind_helper.languages.limits import Unreadable

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # It would print the statements that it does not know.

_FILLED_IN = re.compile(r"Default|AutoIncrement|Generated|Computed")

_SERIALS = {"SERIAL": "INT", "BIGSERIAL": "BIGINT", "SMALLSERIAL": "SMALLINT"}

_ENUM_CHANGE = re.compile(r"(?is)\b(?:add\s+value\s+(?:if\s+not\s+exists\s+)?|rename\s+value\s+'(.*?)'\s+to\s+)'(.*?)'")


class FileLine(NamedTuple):
    path: str = ""
    line: int = 0


class Statement(NamedTuple):
    text: str
    names: frozenset[str]  # of its tables, in lower case
    place: FileLine


@lru_cache(maxsize=4096)
def _parsed(text: str) -> exp.Expr | None:
    """None if no dialect takes it. The parser's `Command` stands for a form that it does not know."""
    text = re.sub(r"(?is)^alter\s+type\b(?=.*\brename\s+to\b)", "ALTER TABLE", text)
    text = re.sub(r"(?i)\)\s*(without\s+rowid|strict)[\s\w,]*$", ")", text)
    found = None
    for dialect in ("mysql", "sqlite") if "`" in text else ("postgres", "mysql", "sqlite"):
        with suppress(SqlglotError, RecursionError):
            found = sqlglot.parse_one(text, read=dialect)
            if not isinstance(found, exp.Command):
                break
    return found


def check(text: str) -> None:
    found = _parsed(text)
    is_cut_short = re.search(r"(?i)\s(add|drop|rename|alter|column|to|set|not)$|^(create|alter)\s+table\s+\S+$", text)
    if not found or is_cut_short or text.count("(") > text.count(")"):
        raise Unreadable


class _Column(NamedTuple):
    name: str
    origin: str  # its first name
    type: str = ""
    not_null: bool = False
    has_default: bool = False
    place: FileLine = FileLine()


class _Table(NamedTuple):
    name: str
    origin: str
    columns: dict[str, _Column]
    place: FileLine
    is_enum: bool = False


def _spelled(kind: exp.Expr | None) -> str:
    return kind.sql(dialect="postgres", comments=False).replace('"', "").upper() if kind else ""


def _column(node: exp.Expr, statement: Statement) -> _Column:
    rules = [rule.args.get("kind") for rule in node.args.get("constraints") or []]
    kinds = " ".join(type(rule).__name__ for rule in rules if rule and not rule.args.get("allow_null"))
    spelled = _spelled(node.args.get("kind"))
    is_key, has_default = "PrimaryKey" in kinds, spelled in _SERIALS or bool(_FILLED_IN.search(kinds))
    line = statement.place.line + (node.find(exp.Identifier) or node).meta.get("line", 1) - 1
    not_null, place = is_key or "NotNull" in kinds, FileLine(statement.place.path, line)
    return _Column(node.name, node.name, _SERIALS.get(spelled, spelled), not_null, has_default, place)


class Schema:
    """The tables so far, as statements are applied in order."""

    def __init__(self) -> None:
        self._tables: dict[str, _Table] = {}

    def apply(self, statement: Statement, earlier: "Schema | None" = None) -> None:
        """What this alters or drops, but no known statement made, must have been there: it is added to `earlier`."""
        node, place = _parsed(statement.text), statement.place
        if isinstance(node, exp.Create):
            self._create(node, statement)
        elif isinstance(node, exp.Drop):
            for table in node.args.get("tables") or []:
                self._table(table.name, place, None if node.args.get("exists") else earlier)
                del self._tables[table.name.lower()]
        elif isinstance(node, exp.Alter):
            table = self._table(node.this.name, place, earlier)
            for action in node.args.get("actions") or []:
                self._alter(table, action, statement, earlier)
        elif re.match(r"(?i)rename", statement.text):
            for old, new in re.findall(r"(?i)(\w+)\W?\s+to\s+(?:\S+\.)?\W?(\w+)", statement.text):
                self._rename(self._table(old, place, earlier), new, place)
        elif change := _ENUM_CHANGE.search(statement.text):
            for enum in (self._tables[name] for name in statement.names if name in self._tables):
                enum.columns.pop(change[1], None)
                enum.columns[change[2]] = _Column(change[2], change[1] or change[2], place=place)

    def _table(self, name: str, place: FileLine, earlier: "Schema | None") -> _Table:
        if name.lower() not in self._tables:
            self._tables[name.lower()] = _Table(name, name, {}, place)
            if earlier:
                earlier._table(name, FileLine(place.path), None)
        return self._tables[name.lower()]

    def _rename(self, table: _Table, name: str, place: FileLine) -> None:
        self._tables.pop(table.name.lower(), None)
        self._tables[name.lower()] = table._replace(name=name, place=place)

    def _create(self, node: exp.Create, statement: Statement) -> None:
        target, place = node.find(exp.Table), statement.place
        if not target or (node.args.get("exists") and target.name.lower() in self._tables):
            return
        if is_enum := node.kind == "TYPE":
            columns = {each.name: _Column(each.name, each.name, place=place) for each in node.find_all(exp.Literal)}
        else:
            listed = [each for each in node.this.expressions if isinstance(each, exp.ColumnDef | exp.Identifier)]
            columns = {each.name.lower(): _column(each, statement) for each in listed}
            for name in (each.name.lower() for key in node.find_all(exp.PrimaryKey) for each in key.expressions):
                columns |= {name: columns[name]._replace(not_null=True)} if name in columns else {}
        self._tables[target.name.lower()] = _Table(target.name, target.name, columns, place, is_enum)

    def _alter(self, table: _Table, action: exp.Expr, statement: Statement, earlier: "Schema | None") -> None:
        columns, given, place = table.columns, action.args, statement.place

        def take(name: str) -> _Column:
            if name.lower() not in columns and earlier and not given.get("exists"):
                unknown = _Column(name, name, place=FileLine(place.path))
                earlier._table(table.origin, unknown.place, None).columns.setdefault(name.lower(), unknown)
            return columns.pop(name.lower(), _Column(name, name))._replace(place=place)

        changed = []
        if isinstance(action, exp.AlterRename):
            self._rename(table, action.this.name, place)
        elif isinstance(action, exp.Drop) and given.get("kind") == "COLUMN":
            for each in given.get("tables") or []:
                take(each.name)
        elif isinstance(action, exp.ColumnDef | exp.Schema):
            changed = [_column(each, statement) for each in action.find_all(exp.ColumnDef)]
        elif isinstance(action, exp.RenameColumn):
            changed = [take(action.this.name)._replace(name=given["to"].name)]
        elif isinstance(action, exp.ModifyColumn):
            old = take((given.get("rename_from") or action.this).name)
            changed = [_column(action.this, statement)._replace(origin=old.origin)]
        elif isinstance(action, exp.AlterColumn):
            column = take(action.name)
            if given.get("dtype"):
                column = column._replace(type=_spelled(given["dtype"]))
            elif given.get("allow_null") is not None:
                column = column._replace(not_null=not given["allow_null"])
            elif given.get("default") or given.get("drop"):
                column = column._replace(has_default=not given.get("drop"))
            changed = [column]
        columns.update((column.name.lower(), column) for column in changed)

    def declarations(self, names: set[str], changed: set[str]) -> dict[str, Declaration]:
        """Only a changed file's lines are given."""

        def placed(declaration: Declaration, place: FileLine) -> Declaration:
            return replace(declaration, path=place.path, line=place.line if place.path in changed else 0)

        found: dict[str, Declaration] = {}
        for key, table in self._tables.items():
            shape = f"{'enum' if table.is_enum else 'table'} {table.name}"
            owner = Declaration(table.name, "type", shape, built=True, flow="in", slot=key, rename_clue=table.origin)
            for slot, column in table.columns.items():
                owner.members[slot] = placed(replace(_declared(column, table.is_enum), slot=slot), column.place)
            found |= {key: placed(owner, table.place)} if key in names else {}
        return found


def _declared(column: _Column, is_value: bool) -> Declaration:
    shape = f"{column.name} {column.type}{' NOT NULL' if column.not_null else ''}"
    shape += DEFAULT if column.has_default else ""
    found = Declaration(column.name, "member" if is_value else "field", shape, rename_clue=column.origin)
    types = frozenset([column.type or "?", *([] if column.not_null else ["null"])])
    return replace(found, type=types, required=column.not_null and not column.has_default)
