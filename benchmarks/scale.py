"""A year of history: what a write and a sync round cost then, and how long a new clone takes to join."""

import itertools
import os
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from benchmarks import stage
from hivemind_helper.clone import helper
from hivemind_helper.demo import Teammate
from hivemind_helper.plan import editing
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.editing import Addition

_RUNS = 25
_MEMBERS = 50
_counter = itertools.count()
# A small process starts the command, because a child's peak memory begins at its parent's.
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def _join(teammate: Teammate, host: str) -> None:
    teammate.git("remote", "set-url", "origin", (teammate.root.parent / "origin.git").as_uri())
    started = time.monotonic()
    command = [sys.executable, "-c", _PEAK, *helper.command(), "sync"]
    result = subprocess.run(command, cwd=teammate.root, capture_output=True, text=True, check=True)
    taken, peak = (
        time.monotonic() - started,
        int(result.stdout.split()[-1]) / (1e6 if sys.platform == "darwin" else 1e3),
    )
    stage.report(f"Joining 100,000 operations of {_MEMBERS} members, {host}", f"{taken:.1f} s", "≤ 10 s", taken <= 10)
    stage.report("Its largest process", f"{peak:.0f} MB", "≤ 300 MB", peak <= 300)
    lines = len(result.stderr.splitlines())
    stage.report("Its progress", f"{lines} lines", "shown", lines > 0)


def _sync_round(writer: Teammate, reader: Teammate) -> float:
    """One round that brings in a teammate's write and sends one of ours."""
    for teammate in (writer, reader):
        stage.hive(teammate).write(lambda draft: editing.add_note(draft, f"note {next(_counter)}"))
    stage.hive(writer).sync()
    return stage.seconds(stage.hive(reader).sync)


def _publisher(client: Client) -> Callable[[], Awaitable[float]]:
    async def publish() -> float:
        started = anyio.current_time()
        result = await client.call_tool("contract_publish", {"key": "contract-1", "text": f"shape {next(_counter)}"})
        if result.is_error:
            raise RuntimeError(result.content)
        return anyio.current_time() - started

    return publish


def _client(teammate: Teammate) -> Client:
    program, *arguments = [*helper.command(), "mcp"]
    return Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ), cwd=teammate.root))


def _finishing_many() -> None:
    with stage.team("Alice", "Bob") as team:
        for teammate in team:
            teammate.hivemind("config", "set", "sync", "manual")
        alice, bob = map(stage.hive, team)
        alice.add_all([Addition("task", f"t{n}", "A task", after=[f"t{n - 1}"] if n else None) for n in range(3000)])

        def arrival(rule: Callable[[Draft, int], object]) -> float:
            alice.sync()
            bob.sync()
            alice.write(lambda draft: [rule(draft, number) for number in range(300)])
            alice.sync()
            return stage.seconds(bob.sync)

        edits = arrival(lambda draft, number: editing.add(draft, Addition("task", f"t{number}", "Edited")))
        finishes = arrival(lambda draft, number: draft.put(("task", f"t{number}"), {"status": "done"}))
    stage.report_ratio("300 finished tasks arrive among 3,000, against 300 edits", finishes, edits, 2)


def main() -> None:
    _finishing_many()
    os.environ["HIVEMIND_SYNC"] = "manual"  # Daemons would only add noise.
    with (
        stage.team("Alice", "Bob", operations=100_000, open_entries=200, members=_MEMBERS) as large,
        stage.team("Alice", "Bob", operations=1000, open_entries=200, members=_MEMBERS) as small,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(_client(large[0])) as large_client,
        portal.wrap_async_context_manager(_client(small[0])) as small_client,
    ):
        # The host shares this machine. Until it has repacked, it looks for deltas afresh at each first fetch.
        _join(large[0], "raw host")
        large[0].git("--git-dir=../origin.git", "repack", "-adfq", "--window=4")
        _join(large[1], "repacked host")
        for teammate in (*large, *small):
            stage.hive(teammate).sync()
        times = stage.medians(
            {
                "large write": lambda: portal.call(_publisher(large_client)),
                "small write": lambda: portal.call(_publisher(small_client)),
                "large round": lambda: _sync_round(*large),
                "small round": lambda: _sync_round(*small),
            },
            _RUNS,
        )
    del os.environ["HIVEMIND_SYNC"]
    stage.report_ratio(
        "An MCP write, 100,000 operations against 1,000", times["large write"], times["small write"], 1.5
    )
    stage.report_ratio("A sync round, the same", times["large round"], times["small round"], 1.5)
