"""Tying this clone's own contract changes and finished tasks to their code: as they are written, or later."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

from hivemind_helper.briefing.cleaning import brief
from hivemind_helper.briefing.paths import Files
from hivemind_helper.briefing.text import listed
from hivemind_helper.checkout import ties
from hivemind_helper.checkout.capture import Found, capture, paths_of, tie_to
from hivemind_helper.checkout.footprint import on_host, place_of
from hivemind_helper.checkout.lines import Line, Work
from hivemind_helper.checkout.outline import pushed_traces
from hivemind_helper.checkout.own_lines import Contract
from hivemind_helper.local import files
from hivemind_helper.local.checkouts import stirred_file
from hivemind_helper.local.clone import Clone
from hivemind_helper.local.pulse import read_pulse
from hivemind_helper.local.session import KEEP_SECONDS
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.editing import Outcome
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.landing import record, versions_of
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.operation import AUTOMATIC_SOURCES, Tie
from hivemind_helper.plan.tasks import is_held_by
from hivemind_helper.plan.versions import Version, latest_break, latest_standing
from hivemind_helper.store import unpushed
from hivemind_helper.store.git import GitError
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import Store
from hivemind_helper.store.unpushed import Unpushed
from hivemind_helper.sync import footprints

_LATE_TASK_SECONDS = 3600
_MAX_CONTRACTS = 50
_MAX_TASKS = 20
_NO_FOOTPRINT = "No code of its holder's is known here. If they have some, their clone ties it when it next syncs."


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
            return cls(entry, version, ties.contract_of(plan, entry, version), 0)
        ours = [operation for operation in plan.operations(*entry.name) if operation["by"] == member]
        return cls(
            entry, version, None, min((op["at"] for op in ours if op["set"].get("status") == "doing"), default=0)
        )


def shares_code(store: Store) -> bool:
    """Whether ties and footprints are made. Whoever has turned presence off shares no names of files, nor these."""
    pulse = read_pulse(store.clone)
    return bool(pulse and pulse.automatic and store.settings.presence and store.settings.footprint)


def for_the_log(work: Work, version: str, logged: Tie | None, found: Found) -> Found:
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


class Tier:
    def __init__(self, store: Store) -> None:
        self._store, self._taken = store, set[str]()
        self._tried: dict[str, object] = {}  # by version: the state of the clone in which it had no code

    def before_a_finish(self) -> "Tier":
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
            with closing(Work(self._store)) as work, suppress(GitError):  # The daemon tries again.
                subject = Subject.of(draft, entry, version, self._store.member)
                if found := self._code_of(work, subject, [work.clone]):
                    files.touch(stirred_file(work.clone))  # The daemon may not have seen these edits.
                    outcome.entry = (
                        record(draft, entry.name, version.id, None, for_the_log(work, version.id, None, found)) or entry
                    )
                if entry.kind == "task":
                    outcome.remarks += _on_finishing(work, subject, found)
        return outcome

    def late_ties(self, work: Work, state: object) -> list[tuple[Subject, Found]]:
        """Of what was published before it was written, or finished on our behalf. `state` stands for the clone's."""
        untied = self._store.read(lambda plan: [*self._untied_contracts(plan), *self._untied_tasks(plan)])
        due = [subject for subject in untied if self._tried.get(subject.version.id) != state]
        if any(subject.contract is None for subject in due):
            self.before_a_finish()
        possible = [subject for subject in due if subject.contract or self._may_have_code(work, subject)]
        found = [(subject, code) for subject in possible if (code := self._code_of(work, subject, work.worktrees))]
        self._tried = dict.fromkeys((subject.version.id for subject in untied), state)
        return found

    def tie_again(self, work: Work, subject: Subject, tie: Tie) -> Found:
        """For a tie of ours that cannot be recognised: a teammate made it, or its unpushed part was lost."""
        line = work.on_branch(tie["branch"]) if tie["branch"] else None
        if subject.contract is None and line and not line.checkout:
            found = tie_to(work, line, capture(work, line))
        elif subject.contract or line or not tie["branch"]:
            found = self._code_of(work, subject, work.worktrees)
        else:
            found = None  # Its branch is gone.
        return found or {"landing": None}

    def _code_of(self, work: Work, subject: Subject, checkouts: list[Clone]) -> Found | None:
        """A write holds the lock meanwhile, so it looks for a contract's code in its own worktree only."""
        task, branch = subject.entry, subject.version.made.get("branch")
        if subject.contract:
            lines = list(work.readable_lines(checkouts))
            if branch and all(line.branch != branch for line in lines) and (line := work.on_branch(branch)):
                lines.append(line)
            return ties.for_contract(work, subject.contract, subject.version, lines)
        if task.owner != self._store.member:
            return _from_its_holders_footprint(self._store, task)
        checkout = work.worktree(task.worktree)
        return ties.for_task(work, task, checkout, subject.claimed, self._taken) if checkout else None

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

    def _may_have_code(self, work: Work, subject: Subject) -> bool:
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
    lines = footprints.unended(store.clone, footprints.theirs(store).get(task.owner or "", []))
    carriers = [line for line in lines if task.key in line["tasks"] or line["branch"] == task.branch]
    line = min(carriers, key=lambda line: task.key not in line["tasks"], default=None)
    if line is None:
        return None
    where = {"branch": on_host(line) if line["pushed"] else line["branch"], "place": place_of(line)}
    code: Found = {"traces": line["traces"], "base": line["base"]} if line["pushed"] else {}
    code |= {"source": task.repository} if task.repository else {}
    return {"member": task.owner, "landing": "unmerged", "repository": line["repository"], **where, **code}


def _on_finishing(work: Work, subject: Subject, code: Found | None) -> list[str]:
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
