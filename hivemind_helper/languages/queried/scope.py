"""Whether a name in a file means one type or function, or another of the same name."""

import re
from functools import cached_property
from pathlib import PurePosixPath
from posixpath import dirname

from hivemind_helper.languages.limits import text_or_empty
from hivemind_helper.languages.naming import flat, words
from hivemind_helper.languages.queried.index import Index, lineage, platform_of
from hivemind_helper.languages.queried.names import Name, module_of
from hivemind_helper.languages.queried.outline import Outline, Symbol
from hivemind_helper.languages.resolver import upwards

_RELATIVE = ("crate", "self", "super")
# How a file reaches a name. Of two with one name, it means the one that it reaches by the higher.
_UNSEEN, _SAME_CRATE, _ENCLOSING, _PASSED_UP, _ALL_IMPORTED, _SAME_NAMESPACE, _SPELLED_OUT = range(7)


class Target:
    """A type or a function, which `home` declares or once did."""

    def __init__(self, index: Index, name: str, home: str, outer_types: Name, *, is_an_owner: bool) -> None:
        self._is_an_owner = is_an_owner  # Then `home` declares a member of it, perhaps in an extension.
        self._index, self.name, self.home, self._outer_types = index, name, home, outer_types
        key = ".".join((*outer_types, name))
        named = [each for each in index.file(home).symbols if each.name == name and not each.is_local]
        self.declared = [each for each in named if each.key == key] or [each for each in named if each.role == "type"]
        self._answers: dict[tuple[str, Name], bool] = {}
        self._old_namespace: Name | None = None

    def keep_to(self, namespace: Name) -> None:
        """For one that has moved: under its new name it is a namesake."""
        self.declared = [each for each in self.declared if each.full_name[:-1] == namespace]
        self._old_namespace = namespace

    def is_meant(self, file: Outline, qualifier: Name) -> bool:
        """By a mention with this before it."""
        if (file.path, qualifier) not in self._answers:
            self._answers[file.path, qualifier] = self._is_meant(file, qualifier)
        return self._answers[file.path, qualifier]

    @property
    def has_namesakes(self) -> bool:
        return bool(self._namesakes)

    @property
    def exists(self) -> bool:
        named = self._index.declarations(self.name, self.home)
        return bool(self.declared) or any(each.full_name[:-1] == self._scope for each in named)

    def is_above(self, types: list[Symbol]) -> bool:
        """Whether one of these is a part of it, or inherits from it."""
        for each in lineage(types, self._index.at_hand):
            is_a_part = each in types and each.name == self.name and each not in self._namesakes
            if is_a_part or (self.name in each.bases and self.is_meant(self._index.file(each.path), ())):
                return True
        return False

    def is_left_visible(self, file: Outline, declared: list[Symbol]) -> bool:
        """What was made private is no longer there for others, but still is for its own file, package or module."""
        if not declared or any(each.is_public for each in declared):
            return False
        is_java_package = self.home.endswith(".java") and file.namespace == declared[0].namespace
        is_rust_module = self.home.endswith(".rs") and file.namespace[: len(self._scope)] == self._scope
        return file.path == self.home or is_java_package or is_rust_module

    def _is_meant(self, file: Outline, qualifier: Name) -> bool:
        if self._old_namespace is not None and self.declared and file.path == self.home:
            return False  # Its mentions of itself move along with it.
        imported = [each[:-1] for each in file.imports if each[-1] == (qualifier or [self.name])[0]]
        if file.path == self.home and not (qualifier or imported):
            return True
        if not qualifier and any(each.path == file.path and each.role != "extension" for each in self._namesakes):
            return False
        written = min(imported, default=()) + qualifier if platform_of(file.path) != "c_sharp" else qualifier
        own = self._reach(file, written, self._scope)
        others = [self._reach(file, written, each.full_name[:-1]) for each in self._namesakes]
        if own[0] != _UNSEEN:
            return all(own > other for other in others)
        # A global `using`, a prelude or a base may have brought it in. A plain word may as well be a library's.
        return not (written or others) and self.name[0].isupper() and len(words(self.name)) > 1

    def _reach(self, file: Outline, written: Name, scope: Name) -> tuple[int, int]:
        """How the file reaches a name in this scope, and then how near that is."""
        if written and written[0] in (*_RELATIVE, self._crate):
            return self._reach_in_a_crate(file, written, scope)
        if written[:1] == ("std",):
            return _UNSEEN, 0
        if written:
            return _SPELLED_OUT if _ends_alike(written, scope) else _UNSEEN, _shared(file.namespace, scope)
        scopes = [file.namespace, *(each.full_name for each in file.symbols if each.role == "type")]
        if any(each == scope or (self._is_guess and _ends_alike(each, scope)) for each in scopes):
            return _SAME_NAMESPACE, len(scope)
        opened = [each[:-1] if each[-1] == "*" else each for each in file.imports if each[-1] == "*" or self._nests]
        best = max((self._reach(file, each, scope) for each in opened if each), default=(_UNSEEN, 0))
        if best[0] > _SAME_CRATE:
            return min(best[0], _ALL_IMPORTED), best[1]
        is_enclosing = not scope or (self._nests and any(each[: len(scope)] == scope for each in scopes))
        return _ENCLOSING if is_enclosing else _UNSEEN, len(scope)

    def _reach_in_a_crate(self, file: Outline, written: Name, scope: Name) -> tuple[int, int]:
        """A module often passes on the names of those below it, and sometimes any other."""
        rest = tuple(part for part in written if part not in (*_RELATIVE, self._crate))
        if written[0] in ("self", "super"):
            # In a `mod tests`, `super` is the file's own module.
            starts = [file.namespace[: len(file.namespace) - written.count("super")], file.namespace]
        else:
            starts = [file.namespace[:1] if written[0] == "crate" else module_of(self.home)[:1]]
        modules = [start + rest for start in starts]
        if scope in modules:
            return _SPELLED_OUT, -modules.index(scope)
        if above := [module for module in modules if scope[: len(module)] == module]:
            return _PASSED_UP, len(above[-1]) - len(scope)
        is_a_module = all(part.islower() for part in rest)
        return _SAME_CRATE if is_a_module and modules[0][:1] == scope[:1] else _UNSEEN, _shared(modules[0], scope)

    @property
    def _nests(self) -> bool:
        """Whether code sees the namespaces around it, and an import brings in a whole one."""
        return platform_of(self.home) in ("c_sharp", "ruby")

    @property
    def _is_guess(self) -> bool:
        return self._old_namespace is None and not (self.declared or self._neighbours)

    @cached_property
    def _scope(self) -> Name:
        """Its namespace and outer types. If it is gone, that of its neighbours, or else the name of its folder."""
        if self._old_namespace is not None:
            return self._old_namespace
        if self.declared and self.declared[0].role != "extension":
            return self.declared[0].full_name[:-1]
        if self.home.endswith(".rs"):
            types = [each for each in self._index.declarations(self.name, self.home) if each.role == "type"]
            is_imported = any(each[-1] == self.name for each in self._index.file(self.home).imports)
            is_from_elsewhere = self.declared or (is_imported and self._is_an_owner)
            return types[0].namespace if types and is_from_elsewhere else module_of(self.home)
        folder = tuple(PurePosixPath(self.home).parent.name.split(".")[-1:])
        return (self._neighbours[0].namespace if self._neighbours else folder) + self._outer_types

    @cached_property
    def _neighbours(self) -> list[Symbol]:
        """The innermost types of its file, or of another in its folder."""
        beside = (path for path in self._index.snapshot.paths if dirname(path) == dirname(self.home))
        for path in (self.home, *sorted(path for path in beside if platform_of(path) == platform_of(self.home))[:3]):
            if symbols := [each for each in self._index.file(path).symbols if not (each.owner or each.is_local)]:
                named_as_file = [each for each in symbols if flat(each.name) == flat(PurePosixPath(path).stem)]
                return named_as_file or symbols[::-1]
        return []

    @cached_property
    def _namesakes(self) -> list[Symbol]:
        named = (each for each in self._index.declarations(self.name, self.home) if each.full_name[:-1] != self._scope)
        return [each for each in named if each.role not in ("extension", "reexport")]

    @cached_property
    def _crate(self) -> str:
        """What other crates call that of a Rust file."""
        for folder in upwards(dirname(self.home)) if self.home.endswith(".rs") else ():
            manifest = text_or_empty(self._index.snapshot, f"{folder}/Cargo.toml".lstrip("/"))
            if found := re.search(r'(?m)^name\s*=\s*"([\w-]+)"', manifest):
                return found[1].replace("-", "_")
        return ""


def _shared(one: Name, other: Name) -> int:
    return sum(a == b for a, b in zip(one, other, strict=False))


def _ends_alike(one: Name, other: Name) -> bool:
    return bool(one and other) and all(flat(a) == flat(b) for a, b in zip(one[::-1], other[::-1], strict=False))
