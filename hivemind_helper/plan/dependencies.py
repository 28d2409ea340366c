"""Tasks may not wait for each other in a circle."""

from graphlib import CycleError, TopologicalSorter

from hivemind_helper.errors import Refusal
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan


def check_acyclic(plan: Plan, tasks: list[Entry]) -> None:
    graph: dict[str, list[str]] = {}
    unvisited = [task.key for task in tasks]
    while unvisited:
        key = unvisited.pop()
        if key not in graph:
            task = plan.get("task", key)
            graph[key] = task.after if task and task.is_open else []
            unvisited += graph[key]
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        circle = " → ".join(f"`{key}`" for key in reversed(error.args[1][-12:]))
        cause = f"These tasks would wait for each other in a circle: {circle}."
        raise Refusal(cause, "Drop one of the dependencies.", field="after") from None
