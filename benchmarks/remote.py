"""What a team costs its remote over time: members who have left, and a busy week."""

import random
import subprocess
import time
from pathlib import Path

from benchmarks import stage
from hivemind_helper.clone.session import LiveSession
from hivemind_helper.demo import Teammate
from hivemind_helper.hive import Hive
from hivemind_helper.sync import presence
from hivemind_helper.sync.pacing import PRESENCE_PUSHES_A_MINUTE
from hivemind_helper.sync.syncer import Syncer

_DEPARTED = 500
_DAYS, _HOURS = 5, 10
_PRESENCE_A_WRITE = 12


def _idle_poll_bytes(teammate: Teammate) -> int:
    received = teammate.root.parent / "received"
    teammate.git("config", "remote.origin.uploadpack", f"f() {{ git-upload-pack \"$1\" | tee '{received}'; }}; f")
    syncer = stage.hive(teammate).syncer(60)
    for _ in range(2):
        with syncer.locked(patience=60):
            syncer.pull()
    return received.stat().st_size


def _departed() -> None:
    with stage.team("Alice", operations=10 * _DEPARTED, open_entries=200, members=_DEPARTED) as (alice,):
        alice.hivemind("config", "set", "sync", "manual")
        alice.hivemind("enable")
        before, hive = _idle_poll_bytes(alice), stage.hive(alice)
        seconds = stage.seconds(hive.sync)
        after = _idle_poll_bytes(alice)
    figure = f"{after / 1000:.1f} KB (was {before / 1000:.0f}; {seconds:.0f} s to fold)"
    stage.report(f"An idle poll, with {_DEPARTED} departed members", figure, "< 5 KB", after < 5000)


def _megabytes(folder: Path) -> float:
    return int(subprocess.run(["du", "-sk", folder], capture_output=True).stdout.split()[0]) / 1024


def _share(hive: Hive, number: int, chance: random.Random) -> None:
    paths = sorted(f"src/part{n % 20}/module_{n}.py" for n in chance.sample(range(500), 30))
    live: LiveSession = {
        "member": hive.store.member,
        "worktree": ".",
        "agent": "claude",
        "branch": "main",
        "tasks": [],
        "paths": paths,
        "until": time.time() + 600,
    }
    if number % _PRESENCE_A_WRITE == 0:
        hive.note(f"Measurement {number}: " + " ".join(paths[:5]))
    syncer = Syncer(hive.store, 60, lambda: presence.Outgoing(hive.store, presence.Ours([live])))
    with syncer.locked(patience=60):
        syncer.push(with_presence=True)


def _busy_week() -> None:
    chance, a_day = random.Random(1), _HOURS * 60 * PRESENCE_PUSHES_A_MINUTE
    with stage.team(*(f"Member{n}" for n in range(5)), operations=200, open_entries=200) as team:
        origin = team[0].root.parent / "origin.git"
        for teammate in team:
            teammate.hivemind("config", "set", "sync", "manual")
            teammate.hivemind("enable")
            teammate.hivemind("sync")
        members = [*map(stage.hive, team)]
        team[0].git("-c", "user.email=someone@example.invalid", "commit", "--quiet", "--allow-empty", "-m", "Start")
        start, peak, warnings = _megabytes(origin), 0.0, 0
        for number in range(_DAYS * a_day):
            _share(members[number % len(members)], number, chance)
            if number % 200 == 199:
                for hive in members:
                    hive.syncer(60).collect_garbage()
                users_push = ["git", "push", "--quiet", "origin", f"HEAD:refs/heads/branch{number}"]
                warnings += bool(subprocess.run(users_push, cwd=team[0].root, capture_output=True, check=True).stderr)
                peak = max(peak, _megabytes(origin) - start)
        subprocess.run(["git", "gc", "--quiet"], cwd=origin, check=True)
        figure = f"{_megabytes(origin) - start:.1f} MB packed, {peak:.0f} MB at most"
    stage.report(f"Growth from {_DAYS * a_day:,} presence pushes", figure, "", True)
    stage.report("Users' pushes that printed a warning", str(warnings), "none", not warnings)


def main() -> None:
    _departed()
    _busy_week()
