"""The two ways to know a line of work: its code is in reach, or its footprint gives an outline."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from posixpath import basename

from hivemind_helper.code import diffs
from hivemind_helper.code.branches import releases_beneath
from hivemind_helper.code.conflicts import align
from hivemind_helper.code.conflicts.additions import Additions
from hivemind_helper.code.conflicts.align import file_of
from hivemind_helper.code.conflicts.numbers import taken_by
from hivemind_helper.code.conflicts.rules import Rival
from hivemind_helper.code.conflicts.verdict import Party
from hivemind_helper.code.content import FileEdits, name_of
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.ownership import OwnPart, own_part
from hivemind_helper.code.sharing import Footprint
from hivemind_helper.code.trees import is_plain
from hivemind_helper.plan.member import person_of, slug


def hints_of(files: Sequence[FileEdits]) -> set[str]:
    """Two sides with none in common cannot meet, unless a file's own name has changed between their bases."""
    names = {basename(name) for file in files for name in (file["source"], file["path"]) if name}
    return names.union((each.slot for each in taken_by(files)), *(file.get("slots", ()) for file in files))


class _Side:
    _work: RepoSnapshot
    who: Rival
    base: str
    first_parents: Collection[str]

    @property
    def is_here(self) -> bool:
        return self.who["kind"] in ("worktree", "branch")

    @cached_property
    def _release_lines(self) -> list[Line]:
        return releases_beneath(self._work, self.first_parents, self.base)

    @cached_property
    def releases(self) -> set[str]:
        """The release branches that it starts from, or is. Work that is bound for one never meets the rest."""
        return {line.branch for line in self._release_lines}

    @property
    def backport_to(self) -> str:
        """Empty for a release branch itself, which may be a pull request into the default branch."""
        for line in self._release_lines:
            if line.branch != self.who["branch"] and self._has_work_beyond(line):
                return line.branch
        return ""

    def _has_work_beyond(self, line: Line) -> bool:
        return True


class InReach(_Side):
    """Pushed, or in this clone."""

    def __init__(self, work: RepoSnapshot, who: Rival, line: Line, own: OwnPart | None = None) -> None:
        self._work, self._trees, self.who, self.line = work, work.trees, who, line
        self.own = own or own_part(work, line)
        self.base, self.start = line.base, self.own.start
        self.commits, self.first_parents = line.commits, line.first_parents
        self._lines, self._edits = {line.base: line}, dict[object, list[FileEdits]]()

    def with_what_it_is_built_on(self) -> "InReach":
        whole = OwnPart([self.base], self.base, set(self.line.paths))
        return InReach(self._work, self.who, self.line, whole) if self.own.starts[1:] else self

    def facing(self, other: "Side") -> "InReach":
        """To the clone's other lines of work, what its default branch has merged is that branch, and no one's work."""
        return self._unmerged_part if self.is_here and other.is_here else self

    @cached_property
    def _unmerged_part(self) -> "InReach":
        line = self._work.without_local_merges(self.line)
        return self if line is self.line else InReach(self._work, self.who, line)

    def _has_work_beyond(self, line: Line) -> bool:
        """A host's trial merge is none."""
        has_commits = any(each.commit not in line.by_commit and not each.parents[1:] for each in self.line.log)
        return has_commits or self.line.has_uncommitted_work

    @cached_property
    def party(self) -> Party:
        return Party(self.line, self.own)

    @cached_property
    def additions(self) -> Additions:
        return Additions(self.line, self.own.paths)

    @property
    def paths(self) -> list[str]:
        return sorted(self.own.paths)

    @cached_property
    def hints(self) -> set[str]:
        return hints_of(self.seen_from(self.start, self.start))

    def _since(self, commit: str) -> Line:
        if commit not in self._lines:
            self._lines[commit] = replace(self.line, base=commit)
        return self._lines[commit]

    def _is_own(self, path: str) -> bool:
        return not self.own.starts[1:] or path in self.own.paths

    def edits_since(self, commit: str, redacted: bool, near: Collection[str] = ()) -> list[FileEdits]:
        """Of very many files, those with a name `near` another's come first. `redacted` hashes as footprints do."""
        line = self._since(commit)

        def edits(files: Sequence[diffs.FileChange]) -> list[FileEdits]:
            return [file_of(file, redacted) for file in files if self._is_own(file.name)]

        if len(line.names) > diffs.MAX_FILES:
            return edits(line.since(commit, sorted(line.names, key=lambda name: basename(name) not in near)))
        return self._once(("edits", commit, redacted), lambda: edits(line.files))

    def _once(self, question: tuple[object, ...], work_out: Callable[[], list[FileEdits]]) -> list[FileEdits]:
        """Every other line of work asks the same, and so does the next look."""
        if question not in self._edits:
            self._edits[question] = self.line.recall((question, self.own.starts), work_out)
        return self._edits[question]

    def seen_from(self, since: str, fork: str) -> list[FileEdits]:
        """What it changes after that commit of its own, restated against `fork`."""
        return self._once(("seen from", since, fork), partial(self._restated, since, fork))

    def _restated(self, since: str, fork: str) -> list[FileEdits]:
        trees, line = self._trees, self._since(since)
        committed = [
            each
            for each in trees.changed(since, line.head)
            if (name := each.path or each.source) not in line.uncommitted and is_plain(name)
            if since == self.base or name in self.own.paths
        ]
        on_disk = (
            line.since(since, [name for name in line.names if name in line.uncommitted]) if line.uncommitted else []
        )
        uncommitted = align.aligned(trees, [file_of(file, redacted=False) for file in on_disk], since, fork)
        return [*align.unread(trees, committed, since, fork), *uncommitted]

    def against(self, ours: "Side", fork: str) -> list[FileEdits]:
        shared = {*ours.commits, self.start}
        return self.seen_from(next(filter(shared.__contains__, self.commits), self.base), fork)


class Outline(_Side):
    """Unpushed, in another clone. If some of it is on the host, `pushed` is that, and is left to git."""

    def __init__(self, work: RepoSnapshot, who: Rival, footprint: Footprint, pushed: Line | None) -> None:
        self._work, self.who, self.footprint, self._pushed = work, who, footprint, pushed
        self._known = {**footprint.get("forks", {}), footprint["base"]: footprint["files"]}
        self.commits = [*footprint.get("commits", [footprint["head"]]), *footprint.get("forks", ())]
        # Commits that its branch has gained may hold what was uncommitted. Our own do not.
        self.commits += [
            entry.commit for entry in (pushed.log if pushed else ()) if not work.store.is_user(entry.author)
        ]
        self.base, self.first_parents = footprint["base"], pushed.first_parents if pushed else self.commits
        self.start = next(filter(self._is_someone_elses, footprint.get("forks", ())), self.base)

    def facing(self, other: "Side") -> "Outline":
        return self

    def _is_someone_elses(self, commit: str) -> bool:
        found = self._work.trees.log("-1", commit, "--") if self._work.trees.commit(commit) else []
        is_theirs = any(slug(entry.author) == person_of(self.who["member"]) for entry in found)
        is_elsewhere = any(commit in e.by_commit and e.branch != self.footprint["branch"] for e in self._work.pushed)
        return is_elsewhere and not is_theirs and self._work.trees.is_ancestor(self.footprint["base"], commit)

    @property
    def paths(self) -> list[str]:
        return [*map(name_of, self._known[self.start])]

    @cached_property
    def hints(self) -> set[str]:
        return hints_of(self.footprint["files"])

    def edits_since(self, commit: str, redacted: bool, near: Collection[str] = ()) -> list[FileEdits]:
        return self._unpushed(commit) if commit in self._known else []

    def _unpushed(self, since: str) -> list[FileEdits]:
        files = [file for file in self._known[since] if all(map(is_plain, {file["source"], file["path"]} - {""}))]
        return self._without(files, since, self._pushed.head) if self._pushed else files

    def _without(self, files: list[FileEdits], since: str, commit: str) -> list[FileEdits]:
        return align.not_yet_merged(self._work.trees, files, since, commit, self.who["member"])

    def against(self, ours: "Side", fork: str) -> list[FileEdits]:
        """What is left of its changes, restated against `fork`."""
        trees, is_shared = self._work.trees, fork != ours.base
        if is_shared and fork in self._known:
            files = self._unpushed(fork)
        else:
            files = self._without(self._unpushed(self.start), self.start, self._work.base or self._work.trunk.tip)
            if is_shared:  # They may have committed it since their footprint, and we have built on that.
                files = self._without(files, self.start, fork)
            files = align.aligned(trees, files, self.start, fork)
        return align.without_merges(trees, files, fork, self.base) if is_shared else files


Side = InReach | Outline
