"""Looking a name up in the other files of a snapshot."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from posixpath import basename

from hivemind_helper.languages.kinds import QUERIED, queried_language_of
from hivemind_helper.languages.limits import MAX_SEARCHED, Unreadable, check_limits, text_at, text_or_empty
from hivemind_helper.languages.naming import flat
from hivemind_helper.languages.queried.outline import Outline, Symbol, outline
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.resolver import nearest

_MAX_WIDE_SEARCH = 120  # files or types
# What stands before a name on the line that may declare it. Only such files are worth parsing.
_OPENS_A_DECLARATION = re.compile(
    r"\b(?:class|interface|enum|record|struct|union|trait|object|module|type|typealias|delegate|impl"
    r"|fun|fn|function|def|val|var|const|static)\b(?:[^=({:]|::|<[^()]*>)*$"
)

Finder = Callable[[str, str], list[Symbol]]  # from a name and the file that asks


def platform_of(path: str) -> str:
    """Files of one platform can use each other's names, as Java's and Kotlin's do. Empty for any other file."""
    language = queried_language_of(path)
    return language and (QUERIED[language].platform or language)


class Index:
    """Each file is parsed at most once, and each word searched for once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.file, self.declarations = cache(self._file), cache(self._declarations)
        self._containing, self._declaring = cache(self._paths_containing), cache(self._paths_declaring)

    def matching(self, word: str, pattern: str, near: str, within: Sequence[str] | None = None) -> list[str]:
        """The files on the platform of `near` that have this word and match, the nearest first."""
        paths = _on_platform(self._containing(word) if within is None else within, near)
        return nearest([path for path in paths if re.search(pattern, text_or_empty(self.snapshot, path))], near)

    def members(self, word: str, pattern: str, near: str) -> list[Symbol]:
        """Whatever is declared under a name that has this word and matches."""
        files = map(self.file, self.matching(word, pattern, near)[:_MAX_WIDE_SEARCH])
        return [symbol for file in files for symbol in file.symbols if re.fullmatch(pattern, symbol.name)]

    def at_hand(self, name: str, near: str) -> list[Symbol]:
        """The `declarations` that need no search: those in the file that asks, or in one that is named for them."""
        paths = nearest(_on_platform(self._paths_by_stem[flat(name)], near), near)[:MAX_SEARCHED]
        return self._declared_in(dict.fromkeys([near, *paths]), name)

    def _file(self, path: str) -> Outline:
        """Empty if it is not there, or is past a limit."""
        try:
            check_limits(text := text_at(self.snapshot, path) or "")
            return outline(path, text) if text else Outline(path)
        except (Unreadable, RecursionError):
            return Outline(path, is_past_a_limit=True)

    def _declarations(self, name: str, near: str) -> list[Symbol]:
        """The types, extensions and top-level functions that have this name."""
        return self._declared_in(nearest(_on_platform(self._declaring(name), near), near)[:MAX_SEARCHED], name)

    def _declared_in(self, paths: Iterable[str], name: str) -> list[Symbol]:
        named = (symbol for path in paths for symbol in self.file(path).symbols if symbol.name == name)
        # A constant that names a type, as Ruby's `Old = New` does, has a base.
        return [each for each in named if each.role == "type" or each.bases or not (each.owner or each.is_local)]

    def _paths_containing(self, word: str) -> list[str]:
        return [path for path in self.snapshot.containing(word) if platform_of(path)]

    def _paths_declaring(self, name: str) -> list[str]:
        return [path for path in self._containing(name) if _may_declare(text_or_empty(self.snapshot, path), name)]

    @cached_property
    def _paths_by_stem(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.snapshot.paths:
            found[flat(basename(path).partition(".")[0])].append(path)
        return found


def lineage(types: Iterable[Symbol], find: Finder) -> list[Symbol]:
    """These and their bases. A base goes by its last name alone, so it may be several types."""
    found = list(types)
    for symbol in found:
        for base in sorted(symbol.bases) if len(found) < _MAX_WIDE_SEARCH else ():
            found += [each for each in find(base, symbol.path) if each not in found]
    return found


def _on_platform(paths: Iterable[str], near: str) -> list[str]:
    """On any, if `near` is empty."""
    return [path for path in paths if platform_of(path) and platform_of(near) in ("", platform_of(path))]


def _may_declare(text: str, name: str) -> bool:
    for found in re.finditer(rf"{re.escape(name)}(?!\w)( = )?", text):
        before = text[max(0, found.start() - 200) : found.start()].rpartition("\n")[2]
        if not before[-1:].isalnum() and (found[1] or _OPENS_A_DECLARATION.search(before)):
            return True
    return False
