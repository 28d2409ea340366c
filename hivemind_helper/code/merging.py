"""Git's own verdict on a merge. It is made in a scratch repository, so the user's is only read."""

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from posixpath import dirname
from typing import NamedTuple

from hivemind_helper.clone import files, git
from hivemind_helper.clone.git import GitError, ScratchRepository
from hivemind_helper.clone.location import Clone
from hivemind_helper.code.content import MAX_BYTES, as_text
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.trees import Changed, Trees, cached_objects, changes_in

_FIRST_GIT = (2, 38)  # with `merge-tree --write-tree`
UNION, WHOLE = "union", "binary"
Stages = dict[int, str]  # the blobs of a conflicted file: 1 at the base, 2 ours and 3 theirs


def git_can_merge() -> bool:
    return git.version() >= _FIRST_GIT


class Merge(NamedTuple):
    tree: str  # with markers where it conflicts
    conflicts: dict[str, Stages]  # by each file's name after the merge


class Merger:
    """For one look at a clone. What it writes, such as uncommitted work, is gone when it is closed."""

    def __init__(self, trees: Trees) -> None:
        self._trees, self._scopes = trees, dict[str, object]()
        self._scratch: ScratchRepository | None = None  # Most looks need none.

    def close(self) -> None:
        if self._scratch:
            self._scratch.close()
        self._scratch = None

    def _run(self, checkout: Clone, *arguments: str, stdin: str = "") -> str:
        self._scratch = self._scratch or ScratchRepository(self._trees.clone, cached_objects(self._trees.clone))
        return self._scratch.run(checkout.root, *arguments, stdin=stdin)

    def scope(self, checkout: Clone) -> tuple[object, object]:
        """What a verdict depends on, besides the code."""
        if checkout.root not in self._scopes:
            attributes = f"{checkout.root}/.gitattributes", f"{checkout.common_dir}/info/attributes"
            self._scopes[checkout.root] = [*map(files.read_bytes, attributes)], git.merge_settings(checkout)
        return self._trees.scope, self._scopes[checkout.root]

    def drivers(self, checkout: Clone, paths: Sequence[str]) -> dict[str, str]:
        """For the files that are not merged line by line: UNION, WHOLE, or the name of a program of the user's."""

        def ask_git(unknown: list[tuple[str, int]]) -> dict[tuple[str, int], str]:
            listed = "".join(f"{path}\0" for path, _ in unknown).encode(errors="replace")
            rows = git.ask(checkout, "check-attr", "-z", "--stdin", "merge", stdin=listed).split("\0")[:-1]
            return dict(zip(unknown, rows[2::3], strict=False))

        @cache
        def rules_in(folder: str) -> int:
            """Worktrees mostly have the same, and so share an answer."""
            above = rules_in(dirname(folder)) if folder else 0
            return zlib.crc32(files.read_bytes(f"{checkout.root}/{folder}/.gitattributes"), above)

        questions = [(path, rules_in(dirname(path))) for path in paths]
        topic = self._trees.clone.home, "driver", self.scope(checkout)[1]

        def one_by_one() -> dict[str, str]:
            answers = MEMORY.recall_each(topic, questions, ask_git)
            return {path: how for (path, _), how in answers.items() if how != "unspecified"}

        found = MEMORY.recall((topic, questions), one_by_one)
        programs = {key[6:-7] for key, _ in git.user_config(checkout) if key.endswith(".driver")} if found else set()
        known = {"unset": WHOLE, WHOLE: WHOLE, UNION: UNION} | {name: name for name in programs}
        return {path: known[how] for path, how in found.items() if how in known}

    def merge(self, checkout: Clone, ours: str, theirs: str) -> Merge:
        """As if it were run in that checkout, whose attributes count. Raises GitError if git cannot do it."""
        try:
            output = self._run(checkout, "merge-tree", "--write-tree", "-z", "--no-messages", ours, theirs)
        except GitError as error:  # It also fails when they conflict.
            if not (output := error.stdout):
                raise
        tree, *rows = output.split("\0")
        conflicts: dict[str, Stages] = {}
        for fields, _, path in (row.partition("\t") for row in rows if row):
            _, blob, stage = fields.split()
            # Where a file meets a folder of its name, git moves it aside.
            name = path.removesuffix(f"~{ours}").removesuffix(f"~{theirs}")
            conflicts.setdefault(name, {})[int(stage)] = blob
        return Merge(tree, conflicts)

    def commit(self, checkout: Clone, tree: str, parents: Sequence[str]) -> str:
        options = [word for parent in parents for word in ("-p", parent)]
        return self._run(checkout, "commit-tree", *options, "-m", "private", tree).strip()

    def with_files(self, checkout: Clone, head: str, paths: Sequence[str]) -> str:
        """A private commit on `head`, with these files as they are on the disk."""
        if not paths:
            return head
        self._run(checkout, "read-tree", head)
        deleted_first = sorted(paths, key=lambda path: os.path.lexists(f"{checkout.root}/{path}"))
        listed = "".join(f"{path}\0" for path in deleted_first)
        self._run(checkout, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listed)
        return self.commit(checkout, self._run(checkout, "write-tree", "--missing-ok").strip(), [head])

    def changed(self, checkout: Clone, ours: str, theirs: str) -> list[Changed]:
        """By `theirs` since the two parted. Either may be private."""
        return changes_in(self._run(checkout, "diff-tree", "-r", "-z", "-M", "--merge-base", ours, theirs))

    def text(self, checkout: Clone, blob: str) -> str | None:
        """Of a blob that may be private. None for a large one, and for a submodule's commit."""
        if (known := self._trees.text(blob)) is not None:
            return known
        with suppress(GitError):
            if int(self._run(checkout, "cat-file", "-s", blob)) <= MAX_BYTES:
                return as_text(self._run(checkout, "cat-file", "blob", blob).encode())
        return None

    def adds_nothing(self, commit: str, head: str) -> bool:
        """Whether that commit has all of a branch's work already, as after a squash."""

        def ask_git() -> bool:
            return self.merge(self._trees.clone, commit, head) == Merge(self._trees.tree_of(commit), {})

        return MEMORY.recall((self._trees.scope, "adds nothing", commit, head), ask_git)
