"""Which task a claim with no key takes."""

from collections.abc import Container

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import goals
from hivemind_helper.plan.allotment import Allotment
from hivemind_helper.plan.draft import Author
from hivemind_helper.plan.entry import Entry, ready_tasks
from hivemind_helper.plan.landing import InCheckout, can_be_had, lacking
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.wording import ready_once

_BY_KEY = "To start anyway, claim it by its key."


def allotments(plan: Plan, tasks: list[Entry]) -> dict[str, Allotment]:
    left = goals.leftovers(plan, tasks)
    return {task.key: task.allotment._replace(left_over_from=left.get(task.key)) for task in tasks}


def meant_for(plan: Plan, taker: Author, tasks: list[Entry]) -> list[Entry]:
    """Those of these that are not withheld from the taker, the nearest first."""
    allotted, person = allotments(plan, tasks), person_of(taker.member)
    free = [task for task in tasks if not allotted[task.key].withheld_from(person)]
    return sorted(free, key=lambda task: allotted[task.key].distance(person, taker.area))


def on_offer(plan: Plan, taker: Author) -> list[Entry]:
    """They wait for no other task, but may for its code."""
    return meant_for(plan, taker, ready_tasks(plan.open_entries("task")))


def next_task(plan: Plan, taker: Author, in_checkout: InCheckout, passed_over: Container[str] = ()) -> Entry:
    """Among equals: first what can be started here, then what takes a pull, then building on a teammate's branch."""
    offered = [(task, lacking(plan, task, in_checkout)) for task in on_offer(plan, taker)]

    def distance(offer: tuple[Entry, list[Entry]]) -> tuple[object, ...]:
        task, missing = offer
        to_the_code = max((1 + (done.landing != "merged") for done in missing), default=0)
        return task.key in passed_over, task.allotment.distance(person_of(taker.member), taker.area), to_the_code

    if possible := [offer for offer in offered if all(map(can_be_had, offer[1]))]:
        return min(possible, key=distance)[0]
    for task, missing in offered:
        done = next(done for done in missing if not can_be_had(done))
        raise Refusal(
            f"No task is ready. `{task.key}` {is_or_needs(done)}.",
            _BY_KEY,
            tool_fix=f"plan_wait waits for it. {_BY_KEY}",
        )
    raise _nothing_on_offer(plan, person_of(taker.member))


def _nothing_on_offer(plan: Plan, person: str) -> Refusal:
    tasks = plan.open_entries("task")
    if withheld := allotments(plan, ready_tasks(tasks)):
        reasons = [f"`{key}` is {each.withheld_from(person)}" for key, each in withheld.items()]
        cause = f"No task is ready for you: {', '.join(reasons[:5])}{' and the like' if reasons[5:] else ''}."
        if any(each.left_over_from for each in withheld.values()):
            fix = f"If one that is left over still applies, {{}}. {_BY_KEY}"
            return Refusal(
                cause, fix.format("`hivemind keep KEY`"), tool_fix=fix.format("task_update it with keep=true")
            )
        return Refusal(cause, _BY_KEY)
    return Refusal(
        f"No task is ready: {'the open ones are held or blocked' if tasks else 'there is no open task'}.",
        "Add one with `hivemind add task KEY TEXT`.",
        tool_fix=f"Add one with task_add{', or wait for one with plan_wait' if tasks else ''}.",
    )


def is_or_needs(done: Entry) -> str:
    wait = ready_once(done.key, done.code or {})
    return f"is {wait}" if done.landing == "unmerged" else wait
