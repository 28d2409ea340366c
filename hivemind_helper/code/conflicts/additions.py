"""The names and routes that a line of work in reach seems to add, and the files that may define them again.

No parser runs here, and each version of a file is looked at once.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from hivemind_helper.clone.git import NO_ANSWER, GitError
from hivemind_helper.code.content import read_file
from hivemind_helper.code.diffs import MAX_FILES, is_generated
from hivemind_helper.code.lines import Line
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.trees import Changed, Trees, is_plain
from hivemind_helper.languages.kinds import LANGUAGES, is_source, language_of
from hivemind_helper.languages.marks import ROUTING_CALL, is_route, marks, may_be_one_route, namespace_of

Marks = dict[str, list[int]]
_MAX_NEIGHBOURS = 500  # files of one Go package, or with routes


class Addition(NamedTuple):
    path: str
    source: str  # its file's name at the base, or the same for a new file
    mark: str
    lines: list[int]  # all that have this mark now

    @property
    def namespaces(self) -> set[str]:
        """Where it may meet another."""
        return {language_of(self.path)} if is_route(self.mark) else {*map(namespace_of, (self.path, self.source))}

    def may_be(self, mark: str) -> bool:
        return is_route(mark) and may_be_one_route(self.mark, mark) if is_route(self.mark) else mark == self.mark


def is_read(path: str) -> bool:
    return bool(language_of(path)) and is_plain(path) and not is_generated(path)


class Additions:
    """Against its base, in these `paths`."""

    def __init__(self, line: Line, paths: Collection[str]) -> None:
        self._line, self._trees, self._paths = line, line.trees, paths

    @cached_property
    def all(self) -> list[Addition]:
        def work_out() -> list[tuple[str, str, str, list[int]]]:
            return [(*each,) for each in self._in(lambda path: True)]

        return [Addition(*each) for each in self._line.recall(("additions", sorted(self._paths)), work_out)]

    def within(self, namespaces: Collection[str]) -> list[Addition]:
        """No other file is read."""

        def is_near(path: str) -> bool:
            return namespace_of(path) in namespaces or (language_of(path) in namespaces and is_source(path))

        if not any(map(is_near, self._paths)):
            return []
        return self.all if self._line.checkout else self._in(is_near)

    def _in(self, is_wanted: Callable[[str], bool]) -> list[Addition]:
        line, trees = self._line, self._trees
        changed = {each.path: each for each in trees.changed(line.base, line.head) if each.path}
        uncommitted = [path for path in line.uncommitted if path not in changed and is_read(path)]
        uncommitted = sorted(uncommitted, key=line.strays.__contains__)[:MAX_FILES]
        blobs = trees.blobs(line.base, uncommitted)
        changed |= {path: Changed(path, path, blobs.get(path, ""), "") for path in uncommitted}
        files = [each for path, each in changed.items() if path in self._paths and is_read(path)]
        found = []
        for source, path, old, new in [e for e in files if is_wanted(e.path) or is_wanted(e.source)][:_MAX_NEIGHBOURS]:
            before, now = _marks_in(trees, path, old), self._marks_now(path, new)
            added = (mark for mark, lines in now.items() if len(lines) > len(before.get(mark, ())))
            found += [Addition(path, source or path, mark, now[mark]) for mark in added]
        return found

    def _marks_now(self, path: str, blob: str) -> Marks:
        if path not in self._line.uncommitted:
            return _marks_in(self._trees, path, blob)
        with suppress(ValueError):  # It is too large, or no plain file.
            text = read_file(self._line.root, path) or ""
            return MEMORY.recall(("marks of a text", path, text), lambda: marks(path, text))
        return {}

    def repeated(self) -> list[tuple[Addition, set[str]]]:
        """Those that the line may now have twice, each with the files that have it."""
        additions = self.all
        spaces = {space for each in additions for space in each.namespaces if space in LANGUAGES or space[-1] == "/"}
        neighbours = {space: self._neighbours(space) for space in spaces}
        found = []
        for each in additions:
            near = {path: held for space in each.namespaces & spaces for path, held in neighbours[space].items()}
            others = {path for path, held in near.items() if _has(held, each, path == each.path)}
            if others or each.lines[1:]:
                found.append((each, {each.path, *others}))
        return found

    def _neighbours(self, namespace: str) -> dict[str, Marks]:
        """The files of a Go package, or for a language those that may have routes."""
        line, trees = self._line, self._trees
        changed = [each.path for each in self.all if namespace in each.namespaces]
        if namespace in LANGUAGES:
            blobs = trees.blobs(line.head, [*_with_routes(trees, line.head, namespace), *changed])
        else:
            blobs = {p: blob for p, blob in trees.blobs_in(line.head, namespace).items() if language_of(p) == "go"}
        paths = dict.fromkeys([*changed, *list(blobs)[:_MAX_NEIGHBOURS]])
        return {path: self._marks_now(path, blobs.get(path, "")) for path in paths}


def _has(held: Marks, addition: Addition, is_its_file: bool) -> bool:
    """Whether a file has another mark that may be the same thing."""
    if not is_route(addition.mark):
        return not is_its_file and addition.mark in held
    return any(addition.may_be(mark) for mark in held if not (is_its_file and mark == addition.mark))


def _marks_in(trees: Trees, path: str, blob: str) -> Marks:
    return MEMORY.recall(("marks", path, blob), lambda: marks(path, trees.text(blob) or "")) if blob else {}


def _with_routes(trees: Trees, commit: str, language: str) -> list[str]:
    def ask_git() -> list[str]:
        options = "-z", "-l", "-I", "-E", "--no-textconv", "--no-recurse-submodules", "--no-color"
        # A path that is on the next line cannot be seen here, so the end of the line counts too.
        pattern = ROUTING_CALL + """(path *= *)?(["'`]([A-Z]+ +)?["'`/]|[[:space:]]*$)"""
        try:
            found = trees.ask("grep", *options, "-e", pattern, commit, "--")
        except GitError as error:  # It also fails when nothing matches, and on a partial clone's missing files.
            if NO_ANSWER in str(error):
                raise
            found = error.stdout
        return [path for row in found.split("\0") if is_read(path := row.partition(":")[2]) and is_source(path)]

    paths = MEMORY.recall((trees.scope, "with routes", commit), ask_git) if commit else []
    return [path for path in paths if language_of(path) == language][:_MAX_NEIGHBOURS]


def not_inherited(trees: Trees, additions: Iterable[Addition], commits: Iterable[str]) -> Iterator[Addition]:
    """Those that none of these commits has already."""
    additions = list(additions)
    paths = {path for each in additions for path in (each.path, each.source)}
    versions: list[Mapping[str, str]] = [trees.blobs(commit, paths) for commit in commits]
    for each in additions:
        earlier = (_marks_in(trees, each.path, at.get(each.path) or at.get(each.source, "")) for at in versions)
        if all(len(each.lines) > len(held.get(each.mark, ())) for held in earlier):
            yield each
