"""Prisma, labelled by the migrations that came with a change, and OpenAPI, labelled by oasdiff."""

import json
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from benchmarks.changes.history import Revision, Score
from hivemind_helper.interfaces.comparison import compare
from hivemind_helper.interfaces.records import Comparison

_BROKEN_COLUMN = re.compile(r'(?:DROP|RENAME) COLUMN "?(\w+)|ALTER COLUMN "?(\w+)"? (?:SET DATA )?TYPE')
# The rules of oasdiff that are about removed, retyped or newly required things, not about bounds or deprecation.
_IN_SCOPE = re.compile(r"-(removed|type-changed|became-(required|optional|nullable))|new-required")
_OUT_OF_SCOPE = re.compile(r"m(in|ax)|pattern|header|media-type|security|sunset|deprecated|extensible|operation-id|tag")


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _has_column(comparison: Comparison, table: str, column: str) -> bool:
    """A model is named after its table, and a field after its column, which may start with the table's name."""
    keys = {_plain(change["key"]) for change in comparison.changes if change["breaking"]}
    return bool(keys & {f"{table}.{column}", f"{table}.{column.removeprefix(table)}"})


def measure_prisma(history: Iterable[Revision]) -> None:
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


class _OneFile:
    paths = ("openapi.yaml",)

    def __init__(self, file: Path) -> None:
        self._text = file.read_text(encoding="utf-8")

    def read(self, path: str) -> str | None:
        return self._text if path in self.paths else None

    def containing(self, word: str) -> list[str]:
        return []


def measure_openapi(checkout: Path) -> None:
    """Each of oasdiff's own pairs of files, in both directions."""
    score = Score()
    for base in sorted(checkout.glob("data/checker/*_base.yaml")):
        revised = base.with_name(base.name.replace("_base", "_revision"))
        for old, new in ((base, revised), (revised, base)) if revised.exists() else ():
            answer = subprocess.run(
                ["oasdiff", "breaking", "--format=json", old, new], capture_output=True, check=False
            )
            if answer.returncode:
                continue
            rules = sorted({finding["id"] for finding in json.loads(answer.stdout or "[]")})
            comparison = compare(_OneFile(old), _OneFile(new), [("openapi.yaml", "openapi.yaml")])
            if not rules:
                score.expect_quiet(old.name, comparison)
            elif any(_IN_SCOPE.search(rule) and not _OUT_OF_SCOPE.search(rule) for rule in rules):
                score.expect(old.name, " ".join(rules), any(change["breaking"] for change in comparison.changes))
    score.report("pairs that remove, retype or require", "pairs that break nothing")
