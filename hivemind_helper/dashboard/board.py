"""Tasks by state."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass

from hivemind_helper.plan.entry import Entry, blockers, standing
from hivemind_helper.plan.operation import Landing
from hivemind_helper.store.index import Index
from hivemind_helper.views.listing import CodeView

_ALWAYS_SHOWN = ("ready", "blocked", "doing", "done")
_LANES = (("ready",), ("waiting", "blocked"), ("doing",), ("unmerged", "merged", "done"))


@dataclass
class Column:
    state: str
    tasks: list[Entry]  # of the finished ones, only the latest
    total: int


@dataclass
class Board:
    columns: dict[str, Column]
    waiting: dict[str, list[str]]  # for other tasks
    awaiting_code: Mapping[str, list[str]] | None = None  # in sentences. None on a board that leaves code out.
    stranded: Container[str] = ()  # the tasks whose awaited code was abandoned or reverted

    @property
    def total(self) -> int:
        return sum(column.total for column in self.columns.values())

    def count(self, *states: str) -> int:
        return sum(self.columns[state].total for state in states if state in self.columns)

    @property
    def lanes(self) -> list[list[Column]]:
        """Columns that stand above each other. An empty one shows only where its lane has nothing else."""
        return [
            [self.columns[state] for state in lane if self.count(state)] or [self.columns[lane[-1]]] for lane in _LANES
        ]

    def finished_on(self, member: str, branch: str) -> list[str]:
        """The keys of the latest tasks whose code waits there."""
        tasks = self.columns["unmerged"].tasks if self.count("unmerged") else []
        return [t.key for t in tasks if t.code and (t.code["member"], t.code["branch"]) == (member, branch)]

    def state(self, task: Entry) -> str:
        if task.status == "done":
            return self.finished_state(task.landing)
        awaits_code = task.key in (self.awaiting_code or ())
        state = standing(task.status, task.after, self.waiting, awaits_code=awaits_code).state
        return "blocked" if state == "waiting" and task.key in self.stranded else state

    def finished_state(self, landing: Landing | None) -> str:
        if landing is None or self.awaiting_code is None:
            return "done"
        return "merged" if landing == "merged" else "unmerged"


def build(
    plan: Index,
    entries: list[Entry],
    done_limit: int,
    code: CodeView | None = None,
    admits: Callable[[Entry], bool] | None = None,
) -> Board:
    board = Board({state: Column(state, [], 0) for state in _ALWAYS_SHOWN}, blockers(entries))
    if code:
        board.awaiting_code, board.stranded = code.waits(), code.stranded()
    unfinished = [entry for entry in entries if entry.kind == "task" and entry.is_open]

    def counted_in(state: str) -> Column:
        column = board.columns.setdefault(state, Column(state, [], 0))
        column.total += 1
        return column

    for task in filter(admits, unfinished):
        counted_in(board.state(task)).tasks.append(task)
    admitted = admits and {task.key for task in plan.latest_closed("task", "done", -1) if admits(task)}
    for key, landing in plan.finished_tasks():
        if admitted is None or key in admitted:
            column = counted_in(board.finished_state(landing))
            if column.total <= done_limit and (done := plan.get("task", key)):
                column.tasks.append(done)
    return board
