"""Where the code of one of this clone's own ties is now: it may have been reworked, moved, stashed or dropped."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from hivemind_helper.clone.git import GitError
from hivemind_helper.code.content import holds
from hivemind_helper.code.diffs import FileChange
from hivemind_helper.code.footprint import Footprint, on_host
from hivemind_helper.code.landing import contracts, history
from hivemind_helper.code.landing.contracts import Contract
from hivemind_helper.code.landing.history import Course
from hivemind_helper.code.landing.link import Subject, tie_contract
from hivemind_helper.code.landing.locate import Found, is_put_aside, relocated, tie_to, whereabouts
from hivemind_helper.code.landing.traces import capture, paths_of
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.plan.operation import Landing, Tie, Trace
from hivemind_helper.sync.mainline import Mainline

_SEARCHED_FOR_MOVES = 10  # branches


def revisit(work: RepoSnapshot, tie: Tie, contract: Contract | None) -> Found | None:
    """None if it is nowhere, or only in what is left of a branch that the host deleted. Empty if nothing is new."""
    deleted = tie["place"] == "deleted" or (tie["place"] == "host" and work.trunk.listing.lacks(tie["branch"]))
    checkout = work.worktree(tie["worktree"])
    home = work.on_branch(tie["branch"]) if tie["branch"] else work.in_worktree(checkout) if checkout else None
    found = _on(work, home, tie) if home else None
    if home and found and deleted and found["place"] != "host" and home.head == tie["head"]:
        if home.checkout:
            return {"place": "deleted"}
    elif found:
        return found
    elif home and tie["landing"] == "unmerged" and (again := _captured_again(work, tie, contract, home)):
        return again
    for line in work.every_line() if tie["landing"] == "unmerged" else map(work.in_worktree, work.worktrees):
        found = _on(work, line, tie) if line is not home else None
        if found and not _is_in_base(line, tie) and not (deleted and found["branch"] == tie["branch"]):
            return found
    return {} if is_put_aside(work, tie["traces"]) else None


def _on(work: RepoSnapshot, line: Line, tie: Tie) -> Found | None:
    traces = relocated(tie["traces"], lambda: line.names, line.content)
    if tie["place"] == "tree":  # What its author has committed the rest without is no part of it.
        traces = [trace for trace in traces if trace["path"] not in line.passed_over] or traces
    found = whereabouts(work, line, traces, has_just_looked=True)
    return found and found | ({"traces": traces} if traces != tie["traces"] else {})


def _is_in_base(line: Line, tie: Tie) -> bool:
    """Then it is merged code, and that is for history to say."""
    return holds(line.trees.at(line.base, paths_of(tie["traces"])), tie["traces"])


def _captured_again(work: RepoSnapshot, tie: Tie, contract: Contract | None, line: Line) -> Found | None:
    """Its author has reworked it."""
    paths = set(paths_of(tie["traces"]))

    def same_files(changes: Sequence[FileChange]) -> list[FileChange]:
        return [file for file in changes if paths & {file.source, file.path}]

    if _is_in_base(line, tie):
        return None
    if contract is None:
        return tie_to(work, line, capture(work, line, same_files))
    own = partial(contracts.own_edits, contract)
    return None if contracts.contradicts(contract, own(line.files)) else tie_contract(work, contract, line)


@dataclass
class Memory:
    """Answers that the next round can build on, each by a checksum of its question."""

    courses: dict[int, tuple[str, Course]] = field(default_factory=dict)  # as of that tip
    revisits: dict[int, tuple[object, Found]] = field(default_factory=dict)  # in that state of the clone


def _checksum(*question: object) -> int:
    return zlib.crc32(ascii(question).encode())


class Judge:
    """For one round. `state` stands for the clone's, and `is_sure` says whether missing code has been so for long."""

    def __init__(
        self, work: RepoSnapshot, host: Mainline, last: Memory, state: object, is_sure: Callable[[Tie], bool]
    ) -> None:
        self._work, self._trees, self._host = work, work.trees, host
        self._last, self._state, self._is_sure = last, state, is_sure
        self.memory = Memory()

    def news_of(self, subject: Subject, tie: Tie, is_ours: bool) -> Found:
        """Only its author's clone can see more than the host's branches."""
        found = self._on_the_default_branch(tie)
        if not found and tie["landing"] == "unmerged":
            found = self._elsewhere(subject, tie, is_ours)
        elif not found and tie["landing"] == "abandoned" and is_ours:
            here = self._in_this_clone(subject, tie)
            found = {"landing": "unmerged", **here} if here and here.get("place") != "deleted" else {}
        return found

    def has_ended(self, line: Footprint) -> bool:
        if line["pushed"] and self._work.trunk.listing.lacks(on_host(line)):
            return True
        return bool(line["traces"] and self._course("unmerged", line["traces"], line["base"]).commit)

    def _course(self, landing: Landing | None, traces: list[Trace], base: str, commit: str = "") -> Course:
        """Only the commits that are new since the last round are read."""
        question, tip, trees = _checksum(landing, traces, base, commit), self._work.trunk.tip, self._trees
        last_tip, course = self._last.courses.get(question, ("", None))
        if course is None or (last_tip != tip and not trees.is_ancestor(last_tip, tip)):
            course = Course(landing, traces, trees.commit(base), commit)
            last_tip = commit or course.base
            if commit and not trees.is_ancestor(commit, tip):  # What came before a merge would look like its revert.
                return course
        if last_tip != tip:
            course = history.follow(trees, course, last_tip, tip)
        self.memory.courses[question] = tip, course
        return course

    def _on_the_default_branch(self, tie: Tie) -> Found:
        traces, trunk = tie["traces"], self._work.trunk
        if not traces:
            return {}
        if tie["landing"] != "unmerged":
            return _verdict(tie, self._course(tie["landing"], traces, tie["base"], tie["commit"]))
        branch_tip = trunk.listing.heads.get(tie["branch"], "") if tie["place"] == "host" else ""
        if branch_tip not in ("", tie["head"]) and self._trees.commit(branch_tip):
            traces = history.without_dropped_edits(self._trees, traces, branch_tip)
        course = self._course("unmerged", traces, tie["base"])
        has_own_commit = tie["head"] not in ("", tie["base"]) and trunk.tip != tie["base"]
        if not course.commit and has_own_commit and self._trees.is_ancestor(tie["head"], trunk.tip):
            course = self._once_closed(tie)
            course = course if course.commit else history.by_ancestry(self._trees, course, tie["head"], trunk.tip)
        return _verdict(tie, course)

    def _once_closed(self, tie: Tie) -> Course:
        start = Course("unmerged", tie["traces"], self._trees.commit(tie["base"]))
        return history.follow(self._trees, start, start.base, self._work.trunk.tip, closed=True)

    def _elsewhere(self, subject: Subject, tie: Tie, is_ours: bool) -> Found:
        trunk, here = self._work.trunk, self._in_this_clone(subject, tie) if is_ours else None
        same_host = tie["repository"] == trunk.source.repository
        deleted = tie["place"] == "host" and same_host and trunk.listing.lacks(tie["branch"])
        if not deleted and (here is not None or not is_ours or self._is_on_its_branch(tie)):
            return here or {}
        if here is None and not self._is_sure(tie):
            return {}
        branches = self._every_branch if here != {} else {}  # Not again and again, while it lies in a stash.
        course = self._once_closed(tie)
        if course.commit:
            return _verdict(tie, course)
        others = sorted((name for name in branches if name != trunk.branch), key=lambda name: name != tie["branch"])
        for rank, name in enumerate(others):
            if traces := self._held(branches[name], tie["traces"], may_have_moved=rank < _SEARCHED_FOR_MOVES):
                return {"branch": name, "place": "host", "head": branches[name], "traces": traces}
        if here is not None:
            return here if here.get("place") != "host" else {}
        return {"landing": "abandoned" if history.landed_nowhere(self._trees, course, self._work.trunk.tip) else None}

    def _is_on_its_branch(self, tie: Tie) -> bool:
        """Its author no longer has it, but the host may."""
        tip = self._work.trunk.listing.heads.get(tie["branch"], "")
        if tie["place"] != "host" or not tip:
            return tie["place"] == "host"
        if not self._trees.commit(tip):
            self._host.fetch([tie["branch"]])
            self._work.look_again()
        return not self._trees.commit(tip) or bool(self._held(tip, tie["traces"], may_have_moved=True))

    def _held(self, commit: str, traces: list[Trace], may_have_moved: bool) -> list[Trace]:
        """As that commit has them. Empty if it does not."""
        if may_have_moved:
            traces = relocated(traces, lambda: self._work.at_commit("", commit).names, partial(self._trees.at, commit))
        return traces if holds(self._trees.at(commit, paths_of(traces)), traces) else []

    def _in_this_clone(self, subject: Subject, tie: Tie) -> Found | None:
        if self._work.is_half_done:
            return {}
        question = _checksum(tie, subject.contract)
        state, known = self._last.revisits.get(question, (None, {}))
        try:
            found = known if state == self._state else revisit(self._work, tie, subject.contract)
        except GitError:  # It may be in a worktree that git cannot read.
            return {}
        if found is None:
            return None
        self.memory.revisits[question] = self._state, found
        return found

    @cached_property
    def _every_branch(self) -> dict[str, str]:
        """With the default branch as of the same moment: a merge and a deletion come together."""
        branches = self._host.every_branch()
        self._work.look_again()
        return branches


def _verdict(tie: Tie, course: Course) -> Found:
    if (course.landing, course.commit) == (tie["landing"], tie["commit"]):
        return {}
    return {"landing": course.landing, "commit": course.commit, "traces": course.traces}
