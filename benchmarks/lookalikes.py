"""Whether the squash of one of CooperBench's features passes for the landing of another feature of that task.

python -m benchmarks.lookalikes COOPERBENCH [CHECKOUT…]
"""

import os
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks import stage
from benchmarks.conflicts import cooperbench, playing
from benchmarks.conflicts.playing import git
from hivemind_helper.code.landing.judge import landing_of
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.plan.editing import Addition
from hivemind_helper.plan.operation import Tie

_FATES = {"its branch is there": False, "its branch is deleted": True}
Case = tuple[str, str, str]  # who judges, whose squash it is, and what has become of the branch


def _finish_each(root: Path, task: cooperbench.Task) -> dict[str, Tie]:
    """On a pushed branch of its own. Returns their code, by branch."""
    hive, ties = playing.hive(root), dict[str, Tie]()
    for number in task.patches:
        git(root, "switch", "--quiet", "--create", key := f"feature{number}", "main")
        hive.add(Addition("task", key, task.title(number)))
        hive.claim(key)
        if task.commit_feature(root, number):
            git(root, "push", "--quiet", "origin", "HEAD")
            hive.finish(key)
    for entry in hive.store.read(lambda plan: plan.all_entries()):
        ties |= {entry.key: entry.code} if entry.code else {}
    return ties


def _play(folder: Path, task: cooperbench.Task, merged: Counter[Case], asked: Counter[Case]) -> None:
    origin = playing.borrowing(folder / "origin.git")
    root = playing.clone(origin, "member")
    task.commit_base(root)
    git(root, "push", "--quiet", "origin", "main")
    ties = _finish_each(root, task)
    # A clone with no plan cannot know whose work a commit is, as when its author has no hivemind.
    for who, clone in (("Both tasks are known", root), ("Only one is", playing.clone(origin, "stranger"))):
        for landed, code in ties.items():
            squash = git(clone, "commit-tree", "-p", code["base"], "-m", "Squash", f"{code['head']}^{{tree}}")
            git(clone, "update-ref", "refs/remotes/origin/main", squash)
            with closing(RepoSnapshot(playing.hive(clone).store)) as work:
                for key, tie in ties.items():
                    for fate, is_gone in _FATES.items():
                        case = who, "its own squash" if key == landed else "the other's", fate
                        asked[case] += 1
                        merged[case] += landing_of(work, tie, is_gone=is_gone).landing == "merged"


def main() -> None:
    paths = [Path(each).resolve() for each in sys.argv[1:]]
    if not paths:
        sys.exit(__doc__)
    merged, asked = Counter[Case](), Counter[Case]()
    with stage.sealed_home() as home:
        Path(home, ".gitconfig").write_text("[user]\nname = Host\nemail = someone@example.invalid\n", encoding="utf-8")
        os.environ.update(HIVEMIND_SYNC="manual", HIVEMIND_DETECTION="false")
        for task in cooperbench.tasks(paths[0], paths[1:]):
            with tempfile.TemporaryDirectory(prefix="hivemind-") as folder:
                _play(Path(folder), task, merged, asked)
    for case in sorted(asked):
        print(f"{case[0]}, after {case[1]}, {case[2]}: {merged[case]} of {asked[case]} read as merged")


if __name__ == "__main__":
    main()
