"""A snapshot's files as declarations, and following a name from one file to another."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.kinds import kind_of
from hivemind_helper.languages.limits import MAX_HOPS, MAX_SEARCHED, Unreadable, text_at
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.resolver import ModuleResolver, nearest

Files = Sequence[tuple[str, str]]  # each one's path before and after, empty on a side that it is not on


class Route(NamedTuple):
    router: str
    method: str
    path: str
    handler: Declaration


class Mount(NamedTuple):
    """One router put under another, as in `app.use("/api", users)`."""

    parent: str
    child: str
    prefix: str | None  # None if the text does not show it.
    replaces_own_prefix: bool = False


class ImportedName(NamedTuple):
    module: str  # as it is written
    name: str  # Empty for the whole module.


@dataclass
class ParsedFile:
    """One file. A member that is declared apart from its owner is listed by its whole key."""

    declarations: dict[str, Declaration] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)  # The text around what the grammar rejects.
    imports: dict[str, ImportedName] = field(default_factory=dict)
    routers: dict[str, str | None] = field(default_factory=dict)  # with their own prefixes
    routes: list[Route] = field(default_factory=list)
    mounts: list[Mount] = field(default_factory=list)
    path: str = ""


class Finder(Protocol):
    def __call__(self, path: str, name: str, only_imported: bool = False) -> Declaration | None:
        """The type that a name stands for in a file. May be Unreadable."""


class FilePair(NamedTuple):
    """The two sides of a file."""

    old: ParsedFile
    new: ParsedFile


class Reading(NamedTuple):
    """What a reader makes of the changed files of its kind."""

    pairs: list[FilePair]
    unread: list[tuple[str, str]]
    projects: "tuple[Project, Project] | None" = None  # before and after, with the files that they have parsed

    def find_old(self, path: str, name: str, only_imported: bool = False) -> Declaration | None:
        return self.projects[0].find(path, name, only_imported) if self.projects else None

    def find_new(self, path: str, name: str, only_imported: bool = False) -> Declaration | None:
        return self.projects[1].find(path, name, only_imported) if self.projects else None


class FileFormat(NamedTuple):
    """What a reader knows of one kind of file."""

    kind: str
    parse: Callable[[str, str], ParsedFile]  # from a path and its text
    resolver: type[ModuleResolver] | None = None  # if it has imports
    mounting: tuple[str, ...] = ()  # Any file that mounts a router has one of these.


class Project:
    """The files of one format in a snapshot, each parsed at most once."""

    def __init__(self, snapshot: Snapshot, format_: FileFormat) -> None:
        self.snapshot, self.format = snapshot, format_
        self._resolver = format_.resolver(snapshot) if format_.resolver else None
        self._files: dict[str, ParsedFile | None] = {}
        self._searches: dict[str, list[str]] = {}

    def file(self, path: str) -> ParsedFile:
        """Empty if it is not there. Raises Unreadable."""
        if path not in self._files:
            self._files[path] = None
            with suppress(Unreadable, RecursionError):
                text = text_at(self.snapshot, path)
                self._files[path] = _placed(self.format.parse(path, text) if text else ParsedFile(), path)
        if (file := self._files[path]) is None:
            raise Unreadable
        return file

    def containing(self, word: str) -> list[str]:
        if word not in self._searches:
            self._searches[word] = sorted(filter(self._is_own, self.snapshot.containing(word)))
        return self._searches[word]

    def matches(self, path: str, pattern: str) -> bool:
        with suppress(Unreadable):
            return bool(re.search(pattern, text_at(self.snapshot, path) or ""))
        return False

    def imported(self, importer: str, module: str, submodule: str = "") -> str:
        """Its file. Empty outside the project."""
        if not self._resolver:
            return ""
        if submodule:
            module = module.removesuffix(self._resolver.SEPARATOR) + self._resolver.SEPARATOR + submodule
        return next(filter(self._is_own, self._resolver.likely_files(importer, module)), "")

    def _is_own(self, path: str) -> bool:
        return kind_of(path) == self.format.kind

    def follow(self, path: str, name: str) -> tuple[str, str]:
        """Where a name, which may have dots, is defined, and as what. The path is empty outside the project."""
        for _ in range(MAX_HOPS):
            first, _, rest = name.partition(".")
            if not (path and (source := self.file(path).imports.get(first))):
                break
            if rest and source.name and (inner := self.imported(path, source.module, source.name)):
                path, name = inner, rest
            else:
                path, name = self.imported(path, source.module), ".".join(filter(None, (source.name, rest)))
                name = name or "default"
        return path, name

    def find(self, path: str, name: str, only_imported: bool = False) -> Declaration | None:
        """What no import explains is sought by its name: it may come through a `*`, or from the same Go package."""
        home, name = self.follow(path, name)
        if not home or not re.fullmatch(r"[\w.$]+", name):
            return None
        if found := self.file(home).declarations.get(name):
            return found if found.shape else None
        if only_imported:
            return None
        name = name.rpartition(".")[2]
        for other in nearest(self.containing(f" {name}"), home)[:MAX_SEARCHED]:
            defines = self.matches(other, rf"\b(class|interface|type|const|def|function) {re.escape(name)}\b")
            if defines and (found := self.file(other).declarations.get(name)) and found.shape and found.public:
                return found
        return None


def _placed(file: ParsedFile, path: str) -> ParsedFile:
    file.path = path
    for declaration in file.declarations.values():
        for part in (declaration, *declaration.members.values()):
            part.path = part.path or path
    return file


def read_each(before: Project, after: Project, files: Files) -> Reading:
    """An error that both sides have is taken for valid code which the grammar does not know."""
    reading = Reading([], [], (before, after))
    for source, path in files:
        try:
            old, new = before.file(source), after.file(path)
            if old.errors != new.errors:
                raise Unreadable
            reading.pairs.append(FilePair(old, new))
        except Unreadable:
            reading.unread.append((source, path))
    return reading


def read_files(format_: FileFormat, before: Snapshot, after: Snapshot, files: Files) -> Reading:
    return read_each(Project(before, format_), Project(after, format_), files)
