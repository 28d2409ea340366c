"""Tasks by state."""

from dataclasses import dataclass, field

from hivemind_helper.dashboard.address import Filters
from hivemind_helper.plan.entry import Entry, blockers
from hivemind_helper.plan.operation import Landing
from hivemind_helper.plan.readiness import standing
from hivemind_helper.store.index import Index
from hivemind_helper.views.listing import CodeView

_LANES = (("ready",), ("waiting", "blocked"), ("doing",), ("unmerged", "merged", "done"))


@dataclass
class Column:
    state: str
    tasks: list[Entry] = field(default_factory=list)  # of the finished ones, only the latest
    total: int = 0


@dataclass
class Board:
    columns: dict[str, Column]
    waiting: dict[str, list[str]]  # for other tasks
    awaiting_code: dict[str, list[str]]  # in sentences
    stranded: set[str]  # the tasks whose awaited code was abandoned or reverted

    @property
    def total(self) -> int:
        return sum(column.total for column in self.columns.values())

    def count(self, *states: str) -> int:
        return sum(self.columns[state].total for state in states)

    @property
    def lanes(self) -> list[list[Column]]:
        """Columns that stand above each other. An empty one shows only where its lane has nothing else."""
        return [
            [self.columns[state] for state in lane if self.count(state)] or [self.columns[lane[-1]]] for lane in _LANES
        ]

    def state(self, task: Entry) -> str:
        if task.status == "done":
            return _finished_state(task.landing)
        awaits_code = task.key in self.awaiting_code
        state = standing(task.status, task.after, self.waiting, awaits_code=awaits_code).state
        return "blocked" if state == "waiting" and task.key in self.stranded else state


def _finished_state(landing: Landing | None) -> str:
    if landing is None:
        return "done"
    return "merged" if landing == "merged" else "unmerged"


def build(plan: Index, entries: list[Entry], done_limit: int, code: CodeView, filters: Filters) -> Board:
    columns = {state: Column(state) for lane in _LANES for state in lane}
    board = Board(columns, blockers(entries), code.waits(), code.stranded())
    for task in filters.applied_to(sorted((e for e in entries if e.kind == "task"), key=lambda task: task.rank)):
        column = columns[board.state(task)]
        column.total += 1
        column.tasks.append(task)
    finished = plan.finished_tasks()
    if filters.chosen:  # Only then is every finished task read whole.
        admitted = {task.key for task in filters.applied_to(plan.latest_closed("task", "done", -1))}
        finished = [(key, landing) for key, landing in finished if key in admitted]
    for key, landing in finished:
        column = columns[_finished_state(landing)]
        column.total += 1
        if column.total <= done_limit and (done := plan.get("task", key)):
            column.tasks.append(done)
    return board
