"""Prisma, labelled by the migrations that came with a change."""

import re
from collections.abc import Iterable

from benchmarks.changes.history import Revision, Score
from hivemind_helper.languages.records import Comparison

_BROKEN_COLUMN = re.compile(
    r'(?:DROP|RENAME) COLUMN "?(\w+)|ALTER COLUMN "?(\w+)"? (?:(?:SET DATA )?TYPE|DROP NOT NULL)'
)
_MAY_BREAK = re.compile(
    r"(?i)DROP (TABLE|COLUMN|NOT NULL|DEFAULT)|RENAME|MODIFY|DATA TYPE|(ADD COLUMN.*|SET) NOT NULL[,;]"
)


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _has_column(comparison: Comparison, table: str, column: str) -> bool:
    """A model is named after its table, and a field after its column, which may start with the table's name."""
    keys = {_plain(change["key"]) for change in comparison.changes if change["breaking"]}
    return bool(keys & {f"{table}.{column}", f"{table}.{column.removeprefix(table)}"})


def _broken_columns(migrations: str) -> set[tuple[str, str]]:
    """Not those that these migrations made themselves, which no earlier schema had."""
    made, broken = set[tuple[str, str]](), set[tuple[str, str]]()
    for verb, table, actions in re.findall(r'(CREATE|ALTER) TABLE "(\w+)"([^;]*)', migrations):
        broken |= {(table, "".join(names)) for names in _BROKEN_COLUMN.findall(actions)} - made
        columns = re.findall(r'(?m)^\s*"(\w+)"' if verb == "CREATE" else r'ADD COLUMN\s+"(\w+)"', actions)
        made |= {(table, column) for column in columns}
    return broken


def measure(history: Iterable[Revision]) -> None:
    """A commit whose new migrations break no column and make nothing required should be quiet."""
    score = Score()
    for revision in history:
        added = sorted(path for source, path in revision.of_kind("sql") if not source)
        if not (text := "".join(revision.after.read(path) or "" for path in added)):
            continue
        comparison = score.compared(revision, "prisma")
        schema = "".join(revision.before.read(path) or "" for path in revision.before.paths if path.endswith(".prisma"))
        for table, column in sorted(_broken_columns(text)):
            if column in schema:  # A migration's scratch column was never in the client.
                score.expect(revision.name, f"{table}.{column}", _has_column(comparison, _plain(table), _plain(column)))
        if not _MAY_BREAK.search(text):
            score.expect_quiet(revision.name, comparison)
    score.report(
        "columns that a migration drops, renames, retypes or makes nullable", "commits whose migrations break nothing"
    )
