"""Cutting the statements about tables and types out of a SQL file, and parsing them."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from hivemind_helper.languages.limits import Unreadable
from hivemind_helper.languages.schemas import way_back
from hivemind_helper.languages.schemas.table_names import NAME, table_name

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # It would print the statements that it does not know.

_TOKEN = re.compile(
    r"""(?P<comment>--.*|^\#.*|/\*[\s\S]*?(?:\*/|\Z))|(?P<end>;|^(?i:go)[ \t]*$)
    |(?P<quote>\$\w*\$)[\s\S]*?(?:(?P=quote)|\Z)
    |'(?:[^'\\]|\\[^']|\\(?='[,;)\s])|\\')*'|"[^"]*"|`[^`]*`|[^-/;$'"`\#\n]+|[\s\S]""",
    re.VERBOSE | re.MULTILINE,
)
_SUBJECT = re.compile(
    r"(?i)(?:create(?:\s+or\s+replace)?|alter|drop|rename)\s+(?:unlogged\s+|(?P<temporary>temp\w*)\s+)?(?:table|type)\s+"
    rf"(?:if\s+(?:not\s+)?exists\s+)?(?:only\s+)?(?P<name>{NAME})"
)
_SEARCH_PATH = re.compile(r"""(?i)set\s+(?:local\s+|session\s+)?search_path\s*(?:to|=)\s*(?:default\b|["']?(\w+))?""")
_DO_BLOCK = re.compile(r"(?is)do\s+(?:language\s+\w+\s+)?(\$\w*\$)(?P<code>.*)\1")
_OPENS_A_BRANCH = re.compile(r"(?is)(?!create|alter|drop).*?\b(?:begin|then|else)\s+(?=create|alter|drop)")
_LISTED = re.compile(rf"(?i)(?:\bto\s+|,\s*)({NAME})")
_COPIED = re.compile(rf"(?i)\b(?:like|from|as\s+table)\s+({NAME})")
_NEW_NAME = re.compile(rf"(?i)\brename\s+(?:to|as)\s+({NAME})|\bset\s+schema\s+({NAME})")
# Forms that the parser does not know, and others that leave the same columns behind.
_REWORDINGS = (
    (r"(?i)\)\s*(without\s+rowid|strict)[\s\w,]*$", ")"),
    (r"(?is)^drop\s+type\b", "DROP TABLE"),
    (r"(?is)\badd\s+generated\s+(always|by\s+default)\s+as\s+identity(\s*\([^()]*\))?", "SET DEFAULT 1"),
)


class FileLine(NamedTuple):
    path: str = ""
    line: int = 0


class Statement(NamedTuple):
    text: str
    subject: str  # its table or type, as `table_name` spells it
    new_name: str  # if it renames its subject, or moves it to another schema
    names: frozenset[str]  # of all its tables, in lower case
    place: FileLine


def statements(path: str, text: str) -> Iterator[Statement]:
    """Those of the way forward. They are cut out here so that data and procedures never reach the parser."""
    temporary, schema = set[str](), ""
    for body, line in _with_blocks_opened(_split(text)):
        if setting := _SEARCH_PATH.match(body):
            schema = setting[1] or ""
        if (found := _SUBJECT.match(body)) and schema and "." not in found["name"] and not found["temporary"]:
            body = f"{body[: found.start('name')]}{schema}.{body[found.start('name') :]}"
        if not (found := _SUBJECT.match(body)):
            continue
        subject, rest = table_name(found["name"]), body[found.end() :]
        if found["temporary"]:
            temporary.add(subject.lower())
        verb = body.split()[0].lower()
        new_name = _new_name(subject, rest) if verb == "alter" else ""
        others = [] if verb == "alter" else (_COPIED if verb == "create" else _LISTED).findall(rest)
        names = frozenset(name.lower() for name in (subject, new_name, *map(table_name, others)) if name)
        if subject.lower() not in temporary:
            yield Statement(body, subject, new_name, names, FileLine(path, line))


def _with_blocks_opened(found: Iterable[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    """PostgreSQL's `DO` runs at once. Its conditions most often only make a migration safe to repeat."""
    for body, line in found:
        if not (block := _DO_BLOCK.match(body)):
            yield body, line
            continue
        for inner, inner_line in _split(block["code"]):
            start = opening.end() if (opening := _OPENS_A_BRANCH.match(inner)) else 0
            lines_before = body.count("\n", 0, block.start("code")) + inner.count("\n", 0, start)
            yield inner[start:], line + lines_before + inner_line - 1


def _split(text: str) -> Iterator[tuple[str, int]]:
    """Each statement without its comments, and its line. The start of a section ends one, as a semicolon does."""
    tokens = list(_TOKEN.finditer(f"{text}\n;"))
    turns = dict(way_back.turns([token for token in tokens if token["comment"]]))
    pieces, line, goes_back = list[str](), 1, False
    for token in tokens:
        if token["end"] or token.start() in turns:
            whole, pieces = "".join(pieces), []
            if not goes_back:
                yield whole.strip(), line + whole.removesuffix(whole.lstrip()).count("\n")
            line, goes_back = line + whole.count("\n"), turns.get(token.start(), goes_back)
        if not token["end"]:
            pieces.append("\n" * token[0].count("\n") or " " if token["comment"] else token[0])


def _new_name(subject: str, actions: str) -> str:
    if not (found := _NEW_NAME.search(re.sub(r"'[^']*'", "", actions))):
        return ""
    schema, _, name = subject.rpartition(".")
    if found[2]:
        return table_name(f"{found[2]}.{name}")
    return table_name(found[1] if "." in found[1] or not schema else f"{schema}.{found[1]}")


@lru_cache(maxsize=4096)
def parsed(text: str) -> exp.Expr | None:
    """None if no dialect takes it. The parser's `Command` stands for a form that it does not know."""
    for pattern, other_words in _REWORDINGS:
        text = re.sub(pattern, other_words, text)
    found = None
    for dialect in _dialects(text):
        with suppress(SqlglotError, RecursionError):
            found = sqlglot.parse_one(text, read=dialect)
            for kind in found.find_all(exp.DataType) if dialect == "mysql" else ():
                if kind.this == exp.DType.TIMESTAMPTZ:  # Its `TIMESTAMP`, which must not differ by who parses it.
                    kind.set("this", exp.DType.TIMESTAMP)
            if not isinstance(found, exp.Command):
                break
    return found


def _dialects(text: str) -> tuple[str, ...]:
    if re.search(r"(?i)\bengine\s*=?\s*\w*MergeTree", text):
        return ("clickhouse",)
    if "`" in text:
        return ("mysql", "sqlite")
    is_sql_server = re.search(r"(?i)[\s.]\[[a-z_]\w*\]|\bdbo\.|\balter\s+column\s+\w+\s+(?!set|drop|type|add)\w", text)
    return (*(["tsql"] if is_sql_server and "ARRAY" not in text.upper() else []), "postgres", "mysql", "sqlite")


def actions(statement: Statement) -> list[exp.Expr]:
    """Those of an `ALTER TABLE`. If the parser does not know one, the others are parsed by themselves."""
    if isinstance(whole := parsed(statement.text), exp.Alter) and not whole.find(exp.Command):
        return list(whole.args.get("actions") or [])
    head = _SUBJECT.match(statement.text)
    found, start, depth = list[exp.Expr](), head.end() if head else 0, 0
    for mark in re.finditer(r"'[^']*'|[(),]", f"{statement.text},"):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if mark[0] == "," and not depth:
            part, start = parsed(f"ALTER TABLE t {statement.text[start : mark.start()]}"), mark.end()
            found += part.args.get("actions") or [] if isinstance(part, exp.Alter) else []
    return found


def check(text: str) -> None:
    is_cut_short = re.search(r"(?i)\s(add|drop|rename|alter|column|to|set|not)$|^(create|alter)\s+table\s+\S+$", text)
    if not parsed(text) or is_cut_short or text.count("(") > text.count(")"):
        raise Unreadable
