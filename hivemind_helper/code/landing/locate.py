"""Finding some edits in this clone: in a worktree, a commit, a pushed branch or a stash."""

import re
from collections.abc import Callable, Iterator, Sequence
from os.path import splitext
from typing import TypedDict

from hivemind_helper.code.content import ABSENT, NEW, has_most_of, holds, paths_of, state
from hivemind_helper.code.landing.judge import was_merged
from hivemind_helper.code.landing.likeness import Sought
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.sharing import MAX_COMMITS
from hivemind_helper.code.trees import ContentOf
from hivemind_helper.code.trunk import Trunk
from hivemind_helper.plan.operation import Landing, Place, Repository, Trace

RECENT_COMMITS = 5
_FETCHES_A_REQUEST = re.compile(r"fetch .*\b(pull|merge-requests)/\d+/")
_OF_ANY_KIND = 50  # names that are tried for a missing file, besides all that end like it


class TieFields(TypedDict, total=False):
    """What has been found out about a tie. Its other fields stay as they are."""

    landing: Landing | None
    member: str
    worktree: str
    branch: str
    place: Place
    on_fork: bool
    has_forks: bool
    into: str
    repository: str
    source: Repository
    base: str
    head: str
    commit: str
    traces: list[Trace]
    removed: list[str]
    added: list[str]
    retyped: list[str]


def place_on(work: RepoSnapshot, line: Line, traces: list[Trace], *, has_just_looked: bool = False) -> TieFields | None:
    """How far these edits have got on this line: pushed, committed or only written. None if it does not have them.

    The user's record of a pushed branch outlives it on the host, but is the fresher unless we have just looked there.
    """
    line = next((lane for lane in lanes_of(work, line) if work.trees.has(lane.head, traces)), line)
    forks: TieFields = {"has_forks": True, "on_fork": False} if work.forks else {}
    for branch, tip in pushed_to(work, line):
        if not (has_just_looked and branch in work.trunk.listing.gone) and work.trees.has(tip, traces):
            return {"branch": branch, "place": "host", "head": tip, **forks}
    if not holds(line.content(paths_of(traces)), traces):
        return None
    found: TieFields = {"branch": line.branch, "place": "tree", "head": "", **forks}
    if line.head and work.trees.has(line.head, traces):
        found["place"], found["head"] = "commit", line.head
        if any(work.trees.has(work.trees.commit(commit), traces) for commit in _on_forks(work, line)):
            found["on_fork"] = True
    if line.worktree:
        found["worktree"] = line.worktree
    return found


def _on_forks(work: RepoSnapshot, line: Line) -> list[str]:
    """The tips of their branches that have its name or its head."""
    tips = (tip for tip in work.tips if tip.remote in work.forks) if work.forks else ()
    return [tip.commit for tip in tips if line.branch == tip.branch or line.head == tip.commit]


def pushed_to(work: RepoSnapshot, line: Line) -> Iterator[tuple[str, str]]:
    """The host's branches that it may have gone to, with their tips: that of its own name, then any at its head."""
    if line.head == line.base and line.head == work.as_the_host_sees(line).base:
        return
    trunk, tracked = work.trunk, work.tracked_branches
    if line.branch != trunk.branch:
        tips = tracked.get(line.branch), work.trees.commit(trunk.listing.heads.get(line.branch, ""))
        yield from ((line.branch, tip) for tip in tips if tip)
    others = {name for name, tip in tracked.items() if tip == line.head} - {line.branch, trunk.branch, "HEAD"}
    yield from ((name, line.head) for name in sorted(others))


def tie_to(work: RepoSnapshot, line: Line, traces: list[Trace]) -> TieFields | None:
    """All that a new tie holds, but for the names that it changes. None if the line does not have these edits."""
    place = place_on(work, line, traces) if traces else None
    if place is None:
        return None
    tie: TieFields = {
        "member": work.store.member,
        "repository": work.trunk.source.repository,
        "source": work.store.code_repository,
        "base": line.base,
        "traces": traces,
        "landing": "unmerged",
        **place,
    }
    if _has_it(work, work.trunk, tie):
        last = work.trees.log("-1", "--first-parent", work.trunk.tip, "--", *paths_of(traces))
        tie["landing"], tie["commit"] = "merged", last[0].commit if last else work.trunk.tip
        tie["into"] = work.trunk.name
    return tie


def is_on_a_trunk(work: RepoSnapshot, tie: TieFields) -> bool:
    """For a new tie. The clone's own default branch counts too."""
    local = work.local_trunk if work.merges_locally else None
    return tie["landing"] == "merged" or (local is not None and _has_it(work, local, tie))


def _has_it(work: RepoSnapshot, trunk: Trunk, tie: TieFields) -> bool:
    code = Sought(tie["traces"], tie["branch"], tie["head"])
    if not (trunk.tip and work.trees.has(trunk.tip, code.traces)):
        return False
    return was_merged(work, code, tie["base"], [trunk], is_gone=code.branch in work.trunk.listing.gone)


def relocated(
    traces: list[Trace], candidates: Callable[[], Sequence[str]], read: Callable[[Sequence[str]], ContentOf]
) -> list[Trace]:
    """Those whose file is missing go to the candidate that has their lines, if one does."""
    content, known = read(paths_of(traces)), set(paths_of(traces))
    expected = {trace["path"] for trace in traces if trace["new"] != ABSENT}
    missing = {path for path in expected if (found := content(path)) and found.text is None}
    if not missing:
        return traces
    endings = {splitext(path)[1] for path in missing}
    names = [name for name in candidates() if name not in known]
    names = [name for number, name in enumerate(names) if number < _OF_ANY_KIND or splitext(name)[1] in endings]
    content = read(names)

    def has_moved_to(path: str, name: str) -> bool:
        own, file = [trace for trace in traces if trace["path"] == path], content(name)
        return has_most_of(own, file) and any(state(trace, file) == NEW for trace in own)

    moved = {path: next((name for name in names if has_moved_to(path, name)), path) for path in missing}
    return [{**trace, "path": moved.get(trace["path"], trace["path"])} for trace in traces]


def is_put_aside(work: RepoSnapshot, traces: list[Trace]) -> bool:
    """Whether they are in a stash."""
    trees = work.trees
    log = trees.maybe("log", "--walk-reflogs", "--format=%H %P", "refs/stash", "--")

    def are_in(stash: str, base: str, _index: str = "", untracked: str = "") -> bool:
        def read(paths: Sequence[str]) -> ContentOf:
            blobs = trees.blobs(stash, paths) | trees.blobs(untracked, paths)
            return lambda path: trees.content(blobs.get(path, ""))

        moved = relocated(traces, lambda: [*trees.paths_changed(base, stash), *trees.every_blob(untracked)], read)
        return holds(read(paths_of(moved)), moved)

    return any(are_in(*row.split()) for row in log.splitlines())


def lanes_of(work: RepoSnapshot, line: Line) -> list[Line]:
    """GitButler checks out a merge of several branches. Each is a line of work, and is pushed and merged by itself."""
    parents = line.log[0].parents if line.branch.startswith("gitbutler/") and line.log else []
    names = {head: name for name, head in work.branches.items() if not name.startswith("gitbutler/")}
    return [lane for head in parents if (lane := work.at_commit(names.get(head, ""), head)).commits]


def own_commits_on_trunk(work: RepoSnapshot, line: Line, since: float, after: str = "") -> Iterator[tuple[Line, int]]:
    """The user's latest commits beneath this line, each with its time: since that time, or else `after` that commit.

    They are for a team that pushes straight to the default branch, whose work is soon in no line at all.
    """
    if not (line.base and (work.trunk.tips or work.local_trunk)):
        return
    log = work.trees.log("-100", "--no-merges", line.base, f"^{after}" if after else f"--max-age={int(since)}", "--")
    ours = [each for each in log if each.parents and work.store.is_user(each.author) and (after or each.time > since)]
    if work.merges_locally and ours and (made := line.made_here) is not None:  # Every worktree commits as the user.
        pushed = work.trees.ancestors_of(work.trunk.tips, [each.commit for each in ours]) - made
        ours = [each for among in (made, pushed) for each in ours if each.commit in among]
    for entry in ours[:RECENT_COMMITS]:
        yield work.at_commit(work.trunk.branch, entry.commit, entry.parents[0]), entry.time


def is_borrowed(work: RepoSnapshot, line: Line) -> bool:
    """Whether it is only a copy of someone else's pushed branch, as for a review."""
    if not line.commits or set(line.uncommitted) & set(line.names) - line.strays:
        return False
    if any(work.store.is_user(entry.author) for entry in line.log[:MAX_COMMITS]):
        return False
    moves = line.trees.maybe("log", "--walk-reflogs", "--format=%gs", f"refs/heads/{line.branch}", "--").splitlines()
    is_fetched = any(pushed_to(work, line)) or _on_forks(work, line) or any(map(_FETCHES_A_REQUEST.match, moves))
    return bool(is_fetched) and not any(move.startswith(("commit", "cherry-pick", "am", "revert")) for move in moves)
