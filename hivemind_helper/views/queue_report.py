"""What `hivemind queue` has found, as text and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from hivemind_helper.clone.helper import as_typed
from hivemind_helper.code.branches import Unchecked
from hivemind_helper.code.conflicts.rules import Finding
from hivemind_helper.code.queue.breakage import is_on_the_trunk
from hivemind_helper.code.queue.lineup import READY, Lineup, Standing
from hivemind_helper.code.queue.order import PERSON, SAME_BRANCH, STACK
from hivemind_helper.code.queue.trial import CONFLICT, FAILED, GIT_FAILED, HELD_UP, PASSED, Outcome, Run, Trial
from hivemind_helper.code.queue.wording import files_named, owner_of
from hivemind_helper.errors import Refusal
from hivemind_helper.plan.operation import FORMAT
from hivemind_helper.plan.text import brief, clean_key, clean_lines, listed, shorten
from hivemind_helper.plan.wording import whereabouts
from hivemind_helper.views.findings import unchecked_json, unchecked_lines

CHECKOUT_VARIABLE = "HIVEMIND_CHECKOUT"
_OUTPUT_LINES, _OUTPUT_BYTES = 20, 500  # the latter for each line
_LABELS = {PASSED: "passed", FAILED: "FAILED", GIT_FAILED: "FAILED", CONFLICT: "conflict", HELD_UP: "skipped"}
_PASSED = {PASSED: True, FAILED: False, GIT_FAILED: False}
_NEEDS = {STACK: "It is built on", SAME_BRANCH: "It has yet to pull"}
_INDENT = " " * 6


def _names(lines: Sequence[Standing]) -> str:
    return listed([line.name for line in lines], 10, quote="")


def _files(findings: Sequence[Finding]) -> str:
    return files_named([finding.path for finding in findings])


def _end_of(run: Run | None) -> list[str]:
    """Of a failed run's output."""
    lines = clean_lines(run.output.rstrip())[-_OUTPUT_LINES:] if run and not run.has_passed else []
    return [shorten(line, _OUTPUT_BYTES) for line in lines]


def _quoted(run: Run | None) -> list[str]:
    return [f"{_INDENT}| {line}".rstrip() for line in _end_of(run)]


def _run_json(run: Run | None) -> dict[str, object]:
    return {"exit": run and run.status, "output": "\n".join(_end_of(run)) or None}


@dataclass
class Report:
    lineup: Lineup
    unchecked: list[Unchecked]
    on_the_order: list[str]  # what `--first` has done
    trial: Trial | None = None
    ignored: list[str] = field(default_factory=list)  # the user's files that a scratch checkout lacks
    is_merged: bool = False
    refusal: Refusal | None = None  # to merge, after the trial

    @property
    def _trunk(self) -> str:
        return brief(self.lineup.trunk.name, 100) or "the default branch"

    def _outcome(self, line: Standing) -> Outcome | None:
        return self.trial.outcomes.get(line) if self.trial else None

    # Why a line stands where it does

    def _why(self, line: Standing) -> list[str]:
        outcome = self._outcome(line)
        return [*(self._verdict(line, outcome) if outcome else self._obstacles(line))]

    def _obstacles(self, line: Standing) -> Iterator[str]:
        place, queue = line.place, self.lineup.queue
        if not place.tasks:
            yield "No finished task is tied to it."
        elif not place.is_finished:
            yield f"Task {listed([clean_key(e.key) for e in place.tasks if e.status != 'done'])} is not done."
        elif not line.is_in_reach:
            paths = sorted(place.out_of_reach)
            yield f"Not {'committed' if place.is_here else 'pushed'} yet{f': {files_named(paths)}' if paths else ''}."
        if line.trunk_conflicts:
            advice = " `hivemind check` on that branch has the steps." if place.is_finished else ""
            yield f"It conflicts with {self._trunk} in {_files(line.trunk_conflicts)}.{as_typed(advice)}"
        if names := line.breakage.broken_by_trunk:
            advice = as_typed("`hivemind check` on that branch has the lines.")
            yield f"It uses {listed(names)}, which {self._trunk} has changed. {advice}"
        if names := line.breakage.breaks_trunk:
            yield f"It breaks {listed(names)}, which {self._trunk} has come to use. Merge that into it, and adapt."
        for change, names in (each for each in line.breakage.unadapted if not is_on_the_trunk(each[0])):
            where = f" [{whereabouts(change['code'])}]" if change["code"] else ""
            yield f"It uses {listed(names)}, which other work breaks{where}."
        if names := line.breakage.too_new:
            yield f"It uses {listed(names)}, which another line has yet to bring to {self._trunk}."
        if line.has_abandoned_code:
            yield as_typed(
                "It has the code of a branch that is gone and was never merged. `hivemind check` on it has the step "
                "that takes that out. To land both, merge it yourself."
            )
        for earlier in line.needs:
            yield f"{_NEEDS.get(queue.reason(earlier.place, place), 'Its task depends on')} {earlier.name}."
        for earlier, findings in line.conflicts.items():
            chosen = "was put" if queue.reason(earlier.place, place) == PERSON else "goes"
            yield f"It conflicts in {_files(findings)} with {earlier.name}, which {chosen} first."

    def _verdict(self, line: Standing, outcome: Outcome) -> Iterator[str]:
        onto = f"{self._trunk} with {_names(outcome.others)}" if outcome.others else self._trunk
        if outcome.kind == FAILED and outcome.run:
            yield f"Merged into {onto}, the command {self._ending(outcome.run)}."
        elif outcome.kind == CONFLICT:
            rivals = [each for each in line.conflicts if each in outcome.others]
            advice = as_typed("`hivemind check` on that branch has the steps.")
            yield f"It conflicts with {_names(rivals) or onto} in {files_named(outcome.paths)}. {advice}"
        elif outcome.kind == HELD_UP:
            yield f"It has to wait for {_names(outcome.others)}."
        elif outcome.kind == GIT_FAILED:
            yield f"git cannot merge it or check it out: {brief(outcome.complaint, 600)}"

    def _ending(self, run: Run) -> str:
        if run.status is None and self.trial:
            return f"is still running after {self.trial.command.timeout:g} s (--timeout)"
        return f"is ended by signal {-run.status}" if run.status and run.status < 0 else f"exits {run.status}"

    # JSON

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"format": FORMAT, "queue": [*map(self._line_json, self.lineup.lines)]}
        if self.trial:
            run, trunk = self.trial.on_the_base, self.lineup.trunk
            found["base"] = {"branch": self._trunk, "commit": trunk.tip, "passed": run and run.has_passed}
            found["base"] |= _run_json(run)
        return found | {"unchecked": unchecked_json(self.unchecked)}

    def _line_json(self, line: Standing) -> dict[str, object]:
        who, outcome = line.place.who, self._outcome(line)
        found: dict[str, object] = {
            "name": line.name,
            "branch": who["branch"] or None,
            "worktree": brief(who.get("worktree", ""), 100) or None,
            **({"member": None, "author": who["member"]} if who.get("is_a_guest") else {"member": who["member"]}),
            "commit": line.place.head or None,
            "tasks": who["tasks"],
            "after": [each.place.who["branch"] or each.name for each in line.after],
            "state": line.state,
            "why": " ".join(self._why(line)) or None,
        }
        if not self.trial:
            return found
        passed = _PASSED.get(outcome.kind) if outcome else None
        return found | {
            "passed": passed,
            "merged": bool(passed) and self.is_merged,
            **_run_json(outcome.run if outcome else None),
        }

    # Text

    def lines(self) -> list[str]:
        rows = [row for number, line in enumerate(self.lineup.lines, 1) for row in self._rows(number, line)]
        ending = self._on_the_trial(self.trial) if self.trial else self._what_is_next()
        return [*rows, *ending, *map(as_typed, unchecked_lines(self.unchecked))]

    def _rows(self, number: int, line: Standing) -> list[str]:
        who, outcome = line.place.who, self._outcome(line)
        label = _LABELS[outcome.kind] if outcome else line.state.replace("_", " ")
        owner = "this clone" if who["kind"] == "branch" else owner_of(who) if who["branch"] else ""
        facts = ", ".join(filter(None, [owner, f"task {listed(who['tasks'], 3)}" if who["tasks"] else ""]))
        head = f"{number:>2}. {label:<12} {line.name}{f' ({facts})' if facts else ''}"
        return [
            head,
            *(f"{_INDENT}{sentence}" for sentence in self._why(line)),
            *_quoted(outcome.run if outcome else None),
        ]

    def _what_is_next(self) -> list[str]:
        if not self.lineup.lines:
            return [f"No line of work has changes to merge into {self._trunk}."]
        if not (ready := next((line for line in self.lineup.lines if line.state == READY), None)):
            return [f"Nothing is ready to merge into {self._trunk}."]
        if ready.place.is_here and ready.place.who["branch"] == self.lineup.trunk.branch:
            return [f"Push {self._trunk} next."]
        hint = as_typed("`hivemind queue --run COMMAND --merge` tests and merges the finished ones in this order.")
        return [f"Merge {ready.name} into {self._trunk} next.", hint]

    def _on_the_trial(self, trial: Trial) -> list[str]:
        if trial.on_the_base is None:
            return ["No line of work is finished and in reach, so the command was not run."]
        if not trial.on_the_base.has_passed:
            cause = f"On {self._trunk} alone the command {self._ending(trial.on_the_base)}, so no line was tried."
            lacks = f"It ran in a fresh checkout, which lacks what git ignores here: {files_named(self.ignored)}."
            fix = (
                f"Let the command install what it needs, or take it from ${CHECKOUT_VARIABLE}, which is this checkout."
            )
            return [cause, *_quoted(trial.on_the_base), *([lacks, fix] if self.ignored else [])]
        count = f"{len(trial.passed)} of {len(trial.outcomes)} passed."
        if self.is_merged:
            unpushed = "" if self.lineup.work.store.is_local else " Nothing was pushed."
            return [f"{count} Your {brief(self.lineup.trunk.branch, 100)} now has {_names(trial.passed)}.{unpushed}"]
        is_worth_merging = trial.tip != self.lineup.trunk.tip and not self.refusal
        return [f"{count} Nothing was changed; add --merge to merge what passes." if is_worth_merging else count]
