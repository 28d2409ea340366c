"""The author's part: finding the code that carries a contract's version or a finished task, and keeping track of it."""

import re
import time
from collections.abc import Container, Iterator, Sequence
from itertools import islice
from os.path import splitext

from hivemind_helper.briefing.paths import Files
from hivemind_helper.briefing.usage import symbols_of
from hivemind_helper.checkout import own_lines
from hivemind_helper.checkout.capture import Found, capture, tie_to
from hivemind_helper.checkout.diffs import FileChange
from hivemind_helper.checkout.lines import Line, Work
from hivemind_helper.checkout.names import names
from hivemind_helper.checkout.own_lines import Contract
from hivemind_helper.local import files
from hivemind_helper.local.clone import Clone
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.member import slug
from hivemind_helper.plan.related import words
from hivemind_helper.plan.versions import Version

_CLAIMS = "claims.json"  # the commit that each task was claimed at
_FRESH_SECONDS = 3600
_BEFORE_CLAIM_SECONDS = 600  # An agent may write first, and claim afterwards.
_RECENT_COMMITS = 5
_PROGRAM = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|cs|swift|dart|rb|php|exs?|c|cc|cpp|h|hpp|sh|sql|s?css|html"
    r"|prisma|graphql|proto|tf)$"
)


def contract_of(plan: Plan, entry: Entry, version: Version) -> Contract:
    replaced = [old for key in version.made["set"].get("replaces", ()) if (old := plan.get(entry.kind, key))]
    everyone = [entry, *replaced]
    symbols = [name for each in everyone for name in symbols_of(each.key, each.symbols)]
    paths = [path for each in everyone for path in each.local_paths]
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
        if own_lines.contradicts(contract, own) or own_lines.keeps_the_old_shape(contract, own):
            continue
        is_its_branch = line.branch == made.get("branch") and (just_made or line.branch != work.trunk.branch)
        agrees = own_lines.bears_out(contract, own) and (not first or (is_its_branch and just_made))
        if agrees or own_lines.introduces(contract, own):
            return tie_contract(work, contract, line)
        is_likely = contract.breaking and (just_made or is_its_branch)
        if is_likely and not own_lines.keeps_the_old_shape(contract, own, in_doubt=True):
            plausible.append(line)
    for line, when in _own_commits(work, lines, "", made["at"] - (0 if first else 86400)):
        own = own_lines.own_edits(contract, line.files)
        is_change = when > made["at"] or all(file.source for file in own)
        is_change = is_change and not own_lines.keeps_the_old_shape(contract, own)
        fits = own and is_change and (own_lines.introduces if first else own_lines.bears_out)(contract, own)
        if fits and (found := tie_contract(work, contract, line)) and found["landing"] == "merged":
            return found
    return tie_contract(work, contract, plausible[0]) if plausible else None


def tie_contract(work: Work, contract: Contract, line: Line) -> Found | None:

    def select(changes: Sequence[FileChange]) -> list[FileChange]:
        code = [file for file in changes if file.path not in line.strays or _PROGRAM.search(file.path)]
        return own_lines.own_edits(contract, code)

    found = tie_to(work, line, capture(work, line, select, contract.gained))
    return found and found | names(contract, select(line.files))


def _own_commits(work: Work, lines: Sequence[Line], after: str, since: float) -> Iterator[tuple[Line, float]]:
    """The user's latest commits on the default branch, for a team that pushes there: by then no line has them."""
    if not (lines and lines[0].base and work.trunk.tips):
        return
    since_then = [f"^{after}"] if after else [f"--max-age={int(since)}"]
    log = work.trees.maybe("log", "-100", "--no-merges", "--format=%H %P %ct %an", lines[0].base, *since_then, "--")
    rows = [row.split(" ", 3) for row in log.splitlines()]
    ours = [row for row in rows if row[1] and work.store.is_user(row[-1]) and (after or float(row[2]) > since)]
    for commit, parent, when, _ in ours[:_RECENT_COMMITS]:
        yield work.at_commit(work.trunk.branch, commit, parent), float(when)


def note_claim(work: Work, key: str) -> None:
    path = work.clone.path(_CLAIMS)
    claims = files.read_json(path)
    claims.setdefault(key, work.trees.commit("HEAD"))
    files.write_json(path, dict(list(claims.items())[-100:]))


def for_task(work: Work, task: Entry, checkout: Clone, claimed: float, taken: Container[str]) -> Found | None:
    """`claimed` is when, or zero. `taken` has the branches that carry this clone's other tasks."""
    line, began = work.in_worktree(checkout), claimed - _BEFORE_CLAIM_SECONDS
    not_code = {path for path in line.strays if not _PROGRAM.search(path)} | line.passed_over
    named = set(Files(line.names).under(task.local_paths)) - (not_code - set(task.local_paths))
    if not claimed and not (named or any(_is_named_after(task, name) for name in (line.branch, *line.names))):
        return _merged_by_the_user(work, line, "", task.created, task.local_paths) if task.local_paths else None
    modified = {path: files.modified(f"{checkout.root}/{path}") or time.time() for path in line.uncommitted}
    lying_about = {path for path, when in modified.items() if when < began} | line.passed_over
    own = set(line.names) - (lying_about | line.strays) | named
    by_hand = {path for path in line.strays - lying_about if _PROGRAM.search(path)}
    is_set_apart = line.branch != work.trunk.branch
    own = own or {path for path in by_hand if is_set_apart or words(path) & words(f"{task.key} {task.text}")}
    claimed_at = work.trees.commit(str(files.read_json(work.clone.path(_CLAIMS)).get(task.key, ""))) if claimed else ""
    has_worked = line.head != claimed_at or any(modified.get(path, 0) > claimed for path in own)
    last_change = max([_last_commit(line)[0], *(modified.get(path, 0) for path in own)])
    if has_worked or named or (line.branch not in taken and last_change >= began):
        traces = capture(
            work, line, lambda changes: [file for file in changes if not own.isdisjoint((file.name, file.source))]
        )
        if traces:
            return tie_to(work, line, traces)
    for left in _branches_left(work, claimed, taken) if claimed else ():
        if left.head != claimed_at and (found := tie_to(work, left, capture(work, left))):
            return found
    return _merged_by_the_user(work, line, claimed_at, claimed or task.created, [] if claimed else task.local_paths)


def _is_named_after(task: Entry, branch_or_file: str) -> bool:
    return slug(splitext(branch_or_file.rpartition("/")[2])[0]) == slug(task.key) != ""


def _merged_by_the_user(work: Work, line: Line, after: str, since: float, paths: list[str]) -> Found | None:
    """With `paths`, only a commit to one of those counts."""
    for commit, _ in _own_commits(work, [line], after, since):
        is_about_it = not paths or Files(commit.names).under(paths)
        if is_about_it and (found := tie_to(work, commit, capture(work, commit))) and found["landing"] == "merged":
            return found
    return None


def _branches_left(work: Work, since: float, taken: Container[str]) -> Iterator[Line]:
    """Those that the user has committed to since then, and has switched away from."""
    for line in islice((line for line in work.other_branches() if line.branch not in taken), _RECENT_COMMITS):
        when, author = _last_commit(line)
        if when >= int(since) and work.store.is_user(author):
            yield line


def _last_commit(line: Line) -> tuple[float, str]:
    """Its time and its author, if the line has one of its own."""
    found = line.trees.maybe("log", "-1", "--format=%ct %an", line.head) if line.head != line.base else ""
    when, _, author = found.partition(" ")
    return float(when or 0), author
