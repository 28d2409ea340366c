"""A host with 1,000 branches, 50 of them active, whose authors have no hivemind. Reads /proc, so Linux only."""

import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import daemon, stage
from hivemind_helper.demo import Teammate
from tests.rigs.git_http import GitHttp
from tests.rigs.loopback import HttpReply, HttpRequest

_BRANCHES, _ACTIVE, _MODULES, _PUSHES = 1000, 50, 300, 12


class _CountingHost(GitHttp):
    sent = 0  # bytes

    def _respond(self, request: HttpRequest) -> HttpReply:
        reply = super()._respond(request)
        self.sent += len(reply.body)
        return reply


def _module(number: int, changed: dict[int, str] | None = None) -> str:
    names = {function: f"handle_{number}_{function}" for function in range(30)} | (changed or {})
    return "".join(f"def {name}(order):\n    return {function}\n\n\n" for function, name in names.items())


def _push(origin: Path, branches: dict[str, tuple[int, dict[str, str]]]) -> None:
    """One commit on main for each branch, given its age in days and its files."""
    script = ""
    for name, (days, files) in branches.items():
        script += f"commit refs/heads/{name}\ncommitter Carol <c> {int(time.time()) - days * 86400} +0000\ndata 0\n"
        script += "from refs/heads/main^0\n"
        script += "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    subprocess.run(["git", "fast-import", "--quiet"], cwd=origin, input=script.encode(), check=True)


def _fill(origin: Path) -> None:
    """Each branch renames a function in five modules. Main moves on between the active ones."""
    chance = random.Random(1)

    def files(number: int) -> dict[str, str]:
        modules = chance.sample(range(_PUSHES, _MODULES), 5)
        return {f"m{each}.py": _module(each, {number % 30: f"renamed_{number}"}) for each in modules}

    _push(origin, {f"old/{number}": (30, files(number)) for number in range(_ACTIVE, _BRANCHES)})
    for number in range(_ACTIVE):
        _push(origin, {f"feat/{number}": (number % 10, files(number)), "main": (0, {"NEWS": f"{number}\n"})})


def _delays(bob: Teammate, origin: Path) -> list[float]:
    """From a new branch on the host to the hook: by turns a conflict and a break."""
    delays = []
    for number in range(_PUSHES):
        time.sleep(random.uniform(0, 6))
        _push(origin, {f"new/{number}": (0, {f"m{number}.py": _module(number, {0: "theirs"})})})
        began = time.monotonic()
        while f"new/{number}" not in bob.hook("PostToolUse", tool_name="Read"):
            if time.monotonic() - began > 60:
                raise TimeoutError(f"new/{number} was never told")
            time.sleep(0.25)
        delays.append(time.monotonic() - began)
    return delays


def main() -> None:
    if sys.platform != "linux":
        print("Skipped: it needs /proc.")
        return
    with stage.team("Bob") as (bob,), _CountingHost(origin := bob.root.parent / "origin.git") as host:
        bob.push({f"m{number}.py": _module(number) for number in range(_MODULES)})
        _fill(origin)
        bob.git("remote", "set-url", "origin", host.url)
        bob.git("pull", "--quiet", "origin", "main")
        bob.git("switch", "--quiet", "--create", "work")
        for number in range(0, _PUSHES, 2):
            (bob.root / f"m{number}.py").write_text(_module(number, {0: "ours"}), encoding="utf-8")
            use = f"from m{number + 1} import handle_{number + 1}_0\n\nhandle_{number + 1}_0(1)\n"
            (bob.root / f"use{number}.py").write_text(use, encoding="utf-8")
        bob.hivemind("enable")
        print(f"The first `sync` takes {stage.seconds(lambda: bob.hivemind('sync')):.1f} s.")
        print(f"`check` takes {stage.seconds(lambda: bob.start('check').communicate()):.1f} s.")
        bob.hook("SessionStart")
        time.sleep(20)  # Past the daemon's first looks.
        requests, sent, began = len(host.requests), host.sent, time.monotonic()
        share, memory = daemon.use_beside(bob, "Read")
        polls = sum("info/refs" in request.path for request in host.requests[requests:])
        rate, size = polls / (time.monotonic() - began), (host.sent - sent) / polls / 1000
        delays = _delays(bob, origin)
        cache = sum(path.stat().st_size for path in (bob.root / ".git/hivemind/code.git/objects").rglob("*"))
        print(f"`status` takes {stage.seconds(lambda: bob.hivemind('status')):.1f} s.")
    stage.report("The idle daemon, git included", f"{share:.1f}% of a core", "≤ 3%", share <= 3)
    stage.report("Its memory", f"{memory:.0f} MB", "≤ 60 MB", memory <= 60)
    stage.report("Its connections to the host", f"{rate:.2f} a second", "≤ 0.35", rate <= 0.35)
    stage.report("What the host sends for one, uncompressed", f"{size:.0f} KB", "≤ 5 KB", size <= 5)
    figure = f"median {statistics.median(delays):.1f} s, slowest {max(delays):.1f} s"
    stage.report(f"A new branch to an affected agent, of {len(delays)}", figure, "≤ 10 s", max(delays) <= 10)
    print(f"The cache of code holds {cache / 1e6:.1f} MB.")
