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
_MERGES = 15
_RENAMES = 10


def _arrival(reader: Teammate, words: str) -> float:
    """The hook runs whenever the clone has news. Hooks in a tight loop would starve Gitea of the processor."""
    prepared = [reader.root / ".git/hivemind" / name for name in ("pulse.json", "checkouts.json")]
    last, deadline = b"", time.monotonic() + 60
    while time.monotonic() < deadline:
        current = b"".join(path.read_bytes() for path in prepared if path.exists())
        if current != last and words in reader.hook("PostToolUse", tool_name="Read"):
            return time.monotonic()
        last = current
        time.sleep(0.02)
    raise TimeoutError(f"{words} never arrived")


def _merges(alice: Teammate, bob: Teammate, host: Teammate) -> list[float]:
    """Its author is offline, and nobody fetches. From the start of the host's push."""
    alice.git("restore", ".")
    host.git("pull", "--quiet", "origin", "main")
    delays = []
    for number in range(_MERGES):
        name, key = f"feat/{number}", f"Model{number}.id"
        bob.edit(f"use{number}.py", "")  # The first is stopped.
        bob.edit(f"use{number}.py", f"print(model{number}.id)\n")
        alice.git("switch", "--quiet", "--create", name, "origin/main")
        alice.push({f"model{number}.py": f"class Model{number}:\n    id: UUID\n"})
        alice.hivemind("add", "contract", key, "UUID", "--breaking")
        alice.hivemind("daemon", "stop")
        _arrival(bob, f"[unmerged: on branch {name}]")
        host.git("fetch", "--quiet")
        host.git("merge", "--quiet", "--squash", f"origin/{name}")
        host.git("commit", "--quiet", "--message", name)
        time.sleep(random.uniform(0, 3))
        started = time.monotonic()
        host.git("push", "--quiet", "origin", "HEAD:main", f":{name}")
        delays.append(_arrival(bob, "Pull the default branch") - started)
    return delays


def _renames(alice: Teammate, bob: Teammate, by_an_agent: bool) -> list[float]:
    """Uncommitted, and unpublished. A person's edit fires no hook."""
    name, delays = f"Account{by_an_agent}", []
    model = f"class {name}:\n" + "".join(f"    old_{number}: int\n" for number in range(_RENAMES))
    alice.git("pull", "--quiet", "--rebase", "--autostash", "origin", "main")
    alice.push({f"{name}.py": model})
    bob.git("pull", "--quiet", "origin", "main")
    uses = "".join(f"    print(it.old_{number})\n" for number in range(_RENAMES))
    (bob.root / f"use_{name}.py").write_text(f"from {name} import {name}\ndef show(it: {name}):\n{uses}", "utf-8")
    for number in range(_RENAMES):
        time.sleep(random.uniform(0, 3))
        started, model = time.monotonic(), model.replace(f"old_{number}:", f"new_{number}:")
        (alice.root / f"{name}.py").write_text(model, encoding="utf-8")
        alice.hook("PostToolUse", tool_name="Bash" if by_an_agent else "Read")
        delays.append(_arrival(bob, f"renamed `{name}.old_{number}`") - started)
    return delays


def main() -> None:
    if not find("gitea"):
        print("Skipped: there is no Gitea. scripts/setup says how to get one.")
        return
    delays: list[float] = []
    with Gitea() as gitea, stage.team("Alice", "Bob", "Carol") as team, ThreadPoolExecutor(2) as pool:
        url = gitea.create_repo("latency").url_with(gitea.token)
        for teammate in team:
            teammate.git("remote", "set-url", "origin", url)
            teammate.git("fetch", "--quiet")
            teammate.git("switch", "--quiet", "--force-create", "main", "origin/main")
            teammate.hivemind("enable")
            teammate.hook("SessionStart")
        for number in range(_WRITES):
            time.sleep(random.uniform(0, 3))  # At any moment of the readers' polling.
            writer, words = team[number % 3], f"shape number {number}."
            started = time.monotonic()
            writer.hivemind("add", "contract", f"contract-{number}", words, "--breaking")
            arrivals = [pool.submit(_arrival, reader, words) for reader in team if reader is not writer]
            delays += [arrival.result() - started for arrival in arrivals]
        team[2].hivemind("disable")
        renames = {who: _renames(team[0], team[1], who == "an agent") for who in ("an agent", "a person")}
        merges = _merges(*team)
    median, p95 = statistics.median(delays), statistics.quantiles(delays, n=20)[-1]
    stage.report(f"Write to a teammate's hook, median of {len(delays)}", f"{median:.1f} s", "≤ 3 s", median <= 3)
    stage.report("The same, 95th percentile", f"{p95:.1f} s", "≤ 5 s", p95 <= 5)
    for what, times in {
        **{f"Rename by {who}": times for who, times in renames.items()},
        "Merge on the host": merges,
    }.items():
        figure = f"median {statistics.median(times):.1f} s, slowest {max(times):.1f} s"
        stage.report(f"{what} to an affected agent, of {len(times)}", figure, "≤ 10 s", max(times) <= 10)
