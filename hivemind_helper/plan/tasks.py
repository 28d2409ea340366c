"""Choosing, claiming, releasing and finishing tasks. sync/claims.py makes a claim atomic across machines."""

from collections.abc import Callable, Container
from dataclasses import replace

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import goals, inputs
from hivemind_helper.plan.dependencies import InCheckout, awaited, can_be_had, check_acyclic, freed_by, lacking
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.editing import Addition, Outcome, add
from hivemind_helper.plan.entry import Entry, blockers, ready_tasks, unblocked_by
from hivemind_helper.plan.lookup import Plan, find
from hivemind_helper.plan.member import was_imported_for
from hivemind_helper.plan.operation import MAIN_WORKTREE, Fields
from hivemind_helper.plan.readiness import Allotment
from hivemind_helper.plan.resemblance import Pool
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.text import default_branch
from hivemind_helper.plan.wording import first_few, is_a_merge_away, merge_of, ready_once, untraced

TieCode = Callable[[Draft, Outcome], object]  # ties a task that has just been finished to its code, and says so
_BY_KEY = "To start anyway, claim it by its key."


def is_held_by(task: Entry, author: Author) -> bool:
    return task.status == "doing" and (task.owner, task.worktree) == (author.member, author.worktree)


def claim(
    draft: Draft,
    reference: str | None,
    *,
    confirmed: bool = False,
    may_take: Callable[[Plan, Entry], bool] | None = None,
    passed_over: Container[str] = (),
    in_checkout: InCheckout = lambda _: False,
) -> Outcome:
    """Claim a task, or the next ready one. `may_take` decides about a held one; by default only its holder may."""
    me = draft.author
    task = next_task(draft, me, in_checkout, passed_over) if reference is None else find(draft, reference, "task")
    if not task.is_open:
        raise Refusal(f"The {task.label} is {task.status}. {_alternatives(draft)}", field="key")
    is_held = task.status == "doing" and not was_imported_for(task.owner, me.member)
    if is_held and not (may_take(draft, task) if may_take else is_held_by(task, me)):
        raise _held(draft, task, _alternatives(draft))
    tasks = draft.open_entries("task")
    twins = Pool([other for other in tasks if other.key != task.key]).tasks_like(task)
    fields: Fields = {"status": "doing", "owner": me.member, "worktree": me.worktree, "confirmed": confirmed}
    if (keys := [twin.key for twin in twins]) != task.resembles:
        fields["resembles"] = keys
    entry = draft.put(task.name, fields)
    remarks = _on_picking_up(draft, task)
    if is_held and not is_held_by(task, me):
        remarks.append(f"Taken over from {_holder(task, me)}, who will be told.")
    if task.after and (waiting := blockers(tasks)[task.key]):
        remarks.append(f"It still waits for {first_few(waiting)}.")
    for done in lacking(draft, task, in_checkout):
        pull = f"pull {default_branch(done.code.get('into', '') if done.code else '')}"
        first = f"run `{merge_of(done.code)}`" if done.code and is_a_merge_away(done.code) else pull
        merged = f"`{done.key}` is merged: {first} first."
        how = merged if done.landing == "merged" else f"This task {_awaiting(done)}."
        remarks.append(f"This checkout lacks the code of a prerequisite. {how}")
    for done in filter(None, (draft.get("task", key) for key in task.after)):
        if done.untraced_branch is not None:
            remarks.append(f"See that this checkout has what `{done.key}` did. It is {untraced(done.untraced_branch)}.")
    if not confirmed:
        remarks.append("The claim is provisional: the remote has not confirmed it, and a teammate's claim may beat it.")
    return Outcome("Claimed", entry, remarks=remarks, related=twins)


def _on_picking_up(draft: Draft, task: Entry) -> list[str]:
    remarks = []
    if withheld := task.allotment.withheld_from(draft.author.seat):
        remarks.append(f"It is {withheld}.")
    if goal := goals.leftovers(draft, [task]).get(task.key):
        remarks.append(f"It is left over from goal `{goal}`. See that it still applies, and keep or retire it.")
    if task.progress:
        remarks.append(f"Last progress{f', on branch {task.branch}' if task.branch else ''}: {task.progress}")
    return remarks


def release(draft: Draft, reference: str, reason: str | None = None) -> Outcome:
    """Give a task back, or reopen a finished one."""
    task = _not_retired(draft, reference)
    if task.status == "open":
        return Outcome("Already unclaimed:", task)
    me = draft.author
    if task.status == "doing" and task.owner != me.member and not was_imported_for(task.owner, me.member):
        raise _held(draft, task, "Only its holder releases it.")
    fields: Fields = {"status": "open", "owner": None, "worktree": None, "retired": False}
    entry = draft.put(task.name, fields, reason=inputs.reason(reason) if reason else None)
    if task.status == "done":
        check_acyclic(draft, [entry])
        return Outcome("Reopened", entry)
    was_another_worktrees = task.owner == me.member and not is_held_by(task, me)
    remarks = [f"It was held by {_holder(task, me)}."] if was_another_worktrees else []
    return Outcome("Released", entry, remarks=remarks)


def finish(draft: Draft, reference: str, reason: str | None = None, tie_code: TieCode | None = None) -> Outcome:
    task = _not_retired(draft, reference)
    if task.status == "done":
        return Outcome("Already done:", task)
    me = draft.author
    # An agent that has gone into a worktree since its claim has done the work there.
    has_moved = me.session is not None and task.claim_session == me.session and me.worktree != MAIN_WORKTREE
    has_moved = has_moved and not any(is_held_by(other, me) for other in draft.open_entries("task"))
    is_held = task.owner and not (was_imported_for(task.owner, me.member) or has_moved)
    owner, worktree = (task.owner, task.worktree) if is_held else (me.member, me.worktree)
    fields: Fields = {"status": "done", "owner": owner, "worktree": worktree, "retired": False}
    entry = draft.put(task.name, fields, reason=inputs.reason(reason) if reason else None)
    outcome = Outcome("Finished", entry)
    if entry.holder != me.seat:
        outcome.remarks.append(f"It was held by {me.seat.calls(entry.holder)}, who will be told.")
    if tie_code:
        tie_code(draft, outcome)
    outcome.remarks += freed_by(draft, task.key, unblocked_by(task.key, draft.open_entries("task")))
    return outcome


def keep(draft: Draft, reference: str) -> Outcome:
    """Say that a task left over from an earlier goal still applies."""
    task = _not_retired(draft, reference)
    if not goals.leftovers(draft, [task]):
        return Outcome("Not left over:", task)
    goal = goals.current_goal(draft.open_entries("goal"), task.area)
    return Outcome("Kept", draft.put(task.name, {"goal": goal, "retired": False}))


def report_progress(draft: Draft, reference: str, progress: str) -> Outcome:
    task = _not_retired(draft, reference)
    return Outcome("Updated", draft.put(task.name, {"retired": False}, reason=inputs.reason(progress)))


def update(
    draft: Draft,
    edit: Addition,
    status: str | None,
    progress: str | None,
    tie_code: TieCode | None,
    *,
    keeps: bool,
) -> list[Outcome]:
    """An edit also restores a retired task, with the fields that it had."""
    task = find(draft, edit.key, "task")
    key, only_edits = task.key, edit.only_edits or task.status == "retired"
    has_edits = edit != Addition("task", edit.key, None)
    results = [add(draft, replace(edit, key=key, only_edits=only_edits))] if has_edits else []
    results += [keep(draft, key)] if keeps else []
    if status == "done":
        results.append(finish(draft, key, progress, tie_code))
    elif status == "open":
        results.append(release(draft, key, progress))
    elif progress:
        results.append(report_progress(draft, key, progress))
    return results


def _not_retired(plan: Plan, reference: str) -> Entry:
    task = find(plan, reference, "task")
    if task.status == "retired":
        raise Refusal(f"The {task.label} is retired.", "Add it again to restore it.", field="key")
    return task


def _held(draft: Draft, task: Entry, advice: str) -> Refusal:
    return Refusal(
        f"The {task.label} is held by {_holder(task, draft.author)}. {advice}",
        "To take it anyway, claim it with --take-over.",
        tool_fix="If your user agrees, task_claim with take_over=true takes it.",
        field="key",
    )


def _holder(task: Entry, me: Author) -> str:
    if task.owner != me.member:
        branch = f" (on branch {task.branch})" if task.branch and not task.worktree else ""
        return (task.named(task.owner) or "nobody") + branch
    if task.worktree == me.worktree:
        return f"{task.owner} (another live session in this worktree)"
    return me.seat.calls(task.holder)


def _alternatives(draft: Draft) -> str:
    ready = [task.key for task in on_offer(draft, draft.author) if not awaited(draft, task)]
    return f"Ready instead: {first_few(ready)}." if ready else "No other task is ready."


def _allotments(plan: Plan, tasks: list[Entry]) -> dict[str, Allotment]:
    left = goals.leftovers(plan, tasks)
    return {task.key: task.allotment._replace(left_over_from=left.get(task.key)) for task in tasks}


def on_offer(plan: Plan, taker: Author) -> list[Entry]:
    """The tasks that wait for no other and are not withheld from the taker, nearest first. They may wait for code."""
    ready = ready_tasks(plan.open_entries("task"))
    allotted = _allotments(plan, ready)
    offered = [task for task in ready if not allotted[task.key].withheld_from(taker.seat)]
    return sorted(offered, key=lambda task: allotted[task.key].distance(taker.seat, taker.area))


def next_task(plan: Plan, taker: Author, in_checkout: InCheckout, passed_over: Container[str] = ()) -> Entry:
    """Among equals: first what can be started here, then what takes a pull, then building on a teammate's branch."""
    offered = [(task, lacking(plan, task, in_checkout)) for task in on_offer(plan, taker)]

    def distance(offer: tuple[Entry, list[Entry]]) -> tuple[object, ...]:
        task, missing = offer
        to_the_code = bool(missing), any(done.landing != "merged" for done in missing)
        return task.key in passed_over, task.allotment.distance(taker.seat, taker.area), to_the_code

    if possible := [offer for offer in offered if all(map(can_be_had, offer[1]))]:
        return min(possible, key=distance)[0]
    if offered:
        task, missing = offered[0]
        done = next(done for done in missing if not can_be_had(done))
        raise Refusal(
            f"No task is ready. `{task.key}` {_awaiting(done)}.",
            _BY_KEY,
            tool_fix=f"plan_wait waits for it. {_BY_KEY}",
        )
    raise _nothing_on_offer(plan, taker.seat)


def _nothing_on_offer(plan: Plan, taker: Seat) -> Refusal:
    tasks = plan.open_entries("task")
    if withheld := _allotments(plan, ready_tasks(tasks)):
        reasons = [f"`{key}` is {each.withheld_from(taker)}" for key, each in withheld.items()]
        cause = f"No task is ready for you: {', '.join(reasons[:5])}{' and the like' if reasons[5:] else ''}."
        if any(each.left_over_from for each in withheld.values()):
            keep_it = "If one that is left over still applies,"
            fix, tool_fix = f"{keep_it} `hivemind keep KEY`.", f"{keep_it} task_update it with keep=true."
            return Refusal(cause, f"{fix} {_BY_KEY}", tool_fix=f"{tool_fix} {_BY_KEY}")
        return Refusal(cause, _BY_KEY)
    return Refusal(
        f"No task is ready: {'the open ones are held or blocked' if tasks else 'there is no open task'}.",
        "Add one with `hivemind add task KEY TEXT`.",
        tool_fix=f"Add one with task_add{', or wait for one with plan_wait' if tasks else ''}.",
    )


def _awaiting(done: Entry) -> str:
    """What follows "This task" for one that waits for the code of this prerequisite."""
    wait = ready_once(done.key, done.code) if done.code else ""
    return f"is {wait}" if done.landing == "unmerged" else wait
