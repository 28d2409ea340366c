"""One pair from start to end: two clones with an agent each, and a host that merges their branches."""

import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.conflicts import playing
from benchmarks.conflicts.playing import git, run
from benchmarks.merging.agent import RENAMED, Agent
from benchmarks.merging.harness import Harness, ToolServer, WithHivemind, WithoutHivemind
from benchmarks.merging.pairs import Pair, added_lines, blob
from hivemind_helper.daemon import loop
from hivemind_helper.hive import find_clone
from hivemind_helper.plan.editing import Addition

TRANSCRIPT = "transcript.txt"
_PEOPLE = "alice", "bob"
_WRITING_SECONDS, _TESTING_SECONDS = 2, 2
_WAKE_PATIENCE_SECONDS = 15


class Game(NamedTuple):
    pair: Pair
    mode: str
    delays: tuple[float, float]  # of each agent's start
    squashes: bool


class Outcome(NamedTuple):
    has_landed: bool  # both branches, with no conflict at the host
    lost_lines: int  # that a feature adds, and the default branch lacks once both have landed
    resolved_twice: list[str]
    extra_turns: int  # ends of a turn that were held up, and wakes
    agents_that_merged: int
    has_built_on: bool


def _origin(folder: Path, pair: Pair, *, has_a_plan: bool) -> Path:
    origin = playing.borrowing(folder / "origin.git")
    lead = playing.clone(origin, "lead")
    pair.task.commit_base(lead)
    git(lead, "push", "--quiet", "origin", "main")
    if has_a_plan:
        hive = playing.hive(lead)
        hive.add_all([Addition("task", feature.key, feature.title) for feature in pair.features])
        hive.sync()
    return origin


def _merge_at_the_host(origin: Path, branch: str, *, squashes: bool) -> bool:
    """As a pull request's button does. Whether it could."""
    merged = run(origin, "merge-tree", "--write-tree", "main", branch)
    if merged.returncode:
        return False
    parents = ["-p", "main"] if squashes else ["-p", "main", "-p", branch]
    commit = git(origin, "commit-tree", *parents, "-m", f"Merge {branch}", merged.stdout.decode().strip())
    git(origin, "update-ref", "refs/heads/main", commit)
    git(origin, "branch", "--delete", "--force", branch)
    return True


def _lost_lines(origin: Path, pair: Pair) -> int:
    def landed(path: str) -> set[bytes]:
        return set((blob(origin, f"main:{path}") or b"").replace(RENAMED, b"").split(b"\n"))

    return sum(
        len(added_lines(pair.task.base.get(path), data) - landed(path))
        for feature in pair.features
        for path, data in feature.files.items()
    )


def play(folder: Path, game: Game, servers: Sequence[ToolServer]) -> Outcome:
    """With no `servers`, hivemind is off, and nothing depends on time. The folder gets a transcript."""
    origin, began = _origin(folder, game.pair, has_a_plan=bool(servers)), time.monotonic()
    pace = 1 if servers else 0

    def log(who: str, text: str) -> None:
        with (folder / TRANSCRIPT).open("a", encoding="utf-8") as file:
            file.write(f"{time.strftime('%X')} {time.monotonic() - began:5.1f} {who}: {text}\n")

    def work(agent: Agent, delay: float) -> None:
        time.sleep(pace * delay)
        agent.first_turn(pace * _WRITING_SECONDS, pace * _TESTING_SECONDS)

    def land(agent: Agent) -> bool:
        has_landed = _merge_at_the_host(origin, agent.branch, squashes=game.squashes)
        log("host", f"{agent.branch} {'is merged' if has_landed else 'conflicts'}")
        return has_landed

    with ExitStack() as stack:
        agents = []
        for number, (name, feature) in enumerate(zip(_PEOPLE, game.pair.features, strict=True)):
            root, its_log = playing.clone(origin, name), partial(log, name)
            harness: Harness = WithHivemind(root, servers[number], its_log) if servers else WithoutHivemind()
            stack.callback(loop.stop, find_clone(str(root)))
            stack.callback(harness.end)
            agents.append(Agent(root, harness, game.pair, feature, its_log))
        with ThreadPoolExecutor(len(agents)) as pool:
            list(pool.map(work, agents, game.delays))
        first, second = sorted(agents, key=lambda agent: (agent.comes_second, agent.finished_at))
        has_landed = land(first)
        for agent in (second, first):
            agent.go_on_while_woken(_WAKE_PATIENCE_SECONDS)
        has_landed = has_landed and land(second)
    resolved = sum((agent.resolved for agent in agents), Counter[str]())
    return Outcome(
        has_landed=has_landed,
        lost_lines=_lost_lines(origin, game.pair) if has_landed else 0,
        resolved_twice=[path for path, times in resolved.items() if times > 1],
        extra_turns=sum(agent.extra_turns for agent in agents),
        agents_that_merged=sum(agent.has_merged for agent in agents),
        has_built_on=any(agent.has_built_on for agent in agents),
    )
