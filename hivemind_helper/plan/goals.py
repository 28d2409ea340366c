"""A task is planned for a goal. When the team changes direction it is left over, until someone keeps it."""

from collections.abc import Iterable

from hivemind_helper.plan.allotment import competing
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.wording import UNDONE


def rival_goals(entries: Iterable[Entry]) -> list[list[Entry]]:
    goals = {entry.key: entry for entry in entries if entry.kind == "goal" and entry.is_open}
    return [[goals[key] for key in keys] for keys in competing((key, goal.area) for key, goal in goals.items())]


def current_goal(goals: list[Entry], area: str | None) -> str | None:
    """Of these open ones: the area's own, or else the team's. None while they compete."""
    found = [goal for goal in goals if goal.area == area] or [goal for goal in goals if not goal.area]
    return found[0].key if len(found) == 1 else None


def superseded(plan: Plan, keys: Iterable[str]) -> set[str]:
    """Those of these goals that were replaced, or retired with another in their place. One may just be achieved."""
    goals = filter(None, (plan.get("goal", key) for key in set(keys)))
    retired = [goal for goal in goals if not goal.is_open and goal.reason != UNDONE]
    areas = {goal.area for goal in plan.open_entries("goal")} if retired else set()
    return {goal.key for goal in retired if goal.area in areas or (goal.reason or "").startswith("replaced by ")}


def leftovers(plan: Plan, entries: Iterable[Entry]) -> dict[str, str]:
    """For each of these that is a task left over, its goal."""
    planned = {entry.key: entry.goal for entry in entries if entry.goal and entry.is_open}
    gone = superseded(plan, planned.values())
    return {key: goal for key, goal in planned.items() if goal in gone}


def leave_behind(draft: Draft, replaced: Entry, by: str) -> None:
    """Tasks that name no goal were older than it, or come from a release that names none."""
    covered = {goal.area for goal in draft.open_entries("goal") if goal.key != by}
    draft.start_batch()  # So that the replacement can be undone, whatever becomes of these.
    for task in draft.open_entries("task"):
        if not task.goal and replaced.area in (task.area, None) and not covered & {task.area, replaced.area}:
            draft.put(task.name, {"goal": replaced.key})
