"""Turns that wait for the model, as files in sessions/. They hold only what may be sent."""

import time
from pathlib import Path

from pydantic import BaseModel, ValidationError

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.session import SESSIONS
from hivemind_helper.curator.excerpt import BUDGET, Passage
from hivemind_helper.store.failures import write_log

_MAX_TRIES = 3
_MAX_WAITING = 20
_MAX_AGE_SECONDS = 86400


class PendingTurn(BaseModel):
    agent: str
    session: str
    root: str
    began: float
    mark: str  # Session.turn_mark, where it is known
    parts: list[Passage]
    commits: list[str]
    tries: int = 0


def add(clone: Clone, turn: PendingTurn) -> None:
    files.replace(clone.path(f"{SESSIONS}/{time.time_ns():020}-{turn.session}.piece"), turn.model_dump_json().encode())
    _give_up(clone, _paths(clone)[:-_MAX_WAITING], "too many are waiting")


def _paths(clone: Clone) -> list[str]:
    return sorted(map(str, Path(clone.path(SESSIONS)).glob("*.piece")))


def oldest(clone: Clone) -> tuple[PendingTurn, list[str]] | None:
    """The oldest turn and its files: the same session's next turns join it as far as one run has room."""
    first, paths = None, []
    for path in _paths(clone):
        turn = _load(clone, path)
        if turn is None or (first and (turn.session, turn.root) != (first.session, first.root)):
            continue
        if first is None:
            first = turn
        elif sum(part.size for part in (*first.parts, *turn.parts)) <= BUDGET:
            first.parts, first.commits = [*first.parts, *turn.parts], turn.commits
        else:
            break
        paths.append(path)
    return (first, paths) if first else None


def _load(clone: Clone, path: str) -> PendingTurn | None:
    try:
        turn = PendingTurn.model_validate_json(files.read_bytes(path))
    except ValidationError:
        _give_up(clone, [path], "its file is damaged")
        return None
    if turn.tries < _MAX_TRIES and files.age(path) < _MAX_AGE_SECONDS:
        return turn
    _give_up(clone, [path], f"it failed {turn.tries} times" if turn.tries >= _MAX_TRIES else "it is over a day old")
    return None


def count_try(clone: Clone, path: str) -> None:
    """Before the call, so that a turn that kills the job is given up too."""
    if turn := _load(clone, path):
        turn.tries += 1
        files.replace(path, turn.model_dump_json().encode())


def remove(paths: list[str]) -> None:
    for path in paths:
        files.remove(path)


def clear(clone: Clone) -> None:
    remove(_paths(clone))


def _give_up(clone: Clone, paths: list[str], why: str) -> None:
    remove(paths)
    for _ in paths:
        write_log(clone, "extract", f"gave up on a turn: {why}")
