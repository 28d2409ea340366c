"""Prisma, labelled by the migrations that came with a change."""

import re
from collections.abc import Iterable

from benchmarks.changes.history import Revision, Score
from hivemind_helper.interfaces.records import Comparison

_BROKEN_COLUMN = re.compile(r'(?:DROP|RENAME) COLUMN "?(\w+)|ALTER COLUMN "?(\w+)"? (?:SET DATA )?TYPE')


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _has_column(comparison: Comparison, table: str, column: str) -> bool:
    """A model is named after its table, and a field after its column, which may start with the table's name."""
    keys = {_plain(change["key"]) for change in comparison.changes if change["breaking"]}
    return bool(keys & {f"{table}.{column}", f"{table}.{column.removeprefix(table)}"})


def measure(history: Iterable[Revision]) -> None:
    """A commit whose new migrations break no column and make nothing required should be quiet."""
    score = Score()
    for revision in history:
        added = [path for source, path in revision.of_kind("sql") if not source]
        if not (text := "".join(revision.after.read(path) or "" for path in added)):
            continue
        comparison = score.compared(revision, "prisma")
        altered = re.findall(r'ALTER TABLE "(\w+)"([^;]*)', text)
        broken = {(table, "".join(names)) for table, actions in altered for names in _BROKEN_COLUMN.findall(actions)}
        for table, column in sorted(broken):
            score.expect(revision.name, f"{table}.{column}", _has_column(comparison, _plain(table), _plain(column)))
        if not re.search(r"(?i)DROP (TABLE|COLUMN)|RENAME|MODIFY|DATA TYPE|(ADD COLUMN.*|SET) NOT NULL[,;]", text):
            score.expect_quiet(revision.name, comparison)
    score.report("columns that a migration drops, renames or retypes", "commits whose migrations break nothing")
