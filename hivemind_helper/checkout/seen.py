"""What hooks need to know of a worktree and cannot ask git: checkouts.json."""

import time
from dataclasses import replace
from itertools import takewhile

from hivemind_helper.briefing.cleaning import clean_key
from hivemind_helper.briefing.evidence import short_hash
from hivemind_helper.briefing.following import is_current
from hivemind_helper.briefing.guards import first_naming
from hivemind_helper.briefing.shapes import Checkout
from hivemind_helper.briefing.standpoint import UNMERGED, Standpoint, read_checkout
from hivemind_helper.briefing.text import listed
from hivemind_helper.briefing.usage import symbols_of
from hivemind_helper.checkout.diffs import MAX_FILES
from hivemind_helper.checkout.lines import Line, Work
from hivemind_helper.checkout.own_lines import Contract, own_edits
from hivemind_helper.local import files
from hivemind_helper.local.checkouts import CHECKOUTS, head_stamp
from hivemind_helper.local.clone import Clone
from hivemind_helper.local.session import KEEP_SECONDS, open_session, read_session, recent_sessions
from hivemind_helper.store.redaction import redact

_MAX_FILES = 500
_CONTRACT_SECONDS = 1.0
_TURN_SECONDS = 3600


def standpoint(work: Work, checkout: Clone, written: list[str], *, limit: int | None = None) -> Standpoint:
    """As a hook has it, but of this very moment."""
    stamp, line = head_stamp(checkout), work.in_worktree(checkout)
    view = Standpoint(checkout, work.store.member, written, limited=limit is not None)
    merges = {r["id"]: r["code"]["commit"] for r in view.followed if r["code"] and r["code"]["landing"] == "merged"}
    contained = work.trees.ancestors_of(line.head, merges.values())
    from_the_start = work.trees.ancestors_of(_start_of(line), contained) if contained else set()
    view.checkout = {
        "stamp": stamp,
        "branch": redact(line.branch)[0],
        "files": _times(checkout, line.names[:limit]),
        "contains": [id_ for id_, commit in merges.items() if commit in contained],
        "began_with": [id_ for id_, commit in merges.items() if commit in from_the_start],
        "contracts": {},
        "examined": {},
        "using": {},
    }
    return view


def _start_of(line: Line) -> str:
    """Where its branch was made. A rebase moves its base, but not this."""
    moves = line.trees.maybe("log", "--walk-reflogs", "--format=%H", f"refs/heads/{line.branch}", "--").split()
    return moves[-1] if moves and line.branch else ""


def unadapted_at_finish(work: Work, session_name: str) -> list[str]:
    """Sentences for whoever finishes a task. An agent's turn is then not held up for the same lines."""
    found = read_session(work.clone, session_name) if session_name else None
    view = standpoint(work, work.clone, found[0].touched if found else [])
    due = [pair for pair in view.unadapted() if is_current(pair[0], time.time()) and view.stage(pair[0]) != UNMERGED]
    if found and due:
        with open_session(work.clone, session_name) as session:
            due = [(record, places) for record, places in due if first_naming(session, record, places)]
            session.using |= {record["id"]: view.branch for record, _ in due}
    return [
        f"This work is not adapted to the change by {record['by']} to `{record['key']}`: {listed(places, 8, quote='')}."
        for record, places in due[:5]
    ]


def prepare(work: Work, checkouts: list[Clone]) -> None:
    path, names = work.clone.path(CHECKOUTS), {each.worktree for each in work.worktrees}
    seen = {each.worktree: _seen(work, each) for each in checkouts}
    before = files.read_json(path)
    if (after := {name: each for name, each in before.items() if name in names} | seen) != before:
        files.write_json(path, after)


def _seen(work: Work, checkout: Clone) -> Checkout:
    view = standpoint(work, checkout, [], limit=_MAX_FILES)
    line = _with_recent_pushes(work, work.in_worktree(checkout))
    examined = _times(checkout, line.names[:MAX_FILES])
    return view.checkout | {"contracts": _contracts(work, line), "examined": examined, "using": _using(work, view)}


def _times(checkout: Clone, paths: list[str]) -> dict[str, float]:
    return {path: files.modified(f"{checkout.root}/{path}") for path in paths}


def _with_recent_pushes(work: Work, line: Line) -> Line:
    """A turn that pushes straight to the default branch leaves nothing in its line of work."""
    if not line.base or line.branch != work.trunk.branch:
        return line
    recent = f"--max-age={int(time.time()) - _TURN_SECONDS}"
    log = line.trees.maybe("log", "-5", "--first-parent", recent, "--format=%P\t%an", line.base, "--").splitlines()
    own = [row.split("\t")[0] for row in takewhile(lambda row: row.endswith(f"\t{work.store.user_name}"), log)]
    return replace(line, base=own[-1].split()[0]) if own and own[-1] else line


def _contracts(work: Work, line: Line) -> dict[str, list[str]]:
    if not line.files:
        return {}
    found, deadline = {}, time.process_time() + _CONTRACT_SECONDS
    for entry in reversed(work.store.read(lambda plan: plan.open_entries("contract"))):
        if time.process_time() < deadline and (
            own := own_edits(Contract(symbols_of(entry.key, entry.symbols), entry.paths), line.files)
        ):
            lines = [file.after.lines[index] for file in own for edit in file.edits for index in edit.new]
            taken = sum(len(edit.old) for file in own for edit in file.edits)
            found[clean_key(entry.key)] = [short_hash(repr((lines, taken))), *(file.name for file in own)]
    return found


def _using(work: Work, view: Standpoint) -> dict[str, list[str]]:
    """A change stays listed once its uses are gone, until its receipt is written."""
    before = read_checkout(view.clone)
    wanted = [r for r in view.followed if r["removed"] and not (r["verdict"] or r["withdrawn"] or view.is_own(r))]
    if not (wanted and view.branch):  # In the middle of a rebase, the uses are only out of sight.
        return before["using"] if wanted else {}
    used = dict(before["using"]) if before["branch"] in (view.branch, "") else {}
    for session, _ in recent_sessions(view.clone, KEEP_SECONDS):
        for id_, branch in session.using.items():
            if (session.worktree, branch) == (view.clone.worktree, view.branch):
                used[id_] = list(dict.fromkeys([*used.get(id_, []), *session.touched]))
    # A file that has left the line of work, by being merged, may still use it.
    view.written = list(dict.fromkeys(path for paths in used.values() for path in paths))
    using = {}
    for record in wanted:
        id_, paths = record["id"], sorted({place.rpartition(":")[0] for place in view.uses(record)})
        if paths:
            using[id_] = paths
        elif id_ in used and view.stage(record) == UNMERGED:
            using[id_] = used[id_] or ["."]  # There is nothing to have adapted to yet.
        elif id_ in used:
            using[id_] = _stashed(work, used[id_])
    return using


def _stashed(work: Work, paths: list[str]) -> list[str]:
    """Stash, pull and pop is routine, and adapts nothing."""
    names = work.trees.maybe("stash", "show", "--include-untracked", "--name-only", "-z").split("\0")
    return [path for path in paths if path in names]
