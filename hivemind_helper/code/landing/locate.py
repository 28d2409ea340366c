"""Finding some edits in this clone: in a worktree, a commit, a pushed branch or a stash."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypedDict

from hivemind_helper.code.content import ABSENT, NEW, has_most_of, holds, paths_of, state
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.sharing import MAX_COMMITS
from hivemind_helper.code.trees import ContentOf
from hivemind_helper.plan.operation import Landing, Place, Repository, Trace

RECENT_COMMITS = 5
_MAX_NEW_NAMES = 50  # that are tried for a file which is missing
_MAX_PUT_ASIDE = 10  # stashes, and as many branches of other remotes


class TieFields(TypedDict, total=False):
    """What has been found out about a tie. Its other fields stay as they are."""

    landing: Landing | None
    member: str
    worktree: str
    branch: str
    place: Place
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
    for branch, tip in pushed_to(work, line):
        if not (has_just_looked and branch in work.trunk.listing.gone) and work.trees.has(tip, traces):
            return {"branch": branch, "place": "host", "head": tip}
    if not holds(line.content(paths_of(traces)), traces):
        return None
    found: TieFields = {"branch": line.branch, "place": "tree", "head": ""}
    if line.head and work.trees.has(line.head, traces):
        found["place"], found["head"] = "commit", line.head
    if line.worktree:
        found["worktree"] = line.worktree
    return found


def pushed_to(work: RepoSnapshot, line: Line) -> Iterator[tuple[str, str]]:
    """The host's branches that it may have gone to, with their tips: that of its own name, then any at its head."""
    if line.head == line.base:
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
    if (tip := work.trunk.tip) and work.trees.has(tip, traces):
        last = work.trees.log("-1", "--first-parent", tip, "--", *paths_of(traces))
        tie["landing"], tie["commit"] = "merged", last[0].commit if last else tip
    return tie


def relocated(
    traces: list[Trace], candidates: Callable[[], Sequence[str]], read: Callable[[Sequence[str]], ContentOf]
) -> list[Trace]:
    """Those whose file is missing go to the candidate that has their lines, if one does."""
    content, known = read(paths_of(traces)), set(paths_of(traces))
    expected = {trace["path"] for trace in traces if trace["new"] != ABSENT}
    missing = {path for path in expected if (found := content(path)) and found.text is None}
    if not missing:
        return traces
    names = [name for name in candidates() if name not in known][:_MAX_NEW_NAMES]
    content = read(names)

    def has_moved_to(path: str, name: str) -> bool:
        own, file = [trace for trace in traces if trace["path"] == path], content(name)
        return has_most_of(own, file) and any(state(trace, file) == NEW for trace in own)

    moved = {path: next((name for name in names if has_moved_to(path, name)), path) for path in missing}
    return [{**trace, "path": moved.get(trace["path"], trace["path"])} for trace in traces]


def is_put_aside(work: RepoSnapshot, traces: Sequence[Trace]) -> bool:
    """Whether they are in a stash, or on a branch of another remote, such as a fork."""
    trees, remote = work.trees, work.trunk.source.remote
    log = trees.maybe("log", "--walk-reflogs", f"-{_MAX_PUT_ASIDE}", "--format=%H %P", "refs/stash", "--")
    stashes = [(row[0], *row[3:]) for row in map(str.split, log.splitlines())]  # A third parent has untracked files.
    elsewhere = [(tip,) for name, tip in trees.refs("refs/remotes/").items() if name.split("/")[0] != remote]

    def are_in(commits: Sequence[str]) -> bool:
        blobs = {path: blob for commit in commits for path, blob in trees.blobs(commit, paths_of(traces)).items()}
        return holds(lambda path: trees.content(blobs.get(path, "")), traces)

    return any(map(are_in, [*stashes, *elsewhere[:_MAX_PUT_ASIDE]]))


def own_commits_on_trunk(work: RepoSnapshot, line: Line, since: float, after: str = "") -> Iterator[tuple[Line, int]]:
    """The user's latest commits beneath this line, each with its time: since that time, or else `after` that commit.

    They are for a team that pushes straight to the default branch, whose work is soon in no line at all.
    """
    if not (line.base and work.trunk.tips):
        return
    log = work.trees.log("-100", "--no-merges", line.base, f"^{after}" if after else f"--max-age={int(since)}", "--")
    ours = [each for each in log if each.parents and work.store.is_user(each.author) and (after or each.time > since)]
    for entry in ours[:RECENT_COMMITS]:
        yield work.at_commit(work.trunk.branch, entry.commit, entry.parents[0]), entry.time


def is_borrowed(work: RepoSnapshot, line: Line) -> bool:
    """Whether it is only a copy of someone else's pushed branch, as for a review."""
    if not line.commits or set(line.uncommitted) & set(line.names) - line.strays:
        return False
    if any(work.store.is_user(entry.author) for entry in line.log[:MAX_COMMITS]) or not any(pushed_to(work, line)):
        return False
    moves = line.trees.maybe("log", "--walk-reflogs", "--format=%gs", f"refs/heads/{line.branch}", "--").splitlines()
    return not any(move.startswith(("commit", "cherry-pick", "am", "revert")) for move in moves)
