"""The git commands that hivemind prints. None needs a terminal, discards work or forces a push."""

import shlex
from collections.abc import Container, Sequence
from itertools import count

from hivemind_helper.code.conflicts.rules import Rival
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.uncommitted import looks_private
from hivemind_helper.plan.member import slug
from hivemind_helper.plan.text import clean
from hivemind_helper.plan.wording import local_ref

_MAX_BYTES = 800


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


def commit(line: Line, contested: Container[str]) -> str:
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


def switch(branch: str) -> str:
    return "" if branch.startswith("-") else _printable(f"git switch {shlex.quote(branch)}")


def branch_off(work: RepoSnapshot, task: str) -> str:
    """To a new branch, with whatever is uncommitted."""
    stem = f"work/{slug(task)[:60]}" if task else "work/next"
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    name = next(name for name in names if name not in work.branches and name not in work.trunk.listing.heads)
    return _printable(f"git switch --create {shlex.quote(name)}")
