"""A project's files as they are opened, and what has been worked out about them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from tree_sitter import Node

from hivemind_helper.languages.infer.source import SourceFile
from hivemind_helper.languages.infer.types import Definition, Module, Type
from hivemind_helper.languages.modules import Modules, read
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.syntax import language_of

_MAX_STEPS = 20_000
_MAX_NESTING = 90
_MAX_FAILURES = 5
_Place = TypeVar("_Place")


class TooHard(Exception):
    """One place asks for more work than any real code does."""


class Program:
    def __init__(self, project: Snapshot, languages: Mapping[str, type[SourceFile]]) -> None:
        self.project, self._languages = project, languages
        self._sources: dict[str, SourceFile] = {}
        self.modules = Modules(project, "")
        self._types: dict[tuple[object, int], Type] = {}
        self._exports: dict[tuple[str, str, str], list[Definition]] = {}
        self._steps = self._nesting = 0

    def begin(self, defined_in: str) -> None:
        """Forgets all types, so that no answer depends on the queries before it."""
        if defined_in != self.modules.gone:
            self.modules = Modules(self.project, defined_in)
        self._types, self._exports = {}, {}

    def source(self, path: str) -> SourceFile:
        """Empty for a file that is gone, huge or minified."""
        if path not in self._sources:
            self._sources[path] = self._languages[language_of(path)](self, path, read(self.project, path))
        return self._sources[path]

    def those(self, places: Iterable[_Place], is_use: Callable[[_Place], bool]) -> Iterator[_Place]:
        """Of one file. Each place gets a fixed amount of work, and a file with several that need more is left."""
        failures = 0
        for place in places:
            self._steps = _MAX_STEPS
            try:
                if is_use(place):
                    yield place
            except (TooHard, RecursionError):
                if (failures := failures + 1) == _MAX_FAILURES:
                    return

    def spend(self, steps: int = 1) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise TooHard

    def once(self, work: Callable[[Node], Type], node: Node) -> Type:
        """A type that depends on itself, or lies too far away, is unknown."""
        key = work, node.id
        if key not in self._types:
            if self._nesting >= _MAX_NESTING:
                return ()
            self.spend()
            self._types[key] = ()
            self._nesting += 1
            try:
                self._types[key] = work(node)
            finally:
                self._nesting -= 1
        return self._types[key]

    def files(self, module: Module) -> list[str]:
        return self.modules.files(language_of(module.importer.path), module.place)

    def export(self, modules: Iterable[Module], name: str) -> list[Definition]:
        """From the first of them that has it."""
        for module in modules:
            key = language_of(module.importer.path), module.place, name
            if key not in self._exports:
                self._exports[key] = self._search(module, name)
            if self._exports[key]:
                return self._exports[key]
        return []

    def _search(self, module: Module, name: str) -> list[Definition]:
        sources = map(self.source, self.reached(module))
        return next((source.declarations(found) for source in sources if (found := source.exports(name))), [])

    def reached(self, module: Module) -> Iterator[str]:
        """Its files, and those whose names it passes on."""
        waiting = list(self.files(module))
        seen = set(waiting)
        for path in waiting:
            yield path
            further = [each for other in self.source(path).reexports() for each in self.files(other)]
            waiting += [each for each in further if each not in seen]
            seen.update(further)
