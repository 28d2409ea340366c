"""The steps that put a line of work within others' reach: a commit, and a push."""

from collections.abc import Collection, Iterator
from functools import cached_property

from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.merging import git_can_merge
from hivemind_helper.code.queue import commands
from hivemind_helper.code.queue.places import Place
from hivemind_helper.code.queue.records import Step, step_of
from hivemind_helper.code.queue.wording import files_named

_MAX_MERGES = 10  # of a line's unpushed ones, that are searched for a resolved conflict
_FOR_THE_USER = "Whether to push here is for your user to say."


class HandOver:
    def __init__(self, work: RepoSnapshot, line: Line, place: Place) -> None:
        self._work, self._line, self._place = work, line, place

    @cached_property
    def pushed(self) -> Line | None:
        """The host's copy of it. Under another name, one with no commit from here is a branch that it builds on."""
        line, other_name = self._line, self._place.footprint.get("on_host") if self._place.footprint else None
        related = [
            each
            for each in self._work.pushed
            if each.branch in (line.branch, other_name)
            and each.branch != self._work.trunk.branch
            and not each.origins.isdisjoint(line.origins)
        ]
        namesakes = [each for each in related if each.branch == line.branch]
        renamed = (each for each in related if not each.by_commit.keys().isdisjoint(line.made_here or ()))
        return namesakes[0] if namesakes else next(renamed, None)

    def commit(self, contested: Collection[str]) -> Iterator[Step]:
        """Before a merge, which changes those files."""
        line = self._line
        if line.has_uncommitted_work or not line.uncommitted.keys().isdisjoint(contested):
            why = f"Commit your work.{self._left_out(contested)}"
            yield step_of("prepare", "", why, commands.commit(line, contested))

    def _left_out(self, contested: Collection[str]) -> str:
        line = self._line
        strays = sorted(line.strays.intersection(line.names).difference(contested, line.passed_over))
        return f" If these untracked files belong to it, `git add` them first: {files_named(strays)}." if strays else ""

    def push(self) -> Step:
        run = commands.push(self._work, self._line, self.pushed)
        why = "Run the tests, and push." if run else f"Run the tests. {_FOR_THE_USER}"
        return step_of("push", self.pushed.head if self.pushed else "", why, run)

    def has_an_unpushed_resolution(self, taken: Collection[str]) -> bool:
        """`taken` are its commits of the lines that it has conflicted with."""
        work, line = self._work, self._line
        on_the_host = self.pushed.by_commit if self.pushed else {}
        if any(commit not in on_the_host for commit in taken):
            return True

        def mattered(ours: str, theirs: str) -> bool:
            def ask_git() -> bool:
                return bool(work.merger.merge(work.clone, ours, theirs).conflicts)

            # The host would meet the conflict that a stand-in for rewritten commits has spared us.
            others = line.by_commit[theirs].parents[1:] if theirs in line.by_commit else []
            is_a_stand_in = work.trees.tree_of(theirs) in map(work.trees.tree_of, others)
            question = work.trees.scope, "conflicted", ours, theirs
            return is_a_stand_in or (git_can_merge() and MEMORY.recall(question, ask_git))

        new = [entry for entry in line.log if entry.commit in line.first_parents and entry.commit not in on_the_host]
        merges = [entry.parents for entry in new if len(entry.parents) == 2][:_MAX_MERGES]
        return any(mattered(*parents) for parents in merges)

    def offer(self, behind: list[Place], paths: list[str]) -> Iterator[Step]:
        """All that is asked of the first. Those lines conflict with it in these files."""
        work, line = self._work, self._line
        pushed_to = self.pushed.head if self.pushed else line.base
        needs_a_commit = not line.uncommitted.keys().isdisjoint(paths)
        is_unpushed = needs_a_commit or not work.trees.paths_changed(pushed_to, line.head).keys().isdisjoint(paths)
        needs_a_push = is_unpushed and any(not other.is_here for other in behind)
        push = commands.push(work, line, self.pushed) if needs_a_push else ""
        runs = [*([commands.commit(line, paths)] if needs_a_commit else []), *filter(None, [push])]
        verbs = [verb for verb, is_due in (("commit", needs_a_commit), ("push", push)) if is_due]
        why = f"When your work is ready, {' and '.join(verbs)} it. " if verbs else ""
        why += f"The other side cannot go on without it.{self._left_out(paths) if needs_a_commit else ''}"
        why += f" {_FOR_THE_USER}" if needs_a_push and not push else ""
        if needs_a_commit or needs_a_push:
            about = [other.id for other in behind], pushed_to if needs_a_push else line.head
            yield step_of("offer", about, why, " && ".join(runs) if all(runs) else "")
