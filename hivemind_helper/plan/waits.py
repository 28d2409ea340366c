"""What can be waited for, when a wait is over, and whether waiters wait for each other."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, TypedDict

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import tasks as offers
from hivemind_helper.plan.dependencies import InCheckout, can_be_had
from hivemind_helper.plan.draft import Author
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan, find
from hivemind_helper.plan.operation import UNDONE_LANDINGS
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.text import default_branch
from hivemind_helper.plan.versions import latest_standing, versions_of
from hivemind_helper.plan.wording import is_a_merge_away, merge_of, untraced, whereabouts

_PUSH_SEEN_SECONDS = 20  # A push just before a wait takes a while to show in the plan.


class Wait(TypedDict):
    kind: str  # question, task or contract. This and the key are empty for any ready task.
    key: str
    version: str  # of a contract
    since: float


class WaitStatus(NamedTuple):
    """Its sentence has keys and names, and no text of an entry."""

    met: bool | None  # None while it may yet happen
    sentence: str
    entry: Entry | None = None


def begin(plan: Plan, reference: str | None, now: float) -> Wait:
    if reference is None:
        return {"kind": "", "key": "", "version": "", "since": now}
    entry = find(plan, reference)
    if entry.kind not in ("question", "task", "contract"):
        fix = "Name a question, a task or a contract, or nothing to wait for any ready task."
        raise Refusal(f"The {entry.label} cannot be waited for.", fix, field="key")
    version = latest_standing(versions_of(plan, entry.name)) if entry.kind == "contract" else None
    return {"kind": entry.kind, "key": entry.key, "version": version.id if version else "", "since": now}


def judge(plan: Plan, wait: Wait, waiter: Author, in_checkout: InCheckout) -> WaitStatus:
    if not wait["kind"]:
        try:
            task = offers.next_task(plan, waiter, in_checkout)
        except Refusal as refusal:
            return WaitStatus(None, refusal.cause)
        return WaitStatus(True, f"The {task.label} is ready to be claimed.", task)
    entry = plan.get(wait["kind"], wait["key"])
    if entry is None or entry.landing in UNDONE_LANDINGS or entry.status == "retired":
        fate = f"'s code was {entry.landing}" if entry and entry.landing in UNDONE_LANDINGS else " is retired"
        return WaitStatus(False, f"The {wait['kind']} `{wait['key']}`{fate}, so it cannot happen any more.", entry)
    if entry.kind == "question":
        is_answered = entry.status == "answered"
        return WaitStatus(is_answered or None, f"The {entry.label} is {'answered' if is_answered else 'open'}.", entry)
    if entry.kind == "task":
        return _task_status(entry, waiter.seat, in_checkout)
    return _contract_status(plan, entry, wait["version"])


def _task_status(task: Entry, waiter: Seat, in_checkout: InCheckout) -> WaitStatus:
    if task.is_open:
        state = f"held by {waiter.calls(task.holder)}" if task.claim else "unclaimed"
        return WaitStatus(None, f"The {task.label} is {state}.", task)
    if task.code is None:
        doubt = "" if task.untraced_branch is None else f", but {untraced(task.untraced_branch)}"
        return WaitStatus(True, f"The {task.label} is done{doubt}.", task)
    is_here = in_checkout(task)
    sentence = f"The {task.label} is done, and its code is {whereabouts(task.code, is_here)}."
    if not (is_here or can_be_had(task)):
        return WaitStatus(None, sentence, task)
    pull = f" Pull {default_branch(task.code.get('into', ''))} to get it."
    way = pull if task.landing == "merged" else " Fetch that branch, and build on it."
    way = f" Run `{merge_of(task.code)}` to get it." if is_a_merge_away(task.code) else way
    return WaitStatus(True, sentence + ("" if is_here or "elsewhere" in task.code else way), task)


def _contract_status(plan: Plan, contract: Entry, version: str) -> WaitStatus:
    if any(each.id == version and each.withdrawal for each in versions_of(plan, contract.name)):
        return WaitStatus(False, f"The change to {contract.label} was withdrawn, so it will not be merged.", contract)
    if contract.code is None:
        return WaitStatus(None, f"No code is known for {contract.label}. Its author may not have begun.", contract)
    sentence = f"The {contract.label} is {whereabouts(contract.code)}."
    return WaitStatus(contract.landing == "merged" or None, sentence, contract)


def circle(plan: Plan, me: Seat, waits: Mapping[Seat, Wait], at_work: Collection[Seat], now: float) -> list[Seat]:
    """The waiters by whom a wait leads back to `me`, who comes first. Empty unless none of them can get out."""
    tasks = {task.key: task for task in plan.open_entries("task")}
    busy = {
        task.holder for task in tasks.values() if task.holder in waits and _is_at_work(plan, task, waits[task.holder])
    }
    settled = {seat for seat, wait in waits.items() if now - wait["since"] > _PUSH_SEEN_SECONDS}
    ways = {
        seat: _ways_to_be_met(plan, tasks, wait, {*at_work, *waits}, settled)
        for seat, wait in waits.items()
        if seat not in busy
    }
    stuck = {seat for seat in ways if ways[seat]}
    while freed := {seat for seat in stuck if not all(way & stuck for way in ways[seat])}:
        stuck -= freed
    paths, reached = [[me]] if me in stuck else [], set[Seat]()
    for path in paths:  # It grows meanwhile, so the shortest circle is found.
        for seat in sorted(stuck.intersection(set().union(*ways[path[-1]])) - reached):
            if seat == me:
                return path
            reached.add(seat)
            paths.append([*path, seat])
    return []


def _is_at_work(plan: Plan, task: Entry, wait: Wait) -> bool:
    """By a subagent, or by a claim since the wait began: presence lags behind the plan."""
    claims = (operation for operation in plan.operations(*task.name) if operation["id"] == task.claim)
    return any("/" in claim.get("session", "") or claim["at"] > wait["since"] for claim in claims)


def _ways_to_be_met(
    plan: Plan, tasks: dict[str, Entry], wait: Wait, seats: set[Seat], settled: set[Seat]
) -> list[set[Seat]]:
    """For each way in which a wait can be met, all who must act for it."""
    if not wait["kind"]:
        return [_seats_needed_for(plan, task, settled) for task in tasks.values() if not task.claim]
    entry = plan.get(wait["kind"], wait["key"])
    if entry and entry.kind == "question" and entry.is_open:
        asked = tasks.get(entry.task or "")
        if entry.to_worktree:
            return [{Seat(**entry.to_worktree)}]
        return [{asked.holder}] if asked else [{seat} for seat in seats if seat.person == entry.to]
    return [_seats_needed_for(plan, entry, settled)] if entry else []


def _seats_needed_for(plan: Plan, entry: Entry, settled: set[Seat]) -> set[Seat]:
    """Whoever holds it, or is `settled` in a wait and has not pushed it; or else the same of its prerequisites."""
    seats, entries, seen = set[Seat](), [entry], {entry.key}
    for each in entries:
        if each.claim:
            seats.add(each.holder)
        elif each.code and each.landing == "unmerged" and not can_be_had(each):
            seats |= settled & {Seat(each.code["member"], each.code["worktree"])}
        elif each.is_open:
            entries += filter(None, (plan.get("task", key) for key in each.after if key not in seen))
            seen.update(each.after)
    return seats
