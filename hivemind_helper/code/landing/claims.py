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
    if (seen := files.read_json(work.clone.path(_WORK))).pop(key, None):
        _keep(work.clone, _WORK, seen)


def start_of(work: RepoSnapshot, key: str) -> str:
    return work.trees.commit(str(files.read_json(work.clone.path(_STARTS)).get(key, "")))


def has_commits_for(work: RepoSnapshot, key: str, line: Line) -> bool:
    """Made since the claim. Those that a merge has brought, as of a prerequisite, do not count."""
    start = start_of(work, key)

    def ask_git() -> bool:
        since = work.trees.rev_list([line.head], [*filter(None, (start, line.base))])
        return bool(since) and (line.made_here is None or not line.made_here.isdisjoint(since))

    return line.recall(("has commits since", start), ask_git)


def note_work(work: RepoSnapshot, keys: list[str], line: Line) -> None:
    before, seen = files.read_json(work.clone.path(_WORK)), [line.branch, line.head, line.base]
    if new := {key: seen for key in keys if before.get(key) != seen and has_commits_for(work, key, line)}:
        _keep(work.clone, _WORK, before | new)


def last_work(work: RepoSnapshot, key: str) -> Line | None:
    """If it had commits for its latest claim, and git still has them."""
    match files.read_json(work.clone.path(_WORK)).get(key):
        case [str(branch), str(head), str(base)] if work.trees.commit(head):
            return work.at_commit(branch, head, base)
    return None


def _keep(clone: Clone, name: str, by_task: dict[str, object]) -> None:
    files.write_json(clone.path(name), dict(list(by_task.items())[-_MAX_CLAIMS:]))
