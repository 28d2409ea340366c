"""Who is waiting for what: in this clone by the locks that they hold, and in others by their presence."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.session import LIVE_SECONDS, recent_sessions
from hivemind_helper.plan.operation import encode
from hivemind_helper.plan.waits import Wait

FOLDER = "waits"
_MAX_SHARED = 50


@contextmanager
def announced(clone: Clone, session: str, wait: Wait) -> Iterator[None]:
    """For as long as this process waits, however it ends. `session` is empty for a person's command."""
    with ExitStack() as stack:
        with suppress(OSError):  # In a sandbox it waits unannounced.
            files.make_folder(clone.path(FOLDER))
            path = clone.path(f"{FOLDER}/{os.urandom(6).hex()}")
            lock = stack.enter_context(files.locked(path, patience=1))
            stack.callback(files.remove, path)
            os.pwrite(lock, encode({"worktree": clone.worktree, "session": session, "wait": wait}).encode(), 0)
        yield


def stamp(clone: Clone) -> list[tuple[str, int]]:
    """Differs when a wait has begun or ended. The folder's own time would not show the words that come last."""
    with suppress(OSError), os.scandir(clone.path(FOLDER)) as found:
        return sorted((each.name, each.stat().st_size) for each in found)
    return []


def here(clone: Clone) -> dict[str, Wait]:
    """By worktree, where everyone in it waits."""
    folder, waiting = clone.path(FOLDER), list[dict[str, Any]]()
    for path in (f"{folder}/{name}" for name in (sorted(os.listdir(folder)) if os.path.isdir(folder) else ())):
        if files.is_locked(path):
            waiting += filter(None, [files.read_json(path)])
        elif files.age(path) > LIVE_SECONDS:
            with suppress(OSError):
                files.remove(path)
    sessions = [each for each, _ in recent_sessions(clone, LIVE_SECONDS) if not each.ended] if waiting else []
    busy = {each.worktree for each in sessions if all(each.name != one["session"] for one in waiting)}
    return {one["worktree"]: one["wait"] for one in waiting[:_MAX_SHARED] if one["worktree"] not in busy}
