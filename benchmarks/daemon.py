"""The daemon's memory and processor time while it polls. Reads /proc, so Linux only."""

import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import stage
from hivemind_helper.clone import helper
from hivemind_helper.demo import Teammate
from tests.rigs.git_http import GitHttp

_POLLING_SECONDS = 60
_ROUNDS = 10_000
_WARM_UP_ROUNDS = 500
# The real daemon, told that a fetch is always due. A write lands every fiftieth round.
_HURRIED = f"""
from hivemind_helper.hive import Hive, find_clone
from hivemind_helper.plan.editing import Addition, add
from hivemind_helper.daemon import loop
from hivemind_helper.sync import pacing
pacing.fetch_interval = lambda *_: 0
hive = Hive(find_clone("."))
running = loop.Daemon(hive.clone)
for number in range({_WARM_UP_ROUNDS + _ROUNDS} + 1):
    if number % 50 == 0:
        hive.store.write(hive.author, lambda draft: add(draft, Addition("task", f"t{{number % 1000}}", str(number))))
    running.tick()
    if number in ({_WARM_UP_ROUNDS}, {_WARM_UP_ROUNDS + _ROUNDS}):
        print(open("/proc/self/statm").read().split()[1])
"""


def processor_seconds(pid: int) -> float:
    """Its own and its finished children's."""
    fields = Path(f"/proc/{pid}/stat").read_text(encoding="utf-8").rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def _megabytes(pages: str) -> float:
    return int(pages) * os.sysconf("SC_PAGE_SIZE") / 1e6


def use_beside(agent: Teammate, tool: str) -> tuple[float, float]:
    """The daemon's share of a core in percent, and its megabytes, while an agent calls this tool every 5 s."""
    pid = helper.daemon_pid(stage.hive(agent).clone) or 0
    used, started = processor_seconds(pid), time.monotonic()
    while time.monotonic() - started < _POLLING_SECONDS:
        agent.hook("PostToolUse", tool_name=tool)
        time.sleep(5)
    share = (processor_seconds(pid) - used) / (time.monotonic() - started) * 100
    return share, _megabytes(Path(f"/proc/{pid}/statm").read_text(encoding="utf-8").split()[1])


def main() -> None:
    if sys.platform != "linux":
        print("Skipped: it needs /proc.")
        return
    with stage.team("Bob", operations=10_000, open_entries=1000, members=10) as (bob,):
        with GitHttp(bob.root.parent / "origin.git") as server:
            bob.git("remote", "set-url", "origin", server.url)
            bob.hivemind("enable")
            bob.hivemind("sync")
            bob.hook("SessionStart")
            time.sleep(5)  # Past its start.
            share, memory = use_beside(bob, "Read")
            bob.hivemind("daemon", "stop")
        stage.report(
            "Polling over http beside a busy agent, git included", f"{share:.1f}% of a core", "≤ 3%", share <= 3
        )
        stage.report("Its memory", f"{memory:.0f} MB", "≤ 60 MB", memory <= 60)
        bob.git("remote", "set-url", "origin", str(bob.root.parent / "origin.git"))
        output = subprocess.run(
            [sys.executable, "-c", _HURRIED], cwd=bob.root, capture_output=True, text=True, check=True
        )
        before, after = map(_megabytes, output.stdout.split())
        stage.report(f"Growth over {_ROUNDS:,} rounds", f"{before:.1f} to {after:.1f} MB", "< 1 MB", after - before < 1)
