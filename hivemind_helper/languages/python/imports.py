"""Where a Python import leads: to a path without its ending."""

import re
from functools import cached_property
from posixpath import basename, dirname, join, normpath

from hivemind_helper.languages.resolver import FOREIGN, ModuleResolver, upwards

STAR_IMPORT = re.compile(r"(?m)^[ \t]*from ([\w.]+) import \*")
_ENDINGS = (".py", "/__init__.py", ".pyi", "/__init__.pyi")


class PythonResolver(ModuleResolver):
    SEPARATOR = "."

    def _find(self, folder: str, module: str) -> str:
        rest = module.lstrip(".").replace(".", "/")
        if dots := len(module) - len(rest):
            return normpath(join(folder, "../" * (dots - 1), rest))
        near = [root for root in upwards(folder) if not root or join(root, "__init__.py") not in self._paths]
        roots = [join(root, sub) for root in near for sub in ("", "src")]
        places = [join(root, rest) for root in (*roots, *self._packages.get(rest.partition("/")[0], ()))]
        with_files = (place for place in places if self.files(place))
        return next(with_files, None) or next(filter(self._exists, places), FOREIGN)

    def files(self, place: str) -> list[str]:
        return [path for ending in _ENDINGS if place and (path := normpath(place + ending)) in self._paths]

    def submodule(self, place: str, name: str) -> str:
        inner = f"{place}/{name}".removeprefix("./")
        return inner if self._exists(inner) else ""

    def _exists(self, place: str) -> bool:
        return bool(self.files(place)) or place in self._folders

    @cached_property
    def _folders(self) -> set[str]:
        folders = {path.rpartition("/")[0] for path in self._paths if path.endswith(".py")}
        return {each for folder in folders for each in upwards(folder)}

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        """By name, the folders that are not themselves in a package."""
        found: dict[str, list[str]] = {}
        for folder in sorted(self._folders, key=lambda each: (each.count("/"), each)):
            if join(dirname(folder), "__init__.py") not in self._paths:
                found.setdefault(basename(folder), []).append(dirname(folder))
        return found
