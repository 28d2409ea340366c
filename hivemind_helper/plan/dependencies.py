"""What a task waits for, what ending one frees, and circles, which only concurrent edits can close."""

from collections.abc import Callable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from hivemind_helper.errors import Refusal
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.operation import LATER
from hivemind_helper.plan.wording import first_few, is_a_merge_away, ready_once

InCheckout = Callable[[Entry], bool]  # whether the caller's checkout has an entry's code
_MAX_CIRCLES = 3


def prerequisites(plan: Plan, task: Entry) -> list[Entry]:
    """The finished ones that have code."""
    return [done for key in task.after if (done := plan.get("task", key)) and done.status == "done" and done.code]


def lacking(plan: Plan, task: Entry, in_checkout: InCheckout) -> list[Entry]:
    """The finished prerequisites whose code is not here. What is merged in another repository never will be."""
    return [
        done
        for done in prerequisites(plan, task)
        if not (done.landing == "merged" if "elsewhere" in (done.code or ()) else in_checkout(done))
    ]


def awaited(plan: Plan, task: Entry, in_checkout: InCheckout = lambda _: False) -> list[Entry]:
    """The finished prerequisites whose code is neither on the default branch nor here."""
    return [done for done in prerequisites(plan, task) if done.landing != "merged" and not in_checkout(done)]


def can_be_had(done: Entry) -> bool:
    is_in_reach = done.code is not None and (done.code["place"] == "host" or is_a_merge_away(done.code))
    return done.landing == "merged" or (done.landing == "unmerged" and is_in_reach)


def circles(waits_for: Mapping[str, Sequence[str]], most: int = _MAX_CIRCLES) -> list[list[str]]:
    """The first few. Each ends with the key that it starts with."""
    graph = {key: after for key, after in waits_for.items() if after}
    found: list[list[str]] = []
    while len(found) < most:
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            found.append(error.args[1][::-1])
            graph = {key: after for key, after in graph.items() if key not in found[-1]}
        else:
            break
    return found


def circles_among(entries: list[Entry]) -> list[list[str]]:
    return circles({entry.key: entry.after for entry in entries if entry.kind == "task" and entry.is_open})


def freed_by(plan: Plan, key: str, unblocked: list[str]) -> list[str]:
    """Sentences on the tasks that no longer wait for any other."""
    by_wait: dict[str, list[str]] = {}
    for task in filter(None, (plan.get("task", other) for other in unblocked)):
        if task.to == LATER:
            continue
        done = min(awaited(plan, task), key=lambda done: done.key != key, default=None)
        by_wait.setdefault(ready_once(done.key, done.code) if done and done.code else "", []).append(task.key)
    return [
        f"{first_few(keys)}: {wait}." if wait else f"Now ready: {first_few(keys)}." for wait, keys in by_wait.items()
    ]


def check_acyclic(plan: Plan, tasks: list[Entry]) -> None:
    graph: dict[str, list[str]] = {}
    unvisited = [task.key for task in tasks]
    while unvisited:
        key = unvisited.pop()
        if key not in graph:
            task = plan.get("task", key)
            graph[key] = task.after if task and task.is_open else []
            unvisited += graph[key]
    changed = {task.key for task in tasks}
    for circle in circles(graph):
        if changed.intersection(circle):  # One that was there already must not hold up the tasks behind it.
            path = " → ".join(f"`{key}`" for key in circle[:12])
            cause = f"These tasks would wait for each other in a circle: {path}."
            raise Refusal(cause, "Drop one of the dependencies.", field="after")
