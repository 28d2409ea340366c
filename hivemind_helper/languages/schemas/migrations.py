"""Which SQL files make up one schema, and the order in which they run."""

import posixpath
import re
from collections.abc import Iterable

from hivemind_helper.languages.kinds import kind_of
from hivemind_helper.languages.limits import text_or_empty
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.schemas.way_back import is_way_back

_NUMBERED = re.compile(r"[Vv]?\d|B\d.*__")  # Flyway's `B5__` is a baseline, which stands for the migrations up to it.


class Migrations:
    """Those of one snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._paths = [path for path in snapshot.paths if path.endswith(".sql")]
        self._sqitch_steps: dict[str, int] = {}  # Its scripts have no numbers: a plan lists them.
        for plan in (path for path in snapshot.paths if posixpath.basename(path) == "sqitch.plan"):
            for step, name in enumerate(re.findall(r"(?m)^\w\S*", text_or_empty(snapshot, plan))):
                self._sqitch_steps[posixpath.join(posixpath.dirname(plan), "deploy", f"{name}.sql")] = step

    def goes_forward(self, path: str) -> bool:
        return bool(kind_of(path)) and not is_way_back(path, self._paths)

    def folder(self, path: str) -> str:
        """That of its migrations, with a slash. Nothing if it is not one."""
        if path in self._sqitch_steps:
            return f"./{path.rpartition('deploy/')[0]}deploy/"
        *folders, name = path.split("/")
        if folders and _NUMBERED.match(folders[-1]):
            return posixpath.join(".", *folders[:-1], "")
        return posixpath.join(".", *folders, "") if _NUMBERED.match(name) else ""

    def within(self, folders: set[str]) -> set[str]:
        return {path for path in self._paths if self.folder(path) in folders and self.goes_forward(path)}

    def in_order(self, paths: Iterable[str]) -> list[str]:
        def rank(path: str) -> tuple[int, str]:
            # A baseline runs after the migration of its number.
            as_migration = re.sub(r"\bB(\d[\d._]*?)__", r"V\1__~", path)
            return self._sqitch_steps.get(path, 0), re.sub(r"\d+", lambda number: number[0].zfill(20), as_migration)

        return sorted(paths, key=rank)
