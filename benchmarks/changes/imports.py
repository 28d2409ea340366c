"""The imports that a commit breaks by moving a name, by the labellers' word on what each file offers."""

import re
from collections.abc import Callable, Iterator
from posixpath import dirname
from typing import Any, NamedTuple

from hivemind_helper.languages.records import Comparison

# By key: its `type`, whether it is a `field`, and whether it is `needed`. A name of the top level may be `passed_on`
# from another file, perhaps only imported `for_itself`, and has the `ways` by which importers ask for it.
Surface = dict[str, dict[str, Any]]


class Sides(NamedTuple):
    """A changed file. A path is empty on a side that it is not on."""

    source: str
    path: str
    old: Surface
    new: Surface

    @property
    def has_left_its_module(self) -> bool:
        return bool(self.source and self.path) and _module(self.source) != _module(self.path)


def offered(surface: Surface) -> Surface:
    return {key: item for key, item in surface.items() if not item.get("for_itself")}


def _module(path: str) -> str:
    return dirname(path) if path.endswith(".go") else re.sub(r"(/index|/__init__)?(\.d)?\.\w+$", "", path)


def moved(files: list[Sides], in_the_project: Callable[[str], Surface]) -> Iterator[tuple[str, str]]:
    """Each file and name whose import no longer works, though the name is still there or was only passed on."""
    for file in files:
        module = [each for each in files if each.path and _module(each.path) == _module(file.source)]
        now = {key: item for each in module for key, item in each.new.items()}
        defined = {key for each in files for key in offered(each.new) if each is file or key not in each.old}
        lost = [
            name
            for name, item in offered(file.old).items()
            if name.isidentifier() and (name in defined or item.get("passed_on")) and not _has(now, name, item)
        ]
        if lost and any("*" in key for key in now):
            now = {key: item for each in module for key, item in in_the_project(each.path).items()}
        yield from ((file.source, name) for name in lost if not _has(now, name, file.old[name]))


def _has(surface: Surface, name: str, item: dict[str, Any]) -> bool:
    ways = {way for key, each in surface.items() for way in each.get("ways", [key])}
    return ways.issuperset(item.get("ways", [name]))


def is_told(comparison: Comparison, source: str, name: str) -> bool:
    """A name that is gone where it was defined is told for that file alone."""
    gone = [each for each in comparison.changes if each["how"] in ("removed", "renamed")]
    exports = [each for each in gone if each["kind"] == "export" and each["source"] == source]
    is_an_export = any(name in (each["key"], (each["old"] or "").partition(" ")[0]) for each in exports)
    return is_an_export or any(each["key"] == name and (each["now"] or not each["new"]) for each in gone)
