"""A task that a commit's trailer names: its branch holds it, its merge finishes it, and its end gives it back."""

from collections.abc import Mapping
from typing import Any, cast

from hivemind_helper.plan import landing
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.operation import Fields, Tie, TieUpdate
from hivemind_helper.plan.versions import Version

_CLOCK_SLACK_SECONDS = 60
_MAX_RETAKES = 10  # Clones that disagree must not write over each other for ever.


def holding_branch(plan: Plan, task: Entry) -> Tie | None:
    """As it was last seen, if a commit holds the task. So any clone can tell its merge, also once it is deleted."""
    updates = [op for op in in_order(plan.operations(*task.name)) if "code" in op and op["code"]["of"] == task.claim]
    return Version(updates[0], updates=updates).tie if updates else None


def _is_done_before(plan: Plan, task: Entry, id_: str) -> bool:
    """Each commit has its effect once, so a person can overrule it."""
    return any(operation["id"] == id_ for operation in plan.operations(*task.name))


def _taking(plan: Plan, task: Entry, commit: str) -> str:
    """The operation's id. What one branch has given back, the same commit may take again on another."""
    operations = plan.operations(*task.name)
    given_back = sum("code" in each and each["set"].get("status") == "open" for each in operations)
    return landing.shared_id("takes", task.key, commit, min(given_back, _MAX_RETAKES))


def _last_finish(plan: Plan, task: Entry) -> float:
    return max((each["at"] for each in plan.operations(*task.name) if each["set"].get("status") == "done"), default=0)


def may_take(plan: Plan, key: str, commit: str, committed_at: float = float("inf")) -> bool:
    task = plan.get("task", key)
    if task is None or task.status != "open" or committed_at + 1 < _last_finish(plan, task):
        return False
    return not _is_done_before(plan, task, _taking(plan, task, commit))


def take(draft: Draft, key: str, commit: str, code: Mapping[str, Any]) -> None:
    """`code` has the fields of a tie, with the commit's author as its member."""
    if (task := draft.get("task", key)) and may_take(draft, key, commit):
        id_ = _taking(draft, task, commit)
        fields: Fields = {"status": "doing", "owner": code["member"], "worktree": None}
        reason = f"a commit on {its_branch(code['branch'])} names it"
        draft.put(task.name, fields, reason=reason, code=cast(TieUpdate, {"of": id_, "turn": 0, **code}), id_=id_)


def its_branch(name: str) -> str:
    return f"branch {name}" if name else "a fork's branch"


def note_a_push(draft: Draft, key: str, code: Mapping[str, Any]) -> None:
    if (task := draft.get("task", key)) and (held := holding_branch(draft, task)):
        id_ = landing.shared_id("pushed", held["of"], code["branch"], code["head"])
        if not _is_done_before(draft, task, id_):
            draft.put(task.name, {}, code=cast(TieUpdate, {"of": held["of"], "turn": 0, **code}), id_=id_)


def give_back(draft: Draft, key: str, why: str) -> None:
    if (task := draft.get("task", key)) and (held := holding_branch(draft, task)):
        fields: Fields = {"status": "open", "owner": None, "worktree": None}
        code: TieUpdate = {"of": held["of"], "turn": 0}
        draft.put(task.name, fields, reason=why, code=code, id_=landing.shared_id("gives back", held["of"]))


def may_finish(plan: Plan, task: Entry, commit: str, committed_at: float) -> bool:
    """Not if the commit is about an earlier task of that key, or the task has been finished and reopened since."""
    is_in_time = committed_at > max(task.created - _CLOCK_SLACK_SECONDS, _last_finish(plan, task))
    return (
        task.is_open and is_in_time and not _is_done_before(plan, task, landing.shared_id("finishes", task.key, commit))
    )


def finish(draft: Draft, key: str, committed_at: float, code: Mapping[str, Any]) -> None:
    if (task := draft.get("task", key)) and may_finish(draft, task, code["commit"], committed_at):
        id_ = landing.shared_id("finishes", key, code["commit"])
        fields: Fields = {"status": "done", "owner": task.owner or code["member"], "worktree": task.worktree}
        reason = f"commit {code['commit'][:8]} merged the work that names it"
        draft.put(task.name, fields, reason=reason, code={"of": task.claim or id_, "turn": 0}, id_=id_)
        if code["traces"]:
            merge = {"commit": ""} if code["landing"] == "unmerged" else {}  # It is on another long-lived branch.
            tie = cast(TieUpdate, {"of": id_, "turn": 0, **code, **merge})
            draft.put(task.name, {}, code=tie, id_=landing.shared_id("ties", id_))
