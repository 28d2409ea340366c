"""Where two lines of work that are in reach conflict, by git's own merge. Each answers only for its own commits."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, dirname

from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.stamps import file_stamp
from hivemind_helper.code import diffs
from hivemind_helper.code.conflicts.align import hunks_of
from hivemind_helper.code.conflicts.rules import ADDED, DELETED, DELETING, LINES, RENAMED, Finding, clashing, moved_to
from hivemind_helper.code.content import MAX_BYTES, Content
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.merging import Stages
from hivemind_helper.code.ownership import OwnPart
from hivemind_helper.code.trees import Changed

_Paths = Mapping[str, bool]  # whether each is still there
_MAX_LOCATED = 50  # conflicts, whose first line is looked for


class _Ground:
    """The paths that one side changes, with the folders that a merge may bring into it."""

    def __init__(self, paths: _Paths) -> None:
        self.paths, self._folders = paths, {folder for path in paths for folder in _folders(path)}
        self._unsafe = {*paths, *_may_have_moved(paths)}

    def near(self, other: "_Ground") -> set[str]:
        """Those that both have, that are a file for one and a folder for the other, or in a folder that may move."""
        found = self.paths.keys() & other.paths.keys() | self.paths.keys() & other._folders
        if unsafe := self._folders & other._unsafe:
            found |= {path for path in self.paths if not unsafe.isdisjoint(_folders(path))}
        return found


@dataclass
class Party:
    line: Line
    own: OwnPart

    @cached_property
    def _ground(self) -> _Ground:
        return _Ground({path: self.line.paths.get(path, True) for path in self.own.paths})

    def ground_against(self, other: "Party") -> _Ground:
        line = self.line
        if fork := next(filter(other.line.by_commit.__contains__, line.commits), ""):
            return _Ground(line.trees.paths_changed(fork, line.head) | {p: line.paths[p] for p in line.uncommitted})
        return self._ground


def conflicts_between(work: RepoSnapshot, ours: Party, theirs: Party) -> list[Finding]:
    """Raises GitError if git cannot merge them. An edit that is nowhere near the other's asks git nothing."""
    our_ground, their_ground = ours.ground_against(theirs), theirs.ground_against(ours)
    our_paths, their_paths = our_ground.paths, their_ground.paths
    renames = work.trees.renames(ours.line.base, theirs.line.base) if our_paths and their_paths else {}
    moved = {old: new for old, new in renames.items() if old in our_paths and new in their_paths}
    near = our_ground.near(their_ground) | moved.keys(), their_ground.near(our_ground) | set(moved.values())
    if not any(near):
        return []
    checkout = ours.line.checkout or work.clone
    on_disk = _uncommitted(ours.line, *near), _uncommitted(theirs.line, *reversed(near))
    states = [
        (each.line.head, each.own.starts, {path: file_stamp(f"{each.line.root}/{path}") for path in paths})
        for each, paths in zip((ours, theirs), on_disk, strict=True)
    ]

    def ask_git() -> list[tuple[str, str, int, str]]:
        our_commit, their_commit = (
            _commit(work, *pair) for pair in zip((ours.line, theirs.line), on_disk, strict=True)
        )
        conflicts = work.merger.merge(checkout, our_commit, their_commit).conflicts
        if conflicts and (starts := _lacked_by(work, ours.line, theirs.own.starts)):
            inherited, left = _after_catching_up(work, checkout, our_commit, starts, their_commit)
            conflicts = {path: conflicts[path] for path in conflicts if path in left or path not in inherited}
        # What they would not meet once they had caught up, as with their own squash, is not for us to hear of.
        if conflicts and (starts := _lacked_by(work, theirs.line, ours.own.starts)):
            _, left = _after_catching_up(work, checkout, their_commit, starts, our_commit)
            conflicts = {path: conflicts[path] for path in conflicts if path in left}
        return [(*each,) for each in _findings(work, checkout, (our_commit, their_commit), conflicts)]

    return [Finding(*each) for each in MEMORY.recall((work.merger.scope(checkout), "conflicts", states), ask_git)]


def merged_texts(work: RepoSnapshot, ours: Line, theirs: Line, paths: Collection[str]) -> dict[str, str | None]:
    """These files after the merge, with our side of each conflict. None for one that is gone. Raises GitError."""
    checkout = ours.checkout or work.clone
    our_commit, their_commit = (_commit(work, line, _uncommitted(line, set(paths), set())) for line in (ours, theirs))
    tree = work.merger.merge(checkout, our_commit, their_commit).tree
    texts = {path: work.merger.text(checkout, f"{tree}:{path}") for path in paths}
    # Git labels its markers with the commits, which tells them from any that the file has itself.
    conflict = rf"(?ms)^<+ {our_commit}[^\n]*\n(.*?)^(?:\|{{7,}} |={{7,}}$).*?^>+ {their_commit}[^\n]*\n?"
    return {path: text and re.sub(conflict, r"\1", text) for path, text in texts.items()}


def _folders(path: str) -> Iterator[str]:
    while path := dirname(path):
        yield path


def _may_have_moved(paths: _Paths) -> set[str]:
    """The folders that lose files, and keep none of those that change."""
    gone, kept = (
        {f for path in paths if paths[path] == is_there for f in _folders(path)} for is_there in (False, True)
    )
    return gone - kept


def _uncommitted(line: Line, near: set[str], met_by: set[str]) -> list[str]:
    """The files that the merge needs. Where one has gone, any other may be where it went."""
    gone = [path for path, is_there in line.paths.items() if not is_there] if line.uncommitted else []
    folders = _may_have_moved(line.paths) if gone else set()
    may_have_moved = not near.isdisjoint(gone) or not all(folders.isdisjoint(_folders(path)) for path in met_by)

    def is_small(path: str) -> bool:
        with suppress(OSError):
            return os.lstat(f"{line.root}/{path}").st_size <= MAX_BYTES and not diffs.is_generated(path)
        return True

    return [path for path in line.uncommitted if path in near or (may_have_moved and is_small(path))]


def _commit(work: RepoSnapshot, line: Line, paths: list[str]) -> str:
    if not (line.checkout and paths):
        return line.head
    return work.merger.with_files(line.checkout, line.head, diffs.unfiltered(line.checkout, paths))


def _lacked_by(work: RepoSnapshot, line: Line, commits: list[str]) -> list[str]:
    return [commit for commit in commits if not work.trees.is_ancestor(commit, line.head)]


def _after_catching_up(
    work: RepoSnapshot, checkout: Clone, commit: str, starts: list[str], other: str
) -> tuple[set[str], set[str]]:
    """The files that conflict as `commit` merges what `other` is built on, and those that still do with `other`.

    The first stay as markers, so only a further change to those lines conflicts again.
    """
    inherited = set[str]()
    for start in starts:
        tree, conflicts = work.merger.merge(checkout, commit, start)
        commit, inherited = work.merger.commit(checkout, tree, [commit, start]), inherited | conflicts.keys()
    return inherited, set(work.merger.merge(checkout, commit, other).conflicts)


def _findings(
    work: RepoSnapshot, checkout: Clone, commits: tuple[str, str], conflicts: dict[str, Stages]
) -> list[Finding]:
    if not conflicts:
        return []
    ours, theirs = work.merger.changed(checkout, *reversed(commits)), work.merger.changed(checkout, *commits)
    our_moves, their_moves = (
        {e.source: e.path for e in each if e.source and e.path != e.source} for each in (ours, theirs)
    )
    found: dict[str, Finding] = {}
    for merged_name, stages in conflicts.items():
        source = _source_of(merged_name, stages, ours, theirs)
        our_name, their_name = (moves.get(source, source) for moves in (our_moves, their_moves))
        if len({source, our_name, their_name} - {""}) == 3:
            how = RENAMED
        elif stages.keys() >= {2, 3}:
            how = LINES if 1 in stages else ADDED
        else:
            how = ADDED if 1 not in stages else DELETED if 2 in stages else DELETING
        line = _first_line(work, checkout, stages) if how == LINES and len(found) < _MAX_LOCATED else 0
        path = our_name or source
        found.setdefault(path, Finding(path, how, line, their_name if their_name != path else ""))
    return list(found.values())


def _source_of(name: str, stages: Stages, ours: list[Changed], theirs: list[Changed]) -> str:
    """Git names a file as it is after the merge. This is its name before either side moved it."""
    if 1 not in stages and stages.keys() >= {2, 3}:
        return name
    files = [*ours, *theirs]
    by_name = (each for each in files if each.path == name)
    # It may be new in a folder that the other side has renamed.
    by_content = (each for each in files if basename(each.path) == basename(name) and each.new in stages.values())
    file = next(by_name, None) or next(by_content, None)
    return file.source or file.path if file else name


def _first_line(work: RepoSnapshot, checkout: Clone, stages: Stages) -> int:
    base, *sides = (Content(work.merger.text(checkout, stages[stage])) for stage in (1, 2, 3))
    changes = [diffs.FileChange("file", "file", "", base, side) for side in sides]
    diffs.find_edits(changes)
    ours, theirs = (hunks_of(change, redacted=False) for change in changes)
    return next((moved_to(hunk[0], ours) + 1 for hunk in clashing(ours, theirs)), 0)
