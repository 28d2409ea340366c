"""Merging the finished lines of work in order, with the user's command run after each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hivemind_helper.clone import process
from hivemind_helper.clone.git import GitError
from hivemind_helper.code.conflicts.rules import CLEAN_MERGES
from hivemind_helper.code.queue.firsts import Firsts, landed_commits
from hivemind_helper.code.queue.lineup import Lineup, Standing
from hivemind_helper.code.queue.scratch import ScratchCheckout, scratch_checkout

PASSED, FAILED, CONFLICT, HELD_UP, GIT_FAILED = "passed", "failed", "conflict", "held up", "git failed"
_NOBODY = "-c", "user.name=hivemind", "-c", "user.email=hivemind@invalid"


class Command(NamedTuple):
    text: str
    timeout: float
    environment: Mapping[str, str]


class Run(NamedTuple):
    status: int | None  # None if the time ran out
    output: str  # the end of it

    @property
    def has_passed(self) -> bool:
        return self.status == 0


@dataclass
class Outcome:
    kind: str
    # For HELD_UP, the lines that it lacks. Otherwise, those that had been merged before it.
    others: list[Standing] = field(default_factory=list)
    run: Run | None = None
    paths: list[str] = field(default_factory=list)  # of a CONFLICT
    complaint: str = ""  # git's


class Trial:
    """`tip` has the lines that have passed. If `is_to_be_kept`, its merge commits are the user's own."""

    def __init__(self, lineup: Lineup, merges: ScratchCheckout, command: Command, is_to_be_kept: bool) -> None:
        self.lineup, self.merges, self.command, self._is_to_be_kept = lineup, merges, command, is_to_be_kept
        self.tip = lineup.trunk.tip
        self.on_the_base: Run | None = None
        self.outcomes: dict[Standing, Outcome] = {}

    @property
    def passed(self) -> list[Standing]:
        return [line for line, outcome in self.outcomes.items() if outcome.kind == PASSED]

    @property
    def has_failed(self) -> bool:
        base_fails = self.on_the_base is not None and not self.on_the_base.has_passed
        return base_fails or any(outcome.kind in (FAILED, GIT_FAILED) for outcome in self.outcomes.values())

    def run(self, progress: Callable[[str], None]) -> None:
        if not (lines := [line for line in self.lineup.lines if line.may_be_tried]):
            return
        progress("Running the command on the default branch")
        self.on_the_base = self._run_on(self.tip)
        for number, line in enumerate(lines if self.on_the_base.has_passed else (), 1):
            if lacking := self._lacking(line):
                self.outcomes[line] = Outcome(HELD_UP, lacking)
                continue
            progress(f"Trying {line.name} ({number} of {len(lines)})")
            try:
                self.outcomes[line] = self._try(line)
            except GitError as error:
                self.outcomes[line] = Outcome(GIT_FAILED, complaint=str(error))

    def _lacking(self, line: Standing) -> list[Standing]:
        """It may pass a line that it conflicts with, unless that is still at work and has been put first."""
        reason = self.lineup.queue.reason
        put_first = [each for each in line.conflicts if not each.may_be_tried and reason(each.place, line.place)]
        return [each for each in line.after if each in (*line.needs, *put_first) and each not in self.passed]

    def _try(self, line: Standing) -> Outcome:
        head, earlier = line.place.head, self.passed
        if not self.merges.git("rev-list", "-1", head, f"^{self.tip}", "--"):
            return Outcome(PASSED, earlier)  # It is in what has passed already.
        paths = self._merge(self.tip, head)
        if paths and (landed := self._landed(line)):
            # As the step that catches up does it: git is told that the default branch has those commits.
            paths = self._merge(self._commit(f"{self.tip}^{{tree}}", [*landed, self.tip], "Stand-in", _NOBODY), head)
        findings = [*line.trunk_conflicts, *(e for other in earlier for e in line.conflicts.get(other, ()))]
        if paths := paths or [finding.path for finding in findings if finding.how in CLEAN_MERGES]:
            return Outcome(CONFLICT, earlier, paths=paths)
        merge = self._merge_commit(line)
        if (run := self._run_on(merge)).has_passed:
            self.tip = merge
        return Outcome(PASSED if run.has_passed else FAILED, earlier, run)

    def _merge(self, onto: str, head: str) -> list[str]:
        """The files in which git stops. Without any, the index has the result."""
        self.merges.check_out(onto)
        try:
            self.merges.git(*_NOBODY, "merge", "--quiet", "--no-ff", "--no-commit", head)
        except GitError:
            if not (unmerged := self.merges.git("diff-files", "--name-only", "--diff-filter=U", "-z")):
                raise
            return list(dict.fromkeys(filter(None, unmerged.split("\0"))))
        return []

    def _landed(self, line: Standing) -> list[str]:
        """This clone remembers more of its own worktrees than git can prove."""
        queue, code, tip = self.lineup.queue, line.place.line, self.lineup.trunk.tip
        assert code
        if any(code is each for each in queue.rivalry.lines):
            return Firsts(queue, line.place, code, []).landed_in(tip)
        return landed_commits(queue.work, code, tip)

    def _merge_commit(self, line: Standing) -> str:
        branch, parents = line.place.who["branch"], [self.tip, line.place.head]
        message = f"Merge branch '{branch}'" if branch else f"Merge {line.name}"
        tree = self.merges.git("write-tree")
        if not self._is_to_be_kept:
            return self._commit(tree, parents, message, _NOBODY)
        is_signed = self.merges.git("config", "--type=bool", "--default=false", "commit.gpgSign") == "true"
        return self._commit(tree, parents, message, is_signed=is_signed)

    def _commit(
        self, tree: str, parents: Sequence[str], message: str, author: Sequence[str] = (), is_signed: bool = False
    ) -> str:
        options = [*(word for parent in parents for word in ("-p", parent)), *(["--gpg-sign"] if is_signed else [])]
        return self.merges.git(*author, "commit-tree", *options, tree, stdin=f"{message}\n")

    def _run_on(self, commit: str) -> Run:
        """Each run has a new checkout, so nothing that one leaves behind can sway the next."""
        text, timeout, environment = self.command
        with scratch_checkout(self.lineup.work.clone, [self.merges.objects]) as checkout:
            checkout.furnish(self.lineup.trunk.branch, commit)
            env = {**environment, "PWD": checkout.root}
            status, output = process.run_shell(text, cwd=checkout.root, env=env, timeout=timeout)
        # That folder is gone by the time that anyone reads this.
        return Run(status, output.decode(errors="replace").replace(f"{checkout.root}/", ""))
