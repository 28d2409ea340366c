"""Reading commits and files: the user's, and those of the host that only our cache has."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from hivemind_helper.clone import files, git
from hivemind_helper.clone.location import CODE_CACHE, Clone
from hivemind_helper.code.content import MAX_BYTES, Content, as_text, holds, paths_of
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.plan.member import slug
from hivemind_helper.plan.operation import Trace
from hivemind_helper.plan.wording import head_of

ContentOf = Callable[[str], Content | None]
_KEPT_CONTENTS = 100
_TIMEOUT = 30
MAX_PATHSPECS = 1000  # More might not fit on a command line.


class Changed(NamedTuple):
    """One file between two commits. A side that it is not on has an empty path and blob."""

    source: str
    path: str
    old: str
    new: str


class TrunkCommit(NamedTuple):
    """A commit of the default branch, against the one before it."""

    commit: str
    files: list[Changed]


class LogEntry(NamedTuple):
    commit: str
    parents: list[str]
    time: int
    author: str
    written: int = 0  # its author's date

    @property
    def origin(self) -> tuple[str, int]:
        """What stays the same when it is amended or rebased."""
        return self.author, self.written


class Trees:
    """For one look at a clone. Commits and blobs are given by their full ids, unless a method takes a `name`."""

    def __init__(self, clone: Clone) -> None:
        self.clone, self._borrowed = clone, cached_objects(clone)
        self._objects = git.user_objects(clone, self._borrowed)
        self._contents: dict[str, Content | None] = {}
        self._refs: dict[str, str] | None = None

    def close(self) -> None:
        """It can be used again, and then sees what has been fetched meanwhile."""
        self._objects.close()
        self._borrowed, self._refs = cached_objects(self.clone), None
        self._objects = git.user_objects(self.clone, self._borrowed)

    def ask(self, *arguments: str, stdin: str = "") -> str:
        given, borrowed = stdin.encode(errors="replace"), cached_objects(self.clone)
        return git.ask(self.clone, "--literal-pathspecs", *arguments, stdin=given, timeout=_TIMEOUT, borrowed=borrowed)

    def maybe(self, *arguments: str) -> str:
        """Empty where git says no."""
        with _unless_git_says_no():
            return self.ask(*arguments).strip()
        return ""

    @property
    def scope(self) -> object:
        """What an answer about object ids also depends on: where history is cut or replaced, and our cache."""
        paths = [f"{self.clone.common_dir}/{name}" for name in ("shallow", "info/grafts", "refs/replace")]
        return self.clone.common_dir, [*map(files.modified, [*paths, self.clone.path(f"{CODE_CACHE}/HEAD")])]

    def recall(self, *arguments: str, stdin: str = "") -> str:
        """As `ask`, for a command that names no ref and reads no worktree. Git is asked only once."""
        return MEMORY.recall((self.scope, arguments, stdin), lambda: self.ask(*arguments, stdin=stdin))

    def commit(self, name: str) -> str:
        """Its id. Empty if there is none."""
        if not name or "\n" in name:
            return ""
        if self._borrowed != cached_objects(self.clone):
            self.close()
        with suppress(git.GitError, BrokenPipeError):
            return self._objects.find(f"{name}^{{commit}}", "commit", MAX_BYTES)[0]
        self.close()
        return ""

    @property
    def is_shallow(self) -> bool:
        return os.path.exists(f"{self.clone.common_dir}/shallow")

    def has_object(self, oid: str) -> bool:
        with suppress(git.GitError):
            return bool(self._objects.type_of(oid))
        return False

    def time_of(self, commit: str) -> int:
        """Zero if we do not have it."""
        found = re.search(rb"\ncommitter .* (\d+) [+-]\d+\n", self._header(commit))
        return max(1, int(found[1])) if found else 0

    def tree_of(self, commit: str) -> str:
        return self._header(commit).partition(b"\n")[0].removeprefix(b"tree ").decode()

    def _header(self, commit: str) -> bytes:
        return (self.commit(commit) and self._objects.read(commit, "commit", MAX_BYTES)) or b""

    def head(self, checkout: Clone) -> str:
        if checkout.root == self.clone.root:
            return self.commit("HEAD")
        return self.commit(head_of(checkout.worktree))

    def refs(self, prefix: str) -> dict[str, str]:
        """Local or remote branches: their commits by the rest of their names, the latest first."""
        if self._refs is None:
            options = "--sort=-committerdate", "--format=%(refname) %(objectname)"
            rows = self.ask("for-each-ref", *options, "refs/heads/", "refs/remotes/").split("\n")[:-1]
            self._refs = dict(row.split(" ") for row in rows)
        return {name.removeprefix(prefix): tip for name, tip in self._refs.items() if name.startswith(prefix)}

    def log(self, *conditions: str) -> list[LogEntry]:
        """Empty where git says no."""
        with _unless_git_says_no():
            return self._log(*conditions)
        return []

    def _log(self, *conditions: str) -> list[LogEntry]:
        output = self.recall("log", "--no-follow", "--no-textconv", "--format=%H\t%P\t%ct\t%at\t%an", *conditions)
        rows = (row.split("\t", 4) for row in output.split("\n")[:-1])
        return [
            LogEntry(commit, parents.split(), int(time or 0), author, int(written or 0))
            for commit, parents, time, written, author in rows
        ]

    def merge_base(self, *commits: str) -> str:
        with _unless_git_says_no():
            return self.recall("merge-base", *commits).strip()
        return ""

    def is_ancestor(self, older: str, newer: str) -> bool:
        if older == newer:
            return bool(self.commit(older))
        return bool(older and newer) and self.merge_base(older, newer) == older

    def containing(self, commit: str, tips: Iterable[str]) -> set[str]:
        """Those of the tips that have this commit."""
        others = set(tips)
        later = self.rev_list(others - {commit}, [commit], "--ancestry-path")
        return others & {commit, *later}

    def rev_list(self, tips: Iterable[str], without: Iterable[str], *options: str) -> list[str]:
        """Git's rows for the commits that the tips have, and those `without` do not."""
        wanted, excluded = (sorted(set(commits) - {""}) for commits in (tips, without))
        listed = "".join(f"{commit}\n" for commit in (*wanted, *(f"^{commit}" for commit in excluded)))
        return self.recall("rev-list", *options, "--stdin", stdin=listed).splitlines() if wanted else []

    def ancestors_of(self, heads: Iterable[str], commits: Iterable[str]) -> set[str]:
        """Those of the commits that one of the heads has."""
        known, tips = set(filter(self.commit, set(commits))), set(heads) - {""}
        return known - set(self.rev_list(known - tips, tips)) if tips else set()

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
        """By path, for those that it has."""
        wanted = sorted({path for path in paths if is_plain(path)})
        if commit and len(wanted) > MAX_PATHSPECS:
            every = self.every_blob(commit)
            return {path: every[path] for path in wanted if path in every}
        return self._listed(commit, wanted) if commit and wanted else {}

    def blobs_in(self, commit: str, folder: str) -> dict[str, str]:
        """`folder` ends with a slash, and the root is only that."""
        return self._listed(commit, [f"./{folder.lstrip('/')}"])

    def every_blob(self, commit: str) -> dict[str, str]:
        return self._listed(commit, [], "-r") if commit else {}

    def _listed(self, commit: str, paths: list[str], *options: str) -> dict[str, str]:
        """Plain files only."""
        rows = self.recall("ls-tree", "-z", *options, commit, "--", *paths).split("\0")[:-1]
        return {path: row.split()[2] for row, _, path in (row.partition("\t") for row in rows) if row[:3] == "100"}

    def at(self, commit: str, paths: Iterable[str]) -> ContentOf:
        blobs = self.blobs(commit, paths)
        return lambda path: self.content(blobs.get(path, ""))

    def has(self, commit: str, traces: Sequence[Trace]) -> bool:
        """Whether those edits are in this commit's files."""
        return holds(self.at(commit, paths_of(traces)), traces)

    def changed(self, old: str, new: str) -> list[Changed]:
        """Without `old`, every file is new."""
        if old == new:
            return []
        old = old or self.recall("hash-object", "-t", "tree", "--stdin").strip()
        return changes_in(self._diff(old, new))

    def paths_changed(self, old: str, new: str) -> dict[str, bool]:
        """Whether each is still there. Unlike `changed`, it has links and submodules, and reads no file."""
        if old == new or not old:
            return dict.fromkeys(self.every_blob(new), True) if new != old else {}
        fields = self.recall("diff-tree", "-r", "-z", "--name-status", old, new).split("\0")
        return {path: status != "D" for status, path in zip(fields[::2], fields[1::2], strict=False)}

    def renames(self, old: str, new: str) -> dict[str, str]:
        """The new names, by the old."""
        found = changes_in(self._diff("--diff-filter=R", old, new)) if old and new and old != new else []
        return {each.source: each.path for each in found}

    def versions(
        self, after: str, tip: str, limit: int, paths: Sequence[str] = (), by: str = ""
    ) -> dict[str, list[str]]:
        """The blobs that each file has had since that commit, the latest first. An empty one is its deletion.

        `by` is a person, whose commits alone then count.
        """
        found: dict[str, list[str]] = {}
        log = self._log(f"-{limit}", tip, *excluding(after), "--", *paths)
        commits = "".join(f"{entry.commit}\n" for entry in log if not by or slug(entry.author) == by)
        options = "-r", "-z", "-m", "--root", "--stdin"
        for step in _parsed(self.recall("diff-tree", *options, "--", *paths, stdin=commits)) if commits else ():
            for file in step.files:
                found.setdefault(file.path or file.source, []).append(file.new)
        return {path: list(dict.fromkeys(blobs)) for path, blobs in found.items()}

    def _diff(self, *arguments: str, stdin: str = "") -> str:
        try:
            return self.recall("diff-tree", "-r", "-z", "-M", *arguments, stdin=stdin)
        except git.GitError:  # A partial clone lacks the files to compare.
            return self.recall("diff-tree", "-r", "-z", "-M100%", *arguments, stdin=stdin)

    def steps(self, after: str, tip: str, limit: int) -> list[TrunkCommit]:
        """The first parents of the tip, oldest first. Without `after`, as far back as the limit allows."""
        start = after and self.merge_base(after, tip)
        rows = [row.split() for row in self.rev_list([tip], [start], "--first-parent", "--parents", f"-{limit}")]
        if start and any(len(row) > 2 for row in rows):
            # A plain `git pull` makes someone's own commits the first parents, though they lack what main had.
            later = set(self.rev_list([tip], [start], "--ancestry-path"))
            rows = [row for row in rows if row[0] in later]
        parents = {commit: " ".join(parents[:1]) for commit, *parents in reversed(rows)}

        def read(commits: list[str]) -> dict[str, list[tuple[str, ...]]]:
            pairs = "".join(f"{commit} {parents[commit]}".strip() + "\n" for commit in commits)
            found = _parsed(self._diff("-l200", "--root", "--always", "--stdin", stdin=pairs))
            return {step.commit: [tuple(file) for file in step.files] for step in found}

        # By commit, since the ties that are followed have many bases and one history.
        changed = MEMORY.recall_each((self.scope, "steps"), parents, read)
        return [TrunkCommit(commit, [Changed(*file) for file in changed.get(commit, ())]) for commit in parents]


def excluding(commit: str) -> list[str]:
    """The arguments that leave its history out, if there is one."""
    return [f"^{commit}"] if commit else []


@contextmanager
def _unless_git_says_no() -> Iterator[None]:
    """A timeout is no answer, and is raised."""
    try:
        yield
    except git.GitError as error:
        if git.NO_ANSWER in str(error):
            raise


def is_plain(path: str) -> bool:
    """Whether git can be asked about it. It may come from a teammate."""
    parts = set(path.split("/"))
    return path.isprintable() and "\ufffd" not in path and len(path) <= 300 and not parts & {"", ".", "..", ".git"}


def changes_in(output: str) -> list[Changed]:
    """Of `diff-tree -z` between two commits."""
    return next(_parsed("\0" + output)).files


def _parsed(output: str) -> Iterator[TrunkCommit]:
    """Git's raw format. Links and submodules are not files."""
    fields, step = iter(output.split("\0")[:-1]), None
    for field in fields:
        if not field.startswith(":"):
            yield from [step] if step else []
            step = TrunkCommit(field, [])
            continue
        old_mode, new_mode, old, new, status = field[1:].split()
        source = next(fields)
        path = next(fields) if status[0] in "RC" else source
        source, old = (source, old) if old_mode.startswith("100") else ("", "")
        path, new = (path, new) if new_mode.startswith("100") else ("", "")
        if step and (source or path):
            step.files.append(Changed(source, path, old, new))
    yield from [step] if step else []


def cached_objects(clone: Clone) -> str:
    folder = clone.path(f"{CODE_CACHE}/objects")
    return folder if os.path.isdir(folder) else ""
