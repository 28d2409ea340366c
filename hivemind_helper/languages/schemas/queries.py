"""Tables and columns in SQL that is written as strings."""

import re
from collections.abc import Iterator
from functools import lru_cache

from hivemind_helper.languages.naming import flat, stem

_MAX_BYTES = 20_000
_NAME = r"""(?:["`]?\w+["`]?\.)?["`\\]*(\w+)["`\\]*"""
_STATEMENT = re.compile(r"(?is)\b(?:select\b.{0,3000}?\bfrom|insert\s+into|update\s+\S+\s+set|delete\s+from)\b")
_TABLE = re.compile(rf"(?i)\b(?:from|join|update|into)\s+{_NAME}(?=(?:\s+(?:as\s+)?(\w+))?)")
_INSERT = re.compile(rf"(?i)\binsert\s+(?:or\s+\w+\s+)?into\s+{_NAME}\s*\(([^()]*)\)")
_QUALIFIER = re.compile(r"""(\w+)["`\\]*\.["`\\]*$""")


def has_table(string: bytes, table: str) -> bool:
    return any(stem(name) == stem(table) for name, _ in _tables(string))


def is_column(string: bytes, offset: int, table: str) -> bool:
    """Whether the word at this offset is a column of the table."""
    names = {name.lower() for pair in _tables(string) if stem(pair[0]) == stem(table) for name in pair}
    before = string[max(0, offset - 100) : offset].decode(errors="replace")
    if qualifier := _QUALIFIER.search(before):
        return qualifier[1].lower() in names
    return bool(names) and not re.search(r"(?i)(?:\bas\s+\"?|[:@{']|%\()$", before)


@lru_cache(maxsize=16)
def _tables(string: bytes) -> list[tuple[str, str]]:
    """With their aliases."""
    statement = string[:_MAX_BYTES].decode(errors="replace")
    return _TABLE.findall(statement) if _STATEMENT.search(statement) else []


def inserts_without(text: str, table: str, column: str) -> Iterator[int]:
    """Line numbers."""
    for insert in _INSERT.finditer(text):
        is_written_out = not re.search(r"[{%+$]", insert[2])
        columns = map(flat, re.findall(r"\w+", insert[2]))
        if stem(insert[1]) == stem(table) and is_written_out and flat(column) not in columns:
            yield text.count("\n", 0, insert.start()) + 1
