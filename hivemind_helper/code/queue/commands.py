"""The git commands that hivemind prints. None needs a terminal, discards work or forces a push."""

import shlex
from collections.abc import Sequence

from hivemind_helper.code.conflicts.rules import Rival
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.uncommitted import looks_private
from hivemind_helper.plan.text import clean
from hivemind_helper.plan.wording import local_ref

_MAX_BYTES = 1500


def _printable(command: str) -> str:
    """Empty if a name in it would have to be changed to be shown."""
    return command if clean(command) == command and len(command.encode(errors="replace")) <= _MAX_BYTES else ""


def merge(work: RepoSnapshot, who: Rival, local: Line | None = None, superseded: Sequence[str] = ()) -> str:
    """Of that line or default branch, which is `local` if it is this clone's. Empty if there is no way to get it.

    It has the `superseded` commits in another form, as after a squash. A made-up commit then tells git so, and what
    was resolved against those does not conflict again.
    """
    ref = local_ref(local.branch, local.worktree) if local else who.get("ref", "")
    if not (ref or who["fetch"]):
        return ""
    fetch, source = ("", ref) if ref else (f"git fetch {who['fetch']} && ", "FETCH_HEAD")
    options = "--no-edit --ff" if dict(work.store.git_config).get("merge.ff") == "only" else "--no-edit"
    if superseded:
        parents = " ".join(f"-p {commit[:12]}" for commit in superseded)
        options += " -m 'Catch up with rewritten commits'"
        source = f"$(git commit-tree {parents} -p {source} -m 'Same work, rewritten' {source}'^{{tree}}')"
    return _printable(f"{fetch}git merge {options} {source}")


def commit(line: Line, contested: Sequence[str]) -> str:
    """Of new files, it takes those that an agent wrote, and those that a merge would have to overwrite."""
    untracked = (path for path, is_untracked in line.uncommitted.items() if is_untracked)
    new = sorted(e for e in untracked if (e not in line.strays or e in contested) and not looks_private(e))
    add = f"git --literal-pathspecs add -- {shlex.join(new)} && " if new else ""
    return _printable(f"{add}git commit --all --message 'Work in progress'")


def push(work: RepoSnapshot, line: Line, pushed: Line | None) -> str:
    """`pushed` is the host's copy. Empty where a person must decide: on no branch, the default or a rewritten one."""
    config, is_rewritten = dict(work.store.git_config), pushed and not work.trees.is_ancestor(pushed.head, line.head)
    if line.branch in ("", work.trunk.branch) or is_rewritten:
        return ""
    if pushed and pushed.tip:
        return _printable(f"git push {shlex.join([pushed.tip.remote, f'HEAD:refs/heads/{pushed.branch}'])}")
    remote = config.get(f"branch.{line.branch}.pushremote") or config.get("remote.pushdefault")
    return _printable(f"git push --set-upstream {shlex.quote(remote or work.trunk.source.remote)} HEAD")


def revert(line: Line, base: str, commit: str) -> str:
    """Takes out what the line has of another, from `base` up to that commit. The latest goes first."""
    theirs = {commit, *line.trees.rev_list([commit], [base])}
    own_history = [entry for entry in line.log if entry.commit in line.first_parents]
    brought = [
        entry.commit[:12]
        for entry in own_history
        if (entry.commit in theirs and not entry.parents[1:])
        or (entry.commit not in theirs and not theirs.isdisjoint(entry.parents[1:]))
    ]
    return _printable(f"git revert --no-edit --mainline 1 {' '.join(brought)}") if brought else ""
