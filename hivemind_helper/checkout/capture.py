"""Taking down a part of a line of work so that any clone can recognise it, and saying how far it has got."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from hivemind_helper.briefing.evidence import NEW, holds, state
from hivemind_helper.checkout import diffs, tracing
from hivemind_helper.checkout.diffs import FileChange
from hivemind_helper.checkout.lines import Line, Work
from hivemind_helper.checkout.trees import ContentOf
from hivemind_helper.plan.operation import MAX_TRACES, Trace

Select = Callable[[Sequence[FileChange]], list[FileChange]]
Found = dict[str, Any]  # some fields of a tie
_LATEST_TRACES = 8


def paths_of(traces: Sequence[Trace]) -> list[str]:
    return [trace["path"] for trace in traces]


def capture(work: Work, line: Line, select: Select = list, key_words: Collection[str] = ()) -> list[Trace]:
    """Its latest edits are taken down by themselves, or merging only the earlier ones would pass for all of it."""
    own_base = _own_base(work, line)
    files = (select(line.since(own_base)) if own_base != line.base else []) or select(line.files)
    if not files:
        return []
    latest = tracing.traces(
        _latest(line, select, [file.name for file in files]), _LATEST_TRACES, key_words, latest=True
    )
    whole = tracing.traces(files, MAX_TRACES - len(latest), key_words, latest=False)
    found = [*latest, *(trace for trace in whole if {**trace, "latest": True} not in latest)]
    now, before = line.content(paths_of(found)), line.trees.at(line.base, paths_of(found))
    found = [trace for trace in found if _is_new(trace, now) and not _is_new(trace, before)]
    # After a squash the branch still differs from its base by what has long been merged.
    merged = line.trees.at(work.trunk.tip, paths_of(found)) if work.trunk.tip not in ("", line.base) else before
    return [trace for trace in found if not _is_new(trace, merged)] or found


def _is_new(trace: Trace, content: ContentOf) -> bool:
    return state(trace, content(trace["path"])) == NEW


def _own_base(work: Work, line: Line) -> str:
    """Where it leaves the branch that it is stacked on, if there is one."""
    if line.head == line.base:
        return line.base
    without_it = f"--no-contains={line.head}"
    refs = [*line.trees.refs("refs/heads/", without_it).items(), *line.trees.refs("refs/remotes/", without_it).items()]
    others = {tip for name, tip in refs if name.partition("/")[2] != line.branch} | {line.base} - {""}
    wanted = "".join([f"{line.head}\n", *(f"^{tip}\n" for tip in others)])
    rows = line.trees.ask("rev-list", "--parents", "--stdin", stdin=wanted).splitlines()
    parents = [row.split()[1:] for row in rows]
    return parents[-1][0] if parents and all(len(each) == 1 for each in parents) else line.base


def _latest(line: Line, select: Select, names: list[str]) -> list[FileChange]:
    if set(line.uncommitted).intersection(names) and (files := select(line.since(line.head))):
        return files
    if line.head == line.base:
        return []
    own = [line.head, f"^{line.base}"] if line.base else [line.head]
    last = line.trees.maybe("rev-list", "-1", "--no-merges", "--parents", *own, "--", *names).split()
    return select(diffs.between(line.trees, last[1], last[0], names)) if last[1:] else []


def whereabouts(work: Work, line: Line, traces: list[Trace], *, has_just_looked: bool = False) -> Found | None:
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


def pushed_to(work: Work, line: Line) -> Iterator[tuple[str, str]]:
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
    others = trees.refs(tracking, f"--points-at={line.head}").keys() - {line.branch, trunk.branch, "HEAD"}
    yield from ((name, line.head) for name in sorted(others))


def tie_to(work: Work, line: Line, traces: list[Trace]) -> Found | None:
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
        last = line.trees.maybe("rev-list", "-1", "--first-parent", trunk.tip, "--", *paths_of(traces))
        return found | where | {"landing": "merged", "commit": last or trunk.tip}
    return found | where | {"landing": "unmerged"}
