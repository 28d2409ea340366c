"""A line of work as the queue sees it: whose it is, how far it has got, and where its code can be had."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from hashlib import sha256

from hivemind_helper.clone.heads import line_id
from hivemind_helper.clone.session import LIVE_SECONDS
from hivemind_helper.code import sharing
from hivemind_helper.code.conflicts.rules import Rival
from hivemind_helper.code.conflicts.sides import InReach, Outline, Side
from hivemind_helper.code.content import name_of
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.sharing import Footprint, line_of, on_host
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.member import person_of, slug
from hivemind_helper.plan.text import brief, clean_key
from hivemind_helper.store.index import Index
from hivemind_helper.store.redaction import redact
from hivemind_helper.sync import presence

# With no agent at work and no change for this long, unfinished or unpushed work no longer holds others up.
_STALLED_OUT_OF_REACH_SECONDS, _STALLED_IN_REACH_SECONDS = 3600, 86400
_LOOK_SECONDS = 5  # A footprint is dated by the look that saw the change, which may follow the finish.
_MAX_FINISHED, _MAX_UNTIED = 500, 20


class Reach(IntEnum):
    """How far some of its code has got. It only advances, so a clone with old news never thinks too much of another."""

    PUSHED = 0
    COMMITTED = 1
    UNCOMMITTED = 2


@dataclass(eq=False)
class Place:
    who: Rival
    sides: list[Side]
    footprint: Footprint | None
    tasks: list[Entry]  # that are in progress on it, or finished and not merged
    has_an_agent: bool  # that has made a step of late
    is_at_work: bool  # whether one of those can still act without a prompt

    @cached_property
    def id(self) -> str:
        """A hash of its branch, a dot, and one of its clone. The second only tells two of one name apart."""
        branch = redact(self.who["branch"])[0]
        clone = self.who["member"] if branch else f"{self.who['member']} {self.who.get('worktree', '')}"
        return f"{_hash(branch or clone)}.{_hash(clone)}"

    @cached_property
    def task_ids(self) -> list[str]:
        return [_hash(f"task:{task.key}") for task in self.tasks]

    @property
    def is_here(self) -> bool:
        return self.sides[0].is_here

    @cached_property
    def line(self) -> Line | None:
        """All of it that this clone can read."""
        return next((side.line for side in self.sides if isinstance(side, InReach)), None)

    @property
    def head(self) -> str:
        """The latest of its commits that can be had. Empty if there is none."""
        return self.line.head if self.line and self.line.commits else ""

    @cached_property
    def commits(self) -> set[str]:
        return {commit for side in self.sides for commit in side.commits}

    @cached_property
    def out_of_reach(self) -> set[str]:
        """The files that it has changed since `head`."""
        outlines = (side for side in self.sides if isinstance(side, Outline))
        unpushed = {name_of(file) for side in outlines for file in side.edits_since(side.start, True) if file["edits"]}
        return unpushed | (self.line.uncommitted.keys() - self.line.strays if self.line else set())

    @property
    def reach(self) -> Reach:
        if self.head and (self.who["fetch"] or not self.is_here):
            return Reach.PUSHED
        has_commits = self.head or (self.footprint and self.footprint["head"] != self.footprint["base"])
        return Reach.COMMITTED if has_commits else Reach.UNCOMMITTED

    @property
    def is_finished(self) -> bool:
        return bool(self.tasks) and all(task.status == "done" for task in self.tasks)

    @property
    def is_backed(self) -> bool:
        """Without a task or an agent, nothing says that it is ever to be merged."""
        return bool(self.tasks or self.has_an_agent or (self.footprint and self.footprint.get("by_an_agent")))

    @property
    def began(self) -> int:
        """When its first commit was written. Zero if none can be read."""
        return self.line.log[-1].written if self.line and self.line.log else 0

    @property
    def is_stalled(self) -> bool:
        can_be_had = bool(self.head) and not self.out_of_reach
        if self.has_an_agent or (self.is_finished and can_be_had):
            return False
        limit = _STALLED_IN_REACH_SECONDS if can_be_had else _STALLED_OUT_OF_REACH_SECONDS
        return 0 < self.changed_at < time.time() - limit

    @property
    def may_still_act(self) -> bool:
        """Word that a teammate's agent has stopped comes at once, but not that it was given another turn."""
        is_an_agents = self.has_an_agent or bool(self.footprint and self.footprint.get("by_an_agent"))
        return self.is_at_work or (is_an_agents and not self.is_here and self.changed_at > time.time() - LIVE_SECONDS)

    @property
    def changed_at(self) -> float:
        commits = [self.line.log[0].time] if self.line and self.line.log else []
        return max([self.footprint["at"] if self.footprint else 0, *commits, *(task.idle_since for task in self.tasks)])

    def has(self, pushed: str) -> bool:
        """Where people share a branch, the host's copy is in reach for each, whoever has pulled it."""
        if pushed not in self.commits or self.is_here or self.footprint is None:
            return pushed in self.commits
        is_its_own = self.line is not None and slug(self.line.author) == person_of(self.who["member"])
        return is_its_own or pushed in self.footprint.get("commits", ())

    def is_built_on(self, other: "Place") -> bool:
        common = self.commits & other.commits
        if not common or self.head == other.head:
            return False
        if self.who["branch"] == other.who["branch"] or self.head in other.commits:
            return False
        ours, theirs = (set(each.sides[0].first_parents) for each in (self, other))
        has_merged_it = common & theirs - ours and not common & ours - theirs
        starts = self.sides[0].own.starts if isinstance(self.sides[0], InReach) else [self.sides[0].start]
        return other.head in common or bool(has_merged_it) or not common.isdisjoint(starts)


def _hash(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:10]


def agents_by_line(work: RepoSnapshot) -> dict[tuple[str, str], bool]:
    """By member and line of work, for those that have a live agent: whether it can still act without a prompt."""
    found: dict[tuple[str, str], bool] = {}
    for live in presence.teammates_sessions(work.store):
        key = live["member"], line_id(live["branch"], live["worktree"])
        found[key] = found.get(key, False) or not live.get("resting")
    for id_, sessions in work.sessions.items():
        if live_ones := [session for session in sessions if not session.ended]:
            found[work.store.member, id_] = not all(session.is_resting for session in live_ones)
    return found


def member_and_line(who: Rival) -> tuple[str, str]:
    return who["member"], line_id(who["branch"], who.get("worktree"))


def places_of(work: RepoSnapshot, sides: Sequence[Side]) -> list[Place]:
    """A line that is partly pushed has two sides, and one place."""
    store, grouped = work.store, dict[int, list[Side]]()
    for side in sides:
        grouped.setdefault(id(side.who), []).append(side.facing(side))
    theirs = sharing.theirs(store) if store.repository.exists else {}
    everyones = {**theirs, store.member: sharing.ours(work.clone)}
    footprints = {(member, brief(line_of(each), 100)): each for member, lines in everyones.items() for each in lines}
    tasks, agents = store.read(_unlanded_tasks) if store.repository.exists else [], agents_by_line(work)
    found = []
    for group in grouped.values():
        who = group[0].who
        footprint = None if who["kind"] == "pushed" else footprints.get(member_and_line(who))
        own, agent = _tasks_on(who, footprint, tasks, work.trunk.branch), agents.get(member_and_line(who))
        who["tasks"] = [brief(clean_key(task.key), 100) for task in own[:10]] or who["tasks"]
        found.append(Place(who, group, footprint, own, agent is not None, bool(agent)))
    return found


def _unlanded_tasks(plan: Index) -> list[Entry]:
    def with_its_branch(task: Entry) -> Entry:
        branches = (each.get("branch") for each in reversed(in_order(plan.operations(*task.name))))
        return replace(task, branch=next(filter(None, branches), None))

    untied = (with_its_branch(task) for task in plan.latest_closed("task", "done", _MAX_UNTIED) if task.code is None)
    return [*(task for task in plan.open_entries("task") if task.claim), *plan.unmerged_tasks(_MAX_FINISHED), *untied]


def _tasks_on(who: Rival, footprint: Footprint | None, tasks: list[Entry], trunk: str) -> list[Entry]:
    """A footprint names every task that its worktree has held, also the next one, whose code went to another branch."""
    branches, its_line = {who["branch"], on_host(footprint) if footprint else ""} - {""}, member_and_line(who)

    def has_its_code(task: Entry) -> bool:
        if not (code := task.code):  # Work on lock files alone has neither a tie nor a footprint.
            return not footprint and task.owner == who["member"] and task.branch in branches - {trunk}
        branch = brief(code["branch"], 100)  # as `who` has it
        is_its_line = (code["member"], line_id(branch, code["worktree"])) == its_line
        return is_its_line or (not branches.isdisjoint((branch, code["branch"])) and code["place"] == "host")

    finished = [task for task in tasks if task.status == "done" and has_its_code(task)]
    has_changed_since = footprint and all(footprint["at"] > task.updated + _LOOK_SECONDS for task in finished)

    def is_worked_on(task: Entry) -> bool:
        is_named = brief(clean_key(task.key), 100) in who["tasks"]
        if not task.worktree:  # It is held by a commit's trailer, or an import.
            return is_named
        if (task.owner, task.worktree) == (who["member"], who.get("worktree")):
            return not finished or bool(has_changed_since)
        was_claimed_on_it = who["kind"] == "pushed" and task.branch in branches - {trunk}
        return not finished and (was_claimed_on_it or (is_named and task.owner == who["member"]))

    return [*finished, *(task for task in tasks if task.status == "doing" and is_worked_on(task))]
