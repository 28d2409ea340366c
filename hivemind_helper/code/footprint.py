"""Making this clone's footprints: each line of work as names, line numbers and hashes, kept until its work ends.

outline.py says what of that the team gets.
"""

import time
import zlib
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import cast

from hivemind_helper.clone.heads import is_half_done
from hivemind_helper.clone.location import Clone
from hivemind_helper.code import sharing
from hivemind_helper.code.breaks import read
from hivemind_helper.code.conflicts.align import file_of
from hivemind_helper.code.content import FileEdits
from hivemind_helper.code.diffs import FileChange
from hivemind_helper.code.landing import claims
from hivemind_helper.code.landing.locate import is_borrowed, place_on, pushed_to
from hivemind_helper.code.landing.traces import capture
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.outline import outline, pushed_part
from hivemind_helper.code.ownership import built_on
from hivemind_helper.code.sharing import MAX_BREAKS, MAX_COMMITS, MAX_EDITS, MAX_FORKS, Footprint, line_of
from hivemind_helper.code.uncommitted import looks_private
from hivemind_helper.plan.operation import encode
from hivemind_helper.store.detected import Break, id_of
from hivemind_helper.store.redaction import redact

MAX_BYTES = 48 * 1024
_AFRESH_SECONDS = 600  # in case a parser had failed


def update_footprints(work: RepoSnapshot, checkouts: list[Clone], attended: Sequence[Clone]) -> None:
    """The footprints of these worktrees, and of the lines that had one before: a footprint outlives its agent.

    That of a worktree which has never been `attended` serves only the others of this clone.
    """
    (outlines, on_the_host), store = sharing.stored_outlines(work.clone), work.store
    before = {line_of(old): old for old in sharing.ours(work.clone)}
    after = {id_: old for id_, old in before.items() if _is_out_of_sight(work, old)}
    theirs = sharing.unended(work.clone, chain.from_iterable(sharing.theirs(store).values()))
    maker = _Maker(work, [*theirs, *before.values()], outlines, on_the_host)
    for line, old in _lines_to_describe(work, checkouts, {id_: before[id_] for id_ in before if id_ not in after}):
        is_attended = bool(old and not old.get("unshared")) or any(each.root == line.root for each in attended)
        if new := maker.footprint(line, old, is_attended):
            after[line_of(new)] = new
    sharing.save(work.clone, after.values(), outlines, on_the_host)


class _Maker:
    """For one look. It keeps `outlines` and `on_the_host`, the commits that are known to be pushed, up to date."""

    def __init__(
        self, work: RepoSnapshot, everyones: list[Footprint], outlines: dict[str, Footprint], on_the_host: set[str]
    ) -> None:
        self._work, self._outlines, self._on_the_host = work, outlines, on_the_host
        self._commits = [(e, {e["head"], *e.get("commits", ()), *e.get("forks", ())}) for e in everyones]
        store = work.store
        self._held, self._detects = store.read(lambda plan: plan.held_by(store.member)), store.settings.detection
        host = work.trunk.source, work.trunk.tips, work.trunk.listing.gone, work.trees.refs("refs/remotes/"), work.tips
        here = work.trees.commit("refs/stash"), work.is_half_done, work.merges_locally, store.is_local
        self._surroundings = zlib.crc32(ascii([host, here, store.user_name, self._detects]).encode())

    def footprint(self, line: Line, old: Footprint | None, is_attended: bool) -> Footprint | None:
        """The old one, if nothing that it is made from has changed."""
        forks, held = self._forks_of(line, old), [task.key for task in self._held if task.worktree == line.worktree]
        tasks = list(dict.fromkeys([*held, *(old["tasks"] if old else ())]))
        if held and line.head != line.base:
            claims.note_work(self._work, held, line)
        if old and line_of(old) in self._outlines and _is_up_to_date(old, line, forks, self._detects):
            return old

        by_an_agent = bool(old and old.get("by_an_agent")) or line.id in self._work.sessions

        def made_from(result: Footprint | None) -> object:
            was_kept = result and [result["at"], result["head"], line_of(result) in self._outlines]
            return [self._surroundings, forks, tasks, is_attended, by_an_agent, was_kept]

        inputs, at = MEMORY.get((line.state, "footprint")) or (None, 0)
        if inputs == made_from(old) and time.monotonic() - at < _AFRESH_SECONDS:
            return old
        if new := self._described(line, old, tasks, forks):
            new = {**new, "by_an_agent": by_an_agent}
            self._outline(line, old, new, _for_the_team(self._work, line, is_attended))
            new = {**new, "unshared": not is_attended, "merged_here": _is_all_merged_here(self._work, line)}
        MEMORY.put((line.state, "footprint"), (made_from(new), time.monotonic()))
        return new

    def _outline(self, line: Line, old: Footprint | None, new: Footprint, shared: Line | None) -> None:
        work, last = self._work, self._outlines.pop(line_of(new), None)
        # A break that is out of sight is carried over, and may have been read against a base that is not pushed.
        sent, had = {*map(id_of, last.get("changes", ()) if last else ())}, old.get("changes", ()) if old else ()
        whole = new if shared is line and line.base in self._on_the_host and sent.issuperset(map(id_of, had)) else None
        if shared and not whole:
            old = old and {**old, "changes": [each for each in had if id_of(each) in sent]}
            whole = self._described(shared, old, new["tasks"], self._forks_of(shared, old), is_for_the_team=True)
        if shared and whole:
            whole = _bare({**whole, "at": new["at"], "by_an_agent": new["by_an_agent"]})
            pushed = pushed_part(work, shared, self._on_the_host)
            self._outlines[line_of(new)] = outline(work, whole, pushed, self._on_the_host)

    def _described(
        self, line: Line, old: Footprint | None, tasks: list[str], forks: list[str], *, is_for_the_team: bool = False
    ) -> Footprint | None:
        work, on_the_host = self._work, self._on_the_host
        on_the_host |= work.on_the_host([line.base, line.head, *line.commits[:MAX_COMMITS], *forks])
        pushed, had = pushed_part(work, line, on_the_host), old.get("changes", []) if old else []
        base_is_known = line.base in on_the_host or not is_for_the_team
        breaks = read.of_line(work, line, had, pushed, base_is_known) if self._detects else None
        new = _footprint(work, line, tasks, breaks, forks)
        if old and breaks and not new:  # All of it is stashed.
            return {**old, "changes": breaks}
        return _unchanged(new, old) if new and old and old["files"] == new["files"] else new

    def _forks_of(self, line: Line, old: Footprint | None) -> list[str]:
        """The latest commit that it has in common with each line of work that is stacked on it, or under it."""
        theirs = (commits for each, commits in self._commits if each is not old)
        found = {next((commit for commit in line.commits if commit in commits), "") for commits in theirs}
        found |= built_on(self._work, line).keys()
        return [commit for commit in line.commits if commit in found][:MAX_FORKS]


def _for_the_team(work: RepoSnapshot, line: Line, is_attended: bool) -> Line | None:
    """What has been merged here is unmerged for them. They know it as the default branch's, whoever merged it."""
    if work.store.is_local:
        return None
    if is_attended:
        return work.as_the_host_sees(line)
    return work.at_commit(line.branch, line.head) if work.without_local_merges(line) is not line else None


def _is_all_merged_here(work: RepoSnapshot, line: Line) -> bool:
    own = work.without_local_merges(line)
    return own is not line and not own.nameable(own.files)


def _bare(footprint: Footprint) -> Footprint:
    """Without what is only for this clone."""
    own = "unshared", "merged_here"
    return cast(Footprint, {name: value for name, value in footprint.items() if name not in own})


def _is_out_of_sight(work: RepoSnapshot, old: Footprint) -> bool:
    """Then it stands: git cannot read its worktree, or is in the middle of something there and no branch has it."""
    checkout = work.worktree(old["worktree"])
    return checkout is not None and (checkout.root in work.unreadable or (not old["branch"] and is_half_done(checkout)))


def _lines_to_describe(
    work: RepoSnapshot, checkouts: list[Clone], before: dict[str, Footprint]
) -> list[tuple[Line, Footprint | None]]:
    """Each once, with its last footprint."""
    found = [(line, before.get(line.id)) for line in map(work.in_worktree, checkouts)]
    for old in before.values():
        renamed = (work.line(name) for name, head in work.branches.items() if head == old["head"] != old["base"])
        if known := work.line(old["branch"], old["worktree"]) or next(renamed, None):
            found.append((known, old))
    trunk = work.line(work.trunk.branch) if work.merges_locally and work.local_trunk else None
    if trunk and trunk.base != trunk.head:  # No worktree need have it checked out.
        found.append((trunk, before.get(trunk.id)))
    lines: dict[str, tuple[Line, Footprint | None]] = {}
    for line, last in found:
        if not (line.checkout and is_half_done(line.checkout)):
            lines.setdefault(line.id, (line, last))
        elif line.branch in work.branches:  # Its files are not its own work just now, but its commits are.
            lines.setdefault(line.id, (work.at_commit(line.branch, work.branches[line.branch]), last))
    return list(lines.values())


def _is_up_to_date(old: Footprint, line: Line, forks: list[str], detects: bool) -> bool:
    """For a pushed branch that nobody has checked out."""
    is_same = (old["branch"], old["head"], old["base"]) == (line.branch, line.head, line.base)
    is_at_rest = old["pushed"] and not (line.checkout or old["worktree"])
    return is_same and is_at_rest and [*old.get("forks", ())] == forks and ("changes" in old) == detects


def _unchanged(new: Footprint, old: Footprint) -> Footprint:
    """A branch that the host has deleted does not come back to life when its author prunes."""
    if old["pushed"] and not new["pushed"] and (old["branch"], old["head"]) == (new["branch"], new["head"]):
        new = {**new, "pushed": True, "on_host": sharing.on_host(old)}
    return {**new, "at": old["at"]}


def _footprint(
    work: RepoSnapshot, line: Line, tasks: list[str], breaks: list[Break] | None, forks: list[str]
) -> Footprint | None:
    """None if it changes nothing. `forks` are its commits at which other lines of work leave it."""
    if not line.nameable(line.files):
        return None
    traces, room = capture(work, line, partial(_in_place, line)), MAX_BYTES

    def fitting(changes: list[FileChange]) -> list[FileEdits]:
        """As many as there is still room for."""
        nonlocal room
        files = [file_of(file) for file in sorted(line.nameable(changes), key=lambda file: file.name)]
        short: list[FileEdits] = [{**file, "edits": file["edits"][:MAX_EDITS]} for file in files]
        return [file for file in short if (room := room - len(encode(file))) > 0]

    where = place_on(work, line, traces) if traces else None
    pushed = where is not None and where["place"] == "host"
    on_host = where["branch"] if where and pushed else next((name for name, _ in pushed_to(work, line)), "")
    files, since = fitting(line.files), {commit: fitting(_since_a_fork(line, commit)) for commit in forks}
    result: Footprint = {
        "repository": work.trunk.source.repository,
        "name": work.store.code_repository["name"],
        "branch": redact(line.branch)[0][:200],
        "worktree": line.worktree,
        "base": line.base,
        "head": line.head,
        "pushed": pushed,
        "tasks": tasks[:10],
        "at": round(time.time()),
        "cut": line.is_cut or room <= 0 or any(len(file.edits) > MAX_EDITS for file in line.files),
        "files": files,
        "traces": traces,
        "on_host": redact(on_host)[0][:200],
        "commits": line.commits[:MAX_COMMITS],
        "forks": since,
        "borrowed": is_borrowed(work, line),
    }
    if where and where.get("on_fork"):
        result["on_fork"] = True
    has_uncommitted = any(file.name in line.uncommitted for file in line.nameable(line.files))
    if where and pushed and (has_uncommitted or not work.trees.is_ancestor(line.head, where["head"])):
        result["ahead"] = True
    if breaks is not None:
        result["changes"] = breaks[:MAX_BREAKS]
        result["cut"] |= len(breaks) > MAX_BREAKS
    return result


def _since_a_fork(line: Line, commit: str) -> list[FileChange]:
    """There, a file that the line itself has added does not look new."""
    return [file for file in line.from_fork(commit) if not looks_private(file.source)]


def _in_place(line: Line, changes: Sequence[FileChange]) -> list[FileChange]:
    """The changes that can be named, and recognised under that name."""
    paths = {file.path for file in changes}
    return [file for file in line.nameable(changes) if file.path in paths]
