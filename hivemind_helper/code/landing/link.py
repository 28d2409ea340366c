"""The author's part: finding the code that carries a contract's version or a finished task, and keeping track of it."""

import re
import time
from collections.abc import Container, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from os.path import splitext

from hivemind_helper.clone import files
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.globs import Files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.clone.stamps import maybe_dirty_marker
from hivemind_helper.code import sharing
from hivemind_helper.code.diffs import FileChange
from hivemind_helper.code.footprint import on_host, place_of
from hivemind_helper.code.landing import contracts
from hivemind_helper.code.landing.contracts import Contract, changed_names
from hivemind_helper.code.landing.locate import Found, tie_to
from hivemind_helper.code.landing.traces import capture, paths_of
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.outline import pushed_traces
from hivemind_helper.languages.text import symbols_of
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.editing import Outcome
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.landing import record
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.member import slug
from hivemind_helper.plan.operation import AUTOMATIC_SOURCES, Tie
from hivemind_helper.plan.resemblance import words
from hivemind_helper.plan.tasks import is_held_by
from hivemind_helper.plan.text import brief, listed
from hivemind_helper.plan.versions import Version, latest_break, latest_standing, versions_of
from hivemind_helper.store import unpushed
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import Store
from hivemind_helper.store.unpushed import Unpushed

_CLAIMS = "claims.json"  # the commit that each task was claimed at
_FRESH_SECONDS = 3600
_BEFORE_CLAIM_SECONDS = 600  # An agent may write first, and claim afterwards.
_RECENT_COMMITS = 5
_PROGRAM = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|cs|swift|dart|rb|php|exs?|c|cc|cpp|h|hpp|sh|sql|s?css|html"
    r"|prisma|graphql|proto|tf)$"
)
_LATE_TASK_SECONDS = 3600
_MAX_CONTRACTS = 50
_MAX_TASKS = 20
_NO_FOOTPRINT = "No code of its holder's is known here. If they have some, their clone ties it when it next syncs."


def contract_of(plan: Plan, entry: Entry, version: Version) -> Contract:
    replaced = [old for key in version.made["set"].get("replaces", ()) if (old := plan.get(entry.kind, key))]
    everyone = [entry, *replaced]
    symbols = [name for each in everyone for name in symbols_of(each.key, each.symbols)]
    paths = [path for each in everyone for path in each.local_paths]
    text, was = f"{entry.key} {version.text}", f"{entry.key} {version.was}" if version.was else ""
    was = was or " ".join(f"{old.key} {old.text}" for old in replaced)
    return Contract(list(dict.fromkeys(symbols)), paths, text, was, version.is_breaking)


def for_contract(work: RepoSnapshot, contract: Contract, version: Version, lines: Sequence[Line]) -> Found | None:
    """The less reason there is to take a line for its author's meaning, the more its edits must bear out the text."""
    made, first = version.made, not contract.was and not contract.breaking
    just_made = time.time() - made["at"] < _FRESH_SECONDS
    edited = [(line, own) for line in lines if (own := contracts.own_edits(contract, line.files))]
    plausible = []
    for line, own in sorted(edited, key=lambda pair: pair[0].branch != made.get("branch")):
        if contracts.contradicts(contract, own) or contracts.keeps_the_old_shape(contract, own):
            continue
        is_its_branch = line.branch == made.get("branch") and (just_made or line.branch != work.trunk.branch)
        agrees = contracts.bears_out(contract, own) and (not first or (is_its_branch and just_made))
        if agrees or contracts.introduces(contract, own):
            return tie_contract(work, contract, line)
        is_likely = contract.breaking and (just_made or is_its_branch)
        if is_likely and not contracts.keeps_the_old_shape(contract, own, in_doubt=True):
            plausible.append(line)
    for line, when in _own_commits(work, lines, "", made["at"] - (0 if first else 86400)):
        own = contracts.own_edits(contract, line.files)
        is_change = when > made["at"] or all(file.source for file in own)
        is_change = is_change and not contracts.keeps_the_old_shape(contract, own)
        fits = own and is_change and (contracts.introduces if first else contracts.bears_out)(contract, own)
        if fits and (found := tie_contract(work, contract, line)) and found["landing"] == "merged":
            return found
    return tie_contract(work, contract, plausible[0]) if plausible else None


def tie_contract(work: RepoSnapshot, contract: Contract, line: Line) -> Found | None:

    def select(changes: Sequence[FileChange]) -> list[FileChange]:
        code = [file for file in changes if file.path not in line.strays or _PROGRAM.search(file.path)]
        return contracts.own_edits(contract, code)

    found = tie_to(work, line, capture(work, line, select, contract.gained))
    return found and found | changed_names(contract, select(line.files))


def _own_commits(work: RepoSnapshot, lines: Sequence[Line], after: str, since: float) -> Iterator[tuple[Line, float]]:
    """The user's latest commits on the default branch, for a team that pushes there: by then no line has them."""
    if not (lines and lines[0].base and work.trunk.tips):
        return
    since_then = [f"^{after}"] if after else [f"--max-age={int(since)}"]
    log = work.trees.log("-100", "--no-merges", lines[0].base, *since_then, "--")
    ours = [each for each in log if each.parents and work.store.is_user(each.author) and (after or each.time > since)]
    for entry in ours[:_RECENT_COMMITS]:
        yield work.at_commit(work.trunk.branch, entry.commit, entry.parents[0]), entry.time


def note_claim(work: RepoSnapshot, key: str) -> None:
    path = work.clone.path(_CLAIMS)
    claims = files.read_json(path)
    claims.setdefault(key, work.trees.commit("HEAD"))
    files.write_json(path, dict(list(claims.items())[-100:]))


def for_task(work: RepoSnapshot, task: Entry, checkout: Clone, claimed: float, taken: Container[str]) -> Found | None:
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
    last_change = max([line.log[0].time if line.log else 0, *(modified.get(path, 0) for path in own)])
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


def _merged_by_the_user(work: RepoSnapshot, line: Line, after: str, since: float, paths: list[str]) -> Found | None:
    """With `paths`, only a commit to one of those counts."""
    for commit, _ in _own_commits(work, [line], after, since):
        is_about_it = not paths or Files(commit.names).under(paths)
        if is_about_it and (found := tie_to(work, commit, capture(work, commit))) and found["landing"] == "merged":
            return found
    return None


def _branches_left(work: RepoSnapshot, since: float, taken: Container[str]) -> Iterator[Line]:
    """Those that the user has committed to since then, and has switched away from."""
    for line in islice((line for line in work.other_branches() if line.branch not in taken), _RECENT_COMMITS):
        if line.log and line.log[0].time >= int(since) and work.store.is_user(line.log[0].author):
            yield line


@dataclass
class Subject:
    """A version, with all that the plan has to say about its code. Git is asked only after the plan is let go."""

    entry: Entry
    version: Version
    contract: Contract | None
    claimed: float  # when this clone first held the task, or zero

    @classmethod
    def of(cls, plan: Plan, entry: Entry, version: Version, member: str) -> "Subject":
        if entry.kind != "task":
            return cls(entry, version, contract_of(plan, entry, version), 0)
        ours = [operation for operation in plan.operations(*entry.name) if operation["by"] == member]
        return cls(
            entry, version, None, min((op["at"] for op in ours if op["set"].get("status") == "doing"), default=0)
        )


def shares_code(store: Store) -> bool:
    """Whether ties and footprints are made. Whoever has turned presence off shares no names of files, nor these."""
    pulse = read_pulse(store.clone)
    return bool(pulse and pulse.automatic and store.settings.presence and store.settings.footprint)


def for_the_log(work: RepoSnapshot, version: str, logged: Tie | None, found: Found) -> Found:
    """Of what this clone has found out about its own code. What could give unpushed code away is kept here instead."""
    tie: Found = {**unpushed.completed(work.clone, logged), **found} if logged else found
    if logged is None and tie["member"] != work.store.member:
        return found  # It is from a teammate's footprint.
    base, is_pushed = "".join(work.on_the_host([tie["base"]])), tie["place"] in ("host", "deleted")
    pushed = tie.get("commit") or (tie["head"] if is_pushed else "")
    is_in_the_log = logged is not None and tie["traces"] == logged["traces"]
    traces = tie["traces"] if is_in_the_log else pushed_traces(work.trees, tie["traces"], base, pushed)
    is_known_by_the_log = traces and (tie["landing"] == "merged" or is_pushed)
    private: Unpushed = {"base": tie["base"], "head": tie["head"], "traces": tie["traces"]}
    unpushed.keep(work.clone, version, None if is_known_by_the_log else private)
    return found | {"base": base, "head": tie["head"] if is_pushed else "", "traces": traces}


class CodeLinker:
    def __init__(self, store: Store) -> None:
        self._store, self._taken = store, set[str]()
        self._tried: dict[str, object] = {}  # by version: the state of the clone in which it had no code

    def before_a_finish(self) -> "CodeLinker":
        """Note which branches carry tasks that were finished earlier."""
        done = self._store.read(lambda plan: plan.latest_closed("task", "done", _MAX_TASKS))
        unmerged = [task.code for task in done if task.code and task.landing == "unmerged"]
        self._taken = {tie["branch"] for tie in unmerged if tie["member"] == self._store.member}
        return self

    def tie_now(self, draft: Draft, outcome: Outcome) -> Outcome:
        """In the write that rewords a contract or finishes a task, so that nobody sees the one without the other."""
        entry, written = outcome.entry, {operation["id"] for operation in draft.written}
        if entry.kind not in ("contract", "task") or not (written and shares_code(self._store)):
            return outcome
        if entry.status == "done":
            others = [task for task in draft.open_entries("task") if is_held_by(task, draft.author)]
            self._taken |= {draft.author.branch or ""} if others else set()
        for version in (each for each in versions_of(draft, entry.name) if each.id in written):
            with closing(RepoSnapshot(self._store)) as work, suppress(GitError):  # The daemon tries again.
                subject = Subject.of(draft, entry, version, self._store.member)
                if found := self._code_of(work, subject, [work.clone]):
                    files.touch(maybe_dirty_marker(work.clone))  # The daemon may not have seen these edits.
                    outcome.entry = (
                        record(draft, entry.name, version.id, None, for_the_log(work, version.id, None, found)) or entry
                    )
                if entry.kind == "task":
                    outcome.remarks += _on_finishing(work, subject, found)
        return outcome

    def late_ties(self, work: RepoSnapshot, state: object) -> list[tuple[Subject, Found]]:
        """Of what was published before it was written, or finished on our behalf. `state` stands for the clone's."""
        untied = self._store.read(lambda plan: [*self._untied_contracts(plan), *self._untied_tasks(plan)])
        due = [subject for subject in untied if self._tried.get(subject.version.id) != state]
        if any(subject.contract is None for subject in due):
            self.before_a_finish()
        possible = [subject for subject in due if subject.contract or self._may_have_code(work, subject)]
        found = [(subject, code) for subject in possible if (code := self._code_of(work, subject, work.worktrees))]
        self._tried = dict.fromkeys((subject.version.id for subject in untied), state)
        return found

    def tie_again(self, work: RepoSnapshot, subject: Subject, tie: Tie) -> Found:
        """For a tie of ours that cannot be recognised: a teammate made it, or its unpushed part was lost."""
        line = work.on_branch(tie["branch"]) if tie["branch"] else None
        if subject.contract is None and line and not line.checkout:
            found = tie_to(work, line, capture(work, line))
        elif subject.contract or line or not tie["branch"]:
            found = self._code_of(work, subject, work.worktrees)
        else:
            found = None  # Its branch is gone.
        return found or {"landing": None}

    def _code_of(self, work: RepoSnapshot, subject: Subject, checkouts: list[Clone]) -> Found | None:
        """A write holds the lock meanwhile, so it looks for a contract's code in its own worktree only."""
        task, branch = subject.entry, subject.version.made.get("branch")
        if subject.contract:
            lines = list(work.readable_lines(checkouts))
            if branch and all(line.branch != branch for line in lines) and (line := work.on_branch(branch)):
                lines.append(line)
            return for_contract(work, subject.contract, subject.version, lines)
        if task.owner != self._store.member:
            return _from_its_holders_footprint(self._store, task)
        checkout = work.worktree(task.worktree)
        return for_task(work, task, checkout, subject.claimed, self._taken) if checkout else None

    def _untied_contracts(self, plan: Index) -> Iterator[Subject]:
        member, since = self._store.member, time.time() - KEEP_SECONDS
        recent = [entry for entry in plan.open_entries("contract") if entry.updated > since]
        ours = [entry for entry in recent if member in (entry.author, entry.breaking and entry.breaking["by"])]
        for entry in sorted(ours, key=lambda entry: -entry.updated)[:_MAX_CONTRACTS]:
            found = versions_of(plan, entry.name)
            for version in {each.id: each for each in (latest_break(found), latest_standing(found)) if each}.values():
                if version.made["by"] == member and version.made["at"] > since and not version.updates:
                    yield Subject.of(plan, entry, version, member)

    def _untied_tasks(self, plan: Index) -> Iterator[Subject]:
        member = self._store.member
        for task in plan.latest_closed("task", "done", _MAX_TASKS):
            found = versions_of(plan, task.name)
            is_recent = found and time.time() - found[-1].made["at"] < _LATE_TASK_SECONDS
            if is_recent and member in (task.owner, found[-1].made["by"]) and not any(v.updates for v in found):
                yield Subject.of(plan, task, found[-1], member)

    def _may_have_code(self, work: RepoSnapshot, subject: Subject) -> bool:
        """A task that its holder finished had none then, so only edits to its own paths can be its code."""
        task, finish, member = subject.entry, subject.version.made, self._store.member
        checkout, pulse = work.worktree(task.worktree), read_pulse(work.clone)
        if task.owner != member:
            return finish["id"] not in self._tried
        if not (subject.claimed and checkout):
            return False
        if (finish["by"] != member or finish["source"] in AUTOMATIC_SOURCES) and finish["id"] not in self._tried:
            return True
        has_moved_on = pulse is not None and checkout.worktree in pulse.held
        paths = [] if has_moved_on else task.local_paths
        return bool(paths and Files(work.in_worktree(checkout).names).under(paths))


def _from_its_holders_footprint(store: Store, task: Entry) -> Found | None:
    """Until the holder's own clone says more, its dependants wait for that line of work."""
    lines = sharing.unended(store.clone, sharing.theirs(store).get(task.owner or "", []))
    carriers = [line for line in lines if task.key in line["tasks"] or line["branch"] == task.branch]
    line = min(carriers, key=lambda line: task.key not in line["tasks"], default=None)
    if line is None:
        return None
    where = {"branch": on_host(line) if line["pushed"] else line["branch"], "place": place_of(line)}
    code: Found = {"traces": line["traces"], "base": line["base"]} if line["pushed"] else {}
    code |= {"source": task.repository} if task.repository else {}
    return {"member": task.owner, "landing": "unmerged", "repository": line["repository"], **where, **code}


def _on_finishing(work: RepoSnapshot, subject: Subject, code: Found | None) -> list[str]:
    task, checkout = subject.entry, work.worktree(subject.entry.worktree)
    if task.owner != work.store.member:
        if not code:
            return [_NO_FOOTPRINT]
        branch, lacks = brief(code["branch"], 100) or "no branch", "merged" if code["place"] == "host" else "pushed"
        return [f"Its holder's code is on {branch}, not {lacks} yet."]
    if checkout is None:
        return []
    line = work.in_worktree(checkout)
    if code is None and not subject.claimed and line.nameable(line.files):
        how = "reopen it, claim it and finish it again"
        return [f"It was not claimed, so no code is tied to it. If this checkout's changes are its code, {how}."]
    if code is None and line.strays - line.passed_over:
        how = "`git add` them, reopen it, claim it and finish it again"
        return [f"No code is tied to it. If untracked files here are its code, {how}."]
    remarks = [_done_is_not_landed(line, code)] if code and code["landing"] == "unmerged" else []
    if left_out := sorted(line.passed_over - line.strays - set(paths_of(code["traces"] if code else []))):
        remarks.append(f"Not counted, since your last commit left them untracked: {listed(left_out, quote='')}.")
    return remarks


def _done_is_not_landed(line: Line, code: Found) -> str:
    branch = code["branch"] or "this checkout"
    if code["place"] == "host":
        return f"Its code is on {branch}, and not merged yet."
    if code["place"] == "commit":
        return f"Its code is committed on {branch} but not pushed, so teammates cannot get it. Push it."
    paths = [path for path in dict.fromkeys(paths_of(code["traces"])) if path in line.uncommitted]
    return f"Its code is uncommitted ({listed(paths, quote='')}), so teammates cannot get it. Commit and push it."
