"""The commits that changed one schema."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.changes.history import Revision
from hivemind_helper.code.parser_process import Commit
from hivemind_helper.code.trees import Trees
from hivemind_helper.hive import find_clone


def revisions_of(checkout: Path, paths: list[str], most: int) -> Iterator[Revision]:
    """The latest first, without merges, each with only its files under these paths."""
    trees = Trees(find_clone(str(checkout)))
    for commit in trees.ask("rev-list", "--no-merges", "--min-parents=1", f"-{most}", "HEAD", "--", *paths).split():
        parent = trees.ask("rev-parse", f"{commit}^").strip()
        files = [(each.source, each.path) for each in trees.changed(parent, commit)]
        own = [pair for pair in files if any(path.startswith(tuple(paths)) for path in pair)]
        yield Revision(commit[:8], Commit(trees, parent), Commit(trees, commit), own)
