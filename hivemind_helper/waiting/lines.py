"""Waiting for the lines of work that go before this worktree's. It ends with a step to take, or when none will come."""

from hivemind_helper.clone.heads import is_half_done
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.stamps import head_stamp
from hivemind_helper.code.checkouts import current_branch, read_checkout
from hivemind_helper.code.queue.records import can_be_taken, read_forecast
from hivemind_helper.hive import Hive
from hivemind_helper.plan.waits import Wait, WaitStatus

KIND = "merge"


def begin(hive: Hive, reference: str | None, now: float) -> Wait | None:
    """None unless it names one of those, or this line. A task's key will do, unless its code is needed to go on."""
    key, forecast = (reference or "").strip().removeprefix("task:"), read_forecast(hive.clone)
    if not (key and (forecast["awaited"] or forecast["next"])):
        return None
    task = hive.store.read(lambda plan: plan.get("task", key))
    is_ours = task and (task.owner, task.worktree) == hive.seat and task.status == "done"
    has_landed_meanwhile = task and task.landing == "merged" and has_steps(hive.clone)
    is_a_line = key in (current_branch(hive.clone), *(names[0] for names in forecast["awaited"]))
    is_its_task = is_ours or has_landed_meanwhile or any(key in names for names in forecast["awaited"])
    is_a_prerequisite = any(key in each.after for each in hive.store.read(lambda plan: plan.open_entries("task")))
    if not (is_a_line or (is_its_task and not is_a_prerequisite)):
        return None
    hive.take_a_fresh_look()  # The agent may have taken its steps a moment ago.
    return {"kind": KIND, "key": key, "version": "", "since": now}


def has_steps(clone: Clone) -> bool:
    return any(map(can_be_taken, read_forecast(clone)["next"]))


def judge(clone: Clone) -> WaitStatus:
    if is_half_done(clone):
        return WaitStatus(False, "Git has stopped half-way in this worktree. Resolve that first.")
    if read_checkout(clone)["stamp"] != head_stamp(clone):
        return WaitStatus(None, "The latest commit on this branch has not been looked at yet.")
    if has_steps(clone):
        return WaitStatus(True, "There is something to do on this branch now.")
    if awaited := read_forecast(clone)["awaited"]:
        return WaitStatus(None, f"This branch comes after {', '.join(names[0] for names in awaited[:3])}.")
    return WaitStatus(True, "Nothing holds this branch up any more, and it needs no further step.")
