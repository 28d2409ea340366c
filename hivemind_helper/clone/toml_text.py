"""Setting and removing one value of a TOML file by splicing its text, so that every other byte stays.

TOML can spell one value in many ways. So each edit lists the splices that might do, and takes the first after which the
file parses to exactly the intended content.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import tomli_w

Table = dict[str, Any]
_AFTER_A_VALUE = re.compile(r"[ \t]*(?:[,}#\r\n]|\Z)")


class CannotEdit(Exception):
    """No splice gave exactly the intended content."""


class _Statement(NamedTuple):
    """A header, an assignment, a comment or a blank line."""

    text: str
    defines: Table


class _Assignment(NamedTuple):
    """The positions of what looks like `key = value`. It may lie in another table, or in a string or comment."""

    start: int
    value_start: int
    end: int


def with_value(text: str, keys: Sequence[str], value: object) -> str:
    wanted = _parsed(text) or {}
    table = _parent(wanted, keys)
    if table.get(keys[-1]) == value:  # A splice inside a comment would give the intended content too.
        return text
    splices = _replacements(text, keys[-1], value) if keys[-1] in table else _additions(text, keys, value)
    table[keys[-1]] = value
    return _first_that_gives(wanted, keys, splices)


def without(text: str, keys: Sequence[str]) -> str:
    """It undoes `with_value` of a new key to the byte."""
    wanted = _parsed(text) or {}
    if _parent(wanted, keys).pop(keys[-1], None) is None:
        return text
    return _first_that_gives(wanted, keys, _removals(text, keys))


def _first_that_gives(wanted: Table, keys: Sequence[str], splices: Iterable[str]) -> str:
    for text in splices:
        if (content := _parsed(text)) is not None:
            _parent(content, keys)  # A table that held nothing else has gone with the value.
            if content == wanted:
                return text
    raise CannotEdit


def _replacements(text: str, key: str, value: object) -> Iterator[str]:
    for _, start, end in _assignments(text, key):
        yield text[:start] + _rendered(value) + text[end:]


def _additions(text: str, keys: Sequence[str], value: object) -> Iterator[str]:
    newline = "\r\n" if "\r\n" in text else "\n"

    def inserted(lines: list[str], position: int) -> str:
        before, new = text[:position], newline.join(lines)
        return before + (newline + new if before and not before.endswith("\n") else new + newline) + text[position:]

    if isinstance(value, dict):  # As a table of its own at the end.
        lines = [f"[{'.'.join(keys)}]", *(f"{key} = {_rendered(inner)}" for key, inner in value.items())]
        yield inserted(["", *lines] if text else lines, len(text))
    position = len(text)
    for statement in reversed(_statements(text)):  # As the last line of its table, under a dotted key if need be.
        if _is_within(statement.defines, keys[:-1]):
            for depth in reversed(range(len(keys))):
                yield inserted([f"{'.'.join(keys[depth:])} = {_rendered(value)}"], position)
        position -= len(statement.text)
    for parent in _assignments(text, keys[-2]) if keys[1:] else ():  # Inside an inline table.
        inside = parent.value_start + 1
        for comma in ("", ","):
            yield f"{text[:inside]} {keys[-1]} = {_rendered(value)}{comma}{text[inside:]}"
    yield inserted([f"{'.'.join(keys)} = {_rendered(value)}"], 0)


def _removals(text: str, keys: Sequence[str]) -> Iterator[str]:
    for start, _, end in _assignments(text, keys[-1]):
        before, after = text[:start].rstrip(" \t"), text[end:].lstrip(" \t")
        if before.endswith(","):  # In an inline table.
            yield before[:-1] + text[end:]
        elif before.endswith("{"):
            yield before + (after[1:] if after.startswith(",") else text[end:])
        elif after.startswith("#"):  # The comment stays.
            yield text[:start] + after
    kept: list[str] = []
    for statement in _statements(text):
        if not _is_within(statement.defines, keys):
            kept.append(statement.text)
        elif statement.text.lstrip().startswith("[") and kept and not kept[-1].strip("\r\n"):
            kept.pop()  # The blank line before a header goes with it.
    rest = "".join(kept).lstrip("\r\n") if text.startswith(f"[{'.'.join(keys)}]") else "".join(kept)
    yield rest if text.endswith("\n") else re.sub(r"\r?\n\Z", "", rest)


def _statements(text: str) -> list[_Statement]:
    """One ends where it parses."""
    statements = []
    header = pending = ""
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        pending += line
        if (alone := _parsed(pending)) is not None:
            is_header = pending.lstrip().startswith("[")
            statements.append(
                _Statement(pending, (_parsed(header + pending) or {}) if alone and not is_header else alone)
            )
            header, pending = pending if is_header else header, ""
    return statements


def _assignments(text: str, key: str) -> Iterator[_Assignment]:
    for opening in re.finditer(rf"""["']?{re.escape(key)}["']?[ \t]*=[ \t]*""", text):
        ends = (mark.start() for mark in _AFTER_A_VALUE.finditer(text, opening.end()))
        if end := next((end for end in ends if _parsed(f"value = {text[opening.end() : end]}")), None):
            yield _Assignment(opening.start(), opening.end(), end)


def _is_within(content: Any, keys: Sequence[str]) -> bool:
    for key in keys:
        if not isinstance(content, dict) or content.keys() != {key}:
            return False
        content = content[key]
    return True


def _parent(content: Table, keys: Sequence[str]) -> Table:
    for key in keys[:-1]:
        content = content.setdefault(key, {})
    return content


def _parsed(text: str) -> Table | None:
    try:
        return tomllib.loads(text, parse_float=str)  # As a float, `nan` would not equal itself.
    except tomllib.TOMLDecodeError:
        return None


def _rendered(value: object) -> str:
    """On one line, which tomli-w does only for what is no list or table."""
    if isinstance(value, list):
        return f"[{', '.join(map(_rendered, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key} = {_rendered(inner)}' for key, inner in value.items())}}}"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").rstrip()
