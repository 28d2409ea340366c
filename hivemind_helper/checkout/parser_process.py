"""The short-lived process that parses: one question on standard input, and its answer on standard output."""

import gc
import json
import signal
import sys
from contextlib import closing, suppress
from typing import Any

from hivemind_helper.checkout.snapshots import Commit, Disk, Shareable
from hivemind_helper.checkout.trees import Trees
from hivemind_helper.interfaces.records import Query, Snapshot
from hivemind_helper.local.clone import locate


def main() -> None:
    gc.disable()
    question = json.load(sys.stdin)
    signal.alarm(question["seconds"] + 1)  # Whoever asked may have been killed meanwhile.
    clone = locate(question["root"])
    if clone is None:
        sys.exit("the worktree is gone")
    with closing(Trees(clone)) as trees:
        head, uncommitted = Commit(trees, question["head"]), question["uncommitted"]
        if "queries" in question:
            project = head if uncommitted is None else Disk(trees, head, uncommitted)
            answer = _uses(project, question["queries"], question["within"])
        else:
            compared = [path for _, path in question["files"]]
            project = head if uncommitted is None else Shareable(trees, head, uncommitted, compared)
            answer = _changes(Commit(trees, question["base"]), project, question["files"])
    json.dump(answer, sys.stdout)


def _uses(project: Snapshot, queries: list[list[Any]], within: list[str] | None) -> object:
    from hivemind_helper.uses.search import Search

    search = Search(project)
    return [search.uses(Query(*query), within) for query in queries]


def _changes(before: Snapshot, after: Snapshot, files: list[list[str]]) -> object:
    from hivemind_helper.interfaces.comparison import compare

    pairs = [(_if_there(before, source), _if_there(after, path)) for source, path in files]
    return compare(before, after, [pair for pair in pairs if any(pair)])


def _if_there(project: Snapshot, path: str) -> str:
    with suppress(ValueError):
        if not path or project.read(path) is None:
            return ""
    return path
