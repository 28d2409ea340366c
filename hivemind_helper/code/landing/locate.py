"""Finding some edits in this clone: in a worktree, a commit, a pushed branch or a stash."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from hivemind_helper.code.content import (
    ABSENT,
    NEW,
    holds,
    share,
    state,
)
from hivemind_helper.code.landing.traces import paths_of
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.trees import ContentOf
from hivemind_helper.plan.operation import Trace

Found = dict[str, Any]  # some fields of a tie
_MAX_CANDIDATES = 50
_MAX_ELSEWHERE = 10  # stashes, and branches of other remotes


def whereabouts(work: RepoSnapshot, line: Line, traces: list[Trace], *, has_just_looked: bool = False) -> Found | None:
    """How far these edits have got on this line. None if it does not have them.

    The user's record of a pushed branch outlives it on the host, but is the fresher unless we have just looked there.
    """
    paths, worktree = paths_of(traces), line.checkout.worktree if line.checkout else ""
    for branch, tip in pushed_to(work, line):
        if not (has_just_looked and branch in work.trunk.listing.gone) and holds(line.trees.at(tip, paths), traces):
            return {"branch": branch, "place": "host", "head": tip}
    if not holds(line.content(paths), traces):
        return None
    committed = line.head and holds(line.trees.at(line.head, paths), traces)
    place = {"place": "commit", "head": line.head} if committed else {"place": "tree", "head": ""}
    return {"branch": line.branch, **place, **({"worktree": worktree} if worktree else {})}


def pushed_to(work: RepoSnapshot, line: Line) -> Iterator[tuple[str, str]]:
    """The host's branches that it may have gone to."""
    trunk, trees = work.trunk, line.trees
    if line.head == line.base:
        return
    tracking = f"refs/remotes/{trunk.source.remote}/"
    for name in (
        (tracking + line.branch, trunk.listing.heads.get(line.branch, "")) if line.branch != trunk.branch else ()
    ):
        if tip := trees.commit(name):
            yield line.branch, tip
    others = {name for name, tip in trees.refs(tracking).items() if tip == line.head}
    yield from ((name, line.head) for name in sorted(others - {line.branch, trunk.branch, "HEAD"}))


def tie_to(work: RepoSnapshot, line: Line, traces: list[Trace]) -> Found | None:
    """All that a new tie holds, but for names."""
    where = whereabouts(work, line, traces) if traces else None
    if where is None:
        return None
    trunk = work.trunk
    found: Found = {
        "member": work.store.member,
        "repository": trunk.source.repository,
        "base": line.base,
        "traces": traces,
    }
    found["source"] = work.store.code_repository
    if trunk.tip and holds(line.trees.at(trunk.tip, paths_of(traces)), traces):
        last = line.trees.log("-1", "--first-parent", trunk.tip, "--", *paths_of(traces))
        return found | where | {"landing": "merged", "commit": last[0].commit if last else trunk.tip}
    return found | where | {"landing": "unmerged"}


def relocated(
    traces: list[Trace], candidates: Callable[[], Sequence[str]], read: Callable[[Sequence[str]], ContentOf]
) -> list[Trace]:
    """Those whose file is missing go to the candidate that has their lines, if one does."""
    content = read([trace["path"] for trace in traces])
    known = {trace["path"] for trace in traces}
    missing = {t["path"] for t in traces if t["new"] != ABSENT and (found := content(t["path"])) and found.text is None}
    if not missing:
        return traces
    names = [name for name in candidates() if name not in known][:_MAX_CANDIDATES]
    content, moved = read(names), {}
    for path in missing:
        own = [trace for trace in traces if trace["path"] == path]
        fits = (
            name for name in names if has_most_of(own, content, name) and NEW in {state(t, content(name)) for t in own}
        )
        moved[path] = next(fits, path)
    return [{**trace, "path": moved.get(trace["path"], trace["path"])} for trace in traces]


def has_most_of(traces: Sequence[Trace], content_of: ContentOf, path: str, least: float = 0.75) -> bool:
    """Half would not do: two migrations, or two files with one licence, have that much in common."""
    content = content_of(path)
    return content is not None and share("".join(trace["new"] for trace in traces), content.hashes) >= least


def is_put_aside(work: RepoSnapshot, traces: Sequence[Trace]) -> bool:
    return any(_is_in(work, commits, traces) for commits in _put_aside(work))


def _put_aside(work: RepoSnapshot) -> Iterator[list[str]]:
    """Each stash, with its commit of untracked files, and the latest branches of other remotes, such as a fork."""
    stashes = work.trees.maybe("log", "--walk-reflogs", f"-{_MAX_ELSEWHERE}", "--format=%H %P", "refs/stash", "--")
    yield from ([row[0], *row[3:]] for row in map(str.split, stashes.splitlines()))
    others = [
        tip for name, tip in work.trees.refs("refs/remotes/").items() if name.split("/")[0] != work.trunk.source.remote
    ]
    yield from ([tip] for tip in others[:_MAX_ELSEWHERE])


def _is_in(work: RepoSnapshot, commits: list[str], traces: Sequence[Trace]) -> bool:
    paths = paths_of(traces)
    blobs = {path: blob for commit in commits for path, blob in work.trees.blobs(commit, paths).items()}
    return holds(lambda path: work.trees.content(blobs.get(path, "")), traces)
