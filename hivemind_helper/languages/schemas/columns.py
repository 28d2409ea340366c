"""One column of a SQL table: from its definition to a declaration."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sqlglot import exp

from hivemind_helper.languages.compare.declarations import DEFAULT, Declaration
from hivemind_helper.languages.schemas.column_types import ColumnType, column_type, with_nullability
from hivemind_helper.languages.schemas.statements import FileLine
from hivemind_helper.languages.schemas.table_names import table_name

_FILLED_IN = re.compile(r"Default|AutoIncrement|Generated|Computed")
_SERIALS = {"SMALLSERIAL": "SMALLINT", "SERIAL": "INT", "BIGSERIAL": "BIGINT"}
_SERIALS |= {"SERIAL2": "SMALLINT", "SERIAL4": "INT", "SERIAL8": "BIGINT"}
_UNSIGNED = re.compile(r"U(\w*INT|DECIMAL|DOUBLE)")


class StatedType(NamedTuple):
    name: str = ""  # in capitals, and the same for its synonyms
    arguments: tuple[str, ...] = ()  # its sizes, or the quoted values of MySQL's `ENUM`
    brackets: str = ""  # of an array

    def __str__(self) -> str:
        return self.name + (f"({', '.join(self.arguments)})" if self.arguments else "") + self.brackets

    @property
    def values(self) -> tuple[str, ...]:
        return self.arguments if self.name in ("ENUM", "SET") else ()


class Column(NamedTuple):
    """Or a value of an enum."""

    name: str
    origin: str  # its first name
    type: StatedType = StatedType()
    not_null: bool = False
    has_default: bool = False
    place: FileLine = FileLine()


def stated_type(node: exp.Expr | None) -> StatedType:
    if not isinstance(node, exp.DataType):
        return StatedType()
    if node.this == exp.DType.ARRAY and node.expressions:
        element = stated_type(node.expressions[0])
        return element._replace(brackets=f"{element.brackets}[]")
    if not isinstance(node.this, exp.DType):
        return StatedType(node.sql(comments=False).upper())
    name = node.this.name
    if node.this == exp.DType.USERDEFINED:
        name = table_name(str(node.args.get("kind"))).upper()
    elif unsigned := _UNSIGNED.fullmatch(name):
        name = f"{unsigned[1]} UNSIGNED"
    name = {"FLOAT": "REAL", "TIMESTAMPNTZ": "TIMESTAMP"}.get(name, name)
    return StatedType(name, tuple(argument.sql(comments=False) for argument in node.expressions))


def is_column(node: exp.Expr) -> bool:
    """Other dialects take MySQL's `KEY by_name (name)` for a column of an unknown type."""
    kind = node.args.get("kind")
    has_odd_type = isinstance(kind, exp.DataType) and kind.this == exp.DType.USERDEFINED and kind.expressions
    is_index = node.name.lower() in ("key", "index") and has_odd_type
    return isinstance(node, exp.ColumnDef | exp.Identifier) and not is_index


def defined_column(node: exp.Expr, statement_place: FileLine) -> Column:
    rules = [rule.args.get("kind") for rule in node.args.get("constraints") or []]
    kinds = " ".join(type(rule).__name__ for rule in rules if rule and not rule.args.get("allow_null"))
    stated = stated_type(node.args.get("kind"))
    is_counter = stated.name in _SERIALS or "Identity" in kinds
    line = statement_place.line + (node.find(exp.Identifier) or node).meta.get("line", 1) - 1
    column = Column(
        node.name,
        node.name,
        stated._replace(name=_SERIALS.get(stated.name, stated.name)),
        not_null=is_counter or "NotNull" in kinds,
        has_default=is_counter or bool(_FILLED_IN.search(kinds)),
        place=FileLine(statement_place.path, line),
    )
    return as_primary_key(column) if "PrimaryKey" in kinds else column


def as_primary_key(column: Column) -> Column:
    """The only one of its table. SQLite fills in an `INTEGER PRIMARY KEY`, with or without `AUTOINCREMENT`."""
    return column._replace(not_null=True, has_default=column.has_default or column.type.name == "INT")


def meaning(stated: StatedType, enum: str, known_values: Iterable[str]) -> ColumnType:
    """`enum` identifies it if it is a named enum. `known_values` has those of the `ENUM(…)` that it is compared with.

    An enum is text with limits, so it may become any other text: it admits nothing outside it.
    """
    sizes = [int(argument) for argument in stated.arguments if argument.isdecimal()]
    if enum:
        found = ColumnType("text", {"length": 0, f"outside {enum}": 0})
    elif stated.values:
        found = ColumnType("text", dict.fromkeys({"length", *known_values}.difference(stated.values), 0))
    else:
        found = column_type(stated.name, sizes) or ColumnType(str(stated._replace(brackets="")).upper() or "?", {})
    return found._replace(family=found.family + stated.brackets)


def declared(column: Column, means: ColumnType) -> Declaration:
    shape = f"{column.name} {column.type}{' NOT NULL' * column.not_null}{DEFAULT * column.has_default}"
    types, required = frozenset([means.family]), column.not_null and not column.has_default
    field = Declaration(column.name, "field", shape, 0, types, required, limits=means.limits, rename_clue=column.origin)
    return with_nullability(field, not column.not_null)
