"""Adding, updating and removing one table of a TOML file, leaving every other byte."""

import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from hivemind_helper.clone.config import statements

Table = dict[str, Any]


class CannotEdit(Exception):
    """No way of editing gave exactly the intended content."""


def with_table(text: str, parent: str, name: str, table: Table) -> str:
    """The text with `[parent.name]` holding `table`, which has all the keys that it had."""
    wanted = tomllib.loads(text)
    old = wanted.setdefault(parent, {}).get(name)
    wanted[parent][name] = table
    newline = "\r\n" if "\r\n" in text else "\n"

    def appended() -> str:
        lines = [f"[{parent}.{name}]", *(f"{key} = {tomlkit.item(value).as_string()}" for key, value in table.items())]
        if text and not text.endswith("\n"):
            return newline.join([text, "", *lines])
        return text + newline.join([*([""] if text else []), *lines, ""])

    def inside_inline_parent() -> str:
        opening = re.compile(rf"^([ \t]*{parent}[ \t]*=[ \t]*\{{)", re.MULTILINE)
        return opening.sub(lambda match: match[1] + _inline(name, table, len(wanted[parent]) > 1), text, count=1)

    def rewritten() -> str:
        document: Any = tomlkit.parse(text)
        for key, value in table.items():
            if (old or {}).get(key) != value:
                document[parent][name][key] = value
        return tomlkit.dumps(document)

    ways = [appended, inside_inline_parent] if old is None else [rewritten]
    return _first_that_gives(wanted, parent, *ways)


def without_table(text: str, parent: str, name: str) -> str:
    wanted = tomllib.loads(text)
    table = wanted[parent].pop(name)

    def cut_out() -> str:
        kept: list[str] = []
        for statement, content in statements(text):
            if content.keys() != {parent} or content[parent].keys() != {name}:
                kept.append(statement)
                continue
            if statement.lstrip().startswith("[") and kept and not kept[-1].strip("\r\n"):
                kept.pop()
        result = "".join(kept)
        if text.startswith(f"[{parent}.{name}]"):
            result = result.lstrip("\r\n")
        return result if text.endswith("\n") else re.sub(r"\r?\n\Z", "", result)

    def out_of_inline_parent() -> str:
        return text.replace(_inline(name, table, bool(wanted[parent])), "", 1)

    def rewritten() -> str:
        document: Any = tomlkit.parse(text)
        del document[parent][name]
        return tomlkit.dumps(document)

    return _first_that_gives(wanted, parent, out_of_inline_parent, cut_out, rewritten)


def _inline(name: str, table: Table, before_others: bool) -> str:
    inline = tomlkit.inline_table()
    inline.update(table)
    return f" {name} = {inline.as_string()}{',' if before_others else ''}"


def _first_that_gives(wanted: Table, parent: str, *ways: Callable[[], str]) -> str:
    for way in ways:
        with suppress(tomllib.TOMLDecodeError, TOMLKitError):
            text = way()
            if {parent: {}} | tomllib.loads(text) == wanted:
                return text
    raise CannotEdit
