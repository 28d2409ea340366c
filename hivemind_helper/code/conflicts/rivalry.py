"""Every unmerged line of work that this clone knows of, each once: its own, teammates', and anyone's pushed branch."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.heads import is_half_done
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.code import branches, sharing
from hivemind_helper.code.branches import Unchecked
from hivemind_helper.code.conflicts.align import file_of
from hivemind_helper.code.conflicts.contest import Contest, Target
from hivemind_helper.code.conflicts.rules import Finding, Rival
from hivemind_helper.code.conflicts.sides import InReach, Outline, Side
from hivemind_helper.code.content import name_of
from hivemind_helper.code.landing.judge import was_merged
from hivemind_helper.code.landing.likeness import sought
from hivemind_helper.code.landing.locate import is_borrowed
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.merging import git_can_merge
from hivemind_helper.code.ownership import trailers
from hivemind_helper.code.sharing import Footprint, line_of, on_host
from hivemind_helper.code.trunk import MAIN_LINES
from hivemind_helper.plan.member import person_of, slug
from hivemind_helper.plan.text import brief, clean, clean_key
from hivemind_helper.plan.wording import local_ref
from hivemind_helper.sync.listing import is_branch_name

_NEVER = float(2**36)
_MAX_LANDED_TASKS = 50


class Rivalry:
    """As of now. `checkouts` are read from the disk, and `base` names what stands in for the default branch.

    A line that is partly pushed has two sides, with one `who`.
    """

    def __init__(self, work: RepoSnapshot, checkouts: Sequence[Clone], base: str = "") -> None:
        self._work, store, trunk = work, work.store, work.trunk
        self._held = store.read(lambda plan: plan.held_by(store.member)) if store.repository.exists else []
        self._shared = {line_of(each): each for each in sharing.ours(work.clone)}
        self.lines = list(work.readable_lines([each for each in checkouts if not is_half_done(each)]))
        self._live = {line.id: InReach(work, self._who_is_here(line), line) for line in self.lines}
        self._here = [*(side for side in self._live.values() if self._is_a_rival(side.line)), *self._branches_left()]
        self._unclaimed = _without_landed_tasks(work, branches.followed(work))
        self._as_pushed = [side for each in self._here for side in self._copies_of(each)]
        self._others: list[Side] = [
            side for member, line in self._footprints() for side in self._sides_of(member, line)
        ]
        self._others += [InReach(work, self._who_pushed(e), e) for e in self._unclaimed if not self._is_the_base(e)]
        name, fetch = brief(base or trunk.name, 100), "" if base else self._fetch(trunk.remote, trunk.branch)
        who: Rival = {"kind": "merged", "member": name, "branch": name, "tasks": [], "fetch": fetch, "until": _NEVER}
        self._trunk = Target(who, work.base or trunk.tip)
        local = brief(trunk.branch, 100)
        self._local_trunk: Rival = {**who, "member": local, "branch": local, "fetch": "", "ref": _ref(trunk.branch)}

    def targets(self, side: Side) -> list[Target]:
        """The default branches that it is to be merged into."""
        work = self._work
        trunks = work.trunks_of(side.line.branch) if isinstance(side, InReach) and side.is_here else []
        found = [Target(self._local_trunk, each.tip) if each is work.local_trunk else self._trunk for each in trunks]
        return found or [self._trunk]

    def _is_a_rival(self, line: Line) -> bool:
        """Not if it is someone else's, or if its footprint has been merged or abandoned with nothing done since."""
        old = self._shared.get(line.id)
        is_over = old and not sharing.unended(self._work.clone, [old])
        if old and is_over and old["files"] == sorted(map(file_of, line.nameable(line.files)), key=name_of):
            return False
        is_squashed_here = self._work.local_trunk and self._work.merges_locally and self._is_squashed(line)
        return not (is_squashed_here or is_borrowed(self._work, line))

    def _is_squashed(self, line: Line) -> bool:
        return bool(line.commits and not line.has_uncommitted_work and branches.merged_at(self._work, line))

    def _branches_left(self) -> Iterator[InReach]:
        """Those of this clone that have a footprint, and are not on the disk just now."""
        work = self._work
        for old in sharing.unended(work.clone, self._shared.values()):
            if line_of(old) not in self._live and old["branch"] in work.branches and not old.get("borrowed"):
                line = work.at_commit(old["branch"], work.branches[old["branch"]])
                if not branches.merged_at(work, line):
                    yield InReach(
                        work, {**self._who_shared(work.store.member, old, None), "ref": _ref(line.branch)}, line
                    )

    def _copies_of(self, side: InReach) -> list[InReach]:
        """What the host has of one of our lines, if that is not all the same."""
        others = (line for line in self._unclaimed if line.head not in side.own.starts)  # Not one that it is built on.
        copies = [line for line in others if branches.is_copy_of(self._work, line, side.line)]
        self._claim(copies)
        if copies and copies[0].tip:
            side.who["fetch"] = self._fetch(copies[0].tip.remote, copies[0].branch)
        return [InReach(self._work, side.who, line) for line in copies if line.head != side.line.head]

    def _claim(self, lines: Sequence[Line]) -> None:
        self._unclaimed = [line for line in self._unclaimed if not any(line is each for each in lines)]

    def _is_the_base(self, line: Line) -> bool:
        return self._work.trees.is_ancestor(line.head, self._work.base)

    def _footprints(self) -> Iterator[tuple[str, Footprint]]:
        work, store = self._work, self._work.store
        # Of ours, a detached worktree that git cannot read just now.
        own = [e for id_, e in self._shared.items() if id_ not in self._live and not e["branch"]]
        own = [e for e in own if work.worktree(e["worktree"]) and e["worktree"] not in {e.worktree for e in self.lines}]
        theirs = sharing.theirs(store) if store.repository.exists else {}
        for member, lines in {**theirs, store.member: own}.items():
            for line in sharing.unended(work.clone, lines):
                if work.is_this_repository(line["repository"], line["base"]) and not line.get("borrowed"):
                    yield member, line

    def _sides_of(self, member: str, footprint: Footprint) -> Iterator[Side]:
        work = self._work
        pushed = branches.behind_a_footprint(work, member, footprint)
        who = self._who_shared(member, footprint, pushed)
        if pushed and pushed.commits and not branches.merged_at(work, pushed):
            self._claim([pushed])
            yield InReach(work, who, pushed)
        if not (footprint["pushed"] and (branches.has_all_of(work, pushed, footprint) or _is_deleted(work, footprint))):
            yield Outline(work, who, footprint, pushed)

    def _fetch(self, remote: str, branch: str) -> str:
        arguments = shlex.join([remote, branch])
        is_deleted = remote == self._work.trunk.source.remote and self._work.trunk.listing.lacks(branch)
        is_safe = is_branch_name(branch) and clean(arguments) == arguments and not branch.startswith("+")
        return arguments if is_safe and not is_deleted else ""

    def _as_of(self, branch: str) -> dict[str, str]:
        """A default branch that has moved to a commit which we lack may have merged anything."""
        trunk, heads = self._work.trunk, self._work.trunk.listing.heads
        tip = heads.get(trunk.branch, "") if self._work.has_the_hosts_tip else ""
        return {branch: heads.get(branch, ""), trunk.branch: tip}

    def _is_common(self, branch: str) -> bool:
        return branch in (self._work.trunk.branch, *MAIN_LINES)

    def _who_is_here(self, line: Line) -> Rival:
        old = self._shared.get(line.id)
        held = [task.key for task in self._held if task.worktree == line.worktree]
        return {
            "kind": "worktree",
            "member": self._work.store.member,
            "branch": brief(line.branch, 100),
            "has_a_common_branch": self._is_common(line.branch),
            "worktree": line.worktree,
            "tasks": _keys(held or (old["tasks"] if old else [])),
            "fetch": "",
            "ref": "" if line.has_uncommitted_work else _ref(line.branch, line.worktree),
            "until": _NEVER,
        }

    def _who_shared(self, member: str, line: Footprint, pushed: Line | None) -> Rival:
        source = self._work.trunk.source
        fetch = self._fetch(source.remote, on_host(line)) if line["repository"] == source.repository else ""
        return {
            "kind": "teammate" if member != self._work.store.member else "worktree" if line["worktree"] else "branch",
            "member": member,
            "branch": brief(line["branch"], 100),
            "has_a_common_branch": self._is_common(line["branch"]),
            "worktree": line["worktree"],
            "tasks": _keys(line["tasks"]),
            "fetch": self._fetch(pushed.tip.remote, pushed.branch) if pushed and pushed.tip else fetch,
            "is_on_a_fork": line.get("on_fork", False),
            "until": max(line["at"], pushed.tip.moved if pushed and pushed.tip else 0) + KEEP_SECONDS,
            "as_of": self._as_of(on_host(line)),
        }

    def _who_pushed(self, line: Line) -> Rival:
        assert line.tip
        member = branches.member_behind(self._work, line.author)
        return {
            "kind": "pushed",
            "member": member or brief(line.author, 100) or "someone",
            "is_a_guest": not member,
            "branch": brief(branches.name_of(self._work, line.tip), 100),
            "tasks": _keys([*trailers(self._work, line)][:10]),
            "fetch": self._fetch(line.tip.remote, line.branch),
            "until": line.tip.moved + KEEP_SECONDS,
            "as_of": self._as_of(line.branch),
        }

    @property
    def sides(self) -> list[Side]:
        """This clone's first, then the others that are in reach."""
        return [*self._here, *self._as_pushed, *sorted(self._others, key=lambda side: isinstance(side, Outline))]

    def pairs(self) -> Iterator[tuple[Rival, Rival, list[str]]]:
        """Each two lines of work that will conflict, or one and the default branch, and in which files."""
        sides, found = self.sides, dict[tuple[int, int], tuple[Rival, Rival, set[str]]]()
        for index, ours in enumerate(sides):
            for rival, finding in self.clashes(ours, sides[index + 1 :]):
                pair = min(id(ours.who), id(rival)), max(id(ours.who), id(rival))
                found.setdefault(pair, (ours.who, rival, set()))[2].add(finding.path)
        return ((ours, theirs, sorted(paths)) for ours, theirs, paths in found.values())

    def contest(self, line: Line, *, strict: bool = False) -> Contest:
        """For one of `lines`."""
        ours = self._live[line.id]
        everyone = *self._here, *self._others, *self._bound_for_the_same_branch(line)
        others = [side for side in everyone if side is not ours and not self._is_the_same_work(ours, side)]
        alike = [side for side in others if _may_be(self._work, side, line)]
        contest = Contest(self._work, ours, [e for e in others if e not in alike], self.targets(ours), strict)
        why = "it is not on the host, and may be the very work that is checked out here"
        contest.unchecked += [Unchecked(why, side.who["branch"] or side.who["member"]) for side in alike]
        return contest

    def _is_the_same_work(self, ours: InReach, side: Side) -> bool:
        """A copy of someone's branch is that branch, also once they have rewritten it."""
        pushed, head = side.line.head if isinstance(side, InReach) and side.line.tip else "", ours.line.head
        is_its_source = ours not in self._here and side.who["branch"] == ours.who["branch"]
        return pushed == head or (is_its_source and bool(pushed) and not self._work.trees.is_ancestor(head, pushed))

    def side_of(self, line: Line) -> Side:
        """For one of `lines`. A checkout of someone's branch, as for a review or in CI, stands for that branch."""
        ours = self._live[line.id]
        is_a_copy = not (line.has_uncommitted_work or (line.branch and ours in self._here))
        return next((side for side in self._others if is_a_copy and self._is_the_same_work(ours, side)), ours)

    def clashes(self, ours: Side, others: Sequence[Side]) -> Iterator[tuple[Rival, Finding]]:
        """With those, and with the default branch."""
        others = [e for e in others if e.who is not ours.who and (ours in self._here or ours.hints & e.hints)]
        with suppress(GitError):  # A shallow clone may lack its base.
            yield from Contest(self._work, ours, others, self.targets(ours), strict=True).meetings()

    def _bound_for_the_same_branch(self, line: Line) -> Iterator[InReach]:
        """A backport meets its release branch, and the other backports."""
        work, commits = self._work, set(line.commits)
        known = {side.line.tip for side in self._others if isinstance(side, InReach)}
        for other in branches.bound_elsewhere(work) if commits else ():
            is_near = other.tip not in known and not commits.isdisjoint(other.commits)
            if is_near and not branches.is_copy_of(work, other, line):
                yield InReach(work, self._who_pushed(other), other)

    def is_at_work(self, line: Line) -> bool:
        """Not if it is someone else's, or has ended."""
        return self._live[line.id] in self._here

    def is_merged(self, line: Line) -> bool:
        """Then what the default branch has done to its lines since is no conflict."""
        old, work = self._shared.get(line.id), self._work
        if (
            old
            and not self.is_at_work(line)
            and was_merged(work, sought(old), old["base"], work.trunks_of(line.branch))
        ):
            return True
        return self._is_squashed(line)

    def unchecked(self) -> Iterator[Unchecked]:
        """Whatever line of work is set against these."""
        work = self._work
        yield from branches.unreadable(work)
        yield from (
            Unchecked(f"git cannot read it: {brief(why, 200)}", path=root) for root, why in work.unreadable.items()
        )
        for side in self._others:
            if isinstance(side, Outline) and side.footprint["cut"]:
                yield Unchecked(f"{side.who['member']} has more unpushed work than can be shared", side.who["branch"])
        if not git_can_merge():
            why = "git is older than 2.38, so conflicts are judged by changed line numbers and not by a merge"
            yield Unchecked(why, self._trunk.who["branch"])


def _without_landed_tasks(work: RepoSnapshot, lines: list[Line]) -> list[Line]:
    """Git does not know a kept branch as merged if its lines were changed on the way, as inside another's squash."""
    if not (lines and work.store.repository.exists):
        return lines
    finished = work.store.read(lambda plan: plan.latest_closed("task", "done", _MAX_LANDED_TASKS))
    ties = (task.code for task in finished if task.code and task.landing == "merged")
    landed = {(tie["branch"], tie["head"]) for tie in ties if "merged_here_at" not in tie}
    return [line for line in lines if (line.branch, line.head) not in landed]


def _may_be(work: RepoSnapshot, side: Side, line: Line) -> bool:
    """CI checks out a member's pull request from a fork, and their footprint does not name its commits."""
    if not isinstance(side, Outline) or line.has_uncommitted_work:
        return False
    is_its_authors = person_of(side.who["member"]) == slug(line.author) and not work.store.is_user(line.author)
    return is_its_authors and line.branch in ("", side.who["branch"]) and line.paths.keys() >= set(side.paths)


def _is_deleted(work: RepoSnapshot, line: Footprint) -> bool:
    return line["repository"] == work.trunk.source.repository and work.trunk.listing.lacks(on_host(line))


def _ref(branch: str, worktree: str = "") -> str:
    name = local_ref(branch, worktree)
    return name if clean(name) == name else ""


def _keys(tasks: Sequence[str]) -> list[str]:
    return [brief(clean_key(key), 100) for key in tasks]
