"""The lines of work that go before one of this clone's, remembered until it is clear what has become of them.

A squash or a deleted branch leaves no trace in git of whose commits a line has merged.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, TypedDict, cast

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import is_awake
from hivemind_helper.code.branches import merged_at
from hivemind_helper.code.conflicts.rules import Rival
from hivemind_helper.code.content import OLD, paths_of, state
from hivemind_helper.code.landing.judge import landing_of
from hivemind_helper.code.landing.traces import traces_of
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.queue.order import Queue
from hivemind_helper.code.queue.places import Place
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import Code, Landing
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
    carries_ours: bool  # Then it is built on our line, and `taken` is ours. It may be merged first all the same.


class Abandoned(NamedTuple):
    who: Rival
    taken: str
    commits: set[str]  # that are its alone


class Firsts:
    """Of one line of work."""

    def __init__(self, queue: Queue, ours: Place, line: Line, conflicting: Collection[Place]) -> None:
        self._work, self._line = queue.work, line
        self._live = {place.id: place for place in queue.places if place is not ours}
        everyones = files.read_json(self._work.clone.path(FILE))
        stored = _sound(everyones.get(line.id)) or [*self._inherited(everyones, ours)]
        known: dict[str, First] = {(id_ := self._id_now(each)): {**each, "id": id_} for each in stored}
        for place in self._live.values():
            carries_ours, old = place.is_built_on(ours), known.get(place.id)
            is_beneath = ours.is_built_on(place) or (place.head in line.by_commit and not self._is_ours(place.head))
            if place.line and place.head and (old or carries_ours or is_beneath or place in conflicting):
                known[place.id] = {
                    "id": place.id,
                    "who": place.who,
                    "tasks": [task.key for task in place.tasks] or (old["tasks"] if old else []),
                    "base": place.line.base,
                    "head": place.head,
                    "taken": self._taken(old, known.values()) if old and not old["carries_ours"] else "",
                    "has_conflicted": place in conflicting or bool(old and old["has_conflicted"]),
                    "carries_ours": carries_ours,
                }
        updated: list[First] = [{**each, "taken": self._taken(each, known.values())} for each in known.values()]
        self._all = [each for each in updated if each["taken"] or each["id"] in self._live]
        if self._all != everyones.get(line.id, []):
            self._save(everyones | {line.id: self._all})

    def _inherited(self, everyones: dict[str, object], ours: Place) -> Iterator[First]:
        """Our work may have begun on the default branch, or on one that has since been renamed or branched from."""
        work, line = self._work, self._line
        for id_, stored in everyones.items():
            tip = work.branches.get(id_)
            if tip is None or tip in line.first_parents:
                taken = (e for e in _sound(stored) if e["taken"] in line.by_commit and e["id"] != ours.id)
                yield from (each for each in taken if not (each["carries_ours"] or self._is_ours(each["taken"])))
        yield from _sound(everyones.get(work.trunk.branch))

    def _id_now(self, first: First) -> str:
        """Its branch may have been renamed. Once it has landed, what its branch goes on with is another first."""
        same_work = (
            place
            for place in self._live.values()
            if place.who["member"] == first["who"]["member"] and first["head"] in place.sides[0].first_parents
        )
        if (place := self._live.get(first["id"]) or next(same_work, None)) is None:
            return first["id"]
        return f"{place.id} up to {first['head']}" if self._has_landed_before(first, place) else place.id

    def _has_landed_before(self, first: First, place: Place) -> bool:
        work, head = self._work, first["head"]
        if not first["taken"] or head == place.head:
            return False
        if work.trees.commit(head) and merged_at(work, self._up_to(head)):
            return True
        # We may not have seen its last commits.
        tasks = [] if first["taken"] in place.commits else self._tasks(first)
        return bool(tasks) and all(task.landing == "merged" for task in tasks)

    def _taken(self, first: First, others: Iterable[First]) -> str:
        """Only its own commits count, and not those of a third line that both are built on."""
        trees, line, head = self._work.trees, self._line, first["head"]
        common = trees.merge_base(head, line.head) if line.commits and trees.commit(head) else ""
        if common and not first["carries_ours"]:
            beneath = [e["head"] for e in others if e["head"] != head and trees.is_ancestor(e["head"], head)]
            is_a_thirds = any(trees.is_ancestor(common, each) for each in beneath)
            common = common if common in self._up_to(head).first_parents and not is_a_thirds else ""
        # If it has been rewritten, what we have in common now is less than what we took.
        return next((commit for commit in line.commits if commit in (common, first["taken"])), "")

    @cached_property
    def _made_on_our_branch(self) -> set[str]:
        """Its worktree may have made the first's commits too, on another branch."""
        line = self._line
        return (replace(line, checkout=None) if line.branch else line).made_here or set()

    def _is_ours(self, commit: str, first: First | None = None) -> bool:
        """Without a log, as in a new clone, the user's own commits in a teammate's branch are ours."""
        store, entry = self._work.store, self._line.by_commit.get(commit)
        is_a_teammates = first and person_of(first["who"]["member"]) != person_of(store.member)
        is_the_users = entry and not entry.parents[1:] and store.is_user(entry.author)
        return commit in self._made_on_our_branch or bool(is_a_teammates and is_the_users)

    def _parts_of(self, first: First) -> tuple[set[str], set[str]]:
        """Of the commits that came with it: those that are its alone, and those of ours or of other live lines."""
        came = set(self._work.trees.rev_list([first["taken"]], [self._line.base]))
        beneath = (e for e in self._live.values() if e.id != first["id"] and first["taken"] not in e.commits)
        others = came.intersection(set[str]().union(*(place.commits for place in beneath)))
        others |= {commit for commit in came if self._is_ours(commit, first)}
        return came - others, others

    def _may_be_replaced(self, first: First, by: str) -> bool:
        """Whatever of it that commit lacks is then lost. That is for its owner to decide only of their own commits."""
        return all(self._work.trees.is_ancestor(commit, by) for commit in self._parts_of(first)[1])

    def _save(self, everyones: dict[str, object]) -> None:
        work = self._work
        existing = {*work.branches, *(f":{checkout.worktree}" for checkout in work.worktrees)}
        kept = {id_: firsts for id_, firsts in everyones.items() if firsts and id_ in existing}
        with suppress(OSError):  # In a sandbox. Then only git's own proof is left.
            if is_awake(work.clone):
                files.write_json(work.clone.path(FILE), kept)

    def beneath(self) -> Iterator[tuple[First, Place]]:
        """Those that it has commits of, and that are still to be merged."""
        taken = (each for each in self._all if each["taken"] and not each["carries_ours"])
        return ((each, self._live[each["id"]]) for each in taken if each["id"] in self._live)

    def taken_of(self, place: Place) -> str:
        return next((first["taken"] for first, each in self.beneath() if each is place), "")

    def was_reverted(self, place: Place) -> bool:
        """Whether that line goes on from commits that we took, and that the default branch has had and taken back.

        Catching up takes them out here too. Git would then merge only its later commits, and leave the rest out.
        """
        earlier = (e for e in self._all if e["who"]["member"] == place.who["member"] and not e["carries_ours"])
        return any(e["taken"] in place.sides[0].first_parents and self._fate(e) == "reverted" for e in earlier)

    def superseded_by(self, place: Place) -> list[str]:
        """What it has of that line from before a rebase or an amendment."""
        trees = self._work.trees
        return [
            first["taken"]
            for first, each in self.beneath()
            if each is place and first["taken"] not in place.commits and self._may_be_replaced(first, place.head)
            # Otherwise the default branch's later work would count as taken out.
            if trees.is_ancestor(trees.merge_base(first["taken"], self._line.base), place.head)
        ]

    def proven_in(self, tip: str) -> set[str]:
        """The commits that it took of lines that this default branch has since had by a squash or a rebase."""
        has_moved = not self._work.trees.is_ancestor(tip, self._line.head) if self._all else False
        return {each["taken"] for each in self._all if has_moved and each["taken"] and self._has_landed(each, tip)}

    def landed_in(self, tip: str) -> list[str]:
        """The latest of those, and of any others of its commits that git finds there."""
        work, line, proven = self._work, self._line, self.proven_in(tip)
        is_near = not line.paths.keys().isdisjoint(work.trees.paths_changed(line.base, tip))
        return landed_commits(work, line, tip, proven) if proven or is_near else []

    def abandoned(self) -> Iterator[Abandoned]:
        """Those whose code it still has, though they are gone and none of that is on the default branch."""
        work = self._work
        for first in self._all if work.has_the_hosts_tip else ():
            if first["taken"] and first["id"] not in self._live and not first["carries_ours"]:
                tasks = self._tasks(first)
                is_given_up = any(task.status == "retired" or task.landing == "abandoned" for task in tasks)
                # A branch that was merged into this one and then deleted is otherwise just a part of it.
                is_meant = first["has_conflicted"] or is_given_up or self._was_built_on(first)
                is_meant = is_meant and not self._is_kept(first)
                is_meant = is_meant and all(task.landing != "merged" for task in tasks)
                is_meant = is_meant and not self._came_with_another(first)
                if (
                    is_meant
                    and first["taken"] in (own := self._parts_of(first)[0])
                    and self._fate(first) == "abandoned"
                ):
                    yield Abandoned(first["who"], first["taken"], own)

    def _was_built_on(self, first: First) -> bool:
        """As an agent is advised to as it reads: it is another's work, and we went on in the same files."""
        if not (first["tasks"] or first["who"]["kind"] in ("teammate", "pushed")):
            return False  # As a subagent's is, which was made to be merged into ours.
        line, taken = self._line, first["taken"]
        since = line.since(taken)
        return not self._up_to(taken).paths.keys().isdisjoint(file.name for file in since)

    def _came_with_another(self, first: First) -> bool:
        """Then it goes or stays with that line. If both took it out, the two drops would conflict."""
        others = {e["taken"] for e in self._all if e["has_conflicted"] and not e["carries_ours"]} - {first["taken"]}
        return any(self._work.trees.is_ancestor(first["taken"], taken) for taken in others)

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
        """With whatever a review has changed since we took it. A revert counts like that, but not of our own work."""
        work, trees, head = self._work, self._work.trees, first["head"]
        if self._is_ours(first["taken"], first) and self._fate(first, tip) == "reverted":
            return False
        is_whole = trees.commit(head) and trees.is_ancestor(merged_at(work, self._up_to(head)), tip)
        if is_whole and trees.is_ancestor(first["taken"], head):
            return True
        if not self._may_be_replaced(first, tip):
            return False
        merges = [task.code["commit"] if task.code and task.landing == "merged" else "" for task in self._tasks(first)]
        is_merged = merges and all(trees.is_ancestor(trees.commit(commit), tip) for commit in merges)
        is_gone = first["id"] not in self._live
        if is_whole or (is_gone and is_merged):
            return True
        fate = self._fate(first, tip)
        return fate == "reverted" or (fate == "merged" and (is_gone or not self._lacks_its_latest(first, tip)))

    def _lacks_its_latest(self, first: First, tip: str) -> bool:
        """Otherwise the landing of its earlier commits would pass for all of it, and the rest be taken out here."""
        work = self._work
        latest = next((entry for entry in self._up_to(first["taken"]).log if len(entry.parents) == 1), None)
        traces = traces_of(work.at_commit(self._line.branch, latest.commit, latest.parents[0])) if latest else []
        content = work.trees.at(tip, paths_of(traces))
        return bool(traces) and all(state(trace, content(trace["path"])) == OLD for trace in traces)

    def _fate(self, first: First, tip: str = "") -> Landing | None:
        return _fate_of(
            self._work, self._up_to(first["taken"]), first["who"]["branch"], tip, is_gone=first["id"] not in self._live
        )


def has_taken_any(clone: Clone, line: Line) -> bool:
    """As last remembered. It asks git nothing."""
    return any(first["taken"] for first in _sound(files.read_json(clone.path(FILE)).get(line.id)))


def _fate_of(work: RepoSnapshot, line: Line, made_on: str, tip: str, *, is_gone: bool) -> Landing | None:
    """On that default branch, or without one on the one that it is to be merged into first."""
    trunks = [each for each in work.trunks_of(line.branch) if tip in ("", each.tip)]
    code = {
        **BLANK_TIE,
        "landing": "unmerged",
        "traces": traces_of(line),
        "branch": made_on,
        "base": line.base,
        "head": line.head,
    }
    return landing_of(work, cast(Code, code), is_gone=is_gone, on=trunks[0]).landing if trunks else None


def landed_commits(work: RepoSnapshot, line: Line, tip: str, proven: Collection[str] = ()) -> list[str]:
    """As `Firsts.landed_in`, for anyone's line. Beyond the `proven` ones, it has only git's word to go by."""
    trees, found, beneath = work.trees, list[str](), set[str]()

    def has_landed(commit: str) -> bool:
        part = work.at_commit(line.branch, commit)
        return (
            trees.is_ancestor(merged_at(work, part), tip)
            and _fate_of(work, part, line.branch, tip, is_gone=False) != "reverted"
        )

    for number, entry in enumerate(line.log):  # Children come before their parents.
        tree, outside = trees.tree_of(entry.commit), [e for e in entry.parents[1:] if e not in line.by_commit]
        is_settled = entry.commit in beneath or tree in map(trees.tree_of, outside)  # by an earlier catch-up
        if not is_settled and (entry.commit in proven or (number < _MAX_TRIED and has_landed(entry.commit))):
            found.append(entry.commit)
        if is_settled or entry.commit in found:
            beneath.update(entry.parents)
    return found


def _sound(stored: object) -> list[First]:
    rows = stored if isinstance(stored, list) else []
    return [cast(First, row) for row in rows if isinstance(row, dict) and row.keys() >= First.__required_keys__]


def _tasks_named(plan: Index, keys: list[str]) -> list[Entry]:
    return [task for key in keys if (task := plan.get("task", key))]
