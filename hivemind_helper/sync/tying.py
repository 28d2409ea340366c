"""Tying this clone's own contract changes and finished tasks to their code: as they are written, or later."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

from hivemind_helper.briefing.cleaning import brief
from hivemind_helper.briefing.paths import Files
from hivemind_helper.briefing.text import listed
from hivemind_helper.checkout import ties
from hivemind_helper.checkout.capture import Found, paths_of
from hivemind_helper.checkout.footprint import Footprint
from hivemind_helper.checkout.lines import Work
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
from hivemind_helper.plan.operation import AUTOMATIC_SOURCES
from hivemind_helper.plan.versions import Version, latest_break, latest_standing
from hivemind_helper.store.git import GitError
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import Store
from hivemind_helper.sync import footprints

_LATE_TASK_SECONDS = 3600
_MAX_CONTRACTS = 50
_MAX_TASKS = 20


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
    """Whoever has turned presence off shares no names of files, and so none of this."""
    pulse = read_pulse(store.clone)
    return bool(pulse and pulse.automatic and store.settings.presence and store.settings.footprint)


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
        for version in (each for each in versions_of(draft, entry.name) if each.id in written):
            with closing(Work(self._store)) as work, suppress(GitError):  # The daemon tries again.
                if found := self._code_of(work, Subject.of(draft, entry, version, self._store.member), [work.clone]):
                    files.touch(stirred_file(work.clone))  # The daemon may not have seen these edits.
                    outcome.entry = record(draft, entry.name, version.id, None, found) or entry
                    if entry.kind == "task" and found["landing"] == "unmerged":
                        outcome.remarks.append(_done_is_not_landed(work, found))
        if entry.status == "done" and entry.owner != self._store.member:
            lines = footprints.unended(self._store.clone, footprints.theirs(self._store).get(entry.owner or "", []))
            outcome.remarks += [_may_be_unlanded(line) for line in lines if entry.key in line["tasks"]][:1]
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

    def _code_of(self, work: Work, subject: Subject, checkouts: list[Clone]) -> Found | None:
        """A write holds the lock meanwhile, so it looks for a contract's code in its own worktree only."""
        task, branch = subject.entry, subject.version.made.get("branch")
        if subject.contract:
            lines = list(work.readable_lines(checkouts))
            if branch and all(line.branch != branch for line in lines) and (line := work.on_branch(branch)):
                lines.append(line)
            return ties.for_contract(work, subject.contract, subject.version, lines)
        checkout = work.worktree(task.worktree) if task.owner == self._store.member else None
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
            found = versions_of(plan, task.name) if task.owner == member else []
            if found and time.time() - found[-1].made["at"] < _LATE_TASK_SECONDS and not any(v.updates for v in found):
                yield Subject.of(plan, task, found[-1], member)

    def _may_have_code(self, work: Work, subject: Subject) -> bool:
        """A task that its holder finished had none then, so only edits to its own paths can be its code."""
        task, finish, member = subject.entry, subject.version.made, self._store.member
        checkout, pulse = work.worktree(task.worktree), read_pulse(work.clone)
        if not (subject.claimed and checkout):
            return False
        if (finish["by"] != member or finish["source"] in AUTOMATIC_SOURCES) and finish["id"] not in self._tried:
            return True
        has_moved_on = pulse is not None and checkout.worktree in pulse.held
        paths = [] if has_moved_on else task.local_paths
        return bool(paths and Files(work.in_worktree(checkout).names).under(paths))


def _may_be_unlanded(line: Footprint) -> str:
    where = f"{brief(line['branch'], 100) or 'no branch'}, {'not merged' if line['pushed'] else 'not pushed'}"
    return f"Its code seems to be on {where}. Until its holder's clone syncs and records that, nothing waits for it."


def _done_is_not_landed(work: Work, code: Found) -> str:
    branch = code["branch"] or "this checkout"
    if code["place"] == "host":
        return f"Its code is on {branch}, and not merged yet."
    if code["place"] == "commit":
        return f"Its code is committed on {branch} but not pushed, so teammates cannot get it. Push it."
    uncommitted = work.in_worktree(work.worktree(code["worktree"]) or work.clone).uncommitted
    paths = [path for path in dict.fromkeys(paths_of(code["traces"])) if path in uncommitted]
    return f"Its code is uncommitted ({listed(paths, quote='')}), so teammates cannot get it. Commit and push it."
