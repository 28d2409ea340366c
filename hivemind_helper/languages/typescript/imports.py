"""Where an import of TypeScript or JavaScript leads: to a file, also by a tsconfig's paths or a workspace's name."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from posixpath import dirname, join, normpath
from typing import Any

from hivemind_helper.languages.limits import text_or_empty
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.resolver import FOREIGN, LOST, ModuleResolver, nearest, upwards
from hivemind_helper.languages.script_blocks import component_name, is_component, pascal_case

_ENDINGS = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".vue")
_NOT_JSON = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)|,(?=\s*[}\]])', re.DOTALL)
_BUILT = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm|cjs|types|src)/)?")
_MAX_CONFIGS = 8


class TypeScriptResolver(ModuleResolver):
    def __init__(self, project: Snapshot, gone: str = "") -> None:
        super().__init__(project, gone)
        self._documents: dict[str, dict[str, Any]] = {}

    def files(self, place: str) -> list[str]:
        return [] if place in (FOREIGN, LOST) else [place]

    def _ending(self, module: str) -> str:
        """A name without a slash is a package's."""
        path = re.sub(r"^[@~#]/|\.[cm]?[jt]sx?$", "", module).removesuffix("/index").strip("/")
        return path if "/" in module else ""

    def _find(self, folder: str, module: str) -> str:
        if module.startswith("."):
            return self._file(join(folder, module)) or LOST
        found = next(filter(None, map(self._file, self._candidates(folder, module))), "")
        return found or (LOST if module.startswith(("@/", "~", "#", "$")) else FOREIGN)

    def component(self, user: str, tag: str) -> str:
        """The file of a Vue component that needs no import: the nearest of that name in the user's own package."""
        package = next((root for root in upwards(dirname(user)) if join(root, "package.json") in self._paths), "")
        named = self._components.get(tag) or self._components.get(tag.removeprefix("Lazy"), [])
        return next((path for path in nearest(named, user) if package in upwards(dirname(path))), "")

    @cached_property
    def _components(self) -> dict[str, list[str]]:
        """By their files' names, and by Nuxt's: `components/base/Button.vue` is `BaseButton`."""
        found: dict[str, list[str]] = {}
        for path in self._ending_in(".vue"):
            within = f"/{path}".rpartition("/components/")[2].removesuffix(".vue").removesuffix("/index")
            for name in {component_name(path), pascal_case(within.replace("/", "-"))}:
                found.setdefault(name, []).append(path)
        return found

    def _file(self, path: str) -> str:
        if is_component(path) and normpath(path) in self._paths:
            return normpath(path)
        stem = re.sub(r"(\.d)?\.[cm]?[jt]sx?$", "", normpath(path))
        options = (normpath(stem + index + ending) for index in ("", "/index") for ending in _ENDINGS)
        return next((option for option in options if option in self._paths), "")

    def _candidates(self, folder: str, module: str) -> Iterator[str]:
        for path, options in self._compiler_options(folder):
            base = join(dirname(path), str(options.get("baseUrl", "")))
            yield from (join(base, target) for target in _mapped(options.get("paths"), module))
            if "baseUrl" in options:
                yield join(base, module)
        for package in upwards(module):
            if package in self._workspaces:
                root, rest = self._workspaces[package], module[len(package) + 1 :]
                manifest = self._document(join(root, "package.json"))
                entries = [] if rest else _strings([manifest.get(key) for key in ("types", "module", "main")])
                for target in [*_mapped(manifest.get("exports"), f"./{rest}" if rest else "."), *entries, rest]:
                    yield from (join(root, target), join(root, "src", _BUILT.sub("", target)))
        if alias := re.match(r"(?:@@?|~~?|#)/|[~#$]", module):  # A bundler's alias, which its own configuration sets.
            rest = module[alias.end() :]
            yield from (join(root, sub, rest) for root in upwards(folder) for sub in ("src", "", "app"))

    def _compiler_options(self, folder: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """Those of the nearest configurations, and of what they extend."""
        names = "tsconfig.json", "jsconfig.json", "tsconfig.app.json", "tsconfig.base.json"
        waiting = [path for root in upwards(folder) for name in names if (path := join(root, name)) in self._paths]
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
                text = text_or_empty(self._project, path) if path in self._paths else ""
                document = json.loads(_NOT_JSON.sub(r"\1", _NOT_JSON.sub(r"\1", text)))
                self._documents[path] = document if isinstance(document, dict) else {}
        return self._documents[path]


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
