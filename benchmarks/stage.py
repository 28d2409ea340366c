"""What the benchmarks share: made-up histories, and timing that takes turns so that noise falls on all alike."""

import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hivemind_helper import demo
from hivemind_helper.hive import Hive, find_clone
from hivemind_helper.plan.operation import encode
from hivemind_helper.store import log

_SENTENCE = "the cart order payment user retry index schema endpoint queue cache email refund session export"
_WORDS = _SENTENCE.split()
_OPERATIONS_A_COMMIT = 10


def hive(teammate: demo.Teammate, session: str | None = None) -> Hive:
    return Hive(find_clone(str(teammate.root)), "agent" if session else "person", session)


@contextmanager
def sealed_home() -> Iterator[str]:
    """For the rest of this process, which then knows none of the user's settings and runs no model."""
    with tempfile.TemporaryDirectory(prefix="hivemind-home-") as home:
        for name in [name for name in os.environ if name.startswith(("HIVEMIND_", "GIT_", "XDG_", "CLAUDE", "CODEX"))]:
            del os.environ[name]
        os.environ.update(HOME=home, GIT_CONFIG_NOSYSTEM="1", HIVEMIND_EXTRACTOR_BACKEND="none")
        yield home


@contextmanager
def team(*names: str, operations: int = 0, open_entries: int = 0, members: int = 1) -> Iterator[list[demo.Teammate]]:
    """Clones of an origin that has this history. None of them has fetched it yet."""
    with demo.team(*names) as teammates:
        if operations:
            _plant(teammates[0].root.parent / "origin.git", _history(operations, open_entries, members))
        yield teammates


def _history(operations: int, open_entries: int, members: int) -> dict[str, list[bytes]]:
    """A year of work: half of the spare operations edit the open entries, and half are tasks long since done."""
    chance, start = random.Random(1), time.time() - 365 * 86400
    logs: dict[str, list[bytes]] = {f"member{n}-{n:06x}": [] for n in range(members)}
    names, latest = list(logs), dict[str, str]()

    def write(kind: str, key: str, **fields: object) -> None:
        id_, by, count = f"{chance.getrandbits(80):020x}", chance.choice(names), sum(map(len, logs.values()))
        header = {"v": 1, "id": id_, "at": start + count / operations * 360 * 86400, "by": by, "source": "agent"}
        body = {"kind": kind, "key": key, "set": fields, "parents": [latest[key]] if key in latest else []}
        logs[by].append(encode({**header, **body, "batch": id_, "session": f"{chance.getrandbits(128):032x}"}).encode())
        latest[key] = id_

    def sentence() -> str:
        return " ".join(chance.choices(_WORDS, k=14))

    finished = (operations - open_entries) // 6
    for number in range(finished):
        write("task", f"finished-{number}", text=sentence(), retired=False)
        write("task", f"finished-{number}", status="doing", owner=names[0], worktree=".", confirmed=True)
        write("task", f"finished-{number}", status="done", owner=names[0], worktree=".", retired=False)
    for number in range(operations - 3 * finished):
        entry = number % open_entries
        kind = ("task", "contract", "task", "decision", "question")[entry % 5]
        write(kind, f"{kind}-{entry}", text=sentence(), retired=False)
    return logs


def _plant(origin: Path, logs: dict[str, list[bytes]]) -> None:
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=origin, stdin=subprocess.PIPE) as git:
        assert git.stdin
        for member, lines in logs.items():
            for end in range(_OPERATIONS_A_COMMIT, len(lines) + _OPERATIONS_A_COMMIT, _OPERATIONS_A_COMMIT):
                first = max(0, end - _OPERATIONS_A_COMMIT) // log.SEGMENT_LINES
                so_far = log.Log(count=first * log.SEGMENT_LINES, segments={f"{first:06}.jsonl": ""})
                git.stdin.write(f"commit refs/hivemind/{member}\ncommitter a <a> 1 +0000\ndata 0\n".encode())
                for name, data in log.files(lines[so_far.count : end], so_far, []).items():
                    git.stdin.write(f"M 100644 inline {name}\ndata {len(data)}\n".encode() + data + b"\n")


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def medians(actions: Mapping[str, Callable[[], float]], runs: int) -> dict[str, float]:
    """Each action returns its own time, so that it can prepare first."""
    rounds = [{name: action() for name, action in actions.items()} for _ in range(runs + 2)][2:]
    return {name: statistics.median(times[name] for times in rounds) for name in actions}


def report(what: str, figure: str, target: str, met: bool) -> None:
    print(f"{what:<58} {figure:<34} {target:<12} {'met' if met else 'MISSED'}", flush=True)


def report_ratio(what: str, measured: float, base: float, limit: float) -> None:
    figure = f"{measured / base:.2f}× ({measured * 1000:.1f} / {base * 1000:.1f} ms)"
    report(what, figure, f"≤ {limit}×", measured / base <= limit)
