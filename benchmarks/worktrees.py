"""One person with 3 worktrees and with 30: what a step costs, and how soon a change reaches another worktree.

    python -m benchmarks.worktrees [CHECKOUT]

With CHECKOUT, the project is a copy of that Python repository. There is no remote.
"""

import copy
import os
import random
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from benchmarks import stage
from benchmarks.daemon import processor_seconds
from hivemind_helper.clone import helper
from hivemind_helper.demo import Teammate

_SIZES = 3, 30
_MODULES, _FILES_EACH = 300, 2
_STEPS, _CHANGES = 15, 10
_RENAMED_FILES = 5
_SETTLE_SECONDS, _STEP_SECONDS = 15, 2
_numbers = count()


def _models(renamed: int) -> str:
    fields = (f"    {'new' if number < renamed else 'old'}_{number}: Kind{number}\n" for number in range(_CHANGES))
    return "class Account:\n" + "".join(fields)


def _sums(changed: int, by: str = "") -> str:
    return "".join(f"def sum_{n}():\n    return {by if n == changed else n}\n\n\n" for n in range(_CHANGES))


def _add_a_function(agent: Teammate, path: str) -> None:
    text = (agent.root / path).read_text(encoding="utf-8")
    agent.edit(path, f"{text}\n\ndef added_{next(_numbers)}(value):\n    return value\n")


@contextmanager
def desk(size: int, checkout: str) -> Iterator[list[Teammate]]:
    """The main worktree first. Each other has a task, a session, a commit and an uncommitted edit."""
    with stage.team("Main") as (main,):
        main.git("remote", "remove", "origin")
        files = {"accounts.py": _models(0), "sums.py": _sums(-1)}
        if checkout:
            main.git("pull", "--quiet", os.path.abspath(checkout), "HEAD")
        else:
            files |= {f"module_{n}.py": f"def run_{n}():\n    return {n}\n" for n in range(_MODULES)}
        for name, text in files.items():
            (main.root / name).write_text(text, encoding="utf-8")
        main.git("add", "--all")
        main.git("commit", "--quiet", "--message", "Start")
        sources = sorted(str(path.relative_to(main.root)) for path in main.root.rglob("*.py") if path.stat().st_size)
        sources = [path for path in sources if path not in ("accounts.py", "sums.py")]
        main.hivemind("config", "set", "claim_stop", "false")
        agents = [main]
        for number in range(size):
            main.hivemind("add", "task", f"part-{number}", f"Part {number}")
            main.git("worktree", "add", "--quiet", "-b", f"feat/{number}", f"../w{number}")
            agents.append(agent := copy.copy(main))
            agent.name, agent.root = f"w{number}", main.root.parent / f"w{number}"
            agent.hook("SessionStart")
            agent.hivemind("claim", f"part-{number}")
            committed, uncommitted = sources[_FILES_EACH * number :][:_FILES_EACH]
            _add_a_function(agent, committed)
            agent.git("commit", "--quiet", "--all", "--message", f"Part {number}")
            _add_a_function(agent, uncommitted)
        yield agents


def _step_costs(desks: list[list[Teammate]]) -> None:
    """The desks take turns. The daemon's time includes all that it does until the next step."""
    hooks, daemons = ([list[float]() for _ in desks] for _ in range(2))
    for _ in range(_STEPS):
        for number, (main, agent, *_) in enumerate(desks):
            pid = helper.daemon_pid(stage.hive(main).clone) or 0
            (agent.root / "steps.py").touch()
            used, began = processor_seconds(pid), time.perf_counter()
            _add_a_function(agent, "steps.py")
            hooks[number].append(time.perf_counter() - began)
            time.sleep(_STEP_SECONDS)
            daemons[number].append(processor_seconds(pid) - used)
    for cost, (few, many) in (("An edit's two hooks", hooks), ("The daemon's processor time for it", daemons)):
        what = f"{cost}, {_SIZES[1]} worktrees to {_SIZES[0]}"
        stage.report_ratio(what, statistics.median(many), statistics.median(few), 1.5)


def _step_until_one_is_told(agents: list[Teammate], words: str) -> None:
    """Of a conflict, only the one who is to resolve it hears at once."""
    deadline = time.monotonic() + 60
    while not any(words in agent.hook("PostToolUse", tool_name="Read") for agent in agents):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{words} never arrived")
        time.sleep(0.05)


def _delays(agents: list[Teammate]) -> None:
    main, author, reader = agents[:3]
    largest = sorted(author.root.rglob("*.py"), key=lambda path: path.stat().st_size)[-_RENAMED_FILES:]
    uses = "".join(f"    print(account.old_{number})\n" for number in range(_CHANGES))
    reader.edit("report.py", f"from accounts import Account\n\n\ndef report(account: Account):\n{uses}")

    def note(number: int) -> str:
        author.hivemind("note", f"Fact {number}")
        return f"Fact {number}"

    def rename(number: int) -> str:
        """With a shell command, as for one that has users."""
        for path in largest:
            with path.open("a", encoding="utf-8") as file:
                file.write(f"renamed_{number} = {number}\n")
        (author.root / "accounts.py").write_text(_models(number + 1), encoding="utf-8")
        author.hook("PostToolUse", tool_name="Bash")
        return f"`Account.new_{number}`"

    def conflict(number: int) -> str:
        for agent in (reader, author):
            while agent.edit("sums.py", _sums(number, agent.name)):
                pass
        return f"`sum_{number}`"

    def merge(number: int) -> str:
        worker, key = agents[3], f"small-{number}"
        main.hivemind("add", "task", key, f"Small {number}")
        reader.hivemind("add", "task", "part-1", "Part 1", "--after", key)
        worker.hivemind("claim", key)
        worker.edit(f"small_{number}.py", f"def small_{number}():\n    return {number}\n")
        worker.git("add", "--all")
        worker.git("commit", "--quiet", "--message", key)
        worker.hivemind("done", key)
        reader.step_until_told(f"finished task `{key}`")
        time.sleep(1)
        main.git("merge", "--quiet", "--no-edit", "feat/2")
        return "Run `git merge main`"

    changes: dict[str, Callable[[int], str]] = {"A note": note, "A rename": rename, "A conflict": conflict}
    for what, change in (changes | {"A local merge": merge}).items():
        times = []
        for number in range(_CHANGES):
            time.sleep(random.uniform(1, 3))
            words, began = change(number), time.monotonic()
            _step_until_one_is_told([reader, author] if change is conflict else [reader], words)
            times.append(time.monotonic() - began)
        figure = f"median {statistics.median(times):.1f} s, slowest {max(times):.1f} s"
        stage.report(f"{what} reaches another of {len(agents) - 1} worktrees", figure, "≤ 2 s", max(times) <= 2)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    checkout = str(Path(sys.argv[1]).resolve()) if sys.argv[1:] else ""
    with desk(_SIZES[0], checkout) as few, desk(_SIZES[1], checkout) as many:
        time.sleep(_SETTLE_SECONDS)
        _step_costs([few, many])
        for agents in (few, many):
            _delays(agents)


if __name__ == "__main__":
    with stage.sealed_home():
        main()
