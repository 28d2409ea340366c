"""What 20 busy members ask of the git host, counted at the host, with real daemons in real time."""

import random
import time
from pathlib import Path

from benchmarks import stage
from hivemind_helper.demo import Teammate
from hivemind_helper.plan import editing
from hivemind_helper.plan.editing import Addition

_MEMBERS = 20
_WARM_UP_SECONDS = 60
_SECONDS = 600  # Longer than a routine write may wait.
# For each member: how many seconds pass, on average, between two of these.
_EVERY = {"step": 30, "turn": 120, "routine write": 120, "contract": 1200, "conflict": 1200, "next task": 1800}


def _count_calls(teammate: Teammate, counts: Path) -> None:
    for service in ("upload", "receive"):
        command = f"echo >> '{counts}.{service}'; git-{service}-pack"
        teammate.git("config", f"remote.origin.{service}pack", command)


def _finish_and_merge(teammate: Teammate, key: str) -> None:
    """By the remote's address, so that only hivemind's own calls are counted."""
    origin = str(teammate.root.parent / "origin.git")
    (teammate.root / f"{key}.py").write_text(f"done = {key!r}\n", encoding="utf-8")
    teammate.git("add", f"{key}.py")
    teammate.git("commit", "--quiet", "--message", key)
    stage.hive(teammate, teammate.name).finish(key)
    teammate.git("pull", "--quiet", "--rebase", origin, "main")
    teammate.git("push", "--quiet", origin, "HEAD:main")


def _act(teammate: Teammate, action: str, number: int) -> None:
    hive = stage.hive(teammate, teammate.name)
    if action in ("step", "conflict"):
        name = f"{teammate.name}-{number}.py" if action == "step" else "shared.py"
        (teammate.root / name).write_text(f"value = {random.random()}\n", encoding="utf-8")
        teammate.hook("PostToolUse", tool_name="Write", tool_input={"file_path": name})
    elif action == "turn":
        teammate.hook("UserPromptSubmit", prompt="Go on.")
        _act(teammate, "step", number)
        teammate.hook("Stop")
    elif action == "routine write":
        hive.write(lambda draft: editing.add_note(draft, f"Measurement {number}"))
    elif action == "contract":
        hive.write(lambda draft: editing.add(draft, Addition("contract", teammate.name, f"shape {number}", True)))
    else:
        for task in hive.read(lambda plan: plan.open_entries("task")):
            if task.owner == hive.store.member:
                _finish_and_merge(teammate, task.key)
        hive.claim(None)


def _work(team: list[Teammate], seconds: float, chance: random.Random) -> int:
    """Evenly spread, so that a short run has the average mix. Returns the number of writes."""
    plan = sorted(
        ((n + chance.random()) * every / len(team), action)
        for action, every in _EVERY.items()
        for n in range(int(seconds / every * len(team)))
    )
    started = time.monotonic()
    for number, (moment, action) in enumerate(plan):
        time.sleep(max(0.0, started + moment - time.monotonic()))
        _act(chance.choice(team), action, number)
    return sum({"step": 0, "turn": 0, "conflict": 0, "next task": 2}.get(action, 1) for _, action in plan)


def main() -> None:
    chance = random.Random(1)
    with stage.team(*(f"Member{n}" for n in range(_MEMBERS)), operations=200, open_entries=200) as team:
        counts = team[0].root.parent / "calls"
        team[0].push({"README.md": "An app.\n"})
        for teammate in team:
            teammate.git("pull", "--quiet", "origin", "main")
            _count_calls(teammate, counts)
            teammate.hivemind("sync")
            teammate.hook("SessionStart")
            _act(teammate, "next task", 0)
        _work(team, _WARM_UP_SECONDS, chance)
        for service in ("upload", "receive"):
            Path(f"{counts}.{service}").write_bytes(b"")
        started = time.monotonic()
        writes = _work(team, _SECONDS, chance)
        minutes = (time.monotonic() - started) / 60
        fetches, pushes = (Path(f"{counts}.{service}").stat().st_size / minutes for service in ("upload", "receive"))
    stage.report(f"Fetches, {_MEMBERS} busy members", f"{fetches / 60:.1f} a second", "about 5", fetches / 60 < 5.5)
    stage.report(
        f"Pushes, for {writes / minutes:.0f} writes a minute", f"{pushes:.1f} a minute", "GitHub: 6", pushes <= 6
    )
