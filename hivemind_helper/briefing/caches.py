"""Reading what the store has prepared."""

import json

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import CHANGES, STATE
from hivemind_helper.store.records import News, State


def read_state(clone: Clone) -> State:
    """Raises when the file is damaged, and the hook then asks for a rebuild."""
    state: State = json.loads(files.read_bytes(clone.path(STATE)))
    return state


def read_changes(clone: Clone, offsets: list[int], start: int, end: int) -> dict[int, News]:
    """The changes at these offsets and from `start` to `end`, by offset."""
    changes: dict[int, News] = {}
    if not offsets and start >= end:
        return changes
    with open(clone.path(CHANGES), "rb") as file:
        for offset in sorted(offsets):
            file.seek(offset)
            changes[offset] = json.loads(file.readline())
        file.seek(start)
        while start < end:
            line = file.readline()
            changes[start] = json.loads(line)
            start += len(line)
    return changes
