"""Tables and columns in SQL that is written as strings."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hivemind_helper.languages.limits import text_or_empty
from hivemind_helper.languages.naming import flat, stem
from hivemind_helper.languages.records import Query, Snapshot
from hivemind_helper.languages.schemas.table_names import NAME, table_name

_MAX_BYTES = 20_000
_NAME = r"""(?:["`]?\w+["`]?\.)?["`\\]*(\w+)["`\\]*"""
_STATEMENT = re.compile(r"(?is)\b(?:select\b.{0,3000}?\bfrom|insert\s+into|update\s+\S+\s+set|delete\s+from)\b")
_TABLE = re.compile(rf"(?i)\b(?:from|join|update|into)\s+{_NAME}(?=(?:\s+(?:as\s+)?(\w+))?)")
_INSERT = re.compile(rf"(?i)\binsert\s+(?:or\s+\w+\s+)?into\s+{_NAME}\s*\(([^()]*)\)")
_QUALIFIER = re.compile(r"""(\w+)["`\\]*\.["`\\]*$""")
_MENTION = re.compile(
    rf"(?i)\b(?:from|join|update|into|table|references)\s+(?:if\s+(?:not\s+)?exists\s+|only\s+)?({NAME})"
    r"(?![\w.]|\s+import\b)(?=(?:\s+(?:as\s+)?(\w+))?)"
)
_BOUNDARY = re.compile(r"(?i);|\n\s*\n|\b(?=(?:select|insert|update|delete|alter|create|drop)\s)")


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


def is_queried(text: str, table: str, column: str = "") -> bool:
    """Whether one statement in a file of code names the table, and the column if one is given."""
    return any(
        _STATEMENT.match(statement)
        and table.lower() in (table_name(name).lower() for name, _ in _MENTION.findall(statement))
        and re.search(rf"(?i)\b{re.escape(column)}\b", statement)
        for statement in _BOUNDARY.split(text)
    )


class TableKey(NamedTuple):
    """A key from SQL, in lower case but for `unqualified`. Tables of one name in two schemas are two tables."""

    unqualified: str  # `users` or `users.email`, which is what code calls it
    table: str  # `users` or `audit.users`
    column: str
    is_default: bool  # Whether `users` alone means this table.

    def is_meant_at(self, text: str, line: int) -> bool:
        """Of a line that uses the unqualified key. Where no SQL names the table, it is the default schema's."""
        lines = text.split("\n")
        start = sum(len(each) + 1 for each in lines[: line - 1])
        here = lines[line - 1] if line <= len(lines) else ""
        bare_name = self.table.rpartition(".")[2]
        around = self._mentions(_statement_around(text, start, start + len(here)))
        qualifiers = re.findall(rf"""(\w+)["`\\]*\.["`\\]*{re.escape(self.column)}\b""", here.lower())
        by_alias = [(name, alias) for name, alias in around if self.column and alias in qualifiers]
        mentions = by_alias or (not self.column and self._mentions(here)) or around
        names = {name for name, _ in mentions} or {bare_name}
        return self.table in names or (self.is_default and bare_name in names)

    def _mentions(self, sql: str) -> list[tuple[str, str]]:
        """The tables of this name in any schema, with their aliases."""
        found = ((table_name(name), alias) for name, alias in _MENTION.findall(sql.lower()))
        return [(name, alias) for name, alias in found if name.rpartition(".")[2] == self.table.rpartition(".")[2]]


def _statement_around(text: str, start: int, end: int) -> str:
    offset = max(0, start - _MAX_BYTES)
    marks = [mark.start() for mark in _BOUNDARY.finditer(text, offset, end + _MAX_BYTES)]
    first = min((mark for mark in marks if start <= mark < end and text[mark].isalpha()), default=start)
    opening = max((mark for mark in marks if mark <= first), default=offset)
    return text[opening : min((mark for mark in marks if mark >= end), default=end + _MAX_BYTES)]


def table_key(query: Query, project: Snapshot) -> TableKey | None:
    """None if it is not known to be from SQL. `a.b` is a column, unless SQL names a table so."""
    parts, is_from_sql = query.key.lower().split("."), query.defined_in.endswith(".sql")
    if (query.defined_in and not is_from_sql) or len(parts) > 3 or not all(map(str.isidentifier, parts)):
        return None
    qualified = ".".join(parts[:2])
    if len(parts) > 1 and ((is_from_sql and len(parts) == 3) or _is_named_as_table(project, qualified)):
        is_default = table_name(qualified) != qualified or _is_first_in_search_path(project, parts[0])
        return TableKey(query.key.partition(".")[2], table_name(qualified), "".join(parts[2:]), is_default)
    return TableKey(query.key, parts[0], "".join(parts[1:]), is_default=True) if is_from_sql else None


def _is_named_as_table(project: Snapshot, name: str) -> bool:
    written = name.replace(".", '"."'), name.replace(".", "`.`"), name.replace(".", "].["), name
    texts = (text_or_empty(project, path) for spelling in written for path in project.containing(spelling))
    return any(re.sub(r"[^\w.]", "", found) == name for text in texts for found, _ in _MENTION.findall(text.lower()))


def _is_first_in_search_path(project: Snapshot, schema: str) -> bool:
    setting = re.compile(rf"""(?i)search_path\s*(?:to|=)\s*["']?{re.escape(schema)}\b""")
    return any(setting.search(text_or_empty(project, path)) for path in project.containing("search_path"))
