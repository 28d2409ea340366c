"""Measure extraction with a real model: `python -m benchmarks.extraction.run [--backend B] [--model M] [CASE...]`.

Each case gets a scratch repository and goes through the job that a hook starts. What lands in the plan is compared
with the case's model-labelled expectations. It runs on your login, one call a case at most.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from benchmarks.extraction import transcripts
from hivemind_helper.curator import backends, extraction, spending
from hivemind_helper.curator.turns import TurnEnd
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive, find_clone
from hivemind_helper.plan import editing, tasks
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.operation import Kind


class Expected(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Kind
    matches: list[str]  # patterns that "KEY TEXT" must all match, in any case
    status: Literal["open", "doing", "done", "retired", "any"] = "open"
    breaking: bool | None = None
    optional: bool = False  # fair to record, and fair to leave out

    def accepts(self, entry: Entry) -> bool:
        alike = entry.kind == self.kind and self.status in (entry.status, "any")
        worded = all(re.search(pattern, f"{entry.key} {entry.text}", re.IGNORECASE) for pattern in self.matches)
        return alike and worded and self.breaking in (None, entry.breaking is not None)


class Case(BaseModel):
    model_config = ConfigDict(extra="forbid")

    agent: Literal["claude", "codex", "cursor"]
    steps: list[list[str]]
    plan: list[tuple[Kind, str, str]] = []
    holds: str = ""  # a task that the agent has claimed
    commits: list[str] = []
    expect: list[Expected] = []
    never: list[str] = []  # words that must reach the plan in no text, reason or quote


@dataclass
class Score:
    found: int
    missed: list[Expected]
    wrong: list[Entry]
    leaked: list[str]
    spent: spending.Spending


def load_cases() -> dict[str, Case]:
    listed = tomllib.loads(Path(__file__).with_name("cases.toml").read_text(encoding="utf-8"))
    return {name: Case.model_validate(case) for name, case in listed.items()}


def evaluate(case: Case, folder: Path) -> Score:
    hive = _prepare(case, folder / "app")
    before = {entry.name: entry.version for entry in hive.read(lambda plan: plan.recently_changed(1000))}
    report = TurnEnd(agent=case.agent, session="evaluation", transcript=str(folder / "turn.jsonl"), began=time.time())
    transcripts.append(case.agent, Path(report.transcript), Path(hive.clone.root), case.steps)
    extraction.run(hive.clone, report.model_dump_json().encode())
    after = hive.read(lambda plan: plan.recently_changed(1000))
    wrong = [entry for entry in after if before.get(entry.name) != entry.version]
    found, missed = 0, []
    for expected in sorted(case.expect, key=lambda expected: expected.optional):
        if match := next(filter(expected.accepts, wrong), None):
            wrong.remove(match)
            found += not expected.optional
        elif not expected.optional:
            missed.append(expected)
    written = str(hive.read(lambda plan: plan.all_operations())).lower()
    return Score(
        found, missed, wrong, [word for word in case.never if word.lower() in written], spending.load(hive.store)
    )


def _prepare(case: Case, root: Path) -> Hive:
    def git(*arguments: str) -> None:
        sealed = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=root, env=sealed, check=True, capture_output=True)

    def seed(draft: Draft) -> None:
        editing.add_all(draft, [editing.Addition(*entry) for entry in (("goal", "v1", "Ship version 1"), *case.plan)])
        if case.holds:
            tasks.claim(draft, case.holds)

    root.mkdir()
    git("init")
    git("remote", "add", "origin", str(root))  # Never contacted: sync is manual.
    for subject in ("Start", *case.commits):
        git("commit", "--allow-empty", "--message", subject)
    hive = Hive(find_clone(str(root)))
    hive.write(seed)
    time.sleep(0.05)  # The operations of one write are dated a millisecond apart, and must all precede the turn.
    return hive


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%} ({part} of {whole})" if whole else "none to measure"


def summary(cases: list[Case], scores: list[Score]) -> list[str]:
    found, spent = sum(score.found for score in scores), [score.spent for score in scores]
    quiet = [score for case, score in zip(cases, scores, strict=True) if not case.expect]
    runs, priced, cost = (sum(getattr(one, name) for one in spent) for name in ("runs", "priced_runs", "cost"))
    tokens = f"{sum(one.input_tokens for one in spent):,} tokens in, {sum(one.output_tokens for one in spent):,} out"
    return [
        f"Precision  {_share(found, found + sum(len(score.wrong) for score in scores))}",
        f"Recall     {_share(found, found + sum(len(score.missed) for score in scores))}",
        f"Silent     {_share(sum(not score.wrong for score in quiet), len(quiet))} where nothing should be written",
        f"Leaks      {sum(len(score.leaked) for score in scores)}",
        f"Calls      {runs} for {len(cases)} turns, {tokens}",
        f"Cost       ${cost:.4f}, ${cost / priced:.4f} a call" if priced else "Cost       not reported by this backend",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="auto", choices=["auto", *backends.BACKENDS])
    parser.add_argument("--model", default="")
    parser.add_argument("names", nargs="*", metavar="CASE")
    options, cases = parser.parse_args(), load_cases()
    if unknown := set(options.names) - set(cases):
        parser.error(f"there is no case {min(unknown)}; the cases are {', '.join(cases)}")
    settings = {"SYNC": "manual", "ENABLED": "true", "REMOTE": "origin", "EXTRACTOR_DAILY_CAP": "10"}
    settings |= {"EXTRACTOR_BACKEND": options.backend, "EXTRACTOR_MODEL": options.model}
    os.environ.update({f"HIVEMIND_{name}": value for name, value in settings.items()})
    try:
        backend = backends.choose(options.backend)
    except Refusal as refusal:
        sys.exit(refusal.cause)
    print(f"Backend {backend.TITLE}, model {options.model or backend.DEFAULT_MODEL or 'as set in it'}")
    chosen, scores = {name: cases[name] for name in options.names or cases}, []
    for name, case in chosen.items():
        with tempfile.TemporaryDirectory() as folder:
            score = evaluate(case, Path(folder))
        if score.spent.failures:
            sys.exit(f"Stopped at {name}, with no figures. {score.spent.problem}")
        faults = [f"missed {expected.kind} {expected.matches}" for expected in score.missed]
        faults += [f"unexpected {entry.status} {entry.kind} {entry.key!r}: {entry.text!r}" for entry in score.wrong]
        faults += [f"leaked {word!r}" for word in score.leaked]
        print(f"{name:28} {'; '.join(faults) or 'ok'}", flush=True)
        scores.append(score)
    print("", *summary(list(chosen.values()), scores), sep="\n")


if __name__ == "__main__":
    main()
