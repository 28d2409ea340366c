"""A worktree's forecast, as the daemon prepares it and hooks read it."""

import zlib
from typing import Literal, TypedDict, cast

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.orders import Order
from hivemind_helper.clone.stamps import forecast_file
from hivemind_helper.code.conflicts.rules import Conflict

# OURS to resolve; THEIRS; or NOBODYS, since nothing says that the other line is ever to be merged.
OURS, THEIRS, NOBODYS = "ours", "theirs", "nobodys"
# "prepare" only serves the steps after it, "ask" is for the user to decide, "offer" is what is asked of the first,
# and "return" leads to a branch that the worktree has left.
StepKind = Literal["prepare", "resolve", "drop", "push", "wait", "ask", "offer", "return"]


class Clash(Conflict):
    whose: str
    purpose: str  # the text of the other's task


class Step(TypedDict):
    kind: StepKind
    id: str  # the same until it has been taken
    why: str
    run: str  # a shell command for the worktree's root. Empty if there is none.


class Proposal(TypedDict):
    """An order that holds for now. It is recorded once an agent has been told of it."""

    order: Order
    # Where only a tie-break puts this line first: the opposite order, and the other's member and line of work.
    opposite: Order | None
    other: list[str]


class Forecast(TypedDict):
    conflicts: list[Clash]
    next: list[Step]
    proposals: list[Proposal]
    awaited: list[list[str]]  # for each line of work that it waits for: its name, then its tasks' keys


def step_of(kind: StepKind, about: object, why: str, run: str = "") -> Step:
    """`about` tells it from a later step of its kind."""
    return {"kind": kind, "id": f"{zlib.crc32(ascii((kind, about)).encode()):08x}", "why": why, "run": run}


def can_be_taken(step: Step) -> bool:
    """Now, and by the agent alone."""
    return step["kind"] == "resolve" or bool(step["run"])


def blank_forecast() -> Forecast:
    return {"conflicts": [], "next": [], "proposals": [], "awaited": []}


def read_forecast(clone: Clone) -> Forecast:
    stored, blank = files.read_json(forecast_file(clone)), blank_forecast()
    return cast(Forecast, stored) if all(type(stored.get(name)) is list for name in blank) else blank
