"""Taking the code of an abandoned line of work out of one that has merged it, and nothing else with it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hivemind_helper.code.content import NEW, has_its_words, paths_of, state
from hivemind_helper.code.landing.traces import traces_of
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.queue.firsts import Abandoned, Firsts, has_taken_any
from hivemind_helper.code.queue.order import Queue
from hivemind_helper.code.queue.places import Place
from hivemind_helper.code.trees import excluding
from hivemind_helper.plan.operation import Trace

_TITLE = "Abandoned work up to"


class Drop:
    def __init__(self, work: RepoSnapshot, line: Line, first: Abandoned) -> None:
        self._work, self._line, self._first = work, line, first
        self._title = f"{_TITLE} {first.taken[:12]}"
        parents = {parent for commit in first.commits for parent in line.by_commit[commit].parents} - first.commits
        # What it was built on, and which stays.
        self._starts = sorted(e for e in parents if not any(work.trees.is_ancestor(e, each) for each in parents - {e}))
        own_history = (entry for entry in line.log if entry.commit in line.first_parents - first.commits)
        self._merges = [entry for entry in own_history if not first.commits.isdisjoint(entry.parents[1:])]

    @property
    def command(self) -> str:
        """Empty if it has merged several things, so that no commit has them all and lacks only its own work."""
        trees, first = self._work.trees, self._first
        brought = [set(trees.rev_list(entry.parents[1:], entry.parents[:1])) for entry in self._merges]
        if set[str]().union(*brought) == first.commits:  # This takes back how its conflicts were resolved, too.
            return f"git revert --no-edit --mainline 1 {' '.join(entry.commit[:12] for entry in self._merges)}"
        if len(self._starts) != 1:
            return ""
        as_one_commit = f"git commit-tree -p {self._starts[0][:12]} -m '{self._title}' {first.taken[:12]}'^{{tree}}'"
        return f"git revert --no-edit $({as_one_commit})"

    @property
    def is_done(self) -> bool:
        """By that command, or by hand. A resolved conflict may have left only the words of its lines."""
        trees, line = self._work.trees, self._line
        messages = trees.recall("log", "--format=%B", line.head, f"^{self._first.taken}", "--")
        if self._title in messages or any(f"This reverts commit {entry.commit}" in messages for entry in self._merges):
            return True
        theirs = self._work.at_commit(line.branch, self._first.taken, next(iter(self._starts), ""))
        traces = traces_of(theirs)
        ours = line.content(paths_of(traces))
        return not any(
            state(trace, content) == NEW or has_its_words(trace, content)
            for trace in traces
            if (content := ours(trace["path"]))
        )


def drops_due(work: RepoSnapshot, line: Line, firsts: Firsts) -> Iterator[tuple[Abandoned, Drop]]:
    drops = ((first, Drop(work, line, first)) for first in firsts.abandoned())
    return ((first, drop) for first, drop in drops if not drop.is_done)


def has_abandoned_code(queue: Queue, place: Place) -> bool:
    """Only its own clone remembers whose commits it has merged, and says so in its footprint."""
    if not (place.is_here and (line := place.line)):
        return bool(place.footprint and place.footprint.get("has_abandoned_code"))
    return has_taken_any(queue.work.clone, line) and any(drops_due(queue.work, line, Firsts(queue, place, line, ())))


class Revert(NamedTuple):
    """A commit of ours that has dropped another line's code."""

    commit: str
    taken: str  # the latest of that line's commits that it took out
    code: list[Trace]  # of that line


def reverts_in_force(work: RepoSnapshot, line: Line) -> Iterator[Revert]:
    """Those of `Drop.command` that have not been undone, the latest first."""
    trees, options = work.trees, ("-z", "--first-parent", "--no-merges", "--format=%H %B", "--grep=This reverts commit")
    log = trees.recall("log", *options, line.head, *excluding(line.base), "--") if line.commits else ""
    for commit, _, message in (row.partition(" ") for row in log.split("\0")[:-1]):
        found, titled = re.search(r"This reverts commit (\w+)", message), re.search(rf"{_TITLE} (\w+)", message)
        reverted = trees.commit(found[1]) if found else ""
        taken = trees.commit(titled[1] if titled else f"{reverted}^2") if reverted else ""
        if not taken or f"This reverts commit {commit}" in log:
            continue
        # After a conflict, the commit that undoes it may have any message.
        if trees.has(line.head, traces_of(work.at_commit(line.branch, commit, trees.commit(f"{commit}^")))):
            start = trees.merge_base(trees.commit(f"{reverted}^"), taken)
            yield Revert(commit, taken, traces_of(work.at_commit(line.branch, taken, start)))
