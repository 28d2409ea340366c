"""Tying a contract's version or a finished task to the code that carries it. The author's clone does this."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import cast

from hivemind_helper.clone import files
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.globs import Files
from hivemind_helper.clone.heads import line_id
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import UNSENT, URGENT, read_pulse
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.clone.stamps import CHECKOUTS, maybe_dirty_marker, refs_stamp
from hivemind_helper.code import parsing
from hivemind_helper.code.diffs import FileChange
from hivemind_helper.code.landing import contracts, tasks
from hivemind_helper.code.landing.contracts import Contract, changed_names
from hivemind_helper.code.landing.local import local_merge
from hivemind_helper.code.landing.locate import TieFields, is_on_a_trunk, own_commits_on_trunk, tie_to
from hivemind_helper.code.landing.traces import capture, pushed_traces
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.languages.kinds import is_code
from hivemind_helper.languages.literals import without_new_literals
from hivemind_helper.languages.records import InterfaceChange
from hivemind_helper.languages.text import symbols_of
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.editing import Outcome
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.landing import record
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.operation import AUTOMATIC_SOURCES, Code, Operation, Tie, Worktree
from hivemind_helper.plan.tasks import is_held_by
from hivemind_helper.plan.versions import BLANK_TIE, Version, latest_break, latest_standing, versions_of
from hivemind_helper.store import local_merges, unpushed
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import Store
from hivemind_helper.store.unpushed import Unpushed

_FRESH_SECONDS = 3600
_BEFORE_PUBLISHING_SECONDS = 86400  # for which a commit on the default branch may be a later version's code
_LATE_TASK_SECONDS = 3600
_MAX_CONTRACTS = 50
_MAX_TASKS = 20
_WATCHED_VERSIONS = 5  # of each


def _contract_of(plan: Plan, entry: Entry, version: Version) -> Contract:
    replaced = [old for key in version.made["set"].get("replaces", ()) if (old := plan.get(entry.kind, key))]
    everyone = [entry, *replaced]
    symbols = symbols_of(entry.key, entry.symbols, f"{version.text}\n{version.was}")
    symbols = [*symbols, *(name for old in replaced for name in symbols_of(old.key, old.symbols, old.text))]
    paths = [path for each in everyone for path in each.local_paths]
    text, was = f"{entry.key} {version.text}", f"{entry.key} {version.was}" if version.was else ""
    was = was or " ".join(f"{old.key} {old.text}" for old in replaced)
    return Contract(list(dict.fromkeys(symbols)), paths, text, was, version.is_breaking)


def _code_of_contract(work: RepoSnapshot, contract: Contract, made: Operation, lines: list[Line]) -> TieFields | None:
    """The less reason there is to think that its author meant a line, the more its edits must bear out the text."""
    is_first, is_fresh = not (contract.was or contract.breaking), time.time() - made["at"] < _FRESH_SECONDS
    plausible = []
    for line in sorted(lines, key=lambda line: line.branch != made.get("branch")):
        own = contracts.own_edits(contract, line.files)
        if not own or contracts.contradicts(contract, own) or contracts.keeps_the_old_shape(contract, own):
            continue
        is_its_branch = line.branch == made.get("branch") and (is_fresh or line.branch != work.trunk.branch)
        # A first version may only describe code that has long been there.
        may_be_a_change = not is_first or (is_its_branch and is_fresh)
        if (may_be_a_change and contracts.bears_out(contract, own)) or contracts.introduces(contract, own):
            return tie_contract(work, contract, line)
        is_likely = contract.breaking and (is_fresh or is_its_branch)
        if is_likely and not contracts.keeps_the_old_shape(contract, own, in_doubt=True):
            plausible.append(line)
    since = made["at"] - (0 if is_first else _BEFORE_PUBLISHING_SECONDS)
    for commit, when in own_commits_on_trunk(work, lines[0], since) if lines else ():
        own = contracts.own_edits(contract, commit.files)
        is_a_change = when > made["at"] or all(file.source for file in own)
        if own and is_a_change and not contracts.keeps_the_old_shape(contract, own):
            fits = contracts.introduces(contract, own) if is_first else contracts.bears_out(contract, own)
            if fits and (found := tie_contract(work, contract, commit)) and is_on_a_trunk(work, found):
                return found
    return tie_contract(work, contract, plausible[0]) if plausible else None


def tie_contract(work: RepoSnapshot, contract: Contract, line: Line) -> TieFields | None:
    def select(changes: Sequence[FileChange]) -> list[FileChange]:
        code = [file for file in changes if file.path not in line.strays or is_code(file.path)]
        return contracts.own_edits(contract, code)

    found = tie_to(work, line, capture(work, line, select, contract.gained))
    if found:
        own = select(line.files)
        former = contracts.former_names(contract, own, _breaks_of(work, line)) if contract.breaking else []
        found["removed"], found["added"], found["retyped"] = changed_names(contract, own, former)
    return found


def _breaks_of(work: RepoSnapshot, line: Line) -> list[InterfaceChange]:
    """Without those whose key may be a value that has not been pushed."""
    try:
        changes = parsing.changes(line).changes
    except parsing.ParserError:
        return []
    is_pushed = bool(work.on_the_host([line.base]))
    return [e for e in changes if e["breaking"] and without_new_literals(e, old_is_known=is_pushed)["key"] == e["key"]]


@dataclass
class Subject:
    """A version, with all that the plan has to say about its code. Git is asked only after the plan is let go."""

    entry: Entry
    version: Version
    contract: Contract | None
    claims: list[Operation]  # by which this clone has held the task

    @classmethod
    def of(cls, plan: Plan, entry: Entry, version: Version, member: str) -> "Subject":
        if entry.kind != "task":
            return cls(entry, version, _contract_of(plan, entry, version), [])
        ours = [operation for operation in plan.operations(*entry.name) if operation["by"] == member]
        claims = [operation for operation in ours if operation["set"].get("status") == "doing"]
        return cls(entry, version, None, sorted(claims, key=lambda claim: claim["at"]))


def watched_ties(plan: Index, member: str) -> list[tuple[Subject, Tie]]:
    """As the log has them."""
    return [
        (Subject.of(plan, entry, version, member), tie)
        for entry in plan.watched()
        for version in versions_of(plan, entry.name)[-_WATCHED_VERSIONS:]
        if (tie := version.followed)
    ]


def write_unasked(
    store: Store, rule: Callable[[Draft], object], urgent: bool, branch: str = "", worktree: Worktree | None = None
) -> None:
    """A write of hivemind's own, which may be on behalf of a branch or a worktree."""
    author = partial(Author, store.member, store.clone.worktree, "tidy", branch=branch, written_from=worktree)
    if store.write(author, rule)[0].written:
        files.touch(store.clone.path(URGENT if urgent else UNSENT))


def record_tie(store: Store, subject: Subject, seen: Tie | None, found: TieFields, *, urgent: bool) -> None:
    write_unasked(store, lambda draft: record(draft, subject.entry.name, subject.version.id, seen, found), urgent)


def shares_code(store: Store) -> bool:
    """Whether ties and footprints are made. Whoever has turned presence off shares no names of files, nor these."""
    pulse = read_pulse(store.clone)
    return bool(pulse and pulse.automatic and store.settings.presence and store.settings.footprint)


def for_the_log(work: RepoSnapshot, version: str, logged: Tie | None, found: TieFields) -> TieFields:
    """Of what this clone has found out about its own code. What could give unpushed code away is kept here instead."""
    tie = cast(TieFields, {**unpushed.completed(work.clone, version, logged), **found}) if logged else found
    if logged is None and tie["member"] != work.store.member:
        return found  # It is from a teammate's footprint.
    if not tie["repository"] and (address := work.trunk.source.repository):  # It was made with no remote.
        found = {**found, "repository": address, "source": work.store.code_repository}
    base = tie["base"] if work.on_the_host([tie["base"]]) else ""
    is_pushed = tie["place"] in ("host", "deleted")
    pushed = tie.get("commit") or (tie["head"] if is_pushed else "")
    is_in_the_log = logged is not None and tie["traces"] == logged["traces"]
    traces = tie["traces"] if is_in_the_log else pushed_traces(work.trees, tie["traces"], base, pushed)
    is_known_by_the_log = traces and (tie["landing"] == "merged" or is_pushed)
    private: Unpushed = {"base": tie["base"], "head": tie["head"], "traces": tie["traces"]}
    unpushed.keep(work.clone, version, None if is_known_by_the_log else private)
    return {**found, "base": base, "head": tie["head"] if is_pushed else "", "traces": traces}


class CodeLinker:
    """Makes new ties, in a write or later on."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._taken: set[str] = set()  # the ids of the lines of work that carry this clone's other tasks
        self._tried: dict[str, object] = {}  # by version: the state of the clone in which it had no code

    def before_a_finish(self) -> "CodeLinker":
        """Note which lines of work carry tasks that were finished earlier."""
        done = self._store.read(lambda plan: plan.latest_closed("task", "done", _MAX_TASKS))
        ties = [task.code for task in done if task.code]
        unmerged = [tie for tie in ties if tie["landing"] == "unmerged" or "merged_here_at" in tie]
        ours = [tie for tie in unmerged if tie["member"] == self._store.member]
        self._taken = {line_id(tie["branch"], tie["worktree"]) for tie in ours}
        return self

    def tie_now(self, draft: Draft, outcome: Outcome) -> Outcome:
        """In the write that rewords a contract or finishes a task, so that nobody sees the one without the other."""
        entry, written = outcome.entry, {operation["id"] for operation in draft.written}
        if entry.kind not in ("contract", "task") or not (written and shares_code(self._store)):
            return outcome
        if entry.status == "done" and any(is_held_by(task, draft.author) for task in draft.open_entries("task")):
            self._taken.add(line_id(draft.author.branch, draft.author.worktree))
        for version in (each for each in versions_of(draft, entry.name) if each.id in written):
            with closing(RepoSnapshot(self._store)) as work, suppress(GitError):  # The daemon tries again.
                subject = Subject.of(draft, entry, version, self._store.member)
                if found := self._code_of(work, subject, [work.clone]):
                    files.touch(maybe_dirty_marker(work.clone))  # The daemon may not have seen these edits.
                    merge = local_merge(work, cast(Code, BLANK_TIE | found)) if found["landing"] == "unmerged" else None
                    if merge:
                        local_merges.update(work.clone, {version.id: merge})
                    tie = for_the_log(work, version.id, None, found)
                    outcome.entry = record(draft, entry.name, version.id, None, tie) or entry
                if entry.kind == "task":
                    outcome.remarks += tasks.remarks_on_finishing(work, outcome.entry, subject.claims, found)
        return outcome

    def late_ties(self, work: RepoSnapshot) -> list[tuple[Subject, TieFields]]:
        """Of what was published before it was written, or finished on our behalf."""
        state = files.read_bytes(work.clone.path(CHECKOUTS)), refs_stamp(work.clone)
        untied = self._store.read(lambda plan: [*self._untied_contracts(plan), *self._untied_tasks(plan)])
        due = [subject for subject in untied if self._tried.get(subject.version.id) != state]
        if any(subject.contract is None for subject in due):
            self.before_a_finish()
        possible = [subject for subject in due if subject.contract or self._may_have_code(work, subject)]
        found = [(subject, code) for subject in possible if (code := self._code_of(work, subject, work.worktrees))]
        self._tried = dict.fromkeys((subject.version.id for subject in untied), state)
        return found

    def tie_again(self, work: RepoSnapshot, subject: Subject, tie: Tie) -> TieFields:
        """For a tie of ours that cannot be recognised: a teammate made it, or its unpushed part was lost."""
        line = work.line(tie["branch"])
        if subject.contract is None and line and not line.checkout:
            found = tie_to(work, line, capture(work, line))
        elif subject.contract or line or not tie["branch"]:
            found = self._code_of(work, subject, work.worktrees)
        else:
            found = None  # Its branch is gone.
        return found or {"landing": None}

    def _code_of(self, work: RepoSnapshot, subject: Subject, checkouts: list[Clone]) -> TieFields | None:
        """A write holds the lock meanwhile, so it looks for a contract's code in its own worktree only."""
        task, branch = subject.entry, subject.version.made.get("branch")
        if subject.contract:
            lines = list(work.readable_lines(checkouts))
            if branch and (line := work.line(branch)) and all(each is not line for each in lines):
                lines.append(line)
            return _code_of_contract(work, subject.contract, subject.version.made, lines)
        if task.owner != self._store.member:
            return tasks.code_in_holders_footprint(self._store, task)
        return tasks.code_of_task(work, task, subject.claims, self._taken)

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
        if not (subject.claims and checkout):
            return False
        if (finish["by"] != member or finish["source"] in AUTOMATIC_SOURCES) and finish["id"] not in self._tried:
            return True
        has_moved_on = pulse is not None and checkout.worktree in pulse.held
        paths = [] if has_moved_on else task.local_paths
        return bool(paths and Files(work.in_worktree(checkout).names).under(paths))
