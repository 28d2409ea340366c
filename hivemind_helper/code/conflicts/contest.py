"""One line of work against the others and the default branch: what they change of its base, and what clashes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.stamps import folder_key
from hivemind_helper.code.conflicts import align
from hivemind_helper.code.conflicts.align import file_of
from hivemind_helper.code.conflicts.rules import Contender, Rival, how_they_conflict, joins_two, slots
from hivemind_helper.code.content import FileEdits, name_of
from hivemind_helper.code.diffs import is_generated
from hivemind_helper.code.lines import Line
from hivemind_helper.code.sharing import Footprint
from hivemind_helper.code.trees import Changed, Trees, is_plain
from hivemind_helper.plan.text import clean

_MAX_MIGRATIONS = 500  # in one folder
_MAX_MERGED_FILES = 400  # of the default branch, beyond those that we change too


@dataclass
class Side:
    """A line of work, as far as it is known here."""

    who: Rival
    base: str
    commits: list[str]  # its own, the latest first
    since: Callable[[str, bool], list[FileEdits] | None]  # a commit, and whether to hash as footprints do
    is_redacted: bool
    is_borrowed: bool  # Then it is nobody's rival.

    @classmethod
    def of_footprint(cls, who: Rival, line: Footprint, on_the_host: Sequence[str]) -> "Side":
        """`on_the_host` are commits of its branch, which may be later than the footprint."""
        known = {**line.get("forks", {}), line["base"]: line["files"]}
        commits = [*line.get("commits", [line["head"]]), *line.get("forks", ()), *on_the_host]
        return cls(who, line["base"], commits, lambda commit, _: known.get(commit), True, line.get("borrowed", False))

    @classmethod
    def of_line(cls, who: Rival, line: Line, is_borrowed: bool) -> "Side":
        changes = cache(line.from_fork)
        since = cache(lambda commit, redacted: [file_of(file, redacted) for file in changes(commit)])
        return cls(who, line.base, line.commits, since, False, is_borrowed)

    @property
    def files(self) -> list[FileEdits]:
        return self.since(self.base, self.is_redacted) or []

    @cached_property
    def hints(self) -> set[str]:
        """Two sides with none in common cannot meet, unless a file's own name has changed between their bases."""
        names = {name.rpartition("/")[2] for file in self.files for name in (file["source"], file["path"]) if name}
        return names.union(*(file.get("slots", ()) for file in self.files))


class Clash(NamedTuple):
    ours: FileEdits
    theirs: Contender
    how: str

    @property
    def path(self) -> str:
        return name_of(self.ours)


class Contest:
    """`contenders` has others' changes by our name for each file, and their migrations by folder too."""

    def __init__(self, trees: Trees, ours: Side, others: Iterable[Side], trunk: tuple[Rival, str], ahead: bool) -> None:
        """`trunk` is the default branch, with its tip. `ahead` asks for the files that we have not changed yet, too."""
        self.rivals, self.contenders = list[Rival](), defaultdict[str, list[Contender]](list)
        self._trees, self._ours, self._our_files = trees, ours, list[list[FileEdits]]()
        merged, tip = trunk
        self._add(merged, ours.since(ours.base, False) or [], self._merged(tip, ahead))
        self._add_earlier_migrations({**merged, "kind": "pulled", "fetch": ""})
        for other in others:
            with suppress(GitError):  # One line of work that cannot be read must not hide the others.
                if not other.is_borrowed:
                    self._add_line(other, tip)

    def _add_line(self, other: Side, tip: str) -> None:
        """From the last commit that the two have in common."""
        ours, trees, member = self._ours, self._trees, other.who["member"]
        fork = next(filter(set(other.commits).__contains__, ours.commits), ours.base)
        own, theirs = ours.since(fork, other.is_redacted) or [], other.since(fork, False)
        if fork == ours.base or theirs is None:
            unmerged = align.not_yet_merged(trees, _plain(other.files), other.base, tip, member)
            if fork != ours.base:  # They may have committed it since their footprint, and we have built on that.
                unmerged = align.not_yet_merged(trees, unmerged, other.base, fork, member)
            theirs = align.aligned(trees, unmerged, other.base, fork)
        if fork != ours.base:
            own = align.without_merges(trees, own, fork, ours.base)
            theirs = align.without_merges(trees, _plain(theirs), fork, other.base)
        self._add(other.who, own, theirs)

    def _add_earlier_migrations(self, who: Rival) -> None:
        """A pull brings the other migration into the base, and settles nothing."""
        ours, trees = self._ours.files, self._trees
        settled = {folder_key(file["path"]) for file in ours if joins_two(file.get("slots", []))}
        folders = {folder_key(file["path"]) for file in ours if file.get("slots")} - settled
        changed = {file["source"] for file in ours}
        for folder in sorted(folders) if self._ours.base else ():
            for path, blob in list(trees.blobs_in(self._ours.base, folder).items())[-_MAX_MIGRATIONS:]:
                if path not in changed and (taken := slots(path, trees.text(blob) or "")):
                    file: FileEdits = {"source": "", "path": path, "blob": "", "edits": [], "slots": taken}
                    entry: Contender = {"rival": len(self.rivals), "file": file, "source": "", "name": clean(path)}
                    self.contenders[folder].append(entry)
        self.rivals.append(who)
        self._our_files.append(ours)

    def _merged(self, tip: str, ahead: bool) -> list[FileEdits]:
        base = self._ours.base
        if base in ("", tip) or not self._trees.is_ancestor(self._trees.commit(base), tip):
            return []
        ours = {name for file in self._ours.files for name in (file["source"], file["path"]) if name}
        changed = [each for each in self._trees.changed(base, tip) if not is_generated(each.path or each.source)]
        ours |= {folder_key(file["path"]) for file in self._ours.files if file.get("slots")}
        near, far = list[Changed](), list[Changed]()
        for each in changed:
            names = each.source, each.path, folder_key(each.path) if each.path != each.source else ""
            (far if ours.isdisjoint(names) else near).append(each)
        return _plain(align.of_commits(self._trees, near + (far[:_MAX_MERGED_FILES] if ahead else [])))

    def _add(self, who: Rival, ours: list[FileEdits], theirs: list[FileEdits]) -> None:
        names = {file["source"]: file["path"] for file in ours if file["source"] and file["path"]}
        for file in theirs:
            sources = {file["path"]: "", names.get(file["source"], file["source"]): file["source"]}
            if file.get("slots"):
                sources[folder_key(file["path"])] = ""
            for key, source in sources.items():
                if key:
                    entry: Contender = {"rival": len(self.rivals), "file": file, "source": source}
                    if file["path"] not in ("", key):
                        entry["name"] = clean(file["path"])
                    self.contenders[key].append(entry)
        self.rivals.append(who)
        self._our_files.append(ours)

    def meetings(self) -> Iterator[Clash]:
        """Each change to a file that we change too. `how` is empty for one that will merge."""
        by_name = [_by_name(files) for files in self._our_files]
        for key, entries in self.contenders.items():
            for entry in entries:
                for file in by_name[entry["rival"]].get(key, ()):
                    how = how_they_conflict(file, entry["file"])
                    if how or not key.endswith("/"):
                        yield Clash(file, entry, how)


def _by_name(files: Sequence[FileEdits]) -> dict[str, list[FileEdits]]:
    found = defaultdict(list)
    for file in files:
        found[name_of(file)].append(file)
        if file.get("slots"):
            found[folder_key(file["path"])].append(file)
    return found


def _plain(files: Sequence[FileEdits]) -> list[FileEdits]:
    return [file for file in files if all(is_plain(name) for name in (file["source"], file["path"]) if name)]
