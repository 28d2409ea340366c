"""viewer.json: what the person has taken in on the dashboard."""

from collections.abc import Iterable
from typing import Literal

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone

FILE = "viewer.json"
_MAX_MARKS = 200
Sort = Literal["seen", "dismissed"]  # of operations' ids: breaking changes, and lost claims


def marks(clone: Clone, sort: Sort) -> list[str]:
    found = files.read_json(clone.path(FILE)).get(sort)
    return [mark for mark in found if isinstance(mark, str)] if isinstance(found, list) else []


def add_marks(clone: Clone, sort: Sort, new: Iterable[str]) -> None:
    """The caller holds the store's lock."""
    latest = list(dict.fromkeys([*marks(clone, sort), *new]))[-_MAX_MARKS:]
    files.write_json(clone.path(FILE), files.read_json(clone.path(FILE)) | {sort: latest})
