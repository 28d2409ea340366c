"""What a typed path or name stands for in this clone and this team."""

import os
from collections.abc import Sequence

from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.local.clone import Clone
from hivemind_helper.plan.member import person_of, slug
from hivemind_helper.views.team import members


def paths(clone: Clone, typed: Sequence[str] | None, cwd: str) -> list[str] | None:
    """Paths as teammates' hooks know them: from the repository's root."""
    return None if typed is None else [_path(clone, path.strip(), cwd) for path in typed]


def _path(clone: Clone, path: str, cwd: str) -> str:
    only_here = os.path.lexists(os.path.join(cwd, path)) and not os.path.lexists(os.path.join(clone.root, path))
    if "\0" in path or not (only_here or path.startswith(("/", "./", "../"))):
        return path
    if inside := clone.relative(path, cwd):
        return inside + "/" * path.endswith("/")
    raise Refusal(
        f"The path {path} is not inside the repository.", "Give it from the repository's root.", field="paths"
    )


def person(hive: Hive, typed: str | None) -> str | None:
    """A first name is enough where only one person has it. An unknown name is kept: they may join later."""
    if not typed:
        return typed
    name = person_of(slug(typed))
    people = sorted({person_of(member) for member in hive.read(lambda plan: members(hive.clone, plan))})
    matches = [name] if name in people else [other for other in people if f"-{name}-" in f"-{other}-"]
    if len(matches) > 1:
        raise Refusal(f"More than one person is called {name}.", f"Pick one of: {', '.join(matches)}.", field="to")
    if not matches:
        hive.warnings.append(f"Nobody of that name has joined yet. The team: {', '.join(people[:30])}.")
    return matches[0] if matches else typed
