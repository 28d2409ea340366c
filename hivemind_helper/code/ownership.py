"""Which commits of a line of work are its own, and which are those of a branch that it is built on."""

from typing import NamedTuple

from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.code.branches import merged_at, named_tasks
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.trees import LogEntry
from hivemind_helper.code.trunk import DEPLOYED
from hivemind_helper.plan.member import slug


def built_on(work: RepoSnapshot, line: Line) -> dict[str, Line]:
    """The latest commits of others' branches that it has, with those branches. The rest of it is its own."""
    owners = _owners(work, line)
    theirs = {entry.commit for entry in line.log if slug(entry.author) not in owners}
    holders: dict[str, Line] = {}
    for other in {each.tip: each for each in (*work.pushed, *work.lasting)}.values() if theirs else ():
        if other.tip and other.branch != line.branch:
            if work.trunk.is_lasting(other.tip):
                held = other.first_parents & theirs if other.branch not in DEPLOYED else set()
            else:
                shared = _latest(line, _in_common(line, other))
                held = {c for c in shared if slug(line.author_at(c)) not in owners and _is_its(work, other, line, c)}
            # Once that is merged, nobody else will see to it.
            if held and not merged_at(work, other):
                holders |= {c: other for c in held if c not in holders or c not in holders[c].by_commit}
    return {commit: holders[commit] for commit in _latest(line, set(holders))}


def _latest(line: Line, commits: set[str]) -> list[str]:
    """Those that are not beneath another of them."""
    found, beneath = list[str](), set[str]()
    for entry in line.log if commits else ():  # Children come before their parents.
        if entry.commit in commits and entry.commit not in beneath:
            found.append(entry.commit)
        if entry.commit in commits or entry.commit in beneath:
            beneath.update(entry.parents)
    return found


def _in_common(line: Line, other: Line) -> set[str]:
    """With those that either has amended or rebased since, but not one that was picked onto other work."""
    found = line.by_commit.keys() & other.by_commit.keys()
    if not line.origins.isdisjoint(other.origins) and not line.paths.keys().isdisjoint(other.paths):
        for entry in reversed(line.log):
            if entry.origin in other.origins and found >= line.by_commit.keys() & entry.parents:
                found.add(entry.commit)
    return found


def _is_its(work: RepoSnapshot, other: Line, line: Line, commit: str) -> bool:
    """Whether what the two share, up to that commit, is the other's. In doubt both answer for it."""

    def was_there(each: Line) -> bool:
        fetched = each.tip and work.trees.refs(f"refs/remotes/{each.tip.remote}/").get(each.branch)
        return commit in (each.head, fetched) or commit in each.earlier_heads

    if slug(other.author) == slug(line.author_at(commit)):
        return True
    # Someone else may have added to it, as a reviewer does.
    return was_there(other) and not any(was_there(each) for each in work.pushed if each.branch == line.branch)


def _owners(work: RepoSnapshot, line: Line) -> set[str]:
    """A checkout with nothing of its own, as for a review or in CI, stands for the author of its commits."""
    if line.tip:
        return {slug(line.author)}
    users = {slug(entry.author) for entry in line.log if work.store.is_user(entry.author)}
    has_begun_its_own = line.branch and line.has_uncommitted_work and work.store.user_name
    return users if has_begun_its_own else users | {slug(line.author)}


class OwnPart(NamedTuple):
    """Of a line of work that may be built on others'."""

    starts: list[str]  # the commits beneath it: its base, and the latest that it has of others' branches
    start: str  # the one of those that has the others, or else its base
    paths: set[str]  # that its own commits, or its uncommitted work, change


def own_part(work: RepoSnapshot, line: Line) -> OwnPart:
    trees, foreign = work.trees, list(built_on(work, line))
    is_linear = len(foreign) == 1 and trees.is_ancestor(line.base, foreign[0])
    paths = set(line.paths).union(trees.paths_changed(foreign[0], line.head) if is_linear else ())
    for commit in foreign:
        untouched = trees.paths_changed(trees.merge_base(line.base, commit), commit).keys()
        paths -= untouched - trees.paths_changed(commit, line.head).keys() - line.uncommitted.keys()
    return OwnPart([*filter(None, [line.base]), *foreign], foreign[0] if is_linear else line.base, paths)


def trailers(work: RepoSnapshot, line: Line) -> dict[str, LogEntry]:
    """The keys of the tasks that its own commits name, each with the first commit to do so."""
    starts = [f"^{commit}" for commit in (line.base, *built_on(work, line))]
    if work.trees.is_shallow and not work.trees.merge_base(line.head, work.trunk.tip):
        starts = [f"^{work.trunk.tip}", f"--max-age={work.trees.time_of(line.head) - KEEP_SECONDS}"]
    return {key: entry for entry, key in named_tasks(work, line.head, *starts)}
