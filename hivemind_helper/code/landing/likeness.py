"""A commit that has only some of a change may be its squash after a review, or other work that looks much like it.

Two agents that each add an option to one function write many of the same lines.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hivemind_helper.code import sharing
from hivemind_helper.code.content import has_its_words, paths_of
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.code.merging import git_can_merge
from hivemind_helper.code.sharing import Footprint
from hivemind_helper.code.trees import Trees
from hivemind_helper.plan.operation import Tie, Trace, unpacked
from hivemind_helper.store import unpushed
from hivemind_helper.store.index import Index

_FEW_LINES = 2  # that a review may always have changed
_MAY_LACK, _MAY_LACK_ONCE_GONE = 0.25, 0.5  # of its lines. A branch that is still there would show a larger rework.
Hashes = set[tuple[str, str]]  # each with its file


class Sought(NamedTuple):
    """Some code, with the line of work that it comes from."""

    traces: Sequence[Trace]
    branch: str
    head: str  # the latest commit that is known to have it, if any


def sought(code: Tie | Footprint) -> Sought:
    return Sought(code["traces"], code["branch"], code["head"])


def is_brought_by(work: RepoSnapshot, ours: Sought, commit: str, *, is_gone: bool) -> bool:
    """For a commit of the default branch whose files have most of its edits."""
    trees = work.trees
    if _lines(ours.traces) <= _found(trees, ours.traces, commit) or _has_all_of(work, ours.head, commit):
        return True
    allowed = (_MAY_LACK_ONCE_GONE if is_gone else _MAY_LACK) * len(_lines(ours.traces))
    lacking = _lines_lacking(trees, ours.traces, commit)
    if trees.commit(ours.head):  # Its own branch may have replaced some since.
        lacking &= _found(trees, ours.traces, ours.head)
    if len(lacking) > max(_FEW_LINES, allowed) or not _brings_some(trees, ours.traces, commit):
        return False
    return not any(_is_rather_that_of(work, other, ours, commit) for other in _known_code(work))


def _has_all_of(work: RepoSnapshot, head: str, commit: str) -> bool:
    """A branch that stands on the default branch, as after a reset, adds nothing either. That proves no landing."""
    trees = work.trees
    if trees.commit(head) in ("", commit) or trees.is_ancestor(head, trees.commit(f"{commit}^")):
        return False
    return git_can_merge() and work.merger.adds_nothing(commit, head)


def _is_rather_that_of(work: RepoSnapshot, other: Sought, ours: Sought, commit: str) -> bool:
    """Work that is built on ours brings ours along, whatever it has done to its lines."""
    trees = work.trees
    # Each clone's default branch is a line of its own.
    is_the_same_line = other.branch == ours.branch not in ("", work.trunk.branch)
    if is_the_same_line or _places(other.traces).isdisjoint(_places(ours.traces)):
        return False
    return (
        _fit(trees, other.traces, commit) > _fit(trees, ours.traces, commit)
        and _brings_some(trees, other.traces, commit)
        and not trees.is_ancestor(trees.commit(ours.head), trees.commit(other.head))
        and not _brings_both(trees, other, ours, commit)
    )


def _brings_both(trees: Trees, other: Sought, ours: Sought, commit: str) -> bool:
    """As the squash of a stack does: it has lines of ours that the other's code cannot account for."""
    if not (theirs := trees.commit(other.head)):
        return False
    brought = _found(trees, ours.traces, commit) - _found(trees, ours.traces, trees.commit(f"{commit}^"))
    return not _lines(ours.traces).isdisjoint(brought - _found(trees, ours.traces, theirs))


def _known_code(work: RepoSnapshot) -> Iterator[Sought]:
    """Of footprints and of the plan's entries. A default branch's footprint is whatever has been merged into it."""
    store = work.store
    if not store.repository.exists:
        return
    for lines in (sharing.ours(work.clone), *sharing.theirs(store).values()):
        yield from (sought(line) for line in lines if line["branch"] != work.trunk.branch)
    for entry in store.read(Index.watched):
        if logged := entry.code:
            yield sought(unpushed.completed(work.clone, logged["of"], logged))


def _lines(traces: Sequence[Trace]) -> Hashes:
    return {(trace["path"], each) for trace in traces for each in unpacked(trace["new"])}


def _words(traces: Sequence[Trace]) -> Hashes:
    return {(trace["path"], each) for trace in traces for each in unpacked(trace["words"])}


def _places(traces: Sequence[Trace]) -> Hashes:
    """The lines that it brings, replaces or parts."""
    return {(e["path"], each) for e in traces for each in unpacked(e["new"] + e["old"] + e["gap"])}


def _found(trees: Trees, traces: Sequence[Trace], commit: str) -> Hashes:
    """Those of its lines and words that this commit has."""
    content = trees.at(commit, paths_of(traces))
    lines = {(path, each) for path, each in _lines(traces) if (file := content(path)) and each in file.hashes}
    return lines | {
        (path, each) for path, each in _words(traces) if (file := content(path)) and each in file.word_hashes
    }


def _fit(trees: Trees, traces: Sequence[Trace], commit: str) -> float:
    return len(_found(trees, traces, commit)) / max(1, len(_lines(traces) | _words(traces)))


def _brings_some(trees: Trees, traces: Sequence[Trace], commit: str) -> bool:
    return not _found(trees, traces, commit) <= _found(trees, traces, trees.commit(f"{commit}^"))


def _lines_lacking(trees: Trees, traces: Sequence[Trace], commit: str) -> Hashes:
    """Not those of a short edit whose words are there, as when a formatter has wrapped it."""
    content = trees.at(commit, paths_of(traces))
    reworded = [trace for trace in traces if has_its_words(trace, content(trace["path"]))]
    return _lines(traces) - _lines(reworded) - _found(trees, traces, commit)
