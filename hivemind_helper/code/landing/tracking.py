"""Keeping track of a tie's code between its author and the default branch: it may be reworked, moved or dropped."""

from collections.abc import Callable, Sequence
from enum import Enum
from functools import cached_property, partial

from hivemind_helper.clone.git import GitError
from hivemind_helper.code.content import paths_of
from hivemind_helper.code.diffs import FileChange
from hivemind_helper.code.landing import contracts
from hivemind_helper.code.landing.contracts import Contract
from hivemind_helper.code.landing.judge import Course, landing_of
from hivemind_helper.code.landing.link import tie_contract
from hivemind_helper.code.landing.locate import TieFields, is_put_aside, place_on, relocated, tie_to
from hivemind_helper.code.landing.traces import capture
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.plan.operation import Tie, Trace
from hivemind_helper.sync.mainline import Mainline

_SEARCHED_FOR_MOVES = 10  # branches


class Missing(Enum):
    """Why this clone cannot say where a tie's code is."""

    GONE = "it is nowhere, or only in what is left of a branch that the host has deleted"
    OUT_OF_SIGHT = "it is put aside, git is in the middle of something, or a worktree cannot be read"


class Tracker:
    """For one round. `is_sure` says whether code that is missing has been so for long enough."""

    def __init__(self, work: RepoSnapshot, host: Mainline, is_sure: Callable[[Tie], bool]) -> None:
        self._work, self._trees, self._host, self._is_sure = work, work.trees, host, is_sure

    def news_of(self, tie: Tie, contract: Contract | None, is_ours: bool) -> TieFields:
        """Only its author's clone can see more than the host's branches."""
        if verdict := _if_changed(tie, landing_of(self._work, tie)):
            return verdict
        if tie["landing"] == "unmerged":
            here = _in_this_clone(self._work, tie, contract) if is_ours else Missing.GONE
            return self._of_unmerged(tie, here, is_ours)
        if tie["landing"] == "abandoned" and is_ours:
            here = _in_this_clone(self._work, tie, contract)
            if not isinstance(here, Missing) and here["place"] != "deleted":
                return {"landing": "unmerged", **here}
        return {}

    def _of_unmerged(self, tie: Tie, here: TieFields | Missing, is_ours: bool) -> TieFields:
        trunk = self._work.trunk
        is_on_our_host = tie["place"] == "host" and tie["repository"] == trunk.source.repository
        if not (is_on_our_host and trunk.listing.lacks(tie["branch"])):
            if not isinstance(here, Missing):
                return here
            if here is Missing.OUT_OF_SIGHT or not is_ours or self._is_on_its_branch(tie):
                return {}
        # The host has deleted its branch, or its author has lost it.
        if here is Missing.GONE and not self._is_sure(tie):
            return {}
        branches = {} if here is Missing.OUT_OF_SIGHT else self._every_branch  # A stash may last for days.
        course = landing_of(self._work, tie, is_gone=True)
        if course.commit:
            return _if_changed(tie, course)
        others = sorted((name for name in branches if name != trunk.branch), key=lambda name: name != tie["branch"])
        for rank, name in enumerate(others):
            if traces := self._as_in(branches[name], tie["traces"], may_have_moved=rank < _SEARCHED_FOR_MOVES):
                return {"branch": name, "place": "host", "head": branches[name], "traces": traces}
        if here is Missing.GONE:
            return {"landing": course.landing}
        return {} if isinstance(here, Missing) or here["place"] == "host" else here

    def _is_on_its_branch(self, tie: Tie) -> bool:
        """Its author no longer has it, but the host may. In doubt it does."""
        tip = self._work.trunk.listing.heads.get(tie["branch"], "")
        if tie["place"] != "host" or not tip:
            return tie["place"] == "host"
        if not self._trees.commit(tip):
            self._host.fetch([tie["branch"]])
            self._work.look_again()
        return not self._trees.commit(tip) or bool(self._as_in(tip, tie["traces"], may_have_moved=True))

    def _as_in(self, commit: str, traces: list[Trace], may_have_moved: bool) -> list[Trace]:
        """As that commit has them. Empty if it does not."""
        if may_have_moved:
            traces = relocated(traces, lambda: self._work.at_commit("", commit).names, partial(self._trees.at, commit))
        return traces if self._trees.has(commit, traces) else []

    @cached_property
    def _every_branch(self) -> dict[str, str]:
        """With the default branch as of the same moment: a merge and a deletion come together."""
        branches = self._host.every_branch()
        self._work.look_again()
        return branches


def _if_changed(tie: Tie, course: Course) -> TieFields:
    if (course.landing, course.commit) == (tie["landing"], tie["commit"]):
        return {}
    return {"landing": course.landing, "commit": course.commit, "traces": course.traces}


def _in_this_clone(work: RepoSnapshot, tie: Tie, contract: Contract | None) -> TieFields | Missing:
    if work.is_half_done:
        return Missing.OUT_OF_SIGHT
    try:
        if found := _on_some_line(work, tie, contract):
            return found
        return Missing.OUT_OF_SIGHT if is_put_aside(work, tie["traces"]) else Missing.GONE
    except GitError:
        return Missing.OUT_OF_SIGHT


def _on_some_line(work: RepoSnapshot, tie: Tie, contract: Contract | None) -> TieFields | None:
    """On its own line of work, as it was or reworked, or else on another."""
    is_deleted = tie["place"] == "deleted" or (tie["place"] == "host" and work.trunk.listing.lacks(tie["branch"]))
    if home := work.line(tie["branch"], tie["worktree"]):
        found = _on(work, home, tie)
        if found is None and tie["landing"] == "unmerged":
            found = _reworked(work, home, tie, contract)
        elif found and is_deleted and found["place"] != "host" and home.head == tie["head"]:
            # What is left of a deleted branch counts only while someone has it checked out.
            found = {"place": "deleted"} if home.checkout else None
        if found:
            return found
    for line in work.every_line() if tie["landing"] == "unmerged" else map(work.in_worktree, work.worktrees):
        found = _on(work, line, tie) if line is not home else None
        if found and not _is_in_base(line, tie) and not (is_deleted and found["branch"] == tie["branch"]):
            return found
    return None


def _on(work: RepoSnapshot, line: Line, tie: Tie) -> TieFields | None:
    traces = relocated(tie["traces"], lambda: line.names, line.content)
    if tie["place"] == "tree":  # A file that its author's commit has left out is no part of it.
        traces = [trace for trace in traces if trace["path"] not in line.passed_over] or traces
    found = place_on(work, line, traces, has_just_looked=True)
    return found and {**found, "traces": traces}


def _is_in_base(line: Line, tie: Tie) -> bool:
    """Then it is merged code, and that is for history to say."""
    return line.trees.has(line.base, tie["traces"])


def _reworked(work: RepoSnapshot, line: Line, tie: Tie, contract: Contract | None) -> TieFields | None:
    """What its line of work now does in the same files, or to the contract's lines."""
    paths = set(paths_of(tie["traces"]))

    def same_files(changes: Sequence[FileChange]) -> list[FileChange]:
        return [file for file in changes if paths & {file.source, file.path}]

    if _is_in_base(line, tie):
        return None
    if contract is None:
        return tie_to(work, line, capture(work, line, same_files))
    is_another_version = contracts.contradicts(contract, contracts.own_edits(contract, line.files))
    return None if is_another_version else tie_contract(work, contract, line)
