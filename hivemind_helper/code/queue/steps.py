"""Whose each conflict of a line of work is, and the steps that get that line merged."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations

from hivemind_helper.code.conflicts.contest import Target
from hivemind_helper.code.conflicts.rules import CLEAN_MERGES, DUPLICATE, MIGRATION, NUMBER, TRUNKS, Conflict, Rival
from hivemind_helper.code.lines import Line
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.merging import Merge, Stages, git_can_merge
from hivemind_helper.code.queue import commands
from hivemind_helper.code.queue.dropping import Revert, drops_due, reverts_in_force
from hivemind_helper.code.queue.firsts import First, Firsts
from hivemind_helper.code.queue.handing_over import HandOver
from hivemind_helper.code.queue.order import Queue
from hivemind_helper.code.queue.places import Place, member_and_line
from hivemind_helper.code.queue.records import NOBODYS, OURS, THEIRS, Clash, Forecast, Proposal, Step, step_of
from hivemind_helper.code.queue.wording import (
    files_named,
    how_to_regenerate,
    is_a_lock_file,
    line_named,
    shown,
)
from hivemind_helper.plan.text import brief, shorten


def half_done() -> Step:
    return step_of("resolve", "", "Git has stopped half-way. Resolve what `git status` lists, and go on as it says.")


def _names(place: Place) -> list[str]:
    """By which it can be waited for. A wait for a task may mean only to have its code."""
    who = place.who
    return [who["branch"] or brief(who.get("worktree") or who["member"], 100), *who["tasks"]]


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
        self._firsts = Firsts(queue, self._ours, line, self._ahead)
        self._awaited = dict.fromkeys(
            place for first, place in self._firsts.beneath() if first["has_conflicted"] or self._minds_a_squash(first)
        )

    def _minds_a_squash(self, first: First) -> bool:
        """A line that built on it before changing the same lines has never conflicted with it, but would then."""
        work, line, taken = self._work, self._line, first["taken"]

        def ask_git() -> bool:
            squashed = work.merger.commit(work.clone, work.trees.tree_of(taken), [first["base"]])
            return bool(work.merger.merge(line.checkout or work.clone, line.head, squashed).conflicts)

        question = work.trees.scope, "minds a squash", line.head, first["base"], taken
        return git_can_merge() and MEMORY.recall(question, ask_git)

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
        if not other.head or other.head in self._line.by_commit or self._firsts.was_reverted(other):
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
            "awaited": [*map(_names, self._awaited)],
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
                yield {
                    "order": queue.order_of(first, second),
                    "opposite": opposite,
                    "other": [*member_and_line(other.who)],
                }

    def _steps(self) -> list[Step]:
        waits, hand_over = [*self._waits()], HandOver(self._work, self._line, self._ours)
        # What is merged now might have to be resolved again with what is awaited.
        catch_ups, merges = [*self._drops(), *self._catch_ups()], [] if waits else [*self._merges()]
        steps = [*self._restorations(), *catch_ups, *merges, *self._leftovers()]
        changes = [step for step in steps if step["kind"] in ("resolve", "drop")]
        behind = [other for other in self._with if self._whose(other) == THEIRS]
        taken = [first["taken"] for first, _ in self._firsts.beneath() if first["has_conflicted"]]
        # A line that only this clone's other worktrees know is merged here.
        is_for_the_host = hand_over.pushed or any(not place.is_here for place in (*self._ahead, *self._awaited))
        is_for_the_host = is_for_the_host and not self._work.store.is_local
        if is_for_the_host and (changes or hand_over.has_an_unpushed_resolution(taken)):
            steps.append(hand_over.push())
        if any(step["run"] for step in steps):
            steps[:0] = hand_over.commit(self._incoming())
        if any(step["run"] for step in merges) and any(map(self._would_go_into_the_trunk, self._ahead)):
            steps.insert(0, step_of("prepare", "", "Move your work off the default branch.", self.branch_off))
        paths = [conflict["path"] for other in behind for conflict in self._with[other]]
        return [*steps, *waits, *([] if changes or waits else hand_over.offer(behind, paths))]

    def _incoming(self) -> set[str]:
        """The files that a merge may write."""
        trees, line = self._work.trees, self._line
        tips = (target.tip for target in self._queue.rivalry.targets(self._ours.sides[0]) if target.tip)
        heads = [*tips, *(place.head for place in self._ahead if place.head)] if line.strays else []
        changed = (trees.paths_changed(line.base, head) for head in heads)
        return {conflict["path"] for conflict in self._conflicts}.union(*changed)

    def _would_go_into_the_trunk(self, other: Place) -> bool:
        """Unreviewed, if it were merged here."""
        return self._line.branch == self._work.trunk.branch != other.who["branch"]

    @cached_property
    def branch_off(self) -> str:
        return commands.branch_off(self._work, next((task.key for task in self._ours.tasks), ""))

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
                is_on_a_fork = other.who.get("is_on_a_fork") and not other.head
                found[other] = "committed" if other.is_here else "merged from its fork" if is_on_a_fork else "pushed"
            elif self._firsts.was_reverted(other):
                found[other] = "merged again"
            elif other.may_still_act and not paths.isdisjoint(self._left_to_resolve(other)):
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
        why = f"{cause} When the rest of your work is done, wait with plan_wait, key `{_names(other)[0]}`."
        return step_of("wait", (other.id, cause, self._firsts.taken_of(other)), why)

    # Merging

    def _merges(self) -> Iterator[Step]:
        due = [other for other in self._ahead if other.head not in self._line.by_commit]
        within = {one for one, other in combinations(due, 2) if one.head in other.commits}
        for other in due:
            name, conflicts = line_named(other.who), self._with[other]
            if not self._may_be_merged(other):
                why = f"{_opening(name)} has no task or agent behind it. Ask your user which is to be merged."
                yield step_of("ask", other.id, why)
            elif other not in within and other not in self._held_up:
                self._awaited[other] = None
                superseded, run = self._firsts.superseded_by(other), self._merge_command(other)
                about = other.id, self._firsts.taken_of(other)
                paths = self._to_resolve(conflicts, other.head, superseded)
                yield from self._merging(about, f"{_opening(name)} goes first. Merge it.", run, paths)

    def _catch_ups(self) -> Iterator[Step]:
        for target in self._queue.rivalry.targets(self._ours.sides[0]):
            conflicts = [each for each in self._conflicts if each["rival"] is target.who]
            if not (conflicts or self._would_undo_a_review(target.tip)):
                continue
            name, landed = line_named(target.who), self._firsts.landed_in(target.tip)
            unlanded = (place for first, place in self._firsts.beneath() if first["taken"] not in landed)
            if other := next((place for place in unlanded if not place.commits.isdisjoint(landed)), None):
                self._awaited[other] = None
                yield self._wait_for(other, f"Do not merge {name} until {line_named(other.who)} is in it.")
                continue
            harm = "conflict again" if conflicts else "bring back what has been taken out of them since"
            cause = f", which has rewritten commits that this branch has. A plain merge or a rebase would {harm}"
            why = f"Catch up with {name}{cause if landed else ''}."
            run = commands.merge(self._work, target.who, superseded=landed)
            paths = self._to_resolve(conflicts, target.tip, landed)
            yield from self._merging((name, self._line.base, landed), why, run, paths)
        if conflicts := [each for each in self._conflicts if self._is_its_release(each["rival"])]:
            name, run = conflicts[0]["rival"]["branch"], commands.merge(self._work, conflicts[0]["rival"])
            yield from self._merging(name, f"Catch up with {name}.", run, self._to_resolve(conflicts, "", []))

    def _would_undo_a_review(self, tip: str) -> bool:
        """Git sees no conflict where a review, or a revert, has only taken something out of what we took."""
        landed = self._firsts.landed_in(tip) if git_can_merge() and self._firsts.proven_in(tip) else []
        return bool(landed) and self._merged_with(tip, landed).tree != self._merged_with(tip, []).tree

    def _merged_with(self, commit: str, superseded: list[str]) -> Merge:
        work, line = self._work, self._line

        def ask_git() -> tuple[str, dict[str, Stages]]:
            parents, checkout = [*superseded, commit], line.checkout or work.clone
            stand_in = work.merger.commit(checkout, work.trees.tree_of(commit), parents) if superseded else commit
            return (*work.merger.merge(checkout, line.head, stand_in),)

        return Merge(*MEMORY.recall((work.trees.scope, "merged with", line.head, commit, superseded), ask_git))

    def _to_resolve(self, conflicts: list[Conflict], commit: str, superseded: list[str]) -> list[str]:
        """The files in which git will stop."""
        paths = [conflict["path"] for conflict in conflicts if conflict["how"] not in CLEAN_MERGES]
        if not (superseded and git_can_merge()):
            return paths
        uncommitted = (path for path in paths if path in self._line.uncommitted)
        return [*self._merged_with(commit, superseded).conflicts, *uncommitted]

    def _merging(self, about: object, why: str, run: str, paths: list[str]) -> Iterator[Step]:
        if by_hand := [path for path in paths if not is_a_lock_file(path)]:
            why += f" Where git stops, in {files_named(by_hand)}, keep what both sides meant, and commit."
        yield step_of("resolve", about, " ".join([why, *map(how_to_regenerate, filter(is_a_lock_file, paths))]), run)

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
                yield step_of("resolve", (path, theirs), f"{why[conflict['how']]} Commit that.")

    def _restorations(self) -> Iterator[Step]:
        """Code that was dropped may land after all. To git we have it already, so our landing would take it out."""
        trees = self._work.trees

        def has_come_back(revert: Revert) -> bool:
            ahead = (place for place in self._ahead if self._may_be_merged(place))
            heads = [place.head for place in ahead if place.head and revert.taken in place.sides[0].first_parents]
            for tip in (target.tip for target in self._queue.rivalry.targets(self._ours.sides[0]) if target.tip):
                landed = tip, *self._firsts.landed_in(tip)
                heads += [tip] if any(trees.is_ancestor(revert.taken, commit) for commit in landed) else []
            # A line that has dropped that code too still has its commits.
            return any(trees.has(head, revert.code) for head in heads)

        for revert in reverts_in_force(self._work, self._line):
            if has_come_back(revert):
                why = (
                    f"Commit {revert.commit[:12]} took out code that is merged after all, or goes first. Put that "
                    "back, or merging this branch would remove it. If git stops, keep both parts, and commit."
                )
                yield step_of("resolve", revert.commit, why, f"git revert --no-edit {revert.commit[:12]}")

    def _drops(self) -> Iterator[Step]:
        for first, drop in drops_due(self._work, self._line, self._firsts):
            why = (
                f"{_opening(line_named(first.who))} is gone, and none of its code has been merged. Unless that is "
                "to land with yours, take it out. If git stops, keep only your own part, and commit."
            )
            yield step_of("drop", first.taken, why, drop.command)
