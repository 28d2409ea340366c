"""For programs that resolve a typed path or name themselves. The verbs of `Hive` do it for theirs."""

from collections.abc import Sequence

from hivemind_helper.hive import Hive
from hivemind_helper.local.clone import Clone


def paths(clone: Clone, typed: Sequence[str] | None, cwd: str) -> list[str] | None:
    return None if typed is None else [clone.resolve(path, cwd) for path in typed]


def person(hive: Hive, typed: str | None) -> str | None:
    return hive.person(typed)
