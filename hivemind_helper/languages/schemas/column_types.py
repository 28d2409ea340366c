"""What a SQL type means: the kind of value that its readers get, and how much it admits. It loads no parser."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hivemind_helper.languages.compare.declarations import Declaration


class ColumnType(NamedTuple):
    family: str  # Types of one family differ only in their limits.
    limits: dict[str, float]  # as in `Declaration.limits`


_INTEGER_BITS = {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "INT": 32, "BIGINT": 64}
_FLOAT_BITS = {"REAL": 32, "FLOAT": 32, "DOUBLE": 64}
# The length where none is given. `TEXT` has PostgreSQL's, which is above that of any `VARCHAR(n)`. MySQL's is less,
# but the order is all that counts.
_LONG = 2**30
_LENGTHS = {
    "text": {"CHAR": 1, "NCHAR": 1, "TINYTEXT": 255, "MEDIUMTEXT": 2 * _LONG, "LONGTEXT": 4 * _LONG}
    | dict.fromkeys(("VARCHAR", "NVARCHAR", "BPCHAR", "TEXT", "NTEXT", "CITEXT"), _LONG),
    "bytes": {"BINARY": 1, "TINYBLOB": 255, "MEDIUMBLOB": 2 * _LONG, "LONGBLOB": 4 * _LONG}
    | dict.fromkeys(("VARBINARY", "BYTEA", "BLOB"), _LONG),
}
# Their precision only rounds fractions of a second, and its default differs from one database to the next.
_TIMES = {"TIMESTAMPTZ": "TIMESTAMPTZ", "TIME": "TIME", "TIMETZ": "TIMETZ"} | dict.fromkeys(
    ("TIMESTAMP", "TIMESTAMPNTZ", "DATETIME", "DATETIME2"), "TIMESTAMP"
)


def column_type(name: str, sizes: Sequence[int]) -> ColumnType | None:
    """Of a name in capitals, such as `VARCHAR` or `INT UNSIGNED`, and the numbers after it. None if it is unknown."""
    signed = name.removesuffix(" UNSIGNED")
    if bits := _INTEGER_BITS.get(signed):  # The number in `INT(11)` is only a width for display.
        below, above = (2 ** (bits - 1), 2 ** (bits - 1)) if signed == name else (0, 2**bits)
        return ColumnType("integer", {"minimum": below, "maximum": above})
    if signed in _FLOAT_BITS:
        return ColumnType("float", {"bits": _FLOAT_BITS[signed]})
    if signed == "DECIMAL":
        precision, scale, *_ = [*sizes, 0, 0]
        return ColumnType("decimal", {"whole digits": precision - scale, "decimals": scale} if sizes else {})
    for family, lengths in _LENGTHS.items():
        if name in lengths:
            return ColumnType(family, {"length": sizes[0] if sizes else lengths[name]})
    if name in _TIMES:
        return ColumnType(_TIMES[name], {})
    return ColumnType("json", {}) if name in ("JSON", "JSONB") else None


def with_nullability(field: Declaration, is_nullable: bool) -> Declaration:
    """For a column whose table has the flow `in`, so that `NOT NULL` concerns only those who write it.

    In that flow it may admit more, but `null` is one value that its readers are not ready for. The mode tells them.
    """
    if is_nullable:
        return replace(field, type=field.type | {"null"}, mode="nullable")
    return replace(field, mode="not null")
