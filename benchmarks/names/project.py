"""The names that a project declares at one commit, from what the labeller sees in each file."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import PurePosixPath

from benchmarks.names.labeller import Labeller, Name
from hivemind_helper.code.trees import Trees

PRIVATE, LIMITED, PUBLIC = range(3)
_ACCESS = {"private": PRIVATE, "limited": LIMITED, "public": PUBLIC}
_NOT_THE_PRODUCT = re.compile(
    r"(^|/)([Tt]ests?|\w+Test|[^/]*\.\w*Tests?|testFixtures|spec|fixtures|resources|examples?|samples?|benches|vendor)/"
)


def is_product(path: str, ending: str) -> bool:
    return path.endswith(ending) and not _NOT_THE_PRODUCT.search(path)


def _rust_module(path: str, blobs: dict[str, str], trees: Trees) -> Name:
    """The crate's name, and the way from the folder of its `lib.rs` or `main.rs`."""
    file = PurePosixPath(path)

    def nearest(*names: str) -> PurePosixPath:
        return next((up for up in file.parents if any(str(up / name) in blobs for name in names)), file.parent)

    manifest = blobs.get(str(nearest("Cargo.toml") / "Cargo.toml"))
    crate = tomllib.loads((manifest and trees.text(manifest)) or "").get("package", {}).get("name", "crate")
    *folders, module = file.relative_to(nearest("lib.rs", "main.rs", "Cargo.toml")).with_suffix("").parts
    return crate, *folders, *([] if module in ("lib", "main", "mod") else [module])


def _shared_parts(one: Name, other: Name) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


class Project:
    def __init__(self, labeller: Labeller, trees: Trees, commit: str, ending: str) -> None:
        blobs = trees.every_blob(commit)
        self.blobs = {path: blob for path, blob in blobs.items() if path.endswith(ending)}
        self.kinds: dict[Name, str] = {}
        self.files: dict[Name, set[str]] = defaultdict(set)
        self._access: dict[Name, int] = {}
        self._bases: dict[Name, list[Name]] = defaultdict(list)
        self._types: dict[str, list[Name]] = defaultdict(list)  # By their last part.
        files = [
            (path, _rust_module(path, blobs, trees) if ending == ".rs" else (), labeller.read(blob))
            for path, blob in self.blobs.items()
            if is_product(path, ending)
        ]
        for _, module, parsed in files:
            for each in parsed.declared:
                if each.kind == "type":
                    self._types[each.name[-1]].append(module + each.name)
            for heir, base in parsed.bases:
                self._bases[module + heir].append(base)
        for path, module, parsed in files:
            for kind, name, access in parsed.declared:
                name = module + name
                if module and kind == "member":  # An `impl` may be in another module than its type.
                    name = (*(self._nearest(name[-2:-1], name) or name[:-1]), name[-1])
                self._add(kind, name, _ACCESS[access], path)

    def _add(self, kind: str, name: Name, access: int, path: str) -> None:
        """Overloads and the parts of a type share a name, which is as visible as the most visible of them."""
        self.files[name].add(path)
        self._access[name] = max(access, self._access.get(name, PRIVATE))
        if self.kinds.get(name) != "borrowed":
            self.kinds[name] = kind

    def _nearest(self, written: Name, seen_from: Name) -> Name | None:
        """Imports are not followed: of the types that end so, it is the one in the closest scope."""
        candidates = self._types.get(written[-1], []) if written else []
        fitting = [name for name in candidates if name[-len(written) :] == written and name != seen_from]
        return max(fitting, key=lambda name: (_shared_parts(name, seen_from), -len(name)), default=None)

    def _ancestors(self, heir: Name, seen: set[Name]) -> Iterator[Name]:
        for written in self._bases.get(heir, []):
            if (base := self._nearest(written, heir)) and base not in seen:
                seen.add(base)
                yield base
                yield from self._ancestors(base, seen)

    def foreign_bases(self, heir: Name) -> set[Name]:
        """Those from outside the project, which may hand down anything."""
        return {written for written in self._bases.get(heir, []) if not self._nearest(written, heir)}

    def inherited(self, name: Name) -> list[Name]:
        """The members of this name that its owner has from the project's other types."""
        above = [(*base, name[-1]) for base in self._ancestors(name[:-1], set())]
        return [member for member in above if self._access.get(member, PRIVATE) > PRIVATE]

    def access(self, name: Name) -> int:
        """No more than that of the types around it. A name that is not there is private."""
        own = max(self._access.get(each, PRIVATE) for each in (name, *self.inherited(name)))
        around = [name[:end] for end in range(1, len(name)) if self.kinds.get(name[:end]) == "type"]
        return min([own, *(self._access[owner] for owner in around)])
