"""Which lines use a contract: by its symbols, or by symbols derived from its key."""

import os
import re
import sys
import time
from collections.abc import Mapping
from functools import cached_property

from hivemind_helper.briefing.definitions import defining_lines, may_define
from hivemind_helper.briefing.evidence import short_hash, squeezed
from hivemind_helper.briefing.paths import Files
from hivemind_helper.briefing.shapes import Followed, Parsed
from hivemind_helper.briefing.symbols import Field, Name, Route, parse_symbol
from hivemind_helper.local import files

MAX_FILES = 100
MAX_FILE_BYTES = 256 * 1024
MAX_TOTAL_BYTES = 2 * 1024 * 1024
SCAN_SECONDS = 1.0
_MAX_LINE_CHARS = 400
_MAX_SYMBOLS = 20
_COMMENTS = ("# ", "//", "/*", "* ", "-- ", "<!--")
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")
_DOCSTRING = r'(?s)(\A|:\n[ \t]*)("""(?:.{0,5000}?)""")'

Matcher = Name | Route | Field


def symbols_of(key: str, symbols: list[str]) -> list[str]:
    if symbols:
        return symbols
    # From a key such as `env DATABASE_URL`, also the words that look like code.
    code = [word for word in key.split() if "_" in word or "." in word or not word[1:].islower()]
    return [key] if " /" in key or " " not in key else [key, *(word for word in code if len(word) > 3)]


def matchers(symbols: list[str]) -> list[Matcher]:
    return [parse_symbol(symbol) for symbol in symbols[:_MAX_SYMBOLS] if symbol]


def lines_using(wanted: list[Matcher], text: str, surroundings: str = "") -> list[int]:
    """Line numbers in `text`. `surroundings` is the file that an edit goes into."""
    lowered = text.lower()
    possible = [matcher for matcher in wanted if matcher.needle and matcher.needle in lowered]
    if not possible:
        return []
    lines, others = _code_lines(text), _code_lines(surroundings)
    return sorted({index + 1 for matcher in possible for index in matcher.find(lines, others)})


def uses_in(wanted: list[Matcher], path: str, text: str, surroundings: str = "") -> list[int]:
    """The same without the definition and without prose, which are no uses."""
    if path.lower().endswith(_PROSE) or not any(matcher.needle in text.lower() for matcher in wanted):
        return []
    if '"""' in text:
        text = re.sub(_DOCSTRING, lambda found: found[1] + "\n" * found[2].count("\n"), text)
    numbers = lines_using(wanted, text, surroundings)
    defining = definitions_in(wanted, text) if numbers else []
    return [number for number in numbers if number - 1 not in defining]


def guessed_uses(
    record: Followed | None, symbols: list[str], path: str, text: str, surroundings: str = ""
) -> list[int]:
    """By the text. Nobody chose a detected change's key, and it may well be a name that other files have too."""
    wanted, detection = matchers(symbols), record.get("detection") if record else None
    if not detection:
        return uses_in(wanted, path, text, surroundings)
    whole, hint = f"{text}\n{surroundings}", detection["hint"]
    if hint is None or hint not in whole.lower():
        return []
    numbers = uses_in(wanted, path, text, surroundings)
    has_its_own = numbers and path != detection["path"] and definitions_in(wanted, whole)
    return [] if has_its_own else numbers


def query_name(record: Followed | None, symbol: str) -> str:
    """Under which its uses are prepared. A detected change knows the file that defines it."""
    return f"{record['id']} {symbol}" if record and "detection" in record else symbol


def definitions_in(wanted: list[Matcher], text: str) -> list[int]:
    """Indexes of lines."""
    possible = [matcher for matcher in wanted if matcher.needle and may_define(matcher, text)]
    lines = _code_lines(text) if possible else []
    return [index for matcher in possible for index in defining_lines(matcher, lines)]


def _code_lines(text: str) -> list[str]:
    """Comments are blanked: a mention is not a use."""
    lines = (line[:_MAX_LINE_CHARS] for line in text.split("\n"))
    return [
        "" if line.lstrip().startswith(_COMMENTS) else line.partition(" // ")[0].partition(" # ")[0] for line in lines
    ]


def read_source(root: str, path: str, limit: int = MAX_FILE_BYTES) -> str:
    full = os.path.join(root, path)
    try:
        if not os.path.isfile(full):  # Opening a pipe would block the agent.
            return ""
        with open(full, "rb") as file:
            data = file.read(limit)
    except OSError:
        return ""
    return "" if b"\0" in data[:1024] else data.decode(errors="replace")


class Scan:
    """Looks through files, from the last. The limits hold across all the contracts of one reply.

    What the parsers have `prepared` is taken as it is. Only lines that they have not seen are judged by their text.
    """

    def __init__(
        self,
        root: str,
        paths: list[str],
        *,
        limited: bool = True,
        prepared: Parsed | None = None,
        parsed_at: Mapping[str, float] | None = None,
    ) -> None:
        self._root, self._paths = root, paths[::-1]
        self._readable = self._paths[: MAX_FILES if limited else None]
        self._prepared, self._parsed_at = prepared or {}, parsed_at or {}
        self._remaining = MAX_TOTAL_BYTES if limited else sys.maxsize
        self._deadline = time.process_time() + SCAN_SECONDS if limited else float("inf")
        self._texts: dict[str, str] = {}
        self.files = Files(paths)

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = read_source(self._root, path, min(MAX_FILE_BYTES, self._remaining))
            self._remaining -= len(self._texts[path])
        return self._texts[path]

    @cached_property
    def _edited(self) -> list[str]:
        """Since the parsers saw them."""
        return [path for path in self._readable if self._parsed_at.get(path) != files.modified(f"{self._root}/{path}")]

    def uses(self, symbols: list[str], record: Followed | None = None) -> list[str]:
        """Places as `path:line`: the first in each file, then the rest."""
        found: dict[str, set[int]] = {}
        unprepared = [symbol for symbol in symbols if query_name(record, symbol) not in self._prepared]
        waits_for_the_parsers = record is not None and "detection" in record
        for path in self._readable if unprepared and not waits_for_the_parsers else ():
            found[path] = set(self._guess(record, unprepared, path))
        for symbol in (symbol for symbol in symbols if symbol not in unprepared):
            for path, numbers in self._parsed(record, symbol).items():
                found.setdefault(path, set()).update(numbers)
        paths = [path for path in self._paths if found.get(path)] if found else []
        places = [[f"{path}:{number}" for number in sorted(found[path])] for path in paths]
        return [*(each[0] for each in places), *(place for each in places for place in each[1:])]

    def _guess(self, record: Followed | None, symbols: list[str], path: str) -> list[int]:
        return guessed_uses(record, symbols, path, self._text(path)) if time.process_time() < self._deadline else []

    def _parsed(self, record: Followed | None, symbol: str) -> dict[str, list[int]]:
        verdicts = self._prepared[query_name(record, symbol)]
        found = {path: [number for number, _ in lines if number] for path, lines in verdicts.items()}
        for path in self._edited:
            found[path] = self._guess(record, [symbol], path)
            if path in verdicts and time.process_time() < self._deadline:
                is_a_use = {hash_: bool(number) for number, hash_ in sorted(verdicts[path])}
                hashes = enumerate((short_hash(squeezed(line)) for line in self._text(path).split("\n")), 1)
                found[path] = [number for number, hash_ in hashes if is_a_use.get(hash_, number in found[path])]
        return {path: numbers for path, numbers in found.items() if numbers}
