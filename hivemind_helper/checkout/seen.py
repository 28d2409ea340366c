"""What hooks need to know of a worktree and cannot ask git: checkouts.json."""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from hivemind_helper.briefing.cleaning import clean_key
from hivemind_helper.briefing.evidence import short_hash
from hivemind_helper.briefing.following import is_current
from hivemind_helper.briefing.guards import first_naming
from hivemind_helper.briefing.shapes import Checkout, Followed, Parsed
from hivemind_helper.briefing.standpoint import UNMERGED, Standpoint, read_checkout
from hivemind_helper.briefing.text import listed
from hivemind_helper.briefing.usage import symbols_of
from hivemind_helper.checkout import searching
from hivemind_helper.checkout.diffs import MAX_FILES, handwritten
from hivemind_helper.checkout.lines import Line, Work
from hivemind_helper.checkout.own_lines import Contract, own_edits
from hivemind_helper.checkout.parsing import BACKGROUND_SECONDS, COMMAND_SECONDS
from hivemind_helper.local import files
from hivemind_helper.local.checkouts import CHECKOUTS, head_stamp
from hivemind_helper.local.clone import Clone
from hivemind_helper.local.session import KEEP_SECONDS, LIVE_SECONDS, open_session, read_session, recent_sessions
from hivemind_helper.store.redaction import redact

_MAX_FILES = 500
_CONTRACT_SECONDS = 1.0
_TURN_SECONDS = 3600


def standpoint(
    work: Work, checkout: Clone, written: list[str], *, limit: int | None = None, also: Sequence[Followed] = ()
) -> Standpoint:
    """As a hook has it, but of this very moment. It follows `also` as well."""
    stamp, line, before = head_stamp(checkout), work.in_worktree(checkout), read_checkout(checkout)
    view = Standpoint(checkout, work.store.member, written, limited=limit is not None)
    view.followed += also
    merges = {r["id"]: r["code"]["commit"] for r in view.followed if r["code"] and r["code"]["landing"] == "merged"}
    contained = work.trees.ancestors_of([line.head], merges.values())
    from_the_start = work.trees.ancestors_of([_start_of(line)], contained) if contained else set()
    parsed = _times(checkout, list(dict.fromkeys([*written, *line.names[:limit]])))
    view.checkout = {
        "stamp": stamp,
        "branch": redact(line.branch)[0],
        "files": _times(checkout, line.names[:limit]),
        "contains": [id_ for id_, commit in merges.items() if commit in contained],
        "began_with": [id_ for id_, commit in merges.items() if commit in from_the_start],
        "contracts": {},
        "examined": {},
        "using": {},
        "uses": _parsed_uses(line, view, list(parsed), is_awaited=limit is None),
        "parsed": parsed,
        "older_uses": {},
        "used": [],
    }
    view.checkout["older_uses"] = _older_uses(view, before)
    return view


def _parsed_uses(line: Line, view: Standpoint, paths: list[str], is_awaited: bool) -> Parsed:
    records = [record for record in view.followed if record["kind"] != "task" and not _is_old_news(record, view)]
    return searching.prepared(line, records, paths, COMMAND_SECONDS if is_awaited else BACKGROUND_SECONDS)


def _is_old_news(record: Followed, view: Standpoint) -> bool:
    return (view.is_own(record) and not record["withdrawn"]) or not (
        record["breaking"] or is_current(record, time.time())
    )


def _older_uses(view: Standpoint, before: Checkout) -> dict[str, list[str]]:
    """A file that comes to use a new shape once that is here was written for it."""
    known = before["older_uses"] if before["branch"] == view.checkout["branch"] or not view.branch else {}
    found = {}
    for record in view.followed:
        if "detection" in record and record["reshaped"] and not view.is_own(record):
            if record["id"] in known:
                found[record["id"]] = known[record["id"]]
            elif view.branch and view.is_here(record):
                found[record["id"]] = sorted({place.rpartition(":")[0] for place in view.uses(record)})
    return found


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
    sessions = [each for each, _ in recent_sessions(checkout, LIVE_SECONDS) if each.worktree == checkout.worktree]
    written = handwritten(checkout, list(dict.fromkeys(path for each in sessions for path in each.touched)))
    view = standpoint(work, checkout, written[-_MAX_FILES:], limit=_MAX_FILES)
    line = _with_recent_pushes(work, work.in_worktree(checkout))
    examined = _times(checkout, line.names[:MAX_FILES])
    view.checkout["used"] = _used(view)
    return view.checkout | {"contracts": _contracts(work, line), "examined": examined, "using": _using(work, view)}


def _used(view: Standpoint) -> list[str]:
    """For the authors of those changes to hear."""
    unmerged = [r for r in view.followed if r["code"] and r["code"]["landing"] == "unmerged" and not view.is_own(r)]
    names = {
        name for r in unmerged for name in view.names_at_stake(r) if view.scan.uses([name], r) and not view.is_here(r)
    }
    return sorted(names)


def _times(checkout: Clone, paths: list[str]) -> dict[str, float]:
    return {path: files.modified(f"{checkout.root}/{path}") for path in paths}


def _with_recent_pushes(work: Work, line: Line) -> Line:
    """A turn that pushes straight to the default branch leaves nothing in its line of work."""
    if not line.base or line.branch != work.trunk.branch:
        return line
    recent = f"--max-age={int(time.time()) - _TURN_SECONDS}"
    log = line.trees.maybe("log", "-5", "--first-parent", recent, "--format=%P\t%an", line.base, "--").splitlines()
    own = [row.split("\t")[0] for row in takewhile(lambda row: work.store.is_user(row.partition("\t")[2]), log)]
    return replace(line, base=own[-1].split()[0]) if own and own[-1] else line


def _contracts(work: Work, line: Line) -> dict[str, list[str]]:
    if not line.files:
        return {}
    found, deadline = {}, time.process_time() + _CONTRACT_SECONDS
    for entry in reversed(work.store.read(lambda plan: plan.open_entries("contract"))):
        if (
            time.process_time() < deadline
            and not entry.elsewhere
            and (own := own_edits(Contract(symbols_of(entry.key, entry.symbols), entry.paths), line.files))
        ):
            lines = [file.after.lines[index] for file in own for edit in file.edits for index in edit.new]
            taken = sum(len(edit.old) for file in own for edit in file.edits)
            found[clean_key(entry.key)] = [short_hash(repr((lines, taken))), *(file.name for file in own)]
    return found


def _using(work: Work, view: Standpoint) -> dict[str, list[str]]:
    """A change stays listed once its uses are gone, until its receipt is written."""
    before = read_checkout(view.clone)
    published = [record for record in view.followed if "detection" not in record]
    wanted = [r for r in published if r["removed"] and not (r["verdict"] or r["withdrawn"] or view.is_own(r))]
    if not (wanted and view.branch):  # In the middle of a rebase, the uses are only out of sight.
        return before["using"] if wanted else {}
    used = dict(before["using"]) if before["branch"] in (view.branch, "") else {}
    for session, _ in recent_sessions(view.clone, KEEP_SECONDS):
        for id_, branch in session.using.items():
            if (session.worktree, branch) == (view.clone.worktree, view.branch):
                used[id_] = list(dict.fromkeys([*used.get(id_, []), *session.touched]))
    # A file that has left the line of work, by being merged, may still use it.
    view.look_at(list(dict.fromkeys(path for paths in used.values() for path in paths)))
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
