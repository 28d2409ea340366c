"""Hooks among 20 members who change 200 files each, and how soon worktrees learn of each other."""

import copy
import itertools
import os
import random
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

from benchmarks import stage
from benchmarks.hooks import installed_command, timed
from hivemind_helper.demo import Teammate
from hivemind_helper.plan.editing import Addition

_MEMBERS, _CHANGED, _FILES, _FUNCTIONS, _FREE = 20, 200, 1500, 100, 100
_PUSHER = 5  # Only code in reach stops an edit.
_RUNS = 60


def _module(number: int, changed: dict[int, str] | None = None) -> str:
    bodies = {function: f"step({number}, {function})" for function in range(_FUNCTIONS)} | (changed or {})
    return "".join(f"def handle_{function}(order):\n    return {body}\n\n\n" for function, body in bodies.items())


def _path(number: int) -> str:
    return f"src/part{number % 30}/module{number}.py"


def _set_to_work(bob: Teammate, others: list[Teammate]) -> None:
    """All are in module 0, each in a function of their own. Half of them have an older base."""
    chance = random.Random(1)
    bob.push({_path(number): _module(number) for number in range(_FILES)})
    stage.hive(bob).add(Addition("goal", "shop", "Ship the shop"))
    bob.hivemind("sync")
    for index, member in enumerate(others):
        if index == len(others) // 2:
            bob.push({_path(number): _module(number, {99: "moved()"}) for number in range(1, _CHANGED)})
        member.git("pull", "--quiet", "origin", "main")
        for number in (0, 1 + index, *chance.sample(range(1 + _MEMBERS, _FILES - _FREE), _CHANGED - 2)):
            (member.root / _path(number)).write_text(_module(number, {10 + index: member.name}), encoding="utf-8")
        if index == _PUSHER:
            member.git("switch", "--quiet", "--create", "pushed")
            member.git("commit", "--quiet", "--all", "--message", "Pushed")
            member.git("push", "--quiet", "--set-upstream", "origin", "HEAD")
        member.hivemind("config", "set", "sync", "manual")
        member.hivemind("config", "set", "detection", "false")
        member.hivemind("enable")
        member.hivemind("sync")
    bob.hivemind("config", "set", "claim_stop", "false")
    bob.hivemind("sync")


def _hooks(bob: Teammate) -> None:
    command, turns = installed_command(bob), itertools.count()
    bob.hivemind("daemon", "stop")  # It began with another home than the hooks have.
    bob.hook("SessionStart")
    bob.edit(_path(0), _module(0, {1: "earlier()"}))
    session = bob.root / ".git/hivemind/sessions/Bob.json"

    def before_an_edit(number: int, function: int, expected: str = "{}") -> float:
        given = {"old_string": f"step({number}, {function})", "new_string": f"changed({next(turns)})"}
        call = {"tool_name": "Edit", "tool_input": {"file_path": str(bob.root / _path(number)), **given}}
        payload = {"hook_event_name": "PreToolUse", "session_id": "Bob", "cwd": str(bob.root), **call}
        return timed(["/bin/sh", "-c", command], payload, expected)

    def another_free_file(after_news: bool = False) -> float:
        if after_news:
            stage.hive(bob).note(f"Note {next(turns)}")
        return before_an_edit(_FILES - 1 - next(turns) % _FREE, 50)

    def after_a_read() -> float:
        call = {"tool_name": "Read", "tool_input": {"file_path": str(bob.root / _path(1))}}
        payload = {"hook_event_name": "PostToolUse", "session_id": "Bob", "cwd": str(bob.root), **call}
        return timed(["/bin/sh", "-c", command], payload, "is changing")

    def for_the_first_time(hook: Callable[[], float]) -> float:
        untold = session.read_bytes()
        taken = hook()
        session.write_bytes(untold)
        return taken

    conflicting_edit = partial(before_an_edit, 0, 10 + _PUSHER, "merge conflict")
    cases: dict[str, tuple[Callable[[], float], float]] = {
        "Nobody is in the file, another one each time": (another_free_file, 0.6),
        "The same just after a change to the plan": (partial(another_free_file, after_news=True), 1),
        "One is in the file, which we have not changed": (partial(before_an_edit, 1, 50), 1),
        "All 20 are in it, between this edit and our last": (partial(before_an_edit, 0, 50), 1),
        "The edit is stopped": (partial(for_the_first_time, conflicting_edit), 1),
        "After a read, which tells who is in the file": (partial(for_the_first_time, after_a_read), 1),
    }
    bare = partial(timed, [sys.executable, "-I", "-S", "-c", "import json"], {}, "")
    time.sleep(10)  # for the daemon's first looks
    for name, (case, limit) in cases.items():
        times = stage.medians({"hook": case, "bare": bare}, _RUNS)
        stage.report_ratio(name, times["hook"], times["bare"], limit)


def _worktrees(bob: Teammate) -> None:
    """Until the other's hook stops an edit, which includes the time of that hook."""
    bob.git("worktree", "add", "--quiet", "-b", "second", "../second")
    second, times = copy.copy(bob), list[float]()
    second.name, second.root = "Second", bob.root.parent / "second"
    second.hook("SessionStart")
    time.sleep(10)
    for number in range(_FILES - 15, _FILES):
        second.edit(_path(number), _module(number, {5: "second()"}))
        began = time.monotonic()
        call = {"file_path": str(bob.root / _path(number)), "content": _module(number, {5: "first()"})}
        while "merge conflict" not in bob.hook("PreToolUse", tool_name="Write", tool_input=call):
            if time.monotonic() - began > 60:
                raise RuntimeError("the worktree was not told")
            time.sleep(0.1)
        times.append(time.monotonic() - began)
        time.sleep(random.uniform(0.5, 3))
    figure = f"median {statistics.median(times):.1f} s, slowest {max(times):.1f} s"
    stage.report("From one worktree's edit to another's stop", figure, "≤ 2 s", max(times) <= 2)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    home = os.environ["HOME"]
    with stage.team("Bob", *(f"Member{number}" for number in range(_MEMBERS))) as (bob, *others):
        _set_to_work(bob, others)
        _hooks(bob)
        _worktrees(bob)
        taken = stage.seconds(lambda: bob.hivemind("status"))
        print(f"`status` takes {taken:.1f} s.")
    os.environ["HOME"] = home
