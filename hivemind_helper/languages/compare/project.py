"""Reading a snapshot's files within the limits, and following a name from one file to another."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from itertools import accumulate

from hivemind_helper.languages.compare.declarations import Declaration, FilePair, Files, ParsedFile, Reading, Unreadable
from hivemind_helper.languages.kinds import kind_of
from hivemind_helper.languages.records import Snapshot

MAX_CHARACTERS = 500_000
MAX_MEAN_LINE = 500  # Longer lines are minified.
MAX_NESTING = 100
MAX_HOPS = 8  # from import to import, from a type to its base, or from a router to its parent
MAX_SEARCHED = 30  # files that are opened to find one thing
Parse = Callable[[str, str], ParsedFile]


def text_at(snapshot: Snapshot, path: str) -> str | None:
    try:
        text = snapshot.read(path) if path else None
    except ValueError as error:
        raise Unreadable from error
    return text and text.replace("\r\n", "\n")


def check_limits(text: str, characters: int = MAX_CHARACTERS) -> None:
    if len(text) > min(characters, MAX_MEAN_LINE * (text.count("\n") + 10)):
        raise Unreadable
    steps = (1 if bracket in "([{" else -1 for bracket in re.findall(r"[][(){}]", text))
    if max(accumulate(steps), default=0) > MAX_NESTING:
        raise Unreadable


def nearest(paths: Iterable[str], to: str) -> list[str]:
    return sorted(paths, key=lambda path: (-posixpath.commonprefix([path, to]).count("/"), len(path), path))


def module_name(path: str) -> str:
    """As an import names it."""
    return re.sub(r"(/(index|__init__))?(\.d)?\.\w+$", "", f"/{path}")


class Project:
    """The files of one kind in a snapshot, each parsed at most once."""

    def __init__(self, snapshot: Snapshot, kind: str, parse: Parse) -> None:
        self.snapshot, self.kind, self._parse = snapshot, kind, parse
        self._modules: dict[str, ParsedFile | None] = {}
        self._searches: dict[str, list[str]] = {}

    def module(self, path: str) -> ParsedFile:
        if path not in self._modules:
            self._modules[path] = None
            with suppress(Unreadable, RecursionError):
                text = text_at(self.snapshot, path)
                self._modules[path] = placed(self._parse(path, text) if text else ParsedFile(), path)
        if (module := self._modules[path]) is None:
            raise Unreadable
        return module

    def containing(self, word: str) -> list[str]:
        if word not in self._searches:
            self._searches[word] = sorted(p for p in self.snapshot.containing(word) if kind_of(p) == self.kind)
        return self._searches[word]

    def has(self, path: str, pattern: str) -> bool:
        with suppress(Unreadable):
            return bool(re.search(pattern, text_at(self.snapshot, path) or ""))
        return False

    @cached_property
    def _by_last_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.snapshot.paths:
            found[module_name(path).rpartition("/")[2]].append(path)
        return found

    def _imported(self, path: str, module: str) -> str:
        is_relative = module.startswith(".")
        name = posixpath.normpath(posixpath.join("/", posixpath.dirname(path) if is_relative else "", module))
        name = name.removesuffix("/index").rstrip("/")
        fits = str.__eq__ if is_relative else str.endswith
        found = [p for p in self._by_last_name.get(name.rpartition("/")[2], []) if fits(module_name(p), name)]
        return next((other for other in nearest(found, path) if kind_of(other) == self.kind), "")

    def follow(self, path: str, name: str) -> tuple[str, str]:
        """Where a name, which may have dots, is defined, and as what. The path is empty outside the project."""
        for _ in range(MAX_HOPS):
            first, _, rest = name.partition(".")
            if not (path and (source := self.module(path).imports.get(first))):
                break
            if rest and source.name and (inner := self._imported(path, f"{source.module}/{source.name}")):
                path, name = inner, rest
            else:
                path, name = self._imported(path, source.module), ".".join(filter(None, (source.name, rest)))
                name = name or "default"
        return path, name

    def find(self, path: str, name: str) -> Declaration | None:
        """What no import explains is sought by its name: it may come through a `*`, or from the same Go package."""
        home, name = self.follow(path, name)
        if not home or not re.fullmatch(r"[\w.$]+", name):
            return None
        if found := self.module(home).declarations.get(name):
            return found if found.shape else None
        name = name.rpartition(".")[2]
        for other in nearest(self.containing(f" {name}"), home)[:MAX_SEARCHED]:
            defines = self.has(other, rf"\b(class|interface|type|const|def|function) {re.escape(name)}\b")
            if defines and (found := self.module(other).declarations.get(name)) and found.shape and found.public:
                return found
        return None


def placed(module: ParsedFile, path: str) -> ParsedFile:
    module.path = path
    for declaration in module.declarations.values():
        for part in (declaration, *declaration.members.values()):
            part.path = part.path or path
    return module


def is_emptied(before: Snapshot, after: Snapshot, source: str, path: str) -> bool:
    """An editor empties a file just before it writes it."""
    old, new = text_at(before, source), text_at(after, path)
    return new is not None and not new.strip() and bool(old and old.strip())


def read_each(before: Project, after: Project, files: Files) -> Reading:
    """An error that both sides have is taken for valid code which the grammar does not know."""
    reading = Reading([], [], before.find, after.find)
    for source, path in files:
        try:
            old, new = before.module(source), after.module(path)
            if old.errors != new.errors or is_emptied(before.snapshot, after.snapshot, source, path):
                raise Unreadable
            reading.edits.append(FilePair(old, new))
        except Unreadable:
            reading.unread.append((source, path))
    return reading


def read_with(kind: str, parse: Parse, before: Snapshot, after: Snapshot, files: Files) -> Reading:
    return read_each(Project(before, kind, parse), Project(after, kind, parse), files)
