"""The lines of work that are to be merged, in order, and what holds each of them up."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.code.branches import merged_at
from hivemind_helper.code.conflicts.rules import Finding
from hivemind_helper.code.conflicts.sides import InReach, Outline
from hivemind_helper.code.merging import git_can_merge
from hivemind_helper.code.queue.breakage import Breakage
from hivemind_helper.code.queue.dropping import has_abandoned_code
from hivemind_helper.code.queue.order import Queue
from hivemind_helper.code.queue.places import Place
from hivemind_helper.plan.text import brief

READY, WAITING, NEEDS_UPDATE, IN_PROGRESS = "ready", "waiting", "needs_update", "in_progress"


@dataclass(eq=False)
class Standing:
    """Of one line of work."""

    place: Place
    name: str = ""  # which no other has, as a person types it
    needs: list["Standing"] = field(default_factory=list)  # the earlier ones that it is built on, or depends on
    conflicts: dict["Standing", list[Finding]] = field(default_factory=dict)  # with earlier ones
    trunk_conflicts: list[Finding] = field(default_factory=list)
    has_abandoned_code: bool = False  # of a line that it was built on
    breakage: Breakage = field(default_factory=Breakage)  # It takes parsers, so only those who show it ask for it.

    @property
    def after(self) -> list["Standing"]:
        return list(dict.fromkeys([*self.needs, *self.conflicts]))

    @property
    def is_in_reach(self) -> bool:
        return bool(self.place.head) and not self.place.out_of_reach

    @property
    def may_be_tried(self) -> bool:
        return self.place.is_finished and self.is_in_reach and not self.has_abandoned_code

    @property
    def state(self) -> str:
        if not self.place.is_finished:
            return IN_PROGRESS
        is_broken = self.breakage.broken_by_trunk or self.breakage.breaks_trunk
        if self.trunk_conflicts or self.has_abandoned_code or is_broken:
            return NEEDS_UPDATE
        return READY if self.is_in_reach and not (self.after or self.breakage.too_new) else WAITING

    @cached_property
    def aliases(self) -> list[str]:
        """The plainest first."""
        who = self.place.who
        branch, member, worktree = who["branch"], who["member"], brief(who.get("worktree", ""), 100)
        here = [f"worktree:{worktree}", worktree] if worktree and self.place.is_here else []
        anywhere = [f"{member}:{name}" for name in (branch, worktree) if name]
        return [*filter(None, [branch, *here, *anywhere])]


class Lineup:
    """`trunk` is what they are merged into: the host's default branch, or the clone's own if that has more."""

    def __init__(self, queue: Queue) -> None:
        self.queue, self.work = queue, queue.work
        self.trunk = self.work.local_trunk or self.work.trunk
        self.lines = [Standing(place) for place in queue.places if self._is_to_be_merged(place)]
        for number, line in enumerate(self.lines):
            taken = {name for other in self.lines if other is not line for name in (other.name, *other.aliases[:1])}
            line.name = next((alias for alias in line.aliases if alias not in taken), line.place.id)
            line.needs = [earlier for earlier in self.lines[:number] if queue.needs(line.place, earlier.place)]
            line.has_abandoned_code = has_abandoned_code(queue, line.place)
        self._find_conflicts()

    @property
    def has_diverged(self) -> bool:
        """Whether the clone's default branch and the host's each have commits that the other lacks."""
        hosts = self.work.trunk.tip
        return bool(hosts) and not self.work.trees.is_ancestor(hosts, self.trunk.tip)

    def branches_left_out(self) -> Iterator[str]:
        """This clone's recent ones that have no place, since they are not pushed, checked out or outlined."""
        work = self.work
        known = {commit for place in self.queue.places for commit in place.commits} | {e.commit for e in work.tips}
        for line in work.other_branches():
            if work.trees.time_of(line.head) < time.time() - KEEP_SECONDS:
                break
            if line.branch != self.trunk.branch and line.head not in known and line.paths and not merged_at(work, line):
                yield line.branch

    def _is_to_be_merged(self, place: Place) -> bool:
        if place.out_of_reach:
            return True
        if not place.head:  # New files that no agent wrote are work only if a task says so.
            has_an_outline = any(isinstance(side, Outline) and side.paths for side in place.sides)
            return has_an_outline or bool(place.tasks and place.line and place.line.strays)
        # With one worktree and a remote, a task that is done on the default branch has still to be pushed.
        is_to_be_pushed = place.is_here and place.tasks and place.who["branch"] == self.trunk.branch
        return bool(is_to_be_pushed) or not self._is_merged_here(place.head)

    def _is_merged_here(self, head: str) -> bool:
        """The host still has a teammate's branch as unmerged then."""
        work, tip = self.work, self.trunk.tip
        if not (work.local_trunk and work.trees.merge_base(head, tip)):
            return False
        return work.trees.is_ancestor(head, tip) or (git_can_merge() and work.merger.adds_nothing(tip, head))

    def _find_conflicts(self) -> None:
        queue, by_place = self.queue, {line.place: line for line in self.lines}
        # The host's copy of one of this clone's lines is an older one.
        sides = [e for e in queue.rivalry.sides if not (e.is_here and isinstance(e, InReach) and e.line.tip)]
        for number, side in enumerate(sides):
            for rival, finding in queue.rivalry.clashes(side, sides[number + 1 :]):
                pair = queue.place_of(side.who), queue.place_of(rival)
                listed = sorted((by_place[each] for each in pair if each in by_place), key=self.lines.index)
                if listed[1:]:
                    listed[1].conflicts.setdefault(listed[0], []).append(finding)
                elif listed and all(each in by_place or self._is_the_trunk(each) for each in pair):
                    listed[0].trunk_conflicts.append(finding)
        for line in self.lines:
            line.conflicts = {earlier: line.conflicts[earlier] for earlier in self.lines if earlier in line.conflicts}

    def _is_the_trunk(self, unlisted: Place | None) -> bool:
        """Or a part of the clone's own."""
        if unlisted is None or unlisted.head:
            return True
        return unlisted.is_here and unlisted.who["branch"] == self.trunk.branch
