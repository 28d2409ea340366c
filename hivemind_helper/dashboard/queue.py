"""The queue as the page shows it: what can merge now, what waits for what, and what breaks what."""

from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from hivemind_helper.code import sharing
from hivemind_helper.code.breaks import detect
from hivemind_helper.code.conflicts.rules import Finding
from hivemind_helper.code.conflicts.sides import Outline
from hivemind_helper.code.content import name_of
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.code.merging import git_can_merge
from hivemind_helper.code.queue.breakage import (
    NOT_DETECTED,
    Breakage,
    Breaks,
    DetectedBreak,
    is_on_the_trunk,
    source_of,
)
from hivemind_helper.code.queue.lineup import NEEDS_UPDATE, READY, Lineup, Standing
from hivemind_helper.code.queue.order import PERSON
from hivemind_helper.code.queue.places import Place, member_and_line
from hivemind_helper.code.sharing import Footprint
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.text import brief, clean
from hivemind_helper.store.store import Store
from hivemind_helper.views.queue import line_up
from hivemind_helper.views.status import ConflictingPair, conflicting_pairs

_SEARCH_SECONDS = 10  # for breaks, before the queue is shown as far as it is known


class LineId(NamedTuple):
    member: str
    branch: str
    worktree: str  # empty if it has a branch

    @classmethod
    def of(cls, member: str, branch: str, worktree: str) -> "LineId":
        return cls(member, brief(branch, 100), "" if branch else brief(worktree, 100))


class Task(NamedTuple):
    key: str
    is_done: bool
    rank: int


@dataclass
class LineOfWork:
    id: LineId
    worktree: str  # that it is checked out in
    paths: list[str]
    changed: float  # zero if that is not known
    is_pushed: bool  # all of it
    tasks: list[Task] = field(default_factory=list)
    name: str = ""  # as `hivemind queue --first` takes it. Empty for one in another repository, which is in no queue.
    state: str = ""  # as in lineup.py
    is_a_guests: bool = False
    is_backed: bool = True
    is_put_first: bool = False
    is_uncommitted: bool = False
    has_abandoned_code: bool = False
    needs: list[LineId] = field(default_factory=list)
    against_trunk: list[str] = field(default_factory=list)  # the files in which it conflicts with the default branch
    conflicts: dict[LineId, list[str]] = field(default_factory=dict)  # the files, for each line that goes before it
    later_conflicts: dict[LineId, list[str]] = field(default_factory=dict)
    breaks: dict[LineId, list[str]] = field(default_factory=dict)  # the names that it changes, and the other uses
    broken_by: dict[LineId, list[str]] = field(default_factory=dict)
    broken_by_trunk: list[str] = field(default_factory=list)
    broken_by_the_plan: list[str] = field(default_factory=list)  # by changes that no line of the queue has
    breaks_trunk: list[str] = field(default_factory=list)
    too_new: list[str] = field(default_factory=list)
    is_compared: bool = True  # with the default branch
    unchecked: list[str] = field(default_factory=list)

    @property
    def merges_cleanly(self) -> bool:
        """Into the default branch as that is now."""
        return self.is_compared and not self.against_trunk

    @property
    def is_sound(self) -> bool:
        """Whether it is known to merge cleanly, and to break nothing."""
        breakage = self.breaks, self.broken_by, self.broken_by_trunk, self.broken_by_the_plan, self.breaks_trunk
        doubts = self.unchecked, self.conflicts, self.too_new, self.has_abandoned_code
        return self.merges_cleanly and not any((*breakage, *doubts))


@dataclass
class Outlook:
    trunk: str = ""  # the default branch's name
    lines: list[LineOfWork] = field(default_factory=list)  # in the order in which they are to be merged
    pairs: list[ConflictingPair] = field(default_factory=list)
    detected: list[DetectedBreak] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # of branches and worktrees that have no line here
    is_partial: bool = False
    failed: bool = False

    @property
    def next(self) -> LineOfWork | None:
        return next((line for line in self.lines if line.state == READY), None)


def outlook(store: Store) -> Outlook:
    """It takes seconds for a large team."""
    with closing(RepoSnapshot(store)) as work:
        lineup = line_up(work)
        breaks = Breaks(work, lineup.trunk, _SEARCH_SECONDS)
        for standing in lineup.lines:
            standing.breakage = breaks.of(standing.place)
        lines = {standing: _line(lineup, standing) for standing in lineup.lines}
        pairs = conflicting_pairs(lineup.queue.rivalry)
        by_source = {member_and_line(standing.place.who): line for standing, line in lines.items()}
        for standing, line in lines.items():
            for earlier, findings in standing.conflicts.items():
                line.conflicts[lines[earlier].id] = lines[earlier].later_conflicts[line.id] = _paths(findings)
            _note_conflicts_of_its_pushed_copy(line, pairs)
            _note_breakage(line, standing.breakage, by_source)
        rivalry, listed = lineup.queue.rivalry, {line.id.branch for line in lines.values()} | {lineup.trunk.branch}
        unchecked = [each for each in rivalry.unchecked() if not each.branch or each.branch not in listed]
        return Outlook(
            lineup.trunk.branch,
            [*lines.values(), *_in_other_repositories(work)],
            pairs,
            breaks.detected(),
            [clean(f"`{each.branch or each.path}`: {each.why}") for each in unchecked],
            any(standing.breakage.is_passed_over for standing in lines),
        )


def _id_of(place: Place) -> LineId:
    return LineId.of(place.who["member"], place.who["branch"], place.who.get("worktree", ""))


def _task(task: Entry) -> Task:
    return Task(task.key, task.status == "done", task.rank)


def _paths(findings: list[Finding]) -> list[str]:
    return sorted({clean(finding.path) for finding in findings})


def _line(lineup: Lineup, standing: Standing) -> LineOfWork:
    place, footprint, work = standing.place, standing.place.footprint, lineup.work
    line = LineOfWork(
        _id_of(place),
        brief(place.who.get("worktree", ""), 100),
        list(dict.fromkeys(clean(path) for side in place.sides for path in side.paths)),
        place.changed_at,
        sharing.is_all_pushed(footprint) if footprint else place.who["kind"] == "pushed",
        [*map(_task, place.tasks)],
        standing.name,
        standing.state,
        is_a_guests=bool(place.who.get("is_a_guest")),
        is_backed=place.is_backed,
        is_put_first=any(lineup.queue.reason(place, other.place) == PERSON for other in lineup.lines),
        is_uncommitted=place.is_here and not standing.is_in_reach,
        has_abandoned_code=standing.has_abandoned_code,
        needs=[_id_of(earlier.place) for earlier in standing.needs],
        against_trunk=_paths(standing.trunk_conflicts),
    )
    if not (lineup.trunk.tip and work.has_the_hosts_tip and all(work.trees.commit(e.base) for e in place.sides)):
        line.is_compared, line.unchecked = False, ["this clone lacks commits of the default branch"]
    elif any(isinstance(side, Outline) and side.footprint["cut"] for side in place.sides):
        line.is_compared, line.unchecked = False, ["it changes more than can be shared"]
    elif not git_can_merge():
        line.unchecked = ["git is older than 2.38, so conflicts are judged by line numbers"]
    line.unchecked += [] if detect.is_on(work.store) else [NOT_DETECTED]
    return line


def _note_conflicts_of_its_pushed_copy(line: LineOfWork, pairs: list[ConflictingPair]) -> None:
    """The queue goes by this clone's own copy of a branch, but the host would merge the pushed one."""
    its_own = [pair for pair in pairs if pair.merged and LineId.of(pair.member, pair.branch, pair.worktree) == line.id]
    line.against_trunk = sorted({*line.against_trunk, *(path for pair in its_own for path in pair.paths)})
    line.state = NEEDS_UPDATE if line.against_trunk and line.state == READY else line.state


def _note_breakage(line: LineOfWork, breakage: Breakage, by_source: dict[tuple[str, str], LineOfWork]) -> None:
    for change, names in (each for each in breakage.unadapted if not is_on_the_trunk(each[0])):
        if change["code"] and (source := by_source.get(source_of(change))):
            line.broken_by[source.id] = source.breaks[line.id] = sorted({*line.broken_by.get(source.id, ()), *names})
        else:
            line.broken_by_the_plan = sorted({*line.broken_by_the_plan, change["key"]})
    line.broken_by_trunk, line.breaks_trunk = breakage.broken_by_trunk, breakage.breaks_trunk
    line.too_new, line.unchecked = breakage.too_new, [*dict.fromkeys(line.unchecked + breakage.unchecked)]


def _in_other_repositories(work: RepoSnapshot) -> list[LineOfWork]:
    def as_a_line(member: str, shared: Footprint) -> LineOfWork:
        return LineOfWork(
            LineId.of(member, shared["branch"], shared["worktree"]),
            brief(shared["worktree"], 100),
            [*map(name_of, shared["files"])],
            shared["at"],
            shared["pushed"],
            [
                _task(task)
                for task in work.store.read(lambda plan: [plan.get("task", e) for e in shared["tasks"]])
                if task
            ],
            is_compared=False,
            unchecked=[f"it is in another repository{', ' + shared['name'] if 'name' in shared else ''}"],
        )

    everyones = sharing.everyones(work.store) if work.store.repository.exists else {}
    lines = ((member, line) for member, shared in everyones.items() for line in shared["lines"])
    return [as_a_line(member, e) for member, e in lines if not work.is_this_repository(e["repository"], e["base"])]
