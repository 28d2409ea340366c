"""What this clone remembers of the tasks that it has claimed, since git forgets a removed worktree."""

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.code.lines import Line, RepoSnapshot

_STARTS = "claims.json"  # the commit that each task was claimed at
_WORK = "work.json"  # the branch, head and base that each was last seen with
_MAX_CLAIMS = 100


def note_claim(work: RepoSnapshot, key: str) -> None:
    starts = files.read_json(work.clone.path(_STARTS))
    starts.setdefault(key, work.trees.commit("HEAD"))
    _keep(work.clone, _STARTS, starts)


def start_of(work: RepoSnapshot, key: str) -> str:
    return work.trees.commit(str(files.read_json(work.clone.path(_STARTS)).get(key, "")))


def note_work(clone: Clone, keys: list[str], line: Line) -> None:
    before, now = files.read_json(clone.path(_WORK)), {key: [line.branch, line.head, line.base] for key in keys}
    if before | now != before:
        _keep(clone, _WORK, before | now)


def last_work(work: RepoSnapshot, key: str) -> Line | None:
    """If it had commits since the claim, and git still has them."""
    match files.read_json(work.clone.path(_WORK)).get(key):
        case [str(branch), str(head), str(base)] if work.trees.commit(head) not in ("", start_of(work, key)):
            return work.at_commit(branch, head, base)
    return None


def _keep(clone: Clone, name: str, by_task: dict[str, object]) -> None:
    files.write_json(clone.path(name), dict(list(by_task.items())[-_MAX_CLAIMS:]))
