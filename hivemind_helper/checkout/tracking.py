"""Where the code of one of this clone's own ties is now: it may have been reworked, moved, stashed or dropped."""

from collections.abc import Iterator, Sequence
from functools import partial

from hivemind_helper.briefing.evidence import holds
from hivemind_helper.checkout import own_lines
from hivemind_helper.checkout.capture import Found, capture, paths_of, tie_to, whereabouts
from hivemind_helper.checkout.diffs import FileChange
from hivemind_helper.checkout.lines import Line, Work
from hivemind_helper.checkout.moves import relocated
from hivemind_helper.checkout.own_lines import Contract
from hivemind_helper.checkout.ties import tie_contract
from hivemind_helper.plan.operation import Tie, Trace

_MAX_ELSEWHERE = 10  # stashes, and branches of other remotes


def revisit(work: Work, tie: Tie, contract: Contract | None) -> Found | None:
    """None if it is nowhere, or only in what is left of a branch that the host deleted. Empty if nothing is new."""
    deleted = tie["place"] == "deleted" or (tie["place"] == "host" and work.trunk.listing.lacks(tie["branch"]))
    checkout = work.worktree(tie["worktree"])
    home = work.on_branch(tie["branch"]) if tie["branch"] else work.in_worktree(checkout) if checkout else None
    found = _on(work, home, tie) if home else None
    if home and found and deleted and found["place"] != "host" and home.head == tie["head"]:
        if home.checkout:
            return {"place": "deleted"}
    elif found:
        return found
    elif home and tie["landing"] == "unmerged" and (again := _captured_again(work, tie, contract, home)):
        return again
    for line in work.every_line() if tie["landing"] == "unmerged" else map(work.in_worktree, work.worktrees):
        found = _on(work, line, tie) if line is not home else None
        if found and not _is_in_base(line, tie) and not (deleted and found["branch"] == tie["branch"]):
            return found
    return {} if is_put_aside(work, tie["traces"]) else None


def is_put_aside(work: Work, traces: Sequence[Trace]) -> bool:
    return any(_is_in(work, commits, traces) for commits in _put_aside(work))


def _on(work: Work, line: Line, tie: Tie) -> Found | None:
    traces = relocated(tie["traces"], lambda: line.names, line.content)
    if tie["place"] == "tree":  # What its author has committed the rest without is no part of it.
        traces = [trace for trace in traces if trace["path"] not in line.passed_over] or traces
    found = whereabouts(work, line, traces, has_just_looked=True)
    return found and found | ({"traces": traces} if traces != tie["traces"] else {})


def _is_in_base(line: Line, tie: Tie) -> bool:
    """Then it is merged code, and that is for history to say."""
    return holds(line.trees.at(line.base, paths_of(tie["traces"])), tie["traces"])


def _captured_again(work: Work, tie: Tie, contract: Contract | None, line: Line) -> Found | None:
    """Its author has reworked it."""
    paths = set(paths_of(tie["traces"]))

    def same_files(changes: Sequence[FileChange]) -> list[FileChange]:
        return [file for file in changes if paths & {file.source, file.path}]

    if _is_in_base(line, tie):
        return None
    if contract is None:
        return tie_to(work, line, capture(work, line, same_files))
    own = partial(own_lines.own_edits, contract)
    return None if own_lines.contradicts(contract, own(line.files)) else tie_contract(work, contract, line)


def _put_aside(work: Work) -> Iterator[list[str]]:
    """Each stash, with its commit of untracked files, and the latest branches of other remotes, such as a fork."""
    stashes = work.trees.maybe("log", "--walk-reflogs", f"-{_MAX_ELSEWHERE}", "--format=%H %P", "refs/stash", "--")
    yield from ([row[0], *row[3:]] for row in map(str.split, stashes.splitlines()))
    others = [
        tip for name, tip in work.trees.refs("refs/remotes/").items() if name.split("/")[0] != work.trunk.source.remote
    ]
    yield from ([tip] for tip in others[:_MAX_ELSEWHERE])


def _is_in(work: Work, commits: list[str], traces: Sequence[Trace]) -> bool:
    paths = paths_of(traces)
    blobs = {path: blob for commit in commits for path, blob in work.trees.blobs(commit, paths).items()}
    return holds(lambda path: work.trees.content(blobs.get(path, "")), traces)
