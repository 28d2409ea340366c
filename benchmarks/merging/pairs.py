"""CooperBench's pairs of features, as the files that each agent is to write."""

import tempfile
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from benchmarks.conflicts import playing
from benchmarks.conflicts.cooperbench import Task
from benchmarks.conflicts.playing import git, run


class Feature(NamedTuple):
    key: str
    title: str
    files: dict[str, bytes | None]  # after its reference patch. None for one that it deletes.


class Pair(NamedTuple):
    task: Task
    features: tuple[Feature, Feature]
    conflicts: bool  # by git

    @property
    def name(self) -> str:
        return " ".join([self.task.name, *(feature.key for feature in self.features)])


def blob(root: Path, name: str) -> bytes | None:
    found = run(root, "cat-file", "blob", name)
    return None if found.returncode else found.stdout


def added_lines(old: bytes | None, new: bytes | None) -> set[bytes]:
    return set((new or b"").split(b"\n")) - set((old or b"").split(b"\n"))


def pairs_of(task: Task) -> Iterator[Pair]:
    """Those whose patches apply."""
    with tempfile.TemporaryDirectory(prefix="hivemind-") as folder:
        root, features = Path(folder), list[Feature]()
        git(root, "init", "--quiet", "--initial-branch=main")
        task.commit_base(root)
        for number in task.patches:
            git(root, "switch", "--quiet", "--create", key := f"feature{number}", "main")
            if task.commit_feature(root, number):
                files = {path: blob(root, f"{key}:{path}") for path in sorted(playing.changed(root, "main", key))}
                features.append(Feature(key, task.title(number), files))
        for one, other in combinations(features, 2):
            yield Pair(task, (one, other), bool(playing.conflicted(root, one.key, other.key)))
