"""A task is planned for a goal. When the team changes direction it is left over, until someone keeps it."""

from collections.abc import Iterable

from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan, replacing_key
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.readiness import competing
from hivemind_helper.plan.wording import UNDONE


def rival_goals(entries: Iterable[Entry]) -> list[list[Entry]]:
    goals = {entry.key: entry for entry in entries if entry.kind == "goal" and entry.is_open}
    return [[goals[key] for key in keys] for keys in competing((key, goal.area) for key, goal in goals.items())]


def current_goal(goals: list[Entry], area: str | None) -> str | None:
    """Of these open ones: the area's own, or else the team's. None while they compete."""
    found = [goal for goal in goals if goal.area == area] or [goal for goal in goals if not goal.area]
    return found[0].key if len(found) == 1 else None


def possible_goals(goals: list[Entry], task: Entry) -> list[Entry]:
    """Of these, oldest first. A task names none if it was added before its goal, or while goals competed."""
    if task.goal:
        return [goal for goal in goals if goal.key == task.goal]
    planned = task.replanned or task.created
    not_over = [goal for goal in goals if goal.is_open or goal.updated > planned]
    own, teams = ([goal for goal in not_over if goal.area == area] for area in (task.area, None))
    if rivals := [g for g in own if g.created <= planned] or [g for g in teams if g.created <= planned]:
        proposed = [goal for goal in rivals if person_of(goal.creator) == person_of(task.creator)]
        return proposed if len(proposed) == 1 else rivals
    return (own or teams)[:1]


def known_goals(plan: Plan) -> list[Entry]:
    """Open or retired, but not those whose adding was undone."""
    return [goal for goal in plan.goals() if goal.is_open or goal.reason != UNDONE]


def superseded(plan: Plan) -> set[str]:
    return _superseded(known_goals(plan))


def _superseded(goals: list[Entry]) -> set[str]:
    """Those that were replaced, or retired with another in their place. One may just be achieved."""
    areas = {goal.area for goal in goals if goal.is_open}
    return {goal.key for goal in goals if not goal.is_open and (goal.area in areas or replacing_key(goal.reason))}


def leftovers(plan: Plan, entries: Iterable[Entry]) -> dict[str, str]:
    """For each of these that is a task left over, its goal. If it may be for one of several, any that goes will do."""
    goals = known_goals(plan)
    if not (gone := _superseded(goals)):
        return {}
    tasks = [entry for entry in entries if entry.kind == "task" and entry.is_open]
    return {task.key: goal.key for task in tasks for goal in possible_goals(goals, task) if goal.key in gone}
