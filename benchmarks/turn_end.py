"""How long the end of a turn takes that has changed a file and has nothing to resolve."""

import os
import random
import statistics
import threading
import time
from itertools import count
from pathlib import Path

from benchmarks import stage, worktrees
from hivemind_helper.demo import Teammate
from tests.rigs.git_http import GitHttp
from tests.rigs.loopback import HttpReply, HttpRequest

_TURNS, _TURNS_WITH_NO_HOST, _WORKTREES = 20, 8, 30
_SETTLE_SECONDS = 5
_numbers = count()


class _Host(GitHttp):
    """It takes connections and says nothing while `answers` is cleared."""

    def __init__(self, repository: Path) -> None:
        self.answers = threading.Event()
        self.answers.set()
        super().__init__(repository)

    def _respond(self, request: HttpRequest) -> HttpReply:
        self.answers.wait()
        return super()._respond(request)


def _module(first: object, last: object) -> str:
    bodies = [first, *range(20), last]
    return "".join(f"def step_{number}():\n    return {body}\n\n\n" for number, body in enumerate(bodies))


def _turn(agent: Teammate, *, pushes: bool) -> float:
    """It ends right after its last step, so the daemon has seen nothing of that yet."""
    agent.hook("UserPromptSubmit", prompt="Go on.")
    time.sleep(random.uniform(1, 3))  # At any moment of the daemon's round.
    while agent.edit("steps.py", _module(0, next(_numbers))):
        pass
    if pushes:
        agent.git("commit", "--quiet", "--all", "--message", "Go on")
        agent.git("push", "--quiet", "origin", "HEAD")
        agent.hook("PostToolUse", tool_name="Bash")
    began = time.perf_counter()
    if reason := agent.hook("Stop"):
        raise RuntimeError(f"the turn was held up: {reason}")
    return time.perf_counter() - began


def _measure(what: str, agent: Teammate, turns: int, limit: float, *, pushes: bool = False) -> None:
    times = [_turn(agent, pushes=pushes) for _ in range(turns)]
    figure = f"median {statistics.median(times):.2f} s, slowest {max(times):.2f} s"
    stage.report(f"{what}, of {turns}", figure, f"≤ {limit} s", max(times) <= limit)


def _with_a_teammate() -> None:
    """She has pushed a change to other lines of the same file."""
    with stage.team("Alice", "Bob") as (alice, bob), _Host(alice.root.parent / "origin.git") as host:
        alice.push({"steps.py": _module(0, 0)})
        for member in (alice, bob):
            member.git("remote", "set-url", "origin", host.url)
            member.git("pull", "--quiet", "origin", "main")
            member.git("switch", "--quiet", "--create", f"feat/{member.name}")
            member.hivemind("enable")
            member.hivemind("add", "task", member.name.lower(), f"What {member.name} does")
            member.hivemind("claim", member.name.lower())
            member.hook("SessionStart")
        alice.push({"steps.py": _module("alice", 0)})
        time.sleep(_SETTLE_SECONDS)
        _measure("After an edit", bob, _TURNS, 1)
        _measure("After an edit, a commit and a push", bob, _TURNS, 1, pushes=True)
        host.answers.clear()
        _measure("The host hangs", bob, _TURNS_WITH_NO_HOST, 3)
        host.answers.set()
        bob.hivemind("sync")  # So that the daemon meets the next fault unawares too.
        host.close()
        _measure("The host refuses connections", bob, _TURNS_WITH_NO_HOST, 3)


def _among_worktrees() -> None:
    with worktrees.desk(_WORKTREES, checkout="") as (_, agent, *_):
        time.sleep(3 * _SETTLE_SECONDS)
        _measure(f"After an edit in one of {_WORKTREES} worktrees, with no remote", agent, _TURNS, 1)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    _with_a_teammate()
    _among_worktrees()
