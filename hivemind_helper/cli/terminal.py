"""Printing. Colour appears only in a terminal: click drops it in a pipe."""

import json
import os
import re
import sys
from collections.abc import Iterable
from typing import Any, NoReturn
from unicodedata import east_asian_width

import click

from hivemind_helper.clone.helper import as_typed
from hivemind_helper.errors import Refusal
from hivemind_helper.plan.text import clean

# JSON lets these through raw, and a terminal would act on them.
_RISKY_IN_JSON = re.compile("[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def style(text: str, **how: Any) -> str:
    return text if os.environ.get("NO_COLOR") else click.style(text, **how)


def columns(text: str) -> int:
    """How wide it is on screen."""
    plain = click.unstyle(text)
    return len(plain) + (0 if plain.isascii() else sum(east_asian_width(char) in "WF" for char in plain))


def hanging(line: str, indent: int) -> str:
    """Wrapped at spaces to the terminal's width, so that a long text stays in its column. A pipe gets one line."""
    if not sys.stdout.isatty():
        return line
    limit, (first, *words) = os.get_terminal_size().columns or 80, line.split(" ")
    lines = [first]
    for word in words:
        if indent < columns(lines[-1]) and columns(lines[-1]) + 1 + columns(word) > limit:
            lines.append(" " * indent + word)
        else:
            lines[-1] += f" {word}"
    return "\n".join(lines)


class CannotPrint(Refusal):
    pass


def say(lines: Iterable[str]) -> None:
    if text := "\n".join(lines):
        _print(text)


def print_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    _print(_RISKY_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode(errors="replace"))


def _print(text: str | bytes) -> None:
    try:
        click.echo(text)
    except BrokenPipeError:
        raise  # The reader has had enough, and click leaves quietly.
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python would try again as it exits.
        raise CannotPrint(f"Cannot write to standard output: {error.strerror}.", "Send it elsewhere.") from None


def warn(message: str) -> None:
    click.echo(style(message, fg="yellow"), err=True)


def progress(message: str) -> None:
    click.echo(style(f"{message}…", dim=True), err=True)


def fail(refusal: Refusal) -> NoReturn:
    click.echo(f"{style('Error:', fg='red', bold=True)} {clean(f'{refusal.cause} {as_typed(refusal.fix)}')}", err=True)
    sys.exit(1)
