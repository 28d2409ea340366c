"""The parsers' own process: it answers one question of parsing.py, about a commit or a work tree."""

import gc
import json
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property
from typing import Any

from hivemind_helper.clone import files, git
from hivemind_helper.clone.location import locate
from hivemind_helper.code.content import read_file
from hivemind_helper.code.diffs import unfiltered
from hivemind_helper.code.trees import Trees, is_plain
from hivemind_helper.languages.records import Query, Snapshot

_NOT_THE_PROJECTS = ("node_modules", ".venv", "site-packages")
_SAVING_SECONDS = 0.5


def _own(paths: Sequence[str]) -> list[str]:
    return [path for path in paths if is_plain(path) and set(path.split("/")).isdisjoint(_NOT_THE_PROJECTS)]


def _search(trees: Trees, word: str, *where: str) -> list[str]:
    options = "-z", "-l", "-I", "-i", "-F", "--no-textconv", "--no-recurse-submodules", "--no-color"
    try:
        return trees.ask("grep", *options, "-e", word, *where, "--").split("\0")[:-1]
    except git.GitError as error:  # It also fails when nothing matches, and on a partial clone's missing files.
        if git.NO_ANSWER in str(error):
            raise
        return error.stdout.split("\0")[:-1]


class Commit:
    """An empty name stands for no files at all."""

    def __init__(self, trees: Trees, commit: str) -> None:
        self._trees, self._commit = trees, commit

    @cached_property
    def _blobs(self) -> dict[str, str]:
        return self._trees.every_blob(self._commit)

    @cached_property
    def paths(self) -> list[str]:
        return _own(list(self._blobs))

    def read(self, path: str) -> str | None:
        text = self._trees.text(self._blobs[path]) if path in self._blobs else None
        if text is None and path in self._blobs:
            raise ValueError(path)
        return text

    def containing(self, word: str) -> list[str]:
        found = _search(self._trees, word, self._commit) if self._commit else []
        return _own([name.partition(":")[2] for name in found])


class Disk:
    """The worktree of these `trees`, without what git ignores."""

    def __init__(self, trees: Trees, head: Commit | None = None, uncommitted: Sequence[str] = ()) -> None:
        """A file of `head` that is missing, but not `uncommitted`, was left out by a sparse checkout."""
        self._trees, self._head, self._uncommitted = trees, head, set(uncommitted)

    @cached_property
    def paths(self) -> list[str]:
        listing = self._trees.ask("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return _own(list(dict.fromkeys(listing.split("\0")[:-1])))

    def read(self, path: str) -> str | None:
        root = self._trees.clone.root
        if (text := read_file(root, path)) == "":  # An editor empties a file just before it writes it.
            age = time.time() - files.modified(f"{root}/{path}")
            if 0 <= age < _SAVING_SECONDS:
                time.sleep(_SAVING_SECONDS - age)
                text = read_file(root, path)
        return self._head.read(path) if text is None and self._head and path not in self._uncommitted else text

    def containing(self, word: str) -> list[str]:
        return _own(_search(self._trees, word, "--untracked"))


class Shareable(Disk):
    """For what teammates are told. An ignored or filtered file reads as it was committed, if it was."""

    def __init__(self, trees: Trees, head: Commit, uncommitted: Sequence[str], compared: Sequence[str]) -> None:
        super().__init__(trees, head, uncommitted)
        self._committed, self._open = head, {*compared, *unfiltered(trees.clone, uncommitted)}

    def read(self, path: str) -> str | None:
        return super().read(path) if path in self._open else self._committed.read(path)


class Patched:
    """A commit with other texts for some files, such as those that a merge would give. None is a file that is gone."""

    def __init__(self, commit: Commit, texts: Mapping[str, str | None]) -> None:
        self._commit, self._texts = commit, texts

    @cached_property
    def paths(self) -> list[str]:
        kept = (path for path in self._commit.paths if path not in self._texts)
        return [*kept, *(path for path, text in self._texts.items() if text is not None)]

    def read(self, path: str) -> str | None:
        return self._texts[path] if path in self._texts else self._commit.read(path)

    def containing(self, word: str) -> list[str]:
        kept = (path for path in self._commit.containing(word) if path not in self._texts)
        return [*kept, *(path for path, text in self._texts.items() if word.lower() in (text or "").lower())]


def main() -> None:
    gc.disable()
    question = json.load(sys.stdin)
    signal.alarm(question["seconds"] + 1)  # Whoever asked may have been killed meanwhile.
    json.dump(answer(question), sys.stdout)


def answer(question: dict[str, Any]) -> object:
    clone = locate(question["root"])
    if clone is None:
        sys.exit("the worktree is gone")
    with closing(Trees(clone)) as trees:
        head, uncommitted = Commit(trees, question["head"]), question["uncommitted"]
        if "defined_in" in question:
            return _definitions(Patched(head, question["texts"]), question["defined_in"])
        if "queries" in question:
            project = head if uncommitted is None else Disk(trees, head, uncommitted)
            return _uses(project, question["queries"], question["within"])
        compared = [path for _, path in question["files"]]
        project = head if uncommitted is None else Shareable(trees, head, uncommitted, compared)
        return _changes(Commit(trees, question["base"]), project, question["files"])


def _uses(project: Snapshot, queries: list[list[Any]], within: list[str] | None) -> object:
    from hivemind_helper.languages.infer.search import Search

    search = Search(project)
    return [search.uses(Query(*query), within) for query in queries]


def _definitions(project: Snapshot, paths: list[str]) -> object:
    from hivemind_helper.languages.compare.definitions import definitions

    return definitions(project, paths)


def _changes(before: Snapshot, after: Snapshot, files: list[list[str]]) -> object:
    from hivemind_helper.languages.compare.changes import compare

    pairs = [(_if_there(before, source), _if_there(after, path)) for source, path in files]
    return compare(before, after, [pair for pair in pairs if any(pair)])


def _if_there(project: Snapshot, path: str) -> str:
    with suppress(ValueError):
        if not path or project.read(path) is None:
            return ""
    return path
