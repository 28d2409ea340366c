"""CooperBench's pairs of features, written by two scripted agents in real clones, and merged at the host.

A task whose base commit is in none of the checkouts gets files that are rebuilt from its patches.
"""

import argparse
import os
import random
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from queue import SimpleQueue

from benchmarks import stage
from benchmarks.conflicts import cooperbench
from benchmarks.merging import scores
from benchmarks.merging.harness import ToolServer, tool_server
from benchmarks.merging.pairs import Pair, pairs_of
from benchmarks.merging.play import TRANSCRIPT, Game, Outcome, play

_MODES = [f"{start}-{way}" for start in ("simultaneous", "staggered") for way in ("merge", "squash")]
_STAGGER_SECONDS = 1, 15  # from the other's first steps until after its turn
_CLEAN_SHARE = 0.25  # about as in all pairs
_FAILED = Outcome(False, lost_lines=0, resolved_twice=[], extra_turns=0, agents_that_merged=0, has_built_on=False)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.merging", description=__doc__)
    parser.add_argument("cooperbench", type=Path)
    parser.add_argument("checkouts", type=Path, nargs="*")
    parser.add_argument("--sample", type=int, metavar="N", help="pairs for each mode, a quarter of them clean")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mode", action="append", choices=_MODES, help="can be repeated; all by default")
    parser.add_argument("--match", default="", metavar="TEXT", help="only pairs whose name has this")
    parser.add_argument("--jobs", type=int, default=2, help="pairs that are played at once")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the transcripts, and the clones of each miss")
    return parser.parse_args()


def _games(pairs: list[Pair], mode: str, sample: int | None, seed: int) -> Iterator[Game]:
    chance = random.Random(f"{seed} {mode}")
    pairs = chance.sample(pairs, len(pairs))
    if sample:
        clean = [pair for pair in pairs if not pair.conflicts][: round(sample * _CLEAN_SHARE)]
        pairs = clean + [pair for pair in pairs if pair.conflicts][: sample - len(clean)]
    for pair in chance.sample(pairs, len(pairs)):
        delay = chance.uniform(*_STAGGER_SECONDS) if mode.startswith("staggered") else 0
        yield Game(pair, mode, chance.choice([(0, delay), (delay, 0)]), mode.endswith("squash"))


def _all_but_the_transcript(_: str, names: list[str]) -> list[str]:
    return [name for name in names if name != TRANSCRIPT]


def _play_with_hivemind(game: Game, servers: Sequence[ToolServer], keep: Path | None) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="hivemind-", ignore_cleanup_errors=True) as folder:
        try:
            outcome = play(Path(folder), game, servers)
            misses = scores.misses(game, outcome)
        except RuntimeError as error:
            outcome, misses = _FAILED, [str(error)]
        kind = "conflicting" if game.pair.conflicts else "clean"
        print(f"{game.mode} {game.pair.name}, {kind}: {'; '.join(misses) or 'ok'}", flush=True)
        if keep:
            kept = keep / f"{game.mode} {game.pair.name}".replace(" ", "-")
            shutil.copytree(folder, kept, ignore=None if misses else _all_but_the_transcript, dirs_exist_ok=True)
    return outcome


def _play_without(game: Game) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="hivemind-") as folder:
        return play(Path(folder), game, servers=())


def _measure(games: list[Game], jobs: int, keep: Path | None) -> None:
    idle = SimpleQueue[list[ToolServer]]()

    def with_idle_servers(game: Game) -> Outcome:
        servers = idle.get()
        try:
            return _play_with_hivemind(game, servers, keep)
        finally:
            idle.put(servers)

    with ExitStack() as stack, ThreadPoolExecutor(jobs) as pool:
        for _ in range(jobs):
            idle.put([stack.enter_context(tool_server()) for _ in range(2)])
        for setting, player in (("With hivemind", with_idle_servers), ("Without hivemind", _play_without)):
            results = list(zip(games, pool.map(player, games), strict=True))
            for mode in dict.fromkeys(game.mode for game in games):
                scores.report(f"{setting}, {mode}", [each for each in results if each[0].mode == mode])
            scores.report(f"{setting}, in all", results)


def main() -> None:
    given = _arguments()
    with stage.sealed_home() as home:
        Path(home, ".gitconfig").write_text("[user]\nname = Host\nemail = someone@example.invalid\n", encoding="utf-8")
        os.environ["HIVEMIND_SYNC"] = "manual"  # for the clone that writes the plan. The agents do not inherit it.
        tasks = cooperbench.tasks(given.cooperbench.resolve(), [each.resolve() for each in given.checkouts])
        pairs = [pair for task in tasks for pair in pairs_of(task) if given.match in pair.name]
        by_mode = [_games(pairs, mode, given.sample, given.seed) for mode in given.mode or _MODES]
        # The modes take turns, so that a busy machine slows all alike.
        _measure([*chain.from_iterable(zip(*by_mode, strict=True))], given.jobs, given.keep)


if __name__ == "__main__":
    main()
