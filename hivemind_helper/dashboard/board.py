"""Tasks by state."""

from dataclasses import dataclass

from hivemind_helper.plan.entry import Entry, blockers
from hivemind_helper.plan.readiness import standing
from hivemind_helper.store.index import Index


@dataclass
class Column:
    state: str
    tasks: list[Entry]  # of the done ones, only the latest
    total: int


@dataclass
class Board:
    columns: dict[str, Column]
    waiting: dict[str, list[str]]

    @property
    def total(self) -> int:
        return sum(column.total for column in self.columns.values())

    def state(self, task: Entry) -> str:
        return standing(task.status, task.after, self.waiting).state


def build(plan: Index, entries: list[Entry], done_limit: int) -> Board:
    board = Board({}, blockers(entries))
    for state in ("ready", "blocked", "doing"):
        tasks = [entry for entry in entries if entry.kind == "task" and board.state(entry) == state]
        board.columns[state] = Column(state, tasks, len(tasks))
    board.columns["done"] = Column("done", *plan.closed("task", "done", done_limit))
    return board
