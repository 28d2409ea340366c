"""Finding the repository around a directory, without running git."""

import os
from functools import lru_cache

from hivemind_helper.errors import Refusal
from hivemind_helper.plan.operation import MAIN_WORKTREE, Worktree

CODE_CACHE = "code.git"  # in `home`: the host's commits that the user has not fetched


class Clone:
    """One worktree of a clone. All of a clone's worktrees share `home`."""

    def __init__(self, root: str, git_dir: str, common_dir: str) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.home = f"{common_dir}/hivemind"
        self.worktree = MAIN_WORKTREE if git_dir == common_dir else os.path.basename(git_dir)

    def path(self, name: str) -> str:
        return f"{self.home}/{name}"

    @property
    def as_a_writer(self) -> Worktree | None:
        """None for the main worktree."""
        if self.worktree == MAIN_WORKTREE:
            return None
        return {"name": self.worktree, "made": made_at(self, self.worktree)}

    def lasting_files(self) -> list[str]:
        """One of them is among the first to go when the clone is deleted, whatever the order."""
        of_a_repository = "HEAD", "config", "objects", "refs"
        usual = [f"{self.common_dir}/{name}" for name in ("description", "hooks", "info", "logs")]
        usual += map(self.path, ("member.json", "write.lock", "sync.lock", "daemon.lock", "sessions"))
        usual += (self.path(f"store.git/{name}") for name in of_a_repository)
        return [*(f"{self.common_dir}/{name}" for name in of_a_repository), *filter(os.path.exists, usual)]

    def encloses(self, other: "Clone") -> bool:
        return other.root.startswith(self.root.rstrip("/") + "/")

    def relative(self, path: str, cwd: str) -> str | None:
        """The path as the team knows it, or None when it is not one of this worktree's files."""
        real = os.path.realpath(os.path.join(cwd, path))
        inside = real.removeprefix(self.root.rstrip("/") + "/")
        return None if inside == real or inside.split("/")[0] == ".git" else inside

    def resolve(self, typed: str, cwd: str) -> str:
        """A file, folder or glob as teammates' hooks know it: from the repository's root."""
        path = typed.strip()
        only_here = os.path.lexists(os.path.join(cwd, path)) and not os.path.lexists(os.path.join(self.root, path))
        if "\0" in path or not (only_here or path.startswith(("/", "./")) or ".." in path.split("/")):
            return path
        if inside := self.relative(path, cwd):
            return f"{inside}/" if path.endswith("/") else inside
        cause = f"The path {path} is not inside the repository."
        raise Refusal(cause, "Give it from the repository's root.", field="paths")


def made_at(clone: Clone, worktree: str) -> int:
    """For a linked worktree, in milliseconds. Zero once git has removed it."""
    try:  # Git writes this file only once.
        return os.stat(f"{clone.common_dir}/worktrees/{worktree}/commondir").st_mtime_ns // 1_000_000
    except (FileNotFoundError, NotADirectoryError):
        return 0


def _pointer(path: str) -> str:
    """What one of git's one-line files holds, or nothing."""
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return os.fsdecode(file.read()).removeprefix("gitdir:").strip()


def locate(directory: str) -> Clone | None:
    root = os.path.realpath(directory)
    while True:
        git_dir = f"{root}/.git"
        if os.path.isfile(git_dir):  # a linked worktree or a submodule
            git_dir = os.path.join(root, _pointer(git_dir))
        if os.path.isfile(f"{git_dir}/HEAD"):
            git_dir = os.path.realpath(git_dir)
            common = _pointer(f"{git_dir}/commondir")
            return Clone(root, git_dir, os.path.realpath(os.path.join(git_dir, common)) if common else git_dir)
        root, name = os.path.split(root)
        if not name:
            return None


def any_worktree(clone: Clone) -> Clone | None:
    return next(iter(worktrees(clone)), None)


def worktrees(clone: Clone) -> list[Clone]:
    """This one if it still exists, then the main one, then the others."""
    linked = f"{clone.common_dir}/worktrees"
    names = sorted(os.listdir(linked)) if os.path.isdir(linked) else []
    pointers = [os.path.join(linked, name, _pointer(f"{linked}/{name}/gitdir")) for name in names]
    found = [locate(clone.root), locate(os.path.dirname(clone.common_dir))]
    for name, pointer in zip(names, pointers, strict=True):
        # Until git has checked one out and written its index, all its files would look deleted.
        if os.path.isfile(pointer) and os.path.exists(f"{linked}/{name}/index"):
            found.append(_linked(os.path.dirname(pointer), _pointer(pointer), made_at(clone, name)))
    return list({each.root: each for each in found if each and each.common_dir == clone.common_dir}.values())


@lru_cache(maxsize=256)
def _linked(root: str, _git_dir: str, _made: int) -> Clone | None:
    """The daemon lists them several times a second, and so also while git is making one."""
    return locate(root)
