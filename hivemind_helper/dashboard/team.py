"""Who is on what, and their lines of work: which will conflict, which break which, and which can merge now."""

from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from hivemind_helper.clone.session import LiveSession
from hivemind_helper.code import sharing
from hivemind_helper.code.breaks.impact import CheckoutView
from hivemind_helper.code.conflicts.rivalry import Rivalry
from hivemind_helper.code.conflicts.sides import Outline, Side
from hivemind_helper.code.content import name_of
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.code.sharing import Footprint
from hivemind_helper.daemon.survey import at_work
from hivemind_helper.languages.records import Use
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import MAIN_WORKTREE
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.text import brief
from hivemind_helper.store.records import Change
from hivemind_helper.store.store import Store
from hivemind_helper.views.status import ConflictingPair, Status, conflicting_pairs


class LineId(NamedTuple):
    member: str
    branch: str
    worktree: str  # empty if it has a branch

    @classmethod
    def of(cls, member: str, branch: str, worktree: str) -> "LineId":
        return cls(member, brief(branch, 100), "" if branch else brief(worktree, 100))


@dataclass
class Person:
    name: str
    worktree: str  # for a linked one of this clone, which is a teammate of its own
    sessions: list[LiveSession] = field(default_factory=list)
    tasks: list[Entry] = field(default_factory=list)


def people(status: Status, entries: list[Entry]) -> list[Person]:
    """Those with a live agent first, then those who hold a task."""
    team = {(name, ""): Person(name, "") for name in map(person_of, status.members)}

    def at(seat: Seat) -> Person:
        name = seat.person, seat.worktree if seat.member == status.member and seat.worktree != MAIN_WORKTREE else ""
        return team.setdefault(name, Person(*name))

    for live in status.live:
        at(Seat(live["member"], live["worktree"])).sessions.append(live)
    for task in entries:
        if task.status == "doing" and task.owner:
            at(task.holder).tasks.append(task)
    return sorted(team.values(), key=lambda each: (not each.sessions, not each.tasks, each.name, each.worktree))


def overlaps(status: Status) -> dict[str, list[Seat]]:
    """By path, those who are changing it. Sessions in one worktree share its files, and count once."""
    changing: dict[str, set[Seat]] = defaultdict(set)
    for live in status.live:
        for path in live["paths"]:
            name = f"{live['elsewhere']}: {path}" if "elsewhere" in live else path
            changing[name].add(Seat(live["member"], live["worktree"]))
    return {path: sorted(who) for path, who in sorted(changing.items()) if len(who) > 1}


@dataclass
class LineOfWork:
    member: str
    branch: str
    worktree: str
    tasks: list[str]
    paths: list[str]
    shared: Footprint | None  # None for work of ours that the team has not been sent
    unchecked: str  # why it cannot be said to merge cleanly
    is_pushed: bool  # all of it
    against_trunk: list[str] = field(default_factory=list)  # the files in which it conflicts with the default branch
    conflicts: dict[LineId, list[str]] = field(default_factory=dict)  # the files, for each other line
    breaks: dict[LineId, list[str]] = field(default_factory=dict)  # the names that it changes, and the other uses
    broken_by: dict[LineId, list[str]] = field(default_factory=dict)
    broken_by_trunk: list[str] = field(default_factory=list)  # known only of this checkout's line

    @property
    def merges_cleanly(self) -> bool:
        """Into the default branch as that is now."""
        return not (self.unchecked or self.against_trunk)


@dataclass
class Outlook:
    trunk: str = ""  # the default branch's name
    lines: list[LineOfWork] = field(default_factory=list)
    pairs: list[ConflictingPair] = field(default_factory=list)
    failed: bool = False
    unadapted: list[tuple[Change, list[Use]]] = field(default_factory=list)  # detected breaks, and our uses of them


def outlook(store: Store) -> Outlook:
    """It takes seconds for a large team."""
    everyones = sharing.everyones(store) if store.repository.exists else {}
    shared = {
        LineId.of(member, e["branch"], e["worktree"]): e for member, each in everyones.items() for e in each["lines"]
    }
    with closing(RepoSnapshot(store)) as work:
        rivalry, lines = Rivalry(work, at_work(store.clone)), dict[LineId, LineOfWork]()
        for side in rivalry.sides:
            place = LineId.of(side.who["member"], side.who["branch"], side.who.get("worktree", ""))
            footprint = shared.get(place)
            is_pushed = sharing.is_all_pushed(footprint) if footprint else side.who["kind"] == "pushed"
            if footprint and footprint.get("merged_here"):
                continue
            if paths := [*map(name_of, footprint["files"])] if footprint and footprint["files"] else side.paths:
                line = lines.setdefault(place, LineOfWork(*place, side.who["tasks"], paths, footprint, "", is_pushed))
                line.unchecked = line.unchecked or _doubt(work, side)
        for place, each in shared.items():
            if place not in lines and each["repository"] != work.trunk.source.repository:
                doubt = f"it is in another repository{', ' + each['name'] if 'name' in each else ''}"
                lines[place] = LineOfWork(
                    *place, each["tasks"], [*map(name_of, each["files"])], each, doubt, each["pushed"]
                )
        found = Outlook(work.trunk.branch, list(lines.values()), conflicting_pairs(rivalry))
    _note_conflicts(lines, found.pairs)
    view = CheckoutView(store.clone, store.member, [], store.changes(), limited=False)
    _note_breaks(lines, view.changes)
    unadapted = [(change, places) for change, places in view.unadapted() if not change["withdrawn"]]
    found.unadapted = [(change, places) for change, places in unadapted if "detection" in change]
    if ours := lines.get(LineId.of(store.member, view.branch, store.clone.worktree)):
        merged = [change for change, _ in unadapted if change["code"] and change["code"]["landing"] == "merged"]
        ours.broken_by_trunk = sorted({change["key"] for change in merged})
    return found


def _doubt(work: RepoSnapshot, side: Side) -> str:
    if not ((work.trunk.tip or work.local_trunk) and work.has_the_hosts_tip and work.trees.commit(side.base)):
        return "this clone lacks commits of the default branch"
    return "it changes more than can be shared" if isinstance(side, Outline) and side.footprint["cut"] else ""


def _note_conflicts(lines: dict[LineId, LineOfWork], pairs: list[ConflictingPair]) -> None:
    for pair in pairs:
        one = LineId.of(pair.member, pair.branch, pair.worktree)
        other = LineId.of(pair.other_member, pair.other_branch, pair.other_worktree)
        if pair.merged and one in lines:
            lines[one].against_trunk += pair.paths
        elif one in lines and other in lines:
            lines[one].conflicts[other] = lines[other].conflicts[one] = pair.paths


def _note_breaks(lines: dict[LineId, LineOfWork], changes: list[Change]) -> None:
    for change in changes:
        code = change["code"]
        if not code or code["landing"] != "unmerged" or change["withdrawn"]:
            continue
        source = LineId.of(code["member"], code["branch"], code["worktree"])
        users = change["detection"]["users"] if "detection" in change else []
        for place, line in lines.items() if source in lines else ():
            used = {*change["removed"], *change["reshaped"]}.intersection(
                line.shared.get("uses", ()) if line.shared else ()
            )
            used |= {change["key"]} if place in (LineId.of(*user) for user in users) else set()
            if used and place != source:
                names = sorted({*used, *line.broken_by.get(source, ())})
                line.broken_by[source] = lines[source].breaks[place] = names
