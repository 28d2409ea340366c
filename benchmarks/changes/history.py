"""A project's commits, and the readers' answers for them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from benchmarks import stage
from hivemind_helper.code.diffs import is_generated
from hivemind_helper.code.parser_process import Commit
from hivemind_helper.code.trees import Trees
from hivemind_helper.hive import find_clone
from hivemind_helper.languages.compare.changes import compare
from hivemind_helper.languages.kinds import kind_of
from hivemind_helper.languages.records import Comparison

_TARGET_SECONDS = 0.2


@dataclass
class Revision:
    name: str
    before: Commit
    after: Commit
    files: list[tuple[str, str]]

    def of_kind(self, kind: str) -> list[tuple[str, str]]:
        return [pair for pair in self.files if kind in map(kind_of, pair) and not any(map(is_generated, pair))]


def revisions(checkout: Path, kind: str) -> Iterator[Revision]:
    """Those that change a file of this kind, the latest first, without merges."""
    trees = Trees(find_clone(str(checkout)))
    for row in trees.ask("rev-list", "--no-merges", "--min-parents=1", "--parents", "HEAD").splitlines():
        commit, parent = row.split()
        files = [(each.source, each.path) for each in trees.changed(parent, commit)]
        revision = Revision(commit[:8], Commit(trees, parent), Commit(trees, commit), files)
        if revision.of_kind(kind):
            yield revision


@dataclass
class Score:
    expected: int = 0
    missed: int = 0
    quiet: int = 0
    alarms: int = 0
    files: int = 0
    unread: int = 0
    seconds: list[float] = field(default_factory=list)

    def compared(self, revision: Revision, kind: str) -> Comparison:
        """Times each file by itself too, once its reader is loaded."""
        files = revision.of_kind(kind)
        comparison = compare(revision.before, revision.after, files)
        for pair in files[:5]:
            start = time.process_time()
            compare(revision.before, revision.after, [pair])
            self.seconds.append(time.process_time() - start)
            if self.seconds[-1] >= _TARGET_SECONDS:
                print(f"slow {revision.name} {pair[1] or pair[0]} {self.seconds[-1]:.2f} s")
        self.files, self.unread = self.files + len(files), self.unread + len(comparison.unread)
        for path in comparison.unread:
            print(f"unread {revision.name} {path}")
        return comparison

    def expect(self, where: str, what: str, is_found: bool) -> None:
        self.expected += 1
        if not is_found:
            self.missed += 1
            print(f"missed {where} {what}")

    def expect_quiet(self, where: str, comparison: Comparison) -> None:
        self.quiet += 1
        if alarms := [change for change in comparison.changes if change["breaking"]]:
            self.alarms += 1
            print(f"alarm {where} {' '.join(str(value) for value in alarms[0].values())}")

    def report(self, breaks: str, quiet: str) -> None:
        found = self.expected - self.missed
        for what, count, total, target, met in (
            (f"Found: {breaks}", found, self.expected, "≥ 95%", found >= 0.95 * self.expected),
            (f"Alarms: {quiet}", self.alarms, self.quiet, "≤ 2%", self.alarms <= 0.02 * self.quiet),
        ):
            if total:
                stage.report(what, f"{count} of {total}, {count / total:.1%}", target, met)
        if self.seconds:
            figure = f"median {median(self.seconds) * 1000:.0f} ms, slowest {max(self.seconds) * 1000:.0f} ms"
            stage.report("Processor time for one changed file", figure, "< 200 ms", max(self.seconds) < _TARGET_SECONDS)
            print(f"Unread: {self.unread} of {self.files} changed files")
