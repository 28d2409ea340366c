"""Keeping track of a tie's code between its author and the default branch: it may be reworked, moved or dropped."""

from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial

from hivemind_helper.clone.git import GitError
from hivemind_helper.code import fetching
from hivemind_helper.code.content import paths_of
from hivemind_helper.code.diffs import FileChange
from hivemind_helper.code.landing import contracts
from hivemind_helper.code.landing.contracts import Contract
from hivemind_helper.code.landing.judge import Course, after_a_forced_push, has_arrived, landing_of
from hivemind_helper.code.landing.link import tie_contract
from hivemind_helper.code.landing.locate import TieFields, is_put_aside, place_on, relocated, tie_to
from hivemind_helper.code.landing.traces import capture
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.trunk import Tip
from hivemind_helper.plan.operation import UNDONE_LANDINGS, Tie, Trace
from hivemind_helper.store.local_merges import LocalMerge
from hivemind_helper.sync.listing import read_listing
from hivemind_helper.sync.mainline import Mainline

_CLOCK_SLACK_SECONDS = 86400


class Missing(Enum):
    """Why this clone cannot say where a tie's code is."""

    GONE = "it is nowhere, or only in what is left of a branch that the host has deleted"
    OUT_OF_SIGHT = "it is put aside, git is in the middle of something, or a worktree cannot be read"


class Tracker:
    """For one round. `is_sure` says whether code that is missing has been so for long enough.

    There is no `host` where the plan stays in this clone.
    """

    def __init__(self, work: RepoSnapshot, host: Mainline | None, is_sure: Callable[[Tie], bool]) -> None:
        self._work, self._trees, self._host, self._is_sure = work, work.trees, host, is_sure
        self._has_listed, self._searched_in_part = False, set[str]()

    def news_of(self, tie: Tie, contract: Contract | None, is_ours: bool) -> TieFields:
        """Only its author's clone can see more than the host's branches."""
        if verdict := self._if_changed(tie, landing_of(self._work, tie)):
            return verdict
        if self._is_forced_off(tie):
            return self._after_a_forced_push(tie, contract, is_ours)
        if tie["landing"] == "unmerged":
            here = _in_this_clone(self._work, tie, contract) if is_ours else Missing.GONE
            return self._of_unmerged(tie, here, is_ours)
        if tie["landing"] in UNDONE_LANDINGS and not tie["commit"] and is_ours:
            here = _in_this_clone(self._work, tie, contract)
            if not isinstance(here, Missing) and here["place"] != "deleted":
                return {"landing": "unmerged", **here}
        return {}

    def news_after_a_local_merge(self, tie: Tie, merge: LocalMerge) -> TieFields:
        """For a tie of ours. Whatever becomes of its branch, the clone's default branch will bring it to the host."""
        work, trees = self._work, self._trees
        is_pushed = trees.is_ancestor(merge["commit"], work.trunk.tip)
        known_by: Tie = {**tie, "head": merge["commit"]} if is_pushed else tie
        course = landing_of(work, known_by)
        if verdict := self._if_changed(tie, course):
            return verdict
        is_on_its_branch = tie["place"] == "host" and not work.trunk.listing.lacks(tie["branch"])
        if self._host is None or is_on_its_branch or tie["branch"] == merge["into"]:
            return {}
        home = work.line(tie["branch"], tie["worktree"])
        found = home and place_on(work, home, tie["traces"], has_just_looked=True)
        return found or {"branch": merge["into"], "place": "commit", "head": merge["commit"]}

    def news_after_a_local_revert(self, tie: Tie) -> TieFields:
        """That stands until the host merges the code, as through a pull request."""
        unmerged: Tie = {**tie, "landing": "unmerged"}
        course = landing_of(self._work, unmerged)
        return self._if_changed(tie, course) if course.commit else {}

    def _if_changed(self, tie: Tie, course: Course) -> TieFields:
        if (course.landing, course.commit) == (tie["landing"], tie["commit"]):
            return {}
        return {
            "landing": course.landing,
            "commit": course.commit,
            "traces": course.traces,
            "into": self._work.trunk.name,
        }

    def _of_unmerged(self, tie: Tie, here: TieFields | Missing, is_ours: bool) -> TieFields:
        work = self._work
        is_on_our_host = tie["place"] == "host" and tie["repository"] == work.trunk.source.repository
        if not (is_on_our_host and work.trunk.listing.lacks(tie["branch"])):
            if not isinstance(here, Missing):
                return here
            if here is Missing.OUT_OF_SIGHT or not is_ours or self._is_on_its_branch(tie):
                return {}
        # The host has deleted its branch, or its author has lost it.
        # A stash may last for days, and so may the wait for a clone that can search further than this one.
        may_search = here is not Missing.OUT_OF_SIGHT and not self._trees.is_shallow
        may_search &= is_ours or not tie.get("has_forks")
        if here is Missing.GONE and may_search and not self._is_sure(tie):
            return {}
        tips = self._branches_since(tie) if may_search else [line.tip for line in work.pushed if line.tip]
        course = landing_of(work, tie, is_gone=True)
        if course.commit:
            return self._if_changed(tie, course)
        if is_ours and work.local_trunk and (course.landing or not work.trunk.tip):  # It must be nowhere there too.
            there = landing_of(work, tie, is_gone=True, on=work.local_trunk)
            course.landing = None if there.commit else there.landing
        tips = [tip for tip in tips if tip.commit not in work.trunk.tips and here is not Missing.OUT_OF_SIGHT]
        for tip in sorted(tips, key=lambda tip: (tip.remote in work.forks, tip.branch != tie["branch"])):
            if traces := self._as_in(tip.commit, tie):
                if tip.remote not in work.forks:
                    return {
                        "branch": tip.branch,
                        "place": "host",
                        "head": self._source(tie, tip, traces),
                        "traces": traces,
                    }
                return {"place": "commit", "on_fork": True, "has_forks": True}
        if here is not Missing.GONE:
            return {} if isinstance(here, Missing) or here["place"] == "host" else here
        is_a_fork_silent = any(read_listing(work.store, remote).trouble for remote in work.forks)
        is_complete = not is_a_fork_silent and tie["of"] not in self._searched_in_part
        return {"landing": course.landing if is_complete else None} if may_search else {}

    def _is_on_its_branch(self, tie: Tie) -> bool:
        """Its author no longer has it, but the host may. In doubt it does."""
        work = self._work
        if tie.get("on_fork"):
            tips = [tip.commit for tip in work.tips if tip.remote in work.forks and self._is_young(tip, tie)]
            return any(self._as_in(commit, tie) for commit in filter(self._trees.commit, tips))
        tip = work.trunk.listing.heads.get(tie["branch"], "")
        if tie["place"] != "host" or not tip:
            return tie["place"] == "host"
        if self._host:
            fetching.fetch_tips(work, self._host, lambda each: each.commit == tip)
        return not self._trees.commit(tip) or bool(self._as_in(tip, tie))

    def _as_in(self, commit: str, tie: Tie) -> list[Trace]:
        """Its traces as that commit has them, perhaps in a file of another name. Empty if it does not."""
        trees, line = self._trees, self._work.at_commit("", commit)
        traces = relocated(tie["traces"], lambda: list(line.paths), partial(trees.at, commit))
        if trees.has(commit, traces):
            return traces
        is_there = has_arrived(trees, tie["traces"], trees.commit(tie["head"]), line.base, commit)
        if is_there is None:
            self._searched_in_part.add(tie["of"])
        return tie["traces"] if is_there else []

    def _source(self, tie: Tie, tip: Tip, traces: list[Trace]) -> str:
        """A commit that has the code as it was written."""
        return tip.commit if self._trees.has(tip.commit, traces) else tie["head"]

    def _branches_since(self, tie: Tie) -> list[Tip]:
        """Every one, on the host and its forks, that is young enough to have this code.

        With the default branch as of the same moment: a merge and a deletion come together.
        """
        work = self._work
        if self._host is None:
            return [tip for tip in work.tips if self._is_young(tip, tie)]
        if not self._has_listed:
            self._host.list_branches(every=True)
            for remote in work.forks:
                self._host.list_another_remote(remote)
            work.look_again()
            self._has_listed = True
        fetching.fetch_tips(work, self._host, lambda tip: self._is_young(tip, tie))
        fetching.fetch_trunk(work, self._host)
        return [tip for tip in work.tips if self._is_young(tip, tie)]

    def _is_young(self, tip: Tip, tie: Tie) -> bool:
        return not tip.time or tip.time >= self._trees.time_of(tie["base"]) - _CLOCK_SLACK_SECONDS

    def _is_forced_off(self, tie: Tie) -> bool:
        """Whether the commit that merged or reverted it has left the branch that it was found on."""
        trunk, trees = self._work.trunk, self._trees
        is_comparable = tie["repository"] == trunk.source.repository and trunk.tip == trunk.listed
        if not (tie["commit"] and is_comparable) or trees.is_shallow or tie.get("into", trunk.name) != trunk.name:
            return False
        if trees.is_ancestor(trees.commit(tie["commit"]), trunk.tip):
            return False
        # An earlier release did not say which branch that was, and may have had another `base`.
        return "into" in tie or not trees.ancestors_of([line.head for line in self._work.pushed], [tie["commit"]])

    def _after_a_forced_push(self, tie: Tie, contract: Contract | None, is_ours: bool) -> TieFields:
        """What was pushed there by mistake is often moved to a branch."""
        work = self._work
        tips = self._branches_since(tie) if self._is_sure(tie) else None
        if tips is None or not self._is_forced_off(tie):
            return {}
        course = after_a_forced_push(work, tie)
        if course.landing == "merged" or tie["landing"] != "merged":
            return self._if_changed(tie, course)
        unmerged: TieFields = {"landing": "unmerged", "commit": ""}
        for tip in sorted(tips, key=lambda tip: tip.branch != tie["branch"]):
            if tip.remote not in work.forks and self._trees.has(tip.commit, tie["traces"]):
                return {**unmerged, "branch": tip.branch, "place": "host", "head": tip.commit}
        here = _in_this_clone(work, tie, contract) if is_ours else Missing.GONE
        if isinstance(here, Missing) or here["place"] == "deleted":
            return {} if here is Missing.OUT_OF_SIGHT else self._if_changed(tie, course)
        return {**unmerged, **here}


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
    if tie["landing"] != "unmerged" or tie["place"] not in ("tree", "commit"):
        return None
    # Between two looks, it may have been reworked and its branch renamed, or a new one made for it.
    renamed = (line for line in work.every_line() if not home and tie["head"] in line.earlier_heads)
    in_its_worktree = work.line("", tie["worktree"]) if contract and tie["place"] == "tree" else None
    moved = in_its_worktree or next(renamed, None)
    return _reworked(work, moved, tie, contract) if moved and moved is not home else None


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
