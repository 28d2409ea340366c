"""The lines of work that go before one of this clone's, remembered until it is clear what has become of them.

A squash or a deleted branch leaves no trace in git of whose commits a line has merged.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TypedDict, cast

from hivemind_helper.clone import files
from hivemind_helper.code.branches import merged_at
from hivemind_helper.code.conflicts.rules import Rival
from hivemind_helper.code.landing.judge import landing_of
from hivemind_helper.code.landing.traces import traces_of_edits
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.queue.order import Queue
from hivemind_helper.code.queue.places import Place
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.operation import MAX_TRACES, Code, Landing
from hivemind_helper.plan.versions import BLANK_TIE
from hivemind_helper.store.index import Index

FILE = "firsts.json"
_MAX_TRIED = 30  # of a line's commits, for one that the default branch has in another form


class First(TypedDict):
    id: str
    who: Rival
    tasks: list[str]
    base: str
    head: str  # as last seen
    taken: str  # the latest of its commits that our line has. Empty if it has none.
    has_conflicted: bool


class Firsts:
    """Of one line of work."""

    def __init__(self, queue: Queue, line: Line, conflicting: Collection[Place]) -> None:
        self._work, self._line, ours = queue.work, line, queue.place_for(line)
        self._live = {place.id: place for place in queue.places if place is not ours}
        stored = files.read_json(self._work.clone.path(FILE)).get(line.id)
        sound = [e for e in stored if _is_sound(e)] if isinstance(stored, list) else []
        known: dict[str, First] = {each["id"]: each for each in sound}
        for place in self._live.values():
            is_ahead = place in conflicting or place.id in known or ours.is_built_on(place)
            if is_ahead and place.line and place.head:
                old = known.get(place.id)
                known[place.id] = {
                    "id": place.id,
                    "who": place.who,
                    "tasks": [task.key for task in place.tasks] or (old["tasks"] if old else []),
                    "base": place.line.base,
                    "head": place.head,
                    "taken": self._taken(old, known.values()) if old else "",
                    "has_conflicted": place in conflicting or bool(old and old["has_conflicted"]),
                }
        updated: list[First] = [{**each, "taken": self._taken(each, known.values())} for each in known.values()]
        self._all = [each for each in updated if each["taken"] or each["id"] in self._live]
        if self._all != (stored or []):
            self._save()

    def _taken(self, first: First, others: Iterable[First]) -> str:
        """Only its own commits count, and not those of a third line that both are built on."""
        trees, line, head = self._work.trees, self._line, first["head"]
        common = trees.merge_base(head, line.head) if line.commits and trees.commit(head) else ""
        beneath = [e["head"] for e in others if common and e["head"] != head and trees.is_ancestor(e["head"], head)]
        is_its_own = common in self._up_to(head).first_parents if common else False
        is_its_own &= not any(trees.is_ancestor(common, each) for each in beneath)
        # If it has been rewritten, what we have in common now is less than what we took.
        return next((each for each in line.commits if each == first["taken"] or (is_its_own and each == common)), "")

    def _save(self) -> None:
        work = self._work
        existing = {*work.branches, *(f":{checkout.worktree}" for checkout in work.worktrees)}
        everyones = files.read_json(work.clone.path(FILE)) | {self._line.id: self._all}
        with suppress(OSError):  # In a sandbox, or with no plan. Then only git's own proof is left.
            files.write_json(work.clone.path(FILE), {id_: e for id_, e in everyones.items() if e and id_ in existing})

    def beneath(self) -> Iterator[tuple[First, Place]]:
        """Those that it has commits of, and that are still to be merged."""
        return ((each, self._live[each["id"]]) for each in self._all if each["taken"] and each["id"] in self._live)

    def superseded_by(self, place: Place) -> list[str]:
        """What it has of that line from before a rebase or an amendment."""
        trees = self._work.trees
        return [
            first["taken"]
            for first, each in self.beneath()
            if each is place and first["taken"] not in place.commits
            # Otherwise the default branch's later work would count as taken out.
            if trees.is_ancestor(trees.merge_base(first["taken"], self._line.base), place.head)
        ]

    def landed_in(self, tip: str) -> list[str]:
        """The latest of its commits that this default branch has had by a squash or a rebase."""
        work, trees, line = self._work, self._work.trees, self._line
        if line.paths.keys().isdisjoint(trees.paths_changed(line.base, tip)):
            return []
        proven = {each["taken"] for each in self._all if each["taken"] and self._has_landed(each, tip)}
        return landed_commits(work, line, tip, proven)

    def abandoned(self) -> Iterator[First]:
        """Those whose code it still has, though they are gone and none of that is on the default branch."""
        work, line = self._work, self._line
        for first in self._all if work.has_the_hosts_tip else ():
            if first["taken"] and first["id"] not in self._live and first["taken"] not in (line.made_here or ()):
                tasks = self._tasks(first)
                is_given_up = any(task.status == "retired" or task.landing == "abandoned" for task in tasks)
                # A branch that was merged into this one and then deleted is otherwise just a part of it.
                is_meant = (first["has_conflicted"] or is_given_up) and not self._is_kept(first)
                may_have_landed = any(task.landing == "merged" for task in tasks)
                if is_meant and not may_have_landed and self._fate(first) == "abandoned":
                    yield first

    def _is_kept(self, first: First) -> bool:
        """Whether its branch is still there, though not in the queue, as when it has been quiet for weeks."""
        branch, work = first["who"]["branch"], self._work
        is_local = first["who"]["kind"] in ("worktree", "branch")
        return branch in work.branches if is_local else any(tip.branch == branch for tip in work.tips)

    def _up_to(self, commit: str) -> Line:
        return self._work.at_commit(self._line.branch, commit)

    def _tasks(self, first: First) -> list[Entry]:
        store = self._work.store
        return store.read(partial(_tasks_named, keys=first["tasks"])) if store.repository.exists else []

    def _has_landed(self, first: First, tip: str) -> bool:
        """With whatever a review has changed since we took it."""
        work, trees = self._work, self._work.trees
        if trees.commit(first["head"]) and trees.is_ancestor(merged_at(work, self._up_to(first["head"])), tip):
            return True
        merges = [task.code["commit"] if task.code and task.landing == "merged" else "" for task in self._tasks(first)]
        if first["id"] not in self._live and merges and all(trees.is_ancestor(trees.commit(e), tip) for e in merges):
            return True
        return self._fate(first, tip) == "merged"

    def _fate(self, first: First, tip: str = "") -> Landing | None:
        """Of what we took, on that default branch, or on the one that we are to be merged into first."""
        work, taken = self._work, self._up_to(first["taken"])
        trunks = [each for each in work.trunks_of(self._line.branch) if tip in ("", each.tip)]
        traces = traces_of_edits(taken.files, MAX_TRACES, (), latest=False)
        known = {"landing": "unmerged", "traces": traces, "base": taken.base, "head": taken.head}
        code = cast(Code, {**BLANK_TIE, **known})
        is_gone = first["id"] not in self._live
        return landing_of(work, code, is_gone=is_gone, on=trunks[0]).landing if trunks else None


def landed_commits(work: RepoSnapshot, line: Line, tip: str, proven: Collection[str] = ()) -> list[str]:
    """As `Firsts.landed_in`, for anyone's line. Beyond the `proven` ones, it has only git's word to go by."""
    trees, found, beneath = work.trees, list[str](), set[str]()

    def has_landed(commit: str) -> bool:
        return trees.is_ancestor(merged_at(work, work.at_commit(line.branch, commit)), tip)

    for number, entry in enumerate(line.log):  # Children come before their parents.
        tree, outside = trees.tree_of(entry.commit), [e for e in entry.parents[1:] if e not in line.by_commit]
        is_settled = entry.commit in beneath or tree in map(trees.tree_of, outside)  # by an earlier catch-up
        if not is_settled and (entry.commit in proven or (number < _MAX_TRIED and has_landed(entry.commit))):
            found.append(entry.commit)
        if is_settled or entry.commit in found:
            beneath.update(entry.parents)
    return found


def _is_sound(stored: object) -> bool:
    return isinstance(stored, dict) and stored.keys() >= First.__required_keys__


def _tasks_named(plan: Index, keys: list[str]) -> list[Entry]:
    return [task for key in keys if (task := plan.get("task", key))]
