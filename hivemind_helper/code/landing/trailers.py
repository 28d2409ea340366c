"""The tasks that commits name, on pushed branches and on the default branch. plan/by_commit.py has the rules."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.code import branches
from hivemind_helper.code.landing.judge import landing_of
from hivemind_helper.code.landing.locate import TieFields
from hivemind_helper.code.landing.traces import capture
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.ownership import trailers
from hivemind_helper.code.trees import LogEntry, excluding
from hivemind_helper.code.trunk import DEPLOYED, Tip
from hivemind_helper.plan import by_commit, inputs
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.member import slug
from hivemind_helper.plan.operation import Tie
from hivemind_helper.store import identity
from hivemind_helper.store.index import Index

_DAY = 86400


class DueWrite(NamedTuple):
    name: str  # the same in each round, until it is written
    rule: Callable[[Draft], object]
    branch: str = ""
    is_urgent: bool = True
    rests_on_an_absence: bool = False


def held_by_commits(plan: Index) -> list[tuple[Entry, Tie]]:
    held = [task for task in plan.open_entries("task") if task.claim and not task.worktree]
    return [(task, tie) for task in held if (tie := by_commit.holding_branch(plan, task))]


def due_writes(work: RepoSnapshot) -> Iterator[DueWrite]:
    store = work.store
    tasks = {inputs.folded(task.key): task for task in store.read(lambda plan: plan.open_entries("task"))}
    if not tasks:
        return

    def named(key: str) -> Entry | None:
        return tasks.get(_folded(key))

    since = f"--max-age={int(time.time() - KEEP_SECONDS) // _DAY * _DAY}"
    for entry, key in branches.named_tasks(work, work.trunk.tip, since):
        if (task := named(key)) and store.read(
            partial(by_commit.may_finish, task=task, commit=entry.commit, committed_at=entry.time)
        ):
            line = work.at_commit(work.trunk.branch, entry.commit, work.trees.commit(f"{entry.commit}^"))
            code = _code_of(work, line, entry.author) | _merged_by(work, entry.commit)
            yield DueWrite(
                f"finish {task.key}", partial(by_commit.finish, key=task.key, committed_at=entry.time, code=code)
            )
            del tasks[inputs.folded(task.key)]
    for task, held in store.read(held_by_commits):
        if named(task.key) and (found := _of_a_held_task(work, task, held)):
            yield found
    for line in _may_name_tasks(work):
        for key, entry in trailers(work, line).items():
            if (task := named(key)) and (found := _of_a_named_task(work, task, line, entry)):
                yield found


def _may_name_tasks(work: RepoSnapshot) -> list[Line]:
    """A stack's lowest comes first. Not all clones know when old commits were pushed, and they must agree."""
    lines = [line for line in work.pushed if line.tip and time.time() - line.tip.time < KEEP_SECONDS]
    lines = [line for line in lines if line.tip and not work.trunk.is_lasting(line.tip)]
    return sorted(lines, key=lambda line: len(line.commits))


def _of_a_named_task(work: RepoSnapshot, task: Entry, line: Line, entry: LogEntry) -> DueWrite | None:
    """Its branch may have been squashed before any clone saw it."""
    key, read = task.key, work.store.read
    if merge := branches.merged_at(work, line):
        if not read(partial(by_commit.may_finish, task=task, commit=merge, committed_at=entry.time)):
            return None
        code = _code_of(work, line, entry.author) | _merged_by(work, merge)
        return DueWrite(f"finish {key}", partial(by_commit.finish, key=key, committed_at=entry.time, code=code))
    if not read(partial(by_commit.may_take, key=key, commit=entry.commit, committed_at=entry.time)):
        return None
    code = _code_of(work, line, entry.author)
    return DueWrite(f"take {key}", partial(by_commit.take, key=key, commit=entry.commit, code=code), code["branch"])


def _merged_by(work: RepoSnapshot, commit: str) -> TieFields:
    return {"landing": "merged", "commit": commit, "into": work.trunk.name}


def _folded(key: str) -> str:
    return inputs.folded(key.strip("`"))


def _address(work: RepoSnapshot, tip: Tip | None) -> str:
    return identity.address_of(tip.remote, work.store.git_config) if tip else work.trunk.source.repository


def _code_of(work: RepoSnapshot, line: Line, author: str) -> TieFields:
    """Not everyone who reads the plan can read a fork, so nothing of one is named but the author."""
    address = _address(work, line.tip)
    is_on_our_host = address == work.trunk.source.repository
    return {
        "landing": "unmerged",
        "member": slug(author) or "someone",
        "branch": line.branch if is_on_our_host else "",
        "place": "host",
        "repository": address,
        "source": work.store.code_repository,
        "base": line.base,
        "head": line.head if is_on_our_host else "",
        "traces": capture(work, line) if is_on_our_host else [],
    }


def _names(work: RepoSnapshot, line: Line, key: str) -> bool:
    named = branches.named_tasks(work, line.head, *excluding(line.base))
    return any(_folded(each) == _folded(key) for _, each in named)


def _of_a_held_task(work: RepoSnapshot, task: Entry, held: Tie) -> DueWrite | None:
    """Only a clone that has the branch's remote can judge it."""
    trunk, key, branch = work.trunk, task.key, held["branch"]
    is_on_our_host = held["repository"] == trunk.source.repository
    tips = [tip for tip in work.tips if _address(work, tip) == held["repository"] and branch in ("", tip.branch)]
    lines = [line for line in work.pushed if line.tip in tips]
    if len(lines) < sum(tip.may_be_recent for tip in tips):
        return None  # Not all has been fetched yet.
    line = next((line for line in lines if is_on_our_host or _names(work, line, key)), None)
    is_deleted = trunk.listing.lacks(branch) and not tips if is_on_our_host else bool(tips) and not line
    if not (tips or is_deleted):
        return None
    merge = branches.merged_at(work, line) if line else ""
    has_caught_up = line and held["traces"] and not line.paths  # as by pulling its own squash
    was_merged_into_it = line and held.get("into") == branch and _has(work, line, held)
    if line and (was_merged_into_it or _names(work, line, key)) and not (merge or has_caught_up):
        # A shallow clone may have recorded it, without knowing where it starts.
        if not is_on_our_host or was_merged_into_it or (line.head == held["head"] != held["base"]):
            return None
        rule = partial(by_commit.note_a_push, key=key, code=_code_of(work, line, held["member"]))
        return DueWrite(f"push {key}", rule, is_urgent=False)
    course = landing_of(work, held, is_gone=not merge)
    if merge := merge or (course.commit if course.landing == "merged" else ""):
        return _finishing(work, key, held, {"traces": course.traces, **_merged_by(work, merge)})
    if not line and is_on_our_host and (moved := _on_another_branch(work, key, held)):
        return moved
    if work.trees.is_shallow:  # It cannot prove that the work is nowhere.
        return None
    what = "is gone" if is_deleted else "no longer has its work" if line else "has not moved for two weeks"
    doubt = "" if course.landing == "abandoned" or not is_deleted else ", and whether it was merged cannot be told"
    rule = partial(by_commit.give_back, key=key, why=f"{by_commit.its_branch(branch)} {what}{doubt}")
    return DueWrite(f"give back {key}", rule, rests_on_an_absence=True)


def _finishing(work: RepoSnapshot, key: str, held: Tie, where: TieFields) -> DueWrite:
    code = {name: held[name] for name in ("member", "branch", "place", "repository", "base", "head", "traces")}
    found = {**code, "source": work.store.code_repository, **where}
    return DueWrite(f"finish {key}", partial(by_commit.finish, key=key, committed_at=time.time(), code=found))


def _has(work: RepoSnapshot, line: Line, held: Tie) -> bool:
    return held["head"] in line.by_commit or bool(held["traces"] and work.trees.has(line.head, held["traces"]))


def _on_another_branch(work: RepoSnapshot, key: str, held: Tie) -> DueWrite | None:
    """Its merge into a long-lived branch finishes it, as for a hotfix. Any other branch holds it from then on."""
    for line in (*work.lasting, *_may_name_tasks(work)):
        is_on_our_host = _address(work, line.tip) == held["repository"]
        if line.commits and is_on_our_host and line.branch not in DEPLOYED and _has(work, line, held):
            where: TieFields = {"branch": line.branch, "head": line.head}
            if line in work.lasting:
                return _finishing(work, key, held, {**where, "landing": "unmerged", "commit": line.head})
            if _names(work, line, key):
                where = _code_of(work, line, held["member"])
            else:
                where["into"] = line.branch
            return DueWrite(f"move {key}", partial(by_commit.note_a_push, key=key, code=where))
    return None
