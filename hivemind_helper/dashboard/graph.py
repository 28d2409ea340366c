"""A picture of the dependencies: each task stands to the right of those that it waits for."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from math import ceil
from statistics import mean
from unicodedata import east_asian_width

from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan

WIDTH, HEIGHT = 204, 62  # of a task's box, if its key takes one line
_COLUMN, _GAP = WIDTH + 40, 14
_KEY_COLUMNS, _KEY_LINE = 16, 17  # the characters on a line of a key, and its height

_Slot = tuple[str, int]  # a key and a column: the task's box, or a lane for its arrows to cross a later column


@dataclass
class Picture:
    """One group of connected tasks."""

    boxes: list[tuple[Entry, int, int]]
    arrows: list[tuple[Entry, str]]  # the task waited for, and an SVG path
    width: int
    height: int
    box_height: int = HEIGHT  # that holds the longest key whole
    returns: list[str] = field(default_factory=list)  # the paths of the arrows that close a circle


def pictures(plan: Plan, entries: list[Entry], limit: int) -> tuple[list[Picture], int]:
    """For the first `limit` open tasks that depend on any, and how many were left out."""
    dependants = [entry for entry in entries if entry.kind == "task" and entry.after]
    tasks = {task.key: task for task in dependants[:limit]}
    for key in [key for task in tasks.values() for key in task.after]:
        if key not in tasks and (task := plan.get("task", key)) and task.status != "retired":
            tasks[key] = task
    before = {key: [other for other in task.after if other in tasks and other != key] for key, task in tasks.items()}
    return [_draw(group, tasks, before) for group in _groups(before)], max(0, len(dependants) - limit)


def _groups(before: dict[str, list[str]]) -> list[list[str]]:
    neighbours = defaultdict(list)
    for key, others in before.items():
        for other in others:
            neighbours[key].append(other)
            neighbours[other].append(key)
    groups = []
    while neighbours:
        group = [next(iter(neighbours))]
        for key in group:
            group += [other for other in dict.fromkeys(neighbours.pop(key)) if other not in group]
        groups.append(group)
    return sorted(groups, key=len, reverse=True)


def _columns(group: list[str], before: dict[str, list[str]]) -> dict[str, int]:
    columns: dict[str, int] = {}
    left, column = group, 0
    while left:
        # Two edits made without sight of each other can close a circle, in which no task is free.
        free = [key for key in left if all(other in columns for other in before[key])]
        free = free or [min(left, key=lambda key: len(_upstream(key, before, columns)))]
        columns |= dict.fromkeys(free, column)
        left, column = [key for key in left if key not in columns], column + 1
    return columns


def _upstream(key: str, before: dict[str, list[str]], placed: dict[str, int]) -> list[str]:
    """With the task itself. Whichever has the fewest is in a circle, and not merely behind one."""
    found = [key]
    for each in found:
        found += [other for other in before[each] if other not in placed and other not in found]
    return found


def _key_lines(key: str) -> int:
    return ceil(sum(2 if east_asian_width(character) in "WF" else 1 for character in key) / _KEY_COLUMNS)


def _draw(group: list[str], tasks: dict[str, Entry], before: dict[str, list[str]]) -> Picture:
    columns = _columns(group, before)
    edges = [((other, columns[other]), (key, columns[key])) for key in group for other in before[key]]
    routes = [[a, *((a[0], column) for column in range(a[1] + 1, b[1])), b] for a, b in edges if a[1] < b[1]]
    height = HEIGHT + _KEY_LINE * (max(map(_key_lines, group)) - 1)
    places = _places(list(columns.items()), routes, height + _GAP)
    picture = Picture(
        boxes=[(tasks[key], *places[key, column]) for key, column in columns.items()],
        arrows=[(tasks[route[0][0]], _path([places[slot] for slot in route], height)) for route in routes],
        width=max(x for x, _ in places.values()) + WIDTH,
        height=max(y for _, y in places.values()) + height,
        box_height=height,
    )
    for source, target in ((a, b) for a, b in edges if a[1] >= b[1]):
        picture.height += _GAP
        picture.returns.append(_return_path(places[source], places[target], height, picture.height))
        picture.arrows.append((tasks[source[0]], picture.returns[-1]))
    return picture


def _places(boxes: list[_Slot], routes: list[list[_Slot]], row_height: int) -> dict[_Slot, tuple[int, int]]:
    """Each slot goes as nearly level with its sources as the slots above it allow."""
    sources: dict[_Slot, set[_Slot]] = {box: set() for box in boxes}
    for route in routes:
        for source, slot in pairwise(route):
            sources.setdefault(slot, set()).add(source)
    rows: dict[_Slot, float] = {}
    for column in sorted({column for _, column in sources}):
        slots = [slot for slot in sources if slot[1] == column]
        wanted = {slot: mean([rows[source] for source in sources[slot] if source in rows] or [0]) for slot in slots}
        row = -1.0
        for slot in sorted(slots, key=wanted.__getitem__):
            rows[slot] = row = max(row + 1, wanted[slot])
    return {slot: (slot[1] * _COLUMN, round(row * row_height)) for slot, row in rows.items()}


def _return_path(source: tuple[int, int], target: tuple[int, int], height: int, below: int) -> str:
    """Between the columns and beneath the picture, where no box can hide it."""
    start, end = (y + height * 3 // 4 for _, y in (source, target))
    return f"M{source[0] + WIDTH} {start}h{_GAP}V{below}H{target[0] - _GAP - 4}V{end}h{_GAP + 2}"


def _path(places: list[tuple[int, int]], height: int) -> str:
    points = [(x, y + height // 2) for x, y in places]
    bend = (_COLUMN - WIDTH) // 2
    curves = [f"C{x0 + WIDTH + bend} {y0} {x1 - bend} {y1} {x1 - 6} {y1}" for (x0, y0), (x1, y1) in pairwise(points)]
    return f"M{points[0][0] + WIDTH} {points[0][1]}" + f"h{WIDTH + 6}".join(curves) + "h4"
