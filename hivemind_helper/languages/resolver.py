"""Where an import leads. What a *place* is, is up to the language: a file, a path without its ending, or a folder."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from posixpath import commonprefix, dirname

from hivemind_helper.languages.records import Snapshot

FOREIGN = ""  # the place of a third party's module
LOST = "?"  # the place of a module of the project that is not found, or that no longer has the name


class ModuleResolver(ABC):
    SEPARATOR = "/"  # between the parts of a module's name

    def __init__(self, project: Snapshot, gone: str = "") -> None:
        """Imports lead to the file `gone` even if it is no longer there."""
        self._project, self._gone = project, gone
        self._places: dict[tuple[str, str], str] = {}

    def place(self, importer: str, module: str) -> str:
        """Of a module as this file names it."""
        key = dirname(importer), module
        if key not in self._places:
            self._places[key] = self._find(*key)
        return self._places[key]

    @abstractmethod
    def _find(self, folder: str, module: str) -> str: ...

    @abstractmethod
    def files(self, place: str) -> list[str]:
        """Those of the project, so none for `FOREIGN` and `LOST`."""

    def submodule(self, place: str, name: str) -> str:
        """The place of a module that can be imported as a name of this one. Empty if there is none."""
        return ""

    def likely_files(self, importer: str, module: str) -> Iterator[str]:
        """Its files, then others whose paths end as it does: a search path may be set where we do not look."""
        yield from self.files(self.place(importer, module))
        if ending := not module.startswith(".") and self._ending(module):
            named = self._by_name.get(ending.rpartition("/")[2], [])
            yield from nearest((path for path in named if module_path(path).endswith(f"/{ending}")), importer)

    def _ending(self, module: str) -> str:
        return module.replace(self.SEPARATOR, "/")

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._paths:
            found.setdefault(module_name(path), []).append(path)
        return found

    @cached_property
    def _paths(self) -> set[str]:
        return {*self._project.paths, self._gone}

    def _ending_in(self, *endings: str) -> list[str]:
        return sorted(path for path in self._paths if path.endswith(endings))


def module_path(path: str) -> str:
    """`/a/b` for `a/b.py` and for `a/b/index.ts`."""
    return re.sub(r"(/(index|__init__))?(\.d)?\.\w+$", "", f"/{path}")


def module_name(path: str) -> str:
    return module_path(path).rpartition("/")[2]


def nearest(paths: Iterable[str], to: str) -> list[str]:
    return sorted(paths, key=lambda path: (-commonprefix([path, to]).count("/"), len(path), path))


def upwards(path: str) -> list[str]:
    """The folder, and each one above it."""
    names = path.split("/") if path else []
    return ["/".join(names[:count]) for count in range(len(names), -1, -1)]
