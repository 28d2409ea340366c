"""The author's part: finding the code that carries a contract's version or a finished task, and keeping track of it."""

import time
from collections.abc import Container, Iterator, Sequence
from functools import partial

from hivemind_helper.briefing.evidence import holds
from hivemind_helper.briefing.paths import Files
from hivemind_helper.briefing.usage import symbols_of
from hivemind_helper.checkout import own_lines
from hivemind_helper.checkout.capture import Found, Select, capture, paths_of, tie_to, whereabouts
from hivemind_helper.checkout.diffs import FileChange
from hivemind_helper.checkout.lines import Line, Work
from hivemind_helper.checkout.own_lines import Contract
from hivemind_helper.local import files
from hivemind_helper.local.clone import Clone
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.operation import Tie
from hivemind_helper.plan.versions import Version

_CLAIMS = "claims.json"  # the commit that each task was claimed at
_FRESH_SECONDS = 3600
_BEFORE_CLAIM_SECONDS = 600  # An agent may write first, and claim afterwards.
_RECENT_COMMITS = 5


def contract_of(plan: Plan, entry: Entry, version: Version) -> Contract:
    replaced = [old for key in version.made["set"].get("replaces", ()) if (old := plan.get(entry.kind, key))]
    everyone = [entry, *replaced]
    symbols = [name for each in everyone for name in symbols_of(each.key, each.symbols)]
    paths = [path for each in everyone for path in each.paths]
    text, was = f"{entry.key} {version.text}", f"{entry.key} {version.was}" if version.was else ""
    was = was or " ".join(f"{old.key} {old.text}" for old in replaced)
    return Contract(list(dict.fromkeys(symbols)), paths, text, was, version.is_breaking)


def for_contract(work: Work, contract: Contract, version: Version, lines: Sequence[Line]) -> Found | None:
    """The less reason there is to take a line for its author's meaning, the more its edits must bear out the text."""
    made, first = version.made, not contract.was and not contract.breaking
    just_made = time.time() - made["at"] < _FRESH_SECONDS
    edited = [(line, own) for line in lines if (own := own_lines.own_edits(contract, line.files))]
    plausible = []
    for line, own in sorted(edited, key=lambda pair: pair[0].branch != made.get("branch")):
        if own_lines.contradicts(contract, own):
            continue
        is_its_branch = line.branch == made.get("branch") and (just_made or line.branch != work.trunk.branch)
        agrees = own_lines.bears_out(contract, own) and (not first or (is_its_branch and just_made))
        if agrees or own_lines.introduces(contract, own):
            return _tied(work, contract, line)
        plausible += [line] if (contract.breaking and just_made) or (is_its_branch and not first) else []
    for line, when in _own_commits(work, lines, "", made["at"] - (0 if first else 86400)):
        own = own_lines.own_edits(contract, line.files)
        is_change = when > made["at"] or all(file.source for file in own)
        fits = own and is_change and (own_lines.introduces if first else own_lines.bears_out)(contract, own)
        if fits and (found := _tied(work, contract, line)) and found["landing"] == "merged":
            return found
    return _tied(work, contract, plausible[0]) if plausible else None


def _tied(work: Work, contract: Contract, line: Line) -> Found | None:
    select = partial(own_lines.own_edits, contract)
    found = tie_to(work, line, capture(work, line, select, contract.gained))
    removed, added = own_lines.names(contract, select(line.files))
    return found and found | {"removed": removed, "added": added}


def _own_commits(work: Work, lines: Sequence[Line], after: str, since: float) -> Iterator[tuple[Line, float]]:
    """The user's latest commits on the default branch, for a team that pushes there: by then no line has them."""
    if not (lines and lines[0].base and work.trunk.tips):
        return
    since_then = [f"^{after}"] if after else [f"--max-age={int(since)}"]
    log = work.trees.maybe("log", "-100", "--no-merges", "--format=%H %P %ct %an", lines[0].base, *since_then, "--")
    rows = [row.split(" ", 3) for row in log.splitlines()]
    ours = [row for row in rows if row[3:] == [work.store.user_name] and row[1] and (after or float(row[2]) > since)]
    for commit, parent, when, _ in ours[:_RECENT_COMMITS]:
        yield work.at_commit(work.trunk.branch, commit, parent), float(when)


def note_claim(work: Work, key: str) -> None:
    path = work.clone.path(_CLAIMS)
    claims = files.read_json(path)
    claims.setdefault(key, work.trees.commit("HEAD"))
    files.write_json(path, dict(list(claims.items())[-100:]))


def for_task(work: Work, task: Entry, checkout: Clone, claimed: float, taken: Container[str]) -> Found | None:
    """`claimed` is when, or zero. `taken` has the branches that carry this clone's other finished tasks."""
    line, began = work.in_worktree(checkout), claimed and claimed - _BEFORE_CLAIM_SECONDS
    named = set(Files(line.names).under(task.paths))
    modified = {path: files.modified(f"{checkout.root}/{path}") or time.time() for path in line.uncommitted}
    lying_about = {path for path, when in modified.items() if when < began} - named
    claimed_at = work.trees.commit(str(files.read_json(work.clone.path(_CLAIMS)).get(task.key, ""))) if claimed else ""
    has_worked = line.head != claimed_at or any(modified.get(path, 0) > claimed for path in line.names)
    if not (has_worked or named):
        committed = (
            float(work.trees.maybe("log", "-1", "--format=%ct", line.head) or 0) if line.head != line.base else 0
        )
        if line.branch in taken or max([committed, *(modified.get(path, 0) for path in line.names)]) < began:
            return None
    traces = capture(work, line, lambda changes: [file for file in changes if file.name not in lying_about])
    if traces:
        return tie_to(work, line, traces)
    for commit, _ in _own_commits(work, [line], claimed_at, claimed or task.created):
        if (found := tie_to(work, commit, capture(work, commit))) and found["landing"] == "merged":
            return found
    return None


def revisit(work: Work, tie: Tie, contract: Contract | None) -> Found | None:
    """Where its code is in this clone. None if nowhere, or only in what is left of a branch that the host deleted."""
    traces, listing = tie["traces"], work.trunk.listing
    deleted = tie["place"] == "deleted" or (tie["place"] == "host" and listing.lacks(tie["branch"]))
    checkout = work.worktree(tie["worktree"])
    home = work.on_branch(tie["branch"]) if tie["branch"] else work.in_worktree(checkout) if checkout else None
    found = whereabouts(work, home, traces, host_deleted=deleted) if home else None
    if home and found and deleted and found["place"] != "host" and home.head == tie["head"]:
        if home.checkout:
            return {"place": "deleted"}
    elif found:
        return found
    elif home and tie["landing"] == "unmerged" and (again := _captured_again(work, tie, contract, home)):
        return again
    others = work.every_line() if tie["landing"] == "unmerged" else map(work.in_worktree, work.worktrees)
    for line in others:
        # On top of the default branch it would be merged code, and that is for history to say.
        found = whereabouts(work, line, traces) if line is not home else None
        if found and not _is_in_base(line, tie) and not (deleted and found["branch"] == tie["branch"]):
            return found
    return {} if _is_stashed(work, tie) else None


def _is_in_base(line: Line, tie: Tie) -> bool:
    return holds(line.trees.at(line.base, paths_of(tie["traces"])), tie["traces"])


def _captured_again(work: Work, tie: Tie, contract: Contract | None, line: Line) -> Found | None:
    """Its author has reworked it."""
    paths = set(paths_of(tie["traces"]))

    def same_files(changes: Sequence[FileChange]) -> list[FileChange]:
        return [file for file in changes if paths & {file.source, file.path}]

    select: Select = same_files if contract is None else partial(own_lines.own_edits, contract)
    if _is_in_base(line, tie) or (contract and own_lines.contradicts(contract, select(line.files))):
        return None
    return _tied(work, contract, line) if contract else tie_to(work, line, capture(work, line, select))


def _is_stashed(work: Work, tie: Tie) -> bool:
    paths = paths_of(tie["traces"])
    for row in work.trees.maybe("log", "--walk-reflogs", "-10", "--format=%H %P", "refs/stash", "--").splitlines():
        stash, _, _, *untracked = row.split()
        blobs = {path: blob for commit in (stash, *untracked) for path, blob in work.trees.blobs(commit, paths).items()}
        if holds(lambda path, blobs=blobs: work.trees.content(blobs.get(path, "")), tie["traces"]):  # type: ignore[misc]
            return True
    return False
