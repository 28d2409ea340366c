"""Which pushed branches are someone's work in progress, and whose."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple, cast

from hivemind_helper.clone.git import GitError
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.merging import git_can_merge
from hivemind_helper.code.sharing import Footprint, is_all_pushed, on_host
from hivemind_helper.code.trees import LogEntry, excluding
from hivemind_helper.code.trunk import DEPLOYED, MAIN_LINES, Tip, is_a_release
from hivemind_helper.languages.kinds import is_code
from hivemind_helper.plan.member import person_of, slug
from hivemind_helper.plan.text import brief
from hivemind_helper.plan.wording import TRAILER
from hivemind_helper.sync.listing import read_listing

_CHORE_BOTS = re.compile(r"(dependabot|renovate|pre-commit-ci|snyk|mergify)(-preview)?(-bot)?")
_MAX_STEPS, _MAX_TRIALS = 1000, 20


class Unchecked(NamedTuple):
    """Something that could not be judged. It has a path or a branch."""

    why: str
    branch: str = ""
    path: str = ""


def name_of(work: RepoSnapshot, tip: Tip) -> str:
    return tip.branch if tip.remote == work.trunk.source.remote else f"{tip.remote}/{tip.branch}"


def releases_beneath(work: RepoSnapshot, commits: Collection[str], base: str) -> list[Line]:
    """The release branches that a line of work starts from, given its first parents.

    An outline does not say which those are. But work that has merged a release branch mostly has a later base.
    """
    releases = (line for line in work.lasting if is_a_release(line.branch)) if commits else ()
    return [
        line
        for line in releases
        if not line.first_parents.isdisjoint(commits) and work.trees.is_ancestor(base, line.base)
    ]


def bound_elsewhere(work: RepoSnapshot) -> list[Line]:
    """The long-lived branches besides the default one, and those that start from their own commits.

    Not a deployed one, which may be a mere trial of someone's work.
    """
    names = (*DEPLOYED, work.trunk.listing.default)
    homes = [line for line in work.lasting if line.tip and name_of(work, line.tip) not in names]
    commits = set[str]().union(*(line.first_parents for line in homes))
    others = [line for line in work.pushed if commits and line.tip and not work.trunk.is_lasting(line.tip)]
    return [line for line in (*homes, *others) if not commits.isdisjoint(line.first_parents)]


def followed(work: RepoSnapshot) -> list[Line]:
    """The pushed branches whose work is yet to be merged into the default branch, the latest first."""
    found = list[Line]()
    for line in _bound_for_the_trunk(work):
        with suppress(GitError):  # One that cannot be read must not hide the others.
            found += [] if _is_a_bots(work, line) or merged_at(work, line) else [line]
    return found


def _bound_for_the_trunk(work: RepoSnapshot) -> Iterator[Line]:
    on_lasting = set[str]().union(*(line.first_parents for line in work.lasting))
    namesakes = defaultdict[str, list[Line]](list)
    for line in work.pushed:
        is_a_copy = any(_is_an_old_copy(work, line, each) for each in namesakes[line.branch])
        is_a_copy |= line.branch in MAIN_LINES and line.head in on_lasting
        namesakes[line.branch].append(line)
        is_work = line.commits and line.tip and not (is_a_copy or work.trunk.is_lasting(line.tip))
        if is_work and not releases_beneath(work, line.first_parents & on_lasting, line.base):
            yield line


def _is_an_old_copy(work: RepoSnapshot, line: Line, of: Line) -> bool:
    """A fork has the host's branches as they were when it was made."""
    if not line.tip or line.tip.remote == work.trunk.remote:
        return line.head == of.head
    is_rewritten = line.log and of.log and of.log[0].time > line.log[0].time and line.origins <= of.origins
    return line.head in of.by_commit or bool(is_rewritten)


def _is_a_bots(work: RepoSnapshot, line: Line) -> bool:
    """Cloud agents commit as bots too, but they write code."""
    if all(_CHORE_BOTS.fullmatch(slug(entry.author)) for entry in line.log):
        return True
    is_by_bots = all(entry.author.endswith("[bot]") for entry in line.log)
    return is_by_bots and not (any(map(is_code, line.paths)) or named_tasks(work, line.head, *excluding(line.base)))


def merged_at(work: RepoSnapshot, line: Line) -> str:
    """The commit by which the default branch has had all of a branch that was squashed or rebased, and not deleted."""
    for trunk in [work.trunk] if line.tip else work.trunks_of(line.branch):
        question = work.trees.scope, "merged at", line.base, line.head, trunk.tip
        if commit := MEMORY.recall(question, partial(_first_to_have_it, work, line, trunk.tip)):
            return commit
    return ""


def _first_to_have_it(work: RepoSnapshot, line: Line, tip: str) -> str:
    trees, trials = work.trees, 0
    wanted, now = {file.path or file.source: file.new for file in trees.changed(line.base, line.head)}, dict[str, str]()
    if not (tip and wanted.keys() & trees.paths_changed(line.base, tip).keys()):
        return ""
    for step in trees.steps(line.base, tip, _MAX_STEPS):
        for file in step.files:  # A merge follows a file to its new name.
            if wanted.get(file.source) and file.path and file.path not in wanted:
                wanted[file.path] = wanted.pop(file.source)
                now.pop(file.source, None)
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
        if tip.may_be_recent and not work.trunk.is_lasting(tip):
            if not work.trees.commit(tip.commit):
                yield Unchecked("its latest commits could not be fetched", name_of(work, tip))
            elif is_shallow and not work.trees.merge_base(tip.commit, work.trunk.tip):
                yield Unchecked("this shallow clone lacks its history", name_of(work, tip))
    for line in _bound_for_the_trunk(work):
        try:
            merged_at(work, line)
        except GitError as error:
            yield Unchecked(f"git cannot read it: {brief(str(error), 200)}", name_of(work, cast(Tip, line.tip)))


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
    if is_ours:
        return pushed.head in local.commits or pushed.head in local.earlier_heads
    # It may have been pushed under another name, as to deploy it.
    is_rewritten = pushed.head not in local.by_commit and pushed.log and pushed.origins <= local.origins
    return bool(is_rewritten) and pushed.head not in work.branches.values() and pushed.head in local.earlier_heads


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


def named_tasks(work: RepoSnapshot, *commits: str) -> list[tuple[LogEntry, str]]:
    """The latest first. A squash may have indented the trailer, or left it in the middle of its message."""
    options = f"-{_MAX_STEPS}", "-z", "--format=%H %ct %an%n%B", "-i", "-F", f"--grep={TRAILER}:"
    found = []
    for message in work.trees.recall("log", *options, *commits, "--").split("\0")[:-1]:
        commit, moment, author = message.partition("\n")[0].split(" ", 2)
        keys = re.findall(rf"(?im)^[ \t]*{TRAILER}:[ \t]*(\S.*?)\s*$", message)
        found += [(LogEntry(commit, [], int(moment), author), key) for key in keys]
    return found
