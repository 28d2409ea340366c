"""`add` and `plan` at 1,000 entries, beside Backlog.md's `task create` and `task list` at 1,000 tasks."""

import itertools
import subprocess
import sys
from pathlib import Path

from benchmarks import stage
from tests.rigs.tools import TOOLS

_RUNS = 10
_BACKLOG = TOOLS / "backlog/node_modules/.bin/backlog"
_HIVEMIND = Path(sys.executable).with_name("hivemind")


def _time(folder: Path, *command: str | Path) -> float:
    return stage.seconds(lambda: subprocess.run(command, cwd=folder, capture_output=True, check=True))


def _fill_backlog(folder: Path) -> None:
    _time(folder, _BACKLOG, "init", "benchmark", "--defaults", "--integration-mode", "none")
    # Its fastest settings: it neither fetches nor looks through other branches.
    for setting in ("remoteOperations", "checkActiveBranches"):
        _time(folder, _BACKLOG, "config", "set", setting, "false")
    _time(folder, _BACKLOG, "task", "create", "Title")
    (first,) = (folder / "backlog/tasks").iterdir()
    for number in range(2, 1001):
        text = first.read_text(encoding="utf-8").replace("TASK-1", f"TASK-{number}")
        first.with_name(f"task-{number} - Title.md").write_text(text, encoding="utf-8")


def main() -> None:
    if not _BACKLOG.exists():
        print("Skipped: Backlog.md is not installed. scripts/benchmark installs it where there is npm.")
        return
    counter = itertools.count()
    with stage.team("Alice", "Other", operations=1000, open_entries=1000) as (alice, other):
        _fill_backlog(other.root)
        alice.hivemind("enable")  # Its daemon keeps the cache fresh.
        alice.hivemind("sync")
        times = stage.medians(
            {
                "add": lambda: _time(alice.root, _HIVEMIND, "add", "task", f"new-{next(counter)}", "Title"),
                "task create": lambda: _time(other.root, _BACKLOG, "task", "create", "Title"),
                "plan": lambda: _time(alice.root, _HIVEMIND, "plan"),
                "task list": lambda: _time(other.root, _BACKLOG, "task", "list", "--plain"),
            },
            _RUNS,
        )
    for ours, theirs, target in (("add", "task create", 5), ("plan", "task list", 2)):
        ratio = times[theirs] / times[ours]
        figure = f"{ratio:.1f}× faster ({times[ours] * 1000:.0f} / {times[theirs] * 1000:.0f} ms)"
        stage.report(f"`{ours}` beside Backlog.md's `{theirs}`", figure, f"≥ {target}×", ratio >= target)
