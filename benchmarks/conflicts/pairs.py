"""CooperBench: each feature of a task in a clone of its own, in turn uncommitted, unpushed and pushed."""

import json
import tempfile
from collections import Counter
from itertools import combinations
from pathlib import Path

from benchmarks import stage
from benchmarks.conflicts import cooperbench, playing
from benchmarks.conflicts.playing import git

Verdicts = dict[str, bool]  # by rule


def _is_pushed(number: int) -> bool:
    return number % 3 == 0


def _play(folder: Path, task: cooperbench.Task) -> dict[tuple[int, int], Verdicts]:
    origin = playing.borrowing(folder / "origin.git")
    host = playing.clone(origin, "host")
    task.commit_base(host)
    git(host, "push", "--quiet", "origin", "main")
    playing.start_plan(host)
    playing.hive(host).sync()
    roots = {}
    for number in task.patches:
        root = playing.clone(origin, f"feature{number}")
        git(root, "switch", "--quiet", "--create", root.name)
        if not task.commit_feature(root, number):
            continue
        git(host, "fetch", "--quiet", str(root), f"{root.name}:refs/features/{number}")
        if _is_pushed(number):
            git(root, "push", "--quiet", "origin", "HEAD")
        elif number % 3 == 1:
            git(root, "reset", "--quiet", "HEAD^")
        git(root, "add", "--all")  # An untracked file that no agent wrote would not be shared.
        playing.hive(root).note(f"Feature {number} is written.")  # A clone that has only read shares nothing.
        playing.hive(root).sync()
        roots[number] = root
    for root in (*roots.values(), host):
        playing.hive(root).sync()
    names = {number: playing.hive(root).store.member for number, root in roots.items()}
    listed = {number: {member for member, _ in playing.checked(root)} for number, root in roots.items()}
    stops = {number: {member for member, _ in playing.stopped(host, f"refs/features/{number}")} for number in roots}
    files = {number: playing.changed(host, "main", f"refs/features/{number}") for number in roots}

    def by_the_hook(a: int, b: int) -> Verdicts:
        pushed, editing = (a, b) if _is_pushed(a) else (b, a)
        return {playing.HOOK: names[pushed] in stops[editing]} if _is_pushed(pushed) else {}

    return {
        (a, b): {
            "git": bool(playing.conflicted(host, f"refs/features/{a}", f"refs/features/{b}")),
            "check, one side": names[b] in listed[a],
            "check, the other": names[a] in listed[b],
            **by_the_hook(a, b),
            "the same file": bool(files[a] & files[b]),
        }
        for a, b in combinations(sorted(roots), 2)
    }


def measure(data: Path, checkouts: list[Path]) -> None:
    report = json.loads((data / "dataset/gold_conflict_report.json").read_text(encoding="utf-8"))["all_results"]
    published = {(r["repo"], f"task{r['task_id']}", *sorted((r["f1"], r["f2"]))): r["has_conflict"] for r in report}
    played, on_filler, as_published = list[Verdicts](), 0, 0
    for task in cooperbench.tasks(data, checkouts):
        with tempfile.TemporaryDirectory(prefix="hivemind-") as folder:
            verdicts = _play(Path(folder), task)
        for pair, found in verdicts.items():
            as_published += found["git"] == published.get((*task.name.split(), *pair))
            if wrong := [rule for rule in found if found[rule] != found["git"] and rule != "the same file"]:
                print(f"{task.name} {pair}: git says {found['git']}, unlike {'; '.join(wrong)}")
        played += verdicts.values()
        on_filler += 0 if task.is_real else len(verdicts)
    conflicts = sum(found["git"] for found in played)
    print(f"{len(played)} of {len(published)} pairs apply, {on_filler} of them on rebuilt files. {conflicts} conflict.")
    print(f"Git agrees with the published verdict on {as_published}.")
    for rule in dict.fromkeys(rule for found in played for rule in found if rule != "git"):
        counts = Counter((found["git"], found[rule]) for found in played if rule in found)
        share = (counts[True, True] + counts[False, False]) / counts.total()
        figure = f"{share:.1%} of {counts.total()}: {counts[True, False]} missed, {counts[False, True]} false"
        stage.report(f"Matches git: {rule}", figure, "≥ 99%", share >= 0.99)
