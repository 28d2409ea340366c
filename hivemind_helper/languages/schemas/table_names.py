"""How a table is named, in definitions and in queries alike."""

import re

_PART = r"""["`\[\\]*\w+["`\]\\]*"""  # In a string of code, its quotes may be escaped.
NAME = rf"{_PART}(?:\.{_PART}){{0,2}}"
_DEFAULT_SCHEMAS = ("public", "dbo", "main", "pg_catalog")  # of PostgreSQL, SQL Server and SQLite, and built-in types


def table_name(written: str) -> str:
    """Without quotes, and with its schema unless that is the default one: `users`, `audit.users`."""
    *_, schema, name = ["", "", *re.findall(r"\w+", written)]
    return name if schema.lower() in ("", *_DEFAULT_SCHEMAS) else f"{schema}.{name}"
