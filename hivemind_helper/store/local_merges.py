"""What this clone's own default branch has done to ties that the host's lacks. It never leaves the clone."""

from typing import TypedDict

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.plan.operation import Landing

_FILE = "merges.json"
_HAD_WORKTREES = "had-worktrees"


class LocalMerge(TypedDict):
    landing: Landing  # merged or reverted
    commit: str
    into: str
    at: int


def read(clone: Clone) -> dict[str, LocalMerge]:
    """By version. What is damaged is found again."""
    stored = files.read_json(clone.path(_FILE)).items()
    return {id_: e for id_, e in stored if isinstance(e, dict) and e.keys() >= LocalMerge.__required_keys__}  # type: ignore[misc]


def update(clone: Clone, changes: dict[str, LocalMerge | None]) -> None:
    """None removes one. It needs the store's lock."""
    merges = {id_: merge for id_, merge in {**read(clone), **changes}.items() if merge}
    files.write_json(clone.path(_FILE), merges)


def note_worktrees(clone: Clone, has_several: bool, is_all_pushed: bool) -> None:
    """The last one may be merged and removed between two looks."""
    if has_several and not files.modified(clone.path(_HAD_WORKTREES)):
        files.touch(clone.path(_HAD_WORKTREES))
    elif is_all_pushed and not has_several:
        files.remove(clone.path(_HAD_WORKTREES))


def are_possible(clone: Clone) -> bool:
    """For a clone that has a remote, and only one worktree now."""
    return bool(files.modified(clone.path(_HAD_WORKTREES)) or read(clone))


def stamp(clone: Clone) -> float:
    return files.modified(clone.path(_FILE))
