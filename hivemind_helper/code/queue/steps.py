"""Whose each conflict of a line of work is, and the steps that get that line merged."""

import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations

from hivemind_helper.code.conflicts.contest import Target
from hivemind_helper.code.conflicts.rules import CLEAN_MERGES, DUPLICATE, MIGRATION, NUMBER, Conflict, Rival
from hivemind_helper.code.lines import Line
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.merging import git_can_merge
from hivemind_helper.code.queue import commands
from hivemind_helper.code.queue.firsts import First, Firsts
from hivemind_helper.code.queue.order import Queue
from hivemind_helper.code.queue.places import Place, seat_of
from hivemind_helper.code.queue.records import NOBODYS, OURS, THEIRS, Clash, Forecast, Proposal, Step, StepKind
from hivemind_helper.code.queue.wording import (
    TRUNKS,
    files_named,
    how_to_regenerate,
    is_a_lock_file,
    line_named,
    shown,
)
from hivemind_helper.plan.text import brief, clean_key, shorten

_MAX_MERGES = 10  # of a line's unpushed ones, that are searched for a resolved conflict


def _step(kind: StepKind, about: object, why: str, run: str = "") -> Step:
    return {"kind": kind, "id": f"{zlib.crc32(ascii((kind, about)).encode()):08x}", "why": why, "run": run}


def half_done() -> Step:
    return _step("resolve", "", "Git has stopped half-way. Resolve what `git status` lists, and commit.")


def _names(who: Rival, tasks: Sequence[str]) -> list[str]:
    """By which it can be waited for."""
    return [*(brief(clean_key(key), 100) for key in tasks), who["branch"] or who.get("worktree") or who["member"]]


def _opening(sentence: str) -> str:
    return f"The {sentence[4:]}" if sentence.startswith("the ") else sentence


class Planner:
    """For one of the rivalry's lines, which has these conflicts."""

    def __init__(self, queue: Queue, line: Line, conflicts: Sequence[Conflict]) -> None:
        self._queue, self._work, self._line, self._ours = queue, queue.work, line, queue.place_for(line)
        self._conflicts = conflicts
        self._with: dict[Place, list[Conflict]] = {}
        for conflict in conflicts:
            if place := queue.place_of(conflict["rival"]):
                self._with.setdefault(place, []).append(conflict)
        self._ahead = [place for place in queue.places if place in self._with and self._whose(place) == OURS]
        self._firsts = Firsts(queue, line, self._ahead)
        self._awaited = dict.fromkeys(place for first, place in self._firsts.beneath() if first["has_conflicted"])

    def _whose(self, other: Place | None) -> str:
        if other and self._queue.precedes(other, self._ours):
            return OURS
        return THEIRS if other and other.is_backed else NOBODYS

    def _is_its_release(self, who: Rival) -> bool:
        return who["kind"] == "pushed" and who["branch"] == self._ours.sides[0].backport_to

    def _may_be_merged(self, other: Place) -> bool:
        return other.is_backed or bool(self._queue.reason(other, self._ours))

    def build_on(self, who: Rival) -> str:
        """The command that merges it. Empty unless it can be had, and goes before this line."""
        if target := self._target_of(who):
            return commands.merge(self._work, who, superseded=self._firsts.landed_in(target.tip))
        other = self._queue.place_of(who)
        # A line with no work yet has no place to defend.
        is_ahead = other and (not self._line.paths or self._queue.precedes(other, self._ours))
        return self._merge_command(other) if other and is_ahead and self._may_be_merged(other) else ""

    def _merge_command(self, other: Place) -> str:
        if not other.head or other.head in self._line.by_commit:
            return ""
        local = other.line if other.is_here else None
        return commands.merge(self._work, other.who, local, self._firsts.superseded_by(other))

    def _target_of(self, who: Rival) -> Target | None:
        targets = self._queue.rivalry.targets(self._ours.sides[0]) if who["kind"] == "merged" else []
        return next((target for target in targets if target.who is who), None)

    def forecast(self) -> Forecast:
        steps = self._steps()
        return {
            "conflicts": [*map(self._clash, self._conflicts)],
            "next": steps,
            "proposals": [*self._proposals()],
            "awaited": [_names(place.who, [task.key for task in place.tasks]) for place in self._awaited],
        }

    def _clash(self, conflict: Conflict) -> Clash:
        other = self._queue.place_of(conflict["rival"])
        is_its_target = conflict["rival"]["kind"] in TRUNKS or self._is_its_release(conflict["rival"])
        whose = OURS if is_its_target else self._whose(other)
        purpose = "; ".join(brief(task.text, 200) for task in other.tasks[:2]) if other else ""
        return {**conflict, "whose": whose, "purpose": purpose}

    def _proposals(self) -> Iterator[Proposal]:
        queue, ours = self._queue, self._ours
        for other in self._with:
            first, second = (other, ours) if other in self._ahead else (ours, other)
            if other.is_backed and not queue.reason(first, second):
                opposite = queue.order_of(other, ours) if first is ours and queue.is_a_toss_up(ours, other) else None
                yield {"order": queue.order_of(first, second), "opposite": opposite, "other": [*seat_of(other.who)]}

    def _steps(self) -> list[Step]:
        waits = [*self._waits()]
        # What is merged now might have to be resolved again with what is awaited.
        resolving = [*self._drops(), *self._catch_ups(), *([] if waits else self._merges()), *self._leftovers()]
        steps = [*resolving, *self._push(resolving), *waits, *self._offer(resolving)]
        paths = [conflict["path"] for conflict in self._conflicts]
        is_dirty = self._line.has_uncommitted_work or not self._line.uncommitted.keys().isdisjoint(paths)
        if is_dirty and any(step["run"] and step["kind"] != "offer" for step in steps):
            steps.insert(0, _step("prepare", "", "Commit your work.", commands.commit(self._line, paths)))
        return steps

    # The first is not ready

    @cached_property
    def _held_up(self) -> dict[Place, str]:
        """Those ahead that cannot be merged yet, and what each has still to do."""
        found = {}
        for other in filter(self._may_be_merged, self._ahead):
            conflicts = self._with[other]
            paths = {path for conflict in conflicts for path in (conflict["path"], conflict["theirs"])}
            is_merged = other.head in self._line.by_commit and any(c["how"] not in CLEAN_MERGES for c in conflicts)
            if not other.head or is_merged or not other.out_of_reach.isdisjoint(paths):
                found[other] = "committed" if other.is_here else "pushed"
            elif other.is_at_work and not paths.isdisjoint(self._left_to_resolve(other)):
                found[other] = "up to date with what goes before it"
        return found

    def _left_to_resolve(self, other: Place) -> set[str]:
        """The files in which it conflicts with the default branch, or with others that go before both."""
        earlier = [side for place in self._ahead[: self._ahead.index(other)] for side in place.sides]
        return {finding.path for _, finding in self._queue.rivalry.clashes(other.sides[0], earlier)}

    def _waits(self) -> Iterator[Step]:
        for other, lack in self._held_up.items():
            self._awaited[other] = None
            yield self._wait_for(other, f"{_opening(line_named(other.who))} goes first, and is not {lack} yet.")

    def _wait_for(self, other: Place, cause: str) -> Step:
        key = _names(other.who, [task.key for task in other.tasks])[0]
        return _step("wait", other.id, f"{cause} When the rest of your work is done, wait with plan_wait, key `{key}`.")

    # Merging

    def _merges(self) -> Iterator[Step]:
        due = [other for other in self._ahead if other.head not in self._line.by_commit]
        within = {one for one, other in combinations(due, 2) if one.head in other.commits}
        for other in due:
            name, conflicts = line_named(other.who), self._with[other]
            if not self._may_be_merged(other):
                why = f"{_opening(name)} has no task or agent behind it. Ask your user which is to be merged."
                yield _step("ask", other.id, why)
            elif other not in within and other not in self._held_up:
                self._awaited[other] = None
                about = other.id, self._work.trees.merge_base(self._line.head, other.head)
                superseded, run = self._firsts.superseded_by(other), self._merge_command(other)
                paths = self._to_resolve(conflicts, other.head, superseded)
                yield from self._merging(about, f"{_opening(name)} goes first. Merge it.", run, paths)

    def _catch_ups(self) -> Iterator[Step]:
        for target in self._queue.rivalry.targets(self._ours.sides[0]):
            if not (conflicts := [each for each in self._conflicts if each["rival"] is target.who]):
                continue
            name, landed = line_named(target.who), self._firsts.landed_in(target.tip)
            between = (place for _, place in self._firsts.beneath() if not place.commits.isdisjoint(landed))
            if (other := next(between, None)) and other.head not in landed:
                self._awaited[other] = None
                yield self._wait_for(other, f"Do not merge {name} until {line_named(other.who)} is in it.")
                continue
            cause = ", which has rewritten commits that this branch has. A plain merge or a rebase would conflict again"
            why = f"Catch up with {name}{cause if landed else ''}."
            run = commands.merge(self._work, target.who, superseded=landed)
            paths = self._to_resolve(conflicts, target.tip, landed)
            yield from self._merging((name, self._line.base, landed), why, run, paths)
        if conflicts := [each for each in self._conflicts if self._is_its_release(each["rival"])]:
            name, run = conflicts[0]["rival"]["branch"], commands.merge(self._work, conflicts[0]["rival"])
            yield from self._merging(name, f"Catch up with {name}.", run, self._to_resolve(conflicts, "", []))

    def _to_resolve(self, conflicts: list[Conflict], commit: str, superseded: list[str]) -> list[str]:
        """The files in which git will stop."""
        paths = [conflict["path"] for conflict in conflicts if conflict["how"] not in CLEAN_MERGES]
        if not (superseded and git_can_merge()):
            return paths
        work, line = self._work, self._line

        def ask_git() -> list[str]:
            stand_in = work.merger.commit(work.clone, work.trees.tree_of(commit), [*superseded, commit])
            return [*work.merger.merge(line.checkout or work.clone, line.head, stand_in).conflicts]

        left = MEMORY.recall((work.trees.scope, "left to resolve", line.head, commit, superseded), ask_git)
        return [*left, *(path for path in paths if path in line.uncommitted)]

    def _merging(self, about: object, why: str, run: str, paths: list[str]) -> Iterator[Step]:
        if by_hand := [path for path in paths if not is_a_lock_file(path)]:
            why += f" Where git stops, in {files_named(by_hand)}, keep what both sides meant, and commit."
        yield _step("resolve", about, " ".join([why, *map(how_to_regenerate, filter(is_a_lock_file, paths))]), run)

    def _leftovers(self) -> Iterator[Step]:
        """What git merges without a word, once the other's part of it is here."""
        for conflict in self._conflicts:
            other, path, theirs = self._queue.place_of(conflict["rival"]), shown(conflict["path"]), conflict["theirs"]
            is_on_its_way = other in self._ahead and self._may_be_merged(other) and not self._held_up
            if conflict["how"] in CLEAN_MERGES and (conflict["rival"]["kind"] in TRUNKS or is_on_its_way):
                why = {
                    MIGRATION: f"Renumber {path} so that it comes after {shorten(theirs, 200)}, and depends on that.",
                    NUMBER: f"Renumber {path} so that it comes after {shorten(theirs, 200)}.",
                    DUPLICATE: f"`{shorten(theirs, 200)}` must not be there twice: keep theirs, and remove or rename "
                    f"yours in {path}.",
                }
                yield _step("resolve", (path, theirs), f"{why[conflict['how']]} Commit that.")

    def _drops(self) -> Iterator[Step]:
        for first in self._firsts.abandoned():
            run = commands.revert(self._line, first["base"], first["taken"])
            if run and not self._has_dropped(first):
                why = "is gone, and none of its code has been merged. Unless it is to land with yours, take it out."
                yield _step("drop", first["taken"], f"{_opening(line_named(first['who']))} {why}", run)

    def _has_dropped(self, first: First) -> bool:
        trees, line = self._work.trees, self._line
        if line.paths.keys().isdisjoint(trees.paths_changed(first["base"], first["taken"])):
            return True
        messages = trees.recall("log", "--format=%B", line.head, f"^{first['taken']}", "--")
        return any(f"This reverts commit {commit}" in messages for commit in line.commits)

    # Pushing

    @cached_property
    def _pushed(self) -> Line | None:
        """The host's copy of it."""
        names = self._line.branch, self._ours.footprint.get("on_host") if self._ours.footprint else None
        copies = [each for each in self._work.pushed if each.branch in names and each.branch != self._work.trunk.branch]
        return next((each for each in copies if not each.origins.isdisjoint(self._line.origins)), None)

    def _push(self, resolving: list[Step]) -> Iterator[Step]:
        """A line that only this clone's other worktrees know is merged here."""
        is_wanted = self._pushed or any(not place.is_here for place in (*self._ahead, *self._awaited))
        is_wanted = is_wanted and not self._work.store.is_local
        if is_wanted and (any(step["kind"] != "ask" for step in resolving) or self._has_an_unpushed_resolution):
            run = commands.push(self._work, self._line, self._pushed)
            why = "Run the tests, and push." if run else "Run the tests. Whether to push here is for your user to say."
            yield _step("push", self._pushed.head if self._pushed else "", why, run)

    @property
    def _has_an_unpushed_resolution(self) -> bool:
        work, line = self._work, self._line
        on_the_host = self._pushed.by_commit if self._pushed else {}
        new = [entry for entry in line.log if entry.commit in line.first_parents and entry.commit not in on_the_host]
        taken = {first["taken"] for first, _ in self._firsts.beneath() if first["has_conflicted"]}

        def mattered(ours: str, theirs: str) -> bool:
            def ask_git() -> bool:
                return bool(work.merger.merge(work.clone, ours, theirs).conflicts)

            # The host would meet what a stand-in for rewritten commits has spared us.
            merged = line.by_commit[theirs].parents[-1] if theirs in line.by_commit else theirs
            commits = {theirs, merged if work.trees.tree_of(merged) == work.trees.tree_of(theirs) else theirs}
            question = work.trees.scope, "conflicted", ours, theirs
            return theirs in taken or len(commits) > 1 or (git_can_merge() and MEMORY.recall(question, ask_git))

        merges = [entry.parents for entry in new if len(entry.parents) == 2][:_MAX_MERGES]
        return any(mattered(*parents) for parents in merges)

    def _offer(self, resolving: list[Step]) -> Iterator[Step]:
        """All that is asked of the first."""
        line, behind = self._line, [other for other in self._with if self._whose(other) == THEIRS]
        paths = [conflict["path"] for other in behind for conflict in self._with[other]]
        is_uncommitted = not line.uncommitted.keys().isdisjoint(paths)
        pushed_to = self._pushed.head if self._pushed else line.base
        unpushed = self._work.trees.paths_changed(pushed_to, line.head)
        has_unpushed = is_uncommitted or not unpushed.keys().isdisjoint(paths)
        needs_a_push = has_unpushed and any(not other.is_here for other in behind)
        if resolving or self._held_up or not (is_uncommitted or needs_a_push):
            return
        commit = commands.commit(line, paths) if is_uncommitted else ""
        push = commands.push(self._work, line, self._pushed) if needs_a_push else ""
        do = "commit and push" if is_uncommitted and needs_a_push else "push" if needs_a_push else "commit"
        why = f"When your work is ready, {do} it: the other side needs it."
        is_complete = bool(commit) == is_uncommitted and bool(push) == needs_a_push
        run = " && ".join(filter(None, (commit, push))) if is_complete else ""
        yield _step("offer", [other.id for other in behind], why, run)
