"""Where an import leads: to a file in TypeScript, a path without its ending in Python, and a folder in Go."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from posixpath import basename, dirname, join, normpath
from typing import Any

from hivemind_helper.languages.infer.types import FOREIGN, LOST
from hivemind_helper.languages.records import Snapshot

_MINIFIED_LINE_CHARS = 500
_SCRIPT_ENDINGS = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs")
_PYTHON_ENDINGS = (".py", "/__init__.py", ".pyi", "/__init__.pyi")
_NOT_JSON = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)|,(?=\s*[}\]])', re.DOTALL)
_BUILT = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm|cjs|types|src)/)?")
_MAX_CONFIGS = 8


def read(project: Snapshot, path: str) -> str:
    """Empty for a file that is not there, huge or minified."""
    with suppress(ValueError):
        text = project.read(path) or ""
        if len(text) < _MINIFIED_LINE_CHARS * (text.count("\n") + 10):
            return text
    return ""


class Modules:
    def __init__(self, project: Snapshot, gone: str) -> None:
        """Imports lead to `gone` even if it is no longer there."""
        self._project, self.gone = project, gone
        self._places: dict[tuple[str, str, str], str] = {}
        self._documents: dict[str, dict[str, Any]] = {}

    @cached_property
    def _paths(self) -> set[str]:
        return {*self._project.paths, self.gone}

    def _ending_in(self, *endings: str) -> list[str]:
        return sorted(path for path in self._paths if path.endswith(endings))

    def files(self, language: str, place: str) -> list[str]:
        if place in (FOREIGN, LOST):
            return []
        if language == "python":
            return [path for ending in _PYTHON_ENDINGS if (path := normpath(place + ending)) in self._paths]
        return self._go_packages.get(place, []) if language == "go" else [place]

    def find(self, language: str, importer: str, name: str) -> str:
        key = language, dirname(importer), name
        if key not in self._places:
            finder = {"python": self._python, "typescript": self._script, "go": self._go}[language]
            self._places[key] = finder(dirname(importer), name)
        return self._places[key]

    def is_python(self, place: str) -> bool:
        return bool(self.files("python", place)) or place in self._python_folders

    @cached_property
    def _python_folders(self) -> set[str]:
        folders = {path.rpartition("/")[0] for path in self._paths if path.endswith(".py")}
        return {each for folder in folders for each in _upwards(folder)}

    @cached_property
    def _python_packages(self) -> dict[str, list[str]]:
        """By name, the folders that are not themselves in a package."""
        found: dict[str, list[str]] = {}
        for folder in sorted(self._python_folders, key=lambda each: (each.count("/"), each)):
            if join(dirname(folder), "__init__.py") not in self._paths:
                found.setdefault(basename(folder), []).append(dirname(folder))
        return found

    def _python(self, folder: str, name: str) -> str:
        rest = name.lstrip(".").replace(".", "/")
        if dots := len(name) - len(rest):
            return normpath(join(folder, "../" * (dots - 1), rest))
        near = [root for root in _upwards(folder) if not root or join(root, "__init__.py") not in self._paths]
        roots = [join(root, sub) for root in near for sub in ("", "src")]
        places = [join(root, rest) for root in (*roots, *self._python_packages.get(rest.partition("/")[0], ()))]
        with_files = (place for place in places if self.files("python", place))
        return next(with_files, None) or next(filter(self.is_python, places), FOREIGN)

    @cached_property
    def _go_packages(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._ending_in(".go"):
            found.setdefault(dirname(path) or ".", []).append(path)
        return found

    @cached_property
    def _go_modules(self) -> dict[str, str]:
        heads = (
            (re.search(r"(?m)^module\s+(\S+)", read(self._project, path)), path) for path in self._ending_in("go.mod")
        )
        return {head[1]: dirname(path) for head, path in heads if head}

    def _go(self, folder: str, name: str) -> str:
        for module in _upwards(name):
            if module in self._go_modules:
                return normpath(join(self._go_modules[module], name[len(module) + 1 :]))
        tails = () if self._go_modules else (name.split("/", cut)[-1] for cut in range(name.count("/") + 1))
        return next((tail for tail in tails if tail in self._go_packages), FOREIGN)

    def _script(self, folder: str, name: str) -> str:
        if name.startswith("."):
            return self._script_file(join(folder, name)) or LOST
        found = next(filter(None, map(self._script_file, self._script_candidates(folder, name))), "")
        return found or (LOST if name.startswith(("@/", "~", "#", "$")) else FOREIGN)

    def _script_file(self, path: str) -> str:
        stem = re.sub(r"(\.d)?\.[cm]?[jt]sx?$", "", normpath(path))
        options = (normpath(stem + index + ending) for index in ("", "/index") for ending in _SCRIPT_ENDINGS)
        return next((option for option in options if option in self._paths), "")

    def _script_candidates(self, folder: str, name: str) -> Iterator[str]:
        for path, options in self._compiler_options(folder):
            base = join(dirname(path), str(options.get("baseUrl", "")))
            yield from (join(base, target) for target in _mapped(options.get("paths"), name))
            if "baseUrl" in options:
                yield join(base, name)
        for package in _upwards(name):
            if package in self._workspaces:
                root, rest = self._workspaces[package], name[len(package) + 1 :]
                manifest = self._document(join(root, "package.json"))
                entries = [] if rest else _strings([manifest.get(key) for key in ("types", "module", "main")])
                for target in [*_mapped(manifest.get("exports"), f"./{rest}" if rest else "."), *entries, rest]:
                    yield from (join(root, target), join(root, "src", _BUILT.sub("", target)))
        if alias := re.match(r"[@~#]/|[~#$]", name):  # A bundler's alias, which its own configuration sets.
            yield from (join(root, sub, name[alias.end() :]) for root in _upwards(folder) for sub in ("src", "", "app"))

    def _compiler_options(self, folder: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """Those of the nearest configurations, and of what they extend."""
        names = "tsconfig.json", "jsconfig.json", "tsconfig.app.json", "tsconfig.base.json"
        waiting = [path for root in _upwards(folder) for name in names if (path := join(root, name)) in self._paths]
        for _ in range(_MAX_CONFIGS):
            if not waiting:
                return
            document = self._document(path := waiting.pop(0))
            if isinstance(options := document.get("compilerOptions"), dict):
                yield path, options
            bases = (normpath(join(dirname(path), base)) for base in _strings(document.get("extends")))
            waiting[:0] = [base.removesuffix(".json") + ".json" for base in bases]

    @cached_property
    def _workspaces(self) -> dict[str, str]:
        names = ((self._document(path).get("name"), path) for path in self._ending_in("package.json"))
        return {name: dirname(path) for name, path in names if name and isinstance(name, str)}

    def _document(self, path: str) -> dict[str, Any]:
        """JSON that may have comments and trailing commas."""
        if path not in self._documents:
            self._documents[path] = {}
            with suppress(ValueError, RecursionError):
                text = read(self._project, path) if path in self._paths else ""
                document = json.loads(_NOT_JSON.sub(r"\1", _NOT_JSON.sub(r"\1", text)))
                self._documents[path] = document if isinstance(document, dict) else {}
        return self._documents[path]


def _upwards(path: str) -> list[str]:
    names = path.split("/") if path else []
    return ["/".join(names[:count]) for count in range(len(names), -1, -1)]


def _strings(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [string for each in value for string in _strings(each)]
    return [value] if isinstance(value, str) else []


def _mapped(table: object, name: str) -> Iterator[str]:
    """By the `paths` of a tsconfig or the `exports` of a package."""
    if name == "." and not (isinstance(table, dict) and "." in table):
        yield from _strings(table)
    for pattern, targets in table.items() if isinstance(table, dict) else ():
        head, star, tail = pattern.partition("*")
        if pattern == name or (star and name.startswith(head) and name.endswith(tail)):
            yield from (target.replace("*", name[len(head) : len(name) - len(tail)]) for target in _strings(targets))
