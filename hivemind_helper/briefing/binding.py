"""Which clones a session works with. Its plan stays the same wherever its shell goes.

A session that starts outside any clone, or in an editor with several, takes the plan of the clone that it last edited.
"""

import os
import re
from contextlib import suppress

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.clone.pulse import is_awake, read_pulse
from hivemind_helper.clone.session import KEEP_SECONDS, binding_file, safe_name
from hivemind_helper.clone.settings import Settings

_MAX_CLONES = 8


class Binding:
    def __init__(self, session: str) -> None:
        self._path = binding_file(safe_name(session)) if session else ""
        self._stored: dict[str, object] = {}
        with suppress(OSError):
            self._stored = files.read_json(self._path)
        listed = self._stored.get("roots")
        roots = [str(root) for root in listed] if isinstance(listed, list) else []
        self.clones = [clone for clone in map(locate, roots) if clone and clone.root in roots]  # the plan's is first
        self._before = list(self.clones)
        self._settled = bool(self._stored.get("settled") and self.clones and self.clones[0].root == roots[0])
        self._visited = str(self._stored.get("visited") or "")  # a clone that only the shell has been in

    def start_in(self, folders: list[str]) -> None:
        self.clones, self._visited = [], ""
        for clone in filter(None, map(locate, folders)):
            self._join(clone, *_superprojects(clone))
        self._settled = len(folders) == len(self.clones) == 1

    def follow(self, folder: str) -> None:
        """The shell is now there."""
        here = locate(folder) if folder else None
        if self._visited and not _is_inside(here, self._visited):
            self.clones = [clone for clone in self.clones if clone.root != self._visited or is_awake(clone)]
            self._visited = ""
        if here and not self._has(here):
            self._enter(here)
        if not self._settled and self.clones[1:]:
            self.clones.sort(key=lambda clone: not is_awake(clone))

    @property
    def is_in_another_worktree(self) -> bool:
        """Than the session was at its own last step."""
        pairs = zip(self._before[:1], self.clones, strict=False)
        return any(before.home == now.home and before.root != now.root for before, now in pairs)

    def _has(self, clone: Clone) -> bool:
        return any(clone.root == known.root for known in self.clones)

    def _enter(self, here: Clone) -> None:
        if self.clones and _are_of_one_team(here, self.clones[0]):
            self.clones[0] = here
        elif self._settled:
            self._yield_to_project_inside(here)
        elif not any(map(is_awake, self.clones)) and not any(map(self._has, _superprojects(here))):
            project = [here, *_superprojects(here)][-1]
            self.clones, self._visited = [project, *self.clones][:_MAX_CLONES], project.root

    def _yield_to_project_inside(self, inner: Clone) -> None:
        """A repository around others, such as a home with its dotfiles, is only a parent folder."""
        outer = self.clones[0]
        if outer.encloses(inner) and not _is_submodule(inner) and not is_awake(outer) and is_awake(inner):
            self.clones, self._settled = [inner], False

    def holders(self, paths: list[str], cwd: str) -> dict[str, str]:
        """For each edited file, the root of the clone that it counts for. Those clones join the session."""
        folders = {path: os.path.dirname(os.path.realpath(os.path.join(cwd, path))) for path in paths}
        found = {folder: self._counted_for(locate(folder)) for folder in set(folders.values())}
        holders = {path: clone for path, folder in folders.items() if (clone := found[folder])}
        for clone in filter(None, found.values()):
            if self._settled:
                self._yield_to_project_inside(clone)
            self._visited = "" if clone.root == self._visited else self._visited
        self._join(*holders.values())
        if not self._settled and (last := next(filter(is_awake, reversed(holders.values())), None)):
            self.clones.sort(key=lambda clone: clone.root != last.root)
        return {path: clone.root for path, clone in holders.items()}

    def _counted_for(self, holder: Clone | None) -> Clone | None:
        """A repository with no plan of its own is part of the project around it."""
        if holder is None or any(holder.root == clone.root for clone in self.clones[:1]) or is_awake(holder):
            return holder
        around = [clone for clone in (*self.clones, *_superprojects(holder)) if clone.encloses(holder)]
        is_foreign = self._settled and not (around and not _is_submodule(holder))
        return next(filter(is_awake, around), None if is_foreign else [holder, *_superprojects(holder)][-1])

    def _join(self, *clones: Clone) -> None:
        self.clones = list({clone.root: clone for clone in (*self.clones, *clones)}.values())
        del self.clones[1 : 1 - _MAX_CLONES]

    def save(self, *, only_joined: bool = False) -> None:
        """A subagent brings clones into the session, and leaves its parent's plan as it is."""
        clones, settled = self.clones, self._settled
        if only_joined and self._before:
            known = {clone.root for clone in self._before}
            joined = [c for c in clones if c.root not in known and not _are_of_one_team(c, self._before[0])]
            clones, settled = [*self._before, *joined][:_MAX_CLONES], bool(self._stored.get("settled"))
        # Another worktree shares the session's record, and is visited only for an edit.
        roots = [clone.root for clone in clones if clone is clones[0] or clone.home != clones[0].home]
        record = {"roots": roots, "settled": settled, "visited": self._visited}
        is_stored = record == self._stored and files.age(self._path) < KEEP_SECONDS / 2
        if not self._path or is_stored or not (roots or self._stored):
            return
        with suppress(OSError):  # The session then goes by its shell's folder.
            files.make_room(os.path.dirname(self._path), KEEP_SECONDS)
            files.write_json(self._path, record)


def plan_clone(session: str, folder: str) -> Clone | None:
    binding = Binding(session)
    if not binding.clones:
        binding.start_in([folder])
    binding.follow(folder)
    return next(iter(binding.clones), None)


def _is_inside(clone: Clone | None, root: str) -> bool:
    """Whether it is the project at that root, or one of its submodules."""
    return clone is not None and any(each.root == root for each in (clone, *_superprojects(clone)))


def _is_submodule(clone: Clone) -> bool:
    outer = locate(os.path.dirname(clone.root))
    if outer is None or outer.root == clone.root:
        return False
    path = re.escape(os.path.relpath(clone.root, outer.root))
    return bool(re.search(rf'(?m)^\s*path\s*=\s*"?{path}"?\s*$', files.read_text(f"{outer.root}/.gitmodules")))


def _superprojects(clone: Clone) -> list[Clone]:
    """Of a submodule, from the inside out, as far as the first repository with a plan."""
    outer = locate(os.path.dirname(clone.root)) if _is_submodule(clone) and not is_awake(clone) else None
    return [outer, *_superprojects(outer)] if outer else []


def _are_of_one_team(one: Clone, other: Clone) -> bool:
    def url(clone: Clone) -> list[str]:
        pulse = read_pulse(clone) if is_awake(clone) else None
        remote = re.escape((pulse.settings if pulse else Settings({})).remote)
        config = files.read_text(f"{clone.common_dir}/config")
        return re.findall(rf'\[remote "{remote}"\][^\[]*?\burl\s*=\s*(.+)', config)[:1]

    return one.home == other.home or url(one) == url(other) != []
