"""From a write in one clone to the hook in another, through real daemons and a real Gitea."""

import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks import stage
from hivemind_helper.demo import Teammate
from tests.rigs.gitea import Gitea
from tests.rigs.tools import find

_WRITES = 30


def _arrival(reader: Teammate, words: str) -> float:
    """The hook runs whenever the clone has news. Hooks in a tight loop would starve Gitea of the processor."""
    pulse, last, deadline = reader.root / ".git/hivemind/pulse.json", b"", time.monotonic() + 60
    while time.monotonic() < deadline:
        if (current := pulse.read_bytes()) != last and words in reader.hook("PostToolUse", tool_name="Read"):
            return time.monotonic()
        last = current
        time.sleep(0.02)
    raise TimeoutError(f"{words} never arrived")


def main() -> None:
    if not find("gitea"):
        print("Skipped: there is no Gitea. scripts/setup says how to get one.")
        return
    delays: list[float] = []
    with Gitea() as gitea, stage.team("Alice", "Bob", "Carol") as team, ThreadPoolExecutor(2) as pool:
        url = gitea.create_repo("latency").url_with(gitea.token)
        for teammate in team:
            teammate.git("remote", "set-url", "origin", url)
            teammate.hivemind("enable")
            teammate.hook("SessionStart")
        for number in range(_WRITES):
            time.sleep(random.uniform(0, 3))  # At any moment of the readers' polling.
            writer, words = team[number % 3], f"shape number {number}."
            started = time.monotonic()
            writer.hivemind("add", "contract", f"contract-{number}", words, "--breaking")
            arrivals = [pool.submit(_arrival, reader, words) for reader in team if reader is not writer]
            delays += [arrival.result() - started for arrival in arrivals]
    median, p95 = statistics.median(delays), statistics.quantiles(delays, n=20)[-1]
    stage.report(f"Write to a teammate's hook, median of {len(delays)}", f"{median:.1f} s", "≤ 3 s", median <= 3)
    stage.report("The same, 95th percentile", f"{p95:.1f} s", "≤ 5 s", p95 <= 5)
