"""Looking a name up in the other files of a snapshot."""

import re
from collections.abc import Iterable, Sequence

from hivemind_helper.languages.kinds import QUERIED, queried_language_of
from hivemind_helper.languages.limits import MAX_SEARCHED, Unreadable, check_limits, text_at, text_or_empty
from hivemind_helper.languages.queried.outline import Outline, Symbol, outline
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.resolver import nearest

_OPENS_A_DECLARATION = (
    r"\b(?:class|interface|enum|record|struct|union|trait|object|module|type|typealias|delegate|impl"
    r"|fun|fn|function|def|val|var|const|static)\b[^\n=({]*?"
)


def platform_of(path: str) -> str:
    """Files of one platform can use each other's names, as Java's and Kotlin's do. Empty for any other file."""
    language = queried_language_of(path)
    return language and (QUERIED[language].platform or language)


class Index:
    """Each file is parsed at most once, and each word searched for once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._outlines: dict[str, Outline] = {}
        self._searches: dict[str, Sequence[str]] = {}
        self._declarations: dict[tuple[str, str], list[Symbol]] = {}

    def file(self, path: str) -> Outline:
        """Empty if it is not there, or is past a limit."""
        if path not in self._outlines:
            try:
                check_limits(text := text_at(self.snapshot, path) or "")
                self._outlines[path] = outline(path, text) if text else Outline(path)
            except (Unreadable, RecursionError):
                self._outlines[path] = Outline(path, is_past_a_limit=True)
        return self._outlines[path]

    def matching(self, word: str, pattern: str, near: str, within: Sequence[str] | None = None) -> list[str]:
        """The files with this word that match, the nearest first. If `near` is a file, those of its platform."""
        if within is None and word not in self._searches:
            self._searches[word] = self.snapshot.containing(word)
        paths = self._searches[word] if within is None else within
        paths = [path for path in paths if platform_of(path) and platform_of(near) in ("", platform_of(path))]
        return nearest([path for path in paths if re.search(pattern, text_or_empty(self.snapshot, path))], near)

    def declarations(self, name: str, near: str) -> list[Symbol]:
        """The types, extensions and top-level functions that have this name."""
        if (name, near) not in self._declarations:
            paths = self.matching(name, rf"{_OPENS_A_DECLARATION}\b{re.escape(name)}\b|\b{re.escape(name)} = ", near)
            symbols = [symbol for path in paths[:MAX_SEARCHED] for symbol in self.file(path).symbols]
            self._declarations[name, near] = [s for s in symbols if s.name == name and _stands_by_itself(s)]
        return self._declarations[name, near]

    def lineage(self, types: Iterable[Symbol]) -> list[Symbol]:
        """These and their bases. A base goes by its last name alone, so it may be several types."""
        found = list(types)
        for symbol in found:
            for base in sorted(symbol.bases) if len(found) < MAX_SEARCHED * 4 else ():
                found += [each for each in self.declarations(base, symbol.path) if each not in found]
        return found


def _stands_by_itself(symbol: Symbol) -> bool:
    """A constant that names a type, as Ruby's `Old = New` does, counts as a type."""
    return bool(symbol.role == "type" or symbol.bases or not (symbol.owner or symbol.is_local))
