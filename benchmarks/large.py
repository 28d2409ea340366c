"""Following code in a repository of 100,000 files: the quiet hook, the daemon, and the time to hear of a merge."""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks import daemon, hooks, stage
from hivemind_helper.demo import MODELS, Teammate
from tests.rigs.git_http import GitHttp

_FILES = 100_000
_RUNS = 60


def _fill(origin: Path) -> None:
    files = {f"src/p{n // 100}/m{n % 100}.py": f"value = {n % 100}\n" for n in range(_FILES)} | {"models.py": MODELS}
    entries = "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    stream = f"commit refs/heads/main\ncommitter a <a> 1 +0000\ndata 0\n{entries}"
    subprocess.run(["git", "fast-import", "--quiet"], cwd=origin, input=stream.encode(), check=True)


def _change(alice: Teammate, branch: str, key: str, models: str) -> None:
    alice.git("switch", "--quiet", "--create", branch)
    alice.push({"models.py": models})
    taken = stage.seconds(partial(alice.hivemind, "add", "contract", key, models, "--breaking"))
    print(f"Publishing {key} with its code took {taken:.1f} s")
    alice.hivemind("daemon", "stop")


def _seconds_to_hear_of(alice: Teammate, bob: Teammate, branch: str) -> float:
    started = time.monotonic()
    alice.merge_on_the_host(branch)
    bob.step_until_told("Pull the default branch")
    return time.monotonic() - started


def _quiet_hooks(bob: Teammate) -> None:
    home, command = os.environ["HOME"], hooks.installed_command(bob)
    call = {"tool_name": "Write", "tool_input": {"file_path": str(bob.root / "use.py"), "content": "x"}}
    for event in ("PostToolUse", "PreToolUse"):
        payload = {"hook_event_name": event, "session_id": bob.name, "cwd": str(bob.root), **call}
        actions = {
            "hook": partial(hooks.timed, ["/bin/sh", "-c", command], payload, "{}"),
            "base": partial(hooks.timed, [sys.executable, "-I", "-S", "-c", "import json"], {}, ""),
        }
        times = stage.medians(actions, _RUNS)
        stage.report_ratio(f"Nothing to say, {event}", times["hook"], times["base"], 0.6)
    os.environ["HOME"] = home


def main() -> None:
    if sys.platform != "linux":
        print("Skipped: it needs /proc.")
        return
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with stage.team("Alice", "Bob") as (alice, bob), GitHttp(alice.root.parent / "origin.git") as server:
        _fill(alice.root.parent / "origin.git")
        for teammate in (alice, bob):
            teammate.git("pull", "--quiet", "origin", "main")
        time.sleep(1)  # Until then git must read each file to be sure that it is unchanged.
        for teammate in (alice, bob):
            teammate.git("status")
        bob.git("remote", "set-url", "origin", server.url)
        bob.hivemind("enable")
        bob.hivemind("config", "set", "claim_stop", "false")
        bob.hook("SessionStart")
        bob.edit("use.py", "print(user.id, user.email)\n")
        renamed = MODELS.replace("email", "address")
        _change(alice, "feat/address", "User.email", renamed)
        bob.step_until_told("unmerged")
        taken = _seconds_to_hear_of(alice, bob, "feat/address")
        stage.report("Merge on the host to an affected agent", f"{taken:.1f} s", "≤ 10 s", taken <= 10)
        _change(alice, "feat/uuid", "User.id", renamed.replace("int", "UUID"))
        bob.step_until_told("unmerged")
        time.sleep(35)  # Past the quicker polling that follows a change.
        for tool, doing, limit in (("Read", "reads", 3), ("Bash", "runs commands", 6)):
            share, memory = daemon.use_beside(bob, tool)
            figure = f"{share:.1f}% of a core, {memory:.0f} MB"
            stage.report(f"The daemon beside an agent that {doing}", figure, f"≤ {limit}%", share <= limit)
        _quiet_hooks(bob)
