"""Reading commits and files: the user's, and those of the host that only our cache has."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from hivemind_helper.clone import git
from hivemind_helper.clone.location import CODE_CACHE, Clone
from hivemind_helper.code.content import MAX_BYTES, Content, as_text
from hivemind_helper.plan.member import slug

ContentOf = Callable[[str], Content | None]
_KEPT_CONTENTS = 100
_TIMEOUT = 30


class Changed(NamedTuple):
    """One file between two commits. A side that it is not on has an empty path and blob."""

    source: str
    path: str
    old: str
    new: str


class Step(NamedTuple):
    """A commit of the default branch, against the one before it."""

    commit: str
    files: list[Changed]


class Trees:
    def __init__(self, clone: Clone) -> None:
        self.clone, self._borrowed = clone, _cached_objects(clone)
        self._objects = git.user_objects(clone, self._borrowed)
        self._contents: dict[str, Content | None] = {}
        self._steps: dict[str, list[Changed]] = {}

    def close(self) -> None:
        """It can be used again, and then sees what the cache has fetched meanwhile."""
        self._objects.close()
        self._borrowed = _cached_objects(self.clone)
        self._objects = git.user_objects(self.clone, self._borrowed)

    def ask(self, *arguments: str, stdin: str = "", within: Clone | None = None) -> str:
        """`within` is the worktree whose HEAD is meant."""
        given, borrowed = stdin.encode(errors="replace"), _cached_objects(self.clone)
        arguments = ("--literal-pathspecs", *arguments)
        return git.ask(within or self.clone, *arguments, stdin=given, timeout=_TIMEOUT, borrowed=borrowed)

    def maybe(self, *arguments: str, within: Clone | None = None) -> str:
        """Empty where git says no."""
        try:
            return self.ask(*arguments, within=within).strip()
        except git.GitError as error:
            if git.NO_ANSWER in str(error):
                raise
            return ""

    def commit(self, name: str, within: Clone | None = None) -> str:
        """Empty if there is none. A round asks this more than anything else, so it starts no git where it can."""
        if not name or "\n" in name:
            return ""
        if within and within.root != self.clone.root:
            return self.maybe(
                "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}", within=within
            )
        if self._borrowed != _cached_objects(self.clone):
            self.close()
        with suppress(git.GitError, BrokenPipeError):
            return self._objects.find(f"{name}^{{commit}}", "commit", MAX_BYTES)[0]
        self.close()
        return ""

    def is_ancestor(self, older: str, newer: str) -> bool:
        if older == newer:
            return bool(self.commit(older))
        return bool(older and newer) and self.maybe("merge-base", older, newer) == older

    def ancestors_of(self, heads: Iterable[str], commits: Iterable[str]) -> set[str]:
        """Those of the commits that one of the heads has."""
        known, excluded = {*filter(self.commit, set(commits))}, [f"^{head}\n" for head in heads if head]
        if not (known and excluded):
            return set()
        listed = "".join([*(f"{commit}\n" for commit in known), *excluded])
        return known - set(self.ask("rev-list", "--stdin", stdin=listed).split())

    def text(self, blob: str) -> str | None:
        """None for one that is too large, or that a partial clone does not have."""
        with suppress(git.GitError):
            data = self._objects.read(blob, "blob", MAX_BYTES)
            return None if data is None else as_text(data)
        return None

    def missing(self, *commits: str) -> set[str]:
        """The blobs of these commits that a partial clone lacks."""
        rows = self.ask("rev-list", "--objects", "--missing=print", "--quiet", "--no-walk", *commits).split()
        return {row.removeprefix("?") for row in rows}

    def content(self, blob: str) -> Content | None:
        """An empty `blob` is a file that is not there."""
        if blob not in self._contents:
            if len(self._contents) > _KEPT_CONTENTS:
                del self._contents[next(iter(self._contents))]
            text = self.text(blob) if blob else None
            self._contents[blob] = None if blob and text is None else Content(text)
        return self._contents[blob]

    def blobs(self, commit: str, paths: Iterable[str]) -> dict[str, str]:
        wanted = sorted({path for path in paths if is_plain(path)})
        return self._listed(commit, wanted) if commit and wanted else {}

    def blobs_in(self, commit: str, folder: str) -> dict[str, str]:
        """`folder` ends with a slash, and the root is only that."""
        return self._listed(commit, [f"./{folder.lstrip('/')}"])

    def _listed(self, commit: str, paths: list[str]) -> dict[str, str]:
        rows = self.ask("ls-tree", "-z", commit, "--", *paths).split("\0")[:-1]
        return {path: row.split()[2] for row, _, path in (row.partition("\t") for row in rows) if row[:3] == "100"}

    def at(self, commit: str, paths: Iterable[str]) -> ContentOf:
        blobs = self.blobs(commit, paths)
        return lambda path: self.content(blobs.get(path, ""))

    def refs(self, prefix: str, *conditions: str) -> dict[str, str]:
        """Their commits by the rest of their names, the latest first."""
        listing = self.ask(
            "for-each-ref", "--sort=-committerdate", "--format=%(objectname) %(refname)", *conditions, prefix
        )
        return {
            name.removeprefix(prefix): oid for oid, _, name in (row.partition(" ") for row in listing.split("\n")[:-1])
        }

    def changed(self, old: str, new: str) -> list[Changed]:
        """Without `old`, every file is new."""
        if old == new:
            return []
        old = old or self.ask("hash-object", "-t", "tree", "--stdin").strip()
        return next(_parsed("\0" + self._diff("--no-commit-id", old, new))).files

    def versions(
        self, after: str, tip: str, limit: int, paths: Sequence[str] = (), by: str = ""
    ) -> dict[str, list[str]]:
        """The blobs that each file has had since that commit, the latest first. An empty one is its deletion.

        `by` is a person, whose commits alone then count.
        """
        found: dict[str, list[str]] = {}
        since = [f"^{after}"] if after else []
        rows = self.ask("log", f"-{limit}", "--format=%H %an", tip, *since, "--", *paths).split("\n")[:-1]
        commits = "".join(f"{row.split()[0]}\n" for row in rows if not by or slug(row.partition(" ")[2]) == by)
        options = "-r", "-z", "-m", "--root", "--stdin"
        for step in _parsed(self.ask("diff-tree", *options, "--", *paths, stdin=commits)) if commits else ():
            for file in step.files:
                found.setdefault(file.path or file.source, []).append(file.new)
        return {path: list(dict.fromkeys(blobs)) for path, blobs in found.items()}

    def _diff(self, *arguments: str, stdin: str = "") -> str:
        try:
            return self.ask("diff-tree", "-r", "-z", "-M", *arguments, stdin=stdin)
        except git.GitError:  # A partial clone lacks the files to compare.
            return self.ask("diff-tree", "-r", "-z", "-M100%", *arguments, stdin=stdin)

    def steps(self, after: str, tip: str, limit: int) -> list[Step]:
        """Oldest first. Without `after`, as far back as the limit allows."""
        since = [f"^{after}"] if (after := after and self.maybe("merge-base", after, tip)) else []
        rows = self.ask("rev-list", "--first-parent", "--parents", f"-{limit}", tip, *since).splitlines()
        if since and any(row.count(" ") > 1 for row in rows):
            # A plain `git pull` makes someone's own commits the first parents, though they lack what main had.
            later = set(self.ask("rev-list", "--ancestry-path", tip, *since).split())
            rows = [row for row in rows if row.split()[0] in later]
        pairs = [row.split()[:2] for row in reversed(rows)]
        if unread := "".join(f"{' '.join(pair)}\n" for pair in pairs if pair[0] not in self._steps):
            self._steps.update(_parsed(self._diff("-l200", "--root", "--always", "--stdin", stdin=unread)))
        return [Step(pair[0], self._steps.get(pair[0], [])) for pair in pairs]


def is_plain(path: str) -> bool:
    """Whether git can be asked about it. It may come from a teammate."""
    parts = set(path.split("/"))
    return path.isprintable() and "\ufffd" not in path and len(path) <= 300 and not parts & {"", ".", "..", ".git"}


def _parsed(output: str) -> Iterator[Step]:
    """Git's raw format. Links and submodules are not files."""
    fields, step = iter(output.split("\0")[:-1]), None
    for field in fields:
        if not field.startswith(":"):
            yield from [step] if step else []
            step = Step(field, [])
            continue
        old_mode, new_mode, old, new, status = field[1:].split()
        source = next(fields)
        path = next(fields) if status[0] in "RC" else source
        source, old = (source, old) if old_mode.startswith("100") else ("", "")
        path, new = (path, new) if new_mode.startswith("100") else ("", "")
        if step and (source or path):
            step.files.append(Changed(source, path, old, new))
    yield from [step] if step else []


def _cached_objects(clone: Clone) -> str:
    folder = clone.path(f"{CODE_CACHE}/objects")
    return folder if os.path.isdir(folder) else ""
