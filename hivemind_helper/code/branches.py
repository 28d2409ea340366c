"""Which pushed branches are someone's work in progress, and which commits of a line of work are its own."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from hivemind_helper.clone.git import GitError
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.merging import git_can_merge
from hivemind_helper.code.sharing import Footprint, is_all_pushed, on_host
from hivemind_helper.code.trees import LogEntry
from hivemind_helper.code.trunk import UPSTREAM, Tip
from hivemind_helper.languages.kinds import is_code
from hivemind_helper.plan.member import person_of, slug
from hivemind_helper.plan.wording import TRAILER
from hivemind_helper.sync.listing import read_listing

_CHORE_BOTS = re.compile(r"(dependabot|renovate|pre-commit-ci|snyk|mergify)(-preview)?(-bot)?")
_RELEASES = re.compile(
    r"(releases?|rel|stable|maint|maintenance|support|lts)([/_-]v?\d.*)?|(releases?|stable|lts)/(.*\d.*|next|latest|current)"
    r"|v\d+(\.(\d+|x))*|v?\d+(\.(\d+|x))+([_-](stable|maint|maintenance|release|lts))?|\d+(-\d+)*-stable"
)
_MAIN_LINES = ("main", "master", "trunk", "develop", "development")
_DEPLOYED = ("staging", "production", "prod", "gh-pages")
_MAX_STEPS, _MAX_TRIALS = 1000, 20


class Unchecked(NamedTuple):
    """Something that could not be judged. It has a path or a branch."""

    why: str
    branch: str = ""
    path: str = ""


def name_of(work: RepoSnapshot, tip: Tip) -> str:
    return tip.branch if tip.remote == work.trunk.source.remote else f"{tip.remote}/{tip.branch}"


def _is_lasting(work: RepoSnapshot, tip: Tip) -> bool:
    """Work is merged into it, and it is merged into nothing. But people do work on the `main` of their forks."""
    is_a_persons = tip.remote not in (work.trunk.source.remote, UPSTREAM)
    is_a_main_line = tip.branch in (*_MAIN_LINES, work.trunk.branch, work.trunk.listing.default)
    return (is_a_main_line and not is_a_persons) or tip.branch in _DEPLOYED or bool(_RELEASES.fullmatch(tip.branch))


def _first_parents(line: Line) -> set[str]:
    parents, found, commit = {entry.commit: entry.parents for entry in line.log}, set[str](), line.head
    while commit in parents:
        found.add(commit)
        commit = next(iter(parents[commit]), "")
    return found


def _lasting_lines(work: RepoSnapshot) -> list[Line]:
    return [line for line in work.pushed if line.tip and _is_lasting(work, line.tip)]


def bound_elsewhere(work: RepoSnapshot) -> list[Line]:
    """The long-lived branches besides the default one, and those that start from their own commits.

    Not a deployed one, which may be a mere trial of someone's work.
    """
    names = (*_DEPLOYED, work.trunk.listing.default)
    homes = [line for line in _lasting_lines(work) if line.tip and name_of(work, line.tip) not in names]
    commits = set[str]().union(*map(_first_parents, homes))
    return [line for line in work.pushed if commits and not commits.isdisjoint(_first_parents(line))]


def followed(work: RepoSnapshot) -> list[Line]:
    """The pushed branches whose work is yet to be merged into the default branch, the latest first."""
    lasting, seen, found = _lasting_lines(work), set[tuple[str, str]](), list[Line]()
    on_lasting = set[str]().union(*map(_first_parents, lasting))
    left_out = {line.tip for line in (*lasting, *bound_elsewhere(work))}
    for line in work.pushed:
        is_a_copy = (line.branch, line.head) in seen or (line.branch in _MAIN_LINES and line.head in on_lasting)
        if line.commits and line.tip not in left_out and not is_a_copy:
            with suppress(GitError):  # One that cannot be read must not hide the others.
                found += [] if _is_a_bots(work, line) or merged_at(work, line) else [line]
        seen.add((line.branch, line.head))
    return found


def _is_a_bots(work: RepoSnapshot, line: Line) -> bool:
    """Cloud agents commit as bots too, but they write code."""
    if all(_CHORE_BOTS.fullmatch(slug(entry.author)) for entry in line.log):
        return True
    is_by_bots = all(entry.author.endswith("[bot]") for entry in line.log)
    return is_by_bots and not any(map(is_code, line.paths)) and not trailers(work, line)


def merged_at(work: RepoSnapshot, line: Line) -> str:
    """The commit by which the default branch has had all of a branch that was squashed or rebased, and not deleted."""
    question = work.trees.scope, "merged at", line.base, line.head, work.trunk.tip
    return MEMORY.recall(question, lambda: _first_to_have_it(work, line))


def _first_to_have_it(work: RepoSnapshot, line: Line) -> str:
    trees, tip, trials = work.trees, work.trunk.tip, 0
    wanted, now = {file.path or file.source: file.new for file in trees.changed(line.base, line.head)}, dict[str, str]()
    if not (tip and wanted.keys() & trees.paths_changed(line.base, tip).keys()):
        return ""
    for step in trees.steps(line.base, tip, _MAX_STEPS):
        touched = {name: file.new for file in step.files if (name := file.path or file.source) in wanted}
        now |= touched
        is_worth_a_trial = touched and len(now) == len(wanted) and (trials := trials + 1) <= _MAX_TRIALS
        if now == wanted or (is_worth_a_trial and git_can_merge() and work.merger.adds_nothing(step.commit, line.head)):
            return step.commit
    return ""


def unreadable(work: RepoSnapshot) -> Iterator[Unchecked]:
    """What keeps `followed` from being all."""
    is_shallow = work.trees.is_shallow
    for remote in work.forks:
        if trouble := read_listing(work.store, remote).trouble:
            yield Unchecked(f"its remote could not be asked: {trouble}", f"{remote}/*")
    for tip in work.tips:
        if tip.may_be_recent and not _is_lasting(work, tip):
            if not work.trees.commit(tip.commit):
                yield Unchecked("its latest commits could not be fetched", name_of(work, tip))
            elif is_shallow and not work.trees.merge_base(tip.commit, work.trunk.tip):
                yield Unchecked("this shallow clone lacks its history", name_of(work, tip))


def member_behind(work: RepoSnapshot, author: str) -> str:
    """Empty if no clone of that person's is known."""
    store = work.store
    if store.is_user(author) and store.member:
        return store.member
    return next((member for member in work.members if person_of(member) == slug(author)), "")


def is_copy_of(work: RepoSnapshot, pushed: Line, local: Line) -> bool:
    """Whether that branch is this line as it was last pushed or fetched, whatever has been rewritten here since."""
    if pushed.head == local.head or (not local.branch and pushed.head in local.commits[:2]):
        return True
    if local.branch.startswith("gitbutler/"):  # Its workspace has several.
        return pushed.head in local.commits
    upstream = dict(work.store.git_config).get(f"branch.{local.branch}.merge", "").removeprefix("refs/heads/")
    is_ours = pushed.branch == local.branch or (pushed.branch == upstream and work.store.is_user(pushed.author))
    return is_ours and (pushed.head in local.commits or pushed.head in local.earlier_heads)


def behind_a_footprint(work: RepoSnapshot, member: str, footprint: Footprint) -> Line | None:
    """The pushed branch that has some or all of it."""
    source = work.trunk.source

    def has_it(line: Line) -> bool:
        is_its_host = line.tip and line.tip.remote == source.remote and footprint["repository"] == source.repository
        if is_its_host and on_host(footprint):
            return line.branch == on_host(footprint)
        # It may have been pushed since, or to a fork.
        return line.branch == footprint["branch"] and any(slug(e.author) == person_of(member) for e in line.log)

    # A shallow clone may lack the history that would put it in reach.
    return next(
        (line for line in work.pushed if has_it(line) and work.trees.merge_base(line.head, work.trunk.tip)), None
    )


def has_all_of(work: RepoSnapshot, pushed: Line | None, footprint: Footprint) -> bool:
    head = work.trees.commit(footprint["head"])
    return bool(pushed and is_all_pushed(footprint) and work.trees.is_ancestor(head, pushed.head))


def trailers(work: RepoSnapshot, line: Line) -> dict[str, str]:
    """The keys of the tasks that its own commits name, each with the first commit to do so."""
    starts = [f"^{commit}" for commit in (line.base, *built_on(work, line))]
    return {key: entry.commit for entry, key in named_tasks(work, line.head, *starts)}


def named_tasks(work: RepoSnapshot, *commits: str) -> list[tuple[LogEntry, str]]:
    """The latest first. A squash may have indented the trailer, or left it in the middle of its message."""
    options = f"-{_MAX_STEPS}", "-z", "--format=%H %ct %an%n%B", "-i", "-F", f"--grep={TRAILER}:"
    found = []
    for message in work.trees.recall("log", *options, *commits, "--").split("\0")[:-1]:
        commit, moment, author = message.partition("\n")[0].split(" ", 2)
        keys = re.findall(rf"(?im)^[ \t]*{TRAILER}:[ \t]*(\S.*?)\s*$", message)
        found += [(LogEntry(commit, [], int(moment), author), key) for key in keys]
    return found


def built_on(work: RepoSnapshot, line: Line) -> dict[str, Line]:
    """The latest commits of others' branches that it has, with those branches. The rest of it is its own."""
    owners = _owners(work, line)
    theirs = {entry.commit: slug(entry.author) for entry in line.log if slug(entry.author) not in owners}
    holders: dict[str, Line] = {}
    for other in work.pushed if theirs else ():
        if other.tip and other.branch != line.branch:
            if _is_lasting(work, other.tip):
                held = _first_parents(other) if other.branch not in _DEPLOYED else set()
            else:
                held = {commit for commit in other.commits if theirs.get(commit) == slug(other.author)}
            # Once that is merged, nobody else will see to it.
            if not held.isdisjoint(theirs) and not merged_at(work, other):
                holders = dict.fromkeys(held & theirs.keys(), other) | holders
    found, beneath = dict[str, Line](), set[str]()
    for entry in line.log:  # Children come before their parents.
        if entry.commit in holders and entry.commit not in beneath:
            found[entry.commit] = holders[entry.commit]
        if entry.commit in holders or entry.commit in beneath:
            beneath.update(entry.parents)
    return found


def _owners(work: RepoSnapshot, line: Line) -> set[str]:
    """A checkout with nothing of its own, as for a review or in CI, stands for the author of its commits."""
    if line.tip:
        return {slug(line.author)}
    users = {slug(entry.author) for entry in line.log if work.store.is_user(entry.author)}
    has_begun_its_own = line.branch and not line.strays.issuperset(line.uncommitted) and work.store.user_name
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
