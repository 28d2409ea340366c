"""Which clones a session works with. Its plan stays the same wherever its shell goes.

A session that starts outside any clone, or in an editor with several, takes the plan of the clone that it last edited.
"""

import os
import re
from contextlib import suppress

from hivemind_helper.local import files
from hivemind_helper.local.clone import Clone, locate
from hivemind_helper.local.pulse import is_awake
from hivemind_helper.local.session import binding_file, safe_name

_MAX_CLONES = 8
_KEEP_SECONDS = 14 * 86400


class Binding:
    def __init__(self, session: str) -> None:
        self._path = binding_file(safe_name(session)) if session else ""
        self._stored: dict[str, object] = {}
        with suppress(OSError):
            self._stored = files.read_json(self._path)
        listed = self._stored.get("roots")
        roots = [str(root) for root in listed] if isinstance(listed, list) else []
        self.clones = [clone for clone in map(locate, roots) if clone and clone.root in roots]  # the plan's is first
        self._settled = bool(self._stored.get("settled") and self.clones and self.clones[0].root == roots[0])

    def start_in(self, folders: list[str]) -> None:
        found = [clone for clone in map(locate, folders) if clone]
        self.clones = []
        for clone in found:
            self._join(*_superproject_with_a_plan(clone), clone)
        self._settled = len(folders) == len(found) == 1
        self._put_a_plan_first()

    def follow(self, folder: str) -> None:
        """The shell is now there."""
        self._put_a_plan_first()
        here = locate(folder) if folder else None
        if here is None or any(here.root == clone.root for clone in self.clones):
            return
        if not self.clones:
            self._join(*_superproject_with_a_plan(here), here)
        elif _are_of_one_repository(here, self.clones[0]):
            self.clones[0] = here
        elif not is_awake(self.clones[0]) and (not self._settled or (_holds(self.clones[0], here) and is_awake(here))):
            self.clones.insert(0, here)
            del self.clones[_MAX_CLONES:]
            self._settled = False

    def holders(self, paths: list[str], cwd: str) -> dict[str, str]:
        """For each edited file, the root of the clone that it counts for. Those clones join the session."""
        folders = {path: os.path.dirname(os.path.realpath(os.path.join(cwd, path))) for path in paths}
        found = {folder: self._counted_for(locate(folder)) for folder in set(folders.values())}
        holders = {path: clone for path, folder in folders.items() if (clone := found[folder])}
        self._join(*holders.values())
        if not self._settled and (last := next(filter(is_awake, reversed(holders.values())), None)):
            self.clones.sort(key=lambda clone: clone.root != last.root)
        return {path: clone.root for path, clone in holders.items()}

    def _counted_for(self, holder: Clone | None) -> Clone | None:
        """A repository with no plan of its own is part of the project around it."""
        if holder is None or any(holder.root == clone.root for clone in self.clones[:1]) or is_awake(holder):
            return holder
        around = [clone for clone in self.clones if _holds(clone, holder) and is_awake(clone)]
        return next(iter([*around, *_superproject_with_a_plan(holder)]), None if self._settled else holder)

    def _join(self, *clones: Clone) -> None:
        self.clones = list({clone.root: clone for clone in (*self.clones, *clones)}.values())
        del self.clones[1 : 1 - _MAX_CLONES]

    def _put_a_plan_first(self) -> None:
        if not self._settled and self.clones[1:]:
            self.clones.sort(key=lambda clone: not is_awake(clone))

    def save(self) -> None:
        # Another worktree shares the session's record, and is visited only for an edit.
        kept = [clone for clone in self.clones if clone is self.clones[0] or clone.home != self.clones[0].home]
        record = {"roots": [clone.root for clone in kept], "settled": self._settled}
        is_stored = record == self._stored and files.age(self._path) < _KEEP_SECONDS / 2
        if not self._path or is_stored or not (kept or self._stored):
            return
        with suppress(OSError):  # The session then goes by its shell's folder.
            files.make_room(os.path.dirname(self._path), _KEEP_SECONDS)
            files.write_json(self._path, record)


def plan_clone(session: str, folder: str) -> Clone | None:
    binding = Binding(session)
    binding.follow(folder)
    return next(iter(binding.clones), None)


def _holds(outer: Clone, inner: Clone) -> bool:
    return inner.root.startswith(outer.root.rstrip("/") + "/")


def _superproject_with_a_plan(clone: Clone) -> list[Clone]:
    """Nothing, unless the clone is a submodule without a plan."""
    outer = locate(os.path.dirname(clone.root)) if "/modules/" in clone.git_dir and not is_awake(clone) else None
    return [] if outer is None else [outer] if is_awake(outer) else _superproject_with_a_plan(outer)


def _are_of_one_repository(one: Clone, other: Clone) -> bool:
    def urls(clone: Clone) -> list[str]:
        return re.findall(r'\[remote "[^\[]*?\burl\s*=\s*(\S+)', files.read_text(f"{clone.common_dir}/config"))

    return one.home == other.home or urls(one)[:1] == urls(other)[:1] != []
